"""Choosing a model's settings on validation data, with a seeded Optuna search."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import optuna

from flixlab.errors import Diverged
from flixlab.evaluation.parallel import run_jobs
from flixlab.models.base import Model

# Trials are asked for in fixed batches, so that a cluster of any size makes the same search.
BATCH = 4


class Tuning(NamedTuple):
    settings: dict[str, Any]
    trials: int


def tune(
    model: type[Model],
    loss: Callable[[dict[str, Any]], float],
    trials: int,
    fixed: dict[str, Any],
    seed: int = 0,
) -> Tuning:
    """The settings of least `loss` among `trials`. The first trial is the model's defaults."""
    if trials < 2 or not set(model.suggest(_search(seed).ask())) - set(fixed):
        return Tuning(fixed, 0)
    search = _search(seed)
    tried = [fixed]
    losses = run_jobs(_loss_if_stable, tried, loss)
    while len(tried) < trials:
        batch = [search.ask() for _ in range(min(BATCH, trials - len(tried)))]
        candidates = [model.suggest(trial) | fixed for trial in batch]
        results = run_jobs(_loss_if_stable, candidates, loss)
        for trial, result in zip(batch, results, strict=True):
            search.tell(trial, result)
        tried += candidates
        losses += results
    return Tuning(tried[int(np.argmin(losses))], trials)


def _search(seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=BATCH)
    )


def _loss_if_stable(loss: Callable[[dict[str, Any]], float], settings: dict[str, Any]) -> float:
    try:
        # Rounded, so that the last bits of another machine's arithmetic pick the same trial.
        return round(loss(settings), 6)
    except Diverged:
        return np.inf
