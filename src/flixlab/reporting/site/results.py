"""One study's saved results, read back from its folder under reports/."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from flixlab.reporting.ledger import LEDGER_COLUMNS, Verdict
from flixlab.reporting.tables import read_csv

ABOUT = "about.json"
COMPARISON = "11_comparison"
# The leaderboard of a log lacks these.
OF_RATINGS = ["rank", "rmse", "rmse_low", "rmse_high", "mae", "fallback_rate", "disliked"]
RANKS = {"rmse": "rank", "ndcg": "list_rank"}
PAIRED_TESTS = {"rmse": "differences", "ndcg": "list_differences"}
COSTS = ["model", "fit_seconds", "predict_seconds", "recommend_seconds", "peak_mb"]


@dataclass(frozen=True)
class Results:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def about(self) -> dict[str, Any]:
        """The data, settings and code behind the results."""
        return json.loads((self.folder / ABOUT).read_text(encoding="utf-8"))

    @cached_property
    def size(self) -> pd.Series:
        return self.table(COMPARISON, "size").iloc[0]

    @property
    def noun(self) -> str:
        """What the data's rows are called: ratings, views or play counts."""
        return self.size.get("rows_are", "ratings")

    @cached_property
    def claims(self) -> pd.DataFrame:
        claims = self._from_every_chapter("claims", LEDGER_COLUMNS).sort_values("id")
        numbers = ["margin", "ours", "low", "high", "choices", "holds_under"]
        return blank_if_missing(claims, list(claims.columns.drop(numbers)))

    @property
    def tested_claims(self) -> pd.DataFrame:
        return self.claims[self.claims["verdict"] != Verdict.UNTESTABLE]

    @cached_property
    def findings(self) -> pd.DataFrame:
        return self._from_every_chapter("findings", ["key", "finding"])

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        board = blank_if_missing(self.table(COMPARISON, "leaderboard"), ["note"])
        return board.assign(**{name: float("nan") for name in OF_RATINGS if name not in board})

    @cached_property
    def entered(self) -> pd.DataFrame:
        """Each model's time and memory, and the chapter that entered it."""
        costs = self._from_every_chapter("model_cost", COSTS)
        again = costs["model"].duplicated()  # The comparison adds the chapter to a second entry.
        return costs.assign(
            model=costs["model"].mask(again, costs["model"] + " (" + costs["chapter"] + ")")
        )

    @cached_property
    def costed(self) -> pd.DataFrame:
        """The leaderboard with time and memory. Only index.html and cost files may show it."""
        costs = self.entered[COSTS].copy()
        # A neighbour model does its work when it is asked, so the fit alone would flatter it.
        costs["rating_seconds"] = (costs["fit_seconds"] + costs["predict_seconds"]).round(4)
        costs["list_seconds"] = (costs["fit_seconds"] + costs["recommend_seconds"]).round(4)
        return self.leaderboard.merge(costs.round({"peak_mb": 0}), on="model", how="left")

    def finding(self, *keys: str) -> str:
        """The findings of these names that the data allowed, as one text."""
        by_key = dict(zip(self.findings["key"], self.findings["finding"], strict=True))
        return " ".join(by_key[key] for key in keys if key in by_key)

    def ranked(self, metric: str) -> pd.Series:
        """The rmse or ndcg of the models that have a rank, best first."""
        board = self.leaderboard.set_index("model")
        return board[metric][board[RANKS[metric]].dropna().sort_values().index]

    def gaps_to_best(self, metric: str) -> pd.DataFrame:
        """By model, its paired difference from the best; `real` has Holm's correction."""
        gaps = self.table(COMPARISON, PAIRED_TESTS[metric])
        return gaps[gaps["against"] == self.ranked(metric).index[0]].set_index("model")

    def tied_with_best(self, metric: str) -> list[str]:
        """The models whose paired interval covers zero, before any correction."""
        if len(self.ranked(metric)) < 2:
            return []
        return list(self.gaps_to_best(metric).query("not (low > 0 or high < 0)").index)

    def has_table(self, chapter: str, name: str) -> bool:
        return (self.folder / "tables" / chapter / f"{name}.csv").is_file()

    def has_figure(self, chapter: str, name: str) -> bool:
        return (self.folder / "figures" / chapter / f"{name}.svg").is_file()

    def table(self, chapter: str, name: str) -> pd.DataFrame:
        return read_csv(self.folder / "tables" / chapter / f"{name}.csv")

    def _from_every_chapter(self, name: str, columns: list[str]) -> pd.DataFrame:
        paths = sorted(self.folder.glob(f"tables/*/{name}.csv"))
        frames = [read_csv(path).assign(chapter=path.parent.name) for path in paths]
        joined = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
        return joined.reindex(columns=[*columns, "chapter"])


def finished_studies(reports: Path) -> list[Results]:
    """Those of an earlier release have no title, and lack tables that the pages need."""
    studies = (Results(path.parent) for path in sorted(reports.glob(f"*/{ABOUT}")))
    return [study for study in studies if "title" in study.about]


def read_if_there(path: Path) -> pd.DataFrame | None:
    return read_csv(path) if path.is_file() else None


def blank_if_missing(frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """A column of text that is empty throughout is read as numbers."""
    return frame.astype(dict.fromkeys(columns, object)).fillna(dict.fromkeys(columns, ""))
