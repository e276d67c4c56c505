"""Times one task in a process of its own. It runs in both environments, so it needs only NumPy."""

import json
import re
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

# Quick work runs again, until it has run this often or for this long.
MAX_RUNS, ENOUGH_SECONDS = 7, 2.0
# The first run also loads compiled code, so only slow work runs just once.
SLOW_SECONDS = 8.0


class Task(NamedTuple):
    """`run` is timed. `rmse` is not: it scores what `run` returned."""

    run: Callable[[], Any]
    rmse: Callable[[Any], float] | None = None


def rmse_of(predictions: Any, data: Any) -> float:
    """The test error of predictions clipped to the scale. A missing one counts as the mean."""
    stars = data["train_values"]
    filled = np.nan_to_num(np.asarray(predictions, float), nan=stars.mean())
    errors = filled.clip(stars.min(), stars.max()) - data["test_values"]
    return float(np.sqrt(np.mean(errors**2)))


def peak_mb() -> float:
    """This process's highest resident memory. getrusage would count its parent's as well."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def reset_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def time_task(task: Task, *, once: bool = False) -> dict[str, float | None]:
    """The best time, and the memory and accuracy of the first run."""
    reset_peak()
    before = peak_mb()
    start = time.perf_counter()
    result = task.run()
    times = [time.perf_counter() - start]
    peak = peak_mb()
    rmse = task.rmse(result) if task.rmse else None
    del result
    again = not once and times[0] < SLOW_SECONDS
    while again:
        start = time.perf_counter()
        task.run()
        times.append(time.perf_counter() - start)
        again = len(times) < MAX_RUNS and sum(times[1:]) < ENOUGH_SECONDS
    return {"seconds": min(times), "peak_mb": peak, "before_mb": before, "rmse": rmse}


if __name__ == "__main__":
    order = json.loads(sys.argv[1])
    module, name = order["task"].split(":")
    prepare = getattr(import_module(f"benchmarks.{module}"), name)
    measured = time_task(prepare(order["data"], **order["settings"]), once=order["once"])
    Path(order["answer"]).write_text(json.dumps(measured))
