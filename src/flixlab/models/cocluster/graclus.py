"""Graclus: Dhillon, Guan and Kulis's multilevel normalised cut, on the graph of users and items."""

from __future__ import annotations

from numbers import Integral
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from flixlab.data.ratings import Ratings
from flixlab.errors import FlixlabError
from flixlab.models.cocluster import graclus_kernel
from flixlab.models.memory import require_memory

COARSEST_PER_CLUSTER = 20
STARTS = 6
MAX_PASSES = 30
LEAST_GAIN = 1e-4
# The lowest cut of a sparse graph is often a few crumbs beside one giant. So the share of vertices
# that a cluster holds beyond SLACK times an even share is added to the cut, times PENALTY.
SLACK, PENALTY = 1.1, 2.5
# Real groups may be unequal, though. A cut free of the penalty wins if it is at most FAR_LOWER
# times the other, and none of its clusters is under CRUMB times an even share.
FAR_LOWER, CRUMB = 0.75, 0.2
BYTES_PER_RATING = 96


def graclus(
    ratings: Ratings | pd.DataFrame, clusters: int, seed: int = 0
) -> tuple[pd.Series, pd.Series]:
    """Cluster users and items together, so that little rating weight runs between clusters.

    It lowers the normalised cut: the sum over clusters of the weight that leaves the cluster ÷ all
    its weight. Returns cluster numbers from 0, indexed by user id and by item id. No cluster is
    empty, unless there are more clusters than users and items.
    """
    for name, value, least in (("clusters", clusters, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise FlixlabError(f"{name} must be a whole number from {least}, not {value!r}.")
    if isinstance(ratings, pd.DataFrame):
        ratings = Ratings.from_frame(ratings)
    if not len(ratings):
        raise FlixlabError("There are no ratings to cluster.")
    ratings = ratings.compact()
    require_memory(BYTES_PER_RATING * len(ratings), "Graclus")
    users, items = multilevel_cut(edge_weights(ratings), int(clusters), seed)
    return (
        pd.Series(users, ratings.user_ids.rename("user"), name="cluster"),
        pd.Series(items, ratings.item_ids.rename("item"), name="cluster"),
    )


def shift_to_positive(scale: tuple[float, float]) -> float:
    """What to add to make ratings positive. A scale from zero or less becomes one like 1 to 5."""
    low, high = scale
    return 0.0 if low > 0 else ((high - low) / 4 or 1.0) - low


def edge_weights(ratings: Ratings) -> sparse.csr_array:
    """Users × items: the ratings, made positive."""
    matrix = ratings.by_user
    weights = matrix.data + np.float32(shift_to_positive(ratings.scale))
    return sparse.csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)


def multilevel_cut(weights: sparse.csr_array, clusters: int, seed: int) -> list[np.ndarray]:
    """The rows' and the columns' clusters: coarsen, cluster, and refine on the way back."""
    rng = np.random.default_rng(seed)
    edges = sparse.block_array([[None, weights], [weights.T.tocsr(), None]], format="csr")
    graph = finest = Graph(edges, edges.sum(axis=1, dtype=float), np.ones(edges.shape[0]))
    # A coarser graph has nearly as many edges, so only the merges are kept, not the graphs.
    groups, merges = [np.arange(len(graph.sizes), dtype=np.int32)], []
    while len(graph.sizes) > COARSEST_PER_CLUSTER * clusters:
        merges.append(graph.matched(rng))
        groups.append(merges[-1][groups[-1]])
        graph = graph.merged(merges[-1])
    held, free = (graph.clustered(clusters, penalty, rng) for penalty in (PENALTY, 0))
    for merge, group in zip(merges[::-1], groups[-2::-1], strict=True):
        graph = finest.merged(group)
        held, free = (
            graph.refined(held.labels[merge], PENALTY),
            graph.refined(free.labels[merge], 0),
        )
    sizes = np.bincount(free.labels)
    apart = free.cost <= FAR_LOWER * held.cost and sizes.min() >= CRUMB * sizes.mean()
    return np.split((free if apart else held).labels, [weights.shape[0]])


class Cut(NamedTuple):
    """A cluster for each vertex, and their normalised cut plus any penalty."""

    labels: np.ndarray
    cost: float


class Graph(NamedTuple):
    """A vertex stands for `sizes` users and items. Their edges among themselves are its loop."""

    edges: sparse.csr_array
    degrees: np.ndarray
    sizes: np.ndarray

    def matched(self, rng: np.random.Generator) -> np.ndarray:
        """A group for each vertex: its own, or one shared with its partner."""
        count = len(self.sizes)
        partners, waiting = np.full(count, -1), np.full(count + 1, -1)
        graclus_kernel.match(*self._arrays, rng.permutation(count), partners, waiting)
        first = np.minimum(partners, np.arange(count))
        return np.unique(first, return_inverse=True)[1].astype(np.int32)

    def merged(self, groups: np.ndarray) -> Graph:
        vertices = np.arange(len(groups), dtype=np.int32)
        member = sparse.csr_array((np.ones(len(groups), np.float32), (vertices, groups)))
        edges = member.T.tocsr() @ (self.edges @ member)
        return Graph(edges, np.bincount(groups, self.degrees), np.bincount(groups, self.sizes))

    def clustered(self, clusters: int, penalty: float, rng: np.random.Generator) -> Cut:
        """The best of several random starts, each refined."""
        even = np.arange(len(self.sizes), dtype=np.int32) % min(clusters, len(self.sizes))
        starts = (self.refined(rng.permutation(even), penalty) for _ in range(STARTS))
        return min(starts, key=lambda cut: cut.cost)

    def refined(self, labels: np.ndarray, penalty: float) -> Cut:
        """Move vertices between clusters, in `labels` itself, until a pass gains little."""
        edges, volumes, members = self.merged(labels)
        inner, cost = edges.diagonal().astype(float), np.inf
        state = labels, inner, volumes, members
        limit, price = SLACK * members.mean(), penalty / members.sum()
        for _ in range(MAX_PASSES):
            links = np.zeros(len(members))
            graclus_kernel.move(*self._arrays, self.sizes, *state, limit, price, links)
            last, cost = cost, np.sum(1 - inner / volumes + price * (members - limit).clip(0))
            if last - cost < LEAST_GAIN * len(members):
                break
        return Cut(labels, cost)

    @property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.edges.indptr, self.edges.indices, self.edges.data, self.degrees
