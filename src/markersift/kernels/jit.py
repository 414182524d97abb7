"""The one way in which kernels are compiled."""

import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(callees: Iterable[Path] = (), **options: Any) -> Callable[[Function], Function]:
    """Compile a serial function that releases the GIL, and keep the machine code for later runs.

    numba's cache misses an edit to a callee in another file. So a kernel lists such files in `callees`,
    and its cache is named for their contents.
    """
    sources = b"".join(path.read_bytes() for path in callees)
    suffix = f"_{zlib.crc32(sources):08x}" if sources else ""

    def compile_lazily(function: Function) -> Function:
        function.__qualname__ += suffix
        jit = numba.njit(nogil=True, error_model="numpy", **options)
        compiled = jit(function)
        try:
            compiled.enable_caching()
        except RuntimeError:
            # No cache folder is writable, as on a read-only install with no home: compile in each run.
            return cast(Function, jit(function))
        return cast(Function, compiled)

    return compile_lazily
