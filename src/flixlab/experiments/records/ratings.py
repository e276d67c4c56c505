"""The RMSE records: `blend` at its defaults, with parts switched off where a row says so."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from flixlab.evaluation.intervals import Estimate, bootstrap, rmse_difference
from flixlab.evaluation.metrics import residuals, rmse
from flixlab.evaluation.parallel import run_jobs
from flixlab.evaluation.scoring import Holdout
from flixlab.experiments.records import holdouts

MODEL = "blend"
U1_NOTE = "u1 is slightly optimistic: this model family was first tried on its test ratings."


@dataclass(frozen=True)
class RatingRecord:
    """With a `margin`, the peer is Surprise's SVD and the target lies that share under it."""

    work: str
    load: Callable[[Path], list[Holdout]]
    note: str
    settings: dict[str, Any] = field(default_factory=dict)
    published: float | None = None
    target: float | None = None
    margin: float | None = None

    def __call__(self, folder: Path) -> dict[str, Any]:
        splits = self.load(folder)
        predictions = run_jobs(_predict, splits, self.settings)
        ours = mean_rmse(splits, predictions)
        peer, target, note = None, self.target, self.note
        if self.margin is not None:
            (split,), (predicted,) = splits, predictions
            theirs = split.predict("surprise_svd", {})
            peer = rmse(split.held_out.values, theirs)
            target = peer * (1 - self.margin)
            gap = rmse_difference(split.held_out, predicted, theirs)
            note += f" Ours is {1 - ours.value / peer:.1%} under it: a paired difference of {gap}."
        changed = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        return {
            "work": self.work,
            "measure": "RMSE",
            "published": self.published,
            "peer": peer,
            "target": target,
            **ours.columns("ours"),
            "reached": None if target is None else ours.value <= target,
            "model": MODEL,
            "settings": changed or "defaults",
            "note": note,
        }


def mean_rmse(splits: list[Holdout], predictions: list[np.ndarray]) -> Estimate:
    """The mean of the splits' RMSEs. They share their users, so one resample serves them all."""
    tests = [split.held_out for split in splits]
    counts = np.array([test.user_counts for test in tests])
    squares = np.array(
        [
            np.bincount(test.users, residuals(test.values, predicted) ** 2, test.n_users)
            for test, predicted in zip(tests, predictions, strict=True)
        ]
    )
    tested = np.flatnonzero(counts.any(axis=0))

    def statistic(picks: np.ndarray) -> float:
        users = tested[picks]
        return np.sqrt(squares[:, users].sum(axis=1) / counts[:, users].sum(axis=1)).mean()

    return bootstrap(statistic, len(tested))


def _predict(settings: dict[str, Any], split: Holdout) -> np.ndarray:
    return split.predict(MODEL, settings)


_u1 = partial(holdouts.ml_100k, numbers=range(1, 2))
_u2_to_u5 = partial(holdouts.ml_100k, numbers=range(2, 6))
RATING_RECORDS = {
    "u1": RatingRecord(
        "ML-100K u1, with days and side features",
        _u1,
        f"The published figure is myFM's ordered probit. {U1_NOTE}",
        published=0.8808,
        target=0.868,
    ),
    "u1-no-days": RatingRecord(
        "ML-100K u1, with side features, without days", _u1, U1_NOTE, {"days": False}
    ),
    "u1-ratings": RatingRecord(
        "ML-100K u1, from ratings alone",
        _u1,
        f"The published figure is GLocal-K's. {U1_NOTE}",
        {"days": False, "side": False},
        published=0.8889,
        target=0.877,
    ),
    "u2-u5": RatingRecord(
        "ML-100K u2 to u5, mean, with days and side features",
        _u2_to_u5,
        "These four test sets lie inside u1's training part, where the settings were chosen.",
        target=0.862,
    ),
    "u2-u5-no-days": RatingRecord(
        "ML-100K u2 to u5, mean, with side features, without days",
        _u2_to_u5,
        "The same four splits, with the dates withheld.",
        {"days": False},
    ),
    "ml-1m": RatingRecord(
        "ML-1M, myFM's fold, without times",
        holdouts.ml_1m,
        "The published figure is myFM's ordered probit, with dates. Ours is from ratings alone, on "
        "ml-1m-undated, whose rows appear to be in the official order (on ml-1m if it is absent).",
        published=0.8140,
        target=0.810,
    ),
    "prize": RatingRecord(
        "Netflix Prize sample, 90/10 per user",
        holdouts.prize_sample,
        "From ratings alone; the sample has no dates. The peer is Surprise's SVD at its defaults.",
        margin=0.06,
    ),
}
