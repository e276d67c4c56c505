"""A truncated singular value decomposition of the centred ratings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import PositiveInt
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from flixlab.data.ratings import Ratings
from flixlab.models.base import Side
from flixlab.models.biases import Biases
from flixlab.models.factors import FactorModel

if TYPE_CHECKING:
    from optuna import Trial


@dataclass(kw_only=True, eq=False)
class Svd(FactorModel):
    """r̂ = c_ui + (U Σ Vᵀ)_ui, with the `factors` largest singular values of the matrix r − c.

    The centre c is the bias estimate, or the mean of all ratings. An unrated cell counts as zero,
    that is as c, which pulls predictions towards c: this is what sets a true SVD apart from the
    models that are fitted to the rated cells alone.
    """

    factors: PositiveInt = 10
    centre: Literal["biases", "mean"] = "biases"

    def _fit(self, ratings: Ratings, side: Side) -> None:
        if self.centre == "biases":
            centre = self.biases
        else:
            centre = Biases(
                ratings.mean,
                np.zeros(ratings.n_users, np.float32),
                np.zeros(ratings.n_items, np.float32),
                0,
            )
        residuals = ratings.values - np.float32(centre.mean)
        residuals -= centre.user[ratings.users]
        residuals -= centre.item[ratings.items]
        matrix = ratings.matrix(residuals)
        directions = _right_vectors(matrix, self.factors, self.seed)
        self._keep(matrix @ directions, directions, centre.mean, centre.user, centre.item)

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Project the new row of residuals on V, as the fit does with every other row."""
        offset = self.biases.offset_for(items, values) if self.centre == "biases" else 0.0
        centre = self.mean_ + offset + self.item_bias_
        return centre + self.item_factors_ @ ((values - centre[items]) @ self.item_factors_[items])

    def _memory_needed(self, ratings: Ratings) -> int:
        rank = min(self.factors, ratings.n_users, ratings.n_items)
        return 24 * len(ratings) + 32 * (ratings.n_users + ratings.n_items) * rank

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        return {"factors": trial.suggest_int("factors", 3, 80, log=True)}


def _right_vectors(matrix: sparse.csr_array, rank: int, seed: int) -> np.ndarray:
    """V, as items × rank with the strongest direction first; narrower if the matrix is."""
    largest = max(matrix.data.max(), -matrix.data.min())
    if not largest:
        return np.zeros((matrix.shape[1], 1), np.float32)
    if rank >= min(matrix.shape):  # Every direction is wanted, and the matrix is thin.
        return np.linalg.svd(matrix.toarray(), full_matrices=False).Vh.T
    # ARPACK's test of convergence is absolute for small values.
    scaled = matrix * (1 / largest)
    # SciPy's svds does the same, but leaves ARPACK's restarts unseeded.
    turned, size = scaled.T, matrix.shape[1]
    gram = LinearOperator((size, size), lambda x: turned @ (scaled @ x), dtype=scaled.dtype)
    strengths, vectors = eigsh(gram, rank, rng=seed)
    return vectors[:, np.argsort(-strengths, kind="stable")]
