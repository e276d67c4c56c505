"""Tables of titles from three sources: a list of shows, star ratings and viewing hours."""

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.titles.trp import rating_summary

SAMPLED_RATINGS = 5


def show_features(shows: pd.DataFrame) -> pd.DataFrame:
    """The rows without gaps. Their user count is no use as an audience, so the score stands in."""
    complete = shows.dropna().set_index("title")
    return complete[["age_rating_code", "year"]].assign(audience=complete["score"])


def show_indicators(shows: pd.DataFrame) -> pd.DataFrame:
    """The paper's two indicators, user count and rating, for each distinct show."""
    return shows.dropna().drop_duplicates().set_index("title")[["user_count", "score"]]


def film_features(ratings: Ratings, catalogue: Catalogue, seed: int = 0) -> pd.DataFrame:
    """Year, genres, and the mean and deviation of SAMPLED_RATINGS ratings drawn from each film.

    A mean over all of a film's ratings would betray their number, which is the target.
    """
    order = np.random.default_rng(seed).permutation(len(ratings))
    stars = pd.Series(ratings.values[order], index=ratings.items[order], dtype=float)
    drawn = stars.groupby(level=0).head(SAMPLED_RATINGS).groupby(level=0).agg(["mean", "std"])
    films = catalogue.genre_table().add_prefix("genre ").reset_index(drop=True)
    films = films.assign(year=catalogue.frame["year"].to_numpy(), audience=ratings.item_counts)
    return films.join(drawn)[ratings.item_counts >= SAMPLED_RATINGS]


def film_indicators(ratings: Ratings) -> pd.DataFrame:
    summary = rating_summary(ratings)
    return pd.DataFrame(
        {"log audience": np.log(summary["audience"]), "shrunk mean": summary["bayesian_average"]}
    )


def two_half_years(engagement: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first two reports, indexed by kind and title. A repeated title's figures are added."""
    periods = engagement["period"].unique()
    if len(periods) < 2:
        raise CannotAnswer("Testing on later viewing needs two engagement reports.")
    first, second = (_by_title(engagement[engagement["period"] == name]) for name in periods[:2])
    return first, second


def viewing_features(report: pd.DataFrame) -> pd.DataFrame:
    """What is known of a title before anyone watches it, with its views as the audience."""
    year, half = report["period"].iloc[0].split(" H")
    end = pd.Timestamp(int(year), 1, 1) + pd.DateOffset(months=6 * int(half))
    return pd.DataFrame(
        {
            "series": report.index.get_level_values("kind") == "TV",
            "global": report["available_globally"],
            "runtime_hours": report["runtime_hours"],
            "has_release_date": report["release_date"].notna(),
            "days_since_release": (end - report["release_date"]).dt.days,
            "audience": report["views"],
        }
    )


def viewing_indicators(report: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "log hours": np.log(report["hours"]),
            "log views": np.log(report["views"]),
            "available globally": report["available_globally"].astype(float),
        }
    )


def _by_title(report: pd.DataFrame) -> pd.DataFrame:
    watched = report[(report["hours"] > 0) & (report["views"] > 0)]
    titles = watched.groupby(["kind", "title"], sort=False)
    return titles.first().assign(hours=titles["hours"].sum(), views=titles["views"].sum())
