"""What a model's factors stand for, in titles and genres.

Any rotation of p and q predicts the same, so a single factor means nothing. The principal axes of
the matrix of products p_u · q_i do not depend on the rotation.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flixlab.data.catalogue import Catalogue
from flixlab.errors import CannotAnswer
from flixlab.models.factors import FactorModel
from flixlab.reporting import charts

AXES = 4
MOST_RATED = 500
TITLES_PER_END = 4
LEAST_ITEMS = 2 * TITLES_PER_END
LEAST_PER_GENRE = 5


def principal_axes(model: FactorModel, items: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """The places of `items` (codes) on the leading axes, and each axis's share of the variance."""
    users = model.user_factors_.astype(float)
    traits = model.item_factors_[items].astype(float)
    # The triangle has the same Gram matrix as the users, so no users × items array is needed.
    triangle = np.asarray(np.linalg.qr(users - users.mean(axis=0), mode="r"))
    places, strengths, _ = np.linalg.svd((traits - traits.mean(axis=0)) @ triangle.T, False)
    kept = min(AXES, int(np.sum(strengths > 1e-6 * strengths[0])))
    if not kept:
        raise CannotAnswer("The factors do not tell users or items apart.")
    places = places[:, :kept]
    places *= np.sign(places[np.abs(places).argmax(axis=0), np.arange(kept)])
    frame = pd.DataFrame(places, model.train_.item_ids[items], np.arange(1, kept + 1))
    return frame, strengths[:kept] ** 2 / np.sum(strengths**2)


@dataclass(frozen=True)
class Axes:
    """The axes of `model`. `again` is a fit from another seed, to show which of them recur."""

    model: FactorModel
    again: FactorModel
    catalogue: Catalogue | None

    @cached_property
    def _found(self) -> tuple[pd.DataFrame, np.ndarray]:
        train = self.model.train_
        popular = np.argsort(-train.item_counts, kind="stable")[:MOST_RATED]
        popular = popular[train.item_ids[popular].isin(self.again.train_.item_ids)]
        if len(popular) < LEAST_ITEMS:
            raise CannotAnswer(f"Reading the factors takes {LEAST_ITEMS} items or more.")
        return principal_axes(self.model, popular)

    @property
    def places(self) -> pd.DataFrame:
        return self._found[0]

    @cached_property
    def table(self) -> pd.DataFrame:
        """`recurs` is an axis's strongest absolute correlation with an axis of the other fit."""
        places, shares = self._found
        others, _ = principal_axes(self.again, self.again.train_.item_ids.get_indexer(places.index))
        return pd.DataFrame(
            {
                "axis": places.columns,
                "share_of_variance": shares,
                # The columns are centred and of length one.
                "recurs": np.abs(places.to_numpy().T @ others.to_numpy()).max(axis=1),
                "low_end": [self._names(places[axis].nsmallest(TITLES_PER_END)) for axis in places],
                "high_end": [self._names(places[axis].nlargest(TITLES_PER_END)) for axis in places],
            }
        )

    @cached_property
    def genres(self) -> pd.DataFrame:
        """Genres × axes: the correlation between having the genre and the place on the axis."""
        if self.catalogue is None:
            raise CannotAnswer("There is no catalogue, and so no genres.")
        flags = self.catalogue.select(self.places.index).genre_table()
        flags = flags[flags.any(axis=1)]
        flags = flags.loc[:, flags.sum().between(LEAST_PER_GENRE, len(flags) - LEAST_PER_GENRE)]
        if flags.empty:
            raise CannotAnswer("Too few of the most rated items have genres.")
        places = self.places.loc[flags.index]
        found = {axis: flags.astype(float).corrwith(places[axis]) for axis in places}
        return pd.DataFrame(found).sort_index().rename_axis("genre")

    def genre_figure(self) -> Figure:
        genre, axis = self.genres.abs().stack().idxmax()
        return charts.heatmap(
            self.genres,
            title=f"The closest tie to a genre is that of axis {axis} to {genre} "
            f"(correlation {self.genres.at[genre, axis]:.2f})",
            xlabel="Principal axis",
            ylabel="Genre",
            unit="Correlation over the most rated items",
            digits=2,
        )

    def _names(self, ends: pd.Series) -> str:
        catalogue = self.catalogue or Catalogue.from_frame(pd.DataFrame({"item": ends.index}))
        return "; ".join(catalogue.labels(ends.index))
