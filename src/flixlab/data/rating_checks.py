"""The check on ratings that were read from a table: their values, their ids and their repeats."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from flixlab.data import scales
from flixlab.data.feedback import COUNTS, HOW_TO_SAY
from flixlab.data.formats import column_names
from flixlab.data.formats.cells import quoted, refuse
from flixlab.data.formats.layouts import HOW_TO_NAME, name_key
from flixlab.data.formats.tables import Table
from flixlab.data.ratings import DUPLICATE, Ratings
from flixlab.errors import FlixlabError

LIKE_A_PERSON = r"(?i)[^@\s]+@[^@\s]+\.\w+|(user|customer|cust|member|reader|u)[ _-]?\d+"
LIKE_A_RATING = re.compile("rating|score|stars")
PERSONAL = re.compile("^(user|my|your|own|personal|given|member|customer|reviewer|viewer)")
SUMMARY = re.compile("avg|average|mean|count|num|total|size|date|time|imdb|tmdb|id$")
HALVES = r"[.,]\d*[1-9]"
SMALL_NUMBER = r"-?(10|\d)([.,]\d+)?"
SAMPLE_ROWS = 100_000


def check_values(cells: pd.Series, values: np.ndarray, scale: scales.Range | None) -> None:
    """Every value must lie on the given scale, or else on one scale with the others."""
    counts = scales.tally(values)
    if scale is not None:
        low, high = map(np.float32, scale)
        cause = (
            f"the rating {{}} is outside the scale {low:g} to {high:g}. "
            "If it means 'not rated', say so (--missing, or `missing`)."
        )
        if counts.index[0] < low or counts.index[-1] > high:
            refuse(cells, (values < low) | (values > high), cause)
    elif abs(counts.index).max() > 1e30:
        refuse(cells, np.abs(values) > 1e30, "the rating {} is too large.")
    elif len(odd := scales.off_scale(counts)):
        value = float(odd.index[odd.argmax()])
        refuse(cells, values == np.float32(value), scales.ask_about(value, counts))


def check_guessed_rating(table: Table, values: np.ndarray) -> None:
    """Without a header, the third column must look more like ratings than any other does."""
    sample = table.cells.head(SAMPLE_ROWS)
    size = np.abs(values[~np.isnan(values)])
    # A few large values are slips or codes, and `check_values` names them.
    if len(np.unique(size[size > 100])) > min(scales.MAX_ODD_LEVELS, len(np.unique(size)) // 4):
        cause = "there is no header, and {} in column 3 does not look like a rating."
        refuse(table.cells["rating"], np.abs(values) > 100, f"{cause} {HOW_TO_SAY}. {HOW_TO_NAME}")
    wide = len(np.unique(size[size > 10])) > len(np.unique(size)) // 4
    for role, cells in _small_numbers(sample.drop(columns="rating")):
        if role == "timestamp":
            # Row numbers in the first column, or a decimal comma, would put ratings there.
            suspect = wide or sample["user"].is_unique or cells.isin(["0", "5"]).all()
        else:
            halves = cells.str.contains(HALVES).any()
            suspect = halves or (wide and 1 < len(cells) < len(np.unique(size)))
        if suspect:
            what = "a time" if role == "timestamp" else "an id"
            cause = f"there is no header, and {{}} in {table.taken[role]} is not {what}"
            refuse(cells, cells.notna(), f"{cause}: that column looks like ratings. {HOW_TO_NAME}")


def check_no_ratings(table: Table, *, asked: bool) -> None:
    """In what is taken for a log or counts, no time and no guessed id may look like a rating."""
    sample = table.cells.head(SAMPLE_ROWS).filter(["item", "timestamp"])
    for role, cells in _small_numbers(sample):
        many = len(sample) >= scales.ENOUGH * len(cells) or cells.str.contains(HALVES).any()
        if role == "timestamp" or (many and not table.header and not asked):
            cause = f"{{}} in {table.taken[role]} looks more like a rating than like the {role}."
            refuse(cells, cells.notna(), f"{cause} {HOW_TO_SAY}. {HOW_TO_NAME}")


def _small_numbers(sample: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """The different cells of each column that holds only numbers up to ten."""
    for role in sample.columns:
        cells = sample[role].dropna()
        # The first cell nearly always settles it.
        if len(cells) and re.fullmatch(SMALL_NUMBER, cells.head(1).astype(str).item()):
            cells = cells.drop_duplicates().astype(str)
            if cells.str.fullmatch(SMALL_NUMBER).all():
                yield role, cells


def check_remakes(table: Table) -> None:
    """Where titles serve as ids, two films of one name would merge."""
    years = table.cells.pop("year")
    del table.taken["year"]
    if heads_titles(table.taken["item"]):
        titles = table.cells["item"]
        other_year = years != years.groupby(titles).transform("first")
        cause = (
            "{} has another year than on an earlier line. Put each film's year in its title, "
            "or if this is one film, leave the year unread (--columns year=none)."
        )
        refuse(titles, other_year.to_numpy(bool, na_value=False), cause)


def heads_titles(column: str) -> bool:
    return name_key(column) in map(name_key, (*column_names.TITLE, "movie", "film", "show", "book"))


def check_columns(table: Table, ratings: Ratings, chosen: Collection[str]) -> None:
    """Ask about any column that the user did not choose, and that does not behave like its role."""
    doubt = None
    if "item" not in chosen:
        doubt = _people_as_items(table, ratings) or _repeats(table, ratings)
    if "rating" in table.taken and "rating" not in chosen:
        doubt = doubt or _not_personal(table, ratings)
    if doubt:
        raise FlixlabError(f"{table.name}: {doubt} {HOW_TO_NAME}")


def _people_as_items(table: Table, ratings: Ratings) -> str | None:
    if ratings.item_ids.dtype.kind == "i":
        return None
    users, items = (
        names[:SAMPLE_ROWS].astype(str).str.fullmatch(LIKE_A_PERSON).mean()
        for names in (ratings.user_ids, ratings.item_ids)
    )
    if items > 0.5 > users:
        return f"the items, taken from {table.taken['item']}, look like people's ids or addresses."
    return None


def _repeats(table: Table, ratings: Ratings) -> str | None:
    repeats = ratings.dropped.get(DUPLICATE, 0)
    if not table.header and ratings.timestamps is None and repeats > max(5, len(ratings) / 8):
        return (
            f"there is no header, and read as user, item, rating, {repeats:,} of "
            f"{repeats + len(ratings):,} rows repeat a pair. The columns may be in another order."
        )
    return None


def _not_personal(table: Table, ratings: Ratings) -> str | None:
    """A file may hold a film's average beside the user's own rating, or in place of it."""
    taken = table.taken["rating"]
    rivals = [
        name
        for name in table.header
        if name not in table.taken.values()
        and LIKE_A_RATING.search(name_key(name))
        and not SUMMARY.search(name_key(name))
    ]
    personal = [name for name in rivals if PERSONAL.match(name_key(name))]
    if personal and not PERSONAL.match(name_key(taken)):
        return f"either {quoted(taken)} or {quoted(personal[0])} may be the user's own rating."
    sample = ratings.take(slice(SAMPLE_ROWS))
    like_a_total = ratings.feedback == COUNTS or (sample.values * 2 % 1).any()
    if np.ptp(sample.values) == 0 or not (rivals or like_a_total):
        return None
    for role, codes in (("item", sample.items), ("user", sample.users)):
        levels = pd.Series(sample.values).groupby(codes).nunique()
        if levels.max() == 1 and len(sample) - len(levels) >= (1 if rivals else 10):
            other = f" The rating may be {quoted(rivals[0])}." if rivals else ""
            return (
                f"{quoted(taken)} is the same in all rows of each {role}, like an average.{other}"
            )
    return None
