"""Judging the lists by ratings: do the same people like both titles?"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.datasets import load_catalogue, load_ratings
from flixlab.data.ratings import Ratings
from flixlab.data.sources import DEFAULT
from flixlab.data.title_search import match_catalogues
from flixlab.experiments.softset.duel import SOFT_SET, Duel
from flixlab.titles.co_liking import co_liking
from flixlab.titles.lists import list_chances

OWN, PACKAGED = "this study's ratings", "the default MovieLens ratings"


@dataclass(frozen=True, eq=False)
class Tastes:
    """`rated` describes the items of `ratings`, one row for each code."""

    duel: Duel
    ratings: Ratings
    rated: Catalogue

    @cached_property
    def coverage(self) -> pd.Series:
        """How many of the listed titles each source of ratings knows."""
        return pd.Series({name: (codes >= 0).sum() for name, (_, codes) in self._sources.items()})

    @property
    def source(self) -> str:
        return self.coverage.idxmax()

    @cached_property
    def quality(self) -> pd.DataFrame:
        """Queries × methods, with lists drawn from the titles that have enough fans.

        A query whose soft-set list is empty is left out for every method.
        """
        ratings, codes = self._sources[self.source]
        titles, measure = co_liking(ratings, codes)
        pool = Catalogue(self.duel.titles.frame.iloc[titles])
        duel = Duel(pool, self.duel.length, self.duel.threshold)
        soft_set = duel.published[SOFT_SET]
        answered = [list_chances(soft_set, query, 1).any() for query in range(len(pool))]
        return duel.judged_by(measure, np.flatnonzero(answered))

    def most_rated(self) -> int:
        """The position of the listed title with the most ratings in the study."""
        codes = self._sources[OWN][1]
        return int(np.where(codes >= 0, self.ratings.item_counts[codes], 0).argmax())

    @cached_property
    def _sources(self) -> dict[str, tuple[Ratings, np.ndarray]]:
        """Ratings, and each title's item code in them or -1."""
        titles = self.duel.titles
        if self.duel.listing is self.rated:
            return {OWN: (self.ratings, self.rated.frame.index.get_indexer(titles.frame.index))}
        packaged = load_ratings(DEFAULT, Path())
        films = load_catalogue(DEFAULT, Path()).select(packaged.item_ids)
        return {
            OWN: (self.ratings, _codes(titles, self.rated)),
            PACKAGED: (packaged, _codes(titles, films)),
        }


def _codes(titles: Catalogue, rated: Catalogue) -> np.ndarray:
    matches = match_catalogues(titles, rated)
    codes = pd.Series(rated.frame.index.get_indexer(matches), index=matches.index)
    return codes.reindex(titles.frame.index, fill_value=-1).to_numpy()
