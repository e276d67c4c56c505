"""People's ratings in the order of time.

Ratings of one moment form a tie, whose order is unknown. A weight that depends on the order is its
mean over all the orders of each tie. Undated ratings are one tie, before all others.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from flixlab.models.compiled import kernel
from flixlab.threads import each_span

UNDATED = np.iinfo(np.int64).min  # NaT, as an integer.
# A pair of ratings is left out once its weight has faded to this.
NEGLIGIBLE = 0.02
# Each task reads every entry, and fills this many rows of sums, which stay in the cache.
SUMS_PER_TASK = 128


class Timelines(NamedTuple):
    """Person p owns the entries from `starts[p]` to `starts[p + 1]`, the oldest first."""

    starts: np.ndarray
    items: np.ndarray
    liking: np.ndarray
    seconds: np.ndarray
    tie_starts: np.ndarray
    tie_sizes: np.ndarray
    # How many of the person's ratings come after the entry's tie.
    later: np.ndarray

    @classmethod
    def of(
        cls, starts: np.ndarray, items: np.ndarray, liking: np.ndarray, seconds: np.ndarray
    ) -> Timelines:
        """Sort each person's entries by time."""
        people = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        order = np.lexsort((seconds, people))
        seconds = seconds[order]
        begins = np.r_[True, (people[1:] != people[:-1]) | (seconds[1:] != seconds[:-1])]
        bounds = np.r_[np.flatnonzero(begins), len(items)]
        sizes = np.diff(bounds)
        firsts, sizes = np.repeat(bounds[:-1], sizes), np.repeat(sizes, sizes)
        later = starts[people + 1] - firsts - sizes
        return cls(starts, items[order], liking[order], seconds, firsts, sizes, later)

    def within_ties(self, fading: float) -> np.ndarray:
        """The mean of fading⁰, fading¹, ... over the places in each entry's tie."""
        return (1 - fading**self.tie_sizes) / (1 - fading) / self.tie_sizes

    def faded(self, fading: float) -> np.ndarray:
        """`fading` to the power of the number of later ratings, scaled to sum to 1 for a person."""
        weights = self.within_ties(fading) * fading**self.later
        weights /= np.repeat(np.add.reduceat(weights, self.starts[:-1]), np.diff(self.starts))
        return np.where(weights > 1e-6, weights, 0)

    def matrix(self, entries: np.ndarray, n_items: int) -> sparse.csr_array:
        """People × items, without the entries that are zero."""
        arrays = (entries.astype(np.float32), self.items.copy(), self.starts.copy())
        matrix = sparse.csr_array(arrays, (len(self.starts) - 1, n_items))
        matrix.eliminate_zeros()
        return matrix

    def pair_sums(self, places: np.ndarray, fading: float) -> np.ndarray:
        """Σ fading^steps over the times that item i came before j, as places × places × 3.

        The three are the plain sum, that times the liking of j, and that times the liking of i.
        `places` gives each item's row, or -1 to leave it out.
        """
        ties = (self.tie_starts, self.tie_sizes, self.within_ties(fading))
        entries = (places[self.items], self.liking)
        size = places.max() + 1
        sums = np.zeros((size, size, 3), np.float32)
        powers = fading ** np.arange(int(np.log(NEGLIGIBLE) / np.log(fading)) + 2)
        each_span(_add_pairs, size, SUMS_PER_TASK, sums, self.starts, entries, ties, fading, powers)
        return sums

    def successors(self, steps: int, n_items: int, rng: np.random.Generator) -> sparse.csr_array:
        """Items × items: the liking of j within `steps` after i, with ties in a random order."""
        order = np.argsort(self.tie_starts + rng.random(len(self.items)))
        items, liking = self.items[order], self.liking[order]
        left = np.repeat(self.starts[1:], np.diff(self.starts)) - np.arange(len(items))
        total = sparse.csr_array((n_items, n_items), dtype=np.float32)
        for step in range(1, steps + 1):
            at = np.flatnonzero(left > step)
            total += sparse.csr_array(
                (liking[at + step], (items[at], items[at + step])), total.shape
            )
        return total


@kernel()
def _add_pairs(
    first: int,
    end: int,
    sums: np.ndarray,
    starts: np.ndarray,
    entries: tuple[np.ndarray, np.ndarray],
    ties: tuple[np.ndarray, np.ndarray, np.ndarray],
    fading: float,
    powers: np.ndarray,
) -> None:
    places, liking = entries
    tie_starts, tie_sizes, within = ties
    for person in range(len(starts) - 1):
        for one in range(starts[person], starts[person + 1]):
            if not first <= places[one] < end:
                continue
            line, last = sums[places[one]], tie_starts[one] + tie_sizes[one] - 1
            tied = fading * (1 - within[one]) / (1 - fading) / max(tie_sizes[one] - 1, 1)
            for other in range(tie_starts[one], starts[person + 1]):
                steps = tie_starts[other] - last
                if steps >= len(powers):
                    break
                if other != one and places[other] >= 0:
                    weight = within[one] * within[other] * powers[steps] if steps > 0 else tied
                    line[places[other], 0] += weight
                    line[places[other], 1] += weight * liking[other]
                    line[places[other], 2] += weight * liking[one]
