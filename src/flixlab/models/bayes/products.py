"""Products of a tall matrix, on every core and with the same bits on any number of them."""

import numpy as np
from numba import njit, prange

# So many rows of features stay in the second-level cache while BLAS works on them.
ROWS_PER_TASK = 256
MOST_SUMS = 64


@njit(cache=True, parallel=True)
def tall_product(tall: np.ndarray, small: np.ndarray) -> np.ndarray:
    """tall @ small"""
    product = np.empty((len(tall), small.shape[1]), tall.dtype)
    for task in prange(-(-len(tall) // ROWS_PER_TASK)):
        rows = slice(task * ROWS_PER_TASK, (task + 1) * ROWS_PER_TASK)
        np.dot(tall[rows], small, product[rows])
    return product


@njit(cache=True, parallel=True)
def _partial_cross_products(left: np.ndarray, right: np.ndarray, parts: int) -> np.ndarray:
    sums = np.empty((parts, left.shape[1], right.shape[1]), left.dtype)
    for part in prange(parts):
        rows = slice(part * len(left) // parts, (part + 1) * len(left) // parts)
        np.dot(left[rows].T, right[rows], sums[part])
    return sums


def cross_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left.T @ right"""
    parts = min(-(-len(left) // ROWS_PER_TASK), MOST_SUMS)
    return _partial_cross_products(left, right, parts).sum(axis=0)
