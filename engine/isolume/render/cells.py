"""A coarse grid over the picture, in which the parts that need drawing are marked."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import inlined, kernel, lean
from isolume.render.view import Box

CELL = 16
"""The side of a cell, in pixels."""


class Cells(NamedTuple):
    """A mask of cells, and where its top left corner is on the plane."""

    marked: Mask
    left: int
    top: int

    @staticmethod
    def over(box: Box, marked: bool) -> "Cells":
        """Return the cells that cover a box of the plane, all marked or all clear."""
        left, top, right, bottom = box
        return Cells(
            np.full((-((top - bottom) // CELL), -((left - right) // CELL)), marked), *box[:2]
        )

    def mark(self, boxes: Array) -> None:
        """Mark the cells under (n, 4) boxes of the plane, each (left, top, right, bottom)."""
        _mark_boxes(self, np.ascontiguousarray(boxes, float).reshape(-1, 4))

    def under(self, box: Box) -> tuple[slice, slice]:
        """Return a [y, x] index of the cells under a box, which must be within the grid."""
        left, top, right, bottom = box
        rows = slice((top - self.top) // CELL, -((self.top - bottom) // CELL))
        return rows, slice((left - self.left) // CELL, -((self.left - right) // CELL))

    def rectangles(self) -> Array:
        """Return (n, 4) boxes that cover each marked cell once, in pixels from its corner."""
        return _rectangles(self.marked)


@inlined
def cells_under(cells: Cells, left: float, top: float, right: float, bottom: float) -> Box:
    """Return the box of the cells that are under a box of the plane. It may be empty."""
    rows, columns = cells.marked.shape
    return (
        int(min(max((left - cells.left) / CELL, 0), columns)),
        int(min(max((top - cells.top) / CELL, 0), rows)),
        int(min(max((right - cells.left) / CELL + 1, 0), columns)),
        int(min(max((bottom - cells.top) / CELL + 1, 0), rows)),
    )


@inlined
def mark_box(cells: Cells, left: float, top: float, right: float, bottom: float) -> None:
    """Mark the cells under one box of the plane."""
    first_x, first_y, end_x, end_y = cells_under(cells, left, top, right, bottom)
    for y in range(first_y, end_y):
        for x in range(first_x, end_x):
            cells.marked[y, x] = True


@lean
def _mark_boxes(cells: Cells, boxes: Array) -> None:
    for index in range(len(boxes)):
        mark_box(cells, boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3])


@kernel
def _rectangles(marked: Mask) -> Array:
    """Join each row's runs of cells to the same runs in the row above."""
    rows, columns = marked.shape
    boxes, count = np.empty((rows * (columns + 1) // 2, 4), np.int64), 0
    starting_at = np.full(columns, -1)
    for y in range(rows):
        x = 0
        while x < columns:
            end = x
            while end < columns and marked[y, end]:
                end += 1
            if end > x:
                above = starting_at[x]
                if above < 0 or boxes[above, 2] != end * CELL or boxes[above, 3] != y * CELL:
                    above = starting_at[x] = count
                    boxes[count, 0], boxes[count, 1], boxes[count, 2] = (
                        x * CELL,
                        y * CELL,
                        end * CELL,
                    )
                    count += 1
                boxes[above, 3] = (y + 1) * CELL
            x = end + 1
    return boxes[:count]
