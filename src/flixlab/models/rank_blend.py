"""A learned second opinion on EASE's shortlist."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from flixlab.data import ids
from flixlab.data.ratings import Ratings
from flixlab.models.base import Side
from flixlab.models.endorsements import endorsements
from flixlab.models.rank_evidence import RankEvidence, Shortlists

HIDDEN_SHARE = 0.2
# A hidden rating is a hit if it endorses at least this much: 4 stars of 5, and not 3.5.
HIT = 0.5
# With fewer hits to learn from, the network would fit noise, and the shortlist keeps its order.
MIN_HITS = 500
TEACHING_USERS = 6000
STANDARDISING_USERS = 500
BATCH = 1024


@dataclass(kw_only=True, eq=False)
class RankBlend(RankEvidence):
    """s_ui = σ(v · relu(W z_ui)), for the `shortlist` unseen items that an EASE likes best.

    z holds the scores of two EASE and two iALS models, the votes of similar users, and the
    item's popularity and the user's activity. The network learns in a rehearsal: the members are
    fitted without a fifth of the training ratings, and it predicts which listed items are among
    the liked ones hidden. The members are then fitted on all the training ratings.
    """

    hidden_units: PositiveInt = 32
    epochs: PositiveInt = 8

    def _fit(self, ratings: Ratings, side: Side) -> None:
        self._gather(ratings)
        self.layers_: list[np.ndarray] = []
        rng = np.random.default_rng(self.seed)
        hidden = rng.random(len(ratings), np.float32) < HIDDEN_SHARE
        hits = ratings.take(hidden & (endorsements(ratings.values, self.span_) >= HIT))
        if len(hits) < MIN_HITS:
            return
        rehearsal = RankEvidence(shortlist=self.shortlist, seed=self.seed).fit(
            ratings.take(~hidden)
        )
        features, is_hit = _examples(rehearsal, hits, TEACHING_USERS)
        if min(is_hit.sum(), (~is_hit).sum()) < MIN_HITS:
            return
        # The final members saw more ratings, so each fit's features get their own standardising.
        final, _ = _examples(self, hits, STANDARDISING_USERS)
        self.centre_, self.spread_ = _moments(final)
        centre, spread = _moments(features)
        self._teach((features - centre) / spread, is_hit)

    def _teach(self, features: np.ndarray, is_hit: np.ndarray) -> None:
        from sklearn.neural_network import MLPClassifier  # Slow to load; scoring does without.

        network = MLPClassifier(
            (self.hidden_units,),
            batch_size=min(BATCH, len(features)),
            learning_rate_init=0.003,
            random_state=np.random.RandomState(np.random.MT19937(self.seed)),
        )
        for _ in range(self.epochs):
            network.partial_fit(features, is_hit, classes=[False, True])
        self.layers_ = [*network.coefs_, *network.intercepts_]
        self.limits_ = features.min(axis=0), features.max(axis=0)

    def _scores(self, users: np.ndarray) -> np.ndarray:
        return np.vstack([self._reorder(self._shortlists(block)) for block in self._blocks(users)])

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._reorder(self._shortlist_for(items, values))[0]

    def _reorder(self, lists: Shortlists) -> np.ndarray:
        """Listed items score their chance of a hit. The rest follow below zero, in EASE's order."""
        if not self.layers_:
            return lists.scores
        first, second, first_offset, second_offset = self.layers_
        rows, places = np.nonzero(lists.items >= 0)
        features = ((lists.features[rows, places] - self.centre_) / self.spread_).clip(
            *self.limits_
        )
        odds = np.maximum(features @ first + first_offset, 0) @ second + second_offset
        scores = lists.scores - lists.scores.max(axis=1, keepdims=True)
        scores[rows, lists.items[rows, places]] = 1 / (1 + np.exp(-odds[:, 0].clip(-50, 50)))
        return scores

    def _memory_needed(self, ratings: Ratings) -> int:
        return 400 * self.shortlist * min(ratings.n_users, TEACHING_USERS) + 80 * len(ratings)


def _examples(evidence: RankEvidence, hits: Ratings, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Features of the listed items of `count` users who have a hit, and which items are hits."""
    train = evidence.train_
    users = ids.lookup(train.user_ids, hits.user_ids)[hits.users].astype(np.int64)
    items = ids.lookup(train.item_ids, hits.item_ids)[hits.items]
    chosen = np.random.default_rng(evidence.seed).permutation(np.unique(users[users >= 0]))[:count]
    features, keys = [], []
    for block in evidence._blocks(chosen.astype(np.int32)):
        lists = evidence._shortlists(block)
        listed = lists.items >= 0
        features.append(lists.features[listed])
        keys.append((block[:, None].astype(np.int64) * train.n_items + lists.items)[listed])
    hit_keys = (users * train.n_items + items)[(users >= 0) & (items >= 0)]
    return np.concatenate(features), np.isin(np.concatenate(keys), hit_keys)


def _moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    return centre.astype(np.float32), np.where(spread > 1e-6, spread, 1).astype(np.float32)
