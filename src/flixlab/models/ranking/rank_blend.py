"""A learned second opinion on EASE's shortlist."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from flixlab.data.ratings import Ratings
from flixlab.models.base import History, Model
from flixlab.models.biases import Biases
from flixlab.models.ranking.ease import ease_weights
from flixlab.models.ranking.endorsements import endorsement_matrix, endorsement_range, endorsements
from flixlab.models.ranking.evidence import link_summaries, neighbour_votes
from flixlab.models.ranking.ials import Ials
from flixlab.models.ranking.products import Rows, damped, lower_gram, rows_of
from flixlab.models.ranking.reranker import (
    ACTIVITY_DAMPING,
    Reranker,
    Shortlists,
    item_features,
    most_rated,
    untuned_ease,
)

HIDDEN_SHARE = 0.15
# Neighbours are drawn from at most this many users, so that a score's cost stays bounded.
NEIGHBOUR_POOL = 6000
MAX_LINKED_ITEMS = 2500
LINK_STRENGTH = 0.3


@dataclass(kw_only=True, eq=False)
class RankBlend(Reranker):
    """A `Reranker` of EASE's shortlist, whose rehearsal hides a random 15% of the ratings.

    Its evidence is the scores of EASE and two iALS models, the votes of similar users, the links
    between an item and those that the user liked, the item's popularity and the user's activity.
    Where ratings differ, low ones count too: it adds what the user rated at all, and how the item
    goes with those that they rated above or below what was to be expected.
    """

    @property
    def caveat(self) -> str:
        return self.members_[0].caveat

    @cached_property
    def _pool_by_item(self) -> Rows:
        return rows_of(self.pool_profiles_.T.tocsr())

    def _hide(self, ratings: Ratings) -> tuple[Ratings, Ratings]:
        hidden = np.random.default_rng(self.seed).random(len(ratings), np.float32) < HIDDEN_SHARE
        return ratings.take(~hidden), ratings.take(hidden)

    def _fit_evidence(self, ratings: Ratings) -> None:
        self.span_ = endorsement_range(ratings)
        self.liked_ = endorsement_matrix(ratings, self.span_)
        self.members_: list[Model] = [
            untuned_ease(self.liked_).fit(ratings),
            Ials(seed=self.seed).fit(ratings),
            Ials(factors=16, confidence=3, regularization=1.2, seed=self.seed).fit(ratings),
        ]
        self.item_features_ = item_features(ratings, self.liked_)
        # Sharing a rare item says more about two people than sharing a popular one.
        self.rarity_ = (np.maximum(self.liked_.sum(axis=0), 1) ** -0.25).astype(np.float32)
        order = np.random.default_rng(self.seed).permutation(ratings.n_users)
        self.pool_ = np.sort(order[:NEIGHBOUR_POOL])
        self.pool_profiles_ = self._profiles(self.liked_[self.pool_])
        self.pool_votes_ = self.liked_[self.pool_].T.tocsr()
        vars(self).pop("_pool_by_item", None)
        self._fit_links(ratings)

    def _fit_links(self, ratings: Ratings) -> None:
        """Among the most rated items: EASE's weights, and cosines of likes and of surprises."""
        self.kept_, self.places_ = most_rated(ratings, MAX_LINKED_ITEMS)
        gram = _damped_gram(self.liked_[:, self.kept_])
        cosines = _cosines(gram, 1)
        links = [ease_weights(gram, untuned_ease(self.liked_, LINK_STRENGTH).penalty), cosines]
        self.offsets_ = None
        if ratings.feedback == "ratings" and np.ptp(ratings.values):
            log = ratings.read_as("log")
            self.members_.append(untuned_ease(log.by_user).fit(log))
            self.offsets_ = Biases.fit(ratings)
            surprises = self._surprises(ratings.by_user, self.offsets_)[0][:, self.kept_]
            links.append(_cosines(_damped_gram(surprises), 50 * ratings.values.var()))
        self.links_ = links

    def _surprises(
        self, rated: sparse.csr_array, offsets: Biases
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """Ratings less their bias estimates, and each user's offset."""
        left, counts = rated.copy(), np.diff(rated.indptr)
        left.data -= offsets.mean + offsets.item[rated.indices]
        own = left.sum(axis=1) / (counts + offsets.user_shrinkage)
        left.data -= np.repeat(own, counts)
        return left, own

    def _shortlists(self, users: np.ndarray) -> Shortlists:
        scores = [member._scores(users) for member in self.members_]
        places = np.searchsorted(self.pool_, users).clip(max=len(self.pool_) - 1)
        places[self.pool_[places] != users] = -1
        return self._describe(scores, self.train_.by_user[users], places)

    def _shortlist_after(self, history: History) -> Shortlists:
        items, values, _ = history
        scores = []
        for member in self.members_:
            is_log = member.train_.feedback != self.train_.feedback
            scores.append(
                member._scores_for(items, np.ones_like(values) if is_log else values)[None]
            )
        bounds = np.array([0, len(items)], np.int32)
        rated = sparse.csr_array((values, items, bounds), (1, self.train_.n_items))
        return self._describe(scores, rated, np.array([-1]))

    def _describe(
        self, scores: list[np.ndarray], rated: sparse.csr_array, pool_places: np.ndarray
    ) -> Shortlists:
        liked = rated.copy()
        liked.data = endorsements(rated.data, self.span_)
        liked.eliminate_zeros()
        items = self._best_unseen(scores[0], rated)
        opinions = [np.take_along_axis(member, items, axis=1) for member in scores]
        pool = (self._pool_by_item, rows_of(self.pool_votes_), pool_places)
        opinions += list(
            neighbour_votes(rows_of(self._profiles(liked)), *pool, items, len(self.pool_))
        )
        total = liked.sum(axis=1)
        of_pairs = [*opinions, *np.moveaxis(self.item_features_[items], -1, 0)]
        of_users = [
            np.log1p(total),
            liked @ self.item_features_[:, 0] / np.maximum(total, 1e-6),
            *(opinion.mean(axis=1) for opinion in opinions),
        ]
        if hasattr(self, "links_"):  # A model that the first release saved has none.
            told = [liked, liked]
            if self.offsets_:
                surprises, own_offsets = self._surprises(rated, self.offsets_)
                told.append(surprises)
                of_pairs += [self.offsets_.item[items], np.log(self.train_.item_counts[items])]
                of_users += [own_offsets, np.log1p(np.diff(rated.indptr))]
            sizes = [1, np.maximum(total, 0.1)[:, None], np.diff(rated.indptr)[:, None] ** 0.5]
            for rows, links, size in zip(told, self.links_, sizes, strict=False):
                kept = rows_of(rows[:, self.kept_])
                summed, norm, largest = link_summaries(kept, links, self.places_[items])
                of_pairs += [summed / size, norm / np.sqrt(size), largest]
        return Shortlists.of(scores[0], items, of_pairs, of_users)

    def _profiles(self, liked: sparse.csr_array) -> sparse.csr_array:
        """Rows of unit length, whose products are cosines."""
        profiles = liked.copy()
        profiles.data *= self.rarity_[liked.indices]
        lengths = np.sqrt(profiles.power(2).sum(axis=1))
        profiles.data /= np.repeat(lengths, np.diff(liked.indptr))
        return profiles

    def _memory_needed(self, ratings: Ratings) -> int:
        return super()._memory_needed(ratings) + 80 * len(ratings)


def _damped_gram(matrix: sparse.csr_array) -> np.ndarray:
    """The lower triangle of XᵀWX, where a busy user weighs less, as in `untuned_ease`."""
    return lower_gram(damped(matrix, ACTIVITY_DAMPING)[0])


def _cosines(lower: np.ndarray, shrinkage: float) -> np.ndarray:
    lengths = np.sqrt(lower.diagonal() + np.float32(shrinkage))
    scaled = lower / lengths
    scaled /= lengths[:, None]
    np.fill_diagonal(scaled, 0)
    return scaled + scaled.T
