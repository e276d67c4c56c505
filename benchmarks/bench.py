"""What every benchmark shares: its folders, its worker processes and its tables."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from flixlab.errors import FlixlabError

ROOT = Path(__file__).resolve().parent.parent
PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
CORES = len(os.sched_getaffinity(0))
THREAD_SETTINGS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
DIGITS = {"seconds": 5, "first_call_seconds": 2, "peak_mb": 0, "rmse": 4, "speedup": 2}

Row = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    """`quick` shrinks all work, to check that it runs. `failures` names the work that did not."""

    reports: Path
    scratch: Path
    quick: bool
    failures: list[str] = field(default_factory=list)

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def execute(self, name: str, command: list[Any], folder: Path = ROOT, **more: str) -> bool:
        """Run a command on every core. One failure is recorded, and does not stop the rest."""
        environment = {**os.environ, **dict.fromkeys(THREAD_SETTINGS, str(CORES)), **more}
        ended = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        if ended.returncode:
            self.failures.append(name)
        return not ended.returncode

    def measure(
        self,
        task: str,
        data: Path,
        settings: Mapping[str, Any],
        *,
        once: bool = False,
        cache: Path | None = None,
    ) -> Row:
        """Time `module:function` in a new process; an empty row if it fails."""
        is_peer = task.startswith("peer")
        if is_peer and not PEERS_PYTHON.exists():
            raise FlixlabError(f"There is no {PEERS_PYTHON}. Run `make bench`, which installs it.")
        answer = self.scratch / f"answer-{os.urandom(8).hex()}.json"
        order = {"task": task, "data": str(data), "settings": settings, "answer": str(answer)}
        python = PEERS_PYTHON if is_peer else sys.executable
        command = [python, "-m", "benchmarks.worker", json.dumps({**order, "once": once})]
        more = {"NUMBA_CACHE_DIR": str(cache)} if cache else {}
        if is_peer:
            more |= {"PYTHONWARNINGS": "ignore", "TQDM_DISABLE": "1"}
        if "implicit" in task:
            more["OPENBLAS_NUM_THREADS"] = "1"  # As implicit asks: it runs threads of its own.
        if not self.execute(f"{task} on {data.name}", command, ROOT, **more):
            return {}
        return json.loads(answer.read_text())

    def save(self, name: str, rows: list[Row], key: str | None = None) -> None:
        """Write a table. With `key`, the saved rows with other values in that column stay."""
        path = self.reports / name
        path.parent.mkdir(parents=True, exist_ok=True)
        table = pd.DataFrame(rows)
        table = table.astype(dict.fromkeys(table.columns.intersection(list(DIGITS)), float))
        table = table.round(DIGITS)
        if key and path.exists():
            saved = pd.read_csv(path)
            table = pd.concat([saved[~saved[key].isin(table[key])], table])
        table.to_csv(path, index=False, lineterminator="\n")


def show(row: Row) -> None:
    cells = (
        f"{name}={value:.4g}" if isinstance(value, float) else str(value)
        for name, value in row.items()
        if value not in (None, "")
    )
    print("  ".join(cells), flush=True)
