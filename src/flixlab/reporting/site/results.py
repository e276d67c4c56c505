"""One study's saved results, read back from its folder under reports/."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from flixlab.evaluation.claims import OUR_QUESTION, Verdict
from flixlab.evaluation.leaderboard import ALL_USERS
from flixlab.reporting.tables import read_csv

ABOUT = "about.json"
COMPARISON = "10_comparison"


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
        return self.table("01_eda", "overview").iloc[0]

    @cached_property
    def claims(self) -> pd.DataFrame:
        return self.from_every_chapter("claims").drop(columns="chapter").sort_values("id")

    @cached_property
    def findings(self) -> pd.DataFrame:
        return self.from_every_chapter("findings")

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        return self.table(COMPARISON, "leaderboard")

    @cached_property
    def costed(self) -> pd.DataFrame:
        """The leaderboard with time and memory. Only index.html and cost files may show it."""
        costs = self.from_every_chapter("model_cost").drop(columns="chapter")
        # A neighbour model does its work when it is asked, so the fit alone would flatter it.
        costs["rating_seconds"] = (costs["fit_seconds"] + costs["predict_seconds"]).round(3)
        costs["list_seconds"] = (costs["fit_seconds"] + costs["recommend_seconds"]).round(3)
        return self.leaderboard.merge(costs, on="model", how="left")

    @property
    def full_runs(self) -> pd.DataFrame:
        return self.costed[self.costed["ran_on"] == ALL_USERS]

    @property
    def published_claims(self) -> pd.DataFrame:
        return self.claims[self.claims["whose"] != OUR_QUESTION]

    @property
    def claims_tested(self) -> int:
        return int((self.claims["verdict"] != Verdict.UNTESTABLE).sum())

    def finding(self, key: str) -> list[str]:
        """The comparison's finding of that name, if the data allowed one."""
        rows = self.findings[
            (self.findings["chapter"] == COMPARISON) & (self.findings["key"] == key)
        ]
        return rows["finding"].tolist()

    def table(self, chapter: str, name: str) -> pd.DataFrame:
        return read_csv(self.folder / "tables" / chapter / f"{name}.csv")

    def from_every_chapter(self, name: str) -> pd.DataFrame:
        paths = sorted(self.folder.glob(f"tables/*/{name}.csv"))
        frames = [read_csv(path).assign(chapter=path.parent.name) for path in paths]
        return pd.concat(frames, ignore_index=True)


def finished_studies(reports: Path) -> list[Results]:
    return [Results(path.parent) for path in sorted(reports.glob(f"*/{ABOUT}"))]


def read_if_there(path: Path) -> pd.DataFrame | None:
    return read_csv(path) if path.is_file() else None
