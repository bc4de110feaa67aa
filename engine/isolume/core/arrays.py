"""Names for arrays that say their shape and type, and small operations on any array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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
