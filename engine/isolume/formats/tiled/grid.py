"""Where Tiled's cells and pixels land on the engine's square grid."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume.core.arrays import Array, Positions
from isolume.core.errors import Error
from isolume.formats.tiled.model import Chunk, TiledMap
from isolume.maps.map import LARGEST_MAP
from isolume.maps.projection import Projection


class Grid:
    """Converts Tiled's cells, pixels and object coordinates to the engine's tiles.

    A staggered map is a screen-aligned rectangle cut from a larger grid of diamonds. An infinite
    map is moved so that its chunks start at (0, 0).
    """

    def __init__(self, tiled: TiledMap, chunks: list[Chunk]) -> None:
        if tiled.orientation not in ("isometric", "staggered", "orthogonal"):
            raise Error(
                f"{tiled.orientation} maps are not supported, only those on a square grid: "
                "isometric, staggered and orthogonal"
            )
        self._tiled, self.staggered = tiled, tiled.orientation == "staggered"
        even = ~1 if self.staggered else ~0  # Tiled rounds a staggered tile's size down to even
        wide, tall = tiled.tilewidth & even, tiled.tileheight & even
        self.projection = Projection(wide, tall, diamond=tiled.orientation != "orthogonal")
        self.left, self.top, right, bottom = 0, 0, tiled.width, tiled.height
        if tiled.infinite and chunks:
            self.left, self.top = min(c.x for c in chunks), min(c.y for c in chunks)
            right, bottom = max(c.x + c.width for c in chunks), max(c.y + c.height for c in chunks)
        self.columns, self.rows = right - self.left, bottom - self.top
        if not 0 < min(self.columns, self.rows) <= max(self.columns, self.rows) <= LARGEST_MAP:
            raise Error(
                f"the map is {self.columns}x{self.rows}; each side is 1 to {LARGEST_MAP} tiles"
            )

        self._shift = np.zeros(2, int)
        ends = np.array([0, 1, -2, -1])
        x, y = self.cell(self.left + ends % self.columns, self.top + ends[:, None] % self.rows)
        self._shift = -np.array([x.min(), y.min()])
        self.size = int(np.ptp(x)) + 1, int(np.ptp(y)) + 1
        if max(self.size) > LARGEST_MAP:
            raise Error(
                f"this staggered map needs a grid of {self.size[0]}x{self.size[1]}, "
                f"past the limit of {LARGEST_MAP}"
            )

        # One cell's centre, both in Tiled's picture and in the world, ties the two together.
        pixel = np.array([wide / 2, tall / 2])
        if tiled.orientation == "isometric":
            pixel[0] = tiled.height * wide // 2
        elif self.staggered and tiled.staggerindex == "even":
            pixel[int(tiled.staggeraxis == "x")] *= 2
        self._to_pixels = self.projection._matrix()[:2, :2]
        self.to_tiles = np.linalg.inv(self._to_pixels)
        self._corner = pixel - np.add(self.cell(0, 0), 0.5) @ self._to_pixels

    def cell(self, column: ArrayLike, row: ArrayLike) -> tuple[Array, Array]:
        """Return the x and y of the tiles for these cells of Tiled's."""
        x, y = np.asarray(column), np.asarray(row)
        if self.staggered:
            even = int(self._tiled.staggerindex == "even")
            # In half tiles across and down the screen, which are x - y and x + y.
            if self._tiled.staggeraxis == "y":
                across, down = 2 * x + (y + even) % 2 - even, y
            else:
                across, down = x, 2 * y + (x + even) % 2 - even
            x, y = (down + across) // 2, (down - across) // 2
        return x + self._shift[0], y + self._shift[1]

    def cells(self, left: int, top: int, width: int, height: int) -> tuple[Any, Any]:
        """Return an index into a [y, x] layer that selects a block of Tiled's cells."""
        if self.staggered:
            x, y = self.cell(np.arange(left, left + width), np.arange(top, top + height)[:, None])
            return y, x
        left, top = left - self.left, top - self.top
        return slice(top, top + height), slice(left, left + width)

    def from_pixels(self, pixels: ArrayLike) -> Positions:
        """Return the world's (x, y) for (..., 2) pixels of Tiled's picture."""
        place: Positions = np.subtract(pixels, self._corner) @ self.to_tiles
        return place

    def to_pixels(self, places: ArrayLike) -> Array:
        """Return the pixels of Tiled's picture for (..., 2) points of the world."""
        pixels: Array = np.asarray(places) @ self._to_pixels + self._corner
        return pixels

    def from_objects(self, points: ArrayLike) -> Positions:
        """Return the world's (x, y) for object coordinates, which follow isometric axes."""
        if self._tiled.orientation != "isometric":
            return self.from_pixels(points)
        place: Positions = np.divide(points, self._tiled.tileheight) + self._shift
        return place
