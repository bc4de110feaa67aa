"""Finds where cells at height 0 show in the picture, once they are draped over the terrain."""

import math

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, lean
from isolume.core.layer import REGION
from isolume.maps.map import Map
from isolume.maps.terrain import STEP, Relief, bed, tile_of, tile_top
from isolume.render.cells import Cells, mark_box
from isolume.render.view import CELL, View

FACE_REACH = 0.5
"""A face takes the light of the ground up to this many tiles in front of it."""
MIN_TILE_PIXELS = 6
"""When a tile is smaller than this, the heights of whole regions are used."""


def drape(
    feet: Cells,
    shown: Cells,
    map: Map,
    view: View,
    heights: tuple[float, float] = (-math.inf, math.inf),
    headroom: float = 0,
) -> None:
    """Mark in `shown` the terrain that stands in the marked cells of `feet`.

    Only what is between two `heights` counts. `headroom` is added to the height of every tile.
    """
    surface, walls = map._surface, (map.wall.store.live, map._wall_lag.values)
    step = 1 if view.tile_pixels >= MIN_TILE_PIXELS else REGION
    limits = float(heights[0]), float(heights[1]), float(headroom)
    terrain = surface.relief(), *walls, surface.region_bounds()
    _drape(feet, shown, *terrain, view.to_ground, view.rise, step, limits)


@lean
def _drape(
    feet: Cells,
    shown: Cells,
    relief: Relief,
    wall: Array,
    lag: Array,
    bounds: Array,
    to_ground: Array,
    rise: float,
    step: int,
    limits: tuple[float, float, float],
) -> None:
    rows, columns = wall.shape
    # How far the tiles that touch a cell, or whose faces are lit from it, reach from its middle.
    reach_x = (abs(to_ground[0, 0]) + abs(to_ground[1, 0])) * CELL / 2 + FACE_REACH
    reach_y = (abs(to_ground[0, 1]) + abs(to_ground[1, 1])) * CELL / 2 + FACE_REACH
    behind = FACE_REACH * 2 / max(abs(to_ground[1, 0]), abs(to_ground[1, 1]))  # in pixels
    for row in range(len(feet.marked)):
        for column in range(feet.marked.shape[1]):
            if not feet.marked[row, column]:
                continue
            right, down = feet.left + (column + 0.5) * CELL, feet.top + (row + 0.5) * CELL
            at_x = right * to_ground[0, 0] + down * to_ground[1, 0]
            at_y = right * to_ground[0, 1] + down * to_ground[1, 1]
            left, top = int(max(at_x - reach_x, 0.0)), int(max(at_y - reach_y, 0.0))
            low, high = math.inf, -math.inf
            for y in range(top - top % step, int(min(at_y + reach_y + 1, rows)), step):
                for x in range(left - left % step, int(min(at_x + reach_x + 1, columns)), step):
                    lowest, highest = _heights(relief, wall, lag, bounds, x, y, step > 1)
                    low, high = min(low, lowest), max(high, highest)
            if limits[2]:  # flat art may lie beyond the edge of the map
                low, high = min(low, 0.0), max(high, 0.0) + limits[2]
            has_face = high - low > STEP
            low, high = max(low, limits[0]), min(high, limits[1])
            if low <= high:
                start = down - CELL / 2 - high * rise - behind * has_face
                mark_box(shown, right, start + 0.5, right, down + CELL / 2 - low * rise - 0.5)


@inlined
def _heights(
    relief: Relief, wall: Array, lag: Array, bounds: Array, x: int, y: int, of_region: bool
) -> tuple[float, float]:
    """Return the lowest and highest point of a tile's column, or of its region."""
    low = float(bounds[y // REGION, x // REGION, 0])
    high = float(bounds[y // REGION, x // REGION, 1])
    if of_region:
        return low, high
    if 0 < x < wall.shape[1] - 1 and 0 < y < wall.shape[0] - 1:  # or else the map's side shows
        low = bed(relief.height, relief.fluid, x, y)
    if len(relief.slots) == 1 or tile_of(relief, x, y, 0).clearance == math.inf:
        high = tile_top(relief, x, y, 0) + wall[y, x] + lag[y, x]
    return low, high
