"""Users who are held out whole, to see how a model serves someone new."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.evaluation.ranking import list_metrics
from flixlab.personal.picker import Picker

if TYPE_CHECKING:
    from flixlab.models.bayes.model import BayesMf

# Each group of newcomers is at most this share of the users, to leave most for training.
GROUP_SHARE = 0.15
MIN_GROUP = 5
LATEST_SHARE = 0.2


@dataclass(frozen=True)
class Newcomers:
    """Users who tell a model each of `counts` of their ratings; the rest of theirs are `hidden`.

    `told` and `hidden` are frames of user, item, rating, liked[, timestamp]. A user is a number,
    not their id.
    """

    told: pd.DataFrame
    hidden: pd.DataFrame
    counts: list[int]

    def __len__(self) -> int:
        return self.told["user"].nunique()

    @classmethod
    def hold_out(
        cls, ratings: Ratings, counts: list[int], users: int, seed: int = 0
    ) -> tuple[Ratings, Newcomers, Newcomers]:
        """The ratings to train on, and two groups of up to `users` who are not among them.

        A newcomer has more ratings than they tell, one of them a liked one. The largest `counts`
        are left out if too few users have that many.
        """
        rng = np.random.default_rng(seed)
        rows = rng.permutation(len(ratings))
        frame = ratings.take(rows).to_frame()
        frame = frame.assign(
            user=ratings.users[rows], liked=ratings.values[rows] >= ratings.liked_from
        )
        place = frame.groupby("user").cumcount()
        limit = min(users, int(GROUP_SHARE * np.count_nonzero(ratings.user_counts)))
        counts = sorted(set(counts))
        while counts:
            able = np.unique(frame["user"][frame["liked"] & (place >= counts[-1])])
            size = min(limit, len(able) // 3)
            if size >= min(MIN_GROUP, users):
                break
            counts.pop()
        else:
            raise CannotAnswer("Too few users have enough ratings to be held out as newcomers.")
        chosen = rng.permutation(able)[: 2 * size]
        is_told = place < counts[-1]
        first, second = (
            cls(frame[own & is_told], frame[own & ~is_told], counts)
            for own in map(frame["user"].isin, (chosen[:size], chosen[size:]))
        )
        return ratings.take(~np.isin(ratings.users, chosen)), first, second

    def in_order(self) -> Newcomers:
        """Those who rated on several days tell their past, by days, and hide its last fifth."""
        frame = pd.concat([self.told, self.hidden])
        if "timestamp" not in frame:
            raise CannotAnswer("These ratings have no dates.")
        frame = frame.sort_values("timestamp", kind="stable", na_position="first")
        frame["timestamp"] = frame["timestamp"].dt.floor("D")
        own = frame.groupby("user")
        is_hidden = own.cumcount(ascending=False) < LATEST_SHARE * own["item"].transform("size")
        days = frame[~is_hidden].groupby("user")["timestamp"].nunique()
        fit = days.index[days > 1].intersection(frame["user"][is_hidden & frame["liked"]])
        if len(fit) < MIN_GROUP:
            raise CannotAnswer("Too few newcomers rated on several days and liked a later film.")
        frame = frame[frame["user"].isin(fit)]
        is_hidden = is_hidden[frame.index]
        return Newcomers(frame[~is_hidden], frame[is_hidden], [len(frame)])

    def ndcg(self, picker: Picker, length: int = 10) -> pd.DataFrame:
        """Users × counts: the nDCG of the picker's list, against the hidden films that are liked.

        No film that a person could have told is listed, so all counts face the same task.
        """
        items, liked = picker.model.train_.item_ids, self.hidden[self.hidden["liked"]]
        rows = []
        for user, told in self.told.groupby("user"):
            untold = ~items.isin(told["item"])
            for count in self.counts:
                order = picker.order(told.iloc[:count], length + len(told))
                codes = order[untold[order]][:length].tolist()
                rows += [(count, user, rank, code) for rank, code in enumerate(codes, 1)]
        lists = pd.DataFrame(rows, columns=["count", "user", "rank", "item"])
        lists["item"] = items[lists["item"]]
        scores = {n: list_metrics(lists[lists["count"] == n], liked, length) for n in self.counts}
        return pd.DataFrame({count: scores[count]["ndcg"] for count in scores})

    def predictions(self, rater: BayesMf, count: int, level: float = 0.8) -> pd.DataFrame:
        """Each hidden rating, by user, with its prediction, low and high from `count` told ones."""
        groups = zip(self.told.groupby("user"), self.hidden.groupby("user"), strict=True)
        return pd.concat(
            rater.interval_for(told[:count], hidden["item"], level)
            .set_axis(hidden["user"])
            .assign(rating=hidden["rating"].to_numpy())
            for (_, told), (_, hidden) in groups
        )
