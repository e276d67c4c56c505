"""The six schemes' means, and the alternation that fits clusters to them.

The code speaks of rows and columns, and serves both sides: the column step is the row step of the
transposed matrix, where schemes 3 and 4 change places.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import kl_div

from flixlab.models.centring import row_moments
from flixlab.models.cocluster import kernel
from flixlab.models.cocluster.kernel import COUNT, TOTAL


class Means(NamedTuple):
    """m_g as a column, m_h as a row, and the blocks' own term: m_gh, or scheme 1's estimate."""

    row: np.ndarray
    column: np.ndarray
    block: np.ndarray


@dataclass
class Axis:
    """Users or items, while they are clustered. `tallies` is rows × the other axis's clusters."""

    matrix: sparse.csr_array
    clusters: np.ndarray
    size: int
    means: np.ndarray
    uses_means: bool
    tallies: np.ndarray


@dataclass(frozen=True)
class Scheme:
    """A scheme under a divergence. It works on ratings + `shift`, whose mean is `mean`."""

    number: int
    multiply: bool
    shrinkage: float
    shift: float
    mean: float

    def plus(self, left: np.ndarray, right: np.ndarray | float) -> np.ndarray:
        return left * right if self.multiply else left + right

    def minus(self, left: np.ndarray, right: np.ndarray | float) -> np.ndarray:
        return left / right if self.multiply else left - right

    def loss(self, ratings: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        """The divergence of each shifted rating from its estimate."""
        return kl_div(ratings, estimates) if self.multiply else (ratings - estimates) ** 2

    def axis(
        self, matrix: sparse.csr_array, clusters: np.ndarray, sizes: tuple[int, int], own: int
    ) -> Axis:
        """`own` is the scheme that adds this axis's means alone: 3 for users, 4 for items."""
        counts = np.diff(matrix.indptr)
        totals = (row_moments(matrix.indptr, matrix.data)[0] + self.shift) * counts
        means = self._shrunk(totals, counts, self.mean)
        tallies = np.empty((len(counts), sizes[1], kernel.FIELDS), np.float32)
        return Axis(matrix, clusters, sizes[0], means, self.number in (own, 5), tallies)

    def count(self, rows: Axis, column_clusters: np.ndarray, column_terms: np.ndarray) -> None:
        """Bring the rows' tallies up to date with the columns' clusters."""
        matrix = rows.matrix
        arrays = matrix.indptr, matrix.indices, matrix.data
        given = (*arrays, self.shift, column_clusters, column_terms)
        flat = rows.tallies.reshape(len(rows.tallies), -1)
        kernel.on_rows(kernel.tally, flat, flat.shape[1], *given)

    def own_terms(self, axis: Axis) -> np.ndarray:
        """Each row's mean if the scheme uses it, else the term that changes nothing."""
        return axis.means if axis.uses_means else np.full_like(axis.means, self.multiply)

    def means(self, rows: Axis) -> Means:
        pooled = kernel.pool(rows.tallies, rows.clusters, rows.size)
        counts, totals = pooled[..., COUNT], pooled[..., TOTAL]
        row = self._shrunk(totals.sum(1), counts.sum(1), self.mean)[:, None]
        column = self._shrunk(totals.sum(0), counts.sum(0), self.mean)[None]
        apart = self.minus(self.plus(row, column), self.mean)
        return Means(
            row, column, apart if self.number == 1 else self._shrunk(totals, counts, apart)
        )

    def row_terms(self, rows: Axis, means: Means) -> np.ndarray:
        """Rows × column clusters: m_gh, or m_gh + m_u − m_g, or in scheme 6 m_uh."""
        if not rows.uses_means and self.number != 6:
            return means.block[rows.clusters]
        relative = self.minus(means.block, means.row).astype(np.float32)
        terms = self.plus(relative[rows.clusters], rows.means.astype(np.float32)[:, None])
        if self.number == 6:
            return self._shrunk(rows.tallies[..., TOTAL], rows.tallies[..., COUNT], terms)
        return terms

    def column_terms(self, columns: Axis, means: Means) -> np.ndarray:
        """Columns × row clusters: what a column adds to `row_terms` to make the estimate."""
        turned = Means(means.column.T, means.row.T, means.block.T)
        return self.minus(self.row_terms(columns, turned), turned.block[columns.clusters])

    def reassign(self, rows: Axis, columns: Axis) -> bool:
        """Move each row to its best cluster under the present means. Say whether any moved."""
        means = self.means(rows)
        if self.number == 6:
            chosen = kernel.on_rows(
                kernel.choose_by_ratings,
                np.empty_like(rows.clusters),
                rows.size,
                rows.matrix.indptr,
                rows.matrix.indices,
                rows.matrix.data,
                self.shift,
                columns.clusters,
                self.row_terms(rows, means),
                *self._tables(self.column_terms(columns, means)),
                self.multiply,
                rows.clusters,
            )
        else:
            table = self.minus(means.block, means.row) if rows.uses_means else means.block
            table = self.minus(table, means.column) if columns.uses_means else table
            terms = self.own_terms(rows)
            chosen = kernel.on_rows(
                kernel.choose_by_blocks,
                np.empty_like(rows.clusters),
                rows.size,
                rows.tallies,
                terms,
                *self._tables(table.T),
                self.multiply,
                rows.clusters,
            )
        moved = not np.array_equal(chosen, rows.clusters)
        rows.clusters = chosen
        self.count(columns, chosen, self.own_terms(rows))
        return moved

    def _tables(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        terms = np.ascontiguousarray(terms)
        return (terms, np.log(terms)) if self.multiply else (terms**2, 2 * terms)

    def _shrunk(
        self, totals: np.ndarray, counts: np.ndarray, prior: np.ndarray | float
    ) -> np.ndarray:
        """Means pulled towards `prior` by `shrinkage` ratings. An empty cell takes the prior."""
        pull = self.shrinkage or (counts == 0)
        return (totals + pull * prior) / (counts + pull)
