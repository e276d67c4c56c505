"""Splits into training, validation and test ratings.

`test` and `validation` are shares of all ratings. Settings are chosen by fitting on `train` and
scoring `validation`; the final model is fitted on both, `known`, and scores `test` once.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numba import njit

import flixlab.kernel_cache  # noqa: F401
from flixlab.data import ids
from flixlab.data.filters import users_within
from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer, FlixlabError

TRAIN, VALIDATION, TEST = 0, 1, 2
METHODS = ("per_user", "random", "kfold", "latest", "leave_one_out", "date")
FOLDS = 5
PARTS = np.array([TRAIN, VALIDATION, TEST], np.int8)
NO_TIME = np.iinfo(np.int64).min
BLOCK = 1 << 16


@dataclass(frozen=True, eq=False)
class Split:
    """Ratings in three parts, which share one set of codes: `train`, `validation` and `test`."""

    ratings: Ratings
    part: np.ndarray
    method: str

    def __post_init__(self) -> None:
        keys = self.ratings.pair_keys()
        keys *= 4
        keys += self.part
        keys.sort()
        if _has_overlap(keys):
            raise FlixlabError(
                "A user's rating of one item lies in two parts of the split, such as both the "
                "training and the test ratings."
            )

    @classmethod
    def of(cls, ratings: Ratings, is_test: np.ndarray) -> Split:
        """A split with no validation part, from a mask over the rows of `ratings`."""
        return cls(ratings, np.where(is_test, np.int8(TEST), np.int8(TRAIN)), "given")

    @property
    def train(self) -> Ratings:
        return _parts_before(self, VALIDATION)

    @cached_property
    def validation(self) -> Ratings:
        return self.ratings.take(self.part == VALIDATION)

    @cached_property
    def test(self) -> Ratings:
        return self.ratings.take(self.part == TEST)

    @property
    def known(self) -> Ratings:
        """Training and validation ratings together."""
        return _parts_before(self, TEST)

    @property
    def is_test(self) -> np.ndarray:
        """A mask over the rows of `ratings`."""
        return self.part == TEST

    @cached_property
    def fingerprint(self) -> str:
        """Equal only for the same ratings and hits in the same parts."""
        digest = hashlib.sha256(f"{self.ratings.feedback} {self.ratings.hit}".encode())
        for array in (self.ratings.users, self.ratings.items, self.ratings.values, self.part):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:12]

    def take(self, rows: np.ndarray) -> Split:
        """The same split, on some of its rows."""
        return Split(self.ratings.take(rows), self.part[rows], self.method)

    def within(self, max_ratings: int | None, seed: int = 0) -> Split:
        """This split if it is small enough, and else that of a seeded sample of whole users."""
        if max_ratings is None or len(self.ratings) <= max_ratings:
            return self
        return self.take(users_within(self.ratings, max_ratings, seed)[self.ratings.users])

    def for_validation(self) -> Split:
        """The split without its test ratings: the validation ratings take their place."""
        return Split.of(self.known, self.part[~self.is_test] == VALIDATION)

    def with_validation(self, share: float, seed: int = 0) -> Split:
        """This split, with validation ratings cut from its training part if it has none."""
        if (self.part == VALIDATION).any():
            return self
        return split_given(self.ratings, self.is_test, share, seed)


@lru_cache(maxsize=2)
def _parts_before(split: Split, end: int) -> Ratings:
    """Only the latest are kept: with many repeats, each one's copy would fill the memory."""
    return split.ratings.take(split.part < end)


def make_splits(
    ratings: Ratings,
    method: str = "per_user",
    repeats: int = 1,
    test: float = 0.1,
    validation: float = 0.1,
    seed: int = 0,
) -> list[Split]:
    """One split for each repeat. `kfold` has a fold for each repeat, or five if there is one."""
    if method not in METHODS:
        raise FlixlabError(f"There is no split '{method}'. The splits are: {', '.join(METHODS)}.")
    if method == "kfold":
        return split_folds(ratings, repeats if repeats > 1 else FOLDS, validation, seed)
    if method == "date":
        return [split_by_date(ratings, test, validation)] * repeats
    seeds = [repeat_seed(seed, repeat) for repeat in range(repeats)]
    if method == "leave_one_out":
        return [split_one_out(ratings, validation > 0, each) for each in seeds]
    split = {"per_user": split_per_user, "random": split_random, "latest": split_latest}[method]
    return [split(ratings, test, validation, each) for each in seeds]


def repeat_seed(seed: int, repeat: int) -> int:
    """`seed` itself at first. Then a series of its own, which the next seed's does not share."""
    return int(np.random.default_rng([seed, repeat]).integers(2**30)) if repeat else seed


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
    return _checked(ratings, _deal_by_time(ratings, quotas, rng), "latest", test, validation)


def split_one_out(ratings: Ratings, validate: bool = True, seed: int = 0) -> Split:
    """Hold out each user's last rating, and the one before it. Without dates, random ones."""
    rng, counts = np.random.default_rng(seed), ratings.user_counts
    tested, validated = counts > 1, validate & (counts > 2)
    quotas = np.column_stack([counts - tested - validated, validated, tested])
    if ratings.timestamps is None:
        part = _deal(ratings.users, quotas, rng)
    else:
        part = _deal_by_time(ratings, quotas, rng)
    return _checked(ratings, part, "leave_one_out", 1, validate)


def split_random(
    ratings: Ratings, test: float = 0.1, validation: float = 0.1, seed: int = 0
) -> Split:
    """Hold out ratings at random, whoever gave them."""
    part = _shuffled_parts(len(ratings), test, validation, seed)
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
    part[~is_test] = _shuffled_parts(int(np.count_nonzero(~is_test)), 0, validation, seed)
    return _checked(ratings, part, "given", 1, validation)


def split_fixed(train: Ratings, test: Ratings) -> Split:
    """Two sets of ratings as one split, joined by their ids. It has no validation part.

    A test set of another kind, such as a list of pairs, gives just its hits. Outside ratings, it
    is ordinary for a test row to repeat a training pair, which no list may hold: it is dropped.
    """
    may_repeat = {train.feedback, test.feedback} != {"ratings"}
    if test.feedback != train.feedback:
        test = test.take(test.values >= test.liked_from)
        best = max(train.usual_range[1], train.liked_from)
        test = replace(test, values=np.full_like(test.values, best))
    columns = {}
    for side in ("user", "item"):
        first, second = (getattr(part, f"{side}_ids") for part in (train, test))
        codes, columns[f"{side}_ids"] = ids.encode(first.append(second))
        rows = [getattr(train, f"{side}s"), getattr(test, f"{side}s") + len(first)]
        columns[f"{side}s"] = codes[np.concatenate(rows)]
    if train.timestamps is not None:
        unknown = np.full(len(test), np.datetime64("NaT", "s"))
        later = unknown if test.timestamps is None else test.timestamps
        columns["timestamps"] = np.concatenate([train.timestamps, later])
    both = replace(train, values=np.concatenate([train.values, test.values]), **columns)
    if may_repeat:
        keys = both.pair_keys()
        again = ids.among(keys, keys[: len(train)]) & (np.arange(len(both)) >= len(train))
        both = both.drop(again, "a test row that repeats a training pair")
    return Split.of(both, np.arange(len(both)) >= len(train))


def split_folds(
    ratings: Ratings, folds: int = 5, validation: float = 0.1, seed: int = 0
) -> list[Split]:
    """k-fold cross-validation: each rating is a test rating in exactly one of the splits."""
    if folds < 2:
        raise FlixlabError(f"Cross-validation needs two folds or more, not {folds}.")
    fold = (np.arange(len(ratings)) % folds).astype(np.min_scalar_type(folds))
    np.random.default_rng(seed).shuffle(fold)
    return [split_given(ratings, fold == number, validation, seed) for number in range(folds)]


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


def _shuffled_parts(rows: int, test: float, validation: float, seed: int) -> np.ndarray:
    _check_shares(test, validation)
    held_out = [round(rows * share) for share in (validation, test)]
    part = np.repeat(PARTS, [max(rows - sum(held_out), 0), *held_out])
    np.random.default_rng(seed).shuffle(part)
    return part


def _deal_by_time(ratings: Ratings, quotas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Fill each user's quotas in order of time, and then of a random draw."""
    seconds, draws = _seconds(ratings), rng.random(len(ratings))
    # Only a user's rows from the last moment of their training part onwards need an order.
    keys = _user_then_time(ratings.users, seconds)
    last_trained = np.cumsum(ratings.user_counts) - quotas[:, VALIDATION:].sum(axis=1) - 1
    late = np.flatnonzero(keys >= np.sort(keys)[last_trained][ratings.users])
    late = late[np.lexsort((draws[late], keys[late]))]
    late_quotas = quotas.copy()
    late_quotas[:, TRAIN] -= ratings.user_counts
    late_quotas[:, TRAIN] += np.bincount(ratings.users[late], minlength=ratings.n_users)
    part = np.full(len(ratings), TRAIN, np.int8)
    part[late] = np.repeat(np.tile(PARTS, ratings.n_users), late_quotas.ravel())
    return part


def _user_then_time(users: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """One integer for each row that sorts as the pair does, many times faster."""
    newest = int(seconds.max())
    undated = int(seconds.min(where=seconds > NO_TIME, initial=max(newest, 0))) - 1
    keys = np.maximum(seconds, undated) - undated
    if (int(keys.max()) + 1) * (int(users.max()) + 1) >= 2**63:
        keys = np.unique(keys, return_inverse=True)[1]
    keys += users * (keys.max() + 1)
    return keys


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


def _has_overlap(sorted_keys: np.ndarray) -> bool:
    """Whether two neighbours differ in their last two bits alone, which hold the part."""
    for start in range(0, len(sorted_keys), BLOCK):
        keys = sorted_keys[start : start + BLOCK + 1]
        changed = keys[1:] ^ keys[:-1]
        if changed[changed < 4].any():
            return True
    return False
