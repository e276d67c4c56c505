"""The vote of a row's nearest neighbours. Of equal weights, the lower row is the nearer."""

from typing import NamedTuple

import numpy as np
from numba import njit, prange
from scipy import sparse

from flixlab.models.knn.weights import EVERY_ROW, Rule, Space, weigh

# Rows are dealt to this many lanes, each with scratch arrays of its own.
LANES = 16
# Positive floats sort like their bits. These are the bits of the greatest weight, 1.0.
ONE = 0x3F800000


class Lines(NamedTuple):
    """A CSR matrix. Unsigned positions spare the kernels a test for negative indices."""

    starts: np.ndarray
    members: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Lines":
        members = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(matrix.indptr.astype(np.uint64), members, matrix.data)


class Vote(NamedTuple):
    """How the nearest rows' values are averaged."""

    neighbours: int
    weighted: bool
    damping: float


@njit(cache=True)
def _count_above(bits: np.ndarray, bar: int) -> int:
    count, limit = np.int32(0), np.int32(bar)
    for place in range(len(bits)):
        count = np.int32(count + (bits[place] > limit))
    return int(count)


@njit(cache=True)
def _cut(bits: np.ndarray, wanted: int) -> tuple[int, int]:
    """A bar, and how many weights equal to it join those above it to make up `wanted`.

    Bisection counts without branches, which beats a heap several times over.
    """
    low, high, above = 0, ONE, 0
    if len(bits) <= wanted or _count_above(bits, 0) <= wanted:
        return 0, 0
    while high - low > 1 and above < wanted:
        middle = (low + high) >> 1
        count = _count_above(bits, middle)
        if count > wanted:
            low = middle
        else:
            high, above = middle, count
    return high, wanted - above


@njit(cache=True, error_model="numpy")
def _average(weights: np.ndarray, values: np.ndarray, vote: Vote) -> float:
    """The nearest values' average, or NaN if no weight is positive."""
    bits = weights.view(np.int32)
    bar, ties = _cut(bits, vote.neighbours)
    total, mass = 0.0, 0.0
    for place in range(len(bits)):
        chosen = bits[place] > bar
        if ties > 0 and bits[place] == bar:
            chosen, ties = True, ties - 1
        weight = (weights[place] if vote.weighted else 1.0) * chosen
        total += weight * values[place]
        mass += weight
    return total / (mass + vote.damping) if mass > 0 else np.nan


@njit(cache=True, parallel=True)
def vote_on_pairs(
    rows: Space, columns: Space, votes: np.ndarray, asked: Lines, rule: Rule, vote: Vote
) -> np.ndarray:
    """The neighbours' average for each entry of `asked`, whose `values` name its lines' rows.

    `votes` holds the values to average, laid out like `columns`.
    """
    size = len(rows.starts) - 1
    averages = np.empty(len(asked.members), np.float32)
    for lane in prange(LANES):
        sums, met = np.zeros((size, 4), np.float32), np.empty(size, np.uint32)
        weights, gathered = np.zeros(size, np.float32), np.empty(size, np.float32)
        for line in range(np.int64(lane), len(asked.values), LANES):
            row = np.int64(asked.values[line])
            count = weigh(rows, row, columns, rule, sums, met, weights)
            weights[row] = 0
            for pair in range(asked.starts[line], asked.starts[line + 1]):
                column = asked.members[pair]
                first, last = columns.starts[column], columns.starts[column + 1]
                raters = columns.members[first:last]
                for place in range(len(raters)):
                    gathered[place] = weights[raters[place]]
                averages[pair] = _average(gathered[: len(raters)], votes[first:last], vote)
            for place in range(size if count == EVERY_ROW else 0):
                weights[place] = 0
            for place in range(count):
                weights[met[place]] = 0
    return averages


@njit(cache=True, parallel=True)
def weigh_rows(rows: Space, chosen: np.ndarray, columns: Space, rule: Rule) -> np.ndarray:
    """The weight of every known row for each of the `chosen` lines of `rows`."""
    size = columns.profiles.shape[1]
    weights = np.zeros((len(chosen), size), np.float32)
    for lane in prange(min(LANES, len(chosen))):
        sums, met = np.zeros((size, 4), np.float32), np.empty(size, np.uint32)
        for line in range(np.int64(lane), len(chosen), LANES):
            weigh(rows, np.int64(chosen[line]), columns, rule, sums, met, weights[line])
    return weights


def nearest_first(weights: np.ndarray) -> Lines:
    """Each row's positive weights, in falling order."""
    positive = weights > 0
    starts = np.append(0, np.count_nonzero(positive, axis=1).cumsum()).astype(np.uint64)
    cells = np.flatnonzero(positive)
    rows, members = np.divmod(cells, weights.shape[1])
    # One sort of packed (row, weight, member) keys is much faster than an argsort for each row.
    width = weights.shape[1].bit_length()
    keys = (rows << 30 | ONE - weights.ravel()[cells].view(np.int32)) << width | members
    keys.sort()
    bits = (ONE - (keys >> width & (1 << 30) - 1)).astype(np.int32)
    return Lines(starts, (keys & (1 << width) - 1).astype(np.uint32), bits.view(np.float32))


@njit(cache=True, parallel=True)
def vote_on_columns(nearest: Lines, votes: Lines, width: int, vote: Vote) -> np.ndarray:
    """The neighbours' average in every column: the nearest rows vote first, until it is full."""
    averages = np.empty((len(nearest.starts) - 1, width), np.float32)
    for lane in prange(LANES):
        sums = np.empty((width, 3), np.float32)
        for line in range(np.int64(lane), len(averages), LANES):
            _sweep(nearest, line, votes, vote, sums, averages[line])
    return averages


@njit(cache=True, error_model="numpy")
def _sweep(
    nearest: Lines, line: int, votes: Lines, vote: Vote, sums: np.ndarray, averages: np.ndarray
) -> None:
    sums[:] = 0
    starts, members, values = votes
    one, full = np.float32(1), np.float32(vote.neighbours)
    for position in range(nearest.starts[line], nearest.starts[line + 1]):
        other = nearest.members[position]
        weight = nearest.values[position] if vote.weighted else one
        for entry in range(starts[other], starts[other + 1]):
            column = members[entry]
            share = weight * np.float32(sums[column, 0] < full)
            sums[column, 0] += one
            sums[column, 1] += share
            sums[column, 2] += share * values[entry]
    for column in range(len(averages)):
        mass = sums[column, 1]
        averages[column] = sums[column, 2] / (mass + vote.damping) if mass > 0 else np.nan
