"""Dense profiles of sparse rows, for methods that need every coordinate."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd


def leading_axes(matrix: sparse.csr_array, rank: int, seed: int) -> np.ndarray:
    """Columns × rank: the leading right singular vectors. A missing cell counts as zero."""
    rank = min(rank, *matrix.shape)
    return randomized_svd(matrix, rank, n_iter=4, random_state=seed)[2].T


def whitened_axes(matrix: sparse.csr_array, rank: int, seed: int) -> np.ndarray:
    """Axes along which the rows have unit covariance, so that distances are Mahalanobis's."""
    axes = leading_axes(matrix, rank, seed)
    covariance = np.atleast_2d(np.cov(matrix @ axes, rowvar=False, bias=True))
    variances, directions = np.linalg.eigh(covariance)
    varies = variances > 1e-8 * variances.max()
    scales = np.where(varies, variances, np.inf) ** -0.5
    return (axes @ directions * scales).astype(np.float32)
