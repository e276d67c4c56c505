"""Any rating scale as stars, the unit for which the usual learning rates were chosen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flixlab.errors import Diverged
from flixlab.models.factors import FactorModel

STAR_RANGES = ((1, 5), (0.5, 5))
# A wider range would let one outlier throw gradient descent off.
MOST_STARS = 40
# No sound fit to so few stars has a factor or an offset this large.
LARGEST_WEIGHT = 100


class Stars(NamedTuple):
    """rating = origin + unit × stars. The unit is zero if all ratings are equal."""

    origin: float
    unit: float

    @classmethod
    def of(cls, values: np.ndarray) -> Stars:
        """Five-star ratings stay as they are. Otherwise the lowest rating is one star, and a star
        is a quarter of the range, or the standard deviation if the ratings bunch more closely.
        """
        low, high = float(values.min()), float(values.max())
        if (low, high) in STAR_RANGES:
            return cls(0.0, 1.0)
        width = high - low
        deviation = width * float(((values - low) / width).std()) if width else 0.0
        unit = float(np.clip(deviation, width / MOST_STARS, width / 4))
        return cls(low - unit, unit)

    def from_ratings(self, values: np.ndarray) -> np.ndarray:
        if self == (0, 1):
            return values
        return (values - self.origin) / self.unit if self.unit else np.ones_like(values)


class Weights(NamedTuple):
    """A factor model, in stars."""

    user_factors: np.ndarray
    item_factors: np.ndarray
    user_bias: np.ndarray
    item_bias: np.ndarray
    mean: float


@dataclass(kw_only=True, eq=False)
class StarFactorModel(FactorModel):
    """A factor model that is trained in stars and answers on the ratings' own scale."""

    def _keep_stars(self, weights: Weights, stars: Stars) -> None:
        self._require_stable(*weights[:4])
        self._keep(
            weights.user_factors,
            weights.item_factors * stars.unit,
            stars.origin + weights.mean * stars.unit,
            weights.user_bias * stars.unit,
            weights.item_bias * stars.unit,
        )

    def _require_stable(self, *arrays: np.ndarray) -> None:
        # Written so that NaN fails too.
        if not all(-LARGEST_WEIGHT < part.min() <= part.max() < LARGEST_WEIGHT for part in arrays):
            raise Diverged(
                f"Training {type(self).__name__} ended in divergence: its weights grew without "
                "bound. Lower learning_rate."
            )
