"""The bias estimate: a model of its own, every model's fallback, and the start of several."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from flixlab.data.ratings import Ratings
from flixlab.models.compiled import kernel


@dataclass(frozen=True)
class Biases:
    """r̂ = mean + user offset + item offset, each offset shrunk towards zero."""

    mean: float
    user: np.ndarray
    item: np.ndarray
    user_shrinkage: float

    @classmethod
    def fit(
        cls,
        ratings: Ratings,
        user_shrinkage: float = 15,
        item_shrinkage: float = 10,
        epochs: int = 10,
    ) -> Biases:
        """Alternating least squares, after Koren; the defaults are Surprise's."""
        user, item = np.zeros(ratings.n_users), np.zeros(ratings.n_items)
        user_weight = np.maximum(ratings.user_counts + user_shrinkage, 1)
        item_weight = np.maximum(ratings.item_counts + item_shrinkage, 1)
        user_total, item_total = np.zeros_like(user), np.zeros_like(item)
        users, items = ratings.users, ratings.items
        _add_up(users, items, ratings.values, ratings.mean, user_total, item_total)
        for _ in range(epochs):
            _subtract(item := item_total.copy(), items, users, user)
            item /= item_weight
            _subtract(user := user_total.copy(), users, items, item)
            user /= user_weight
        return cls(ratings.mean, user.astype(np.float32), item.astype(np.float32), user_shrinkage)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The estimate for pairs of codes. An unknown code, -1, has no offset."""
        user = np.where(users >= 0, self.user[users], 0)
        return self.mean + user + np.where(items >= 0, self.item[items], 0)

    def offset_for(self, items: np.ndarray, values: np.ndarray) -> float:
        """The user offset of someone new who gave `values` to `items`."""
        total = float(np.sum(values - self.mean - self.item[items]))
        return total / max(len(items) + self.user_shrinkage, 1)

    def scores_for(self, items: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Every item's estimate for someone new."""
        return self.mean + self.offset_for(items, values) + self.item


@kernel()
def _add_up(
    users: np.ndarray,
    items: np.ndarray,
    values: np.ndarray,
    mean: float,
    by_user: np.ndarray,
    by_item: np.ndarray,
) -> None:
    for row in range(len(values)):
        by_user[users[row]] += values[row] - mean
        by_item[items[row]] += values[row] - mean


@kernel()
def _subtract(
    totals: np.ndarray, groups: np.ndarray, others: np.ndarray, offsets: np.ndarray
) -> None:
    if not len(groups):
        return
    # Files are often sorted by a group. Its running total then stays in a register.
    group = np.uint32(groups[0])
    total = totals[group]
    for row in range(len(groups)):
        if groups[row] != group:
            totals[group], group = total, np.uint32(groups[row])
            total = totals[group]
        total -= offsets[np.uint32(others[row])]
    totals[group] = total
