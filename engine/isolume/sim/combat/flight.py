"""The flight of projectiles. Shots and the previews of shots both run this."""

import math
from typing import NamedTuple

from isolume.core.arrays import Array, Ids, Positions
from isolume.core.kernels import inlined, inner, lean
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK
from isolume.maps.terrain import STEP, Relief, floor_at, surface
from isolume.sim.entities.cells import span
from isolume.sim.entities.queries import CELL, Index, squared_distance
from isolume.sim.navigation.grid import node_at
from isolume.sim.visibility.rays import AIRBORNE, CLEAR, GRAZE, SHOT, Point, first_strike, is_clear
from isolume.sim.visibility.solids import Solids

FLYING, LANDED, STOPPED = -3, -2, -1
"""What became of a projectile, if it hit no unit. One that `LANDED` came to the end of its way."""
CHEST = 0.6
"""The height at which projectiles start and end."""
BODY_HEIGHT = 1.2
"""A projectile passes over a unit if it is more than this many tiles above its feet."""
THICKNESS = 0.1
SUBSTEP = 0.25
"""The most tiles between two tests for units."""


class FlightColumns(NamedTuple):
    """The columns that the kernel needs to move projectiles."""

    id: Ids
    position: Positions
    floor: Array
    motion: Array
    altitude: Array
    team: Array
    quarry: Ids
    airborne: Array
    end: Positions
    heights: Array
    arc: Array
    progress: Array
    stride: Array
    ticks_left: Array


class Targets(NamedTuple):
    """The units that a projectile can strike."""

    cells: Index
    radius: Array
    floor: Array
    idle_clip: Array
    clip_heights: Array
    """By clip: how tall the building is that shows it. It is empty if there are no buildings."""
    widest: float
    """The furthest that any reaches from its middle."""
    enemies: Array
    """For each team, a bit for each team that its projectiles hit."""


@inlined
def _is_sheltered(solids: Solids, index: Index, place: int, radius: float, at: Point) -> bool:
    """Return whether a solid lies between a projectile and a body that it is near."""
    (x, y, z), half_x, half_y = at, index.footprints[place, 0] / 2, index.footprints[place, 1] / 2
    by_x = min(max(x, index.points[place, 0] - half_x), index.points[place, 0] + half_x) - x
    by_y = min(max(y, index.points[place, 1] - half_y), index.points[place, 1] + half_y) - y
    distance = math.sqrt(by_x * by_x + by_y * by_y)
    share = 1 - radius / distance if distance > radius else 0.0
    to_x, to_y = x + by_x * share, y + by_y * share
    if half_x and distance < THICKNESS:  # a shot at a wall may end beside the next wall's corner
        return False
    crosses = int(x) != int(to_x) and int(y) != int(to_y)
    return crosses and not is_clear(solids, at, (to_x, to_y, z), SHOT)


@inner
def _touches(
    solids: Solids, targets: Targets, place: int, hostile: bool, before: Point, at: Point
) -> bool:
    """Return whether a projectile that is near a unit on the map strikes it."""
    index = targets.cells
    row, is_building = index.rows[place], index.footprints[place, 0] > 0
    column, line = node_at(solids.top, index.points[place, 0], index.points[place, 1])
    above = at[2] - solids.top[targets.floor[row], line, column]
    tall = (
        max(targets.clip_heights[targets.idle_clip[row]], BODY_HEIGHT * hostile)
        if is_building
        else BODY_HEIGHT
    )
    if not (-GRAZE if targets.floor[row] else -STEP) <= above < tall:
        return False
    if not hostile:  # a friend's building stops what comes in, and not what it shoots out
        was_above = before[2] - at[2] + above >= tall
        comes_in = was_above or squared_distance(index, place, before[0], before[1]) > 0
        return comes_in and squared_distance(index, place, at[0], at[1]) == 0
    return not _is_sheltered(solids, index, place, targets.radius[row], at)


@inlined
def _unit_hit(
    shots: FlightColumns, shot: int, solids: Solids, targets: Targets, before: Point, at: Point
) -> int:
    """Return the row of the nearest hostile unit that a projectile touches, `STOPPED` or FLYING."""
    enemies, quarry = targets.enemies[shots.team[shot]], shots.quarry[shot]
    (x, y, _), index, best, least = at, targets.cells, FLYING, math.inf
    reach = max(targets.widest, SUBSTEP) + THICKNESS
    for line in range(int((y - reach) / CELL), int((y + reach) / CELL) + 1):
        first, end = span(index.cells, int((x - reach) / CELL), int((x + reach) / CELL), line)
        for place in range(first, end):
            by_x, by_y = abs(index.points[place, 0] - x), abs(index.points[place, 1] - y)
            hostile = index.team_bits[place] & enemies != 0
            if max(by_x, by_y) < reach and (hostile or index.footprints[place, 0]):
                row, squared = index.rows[place], squared_distance(index, place, x, y)
                margin = max(targets.radius[row], SUBSTEP) + THICKNESS
                if index.footprints[place, 0] and row != quarry & ROW_MASK:
                    # A shot at another unit was aimed to just clear it, or to pass over it.
                    margin = 0.0 if shots.airborne[shot] else margin if quarry == NONE else GRAZE
                near = squared < min(least, margin**2)
                if near and _touches(solids, targets, place, hostile, before, at):
                    best, least = row if hostile else STOPPED, squared
    return best


@inlined
def _height_along(shots: FlightColumns, row: int, share: float) -> tuple[float, float, float]:
    """Return the height without the arc, the progress and the z, after a share of the way left."""
    height = shots.heights[row, 0] + (shots.heights[row, 1] - shots.heights[row, 0]) * share
    done = min(shots.progress[row] + (1 - shots.progress[row]) * share, 1.0)
    return height, done, height + 4 * shots.arc[row] * done * (1 - done)


@inlined
def _fly(shots: FlightColumns, row: int, solids: Solids, relief: Relief, targets: Targets) -> int:
    """Move one projectile by one tick, toward its end, and return what has become of it."""
    from_x, from_y, outcome = shots.position[row, 0], shots.position[row, 1], FLYING
    by_x, by_y = shots.end[row, 0] - from_x, shots.end[row, 1] - from_y
    distance, stride = math.sqrt(by_x * by_x + by_y * by_y), shots.stride[row]
    arrives = distance < stride + 1e-9
    gain = 1.0 if arrives else stride / distance
    rise = abs(shots.heights[row, 1] - shots.heights[row, 0]) * gain
    substeps = int(max(min(stride, distance), rise) / SUBSTEP) + 1
    height, done, z = _height_along(shots, row, 0.0)
    at, share, (_, rows, columns) = (from_x, from_y, z), 0.0, solids.top.shape
    for substep in range(1, substeps + 1):
        ahead = gain if substep == substeps else gain * substep / substeps  # of the way left
        to_z = _height_along(shots, row, ahead)[2]
        before, to = at, (from_x + by_x * ahead, from_y + by_y * ahead, to_z)
        if not (0 <= to[0] <= columns and 0 <= to[1] <= rows):
            outcome = STOPPED
            break
        struck = first_strike(solids, at, to, AIRBORNE if shots.airborne[row] else SHOT)
        if struck != CLEAR:
            ahead, outcome = share + (ahead - share) * max(struck - 1e-6, 0.0), STOPPED
            to = from_x + by_x * ahead, from_y + by_y * ahead, at[2] + (to[2] - at[2]) * struck
        at, share = to, ahead
        if _is_low(solids, targets, at):
            unit = _unit_hit(shots, row, solids, targets, before, at)
            outcome = outcome if unit == FLYING else unit
        if outcome != FLYING:
            break
    shots.ticks_left[row] -= 1
    if outcome == FLYING and (arrives or shots.ticks_left[row] <= 0):
        outcome = LANDED
    (x, y, z), (height, done, _) = at, _height_along(shots, row, share)
    floor = floor_at(relief, x, y, z - STEP + GRAZE)
    altitude = z - surface(relief, x, y, floor)
    shots.motion[row, 0], shots.motion[row, 1] = x - from_x, y - from_y
    shots.position[row, 0], shots.position[row, 1], shots.floor[row] = x, y, floor
    shots.heights[row, 0], shots.progress[row] = height, done
    shots.altitude[row, 0], shots.altitude[row, 1] = altitude, altitude - shots.altitude[row, 0]
    return outcome


@inlined
def _is_low(solids: Solids, targets: Targets, at: Point) -> bool:
    """Return False for a projectile that is surely too high to touch any unit."""
    column, line = node_at(solids.top, at[0], at[1])
    may_be_tall = len(solids.top) > 1 or len(targets.clip_heights) > 0
    return may_be_tall or at[2] - solids.top[0, line, column] < BODY_HEIGHT + STEP


@lean
def fly(
    shots: FlightColumns,
    solids: Solids,
    relief: Relief,
    targets: Targets,
    to_the_end: bool,
    out: Array,
) -> None:
    """Move every projectile by one tick, or `to_the_end`, in substeps of at most `SUBSTEP` tiles.

    `out` gets the row of the unit that each one hit, or else what became of it. Each moves from
    where it is toward its end, so the end may change from tick to tick.
    """
    for row in range(len(shots.id)):
        out[row] = FLYING
        while shots.id[row] >= 0 and out[row] == FLYING:
            out[row] = _fly(shots, row, solids, relief, targets)
            if not to_the_end:
                break
