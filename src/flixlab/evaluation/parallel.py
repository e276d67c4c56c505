"""Independent jobs, such as repeats and tuning trials, on local cores or on a Dask cluster."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from operator import call
from typing import Any, NamedTuple

import psutil

from flixlab.errors import FlixlabError
from flixlab.garbage import collect_rarely
from flixlab.progress import track

# Another process takes about this long to start, so a program first works that long without one.
PATIENCE_SECONDS = 2.0
BYTES_PER_PROCESS = 3 << 30

# A job that runs beside others runs its own jobs in place, rather than wait for a free worker.
_beside_others = ContextVar("beside_others", default=False)
_seconds_worked = 0.0


class Job(NamedTuple):
    """`function(argument)`. Jobs that share a function send it, and its data, to Dask once.

    A `movable` job may run in another local process: it is small, and all of its code is ours.
    """

    function: Callable[[Any], Any]
    argument: Any
    movable: bool = False


def run_jobs(jobs: Sequence[Job], description: str, *, first_alone: bool = False) -> list[Any]:
    """Each job's result, in order. With `first_alone`, nothing here disturbs the first one."""
    client = _client() if len(jobs) > 1 and not _beside_others.get() else None
    futures = _submit(client, jobs) if client else [Future() for _ in jobs]
    finished = futures if client else _run_locally(jobs, futures, first_alone)
    try:
        for future in track(finished, description, len(jobs)):
            future.result()
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


def start_job(job: Job) -> Future:
    """Begin a job in another process, on one core."""
    # Unlike the standard library's, this pool does not run the caller's script again.
    from joblib.externals.loky import get_reusable_executor

    pool = get_reusable_executor(
        max(_cores() - 1, 1),  # The caller works too.
        timeout=60,
        initializer=_prepare_worker,
        initargs=(os.getpid(),),
        env={"NUMBA_NUM_THREADS": "1"},
    )
    return pool.submit(_work, job.argument, job.function)


def connect(address: str, patience: float = 10) -> Any:
    """Send jobs to the scheduler at `address` until the returned client is closed."""
    from distributed import Client

    try:
        client = Client(address, timeout=patience)
        client.wait_for_workers(1, timeout=6 * patience)
    except (OSError, ValueError) as error:
        raise FlixlabError(
            f"No Dask scheduler with a worker answers at {address}. Start them, or set "
            "scheduler: null in params.yaml."
        ) from error
    return client


def _run_locally(jobs: Sequence[Job], futures: list[Future], first_alone: bool) -> Iterator[Future]:
    """Work from the front, while other processes take movable jobs from the back."""
    global _seconds_worked
    spare = deque((job, future) for job, future in zip(jobs, futures, strict=True) if job.movable)
    claims, shared = threading.Lock(), _beside_others.get()

    def claim(future: Future) -> bool:
        with claims:
            return not (future.running() or future.done()) and future.set_running_or_notify_cancel()

    taken = []
    for at, (job, future) in enumerate(zip(jobs, futures, strict=True)):
        if not claim(future):
            taken.append(future)
            continue
        worth_it = _seconds_worked >= PATIENCE_SECONDS and spare and at < len(jobs) - 1
        if worth_it and not shared and (at or not first_alone):
            shared = True
            room = psutil.virtual_memory().available // BYTES_PER_PROCESS
            for _ in range(min(_cores() - 1, len(spare) - 1, room)):
                threading.Thread(target=_hand_over, args=(spare, claim), daemon=True).start()
        start = time.perf_counter()
        future.set_result(
            _work(job.argument, job.function) if shared else job.function(job.argument)
        )
        _seconds_worked += time.perf_counter() - start
        yield future
    yield from taken


def _hand_over(spare: deque[tuple[Job, Future]], claim: Callable[[Future], bool]) -> None:
    """Keep one other process busy. It gets no job until it has started, so none waits for that."""
    with suppress(RuntimeError, IndexError):  # The program has ended, or the jobs have.
        start_job(Job(_load, "flixlab.evaluation.protocol")).result()
        while True:
            job, future = spare.pop()
            if claim(future):
                try:
                    future.set_result(start_job(job).result())
                except BaseException as error:  # noqa: BLE001  Whoever waits for the job raises it.
                    future.set_exception(error)


def _load(module: str) -> None:
    import_module(module)


def _cores() -> int:
    from numba import config

    return config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def _client() -> Any:
    """The open Dask client. There is none if nothing has loaded Dask, which is slow to load."""
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].default_client()
    return None


def _submit(client: Any, jobs: Sequence[Job]) -> list[Any]:
    from dask import delayed

    # Inside partials, Dask neither takes the arguments apart nor hashes them.
    functions = {id(job.function): delayed(call)(partial(partial, job.function)) for job in jobs}
    return client.compute(
        [delayed(call)(partial(_work, job.argument), functions[id(job.function)]) for job in jobs]
    )


def _work(argument: Any, function: Callable[[Any], Any]) -> Any:
    token = _beside_others.set(True)
    try:
        return function(argument)
    finally:
        _beside_others.reset(token)


def _prepare_worker(parent: int) -> None:
    collect_rarely()

    # A worker whose parent was killed would otherwise wait for ever to hand in its answer.
    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
