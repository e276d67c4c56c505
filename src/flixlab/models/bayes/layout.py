"""Ratings laid out for the sampler: by user and day, and by item, with no wide copies."""

import numpy as np
from numba import njit

from flixlab.data.ratings import Ratings
from flixlab.models.bayes.kernel import Links
from flixlab.models.bayes.ratings_kernel import Visits

CHUNKS = 64
SECONDS_PER_DAY = 86_400
# Undated ratings of one user share this day, which no real date can equal.
NO_DAY = -(2**31)


def lay_out(ratings: Ratings, use_days: bool, size: int) -> tuple[np.ndarray, Links, Links, Visits]:
    """The ratings in the sampler's order, the links of users and of items, and the visits."""
    user_starts, item_starts = _starts(ratings.user_counts), _starts(ratings.item_counts)
    order = _group(ratings.users, user_starts)
    nothing = np.empty(0, np.int32)
    of_user = starts = days = nothing
    if use_days and ratings.timestamps is not None:
        of_user, starts, days = _sort_days(order, user_starts, ratings.timestamps.view(np.int64))
    items = ratings.items[order]
    values = ratings.values[order]
    del order
    places = _group(items, item_starts)
    raters = np.repeat(np.arange(ratings.n_users, dtype=np.int32), ratings.user_counts)[places]
    return (
        values,
        Links(user_starts, items, nothing, _chunks(user_starts, size)),
        Links(item_starts, raters, places, _chunks(item_starts, size)),
        Visits(of_user, starts, days, np.zeros(len(days), np.float32)),
    )


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum(counts)).astype(np.int32)


def _chunks(starts: np.ndarray, size: int) -> np.ndarray:
    """Bounds of runs of rows with equal work. A row's solve costs about `3 * size` ratings."""
    work = starts + 3 * size * np.arange(len(starts))
    return np.searchsorted(work, np.linspace(0, work[-1], CHUNKS + 1))


@njit(cache=True)
def _group(codes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A stable counting sort's order."""
    order, free = np.empty(len(codes), np.int32), starts.copy()
    for row, code in enumerate(codes):
        order[free[code]] = row
        free[code] += 1
    return order


@njit(cache=True)
def _sort_days(
    order: np.ndarray, user_starts: np.ndarray, seconds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort each user's part of `order` by day, then by row, and find the visits."""
    of_user = np.zeros(len(user_starts), np.int32)
    starts, days = np.empty(len(order) + 1, np.int32), np.empty(len(order), np.int32)
    count = 0
    for user in range(len(user_starts) - 1):
        first = user_starts[user]
        keys = np.empty(user_starts[user + 1] - first, np.int64)
        for place in range(len(keys)):
            row = order[first + place]
            keys[place] = (max(seconds[row] // SECONDS_PER_DAY, NO_DAY) << 32) + row
        keys.sort()
        for place, key in enumerate(keys):
            order[first + place] = key & 0xFFFFFFFF
            if place == 0 or key >> 32 != days[count - 1]:
                starts[count], days[count] = first + place, key >> 32
                count += 1
        of_user[user + 1] = count
    starts[count] = len(order)
    return of_user, starts[: count + 1].copy(), days[:count].copy()


@njit(cache=True)
def find_visits(
    of_user: np.ndarray, visit_days: np.ndarray, users: np.ndarray, days: np.ndarray
) -> np.ndarray:
    """The visit of each user on each day, or -1."""
    found = np.full(len(users), -1, np.int32)
    for pair, user in enumerate(users):
        first, end = of_user[user], of_user[user + 1]
        visit = first + np.searchsorted(visit_days[first:end], days[pair])
        if visit < end and visit_days[visit] == days[pair]:
            found[pair] = visit
    return found
