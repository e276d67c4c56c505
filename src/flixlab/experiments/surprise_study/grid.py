"""A grid search for Surprise's SVD, on validation data."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flixlab.evaluation import intervals
from flixlab.evaluation.metrics import rmse
from flixlab.evaluation.scoring import Holdout
from flixlab.reporting import charts

# Each list starts with Surprise's default.
LEARNING_RATES = (0.005, 0.015)
REGULARIZATIONS = (0.02, 0.06, 0.12)
CELLS = [
    {"learning_rate": rate, "regularization": penalty}
    for rate, penalty in product(LEARNING_RATES, REGULARIZATIONS)
]


@dataclass(frozen=True)
class GridSearch:
    holdout: Holdout
    seed: int = 0

    @cached_property
    def predictions(self) -> np.ndarray:
        seeded = [{**cell, "seed": self.seed} for cell in CELLS]
        return self.holdout.predict_each("surprise_svd", seeded)

    @cached_property
    def table(self) -> pd.DataFrame:
        """`change` is the paired difference from the defaults, and the interval is its own."""
        held_out = self.holdout.held_out
        return pd.DataFrame(
            {**cell, "rmse": rmse(held_out.values, predicted)}
            | intervals.rmse_difference(held_out, predicted, self.predictions[0]).columns("change")
            for cell, predicted in zip(CELLS, self.predictions, strict=True)
        )

    @property
    def best(self) -> pd.Series:
        return self.table.loc[self.table["rmse"].idxmin()]

    def figure(self) -> Figure:
        best = self.best
        return charts.heatmap(
            self.table.pivot(index="learning_rate", columns="regularization", values="rmse"),
            title=f"The grid's best is learning rate {best['learning_rate']:g} with regularization "
            f"{best['regularization']:g}: {best['change']:+.3f} RMSE against the defaults",
            xlabel="Regularization",
            ylabel="Learning rate",
            unit="Validation RMSE",
        )
