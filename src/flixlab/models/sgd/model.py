"""Matrix factorization by stochastic gradient descent."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from flixlab.data.ratings import Ratings
from flixlab.models.base import Side
from flixlab.models.lanes import padded
from flixlab.models.sgd.blocks import VISIT, Grid
from flixlab.models.sgd.kernel import padded_rows, run_epoch
from flixlab.models.stars import FunkSvd, Stars, Weights
from flixlab.progress import track


@dataclass(kw_only=True, eq=False)
class SgdMf(FunkSvd):
    """r̂ = μ + b_u + b_i + p_u · q_i, or p_u · q_i alone if not `biased`.

    For each rating, with e = r − r̂, γ = learning_rate and λ = regularization, at once:

        p_u += γ (e q_i − λ p_u)    b_u += γ (e − λ b_u)
        q_i += γ (e p_u − λ q_i)    b_i += γ (e − λ b_i)

    Factors start from normal(0, start_deviation), or from uniform(0, 1). The defaults are those of
    Surprise's SVD. Training is in `Stars`, so the settings mean the same on every scale.
    With `decay`, γ falls by an equal step after each epoch, to reach zero after the last.
    """

    start: Literal["normal", "uniform"] = "normal"
    decay: bool = False

    def learning_curve(self, train: Ratings, held_out: Ratings) -> pd.DataFrame:
        """RMSE after each epoch, as epoch, train, held_out. This model itself stays as it is."""
        model = replace(self)
        model.train_ = train.compact()
        stars, values = Stars.of(model.train_)
        rows = []
        for epoch, (weights, grid) in enumerate(model._descend(model.train_, values), 1):
            model._keep_stars(self._by_code(weights, grid), stars)
            errors = [model.predict(part) - part.values for part in (train, held_out)]
            rows.append([epoch, *(np.sqrt(np.mean(error**2)) for error in errors)])
        return pd.DataFrame(rows, columns=["epoch", "train", "held_out"])

    def _fit(self, ratings: Ratings, side: Side) -> None:
        stars, values = Stars.of(ratings)
        *_, (weights, grid) = self._descend(ratings, values)
        self._keep_stars(self._by_code(weights, grid), stars)

    def _descend(self, ratings: Ratings, values: np.ndarray) -> Iterator[tuple[Weights, Grid]]:
        """Train on `values` in stars, and yield the live weights after each epoch."""
        rng = np.random.default_rng(self.seed)
        grid = Grid.of(ratings, values, rng)
        weights = Weights(
            self._first_factors(ratings.n_users, rng),
            self._first_factors(ratings.n_items, rng),
            np.zeros(ratings.n_users, np.float32),
            np.zeros(ratings.n_items, np.float32),
            float(values.mean(dtype=np.float64)) if self.biased else 0.0,
        )
        for epoch in track(range(self.epochs), "Gradient descent"):
            rate = self.learning_rate * (1 - epoch / self.epochs if self.decay else 1)
            bias_rate = rate if self.biased else 0
            numbers = np.array([weights.mean, rate, bias_rate, self.regularization], np.float32)
            diagonals = rng.permutation(len(grid.bounds))
            run_epoch(grid.visits, grid.bounds, diagonals, *weights[:4], *numbers)
            # An error that is not finite reaches the offsets, even at a rate of zero.
            self._require_stable(weights.item_bias)
            yield weights, grid

    def _first_factors(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        factors = padded_rows(rows, self.factors)
        if self.start == "uniform":
            rng.random(dtype=np.float32, out=factors)
        else:
            rng.standard_normal(dtype=np.float32, out=factors)
            factors *= self.start_deviation
        factors[:, self.factors :] = 0  # Padding that is zero on both sides stays zero.
        return factors

    def _by_code(self, weights: Weights, grid: Grid) -> Weights:
        """The weights without padding, and with the items back in the order of their codes."""
        return weights._replace(
            user_factors=weights.user_factors[:, : self.factors],
            item_factors=weights.item_factors[grid.item_rows, : self.factors],
            item_bias=weights.item_bias[grid.item_rows],
        )

    def _memory_needed(self, ratings: Ratings) -> int:
        rows = ratings.n_users + 2 * ratings.n_items
        return (VISIT.itemsize + 4) * len(ratings) + 8 * rows * padded(self.factors)
