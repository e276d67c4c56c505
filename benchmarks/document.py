"""The tables in docs/performance.md, written from reports/speed/ so that none is typed."""

import re

import pandas as pd

from benchmarks.bench import ROOT
from flixlab.reporting.tables import read_csv, to_markdown

PAGE = ROOT / "docs" / "performance.md"
MARKED_TABLE = re.compile(r"<!-- (\w+) -->\n(?:\n?\|.*\n)*")


def with_current_figures() -> str:
    """The page, with a fresh table after each `<!-- name -->`."""
    return MARKED_TABLE.sub(
        lambda found: f"<!-- {found[1]} -->\n\n{to_markdown(_table(found[1]))}\n",
        PAGE.read_text(encoding="utf-8"),
    )


def _table(name: str) -> pd.DataFrame:
    table = read_csv(ROOT / "reports" / "speed" / f"{name}_cost.csv")
    if name == "pipeline":
        table = table.pivot(index="stage", columns="ratings", values=["seconds", "peak_mb"])
        table.columns = [f"{measure} at {size:,}" for measure, size in table.columns]
        return table.round().reset_index()
    if name == "speed":  # These span five powers of ten.
        table["seconds"] = table["seconds"].map("{:.3g}".format, na_action="ignore")
    shown = {
        "speed": "work tool seconds first_call_seconds peak_mb rmse speedup target",
        "limits": "work gflops gb_per_second bound percent_of_limit",
        "full_size": "step seconds peak_mb rmse note",
    }
    return table[shown[name].split()].round({"first_call_seconds": 1, "peak_mb": 0, "speedup": 1})
