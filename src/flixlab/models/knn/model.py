"""User and item nearest neighbours: one method, on the ratings matrix or on its transpose."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt
from scipy import sparse

from flixlab.data.ratings import Ratings
from flixlab.models.base import Model, Pairs, Side
from flixlab.models.centring import Centring, Normalisation, one_row, overall_spread
from flixlab.models.knn import kernel
from flixlab.models.knn.kernel import Ballots, Lines
from flixlab.models.knn.weights import Rule, Space
from flixlab.progress import track
from flixlab.threads import each

if TYPE_CHECKING:
    from optuna import Trial

Distance = Literal["euclidean", "manhattan", "minkowski", "mahalanobis", "cosine", "pearson"]

ROWS_PER_STEP = 1024
BLOCKS_PER_STEP = 64
WEIGHTS_PER_BLOCK = 1 << 21
# Ranking by items reads every item's neighbours, at 8 bytes each. Up to this many are kept,
# and the rest are found again for each block of users.
KEPT_WEIGHTS = 320_000_000

_UNSHRUNK = {"distance": "euclidean", "compare_raw": True, "min_overlap": 1, "shrinkage": 0}
LIKE_SURPRISE: dict[str, dict[str, Any]] = {
    name: {**_UNSHRUNK, "normalise": normalise, "damping": 0, "abstain": False, "neighbours": 40}
    for name, normalise in [
        ("KNNBasic", "none"),
        ("KNNWithMeans", "mean"),
        ("KNNWithZScore", "zscore"),
        ("KNNBaseline", "bias"),
    ]
}


class Index(NamedTuple):
    """The values that are compared, by row and by column, and those that are averaged."""

    rows: Space
    columns: Space
    votes: np.ndarray


@dataclass(kw_only=True, eq=False)
class Knn(Model):
    """r̂_xy = c_xy + s_x · Σ w_xn z_ny / (damping + Σ w_xn), where z = (r − c) / s.

    The sums run over the `neighbours` rows n of greatest weight that have a rating in column y.
    `normalise` sets the centre c and the spread s. A distance d over the shared columns gives
    w = 1 / (1 + d²); for cosine, and for Pearson (the cosine of bias residuals), w is the
    similarity. With m shared columns, w is multiplied by (m − 1) / (m − 1 + shrinkage).
    """

    neighbours: Annotated[int, Field(gt=0, le=1 << 24)] = 40
    distance: Distance = "pearson"
    normalise: Normalisation = "bias"
    weighted: bool = True
    shrinkage: NonNegativeFloat = 100
    damping: NonNegativeFloat = 0.25
    min_overlap: PositiveInt = 2
    compare_raw: bool = False
    minkowski_power: Annotated[int, Field(ge=1, le=8)] = 3
    profile_rank: PositiveInt = 10
    abstain: bool = True

    may_abstain: ClassVar[bool] = True
    by_user: ClassVar[bool]

    def _fit(self, ratings: Ratings, side: Side) -> None:
        for derived in ("_centring", "_index", "_ballots", "_kept_nearest"):
            self.__dict__.pop(derived, None)
        self.spread_ = overall_spread(ratings.values)
        self.axes_ = np.zeros((self._rows.shape[1], 0), np.float32)
        if self.distance == "mahalanobis":
            # scikit-learn is slow to load.
            from flixlab.models.clusters.profiles import whitened_axes

            compared = self._compared(self._rows, self._centring)
            self.axes_ = whitened_axes(compared, self.profile_rank, self.seed)

    def _predict(self, pairs: Pairs) -> np.ndarray:
        rows, columns = (pairs.users, pairs.items) if self.by_user else (pairs.items, pairs.users)
        order = np.argsort(rows, kind="stable")
        counts = np.bincount(rows)
        asked = np.flatnonzero(counts)
        starts = np.append(0, counts[asked].cumsum()).astype(np.uint64)
        members = columns[order].astype(np.uint32)
        averages = np.empty(len(rows), np.float32)
        for first in track(range(0, len(asked), ROWS_PER_STEP), "Finding neighbours"):
            bounds = starts[first : first + ROWS_PER_STEP + 1]
            span = slice(bounds[0], bounds[-1])
            lines = Lines(bounds - bounds[0], members[span], asked[first : first + ROWS_PER_STEP])
            averages[order[span]] = kernel.vote_on_pairs(
                *self._index, lines, self._rule, self._vote
            )
        return self._centring.restore(self._answered(averages), rows, columns)

    def _memory_needed(self, ratings: Ratings) -> int:
        return 28 * len(ratings)

    @classmethod
    def suggest(cls, trial: Trial) -> dict[str, Any]:
        return {
            "neighbours": trial.suggest_int("neighbours", 15, 300, log=True),
            "shrinkage": trial.suggest_float("shrinkage", 30, 1000, log=True),
            "damping": trial.suggest_float("damping", 0.02, 1, log=True),
        }

    @property
    def _rows(self) -> sparse.csr_array:
        return self.train_.by_user if self.by_user else self.train_.by_item

    @property
    def _rule(self) -> Rule:
        powers = {"manhattan": 1, "euclidean": 2, "minkowski": self.minkowski_power}
        by_profile = self.distance == "mahalanobis"
        return Rule(by_profile, powers.get(self.distance), self.min_overlap, float(self.shrinkage))

    @property
    def _vote(self) -> kernel.Vote:
        return kernel.Vote(self.neighbours, self.weighted, float(self.damping))

    @cached_property
    def _centring(self) -> Centring:
        if self.normalise == "bias":
            return Centring.by_biases(self.biases, by_user=self.by_user)
        return Centring.by_rows(self._rows, self.normalise, self.train_.mean, self.spread_)

    @cached_property
    def _index(self) -> Index:
        columns = self.train_.by_item if self.by_user else self.train_.by_user
        rows = self._space(self._compared(self._rows, self._centring))
        compared = self._compared(columns, self._centring, transposed=True)
        same = (self.distance, self.normalise) == ("pearson", "bias")
        votes = compared if same else self._centring.deviations(columns, transposed=True)
        return Index(rows, Space(*Lines.of(compared), rows.profiles), votes.data)

    def _compared(
        self,
        ratings: sparse.csr_array,
        centring: Centring,
        residuals: Centring | None = None,
        *,
        transposed: bool = False,
    ) -> sparse.csr_array:
        """The values that distances are measured on. A newcomer brings their own `residuals`."""
        if self.distance == "pearson":
            centring = residuals or Centring.by_biases(self.biases, by_user=self.by_user)
        elif self.compare_raw or self.normalise == "none":
            return ratings
        return centring.deviations(ratings, transposed=transposed)

    def _space(self, compared: sparse.csr_array) -> Space:
        return Space(*Lines.of(compared), np.ascontiguousarray((compared @ self.axes_).T))

    def _weights(self, rows: np.ndarray) -> np.ndarray:
        """Every row's weight for each of `rows`. No row is its own neighbour."""
        index = self._index
        weights = kernel.weigh_rows(index.rows, rows.astype(np.int64), index.columns, self._rule)
        weights[np.arange(len(rows)), rows] = 0
        return weights

    def _blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        """`rows` in blocks whose weights stay in cache while they are sorted."""
        step = kernel.WEIGHTS_PER_SORT // self._rows.shape[0] + 1
        return np.split(rows, range(step, len(rows), step))

    def _nearest(self, rows: np.ndarray) -> Lines:
        return kernel.nearest_first(self._weights(rows))

    def _poll(self, nearest: Lines, ballots: Ballots) -> np.ndarray:
        return self._answered(kernel.vote_on_columns(nearest, ballots, self._vote))

    def _answered(self, averages: np.ndarray) -> np.ndarray:
        return averages if self.abstain else np.nan_to_num(averages)


@dataclass(kw_only=True, eq=False)
class UserKnn(Knn):
    """`Knn` among users: what did the people most like you make of this film?"""

    by_user: ClassVar[bool] = True
    # The work is Σ (raters of a film)², which grows with the square of the number of users.
    max_study_ratings: ClassVar[int | None] = 1_100_000

    def _scores(self, users: np.ndarray) -> np.ndarray:
        _ = self._index, self._ballots  # Built here, or else each thread would build them.
        items = np.arange(self.train_.n_items)

        def score(rows: np.ndarray) -> np.ndarray:
            averages = self._poll(self._nearest(rows), self._ballots)
            return self._centring.restore(averages, rows[:, None], items).astype(np.float32)

        return np.vstack(each(score, self._blocks(users)))

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        if not len(items):
            return self.biases.scores_for(items, values)
        history = one_row(items, values, self.train_.n_items)
        centring = Centring.for_newcomer(history, self.normalise, self.biases, self.spread_)
        residuals = Centring.for_newcomer(history, "bias", self.biases, self.spread_)
        newcomer, only = self._space(self._compared(history, centring, residuals)), np.zeros(1, int)
        weights = kernel.weigh_rows(newcomer, only, self._index.columns, self._rule)
        averages = self._poll(kernel.nearest_first(weights), self._ballots)[0]
        return centring.restore(averages, only, np.arange(self.train_.n_items))

    @cached_property
    def _ballots(self) -> Ballots:
        return Ballots.of(self._centring.deviations(self.train_.by_item, transposed=True))


@dataclass(kw_only=True, eq=False)
class ItemKnn(Knn):
    """`Knn` among items: what did you make of the films most like this one?"""

    by_user: ClassVar[bool] = False
    # Each block of users takes a pass over all the neighbours of all items.
    _scores_per_block: ClassVar[int] = 1 << 25

    def _scores(self, users: np.ndarray) -> np.ndarray:
        return self._score(self.train_.by_user[users], self._centring.column[users])

    def _scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        offset = self.biases.offset_for(items, values) if self.normalise == "bias" else 0.0
        return self._score(one_row(items, values, self.train_.n_items), np.array([offset]))[0]

    def _score(self, histories: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
        """Users × items scores, from those users' ratings and their own part of the centre."""
        count, size = histories.shape
        centring = self._centring._replace(column=offsets)
        votes = centring.deviations(histories, transposed=True)
        rated = np.flatnonzero(np.bincount(votes.indices))
        few = count == 1 or len(rated) * size <= WEIGHTS_PER_BLOCK
        ballots = Ballots.of(votes[:, rated] if few else votes)
        blocks = self._blocks(np.arange(size))
        # Weights are symmetric, so the rated items' rows hold all that is needed.
        weights = self._weights(rated) if few else None
        kept = [] if few else self._kept_nearest
        scores, users = np.empty((count, size), np.float32), np.arange(count)

        def fill(block: int) -> None:
            items = blocks[block]
            span = slice(items[0], items[-1] + 1)
            if weights is not None:
                nearest = kernel.nearest_first(np.ascontiguousarray(weights[:, span].T))
            else:
                nearest = kept[block] if block < len(kept) else self._nearest(items)
            averages = self._poll(nearest, ballots)
            scores[:, span] = centring.restore(averages, items[:, None], users).T

        each(fill, range(len(blocks)))
        return scores

    @cached_property
    def _kept_nearest(self) -> list[Lines]:
        """The neighbours in as many of the first blocks of items as there is room for."""
        _ = self._index  # Built here, or else each thread would build it.
        blocks, kept, room = self._blocks(np.arange(self.train_.n_items)), [], KEPT_WEIGHTS
        for first in track(range(0, len(blocks), BLOCKS_PER_STEP), "Finding neighbours"):
            if room <= 0:
                break
            found = each(self._nearest, blocks[first : first + BLOCKS_PER_STEP])
            kept += found
            room -= sum(len(lines.members) for lines in found)
        return kept
