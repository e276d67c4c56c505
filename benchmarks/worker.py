"""Times or tunes one task in a process of its own. It runs in both environments."""

import json
import math
import re
import resource
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.search import Search, Settings

# Quick work runs again, until it has run this often or for this long.
MAX_RUNS, ENOUGH_SECONDS = 7, 2.0
# The first run also loads compiled code, so only slow work runs just once.
SLOW_SECONDS = 8.0
# A trial this short is mostly noise, so it runs twice.
SHORT_SECONDS = 0.05
ATTEMPTS, WATCH_SECONDS = 20, 0.1


class Task(NamedTuple):
    """`run` is timed. `quality` and `note` are not: they describe what `run` returned."""

    run: Callable[[], Any]
    quality: Callable[[Any], float] | None = None
    note: Callable[[Any], str] | None = None


def peak_mb() -> float:
    """This process's highest resident memory. getrusage would count its parent's as well."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def reset_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The result and the seconds. An attempt that stalls does not count."""
    for _ in range(ATTEMPTS):
        with suppress(TimeoutError):
            start = time.perf_counter()
            return work(), time.perf_counter() - start
    raise TimeoutError("The work has deadlocked.")


def watched(work: Callable[[], Any]) -> None:
    """Run `work` on a thread, which is abandoned if the process stops using the processor."""
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    while thread.is_alive():
        before = time.process_time()
        thread.join(WATCH_SECONDS)
        if thread.is_alive() and time.process_time() - before < WATCH_SECONDS / 100:
            raise TimeoutError


def time_task(prepare: Callable[..., Task], once: bool = False) -> dict[str, Any]:
    """The best time, and the memory and quality of the first run."""
    task = prepare()
    reset_peak()
    result, first = timed(task.run)
    commands_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    measured = {
        "peak_mb": max(peak_mb(), commands_mb),
        "quality": task.quality(result) if task.quality else None,
        "note": task.note(result) if task.note else "",
    }
    del result
    times, again = [first], not once and first < SLOW_SECONDS
    while again:
        times.append(timed(task.run)[1])
        again = len(times) < MAX_RUNS and sum(times[1:]) < ENOUGH_SECONDS
    return {"seconds": min(times), **measured}


def tune_task(
    prepare: Callable[..., Task],
    start: Settings,
    goal: float | None,
    margin: float,
    sign: int,
    budget: float,
    compiles: bool,
) -> dict[str, Any]:
    """The quickest settings that reach `goal`: by default, this tool's best less the margin.

    `sign` is -1 for a quality that should be high.
    """

    def run(settings: Settings) -> tuple[float, float]:
        task = prepare(**settings)
        try:
            result, seconds = timed(task.run)
            if seconds < SHORT_SECONDS:
                seconds = min(seconds, timed(task.run)[1])
        except TimeoutError:  # At some settings it always does.
            return math.inf, math.inf
        assert task.quality
        return sign * task.quality(result), seconds

    if compiles:
        run(start)
    search = Search(run, start)
    if goal is None:
        goal = sign * (search.quickest(-math.inf, budget).loss + margin)
    chosen = search.quickest(sign * goal, budget)
    return {
        "goal": goal,
        "validation": sign * chosen.loss,
        "reached": chosen.loss <= sign * goal,
        "trials": len(search.trials),
        "settings": json.dumps(chosen.settings),
    }


if __name__ == "__main__":
    order = json.loads(sys.argv[1])
    module, name = order["task"].split(":")
    function = getattr(import_module(f"benchmarks.{module}"), name)
    action: Any = tune_task if "goal" in order["options"] else time_task
    answer = action(partial(function, order["data"], **order["settings"]), **order["options"])
    Path(order["answer"]).write_text(json.dumps(answer))
