import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest

from flixlab.threads import each, each_share, each_span

needs_two = pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two threads")


def test_spans_cover_the_range_in_order():
    spans = each_span(lambda *given: given, 7, 3, "more")
    assert spans == [(0, 3, "more"), (3, 6, "more"), (6, 7, "more")]
    assert each_span(print, 0, 3) == []


@pytest.mark.parametrize(("count", "least"), [(0, 1), (1, 1), (7, 1), (7, 4), (101, 10)])
def test_shares_hold_each_number_once(count, least):
    taken = []
    each_share(lambda start, stop: taken.extend(range(start, stop)), count, least)
    assert sorted(taken) == list(range(count))


def test_calls_may_nest_and_come_from_several_threads():
    def table(size):
        return each(lambda row: each(lambda column: row * column, range(size)), range(size))

    with ThreadPoolExecutor(4) as callers:
        for size, found in enumerate(callers.map(table, range(20))):
            assert found == [[row * column for column in range(size)] for row in range(size)]


@needs_two
def test_pieces_run_side_by_side_and_a_helpers_error_reaches_the_caller():
    both, caller = threading.Barrier(2, timeout=30), threading.current_thread()

    def meet(_):
        both.wait()
        if threading.current_thread() is not caller:
            raise IndexError("from the helper")

    with pytest.raises(IndexError, match="from the helper"):
        each(meet, range(2))


def test_a_blas_that_is_imported_inside_the_limit_is_held_to_it():
    script = """
import sys, numpy, threadpoolctl
from flixlab.blas import one_blas_thread
with one_blas_thread():
    assert "scipy.linalg" not in sys.modules
    import scipy.linalg
    found = [one for one in threadpoolctl.threadpool_info() if one["user_api"] == "blas"]
    assert all(one["num_threads"] == 1 for one in found), found
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
