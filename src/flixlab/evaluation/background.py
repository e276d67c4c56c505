"""One job in a process of its own, for work that holds the interpreter's lock."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import psutil

Result = TypeVar("Result")


def start_job(job: Callable[[], Result]) -> Callable[[], Result]:
    """Begin `job`. Call the result to wait for its answer, or for its exception."""
    # Unlike the standard library's, this pool does not run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(1, initializer=_end_with, initargs=(os.getpid(),))
    pending = pool.submit(job)

    def finish() -> Result:
        with pool:
            return pending.result()

    return finish


def _end_with(parent: int) -> None:
    """A worker whose parent was killed would otherwise wait for ever to hand in its answer."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
