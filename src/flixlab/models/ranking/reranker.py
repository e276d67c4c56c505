"""What `rank_blend` and `sequence` share: a network that learns to reorder a shortlist."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from scipy import sparse

from flixlab.data import ids
from flixlab.data.filters import choose_users
from flixlab.data.ratings import Ratings
from flixlab.models.base import History, Model, Side
from flixlab.models.ranking.ease import Ease
from flixlab.models.ranking.network import list_shares, network_scores, train_network
from flixlab.models.top_n import top_unseen
from flixlab.threads import each

# With fewer hits to learn from, the network would fit noise, and the shortlist keeps its order.
MIN_HITS = 500
TEACHING_USERS = 6000
STANDARDISING_USERS = 1000
# Each thread holds a dozen arrays of this many scores.
SCORES_PER_PIECE = 1 << 19
# An items × items matrix may have this many weights for each rating behind it.
WEIGHTS_PER_RATING = 16
ACTIVITY_DAMPING = 0.5
# A reranker fits EASE up to four times, each at the cube of this size.
MAX_EASE_SIZE = 10_000


class Shortlists(NamedTuple):
    """For some users: a first score of every item, the best unseen items, and their features."""

    scores: np.ndarray
    items: np.ndarray
    features: np.ndarray

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        items: np.ndarray,
        of_pairs: list[np.ndarray],
        of_users: list[np.ndarray],
    ) -> Shortlists:
        """The features are `of_pairs`, shaped like `items`, then `of_users`, then the place."""
        places = np.log1p(np.arange(items.shape[1], dtype=np.float32))
        features = np.broadcast_arrays(*of_pairs, *(one[:, None] for one in of_users), places)
        by_feature = np.stack(features, axis=1, dtype=np.float32)  # Far faster than a last axis.
        return cls(scores, items, np.ascontiguousarray(by_feature.swapaxes(1, 2)))


@dataclass(kw_only=True, eq=False)
class Reranker(Model):
    """s_ui = softmax_i(v · relu(W z_ui + b)), over a `shortlist` of unseen items with features z.

    The network learns in a rehearsal: the evidence behind z is fitted without some of the training
    ratings, and the network must find the liked ones among those hidden. Listing one that was
    rated low costs `dislike_cost` times more than listing an unrated one. The evidence that answers
    in the end is fitted on all the training ratings.
    """

    shortlist: PositiveInt = 200
    networks: PositiveInt = 2
    hidden_units: PositiveInt = 32
    steps: PositiveInt = 800
    dislike_cost: NonNegativeFloat = 30

    predicts_ratings: ClassVar[bool] = False

    def _fit_evidence(self, ratings: Ratings) -> None:
        raise NotImplementedError

    def _hide(self, ratings: Ratings) -> tuple[Ratings, Ratings]:
        """The ratings that the rehearsal sees, and those that it hides."""
        raise NotImplementedError

    def _shortlists(self, users: np.ndarray) -> Shortlists:
        raise NotImplementedError

    def _shortlist_after(self, history: History) -> Shortlists:
        raise NotImplementedError

    def _fit(self, ratings: Ratings, side: Side) -> None:
        self.layers_ = self._rehearse(*self._hide(ratings))
        self._fit_evidence(ratings)
        if self.layers_:  # The final evidence saw more ratings, which shifts its scores.
            self.centre_, self.spread_ = _moments(self._sample_lists(STANDARDISING_USERS)[2])

    def _rehearse(self, shown: Ratings, hidden: Ratings) -> list[np.ndarray]:
        hits = hidden.take(hidden.values >= hidden.liked_from)
        if len(hits) < MIN_HITS:
            return []
        rehearsal = replace(self)
        rehearsal.train_ = train = shown.compact()
        rehearsal._fit_evidence(train)
        users, items, features = rehearsal._sample_lists(TEACHING_USERS)
        found = _is_among(hits, train, users, items)
        if found.sum() < MIN_HITS:
            return []
        low = _is_among(hidden.take(hidden.values <= hidden.disliked_to), train, users, items)
        costs = ((items >= 0) + self.dislike_cost * low).astype(np.float32)
        centre, spread = _moments(features)
        features -= centre
        features /= spread
        self.limits_ = [features.min(axis=0).min(axis=0), features.max(axis=0).max(axis=0)]
        train_one = partial(train_network, features, costs, found, self.hidden_units, self.steps)
        seeds = range(self.seed * self.networks, (self.seed + 1) * self.networks)
        # Side by side, their hidden units make one network, which gives their mean score.
        weights, biases, outputs = map(np.hstack, zip(*each(train_one, seeds), strict=True))
        return [weights, biases, outputs / self.networks]

    def _scores(self, users: np.ndarray) -> np.ndarray:
        pieces = self._pieces(users)
        return np.vstack(each(lambda piece: self._reorder(self._shortlists(piece)), pieces))

    def _scores_after(self, history: History) -> np.ndarray:
        return self._reorder(self._shortlist_after(history))[0]

    def _reorder(self, lists: Shortlists) -> np.ndarray:
        """Listed items score above zero. The rest follow, in the order of their first scores."""
        if not self.layers_:
            return lists.scores
        features = ((lists.features - self.centre_) / self.spread_).clip(*self.limits_)
        shares = list_shares(network_scores(self.layers_, features), lists.items >= 0)
        scores = lists.scores - lists.scores.max(axis=1, keepdims=True)
        rows, places = np.nonzero(lists.items >= 0)
        scores[rows, lists.items[rows, places]] = shares[rows, places]
        return scores

    def _best_unseen(self, scores: np.ndarray, seen: sparse.csr_array) -> np.ndarray:
        starts, columns = seen.indptr.astype(np.int32), seen.indices.astype(np.int32)
        copy, length = np.array(scores, np.float32, order="C"), min(self.shortlist, seen.shape[1])
        return top_unseen(copy, starts[:-1], starts[1:], columns, length)[0]

    def _sample_lists(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The codes of `count` random users, their listed items, and those items' features."""
        users = np.flatnonzero(choose_users(self.train_, count, self.seed))
        pieces = each(lambda piece: self._shortlists(piece)[1:], self._pieces(users))
        items, features = map(np.concatenate, zip(*pieces, strict=True))
        return users, items, features

    def _pieces(self, users: np.ndarray) -> list[np.ndarray]:
        step = int(np.clip(SCORES_PER_PIECE // self.train_.n_items, 16, 256))
        return [users[first : first + step] for first in range(0, len(users), step)]

    def _memory_needed(self, ratings: Ratings) -> int:
        return 400 * self.shortlist * min(ratings.n_users, TEACHING_USERS) + 20 * len(ratings)


def untuned_ease(liked: sparse.csr_array, strength: float = 1) -> Ease:
    """An unfitted EASE. The best penalty grows with the data and with the square of its entries."""
    counts = liked.nnz / np.array(liked.shape)
    penalty = 30 * np.sqrt(counts).sum() * np.mean(liked.data**2)
    return Ease(
        penalty=strength * float(penalty), activity_damping=ACTIVITY_DAMPING, max_size=MAX_EASE_SIZE
    )


def most_rated(ratings: Ratings, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The items worth a place in an items × items matrix, and every item's place, or -1.

    The most rated come first, so that the weights that are read most lie together in memory.
    """
    size = min(limit, int(np.sqrt(WEIGHTS_PER_RATING * len(ratings))))
    kept = np.argsort(-ratings.item_counts, kind="stable")[:size]
    places = np.full(ratings.n_items, -1, np.int32)
    places[kept] = np.arange(len(kept))
    return kept, places


def item_features(ratings: Ratings, liked: sparse.csr_array) -> np.ndarray:
    """Items × three: popularity, how active its fans are, and how well its raters like it."""
    totals, activity = liked.sum(axis=0), np.log1p(liked.sum(axis=1))
    columns = [
        np.log1p(totals),
        (activity @ liked + activity.mean()) / (totals + 1),
        (totals + 5 * totals.sum() / len(ratings)) / (ratings.item_counts + 5),
    ]
    return np.column_stack(columns).astype(np.float32)


def _is_among(pairs: Ratings, train: Ratings, users: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Which places in the lists of `users`, given in the codes of `train`, are among `pairs`."""
    rows = ids.lookup(pairs.user_ids, train.user_ids)[users].astype(np.int64)
    columns = ids.lookup(pairs.item_ids, train.item_ids)[items]
    return (items >= 0) & np.isin(rows[:, None] * pairs.n_items + columns, pairs.pair_keys())


def _moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = features[:: max(len(features) // STANDARDISING_USERS, 1)].reshape(-1, features.shape[2])
    centre, spread = rows.mean(axis=0, dtype=float), rows.std(axis=0, dtype=float)
    return centre.astype(np.float32), np.where(spread > 1e-6, spread, 1).astype(np.float32)
