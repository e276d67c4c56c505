"""Whole processes, from the interpreter's start to the last line of output, for either side."""

import csv
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.quality import rmse_of
from benchmarks.worker import Task

FLIXLAB = Path(sys.executable).with_name("flixlab")


def predict(path: str, command: list[str]) -> Task:
    """A command that takes two files, and prints user,item,prediction."""
    data = np.load(path)
    files = [_as_text(path, part) for part in ("train", "test")]
    return Task(
        _runner(command, files),
        lambda text: rmse_of([row["prediction"] for row in _rows(text)], data),
    )


def experiment(path: str, command: list[str]) -> Task:
    """A command that takes one file, and prints model,metric,value."""
    return Task(
        _runner(command, [_as_text(path, "train", "test")]),
        lambda text: fmean(float(row["value"]) for row in _rows(text) if row["metric"] == "rmse"),
        lambda text: ", ".join(
            f"{row['model']} {row['metric']} {float(row['value']):.4f}" for row in _rows(text)
        ),
    )


def _runner(command: list[str], files: list[Path]) -> Callable[[], str]:
    """`command` starts with `flixlab`, or with the name of a script in this folder."""
    program, *words = command
    start = [FLIXLAB] if program == "flixlab" else [sys.executable, "-m", f"benchmarks.{program}"]
    return lambda: subprocess.check_output([*start, *words, *files], text=True)  # type: ignore[list-item]


def _rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(text.splitlines()))


def _as_text(path: str, *parts: str) -> Path:
    """Those parts of the arrays in the layout of u1.base."""
    data, target = np.load(path), Path(path).with_suffix(f".{'-'.join(parts)}.tsv")
    if not target.exists():
        names = [name for name in ("users", "items", "values", "times") if f"test_{name}" in data]
        columns = [np.concatenate([data[f"{part}_{name}"] for part in parts]) for name in names]
        np.savetxt(target, np.column_stack([one.astype(int) for one in columns]), "%d", "\t")
    return target
