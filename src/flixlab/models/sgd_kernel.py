"""One epoch of stochastic gradient descent over a `Grid`."""

import numpy as np
from numba import njit, prange

from flixlab.models.lanes import LANES, load, multiply, multiply_add, prefetch, repeat, store, total

# How many visits before its turn a row is asked for.
LOOK_AHEAD = 6


@njit(cache=True, parallel=True)
def run_epoch(
    visits: np.ndarray,
    bounds: np.ndarray,
    diagonals: np.ndarray,
    user_factors: np.ndarray,
    item_factors: np.ndarray,
    user_bias: np.ndarray,
    item_bias: np.ndarray,
    mean: np.float32,
    rate: np.float32,
    bias_rate: np.float32,
    regularization: np.float32,
) -> None:
    """Take one step for each rating, in place. The factors come from `padded_rows`."""
    bands = len(bounds)
    for diagonal in diagonals:
        for band in prange(bands):
            cell = (np.int64(band) + diagonal) % bands
            _run_cell(
                visits[bounds[band, cell] : bounds[band, cell + 1]],
                user_factors,
                item_factors,
                user_bias,
                item_bias,
                mean,
                rate,
                bias_rate,
                regularization,
            )


@njit(cache=True, fastmath={"contract"})
def _run_cell(
    visits: np.ndarray,
    user_factors: np.ndarray,
    item_factors: np.ndarray,
    user_bias: np.ndarray,
    item_bias: np.ndarray,
    mean: np.float32,
    rate: np.float32,
    bias_rate: np.float32,
    regularization: np.float32,
) -> None:
    width = user_factors.shape[1]
    paired = width - width % (2 * LANES)
    keep = repeat(np.float32(1) - rate * regularization)
    bias_keep = np.float32(1) - bias_rate * regularization
    for place in range(len(visits)):
        visit, coming = visits[place], visits[min(place + LOOK_AHEAD, len(visits) - 1)]
        user, item = np.uint32(visit.user), np.uint32(visit.item)
        p, q = np.int64(user) * width, np.int64(item) * width
        next_p, next_q = coming.user * width, coming.item * width
        even = odd = repeat(0)
        for k in range(0, paired, 2 * LANES):
            prefetch(user_factors, next_p + k)
            prefetch(item_factors, next_q + k)
            even = multiply_add(load(user_factors, p + k), load(item_factors, q + k), even)
            odd = multiply_add(
                load(user_factors, p + k + LANES), load(item_factors, q + k + LANES), odd
            )
        if paired < width:
            prefetch(user_factors, next_p + paired)
            prefetch(item_factors, next_q + paired)
            even = multiply_add(
                load(user_factors, p + paired), load(item_factors, q + paired), even
            )
        error = visit.stars - mean - user_bias[user] - item_bias[item] - total(even, odd)
        user_bias[user] = bias_keep * user_bias[user] + bias_rate * error
        item_bias[item] = bias_keep * item_bias[item] + bias_rate * error
        step = repeat(rate * error)
        for k in range(0, width, LANES):
            taste, traits = load(user_factors, p + k), load(item_factors, q + k)
            store(user_factors, p + k, multiply_add(step, traits, multiply(keep, taste)))
            store(item_factors, q + k, multiply_add(step, taste, multiply(keep, traits)))
