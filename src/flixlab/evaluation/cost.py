"""Time and memory of a piece of work."""

import threading
import time
from contextlib import suppress
from typing import Self

import psutil


class Meter:
    """A context that measures wall seconds, and how far the process's memory rose at its peak."""

    seconds: float
    peak_mb: float

    def __init__(self, *, children: bool = False) -> None:
        """With `children`, the memory is that of the child processes instead."""
        self._children = children
        self._process = psutil.Process()

    def __enter__(self) -> Self:
        self._base = self._peak = self._memory()
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        self._start = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._start
        self._done.set()
        self._watcher.join()
        self.peak_mb = (self._peak - self._base) / 1e6

    def _watch(self) -> None:
        finished = False
        while not finished:
            finished = self._done.wait(0.5 if self._children else 0.01)
            with suppress(psutil.NoSuchProcess):
                self._peak = max(self._peak, self._memory())

    def _memory(self) -> int:
        watched = self._process.children(recursive=True) if self._children else [self._process]
        return sum(process.memory_info().rss for process in watched)
