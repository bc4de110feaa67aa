"""Standing orders, which give a unit one goal after another: wandering and chasing."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner, lean, whole
from isolume.core.table import ROW_MASK
from isolume.sim.entities.buildings import gap_between
from isolume.sim.entities.columns import (
    ARRIVED,
    BLOCKED,
    CHASE,
    JOSTLED,
    NO_TASK,
    PENDING,
    STOPPING,
    UNPLANNED,
    WAITING,
    WANDER,
)
from isolume.sim.navigation.grid import Stack, inset, node_at, nodes_of
from isolume.sim.navigation.lines import trace_line
from isolume.sim.navigation.passability import Passability, node_floor_at
from isolume.sim.visibility.masks import is_hidden, went_unseen

LEEWAY = 0.1
"""Tiles that a quarry may move out of range before its chaser sets off again."""
RETRY = 0.5
"""Seconds until a chaser that found no way tries again."""
HELD_UP, MAX_TRIES = 0.4, 8
"""Seconds in a crowd until a unit tries another place beside a building."""


class TaskColumns(NamedTuple):
    """The columns that tasks read and write."""

    id: Array
    position: Array
    heading: Array
    turn_rate: Array
    radius: Array
    footprint: Array
    team: Array
    seen_by: Array
    movement_class: Array
    simple: Array
    order: Array
    coast: Array
    aim: Array
    anchored: Array
    outcome: Array
    goal: Array
    plan: Array
    short: Array
    group: Array
    task: Array
    quarry: Array
    trailing: Array
    tries: Array
    stuck: Array
    home: Array
    reach: Array
    pause: Array
    wake: Array
    kind: Array
    destination: Array
    replans: Array
    floor: Array
    goal_floor: Array
    home_floor: Array


@inlined
def _chance(seed: int, unit: int, draw: int) -> float:
    """Return a random number from 0 to 1, by hashing, so that no other draw affects it."""
    bits = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(unit * 16 + draw)
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0xD6E8FEB86659FD93)
    return float(bits >> np.uint64(11)) / (1 << 53)


@lean
def run_tasks(
    units: TaskColumns,
    stack: Stack,
    passability: Passability,
    blind_to: Array,
    ticks: int,
    rate: float,
    seed: int,
) -> tuple[int, int]:
    """Give goals to wanderers and chasers. Returns how many there are, and how many it changed."""
    tasked = changed = 0
    for row in range(len(units.task)):
        if units.task[row] == WANDER:
            if units.order[row] < WAITING:
                changed += _wander(units, row, stack, ticks, rate, seed + ticks)
        elif units.task[row] == CHASE:
            changed += _chase(units, row, stack, passability, blind_to, ticks, rate)
        tasked += WANDER <= units.task[row] <= CHASE
    return tasked, changed


@inlined
def _set_off(units: TaskColumns, row: int, x: float, y: float, floor: int) -> None:
    units.goal[row, 0], units.goal[row, 1], units.goal_floor[row] = x, y, floor
    units.destination[row, 0] = units.destination[row, 1] = math.nan
    units.plan[row], units.short[row], units.replans[row] = PENDING, False, 0
    if units.order[row] < WAITING:
        units.order[row], units.stuck[row] = WAITING, 0


@inlined
def _wander(units: TaskColumns, row: int, stack: Stack, ticks: int, rate: float, seed: int) -> bool:
    unit = units.id[row]
    if units.wake[row] == 0:
        units.wake[row] = ticks + int(2 * _chance(seed, unit, 0) * units.pause[row] * rate)
    if ticks < units.wake[row]:
        return False
    units.wake[row] = 0
    grid, shift = stack.number[units.kind[row], units.team[row]], inset(units.movement_class[row])
    nodes, home_floor = nodes_of(stack, grid), whole(units.home_floor[row])
    x, y = units.home[row, 0] - shift, units.home[row, 1] - shift
    for attempt in range(4):
        far = units.reach[row] * math.sqrt(_chance(seed, unit, 1 + 2 * attempt))
        angle = math.tau * _chance(seed, unit, 2 + 2 * attempt)
        to_x, to_y = x + far * math.cos(angle), y + far * math.sin(angle)
        if 0 < to_x < nodes.links.shape[2] - shift and 0 < to_y < nodes.links.shape[1] - shift:
            cost, floor = trace_line(nodes, 0.0, (x, y, home_floor), to_x, to_y)
            if cost < math.inf:
                _set_off(units, row, to_x + shift, to_y + shift, floor)
                return True
    return False


@inlined
def _chase(
    units: TaskColumns,
    row: int,
    stack: Stack,
    passability: Passability,
    blind_to: Array,
    ticks: int,
    rate: float,
) -> bool:
    other, moving = units.quarry[row] & ROW_MASK, units.order[row] >= WAITING
    gone = units.id[other] != units.quarry[row]
    if gone and not units.trailing[row]:  # its row may hold another unit by now
        return _end_of_trail(units, row)
    gone = gone and not went_unseen(units, row, units.quarry[row], blind_to)
    gap = gap_between(units, passability.relief, row, other)
    x, y = units.position[other, 0], units.position[other, 1]
    floor = whole(units.floor[other])
    if len(passability.top) > 1:
        floor = node_floor_at(passability, whole(units.movement_class[row]), x, y, floor)
    unseen = is_hidden(units, row, other, blind_to)
    just_lost, units.trailing[row] = units.trailing[row], not unseen
    if unseen and not gone:  # it goes to where the quarry vanished, and gives up there
        if just_lost:
            _set_off(units, row, x, y, floor)
        return bool(just_lost or _end_of_trail(units, row))
    if gone or gap <= units.reach[row] + (0 if moving else LEEWAY):
        if not gone and units.turn_rate[row] == math.inf and (moving or (ticks + row) & 7 == 0):
            to_x, to_y = x - units.position[row, 0], y - units.position[row, 1]
            units.heading[row] = math.atan2(to_y, to_x) % math.tau
        if moving:
            units.order[row] = STOPPING if units.simple[row] else JOSTLED
            units.plan[row], units.group[row], units.coast[row] = UNPLANNED, 0, 0
            units.aim[row, 0] = units.aim[row, 1] = units.stuck[row] = 0
            units.outcome[row] = BLOCKED if gone else ARRIVED
            units.short[row] = units.anchored[row] = False
        units.task[row], units.tries[row] = NO_TASK if gone else CHASE, 0
        return bool(moving)
    built = units.footprint[other, 0] > 0
    if moving and built:
        if units.tries[row] and units.stuck[row] < HELD_UP:
            return False
    elif moving:
        strayed = abs(x - units.goal[row, 0]) + abs(y - units.goal[row, 1]) > 0.3 + 0.2 * gap
        if not (strayed or floor != units.goal_floor[row]) or units.group[row]:
            return False
    elif ticks < units.wake[row]:
        return False
    if built:
        x, y = _place_beside(units, row, other, stack, ticks)
        units.tries[row], units.stuck[row] = min(units.tries[row] + 1, MAX_TRIES), 0
    _set_off(units, row, x, y, floor)
    units.wake[row] = ticks + int(RETRY * rate) if not moving else units.wake[row]
    return True


@inlined
def _end_of_trail(units: TaskColumns, row: int) -> bool:
    """End the chase of a unit that has come to where its quarry vanished, and return whether so."""
    if units.order[row] < WAITING:
        units.task[row], units.outcome[row] = NO_TASK, BLOCKED
    return bool(units.order[row] < WAITING)


@inner
def _place_beside(
    units: TaskColumns, row: int, other: int, stack: Stack, ticks: int
) -> tuple[float, float]:
    """Return the nearest open place beside a building. Each failure leaves more to chance."""
    open = stack.open[stack.number[units.kind[row], units.team[row]], units.floor[other]]
    shift = inset(units.movement_class[row])
    wide, deep = whole(units.footprint[other, 0]), whole(units.footprint[other, 1])
    best, least = (units.position[other, 0], units.position[other, 1]), math.inf
    left, top, clear = best[0] - wide / 2, best[1] - deep / 2, units.radius[row] + 0.01
    from_x, from_y = units.position[row, 0], units.position[row, 1]
    for place in range(2 * (wide + deep)):
        along, far_side = place >> 1, place & 1
        if along < wide:
            x = min(max(from_x, left + along), left + along + 0.99)
            y = top + deep + clear if far_side else top - clear
        else:
            x = left + wide + clear if far_side else left - clear
            y = min(max(from_y, top + along - wide), top + along - wide + 0.99)
        on_map = 0 < x < open.shape[1] and 0 < y < open.shape[0]
        column, line = node_at(open, x - shift, y - shift)
        luck = _chance(ticks * 1024 + place, units.id[row], 0) * units.tries[row] * (wide + deep)
        distance = math.hypot(x - from_x, y - from_y) + luck
        if on_map and open[line, column] and distance < least:
            best, least = (x, y), distance
    return best
