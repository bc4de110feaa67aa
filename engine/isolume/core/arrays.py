"""Names for arrays that say their shape and type, and small operations on any array."""

import math
import mmap
import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from isolume.core.errors import Error

Array = NDArray[Any]
"""Any array. Prefer one of the names below where it fits."""
Ids = NDArray[np.int64]
"""Ids of units or scenery, as games see them."""
Rows = NDArray[np.int64]
"""Rows of a table, as kernels see them."""
Positions = NDArray[np.float64]
"""(..., 2): (x, y) in tiles."""
Mask = NDArray[np.bool_]
"""True or False for each thing, tile or region."""
FloatGrid = NDArray[np.floating[Any]]
"""A number for each tile, indexed [y, x]."""
CACHE_LINE = 64
"""Bytes."""


def sparse_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return zeros that take memory only in the pages, of about 4 KB, that are written to.

    `np.zeros` would ask for pages of 2 MB.
    """
    count = math.prod(shape)
    try:
        pages = mmap.mmap(-1, max(count * np.dtype(dtype).itemsize, 1), access=mmap.ACCESS_COPY)
    except OSError:
        raise Error(f"there is not enough memory for a layer of shape {shape}") from None
    if sys.platform == "linux":
        pages.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(pages, dtype, count).reshape(shape)


def cache_aligned(count: int, dtype: DTypeLike) -> Array:
    """Return an array that is not filled, and that starts where a line of the CPU's cache does."""
    size = count * np.dtype(dtype).itemsize
    room = np.empty(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size].view(dtype)


def floor_zeros(floors: int, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return zeros with a first axis of floors, of which the upper ones are mostly unused."""
    return (sparse_zeros if floors > 1 else np.zeros)((floors, *shape), dtype)


def distinct(values: Array) -> Array:
    """Return the sorted distinct values. On whole numbers it is much faster than `np.unique`."""
    ordered = np.ravel(values)
    if (ordered[1:] < ordered[:-1]).any():
        ordered = np.sort(ordered)
    is_new = np.ones(len(ordered), np.bool_)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]


def paste(source: Array, target: Array, shift: tuple[int, int]) -> Array:
    """Copy a grid into `target`, moved by (x, y) and cropped to fit, and return `target`."""
    kept = source[max(-shift[1], 0) :, max(-shift[0], 0) :]
    into = target[max(shift[1], 0) :, max(shift[0], 0) :]
    into[: len(kept), : kept.shape[1]] = kept[: len(into), : into.shape[1]]
    return target
