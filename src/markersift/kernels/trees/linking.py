"""Compilation of kernels that call each other across the files of this package."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np

from markersift.kernels.jit import Function, kernel

# No kernel here allocates, so none needs to count references to the many arrays that it passes on.
_NO_ALLOCATION: dict[str, Any] = {"_nrt": False}

# numba compiles a callee anew for each width of integer and for each literal. This cast spares that.
integer: Any = np.int64


# A kernel that Python calls.
entry = kernel(sorted(Path(__file__).parent.glob("*.py")), **_NO_ALLOCATION)


def _internal(**options: Any) -> Callable[[Function], Function]:
    unwrapped: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Any, numba.njit(error_model="numpy", **_NO_ALLOCATION, **unwrapped, **options))


def called(function: Function) -> Function:
    """A function that only kernels call."""
    return _internal()(function)


def inlined(function: Function) -> Function:
    """A function that only kernels call, from loops too tight for the cost of a call."""
    return _internal(forceinline=True)(function)
