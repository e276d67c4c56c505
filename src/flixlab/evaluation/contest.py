"""The one protocol under which every model is tuned, fitted and scored."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.filters import users_within
from flixlab.data.ratings import Ratings
from flixlab.data.splits import Split
from flixlab.errors import CannotAnswer
from flixlab.evaluation.background import start_job
from flixlab.evaluation.cost import Meter
from flixlab.evaluation.entry import Entry
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.ranking import liked_pairs, list_metrics
from flixlab.evaluation.scoring import Holdout
from flixlab.evaluation.tuning import Tuning, tune
from flixlab.models.base import Model
from flixlab.models.registry import ModelKind, model_class

# Past this size, tuning and side experiments run on a sample of users.
SAMPLE_RATINGS = 1_100_000
TUNING_RATINGS = 30_000
WARM_UP_RATINGS = 300


@dataclass(frozen=True)
class Contest:
    """A split, the same ratings cut at one date if they have dates, and the rules for lists."""

    split: Split
    date_split: Split | None = None
    catalogue: Catalogue | None = None
    users: pd.DataFrame | None = None
    list_length: int = 10
    ranked_users: int = 1000
    seed: int = 0

    @property
    def validation(self) -> Holdout:
        return Holdout(self.split.train, self.split.validation, self.catalogue, self.users)

    @property
    def test(self) -> Holdout:
        return Holdout(self.split.known, self.split.test, self.catalogue, self.users)

    @cached_property
    def sample(self) -> Contest:
        return self.within(SAMPLE_RATINGS)

    def within(self, max_ratings: int | None) -> Contest:
        """This contest itself if it is small enough, and else that of a seeded sample of users."""
        ratings = self.split.ratings
        if max_ratings is None or len(ratings) <= max_ratings:
            return self
        rows = users_within(ratings, max_ratings, self.seed)[ratings.users]
        dated = self.date_split and self.date_split.take(rows)
        return replace(self, split=self.split.take(rows), date_split=dated)

    def liked(self, held_out: Ratings) -> pd.DataFrame:
        """The pairs that lists should find. Every model is asked about the same users."""
        return liked_pairs(held_out, self.ranked_users, self.seed)

    def tune(self, kind: ModelKind, trials: int, fixed: dict[str, Any]) -> Tuning:
        """Minimise validation RMSE; for a model that only ranks, maximise validation nDCG."""
        model = model_class(kind)
        holdout = self.sample.validation
        if model.predicts_ratings:
            held_out = holdout.held_out
            scored = held_out.take(
                users_within(held_out, TUNING_RATINGS, self.seed)[held_out.users]
            )
            loss = partial(_rating_loss, replace(holdout, held_out=scored), kind)
        else:
            loss = partial(
                _list_loss, holdout, self.liked(holdout.held_out), self.list_length, kind
            )
        return tune(model, loss, trials, fixed, self.seed)

    def enter(self, name: str, kind: ModelKind, trials: int, fixed: dict[str, Any]) -> Entry:
        """Tune on validation data, fit again with it, and predict the test ratings."""
        return self._job(name, kind, trials, fixed)()

    def start(
        self, name: str, kind: ModelKind, trials: int, fixed: dict[str, Any]
    ) -> Callable[[], Entry]:
        """Begin `enter` in another process. Call the result to wait for the entry."""
        return start_job(self._job(name, kind, trials, fixed))

    def _job(
        self, name: str, kind: ModelKind, trials: int, fixed: dict[str, Any]
    ) -> Callable[[], Entry]:
        """The work of `enter`, holding no more ratings than the model will see."""
        limit = model_class(kind).max_study_ratings
        arena = self.within(limit)
        return partial(
            arena._compete,
            kind,
            trials,
            {"seed": self.seed} | fixed,
            name=name,
            fingerprint=self.split.fingerprint,
            max_ratings=None if arena is self else limit,
        )

    def _compete(self, kind: ModelKind, trials: int, fixed: dict[str, Any], **labels: Any) -> Entry:
        settings, trials_run = self.tune(kind, trials, fixed)
        self._warm_up(kind, fixed)
        with Meter() as fitting:
            fitted = self.test.fit(kind, settings)
        with Meter() as predicting:
            predictions = _predictions(fitted, self.split.test)
        with Meter() as listing:
            lists = self._lists(fitted)
        meters = {"fit": fitting, "predict": predicting, "recommend": listing}
        return Entry(
            **labels,
            settings=fitted.settings,
            trials=trials_run,
            predictions=predictions,
            dated_predictions=self._predict_after_date(kind, settings),
            lists=lists,
            cost={f"{step}_seconds": meter.seconds for step, meter in meters.items()}
            | {"peak_mb": max(meter.peak_mb for meter in meters.values())},
            model=fitted,
        )

    def _warm_up(self, kind: ModelKind, settings: dict[str, Any]) -> None:
        """Load or compile the kernels, so that the cost is that of the work."""
        few = self.split.known.take(slice(WARM_UP_RATINGS))
        with suppress(CannotAnswer):
            fitted = replace(self.test, train=few).fit(kind, settings)
            _predictions(fitted, few)
            fitted.recommend(fitted.train_.user_ids[:1])

    def _lists(self, fitted: Model) -> pd.DataFrame | None:
        with suppress(CannotAnswer):
            return fitted.recommend(self.liked(self.split.test)["user"].unique(), self.list_length)
        return None

    def _predict_after_date(self, kind: ModelKind, settings: dict[str, Any]) -> pd.DataFrame | None:
        model = model_class(kind)
        if self.date_split is None or model.slow or not model.predicts_ratings:
            return None
        holdout = replace(self.test, train=self.date_split.train, held_out=self.date_split.test)
        return _predictions(holdout.fit(kind, settings), holdout.held_out)


def _predictions(fitted: Model, held_out: Ratings) -> pd.DataFrame | None:
    if not fitted.predicts_ratings:
        return None
    values, fallback = fitted.predict_with_fallbacks(held_out)
    return held_out.to_frame()[["user", "item"]].assign(prediction=values, fallback=fallback)


def _rating_loss(holdout: Holdout, kind: ModelKind, settings: dict[str, Any]) -> float:
    return rmse(holdout.held_out.values, holdout.predict(kind, settings))


def _list_loss(
    holdout: Holdout, liked: pd.DataFrame, k: int, kind: ModelKind, settings: dict[str, Any]
) -> float:
    lists = holdout.fit(kind, settings).recommend(liked["user"].unique(), k)
    return -float(list_metrics(lists, liked, k)["ndcg"].mean())
