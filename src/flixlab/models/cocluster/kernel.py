"""One side's half of a co-clustering step. Rows are users or items alike.

Up to terms that no choice of cluster changes, a row's loss in cluster g is
Σ weight × first[g] − target × second[g], for both divergences. With t as the part of the
estimate that depends on g and a as the rest, squared error has weight 1, first t², target r − a
and second 2t; I-divergence has weight a, first t, target r and second log t.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from flixlab.models.compiled import helper, kernel
from flixlab.threads import each_share

COUNT, TOTAL, OTHERS, FIELDS = 0, 1, 2, 3
LEAST_ROWS_PER_THREAD = 1024


def on_rows(step: Callable[..., None], out: np.ndarray, scratch: int, *given: Any) -> np.ndarray:
    """Fill `out` by one of the steps below. Each thread gets a `scratch` array of that length."""
    each_share(
        lambda start, stop: step(start, stop, np.empty(scratch), *given, out),
        len(out),
        LEAST_ROWS_PER_THREAD,
    )
    return out


@kernel()
def tally(
    start: int,
    stop: int,
    sums: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    values: np.ndarray,
    shift: float,
    clusters: np.ndarray,
    terms: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each row and column cluster, sum 1, the shifted ratings, and the columns' `terms`.

    A row of `out` is flat, so that clearing and copying it are vector operations.
    """
    for row in range(start, stop):
        for cell in range(len(sums)):
            sums[cell] = 0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint32(members[entry])
            own = FIELDS * np.int64(np.uint32(clusters[column]))
            sums[own + COUNT] += 1
            sums[own + TOTAL] += values[entry] + shift
            sums[own + OTHERS] += terms[column]
        for cell in range(len(sums)):
            out[row, cell] = sums[cell]


def pool(tallies: np.ndarray, clusters: np.ndarray, size: int) -> np.ndarray:
    """Add up the rows' tallies within each of `size` row clusters."""
    flat = tallies.reshape(len(tallies), -1)
    pooled = np.zeros((size, flat.shape[1]))
    _add_rows(flat, clusters, pooled)
    return pooled.reshape(size, -1, FIELDS)


@kernel()
def _add_rows(flat: np.ndarray, clusters: np.ndarray, pooled: np.ndarray) -> None:
    for row in range(len(flat)):
        own = np.uint32(clusters[row])
        for field in range(flat.shape[1]):
            pooled[own, field] += flat[row, field]


@helper()
def _least(losses: np.ndarray, current: int) -> int:
    """The cluster of least loss. A row moves only for a gain."""
    best, least = current, losses[current]
    for cluster in range(len(losses)):
        if losses[cluster] < least:
            best, least = cluster, losses[cluster]
    return best


@kernel()
def choose_by_blocks(
    start: int,
    stop: int,
    losses: np.ndarray,
    tallies: np.ndarray,
    terms: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    multiply: bool,
    clusters: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Schemes 1 to 5: the tallies suffice. The tables are column clusters × row clusters."""
    for row in range(start, stop):
        for cluster in range(len(losses)):
            losses[cluster] = 0
        for other in range(len(first)):
            weight = np.float64(tallies[row, other, COUNT])
            if weight == 0:
                continue
            target = np.float64(tallies[row, other, TOTAL])
            if multiply:
                weight = terms[row] * tallies[row, other, OTHERS]
            else:
                target -= weight * terms[row] + tallies[row, other, OTHERS]
            for cluster in range(len(losses)):
                losses[cluster] += weight * first[other, cluster] - target * second[other, cluster]
        chosen[row] = _least(losses, clusters[row])


@kernel()
def choose_by_ratings(
    start: int,
    stop: int,
    losses: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    values: np.ndarray,
    shift: float,
    column_clusters: np.ndarray,
    terms: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    multiply: bool,
    clusters: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Scheme 6: `terms` is rows × column clusters, and the tables are columns × row clusters."""
    for row in range(start, stop):
        for cluster in range(len(losses)):
            losses[cluster] = 0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint32(members[entry])
            term = np.float64(terms[row, np.uint32(column_clusters[column])])
            weight = term if multiply else 1.0
            target = values[entry] + shift - (0.0 if multiply else term)
            for cluster in range(len(losses)):
                losses[cluster] += (
                    weight * first[column, cluster] - target * second[column, cluster]
                )
        chosen[row] = _least(losses, clusters[row])
