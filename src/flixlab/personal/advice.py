"""A top ten for one person, with a predicted rating and the reasons for each pick."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
import pandas as pd

from flixlab.data import ids
from flixlab.data.catalogue import Catalogue
from flixlab.errors import CannotAnswer, FlixlabError
from flixlab.models.base import Model
from flixlab.models.ranking.endorsements import endorsement_range, endorsements, plain_like
from flixlab.models.ranking.popularity import Popularity
from flixlab.models.storage import load_model, save_model
from flixlab.personal.lists import PersonalList, parse_typed
from flixlab.personal.matching import Match, Matcher, Matches
from flixlab.personal.picker import Picker

if TYPE_CHECKING:
    from flixlab.models.bayes.model import BayesMf

LEVEL = 0.8
REASONS = 3
# Each film tried as a reason costs one more fold-in, so a long history is narrowed first.
MAX_SUSPECTS = 40
CANDIDATES_SHOWN = 3
FILES = RANKER, TITLES = "ranker.npz", "titles.parquet"
RATER, DATED = "rater.npz", "dated.npz"
# A study without ratings has no scale, so a person's are read on this one, and then as yes or no.
STARS, LIKED_ABOVE, DISLIKED_TO = (1, 5), 2.5, 2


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


class Group(NamedTuple):
    """Some of the person's titles, a line for each. A short answer gives the first `shown`."""

    heading: str
    lines: list[str]
    shown: int

    def text(self, *, whole: bool = False) -> str:
        listed = self.lines if whole else self.lines[: self.shown]
        count = f" {len(listed)} of {len(self.lines):,}" * (listed != self.lines)
        return "\n  ".join([f"{self.heading}:{count}", *listed])


@dataclass(frozen=True)
class Advice:
    """`picks` has rank, title, prediction, low, high and because, the films behind a pick.

    A study without ratings gives no prediction, low or high.
    """

    summary: str
    picks: pd.DataFrame
    groups: list[Group]

    @property
    def titles(self) -> pd.DataFrame:
        """What became of each of the person's titles."""
        rows = [(line, group.heading) for group in self.groups for line in group.lines]
        return pd.DataFrame(rows, columns=["title", "outcome"])


@dataclass(frozen=True)
class Adviser:
    """Picks films for someone new: the fitted `ranker` orders them, and `rater` rates them.

    `rater` is a fitted `bayes_mf`, or None for a log or counts, and `catalogue` holds the titles.
    `dated`, a ranker fitted on the same data, takes over for a history whose dates give an order.
    """

    ranker: Model
    rater: BayesMf | None
    catalogue: Catalogue
    dated: Model | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "catalogue", self.catalogue.select(self.ranker.train_.item_ids))

    def save(self, folder: Path) -> None:
        """Write the models and the titles into `folder`."""
        for name, model in {RANKER: self.ranker, RATER: self.rater, DATED: self.dated}.items():
            if model:
                save_model(model, folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
        self.catalogue.frame.to_parquet(folder / TITLES)

    @classmethod
    def load(cls, folder: Path) -> Adviser:
        """Read what `save` wrote."""
        ranker = load_model(folder / RANKER)
        rater = load_model(folder / RATER) if ranker.train_.feedback == "ratings" else None
        dated = load_model(folder / DATED) if (folder / DATED).exists() else None
        return cls(ranker, cast("BayesMf | None", rater), Catalogue.load(folder / TITLES), dated)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.catalogue, self.ranker.train_.item_counts)

    def advise(self, person: PersonalList | str, wishes: Wishes | None = None) -> Advice:
        """The picks for lines such as `Heat (1995), 4.5`, and what each title matched."""
        if isinstance(person, str):
            person = parse_typed(person, self.matcher.is_title)
        wishes, train = wishes or Wishes(), self.ranker.train_
        allowed = wishes.allowed(self.catalogue)
        matches = self.matcher.match(person, train.scale if train.feedback == "ratings" else STARS)
        history, groups = matches.history, self._groups(matches)
        if history.empty:
            told = [group.text() for group in groups]
            raise CannotAnswer("\n".join(["None of your titles is surely in this study.", *told]))
        allowed[ids.lookup(train.item_ids, matches.seen)] = False
        if train.feedback != "ratings":
            stars = history["rating"]
            sides = [stars > LIKED_ABOVE, stars <= DISLIKED_TO]
            history["rating"] = np.select(sides, [plain_like(train), 0], np.nan)
        times = history["timestamp"][history["rating"].notna()]
        has_order = 2 * times.count() > len(times) and times.dt.floor("D").nunique() > 1
        ranker = self.dated if self.dated and has_order else self.ranker
        order = Picker(ranker).order(history)
        picks = order[allowed[order]][: wishes.count]
        if not len(picks):
            raise CannotAnswer("No film that you have not seen is left after the filters.")
        items = train.item_ids[picks]
        liked = history[endorsements(history["rating"].to_numpy(), endorsement_range(train)) > 0]
        table = pd.DataFrame(
            {"rank": np.arange(len(picks)) + 1, "title": self.catalogue.labels(items)}
        )
        if self.rater:
            columns = ["prediction", "low", "high"]
            table[columns] = self.rater.interval_for(history, items, LEVEL)[columns].to_numpy()
        suspects = self._suspects(liked["item"], picks)
        table["because"] = self._reasons(ranker, history, suspects, picks)
        titles = sum(len(group.lines) for group in groups)
        summary = f"Read {person.reading}, and matched {len(history):,} of {titles:,} titles."
        if liked.empty:
            summary += " You rate none of them above the middle, so the picks are popular films."
        elif ranker is self.dated:
            summary += " By your dates, the latest titles count most."
        elif isinstance(ranker, Popularity):
            summary += " No personal list beat popularity in this study, so it picks the films."
        if ranker.caveat:
            summary += f" The model that picks them: {ranker.caveat}."
        return Advice(f"{summary} {person.warning}".rstrip(), table, groups)

    def _groups(self, matches: Matches) -> list[Group]:
        labels, top = self.matcher.index.labels, self.ranker.train_.scale[1]

        def matched(match: Match) -> str:
            (label,) = labels([match.item])
            name = label if label.startswith(match.given) else f"{match.given} = {label}"
            return f"{name}, {'seen' if np.isnan(match.rating) else f'{match.rating:.3g}'}"

        def doubted(match: Match) -> str:
            more = " or others" if len(match.candidates) > CANDIDATES_SHOWN else ""
            shown = labels(match.candidates[:CANDIDATES_SHOWN])
            return f"{match.given} may be {' or '.join(shown)}{more}"

        # The least sure come first, since a short answer shows only a few.
        sure = sorted(matches.sure, key=lambda match: -match.doubt)
        groups = [
            Group(f"Matched, with the rating out of {top:g}", list(map(matched, sure)), 8),
            Group(
                "Doubtful, so neither used nor picked (write the title as it is here)",
                list(map(doubted, matches.doubtful)),
                4,
            ),
            Group("Not in this study's catalogue", [one.given for one in matches.missing], 3),
        ]
        return [group for group in groups if group.lines]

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
        self, ranker: Model, history: pd.DataFrame, suspects: list[Any], picks: np.ndarray
    ) -> list[str]:
        """For each pick, the films whose removal costs it most places, then most score."""
        unseen = ~self.ranker.train_.item_ids.isin(history["item"])

        def standing(history: pd.DataFrame) -> np.ndarray:
            scores = ranker.scores_for(history).to_numpy()
            return np.column_stack(
                [(scores[unseen] > scores[picks, None]).sum(axis=1), -scores[picks]]
            )

        before = standing(history)
        losses = {item: standing(history[history["item"] != item]) - before for item in suspects}
        labels = dict(zip(suspects, self.catalogue.labels(suspects), strict=True))
        reasons = []
        for pick in range(len(picks)):
            loss = {item: tuple(losses[item][pick]) for item in suspects}
            ranked = sorted(loss, key=loss.__getitem__, reverse=True)[:REASONS]
            reasons.append("; ".join(labels[item] for item in ranked if loss[item] > (0, 0)))
        return reasons
