"""One person's titles with their ratings, and the reading of lines that they type."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from flixlab.data.formats.cells import refuse, to_numbers
from flixlab.data.formats.tables import naming
from flixlab.errors import FlixlabError

Scale = tuple[float, float]
IsTitle = Callable[[str], bool]

# `share` is the rating as a share of the best possible, NaN for a title that is only seen. `kind`
# is film, series, other (an episode or a game), unclear, or empty if the source does not say.
# People who type shorten titles and misremember years, while an export does neither.
# `seconds` is the time of the rating, counted from 1970. `netflix_year` is the year that
# Netflix's own list gives a title of that name.
NUMBERS = ["year", "share", "imdb_id", "movielens_id", "seconds", "netflix_year"]
COLUMNS = {
    **dict.fromkeys(NUMBERS, np.nan),
    **{"other_title": "", "kind": "", "is_typed": False},
}
WATCHED, UNRATED = 0.8, "no ratings, so each title counts as 4 stars of 5"
# The top of each usual scale, the least best rating that suggests it, and the least median.
# The median keeps one slip of the finger from rescaling a whole list.
USUAL_SCALES = [(5, 3.5, 0), (10, 7, 5.5), (100, 60, 21)]
OUT_OF = r" ?(?:/|out of) ?(\d+)"
RATING = rf"(?P<rating>-?\d+(?:[.,]\d+)?(?:{OUT_OF}| ?stars?| ?%)?|[★☆½]+)"
YEAR = r"(?P<year>(?:18\d|19\d|20[0-3])\d)"
MARK = r"\s*(?:[,;|\t]|:\s|\s[-–=]\s)\s*"
MARKED_LINES = [
    re.compile(rf"(?P<title>.+?){MARK}{YEAR}(?:{MARK}|\s+|$){RATING}?"),
    re.compile(rf"(?P<title>.+?){MARK}{RATING}{MARK}{YEAR}"),
    re.compile(rf"(?P<title>.+?)(?:{MARK}|(?<=\d{{4}}\))\s+|\s+(?=[★☆])){RATING}"),
]
SPACED_LINES = [
    re.compile(rf"(?P<title>.+?)\s+{YEAR}(?:(?:{MARK}|\s+){RATING})?"),
    re.compile(rf"(?P<title>.+?)\s+(?!{YEAR}$){RATING}"),
]


class NeedsOption(FlixlabError):
    """Input that one of the command's options, or of the form's fields, would settle."""

    def __init__(self, cause: str, option: str, example: str) -> None:
        super().__init__(f"{cause} Name it, as in --{option} {example}.")
        self.cause, self.option = cause, option


@dataclass(frozen=True)
class PersonalList:
    """`frame` has title and `COLUMNS`; `reading` tells the person how their list was understood.

    `warning` says what they should check in its matches.
    """

    frame: pd.DataFrame
    reading: str
    warning: str = ""

    @classmethod
    def of(cls, frame: pd.DataFrame, reading: str) -> "PersonalList":
        whole = frame.reindex(columns=["title", *COLUMNS]).astype(object).fillna(COLUMNS)
        numbers = dict.fromkeys(NUMBERS, float)
        return cls(whole[whole["title"].notna()].astype(numbers), reading)

    def __add__(self, other: "PersonalList") -> "PersonalList":
        frame, reading = (
            pd.concat([self.frame, other.frame]),
            f"{self.reading}, and {other.reading}",
        )
        return PersonalList(frame, reading, self.warning or other.warning)

    def ratings_on(self, scale: Scale) -> pd.Series:
        """Stars keep their meaning: 8 of 10 is 4 of 5, whether the scale starts at 0.5 or at 1."""
        floor = min(scale[0], 0)
        return floor + self.frame["share"] * (scale[1] - floor)


def parse_typed(text: str, is_title: IsTitle, scale: Scale | None = None) -> PersonalList:
    """Read lines such as `Heat (1995), 4.5` or `Alien 5`. A title alone counts as liked."""
    lines = pd.Series(text.splitlines(), dtype=str).str.strip().rename(lambda row: row + 1)
    if not lines.any():
        raise FlixlabError("Type a title on each line, such as: Heat (1995), 4.5")
    frame = split_lines(lines[lines != ""], is_title, spaced=True)
    shares, reading = to_shares(frame["rating"], scale, "Your list")
    frame = frame.assign(share=shares.fillna(WATCHED), is_typed=True)
    return PersonalList.of(frame, f"a typed list with {reading}")


def split_lines(lines: pd.Series, is_title: IsTitle, *, spaced: bool) -> pd.DataFrame:
    """Title, year and rating of each line. The catalogue tells `Apollo 13` from `Alien 5`.

    With `spaced`, a space alone may set off a rating.
    """

    def readings(text: str, patterns: list[re.Pattern[str]]) -> list[dict[str, str]]:
        found = (pattern.fullmatch(text) for pattern in patterns)
        return [{k: v for k, v in one.groupdict().items() if v} for one in found if one]

    def split(line: str) -> dict[str, str]:
        whole, marked = {"title": line}, readings(line, MARKED_LINES)
        loose = readings(line, SPACED_LINES if spaced else SPACED_LINES[:1])
        # "Alien, 3" gives a rating, though the catalogue's "Alien 3" fits the whole line.
        known = (one for one in [*marked, whole, *loose] if is_title(one["title"]))
        dated = [one for one in loose if "year" in one]
        # "Star Wars 5" names no film for sure, but those that it may mean must not be picked.
        unsure = whole | {"other_title": loose[0]["title"]} if loose else whole
        return next(known, [*marked, *dated, unsure][0])

    columns = ["title", "other_title", "year", "rating"]
    parts = pd.DataFrame(map(split, lines), lines.index, columns, dtype=object)
    return parts.astype({"year": float})


def to_shares(cells: pd.Series, scale: Scale | None, name: str) -> tuple[pd.Series, str]:
    """Ratings, as any ratings file may write them, as shares of the best; and how they read."""
    text = cells.astype(object).fillna("").astype(str)
    tops = text.str.extract(f"{OUT_OF}$")[0].astype(float)
    tops = tops.mask(text.str.contains("[★☆]"), 5).mask(text.str.endswith("%"), 100)
    with naming(name):
        values = to_numbers(text.str.replace(f"{OUT_OF}$", "", regex=True), "rating")
        refuse(text, (tops <= 0) | (values > tops), "the rating {} is above its own scale.")
        if values.isna().all():
            return values.fillna(WATCHED), UNRATED
        bare = values.where(tops.isna())
        if bare.isna().all():
            return values / tops, "ratings that name their own scale"
        stated = tops.dropna().unique()
        low, high = scale or ((0, stated[0]) if len(stated) == 1 else _usual_scale(bare, name))
        if not low < high:
            raise FlixlabError(f"A scale runs from low to high, not from {low:g} to {high:g}.")
        outside = (bare < low) | (bare > high)
        refuse(text, outside, f"the rating {{}} is outside the scale {low:g} to {high:g}.")
    floor = min(low, 0)
    shares = (values / tops).fillna((values - floor) / (high - floor))
    return shares, f"ratings from {low:g} to {high:g}" if low < 0 else f"ratings out of {high:g}"


def _usual_scale(values: pd.Series, name: str) -> Scale:
    lowest, median, best = values.min(), values.median(), values.max()
    for top, least_best, least_median in USUAL_SCALES:
        if lowest >= 0 and least_best <= best <= top and median >= least_median:
            return 0, top
    raise NeedsOption(
        f"{name} has ratings from {lowest:g} to {best:g}, which leaves their scale unclear.",
        "scale",
        "1 10, or write the ratings as in 7/10",
    )
