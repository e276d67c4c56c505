"""The figures in docs/performance.md, written from reports/speed/ so that none is typed."""

import json
import re
from pathlib import Path

import pandas as pd

from benchmarks.bench import ROOT
from flixlab.reporting.site.results import read_if_there
from flixlab.reporting.site.speed import read_speed
from flixlab.reporting.tables import escape_markdown, to_markdown

PAGE = ROOT / "docs" / "performance.md"
MARKED = re.compile(r"<!-- (\w+) -->\n.*?<!-- /\1 -->", re.S)
UNMEASURED = "Not measured. The command above fills this in."
SHOWN = {
    "speed": "work tool seconds first_call_seconds peak_mb quality reached_goal speedup",
    "limits": "work gflops gb_per_second bound percent_of_limit",
    "ten_million": "step seconds peak_mb note",
    "full_size": "step seconds peak_mb rmse note",
}


def with_current_figures(reports: Path = ROOT / "reports") -> str:
    """The page, with fresh figures between each `<!-- name -->` and `<!-- /name -->`."""

    def filled(found: re.Match) -> str:
        name = found[1]
        return f"<!-- {name} -->\n\n{_figures(name, reports) or UNMEASURED}\n\n<!-- /{name} -->"

    return MARKED.sub(filled, PAGE.read_text(encoding="utf-8"))


def _figures(name: str, reports: Path) -> str | None:
    machine = reports / "speed" / "machine.json"
    about = json.loads(machine.read_text()) if machine.exists() else {}
    if "peers" not in about:  # Then the tables are from an earlier release.
        return None
    if name == "machine":
        return _machine(about)
    if name in ("headline", "targets"):
        speed = read_speed(reports)
        if speed is None:
            return None
        return escape_markdown(speed.headline) if name == "headline" else to_markdown(speed.targets)
    table = read_if_there(reports / "speed" / f"{name}_cost.csv")
    return None if table is None else to_markdown(_shaped(name, table))


def _machine(about: dict) -> str:
    ours, peers = (
        ", ".join(f"{name} {number}" for name, number in about[key].items())
        for key in ("versions", "peers")
    )
    return (
        f"Measured on {about['cores']} cores ({about['cpu']}) with {about['memory_gb']} GB, under "
        f"{about['system']} and Python {about['python']}: {ours}. The peers: {peers}."
    )


def _shaped(name: str, table: pd.DataFrame) -> pd.DataFrame:
    if name == "pipeline":
        table = table.pivot(index="stage", columns="ratings", values=["seconds", "peak_mb"])
        table.columns = [f"{measure} at {size:,}" for measure, size in table.columns]
        return table.round().reset_index()
    if name == "speed":  # These span five powers of ten.
        table["seconds"] = table["seconds"].map("{:.3g}".format, na_action="ignore")
    return table[SHOWN[name].split()].round({"first_call_seconds": 1, "peak_mb": 0, "speedup": 1})
