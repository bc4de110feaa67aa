"""A coarse grid over the picture, in which the parts that need drawing are marked."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, paste
from isolume.core.kernels import inlined, kernel, lean, unsigned
from isolume.render.view import CELL, Box

MERGE_COST = 60_000
"""Drawing one more box costs about as much as filling this many pixels."""
MAX_BOXES = 48


class Cells(NamedTuple):
    """A mask of cells, and where its top left corner is on the plane."""

    marked: Mask
    left: int
    top: int

    @staticmethod
    def over(box: Box, marked: bool) -> "Cells":
        """Return the cells that cover a box of the plane, all marked or all clear."""
        left, top, right, bottom = box
        mask = np.empty((-((top - bottom) // CELL), -((left - right) // CELL)), np.bool_)
        mask.fill(marked)
        return Cells(mask, left, top)

    def moved_to(self, box: Box) -> "Cells":
        """Return the cells of a box that is whole cells away. Those that are new are marked."""
        moved = Cells.over(box, True)
        paste(
            self.marked, moved.marked, ((self.left - box[0]) // CELL, (self.top - box[1]) // CELL)
        )
        return moved

    def mark(self, boxes: Array, margins: tuple[float, ...] = (0, 0, 0, 0)) -> None:
        """Mark the cells under (n, 4) boxes of the plane, each (left, top, right, bottom).

        `margins` are the pixels by which the boxes are first grown on those sides.
        """
        sides = np.ascontiguousarray(boxes, float).reshape(-1, 4)
        _mark_boxes(self, sides, *map(float, margins))

    def under(self, box: Box) -> tuple[slice, slice]:
        """Return a [y, x] index of the cells under a box, which must be within the grid."""
        left, top, right, bottom = box
        rows = slice((top - self.top) // CELL, -((self.top - bottom) // CELL))
        return rows, slice((left - self.left) // CELL, -((self.left - right) // CELL))

    def rectangles(self) -> Array:
        """Return (n, 4) boxes that cover each marked cell once, in pixels from its corner."""
        return _rectangles(self.marked)

    def few_boxes(self, merge_cost: float = MERGE_COST) -> list[Box]:
        """Return the `rectangles`, joined for as long as that is cheaper to draw."""
        boxes = self.rectangles()
        if len(boxes) > MAX_BOXES:
            boxes = np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)][None]
        while len(boxes) > 1:
            starts = np.minimum(boxes[:, None, :2], boxes[:, :2])
            ends = np.maximum(boxes[:, None, 2:], boxes[:, 2:])
            areas = (ends - starts).prod(axis=2)
            waste = areas - areas.diagonal() - areas.diagonal()[:, None]
            np.fill_diagonal(waste, merge_cost)
            one, other = np.unravel_index(waste.argmin(), waste.shape)
            if waste[one, other] >= merge_cost:
                break
            boxes[one] = *starts[one, other], *ends[one, other]
            boxes = np.delete(boxes, other, axis=0)
        return [(left, top, right, bottom) for left, top, right, bottom in boxes.tolist()]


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
    for y in range(unsigned(first_y), unsigned(end_y)):
        for x in range(unsigned(first_x), unsigned(end_x)):
            cells.marked[y, x] = True


@lean
def _mark_boxes(
    cells: Cells, boxes: Array, left: float, top: float, right: float, bottom: float
) -> None:
    for box in boxes:
        mark_box(cells, box[0] - left, box[1] - top, box[2] + right, box[3] + bottom)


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
                    boxes[count, 0], boxes[count, 1] = x * CELL, y * CELL
                    boxes[count, 2] = end * CELL
                    count += 1
                boxes[above, 3] = (y + 1) * CELL
            x = end + 1
    return boxes[:count]
