"""KNN audience tiers beside the majority class, on each source of titles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.ratings import Ratings
from flixlab.errors import CannotAnswer
from flixlab.evaluation.intervals import Estimate, mean_interval
from flixlab.experiments.trp import audiences
from flixlab.titles.tiers import MAJORITY, NORMALISED, RAW, classify_tiers

MIN_TITLES = 30


@dataclass(frozen=True, eq=False)
class Trial:
    """`guesses` is what `classify_tiers` returned; `repeated` is the share of rows it had seen."""

    data: str
    guesses: pd.DataFrame
    repeated: float

    @cached_property
    def hits(self) -> pd.DataFrame:
        return 100.0 * self.guesses[[NORMALISED, RAW, MAJORITY]].eq(self.guesses["tier"], axis=0)

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"data": self.data, "method": name, **mean_interval(hits).columns("accuracy")}
            for name, hits in self.hits.items()
        )

    def gain_over(self, method: str) -> Estimate:
        """Normalised KNN's accuracy less the method's, in points, paired by title."""
        return mean_interval(self.hits[NORMALISED] - self.hits[method])

    @property
    def headline(self) -> str:
        wording = self.gain_over(MAJORITY).compares("loses to", "beats", "does not clearly beat")
        return f"KNN {wording} the majority class at telling the audience tier"


@dataclass(frozen=True)
class Protocol:
    """A random share `test` of the titles is held out."""

    tiers: int = 3
    neighbours: int = 5
    test: float = 0.3
    seed: int = 0

    def on_shows(self, shows: pd.DataFrame) -> tuple[Trial, Trial]:
        """With the rows split as they come, as in the paper, and with each show once."""
        rows = audiences.show_features(shows)
        return (
            self._run("rows as they come", rows),
            self._run("each show once", rows[~rows.index.duplicated()]),
        )

    def on_ratings(self, ratings: Ratings, catalogue: Catalogue) -> Trial:
        films = audiences.film_features(ratings, catalogue, self.seed)
        return self._run("films, by their number of ratings", films)

    def on_viewing(self, engagement: pd.DataFrame) -> Trial:
        """Learn from one half-year, and classify the next one's titles that were not learned."""
        first, second = audiences.two_half_years(engagement)
        train, _ = self._split(audiences.viewing_features(first))
        later = audiences.viewing_features(second)
        data = f"titles, by their views in {second['period'].iloc[0]}"
        return self._classify(data, train, later[~later.index.isin(train.index)])

    def _run(self, data: str, titles: pd.DataFrame) -> Trial:
        return self._classify(data, *self._split(titles))

    def _split(self, titles: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        if len(titles) < MIN_TITLES:
            raise CannotAnswer(
                f"Tiers need {MIN_TITLES} titles with enough figures, and there are {len(titles)}."
            )
        shuffled = titles.iloc[np.random.default_rng(self.seed).permutation(len(titles))]
        held_out = round(self.test * len(titles))
        return shuffled.iloc[held_out:], shuffled.iloc[:held_out]

    def _classify(self, data: str, train: pd.DataFrame, test: pd.DataFrame) -> Trial:
        guesses = classify_tiers(train, test, self.tiers, self.neighbours)
        return Trial(data, guesses, float(test.index.isin(train.index).mean()))
