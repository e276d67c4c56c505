"""Errors of predicted ratings."""

import numpy as np
from numpy.typing import ArrayLike

from flixlab.errors import FlixlabError


def residuals(actual: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    """Predicted less actual. `predicted` may hold one row for each of several seeds."""
    actual, predicted = np.asarray(actual, np.float64), np.asarray(predicted, np.float64)
    if not actual.size or actual.shape != predicted.shape[-1:]:
        raise FlixlabError(
            f"Each rating needs one prediction, but there are {actual.size:,} ratings "
            f"and {predicted.size:,} predictions."
        )
    difference = predicted - actual
    if not np.isfinite(difference).all():
        raise FlixlabError("A prediction or a rating is missing.")
    return difference


def rmse(actual: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.sqrt(np.mean(residuals(actual, predicted) ** 2)))


def mae(actual: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.mean(np.abs(residuals(actual, predicted))))
