"""Units that cannot turn or change speed at once."""

import math

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner
from isolume.sim.entities.columns import ROUTED
from isolume.sim.movement.waypoints import MAX_LEGS, MotionColumns, Step, length_of

CREEP = 0.2
"""The share of its speed at which a unit that turns slowly takes a sharp corner."""
BESIDE_WALL, IN_THE_OPEN = 0.05, 0.6
"""Tiles by which a turn may carry a unit off the path that was found for it."""


@inner
def turn_and_accelerate(
    units: MotionColumns,
    row: int,
    points: Array,
    to_x: float,
    to_y: float,
    distance: float,
    top: float,
    leeway: float,
    step: Step,
) -> tuple[float, bool]:
    """Turn and change speed as fast as the unit can. Returns its pace, and if it is on course.

    `leeway` is how many tiles a turn may carry it off its line.
    """
    rate, off = float(units.turn_rate[row]), 0.0
    if rate < math.inf:
        off = _turn_toward(units, row, math.atan2(to_y, to_x), step)
    if off > 0:
        # Slow enough that the waypoint lies outside its turning circle, or it would orbit.
        circle = 0.35 * rate * distance / math.sin(min(off, math.pi / 2))
        top = min(top * max(math.cos(off), CREEP), circle, distance / 2 / step.seconds)
        top = min(top, rate * leeway / (1 - math.cos(off)))
    gain = units.acceleration[row] * step.seconds
    if units.order[row] == ROUTED and gain < math.inf:
        top = min(top, _braking_limit(units, row, points, to_x, to_y, distance, step))
    return min(max(top, units.pace[row] - gain), units.pace[row] + gain), off == 0


@inlined
def _turn_toward(units: MotionColumns, row: int, heading: float, step: Step) -> float:
    """Turn a unit as far as it can in one tick. Returns the angle that is left."""
    most = float(units.turn_rate[row]) * step.seconds
    off = (heading - units.heading[row] + math.pi) % math.tau - math.pi
    turn = min(max(off, -most), most)
    units.heading[row] = (units.heading[row] + turn) % math.tau
    return float(abs(off - turn))


@inlined
def turn_on_the_spot(units: MotionColumns, row: int, step: Step) -> bool:
    """Turn a unit that has arrived to its `facing`. Returns whether it has further to turn."""
    is_stunned = len(units.stun) > 0 and units.stun[row] > 0
    if not is_stunned and _turn_toward(units, row, float(units.facing[row]), step) == 0:
        units.facing[row] = math.nan
    return not math.isnan(units.facing[row])


@inlined
def _braking_limit(
    units: MotionColumns,
    row: int,
    points: Array,
    to_x: float,
    to_y: float,
    distance: float,
    step: Step,
) -> float:
    """Return the top speed from which it can slow for each corner ahead, and stop at the end."""
    power, speed = float(units.acceleration[row]), float(units.speed[row])
    limit, waypoint, half = speed, units.waypoint[row], power * step.seconds / 2
    for _ in range(MAX_LEGS):
        if 2 * power * distance > (speed + half) ** 2:
            break
        onward = waypoint + 1 if waypoint + 1 < units.route_end[row] else units.route_start[row]
        if waypoint + 1 == units.route_end[row] and not units.loops[row]:
            return min(limit, math.sqrt(half**2 + 2 * power * distance) - half)
        by_x = points[onward, 0] - points[waypoint, 0]
        by_y = points[onward, 1] - points[waypoint, 1]
        if units.turn_rate[row] < math.inf and (by_x or by_y):
            cosine = math.cos(math.atan2(by_y, by_x) - math.atan2(to_y, to_x))
            corner = speed * max(cosine, CREEP)
            if units.plan[row]:  # a path turns only where something is in the way
                corner = min(corner, units.turn_rate[row] * BESIDE_WALL / (1 - cosine + 1e-9))
            limit, to_x, to_y = min(limit, math.sqrt(corner**2 + 2 * power * distance)), by_x, by_y
        waypoint = onward
        distance += length_of(by_x, by_y, units.in_pixels[row], step.pixels)
    return limit
