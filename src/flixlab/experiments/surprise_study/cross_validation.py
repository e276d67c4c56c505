"""k-fold cross-validation of models at fixed settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flixlab.data.ratings import Ratings
from flixlab.data.splits import TEST, Split, split_folds
from flixlab.evaluation import intervals
from flixlab.evaluation.metrics import mae, rmse
from flixlab.evaluation.parallel import run_jobs
from flixlab.evaluation.scoring import Holdout, Settings
from flixlab.reporting import charts

Models = Mapping[str, tuple[str, Settings]]

# SVD++ is too slow to fit once for each fold.
CHEAP_MODELS: Models = {
    "surprise_svd": ("surprise_svd", {}),
    "PMF": ("surprise_svd", {"biased": False}),
    "surprise_nmf": ("surprise_nmf", {}),
    "sgd_mf": ("sgd_mf", {}),
    "bias": ("bias", {}),
}


@dataclass(frozen=True)
class CrossValidation:
    """`models` maps a label to a model's name and settings."""

    ratings: Ratings
    models: Models
    folds: int
    seed: int = 0

    @cached_property
    def splits(self) -> list[Split]:
        return split_folds(self.ratings, self.folds, 0, self.seed)

    @cached_property
    def predictions(self) -> dict[str, np.ndarray]:
        """For each model, every rating as predicted from the other folds."""
        jobs = [(label, fold) for label in self.models for fold in range(len(self.splits))]
        found = {label: np.empty(len(self.ratings)) for label in self.models}
        for (label, fold), predicted in zip(jobs, run_jobs(self._predict, jobs), strict=True):
            found[label][self.splits[fold].part == TEST] = predicted
        return found

    @cached_property
    def table(self) -> pd.DataFrame:
        """Best first. The interval is over users; the last two columns span the folds."""
        rows = []
        for label, predicted in self.predictions.items():
            folds = [rmse(fold.test.values, predicted[fold.part == TEST]) for fold in self.splits]
            rows.append(
                {"model": label}
                | intervals.rmse_interval(self.ratings, predicted).columns("rmse")
                | {"mae": mae(self.ratings.values, predicted)}
                | {"best_fold": min(folds), "worst_fold": max(folds)}
            )
        return pd.DataFrame(rows).sort_values("rmse", kind="stable", ignore_index=True)

    def difference(self, first: str, second: str) -> intervals.Estimate:
        found = self.predictions
        return intervals.rmse_difference(self.ratings, found[first], found[second])

    def figure(self) -> Figure:
        best = self.table.iloc[0]
        return charts.dots(
            self.table,
            "model",
            "rmse",
            title=f"At default settings, {best['model']} has the lowest RMSE ({best['rmse']:.3f})",
            xlabel=f"RMSE over {self.folds} folds (rating points)",
        )

    def _predict(self, job: tuple[str, int]) -> np.ndarray:
        label, fold = job
        kind, settings = self.models[label]
        holdout = Holdout(self.splits[fold].train, self.splits[fold].test)
        return holdout.predict(kind, {"seed": self.seed + fold, **settings})
