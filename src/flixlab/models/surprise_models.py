"""Surprise's factor models. Surprise trains them; only the learned arrays are kept."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import surprise
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from flixlab.data.ratings import Ratings
from flixlab.models.base import Side
from flixlab.models.stars import FunkSvd, StarFactorModel, Stars, Weights

if TYPE_CHECKING:
    from optuna import Trial

# A Trainset holds each rating three times, as tuples of Python numbers.
BYTES_PER_RATING = 330


class Trainset(surprise.Trainset):
    """Surprise's form of compact `ratings`, with `values` for theirs. Its ids are our codes."""

    def __init__(self, ratings: Ratings, values: np.ndarray) -> None:
        super().__init__(
            _lists(ratings.users, ratings.items, values, ratings.user_counts),
            _lists(ratings.items, ratings.users, values, ratings.item_counts),
            ratings.n_users,
            ratings.n_items,
            len(ratings),
            (float(values.min()), float(values.max())),
            {code: code for code in range(ratings.n_users)},
            {code: code for code in range(ratings.n_items)},
        )
        self.rows = [(user, *entry) for user, entries in self.ur.items() for entry in entries]

    def all_ratings(self) -> Iterator[tuple[int, int, float]]:
        """Surprise's own order, without its generator: every epoch walks through this."""
        return iter(self.rows)


def _lists(
    owners: np.ndarray, others: np.ndarray, values: np.ndarray, counts: np.ndarray
) -> dict[int, list[tuple[int, float]]]:
    order = np.argsort(owners, kind="stable")
    entries = list(zip(others[order].tolist(), values[order].tolist(), strict=True))
    ends = np.cumsum(counts)
    return {code: entries[end - counts[code] : end] for code, end in enumerate(ends)}


@dataclass(kw_only=True, eq=False)
class SurpriseModel(StarFactorModel):
    """Surprise's settings suit five stars, so it is given the ratings as `Stars`."""

    factors: PositiveInt

    max_study_ratings: ClassVar[int | None] = 1_100_000

    def _algorithm(self) -> surprise.AlgoBase:
        raise NotImplementedError

    def _weights(self, fitted: surprise.AlgoBase) -> Weights:
        mean = fitted.trainset.global_mean if fitted.biased else 0.0
        return Weights(fitted.pu, fitted.qi, fitted.bu, fitted.bi, mean)

    def _fit(self, ratings: Ratings, side: Side) -> None:
        # Surprise keeps the order of each user's rows, and a sorted file would cost it accuracy.
        ratings = ratings.take(np.random.default_rng(self.seed).permutation(len(ratings)))
        stars, values = Stars.of(ratings)
        self._keep_stars(self._weights(self._algorithm().fit(Trainset(ratings, values))), stars)

    def _memory_needed(self, ratings: Ratings) -> int:
        rows = ratings.n_users + ratings.n_items
        return BYTES_PER_RATING * len(ratings) + 28 * rows * self.factors


@dataclass(kw_only=True, eq=False)
class SurpriseSvd(FunkSvd, SurpriseModel):
    """r̂ = μ + b_u + b_i + p_u · q_i by gradient descent. If not `biased` it is PMF: p_u · q_i."""

    def _algorithm(self) -> surprise.AlgoBase:
        return surprise.SVD(
            n_factors=self.factors,
            n_epochs=self.epochs,
            biased=self.biased,
            init_std_dev=self.start_deviation,
            lr_all=self.learning_rate,
            reg_all=self.regularization,
            random_state=self.seed,
        )


@dataclass(kw_only=True, eq=False)
class SurpriseSvdpp(SurpriseModel):
    """r̂ = μ + b_u + b_i + q_i · (p_u + Σ y_j / √n_u), over the n_u items j that u rated."""

    factors: PositiveInt = 20
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 0.007
    regularization: NonNegativeFloat = 0.02
    start_deviation: PositiveFloat = 0.1

    max_study_ratings: ClassVar[int | None] = 110_000
    slow: ClassVar[bool] = True

    def _algorithm(self) -> surprise.AlgoBase:
        return surprise.SVDpp(
            n_factors=self.factors,
            n_epochs=self.epochs,
            lr_all=self.learning_rate,
            reg_all=self.regularization,
            random_state=self.seed,
            init_std_dev=self.start_deviation,
            cache_ratings=True,
        )

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        return FunkSvd.suggest(trial)

    def _weights(self, fitted: surprise.AlgoBase) -> Weights:
        train = self.train_
        shares = train.matrix(train.user_counts[train.users] ** -0.5)
        tastes = fitted.pu + shares @ fitted.yj
        return Weights(tastes, fitted.qi, fitted.bu, fitted.bi, fitted.trainset.global_mean)


@dataclass(kw_only=True, eq=False)
class SurpriseNmf(SurpriseModel):
    """r̂ = p_u · q_i with no negative factor, by multiplicative updates."""

    factors: PositiveInt = 15
    epochs: PositiveInt = 50
    regularization: PositiveFloat = 0.06

    slow: ClassVar[bool] = True

    def _algorithm(self) -> surprise.AlgoBase:
        return surprise.NMF(
            n_factors=self.factors,
            n_epochs=self.epochs,
            reg_pu=self.regularization,
            reg_qi=self.regularization,
            random_state=self.seed,
        )

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        return {
            "factors": trial.suggest_int("factors", 10, 60, log=True),
            "epochs": trial.suggest_int("epochs", 40, 160, log=True),
            "regularization": trial.suggest_float("regularization", 0.05, 0.25, log=True),
        }
