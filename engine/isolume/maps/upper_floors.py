"""Kernels that work out the tiles of upper floors: which exist, their slopes and their headroom."""

import math

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import Record, inlined, inner, lean
from isolume.core.layer import REGION
from isolume.maps.terrain import (
    NO_DECK,
    SLAB,
    STEP,
    Relief,
    floor_at,
    join,
    tile_of,
    tile_top,
)

LEVEL_WITH = 1e-4
"""Heights that differ by less than this are the same, but for rounding."""


@lean
def place_tiles(
    relief: Relief, floor: int, region: tuple[int, int], laid: Mask, height: Array, deck: Array
) -> None:
    """Set `present` and `top` in one (x, y) region of an upper floor.

    `laid` says which of the region's tiles have ground or an image tile. One that lies under the
    ground of floor 0 is left out.
    """
    for j, i in np.ndindex(laid.shape):
        x, y = region[0] * REGION + i, region[1] * REGION + j
        tile, decked = tile_of(relief, x, y, floor), deck[y, x] != NO_DECK
        tile.top = deck[y, x] if decked else height[y, x]
        tile.present = (laid[j, i] or decked) and tile.top > tile_top(relief, x, y, 0) - LEVEL_WITH


@lean
def shape_tiles(relief: Relief, regions: Array) -> None:
    """Set the other fields of every floor's tiles, in (n, 2) regions, as (y, x)."""
    rows, columns = relief.height.shape
    for index, floor in np.ndindex(len(regions), len(relief.slots)):
        region_y, region_x = regions[index, 0], regions[index, 1]
        if not relief.slots[floor, region_y, region_x]:
            continue
        for y in range(region_y * REGION, min((region_y + 1) * REGION, rows)):
            for x in range(region_x * REGION, min((region_x + 1) * REGION, columns)):
                tile = tile_of(relief, x, y, floor)
                tile.clearance = _clearance(relief, x, y, floor)
                if floor and tile.present:
                    _shape_tile(relief, tile, x, y, floor)


@inlined
def _clearance(relief: Relief, x: int, y: int, floor: int) -> float:
    """Return the height from a tile to the next above it. Of two that are level, the later wins."""
    own, least = tile_top(relief, x, y, floor), math.inf
    for other in range(1, len(relief.slots)):
        tile = tile_of(relief, x, y, other)
        if tile.present and tile.top - own > (-LEVEL_WITH if other > floor else LEVEL_WITH):
            least = min(least, max(tile.top - own, 0.0))
    return least


@inner
def _joined(relief: Relief, x: int, y: int, z: float) -> tuple[float, int]:
    """Return the top and the floor of the tile at (x, y) that is within a step of `z`, or NaN."""
    if 0 <= x < relief.height.shape[1] and 0 <= y < relief.height.shape[0]:
        floor = floor_at(relief, x, y, z)
        top = tile_top(relief, x, y, floor)
        if abs(top - z) <= STEP:
            return top, floor
    return math.nan, 0


@inner
def _own_top(relief: Relief, x: int, y: int, floor: int) -> float:
    """Return the top of a floor's tile or, if it has none there, a height that nothing joins."""
    on_map = 0 <= x < relief.height.shape[1] and 0 <= y < relief.height.shape[0]
    if on_map and tile_of(relief, x, y, floor).present:
        return float(tile_of(relief, x, y, floor).top)
    return NO_DECK * (1 + (x & 1) + 2 * (y & 1))


@inlined
def _shape_tile(relief: Relief, tile: Record, x: int, y: int, floor: int) -> None:
    own = float(tile.top)
    tile.bottom = own - SLAB
    for corner in range(4):
        side_x, side_y = 2 * (corner & 1) - 1, (corner & 2) - 1
        height = join(
            own,
            _own_top(relief, x + side_x, y, floor),
            _own_top(relief, x, y + side_y, floor),
            _own_top(relief, x + side_x, y + side_y, floor),
            STEP,
        )[0]
        for by_x, by_y in (side_x, 0), (0, side_y):
            ahead, other = _joined(relief, x + by_x, y + by_y, own)
            behind = _joined(relief, x - by_x, y - by_y, own)[0]
            if other != floor and (ahead - own) * (own - behind) > 0:
                height = ahead  # the end of a ramp, which reaches all the way to the next floor
            if ahead < tile.bottom:  # a riser, so that no ray slips between two stairs
                tile.bottom = ahead
        tile.corners[corner] = height
