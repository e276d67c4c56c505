"""The Netflix Prize's text: a line `film:`, then a line for each customer who rated that film."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from flixlab.data.formats.cells import refuse
from flixlab.data.formats.delimited import split_blocks
from flixlab.data.formats.files import File
from flixlab.data.formats.layouts import Columns
from flixlab.data.formats.tables import Table, assemble, naming
from flixlab.data.ratings import Ratings
from flixlab.errors import FlixlabError
from flixlab.progress import track

FILM_LINE = re.compile(r'\s*"?\d+ ?:"?[,; \t]*\n')
ID = r"[1-9][0-9]{0,7}"
# Under this many bytes on disk, reading takes less time than loading Numba does.
KERNEL_BYTES = 1 << 20
MANY_FILES = 100
SHORTEST_LINE = len("1,3,2005-01-02\n")
STEP = 1 << 20


def is_prize_text(file: File) -> bool:
    return file.kind == "text" and FILM_LINE.match(next(file.text_blocks(), "")) is not None


def read_prize_ratings(files: Sequence[File], date_order: str | None = None) -> Ratings:
    """Per-film or combined files, in their order, with little more memory than the result."""
    many = len(files) > MANY_FILES
    large = many or sum(file.packed for file in files) > KERNEL_BYTES
    if large:
        from flixlab.data.prize_kernel import parse_block
    arrays = [np.empty(0, kind) for kind in (np.int32, np.int32, np.float32, np.int64)]
    rows, unrated = 0, 0
    for file in track(files, "Reading films") if many else files:
        film, line = -1, 1
        blocks = file.text_blocks(files[0].encoding)
        for block in blocks if many else track(blocks, f"Reading {file.name}"):
            added = lines = -1
            if large:
                _make_room(arrays, rows + len(block) // SHORTEST_LINE + 1)
                text = np.frombuffer(block.encode(), np.uint8)
                added, lines = parse_block(text, film, *(array[rows:] for array in arrays))
            if added < 0:
                table = _read_block(file, block, line, film, ("user", "rating", "timestamp"))
                columns = _to_arrays(table, date_order)
                added, lines = len(columns[0]), block.count("\n")
                unrated += len(table) - added
                _make_room(arrays, rows + added)
                for array, column in zip(arrays, columns, strict=True):
                    array[rows : rows + added] = column
            rows, line, film = rows + added, line + lines, _last_film(block, film)
    if not rows:
        raise FlixlabError(f"{files[0].name} holds no ratings.")
    for array in arrays:
        array.resize(rows, refcheck=False)
    return _to_ratings(*arrays, unrated=unrated)


def read_prize_pairs(files: Sequence[File]) -> Iterator[Table]:
    """Tables of user, item[, timestamp] from a probe list, a qualifying list or ratings."""
    for file in files:
        film, line = -1, 1
        for block in file.text_blocks(files[0].encoding):
            rated = re.search(r"[,;\t].*[,;\t] *[^\s,;]", block)
            roles = ("user", "unread", "timestamp") if rated else ("user", "timestamp", "unread")
            yield _read_block(file, block, line, film, roles)
            line, film = line + block.count("\n"), _last_film(block, film)


def _read_block(file: File, block: str, line: int, film: int, roles: Sequence[str]) -> Table:
    """A block however it was saved. This way also finds the line of a fault."""
    separator = next((mark for mark in "\t;" if mark in block), ",")
    found = Columns(0, len(roles), [], {role: at for at, role in enumerate(roles)})
    table = assemble(file.name, split_blocks([block], separator, len(roles), line), found)
    first = table.text("user").fillna("")
    opens_film = first.str.endswith(":")
    number = first.str.rstrip(": ")
    films = number.where(opens_film).ffill().fillna(str(film))
    with naming(file.name):
        refuse(first, ~number.str.fullmatch(ID), "{} is not the id of a film or customer.")
        refuse(first, films == "-1", "{} comes before any line that names a film, such as '1:'.")
    cells = table.cells.assign(user=number.astype(np.int64), item=films.astype(np.int64))
    table.cells = cells[~opens_film]
    return table


def _last_film(block: str, film: int) -> int:
    """The film that is open where a block ends, given the one that was open before it."""
    end = len(block)
    while (end := block.rfind(":", 0, end)) >= 0:
        number = block[block.rfind("\n", 0, end) + 1 : end].strip(' "')
        if number.isdecimal():
            return int(number)
    return film


def _to_arrays(table: Table, date_order: str | None) -> list[np.ndarray]:
    with naming(table.name):
        dated = table.cells["rating"].astype(str).str.match(r"\d+[-/]\d+[-/]")
        refuse(table.cells["rating"], dated, "{} is a date: this lists pairs, not ratings.")
    values = table.numbers("rating").to_numpy()
    seconds = table.dates("timestamp", date_order).view(np.int64)
    users, items = (table.cells[role].to_numpy() for role in ("user", "item"))
    return [column[~np.isnan(values)] for column in (users, items, values, seconds)]


def _make_room(arrays: list[np.ndarray], rows: int) -> None:
    # In place, so that no second copy is ever held.
    if rows > len(arrays[0]):
        for array in arrays:
            array.resize(rows + rows // 16, refcheck=False)


def _to_ratings(
    users: np.ndarray, items: np.ndarray, values: np.ndarray, seconds: np.ndarray, *, unrated: int
) -> Ratings:
    repeats = _may_repeat(users, items)
    user_ids, item_ids = _encode_in_place(users), _encode_in_place(items)
    times = seconds.view("datetime64[s]")
    ratings = Ratings(
        users,
        items,
        values,
        user_ids,
        item_ids,
        (float(values.min()), float(values.max())),
        None if np.isnat(times[0]) and np.isnat(times).all() else times,
        {"no rating": unrated} if unrated else {},
    )
    return ratings.deduplicate() if repeats else ratings


def _may_repeat(users: np.ndarray, items: np.ndarray) -> bool:
    """A film's rows lie together, so this needs no sort of all the pairs."""
    bounds = [0, *(np.flatnonzero(items[1:] != items[:-1]) + 1), len(items)]
    if len(np.unique(items[bounds[:-1]])) < len(bounds) - 1:
        return True
    raters = (np.sort(users[start:end]) for start, end in pairwise(bounds))
    return any((ids[1:] == ids[:-1]).any() for ids in raters)


def _encode_in_place(numbers: np.ndarray) -> pd.Index:
    """Turn ids into codes, and return the ids."""
    parts = [numbers[start : start + STEP] for start in range(0, len(numbers), STEP)]
    present = np.zeros(numbers.max() + 1, bool)
    for part in parts:
        present[part.astype(np.intp)] = True
    ids = np.flatnonzero(present)
    codes = np.zeros(len(present), np.int32)
    codes[ids] = np.arange(len(ids))
    for part in parts:
        part[:] = codes.take(part)
    return pd.Index(ids.astype(np.int64))
