"""User KNN under every distance, with and without z-scores and weights."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from flixlab.data.filters import users_within
from flixlab.data.ratings import Ratings
from flixlab.data.splits import Split
from flixlab.evaluation.intervals import Estimate, rmse_difference, rmse_interval
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.scoring import Holdout
from flixlab.models.knn.model import Distance

DISTANCES: tuple[str, ...] = get_args(Distance)
ARTICLE_DISTANCES = ("euclidean", "manhattan", "minkowski", "mahalanobis")
AS_PUBLISHED = {"distance": "euclidean", "normalise": "zscore", "shrinkage": 0, "damping": 0}
# Each scored user costs a walk over all who share a film with them, for each setting.
SCORED_RATINGS = 25_000
NEIGHBOURHOODS = (5, 10, 20, 40, 80, 160)


class Variant(NamedTuple):
    distance: str
    z_scores: bool = True
    weighted: bool = True

    def settings(self, neighbours: int) -> dict[str, Any]:
        return AS_PUBLISHED | {
            "distance": self.distance,
            "normalise": "zscore" if self.z_scores else "none",
            "weighted": self.weighted,
            "neighbours": neighbours,
        }


@dataclass(frozen=True)
class DistanceTrial:
    """Each variant's test predictions, and the article's distances in order of validation RMSE."""

    validation: Holdout
    test: Holdout
    neighbours: int
    predicted: dict[Variant, np.ndarray]
    ranking: list[str]

    @classmethod
    def run(cls, split: Split, neighbours: int, seed: int = 0) -> DistanceTrial:
        validation = Holdout(split.train.compact(), _scored(split.validation, seed))
        test = Holdout(split.known.compact(), _scored(split.test, seed))
        variants = [Variant(*cell) for cell in product(DISTANCES, (False, True), (False, True))]
        predicted = test.predict_each("user_knn", [v.settings(neighbours) for v in variants])
        grid = [Variant(distance).settings(neighbours) for distance in ARTICLE_DISTANCES]
        rows = validation.predict_each("user_knn", grid)
        order = np.argsort([rmse(validation.held_out.values, row) for row in rows], kind="stable")
        ranking = [ARTICLE_DISTANCES[place] for place in order]
        return cls(
            validation, test, neighbours, dict(zip(variants, predicted, strict=True)), ranking
        )

    @property
    def scored(self) -> str:
        held_out = self.test.held_out
        return f"{len(held_out):,} test ratings of {np.count_nonzero(held_out.user_counts):,} users"

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            variant._asdict() | rmse_interval(self.test.held_out, predicted).columns("rmse")
            for variant, predicted in self.predicted.items()
        )

    def effect_of(self, factor: str, distances: tuple[str, ...] = ARTICLE_DISTANCES) -> Estimate:
        """RMSE of the full method less RMSE without `factor`. The distances' errors are pooled."""
        full = [Variant(distance) for distance in distances]
        return self._difference(full, [v._replace(**{factor: False}) for v in full])  # type: ignore[arg-type]

    def effects(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"change": f"{name}, {distance}"}
            | self.effect_of(factor, (distance,)).columns("effect")
            for factor, name in (("z_scores", "z-scores"), ("weighted", "weights"))
            for distance in DISTANCES
        )

    def best_less_worst(self) -> Estimate:
        return self._difference([Variant(self.ranking[0])], [Variant(self.ranking[-1])])

    def ladder(self) -> pd.DataFrame:
        """From the article's method to ours, one change at a time, less the biases' RMSE."""
        steps: list[tuple[str, str, dict[str, Any]]] = [
            ("the article's method, Euclidean", "user_knn", {}),
            ("+ distrust small overlaps", "user_knn", {"shrinkage": 100}),
            ("+ bias residuals for z-scores", "user_knn", {"normalise": "bias"}),
            ("+ Pearson for Euclidean", "user_knn", {"distance": "pearson"}),
            ("+ damp weak votes", "user_knn", {"damping": 0.25}),
            ("+ items for users", "item_knn", {}),
        ]
        settings, rows = Variant("euclidean").settings(self.neighbours), []
        held_out, biases = self.test.held_out, self.test.predict("bias", {})
        for step, model, change in steps:
            settings |= change
            predicted = self.test.predict(model, settings)
            gap = rmse_difference(held_out, predicted, biases).columns("less_biases")
            rows.append({"step": step, "rmse": rmse(held_out.values, predicted)} | gap)
        return pd.DataFrame(rows)

    def neighbourhoods(self) -> pd.DataFrame:
        """Validation RMSE less the biases', against the number of neighbours."""
        holdout, rows = self.validation, []
        biases, grid = holdout.predict("bias", {}), [{"neighbours": k} for k in NEIGHBOURHOODS]
        for model in ("user_knn", "item_knn"):
            for settings, predicted in zip(grid, holdout.predict_each(model, grid), strict=True):
                gap = rmse_difference(holdout.held_out, predicted, biases)
                rows.append({"model": model} | settings | gap.columns("less_biases"))
        return pd.DataFrame(rows)

    def _difference(self, first: list[Variant], second: list[Variant]) -> Estimate:
        sides = ([self.predicted[variant] for variant in side] for side in (first, second))
        return rmse_difference(self.test.held_out, *sides)


def _scored(held_out: Ratings, seed: int) -> Ratings:
    return held_out.take(users_within(held_out, SCORED_RATINGS, seed)[held_out.users])
