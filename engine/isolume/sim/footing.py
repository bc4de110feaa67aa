"""Who can stand on which tile, and step from it to the next."""

from typing import NamedTuple

import numpy as np

from isolume.jit import Array, inlined, kernel
from isolume.maps.layer import REGION, Changes
from isolume.maps.map import Map, Nav
from isolume.maps.terrain import FLUID_LEVEL, NO_DECK, PIT_LEVEL, STEP, Relief, is_wet

# A unit moves in one of these ways, and a tile holds the bit of each way that it bears.
WALKS, SWIMS, FLIES = 1, 2, 4
SKIN = 1e-4
"""The gap kept to a wall, so that rounding never lands a unit inside it."""

_SWIM, _IMPASSABLE = int(Nav.SWIM), int(Nav.IMPASSABLE)


class Footing(NamedTuple):
    bears: Array
    floor: Array
    """The height that steps are measured between."""


class Survey:
    """Keeps a map's footing up to date, region by region."""

    def __init__(self, map: Map) -> None:
        self._map = map
        self._footing = Footing(np.zeros(map.shape, np.uint8), np.zeros(map.shape, np.float32))
        layers = map.height, map.fluid, map.wall, map.nav
        stores = map.scenery.cover, map.scenery.deck, *(layer.store for layer in layers)
        self._changes = Changes(*stores)

    def footing(self) -> Footing:
        if (changed := self._changes.take()) is not None:
            map = self._map
            swimmable = np.array(
                [style is not None and style.swimmable for style in map.art.fluids]
            )
            wall, nav, cover = map.wall.store.values, map.nav.store.values, map.scenery.cover.values
            regions = np.argwhere(changed).copy()
            _survey(map.relief(), wall, nav, cover, swimmable, regions, self._footing)
        return self._footing


@kernel
def _survey(
    relief: Relief,
    wall: Array,
    nav: Array,
    cover: Array,
    swimmable: Array,
    regions: Array,
    footing: Footing,
) -> None:
    height, fluid, deck, _ = relief
    for region_y, region_x in regions:
        for y in range(region_y * REGION, min((region_y + 1) * REGION, wall.shape[0])):
            for x in range(region_x * REGION, min((region_x + 1) * REGION, wall.shape[1])):
                floor, bears = height[y, x], WALKS | SWIMS | FLIES
                if deck[y, x] != NO_DECK:
                    floor = deck[y, x]
                elif is_wet(height, fluid, x, y):
                    floor, bears = FLUID_LEVEL, SWIMS | FLIES if swimmable[fluid[y, x]] else FLIES
                elif floor < PIT_LEVEL:
                    bears = FLIES
                elif nav[y, x] & _SWIM:
                    bears = SWIMS | FLIES
                if cover[y, x]:
                    bears = FLIES
                if wall[y, x] > 0 or nav[y, x] & _IMPASSABLE:
                    bears = 0
                footing.bears[y, x], footing.floor[y, x] = bears, floor


@inlined
def can_step(footing: Footing, way: int, x: int, y: int, to_x: int, to_y: int) -> bool:
    """Whether a unit on tile (x, y) may enter its neighbour."""
    rows, columns = footing.bears.shape
    if not (0 <= to_x < columns and 0 <= to_y < rows and footing.bears[to_y, to_x] & way):
        return False
    return way == FLIES or bool(abs(footing.floor[to_y, to_x] - footing.floor[y, x]) <= STEP)


@kernel
def slide(
    footing: Footing, way: int, radius: float, x: float, y: float, by_x: float, by_y: float
) -> tuple[float, float]:
    """Where a unit ends if it moves by (by_x, by_y), sliding along whatever blocks it."""
    rows, columns = footing.bears.shape
    radius = min(max(radius, SKIN), 0.5 - SKIN)
    # Short hops, so that no speed carries a unit through a wall.
    hops = int(max(abs(by_x), abs(by_y)) / 0.25) + 1
    for _ in range(hops):
        column, row = min(int(x), columns - 1), min(int(y), rows - 1)
        x, y = x + by_x / hops, y + by_y / hops
        side_x, side_y = (1 if x > column + 0.5 else -1), (1 if y > row + 0.5 else -1)
        edge_x, edge_y = column + (side_x > 0), row + (side_y > 0)
        gap_x, gap_y = (edge_x - x) * side_x, (edge_y - y) * side_y
        next_x, next_y = column + side_x, row + side_y
        open_x = can_step(footing, way, column, row, next_x, row)
        open_y = can_step(footing, way, column, row, column, next_y)
        if not open_x:
            gap_x = max(gap_x, radius)
        if not open_y:
            gap_y = max(gap_y, radius)
        open_corner = (open_x and can_step(footing, way, next_x, row, next_x, next_y)) or (
            open_y and can_step(footing, way, column, next_y, next_x, next_y)
        )
        if open_x and open_y and not open_corner:
            if gap_x <= 0 and gap_y <= 0:  # inside the corner tile: leave by the nearer side
                gap_x, gap_y = (radius, gap_y) if gap_x > gap_y else (gap_x, radius)
            elif gap_x <= 0 or gap_y <= 0:  # beside it
                gap_x, gap_y = (
                    (gap_x, max(gap_y, radius)) if gap_x <= 0 else (max(gap_x, radius), gap_y)
                )
            else:
                push = max(radius / np.hypot(gap_x, gap_y), 1.0)
                gap_x, gap_y = gap_x * push, gap_y * push
        x, y = edge_x - gap_x * side_x, edge_y - gap_y * side_y
    return x, y
