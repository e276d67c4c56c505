"""A truncated SVD inside each block of a co-clustering."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import PositiveInt
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, svds

from flixlab.data.ratings import Ratings
from flixlab.errors import FlixlabError
from flixlab.models.base import Pairs, Side
from flixlab.models.cocluster.model import Cocluster
from flixlab.progress import track

if TYPE_CHECKING:
    from optuna import Trial

# A block of more cells is never laid out: it stays a sparse matrix plus one of rank two.
DENSE_CELLS = 1 << 18
# An eigenvalue under this share of the greatest is rounding error, and its vector means nothing.
NOISE = 1e-10


@dataclass(kw_only=True, eq=False)
class LocalSvd(Cocluster):
    """r̂_uv = (B V Vᵀ)_uv, where V holds the `rank` leading right singular vectors of B.

    B is the block of u's and v's clusters: ratings where there are any, and the co-clustering's
    estimates elsewhere. With `epochs=0` the blocks are those of the start itself.
    """

    rank: PositiveInt = 3

    def at_rank(self, rank: int) -> Self:
        """This fitted model at a lower rank. One decomposition serves them all."""
        if not 1 <= rank <= self.rank:
            raise FlixlabError(f"The rank must be from 1 to {self.rank}, not {rank}.")
        lower = copy(self)
        lower.rank, lower.biases = rank, self.biases
        lower.user_factors_ = self.user_factors_[:rank]
        lower.item_factors_ = self.item_factors_[:rank]
        return lower

    def without_svd(self) -> Cocluster:
        """The fitted co-clustering that filled the blocks."""
        plain = Cocluster()
        own = ("rank", "user_factors_", "item_factors_")
        vars(plain).update({key: value for key, value in vars(self).items() if key not in own})
        return plain

    def _fit(self, ratings: Ratings, side: Side) -> None:
        super()._fit(ratings, side)
        self.user_factors_ = np.zeros((self.rank, *self.user_terms_.shape), np.float32)
        self.item_factors_ = np.zeros((self.rank, *self.item_terms_.shape), np.float32)
        self._fit_blocks(ratings)

    def _fit_blocks(self, ratings: Ratings) -> None:
        columns = _members(self.item_clusters_)
        order = np.concatenate(list(columns.values()))
        for row, users in track(_members(self.user_clusters_).items(), "Local SVD"):
            # With its items in order, a band's blocks are slices of its arrays.
            band, first = ratings.by_user[users].T.tocsr()[order], 0
            for column, items in columns.items():
                starts, first = band.indptr[first : first + len(items) + 1], first + len(items)
                own = slice(starts[0], starts[-1])
                block = band.data[own], band.indices[own], starts - starts[0]
                terms = self.item_terms_[items, row], self.user_terms_[users, column]
                on_items, on_users = _decompose(block, *self._fill(*terms), self.rank)
                self.item_factors_[: len(on_items), items, row] = on_items
                self.user_factors_[: len(on_users), users, column] = on_users

    def _fill(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A block's estimates as a product: (len(left) × 2) @ (2 × len(right))."""
        scheme, ones = self._scheme, np.ones(len(left))
        if scheme.multiply:
            return np.column_stack([left, ones]), np.array([right, [-scheme.shift] * len(right)])
        return np.column_stack([left, ones]), np.array([np.ones(len(right)), right - scheme.shift])

    def _predict(self, pairs: Pairs) -> np.ndarray:
        rows, columns = self.user_clusters_[pairs.users], self.item_clusters_[pairs.items]
        estimates = np.zeros(len(rows))
        for on_users, on_items in zip(self.user_factors_, self.item_factors_, strict=True):
            estimates += on_users[pairs.users, columns] * on_items[pairs.items, rows]
        return estimates

    def _scores(self, users: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(users), self.train_.n_items), np.float32)
        for on_users, on_items in zip(self.user_factors_, self.item_factors_, strict=True):
            own = on_users[users].take(self.item_clusters_, axis=1)
            scores += own * on_items.T[self.user_clusters_[users]]
        return scores

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Fill the new row from its cluster, and project it on each block's V."""
        if not len(items):
            return self.biases.scores_for(items, values)
        row, filled = self._place(items, values)
        filled[items] = values
        scores = np.zeros(len(filled))
        for vector in self.item_factors_[:, :, row]:
            scores += (
                np.bincount(self.item_clusters_, filled * vector)[self.item_clusters_] * vector
            )
        return scores

    def _memory_needed(self, ratings: Ratings) -> int:
        cells = ratings.n_users * self.column_clusters + ratings.n_items * self.row_clusters
        band = 48 * len(ratings) // self.row_clusters
        return super()._memory_needed(ratings) + 4 * self.rank * cells + band

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        # Graclus's own blocks do far better than fitted ones, whose fill has already overfitted.
        size = trial.suggest_int("clusters", 1, 10, log=True)
        return {
            "row_clusters": size,
            "column_clusters": size,
            "start": "graclus",
            "epochs": 0,
            "shrinkage": trial.suggest_float("shrinkage", 0.7, 40, log=True),
            "rank": trial.suggest_int("rank", 2, 40, log=True),
        }


def _members(clusters: np.ndarray) -> dict[int, np.ndarray]:
    return {cluster: np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters)}


def _decompose(
    ratings: tuple[np.ndarray, ...], left: np.ndarray, right: np.ndarray, rank: int
) -> tuple[np.ndarray, np.ndarray]:
    """Vᵀ and (B V)ᵀ, strongest first. Bᵀ is the CSR arrays `ratings`, filled from left @ right."""
    (values, columns, starts), shape = ratings, (len(left), right.shape[1])
    rows = np.repeat(np.arange(len(left)), np.diff(starts))
    if shape[0] * shape[1] <= DENSE_CELLS or min(shape) <= 2 * rank:
        block = left @ right
        block[rows, columns] = values
        vectors = _leading_vectors(block, rank)
        return vectors, vectors @ block
    gaps = values - sum(left[rows, part] * right[part, columns] for part in (0, 1))
    if not gaps.any() and not np.sum((left.T @ left) * (right @ right.T)):
        return np.empty((0, len(left))), np.empty((0, right.shape[1]))  # ARPACK fails on zeros.
    residuals = sparse.csr_array((gaps, columns, starts), shape=shape)
    times, turned = _product(residuals, left, right), _product(residuals.T, right.T, left.T)
    operator = LinearOperator(shape, times, turned, times, float, turned)
    vectors, strengths, others = svds(operator, rank, tol=1e-4, rng=0)
    order = np.argsort(-strengths)
    return vectors.T[order], others[order] * strengths[order, None]


def _product(
    residuals: sparse.sparray, left: np.ndarray, right: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """x → (residuals + left @ right) x. SciPy's own sums of operators cost more than the work."""
    return lambda x: residuals @ x + left @ (right @ x)


def _leading_vectors(block: np.ndarray, rank: int) -> np.ndarray:
    """The leading left singular vectors as rows, from the smaller of the two Gram matrices."""
    wide = block.shape[0] <= block.shape[1]
    gram = block @ block.T if wide else block.T @ block
    strongest = max(len(gram) - rank, 0), len(gram) - 1
    squares, vectors = eigh(gram, subset_by_index=strongest, check_finite=False)
    real = squares > NOISE * squares[-1]
    vectors = vectors[:, real] if wide else block @ (vectors[:, real] / np.sqrt(squares[real]))
    return vectors.T[::-1]
