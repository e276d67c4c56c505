"""What a person will like next, from the order and the age of their history."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from scipy import sparse

from flixlab.data.filters import users_within
from flixlab.data.ratings import Ratings
from flixlab.models.base import History
from flixlab.models.ranking.endorsements import endorsement_matrix, endorsement_range, endorsements
from flixlab.models.ranking.evidence import link_summaries
from flixlab.models.ranking.products import rows_of
from flixlab.models.ranking.reranker import (
    Reranker,
    Shortlists,
    item_features,
    most_rated,
    untuned_ease,
)
from flixlab.models.ranking.timelines import UNDATED, Timelines
from flixlab.models.ridge import ridge_inverse
from flixlab.threads import each

if TYPE_CHECKING:
    from optuna import Trial

HIDDEN_SHARE = 0.12
# A history is read three times: as its last few ratings, its last ten or so, and its last fifty.
SHORT, MEDIUM, LONG = 0.5, 0.9, 0.98
SUCCESSOR_STEPS = 3
# Time is cut into periods with equal numbers of ratings, and a trend fades with each period.
PERIODS, TREND_FADINGS = 200, (0.8, 0.97)


@dataclass(kw_only=True, eq=False)
class Sequence(Reranker):
    """A `Reranker` whose rehearsal hides each person's latest ratings.

    Its main evidence is two ridge regressions with a zero diagonal, (G + penalty I)⁻¹ C. G sums
    fading^steps over the pairs of items that one person rated so many steps apart. C does so for
    the liked items that came after an item, or before it. Both are asked with a history that fades
    at several rates. So is EASE, and so are plain counts of what came next, which also cover the
    items beyond `max_size`. An item's trend is read from the periods before the person's last
    rating, so the time of a held-out rating plays no part.

    It learns from a sample of users with at most `max_ratings`, and answers for all.
    """

    shortlist: PositiveInt = 100
    networks: PositiveInt = 1
    steps: PositiveInt = 400
    fading: Annotated[float, Field(gt=0, le=0.999)] = 0.93
    penalty: PositiveFloat = 300
    max_size: PositiveInt = 4000
    max_ratings: PositiveInt = 10_000_000

    @property
    def caveat(self) -> str:
        undated = "no dates, so the order of a history is unknown" * (not self.is_dated_)
        sampled = f"learned from about {self.max_ratings:,} of {len(self.train_):,} ratings"
        sampled *= len(self.train_) > self.max_ratings
        return "; ".join(filter(None, [undated, sampled, self.ease_.caveat]))

    def _sample(self, ratings: Ratings) -> Ratings:
        """Whole users, and the ratings of any item that they lack, so that item codes stay."""
        if len(ratings) <= self.max_ratings:
            return ratings
        kept = users_within(ratings, self.max_ratings, self.seed)[ratings.users]
        return ratings.take(kept | (ratings.take(kept).item_counts == 0)[ratings.items]).compact()

    def _hide(self, ratings: Ratings) -> tuple[Ratings, Ratings]:
        ratings = self._sample(ratings)
        rows, counts = _rows(ratings), ratings.user_counts
        draws = np.random.default_rng(self.seed).random(len(ratings))
        keys = (draws, _seconds(ratings, rows.data), ratings.users[rows.data])
        order = rows.data[np.lexsort(keys)]
        shown = np.maximum(counts - np.ceil(HIDDEN_SHARE * counts), 1)
        hidden = np.arange(len(ratings)) >= np.repeat(rows.indptr[:-1] + shown, counts)
        return ratings.take(order[~hidden]), ratings.take(order[hidden])

    def _fit_evidence(self, ratings: Ratings) -> None:
        sample = self._sample(ratings)
        self.span_ = endorsement_range(sample)
        liked = endorsement_matrix(sample, self.span_)
        self.ease_ = untuned_ease(liked).fit(sample)
        self.item_features_ = item_features(sample, liked)
        lines = self._timelines(sample, _rows(sample))
        self.is_dated_ = bool(lines.later.any())
        self._fit_regressions(lines, sample)
        following = lines.successors(
            SUCCESSOR_STEPS, sample.n_items, np.random.default_rng(self.seed)
        )
        chances = SUCCESSOR_STEPS * (sample.item_counts + 20)
        following.data /= np.repeat(chances, np.diff(following.indptr))
        self.successors_ = following
        self._fit_trends(lines, sample.item_counts)
        self.rows_ = _rows(ratings)

    def _fit_regressions(self, lines: Timelines, ratings: Ratings) -> None:
        self.kept_, places = most_rated(ratings, self.max_size)
        plain, after, before = np.moveaxis(lines.pair_sums(places, self.fading), -1, 0)
        gram = np.ascontiguousarray(plain + plain.T)
        np.fill_diagonal(gram, ratings.item_counts[self.kept_])
        inverse = ridge_inverse(gram, self.penalty)

        def regress(targets: np.ndarray) -> np.ndarray:
            weights = inverse @ np.ascontiguousarray(targets)
            return weights - inverse * (weights.diagonal() / inverse.diagonal())

        self.weights_ = np.hstack(each(regress, [after, before.T]))

    def _fit_trends(self, lines: Timelines, counts: np.ndarray) -> None:
        """Periods × items × fadings: the log of an item's recent ratings over its usual share."""
        ends = np.arange(1, PERIODS) * len(lines.seconds) // PERIODS
        self.period_ends_ = np.sort(lines.seconds)[ends]
        cells = (np.searchsorted(self.period_ends_, lines.seconds), lines.items)
        ones = np.ones(len(lines.items), np.float32)
        rated = sparse.coo_array((ones, cells), (PERIODS, len(counts))).toarray()
        self.trends_ = np.zeros((*rated.shape, len(TREND_FADINGS)), np.float16)
        shares = (counts / counts.sum()).astype(np.float32)
        for kind, fading in enumerate(TREND_FADINGS):
            recent = np.zeros_like(rated)
            for period in range(1, PERIODS):
                recent[period] = recent[period - 1] * fading + rated[period - 1]
            usual = shares * recent.sum(axis=1, keepdims=True)
            self.trends_[..., kind] = np.log((recent + 1) / (usual + 1))

    def _timelines(self, ratings: Ratings, rows: sparse.csr_array) -> Timelines:
        liking = endorsements(ratings.values[rows.data], self.span_)
        return Timelines.of(rows.indptr, rows.indices, liking, _seconds(ratings, rows.data))

    def _shortlists(self, users: np.ndarray) -> Shortlists:
        return self._describe(self._timelines(self.train_, self.rows_[users]))

    def _shortlist_after(self, history: History) -> Shortlists:
        items, values, times = history
        starts, liking = np.array([0, len(items)], np.int32), endorsements(values, self.span_)
        return self._describe(Timelines.of(starts, items, liking, times.view(np.int64)))

    def _describe(self, lines: Timelines) -> Shortlists:
        def rows(entries: np.ndarray) -> sparse.csr_array:
            return lines.matrix(entries, self.train_.n_items)

        def regressed(entries: np.ndarray, items: np.ndarray) -> list[np.ndarray]:
            """Each listed item's score as a sequel to these entries, and as their forerunner."""
            columns = np.hstack([places[items], places[items] + len(self.kept_)])
            columns[np.tile(places[items] < 0, 2)] = -1
            kept = rows_of(rows(entries)[:, self.kept_])
            return np.hsplit(link_summaries(kept, self.weights_, columns)[0], 2)

        places = np.full(self.train_.n_items, -1, np.int32)
        places[self.kept_] = np.arange(len(self.kept_))
        short, medium, long = map(lines.faded, (SHORT, MEDIUM, LONG))
        whole = self.ease_._score_rows(rows(lines.liking))
        lately = self.ease_._score_rows(rows(medium * (0.3 + 0.7 * lines.liking)))
        next_up = (rows(short + medium) @ self.successors_).toarray()
        lead = whole
        if self.is_dated_:
            after, before = np.hsplit(rows(medium)[:, self.kept_] @ self.weights_, 2)
            lead = 0.3 * lately + 0.05 * next_up
            lead[:, self.kept_] += after + 0.3 * before
        items = self._best_unseen(lead, rows(np.ones(len(lines.items))))
        last = lines.starts[1:] - 1
        periods = np.searchsorted(self.period_ends_, lines.seconds[last])
        periods[lines.seconds[last] == UNDATED] = PERIODS - 1
        of_pairs = [
            *(np.take_along_axis(score, items, axis=1) for score in (lead, whole, lately, next_up)),
            *(score for faded in (medium, short, long) for score in regressed(faded, items)),
            *np.moveaxis(self.item_features_[items], -1, 0),
            *np.moveaxis(self.trends_[periods[:, None], items], -1, 0),
        ]
        of_users = [
            np.log(np.diff(lines.starts)),
            np.log(lines.tie_sizes[last]),
            rows(medium * lines.liking).sum(axis=1),
            rows(medium) @ self.item_features_[:, 0],
        ]
        return Shortlists.of(lead, items, of_pairs, of_users)

    def _memory_needed(self, ratings: Ratings) -> int:
        learning = 150 * min(len(ratings), self.max_ratings)
        regressions = 40 * min(self.max_size, ratings.n_items) ** 2
        return super()._memory_needed(ratings) + learning + regressions

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        return {
            "fading": trial.suggest_float("fading", 0.85, 0.98),
            "penalty": trial.suggest_float("penalty", 80, 1200, log=True),
        }


def _rows(ratings: Ratings) -> sparse.csr_array:
    """Users × items, holding each rating's row: a layout that the order of rows has no part in."""
    return ratings.matrix(np.arange(len(ratings), dtype=np.int32))


def _seconds(ratings: Ratings, rows: np.ndarray) -> np.ndarray:
    if ratings.timestamps is None:
        return np.full(len(rows), UNDATED)
    return ratings.timestamps[rows].view(np.int64)
