"""Independent jobs, such as grids, folds and trials, run here or on a Dask cluster."""

from collections.abc import Callable, Iterable
from functools import partial
from operator import call
from typing import Any, TypeVar

import dask

from flixlab.errors import FlixlabError

Result = TypeVar("Result")


def run_jobs(function: Callable[..., Result], jobs: Iterable[Any], *shared: Any) -> list[Result]:
    """Return `[function(*shared, job) for job in jobs]`. `shared` travels to a worker once.

    Without a cluster the jobs run one after another, since each kernel already uses every core.
    """
    # Inside partials, Dask neither takes the arguments apart nor hashes them.
    prepared = dask.delayed(call)(partial(partial, function, *shared))
    tasks = [dask.delayed(call)(partial(_run, job), prepared) for job in jobs]
    return list(dask.compute(*tasks, scheduler=dask.config.get("scheduler", "synchronous")))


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


def _run(job: Any, function: Callable[[Any], Result]) -> Result:
    # A job that has jobs of its own runs them in place, rather than wait on its own worker.
    with dask.config.set(scheduler="synchronous"):
        return function(job)
