"""Averages over a chain that take no more room as it grows."""

from collections import Counter

import numpy as np


class Averages:
    """Running means of named arrays."""

    def __init__(self) -> None:
        self.sums: dict[str, np.ndarray] = {}
        self.counts: Counter[str] = Counter()

    def add(self, **arrays: np.ndarray | float) -> None:
        for name, array in arrays.items():
            if name in self.sums:
                self.sums[name] += array
            else:
                self.sums[name] = np.array(array, np.float32, order="C")
            self.counts[name] += 1

    def finish(self) -> dict[str, np.ndarray]:
        for name, sums in self.sums.items():
            sums /= self.counts[name]
        return self.sums


class ProductSum:
    """Σ left @ right.T, held as two thin matrices that a truncated SVD cuts back to `rank`.

    The factors turn freely along a chain, so their own averages would wash out; their product
    does not. The SVD weighs each row, so that it is most faithful where the ratings are.
    """

    def __init__(self, left_weights: np.ndarray, right_weights: np.ndarray, rank: int) -> None:
        self.rank, self.width = rank, 0
        self.roots = [np.sqrt(w / w.sum(), dtype=np.float32) for w in (left_weights, right_weights)]
        self.sides = [np.empty((2 * rank, len(root)), np.float32) for root in self.roots]

    def add(self, left: np.ndarray, right: np.ndarray) -> None:
        """Add a product of matrices with no more than `rank` columns."""
        if self.width + left.shape[1] > 2 * self.rank:
            self._truncate()
        for side, root, matrix in zip(self.sides, self.roots, (left, right), strict=True):
            side[self.width : self.width + matrix.shape[1]] = matrix.T * root
        self.width += left.shape[1]

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        if self.width > self.rank:
            self._truncate()
        left, right = (
            np.ascontiguousarray((side[: self.width] / root).T)
            for side, root in zip(self.sides, self.roots, strict=True)
        )
        return left, right

    def _truncate(self) -> None:
        left, right = (side[: self.width] for side in self.sides)
        left_gram, right_gram = ((side @ side.T).astype(np.float64) for side in (left, right))
        # The nudge covers float32's rounding when there are fewer rows than columns.
        nudge = np.diag(1e-4 * left_gram.diagonal() + 1e-20)
        root = np.linalg.cholesky(left_gram + nudge)
        squares, axes = np.linalg.eigh(root.T @ right_gram @ root)
        kept = np.flatnonzero(squares > 1e-9 * squares[-1])[-self.rank :]
        to_right = root @ axes[:, kept] / squares[kept] ** 0.25
        to_left = right_gram @ to_right / squares[kept] ** 0.5
        self.width = len(kept)
        left[: self.width] = to_left.T.astype(np.float32) @ left
        right[: self.width] = to_right.T.astype(np.float32) @ right
