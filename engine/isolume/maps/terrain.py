"""The shape of the ground: slopes, cliffs, river beds and pits, from one height per tile."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.kernels import Record, inlined, inner, kernel
from isolume.core.layer import REGION

STEP = 0.5001
"""Neighbours within half a tile join as a slope; the rest allows for float32 rounding."""
APART = 1.05
"""Things that differ by more than this in height are not neighbours: it is over two steps."""
FLUID_LEVEL = -0.25
BED_LEVEL = -0.5
"""Wet ground lies at least this low, so that painting a fluid on flat ground shows it."""
DITCH_LEVEL = -0.6
"""A channel one tile wide has steep sides, since sloping banks would meet above the fluid."""
PIT_LEVEL = -1.0
WADING_DEPTH = 0.3
NO_DECK = -1000.0
SLAB = 0.2
"""The thickness of an upper floor."""
TILE = np.dtype(
    [("top", "f4"), ("bottom", "f4"), ("clearance", "f4"), ("corners", "f4", 4), ("present", "?")],
    align=True,
)
"""A tile of an upper floor. `corners` are the heights of (0, 0), (1, 0), (0, 1) and (1, 1), and
`clearance` is the height from `top` to that of the floor above. Floor 0 has only a clearance."""
NO_TILES = np.zeros((1, REGION, REGION), TILE)
NO_TILES["clearance"] = np.inf


class Relief(NamedTuple):
    """The arrays that kernels need to find the surface."""

    height: Array
    fluid: Array
    deck: Array
    level: Array
    """For each region, its height if it is flat and dry with no deck, and otherwise NaN."""
    slots: Array
    """[floor, y, x] by region: where its tiles are in `tiles`. Slot 0 has none. Floor 0 has a slot
    wherever another floor has."""
    tiles: Array
    """[slot, y, x]: `TILE` records."""


@inlined
def tile_of(relief: Relief, x: int, y: int, floor: int) -> Record:
    """Return the `TILE` record of a tile on the map."""
    return relief.tiles[relief.slots[floor, y // REGION, x // REGION], y % REGION, x % REGION]


@inlined
def is_wet(height: Array, fluid: Array, x: int, y: int) -> bool:
    """Return whether fluid covers a tile. Ground above 0 stands out of it as an island."""
    return bool(fluid[y, x] != 0 and height[y, x] <= 0)


@inlined
def tile_top(relief: Relief, x: int, y: int, floor: int) -> float:
    """Return a tile's one height, which steps and rays are measured by."""
    if floor:
        return float(tile_of(relief, x, y, floor).top)
    if relief.deck[y, x] != NO_DECK:
        return float(relief.deck[y, x])
    return FLUID_LEVEL if is_wet(relief.height, relief.fluid, x, y) else float(relief.height[y, x])


@inlined
def floor_at(relief: Relief, x: float, y: float, z: float) -> int:
    """Return the floor that bears feet at (x, y, z): the highest that is at most a step above."""
    column = min(max(int(x), 0), relief.height.shape[1] - 1)
    row = min(max(int(y), 0), relief.height.shape[0] - 1)
    found, highest = 0, -math.inf
    for floor in range(1, len(relief.slots)):
        tile = tile_of(relief, column, row, floor)
        if tile.present and highest <= tile.top <= z + STEP:
            found, highest = floor, float(tile.top)
    return found


@inlined
def bed(height: Array, fluid: Array, x: int, y: int) -> float:
    """Return the height of a tile's ground, under any fluid. (x, y) is clamped to the map."""
    x, y = min(max(x, 0), height.shape[1] - 1), min(max(y, 0), height.shape[0] - 1)
    value = float(height[y, x])
    if not is_wet(height, fluid, x, y):
        return value
    last_x, last_y = height.shape[1] - 1, height.shape[0] - 1
    wide = fluid[y, max(x - 1, 0)] or fluid[y, min(x + 1, last_x)]
    long = fluid[max(y - 1, 0), x] or fluid[min(y + 1, last_y), x]
    return min(value, BED_LEVEL if wide and long else DITCH_LEVEL)


@kernel
def join(
    own: float, along_x: float, along_y: float, across: float, step: float
) -> tuple[float, float, float]:
    """Return the height of a tile's corner, given the heights of the four tiles that meet there.

    It is the mean of those linked to the tile by a chain of small steps. Also returns how
    much the ground rises toward the x neighbour and toward the y neighbour.
    """
    to_x, to_y = abs(own - along_x) <= step, abs(own - along_y) <= step
    x_across, y_across = abs(along_x - across) <= step, abs(along_y - across) <= step
    to_across = (to_x and x_across) or (to_y and y_across)
    to_x, to_y = to_x or (to_across and x_across), to_y or (to_across and y_across)
    total = own + to_x * along_x + to_y * along_y + to_across * across
    mean = total / (1 + to_x + to_y + to_across)
    rises_x = to_x * (along_x - own) + (to_y and to_across) * (across - along_y)
    rises_y = to_y * (along_y - own) + (to_x and to_across) * (across - along_x)
    return mean, rises_x / 2, rises_y / 2


@inlined
def corner(height: Array, fluid: Array, x: int, y: int, right: int, down: int) -> float:
    """Return the height of the corner (x + right, y + down) of tile (x, y)."""
    next_x, next_y = x + 2 * right - 1, y + 2 * down - 1
    return join(
        bed(height, fluid, x, y),
        bed(height, fluid, next_x, y),
        bed(height, fluid, x, next_y),
        bed(height, fluid, next_x, next_y),
        STEP,
    )[0]


@inner
def _uneven_surface(height: Array, fluid: Array, deck: Array, x: float, y: float) -> float:
    column, row = int(x), int(y)
    if deck[row, column] != NO_DECK:
        return float(deck[row, column])
    # A tile is drawn as two triangles that share the edge from (1, 0) to (0, 1).
    u, v = x - column, y - row
    far = int(u + v > 1)
    apex = corner(height, fluid, column, row, far, far)
    along_x = corner(height, fluid, column, row, 1 - far, far)
    along_y = corner(height, fluid, column, row, far, 1 - far)
    ground = apex + (along_x - apex) * abs(u - far) + (along_y - apex) * abs(v - far)
    return max(ground, FLUID_LEVEL - WADING_DEPTH) if is_wet(height, fluid, column, row) else ground


@inner
def _upper_surface(relief: Relief, x: float, y: float, floor: int) -> float:
    """Return the height of the first upper floor at or under `floor` that is there, or NaN."""
    for each in range(floor, 0, -1):
        tile = tile_of(relief, int(x), int(y), each)
        if tile.present:
            u, v, corners = x - int(x), y - int(y), tile.corners
            far = int(u + v > 1)
            apex, along_x, along_y = corners[3 * far], corners[1 + far], corners[2 - far]
            return float(apex + (along_x - apex) * abs(u - far) + (along_y - apex) * abs(v - far))
    return math.nan


@inlined
def surface(relief: Relief, x: float, y: float, floor: int = 0) -> float:
    """Return the height at which something stands: on a floor, on a deck or afloat."""
    x = min(max(x, 0.0), relief.height.shape[1] - 1e-6)
    y = min(max(y, 0.0), relief.height.shape[0] - 1e-6)
    if floor:
        upper = _upper_surface(relief, x, y, floor)
        if not math.isnan(upper):
            return upper
    level = float(relief.level[int(y) // REGION, int(x) // REGION])
    if math.isnan(level):
        return _uneven_surface(relief.height, relief.fluid, relief.deck, x, y)
    return level


@kernel
def surfaces(relief: Relief, points: Positions, floors: Array) -> Array:
    """Return the `surface` height at each of (n, 2) points. One floor serves all."""
    heights = np.empty(len(points))
    for index in range(len(points)):
        floor = floors[min(index, len(floors) - 1)]
        heights[index] = surface(relief, points[index, 0], points[index, 1], floor)
    return heights


@kernel
def floors_at(relief: Relief, points: Positions, heights: Array) -> Array:
    """Return the `floor_at` each of (n, 2) points, at its own height."""
    floors = np.empty(len(points), np.uint8)
    for index in range(len(points)):
        floors[index] = floor_at(relief, points[index, 0], points[index, 1], heights[index])
    return floors


@kernel
def measure_regions(relief: Relief, wall: Array, lag: Array, regions: Array, bounds: Array) -> None:
    """Recompute `relief.level` and the (lowest, highest) `bounds` of (n, 2) regions, as (y, x)."""
    height, fluid, deck, level = relief[:4]
    for region_y, region_x in regions:
        top, left = region_y * REGION, region_x * REGION
        low, high, tallest, plain = np.inf, -np.inf, 0.0, True
        # One tile further out, since neighbours pull on corners and give cliffs their foot.
        for y in range(max(top - 1, 0), min(top + REGION + 1, height.shape[0])):
            for x in range(max(left - 1, 0), min(left + REGION + 1, height.shape[1])):
                low, high = min(low, height[y, x]), max(high, height[y, x])
                high, tallest = max(high, deck[y, x]), max(tallest, wall[y, x] + lag[y, x])
                plain &= (fluid[y, x] == 0) & (deck[y, x] == NO_DECK)
        level[region_y, region_x] = low if plain and low == high else np.nan
        bounds[region_y, region_x, 0] = min(low, 0.0) + PIT_LEVEL - STEP
        bounds[region_y, region_x, 1] = max(high, FLUID_LEVEL) + tallest
