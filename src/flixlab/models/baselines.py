"""The two models that every other must beat."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from flixlab.data.ratings import Ratings
from flixlab.models.base import Model, Pairs, Side
from flixlab.models.biases import Biases

if TYPE_CHECKING:
    from optuna import Trial


@dataclass(kw_only=True, eq=False)
class GlobalMean(Model):
    """r̂ = μ, the mean of all training ratings."""

    def _fit(self, ratings: Ratings, side: Side) -> None:
        self.mean_ = ratings.mean

    def _predict(self, pairs: Pairs) -> np.ndarray:
        return np.full(len(pairs.users), self.mean_, np.float64)

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.full(self.train_.n_items, self.mean_)


@dataclass(kw_only=True, eq=False)
class Bias(Model):
    """r̂ = μ + b_u + b_i, where b_i = Σ(r − μ − b_u) / (item_shrinkage + n_i), and b_u likewise."""

    user_shrinkage: NonNegativeFloat = 15
    item_shrinkage: NonNegativeFloat = 10
    epochs: PositiveInt = 10

    def _fit(self, ratings: Ratings, side: Side) -> None:
        self.biases_ = Biases.fit(ratings, self.user_shrinkage, self.item_shrinkage, self.epochs)

    @property
    def biases(self) -> Biases:  # type: ignore[override]
        return self.biases_

    def _predict(self, pairs: Pairs) -> np.ndarray:
        return self.biases.predict(pairs.users, pairs.items)

    def _scores(self, users: np.ndarray) -> np.ndarray:
        return self.biases.mean + self.biases.user[users, None] + self.biases.item

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        return {
            "user_shrinkage": trial.suggest_float("user_shrinkage", 0.5, 50, log=True),
            "item_shrinkage": trial.suggest_float("item_shrinkage", 0.5, 50, log=True),
        }
