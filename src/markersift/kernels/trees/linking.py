"""Compilation of kernels that call each other across the files of this package."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np

from markersift.kernels.jit import Function, kernel

_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
# No kernel here allocates, so none needs to count references to the many arrays that it passes on.
_NO_ALLOCATION: dict[str, Any] = {"_nrt": False}

# numba compiles a callee anew for each width of integer and for each literal. This cast spares that.
integer: Any = np.int64


def entry(function: Function) -> Function:
    """A kernel that Python calls. Its cache is named for all the sources, so an edit to any renews it."""
    function.__qualname__ += f"_{_SOURCES:08x}"
    return kernel(**_NO_ALLOCATION)(function)


def _internal(**options: Any) -> Callable[[Function], Function]:
    unwrapped: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Any, numba.njit(error_model="numpy", **_NO_ALLOCATION, **unwrapped, **options))


def called(function: Function) -> Function:
    """A function that only kernels call."""
    return _internal()(function)


def inlined(function: Function) -> Function:
    """A function that only kernels call, from loops too tight for the cost of a call."""
    return _internal(forceinline=True)(function)
