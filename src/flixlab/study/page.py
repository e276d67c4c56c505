"""What a notebook shows its reader, and the files that it leaves for the report."""

import base64
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from flixlab.errors import CannotAnswer
from flixlab.evaluation.claims import MIN_UNITS, RMSE_MARGIN, Claim, Rule, judge
from flixlab.evaluation.intervals import Estimate
from flixlab.reporting import charts, tables
from flixlab.reporting.latex import write_table
from flixlab.reporting.ledger import LEDGER_COLUMNS, Verdict
from flixlab.reporting.names import for_readers
from flixlab.reporting.style import to_svg

# A longer table is whole only in its CSV file.
MOST_FOLDED_ROWS = 400


class Page:
    """Shows text, tables and figures, and saves them under `folder`/{tables,figures}/`name`/."""

    def __init__(self, name: str, folder: Path, *, published: bool) -> None:
        self.name = name
        self.published = published
        self.data_name = ""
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
        _show(tables.to_html(for_readers(_flat(frame)), caption))

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        rows: int = 40,
        keep: ArrayLike | None = None,
    ) -> None:
        """Save a result as CSV, and show it. A named index becomes columns.

        A table of more than `rows` shows those that the mask `keep` marks, filled up from the top.
        The whole of it is folded below.
        """
        write_table(_flat(frame), caption, self.tables / name)
        frame, path = for_readers(_flat(frame)), self.tables / f"{name}.csv"
        address = f"../tables/{self.name}/{name}" if self.published else None
        shown = np.zeros(len(frame), bool) if keep is None else np.array(keep, bool)
        shown[np.flatnonzero(~shown)[: max(rows - shown.sum(), 0)]] = True
        if shown.all():
            return _show(tables.to_html(frame, caption, address))
        rest = f"<p>They are in {escape('/'.join(path.parts[-4:]))}.</p>"
        if len(frame) <= MOST_FOLDED_ROWS:
            rest = tables.to_html(frame, caption, address)
        return _show(
            tables.to_html(frame[shown], f"{caption} ({shown.sum()} of the rows)", address)
            + f'<details class="rest"><summary>All {len(frame):,} rows</summary>{rest}</details>'
        )

    def figure(self, name: str, figure: Figure) -> None:
        """Save a figure as SVG, and show it."""
        svg = to_svg(figure).encode()
        (self.figures / f"{name}.svg").write_bytes(svg)
        source = f"../figures/{self.name}/{name}.svg"
        if not self.published:
            source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        title = escape(" ".join(figure.get_suptitle().split()))
        _show(
            f'<figure class="chart"><div class="scroll"><img src="{source}" alt="{title}"></div>'
            "</figure>"
        )

    def judge(
        self,
        claim: Claim,
        effects: Mapping[Any, Estimate],
        measure: str,
        choices: Sequence[str] | str = "setting",
        *,
        margin: float = RMSE_MARGIN,
        rule: Rule = "better",
        min_units: int = MIN_UNITS,
        note: str = "",
    ) -> None:
        """Judge a claim under each choice that its source leaves open, for the claims ledger.

        `effects` has a gain for each choice, the published one first. A key is a value of the one
        choice named, or a tuple with a value for each of `choices`. `measure` says what a gain is.
        """
        choices = [choices] if isinstance(choices, str) else list(choices)
        verdict, by_choice, depends_on = judge(effects, choices, margin, rule, min_units)
        frame = pd.DataFrame(
            {"choice": tables.label(key), **effect.columns("effect"), "verdict": by_choice[key]}
            for key, effect in effects.items()
        )
        tables.write_csv(frame, self.tables / f"claim_{claim.id}.csv")
        deciding = " and ".join(filter(None, [", ".join(depends_on[:-1]), *depends_on[-1:]]))
        outcome = f"depends on {deciding}" if deciding else str(verdict)
        title = f"{claim.id}. {claim.claim.rstrip('.')}: {outcome}"
        figure = charts.verdicts(frame, title=title, xlabel=measure, margin=margin)
        _show(self._anchor(claim))
        self.figure(f"claim_{claim.id}", figure)
        tested = [key for key in effects if by_choice[key] is not Verdict.UNTESTABLE]
        effect, setting = effects[tested[0]], tables.label(tested[0])
        self._record(
            claim,
            measure=measure,
            rule=rule,
            margin=margin,
            setting=setting,
            **effect.columns("ours"),
            choices=len(tested),
            holds_under=list(by_choice.values()).count(Verdict.HOLDS),
            verdict=verdict,
            depends_on=deciding,
            note=note,
        )
        self.say(f"{title}. {measure} ({setting}): {effect:+z.4f}. {note}", "finding")

    @contextmanager
    def optional(self, *claims: Claim) -> Iterator[None]:
        """Run a section, or say in its place why the data can't answer it or test its `claims`."""
        try:
            yield
        except CannotAnswer as reason:
            left = [claim for claim in claims if claim.id not in self._kept.get("claims", {})]
            for claim in left:
                self._record(claim, verdict=Verdict.UNTESTABLE, note=str(reason))
                _show(self._anchor(claim, "skipped"))
            what = f"test {' or '.join(one.id for one in left)}" if left else "answer this part"
            self.say(f"This data can't {what}. {reason}", "skipped unanswered")
            self.keep_row("unanswered", str(reason), {"reason": str(reason)})

    @contextmanager
    def check(self) -> Iterator[None]:
        """Run an exercise's assertions, and say how they went without stopping the notebook."""
        try:
            yield
        except NotImplementedError:
            self.say("Not tried yet: write your answer in the cell above.", "exercise")
        except AssertionError as fault:
            self.say(f"Not right yet. {fault}", "exercise")
        except CannotAnswer as reason:
            self.say(f"This data can't answer this exercise. {reason}", "exercise")
        else:
            self.say("Correct.", "exercise")

    def _anchor(self, claim: Claim, style: str = "") -> str:
        """Where the ledger's link to a verdict leads, and the way back."""
        name = escape(claim.id)
        back = f'<a href="../index.html#claim-{name}">{name} in the ledger</a>' * self.published
        return f'<div class="{style} tools" id="claim-{name}">{back}</div>'

    def _record(self, claim: Claim, **outcome: Any) -> None:
        row = vars(claim) | {"data": self.data_name} | outcome
        self.keep_row("claims", claim.id, {name: row.get(name) for name in LEDGER_COLUMNS})

    def keep_row(self, table: str, key: str, row: dict) -> None:
        """Add a row to a table that is saved but not shown. A rerun cell replaces its own row."""
        rows = self._kept.setdefault(table, {})
        rows[key] = row
        tables.write_csv(pd.DataFrame(rows.values()), self.tables / f"{table}.csv")


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index() if any(frame.index.names) else frame


def _show(html: str) -> None:
    display({"text/html": html}, raw=True)
