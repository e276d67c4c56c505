"""What bayes_mf keeps of its chain, and the latent scores that follow from it."""

from typing import NamedTuple

import numpy as np
from numba import njit, prange

from flixlab.models.base import Pairs
from flixlab.models.bayes_layout import find_visits
from flixlab.models.bayes_scale import Belief


class Posterior(NamedTuple):
    """Averages over a few runs of sweeps, in place of every draw.

    The factors can turn freely, so one average over the whole chain would wash them out. Within a
    run they hardly turn, and the product of the two sides' averages stands in for its draws.
    """

    # Rows × runs × (bias, factors).
    users: np.ndarray
    items: np.ndarray
    # A score's variance is user_noise × item_noise + user_doubt + item_doubt.
    user_noise: np.ndarray
    item_noise: np.ndarray
    user_doubt: np.ndarray
    item_doubt: np.ndarray
    cuts: np.ndarray
    # The days on which each user rated, and the user's mean offset, for a pair with no date.
    visits: np.ndarray
    visit_days: np.ndarray
    day_offsets: np.ndarray
    usual_offsets: np.ndarray
    day_variance: np.ndarray
    # The users' prior in each run: N(centre + (features − feature_centre) @ weights, precision⁻¹).
    centre: np.ndarray
    weights: np.ndarray
    precision: np.ndarray
    feature_centre: np.ndarray
    knots: np.ndarray
    projection: np.ndarray

    def of_pairs(self, pairs: Pairs) -> Belief:
        """One row for each pair."""
        users, items, days = pairs
        offsets = self.usual_offsets[users]
        variances = self._variances(users, items)
        if days is not None and len(self.visit_days):
            visits = find_visits(self.visits, self.visit_days, users, days.view(np.int64))
            new_day = (visits < 0) & ~np.isnat(days)
            offsets = np.where(visits >= 0, self.day_offsets[visits], offsets * ~new_day)
            variances += new_day * self.day_variance
        means = _pair_means(self.users, self.items, users, items) + offsets
        return Belief(means[:, None], variances[:, None], self.cuts[users])

    def of_users(self, users: np.ndarray) -> Belief:
        """Users × all items."""
        means = self.item_scores(self.users[users])
        means += self.usual_offsets[users, None]
        return Belief(means, self._variances(users[:, None], slice(None)), self.cuts[users])

    def item_scores(self, vectors: np.ndarray) -> np.ndarray:
        """Latent means, rows × items, for users' `vectors` of rows × runs × size."""
        runs = vectors.shape[1]
        design = (vectors / runs).astype(np.float32)
        design[..., 0] = 1 / runs
        scores = design.reshape(len(design), -1) @ self.items.reshape(len(self.items), -1).T
        scores += vectors[..., 0].mean(axis=1, keepdims=True)
        return scores

    def _variances(self, users: np.ndarray, items: np.ndarray | slice) -> np.ndarray:
        variances = self.user_noise[users] * self.item_noise[items]
        variances += self.user_doubt[users]
        variances += self.item_doubt[items]
        return variances


@njit(cache=True, parallel=True, fastmath=True)
def _pair_means(
    user_vectors: np.ndarray, item_vectors: np.ndarray, users: np.ndarray, items: np.ndarray
) -> np.ndarray:
    _, runs, size = user_vectors.shape
    means = np.empty(len(users), np.float32)
    for pair in prange(len(users)):
        user, item = user_vectors[users[pair]], item_vectors[items[pair]]
        total = np.float32(0)
        for run in range(runs):
            for column in range(size):
                total += user[run, column] * item[run, column]
            # The biases add; the loop multiplied them.
            total += user[run, 0] + item[run, 0] - user[run, 0] * item[run, 0]
        means[pair] = total / runs
    return means
