"""`Chapter`: a notebook's hold on its study's settings, data and outputs."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from flixlab.data.splits import Split
from flixlab.errors import CannotAnswer, FlixlabError
from flixlab.evaluation import parallel
from flixlab.evaluation.contest import Contest
from flixlab.evaluation.entry import Entry
from flixlab.evaluation.leaderboard import describe_entry
from flixlab.study.inputs import Inputs
from flixlab.study.own_models import load_own_models
from flixlab.study.page import Page
from flixlab.study.paths import PUBLISH, StudyPaths, find_root
from flixlab.study.settings import load_settings


class Chapter(Page):
    """Under the pipeline a chapter writes to reports/; in Jupyter, to data/scratch/."""

    def __init__(self, name: str, study: str | None = None) -> None:
        root = find_root()
        self.settings = load_settings(root)
        self.paths = StudyPaths(root, self.settings.study_name(study))
        self.study = self.settings.studies[self.paths.study]
        self.seed = self.settings.seed
        published = PUBLISH in os.environ
        super().__init__(
            name, self.paths.reports if published else self.paths.scratch, published=published
        )
        self.work = (self.paths.processed if published else self.paths.scratch) / name
        self.work.mkdir(parents=True, exist_ok=True)
        if published:
            self._inputs = Inputs.load(self.paths.prepared)
        else:
            self._inputs = Inputs.prepare(root, self.settings, self.paths.study)
        self.split = self._inputs.split
        self.ratings = self.split.ratings
        self.catalogue = self._inputs.catalogue
        self.listing = self._inputs.listing or self.catalogue
        self.users = self._inputs.users
        self.contest = Contest(
            self.split,
            self._inputs.date_split,
            self.catalogue,
            self.users,
            self.settings.lists.length,
            self.settings.lists.users,
            self.seed,
        )
        if self.settings.scheduler:
            self._cluster = parallel.connect(self.settings.scheduler)

    @property
    def data_name(self) -> str:
        """The ratings in a few words, for the claims ledger."""
        return f"{self.paths.study}, {len(self.ratings):,} ratings"

    @cached_property
    def sample(self) -> Split:
        """The split for side experiments. If it is only a sample of users, the notebook says so."""
        sample = self.contest.sample.split
        if sample is not self.split:
            self.say(
                "The experiments in this chapter run on a random sample of "
                f"{np.count_nonzero(sample.ratings.user_counts):,} of the {self.ratings.n_users:,} "
                f"users, with {len(sample.ratings):,} ratings.",
                "unanswered",
            )
        return sample

    @property
    def shows(self) -> pd.DataFrame:
        if self._inputs.shows is None:
            raise CannotAnswer("This study has no table of shows; the netflix study does.")
        return self._inputs.shows

    @property
    def engagement(self) -> pd.DataFrame:
        if self._inputs.engagement is None:
            raise CannotAnswer("This study has no viewing hours; the netflix study does.")
        return self._inputs.engagement

    def enter(self, name: str, trials: int | None = None, **fixed: Any) -> Entry:
        """Tune a model, score it on the test ratings, and save it for the comparison.

        Settings given here, or under `models` in params.yaml, are not tuned. `trials` can lower
        the study's budget.
        """
        return self._keep(self.contest.enter(name, name, *self._terms(name, trials, fixed)))

    def start(self, name: str, trials: int | None = None, **fixed: Any) -> Callable[[], Entry]:
        """Begin `enter` in another process, for a slow model that uses one core.

        Call the result to wait for the entry, and to save it.
        """
        finish = self.contest.start(name, name, *self._terms(name, trials, fixed))
        return lambda: self._keep(finish())

    def enter_own_models(self) -> None:
        own = load_own_models(self.paths.root, self.settings)
        if not own:
            self.say("This study has no models under own_models in params.yaml.")
        for name, (model, fixed) in own.items():
            with self.optional():
                self._keep(self.contest.enter(name, model, self.study.trials, fixed))

    def entries(self) -> list[Entry]:
        """Every model's results, as the pipeline saved them."""
        found = sorted(self.paths.processed.glob("*/entries/*/entry.json"))
        if not found:
            raise FlixlabError(f"No model has saved its results yet. Run: {self.paths.command}")
        entries = [Entry.load(path.parent) for path in found]
        for entry in entries:
            if entry.fingerprint != self.split.fingerprint:
                raise FlixlabError(
                    f"The saved results of {entry.name} come from a different split. "
                    f"Run: {self.paths.command}"
                )
        return entries

    def _terms(
        self, name: str, trials: int | None, fixed: dict[str, Any]
    ) -> tuple[int, dict[str, Any]]:
        budget = self.study.trials if trials is None else min(trials, self.study.trials)
        return budget, fixed | self.settings.models.get(name, {})

    def _keep(self, entry: Entry) -> Entry:
        entry.save(self.work / "entries" / entry.name)
        self.keep_row("model_cost", entry.name, {"model": entry.name, **entry.cost})
        self.say(describe_entry(entry, self.contest))
        return entry
