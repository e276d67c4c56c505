"""What the models that sort users into clusters share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from scipy import sparse
from scipy.cluster.vq import vq

from flixlab.data.ratings import Ratings
from flixlab.models.base import Model, Pairs, Side
from flixlab.models.centring import Centring, Normalisation, one_row, overall_spread


@dataclass(kw_only=True, eq=False)
class UserClusters(Model):
    """r̂_ui = c_ui + s_u · t_gi, where g is the cluster whose centre is nearest to u's profile.

    `normalise` sets c and s, as in the neighbour models, and t is what the cluster's members make
    of the item, in those normalised units.
    """

    clusters: PositiveInt
    normalise: Normalisation = "bias"
    shrinkage: NonNegativeFloat = 25

    def _prepare(self, deviations: sparse.csr_array, side: Side) -> None:
        """Learn what `_profiles` needs."""
        raise NotImplementedError

    def _profiles(self, deviations: sparse.csr_array) -> np.ndarray:
        """A dense row for each row of `deviations`."""
        raise NotImplementedError

    def _centres(self, profiles: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _tastes(self, totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """t, from each cluster's sum and number of deviations for each item."""
        return self._shrunk(totals, counts)

    def _fit(self, ratings: Ratings, side: Side) -> None:
        self.spread_ = overall_spread(ratings.values)
        if self.normalise == "bias":
            centring = Centring.by_biases(self.biases)
        else:
            centring = Centring.by_rows(ratings.by_user, self.normalise, ratings.mean, self.spread_)
        self.centring_ = list(centring)
        deviations = centring.deviations(ratings.by_user)
        self._prepare(deviations, side)
        profiles = self._profiles(deviations)
        self.centres_ = self._centres(profiles)
        self.user_clusters_ = vq(profiles, self.centres_)[0]
        users = np.arange(ratings.n_users, dtype=np.int32)
        members = sparse.csr_array(
            (np.ones(len(users), np.float32), (self.user_clusters_, users)),
            shape=(len(self.centres_), len(users)),
        )
        totals, counts = members @ deviations, members @ rated(deviations)
        self.tastes_ = self._tastes(totals.toarray(), counts.toarray())

    def _predict(self, pairs: Pairs) -> np.ndarray:
        tastes = self.tastes_[self.user_clusters_[pairs.users], pairs.items]
        return Centring(*self.centring_).restore(tastes, pairs.users, pairs.items)

    def _scores(self, users: np.ndarray) -> np.ndarray:
        tastes, items = self.tastes_[self.user_clusters_[users]], np.arange(self.train_.n_items)
        return Centring(*self.centring_).restore(tastes, users[:, None], items)

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        if not len(items):
            return self.biases.scores_for(items, values)
        history = one_row(items, values, self.train_.n_items)
        centring = Centring.for_newcomer(history, self.normalise, self.biases, self.spread_)
        nearest = vq(self._profiles(centring.deviations(history)), self.centres_)[0][0]
        everything = np.arange(self.train_.n_items)
        return centring.restore(self.tastes_[nearest], np.zeros(1, int), everything)

    def _memory_needed(self, ratings: Ratings) -> int:
        table = min(self.clusters, ratings.n_users) * ratings.n_items
        return 20 * len(ratings) + 32 * table + 1000 * ratings.n_users

    def _shrunk(self, totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return totals / np.maximum(counts + self.shrinkage, 1)


def rated(matrix: sparse.csr_array) -> sparse.csr_array:
    """One for each stored entry, zeros included."""
    ones = np.ones_like(matrix.data)
    return sparse.csr_array((ones, matrix.indices, matrix.indptr), shape=matrix.shape)
