"""Fitting one model and predicting held-out ratings: the job that grids and trials are made of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.ratings import Ratings
from flixlab.evaluation.parallel import run_jobs
from flixlab.models.base import Model
from flixlab.models.registry import ModelKind, create_model

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Holdout:
    """Ratings to fit on, ratings to score, and what else a model may know."""

    train: Ratings
    held_out: Ratings
    catalogue: Catalogue | None = None
    users: pd.DataFrame | None = None

    def fit(self, kind: ModelKind, settings: Settings) -> Model:
        return create_model(kind, **settings).fit(self.train, self.catalogue, self.users)

    def predict(self, kind: ModelKind, settings: Settings) -> np.ndarray:
        return self.fit(kind, settings).predict(self.held_out)

    def predict_each(self, kind: ModelKind, grid: Iterable[Settings]) -> np.ndarray:
        """One row of predictions for each of the settings in `grid`."""
        return np.array(run_jobs(self.predict, grid, kind))
