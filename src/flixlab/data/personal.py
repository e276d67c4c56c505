"""One person's own list of titles: typed, in a table, or exported from a film site."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from flixlab.data.formats.tables import Layout, Table, read_table
from flixlab.errors import FlixlabError

Scale = tuple[float, float]

OUT_OF = [f"rating {joint} {top}" for joint in ("out of", "/") for top in (5, 10, 100)]
# As in `Rating (1-10)`.
HEADER_TOP = re.compile(r"(?:-|–|to|of|/) *([1-9]\d*)[ )\]]*$")
LAYOUT = Layout(
    names={
        "title": ("title", "name", "movie", "film", "movie title", "film title", "movie name"),
        "rating": ("your rating", "my rating", "rating", "stars", "my score", "score", *OUT_OF),
        "year": ("year", "release year"),
        "other_title": ("original title",),
        "kind": ("title type",),
        "person": ("profile name", "user", "user id"),
        "letterboxd": ("letterboxd uri",),
        "imdb": ("const",),
        "movielens": ("average rating",),
        "date": ("date", "start time"),
    },
    required=("title",),
    headerless=("title", "rating"),
)
# Each export, by the column that only it has.
EXPORTS: dict[str, tuple[str, Scale]] = {
    "letterboxd": ("a Letterboxd export", (0.5, 5)),
    "imdb": ("an IMDb export", (1, 10)),
    "movielens": ("a MovieLens export", (0.5, 5)),
}
# The top of each usual scale, the least best rating that suggests it, and the least median.
# The median keeps one slip of the finger from rescaling a whole list.
USUAL_SCALES = [(5, 3.5, 0), (10, 7, 5.5), (100, 60, 21)]
WATCHED, UNRATED = 0.8, "no ratings, so each title counts as 4 stars of 5"
NUMBER = r"-?\d+(?:[.,]\d+)?"
RATING = rf"({NUMBER})(?:\s*/\s*({NUMBER}))?"
TYPED_LINE = re.compile(rf"(.+?)\s*(?:[,;\t]|:\s)\s*({RATING})")
NOT_A_TITLE = "episode|game|podcast"


@dataclass(frozen=True)
class PersonalList:
    """`frame` has title, other_title, year, share and matchable, in the order given.

    `share` is the rating as a share of the best possible, NaN for a title that is seen but unrated.
    `reading` tells the person how their list was understood.
    """

    frame: pd.DataFrame
    reading: str
    is_typed: bool

    def ratings_on(self, scale: Scale) -> pd.Series:
        """Stars keep their meaning: 8 of 10 is 4 of 5, whether the scale starts at 0.5 or at 1."""
        floor = min(scale[0], 0)
        return floor + self.frame["share"] * (scale[1] - floor)


def read_personal(path: str | Path, scale: Scale | None = None) -> PersonalList:
    """Read a table of titles and ratings, or an export. `scale` is that of the file's ratings."""
    table = read_table(Path(path).expanduser(), LAYOUT, usual=("ratings.csv",))
    name = Path(path).name
    if "person" in table and table.text("person").nunique() > 1:
        raise FlixlabError(f"{name} holds the titles of several people. Keep only your own rows.")
    titles = table.text("title")
    source, known_scale = _source(table)
    frame = pd.DataFrame({"title": titles, "year": _years(table)})
    frame["other_title"] = table.text("other_title") if "other_title" in table else None
    frame["matchable"] = True
    if "kind" in table:
        frame["matchable"] = ~table.text("kind").str.contains(NOT_A_TITLE, case=False, na=False)
    if "rating" in table and table.text("rating").notna().any():
        if top := HEADER_TOP.search(table.taken["rating"]):
            known_scale = (0, int(top[1]))
        frame["share"], reading = _shares(table.text("rating"), scale or known_scale, name)
    elif known_scale:
        raise FlixlabError(f"{name} is {source} with no ratings. Use the export of your ratings.")
    else:
        _refuse_unread_columns(table)
        frame["share"], reading = WATCHED, UNRATED
    frame = frame[titles.notna()]
    if frame.empty:
        raise FlixlabError(f"{name} lists no titles.")
    return PersonalList(frame, f"{source} with {reading}", is_typed=source == "a list")


def parse_typed(text: str, scale: Scale | None = None) -> PersonalList:
    """Read lines such as `Heat (1995), 4.5`. A title alone counts as liked."""
    lines = pd.Series(text.splitlines(), dtype=str).str.strip().rename(lambda row: row + 1)
    lines = lines[lines != ""]
    if lines.empty:
        raise FlixlabError("Type a title on each line, such as: Heat (1995), 4.5")
    parts = lines.str.extract(f"^{TYPED_LINE.pattern}$")
    frame = pd.DataFrame({"title": parts[0].fillna(lines), "other_title": None, "year": np.nan})
    frame["share"], reading = WATCHED, UNRATED
    if parts[1].notna().any():
        shares, reading = _shares(parts[1], scale, "Your list")
        frame["share"] = shares.fillna(WATCHED)
    return PersonalList(frame.assign(matchable=True), f"a list with {reading}", is_typed=True)


def _source(table: Table) -> tuple[str, Scale | None]:
    for role, export in EXPORTS.items():
        if role in table and (role != "movielens" or "tmdb_id" in table.header):
            return export
    return ("a viewing history" if "date" in table and "rating" not in table else "a list"), None


def _refuse_unread_columns(table: Table) -> None:
    """Ratings under an unknown name would all pass for praise. Netflix's full history has none."""
    unread = [name for name in table.header if name and name not in table.taken.values()]
    if unread and "rating" not in table and table.taken.get("date") != "Start Time":
        raise FlixlabError(
            f"{table.name} has no column called rating. If '{unread[0]}' or another holds your "
            "ratings, rename it; if none does, keep only the titles and years."
        )


def _years(table: Table) -> pd.Series | float:
    if "year" not in table:
        return np.nan
    return table.text("year").str.extract(r"(\d{4})")[0].astype(float)


def _shares(cells: pd.Series, scale: Scale | None, name: str) -> tuple[pd.Series, str]:
    """Ratings written `4`, `3,5` or `8/10` as shares of the best, and how they were read."""
    parts = cells.str.extract(f"^{RATING}$")
    values, tops = (parts[column].str.replace(",", ".").astype(float) for column in parts)
    _refuse(cells.notna() & values.isna(), cells, name, "is not a number")
    _refuse((tops <= 0) | (values > tops), cells, name, "is above its own scale")
    bare = values[tops.isna()].dropna()
    if bare.empty:
        return values / tops, "ratings that name their own scale"
    stated = tops.dropna().unique()
    low, high = scale or ((0, stated[0]) if len(stated) == 1 else _usual_scale(bare, name))
    if not low < high:
        raise FlixlabError(f"A scale runs from a low to a high rating, not {low:g} to {high:g}.")
    _refuse(~bare.between(low, high), cells, name, f"is outside the scale {low:g} to {high:g}")
    floor = min(low, 0)
    shares = (values / tops).fillna((values - floor) / (high - floor))
    return shares, f"ratings from {low:g} to {high:g}" if low < 0 else f"ratings out of {high:g}"


def _usual_scale(values: pd.Series, name: str) -> Scale:
    for top, least_best, least_median in USUAL_SCALES:
        if (
            values.min() >= 0
            and least_best <= values.max() <= top
            and values.median() >= least_median
        ):
            return 0, top
    raise FlixlabError(
        f"{name} has ratings from {values.min():g} to {values.max():g}, which leaves their scale "
        "unclear. Name it, as in --scale 1 10, or write the ratings as in 7/10."
    )


def _refuse(wrong: pd.Series, cells: pd.Series, name: str, cause: str) -> None:
    if wrong.any():
        line = wrong.idxmax()
        raise FlixlabError(f"{name}, line {line}: the rating '{cells[line]}' {cause}.")
