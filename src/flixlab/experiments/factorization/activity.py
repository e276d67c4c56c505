"""What an activity filter does to the RMSE."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flixlab.errors import CannotAnswer
from flixlab.evaluation import intervals
from flixlab.evaluation.intervals import Estimate
from flixlab.evaluation.metrics import residuals
from flixlab.experiments.factorization.article import Replication, recipe
from flixlab.reporting import charts

RECIPE, UNFILTERED = "the article's recipe", "sgd_mf trained without the filter"


@dataclass(frozen=True)
class Sweep:
    """The same models, at fixed settings, under each of a replication's filters."""

    replication: Replication

    @cached_property
    def predictions(self) -> list[dict[str, np.ndarray]]:
        """For each cut, each model's predictions as seeds × held-out ratings."""
        study = self.replication
        found = [
            {
                "sgd_mf": study.predict(cut.split, "sgd_mf", {}),
                RECIPE: study.predict(cut.split, "sgd_mf", recipe(study.factors)),
                "bias": study.predict(cut.split, "bias", {}, runs=1),
            }
            for cut in study.cuts
        ]
        return [
            {**models, UNFILTERED: found[0]["sgd_mf"][:, cut.scored]}
            for cut, models in zip(study.cuts, found, strict=True)
        ]

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"quantile": cut.quantile, "model": model}
            | intervals.rmse_interval(cut.split.test, predicted).columns("rmse")
            for cut, models in zip(self.replication.cuts, self.predictions, strict=True)
            for model, predicted in models.items()
        )

    @property
    def sizes(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "quantile": cut.quantile,
                "min_user_ratings": cut.min_user_ratings,
                "min_item_ratings": cut.min_item_ratings,
                "users": cut.shape[0],
                "items": cut.shape[1],
                "ratings": len(cut.split.ratings),
                "density": cut.density,
            }
            for cut in self.replication.cuts
        )

    @cached_property
    def effect(self) -> Estimate:
        """sgd_mf's RMSE under the strongest filter less that under none, on the same resamples."""
        if len(self.replication.cuts) < 2:
            raise CannotAnswer(
                "No activity filter removes some ratings and leaves enough to score."
            )
        (counts, losses), (all_counts, all_losses) = self._by_user(-1), self._by_user(0)
        present = np.flatnonzero(all_counts)

        def difference(positions: np.ndarray) -> float:
            users = present[positions]
            if not (kept := counts[users].sum()):
                return np.nan
            everyone = all_losses[users].sum() / all_counts[users].sum()
            return np.sqrt(losses[users].sum() / kept) - np.sqrt(everyone)

        return intervals.bootstrap(difference, len(present))

    @property
    def training_effect(self) -> Estimate:
        """On the ratings that the strongest filter keeps: trained with it, less trained without."""
        models, held_out = self.predictions[-1], self.replication.densest.split.test
        return intervals.rmse_difference(held_out, models["sgd_mf"], models[UNFILTERED])

    def figure(self) -> Figure:
        moves = self.effect.compares("lowers", "raises", "does not clearly change")
        return charts.lines(
            self.table,
            "quantile",
            "rmse",
            "model",
            title=f"The strongest activity filter {moves} sgd_mf's RMSE ({self.effect.value:+.3f})",
            xlabel="Least rating count kept (quantile of users and of items)",
            ylabel="Held-out RMSE (rating points)",
        )

    def _by_user(self, place: int) -> tuple[np.ndarray, np.ndarray]:
        held_out = self.replication.cuts[place].split.test
        losses = np.mean(residuals(held_out.values, self.predictions[place]["sgd_mf"]) ** 2, axis=0)
        return held_out.user_counts, np.bincount(held_out.users, losses, held_out.n_users)
