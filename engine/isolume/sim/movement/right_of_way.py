"""Who goes first where there is no room to pass. This is priority inheritance with backing off.

A unit claims the right of way when it meets another head on in a narrow passage, or is deadlocked.
Whoever is in its way and has a lower rank takes on that rank, less one, and passes it on in turn.
Those that were going the other way back off, and step aside once there is room. On open ground a
rank dies out within a few units, or a whole crowd would be set backing away.
"""

import math

from isolume.core.kernels import Record, inner, whole
from isolume.sim.entities.columns import STEERED, WAITING
from isolume.sim.movement.avoidance import HOPS
from isolume.sim.movement.bodies import BEHIND_IDLE, CLEARING, OPPOSED, OUTRANKED, QUEUED
from isolume.sim.movement.waypoints import MotionColumns, Step, length_of
from isolume.sim.navigation.grid import DIAGONAL_STEPS, STEP_X, STEP_Y

TURN = 20.0
"""The precedence of a unit in a passage: one outside has to wait this many seconds to beat it."""
MAX_PRECEDENCE = 1e4
DEADLOCK = 1.5
"""Seconds of being stuck, after which a unit claims the right of way anywhere."""
OPEN_HOPS = 2
"""How many more times a rank is passed on once it has left the passage."""
SURRENDER = 3.0
"""Seconds after which a unit whose claim gets it nowhere lets the other side try."""
HOLD = 0.25
"""Seconds for which a rank lasts unless it is renewed."""


@inner
def settle_right_of_way(
    units: MotionColumns, row: int, body: Record, encounter: Record, link: int, step: Step
) -> bool:
    """Update a unit's precedence and rank. Returns whether it has to make way in this tick."""
    order, narrow, contact = units.order[row], not link & DIAGONAL_STEPS, body.contact
    hold, moving = min(int(HOLD / step.seconds) + 1, 127), order > WAITING
    units.contest[row] = max(units.contest[row] - 1, 0)
    if not units.contest[row]:
        units.rank[row], units.yields[row] = 0, False
        if not moving:
            units.aim[row, 0] = units.aim[row, 1] = 0
    # A player's hero is never walked backward, and a unit on tiles has no room to step aside.
    can_yield = order != STEERED and (narrow or not units.directions[row])
    if contact & OUTRANKED and can_yield and (moving or not units.stuck[row]):
        if not encounter.rank:
            return True
        toward = body.aim_x * encounter.away[0] + body.aim_y * encounter.away[1]
        agrees = toward > 0.3 or (narrow and moving and not contact & OPPOSED and toward > -0.7)
        units.yields[row] |= not agrees
        spent = 0 if narrow else max((encounter.rank & HOPS) - OPEN_HOPS, 0)
        units.rank[row], units.contest[row] = encounter.rank - spent, hold
    precedence, deadlocked = float(units.precedence[row]), units.stuck[row] > DEADLOCK
    if not moving or (narrow and units.yields[row]):
        precedence = 0.0
    elif narrow or deadlocked or units.contest[row]:
        precedence = min(max(precedence, TURN * narrow) + step.seconds, MAX_PRECEDENCE)
    else:
        precedence = max(precedence - 2 * step.seconds, 0.0)
    units.precedence[row] = precedence
    claims = precedence >= TURN and contact & (OPPOSED | BEHIND_IDLE | CLEARING) != 0
    claims |= deadlocked and contact & (QUEUED | BEHIND_IDLE) != 0
    rank = whole(precedence * 256) << 32 | whole(row) << 8 | HOPS
    if moving and claims and (rank > units.rank[row] or not units.yields[row]):
        units.rank[row], units.contest[row] = max(rank, units.rank[row]), hold
        units.yields[row] = False
        period = int(SURRENDER / step.seconds) + 1
        if units.stuck[row] > SURRENDER and (step.ticks + 37 * row) % period == 0:
            units.rank[row], units.precedence[row] = 0, 0
            units.contest[row], units.yields[row] = 2 * hold, order != STEERED
    return bool(units.yields[row])


@inner
def make_way(
    units: MotionColumns,
    row: int,
    body: Record,
    encounter: Record,
    link: int,
    x: float,
    y: float,
    top: float,
    step: Step,
) -> tuple[float, float]:
    """Return the move of a unit at (x, y) on its grid that has to make way."""
    units.pace[row] = 0
    if not body.contact & OUTRANKED:
        return 0.0, 0.0
    away_x, away_y = float(encounter.away[0]), float(encounter.away[1])
    to_x, to_y = away_x + 1.5 * encounter.aside[0], away_y + 1.5 * encounter.aside[1]
    if not link & DIAGONAL_STEPS:  # along the passage, round any bend
        best = -0.5
        for turn in range(0, 8, 2):
            along = away_x * STEP_X[turn] + away_y * STEP_Y[turn]
            if link >> turn & 1 and along > best:
                best = along
                to_x, to_y = int(x) + 0.5 + STEP_X[turn] - x, int(y) + 0.5 + STEP_Y[turn] - y
        if units.turn_rate[row] == math.inf and units.yields[row]:
            units.heading[row] = math.atan2(to_y, to_x) % math.tau
    if units.yields[row]:
        length = math.sqrt(to_x * to_x + to_y * to_y)
        units.aim[row, 0], units.aim[row, 1] = to_x / length, to_y / length
    stride = top * step.seconds * encounter.haste * min(body.throttle, body.brake)
    stride = min(stride / length_of(to_x, to_y, units.in_pixels[row], step.pixels), 0.15)
    return to_x * stride, to_y * stride
