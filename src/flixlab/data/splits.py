"""Splits into training, validation and test ratings.

`test` and `validation` are shares of all ratings. Settings are chosen by fitting on `train` and
scoring `validation`; the final model is fitted on both, `known`, and scores `test` once.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer, FlixlabError

TRAIN, VALIDATION, TEST = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Split:
    """Ratings, and for each the part that it belongs to. All parts share one set of codes."""

    ratings: Ratings
    part: np.ndarray
    method: str

    def __post_init__(self) -> None:
        keys = self.ratings.pair_keys()
        keys *= 4
        keys += self.part
        keys.sort()
        if _has_overlap(keys):
            raise FlixlabError("A user's rating of one item lies in two parts of the split.")

    @cached_property
    def train(self) -> Ratings:
        return self.ratings.take(self.part == TRAIN)

    @cached_property
    def validation(self) -> Ratings:
        return self.ratings.take(self.part == VALIDATION)

    @cached_property
    def test(self) -> Ratings:
        return self.ratings.take(self.part == TEST)

    @cached_property
    def known(self) -> Ratings:
        """Training and validation ratings together."""
        return self.ratings.take(self.part != TEST)

    @cached_property
    def fingerprint(self) -> str:
        """Equal only for the same ratings in the same parts."""
        digest = hashlib.sha256()
        for array in (self.ratings.users, self.ratings.items, self.ratings.values, self.part):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:12]

    def take(self, rows: np.ndarray) -> Split:
        """The same split, on some of its rows."""
        return Split(self.ratings.take(rows), self.part[rows], self.method)


def split_per_user(
    ratings: Ratings, test: float = 0.1, validation: float = 0.1, seed: int = 0
) -> Split:
    """Hold out a random share of each user's ratings. Every user keeps one for training."""
    rng = np.random.default_rng(seed)
    quotas = _quotas(ratings, test, validation, rng)
    return _checked(ratings, _deal(ratings.users, quotas, rng), "per_user", test, validation)


def split_latest(
    ratings: Ratings, test: float = 0.1, validation: float = 0.1, seed: int = 0
) -> Split:
    """Hold out each user's latest ratings. Ratings of the same moment are ordered at random."""
    rng = np.random.default_rng(seed)
    quotas = _quotas(ratings, test, validation, rng)
    order = np.lexsort((rng.random(len(ratings)), _seconds(ratings), ratings.users))
    part = np.empty(len(ratings), np.int8)
    part[order] = np.repeat(np.tile(np.arange(3, dtype=np.int8), ratings.n_users), quotas.ravel())
    return _checked(ratings, part, "latest", test, validation)


def split_random(
    ratings: Ratings, test: float = 0.1, validation: float = 0.1, seed: int = 0
) -> Split:
    """Hold out ratings at random, whoever gave them."""
    _check_shares(test, validation)
    held_out = [round(len(ratings) * share) for share in (validation, test)]
    part = np.repeat(np.arange(3, dtype=np.int8), [max(len(ratings) - sum(held_out), 0), *held_out])
    np.random.default_rng(seed).shuffle(part)
    return _checked(ratings, part, "random", test, validation)


def split_by_date(ratings: Ratings, test: float = 0.1, validation: float = 0.1) -> Split:
    """Cut at the start of one day for everyone, so that nothing is learned from the future."""
    _check_shares(test, validation)
    days = _seconds(ratings) // 86_400
    cuts = np.quantile(days, [1 - test - validation, 1 - test], method="lower")
    part = (days > cuts[0]).astype(np.int8) + (days > cuts[1])
    return _checked(ratings, part, "date", test, validation)


def split_given(
    ratings: Ratings, is_test: np.ndarray, validation: float = 0.1, seed: int = 0
) -> Split:
    """Take the test rows as given, such as the Prize's probe list. Validation is cut at random."""
    part = np.full(len(ratings), TEST, np.int8)
    part[~is_test] = split_random(ratings.take(~is_test), 0, validation, seed).part
    return _checked(ratings, part, "given", 1, validation)


def split_folds(
    ratings: Ratings, folds: int = 5, validation: float = 0.1, seed: int = 0
) -> list[Split]:
    """k-fold cross-validation: each rating is a test rating in exactly one of the splits."""
    if folds < 2:
        raise FlixlabError(f"Cross-validation needs two folds or more, not {folds}.")
    fold = np.random.default_rng(seed).permutation(len(ratings)) % folds
    return [split_given(ratings, fold == number, validation, seed) for number in range(folds)]


def split_by(method: str, ratings: Ratings, test: float, validation: float, seed: int = 0) -> Split:
    """Split by the name of a method: per_user, random, latest or date."""
    if method == "date":
        return split_by_date(ratings, test, validation)
    seeded = {"per_user": split_per_user, "random": split_random, "latest": split_latest}
    return seeded[method](ratings, test, validation, seed)


def _check_shares(test: float, validation: float) -> None:
    if min(test, validation) < 0 or test + validation >= 1:
        raise FlixlabError(
            f"The shares test={test} and validation={validation} must leave ratings to train on."
        )


def _checked(
    ratings: Ratings, part: np.ndarray, method: str, test: float, validation: float
) -> Split:
    for code, name, share in (
        (TRAIN, "training", 1),
        (VALIDATION, "validation", validation),
        (TEST, "test", test),
    ):
        if share > 0 and not (part == code).any():
            raise CannotAnswer(f"The {method} split of these ratings has no {name} ratings.")
    return Split(ratings, part, method)


def _seconds(ratings: Ratings) -> np.ndarray:
    """Times as integers. NaT is the least of them, so an undated rating counts as the oldest."""
    if ratings.timestamps is None:
        raise CannotAnswer("These ratings have no dates.")
    return ratings.timestamps.view(np.int64)


def _quotas(
    ratings: Ratings, test: float, validation: float, rng: np.random.Generator
) -> np.ndarray:
    """Users × parts. Rounding at random keeps the shares right among users with few ratings."""
    _check_shares(test, validation)
    counts = ratings.user_counts
    spare = np.maximum(counts - 1, 0)
    tested = np.minimum((counts * test + rng.random(len(counts))).astype(np.int64), spare)
    validated = (counts * validation + rng.random(len(counts))).astype(np.int64)
    validated = np.minimum(validated, spare - tested)
    return np.column_stack([counts - tested - validated, validated, tested])


@njit(cache=True)
def _deal(users: np.ndarray, quotas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw each row's part from what is left of its user's quotas: one pass, and no sort."""
    part = np.empty(len(users), np.int8)
    for row, user in enumerate(users):
        train, validation, test = quotas[user, 0], quotas[user, 1], quotas[user, 2]
        draw = rng.random() * (train + validation + test)
        part[row] = int(draw >= train) + int(draw >= train + validation)
        quotas[user, part[row]] -= 1
    return part


@njit(cache=True)
def _has_overlap(sorted_keys: np.ndarray) -> bool:
    for row in range(1, len(sorted_keys)):
        this, last = sorted_keys[row], sorted_keys[row - 1]
        if this != last and this >> 2 == last >> 2:
            return True
    return False
