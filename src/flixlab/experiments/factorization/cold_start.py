"""Error against the number of known ratings.

Users with few ratings differ from the rest in other ways too. So well-known users, or items, have
their training ratings taken away, and are scored on the same held-out ratings at every step.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.evaluation import intervals
from flixlab.evaluation.parallel import run_jobs
from flixlab.evaluation.scoring import Holdout, Settings
from flixlab.reporting import charts

KNOWN = (0, 1, 2, 5, 10, 20)
CHOSEN_SHARE = 1 / 3
LEAST_ELIGIBLE = 15


@dataclass(frozen=True)
class ColdStart:
    holdout: Holdout
    side: Literal["user", "item"]
    settings: Settings
    seed: int = 0

    @cached_property
    def steps(self) -> list[int]:
        """As many of KNOWN as enough users, or items, have ratings for."""
        steps = [known for known in KNOWN if len(self._eligible(known)) >= LEAST_ELIGIBLE]
        if len(steps) < 2:
            raise CannotAnswer(f"Too few {self.side}s have both training and validation ratings.")
        return steps

    @cached_property
    def chosen(self) -> np.ndarray:
        eligible = np.random.default_rng(self.seed).permutation(self._eligible(self.steps[-1]))
        return eligible[: round(len(eligible) * CHOSEN_SHARE)]

    @cached_property
    def scored(self) -> Ratings:
        held_out = self.holdout.held_out
        return held_out.take(np.isin(self._owners(held_out), self.chosen))

    def training(self, known: int) -> Ratings:
        """The training ratings, less all but `known` of each chosen user's or item's."""
        return self.holdout.train.take(self._turns < known)

    @cached_property
    def predictions(self) -> dict[tuple[str, int], np.ndarray]:
        jobs = [(model, known) for model in ("sgd_mf", "bias") for known in self.steps]
        return dict(zip(jobs, run_jobs(self._predict, jobs), strict=True))

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"model": model, "known_ratings": known}
            | intervals.rmse_interval(self.scored, predicted).columns("rmse")
            for (model, known), predicted in self.predictions.items()
        )

    @cached_property
    def gain(self) -> intervals.Estimate:
        """sgd_mf's RMSE at the last step less that with no rating known."""
        first, last = (self.predictions["sgd_mf", known] for known in (0, self.steps[-1]))
        return intervals.rmse_difference(self.scored, last, first)

    def figure(self) -> Figure:
        moves = self.gain.compares("lowers", "raises", "does not clearly change")
        return charts.lines(
            self.table,
            "known_ratings",
            "rmse",
            "model",
            title=f"Knowing {self.steps[-1]} of a new {self.side}'s ratings {moves} sgd_mf's RMSE "
            f"({self.gain.value:+.3f})",
            xlabel=f"Known ratings of each of {len(self.chosen):,} {self.side}s",
            ylabel="Validation RMSE (rating points)",
        )

    def reading(self) -> str:
        last = self.steps[-1]
        factors, offsets = (self.predictions[model, last] for model in ("sgd_mf", "bias"))
        gap = intervals.rmse_difference(self.scored, factors, offsets)
        return (
            f"Going from no known rating of a new {self.side} to {last} changes sgd_mf's RMSE by "
            f"{self.gain:+.3f}. At that point sgd_mf is "
            f"{gap.compares('ahead of', 'behind', 'not clearly apart from')} the biases alone: "
            f"{gap:+.3f}."
        )

    @cached_property
    def _turns(self) -> np.ndarray:
        """For each training rating, its turn to become known; -1 if it always is."""
        owners = self._owners(self.holdout.train)
        rows = np.random.default_rng(self.seed).permutation(
            np.flatnonzero(np.isin(owners, self.chosen))
        )
        turns = np.full(len(owners), -1, np.int32)
        turns[rows] = pd.Series(rows).groupby(owners[rows]).cumcount()
        return turns

    def _predict(self, job: tuple[str, int]) -> np.ndarray:
        model, known = job
        settings = self.settings if model == "sgd_mf" else {}
        return Holdout(self.training(known), self.scored).predict(model, settings)

    def _owners(self, ratings: Ratings) -> np.ndarray:
        return ratings.users if self.side == "user" else ratings.items

    def _eligible(self, known: int) -> np.ndarray:
        train, held_out = (
            part.user_counts if self.side == "user" else part.item_counts
            for part in (self.holdout.train, self.holdout.held_out)
        )
        return np.flatnonzero((train >= known) & (held_out > 0))
