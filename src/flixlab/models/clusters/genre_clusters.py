"""Agglomerative clusters of users by the genres that they rate."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveInt
from scipy import sparse
from scipy.cluster.hierarchy import linkage

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.models.base import Side
from flixlab.models.clusters.user_clusters import UserClusters, rated

if TYPE_CHECKING:
    from optuna import Trial

PROFILES = ("counts", "shares", "tastes")


@dataclass(kw_only=True, eq=False)
class GenreClusters(UserClusters):
    """r̂_ui = c_ui + s_u · mean over i's genres k of Σ z / (shrinkage + n_gk), z = (r − c) / s.

    The sum runs over the n_gk ratings that u's cluster g gave to films of genre k. A profile holds
    the user's `counts` of rated films in each genre, their `shares`, or their `tastes`: the
    direction of their mean z in each. Centroid linkage joins a seeded sample of `tree_users`
    users, and everyone goes to the nearest centre. A film without a genre gets the bias estimate.
    """

    clusters: PositiveInt = 2
    profile: Literal["counts", "shares", "tastes"] = "counts"
    tree_users: Annotated[int, Field(ge=2)] = 2000

    may_abstain: ClassVar[bool] = True

    def _prepare(self, deviations: sparse.csr_array, side: Side) -> None:
        table = None if side.catalogue is None else side.catalogue.genre_table()
        if table is None or table.empty:
            raise CannotAnswer("Genre clusters need the films' genres, and none is known.")
        self.genre_names_ = [str(name) for name in table.columns]
        self.genres_ = table.to_numpy(np.float32)

    def _profiles(self, deviations: sparse.csr_array) -> np.ndarray:
        profiles = (rated(deviations) @ self.genres_).astype(float)
        if self.profile == "counts":
            return profiles
        if self.profile == "tastes":
            profiles = self._shrunk(deviations @ self.genres_, profiles)
        lengths = np.linalg.norm(profiles, 1 if self.profile == "shares" else 2, axis=1)
        return profiles / np.where(lengths > 0, lengths, 1)[:, None]

    def _centres(self, profiles: np.ndarray) -> np.ndarray:
        drawn = np.random.default_rng(self.seed).permutation(len(profiles))[: self.tree_users]
        leaves = profiles[np.sort(drawn)]
        self.tree_ = linkage(leaves, "centroid") if len(leaves) > 1 else np.empty((0, 4))
        branches = cut(self.tree_, self.clusters)
        return np.array([leaves[branches == branch].mean(0) for branch in np.unique(branches)])

    def _tastes(self, totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
        by_genre = self._shrunk(totals @ self.genres_, counts @ self.genres_)
        listed = self.genres_.sum(axis=1)
        return by_genre @ self.genres_.T / np.where(listed > 0, listed, np.nan)

    def _memory_needed(self, ratings: Ratings) -> int:
        return super()._memory_needed(ratings) + 8 * min(self.tree_users, ratings.n_users) ** 2

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        return {
            "clusters": trial.suggest_int("clusters", 2, 200, log=True),
            "profile": trial.suggest_categorical("profile", PROFILES),
        }


def cut(tree: np.ndarray, clusters: int) -> np.ndarray:
    """Each leaf's branch when the last `clusters` − 1 merges are undone.

    SciPy cuts at a height, but under centroid linkage a later merge can be the lower one.
    """
    leaves = len(tree) + 1
    branches = np.arange(leaves + len(tree))
    for merge in reversed(range(leaves - clusters)):
        branches[tree[merge, :2].astype(int)] = branches[leaves + merge]
    return branches[:leaves]
