"""What a notebook shows its reader, and the files that it leaves for the report."""

import base64
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from flixlab.errors import CannotAnswer
from flixlab.evaluation.claims import ClaimRow
from flixlab.reporting import tables
from flixlab.reporting.style import to_svg


class Page:
    """Shows text, tables and figures, and saves them under `folder`/{tables,figures}/`name`/."""

    def __init__(self, name: str, folder: Path, *, published: bool) -> None:
        self.name = name
        self.published = published
        self.tables = folder / "tables" / name
        self.figures = folder / "figures" / name
        self._kept: dict[str, dict[str, dict]] = {}
        self.tables.mkdir(parents=True, exist_ok=True)
        self.figures.mkdir(parents=True, exist_ok=True)

    def say(self, text: str, style: str = "reading") -> None:
        """Show computed prose. It is plain text, so a title in it can't become markup."""
        paragraphs = [part for part in textwrap.dedent(text).split("\n\n") if part.strip()]
        html = "".join(f"<p>{escape(part.strip())}</p>" for part in paragraphs)
        _show(f'<div class="{style} mathjax_ignore tex2jax_ignore">{html}</div>')

    def finding(self, key: str, text: str) -> None:
        """Say a main result in a sentence or two that stand alone. The report repeats it."""
        self.say(text, "finding")
        self.keep_row("findings", key, {"key": key, "finding": text})

    def show(self, frame: pd.DataFrame, caption: str) -> None:
        """Show a table that is not a result, such as a toy case."""
        _show(tables.to_html(_flat(frame), caption))

    def table(self, name: str, frame: pd.DataFrame, caption: str, rows: int = 40) -> None:
        """Save a result as CSV, and show its first `rows`. A named index becomes columns."""
        frame = _flat(frame)
        tables.write_csv(frame, self.tables / f"{name}.csv")
        if len(frame) > rows:
            caption += f" (the first {rows} of {len(frame):,} rows)"
        _show(tables.to_html(frame.head(rows), caption, f"../tables/{self.name}/{name}.csv"))

    def figure(self, name: str, figure: Figure) -> None:
        svg = to_svg(figure).encode()
        (self.figures / f"{name}.svg").write_bytes(svg)
        source = f"../figures/{self.name}/{name}.svg"
        if not self.published:
            source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        title = escape(" ".join(figure.get_suptitle().split()))
        _show(f'<figure class="chart"><img src="{source}" alt="{title}"></figure>')

    def claims(self, rows: list[ClaimRow]) -> None:
        """Show verdicts, and add them to this notebook's part of the claims ledger."""
        for row in rows:
            self.keep_row("claims", str(row["id"]), row)
        shown = ["id", "claim", "published", "measure", "ours", "low", "high", "verdict", "note"]
        self.show(pd.DataFrame(rows)[shown], "Verdicts, with 95% intervals from low to high")

    @contextmanager
    def optional(self) -> Iterator[None]:
        """Run a section, or say in its place why the data can't answer it."""
        try:
            yield
        except CannotAnswer as reason:
            self.say(f"This data can't answer this part. {reason}", "unanswered")

    def keep_row(self, table: str, key: str, row: dict) -> None:
        """Add a row to a table that is saved but not shown. A rerun cell replaces its own row."""
        rows = self._kept.setdefault(table, {})
        rows[key] = row
        tables.write_csv(pd.DataFrame(rows.values()), self.tables / f"{table}.csv")


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index() if any(frame.index.names) else frame


def _show(html: str) -> None:
    display({"text/html": html}, raw=True)
