"""Products of sparse matrices whose result is dense. SciPy's would build a sparse one first."""

import numpy as np
from scipy import sparse

from flixlab.models.compiled import helper, kernel
from flixlab.threads import each_span

ROWS_PER_TASK = 64

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def rows_of(matrix: sparse.csr_array) -> Rows:
    """A matrix's starts, columns and values. Unsigned, they spare a kernel a check of the sign."""
    return (
        matrix.indptr.astype(np.uint64),
        matrix.indices.astype(np.int32, copy=False).view(np.uint32),
        matrix.data.astype(np.float32, copy=False),
    )


def dense_product(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    """left @ right"""
    product = np.zeros((left.shape[0], right.shape[1]), np.float32)
    each_span(_fill_product, len(product), ROWS_PER_TASK, product, rows_of(left), rows_of(right))
    return product


def damped(matrix: sparse.csr_array, damping: float) -> tuple[sparse.csr_array, np.ndarray]:
    """√W X, and √W. A row's weight falls as its count to the power `damping`; entries average 1."""
    counts = np.diff(matrix.indptr)
    weights = np.maximum(counts, 1.0) ** -damping
    roots = np.sqrt(weights * counts.sum() / (weights @ counts)).astype(np.float32)
    matrix.sort_indices()  # The two matrices share them.
    values = np.repeat(roots, counts)
    values *= matrix.data
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape), roots


def lower_gram(matrix: sparse.csr_array) -> np.ndarray:
    """The lower triangle of AᵀA."""
    matrix.sort_indices()
    gram = np.zeros((matrix.shape[1],) * 2, np.float32)
    each_span(
        _fill_lower, len(gram), ROWS_PER_TASK, gram, rows_of(matrix.T.tocsr()), rows_of(matrix)
    )
    return gram


@helper()
def add_product_row(line: np.ndarray, left: Rows, right: Rows, row: int) -> None:
    """line += left[row] @ right"""
    left_starts, left_columns, left_values = left
    starts, columns, values = right
    for entry in range(left_starts[row], left_starts[row + 1]):
        middle, value = left_columns[entry], left_values[entry]
        for other in range(starts[middle], starts[middle + 1]):
            line[columns[other]] += value * values[other]


@kernel()
def _fill_product(first: int, end: int, product: np.ndarray, left: Rows, right: Rows) -> None:
    for row in range(first, end):
        add_product_row(product[row], left, right, row)


@kernel()
def _fill_lower(first: int, end: int, gram: np.ndarray, left: Rows, right: Rows) -> None:
    left_starts, left_columns, left_values = left
    starts, columns, values = right
    for row in range(first, end):
        line = gram[row]
        for entry in range(left_starts[row], left_starts[row + 1]):
            middle, value = left_columns[entry], left_values[entry]
            for other in range(starts[middle], starts[middle + 1]):
                if columns[other] > row:
                    break
                line[columns[other]] += value * values[other]
