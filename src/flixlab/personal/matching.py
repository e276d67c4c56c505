"""Finding a person's titles in a catalogue. A title in doubt is listed, and never guessed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from flixlab.data.catalogue import Catalogue
from flixlab.data.title_search import Fit, Hit, TitleIndex, best_hits, has_article, split_year
from flixlab.personal.lists import PersonalList, Scale

# Netflix writes `Show: Season 1: Episode`, in the viewer's language.
EPISODE = re.compile(
    r"(.+?)\s?[:：]\s?(?:[^:：]*?(\d+)[^:：]{0,12}|(?i:limited series|mini.?s.ries?))\s?[:：].+"
)
SEASON = re.compile(r"(.+?): (?:Season|Series) (\d+)\b.*")
SERIES_TYPE = re.compile("show|series", re.IGNORECASE)
# So many unknown titles with one beginning are a show's episodes.
MIN_EPISODES = 3
# Sites disagree on a film's year by one often, and by this many now and then.
MAX_YEAR_GAP = 3
# A name with no year may mean a film that the catalogue lacks, the more so if it is short. By the
# name's number of words: the share of the most rated film's ratings that a film needs to be taken.
WELL_KNOWN = {1: 0.05, 2: 0.02, 3: 0.02, 4: 0.005}


@dataclass
class Match:
    """What became of one of the person's titles."""

    given: str
    rating: float = np.nan
    item: Any = None
    # If there is no `item`, what it may be; none if the catalogue lacks it.
    candidates: list[Any] = field(default_factory=list)
    # All that the person may have seen under this title.
    seen: list[Any] = field(default_factory=list)
    # 0 for the same name and year; more for each thing that differs or is not known.
    doubt: int = 0
    seconds: float = np.nan


@dataclass(frozen=True)
class Matches:
    """A person's distinct titles, and every item that they may have seen."""

    sure: list[Match]
    doubtful: list[Match]
    missing: list[Match]
    seen: list[Any]

    @property
    def history(self) -> pd.DataFrame:
        """Item, rating (NaN for a film that is only seen) and timestamp (NaT if unknown)."""
        rows = [(match.item, match.rating) for match in self.sure]
        times = np.array([match.seconds for match in self.sure], float).astype("datetime64[s]")
        frame = pd.DataFrame(rows, columns=["item", "rating"])
        return frame.astype({"rating": float}).assign(timestamp=times)


class Matcher:
    """Matches lists to a catalogue. `counts` says how many people rated each of its rows."""

    def __init__(self, catalogue: Catalogue, counts: np.ndarray) -> None:
        frame = catalogue.frame
        self.index = TitleIndex(catalogue)
        self._fame = dict(zip(frame.index, counts / counts.max(), strict=True))
        self._titles, self._years = frame["title"].to_dict(), frame["year"].to_dict()
        seasons = frame["title"].str.extract(SEASON)[1].dropna()
        self._seasons = seasons.astype(int).to_dict()
        types = frame.get("type", pd.Series(index=frame.index)).astype(str)
        self._series = {*seasons.index, *frame.index[types.str.contains(SERIES_TYPE, na=False)]}
        written = frame["imdb_id"] if "imdb_id" in frame else frame.index.to_series()
        digits = r"^(?:tt)?(\d+)" if "imdb_id" in frame else r"^tt(\d+)"
        imdb = written.astype(str).str.extract(digits)[0].dropna().astype(float)
        self._by_imdb_id = dict(zip(imdb, imdb.index, strict=True))

    def is_title(self, text: str) -> bool:
        return bool(self.index.search(text))

    def match(self, person: PersonalList, scale: Scale) -> Matches:
        """Match each title, with its rating put on `scale`. A film's later rating wins."""
        latest = person.frame.groupby(["title", "year"], dropna=False)["seconds"].transform("max")
        frame = person.frame.assign(rating=person.ratings_on(scale), seconds=latest)
        rows: list[Any] = list(frame[~frame.duplicated(keep="last")].itertuples())
        hits = list(map(self._search, rows))
        shows = _shows(
            row.title
            for row, found in zip(rows, hits, strict=True)
            if not (row.is_typed or _year(row) > 0 or any(hit.fit <= Fit.LOOSE for hit in found))
        )
        matches = []
        for row, found, item in zip(rows, hits, self._by_id(rows, hits), strict=True):
            given = row.title if np.isnan(row.year) else f"{row.title} ({row.year:.0f})"
            if item is not None:
                match = Match(given, item=item, seen=self._entries(item, found))
            elif row.title in shows:
                show, season = shows[row.title]
                match = self._as_series(show, self.index.search(show, worst=Fit.PART), season)
                match.seen += [hit.item for hit in found]
            elif row.kind == "series":
                match = self._as_series(given, found, None)
            else:
                match = self._as_film(given, row, found)
            matches.append(replace(match, rating=row.rating, seconds=row.seconds))
        return _gather(matches)

    def _search(self, row: Any) -> list[Hit]:
        """The titles that a row may mean, the likeliest first."""
        if row.kind == "other":
            return []
        names = dict.fromkeys(filter(None, [row.title, row.other_title]))
        hits = [hit for name in names for hit in self.index.search(name, row.year, Fit.NEAR)]
        hits.sort(key=lambda hit: (hit.fit, -self._fame[hit.item] * (hit.fit < Fit.NEAR)))
        kept: dict[Any, Hit] = {}
        for hit in hits:
            if np.isnan(hit.gap):  # An export spells titles in full, so a word inside is chance.
                fits = row.is_typed or hit.fit != Fit.HOLDS
            else:
                fits = hit.gap <= 1 or hit.fit <= (Fit.PART if row.kind == "series" else Fit.LOOSE)
            if fits and not (row.kind == "film" and hit.item in self._series):
                kept.setdefault(hit.item, hit)
        return list(kept.values())

    def _by_id(self, rows: list[Any], hits: list[list[Hit]]) -> list[Any]:
        """Each row's item by its id, where its name or its year agrees; else None."""
        named = [{hit.item for hit in found} for found in hits]
        agreeing = [
            row.movielens_id in items
            for row, items in zip(rows, named, strict=True)
            if row.movielens_id in self._years
        ]
        # ML-100K and the Prize number their films too, in their own ways.
        same_ids = 2 * sum(agreeing) > len(agreeing)

        def confirmed(row: Any, items: set[Any]) -> Any:
            own = int(row.movielens_id) if same_ids and row.movielens_id in self._years else None
            for item in (own, self._by_imdb_id.get(row.imdb_id)):
                if item is not None and (item in items or abs(self._years[item] - _year(row)) <= 1):
                    return item
            return None

        return list(map(confirmed, rows, named))

    def _as_film(self, given: str, row: Any, hits: list[Hit]) -> Match:
        best = self._by_year([hit for hit in hits if hit.gap <= 1])
        best = best or self._by_name(row, [hit for hit in hits if np.isnan(hit.gap)])
        if best and row.kind != "unclear":
            doubt = best.fit + (1 if np.isnan(best.gap) else 4 * int(best.gap))
            return Match(given, item=best.item, seen=self._entries(best.item, hits), doubt=doubt)
        likely = [hit for hit in hits if hit.gap == 0] or [
            hit
            for hit in hits
            if np.isnan(hit.gap)
            or (hit.fit <= Fit.LOOSE and (row.is_typed or hit.gap <= MAX_YEAR_GAP))
            # An edition may bear the year of its release.
            or (hit.fit <= Fit.LOOSE and hit.is_edition and self._years[hit.item] > _year(row))
        ]
        return Match(given, candidates=[h.item for h in likely], seen=[h.item for h in hits])

    def _by_year(self, hits: list[Hit]) -> Hit | None:
        """The one film of that name and year; or of that name a year off; or of part of it."""
        if whole := best_hits([hit for hit in hits if hit.fit <= Fit.LOOSE]):
            is_one = len(whole) == 1 or whole[0].is_edition
            return whole[0] if is_one and (whole[0].gap == 0 or whole[0].fit == Fit.SAME) else None
        parts = [hit for hit in hits if hit.fit <= Fit.LONGER and not hit.is_extras]
        if len(parts) != 1 or parts[0].gap:
            return None
        # One word is too little: "Thor: Tales of Asgard" is not "Thor".
        return parts[0] if " " in self._titles[parts[0].item] else None

    def _by_name(self, row: Any, hits: list[Hit]) -> Hit | None:
        """With no year to go by, the film must be the one that anybody would take the name for."""
        if not hits:
            return None
        best, *twins = best_hits(hits)
        if best.fit > Fit.LOOSE or (twins and not best.is_edition):
            return None
        # People drop an article, but they add none, and an export does neither.
        adds_article = has_article(row.title) and not has_article(self._titles[best.item])
        if best.fit == Fit.LOOSE and (adds_article or not row.is_typed):
            return None
        fame, year = self._fame[best.item], self._years[best.item]
        if np.isnan(year):  # A year would settle nothing.
            return best
        # Netflix dates a show by its latest season.
        if abs(year - row.netflix_year) > 1 and best.item not in self._series:
            return None
        others = [hit for hit in hits if hit.fit <= Fit.PART and self._years[hit.item] != year]
        if any(hit.fit == best.fit or self._fame[hit.item] > fame for hit in others):
            return None
        return best if fame >= WELL_KNOWN[min(len(row.title.split()), len(WELL_KNOWN))] else None

    def _as_series(self, given: str, hits: list[Hit], season: int | None) -> Match:
        """A film may share a show's name, so only what the catalogue lists as a show can match."""
        named = [hit for hit in hits if hit.fit <= Fit.LOOSE]
        shows = [hit.item for hit in named if hit.item in self._series and not hit.gap > 1]
        seasons = [hit.item for hit in hits if hit.fit == Fit.PART and hit.item in self._seasons]
        seasons = [item for item in seasons if season in (None, self._seasons[item])]
        seen = [*(hit.item for hit in named), *seasons]
        if len(fitting := shows or seasons) != 1:
            return Match(given, candidates=fitting, seen=seen)
        given += f": Season {season}" if season and not shows else ""
        return Match(given, item=fitting[0], seen=seen, doubt=1)

    def _entries(self, item: Any, hits: list[Hit]) -> list[Any]:
        """A film's other entries in the catalogue: its editions, its extras, and a twin."""
        return [
            hit.item
            for hit in hits
            if (hit.fit <= Fit.LONGER and abs(self._years[hit.item] - self._years[item]) <= 1)
            or (hit.fit <= Fit.LOOSE and hit.is_edition)
        ]


def _year(row: Any) -> float:
    return split_year(row.title)[1] if np.isnan(row.year) else row.year


def _shows(titles: Iterable[str]) -> dict[str, tuple[str, int | None]]:
    """The show and season of each title that is an episode."""
    starts = {title: re.split("[:：]", title)[0].strip() for title in titles}
    uses = Counter(starts.values())
    shows: dict[str, tuple[str, int | None]] = {}
    for title, start in starts.items():
        if episode := EPISODE.fullmatch(title):
            shows[title] = episode[1], int(episode[2]) if episode[2] else None
        elif uses[start] >= MIN_EPISODES:
            shows[title] = start, None
    return shows


def _gather(matches: list[Match]) -> Matches:
    """One match for each film. A title that fits it less well than another is in doubt."""
    claims: dict[Any, list[Match]] = defaultdict(list)
    for match in matches:
        claims[match.item].append(match)
    unsure, sure = claims.pop(None, []), []
    for item, rivals in claims.items():
        limit = max(min(match.doubt for match in rivals), 1)
        best = [match for match in rivals if match.doubt <= limit]
        # An unrated rewatch does not erase a rating.
        last = ([match for match in best if not np.isnan(match.rating)] or best)[-1]
        sure.append(replace(last, seconds=np.fmax.reduce([match.seconds for match in best])))
        unsure += [Match(one.given, candidates=[item]) for one in rivals if one.doubt > limit]
    distinct = {match.given: match for match in unsure}.values()
    return Matches(
        sure,
        [match for match in distinct if match.candidates],
        [match for match in distinct if not match.candidates],
        list({*claims, *(item for match in matches for item in match.seen)}),
    )
