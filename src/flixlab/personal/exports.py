"""A person's files: a table of their own, or a Letterboxd, IMDb, MovieLens or Netflix export."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from flixlab.data.datasets import is_on_disk, load_catalogue
from flixlab.data.dates import to_timestamps
from flixlab.data.formats import column_names
from flixlab.data.formats.folders import choose_files
from flixlab.data.formats.tables import Layout, Table, read_table
from flixlab.data.sources import NETFLIX_TITLES
from flixlab.errors import FlixlabError
from flixlab.personal.lists import (
    RATING,
    UNRATED,
    WATCHED,
    IsTitle,
    NeedsOption,
    PersonalList,
    Scale,
    split_lines,
    to_shares,
)

# The files of a whole export that say what was seen, the most telling first.
EXPORTED = ("ratings.csv", "watched.csv", "diary.csv", "viewingactivity.csv")
DATE = re.compile(r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?")
# As in `Rating (1-10)` or `Rating out of 10`, but not `Rating (2023-2024)`.
HEADER_TOP = re.compile(r"(?:\b[01](?:[.,]5)? *(?:-|–|to)|of|(?<!\d)/) *([1-9]\d?|100)[ )\]]*$")
# IMDb's title types, in the languages of its site. The first that fits counts.
KINDS = {
    "other": "[eé]pis[oó]d|folge|एपिसोड|game|spiel|jeu|juego|jogo|gioco|गेम|podcast|musi|clip",
    "series": "s[eé]rie|सीरीज़",
    "film": "movie|film|pel[ií]cula|short|court|corto|curta|v[ií]d[eé]o|speci|spéci|documentar"
    "|फ़िल्म|फिल्म|मूवी",
}
# Netflix's thumb down, thumb up and two thumbs up, as stars. Its 0 is a rating taken back.
THUMBS = {1: 1, 2: 4, 3: 5}
# In all, a title must have played this long to count as seen, and this long to count as liked.
SEEN, LIKED = pd.Timedelta(minutes=2), pd.Timedelta(minutes=15)
HISTORY, NETFLIX = "a viewing history", "a Netflix export"
UNCHECKED = (
    "Netflix gives no years, so a newer title may have passed for an older one of its name. Check "
    "the years matched, or let Netflix's list of titles do so: flixlab recommend --download."
)


def _headerless(rows: list[list[str]]) -> Sequence[str]:
    """Netflix's history with a header in any language, or else whole lines, as if typed."""
    dated = all(len(row) == 2 and DATE.fullmatch(row[1]) for row in rows[1:] or rows)
    return ("title", "date") if dated else ("title",)


LAYOUT = Layout(
    names={
        "title": (*column_names.TITLE, "title name", "name", "movie", "film"),
        "rating": (
            *("your rating", "my rating", "you rated", "star value", *column_names.RATING),
            *(f"rating {joint} {top}" for joint in ("out of", "/") for top in (5, 10, 100)),
        ),
        "year": column_names.YEAR,
        "other_title": ("original title",),
        "kind": ("title type",),
        "person": ("profile name", "profile", "user", "user id"),
        "letterboxd": ("letterboxd uri",),
        "imdb_id": ("const", "imdb id"),
        "movielens_id": ("movie id",),
        "thumbs": ("thumbs value",),
        "played": ("duration",),
        "extra": ("supplemental video type",),
        "date": (
            "event utc ts",
            "start time",
            "date rated",
            "date",
            "datum",
            "fecha",
            "data",
            "timestamp",
        ),
    },
    required=("title",),
    headerless=_headerless,
    spills="title",
    what="ratings",
)
# Each export with a scale of its own, by a column that only it has.
SOURCES: dict[str, tuple[str, Scale]] = {
    "letterboxd uri": ("a Letterboxd export", (0.5, 5)),
    "const": ("an IMDb export", (1, 10)),
    "tmdb_id": ("a MovieLens export", (0.5, 5)),
    "thumbs value": (NETFLIX, (1, 5)),
}


def read_personal(
    path: str | Path,
    is_title: IsTitle,
    scale: Scale | None = None,
    profile: str | None = None,
    *,
    download: bool = False,
) -> PersonalList:
    """Read a file, or a whole export's folder or ZIP. `profile` picks one of several people.

    Netflix's files are checked against its list of titles, if that is on disk or with `download`.
    """
    tables = _read_tables(Path(path).expanduser())
    _keep_one_person(tables, profile)
    lists = [_read_list(table, is_title, scale) for table in tables if len(table)]
    if not sum(len(one.frame) for one in lists):
        raise FlixlabError(f"{Path(path).name} lists no titles that were rated or watched.")
    first, *others = lists
    only_seen = {} if first.reading.endswith(UNRATED) else {"share": np.nan}
    frame = pd.concat([first.frame, *(one.frame.assign(**only_seen) for one in others)])
    if not first.reading.startswith((HISTORY, NETFLIX)) or frame["year"].notna().all():
        return PersonalList(frame, first.reading)
    if not (download or is_on_disk(NETFLIX_TITLES)):
        return PersonalList(frame, first.reading, UNCHECKED)
    years = load_catalogue(NETFLIX_TITLES).frame.groupby("title")["year"].max()
    return PersonalList(frame.assign(netflix_year=frame["title"].map(years)), first.reading)


def _read_tables(path: Path) -> list[Table]:
    with ExitStack() as stack:
        files = stack.enter_context(choose_files(path, EXPORTED, LAYOUT.what))[:1]
        if files[0].name != str(path):
            for name in EXPORTED:
                with suppress(FlixlabError):  # This export has no such file.
                    files.append(stack.enter_context(choose_files(path, [name], LAYOUT.what))[0])
        distinct = {file.name: file for file in files}.values()
        # Someone who has rated nothing gets a file with a header alone.
        filled = [file for file in distinct if b"\n" in file.start(1 << 12).strip()]
        return [read_table(file, LAYOUT) for file in filled or files[:1]]


def _keep_one_person(tables: list[Table], profile: str | None) -> None:
    shared = [table for table in tables if "person" in table]
    names = sorted({name for table in shared for name in table.text("person").dropna()})
    fitting = [name for name in names if profile is None or name.casefold() == profile.casefold()]
    if profile in names:
        fitting = [profile]
    if profile and not names:
        raise FlixlabError(f"{tables[0].name} names no profiles, so it has none called {profile}.")
    if names and len(fitting) != 1:
        listed = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
        fault = f"has no profile {profile}" if profile else "holds the titles of several people"
        cause = f"{tables[0].name} {fault}. Which profile is yours: {listed}?"
        raise NeedsOption(cause, "profile", f'"{names[0]}"')
    for table in shared if names else []:
        table.cells = table.cells[table.text("person").isin(fitting)]


def _read_list(table: Table, is_title: IsTitle, scale: Scale | None) -> PersonalList:
    if "extra" in table:
        return PersonalList.of(_viewings(table), f"{HISTORY} with {UNRATED}")
    header = [name.casefold() for name in table.header]
    source, own_scale = next((SOURCES[key] for key in SOURCES if key in header), ("a list", None))
    frame = _columns(table) if table.header or "date" in table else _lines(table, is_title)
    if top := HEADER_TOP.search(table.taken.get("rating", "")):
        scale = scale or (0, int(top[1]))
    frame["share"], reading = to_shares(frame["rating"], own_scale or scale, table.name)
    if reading == UNRATED:
        _refuse_unrated(table, source)
        source = HISTORY if source == "a list" and "date" in table else source
    frame = frame.assign(is_typed=source == "a list", seconds=_seconds(table))
    frame = frame.sort_values("seconds", kind="stable", na_position="first")  # The last row wins.
    return PersonalList.of(frame, f"{source} with {reading}")


def _seconds(table: Table) -> pd.Series:
    """Each row's time. Dates that can't be read for sure, such as 03/04/21 alone, are left out."""
    if "date" in table:
        written = table.text("date")
        written = written[written.str.contains(r"\d", na=False)]
        with suppress(FlixlabError):
            times = pd.Series(to_timestamps(written), written.index)
            return (times - pd.Timestamp(0)).dt.total_seconds().reindex(table.cells.index)
    return pd.Series(np.nan, table.cells.index)


def _lines(table: Table, is_title: IsTitle) -> pd.DataFrame:
    lines = table.text("title").dropna().str.rstrip(",;\t ")
    # In a file of titles alone, "Toy Story 4" is a film that the catalogue lacks.
    spaced = bool(lines.str.extract(rf"\s{RATING}$")["rating"].notna().mean() > 0.5)
    return split_lines(lines, is_title, spaced=spaced)


def _columns(table: Table) -> pd.DataFrame:
    texts = {role: table.text(role) for role in table.cells}
    frame = pd.DataFrame(texts).reindex(columns=list(LAYOUT.names)).astype(object)
    for role, digits in {"year": r"(\d{4})", "imdb_id": r"(\d+)", "movielens_id": r"(\d+)"}.items():
        if role in table:
            frame[role] = texts[role].str.extract(digits)[0].astype(float)
    if "kind" in table:
        frame["kind"] = texts["kind"].map(_kind, na_action="ignore")
    if "thumbs" in table:
        stars = table.numbers("rating") if "rating" in table else np.nan
        ratings = table.numbers("thumbs").map(THUMBS).fillna(stars)
        return frame.assign(rating=ratings.where(ratings > 0))[::-1]  # The newest stood first.
    if not table.header:  # A header in a language that is not known is the row without a date.
        return frame[texts["date"].str.contains(r"\d", na=False)]
    return frame


def _kind(title_type: str) -> str:
    fitting = (kind for kind, words in KINDS.items() if re.search(words, title_type.casefold()))
    return next(fitting, "unclear")


def _viewings(table: Table) -> pd.DataFrame:
    """Netflix's full record, which also lists trailers and whatever began to play by itself."""
    titles = table.text("title")[table.text("extra").isna()]
    times = table.text("played") if "played" in table else pd.Series(LIKED, titles.index)
    played = pd.to_timedelta(times, errors="coerce").groupby(titles, sort=False).sum()
    played = played[played >= SEEN]
    shares = np.where(played >= LIKED, WATCHED, np.nan)
    seconds = _seconds(table).groupby(titles).max()[played.index].to_numpy()
    return pd.DataFrame({"title": played.index, "share": shares, "seconds": seconds})


def _refuse_unrated(table: Table, source: str) -> None:
    """Without ratings each title counts as liked: wrong for a watchlist, or for unread ratings."""
    if source != "a list":
        if not PurePath(table.name).name.casefold().startswith(("watched", "diary", "ratings")):
            raise FlixlabError(
                f"{table.name} is {source} with no ratings. Use the export of your ratings."
            )
        return
    unread = [name for name in table.header if name and name not in table.taken.values()]
    if unread and "rating" not in table:
        raise FlixlabError(
            f"{table.name} has no column called rating. If '{unread[0]}' or another holds your "
            "ratings, rename it; if none does, keep only the titles and years."
        )
