"""Finding a person's titles in a catalogue. A title in doubt is listed, and never guessed."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.personal import PersonalList
from flixlab.data.title_search import TitleIndex

# Netflix writes `Show: Season 1: Episode`.
EPISODE = re.compile(
    r"(?P<season>(?P<show>.+?): (?:(?:Season|Series|Part|Volume|Book|Collection) \d+"
    r"|Limited Series|Miniseries)): .+"
)
SERIES_TYPE = re.compile("tv|show|series", re.IGNORECASE)
# Looking for a title inside every other one is slow, so a long list gets this many hints.
MAX_HINTS = 100


@dataclass(frozen=True)
class Matches:
    """`history` has item and rating (NaN if unrated); `doubtful` gives each title's candidates."""

    history: pd.DataFrame
    unmatched: list[str]
    doubtful: dict[str, list[Any]]


def match_list(person: PersonalList, catalogue: Catalogue, scale: tuple[float, float]) -> Matches:
    """Match each title, with its rating put on `scale`. A film's later rating wins."""
    index = TitleIndex(catalogue)
    rows: list[tuple[Any, float]] = []
    unmatched: dict[str, None] = {}
    doubtful: dict[str, list[Any]] = {}
    for row in person.frame.assign(rating=person.ratings_on(scale)).itertuples():
        title, certain = row.title, True
        found = index.candidates(title, row.year) if row.matchable else []
        if not found and row.matchable and pd.notna(row.other_title):
            found = index.candidates(row.other_title, row.year)
        if not found and row.matchable and (episode := EPISODE.fullmatch(title)):
            title = episode["season"]
            found, certain = _find_series(index, catalogue, title, episode["show"])
        elif not found and person.is_typed and len(unmatched) + len(doubtful) < MAX_HINTS:
            found, certain = index.candidates(title, row.year, partial=True), False
        label = title if pd.isna(row.year) else f"{title} ({row.year:.0f})"
        if len(found) == 1 and certain:
            rows.append((found[0], row.rating))
        elif found:
            doubtful[label] = found
        else:
            unmatched[label] = None
    history = pd.DataFrame(rows, columns=["item", "rating"]).astype({"rating": float})
    # `last` skips empty ratings, so an unrated rewatch does not erase a rating.
    history = history.groupby("item", as_index=False, sort=False).last()
    return Matches(history, list(unmatched), doubtful)


def _find_series(
    index: TitleIndex, catalogue: Catalogue, season: str, show: str
) -> tuple[list[Any], bool]:
    """A film may share a show's name, so the name alone counts only if it is listed as a show."""
    if found := index.candidates(season):
        return found, True
    found = index.candidates(show)
    if "type" not in catalogue.frame:
        return found, False
    return [item for item in found if SERIES_TYPE.search(str(catalogue.frame["type"][item]))], True
