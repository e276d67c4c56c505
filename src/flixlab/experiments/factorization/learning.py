"""How gradient descent proceeds: one step, the epochs, and the settings one at a time."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from flixlab.evaluation import intervals
from flixlab.evaluation.parallel import run_jobs
from flixlab.evaluation.scoring import Holdout, Settings
from flixlab.experiments.factorization.article import recipe
from flixlab.models.sgd.blocks import VISIT
from flixlab.models.sgd.kernel import padded_rows, run_epoch
from flixlab.models.sgd.model import SgdMf
from flixlab.reporting import charts
from flixlab.reporting.style import blank_figure, colours

CURVE_EPOCHS = 60
FACTORS_IN_TEXT = 5


def one_step(
    p: ArrayLike, q: ArrayLike, rating: float, learning_rate: float, regularization: float
) -> tuple[np.ndarray, np.ndarray]:
    """p and q after the real kernel has seen one rating, without offsets."""
    size = np.size(p)
    users, items = padded_rows(1, size), padded_rows(1, size)
    users[0, :size], items[0, :size] = p, q
    grid = np.array([(0, 0, rating)], VISIT), np.array([[0, 1]]), np.array([0])
    numbers = np.array([0, learning_rate, 0, regularization], np.float32)
    run_epoch(*grid, users, items, *np.zeros((2, 1), np.float32), *numbers)
    return users[0, :size], items[0, :size]


def ladder(holdout: Holdout, factors: int, tuned: Settings, seed: int) -> pd.DataFrame:
    """From the article's recipe to the tuned model. `change` is against the row above."""
    settings: dict[str, object] = {**recipe(FACTORS_IN_TEXT), "seed": seed}
    rungs = {f"The recipe, {FACTORS_IN_TEXT} factors": settings}
    defaults = SgdMf(seed=seed)
    refinements: dict[str, Settings] = {
        f"With {factors} factors": {"factors": factors},
        "+ mean and offsets": {"biased": True},
        "+ a small normal start": {"start": "normal"},
        f"+ {defaults.epochs} epochs": {"epochs": defaults.epochs},
        f"The defaults, {defaults.factors} factors": defaults.settings,
        "Tuned": tuned,
    }
    for name, change in refinements.items():
        rungs[name] = settings = {**settings, **change}
    predicted = holdout.predict_each("sgd_mf", rungs.values())
    table = pd.DataFrame(
        {"step": name} | intervals.rmse_interval(holdout.held_out, row).columns("rmse")
        for name, row in zip(rungs, predicted, strict=True)
    )
    changes = [
        intervals.rmse_difference(holdout.held_out, after, before)[:3]
        for before, after in pairwise(predicted)
    ]
    columns = ["change", "change_low", "change_high"]
    return table.join(pd.DataFrame(changes, index=table.index[1:], columns=columns))


def ladder_figure(table: pd.DataFrame) -> Figure:
    first, last = table["rmse"].iloc[[0, -1]]
    title = f"The recipe scores {first:.3f}, and the tuned model {last:.3f}"
    return charts.dots(table, "step", "rmse", title=title, xlabel="Validation RMSE (rating points)")


def curves(holdout: Holdout, factors: int, tuned: Settings, seed: int) -> pd.DataFrame:
    """Model, epoch, train and held_out RMSE, with every model trained for equally long."""
    models = {"the article's recipe": recipe(factors), "defaults": {}, "tuned": tuned}
    jobs = [{**settings, "epochs": CURVE_EPOCHS, "seed": seed} for settings in models.values()]
    frames = dict(zip(models, run_jobs(_curve, jobs, holdout), strict=True))
    return pd.concat(frames, names=["model"]).reset_index("model").reset_index(drop=True)


def best_epochs(table: pd.DataFrame) -> pd.DataFrame:
    """For each model of `curves`, the row of its least held-out error."""
    return table.loc[table.groupby("model", sort=False)["held_out"].idxmin()].set_index("model")


def curves_figure(table: pd.DataFrame) -> Figure:
    best = best_epochs(table)
    figure = blank_figure(
        f"With the defaults, validation error is least at epoch {best.at['defaults', 'epoch']} "
        f"of {CURVE_EPOCHS} (dots mark each minimum)"
    )
    left, right = figure.subplots(1, 2)
    for name, shade in zip(best.index, colours(best.index), strict=True):
        curve = table[table["model"] == name]
        left.plot(curve["epoch"], curve["train"], color=shade, label=name)
        right.plot(curve["epoch"], curve["held_out"], color=shade)
        right.scatter(best.at[name, "epoch"], best.at[name, "held_out"], color=shade, zorder=3)
    left.set(xlabel="Epoch", ylabel="Training RMSE (rating points)")
    right.set(xlabel="Epoch", ylabel="Validation RMSE (rating points)")
    charts.legend_below(figure, left)
    return figure


def _curve(holdout: Holdout, settings: Settings) -> pd.DataFrame:
    return SgdMf(**settings).learning_curve(holdout.train, holdout.held_out)
