"""Units sorted into square cells, so that neighbours lie together in memory."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, kernel, unsigned, whole


class Cells(NamedTuple):
    """Rows of cells are folded onto one table, so its size follows the units and not the map.

    Far cells can thus share a bucket, and whoever looks into one still checks the distance.
    """

    starts: Array
    scale: float
    """Cells to a tile."""
    left: int
    top: int
    right: int
    bottom: int
    """The cells that hold anything, far edges included."""
    stride: int
    mask: int


@inlined
def bucket(cells: Cells, x: int, y: int) -> int:
    """Return the bucket of a cell. x may be one cell outside."""
    return ((y - cells.top) * cells.stride & cells.mask) + x - cells.left + 1


@inlined
def span(cells: Cells, first_x: int, last_x: int, y: int) -> tuple[int, int]:
    """Return the places of the units in a stretch of one row of cells."""
    first_x, last_x = max(first_x, cells.left), min(last_x, cells.right)
    if first_x > last_x or not cells.top <= y <= cells.bottom:
        return 0, 0
    first = bucket(cells, first_x, y)
    return whole(cells.starts[first]), whole(cells.starts[first + last_x - first_x + 1])


@kernel
def sort_into_cells(position: Array, rows: Array, scale: float) -> tuple[Cells, Array]:
    """Return the cells of some rows, and the place of each row in the sorted order."""
    left = top = 1 << 30 if len(rows) else 0
    right = bottom = 0
    places = np.empty(len(rows), np.uint32)
    for index, row in enumerate(rows):
        x, y = int(position[row, 0] * scale), int(position[row, 1] * scale)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        places[index] = y << 16 | x
    width, size = right - left + 3, 64
    area = width * (bottom - top + 2)
    while size < min(area, 4 * len(rows)):
        size *= 2
    stride = width if area <= size else int(size * 0.381966) | 1  # the golden ratio spreads rows
    starts = np.zeros(min(area, size) + width + 1, np.int32)
    cells = Cells(starts, scale, left, top, right, bottom, stride, size - 1)
    for index in range(unsigned(len(rows))):
        places[index] = bucket(cells, whole(places[index] & 0xFFFF), whole(places[index] >> 16))
    for place in places:
        starts[place] += 1
    total = 0
    for cell in range(len(starts)):
        total += starts[cell]
        starts[cell] = total
    for index in range(len(rows) - 1, -1, -1):
        key = places[unsigned(index)]
        starts[key] = places[unsigned(index)] = starts[key] - 1
    return cells, places
