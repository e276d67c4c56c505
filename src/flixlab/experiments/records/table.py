"""The table of records: its rows by name, and adding one to the files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from flixlab.errors import FlixlabError
from flixlab.evaluation.cost import Meter
from flixlab.experiments.records.ranking import ranking_record
from flixlab.experiments.records.ratings import RATING_RECORDS
from flixlab.reporting.tables import read_csv, write_csv

Row = dict[str, Any]
RECORDS: dict[str, Callable[[Path], Row]] = {**RATING_RECORDS, "top-ten": ranking_record}


def choose_records(names: list[str]) -> list[str]:
    """The named records in the table's order, or all of them if none is named."""
    for name in names:
        if name not in RECORDS:
            raise FlixlabError(f"There is no record '{name}'. They are: {', '.join(RECORDS)}.")
    return [name for name in RECORDS if name in names or not names]


def run_record(name: str, data: Path, reports: Path) -> Row:
    """Score one record, and put it into records.csv and cost.csv in place of its last result."""
    with Meter() as meter:
        row = RECORDS[name](data)
    reports.mkdir(parents=True, exist_ok=True)
    _replace_row(reports / "records.csv", row)
    cost = {"seconds": round(meter.seconds, 1), "peak_mb": round(meter.peak_mb)}
    _replace_row(reports / "cost.csv", {"work": row["work"], **cost})
    return row


def _replace_row(path: Path, row: Row) -> None:
    kept = read_csv(path).to_dict("records") if path.exists() else []
    rows = {entry["work"]: entry for entry in (*kept, row)}
    ordered = [rows.pop(record.work) for record in RATING_RECORDS.values() if record.work in rows]
    write_csv(pd.DataFrame([*ordered, *rows.values()]), path)
