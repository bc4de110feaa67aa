"""One tick along their routes, for all the units that have neither body nor inertia."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import inlined, inner, lean, unsigned, whole
from isolume.sim.entities.columns import ARRIVED, FOLLOWING, RESTING, STOPPING
from isolume.sim.navigation.grid import Stack, node_at, nodes_of
from isolume.sim.navigation.lines import floor_after

LONGEST_COAST = 255
MAX_LEGS = 4096
"""Of a route, that a unit looks along or passes in one tick."""


class RouteColumns(NamedTuple):
    """The columns that following a route reads and writes. Each one slows the call of a kernel."""

    order: Array
    coast: Array
    position: Array
    motion: Array
    heading: Array
    target: Array
    speed: Array
    in_pixels: Array
    route_start: Array
    waypoint: Array
    route_end: Array
    loops: Array
    passed: Array
    outcome: Array
    kind: Array
    team: Array
    node_floor: Array


class MotionColumns(NamedTuple):
    """The columns that steering reads and writes."""

    order: Array
    coast: Array
    position: Array
    motion: Array
    heading: Array
    facing: Array
    stun: Array
    target: Array
    speed: Array
    in_pixels: Array
    route_start: Array
    waypoint: Array
    route_end: Array
    loops: Array
    passed: Array
    outcome: Array
    movement_class: Array
    radius: Array
    simple: Array
    aim: Array
    pace: Array
    acceleration: Array
    turn_rate: Array
    stuck: Array
    anchored: Array
    plan: Array
    kind: Array
    team: Array
    goal: Array
    destination: Array
    directions: Array
    detour: Array
    replans: Array
    sealed_off: Array
    checkpoint: Array
    stalled: Array
    precedence: Array
    contest: Array
    rank: Array
    yields: Array
    node_floor: Array


Metric = tuple[float, float, float]
"""The squared length of (x, y) in pixels is a·x² + b·xy + c·y²."""


class Step(NamedTuple):
    """What is the same for all units in a tick."""

    ticks: int
    seconds: float
    pixels: Metric
    size: tuple[int, int]
    """Of the map."""


@inlined
def length_of(x: float, y: float, in_pixels: bool, pixels: Metric) -> float:
    """Return the length of (x, y) tiles, in tiles or in pixels."""
    if in_pixels:
        return math.sqrt(pixels[0] * x * x + pixels[1] * x * y + pixels[2] * y * y)
    return math.sqrt(x * x + y * y)


@lean
def follow_routes(
    units: RouteColumns, points: Array, stack: Stack, pixels: Metric, seconds: float, rest: Mask
) -> tuple[int, int, int]:
    """Move the units that coast or follow, and mark in `rest` those that have to be steered.

    `stack` may be empty if the map has one floor, all alike. Returns how many units changed, how
    many of those arrived, and how many were marked.
    """
    order, coast, position, motion = units.order, units.coast, units.position, units.motion
    target, speed, in_pixels = units.target, units.speed, units.in_pixels
    changed = arrived = others = 0
    weighted, floored = stack.cost.size > 0, stack.seams.size > 0
    next_row = 0
    while next_row < len(order):
        row, next_row = unsigned(next_row), next_row + 1
        if coast[row]:
            next_row = _coast_in_a_run(units, row)
            changed += next_row - row
        elif order[row] == FOLLOWING:
            x, y, stride = position[row, 0], position[row, 1], speed[row] * seconds
            if weighted:
                column, line = node_at(stack.cost, x, y)
                grid = stack.number[units.kind[row], units.team[row]]
                stride /= stack.cost[grid, units.node_floor[row], line, column]
            to_x, to_y = target[row, 0] - x, target[row, 1] - y
            distance = length_of(to_x, to_y, in_pixels[row], pixels)
            if stride < distance:
                by_x, by_y = to_x * (stride / distance), to_y * (stride / distance)
                ticks = distance / stride - 2
                if weighted or floored:  # the next tile may differ
                    ticks = min(ticks, moves_in_tile(x, y, by_x, by_y) - 1)
                    _cross_seams(units, row, stack, x, y, x + by_x, y + by_y)
                put(units, row, x + by_x, y + by_y)
                coast[row] = max(min(ticks, LONGEST_COAST), 0)
            else:
                arrived += _pass_waypoints(units, row, points, stack, pixels, stride - distance)
            changed += 1
        elif order[row] == STOPPING:
            order[row] = RESTING
            motion[row, 0] = motion[row, 1] = 0
            changed += 1
        elif order[row] != RESTING:
            rest[row], others = True, others + 1
    return changed, arrived, others


@inlined
def _coast_in_a_run(units: RouteColumns, first: int) -> int:
    """Repeat the motion of the rows from `first` up to one that does not coast, and return that.

    With no test in its loop, the processor moves several units at once.
    """
    coast, end = units.coast, whole(first)
    while end < len(coast) and coast[unsigned(end)]:
        coast[unsigned(end)] -= 1
        end += 1
    places, moves = units.position.flat, units.motion.flat
    for at in range(np.uint64(2 * whole(first)), np.uint64(2 * end)):
        places[at] += moves[at]
    return end


@inlined
def moves_in_tile(x: float, y: float, by_x: float, by_y: float) -> float:
    """Return how many equal moves from (x, y) surely end on its tile."""
    room_x = math.floor(x) + 1 - x if by_x > 0 else x - math.floor(x)
    room_y = math.floor(y) + 1 - y if by_y > 0 else y - math.floor(y)
    along_x = room_x / abs(by_x) if by_x else math.inf
    return min(along_x, room_y / abs(by_y) if by_y else math.inf) - 0.01


@inlined
def _cross_seams(
    units: RouteColumns, row: int, stack: Stack, x: float, y: float, to_x: float, to_y: float
) -> None:
    if stack.seams.size:
        nodes = nodes_of(stack, stack.number[units.kind[row], units.team[row]])
        units.node_floor[row] = floor_after(nodes, (x, y, whole(units.node_floor[row])), to_x, to_y)


@inlined
def next_waypoint(units: RouteColumns | MotionColumns, row: int, points: Array) -> bool:
    """Aim at the waypoint after the one just reached, if there is one."""
    units.passed[row] = min(units.passed[row] + 1, 1 << 30)
    units.waypoint[row] += 1
    if units.waypoint[row] == units.route_end[row]:
        if not units.loops[row]:
            return False
        units.waypoint[row] = units.route_start[row]
    units.target[row, 0] = points[units.waypoint[row], 0]
    units.target[row, 1] = points[units.waypoint[row], 1]
    return True


@inner
def _pass_waypoints(
    units: RouteColumns, row: int, points: Array, stack: Stack, pixels: Metric, left: float
) -> bool:
    """Go on from the waypoint just reached, as far as `left` allows. Returns whether it arrived."""
    left_at_lap, x, y = -1.0, units.position[row, 0], units.position[row, 1]
    while True:
        _cross_seams(units, row, stack, x, y, units.target[row, 0], units.target[row, 1])
        x, y = units.target[row, 0], units.target[row, 1]
        ends = not next_waypoint(units, row, points)
        if not ends and units.waypoint[row] == units.route_start[row]:
            lap = left_at_lap - left
            ends = lap == 0
            left_at_lap = left = left % lap if lap > 0 else left  # whole laps change nothing
        if ends:
            units.order[row], units.outcome[row] = STOPPING, ARRIVED
            put(units, row, x, y)
            return True
        to_x, to_y = units.target[row, 0] - x, units.target[row, 1] - y
        distance = length_of(to_x, to_y, units.in_pixels[row], pixels)
        if distance > 0:
            units.heading[row] = math.atan2(to_y, to_x) % math.tau
        if left < distance:
            to_x, to_y = x + to_x * (left / distance), y + to_y * (left / distance)
            _cross_seams(units, row, stack, x, y, to_x, to_y)
            put(units, row, to_x, to_y)
            return False
        left -= distance


@inlined
def put(units: RouteColumns | MotionColumns, row: int, x: float, y: float) -> None:
    """Move a unit to (x, y), and keep the motion for drawing."""
    units.motion[row, 0] = x - units.position[row, 0]
    units.motion[row, 1] = y - units.position[row, 1]
    units.position[row, 0], units.position[row, 1] = x, y
