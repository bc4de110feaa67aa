"""Whether one unit can strike another from a place, by the geometry that stops shots."""

import math
from typing import Any

from isolume.core.kernels import Record, inlined, inner, whole
from isolume.maps.terrain import STEP
from isolume.sim.combat.flight import CHEST
from isolume.sim.entities.kind import EYE_HEIGHT
from isolume.sim.navigation.grid import Place, inset, node_at
from isolume.sim.navigation.passability import is_flier
from isolume.sim.visibility.rays import AIRBORNE, SHOT, is_clear
from isolume.sim.visibility.solids import Solids

BLOCKED, LOW, HIGH = range(3)
"""The line that a blow takes: none, from chest to chest, or from eye to eye."""
EYE_OVER_CHEST = EYE_HEIGHT - CHEST
ARC_SEGMENTS = 6
CLEARANCE = 0.03
"""Tiles by which a ray ends short of a building, which may itself be a wall."""


@inlined
def nearest_point(units: Any, other: int, x: float, y: float) -> tuple[float, float]:
    """Return a unit's middle, or the point just outside a building that is nearest to (x, y)."""
    at_x, at_y = units.position[other, 0], units.position[other, 1]
    if not units.footprint[other, 0]:
        return at_x, at_y
    half_x = units.footprint[other, 0] / 2 + CLEARANCE
    half_y = units.footprint[other, 1] / 2 + CLEARANCE
    return min(max(x, at_x - half_x), at_x + half_x), min(max(y, at_y - half_y), at_y + half_y)


@inlined
def top_at(solids: Solids, x: float, y: float, floor: int) -> float:
    """Return the height of the tile under a place."""
    column, line = node_at(solids.top, x, y)
    return float(solids.top[floor, line, column])


@inlined
def is_airborne(units: Any, row: int, other: int) -> bool:
    """Return whether one unit's shot at another passes over buildings, as to or from a flier."""
    flies = is_flier(units.movement_class[row]) or is_flier(units.movement_class[other])
    return bool(flies and not units.footprint[other, 0])


@inlined
def grounds(units: Any, start: Place, other: int, solids: Solids) -> tuple[float, float]:
    """Return the heights of the tiles under a place and under another unit."""
    to_x, to_y, to_floor = units.position[other, 0], units.position[other, 1], units.floor[other]
    return top_at(solids, *start), top_at(solids, to_x, to_y, whole(to_floor))


@inlined
def line_heights(units: Any, row: int, line: int) -> tuple[float, float]:
    """Return how far above the ground a unit's line of fire starts and ends."""
    below = EYE_OVER_CHEST * (line == LOW)
    return max(units.eye_height[row] - below, 0.1), EYE_HEIGHT - below


@inner
def line_of_fire(
    units: Any, row: int, start: Place, other: int, weapon: Record, solids: Solids
) -> int:
    """Return the line along which a unit at `start` can strike another. Range is not tested."""
    (x, y, _), (to_x, to_y) = start, nearest_point(units, other, start[0], start[1])
    ground, to_ground = grounds(units, start, other, solids)
    if not weapon.shoots and abs(to_ground - ground) > weapon.reach + STEP:
        return BLOCKED
    if units.footprint[row, 0]:  # a building shoots from its edge, and so not into its own wall
        x, y = nearest_point(units, row, to_x, to_y)
    ray = AIRBORNE if weapon.shoots and is_airborne(units, row, other) else SHOT
    segments = ARC_SEGMENTS if weapon.shoots and weapon.arc else 1
    for line in range(LOW, HIGH + 1 if weapon.shoots else HIGH):
        above, to_above = line_heights(units, row, line)
        z, to_z = ground + above, to_ground + to_above
        before, clear = (x, y, z), True
        for segment in range(1, segments + 1):
            share = segment / segments
            height = z + (to_z - z) * share + 4 * weapon.arc * share * (1 - share)
            point = x + (to_x - x) * share, y + (to_y - y) * share, height
            clear = clear and is_clear(solids, before, point, ray)
            before = point
        if clear:
            return line
    return BLOCKED


@inlined
def _girth(units: Any, row: int) -> float:
    """Return a unit's radius. One that moves from tile to tile counts as filling its tile."""
    return float(max(units.radius[row], 0.5 * (units.directions[row] != 0)))


@inlined
def overhang(units: Any, row: int) -> float:
    """Return the room that a body needs around it, beyond what its grid leaves."""
    return float(max(units.radius[row] - inset(units.movement_class[row]), 0.0))


@inlined
def stance(units: Any, row: int) -> Place:
    """Return where a unit would strike from if it stopped now."""
    x, y, shift = units.position[row, 0], units.position[row, 1], inset(units.movement_class[row])
    if units.directions[row] and not units.footprint[row, 0]:
        x, y = math.floor(x - shift) + 0.5 + shift, math.floor(y - shift) + 0.5 + shift
    return x, y, whole(units.floor[row])


@inlined
def flat_gap(units: Any, row: int, x: float, y: float, other: int) -> float:
    """Return the tiles from the edge of a unit at (x, y) to that of another, seen from above."""
    sizes, places = units.footprint, units.position
    by_x = max(abs(places[other, 0] - x) - sizes[row, 0] / 2 - sizes[other, 0] / 2, 0.0)
    by_y = max(abs(places[other, 1] - y) - sizes[row, 1] / 2 - sizes[other, 1] / 2, 0.0)
    gap: float = math.sqrt(by_x * by_x + by_y * by_y) - _girth(units, row) - _girth(units, other)
    if units.directions[row] and not sizes[other, 0]:  # it reaches all of the other's tile
        tiles_x, tiles_y = math.ceil(by_x - 0.5), math.ceil(by_y - 0.5)
        gap = min(gap, math.sqrt(tiles_x**2 + tiles_y**2) - _girth(units, row) - 0.5)
    return math.floor(gap * 1e6 + 0.5) / 1e6  # so that rounding treats mirror images alike
