"""What every model shares. A subclass supplies fitting and scoring on integer codes."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import NonNegativeInt

from flixlab.blas import one_blas_thread
from flixlab.data import ids
from flixlab.data.catalogue import Catalogue
from flixlab.data.dates import to_timestamps
from flixlab.data.ratings import Ratings, require_columns, to_values
from flixlab.errors import CannotAnswer, Diverged, FlixlabError
from flixlab.models.biases import Biases
from flixlab.models.memory import require_memory
from flixlab.models.ranking.endorsements import endorsement_matrix, endorsement_range, plain_like
from flixlab.models.top_n import top_unseen
from flixlab.progress import track
from flixlab.threads import each_span

if TYPE_CHECKING:
    from optuna import Trial

SCORES_PER_BLOCK = 1 << 21
SCORES_IN_CACHE = 1 << 17


class Side(NamedTuple):
    """What is known besides ratings, with one row for each code. Either may be None."""

    catalogue: Catalogue | None
    users: pd.DataFrame | None


class Pairs(NamedTuple):
    """Codes of known users and items, and datetime64[D] days if the caller gave times."""

    users: np.ndarray
    items: np.ndarray
    days: np.ndarray | None = None


class History(NamedTuple):
    """Someone new: sorted codes of known items, their values, and datetime64[s] times or NaT."""

    items: np.ndarray
    values: np.ndarray
    times: np.ndarray


NOBODY = History(np.empty(0, np.int32), np.empty(0, np.float32), np.empty(0, "datetime64[s]"))


class Predictions(NamedTuple):
    values: np.ndarray
    fallback: np.ndarray


@dataclass(kw_only=True, eq=False)
class Model:
    """A recommender. Its dataclass fields are its settings.

    A subclass writes `_fit` and `_predict`, and keeps what it learns in attributes whose names
    end in `_`: those are what `save_model` stores. The other hooks have working defaults.
    All hooks run with BLAS on one thread. Where a model can't answer, as for an unknown user, the
    fallback does: the biases for a model that predicts ratings, and popular items for a ranker.
    """

    seed: NonNegativeInt = 0

    predicts_ratings: ClassVar[bool] = True
    # A model that may abstain scores NaN where it has no evidence, and the fallback answers.
    may_abstain: ClassVar[bool] = False
    # A study fits a model that can't scale on a sample of users with about this many ratings.
    max_study_ratings: ClassVar[int | None] = None
    # A study runs a slow model on one repeat only, and marks its score.
    slow: ClassVar[bool] = False
    _scores_per_block: ClassVar[int] = SCORES_PER_BLOCK
    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}

    def _fit(self, ratings: Ratings, side: Side) -> None:
        """Learn from `ratings`, in which every code has a rating."""
        raise NotImplementedError

    def _predict(self, pairs: Pairs) -> np.ndarray:
        """Unclipped estimates for pairs of known codes."""
        raise NotImplementedError

    def _scores(self, users: np.ndarray) -> np.ndarray:
        """A new users × items array of unclipped scores, for a block of known users."""
        items = np.arange(self.train_.n_items, dtype=np.int32)
        pairs = Pairs(np.repeat(users, len(items)), np.tile(items, len(users)))
        return self._predict(pairs).reshape(len(users), len(items))

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Every item's score for someone new who gave `values` to `items` (sorted, maybe none)."""
        return self.biases.scores_for(items, values) if self.predicts_ratings else self._popularity

    def _scores_after(self, history: History) -> np.ndarray:
        """`_scores_for`, for a model that also reads the times."""
        return self._scores_for(history.items, history.values)

    def _memory_needed(self, ratings: Ratings) -> int:
        """About how many bytes `_fit` allocates."""
        return 0

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        """Settings for one tuning trial. A model with nothing to tune suggests none."""
        return {}

    @property
    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def caveat(self) -> str:
        """A short phrase that must stand beside the fitted model's score. Most have none."""
        return ""

    @cached_property
    def biases(self) -> Biases:
        """A rating model's fallback, fitted when it is first needed."""
        return Biases.fit(self.train_)

    @cached_property
    def _popularity(self) -> np.ndarray:
        """A ranker's fallback: the sum of each item's endorsements."""
        return endorsement_matrix(self.train_, endorsement_range(self.train_)).sum(axis=0)

    @one_blas_thread()
    def fit(
        self,
        ratings: Ratings | pd.DataFrame,
        catalogue: Catalogue | None = None,
        users: pd.DataFrame | None = None,
    ) -> Self:
        """Train on `ratings`. `users` holds features of users, indexed by their ids."""
        if isinstance(ratings, pd.DataFrame):
            ratings = Ratings.from_frame(ratings)
        if not len(ratings):
            raise FlixlabError("There are no ratings to train on.")
        if self.predicts_ratings and ratings.feedback != "ratings":
            held = "a log of who had what" if ratings.feedback == "log" else "counts"
            raise CannotAnswer(
                f"{type(self).__name__} predicts ratings, and this data has none: it holds {held}. "
                "Use a model that ranks, such as EASE."
            )
        train = ratings.compact()
        require_memory(self._memory_needed(train), f"Fitting {type(self).__name__}")
        if users is not None:
            rows = ids.lookup(ids.canonical(users.index), train.user_ids)
            users = users.reset_index(drop=True).reindex(rows).set_axis(train.user_ids)
        for fallback in ("biases", "_popularity"):
            self.__dict__.pop(fallback, None)
        self.train_ = train
        films = None if catalogue is None else catalogue.select(train.item_ids)
        try:
            self._fit(train, Side(films, users))
        except BaseException:
            del self.train_  # A half-fitted model must not answer.
            raise
        return self

    def predict(self, pairs: pd.DataFrame | Ratings) -> np.ndarray:
        """Ratings for a frame of user, item[, timestamp], clipped to the scale."""
        return self.predict_with_fallbacks(pairs).values

    @one_blas_thread()
    def predict_with_fallbacks(self, pairs: pd.DataFrame | Ratings) -> Predictions:
        """`predict`, with a mask of the pairs that the bias estimate answered."""
        if not self.predicts_ratings:
            raise FlixlabError(f"{type(self).__name__} ranks items; it does not predict ratings.")
        users, items, days = self._encode(pairs)
        fallback = (users < 0) | (items < 0)
        known = ~fallback
        values = np.zeros(len(users))
        if known.any():
            asked = Pairs(users[known], items[known], None if days is None else days[known])
            values[known] = self._predict(asked)
        if self.may_abstain:
            fallback |= np.isnan(values)
        if fallback.any():
            values[fallback] = self.biases.predict(users[fallback], items[fallback])
        return Predictions(self._finite(values).clip(*self.train_.scale), fallback)

    def recommend(self, users: ArrayLike, n: int = 10) -> pd.DataFrame:
        """Each user's best unseen items, as user, rank, item, score. Ties go to the lower id."""
        return self.recommend_with_fallbacks(users, n)[0]

    @one_blas_thread()
    def recommend_with_fallbacks(
        self, users: ArrayLike, n: int = 10
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """`recommend`, with a mask of the `users` who are unknown and got the fallback's list."""
        asked = pd.Index(users if pd.api.types.is_list_like(users) else [users])
        codes = ids.lookup(self._trained().user_ids, asked)
        n = self._list_length(n)
        seen = self.train_.by_user
        starts = seen.indptr[codes]
        ends = np.where(codes < 0, starts, seen.indptr[codes + 1])
        items = np.empty((len(codes), n), np.int32)
        scores = np.empty((len(codes), n), np.float32)
        step = max(self._scores_per_block // self.train_.n_items, 1)
        for first in track(range(0, len(codes), step), "Ranking"):
            block = slice(first, first + step)
            items[block], scores[block] = top_unseen(
                self._block_scores(codes[block]), starts[block], ends[block], seen.indices, n
            )
        rows, places = np.nonzero(items >= 0)
        lists = pd.DataFrame(
            {
                "user": asked[rows],
                "rank": places + 1,
                "item": self.train_.item_ids[items[rows, places]],
                "score": scores[rows, places],
            }
        )
        return lists, codes < 0

    def recommend_for(self, history: pd.DataFrame, n: int = 10) -> pd.DataFrame:
        """The best unseen items, as rank, item, score, for someone new.

        `history` is a frame of item[, rating][, timestamp]. A ranker takes an item without a
        rating as liked. The order of the rows says nothing about time.
        """
        told = self._encode_history(history)
        bounds = np.array([0, len(told.items)], np.int32)
        scores = self._history_scores(told)[None]
        items, best = top_unseen(scores, bounds[:1], bounds[1:], told.items, self._list_length(n))
        listed = items[0] >= 0
        return pd.DataFrame(
            {
                "rank": np.flatnonzero(listed) + 1,
                "item": self.train_.item_ids[items[0, listed]],
                "score": best[0, listed],
            }
        )

    def scores_for(self, history: pd.DataFrame) -> pd.Series:
        """Every item's unclipped score for someone new, indexed by item id."""
        scores = self._history_scores(self._encode_history(history))
        return pd.Series(scores, index=self.train_.item_ids)

    def _trained(self) -> Ratings:
        if not hasattr(self, "train_"):
            raise FlixlabError(f"Call fit before you use {type(self).__name__}.")
        return self.train_

    def _list_length(self, n: int) -> int:
        if n < 1:
            raise FlixlabError(f"A list needs one item or more, not n={n}.")
        return min(n, self.train_.n_items)

    def _encode(self, pairs: pd.DataFrame | Ratings) -> Pairs:
        """This model's codes for the pairs, -1 for an unknown id."""
        train = self._trained()
        if isinstance(pairs, Ratings):
            users = ids.lookup(train.user_ids, pairs.user_ids)[pairs.users]
            items = ids.lookup(train.item_ids, pairs.item_ids)[pairs.items]
            times = pairs.timestamps
        else:
            require_columns(pairs, "user", "item")
            users = ids.lookup(train.user_ids, pairs["user"])
            items = ids.lookup(train.item_ids, pairs["item"])
            times = to_timestamps(pairs["timestamp"]) if "timestamp" in pairs else None
        return Pairs(users, items, None if times is None else times.astype("datetime64[D]"))

    def _encode_history(self, history: pd.DataFrame) -> History:
        """The known items in `history`, with the last rating of each: by time, then by row."""
        train = self._trained()
        require_columns(history, "item", *["rating"] * self.predicts_ratings)
        codes = ids.lookup(train.item_ids, history["item"])
        if "rating" in history:
            values = to_values(history["rating"])
        else:
            values = np.full(len(history), plain_like(train), np.float32)
        if "timestamp" in history:
            times = to_timestamps(history["timestamp"])
        else:
            times = np.full(len(history), np.datetime64("NaT", "s"))
        rows = np.flatnonzero((codes >= 0) & ~np.isnan(values))
        rows = rows[np.argsort(times[rows].view(np.int64), kind="stable")[::-1]]
        items, last = np.unique(codes[rows], return_index=True)
        return History(items, values[rows[last]], times[rows[last]])

    @one_blas_thread()
    def _history_scores(self, history: History) -> np.ndarray:
        items, values, _ = history
        asked = self.predicts_ratings or len(items)
        scores = np.array(self._scores_after(history) if asked else self._popularity, "f4")
        if self.may_abstain:
            self._fill_gaps(scores[None], np.array([self.biases.offset_for(items, values)]))
        return self._finite(scores)

    def _block_scores(self, users: np.ndarray) -> np.ndarray:
        """float32 scores for a block of codes. An unknown user is someone new with no ratings."""
        known = users >= 0
        if not known.all():
            scores = np.tile(self._history_scores(NOBODY), (len(users), 1))
            if known.any():
                scores[known] = self._block_scores(users[known])
            return scores
        scores = np.require(self._scores(users), np.float32, ["C", "W"])
        if self.may_abstain:
            offsets = self.biases.user[users]
            each_span(
                lambda start, stop: self._fill_gaps(scores[start:stop], offsets[start:stop]),
                len(users),
                SCORES_IN_CACHE // scores.shape[1] + 1,
            )
        return self._finite(scores)

    def _fill_gaps(self, scores: np.ndarray, user_offsets: np.ndarray) -> None:
        """Where a ranker abstains, the popular items follow all those that it has scored."""
        if self.predicts_ratings:
            filling = self.biases.mean + user_offsets[:, None] + self.biases.item
        else:
            lowest = np.nanmin(scores, axis=1, keepdims=True, initial=0)
            filling = lowest - 1 + self._popularity - self._popularity.max()
        np.copyto(scores, filling, where=np.isnan(scores))

    def _finite(self, values: np.ndarray) -> np.ndarray:
        if not np.isfinite(values).all():
            raise Diverged(
                f"{type(self).__name__} gave scores that are not finite, a sign of divergence."
            )
        return values
