"""The singular value decomposition, derived as Monica et al. derive it."""

from typing import NamedTuple

import numpy as np


class Decomposition(NamedTuple):
    """A = U Σ Vᵀ, thin, with the singular values in falling order and the zero ones left out."""

    left: np.ndarray
    values: np.ndarray
    right: np.ndarray

    def truncated(self, rank: int) -> np.ndarray:
        """The best approximation of A with that rank."""
        return (self.left[:, :rank] * self.values[:rank]) @ self.right[:, :rank].T


def svd_by_eigenvectors(matrix: np.ndarray) -> Decomposition:
    """V and Σ² are the eigenvectors and eigenvalues of AᵀA, and U = A V Σ⁻¹.

    Forming AᵀA squares the condition number, so a singular value under about 1e-7 of the largest
    is lost in rounding and counts as zero.
    """
    matrix = np.asarray(matrix, np.float64)
    squares, right = np.linalg.eigh(matrix.T @ matrix)
    squares, right = squares[::-1], right[:, ::-1]
    real = squares > squares[0] * max(matrix.shape) * np.finfo(np.float64).eps
    values, right = np.sqrt(squares[real]), right[:, real]
    return Decomposition(matrix @ right / values, values, right)
