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

from benchmarks import USERS_ENVIRONMENT
from flixlab.errors import FlixlabError

ROOT = Path(__file__).resolve().parent.parent
PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
CORES = len(os.sched_getaffinity(0))
THREAD_SETTINGS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
DIGITS = {"seconds": 5, "first_call_seconds": 2, "peak_mb": 0, "speedup": 2}
DIGITS |= dict.fromkeys(["rmse", "quality", "goal", "validation"], 4)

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
        environment = {**USERS_ENVIRONMENT, **dict.fromkeys(THREAD_SETTINGS, str(CORES)), **more}
        ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if ended.returncode:
            print(ended.stdout, ended.stderr, file=sys.stderr)
            self.failures.append(name)
        return not ended.returncode

    def measure(
        self,
        task: str,
        data: Path,
        settings: Mapping[str, Any],
        *,
        is_peer: bool = False,
        cache: Path | None = None,
        **options: Any,
    ) -> Row:
        """Have a new worker time `module:function`, or tune it to a `goal`. Empty if it fails."""
        if is_peer and not PEERS_PYTHON.exists():
            raise FlixlabError(f"There is no {PEERS_PYTHON}. Run `make bench`, which installs it.")
        answer = self.scratch / f"answer-{os.urandom(8).hex()}.json"
        order = {"task": task, "data": str(data), "settings": settings, "answer": str(answer)}
        python = PEERS_PYTHON if is_peer else sys.executable
        command = [python, "-m", "benchmarks.worker", json.dumps({**order, "options": options})]
        more = {"NUMBA_CACHE_DIR": str(cache)} if cache else {}
        if is_peer:
            more |= {"PYTHONWARNINGS": "ignore", "TQDM_DISABLE": "1"}
        if any(name in task for name in ("implicit", "cmfrec")):
            more["OPENBLAS_NUM_THREADS"] = "1"  # As they ask: they run threads of their own.
        if not self.execute(f"{task} on {data.name}", command, ROOT, **more):
            return {}
        return json.loads(answer.read_text())

    def saved(self, name: str) -> pd.DataFrame:
        path = self.reports / name
        return pd.read_csv(path) if path.exists() else pd.DataFrame()

    def save(self, name: str, rows: list[Row], key: str | None = None) -> None:
        """Write a table. With `key`, rows replace those of the same value there, in their place."""
        path = self.reports / name
        path.parent.mkdir(parents=True, exist_ok=True)
        table = pd.DataFrame(rows)
        table = table.astype(dict.fromkeys(table.columns.intersection(list(DIGITS)), float))
        table = table.round(DIGITS)
        saved = self.saved(name)
        # Rows with other columns are from an earlier release, and another method.
        if key and list(saved) == list(table):
            order = pd.Index(pd.concat([saved[key], table[key]]).unique())
            table = pd.concat([saved[~saved[key].isin(table[key])], table])
            table = table.iloc[order.get_indexer(table[key]).argsort(kind="stable")]
        table.to_csv(path, index=False, lineterminator="\n")


def show(row: Row) -> None:
    cells = (
        f"{name}={value:.4g}" if isinstance(value, float) else str(value)
        for name, value in row.items()
        if value not in (None, "")
    )
    print("  ".join(cells), flush=True)
