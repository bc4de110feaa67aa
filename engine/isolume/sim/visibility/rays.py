"""One straight ray through `Solids`, tile by tile (a supercover).

A ray is stopped by what it touches on the map, even at a corner, and clears what it only grazes in
height. That rule reads the same from either end, so sight is symmetric and leaks through no gap.
"""

import math

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import inlined, inner, kernel
from isolume.maps.terrain import STEP
from isolume.sim.navigation.grid import node_at
from isolume.sim.visibility.solids import SCENERY, Solids, has_tile, obstacle_height

GRAZE = 1e-3
"""Tiles of height by which a ray may dip into a solid, so that rounding decides nothing."""
CLEAR = math.inf
SHOT, SIGHT, AIRBORNE = range(3)
"""The kinds of ray. A shot to or from a flier is `AIRBORNE`, and passes over all scenery."""

Point = tuple[float, float, float]
"""(x, y, z)."""


@inlined
def _strike_in_tile(
    solids: Solids, x: int, y: int, z: float, rise: float, enter: float, leave: float, skipped: int
) -> float:
    """Return the share of a ray at which it strikes anything on one tile, or `CLEAR`.

    It is in the tile from the share `enter` to `leave`. An obstacle with any of the bits `skipped`
    does not count.
    """
    first, last, found = z + rise * enter, z + rise * leave, CLEAR
    for floor in range(len(solids.top)):
        if not has_tile(solids, x, y, floor):
            continue
        obstacle = solids.obstacles[floor, y, x]
        top = solids.top[floor, y, x] + (0.0 if obstacle & skipped else obstacle_height(obstacle))
        bottom = float(solids.bottom[floor, y, x]) if floor else -math.inf
        if min(first, last) < top - GRAZE and max(first, last) > bottom + GRAZE:
            face = min(max(first, bottom), top)
            found = min(found, enter if face == first else (face - z) / rise)
    return found


@inlined
def _is_in_scenery(solids: Solids, x: int, y: int, z: float) -> bool:
    inside = False
    for floor in range(len(solids.top)):
        obstacle, top = solids.obstacles[floor, y, x], solids.top[floor, y, x]
        inside |= (
            obstacle & SCENERY != 0
            and top - STEP <= z < top + obstacle_height(obstacle) - 2 * GRAZE
        )
    return inside


@inlined
def first_strike(solids: Solids, start: Point, end: Point, ray: int) -> float:
    """Return the share of a ray, from 0 to 1, at which it first strikes a solid, or `CLEAR`.

    For sight, what stands on the tiles at its two ends does not count. A shot passes through the
    scenery that it starts in, so that a tower can shoot.
    """
    (x, y, z), by_x, by_y, rise = start, end[0] - start[0], end[1] - start[1], end[2] - start[2]
    column, row = node_at(solids.top, x, y)
    last_column, last_row = node_at(solids.top, end[0], end[1])
    sign_x, sign_y, enter = 1 if by_x > 0 else -1, 1 if by_y > 0 else -1, 0.0
    is_sight, is_airborne = ray == SIGHT, ray == AIRBORNE
    skipped = 0xFFFF
    if not is_sight:
        skipped = SCENERY * (is_airborne or _is_in_scenery(solids, column, row, z))
    while column != last_column or row != last_row:
        exit_x = (column + (sign_x > 0) - x) / by_x if column != last_column else math.inf
        exit_y = (row + (sign_y > 0) - y) / by_y if row != last_row else math.inf
        leave, is_corner = min(exit_x, exit_y), abs(exit_x - exit_y) < 1e-9
        found = _strike_in_tile(solids, column, row, z, rise, enter, leave, skipped)
        skipped *= not is_sight
        for side in range(2 * is_corner):
            beside_x, beside_y = column + sign_x * side, row + sign_y * (1 - side)
            found = min(
                found, _strike_in_tile(solids, beside_x, beside_y, z, rise, leave, leave, skipped)
            )
        if found != CLEAR:
            return found
        column += sign_x * (is_corner or exit_x < exit_y)
        row += sign_y * (is_corner or exit_y < exit_x)
        enter = leave
        if skipped and not (is_airborne or _is_in_scenery(solids, column, row, z + rise * enter)):
            skipped = 0
    return _strike_in_tile(
        solids, column, row, z, rise, enter, 1.0, 0xFFFF if is_sight else skipped
    )


@inner
def is_clear(solids: Solids, start: Point, end: Point, ray: int) -> bool:
    """Return whether a ray strikes nothing."""
    return first_strike(solids, start, end, ray) == CLEAR


@kernel
def lines_are_clear(solids: Solids, starts: Array, ends: Array) -> Mask:
    """Return whether the line of sight between each pair of (n, 3) points strikes nothing."""
    clear = np.empty(len(starts), np.bool_)
    for index in range(len(starts)):
        start = starts[index, 0], starts[index, 1], starts[index, 2]
        end = ends[index, 0], ends[index, 1], ends[index, 2]
        clear[index] = is_clear(solids, start, end, SIGHT)
    return clear
