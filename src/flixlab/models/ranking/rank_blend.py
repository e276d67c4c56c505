"""A learned second opinion on EASE's shortlist."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from flixlab.data import ids
from flixlab.data.filters import choose_users
from flixlab.data.ratings import Ratings
from flixlab.models.base import Side
from flixlab.models.ranking.endorsements import endorsements
from flixlab.models.ranking.evidence import RankEvidence, Shortlists
from flixlab.models.ranking.network import list_shares, network_scores, train_network

HIDDEN_SHARE = 0.2
# A hidden rating is a hit if it endorses at least this much: 4 stars of 5, and not 3.5.
HIT = 0.5
# With fewer hits to learn from, the network would fit noise, and the shortlist keeps its order.
MIN_HITS = 500
TEACHING_USERS = 6000
STANDARDISING_USERS = 1000


@dataclass(kw_only=True, eq=False)
class RankBlend(RankEvidence):
    """s_ui = softmax_i(v · relu(W z_ui + b)), over EASE's `shortlist` of unseen items.

    z holds the scores of two EASE and two iALS models, the votes of similar users, the item's
    popularity and the user's activity. The network learns in a rehearsal: the members are fitted
    without a fifth of the training ratings, and it must find the liked ones among those hidden.
    The members that answer in the end are fitted on all the training ratings.
    """

    hidden_units: PositiveInt = 32
    steps: PositiveInt = 2000

    def _fit(self, ratings: Ratings, side: Side) -> None:
        super()._fit(ratings, side)
        self.layers_: list[np.ndarray] = []
        hidden = np.random.default_rng(self.seed).random(len(ratings), np.float32) < HIDDEN_SHARE
        hits = ratings.take(hidden & (endorsements(ratings.values, self.span_) >= HIT))
        if len(hits) < MIN_HITS:
            return
        rehearsal = RankEvidence(shortlist=self.shortlist, seed=self.seed)
        rehearsal.fit(ratings.take(~hidden))
        users, items, features = _sample_lists(rehearsal, TEACHING_USERS)
        found = _is_among(hits, rehearsal.train_, users, items)
        if found.sum() < MIN_HITS:
            return
        listed = items >= 0
        centre, spread = _moments(features[listed])
        features = (features - centre) / spread
        self.limits_ = [features.min(axis=(0, 1)), features.max(axis=(0, 1))]
        self.layers_ = train_network(
            features, listed, found, self.hidden_units, self.steps, self.seed
        )
        # The final members saw more ratings, which shifts their scores.
        _, _, features = _sample_lists(self, STANDARDISING_USERS)
        self.centre_, self.spread_ = _moments(features.reshape(-1, features.shape[2]))

    def _scores(self, users: np.ndarray) -> np.ndarray:
        return np.vstack([self._reorder(self._shortlists(block)) for block in self._blocks(users)])

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._reorder(self._shortlist_for(items, values))[0]

    def _reorder(self, lists: Shortlists) -> np.ndarray:
        """Listed items score above zero. The rest follow, in EASE's order."""
        if not self.layers_:
            return lists.scores
        features = ((lists.features - self.centre_) / self.spread_).clip(*self.limits_)
        shares = list_shares(network_scores(self.layers_, features), lists.items >= 0)
        scores = lists.scores - lists.scores.max(axis=1, keepdims=True)
        rows, places = np.nonzero(lists.items >= 0)
        scores[rows, lists.items[rows, places]] = shares[rows, places]
        return scores

    def _memory_needed(self, ratings: Ratings) -> int:
        return 300 * self.shortlist * min(ratings.n_users, TEACHING_USERS) + 80 * len(ratings)


def _sample_lists(evidence: RankEvidence, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The codes of `count` random users, their listed items, and those items' features."""
    users = np.flatnonzero(choose_users(evidence.train_, count, evidence.seed))
    blocks = [evidence._shortlists(block)[1:] for block in evidence._blocks(users)]
    items, features = map(np.concatenate, zip(*blocks, strict=True))
    return users, items, features


def _is_among(hits: Ratings, train: Ratings, users: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Which places in the lists of `users`, given in the codes of `train`, are pairs of `hits`."""
    rows = ids.lookup(hits.user_ids, train.user_ids)[users].astype(np.int64)
    columns = ids.lookup(hits.item_ids, train.item_ids)[items]
    return (items >= 0) & np.isin(rows[:, None] * hits.n_items + columns, hits.pair_keys())


def _moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    return centre.astype(np.float32), np.where(spread > 1e-6, spread, 1).astype(np.float32)
