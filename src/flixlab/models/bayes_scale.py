"""From a latent score's mean and deviation back to the rating scale."""

import numpy as np
from numba import njit, prange
from scipy.special import ndtr

from flixlab.models.bayes_normal import cdf

# More distinct ratings than this are taken as plain numbers.
MAX_LEVELS = 21


def ordered_levels(values: np.ndarray) -> np.ndarray:
    """The distinct ratings if there are 3 to MAX_LEVELS of them, and otherwise none."""
    levels = np.empty(0, np.float32)
    step = 1 << 20
    for first in range(0, len(values), step):
        levels = np.union1d(levels, values[first : first + step])
        if len(levels) > MAX_LEVELS:
            break
    return levels if 3 <= len(levels) <= MAX_LEVELS else levels[:0]


@njit(cache=True, parallel=True, error_model="numpy")
def expected_ratings(
    means: np.ndarray, variances: np.ndarray, cuts: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Σ level × its chance. Row r of `means` and `variances` has the cutpoints `cuts[r]`."""
    ratings = np.empty_like(means)
    for row in prange(len(means)):
        for column in range(means.shape[1]):
            mean, root = means[row, column], 1 / np.sqrt(variances[row, column])
            rating = np.float64(levels[0])
            for cut in range(cuts.shape[1]):
                rating += (levels[cut + 1] - levels[cut]) * cdf((mean - cuts[row, cut]) * root)
            ratings[row, column] = rating
    return ratings


def rating_quantile(
    share: float, means: np.ndarray, variances: np.ndarray, cuts: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Parzen's mid-quantile, which runs between the levels.

    Intervals between whole levels would hold far more ratings than they promise.
    """
    below = ndtr((cuts - means[:, None]) / np.sqrt(variances)[:, None])
    edges = np.pad(below, ((0, 0), (1, 1)), constant_values=(0, 1))
    middles = (edges[:, :-1] + edges[:, 1:]) / 2
    passed = (share - middles[:, :-1]) / np.maximum(np.diff(middles), 1e-12)
    return levels[0] + passed.clip(0, 1) @ np.diff(levels)
