"""Reading ratings, and pairs to predict, from files as people have them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from flixlab.data import ids
from flixlab.data.dates import check_date_order
from flixlab.data.formats import column_names
from flixlab.data.formats.cells import refuse
from flixlab.data.formats.files import File
from flixlab.data.formats.folders import AnyPath, choose_files
from flixlab.data.formats.layouts import HOW_TO_NAME, Chosen, Layout, Rows, name_key
from flixlab.data.formats.tables import Table, naming, read_table
from flixlab.data.prize_files import is_prize_text, read_prize_pairs, read_prize_ratings
from flixlab.data.ratings import Ratings
from flixlab.errors import FlixlabError

ROLES = ("user", "item", "rating", "timestamp")
NAMES = {
    "user": column_names.USER,
    "item": column_names.ITEM,
    "rating": column_names.RATING,
    "timestamp": column_names.TIMESTAMP,
}
USUAL_FILES = (
    *("mv_*.txt", "combined_data_*.txt", "training_set", "u.data", "ratings.dat", "ratings.csv"),
    *("rating.csv", "ratings.tsv", "ratings.parquet", "ratings.xlsx"),
    "sample_train_sparse_matrix.npz",
)
LIKE_A_TIME = re.compile(r"\d{5,}(\.\d+)?$|\d+[-/. ]\w+[-/. ]+\d|\w+ \d+, \d{4}")


def _pair_roles(rows: Rows) -> Sequence[str]:
    """Without a header, the third column of a list of pairs may be a time or a rating."""
    third = [row[2] for row in rows if len(row) > 2 and row[2]]
    dated = third and all(map(LIKE_A_TIME.match, third))
    return ("user", "item", "timestamp", "rating") if dated else ROLES


RATINGS = Layout({**NAMES, "year": column_names.YEAR}, ROLES[:3], ROLES, what="ratings")
PAIRS = Layout(NAMES, ROLES[:2], _pair_roles, what="pairs")


class RatingsFile(NamedTuple):
    """Ratings, with the file that held them and the column that each role was taken from."""

    ratings: Ratings
    name: str
    columns: dict[str, str]


def read_ratings(
    path: AnyPath,
    *,
    columns: Chosen | None = None,
    scale: tuple[float, float] | None = None,
    date_order: str | None = None,
) -> Ratings:
    """Read a file, folder or archive of ratings, in the order of its rows.

    `columns` maps user, item, rating or timestamp to a column's name, its number from 1, or
    "none". `scale` is the lowest and highest possible rating, by default those that occur.
    `date_order` (dmy, mdy or ymd) settles dates such as 03/04/2020.
    """
    return read_ratings_file(path, columns=columns, scale=scale, date_order=date_order).ratings


def read_ratings_file(
    path: AnyPath,
    *,
    columns: Chosen | None = None,
    scale: tuple[float, float] | None = None,
    date_order: str | None = None,
) -> RatingsFile:
    """`read_ratings`, with an account of where the ratings were found."""
    check_date_order(date_order)
    if scale is not None and not -np.inf < scale[0] <= scale[1] < np.inf:
        raise FlixlabError(f"The scale is two numbers, the lowest rating first, not {scale}.")
    with choose_files(path, USUAL_FILES, "ratings") as files:
        name = files[0].name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")
        if is_prize_text(files[0]):
            ratings = read_prize_ratings(files, date_order)
            places = ["column 1", "the lines that end in a colon", "column 2", "column 3"]
        elif files[0].kind == "matrix":
            ratings = _read_matrix(files[0])
            places = ["the row number", "the column number", "the stored value"]
        elif len(files) > 1:
            raise FlixlabError(f"{files[0].name} does not begin with a film's id, such as '1:'.")
        else:
            table = read_table(files[0], RATINGS, columns)
            ratings = _from_table(table, columns or {}, scale, date_order)
            return RatingsFile(ratings, table.name, table.taken)
    low, high = ratings.scale
    if scale is not None and (low < scale[0] or high > scale[1]):
        raise FlixlabError(
            f"{name} has ratings from {low:g} to {high:g}, "
            f"outside the scale {scale[0]:g} to {scale[1]:g}."
        )
    taken = dict(zip(ROLES, places, strict=False))
    return RatingsFile(replace(ratings, scale=scale or ratings.scale), name, taken)


def read_pairs(
    path: AnyPath,
    *,
    columns: Chosen | None = None,
    date_order: str | None = None,
    written: bool = False,
) -> pd.DataFrame:
    """Every row's user, item[, timestamp], in order, repeats too. Ratings are never read.

    With `written`, `written_user` and `written_item` hold the ids as the file spells them.
    """
    check_date_order(date_order)
    with choose_files(path, ("probe.txt", "qualifying.txt"), "pairs") as files:
        prize = is_prize_text(files[0])
        tables = read_prize_pairs(files) if prize else [read_table(files[0], PAIRS, columns)]
        pairs = pd.concat([_pairs(table, date_order, written) for table in tables])
    if "timestamp" in pairs and pairs["timestamp"].isna().all():
        del pairs["timestamp"]
    return pairs.reset_index(drop=True)


def _pairs(table: Table, date_order: str | None, written: bool) -> pd.DataFrame:
    pairs = pd.DataFrame(index=table.cells.index)
    for role in ("user", "item"):
        codes, names = ids.encode(table.ids(role))
        if (codes < 0).any():
            raise table.error(pairs.index[np.argmax(codes < 0)], f"there is no {role}.")
        pairs[role] = names[codes]
        if written:
            pairs[f"written_{role}"] = table.cells[role].astype(str)
    if "timestamp" in table:
        pairs["timestamp"] = table.dates("timestamp", date_order)
    return pairs


def _from_table(
    table: Table, columns: Chosen, scale: tuple[float, float] | None, date_order: str | None
) -> Ratings:
    frame = pd.DataFrame({role: table.ids(role) for role in ("user", "item")})
    # Such a row goes first, so that a sum at the foot of a sheet can't stretch the scale.
    nameless = (frame["user"].isna() | frame["item"].isna()).to_numpy()
    table.drop(nameless, "no user or item")
    frame = frame[~nameless] if nameless.any() else frame
    values = table.numbers("rating")
    if values.isna().all():
        raise FlixlabError(f"{table.name} has no row with a user, an item and a rating.")
    with naming(table.name):
        if not table.header and "rating" not in columns and scale is None:
            _check_order(table, values)
        _check_scale(table.cells["rating"], values.to_numpy(), scale)
        if "year" in table:
            _check_remakes(table)
    frame["rating"] = values
    if "timestamp" in table:
        frame["timestamp"] = table.dates("timestamp", date_order)
    table.cells = table.cells.iloc[:0].copy()  # The text is several times the size of the result.
    ratings = Ratings.from_frame(frame, scale)
    return replace(ratings, dropped={**table.dropped, **ratings.dropped})


def _check_order(table: Table, values: pd.Series) -> None:
    """Without a header, the third column must look like ratings, and the fourth must not."""
    cause = f"there is no header, and {{}} in column 3 does not look like a rating. {HOW_TO_NAME}"
    refuse(table.cells["rating"], values.abs() > 100, cause)
    if "timestamp" in table:
        fourth = table.cells["timestamp"].head(1000).dropna().astype(str)
        small = fourth.str.fullmatch(r"-?(10|\d)([.,]\d+)?")
        # Row numbers in the first column, or a decimal comma, would put ratings there.
        numbered = values.max() > 10 or table.cells["user"].is_unique
        if small.all() and (numbered or fourth.isin(["0", "5"]).all()):
            cause = f"there is no header, and {{}} in column 4 is not a time. {HOW_TO_NAME}"
            refuse(fourth, small, cause)


def _check_remakes(table: Table) -> None:
    """Where titles serve as ids, two films of one name would merge."""
    years = table.cells.pop("year")
    del table.taken["year"]
    if name_key(table.taken["item"]) in map(name_key, (*column_names.TITLE, "movie", "film")):
        titles = table.cells["item"]
        other_year = years != years.groupby(titles).transform("first")
        cause = (
            "{} has another year than on an earlier line. Put each film's year in its title, "
            "or if this is one film, leave the year unread (--columns year=none)."
        )
        refuse(titles, other_year.to_numpy(bool, na_value=False), cause)


def _check_scale(cells: pd.Series, values: np.ndarray, scale: tuple[float, float] | None) -> None:
    if scale is not None:
        low, high = map(np.float32, scale)
        outside = (values.astype(np.float32) < low) | (values.astype(np.float32) > high)
        refuse(cells, outside, f"the rating {{}} is outside the scale {low:g} to {high:g}.")
        return
    # A typing slip (45), a code for "not seen" (99) or a shifted cell would set the scale.
    size = np.abs(values)
    refuse(cells, size > 1e30, "the rating {} is too large.")
    usual = int(np.count_nonzero(size <= 10))
    if usual > 2 and int(np.count_nonzero(size > 10)) <= max(1, usual // 20):
        cause = "the rating {} is far from the others. Correct it, or give the scale (--scale)."
        refuse(cells, size > 30, cause)


def _read_matrix(file: File) -> Ratings:
    with file.seekable() as stream:
        try:
            cells = sparse.load_npz(stream).tocoo()
        except (ValueError, KeyError):
            raise FlixlabError(f"{file.name} is not a matrix saved by scipy.sparse.") from None
    return Ratings.from_frame(
        pd.DataFrame({"user": cells.row, "item": cells.col, "rating": cells.data})
    )
