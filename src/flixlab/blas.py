"""BLAS on one thread, so that its sums have one order on any number of cores."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path

import scipy
from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A context or a decorator. Kernels that want more cores cut their work into fixed pieces.

    threadpoolctl can't reach Apple's Accelerate, which `flixlab/__init__.py` limits instead.
    """
    with _libraries().limit(limits=1):
        yield


@cache
def _libraries() -> ThreadpoolController:
    # SciPy brings a BLAS of its own, and only a library that is loaded can be found. Opening one
    # extension that links to it is far quicker than importing all of scipy.linalg.
    linked = PathFinder.find_spec("cython_blas", [str(Path(scipy.__file__).with_name("linalg"))])
    if linked and linked.origin:
        ctypes.CDLL(linked.origin)
    else:
        import_module("scipy.linalg")
    return ThreadpoolController().select(user_api="blas")
