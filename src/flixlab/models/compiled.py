"""Numba's decorators, set so that kernels compile soon and load soon.

A kernel fills arrays that its caller allocates. Without reference counts and `parallel=True`
there is far less to compile, and threads share no counters. `flixlab.threads` spreads the work.
"""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """For a function that Python calls. It is cached, and runs without Python's lock."""

    def compile_later(function: Callable[..., Any]) -> Any:
        compiled = njit(nogil=True, **OPTIONS, **options)(function)
        compiled._cache = _LoadedAsItIs(function)
        # By default the first call searches every installed package for extensions of Numba.
        compiled._compilation_chain_init_hook = lambda: None
        return compiled

    return compile_later


def helper(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """For a function that only compiled code calls. Python can't: it has no machine code."""
    options |= {"no_cpython_wrapper": True, "pipeline_class": _HelperCompiler}
    return njit(**OPTIONS, **options)


class _LoadedAsItIs(FunctionCache):
    """Numba sets up its whole compiler before it reads its cache. These kernels need none of it."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():  # type: ignore[attr-defined]
            return self._load_overload(sig, target_context)  # type: ignore[attr-defined]


class _LeftToTheKernel(JITCodeLibrary):
    """A kernel optimises and assembles its helpers' code again, so the first time is skipped."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.library = _LeftToTheKernel(self.state.targetctx.codegen(), func.__name__)
        self.state.flags.no_compile = True
        result = super().compile_extra(func)
        # Callers find the code by its entry point, which must be a built-in of its own.
        entry_point = [].clear
        result.target_context.insert_user_function(entry_point, result.fndesc, [result.library])
        return result._replace(entry_point=entry_point)
