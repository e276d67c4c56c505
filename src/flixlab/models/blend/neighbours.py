"""Evidence that factors miss: how a user's ratings of very similar items departed from the fit.

A few dozen factors describe broad tastes. That someone likes one series better than its genre
suggests shows only in their residuals on the few items closest to it.
"""

from typing import NamedTuple

import numpy as np

from flixlab.data.ratings import Ratings
from flixlab.models.base import Pairs
from flixlab.models.bayes.layout import NO_DAY
from flixlab.models.bayes.posterior import Posterior
from flixlab.models.bayes.products import tall_product
from flixlab.models.compiled import kernel
from flixlab.models.lanes import LANES, add_product, load, spread, store
from flixlab.models.ranking.ease import ease_weights
from flixlab.threads import each_share

# Neighbours come from this many of the most rated items, which bounds time and memory.
ANCHORS = 2048
NEIGHBOURS = 128
ITEMS_PER_BLOCK = 1024
LEAST_ITEMS_PER_THREAD = 64
TASTE_SIZE = 64
RIDGE = 300


class Neighbours(NamedTuple):
    """Each item's nearest items, and each user's residuals, laid out like `Ratings.by_user`.

    `likeness` is 3 × items × neighbours: the cosine of two items' audiences, the cosine of their
    predicted ratings, and the weight of one in a ridge regression of the other's audience.
    """

    nearest: np.ndarray
    likeness: np.ndarray
    starts: np.ndarray
    rated: np.ndarray
    residuals: np.ndarray
    days: np.ndarray

    def sums(self, pairs: Pairs, kernels: np.ndarray) -> np.ndarray:
        """4 LANES × pairs: Σ w e and Σ w over the rated neighbours, then over that day's.

        It is fastest when each user's pairs lie together.
        """
        days = np.full(len(pairs.users), NO_DAY - 1) if pairs.days is None else pairs.days
        sums = np.empty((len(days), 4 * LANES), np.float32)
        items, count = self.nearest.shape
        scratch = (np.full(items, -1, np.int32), np.empty(count + 1, np.int64))
        _sum_neighbours(
            self, kernels, pairs.users, pairs.items, days.view(np.int64), *scratch, sums
        )
        return np.ascontiguousarray(sums.T)

    def kernels(self) -> np.ndarray:
        """(Items × neighbours) × LANES: weights from broad to sharp, for the stack to mix."""
        audience, taste, link = self.likeness.reshape(3, -1)
        audience2, taste4 = audience**2, (taste**2) ** 2
        taste8 = taste4**2
        cosines = [audience2**2, (audience2**2) ** 2, taste4, taste8**2, taste8 * audience2]
        return np.column_stack([*cosines, link, link**2, link * taste4])


def find_neighbours(
    ratings: Ratings, residuals: np.ndarray, posterior: Posterior, use_days: bool
) -> Neighbours:
    rows = ratings.matrix(np.arange(len(ratings), dtype=np.int32))
    anchors = np.sort(np.argsort(-ratings.item_counts, kind="stable")[:ANCHORS])
    places = np.full(ratings.n_items, -1)
    places[anchors] = np.arange(len(anchors))
    raters, anchored = rows.T.tocsr(), rows[:, anchors]

    def shared_users(items: np.ndarray) -> np.ndarray:
        lines = (raters.indptr, raters.indices, anchored.indptr, anchored.indices)
        shared = np.zeros((len(items), len(anchors)), np.float32)
        each_share(_count_shared, len(items), LEAST_ITEMS_PER_THREAD, items, *lines, shared)
        return shared

    links, tastes = _links(shared_users(anchors)), _tastes(posterior)
    anchor_tastes = np.ascontiguousarray(tastes[anchors].T)
    roots = np.sqrt(ratings.item_counts).astype(np.float32)
    count = min(NEIGHBOURS, len(anchors))
    nearest = np.empty((ratings.n_items, count), np.int32)
    likeness = np.empty((3, *nearest.shape), np.float32)
    for first in range(0, ratings.n_items, ITEMS_PER_BLOCK):
        items = np.arange(first, min(first + ITEMS_PER_BLOCK, ratings.n_items))
        block = (shared_users(items), tall_product(tastes[items], anchor_tastes))
        remoteness = np.empty_like(block[0])
        given = (*block, links, places[items], roots[items], roots[anchors])
        each_share(_compare, len(items), LEAST_ITEMS_PER_THREAD, *given, remoteness)
        chosen = np.sort(np.argpartition(remoteness, count - 1)[:, :count])
        nearest[items] = anchors[chosen]
        likeness[:2, items] = [np.take_along_axis(kind, chosen, axis=1) for kind in block]
        likeness[2, items] = links[places[items, None], chosen]
    days = np.full(len(ratings), NO_DAY, np.int32)
    if use_days and ratings.timestamps is not None:
        days[:] = np.maximum(ratings.timestamps.astype("datetime64[D]").view(np.int64), NO_DAY)
    order = rows.data
    return Neighbours(nearest, likeness, rows.indptr, rows.indices, residuals[order], days[order])


def _links(shared: np.ndarray) -> np.ndarray:
    """The positive weights of Steck's EASE: row i predicts who rated item i.

    A last row of zeros serves the items that are not anchors, whose place is -1.
    """
    links = np.zeros((len(shared) + 1, len(shared)), np.float32)
    np.maximum(ease_weights(shared, RIDGE).T, 0, out=links[:-1])
    return links


def _tastes(posterior: Posterior) -> np.ndarray:
    """Unit rows whose products are the correlations, over users, of two items' factor scores."""
    users, items = (
        side - side.mean(axis=0) for side in (posterior.user_factors, posterior.item_factors)
    )
    squares, axes = np.linalg.eigh((users.T @ users).astype(np.float64))
    tastes = items @ (axes * np.sqrt(squares.clip(0)))
    tastes = tastes @ np.linalg.eigh(tastes.T @ tastes)[1][:, -TASTE_SIZE:]
    return (tastes / (np.linalg.norm(tastes, axis=1, keepdims=True) + 1e-9)).astype(np.float32)


@kernel()
def _count_shared(
    start: int,
    stop: int,
    items: np.ndarray,
    item_starts: np.ndarray,
    raters: np.ndarray,
    user_starts: np.ndarray,
    anchors: np.ndarray,
    shared: np.ndarray,
) -> None:
    for row in range(start, stop):
        for user in raters[item_starts[items[row]] : item_starts[items[row] + 1]]:
            for anchor in anchors[user_starts[user] : user_starts[user + 1]]:
                shared[row, np.uint32(anchor)] += np.float32(1)


@kernel()
def _compare(
    start: int,
    stop: int,
    audience: np.ndarray,
    taste: np.ndarray,
    links: np.ndarray,
    places: np.ndarray,
    roots: np.ndarray,
    anchor_roots: np.ndarray,
    remoteness: np.ndarray,
) -> None:
    """Turn shared users and tastes into likeness, in place, and say how remote each anchor is."""
    for row in range(start, stop):
        place = places[row]
        if place >= 0:  # An item is not its own neighbour.
            audience[row, place] = taste[row, place] = 0
        for anchor in range(len(anchor_roots)):
            cosine = audience[row, anchor] / roots[row] / anchor_roots[anchor]
            alike = max(taste[row, anchor], np.float32(0))
            audience[row, anchor], taste[row, anchor] = cosine, alike
            remoteness[row, anchor] = -(cosine + alike * alike / 2 + 10 * links[place, anchor])


@kernel()
def _sum_neighbours(
    neighbours: Neighbours,
    kernels: np.ndarray,
    users: np.ndarray,
    items: np.ndarray,
    days: np.ndarray,
    places: np.ndarray,
    hits: np.ndarray,
    sums: np.ndarray,
) -> None:
    """`places` notes where each item was last seen among the ratings: in range, it's the user's."""
    nearest, _, starts, rated, residuals, rated_days = neighbours
    count, user = nearest.shape[1], -1
    for pair in range(len(users)):
        if users[pair] != user:
            user = users[pair]
            for place in range(starts[user], starts[user + 1]):
                places[rated[place]] = place
        near, first, end, found = nearest[items[pair]], starts[user], starts[user + 1], 0
        for rank in range(count):
            hits[np.uint64(found)] = rank
            place = places[np.uint32(near[rank])]
            found += (place >= first) & (place < end)
        total, mass, day_total, day_mass = spread(0), spread(0), spread(0), spread(0)
        for rank in hits[:found]:
            place, weights = places[near[rank]], load(kernels, items[pair] * count + rank, 0)
            total = add_product(total, spread(residuals[place]), weights)
            mass = add_product(mass, spread(1), weights)
            if rated_days[place] == days[pair]:
                day_total = add_product(day_total, spread(residuals[place]), weights)
                day_mass = add_product(day_mass, spread(1), weights)
        store(sums, pair, 0, total)
        store(sums, pair, LANES, mass)
        store(sums, pair, 2 * LANES, day_total)
        store(sums, pair, 3 * LANES, day_mass)
