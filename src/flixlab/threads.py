"""One pool of threads, for `nogil` kernels and one-thread BLAS calls over fixed pieces of work.

Any thread may take any piece, so pieces must not write to the same place. Results keep their
bits on any number of threads as long as the pieces don't depend on that number.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

from numba import config, get_num_threads

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def each(function: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
    """`[function(piece) for piece in pieces]`, on as many threads as Numba may use.

    The caller works too and waits for no helper that has not begun, so calls may nest.
    """
    waiting = deque(enumerate(pieces))
    results: list[Any] = [None] * len(waiting)
    errors: list[BaseException] = []

    def work(busy: Lock) -> None:
        with busy:
            try:
                while taken := _take(waiting):
                    results[taken[0]] = function(taken[1])
            except BaseException as error:  # noqa: BLE001 (the caller raises it)
                errors.append(error)
                waiting.clear()  # After an error or Ctrl-C, no thread begins another piece.

    helpers = [Lock() for _ in range(min(get_num_threads(), len(results)) - 1)]
    for busy in helpers:
        _jobs().put(partial(work, busy))
    work(Lock())
    for busy in helpers:
        with busy:  # A helper that begins after this finds no piece left.
            pass
    if errors:
        raise errors[0]
    return results


def each_span(
    kernel: Callable[..., Result], count: int, size: int, *arguments: Any
) -> list[Result]:
    """`kernel(start, stop, *arguments)` for each span of `size` numbers in `range(count)`."""
    return each(
        lambda start: kernel(start, min(start + size, count), *arguments), range(0, count, size)
    )


def each_share(kernel: Callable[..., object], count: int, least: int, *arguments: Any) -> None:
    """`each_span` with one span for each thread, unless that leaves a span under `least` numbers.

    These spans do depend on the threads, so it is for kernels that treat each number by itself.
    """
    shares = min(get_num_threads(), count // least)
    if shares > 1:
        each_span(kernel, count, -(-count // shares), *arguments)
    else:
        kernel(0, count, *arguments)


def _take(waiting: deque[tuple[int, Piece]]) -> tuple[int, Piece] | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@cache
def _jobs() -> SimpleQueue[Callable[[], None]]:
    """The helpers' queue. A small fit hands over so often that futures would slow it down."""
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    for _ in range(config.NUMBA_NUM_THREADS - 1):  # type: ignore[attr-defined]
        Thread(target=serve, name="flixlab", daemon=True).start()
    return jobs


if hasattr(os, "register_at_fork"):  # A forked child has none of its parent's threads.
    os.register_at_fork(after_in_child=_jobs.cache_clear)
