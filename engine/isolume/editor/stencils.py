"""Which tiles a brush, a line, a rectangle or a fill covers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import kernel
from isolume.core.layer import REGION, Layer

Tile = tuple[int, int]
"""The (x, y) of a tile."""


class Stencil(NamedTuple):
    """A set of tiles, as a mask and the tile of its top left corner."""

    left: int
    top: int
    mask: Mask
    """Whether each tile is covered, indexed [y, x] from that corner."""

    @property
    def tiles(self) -> tuple[slice, slice]:
        """The [y, x] slices of a layer that the mask lies over."""
        rows, columns = self.mask.shape
        return np.s_[self.top : self.top + rows, self.left : self.left + columns]

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Its bounds as (left, top, right, bottom)."""
        rows, columns = self.mask.shape
        return self.left, self.top, self.left + columns, self.top + rows

    @property
    def area(self) -> tuple[int, int, int, int]:
        """Its bounds as (x, y, width, height)."""
        return self.left, self.top, self.mask.shape[1], self.mask.shape[0]

    def within(self, left: int, top: int, right: int, bottom: int) -> "Stencil":
        """Return the part of it that is inside a box. That may be empty."""
        left, top = max(left, self.left), max(top, self.top)
        rows = slice(top - self.top, max(bottom - self.top, 0))
        columns = slice(left - self.left, max(right - self.left, 0))
        return Stencil(left, top, self.mask[rows, columns])


def line(start: Tile, end: Tile, size: int = 1, round: bool = True) -> Stencil:
    """Return the stroke of a brush `size` tiles wide, from one tile to another.

    It never steps corner to corner, so a wall that is drawn with it has no diagonal gaps.

    >>> line((0, 0), (1, 1)).mask.astype(int).tolist()
    [[1, 1], [0, 1]]
    """
    across = np.square(np.arange(size) - (size - 1) / 2)
    tip = (across + across[:, None] <= (size / 2 - 0.1) ** 2) | (not round or size < 3)
    corner, span = np.minimum(start, end), np.abs(np.subtract(end, start))
    mask = np.zeros(span[::-1] + size, np.bool_)
    path = np.rint(np.linspace(start, end, span.max() + 1)).astype(int) - corner
    for x, y in [*path, *zip(path[1:, 0], path[:-1, 1], strict=True)]:
        mask[y : y + size, x : x + size] |= tip
    left, top = (corner - (size - 1) // 2).tolist()
    return Stencil(left, top, mask)


def rectangle(start: Tile, end: Tile, hollow: bool = False) -> Stencil:
    """Return the rectangle between two corner tiles, both included, or only its outline."""
    mask = np.ones((abs(end[1] - start[1]) + 1, abs(end[0] - start[0]) + 1), np.bool_)
    if hollow:
        mask[1:-1, 1:-1] = False
    return Stencil(min(start[0], end[0]), min(start[1], end[1]), mask)


def values_in(layer: Layer, tiles: tuple[slice, slice], live: bool = False) -> Array:
    """Return a box of a layer, to read. Unlike indexing, it takes no memory on an upper floor."""
    rows, columns = tiles
    down, across = rows.start % REGION, columns.start % REGION
    aligned = np.s_[rows.start - down : rows.stop, columns.start - across : columns.stop]
    return layer.store.read(aligned, live)[down:, across:]


def equal_to(values: Array, value: ArrayLike) -> Mask:
    """Return where a layer holds `value`. NaN equals NaN here, since a game's layer may hold it."""
    equal: Mask = np.isnan(values) if np.isnan(value) else values == value
    return equal


def flood(values: Array, walls: Array, start: Tile, among: Mask | bool = True) -> Stencil:
    """Return the flood fill from `start`: joined tiles of its value, on its side of any walls."""
    x, y = start
    alike = equal_to(values, values[y, x]) & ((walls > 0) == (walls[y, x] > 0))
    mask = _flood(alike & among, x, y)
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return Stencil(0, 0, mask).within(int(columns[0]), int(rows[0]), columns[-1] + 1, rows[-1] + 1)


@kernel
def _flood(alike: Mask, start_x: int, start_y: int) -> Mask:
    rows, columns = alike.shape
    reached, waiting = np.zeros_like(alike), [(start_x, start_y)]
    reached[start_y, start_x] = True
    while waiting:
        from_x, from_y = waiting.pop()
        for across, down in (-1, 0), (1, 0), (0, -1), (0, 1):
            x, y = from_x + across, from_y + down
            if 0 <= x < columns and 0 <= y < rows and alike[y, x] and not reached[y, x]:
                reached[y, x] = True
                waiting.append((x, y))
    return reached
