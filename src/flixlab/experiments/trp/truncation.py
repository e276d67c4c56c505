"""The eigenvector route to the SVD on real ratings, and what a truncation loses."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.titles.decomposition import svd_by_eigenvectors

USERS, ITEMS = 200, 100
TOLERANCE = 1e-6


class Truncation(NamedTuple):
    """`errors` holds rank and error, in percent of the norm of the matrix."""

    shape: tuple[int, ...]
    agrees_with_scipy: bool
    follows_eckart_young: bool
    errors: pd.DataFrame

    def rank_within(self, percent: float) -> int:
        return int(self.errors.loc[self.errors["error"] <= percent, "rank"].min())


def truncate(ratings: Ratings) -> Truncation:
    """Decompose the most active users' centred ratings of the most rated films; a gap is zero."""
    items = np.argsort(-ratings.item_counts, kind="stable")[:ITEMS]
    popular = ratings.take(np.isin(ratings.items, items))
    users = np.argsort(-popular.user_counts, kind="stable")[:USERS]
    matrix = popular.matrix(popular.values - popular.mean)[users][:, items].toarray().astype(float)
    norm = np.linalg.norm(matrix)
    if not norm:
        raise CannotAnswer("These ratings are all the same, so there is nothing to decompose.")
    ours, reference = svd_by_eigenvectors(matrix), linalg.svdvals(matrix)
    ranks = np.arange(len(ours.values) + 1)
    errors = np.array([np.linalg.norm(matrix - ours.truncated(rank)) for rank in ranks.tolist()])
    left_out = np.array([np.linalg.norm(reference[rank:]) for rank in ranks])
    return Truncation(
        matrix.shape,
        np.allclose(ours.values, reference[: len(ours.values)], 0, TOLERANCE * norm),
        np.allclose(errors, left_out, 0, TOLERANCE * norm),
        pd.DataFrame({"rank": ranks, "error": (100 * errors / norm).round(4)}),
    )
