"""The record that the crowd works on for each unit with a body, and what its bits mean."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Rows
from isolume.core.kernels import Record, inlined, kernel, prefetch
from isolume.sim.entities.columns import (
    CHASE,
    FIGHT,
    FLOWING,
    FOLLOWING,
    STEERED,
    STOPPING,
    WAITING,
)
from isolume.sim.navigation.passability import is_flier

_GIVEN = "x y aim_x aim_y radius give stuck".split()
_FOUND = "push_x push_y throttle brake swerve queue_stuck".split()
BODY = np.dtype(
    [
        ("rank", "i8"),
        *((name, "f4") for name in _GIVEN + _FOUND),
        *(("team", "u1"), ("state", "u1"), ("contact", "u2")),
    ]
)
"""One cache line. `give` is how easily it is pushed. `throttle` slows it, `brake` slows only its
advance, and `swerve` moves it to the right. `queue_stuck` is the least `stuck` of those it waits
for."""
ENCOUNTER = np.dtype(
    [
        ("rank", "i8"),
        ("away", "f4", 2),
        ("aside", "f4", 2),
        ("haste", "f4"),
        ("firm", "f4", (2, 3)),
    ],
    align=True,
)
"""What few bodies need. `firm` is the direction of each of the two nearest firm bodies and the gap
to it, and holds only with `NEAR_FIRM`. The rest says how to make way, if `OUTRANKED`."""

# Bits of `state`.
FLYING, AWAKE, IDLE, FIXED, YIELDING, ON_TILES, IN_GROUP = 1, 2, 4, 8, 16, 32, 128
ENGAGED = 64
"""It has come within reach of its quarry. Friends can shove it, but it does not step aside."""
# Bits of `contact`.
TOUCHING = 1
QUEUED = 2
"""It is held up by a unit that is on the move."""
BEHIND_IDLE, BEHIND_FIRM, NEAR_FIRM = 4, 8, 16
OPPOSED = 32
"""A unit that comes the other way is in its way."""
OUTRANKED = 64
"""It is in the way of a unit that has the right of way."""
CLEARING = 128
"""A unit in its way is yielding."""
BEHIND_BLOCKED = 256
"""A unit in its way has just given up."""

HEAVIER = 50
"""An idle unit that gives this many times less than another stands firm against it."""
IDLE_GIVE, STEADY_GIVE = 4.0, 0.3
_PREFETCH_AHEAD = 12


class BodyColumns(NamedTuple):
    """The columns that bodies are made from."""

    id: Array
    position: Array
    order: Array
    radius: Array
    aim: Array
    weight: Array
    speed: Array
    movement_class: Array
    team: Array
    stuck: Array
    task: Array
    pushable: Array
    holding: Array
    directions: Array
    contest: Array
    rank: Array
    yields: Array
    floor: Array
    climbing: Array


@inlined
def body_of(bodies: Array, places: Array, index: int) -> Record:
    """Return `bodies[places[index]]`, in a loop over rows whose bodies lie all over memory."""
    prefetch(bodies, places[min(index + _PREFETCH_AHEAD, len(places) - 1)])
    return bodies[places[index]]


@inlined
def _is_fixed(units: BodyColumns, row: int) -> bool:
    """Return whether nothing pushes a unit."""
    strikes = units.task[row] == FIGHT and units.order[row] < WAITING
    return bool(not units.pushable[row] or units.speed[row] == 0 or units.holding[row] or strikes)


@inlined
def fill_body(units: BodyColumns, row: int, body: Record) -> None:
    """Make the body of a unit, with no neighbours yet."""
    order, fixed = units.order[row], _is_fixed(units, row)
    body.x, body.y = units.position[row, 0], units.position[row, 1]
    body.aim_x, body.aim_y = units.aim[row, 0], units.aim[row, 1]
    body.radius, body.team, body.stuck = units.radius[row], units.team[row], units.stuck[row]
    engaged = order < FOLLOWING and units.task[row] == CHASE
    give = STEADY_GIVE if order == STEERED or engaged else 1.0 if order >= FOLLOWING else IDLE_GIVE
    body.give = 0.0 if fixed else give / units.weight[row]
    state = FLYING * is_flier(units.movement_class[row]) | FIXED * fixed
    state |= AWAKE * (order > STOPPING) | IDLE * (body.aim_x == 0 and body.aim_y == 0)
    state |= ON_TILES * (fixed and units.directions[row] != 0) | ENGAGED * engaged
    state |= IN_GROUP * (order == FLOWING)
    if state & ON_TILES and body.radius > 0:  # so that it stops outside a tile that is taken
        body.radius = max(body.radius, 0.3)
    body.rank = 0
    if units.contest[row]:
        body.rank, state = units.rank[row], state | YIELDING * units.yields[row]
    body.push_x = body.push_y = body.swerve = 0.0
    body.throttle = body.brake = 1.0
    body.state, body.contact, body.queue_stuck = state, 0, np.inf


@kernel
def standing_bodies(units: BodyColumns, mover: int, enemies: int, firm_only: bool) -> Rows:
    """Return the units that stand in the way of a mover: all that are idle, or those that are firm.

    `enemies` has a bit for each team that is hostile to the mover.
    """
    rows, count = np.empty(len(units.id), np.int64), 0
    flies = is_flier(units.movement_class[mover])
    heavy = units.weight[mover] * HEAVIER * IDLE_GIVE
    for row in range(len(rows)):
        if units.order[row] >= WAITING or units.radius[row] == 0 or units.id[row] < 0:
            continue
        firm = _is_fixed(units, row) or enemies >> units.team[row] & 1 or units.weight[row] > heavy
        if (firm or not firm_only) and flies == is_flier(units.movement_class[row]):
            rows[count], count = row, count + 1
    return rows[:count]
