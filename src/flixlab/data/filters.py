"""Cutting ratings down: by activity, or to a sample of users."""

import numpy as np

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer


def filter_activity(
    ratings: Ratings, min_user_ratings: int = 1, min_item_ratings: int = 1, *, repeat: bool = True
) -> Ratings:
    """Keep active users and popular items.

    Dropping items can push a user under the limit and the reverse. With `repeat` the filter runs
    until both limits hold (a k-core); without it, both are judged once on the counts given.
    """
    while True:
        before = len(ratings)
        rare = ratings.item_counts < min_item_ratings
        ratings = ratings.drop(
            (ratings.user_counts < min_user_ratings)[ratings.users],
            f"user has under {min_user_ratings} ratings",
        )
        ratings = ratings.drop(rare[ratings.items], f"item has under {min_item_ratings} ratings")
        if not len(ratings):
            raise CannotAnswer(
                f"No rating is left among users with {min_user_ratings} ratings or more and items "
                f"with {min_item_ratings} or more."
            )
        if not repeat or len(ratings) == before:
            return ratings.compact()


def choose_users(ratings: Ratings, count: int, seed: int = 0) -> np.ndarray:
    """A mask over user codes: a seeded sample of `count` users with ratings, or all if fewer."""
    chosen = np.zeros(ratings.n_users, bool)
    present = np.flatnonzero(ratings.user_counts)
    chosen[np.random.default_rng(seed).permutation(present)[:count]] = True
    return chosen


def sample_users(ratings: Ratings, count: int, seed: int = 0) -> Ratings:
    """Keep every rating of `count` users, drawn at random."""
    left_out = ~choose_users(ratings, count, seed)[ratings.users]
    return ratings.drop(left_out, "user is outside the sample").compact()


def users_within(ratings: Ratings, max_ratings: int, seed: int = 0) -> np.ndarray:
    """A mask over user codes: random users, whole, whose ratings add up to about `max_ratings`."""
    order = np.random.default_rng(seed).permutation(ratings.n_users)
    counts = ratings.user_counts[order]
    chosen = np.zeros(ratings.n_users, bool)
    chosen[order[np.cumsum(counts) - counts < max_ratings]] = True
    return chosen
