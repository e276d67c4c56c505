"""One model's results in the comparison, in the one format that passes between stages."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flixlab.errors import CannotAnswer
from flixlab.models.base import Model

FACTS = ("name", "settings", "trials", "fingerprint", "max_ratings")
TABLES = ("predictions", "dated_predictions", "lists")


@dataclass(frozen=True, repr=False)
class Entry:
    """`predictions` holds user, item, prediction, fallback, in the order of the test ratings.

    `max_ratings` is set if the model ran on a sample of users, `Contest.within(max_ratings)`.
    `cost` and the fitted `model` are there only in the notebook that made the entry.
    """

    name: str
    settings: dict[str, Any]
    trials: int
    fingerprint: str
    max_ratings: int | None
    predictions: pd.DataFrame | None
    dated_predictions: pd.DataFrame | None
    lists: pd.DataFrame | None
    cost: dict[str, float] = field(default_factory=dict)
    model: Model | None = None

    @property
    def predicted(self) -> np.ndarray:
        if self.predictions is None:
            raise CannotAnswer(f"{self.name} ranks items; it does not predict ratings.")
        return self.predictions["prediction"].to_numpy()

    def _ipython_display_(self) -> None:
        """Show nothing when a cell ends in `chapter.enter(...)`, which has its own summary."""

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for table in TABLES:
            if (frame := getattr(self, table)) is not None:
                frame.to_parquet(folder / f"{table}.parquet", index=False)
        facts = {fact: getattr(self, fact) for fact in FACTS}
        (folder / "entry.json").write_text(json.dumps(facts, indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Entry:
        saved = json.loads((folder / "entry.json").read_text(encoding="utf-8"))
        for table in TABLES:
            path = folder / f"{table}.parquet"
            saved[table] = pd.read_parquet(path) if path.exists() else None
        return cls(**saved)
