"""The vote of a row's nearest neighbours. Of equal weights, the lower row is the nearer."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from flixlab.models.compiled import helper, kernel
from flixlab.models.knn.weights import EVERY_ROW, Rule, Space, add_four, weigh
from flixlab.threads import each, each_span

# Rows are dealt into this many piles, each with scratch arrays of its own.
PILES = 16
# So many weights stay in cache while they are sorted.
WEIGHTS_PER_SORT = 1 << 17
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


class Ballots(NamedTuple):
    """The values to average, with the columns renumbered from the emptiest to the fullest."""

    lines: Lines
    columns: np.ndarray

    @classmethod
    def of(cls, by_column: sparse.csr_array) -> "Ballots":
        columns = np.argsort(np.diff(by_column.indptr), kind="stable")
        return cls(Lines.of(by_column[columns].T.tocsr()), columns)


class Vote(NamedTuple):
    """How the nearest rows' values are averaged."""

    neighbours: int
    weighted: bool
    damping: float


@helper()
def _count_above(bits: np.ndarray, bar: int) -> Any:
    count, limit = np.int32(0), np.int32(bar)
    for place in range(len(bits)):
        count = np.int32(count + (bits[place] > limit))
    return count


@helper()
def _cut(bits: np.ndarray, wanted: int) -> tuple[int, int]:
    """A bar, and how many weights equal to it join those above it to make up `wanted`.

    Bisection counts without branches, which beats a heap several times over.
    """
    low, high, above = 0, ONE, 0
    if len(bits) <= wanted or _count_above(bits, np.int64(0)) <= wanted:
        return 0, 0
    while high - low > 1 and above < wanted:
        middle = (low + high) >> 1
        count = _count_above(bits, middle)
        if count > wanted:
            low = middle
        else:
            high, above = middle, count
    return high, wanted - above


@helper()
def _average(weights: np.ndarray, bits: np.ndarray, values: np.ndarray, vote: Vote) -> float:
    """The nearest values' average, or NaN if no weight is positive. `bits` views the weights."""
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


def vote_on_pairs(
    rows: Space, columns: Space, votes: np.ndarray, asked: Lines, rule: Rule, vote: Vote
) -> np.ndarray:
    """The neighbours' average for each entry of `asked`, whose `values` name its lines' rows.

    `votes` holds the values to average, laid out like `columns`.
    """
    size = len(rows.starts) - 1
    averages = np.empty(len(asked.members), np.float32)

    def run(pile: int) -> None:
        weights, gathered = np.zeros((2, size), np.float32)
        scratch = (*_scratch(size), weights, gathered, gathered.view(np.int32))
        _vote_on_pairs(pile, rows, columns, votes, asked, rule, vote, *scratch, averages)

    each(run, range(min(PILES, len(asked.values))))
    return averages


def _scratch(size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(4 * size, np.float32), np.empty(size, np.uint32)


@kernel()
def _vote_on_pairs(
    pile: int,
    rows: Space,
    columns: Space,
    votes: np.ndarray,
    asked: Lines,
    rule: Rule,
    vote: Vote,
    sums: np.ndarray,
    met: np.ndarray,
    weights: np.ndarray,
    gathered: np.ndarray,
    bits: np.ndarray,
    averages: np.ndarray,
) -> None:
    for line in range(pile, len(asked.values), PILES):
        row = np.int64(asked.values[line])
        count = weigh(rows, row, columns, rule, sums, met, weights)
        weights[row] = 0
        for pair in range(asked.starts[line], asked.starts[line + 1]):
            column = asked.members[pair]
            first, last = columns.starts[column], columns.starts[column + 1]
            for entry in range(first, last):
                gathered[entry - first] = weights[columns.members[entry]]
            averages[pair] = _average(gathered, bits[: last - first], votes[first:last], vote)
        for place in range(len(weights) if count == EVERY_ROW else 0):
            weights[place] = 0
        for place in range(count):
            weights[met[place]] = 0


def weigh_rows(rows: Space, chosen: np.ndarray, columns: Space, rule: Rule) -> np.ndarray:
    """The weight of every known row for each of the `chosen` lines of `rows`."""
    size = columns.profiles.shape[1]
    weights = np.zeros((len(chosen), size), np.float32)

    def run(start: int, stop: int) -> None:
        _weigh_rows(rows, chosen[start:stop], columns, rule, *_scratch(size), weights[start:stop])

    each_span(run, len(chosen), WEIGHTS_PER_SORT // size + 1)
    return weights


@kernel()
def _weigh_rows(
    rows: Space,
    chosen: np.ndarray,
    columns: Space,
    rule: Rule,
    sums: np.ndarray,
    met: np.ndarray,
    weights: np.ndarray,
) -> None:
    for line in range(len(chosen)):
        weigh(rows, np.int64(chosen[line]), columns, rule, sums, met, weights[line])


def nearest_first(weights: np.ndarray) -> Lines:
    """Each row's positive weights, in falling order."""
    # One sort of packed (row, weight, member) keys is much faster than an argsort for each row.
    width = weights.shape[1].bit_length()
    keys, starts = np.empty(weights.size, np.int64), np.zeros(len(weights) + 1, np.uint64)
    _pack_positive(weights.view(np.int32), width, keys, starts)
    keys = keys[: starts[-1]]
    keys.sort()
    bits = (ONE - (keys >> width & (1 << 30) - 1)).astype(np.int32)
    return Lines(starts, (keys & (1 << width) - 1).astype(np.uint32), bits.view(np.float32))


@kernel()
def _pack_positive(bits: np.ndarray, width: int, keys: np.ndarray, starts: np.ndarray) -> None:
    count = np.uint64(0)
    for row in range(len(bits)):
        for member in range(bits.shape[1]):
            keys[count] = (row << 30 | ONE - bits[row, member]) << width | member
            count += np.uint64(bits[row, member] > 0)
        starts[row + 1] = count


def vote_on_columns(nearest: Lines, ballots: Ballots, vote: Vote) -> np.ndarray:
    """The neighbours' average in every column: the nearest rows vote first, until it is full."""
    width = len(ballots.columns)
    averages = np.empty((len(nearest.starts) - 1, width), np.float32)
    _sweep(nearest, ballots, vote, np.zeros(4 * width, np.float32), averages)
    return averages


@kernel()
def _sweep(
    nearest: Lines, ballots: Ballots, vote: Vote, sums: np.ndarray, averages: np.ndarray
) -> None:
    (starts, members, values), columns = ballots
    one, full = np.float32(1), np.float32(vote.neighbours)
    for line in range(len(averages)):
        # The columns from this one on are all full, and they hold most of the values.
        closed = len(columns)
        for position in range(nearest.starts[line], nearest.starts[line + 1]):
            other = nearest.members[position]
            weight = nearest.values[position] if vote.weighted else one
            shares = (one, weight, weight, one)
            for entry in range(starts[other], starts[other + 1]):
                if members[entry] >= closed:
                    break
                add_four(sums, members[entry], shares, (one, one, values[entry], one), full)
            while closed > 0 and sums[4 * closed - 4] >= full:
                closed -= 1
        for column in range(len(columns)):
            mass, total = sums[4 * column + 1], sums[4 * column + 2]
            averages[line, columns[column]] = total / (mass + vote.damping) if mass > 0 else np.nan
            sums[4 * column] = sums[4 * column + 1] = sums[4 * column + 2] = 0
