"""Evidence that a reranker works out for the items of a shortlist alone, which is cheap."""

import numpy as np

from flixlab.models.compiled import kernel
from flixlab.models.lanes import LANES, add_product, load, spread, store
from flixlab.models.ranking.products import Rows, add_product_row

# The neighbours vote with cosine², cosine⁴ and cosine⁸.
POWERS = 3


def neighbour_votes(
    profiles: Rows, pool: Rows, votes: Rows, own_places: np.ndarray, items: np.ndarray, size: int
) -> np.ndarray:
    """Powers × users × listed items: the mean endorsement in a pool of `size` other users.

    `pool` and `votes` hold the pool's profiles and endorsements by item. `own_places` has each
    user's own place in the pool, or -1.
    """
    weights = np.zeros(size, np.float32)
    powers, sums = np.zeros((size, LANES), np.float32), np.empty((items.size, LANES), np.float32)
    _vote(profiles, pool, votes, own_places, items.clip(0), weights, powers, sums)
    return sums.T[:POWERS].reshape(POWERS, *items.shape)


def link_summaries(rows: Rows, links: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Three × users × listed items: the sum, the norm and the largest of value × link.

    They run over a user's entries in `rows`. `places` has each listed item's column, or -1.
    """
    summaries = np.zeros((3, *places.shape), np.float32)
    columns, terms = places.clip(0).astype(np.uint32), np.empty(places.shape[1], np.float32)
    _summarise(rows, links, columns, terms, *summaries)
    np.sqrt(summaries[1], out=summaries[1])
    summaries *= places >= 0
    return summaries


@kernel(fastmath={"reassoc", "contract"})
def _vote(
    profiles: Rows,
    pool: Rows,
    votes: Rows,
    own_places: np.ndarray,
    items: np.ndarray,
    weights: np.ndarray,
    powers: np.ndarray,
    means: np.ndarray,
) -> None:
    """A voter's powers lie side by side, so that one vector operation counts their vote."""
    starts, voters, given = votes
    zero, one, two = np.float32(0), np.uint64(1), np.uint64(2)
    for user in range(len(items)):
        add_product_row(weights, profiles, pool, user)
        if own_places[user] >= 0:
            weights[own_places[user]] = 0
        closest, low, middle, high = np.float32(1e-6), zero, zero, zero
        for other in range(len(weights)):
            closest = max(closest, weights[other])
        for other in range(len(weights)):
            # The floor keeps the powers clear of subnormal numbers, which are slow.
            cosine = max(weights[other] / closest, np.float32(1e-4))
            square = cosine * cosine
            fourth = square * square
            powers[other, 0], powers[other, 1], powers[other, 2] = square, fourth, fourth * fourth
            low, middle, high = low + square, middle + fourth, high + fourth * fourth
            weights[other] = 0
        for place in range(items.shape[1]):
            item, row = items[user, place], user * items.shape[1] + place
            at, end = starts[item], starts[item + 1]
            even = odd = spread(zero)  # Two sums, so that no addition waits for the one before.
            while at + one < end:
                even = add_product(even, spread(given[at]), load(powers, voters[at], 0))
                odd = add_product(odd, spread(given[at + one]), load(powers, voters[at + one], 0))
                at += two
            if at < end:
                even = add_product(even, spread(given[at]), load(powers, voters[at], 0))
            store(means, row, 0, add_product(even, spread(np.float32(1)), odd))
            means[row, 0] /= low
            means[row, 1] /= middle
            means[row, 2] /= high


@kernel()
def _summarise(
    rows: Rows,
    links: np.ndarray,
    places: np.ndarray,
    terms: np.ndarray,
    totals: np.ndarray,
    squares: np.ndarray,
    largest: np.ndarray,
) -> None:
    starts, columns, values = rows
    for user in range(len(places)):
        for entry in range(starts[user], starts[user + 1]):
            line, value = links[columns[entry]], values[entry]
            for place in range(len(terms)):
                terms[place] = line[places[user, place]]
            for place in range(len(terms)):
                term = value * terms[place]
                totals[user, place] += term
                squares[user, place] += term * term
                largest[user, place] = max(largest[user, place], term)
