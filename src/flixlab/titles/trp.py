"""Ranking titles by audience: the SVD score, and the television measures that it is named after."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.titles.decomposition import svd_by_eigenvectors

PRIOR_RATINGS = 10


class Trp(NamedTuple):
    """Scores from 0 to 100, each indicator's weight, and the share of variance that they keep."""

    scores: pd.Series
    loadings: pd.Series
    explained: float


def standardise(indicators: pd.DataFrame) -> pd.DataFrame:
    """Give each column mean 0 and deviation 1. A constant column is left out."""
    varying = indicators.loc[:, indicators.nunique() > 1].astype(float)
    if varying.empty:
        raise CannotAnswer("Every title has the same figures, so there is nothing to rank by.")
    return ((varying - varying.mean()) / varying.std(ddof=0)).fillna(0)


def trp_score(indicators: pd.DataFrame) -> Trp:
    """Project titles × indicators on its leading singular direction, and scale to 0..100.

    The sign is fixed so that the score rises with the first indicator that has any weight.
    """
    standard = standardise(indicators)
    _, values, right = svd_by_eigenvectors(standard.to_numpy())
    direction = right[:, 0] * np.sign(right[np.abs(right[:, 0]) > 1e-9, 0][0])
    # Rounded, so that titles with the same figures tie exactly.
    raw = (standard @ direction).round(9)
    return Trp(
        scores=100 * (raw - raw.min()) / (raw.max() - raw.min()),
        loadings=pd.Series(direction, index=standard.columns),
        explained=float(values[0] ** 2 / np.sum(values**2)),
    )


def rating_summary(ratings: Ratings) -> pd.DataFrame:
    """For each rated item code: `audience`, its count of ratings, and `bayesian_average`.

    The average is (Σr + mμ) / (n + m), with m = PRIOR_RATINGS and μ the mean of all ratings.
    """
    counts = ratings.item_counts
    totals = np.bincount(ratings.items, ratings.values, ratings.n_items)
    average = (totals + PRIOR_RATINGS * ratings.mean) / (counts + PRIOR_RATINGS)
    return pd.DataFrame({"audience": counts, "bayesian_average": average.round(9)})[counts > 0]


def rating_points(views: pd.Series, universe: float) -> pd.Series:
    """The average audience, hours viewed ÷ runtime, as a percentage of all who could watch."""
    return 100 * views / universe


def viewing_share(hours: pd.Series) -> pd.Series:
    """A title's hours as a percentage of all viewing."""
    return 100 * hours / hours.sum()
