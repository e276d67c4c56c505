"""Writing the pages: one for each study and each chapter, and the paper over them all."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from flixlab.reporting import tables
from flixlab.reporting.rank_charts import named_points
from flixlab.reporting.site import headlines
from flixlab.reporting.site.chapters import CODE_STYLE, ChapterPage, render_chapter
from flixlab.reporting.site.results import ABOUT, Results, finished_studies, read_if_there
from flixlab.reporting.style import to_svg


def build_study(folder: Path, about: dict[str, Any]) -> None:
    """Write a study's ledger, chapter pages and front page."""
    _write(folder / ABOUT, json.dumps(about, indent=1) + "\n")
    results = Results(folder)
    tables.write_csv(results.claims, folder / "tables" / "claims.csv")
    tables.write_csv(results.costed, folder / "tables" / "leaderboard_cost.csv")
    _write(folder / "figures" / "accuracy_vs_cost.svg", _cost_figure(results))
    chapters = _chapters(results)
    for chapter in chapters:
        page = folder / "notebooks" / f"{chapter.name}.html"
        _render("chapter.html", page, study=results, chapter=chapter, chapters=chapters)
    findings = headlines.study_headlines(results)
    _render(
        "study.html", folder / "index.html", study=results, chapters=chapters, findings=findings
    )


def build_paper(reports: Path, default: str) -> None:
    """Write DVC's metrics, and the paper, which leads with the study that tests the most claims."""
    studies = finished_studies(reports)
    (reports / "metrics").mkdir(exist_ok=True)
    for study in studies:
        _write(reports / "metrics" / f"{study.name}.json", json.dumps(_metrics(study), indent=1))
    lead = max(studies, key=lambda study: (study.claims_tested, study.name == default))
    records = _records(reports / "records")
    speed = read_if_there(reports / "speed" / "speed_cost.csv")
    findings = headlines.study_headlines(lead)
    if records is not None:
        findings.append(("Records", headlines.records_headline(records)))
    if speed is not None:
        speed = headlines.speed_summary(speed)
        findings.append(("Speed", headlines.speed_headline(speed)))
    context = {
        "study": lead,
        "studies": studies,
        "chapters": _chapters(lead),
        "findings": findings,
        "records": records,
        "speed": speed,
        "full_size": read_if_there(reports / "speed" / "full_size_cost.csv"),
    }
    _render("paper.html", reports / "index.html", **context)
    _render("summary.md", reports / "README.md", **context)


def _chapters(results: Results) -> list[ChapterPage]:
    return [render_chapter(path) for path in sorted(results.folder.glob("notebooks/*.ipynb"))]


def _metrics(results: Results) -> dict[str, dict[str, float]]:
    """One figure for each model, since DVC shows them all in one row."""
    board = results.leaderboard.set_index("model").sort_index().round(4)
    return {
        "rmse": board["rmse"].dropna().to_dict(),
        "ndcg": board.loc[board["rmse"].isna(), "ndcg"].dropna().to_dict(),
    }


def _cost_figure(results: Results) -> str:
    runs = results.full_runs.dropna(subset="rmse")
    runs = runs.assign(low=runs["rmse_low"], high=runs["rmse_high"])
    best = runs.loc[runs["rmse"].idxmin()]
    seconds = best["rating_seconds"]
    figure = named_points(
        runs,
        "rating_seconds",
        "rmse",
        title=f"The lowest error, that of {best['model']}, takes {seconds:,.1f} seconds",
        xlabel="Seconds to fit and predict (log scale)",
        ylabel="Test RMSE, with 95% interval",
    )
    return to_svg(figure)


def _records(folder: Path) -> pd.DataFrame | None:
    """The records. myFM runs in an environment of its own, so its figure is joined in here."""
    records, myfm = (read_if_there(folder / name) for name in ("records.csv", "myfm.csv"))
    if records is not None and myfm is not None:
        beside = records["work"].map(myfm.groupby("work")["rmse"].mean())
        records["peer"] = records["peer"].fillna(beside)
    return records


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
        "advice": headlines.advice,
        "code_style": Markup(CODE_STYLE.get_style_defs(".highlight")),
        "table": lambda *arguments: Markup(tables.to_html(*arguments)),
    }
    environment.filters |= {
        "markdown_table": tables.to_markdown,
        "markdown_text": tables.escape_markdown,
        "number": _number,
    }
    _write(target, environment.get_template(template).render(context))


def _number(value: float, digits: int = 4) -> str:
    return "" if pd.isna(value) else f"{value:z,.{digits}f}"


def _write(path: Path, text: str) -> None:
    path.write_bytes(text.encode())
