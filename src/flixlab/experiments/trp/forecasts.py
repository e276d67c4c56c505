"""Does the SVD rank foretell an audience better than a plain count or a Bayesian average?"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.splits import Split
from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import Estimate, bootstrap
from flixlab.experiments.trp import audiences
from flixlab.experiments.trp.tier_trials import MIN_TITLES
from flixlab.titles.trp import rating_points, rating_summary, trp_score, viewing_share

TRP = "SVD score"
TOP = 10


@dataclass(frozen=True, eq=False)
class Forecast:
    """Titles × ways to rank them, and the audience that each title went on to have."""

    data: str
    rankings: pd.DataFrame
    outcome: pd.Series

    def __post_init__(self) -> None:
        if len(self.outcome) < MIN_TITLES or self.outcome.nunique() < 2:
            raise CannotAnswer(f"A forecast needs {MIN_TITLES} titles whose audiences differ.")

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"data": self.data, "ranking": name, **self.correlation(name).columns("spearman")}
            for name in self.rankings
        )

    def correlation(self, ranking: str) -> Estimate:
        return bootstrap(lambda titles: self.spearman(titles)[ranking], self.size)

    @cached_property
    def rival(self) -> str:
        """The best of the other rankings."""
        correlations = pd.Series(self.spearman(np.arange(self.size)))
        return correlations.drop(TRP).idxmax()

    @cached_property
    def gain(self) -> Estimate:
        """The SVD score's correlation less the best other's, paired by title."""

        def lead(titles: np.ndarray) -> float:
            others = dict(self.spearman(titles))
            return others.pop(TRP) - max(others.values())

        return bootstrap(lead, self.size)

    @property
    def size(self) -> int:
        return len(self.outcome)

    @property
    def headline(self) -> str:
        wording = self.gain.compares("loses to", "beats", "does not clearly beat")
        return f"The SVD score {wording} the {self.rival} at foretelling the audience"

    def spearman(self, titles: np.ndarray) -> dict[str, float]:
        """Each ranking's correlation with the outcome, on a resample. A constant one scores 0."""
        key = hash(titles.tobytes())
        if key not in self._known:
            copies = np.bincount(titles, minlength=self.size).astype(float)
            outcome, *rankings = (_standard_ranks(codes, copies) for codes in self._codes)
            self._known[key] = {
                name: float((copies * outcome * ranks).sum())
                for name, ranks in zip(self.rankings, rankings, strict=True)
            }
        return self._known[key]

    @cached_property
    def _known(self) -> dict[int, dict[str, float]]:
        """Every interval draws the same resamples, so each is worked out once."""
        return {}

    @cached_property
    def _codes(self) -> list[np.ndarray]:
        columns = [self.outcome, *(self.rankings[name] for name in self.rankings)]
        return [np.unique(column, return_inverse=True)[1] for column in columns]


def from_ratings(split: Split) -> Forecast:
    """Rank by the known ratings; the outcome is each film's number of test ratings."""
    summary = rating_summary(split.known)
    rankings = {
        TRP: trp_score(audiences.film_indicators(split.known)).scores,
        "plain count": summary["audience"],
        "Bayesian average": summary["bayesian_average"],
    }
    outcome = pd.Series(split.test.item_counts[summary.index], index=summary.index)
    when = "later" if split.method in ("date", "latest") else "held-out"
    return Forecast(f"films, by their {when} ratings", pd.DataFrame(rankings), outcome)


def from_later_ratings(date_split: Split | None) -> Forecast:
    if date_split is None:
        raise CannotAnswer("These ratings have no dates at which to cut them.")
    return from_ratings(date_split)


def from_viewing(engagement: pd.DataFrame) -> Forecast:
    """Rank by one half-year; the outcome is the next one's hours, for titles in both reports."""
    first, second = audiences.two_half_years(engagement)
    rankings = pd.DataFrame(
        {
            TRP: trp_score(audiences.viewing_indicators(first)).scores,
            "count of hours": first["hours"],
            "count of views": first["views"],
        }
    )
    both = first.index.intersection(second.index, sort=False)
    data = f"titles, by their hours in {second['period'].iloc[0]}"
    return Forecast(data, rankings.loc[both], second["hours"].loc[both])


def top_films(split: Split, catalogue: Catalogue) -> pd.DataFrame:
    scores = trp_score(audiences.film_indicators(split.known)).scores.nlargest(TOP)
    table = rating_summary(split.known).loc[scores.index].rename(columns={"audience": "ratings"})
    table.insert(0, "title", catalogue.labels(split.ratings.item_ids[scores.index]))
    return table.assign(svd_score=scores)


def top_viewed(engagement: pd.DataFrame, universe: float) -> pd.DataFrame:
    report, _ = audiences.two_half_years(engagement)
    table = pd.DataFrame(
        {
            "svd_score": trp_score(audiences.viewing_indicators(report)).scores,
            "million_hours": report["hours"] / 1e6,
            "million_views": report["views"] / 1e6,
            "rating_points": rating_points(report["views"], universe),
            "share_percent": viewing_share(report["hours"]),
        }
    )
    return table.nlargest(TOP, "svd_score")


def _standard_ranks(codes: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Mid-ranks in a resample with `copies` of each title, centred and of length one. No sort."""
    tied = np.bincount(codes, copies)
    ranks = np.cumsum(tied) - (tied + tied.sum()) / 2
    return (ranks / (np.sqrt((tied * ranks**2).sum()) or 1))[codes]
