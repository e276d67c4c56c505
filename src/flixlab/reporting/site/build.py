"""Writing the pages: one for each study and each chapter, and the paper over them all."""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from flixlab.reporting import tables
from flixlab.reporting.latex import write_table
from flixlab.reporting.ledger import LEDGER_COLUMNS, RULES
from flixlab.reporting.names import for_readers, readable
from flixlab.reporting.rank_charts import named_points
from flixlab.reporting.site import headlines
from flixlab.reporting.site.chapters import CODE_STYLE, ChapterPage, render_chapter
from flixlab.reporting.site.findings import first_screen
from flixlab.reporting.site.publications import PUBLICATIONS
from flixlab.reporting.site.results import (
    ABOUT,
    COMPARISON,
    RANKS,
    Results,
    finished_studies,
    read_if_there,
)
from flixlab.reporting.site.speed import read_speed
from flixlab.reporting.style import to_svg

DOWNLOADS = "downloads"
# The chapters that each study's front page lists, so that the paper need not render them again.
CONTENTS = "chapters.json"


def build_study(folder: Path, about: dict[str, Any]) -> None:
    """Write a study's ledger, chapter pages and front page."""
    _write(folder / ABOUT, json.dumps(about, indent=1) + "\n")
    study = Results(folder)
    tables.write_csv(study.claims[LEDGER_COLUMNS], folder / "tables" / "claims.csv")
    tables.write_csv(study.costed, folder / "tables" / "leaderboard_cost.csv")
    _write(folder / "figures" / "accuracy_vs_cost.svg", _cost_figure(study))
    chapters = [
        render_chapter(path, answered_only=about["own_data"])
        for path in sorted(folder.glob("notebooks/*.ipynb"))
    ]
    for chapter in chapters:
        page = folder / "notebooks" / f"{chapter.name}.html"
        _render("chapter.html", page, study=study, chapter=chapter, chapters=chapters)
    _write(folder / DOWNLOADS / CONTENTS, json.dumps(list(map(_listed, chapters)), indent=1))
    _render("front.html", folder / "index.html", **_front(study, [], ""))


def build_paper(reports: Path, default: str) -> None:
    """Write DVC's metrics and the paper.

    It leads with the user's own data, or else with the study that tests the most claims.
    """
    studies = finished_studies(reports)
    for study in studies:
        _write(reports / "metrics" / f"{study.name}.json", json.dumps(_metrics(study), indent=1))
    lead = max(
        studies,
        key=lambda one: (
            one.about["own_data"] and one.name == default,
            len(one.tested_claims),
            one.size["ratings"],
        ),
    )
    context = _front(lead, studies, f"{lead.name}/")
    context["records"] = read_if_there(reports / "records" / "records.csv")
    context["speed"] = read_speed(reports)
    _render("front.html", reports / "index.html", **context)
    _render("summary.md", reports / "README.md", **context)


def _front(study: Results, studies: list[Results], at: str) -> dict[str, Any]:
    """What a front page shows. `at` is the way from the page to the study's folder."""
    chapters = json.loads((study.folder / DOWNLOADS / CONTENTS).read_text(encoding="utf-8"))
    return {
        "study": study,
        "studies": studies,
        "at": at,
        "chapters": chapters,
        "findings": first_screen(study, studies),
        "records": None,
        "speed": None,
    }


def _listed(chapter: ChapterPage) -> dict[str, Any]:
    return {
        key: getattr(chapter, key) for key in ("name", "number", "title", "left_out", "applies")
    }


def _metrics(results: Results) -> dict[str, dict[str, float]]:
    """One figure for each model, since DVC shows them all in one row."""
    board = results.leaderboard.set_index("model").sort_index().round(4)
    return {
        "rmse": board["rmse"].dropna().to_dict(),
        "ndcg": board.loc[board["rmse"].isna(), "ndcg"].dropna().to_dict(),
    }


def _cost_figure(results: Results) -> str:
    rates = not results.ranked("rmse").empty
    metric, seconds = ("rmse", "rating_seconds") if rates else ("ndcg", "list_seconds")
    runs = results.costed.dropna(subset=RANKS[metric]).sort_values(RANKS[metric])
    runs = runs.assign(low=runs[f"{metric}_low"], high=runs[f"{metric}_high"])
    best = runs.iloc[0]
    figure = named_points(
        runs,
        seconds,
        metric,
        title=f"{readable(best['model'])} scores best, and takes {best[seconds]:,.3g} seconds",
        xlabel="Seconds to fit and answer (log scale)",
        ylabel=f"Test {'RMSE' if rates else 'nDCG'}, with 95% interval",
    )
    return to_svg(figure)


def _table(
    folder: Path,
    frame: pd.DataFrame,
    caption: str,
    name: str,
    links: Callable[[str], Markup] | None = None,
    scores: Iterable[str] = (),
) -> Markup:
    """A table of a front page, with its files. `links` leads from a model to its chapter.

    The columns in `scores` show four decimals, however large some of their numbers are.
    """
    frame = frame.loc[:, (frame.notna() & frame.ne("")).any()]
    write_table(frame, caption, folder / DOWNLOADS / name)
    markup: dict[str, list] = {"model": list(map(links, frame["model"]))} if links else {}
    markup |= {column: list(map(_number, frame[column])) for column in scores if column in frame}
    return Markup(tables.to_html(for_readers(frame), caption, f"{DOWNLOADS}/{name}", markup))


def _with_links(text: str, models: Iterable[str], link: Callable[[str], Markup]) -> Markup:
    """A finding, in which the first mention of each model leads to its chapter."""
    by_name = {str(escape(readable(model))): model for model in models}
    names = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))
    pattern = rf"(?<![\w&#])(?:{names})(?!\w)"

    def linked(name: re.Match) -> str:
        return link(by_name.pop(name[0])) if name[0] in by_name else name[0]

    return Markup(re.sub(pattern, linked, str(escape(text))))


def _ledger_links(folder: Path, claims: pd.DataFrame) -> Markup:
    write_table(claims[LEDGER_COLUMNS], "The claims ledger", folder / DOWNLOADS / "claims")
    return Markup(tables.download_links(f"{DOWNLOADS}/claims"))


def _render(template: str, target: Path, **context: Any) -> None:
    environment = Environment(
        loader=PackageLoader("flixlab.reporting.site"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {
        "comparison": COMPARISON,
        "first_screen": first_screen,
        "headlines": headlines,
        "with_links": _with_links,
        "publications": PUBLICATIONS,
        "rules": RULES,
        "code_style": Markup(CODE_STYLE.get_style_defs(".highlight")),
        "table": partial(_table, target.parent),
        "ledger_links": partial(_ledger_links, target.parent),
    }
    environment.filters |= {
        "markdown_table": lambda frame: tables.to_markdown(for_readers(frame)),
        "markdown_text": tables.escape_markdown,
        "number": _number,
        "readable": readable,
        "braced": "{{{}}}".format,
    }
    _write(target, environment.get_template(template).render(context))


def _number(value: float, digits: int = 4) -> str:
    return "" if pd.isna(value) else f"{value:z,.{digits}f}"


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
