"""How Tiled rounds the places of isometric tiles whose width or height is odd.

Such tiles lie half a pixel apart, and Tiled puts each on a whole pixel. It starts from the cell
under the top left corner of the area to draw, and steps from there by half a tile, rounded down.
So the error depends on that corner, and can differ from layer to layer.
"""

import math

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.model import TiledMap
from isolume.formats.tiled.tilesets import Tilesets

CHUNK = 16
"""Tiled grows a layer's bounds by squares of this many cells."""


def rounding_offset(
    tiled: TiledMap, grid: Grid, tilesets: Tilesets, used: Array, which: Array
) -> checks.Pair:
    """Return the pixels, right and down, that move a tile layer to where Tiled exports it.

    `used` holds the layer's distinct tile ids, with 0 for those not drawn, and
    `which` each cell's index among them.
    """
    wide, tall = tiled.tilewidth, tiled.tileheight
    if tiled.orientation != "isometric" or not (wide % 2 or tall % 2) or not used.any():
        return 0, 0
    origin = tiled.height * wide // 2
    x, y = _top_left(tiled, grid, tilesets, used, which)
    column, row = math.floor(y / tall + x / wide), math.floor(y / tall - x / wide)
    middle, bottom = (column - row) * wide / 2, (column + row + 2) * tall / 2
    down = tall % 2 / 2 if bottom - y > tall // 2 else 0
    if wide % 2 == 0:
        return 0, down
    # The rows of the screen take turns between two starts, and each is cut to a whole number.
    side = -1 if x < middle else 1
    exact = origin + middle - wide / 2 + np.array([0, side * wide / 2])
    drawn = np.trunc(origin + middle - wide // 2 + np.array([0, side * (wide // 2)]))
    first, second = (drawn - exact).tolist()
    if abs(first - second) > 1:  # no single offset fits both
        second = first + math.copysign(0.5, second - first)
    # One of the two is on a half pixel, which the engine itself rounds to the right.
    return (first + second) / 2 - 0.25, down


def _top_left(
    tiled: TiledMap, grid: Grid, tilesets: Tilesets, used: Array, which: Array
) -> tuple[int, int]:
    """Return the corner of the area that Tiled draws, in pixels from the top of cell (0, 0)."""
    filled = (used != 0)[which]
    left = (np.flatnonzero(filled.any(axis=0))[0] + grid.left) // CHUNK * CHUNK
    top, last = (np.flatnonzero(filled.any(axis=1))[[0, -1]] + grid.top) // CHUNK * CHUNK
    x = (left - last - CHUNK) * tiled.tilewidth // 2
    y = (left + top) * tiled.tileheight // 2

    # The area grows by as much as the art can reach out of its cell.
    gids = used[used != 0].tolist()
    sets = [tilesets.find(gid)[0] for gid in gids]
    largest = max(
        *(max(each.tilewidth, each.tileheight) for each in sets),
        *(max(tilesets.natural_size(gid)) for gid in gids),
    )
    x -= largest - tiled.tilewidth + max(0, *(each.tileoffset.x for each in sets))
    y -= max(0, *(each.tileoffset.y for each in sets))
    return int(x), int(y)
