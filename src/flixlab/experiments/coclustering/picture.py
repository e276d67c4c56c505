"""The ratings matrix before and after it is sorted by clusters, as bins of many ratings."""

import numpy as np
from matplotlib.figure import Figure

from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.evaluation.metrics import rmse
from flixlab.models.cocluster.model import Cocluster
from flixlab.reporting.style import blank_figure

MAX_BINS = 60
# A bin with fewer ratings is left blank, so that no single rating can be read from the picture.
MIN_RATINGS = 5


def reordered_matrix(ratings: Ratings, size: int = 5, seed: int = 0) -> Figure:
    """Scheme 2 is the one to draw: its blocks are means of the ratings themselves."""
    model = Cocluster(row_clusters=size, column_clusters=size, scheme=2, seed=seed).fit(ratings)
    ratings, (row_means, column_means, _) = model.train_, model.means_
    spread = ratings.values.var(dtype=np.float64)
    if spread == 0 or len(ratings) < 16 * MIN_RATINGS:
        raise CannotAnswer(f"A picture needs {16 * MIN_RATINGS} ratings that are not all alike.")
    explained = 1 - rmse(ratings.values, model.predict(ratings)) ** 2 / spread
    figure = blank_figure(
        f"{size}×{size} block means account for {explained:.0%} of the training ratings' variance",
        4.0,
    )
    rng = np.random.default_rng(seed)
    shuffled = rng.random(ratings.n_users), rng.random(ratings.n_items)
    levels = row_means.ravel()[model.user_clusters_], column_means.ravel()[model.item_clusters_]
    orders = {
        "In random order": [np.argsort(keys) for keys in shuffled],
        "Sorted by cluster": [np.lexsort(keys) for keys in zip(shuffled, levels, strict=True)],
    }
    tables = [binned_means(ratings, *order) for order in orders.values()]
    low, high = np.nanquantile(tables, [0.01, 0.99])
    panels = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.08})
    for axes, name, table in zip(panels, orders, tables, strict=True):
        image = axes.imshow(
            table, "cividis", vmin=low, vmax=high, extent=(0, 100, 100, 0), interpolation="none"
        )
        axes.set(title=name, xlabel="Items (% of ratings)")
        axes.grid(visible=False)
    panels[0].set_ylabel("Users (% of ratings)")
    figure.colorbar(image, ax=panels, label="Mean rating in the bin", shrink=0.75, extend="both")
    return figure


def binned_means(ratings: Ratings, user_order: np.ndarray, item_order: np.ndarray) -> np.ndarray:
    """Mean ratings in bands of users and of items, each band with about as many ratings."""
    bins = int(np.clip(np.sqrt(len(ratings) / (4 * MIN_RATINGS)), 1, MAX_BINS))
    cells = _bands(ratings.user_counts, user_order, bins)[ratings.users] * bins
    cells += _bands(ratings.item_counts, item_order, bins)[ratings.items]
    counts = np.bincount(cells, minlength=bins**2)
    totals = np.bincount(cells, ratings.values, bins**2)
    return (totals / np.where(counts >= MIN_RATINGS, counts, np.nan)).reshape(bins, bins)


def _bands(counts: np.ndarray, order: np.ndarray, bins: int) -> np.ndarray:
    bands = np.empty(len(order), np.int64)
    bands[order] = (counts[order].cumsum() - counts[order] / 2) * bins // counts.sum()
    return bands
