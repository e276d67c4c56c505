"""How good a list is for someone new, against the number of ratings that they give."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import mean_interval
from flixlab.evaluation.parallel import run_jobs
from flixlab.evaluation.ranking import liked_from, list_metrics
from flixlab.experiments.personal.advice import LEVEL
from flixlab.experiments.personal.picker import Picker
from flixlab.models.registry import create_model

if TYPE_CHECKING:
    from flixlab.models.bayes.model import BayesMf

# From the simplest up: of equal scores, the earlier is chosen.
RANKERS = ["popularity", "ease", "ials", "rank_blend"]
# Each group of newcomers is at most this share of the users, to leave most for training.
GROUP_SHARE = 0.15
MIN_GROUP = 5


class Newcomer(NamedTuple):
    """Frames of item, rating: what the person tells us, in random order, and all the rest."""

    told: pd.DataFrame
    hidden: pd.DataFrame


@dataclass(frozen=True)
class Trial:
    """Two groups of users who are missing from `train` altogether."""

    train: Ratings
    validation: list[Newcomer]
    test: list[Newcomer]
    known_ratings: list[int]

    @classmethod
    def draw(cls, ratings: Ratings, known_ratings: list[int], users: int, seed: int = 0) -> Trial:
        """Hold out users who have more ratings than are told, one of them a liked one.

        The largest counts in `known_ratings` are left out if too few users have that many.
        """
        rng = np.random.default_rng(seed)
        rows = rng.permutation(len(ratings))
        frame = ratings.take(rows).to_frame()[["item", "rating"]].assign(user=ratings.users[rows])
        place = frame.groupby("user").cumcount()
        liked = frame["rating"] >= liked_from(ratings.scale)
        limit = min(users, int(GROUP_SHARE * np.count_nonzero(ratings.user_counts)))
        counts = sorted(set(known_ratings))
        while counts:
            able = np.unique(frame["user"][liked & (place >= counts[-1])])
            size = min(limit, len(able) // 3)
            if size >= min(MIN_GROUP, users):
                break
            counts.pop()
        else:
            raise CannotAnswer("Too few users have enough ratings to be held out as newcomers.")
        chosen = rng.permutation(able)[: 2 * size]
        own = dict(iter(frame[frame["user"].isin(chosen)].groupby("user")))
        people = [Newcomer(own[user][: counts[-1]], own[user][counts[-1] :]) for user in chosen]
        train = ratings.take(~np.isin(ratings.users, chosen))
        return cls(train, people[:size], people[size:], counts)

    def ndcg(self, picker: Picker, people: list[Newcomer], length: int = 10) -> list[pd.DataFrame]:
        """People × known ratings, for each of the picker's orders.

        No film that a person could have told is listed, so all counts face the same task.
        """
        items = picker.model.train_.item_ids
        hidden = pd.concat([person.hidden for person in people])
        liked = hidden[hidden["rating"] >= liked_from(self.train.scale)]
        lists: dict[tuple[int, int], list[tuple]] = defaultdict(list)
        for told, _ in people:
            user, untold = told["user"].iloc[0], ~items.isin(told["item"])
            for count in self.known_ratings:
                for way, order in enumerate(picker.orders(told[:count], length + len(told))):
                    listed = items[order[untold[order]][:length]]
                    lists[way, count] += [(user, *entry) for entry in enumerate(listed, 1)]

        def measure(rows: list[tuple]) -> pd.Series:
            frame = pd.DataFrame(rows, columns=["user", "rank", "item"])
            return list_metrics(frame, liked, length)["ndcg"]

        return [
            pd.DataFrame({count: measure(lists[way, count]) for count in self.known_ratings})
            for way in range(2)
        ]


class Lists(NamedTuple):
    """Each model's nDCG as people × known ratings, by group. `alone` ignores popularity."""

    validation: dict[str, pd.DataFrame]
    test: dict[str, pd.DataFrame]
    test_alone: dict[str, pd.DataFrame]

    @property
    def chosen(self) -> str:
        """The model with the best mean over the validation users and the counts."""
        return max(
            self.validation, key=lambda name: self.validation[name].to_numpy().mean().round(6)
        )

    def choice(self) -> pd.DataFrame:
        rows = [
            {"model": name, **mean_interval(scores.mean(axis=1)).columns("ndcg")}
            for name, scores in self.validation.items()
        ]
        return pd.DataFrame(rows)

    def curves(self) -> pd.DataFrame:
        """Test nDCG by model and count, with the chosen model alone as one more."""
        shown = {self.chosen: self.test[self.chosen]} | self.test
        if self.chosen != "popularity":
            shown[f"{self.chosen} alone"] = self.test_alone[self.chosen]
        rows = [
            {"model": name, "known_ratings": count, **mean_interval(scores[count]).columns("ndcg")}
            for name, scores in shown.items()
            for count in scores
        ]
        return pd.DataFrame(rows)

    def gains(self) -> pd.DataFrame:
        """The chosen model's test nDCG less that of popularity, paired, for each count."""
        gain = self.test[self.chosen] - self.test["popularity"]
        rows = [
            {"known_ratings": count, **mean_interval(gain[count]).columns("gain")} for count in gain
        ]
        return pd.DataFrame(rows)


def compare_lists(trial: Trial, settings: dict[str, dict[str, Any]], length: int = 10) -> Lists:
    """Fit each model in `settings` without the newcomers, and fold both groups in."""
    scores = run_jobs(_both_groups, settings.items(), trial, length)
    return Lists(*(dict(zip(settings, group, strict=True)) for group in zip(*scores, strict=True)))


def _both_groups(trial: Trial, length: int, job: tuple[str, dict[str, Any]]) -> list[pd.DataFrame]:
    picker = Picker(create_model(job[0], **job[1]).fit(trial.train))
    validation, _ = trial.ndcg(picker, trial.validation, length)
    return [validation, *trial.ndcg(picker, trial.test, length)]


def check_predictions(trial: Trial, rater: BayesMf) -> pd.DataFrame:
    """For the test users' hidden ratings: the error, and the share that the interval holds."""
    rows = []
    for count in trial.known_ratings:
        means = []
        for told, hidden in trial.test:
            predicted, low, high = (
                rater.interval_for(told[:count], hidden["item"], LEVEL).to_numpy().T
            )
            actual = hidden["rating"].to_numpy()
            inside = (low <= actual) & (actual <= high)
            means.append([np.abs(predicted - actual).mean(), (high - low).mean(), inside.mean()])
        error, width, held = np.transpose(means)
        row = {"known_ratings": count, "mae": error.mean(), "width": width.mean()}
        rows.append(row | mean_interval(held).columns("coverage"))
    return pd.DataFrame(rows)
