"""Aggregates of a set of ratings."""

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import rate_interval

MAX_LEVELS = 21
MAX_GENRES = 20


def density(ratings: Ratings) -> float:
    return len(ratings) / (ratings.n_users * ratings.n_items)


def overview(ratings: Ratings) -> pd.DataFrame:
    facts = {
        "ratings": len(ratings),
        "users": ratings.n_users,
        "items": ratings.n_items,
        "density_percent": 100 * density(ratings),
        "mean": ratings.mean,
        "lowest": ratings.scale[0],
        "highest": ratings.scale[1],
    }
    return pd.DataFrame([facts])


def scale_use(ratings: Ratings) -> pd.DataFrame:
    """The share of ratings at each value, or in ten bands if there are many values."""
    counts = pd.Series(ratings.values).value_counts().sort_index()
    labels = [f"{value:g}" for value in counts.index]
    if len(counts) > MAX_LEVELS:
        totals, edges = np.histogram(counts.index, 10, weights=counts)
        labels = [f"{edges[band]:.3g} to {edges[band + 1]:.3g}" for band in range(10)]
        counts = pd.Series(totals)
    return pd.DataFrame({"rating": labels, "percent": 100 * counts.to_numpy() / len(ratings)})


def gini(counts: np.ndarray) -> float:
    """0 when all counts are equal, near 1 when one holds everything."""
    ordered = np.sort(counts).astype(np.float64)
    weights = 2 * np.arange(1, len(ordered) + 1) - len(ordered) - 1
    return float((weights * ordered).sum() / (len(ordered) * ordered.sum()))


def concentration(ratings: Ratings) -> pd.DataFrame:
    """How unevenly ratings are spread over users and over items."""
    rows = {}
    for side, counts in _sides(ratings).items():
        top = np.sort(counts)[::-1][: max(len(counts) // 10, 1)]
        rows[side] = {
            "least": counts.min(),
            "median": np.median(counts),
            "mean": counts.mean(),
            "most": counts.max(),
            "top_tenth_percent": 100 * top.sum() / len(ratings),
            "gini": gini(counts),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("ratings_of")


def long_tails(ratings: Ratings) -> pd.DataFrame:
    """The number of ratings against rank, at ranks spaced evenly on a log axis."""
    curves = []
    for side, counts in _sides(ratings).items():
        ranks = np.unique(np.geomspace(1, len(counts), 200).round().astype(int))
        ordered = np.sort(counts)[::-1]
        curves.append(pd.DataFrame({"side": side, "rank": ranks, "ratings": ordered[ranks - 1]}))
    return pd.concat(curves)


def density_by_band(ratings: Ratings, bands: int = 5) -> pd.DataFrame:
    """The percentage of cells filled, with users and items in equal bands from most ratings."""
    bands = min(bands, ratings.n_users, ratings.n_items)
    user_band, item_band = (_bands(counts, bands) for counts in _sides(ratings).values())
    filled = np.bincount(
        user_band[ratings.users] * bands + item_band[ratings.items], None, bands**2
    )
    cells = np.outer(np.bincount(user_band), np.bincount(item_band))
    names = range(1, bands + 1)
    return pd.DataFrame(100 * filled.reshape(bands, bands) / cells, names, names)


def by_period(ratings: Ratings) -> pd.DataFrame:
    """The count and the mean by year, or by month if the ratings span under four years."""
    if ratings.timestamps is None:
        raise CannotAnswer("The ratings have no dates.")
    dated = ratings.take(~np.isnat(ratings.timestamps))
    assert dated.timestamps is not None
    months = dated.timestamps.astype("datetime64[M]").astype(np.int32)
    step = 12 if np.ptp(months) >= 48 else 1
    periods = months // step
    return pd.DataFrame(
        {"year": 1970 + period * step / 12, **_count_and_mean(dated.take(periods == period))}
        for period in np.unique(periods)
    )


def by_genre(ratings: Ratings, catalogue: Catalogue) -> pd.DataFrame:
    """The most rated genres, best liked first. A film counts in each of its genres."""
    table = catalogue.select(ratings.item_ids).genre_table()
    if table.columns.empty:
        raise CannotAnswer("The items have no genres.")
    common = table.mul(ratings.item_counts, axis=0).sum().nlargest(MAX_GENRES).index
    rows = [
        {"genre": genre, "items": table[genre].sum()}
        | _count_and_mean(ratings.take(table[genre].to_numpy()[ratings.items]))
        for genre in common
    ]
    return pd.DataFrame(rows).sort_values("mean", ascending=False, kind="stable")


def _count_and_mean(ratings: Ratings) -> dict[str, float]:
    return {"ratings": len(ratings), **rate_interval(ratings, ratings.values).columns("mean")}


def _sides(ratings: Ratings) -> dict[str, np.ndarray]:
    return {"users": ratings.user_counts, "items": ratings.item_counts}


def _bands(counts: np.ndarray, bands: int) -> np.ndarray:
    places = np.argsort(np.argsort(-counts, kind="stable"))
    return (places * bands // len(counts)).astype(np.int8)
