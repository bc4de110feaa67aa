"""What its neighbours do to each unit with a body: push it, slow it down, or turn it aside.

Pushes alone would let a crowd pile up at a gap, so a unit also keeps its distance from the one that
it follows. Units that meet head on both bear right, which sorts two crowds into lanes.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import (
    MAX_THREADS,
    Record,
    in_threads,
    inlined,
    kernel,
    lean,
    parts_of,
    prefetch,
    single,
    unsigned,
    whole,
)
from isolume.sim.entities.cells import Cells, bucket, sort_into_cells, span
from isolume.sim.entities.columns import CHASE, FOLLOWING, STEERED, STOPPING
from isolume.sim.navigation.grid import SIZES
from isolume.sim.navigation.passability import FLIES

_NUMBERS = "x y aim_x aim_y radius give squeeze push_x push_y throttle swerve".split()
BODY = np.dtype(
    [*((name, "f4") for name in _NUMBERS), ("layer", "u1"), ("awake", "u1"), ("contact", "u2")]
)
# Bits of `contact`.
TOUCHING, BEHIND_IDLE = 1, 2

SMALL = 0.5
"""Two bodies of at most this radius can only touch if their cells, a tile wide, do."""
NOTICE = 0.35
"""Tiles beyond touching at which a neighbour starts to matter."""
SLACK = 0.96
"""Bodies may come to this share of their touching distance before they push."""
STIFFNESS = 0.45
CRAWL = 0.12
"""The share of its speed that a unit in a queue keeps, so that no ring of them waits for ever."""
MAX_NEIGHBOURS = 24
"""In each row of cells. A pile costs no more for each unit than a crowd does."""
BLOCK, AHEAD = 4, 12
ONE = single(1)


class BodyColumns(NamedTuple):
    id: Array
    position: Array
    order: Array
    radius: Array
    aim: Array
    weight: Array
    speed: Array
    movement_class: Array
    stuck: Array
    task: Array


class Crowd(NamedTuple):
    rows: Array
    """Of every unit that may move: those awake, and the resting bodies near them."""
    places: Array
    """Of each in `bodies`."""
    bodies: Array


def gather(units: BodyColumns, shape: tuple[int, int], widest: float, seconds: float) -> Crowd:
    rows = _concerned(units, shape, widest)
    cells, places = sort_into_cells(units.position, rows, 1.0)
    bodies = np.empty(len(rows), BODY)
    in_threads(
        lambda part: _embody(units, rows[part], places[part], bodies, seconds), parts_of(len(rows))
    )
    for turn in _bands(cells, len(rows), widest):
        in_threads(lambda band: _meet(cells, bodies, widest, band.start, band.stop), turn)
    return Crowd(rows, places, bodies)


def _bands(cells: Cells, count: int, widest: float) -> list[list[slice]]:
    """Stretches of the bodies, in turns. None writes to a body that another of its turn does.

    They depend on the crowd alone, so sums come out the same with any number of threads.
    """
    bands = parts_of(count, 2 * MAX_THREADS)
    if (
        len(bands) > 1
        and widest <= SMALL
        and (cells.bottom - cells.top + 1) * cells.stride <= cells.mask
    ):
        stops = np.array([band.stop for band in bands[:-2]], cells.starts.dtype)
        last = np.searchsorted(cells.starts, stops, side="right")
        reach = cells.starts.take(last + cells.stride + 2, mode="clip")  # a row of cells further on
        if (reach <= [band.start for band in bands[2:]]).all():
            return [bands[::2], bands[1::2]]
    return [[slice(0, count)]]


@kernel
def _concerned(units: BodyColumns, shape: tuple[int, int], widest: float) -> Array:
    order, position, radius = units.order, units.position, units.radius
    awake = 0
    for state in order:
        awake += (state > STOPPING) & (state != FOLLOWING)
    # Finding the few who are not concerned would cost more than taking them along.
    everyone = 3 * awake > 2 * len(order)
    near = np.zeros((shape[0] // BLOCK + 1, shape[1] // BLOCK + 1), np.bool_)
    rows, count = np.empty(len(order), np.uint32), 0
    for row in range(0 if everyone else len(order)):
        if order[row] > STOPPING and radius[row] > 0:
            # As far as the neighbours of its neighbours, which hold those in place.
            x, y, reach = position[row, 0], position[row, 1], radius[row] + 3 * widest
            right, bottom = min(int(x + reach), shape[1]), min(int(y + reach), shape[0])
            for j in range(max(int(y - reach), 0) // BLOCK, bottom // BLOCK + 1):
                for i in range(max(int(x - reach), 0) // BLOCK, right // BLOCK + 1):
                    near[j, i] = True
    for row in range(len(order)):
        wanted = order[row] > STOPPING and order[row] != FOLLOWING
        if not wanted and (
            everyone or near[int(position[row, 1]) // BLOCK, int(position[row, 0]) // BLOCK]
        ):
            wanted = radius[row] > 0 and units.id[row] >= 0
        if wanted:
            rows[count] = row
            count += 1
    return rows[:count]


@inlined
def body_of(bodies: Array, places: Array, index: int) -> Record:
    """For a loop over the rows, whose bodies lie all over memory."""
    prefetch(bodies, places[min(index + AHEAD, len(places) - 1)])
    return bodies[places[index]]


@lean
def _embody(units: BodyColumns, rows: Array, places: Array, bodies: Array, seconds: float) -> None:
    for index, row in enumerate(rows):
        body, order = body_of(bodies, places, index), units.order[row]
        body.x, body.y = units.position[row, 0], units.position[row, 1]
        body.aim_x, body.aim_y = units.aim[row, 0], units.aim[row, 1]
        body.radius, body.layer = units.radius[row], units.movement_class[row] // SIZES == FLIES
        firm = order == STEERED or (order < FOLLOWING and units.task[row] == CHASE)
        give = 0.3 if firm else 1.0 if order >= FOLLOWING else 4.0
        body.give = give / units.weight[row] if units.speed[row] > 0 else 1e-12
        # The longer it has been stuck, the thinner it makes itself to those coming the other way.
        body.squeeze = max(1.0 - units.stuck[row] * seconds, 0.3)
        body.push_x = body.push_y = body.swerve = 0.0
        body.throttle, body.contact, body.awake = 1.0, 0, order > STOPPING


@lean
def _meet(cells: Cells, bodies: Array, widest: float, start: int, stop: int) -> None:
    """Each pair meets once: small ones look east and south, and large ones all round."""
    starts = cells.starts
    for one in range(start, stop):
        body = bodies[one]
        x, y, radius = body.x, body.y, body.radius
        if radius > SMALL:
            reach = radius + widest + NOTICE
            for line in range(int(y - reach), int(y + reach) + 1):
                first, end = span(cells, int(x - reach), int(x + reach), line)
                for other in range(first, min(end, first + int(reach * MAX_NEIGHBOURS))):
                    if int(bodies[other].y) == line and (
                        bodies[other].radius <= SMALL or other > one
                    ):
                        _pair(bodies, one, other)
        elif radius > 0:
            # float32 may have rounded it across the far edge.
            column, line = min(int(x), cells.right), min(int(y), cells.bottom)
            here, below = bucket(cells, column, line), bucket(cells, column, line + 1)
            for first, end in (
                (one + 1, whole(starts[here + 2])),
                (whole(starts[below - 1]), whole(starts[below + 2])),
            ):
                # In a pile, each looks at a different few.
                skip = 1 if end - first <= MAX_NEIGHBOURS else (end - first) // MAX_NEIGHBOURS + 1
                other = first if skip == 1 else first + one % skip
                while other < end:
                    if bodies[unsigned(other)].radius <= SMALL:
                        _pair(bodies, one, other)
                    other += skip


@inlined
def _pair(bodies: Array, one: int, other: int) -> None:
    a, b = bodies[unsigned(one)], bodies[unsigned(other)]
    to_x, to_y, touch = b.x - a.x, b.y - a.y, a.radius + b.radius
    squared, notice = to_x * to_x + to_y * to_y, touch + single(NOTICE)
    if squared >= notice * notice or a.layer != b.layer or b.radius == 0 or one == other:
        return
    distance = math.sqrt(squared)
    if distance < 1e-3:  # on one spot: any direction will do, if it differs from pair to pair
        to_x, to_y = (
            math.cos(single(one * 7 + other * 3)),
            math.sin(single(one * 7 + other * 3)),
        )
    else:
        inverse = ONE / distance
        to_x, to_y = to_x * inverse, to_y * inverse
    ahead_a, ahead_b = a.aim_x * to_x + a.aim_y * to_y, -b.aim_x * to_x - b.aim_y * to_y
    agree = a.aim_x * b.aim_x + a.aim_y * b.aim_y
    closeness = min((notice - distance) * single(1 / NOTICE), ONE)
    if ahead_a > 0 and (agree <= 0 or ahead_a > ahead_b):
        _heed(a, b, to_x, to_y, ahead_a, agree, closeness, distance / touch)
    if ahead_b > 0 and (agree <= 0 or ahead_b > ahead_a):
        _heed(b, a, -to_x, -to_y, ahead_b, agree, closeness, distance / touch)
    overlap = touch * single(SLACK) * (min(a.squeeze, b.squeeze) if agree < 0 else ONE) - distance
    if overlap > 0:
        push = overlap * STIFFNESS / (a.give + b.give + 1e-9)
        a.push_x, a.push_y = a.push_x - to_x * push * a.give, a.push_y - to_y * push * a.give
        b.push_x, b.push_y = b.push_x + to_x * push * b.give, b.push_y + to_y * push * b.give
        a.contact |= TOUCHING * (a.awake | b.awake)
        b.contact |= TOUCHING * (a.awake | b.awake)


@inlined
def _heed(
    body: Record,
    other: Record,
    to_x: float,
    to_y: float,
    ahead: float,
    agree: float,
    closeness: float,
    apart: float,
) -> None:
    """`other` lies `ahead` (the cosine) of `body`, at `apart` times their touching distance."""
    to_right = body.aim_x * to_y - body.aim_y * to_x
    if agree > 0:
        if ahead > 0.6:
            body.throttle = min(body.throttle, max((apart - 0.9) * 4, CRAWL))
            body.swerve -= to_right * closeness * 0.5
        return
    is_idle = other.aim_x == 0 and other.aim_y == 0
    side = -1.0 if to_right > (0.0 if is_idle else 0.45) else 1.0
    body.swerve += side * ahead * closeness * (0.7 if is_idle and other.give > 1e-9 else 1.5)
    if is_idle and ahead > 0.5 and apart < 1.1:
        body.contact |= BEHIND_IDLE
    elif ahead > 0.7:
        body.throttle = min(body.throttle, max((apart - 0.6) * 1.5, 0.4))
