"""The best unseen items in rows of scores."""

import numpy as np

from flixlab.models.compiled import kernel
from flixlab.threads import each_share

LEAST_ROWS_PER_THREAD = 64
# For a longer list, it pays to find the lowest listed score first.
SHORT_LIST = 32


def top_unseen(
    scores: np.ndarray, seen_starts: np.ndarray, seen_ends: np.ndarray, seen: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's `n` best columns and their scores, padded with -1. Overwrites `scores`.

    Row r leaves out `seen[seen_starts[r]:seen_ends[r]]`. Of equal scores the lower column wins.
    """
    columns = np.full((len(scores), n), -1, np.int32)
    best = np.full((len(scores), n), -np.inf, np.float32)

    def fill(start: int, stop: int) -> None:
        rows = slice(start, stop)
        _hide_seen(scores[rows], seen_starts[rows], seen_ends[rows], seen)
        floors = np.full(stop - start, -np.inf, np.float32)
        if SHORT_LIST < n < scores.shape[1]:
            np.nextafter(np.partition(scores[rows], -n)[:, -n], floors, out=floors)
        _keep_best(scores[rows], floors, columns[rows], best[rows])

    each_share(fill, len(scores), LEAST_ROWS_PER_THREAD)
    return columns, best


@kernel()
def _hide_seen(scores: np.ndarray, starts: np.ndarray, ends: np.ndarray, seen: np.ndarray) -> None:
    for row in range(len(scores)):
        for position in range(starts[row], ends[row]):
            scores[row, seen[position]] = -np.inf


@kernel()
def _keep_best(
    scores: np.ndarray, floors: np.ndarray, columns: np.ndarray, best: np.ndarray
) -> None:
    """An insertion sort of the scores above each row's floor."""
    last = best.shape[1] - 1
    for row in range(len(scores)):
        line, kept, kept_columns = scores[row], best[row], columns[row]
        bar, count = floors[row], 0
        for column in range(len(line)):
            score = line[column]
            if score > bar:
                place = count if count < last else last
                while place > 0 and kept[place - 1] < score:
                    kept[place], kept_columns[place] = kept[place - 1], kept_columns[place - 1]
                    place -= 1
                kept[place], kept_columns[place] = score, column
                count += 1
                if count > last:
                    bar = kept[last]
