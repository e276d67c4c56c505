"""Working out, from a table's first rows, where its data starts and what each column holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from flixlab.data.formats.cells import NUMBER, quoted
from flixlab.errors import FlixlabError

Rows = list[list[str]]
# Column names or numbers by role, as the user gives them. "none" leaves a role unread.
Chosen = Mapping[str, str | int]

HEAD_ROWS = 100
COMMENT = re.compile(r"#(?!\w)|// |```")
# "Rating (1-5)", "Hours [h]" and RecBole's "user_id:token".
REMARK = re.compile(r"\(.*\)|\[.*\]|:(token|float)\w*$")
HOW_TO_NAME = "Name the columns, or number them from 1 (--columns user=Who,item=2, or `columns`)."


@dataclass(frozen=True)
class Layout:
    """A kind of table: the usual names for each role, best first, and the roles it must have.

    `headerless` gives the roles in a file without a header, or works them out from its rows. A
    role in `spills` may hold unquoted separators, if it is the last column of such a file.
    """

    names: Mapping[str, Sequence[str]]
    required: Sequence[str]
    headerless: Sequence[str] | Callable[[Rows], Sequence[str]] = ()
    spills: str | None = None
    what: str = "table"
    advice: str = ""  # For the user, when a column is not found.

    @property
    def keys(self) -> Sequence[str]:
        """A header names at least one of these."""
        return self.required or list(self.names)[:2]


class Columns(NamedTuple):
    """The data begins at row `start`, and has `width` cells. `header` is empty if there is none."""

    start: int
    width: int
    header: list[str]
    positions: dict[str, int]


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A column's name without case, accents, spaces, punctuation or a remark in brackets."""
    letters = unicodedata.normalize("NFKD", REMARK.sub("", name.strip()).casefold())
    return "".join(letter for letter in letters if letter.isalnum())


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def usual_width(rows: Rows) -> int:
    """The commonest number of cells, if a third of the rows have two or more."""
    widths = [len(row) for row in rows if any(row) and not COMMENT.match(row[0])]
    wide = Counter(width for width in widths if width > 1)
    if 3 * wide.total() < len(widths) or not wide:
        return 1
    return max(wide, key=lambda width: (wide[width], width))


def best_header(rows: Rows, layout: Layout, chosen: Chosen) -> tuple[int, dict[str, int]]:
    """The first row that names the most roles, and where it names them."""
    names = {role: [name_key(name) for name in layout.names[role]] for role in layout.names}
    names |= {role: [] for role in chosen}
    given = {role: str(name) for role, name in chosen.items() if not str(name).isdigit()}
    best: tuple[int, dict[str, int]] = (0, {})
    for number, row in enumerate(rows):
        keys = [name_key(cell) if len(cell) < 100 else "" for cell in row]
        found = {}
        for role, name in given.items():
            if name in row or (name_key(name) and name_key(name) in keys):
                found[role] = row.index(name) if name in row else keys.index(name_key(name))
        for role, usual in names.items():
            places = (keys.index(key) for key in usual if key in keys)
            if (place := next((at for at in places if at not in found.values()), None)) is not None:
                found[role] = place
        # One usual name is not enough on a line by itself, or among numbers: a film called "Film".
        alone = sum(map(bool, row)) == 1 and len(layout.required) > 1
        is_header = len(found) > 1 or not (alone or any(map(is_number, row)))
        if is_header and len(found) > len(best[1]) and found.keys() & {*layout.keys, *given}:
            best = number, found
    return best


def find_columns(rows: Rows, layout: Layout, chosen: Chosen, name: str) -> Columns:
    """Take columns by the names in a header, or by position if the rows begin with data."""
    for role in chosen.keys() - layout.names.keys():
        raise FlixlabError(f"No column is called '{role}' here. Use: {', '.join(layout.names)}.")
    if not any(map(any, rows)):
        raise FlixlabError(f"{name} is empty.")
    numbered = {role: int(at) - 1 for role, at in chosen.items() if str(at).isdigit()}
    unread = {role for role, at in chosen.items() if at == "none"}
    wanted = dict.fromkeys([*layout.required, *(role for role in chosen if role not in unread)])
    at, named = best_header(rows, layout, chosen)
    if len(named) == 1 and _first_data(rows, at) < at:
        named = {}
    start, is_header = (at, True) if named else _first_row(rows, layout)
    first = start
    if is_header:
        header = rows[start]
        width, usual = len(header), named
        _refuse_twins(header, named, chosen, name)
        start = _first_data(rows, start) if _first_data(rows, start) < start else start + 1
    else:
        header = []
        body = [row for row in rows[start:] if any(row)]
        roles = layout.headerless(body) if callable(layout.headerless) else layout.headerless
        width = _headerless_width(body, roles, layout)
        fits = width <= len(roles)
        usual = {role: at for at, role in enumerate(roles[:width]) if fits and role not in chosen}
    positions = {role: at for role, at in usual.items() if at not in numbered.values()} | numbered
    positions = {
        role: at for role, at in positions.items() if 0 <= at < width and role not in unread
    }
    missing = [role for role in wanted if role not in positions]
    if missing or not positions.keys() & layout.keys:
        cells = ", ".join(quoted(cell) for cell in rows[first][:12])
        lacks = " or ".join(missing or layout.keys)
        raise FlixlabError(
            f"{name}, line {first + 1}: it is unclear which column holds the "
            f"{lacks}. The line has {cells}. {layout.advice}".strip()
        )
    if len(set(positions.values())) < len(positions):
        raise FlixlabError(f"{name}: one column is named for two things. {HOW_TO_NAME}")
    return Columns(start, width, header, positions)


def _headerless_width(rows: Rows, roles: Sequence[str], layout: Layout) -> int:
    """The columns in use. A file with more than its roles explain is unclear."""
    widest = max(at + 1 for row in rows for at, cell in enumerate(row) if cell)
    if roles and roles[-1] == layout.spills:
        return len(roles)
    return min(widest, max(usual_width(rows), len(roles)))


def _first_data(rows: Rows, header: int) -> int:
    """Sorting a file can leave data above its header: rows with numbers where later rows have."""
    above = [tuple(map(is_number, row)) for row in rows[:header]]
    shapes = {tuple(map(is_number, row)) for row in rows[header + 1 :]} or set(above)
    like_data = (
        number
        for number, shape in enumerate(above)
        if any(shape) and shape in shapes and len(shape) == len(rows[header]) and all(rows[number])
    )
    return next(like_data, header)


def _first_row(rows: Rows, layout: Layout) -> tuple[int, bool]:
    """The first row past any title, and whether it is a header with names that are not known."""
    width = usual_width(rows)
    least = 1 if len(layout.required) == 1 else min(width, 2)
    body = [
        (number, row)
        for number, row in enumerate(rows)
        if sum(map(bool, row)) >= least and not COMMENT.match(row[0])
    ] or [(number, row) for number, row in enumerate(rows) if any(row)]
    first_number = next((at for at, (_, row) in enumerate(body) if any(map(is_number, row))), 0)
    below = [row for _, row in body[first_number:]]
    numeric = Counter(at for row in below for at, cell in enumerate(row) if is_number(cell))
    if width > 1 and first_number and max(numeric.values()) >= 0.8 * len(below):
        # Words above a column of numbers are its name, unless they fill several rows.
        worded = [
            number
            for number, row in body[:first_number]
            if all(at < len(row) and row[at] for at in numeric)
        ]
        if len(worded) == 1:
            return worded[0], True
        if not worded and len(layout.required) > 1:
            return next(number for number, row in body if len(row) >= width), False
    number, row = body[0]
    # pandas heads unnamed columns 0, 1, 2, after a blank if it writes its index too.
    counts_up = [cell for cell in row if cell] == [str(at) for at in range(sum(map(bool, row)))]
    zero_again = any(later[0] == "0" for _, later in body[1:])
    if counts_up and len(row) > 2 and len(body) > 1 and (len(row) > 3 or not zero_again):
        return number, True
    return number, False


def _refuse_twins(header: list[str], named: dict[str, int], chosen: Chosen, name: str) -> None:
    keys = [name_key(cell) for cell in header]
    for role, at in named.items():
        if header.count(header[at]) > 1 or (role not in chosen and keys.count(keys[at]) > 1):
            raise FlixlabError(f"{name} has two columns called {quoted(header[at])}. {HOW_TO_NAME}")
