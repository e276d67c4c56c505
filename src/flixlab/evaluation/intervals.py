"""95% intervals from a bootstrap over users or titles, and Holm's correction.

One user's ratings are not independent, so whole users are resampled. In a paired interval both
methods meet the same resampled users. Predictions may hold one row for each of several seeds;
their losses are averaged.
"""

from collections.abc import Callable
from math import erfc, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.evaluation.metrics import residuals

RESAMPLES = 1000
DRAWS_PER_BLOCK = 1 << 20


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    # Two-sided, against a true value of zero, from the bootstrap's standard error.
    p: float = np.nan

    def __format__(self, spec: str) -> str:
        spec = spec or "z.4f"
        if np.isnan(self.low):
            return f"{self.value:{spec}} (too little data for an interval)"
        return f"{self.value:{spec}} (95% interval {self.low:{spec}} to {self.high:{spec}})"

    def columns(self, name: str = "value") -> dict[str, float]:
        """The estimate as cells of a table row: `name`, low, high."""
        return {name: self.value, "low": self.low, "high": self.high}

    def compares(self, below: str, above: str, neither: str) -> str:
        """The wording that fits: the interval lies below zero, above it, or across it."""
        return below if self.high < 0 else above if self.low > 0 else neither


def bootstrap(statistic: Callable[[np.ndarray], float], size: int, seed: int = 0) -> Estimate:
    """An interval for any `statistic(positions)` of `size` units, such as a rank correlation."""
    rng = np.random.default_rng(seed)
    value = statistic(np.arange(_at_least_one(size)))
    draws = [statistic(rng.integers(size, size=size)) for _ in range(RESAMPLES)]
    return _summarise(value, np.array(draws))


def mean_interval(values: ArrayLike) -> Estimate:
    """The mean of one value for each user or title. Pass differences for a paired interval."""
    values = np.asarray(values, np.float64)
    return _from_sums([np.ones(len(values)), values], lambda count, total: total / count)


def rmse_interval(held_out: Ratings, predicted: ArrayLike) -> Estimate:
    sums = _user_sums(held_out, _loss(held_out, predicted, 2))
    return _from_sums(sums, lambda count, total: np.sqrt(total / count))


def mae_interval(held_out: Ratings, predicted: ArrayLike) -> Estimate:
    return rate_interval(held_out, _loss(held_out, predicted, 1))


def rate_interval(held_out: Ratings, per_rating: np.ndarray) -> Estimate:
    """The mean of one value for each rating, such as whether an interval covered it."""
    return _from_sums(_user_sums(held_out, per_rating), lambda count, total: total / count)


def rmse_difference(held_out: Ratings, first: ArrayLike, second: ArrayLike) -> Estimate:
    """RMSE of `first` less RMSE of `second`, paired: below zero means that `first` is better."""
    sums = _user_sums(held_out, _loss(held_out, first, 2), _loss(held_out, second, 2))
    return _from_sums(sums, lambda count, a, b: np.sqrt(a / count) - np.sqrt(b / count))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down adjustment, for a family of tests."""
    p_values = np.asarray(p_values, np.float64)
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _loss(held_out: Ratings, predicted: ArrayLike, power: int) -> np.ndarray:
    _at_least_one(len(held_out))
    return np.atleast_2d(np.abs(residuals(held_out.values, predicted)) ** power).mean(axis=0)


def _user_sums(held_out: Ratings, *per_rating: np.ndarray) -> list[np.ndarray]:
    present = held_out.user_counts > 0
    sums = [np.bincount(held_out.users, values, held_out.n_users) for values in per_rating]
    return [column[present] for column in (held_out.user_counts, *sums)]


def _from_sums(columns: list[np.ndarray], statistic: Callable[..., np.ndarray]) -> Estimate:
    """Bootstrap a statistic of column totals, in blocks that keep memory flat."""
    size = _at_least_one(len(columns[0]))
    rng = np.random.default_rng(0)
    step = max(DRAWS_PER_BLOCK // size, 1)
    draws = []
    for done in range(0, RESAMPLES, step):
        picks = rng.integers(size, size=(min(step, RESAMPLES - done), size))
        draws.append(statistic(*(column.take(picks).sum(axis=1) for column in columns)))
    value = statistic(*(column.sum() for column in columns))
    # One unit resamples to itself, which would pass for certainty.
    return _summarise(float(value), np.concatenate(draws) if size > 1 else np.array([np.nan]))


def _summarise(value: float, draws: np.ndarray) -> Estimate:
    draws = draws[np.isfinite(draws)]
    if not len(draws):
        return Estimate(value, np.nan, np.nan)
    low, high = np.quantile(draws, [0.025, 0.975])
    spread = draws.std()
    p = erfc(abs(value) / spread / sqrt(2)) if spread > 0 else float(value == 0)
    return Estimate(float(value), float(low), float(high), p)


def _at_least_one(size: int) -> int:
    if not size:
        raise CannotAnswer("There is nothing to measure.")
    return size
