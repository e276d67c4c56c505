"""Tables as LaTeX that needs only booktabs and fits an article's page. Text stays text."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from flixlab.reporting import tables
from flixlab.reporting.names import for_readers

ESCAPES = (
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    # After the \\ that ends a row, a bracket or a star would be read as its argument.
    | {mark: f"{{{mark}}}" for mark in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "×": r"$\times$", "±": r"$\pm$"}
    | {"“": "``", "”": "''", '"': "''", "‘": "`", "’": "'", "–": "--", "—": "---", "…": r"\dots{}"}
    | {"ß": r"\ss{}", "æ": r"\ae{}", "ø": r"\o{}", "œ": r"\oe{}", "ł": r"\l{}"}
)
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030a\u030c\u0327", "`'^~=\"rvc", strict=True)
)
# pdfLaTeX stops at a letter that it has no font for, so it gets the letter's number instead.
UNICODE = r"\providecommand{\unicodeletter}[2]{\ifdefined\Umathchar#1\else[U+#2]\fi}"
# The 345 points of an article's line, and the points that a letter takes in each size.
LINE, GAP = 345, 8
SIZES = {"small": 4.9, "footnotesize": 4.5, "scriptsize": 4.2}
LONGEST_CELL = 30
LINES_PER_PAGE = 44


class Column(NamedTuple):
    """Cells that are LaTeX already, and how many letters wide the widest prints."""

    heading: str
    cells: list[str]
    width: int
    align: str
    group: str = ""


def escape(text: object) -> str:
    letters = unicodedata.normalize("NFC", " ".join(tables.label(text).split()))
    return "".join(map(_escape_letter, filter(str.isprintable, letters)))


def write_table(frame: pd.DataFrame, caption: str, stem: Path) -> None:
    """Save a table as `stem`.csv and `stem`.tex."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    tables.write_csv(frame, stem.with_name(f"{stem.name}.csv"))
    columns = []
    for name, values in for_readers(frame).items():
        cells, heading = tables.format_column(values), str(name)
        if values.dtype.kind in "iuf":
            width = max(map(len, [heading, *cells]))
            numbers = [cell.replace("-", "$-$") for cell in cells]
            columns.append(Column(escape(heading), numbers, width, "r"))
        else:
            columns.append(_text_column(heading, cells))
    stem.with_name(f"{stem.name}.tex").write_bytes(_document(columns, escape(caption)).encode())


def comparison_table(table: pd.DataFrame, baselines: Sequence[Any], digits: int) -> str:
    """From a comparison's table, with a `heading` for each metric and who `leads`."""
    scores: dict[tuple, dict[Any, str]] = {}
    notes: dict[Any, dict[str, None]] = {}
    for row in table.to_dict("records"):
        scores.setdefault((row["data"], row["heading"]), {})[row["model"]] = _score(row, digits)
        notes.setdefault(row["model"], {}).update({row["note"]: None} if row.get("note") else {})
    names = [
        tables.label(model) + (f" ({'; '.join(own)})" if own else "")
        for model, own in notes.items()
    ]
    several = table["data"].nunique() > 1
    columns = [
        Column(
            escape(heading),
            [cells.get(model, "--") for model in notes],
            2 * digits + 8,
            "l",
            escape(data) if several else "",
        )
        for (data, heading), cells in scores.items()
    ]
    caption = "Scores with 95\\% intervals. Bold: the best, and those tied with it."
    if baselines:
        caption += (
            f" $^\\dagger$Differs from {' or '.join(map(escape, baselines))} "
            "(paired test with Holm's correction, $p < 0.05$)."
        )
    return _document([_text_column("Model", names), *columns], caption)


def _escape_letter(letter: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if letter in ESCAPES or letter.isascii():
        return ESCAPES.get(letter, letter)
    if base.isascii() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{base}}}"
    return f"\\unicodeletter{{{letter}}}{{{ord(letter):04X}}}"


def _text_column(heading: str, cells: list[str]) -> Column:
    printed = (sum(1 if ord(one) < 0x2030 else 8 for one in cell) for cell in [heading, *cells])
    width = round(1.1 * max(printed))
    # A long cell wraps, with a ragged edge since its lines are short.
    align = "l" if width <= LONGEST_CELL else f"p{{{LONGEST_CELL * 4}pt}}"
    start = "" if align == "l" else r"\raggedright "
    written = [
        start + escape(cell).replace("}\\unicode", "}\\allowbreak\\unicode") for cell in cells
    ]
    return Column(escape(heading), written, min(width, LONGEST_CELL), align)


def _score(row: dict[Any, Any], digits: int) -> str:
    value = f"{row['value']:.{digits}f}"
    value = f"\\mathbf{{{value}}}" if row["leads"] else value
    reach = "" if pd.isna(row["high"]) else f" \\pm {row['high'] - row['value']:.{digits}f}"
    mark = "^\\dagger" if row["p"] < 0.05 else ""
    return f"${value}{reach}{mark}$"


def _document(columns: list[Column], caption: str) -> str:
    """One table if some size of type allows it. Otherwise several, that repeat the first column."""

    def points(some: list[Column], size: str) -> float:
        return sum(column.width * SIZES[size] + GAP for column in some)

    size = next((size for size in SIZES if points(columns, size) <= LINE), "scriptsize")
    blocks = [columns[:2]]
    for column in columns[2:]:
        if points([*blocks[-1], column], size) > LINE:
            blocks.append(columns[:1])
        blocks[-1].append(column)
    parts = [(block, rows) for block in blocks for rows in _pages(block)]
    text = "".join(
        _table(block, rows, size, caption + (f" ({at} of {len(parts)})" if len(parts) > 1 else ""))
        for at, (block, rows) in enumerate(parts, 1)
    )
    return f"{UNICODE}\n{text}" if "\\unicodeletter" in text else text


def _pages(columns: list[Column]) -> list[list[tuple[str, ...]]]:
    pages: list[list[tuple[str, ...]]] = [[]]
    used = 0
    for row in zip(*(column.cells for column in columns), strict=True):
        lines = max(len(cell) // LONGEST_CELL + 1 if "\\ragged" in cell else 1 for cell in row)
        if pages[-1] and used + lines > LINES_PER_PAGE:
            pages, used = [*pages, []], 0
        pages[-1].append(row)
        used += lines
    return pages


def _table(columns: list[Column], rows: list[tuple[str, ...]], size: str, caption: str) -> str:
    head = [_line([column.heading for column in columns])]
    if groups := [column.group for column in columns if column.group]:
        names, rules, at = [""], "", 2
        for name in dict.fromkeys(groups):
            span = groups.count(name)
            names.append(f"\\multicolumn{{{span}}}{{c}}{{{name}}}")
            rules, at = rules + f"\\cmidrule(lr){{{at}-{at + span - 1}}}", at + span
        head = [_line(names), rules, *head]
    lines = [
        *("\\begin{table}[htp]", f"\\centering\\{size}\\setlength{{\\tabcolsep}}{{{GAP // 2}pt}}"),
        f"\\caption{{{caption}}}",
        f"\\begin{{tabular}}{{{''.join(column.align for column in columns)}}}",
        *("\\toprule", *head, "\\midrule", *map(_line, rows), "\\bottomrule"),
        *("\\end{tabular}", "\\end{table}", ""),
    ]
    return "\n".join(lines)


def _line(cells: Sequence[str]) -> str:
    # \raggedright takes \\ for itself.
    return " & ".join(cells) + (" \\tabularnewline" if "\\ragged" in cells[-1] else " \\\\")
