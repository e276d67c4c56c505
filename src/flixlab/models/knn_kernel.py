"""Nearest neighbours among the rows of a sparse matrix. Rows are users or items alike.

A row's weights are built when they are needed, by walking the other raters of its columns, so no
rows × rows table is held. Weights lie in (0, 1]; of equal weights, the lower row is the nearer.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, prange
from scipy import sparse

ANGLE, GAP, PROFILE = 0, 1, 2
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


class Rule(NamedTuple):
    """How two rows are compared."""

    kind: int
    power: int
    min_overlap: int
    shrinkage: float


class Vote(NamedTuple):
    """How the nearest rows' values are averaged."""

    neighbours: int
    weighted: bool
    damping: float


class Space(NamedTuple):
    """`Lines` to compare, or their transpose, and one column of `profiles` for each row."""

    starts: np.ndarray
    members: np.ndarray
    values: np.ndarray
    profiles: np.ndarray


@njit(cache=True, error_model="numpy")
def _tally(
    rows: Space, row: int, columns: Space, rule: Rule, sums: np.ndarray, met: np.ndarray
) -> int:
    """Sum over the columns shared with each other row. List those rows in `met`; count them."""
    members, values = columns.members, columns.values
    count, one = np.uint64(0), np.float32(1)
    for position in range(rows.starts[row], rows.starts[row + 1]):
        column, own = rows.members[position], rows.values[position]
        first, last = columns.starts[column], columns.starts[column + 1]
        if rule.kind == ANGLE:
            for entry in range(first, last):
                other, value = members[entry], values[entry]
                shared = sums[other, 0]
                met[count] = other
                count += np.uint64(shared == 0)
                sums[other, 0] = shared + one
                sums[other, 1] += own * value
                sums[other, 2] += own * own
                sums[other, 3] += value * value
        else:
            for entry in range(first, last):
                other, gap = members[entry], abs(values[entry] - own)
                shared = sums[other, 0]
                met[count] = other
                count += np.uint64(shared == 0)
                sums[other, 0] = shared + one
                sums[other, 1] += _raised(gap, rule.power)
    return int(count)


@njit(cache=True, inline="always")
def _raised(gap: float, power: int) -> float:
    if power <= 3:
        return gap if power == 1 else gap * gap if power == 2 else gap * gap * gap
    return np.float32(gap**power)


@njit(cache=True, error_model="numpy")
def _weigh(
    asked: Space,
    row: int,
    known: Space,
    rule: Rule,
    sums: np.ndarray,
    met: np.ndarray,
    weights: np.ndarray,
) -> int:
    """Write one row's weights into zeroed `weights`. Return how many rows `met` lists."""
    if rule.kind == PROFILE:
        weights[:] = 0
        for axis in range(len(known.profiles)):
            own, others = asked.profiles[axis, row], known.profiles[axis]
            for other in range(len(weights)):
                weights[other] += (others[other] - own) * (others[other] - own)
        for other in range(len(weights)):
            weights[other] = 1 / (1 + weights[other] / len(known.profiles))
        return 0
    count = _tally(asked, row, known, rule, sums, met)
    for other in met[:count]:
        shared, total = np.float64(sums[other, 0]), np.float64(sums[other, 1])
        if shared >= rule.min_overlap:
            if rule.kind == ANGLE:
                length = np.sqrt(np.float64(sums[other, 2]) * sums[other, 3])
                weight = min(max(total, 0.0) / max(length, 1e-30), 1.0)
            elif rule.power == 1:
                weight = 1 / (1 + (total / shared) ** 2)
            elif rule.power == 2:
                weight = 1 / (1 + total / shared)
            else:
                weight = 1 / (1 + np.float32(total / shared) ** np.float32(2 / rule.power))
            if rule.shrinkage > 0:
                weight *= (shared - 1) / (shared - 1 + rule.shrinkage)
            weights[other] = weight
        for field in range(4):
            sums[other, field] = 0
    return count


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
        sums, met = np.zeros((size, 4), np.float32), np.empty(size + 1, np.uint32)
        weights, gathered = np.zeros(size, np.float32), np.empty(size, np.float32)
        for line in range(np.int64(lane), len(asked.values), LANES):
            row = np.int64(asked.values[line])
            count = _weigh(rows, row, columns, rule, sums, met, weights)
            weights[row] = 0
            for pair in range(asked.starts[line], asked.starts[line + 1]):
                column = asked.members[pair]
                first, last = columns.starts[column], columns.starts[column + 1]
                raters = columns.members[first:last]
                for place in range(len(raters)):
                    gathered[place] = weights[raters[place]]
                averages[pair] = _average(gathered[: len(raters)], votes[first:last], vote)
            for place in range(count):
                weights[met[place]] = 0
    return averages


@njit(cache=True, parallel=True)
def weigh_rows(rows: Space, chosen: np.ndarray, columns: Space, rule: Rule) -> np.ndarray:
    """The weight of every known row for each of the `chosen` lines of `rows`."""
    size = columns.profiles.shape[1]
    weights = np.zeros((len(chosen), size), np.float32)
    for lane in prange(min(LANES, len(chosen))):
        sums, met = np.zeros((size, 4), np.float32), np.empty(size + 1, np.uint32)
        for line in range(np.int64(lane), len(chosen), LANES):
            _weigh(rows, np.int64(chosen[line]), columns, rule, sums, met, weights[line])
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
