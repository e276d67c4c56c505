"""The paper's two recommenders and ours, on one catalogue, for one query or for all of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.title_search import TitleIndex
from flixlab.evaluation.intervals import RESAMPLES, Estimate, mean_interval
from flixlab.titles import likeness
from flixlab.titles.likeness import Likeness
from flixlab.titles.lists import best_matches, expected_quality, list_chances
from flixlab.titles.soft_set import SoftSet

KNN, SOFT_SET, NO_THRESHOLD = "KNN", "Soft set", "Soft set, no threshold"
CHOICE, WEIGHTED = "Choice values (ours)", "Weighted soft set (ours)"
CHANCE, CEILING = "Random titles", "Ranked by the accuracy itself"
MAX_QUERIES = 10_000


@dataclass(frozen=True, eq=False)
class Duel:
    """All is worked out on first use, so a catalogue without genres raises CannotAnswer then."""

    listing: Catalogue
    length: int = 5
    threshold: float = 0.6
    seed: int = 0

    @cached_property
    def titles(self) -> Catalogue:
        return likeness.comparable(self.listing)

    @cached_property
    def accuracy(self) -> Likeness:
        return likeness.paper_accuracy(self.titles)

    @cached_property
    def has_all_fields(self) -> bool:
        """Whether the accuracy has type and age rating, besides the soft set's own score."""
        return len(likeness.judged_fields(self.listing)) == 2

    @cached_property
    def attributes(self) -> SoftSet:
        return SoftSet.of_attributes(self.titles)

    @cached_property
    def published(self) -> dict[str, Likeness]:
        return {
            KNN: likeness.tfidf_cosine(self.titles),
            SOFT_SET: likeness.genre_jaccard(self.titles, self.threshold),
        }

    @cached_property
    def methods(self) -> dict[str, Likeness]:
        return {
            **self.published,
            NO_THRESHOLD: replace(self.published[SOFT_SET], threshold=-np.inf),
            CHOICE: likeness.choice_value(self.attributes, weighted=False),
            WEIGHTED: likeness.choice_value(self.attributes, weighted=True),
            CEILING: self.accuracy,
            CHANCE: likeness.chance(self.titles),
        }

    @cached_property
    def every_title(self) -> pd.DataFrame:
        """Queries × methods: the paper's accuracy. The queries are a sample past MAX_QUERIES."""
        order = np.random.default_rng(self.seed).permutation(len(self.titles))
        return self.judged_by(self.accuracy, np.sort(order[:MAX_QUERIES]))

    def judged_by(self, measure: Likeness, queries: np.ndarray) -> pd.DataFrame:
        quality = {
            name: expected_quality(method, measure, queries, self.length)
            for name, method in self.methods.items()
        }
        return pd.DataFrame(quality, index=queries)

    def find(self, text: str) -> int | None:
        """The position of the first title with that whole name."""
        found = self._index.candidates(text)
        return self.titles.frame.index.get_loc(found[0]) if found else None

    def label(self, title: int) -> str:
        return self.titles.labels(self.titles.frame.index[[title]])[0]

    def lists(self, query: int, methods: dict[str, Likeness]) -> pd.DataFrame:
        """Each method's list, ties going to the earlier title, with each title's accuracy."""
        found = {name: best_matches(method, query, self.length) for name, method in methods.items()}
        return self.describe(query, found)

    def describe(self, query: int, found: dict[str, np.ndarray]) -> pd.DataFrame:
        shown = ["title", *likeness.judged_fields(self.titles), "genres"]
        rows = np.concatenate(list(found.values()))
        table = self.titles.frame.iloc[rows][shown].reset_index(drop=True)
        table.insert(0, "method", [name for name, titles in found.items() for _ in titles])
        return table.assign(accuracy=self.accuracy.to(query)[rows])

    def on_one_query(self, query: int) -> pd.Series:
        """The two methods' accuracy, averaged over every order of ties."""
        return pd.Series(
            {
                name: expected_quality(method, self.accuracy, np.array([query]), self.length)[0]
                for name, method in self.published.items()
            }
        )

    def gain_on_one_query(self, query: int) -> Estimate:
        """Soft set less KNN. The interval spans 95% of the tie orders, which both methods share."""
        rng = np.random.default_rng(self.seed)
        methods = self.published[SOFT_SET], self.published[KNN]
        chances = [list_chances(method, query, self.length) for method in methods]
        titles = np.flatnonzero(sum(chances))
        order = rng.random((RESAMPLES, len(titles)))
        accuracy = self.accuracy.to(query)[titles]
        draws = []
        for chance in chances:
            # Sure titles come first, then the tied ones in the drawn order, then all others.
            place = order + np.select([chance[titles] == 1, chance[titles] > 0], [0, 1], 2)
            listed = np.sort(place.argsort(axis=1)[:, : round(chance.sum())])
            draws.append(accuracy[listed].sum(axis=1) / max(listed.shape[1], 1))
        expected = self.on_one_query(query)
        low, high = np.quantile(draws[0] - draws[1], [0.025, 0.975])
        return Estimate(float(expected[SOFT_SET] - expected[KNN]), float(low), float(high))

    def share_with_twins(self) -> float:
        """The share of titles whose whole list can be filled from their exact genre set."""
        profiles = self.published[SOFT_SET].profiles
        return float(np.mean(np.bincount(profiles)[profiles] > self.length))

    def table_form(self, query: int, parameters: int = 6) -> pd.DataFrame:
        """The weighted soft set's list, against the weightiest parameters that it shares."""
        soft_set = self.attributes
        titles = best_matches(self.methods[WEIGHTED], query, self.length)
        choice = soft_set.parameters_of(query)
        weight = soft_set.table(titles, choice).sum().to_numpy() * soft_set.rarity[choice]
        table = soft_set.table(titles, choice[np.argsort(-weight, kind="stable")[:parameters]])
        table.insert(0, "title", self.titles.frame["title"].iloc[titles].to_numpy())
        return table.assign(
            choice_value=self.methods[CHOICE].to(query)[titles],
            weighted_choice_value=self.methods[WEIGHTED].to(query)[titles],
        )

    @cached_property
    def _index(self) -> TitleIndex:
        return TitleIndex(self.titles)


def summarise(quality: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean over the queries with its interval, best first."""
    rows = [{"method": name, **mean_interval(quality[name]).columns("score")} for name in quality]
    return pd.DataFrame(rows).sort_values("score", ascending=False, kind="stable")


def gain(quality: pd.DataFrame, method: str = SOFT_SET) -> Estimate:
    """A method's mean less KNN's, paired by query."""
    return mean_interval((quality[method] - quality[KNN]).round(likeness.DECIMALS))
