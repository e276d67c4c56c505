"""The article's recipe and its activity filter, on this study's ratings."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from flixlab.data.filters import filter_activity
from flixlab.data.ratings import Ratings
from flixlab.data.splits import Split, split_per_user
from flixlab.errors import CannotAnswer
from flixlab.evaluation.scoring import Holdout, Settings

AUTHOR = "Natashia (2023)"
MIN_USER_RATINGS, MIN_ITEM_RATINGS = 2000, 1000
USERS, ITEMS = 424, 3931
HELD_OUT = 0.2
SEEDS = 5
# An interval from resampling fewer users than this says little.
LEAST_SCORED_USERS = 10


def recipe(factors: int) -> Settings:
    """Its step p += 0.002 (2 e q − 0.02 p) is p += 0.004 (e q − 0.01 p)."""
    return {
        "factors": factors,
        "epochs": 5,
        "learning_rate": 0.004,
        "regularization": 0.01,
        "biased": False,
        "start": "uniform",
    }


class Cut(NamedTuple):
    """What a filter leaves. `scored` masks the held-out ratings of the unfiltered split."""

    quantile: float
    min_user_ratings: int
    min_item_ratings: int
    split: Split
    scored: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        ratings = self.split.ratings
        return int((ratings.user_counts > 0).sum()), int((ratings.item_counts > 0).sum())

    @property
    def density(self) -> float:
        users, items = self.shape
        return len(self.split.ratings) / (users * items)

    def __str__(self) -> str:
        users, items = self.shape
        return (
            f"{users:,} users with {self.min_user_ratings:,} or more ratings and {items:,} items "
            f"with {self.min_item_ratings:,} or more, {self.density:.0%} dense"
        )


@dataclass(frozen=True)
class Replication:
    """The article's 80/20 split by user, under activity filters set by quantiles of the counts."""

    ratings: Ratings
    factors: int
    quantiles: list[float]
    seed: int = 0

    @cached_property
    def split(self) -> Split:
        return split_per_user(self.ratings, HELD_OUT, 0, self.seed)

    @cached_property
    def cuts(self) -> list[Cut]:
        """From no filter to the strongest that leaves enough to fit and to score."""
        cuts: dict[tuple[int, int], Cut] = {}
        for quantile in sorted({0.0, *self.quantiles}):
            cut = self._cut(quantile)
            scored_users = np.count_nonzero(cut.split.test.user_counts)
            if len(cut.split.train) and scored_users >= LEAST_SCORED_USERS:
                cuts.setdefault((cut.min_user_ratings, cut.min_item_ratings), cut)
        if not cuts:
            raise CannotAnswer(f"Fewer than {LEAST_SCORED_USERS} users have a rating to hold out.")
        return list(cuts.values())

    @property
    def densest(self) -> Cut:
        """The nearest that these ratings come to the article's."""
        return self.cuts[-1]

    def predict(self, split: Split, kind: str, settings: Settings, runs: int = SEEDS) -> np.ndarray:
        """Predictions of the held-out ratings, one row for each seed."""
        seeded = [{**settings, "seed": self.seed + run} for run in range(runs)]
        return Holdout(split.train, split.test).predict_each(kind, seeded)

    def _cut(self, quantile: float) -> Cut:
        ratings = self.ratings
        user_limit, item_limit = (
            int(np.quantile(counts[counts > 0], quantile, method="lower"))
            for counts in (ratings.user_counts, ratings.item_counts)
        )
        users, items = ratings.user_counts >= user_limit, ratings.item_counts >= item_limit
        split = self.split.take(users[ratings.users] & items[ratings.items])
        scored = users[self.split.test.users] & items[self.split.test.items]
        return Cut(quantile, user_limit, item_limit, split, scored)


def like_the_articles(ratings: Ratings, seed: int) -> Split:
    """The article's own filter and split, if they leave a table within a tenth of its size."""
    active = np.count_nonzero(ratings.user_counts >= MIN_USER_RATINGS)
    popular = np.count_nonzero(ratings.item_counts >= MIN_ITEM_RATINGS)
    if not np.allclose([active, popular], [USERS, ITEMS], rtol=0.1):
        raise CannotAnswer(
            f"The article's filter leaves a table of {USERS:,} × {ITEMS:,} users and films there, "
            f"and {active:,} × {popular:,} here."
        )
    kept = filter_activity(ratings, MIN_USER_RATINGS, MIN_ITEM_RATINGS, repeat=False)
    return split_per_user(kept, HELD_OUT, 0, seed)
