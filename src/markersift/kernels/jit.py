"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a serial function that releases the GIL, and keep the machine code for later runs.

    numba's cache misses an edit to a callee in another file, so kernels call only within their own file,
    or else key their cache on their whole folder, as those of `trees` do.
    """

    def compile_lazily(function: Function) -> Function:
        jit = numba.njit(nogil=True, error_model="numpy", **options)
        compiled = jit(function)
        try:
            compiled.enable_caching()
        except RuntimeError:
            # No cache folder is writable, as on a read-only install with no home: compile in each run.
            return cast(Function, jit(function))
        return cast(Function, compiled)

    return compile_lazily
