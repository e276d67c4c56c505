"""The clusters that co-clustering starts from."""

import warnings
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from flixlab.data.ratings import Ratings

Start = Literal["random", "spectral"]


class Clusters(NamedTuple):
    """An int32 cluster for each user code and for each item code."""

    users: np.ndarray
    items: np.ndarray


def starting_clusters(
    ratings: Ratings, start: Start, sizes: tuple[int, int], seed: int
) -> Clusters:
    """Clusters for `ratings`, in which every code has a rating."""
    if start == "random":
        rng = np.random.default_rng(seed)
        users = rng.permutation(ratings.n_users) % sizes[0]
        items = rng.permutation(ratings.n_items) % sizes[1]
    else:
        cuts = {size: _spectral_cut(ratings, size, seed) for size in set(sizes)}
        users, items = cuts[sizes[0]].users, cuts[sizes[1]].items
    return Clusters(users.astype(np.int32), items.astype(np.int32))


def shift_to_positive(scale: tuple[float, float]) -> float:
    """What to add to make ratings positive. A scale from zero or less becomes one like 1 to 5."""
    low, high = scale
    return 0.0 if low > 0 else ((high - low) / 4 or 1.0) - low


def _spectral_cut(ratings: Ratings, size: int, seed: int) -> Clusters:
    """Dhillon's relaxation of the normalised cut of the user-item graph, weighted by ratings."""
    # scikit-learn is slow to load, and a random start has no use for it.
    from sklearn.cluster import SpectralCoclustering
    from sklearn.exceptions import ConvergenceWarning

    size = min(size, ratings.n_users, ratings.n_items)
    if size == 1:
        return Clusters(np.zeros(ratings.n_users), np.zeros(ratings.n_items))
    matrix = ratings.by_user
    weights = matrix.data + np.float32(shift_to_positive(ratings.scale))
    graph = sparse.csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)
    # Its k-means adds up in an order that depends on the number of threads.
    with threadpool_limits(1), warnings.catch_warnings():
        # Fewer distinct points than clusters leave some clusters empty, which does no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        cut = SpectralCoclustering(size, n_init=1, random_state=seed).fit(graph)
    return Clusters(cut.row_labels_, cut.column_labels_)
