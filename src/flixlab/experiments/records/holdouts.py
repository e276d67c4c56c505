"""The training and test ratings of each record."""

from pathlib import Path

import numpy as np

from flixlab.data.datasets import load_catalogue, load_ml_1m_without_times, load_ratings, load_users
from flixlab.data.ratings import Ratings
from flixlab.data.splits import split_per_user
from flixlab.evaluation.scoring import Holdout

ML_100K_TEST_ROWS = 20_000
MYFM_TEST_ROWS = 100_021


def ml_100k(folder: Path, numbers: range) -> list[Holdout]:
    """GroupLens's splits u1 to u5, which test on successive blocks of u.data's rows."""
    ratings = load_ratings("ml-100k", folder)
    side = load_catalogue("ml-100k", folder), load_users("ml-100k", folder)
    blocks = np.arange(len(ratings)) // ML_100K_TEST_ROWS + 1
    return [Holdout(*_parts(ratings, blocks == number), *side) for number in numbers]


def ml_1m(folder: Path) -> list[Holdout]:
    """The fold of myFM's benchmark: the first tenth of the rows after NumPy's legacy shuffle."""
    ratings = load_ml_1m_without_times(folder)
    is_test = np.zeros(len(ratings), bool)
    is_test[np.random.RandomState(0).permutation(len(ratings))[:MYFM_TEST_ROWS]] = True
    return [Holdout(*_parts(ratings, is_test))]


def prize_sample(folder: Path) -> list[Holdout]:
    """A random tenth of each user's ratings."""
    split = split_per_user(load_ratings("netflix-prize", folder), test=0.1, validation=0.1)
    return [Holdout(split.known, split.test)]


def _parts(ratings: Ratings, is_test: np.ndarray) -> tuple[Ratings, Ratings]:
    return ratings.take(~is_test), ratings.take(is_test)
