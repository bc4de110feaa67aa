"""One tick for the units that have a body or inertia, or that are steered."""

import math
from typing import NamedTuple

from isolume.core.arrays import Array
from isolume.core.kernels import Record, inlined, inner, lean
from isolume.sim.entities.columns import (
    ARRIVED,
    BLOCKED,
    JOSTLED,
    PENDING,
    PLANNED,
    RESTING,
    ROUTED,
    STEERED,
    STOPPING,
    WAITING,
)
from isolume.sim.movement.crowd import BEHIND_IDLE, TOUCHING, Crowd, body_of
from isolume.sim.movement.waypoints import Metric, MotionColumns, length_of, next_waypoint, put
from isolume.sim.navigation.grid import OPEN, Stack, inset, node_at
from isolume.sim.navigation.lines import HOP, line_cost, nearest_footing, slide

STILL = 0.06
"""Tiles a second. An idle unit that is pushed more gently stands its ground, so crowds settle."""
FASTEST_PUSH = 6.0
CREEP = 0.2
"""The share of its speed at which a unit that turns slowly takes a sharp corner."""
TETHER = 2.0
"""Tiles. A unit that is pushed less far from where it was sent goes back."""
MAX_LEGS = 4096
# Seconds of being stuck, after which a unit looks for another way, gives up, or does in a crowd.
RETHINK, PATIENCE, PATIENCE_IN_CROWD = 0.5, 3.0, 30.0


class Step(NamedTuple):
    ticks: int
    seconds: float
    pixels: Metric
    size: tuple[int, int]


@lean
def steer(
    units: MotionColumns, crowd: Crowd, stack: Stack, points: Array, step: Step
) -> tuple[int, int]:
    """Returns how many units ended their move, and how many want a new path."""
    ended = lost = 0
    for index, row in enumerate(crowd.rows):
        body, order = body_of(crowd.bodies, crowd.places, index), units.order[row]
        if order <= STOPPING and not body.contact:
            continue
        grid, shift = stack.number[units.movement_class[row]], inset(units.movement_class[row])
        links, cost, radius = stack.links[grid], stack.cost[grid], units.radius[row] - shift
        from_x, from_y = units.position[row, 0] - shift, units.position[row, 1] - shift
        column, line = node_at(links, from_x, from_y)
        solid = units.radius[row] > 0 or order != ROUTED or units.plan[row] != 0
        if solid and not cost[line, column] and (units.radius[row] > 0 or order > WAITING):
            ended += _rescue(units, row, cost, from_x, from_y, shift)
            continue
        top = float(units.speed[row])
        if cost[line, column] > 1:
            top /= cost[line, column]
        x, y, left = _drive(units, row, body, points, from_x + shift, from_y + shift, top, step)
        x, y = x - shift, y - shift
        if left >= 0:  # it reaches its waypoint in this tick
            x, y = _pass(units, row, links, solid, points, from_x, from_y, left, step)
            from_x, from_y = x, y
        if body.contact and not units.outcome[row]:
            push = math.sqrt(body.push_x**2 + body.push_y**2) + 1e-12
            share = min(FASTEST_PUSH * step.seconds / push, 1.0)
            x, y = x + body.push_x * share, y + body.push_y * share
        by_x, by_y = x - from_x, y - from_y
        if not solid:
            x, y = min(max(x, 0.0), step.size[0]), min(max(y, 0.0), step.size[1])
        elif left >= 0 or links[line, column] != OPEN or max(abs(by_x), abs(by_y)) >= HOP:
            x, y = slide(links, radius, from_x, from_y, by_x, by_y)
        by_x, by_y = x + shift - units.position[row, 0], y + shift - units.position[row, 1]
        if order < WAITING:
            if units.pace[row] == 0 and by_x**2 + by_y**2 < (STILL * step.seconds) ** 2:
                units.order[row], units.motion[row, 0], units.motion[row, 1] = RESTING, 0, 0
                continue
            units.order[row] = JOSTLED
        put(units, row, x + shift, y + shift)
        if order > WAITING and not units.outcome[row]:
            gained = by_x * units.aim[row, 0] + by_y * units.aim[row, 1]
            if units.turn_rate[row] < math.inf:  # it may have to drive away in order to turn
                gained = by_x * math.cos(units.heading[row]) + by_y * math.sin(units.heading[row])
            lost += _review(units, row, body.contact, gained, links, cost, points, step)
        ended += units.outcome[row] != 0
    return ended, lost


@inlined
def _end(units: MotionColumns, row: int, outcome: int) -> None:
    units.order[row], units.outcome[row], units.pace[row] = JOSTLED, outcome, 0
    units.aim[row, 0] = units.aim[row, 1] = units.stuck[row] = 0


@inner
def _rescue(units: MotionColumns, row: int, cost: Array, x: float, y: float, shift: float) -> bool:
    """Put out a unit on which a wall has risen. Returns whether its move has to end."""
    x, y = nearest_footing(cost, x, y)
    units.motion[row, 0] = units.motion[row, 1] = 0
    if not math.isnan(x):
        units.position[row, 0], units.position[row, 1] = x + shift, y + shift
        return False
    moving = units.order[row] >= WAITING
    _end(units, row, BLOCKED * moving)
    units.order[row] = RESTING
    return bool(moving)


@inlined
def _drive(
    units: MotionColumns,
    row: int,
    body: Record,
    points: Array,
    x: float,
    y: float,
    top: float,
    step: Step,
) -> tuple[float, float, float]:
    """Where the unit's own effort takes it, and the stride left if that reaches its waypoint."""
    order, in_pixels = units.order[row], units.in_pixels[row]
    if order <= WAITING and units.pace[row] == 0:
        to_x, to_y = units.target[row, 0] - x, units.target[row, 1] - y
        away = math.sqrt(to_x * to_x + to_y * to_y) + 1e-12
        units.anchored[row] &= away < TETHER
        share = min(min(top, 3.0) * CREEP * step.seconds / away, 1.0) * units.anchored[row]
        return x + to_x * share, y + to_y * share, -1.0
    to_x, to_y = units.target[row, 0], units.target[row, 1]
    if order == ROUTED:
        to_x, to_y = to_x - x, to_y - y
    tiles = math.sqrt(to_x * to_x + to_y * to_y)
    distance = length_of(to_x, to_y, True, step.pixels) if in_pixels else tiles
    distance = distance if order == ROUTED else math.inf
    if distance == 0:
        return x, y, units.pace[row] * step.seconds
    if order <= WAITING or tiles == 0:
        top, to_x, to_y = 0.0, math.cos(units.heading[row]), math.sin(units.heading[row])
    else:
        top *= min(tiles, 1.0) if order == STEERED else body.throttle
        to_x, to_y = to_x * (1 / tiles), to_y * (1 / tiles)
        turned = to_x * units.aim[row, 0] + to_y * units.aim[row, 1] < 0.999
        if units.turn_rate[row] == math.inf and (turned or (step.ticks + row) & 15 == 0):
            units.heading[row] = math.atan2(to_y, to_x) % math.tau
        units.aim[row, 0], units.aim[row, 1] = to_x, to_y
        if body.swerve != 0 and order != STEERED:
            swerve = min(max(body.swerve, -1.5), 1.5) * (min(tiles, 1.0) if order == ROUTED else 1)
            to_x, to_y = to_x - to_y * swerve, to_y + to_x * swerve
    on_course = True
    if min(units.acceleration[row], units.turn_rate[row]) < math.inf:
        top, on_course = _strain(units, row, points, to_x, to_y, distance, top, step)
        if not on_course:
            to_x, to_y = math.cos(units.heading[row]), math.sin(units.heading[row])
    units.pace[row], stride = top, top * step.seconds
    if on_course and stride >= distance:
        return x, y, stride - distance
    if in_pixels or body.swerve != 0:  # or its way is of length 1 already
        stride /= length_of(to_x, to_y, in_pixels, step.pixels)
    return x + to_x * stride, y + to_y * stride, -1.0


@inner
def _strain(
    units: MotionColumns,
    row: int,
    points: Array,
    to_x: float,
    to_y: float,
    distance: float,
    top: float,
    step: Step,
) -> tuple[float, bool]:
    """Turn and change speed as fast as the unit can. Returns its pace, and if it is on course."""
    rate, off = float(units.turn_rate[row]), 0.0
    if rate < math.inf:
        off = (math.atan2(to_y, to_x) - units.heading[row] + math.pi) % math.tau - math.pi
        turn = min(max(off, -rate * step.seconds), rate * step.seconds)
        units.heading[row], off = (units.heading[row] + turn) % math.tau, abs(off - turn)
    if off > 0:
        # Slow enough that the waypoint lies outside its turning circle, or it would orbit.
        circle = 0.35 * rate * distance / math.sin(min(off, math.pi / 2))
        top = min(top * max(math.cos(off), CREEP), circle, distance / 2 / step.seconds)
    gain = units.acceleration[row] * step.seconds
    if units.order[row] == ROUTED and gain < math.inf:
        top = min(top, _braking_limit(units, row, points, to_x, to_y, distance, step))
    return min(max(top, units.pace[row] - gain), units.pace[row] + gain), off == 0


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
    """The fastest from which it can still slow for each corner ahead, and stop at the end."""
    power, speed = float(units.acceleration[row]), float(units.speed[row])
    limit, waypoint, half = speed, units.waypoint[row], power * step.seconds / 2
    for _ in range(MAX_LEGS):
        if 2 * power * distance > (speed + half) ** 2:
            break
        onward = waypoint + 1 if waypoint + 1 < units.route_end[row] else units.route_start[row]
        if waypoint + 1 == units.route_end[row] and not units.loops[row]:
            return min(limit, math.sqrt(half**2 + 2 * power * distance) - half)
        by_x, by_y = (
            points[onward, 0] - points[waypoint, 0],
            points[onward, 1] - points[waypoint, 1],
        )
        if units.turn_rate[row] < math.inf and (by_x or by_y):
            cosine = math.cos(math.atan2(by_y, by_x) - math.atan2(to_y, to_x))
            corner = speed * max(cosine, CREEP)
            limit, to_x, to_y = min(limit, math.sqrt(corner**2 + 2 * power * distance)), by_x, by_y
        waypoint = onward
        distance += length_of(by_x, by_y, units.in_pixels[row], step.pixels)
    return limit


@inner
def _pass(
    units: MotionColumns,
    row: int,
    links: Array,
    solid: bool,
    points: Array,
    x: float,
    y: float,
    left: float,
    step: Step,
) -> tuple[float, float]:
    """Go to the waypoint and on for `left` more, leg by leg, so that no corner is cut."""
    shift = inset(units.movement_class[row])
    radius, share = units.radius[row] - shift, 1.0
    for _ in range(MAX_LEGS):
        to_x, to_y = units.target[row, 0] - shift, units.target[row, 1] - shift
        if share < 1:
            to_x, to_y = x + (to_x - x) * share, y + (to_y - y) * share
        x, y = slide(links, radius, x, y, to_x - x, to_y - y) if solid else (to_x, to_y)
        missed = abs(x - to_x) + abs(y - to_y)
        x, y = (to_x, to_y) if missed < 1e-9 else (x, y)
        if share < 1 or missed > 2 * radius + 0.01:
            break
        if not next_waypoint(units, row, points):
            _end(units, row, ARRIVED)
            units.anchored[row] = units.plan[row] != 0
            break
        if units.turn_rate[row] < math.inf:
            break
        to_x, to_y = units.target[row, 0] - shift - x, units.target[row, 1] - shift - y
        distance = length_of(to_x, to_y, units.in_pixels[row], step.pixels)
        if distance > 0:
            units.heading[row] = math.atan2(to_y, to_x) % math.tau
        share, left = left / distance if left < distance else 1.0, left - distance
    return x, y


@inlined
def _review(
    units: MotionColumns,
    row: int,
    contact: int,
    gained: float,
    links: Array,
    cost: Array,
    points: Array,
    step: Step,
) -> bool:
    """Settle for less than the waypoint, where a crowd or a wall is in the way.

    Returns whether the unit wants a new path.
    """
    effort = units.pace[row] * step.seconds
    if units.in_pixels[row]:
        gained *= length_of(units.aim[row, 0], units.aim[row, 1], True, step.pixels)
    hindered = gained < effort * (0.6 if contact & BEHIND_IDLE else 0.25)
    stuck = min(units.stuck[row] + 1, 65535) if hindered else max(units.stuck[row] - 1, 0)
    if contact == TOUCHING:  # its turn in a queue will come
        stuck = min(stuck, int(1 / step.seconds))
    units.stuck[row], waited = stuck, stuck * step.seconds
    if units.order[row] != ROUTED or not (contact or stuck):
        return False
    x, y, radius = units.position[row, 0], units.position[row, 1], units.radius[row]
    apart = math.sqrt((units.target[row, 0] - x) ** 2 + (units.target[row, 1] - y) ** 2)
    onward = units.waypoint[row] + 1
    is_last = onward == units.route_end[row] and not units.loops[row]
    near = apart < 1.5 * radius + 0.01 and (stuck > 3 or (contact & TOUCHING != 0 and not is_last))
    near |= contact & BEHIND_IDLE != 0 and apart < radius + 4 * waited and stuck > 3
    if units.plan[row] and not (near or is_last) and (step.ticks + row) & 7 == 0:
        # Pushed past a corner, it need not go back to it.
        shift = inset(units.movement_class[row])
        to_x, to_y = points[onward, 0] - shift, points[onward, 1] - shift
        direct = math.sqrt((to_x + shift - x) ** 2 + (to_y + shift - y) ** 2) + 1e-6
        near = apart < 3 and line_cost(links, cost, 0.0, x - shift, y - shift, to_x, to_y) < direct
    if near:
        if not next_waypoint(units, row, points):
            _end(units, row, ARRIVED)
        units.passed[row] -= 1  # it was not really there
    elif waited > (PATIENCE_IN_CROWD if contact else PATIENCE):
        _end(units, row, BLOCKED)
    elif waited > RETHINK and units.plan[row] == PLANNED and (step.ticks + row) % 32 == 0:
        units.plan[row] = PENDING
        return True
    return False
