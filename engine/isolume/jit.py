"""Kernels: plain Python functions over arrays, compiled by numba.

numba checks no bounds, so whoever calls a kernel validates its arguments first.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A small helper for hot loops, where a call would count references to every array passed."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))
