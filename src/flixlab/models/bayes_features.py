"""What a user's or an item's prior mean is regressed on."""

import numpy as np
import pandas as pd
from scipy import sparse

from flixlab.data.catalogue import Catalogue

K = dict(power=1.0, idf=0.0, iters=1, norm=0.5)
# A number becomes overlapping bumps at this many quantiles, so its effect may bend.
KNOTS = 6
MAX_CATEGORIES = 64
LEAST_CATEGORY_SIZE = 5


def implicit_features(
    rated: sparse.csr_array, rank: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Who rated what, in `rank` columns; and the projection that gives a new row's columns.

    The rows of `rated`, all ones, are divided by √count and reduced by a randomised SVD.
    """
    scale = np.diff(rated.indptr).astype(np.float32)[:, None] ** -K["norm"]
    weights = (rated.T @ np.ones(rated.shape[0], np.float32))[:, None] ** -K["idf"]
    sketch = rng.standard_normal((rated.shape[0], min(rank, *rated.shape)), np.float32)
    for _ in range(K["iters"] + 1):
        projection = weights * orthonormal(weights * (rated.T @ (scale * sketch)))
        sketch = scale * (rated @ projection)
    return sketch, projection


def orthonormal(matrix: np.ndarray) -> np.ndarray:
    axes, squares = principal_axes(matrix)
    return matrix @ (axes / np.sqrt(squares)).astype(np.float32)


def principal_axes(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The right singular vectors that float32 can resolve, and their squared singular values."""
    squares, axes = np.linalg.eigh((matrix.T @ matrix).astype(np.float64))
    real = squares > 1e-6 * max(squares.max(initial=0), 1e-3)
    return axes[:, real], squares[real]


def knots_of(values: np.ndarray) -> np.ndarray:
    return np.unique(np.quantile(values[np.isfinite(values)], np.linspace(0, 1, KNOTS)))


def bumps(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A piecewise linear basis, flat past the outer knots; all zeros for a missing value."""
    columns = [np.interp(values, knots, unit) for unit in np.eye(len(knots))]
    return np.where(np.isfinite(values)[:, None], np.column_stack(columns), 0).astype(np.float32)


def item_features(catalogue: Catalogue | None) -> list[np.ndarray]:
    if catalogue is None:
        return []
    genres = catalogue.genre_table()
    common = genres.sum().nlargest(MAX_CATEGORIES).index
    return [genres[common].to_numpy(np.float32), *table_features(catalogue.frame[["year"]])]


def table_features(table: pd.DataFrame | None) -> list[np.ndarray]:
    """One block for each column: bumps for numbers, and marks for the commonest other values."""
    blocks = []
    for _, column in () if table is None else table.items():
        if pd.api.types.is_any_real_numeric_dtype(column):
            values = column.to_numpy(np.float64, na_value=np.nan)
            if np.isfinite(values).any():
                blocks.append(bumps(values, knots_of(values)))
        else:
            codes, _ = pd.factorize(column.astype(str).where(column.notna()), sort=True)
            sizes = np.bincount(codes[codes >= 0])
            common = np.argsort(-sizes, kind="stable")[:MAX_CATEGORIES]
            common = common[sizes[common] >= LEAST_CATEGORY_SIZE]
            blocks.append((codes[:, None] == common).astype(np.float32))
    return blocks
