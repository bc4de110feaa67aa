"""One tick of movement, for all units at once."""

import math
from typing import NamedTuple

from isolume.jit import Array, inlined, kernel
from isolume.sim.footing import Footing, slide

# What a unit is doing. STOPPING lasts one tick, and clears the motion that drawing interpolates.
RESTING, STOPPING, FOLLOWING, STEERED = range(4)
LONGEST_COAST = 255


class Movers(NamedTuple):
    """The columns that movement reads and writes."""

    order: Array
    coast: Array
    """For how many more ticks the unit only repeats its motion. Any change of plan clears it."""
    position: Array
    motion: Array
    heading: Array
    target: Array
    """The waypoint ahead, copied here to spare a look into the pool; or the direction steered."""
    speed: Array
    in_pixels: Array
    route_start: Array
    waypoint: Array
    route_end: Array
    loops: Array
    radius: Array
    way: Array


Metric = tuple[float, float, float]
"""The squared length of (x, y) in pixels is a·x² + b·xy + c·y²."""


@inlined
def _length(x: float, y: float, in_pixels: bool, pixels: Metric) -> float:
    if in_pixels:
        return math.sqrt(pixels[0] * x * x + pixels[1] * x * y + pixels[2] * y * y)
    return math.sqrt(x * x + y * y)


@kernel
def follow_routes(units: Movers, points: Array, pixels: Metric, seconds: float) -> int:
    """Move every follower along its route. Returns how many units changed."""
    order, coast, position, motion = units.order, units.coast, units.position, units.motion
    target, speed, in_pixels = units.target, units.speed, units.in_pixels
    changed = 0
    for row in range(len(order)):
        if coast[row]:
            coast[row] -= 1
            position[row, 0] += motion[row, 0]
            position[row, 1] += motion[row, 1]
            changed += 1
        elif order[row] == FOLLOWING:
            to_x, to_y = target[row, 0] - position[row, 0], target[row, 1] - position[row, 1]
            distance, stride = _length(to_x, to_y, in_pixels[row], pixels), speed[row] * seconds
            if stride < distance:
                by_x, by_y = to_x * (stride / distance), to_y * (stride / distance)
                position[row, 0] += by_x
                position[row, 1] += by_y
                motion[row, 0], motion[row, 1] = by_x, by_y
                coast[row] = max(min(distance / stride - 2, LONGEST_COAST), 0)
            else:
                _pass_waypoints(units, row, points, pixels, stride - distance)
            changed += 1
        elif order[row] == STOPPING:
            order[row] = RESTING
            motion[row, 0] = motion[row, 1] = 0
            changed += 1
    return changed


@kernel
def _pass_waypoints(units: Movers, row: int, points: Array, pixels: Metric, left: float) -> None:
    """Go on from the waypoint just reached, through as many more as `left` distance allows."""
    x, y = units.target[row, 0], units.target[row, 1]
    waypoint, left_at_lap = units.waypoint[row], -1.0
    while True:
        waypoint += 1
        if waypoint == units.route_end[row]:
            lap = left_at_lap - left
            if not units.loops[row] or lap == 0:
                units.order[row] = STOPPING
                waypoint = units.route_start[row] = units.route_end[row] = 0
                break
            left_at_lap = left = left % lap if lap > 0 else left  # whole laps change nothing
            waypoint = units.route_start[row]
        to_x, to_y = points[waypoint, 0] - x, points[waypoint, 1] - y
        distance = _length(to_x, to_y, units.in_pixels[row], pixels)
        if distance > 0:
            units.heading[row] = math.atan2(to_y, to_x)
        if left < distance:
            units.target[row, 0], units.target[row, 1] = points[waypoint, 0], points[waypoint, 1]
            x, y = x + to_x * (left / distance), y + to_y * (left / distance)
            break
        x, y, left = points[waypoint, 0], points[waypoint, 1], left - distance
    units.waypoint[row] = waypoint
    _put(units, row, x, y)


@kernel
def move_steered(
    units: Movers, rows: Array, footing: Footing, pixels: Metric, seconds: float
) -> None:
    for row in rows:
        to_x, to_y = units.target[row, 0], units.target[row, 1]
        effort = min(math.hypot(to_x, to_y), 1.0)
        scale = effort * units.speed[row] * seconds
        scale /= _length(to_x, to_y, units.in_pixels[row], pixels)
        x, y = units.position[row, 0], units.position[row, 1]
        x, y = slide(footing, units.way[row], units.radius[row], x, y, to_x * scale, to_y * scale)
        _put(units, row, x, y)


@inlined
def _put(units: Movers, row: int, x: float, y: float) -> None:
    units.motion[row, 0] = x - units.position[row, 0]
    units.motion[row, 1] = y - units.position[row, 1]
    units.position[row, 0], units.position[row, 1] = x, y
