"""Reading ratings, and pairs to predict, from files as people have them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from flixlab.data import ids, rating_checks, scales
from flixlab.data.dates import check_date_order
from flixlab.data.feedback import DESCRIPTIONS, LOG, RATINGS, check_kind, find_kind, unexplained
from flixlab.data.formats import column_names
from flixlab.data.formats.cells import CellError, refuse
from flixlab.data.formats.files import File
from flixlab.data.formats.folders import AnyPath, choose_files
from flixlab.data.formats.layouts import HOW_TO_NAME, Chosen, Layout, Rows, usual_width
from flixlab.data.formats.tables import Table, naming, read_table
from flixlab.data.prize_files import is_prize_text, read_prize_pairs, read_prize_ratings
from flixlab.data.ratings import UNRATED, Ratings
from flixlab.errors import FlixlabError

ROLES = ("user", "item", "rating", "timestamp")
NAMES = column_names.FEEDBACK
USUAL_FILES = (
    *("mv_*.txt", "combined_data_*.txt", "training_set", "u.data", "ratings.dat", "ratings.csv"),
    *("rating.csv", "ratings.tsv", "ratings.parquet", "ratings.xlsx"),
    "sample_train_sparse_matrix.npz",
)
LIKE_A_TIME = re.compile(r"\d{5,}(\.\d+)?$|\d+[-/. ]\w+[-/. ]+\d|\w+ \d+, \d{4}")


def _is_dated(rows: Rows) -> bool:
    third = [row[2] for row in rows if len(row) > 2 and row[2]]
    return bool(third) and all(map(LIKE_A_TIME.match, third))


def _pair_roles(rows: Rows) -> Sequence[str]:
    """Without a header, the third column of a list of pairs may be a time or a rating."""
    return ("user", "item", "timestamp", "rating") if _is_dated(rows) else ROLES


def _rating_roles(rows: Rows) -> Sequence[str]:
    """Only a last column is taken for a log's time: before ratings, it may be the item's id."""
    return _pair_roles(rows)[:3] if usual_width(rows) == 3 and _is_dated(rows) else ROLES


FEEDBACK = Layout(
    {**NAMES, "year": column_names.YEAR},
    ROLES[:2],
    _rating_roles,
    what="ratings",
    advice=HOW_TO_NAME,
)
PAIRS = Layout(NAMES, ROLES[:2], _pair_roles, what="pairs", advice=HOW_TO_NAME)


class RatingsFile(NamedTuple):
    """Ratings, with the file that held them and the column that each role was taken from.

    `guessed` lists the roles that only their position gave, and `names_items` tells whether the
    file itself says which ids are the items'. `spellings` has, by role, those it writes oddly.
    """

    ratings: Ratings
    name: str
    columns: dict[str, str]
    guessed: Sequence[str] = ()
    names_items: bool = True
    spellings: Mapping[str, Mapping[str, str]] = {}

    @property
    def notes(self) -> list[str]:
        """What the user should know of the guesses and the kind of feedback. It holds no ids."""
        notes, ratings = [], self.ratings
        if self.guessed:
            places = ", ".join(f"{role} from {self.columns[role]}" for role in self.guessed)
            notes.append(f"{self.name} names no columns, so they were guessed: {places}.")
        if "item" in self.guessed:
            notes[0] += (
                f" That gives {ratings.n_users:,} users and {ratings.n_items:,} items. "
                "If they are swapped, say so (--columns user=2,item=1, or `columns`)."
            )
        if ratings.feedback != RATINGS:
            notes.append(
                f"{self.name} is read as {DESCRIPTIONS[ratings.feedback]}: {len(ratings):,} pairs "
                "of user and item. Only models that rank apply."
            )
        return notes


def read_ratings(
    path: AnyPath,
    *,
    columns: Chosen | None = None,
    scale: scales.Range | None = None,
    date_order: str | None = None,
    missing: scales.Codes = None,
    feedback: str | None = None,
    hit: float | None = None,
) -> Ratings:
    """Read a file, folder or archive of ratings, in the order of its rows.

    `columns` maps user, item, rating or timestamp to a column's name, its number from 1, or
    "none". `scale` is the lowest and highest possible rating, by default those that occur.
    `date_order` (dmy, mdy or ymd) settles dates such as 03/04/2020. `missing` is the value, or
    values, that stand for "not rated": such rows are dropped and counted. `feedback`
    (ratings, log or counts) says what the rows are, where the file leaves doubt. `hit` is the
    lowest value that a list should find.
    """
    return read_ratings_file(path, columns, scale, date_order, missing, feedback, hit).ratings


def read_ratings_file(
    path: AnyPath,
    columns: Chosen | None = None,
    scale: scales.Range | None = None,
    date_order: str | None = None,
    missing: scales.Codes = None,
    feedback: str | None = None,
    hit: float | None = None,
) -> RatingsFile:
    """`read_ratings`, with an account of where the ratings were found."""
    check_date_order(date_order)
    check_kind(feedback)
    columns = columns or {}
    if scale is not None and not -np.inf < scale[0] <= scale[1] < np.inf:
        raise FlixlabError(f"The scale is two numbers, the lowest rating first, not {scale}.")
    with choose_files(path, USUAL_FILES, "ratings") as files:
        name = files[0].name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")
        if is_prize_text(files[0]):
            ratings = _on_scale(read_prize_ratings(files, date_order), name, scale, missing)
            ratings = ratings.read_as(feedback, hit)
            places = ["column 1", "the lines that end in a colon", "column 2", "column 3"]
            return RatingsFile(ratings, name, dict(zip(ROLES, places, strict=True)))
        if len(files) > 1:
            raise FlixlabError(f"{files[0].name} does not begin with a film's id, such as '1:'.")
        if files[0].kind == "matrix":
            table = _matrix_table(files[0], columns)
            columns = {**columns, "rating": 3}
        else:
            table = read_table(files[0], FEEDBACK, columns)
    found = _from_table(table, columns, scale, date_order, missing, feedback)
    return found._replace(ratings=found.ratings.read_as(hit=hit))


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
        with naming(table.name):
            refuse(table.cells[role], codes < 0, f"there is no {role}.")
        pairs[role] = names[codes]
        if written:
            pairs[f"written_{role}"] = table.cells[role].astype(str)
    if "timestamp" in table:
        pairs["timestamp"] = table.dates("timestamp", date_order)
    return pairs


def _from_table(
    table: Table,
    columns: Chosen,
    scale: scales.Range | None,
    date_order: str | None,
    missing: scales.Codes,
    feedback: str | None,
) -> RatingsFile:
    frame = pd.DataFrame({role: table.ids(role) for role in ("user", "item")})
    # Such a row goes first, so that a sum at the foot of a sheet can't stretch the scale.
    nameless = (frame["user"].isna() | frame["item"].isna()).to_numpy()
    table.drop(nameless, "no user or item")
    frame = frame[~nameless] if nameless.any() else frame
    guessed = [] if table.header else [role for role in table.taken if role not in columns]
    values = np.ones(len(frame), np.float32)
    if "rating" in table:
        try:
            values = table.numbers("rating").to_numpy().clip(-1e38, 1e38).astype(np.float32)
        except FlixlabError as error:
            raise FlixlabError(f"{error} {HOW_TO_NAME * ('rating' in guessed)}".strip()) from None
        if (unrated := scales.is_among(values, missing)).any():
            table.drop(unrated, UNRATED)
            frame, values = frame[~unrated], values[~unrated]
    if np.isnan(values).all() and feedback != LOG:
        raise FlixlabError(f"{table.name} has no row with a user, an item and a rating.")
    others = [] if "rating" in columns else unexplained(table.header, table.taken.values())
    try:
        kind = find_kind(table.taken.get("rating"), values, others, feedback, scale)
    except FlixlabError as doubt:
        raise FlixlabError(f"{table.name}: {doubt}") from None
    with naming(table.name):
        if kind == RATINGS:
            if "rating" in guessed and scale is None:
                rating_checks.check_guessed_rating(table, values)
            rating_checks.check_values(table.cells["rating"], values, scale)
        else:
            rating_checks.check_no_ratings(table, asked=feedback is not None)
        if "year" in table:
            rating_checks.check_remakes(table)
    spellings = {role: _spellings(frame[role], table.cells[role]) for role in ("user", "item")}
    frame["rating"] = values
    if "timestamp" in table:
        frame["timestamp"] = table.dates("timestamp", date_order)
    table.cells = table.cells.iloc[:0].copy()  # The text is several times the size of the result.
    ratings = Ratings.from_frame(frame, scale, feedback=kind)
    rating_checks.check_columns(table, ratings, columns)
    ratings = replace(ratings, dropped={**table.dropped, **ratings.dropped})
    names_items = table.taken["item"] in table.header
    return RatingsFile(ratings, table.name, table.taken, guessed, names_items, spellings)


def _spellings(names: pd.Series, cells: pd.Series) -> dict[str, str]:
    """How the file first writes each id that it does not write plainly, such as 7 as `7.0`."""
    if names.dtype != "category":
        return {}
    first = np.full(len(names.cat.categories), len(names))
    np.minimum.at(first, names.cat.codes.to_numpy(), np.arange(len(names)))
    first = first[first < len(names)]
    pairs = zip(*(one.iloc[first].astype(str).tolist() for one in (names, cells)), strict=True)
    return {name: written for name, written in pairs if name != written}


def _on_scale(
    ratings: Ratings, name: str, scale: scales.Range | None, missing: scales.Codes
) -> Ratings:
    """The same care for values as a table gets, for the Prize's text, which keeps no lines."""
    if missing is not None:
        ratings = ratings.drop(scales.is_among(ratings.values, missing), UNRATED).compact()
    if not len(ratings):
        raise FlixlabError(f"{name} holds no ratings.")
    try:
        rating_checks.check_values(pd.Series(ratings.values, copy=False), ratings.values, scale)
    except CellError as error:
        film = ratings.item_ids[ratings.items[error.row]]
        raise FlixlabError(f"{name}, film {film}: {error.cause}") from None
    seen = (float(ratings.values.min()), float(ratings.values.max()))
    usual = scale or (ratings.usual_range if missing is None else (np.nan, np.nan))
    return replace(ratings, scale=scale or seen, usual_range=usual)


def _matrix_table(file: File, columns: Chosen) -> Table:
    """A sparse matrix as a table without a header: row number, column number, stored value."""
    from scipy import sparse

    with file.seekable() as stream:
        try:
            cells = sparse.load_npz(stream).tocoo()
        except (ValueError, KeyError):
            raise FlixlabError(f"{file.name} is not a matrix saved by scipy.sparse.") from None
    swapped = str(columns.get("user")) == "2" or str(columns.get("item")) == "1"
    roles = ["item", "user", "rating"] if swapped else ROLES[:3]
    parts = {"the row number": cells.row, "the column number": cells.col}
    parts["the stored value"] = cells.data.astype(float)
    frame = pd.DataFrame(dict(zip(roles, parts.values(), strict=True)), range(1, cells.nnz + 1))
    return Table(file.name, frame, [], dict(zip(roles, parts, strict=True)))
