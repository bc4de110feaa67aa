"""One straight ray through `Solids`, tile by tile (a supercover).

A ray is stopped by what it touches on the map, even at a corner, and clears what it only grazes in
height. That rule reads the same from either end, so sight is symmetric and leaks through no gap.
"""

import math

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import inlined, inner, lean, unsigned
from isolume.core.layer import REGION
from isolume.maps.terrain import STEP
from isolume.sim.entities.kind import EYE_HEIGHT
from isolume.sim.navigation.grid import node_at
from isolume.sim.visibility.solids import HIGHEST, SCENERY, Solids, has_tile, obstacle_height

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
def _is_low_and_bare(solids: Solids, x: int, y: int, z: float) -> bool:
    """Return whether a tile surely has nothing that reaches a height. It is the usual case."""
    x, y = unsigned(x), unsigned(y)
    highest = solids.regions[y // REGION, x // REGION, HIGHEST]
    return bool(highest <= z and not solids.obstacles[0, y, x])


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
    is_sight, is_airborne, lowest = ray == SIGHT, ray == AIRBORNE, min(z, end[2])
    skipped = 0xFFFF
    if not is_sight:
        skipped = SCENERY * (is_airborne or _is_in_scenery(solids, column, row, z))
    # The shares of the ray at which it leaves its column and its row, and what a tile adds to each.
    exit_x = (column + (sign_x > 0) - x) / by_x if column != last_column else math.inf
    exit_y = (row + (sign_y > 0) - y) / by_y if row != last_row else math.inf
    across_x, across_y = sign_x / by_x, sign_y / by_y
    while column != last_column or row != last_row:
        leave, is_corner = min(exit_x, exit_y), abs(exit_x - exit_y) < 1e-9
        if is_corner or not _is_low_and_bare(solids, column, row, lowest):
            found = _strike_in_tile(solids, column, row, z, rise, enter, leave, skipped)
            for side in range(2 * is_corner):
                beside = column + sign_x * side, row + sign_y * (1 - side)
                passed = skipped * (not is_sight)
                found = min(found, _strike_in_tile(solids, *beside, z, rise, leave, leave, passed))
            if found != CLEAR:
                return found
        steps_x, steps_y = is_corner or exit_x < exit_y, is_corner or exit_y < exit_x
        if steps_x:
            column += sign_x
            exit_x = exit_x + across_x if column != last_column else math.inf
        if steps_y:
            row += sign_y
            exit_y = exit_y + across_y if row != last_row else math.inf
        enter = leave
        if skipped and not is_airborne:
            skipped *= not is_sight and _is_in_scenery(solids, column, row, z + rise * enter)
    return _strike_in_tile(
        solids, column, row, z, rise, enter, 1.0, 0xFFFF if is_sight else skipped
    )


@inner
def is_clear(solids: Solids, start: Point, end: Point, ray: int) -> bool:
    """Return whether a ray strikes nothing."""
    return first_strike(solids, start, end, ray) == CLEAR


@inlined
def _point(solids: Solids, points: Array, index: int) -> Point:
    x, y = points[index, 0], points[index, 1]
    if points.shape[1] == 3:
        return x, y, points[index, 2]
    column, row = node_at(solids.top, x, y)
    return column + 0.5, row + 0.5, solids.top[0, row, column] + EYE_HEIGHT


@lean
def trace_sight(solids: Solids, starts: Array, ends: Array, clear: Mask) -> None:
    """Fill `clear` with whether the line of sight between each pair of points strikes nothing.

    A point is (x, y, z), or (x, y) for the usual eye over the middle of that tile of floor 0.
    """
    for index in range(len(clear)):
        start, end = _point(solids, starts, index), _point(solids, ends, index)
        clear[index] = is_clear(solids, start, end, SIGHT)
