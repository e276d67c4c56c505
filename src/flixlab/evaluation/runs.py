"""One model's answers on one split, and what they score."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from flixlab.data import ids
from flixlab.data.ratings import Ratings
from flixlab.evaluation.metrics import DISLIKED, ERROR_POWERS, Metric, residuals
from flixlab.evaluation.ranking import liked_pairs, list_metrics
from flixlab.models.base import Model


@dataclass(frozen=True, repr=False)
class Run:
    """`predictions` follow the split's test ratings. `lists` hold user, rank, item for `judged`.

    `fallback` marks the predictions that the biases made, and `list_fallbacks` counts the users
    who got the list for nobody in particular. `losses` are those of its tuning trials. A run with
    `max_ratings` saw a sample of the users, and is never paired with another.
    """

    predictions: np.ndarray | None = None
    fallback: np.ndarray | None = None
    lists: pd.DataFrame | None = None
    judged: pd.Index | None = None
    list_fallbacks: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    losses: list[float] = field(default_factory=list)
    at_edge: list[str] = field(default_factory=list)
    caveat: str = ""
    max_ratings: int | None = None
    cost: dict[str, float] = field(default_factory=dict)
    model: Model | None = None
    _by_user: dict[Any, pd.DataFrame] = field(default_factory=dict, init=False)

    def answers(self, metric: Metric) -> bool:
        return (self.lists if metric.length else self.predictions) is not None

    def sums(self, metric: Metric, test: Ratings, rows: np.ndarray | None = None) -> pd.DataFrame:
        """Each user's `total` and `count` for the metric, on `rows` of the test ratings or all."""
        if metric.length:
            return self._list_sums(metric.name, metric.length, test, rows)
        assert self.predictions is not None
        rows = np.ones(len(test), bool) if rows is None else rows
        losses = np.abs(residuals(test.values, self.predictions)) ** ERROR_POWERS[metric.name]
        columns = {"total": losses * rows, "count": rows}
        sums = {name: np.bincount(test.users, each, test.n_users) for name, each in columns.items()}
        return pd.DataFrame(sums, index=test.user_ids)

    def _list_sums(
        self, name: str, length: int, test: Ratings, rows: np.ndarray | None
    ) -> pd.DataFrame:
        judged = test.user_ids.isin(self.judged)[test.users]
        rows = judged if rows is None else rows & judged
        hits = rows & (test.values >= test.liked_from)
        if not hits.any():
            return pd.DataFrame({"total": [], "count": []})
        # One pass over the lists gives all of their metrics, and a leaderboard asks for each.
        if (key := (test, length, np.packbits(hits).tobytes())) not in self._by_user:
            self._by_user[key] = list_metrics(self.lists, liked_pairs(test.take(hits)), length)
        by_user = self._by_user[key]
        if name != DISLIKED:
            return pd.DataFrame({"total": by_user[name], "count": 1})
        total = np.zeros(len(by_user))
        if len(low := test.take(rows & (test.values <= test.disliked_to))):
            found = list_metrics(self.lists, low.to_frame(), length)["hit_rate"]
            total = np.append(found, 0)[ids.lookup(found.index, by_user.index)]
        return pd.DataFrame({"total": total, "count": 1}, index=by_user.index)
