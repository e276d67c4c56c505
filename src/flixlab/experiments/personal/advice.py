"""A top ten for one person, with a predicted rating and the reasons for each pick."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from flixlab.data import ids
from flixlab.data.catalogue import Catalogue
from flixlab.data.personal import PersonalList
from flixlab.data.personal_matching import Matches, match_list
from flixlab.errors import CannotAnswer, FlixlabError
from flixlab.experiments.personal.picker import Picker
from flixlab.models.base import Model
from flixlab.models.ranking.endorsements import endorsement_range, endorsements
from flixlab.models.ranking.popularity import Popularity

if TYPE_CHECKING:
    from flixlab.models.bayes.model import BayesMf

LEVEL = 0.8
REASONS = 3
# Each film tried as a reason costs one more fold-in, so a long history is narrowed first.
MAX_SUSPECTS = 40
CANDIDATES_SHOWN = 5


@dataclass(frozen=True)
class Wishes:
    """Which films may be listed: those with all of `genres`, from the years given."""

    count: int = 10
    genres: tuple[str, ...] = ()
    first_year: int | None = None
    last_year: int | None = None

    def allowed(self, catalogue: Catalogue) -> np.ndarray:
        frame = catalogue.frame
        allowed = np.ones(len(frame), bool)
        if self.genres:
            table = catalogue.genre_table()
            if table.columns.empty:
                raise CannotAnswer("This study's titles have no genres to filter by.")
            for genre in self.genres:
                named = table.columns.str.casefold() == genre.strip().casefold()
                if not named.any():
                    known = ", ".join(table.columns)
                    raise FlixlabError(f"There is no genre '{genre}'. The genres are: {known}.")
                allowed &= table.loc[:, named].any(axis=1).to_numpy()
        if self.first_year is not None or self.last_year is not None:
            first = -np.inf if self.first_year is None else self.first_year
            last = np.inf if self.last_year is None else self.last_year
            if frame["year"].isna().all():
                raise CannotAnswer("This study's titles have no years to filter by.")
            if first > last:
                raise FlixlabError(f"The first year, {first}, is after the last, {last}.")
            allowed &= frame["year"].between(first, last).to_numpy()
        return allowed


@dataclass(frozen=True)
class Advice:
    """`picks` has rank, title, prediction, low, high and because, a list of the person's films."""

    summary: str
    picks: pd.DataFrame
    unmatched: list[str]
    doubtful: list[str]

    @property
    def left_out(self) -> dict[str, list[str]]:
        """The titles that were not used, under a heading that says why."""
        groups = {
            "Not in this study's catalogue": self.unmatched,
            "Unclear, so left out (give the whole title and its year)": self.doubtful,
        }
        return {heading: titles for heading, titles in groups.items() if titles}


@dataclass(frozen=True)
class Adviser:
    """`ranker` picks the films and `rater` rates them. `catalogue` has a row for each code."""

    ranker: Model
    rater: BayesMf
    catalogue: Catalogue

    def advise(self, person: PersonalList, wishes: Wishes | None = None) -> Advice:
        wishes = wishes or Wishes()
        train = self.ranker.train_
        allowed = wishes.allowed(self.catalogue)
        matches = match_list(person, self.catalogue, train.scale)
        history, doubtful = matches.history, self._doubts(matches)
        if history.empty:
            missed = "; ".join([*doubtful, *matches.unmatched][:CANDIDATES_SHOWN])
            raise CannotAnswer(f"None of your titles matches just one of this study's: {missed}.")
        allowed[ids.lookup(train.item_ids, history["item"])] = False
        order, _ = Picker(self.ranker).orders(history)
        picks = order[allowed[order]][: wishes.count]
        if not len(picks):
            raise CannotAnswer("No film that you have not seen is left after the filters.")
        items = train.item_ids[picks]
        liked = history[endorsements(history["rating"].to_numpy(), endorsement_range(train)) > 0]
        table = self.rater.interval_for(history, items, LEVEL).assign(
            rank=np.arange(1, len(picks) + 1),
            title=self.catalogue.labels(items),
            because=self._reasons(history, self._suspects(liked["item"], picks), picks),
        )
        titles = len(history) + len(doubtful) + len(matches.unmatched)
        summary = f"Read {person.reading}, and matched {len(history):,} of {titles:,} titles."
        if liked.empty:
            summary += " You rate none of them above the middle, so the picks are popular films."
        elif isinstance(self.ranker, Popularity):
            summary += " No personal list beat popularity in this study, so it picks the films."
        columns = ["rank", "title", "prediction", "low", "high", "because"]
        return Advice(summary, table[columns], matches.unmatched, doubtful)

    def _doubts(self, matches: Matches) -> list[str]:
        shown = {title: found[:CANDIDATES_SHOWN] for title, found in matches.doubtful.items()}
        labels = self._labels([item for found in shown.values() for item in found])
        return [
            f"{title} may be {' or '.join(labels[item] for item in found)}"
            + (" or others" if len(matches.doubtful[title]) > len(found) else "")
            for title, found in shown.items()
        ]

    def _labels(self, items: list[Any]) -> dict[Any, str]:
        return dict(zip(items, self.catalogue.labels(items), strict=True))

    def _suspects(self, liked: pd.Series, picks: np.ndarray) -> list[Any]:
        """All the liked films, or of many, those whose audiences are most like a pick's."""
        if len(liked) <= MAX_SUSPECTS:
            return liked.tolist()
        train = self.ranker.train_
        codes = ids.lookup(train.item_ids, liked)
        audiences = train.matrix(np.ones(len(train), np.float32))
        shared = (audiences[:, picks].T @ audiences[:, codes]).toarray()
        places = np.argsort(-shared / np.sqrt(train.item_counts[codes]), axis=1, kind="stable")
        return liked.iloc[pd.unique(places.T.ravel())[:MAX_SUSPECTS]].tolist()

    def _reasons(
        self, history: pd.DataFrame, suspects: list[Any], picks: np.ndarray
    ) -> list[list[str]]:
        """For each pick, the films whose removal costs it most places, then most score."""
        unseen = ~self.ranker.train_.item_ids.isin(history["item"])

        def standing(history: pd.DataFrame) -> np.ndarray:
            scores = self.ranker.scores_for(history).to_numpy()
            return np.column_stack(
                [(scores[unseen] > scores[picks, None]).sum(axis=1), -scores[picks]]
            )

        before = standing(history)
        losses = {item: standing(history[history["item"] != item]) - before for item in suspects}
        labels = self._labels(suspects)
        reasons = []
        for pick in range(len(picks)):
            loss = {item: tuple(losses[item][pick]) for item in suspects}
            ranked = sorted(loss, key=loss.__getitem__, reverse=True)[:REASONS]
            reasons.append([labels[item] for item in ranked if loss[item] > (0, 0)])
        return reasons
