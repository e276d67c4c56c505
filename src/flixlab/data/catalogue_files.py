"""Reading what is known about films and users from files."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from flixlab.data import ids
from flixlab.data.catalogue import Catalogue
from flixlab.data.formats import column_names
from flixlab.data.formats.cells import MISSING, refuse
from flixlab.data.formats.folders import AnyPath
from flixlab.data.formats.layouts import Layout, Rows, name_key
from flixlab.data.formats.tables import Table, naming, read_table
from flixlab.data.title_search import split_year
from flixlab.errors import FlixlabError

ML_100K_GENRES = (
    *("Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller"),
    *("War", "Western"),
)
MORE_GENRES = ("Children", "Family", "History", "Biography", "Music", "Sport", "Short", "IMAX")
ML_100K_ROLES = ("item", "title", "release_date", "video", "address", "unknown", *ML_100K_GENRES)
DETAILS = {
    "type": ("type", "title type", "kind"),
    "age_rating": column_names.AGE_RATING,
    "director": ("director", "directors"),
    "cast": ("cast", "actors"),
    "country": ("country", "countries"),
    "duration": ("duration", "runtime"),
    "description": ("description", "overview", "plot", "synopsis", "summary"),
    "date_added": ("date added",),
}
CATALOGUE_FILES = (
    *("movie_titles.csv", "movie_titles.txt", "u.item", "movies.dat", "movies.csv", "movie.csv"),
    *("netflix_titles.csv", "titles.csv"),
)
IMDB_ID = ("imdb id", "tconst", "const", "imdb")
GENDERS = {"f": "F", "female": "F", "m": "M", "male": "M"}
NO_GENRE = MISSING | {"(no genres listed)", "unknown"}
YEAR = r"\b(1[89]\d\d|2[01]\d\d)\b"


def _catalogue_roles(rows: Rows) -> Sequence[str]:
    def holds_years(at: int) -> bool:
        cells = [row[at] for row in rows if len(row) > at and row[at].lower() not in MISSING]
        return 2 * sum(bool(re.fullmatch(YEAR, cell)) for cell in cells) > len(cells)

    if len(rows[0]) >= len(ML_100K_ROLES):
        return ML_100K_ROLES
    if len(rows[0]) > 2 and (holds_years(1) or rows[0][1] == "NULL") and not _piped(rows):
        return ("item", "year", "title")
    if all(len(row) == 1 for row in rows):
        return ("title",)
    if holds_years(1) and len(rows[0]) == 2:
        return ("title", "year")
    return ("item", "title", "year", "genres") if holds_years(2) else ("item", "title", "genres")


def _piped(rows: Rows) -> bool:
    return any("|" in row[-1] for row in rows)


def _user_roles(rows: Rows) -> Sequence[str]:
    if len(rows[0]) > 1 and rows[0][1].isalpha():
        return ("user", "gender", "age", "occupation", "zip")
    return ("user", "age", "gender", "occupation", "zip")


CATALOGUE = Layout(
    {
        "title": (*column_names.TITLE, "name"),
        "item": (*(name for name in column_names.ITEM_ID if name != "title"), "id"),
        "year": column_names.YEAR,
        "genres": ("genres", "genre", "listed in", "categories", "category", "class"),
        "release_date": ("release date", "released"),
        "imdb_id": IMDB_ID,
        **DETAILS,
        **{genre: (genre, genre.removesuffix("'s")) for genre in ML_100K_GENRES},
    },
    required=(),
    headerless=_catalogue_roles,
    spills="title",
    what="titles",
)
LINKS = Layout({"item": ("movie id",), "imdb_id": IMDB_ID}, ("item", "imdb_id"), what="links")
USERS = Layout(
    {
        "user": (*column_names.USER, "id"),
        "age": ("age", "age group"),
        "gender": ("gender", "sex"),
        "occupation": ("occupation", "job", "profession"),
    },
    required=("user",),
    headerless=_user_roles,
    what="users",
)


def read_catalogue(path: AnyPath) -> Catalogue:
    """Read titles, years and genres. If there are no ids, each title as written is its own id."""
    return read_catalogue_file(path)[0]


def read_catalogue_file(path: AnyPath) -> tuple[Catalogue, str]:
    """`read_catalogue`, with the name of the file that held the titles."""
    table = read_table(path, CATALOGUE, usual=CATALOGUE_FILES)
    frame = pd.DataFrame({"item": table.ids("item" if "item" in table else "title")})
    frame["year"] = np.nan
    # A column called "movie" or "film" holds titles if it holds words.
    named = "title" if "title" in table else "item"
    if named == "title" or table.text("item").str.contains(" ").any():
        split = [split_year(title) for title in table.text(named).fillna("").tolist()]
        frame["title"] = [title or None for title, _ in split]
        frame["year"] = [year for _, year in split]
    notes = []
    if "year" in table:
        years, odd = _years(table)
        if len(odd):
            notes.append(
                f"{table.name}: the year of {len(odd):,} of {len(years):,} titles is no year, and "
                f"was left out. The first is on line {odd[0]}."
            )
        if "title" in table:  # A bracket that is not the film's year belongs to its title.
            differs = (years - frame["year"]).abs() > 0
            frame["title"] = frame["title"].mask(differs, table.text("title"))
        frame["year"] = years.fillna(frame["year"])
    if "release_date" in table:
        released = table.text("release_date").str.extract(YEAR)[0].astype(float)
        frame["year"] = frame["year"].fillna(released)
    frame["genres"] = _one_spelling(_genres(table))
    if "title" not in frame and frame["year"].isna().all() and not frame["genres"].any():
        raise FlixlabError(f"{table.name} has no titles, years or genres.")
    if not table.header and table.text(named).str.fullmatch(r"\d+").all():
        raise FlixlabError(f"{table.name} has no header, and holds numbers, not titles.")
    if "item" not in table:
        frame["item"] = _tell_remakes_apart(frame)
    frame = frame.assign(**_details(table), **_imdb_ids(table, Path(path)))
    return Catalogue(Catalogue.from_frame(frame).frame, tuple(notes)), PurePath(table.name).name


def read_users(path: AnyPath) -> pd.DataFrame:
    """Those of age, gender and occupation that the file has, indexed by user id."""
    table = read_table(path, USERS, usual=("u.user", "users.dat", "users.csv"))
    users = pd.DataFrame(index=table.cells.index)
    if "age" in table:
        # A band such as 25-34 or 56+ counts as its first year, as in MovieLens 1M.
        bands = table.text("age").str.replace(r"^(\d+) ?([-–] ?\d+|\+)$", r"\1", regex=True)
        table.cells["age"] = bands
        users["age"] = table.numbers("age")
    for role in ("gender", "occupation"):
        if role in table:
            users[role] = table.text(role).mask(
                table.text(role).str.lower().isin(MISSING - {"none"})
            )
    if "gender" in users:
        users["gender"] = users["gender"].str.lower().map(GENDERS).fillna(users["gender"])
    if users.columns.empty:
        raise FlixlabError(f"{table.name} has no column of age, gender or occupation.")
    codes, names = ids.encode(table.ids("user"))
    users = users[codes >= 0].set_axis(names[codes[codes >= 0]].rename("user"))
    return users[~users.index.duplicated(keep="last")]


def _imdb_ids(table: Table, path: Path) -> dict[str, pd.Series]:
    """IMDb's numbers: from a column, from the ids themselves, or from MovieLens' links.csv."""
    links = path.expanduser() / "links.csv" if path.is_dir() else path.with_name("links.csv")
    if "imdb_id" in table:
        text = table.text("imdb_id")
    elif name_key(table.taken.get("item", "")) in map(name_key, IMDB_ID):
        text = table.text("item")
    elif "item" in table and PurePath(table.name).name == "movies.csv" and links.is_file():
        try:
            linked = read_table(links, LINKS)
        except FlixlabError:
            return {}  # Some other file of that name.
        known = dict(zip(linked.text("item"), linked.text("imdb_id"), strict=True))
        text = table.text("item").map(known).astype(str)
    else:
        return {}
    numbers = text.str.extract(r"(?:^|tt)(\d{1,10})(?:\.0|/.*)?$")[0]
    return {"imdb_id": pd.to_numeric(numbers).astype("Int64")}


def _years(table: Table) -> tuple[pd.Series, pd.Index]:
    """A year, or the first of a span such as 2008-2013; and the lines that hold something else."""
    text = (
        table.text("year")
        .str.normalize("NFKC")
        .str.replace(r"^(\d)[,. ](\d{3})$", r"\1\2", regex=True)
    )
    years = text.str.extract(YEAR)[0].astype(float)
    given = text.notna() & ~text.str.lower().isin([*MISSING, "0", "unknown", "tba", "tbd"])
    odd = given & years.isna()
    if 2 * odd.sum() > given.sum():
        with naming(table.name):
            refuse(text, odd, "{} is not a year, nor is most of its column.")
    return years, text.index[odd]


def _genres(table: Table) -> list[list[str]]:
    if "genres" not in table:
        names = np.array([genre for genre in ML_100K_GENRES if genre in table], object)
        flags = pd.DataFrame({name: table.text(name) for name in names}, index=table.cells.index)
        return [
            list(names[row])
            for row in flags.isin(["1", "1.0", "True", "TRUE", "true"]).to_numpy(bool)
        ]
    cells = table.text("genres").fillna("")
    marks = [mark for mark in "|,;/" if cells.str.contains(mark, regex=False).any()]
    separator = marks[0] if marks else "|"
    # Spaces part genres in RecBole's files, and in one with no marks where each word is a genre.
    tokens = table.taken["genres"].endswith("token_seq")
    single = set(map(name_key, [*ML_100K_GENRES, *MORE_GENRES, *cells.unique()]))

    def split(cell: str) -> list[str]:
        if cell.startswith("["):  # A Python or JSON list, of names or of TMDB's records.
            quoted = r"""["']name["']: *(["'])(.+?)\1""" if "{" in cell else r"""(["'])(.+?)\1"""
            return [name for _, name in re.findall(quoted, cell)] or cell[1:-1].split(",")
        spaced = not marks and single.issuperset(map(name_key, cell.split()))
        if spaced or (tokens and separator not in cell):
            return cell.split()
        return cell.split(separator)

    return [
        [name for name in split(cell) if name.strip().lower() not in NO_GENRE] for cell in cells
    ]


def _one_spelling(genres: list[list[str]]) -> list[list[str]]:
    """`Sci-Fi`, `sci-fi` and `SciFi` are one genre, under its commonest spelling."""
    spellings: dict[str, str] = {}
    usual = {
        name: spellings.setdefault(name_key(name) or name, name)
        for name, _ in Counter(name.strip() for names in genres for name in names).most_common()
    }
    return [[usual[name.strip()] for name in names] for names in genres]


def _tell_remakes_apart(frame: pd.DataFrame) -> pd.Series:
    names = frame["item"].astype(str).where(frame["item"].notna())
    remade = (frame.groupby(names)["year"].transform("nunique") > 1) & frame["year"].notna()
    return names.mask(remade, names + frame["year"].map(" ({:.0f})".format))


def _details(table: Table) -> dict[str, pd.Series]:
    details = {role: table.text(role) for role in DETAILS if role in table}
    if table.taken.get("genres", "").lower().startswith("listed"):
        details["listed_in"] = table.text("genres")
    if "age_rating" in details:
        ages = details["age_rating"]
        if table.taken["age_rating"].lower() == "rating" and ages.str.match(r"\d[.,]\d").any():
            del details["age_rating"]  # A mean score, not a certificate.
        elif "duration" in details:
            # Netflix's list has a few durations in the wrong column.
            strayed = ages.str.fullmatch(r"\d+ min", na=False) & details["duration"].isna()
            details["duration"] = details["duration"].mask(strayed, ages)
            details["age_rating"] = ages.mask(strayed)
    return details
