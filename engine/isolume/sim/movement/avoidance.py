"""What two bodies do to each other: push, slow down, turn aside, or claim the right of way.

No unit drives on into a body that it already touches, so pressure cannot build up in a crowd, and
the pushes only have to undo small overlaps. Units that meet head on both bear right, which sorts
two crowds into lanes. A firm body is not pushed at all: it limits the other's move, as a wall does.
The numbers were fitted to two armies that swap places and to a crowd at a ford.
"""

import math

from isolume.core.arrays import Array
from isolume.core.kernels import Record, inlined, inner, single, unsigned
from isolume.maps.terrain import APART
from isolume.sim.movement.bodies import (
    AWAKE,
    BEHIND_BLOCKED,
    BEHIND_FIRM,
    BEHIND_IDLE,
    CLEARING,
    ENGAGED,
    FIXED,
    FLYING,
    HEAVIER,
    IDLE,
    IN_GROUP,
    NEAR_FIRM,
    ON_TILES,
    OPPOSED,
    OUTRANKED,
    QUEUED,
    TOUCHING,
    YIELDING,
)

NOTICE = 0.35
"""Tiles beyond touching at which a neighbour starts to matter."""
MARGIN = 0.1
"""Tiles that units on the move try to keep between them. Small ones keep a sixth of their width."""
RESTING_OVERLAP = 0.03
"""The share of their width by which idle bodies may overlap, so that a crowd comes to rest."""
STIFFNESS = 0.43
"""The share of an overlap that one tick undoes."""
MAKE_WAY = 0.22
"""The gap in tiles at which a unit starts to make way for another."""
# Each pair is the gap at which a unit stops and that at which it keeps its speed, in body widths.
FOLLOWING_GAPS, PASSING_GAPS = (-0.02, 0.155), (-0.25, 0.035)
FOLLOWING_CONE, PASSING_CONES = 0.38, (0.45, 0.75)
"""Cosines: a neighbour slows a unit only within this angle of its way. Passing has a soft edge."""
FOLLOWING_SWERVE, PASSING_SWERVE = 0.38, 1.3
KEEP_RIGHT, GROUPS_KEEP_RIGHT = 0.02, 0.35
"""A unit passes on the left only if the other is further to its right than this sine. Groups form
wide lanes, which would take a unit with a goal of its own too far off its line."""
IMPATIENCE = 0.04
"""Body widths by which a unit that is stuck closes up, so that no ring of them waits for ever."""
SQUEEZE_AFTER, SQUEEZE_RATE, MAX_SQUEEZE = 0.6, 0.3, 0.15
"""Two that are deadlocked head on overlap: after these seconds, at this rate, up to this share."""
BRUSH_PAST = 0.15
"""The share of a width by which the members of two groups overlap as they pass."""
HOPS = 0xFF
"""The low bits of a rank count how many more times it can be passed on."""
ZERO, ONE = single(0), single(1)


@inlined
def meet(
    bodies: Array, encounters: Array, heights: Array, enemies: Array, one: int, other: int
) -> None:
    """Add what two bodies do to each other to their records."""
    a, b = bodies[unsigned(one)], bodies[unsigned(other)]
    to_x, to_y, touch = b.x - a.x, b.y - a.y, a.radius + b.radius
    squared, notice = to_x * to_x + to_y * to_y, touch + single(NOTICE)
    rise = abs(heights[unsigned(one)] - heights[unsigned(other)]) if len(heights) else ZERO
    if (squared >= notice * notice) | (rise > single(APART)):
        return
    if (a.state ^ b.state) & FLYING or b.radius == 0 or one == other:
        return
    if a.state & b.state & ON_TILES and not (a.state | b.state) & IDLE:
        return  # they cannot step aside, so they pass through each other
    distance = math.sqrt(squared)
    if distance < 1e-3:  # on one spot: any direction will do, if it differs from pair to pair
        angle = single(one * 7 + other * 3)
        to_x, to_y = math.cos(angle), math.sin(angle)
    else:
        inverse = ONE / distance
        to_x, to_y = to_x * inverse, to_y * inverse
    gap, either = distance - touch, a.state | b.state
    overlap, give_a, give_b = min(single(MARGIN), touch * single(1 / 6)) - gap, a.give, b.give
    if either & (IDLE | FIXED) or a.rank | b.rank:
        hostile = enemies[a.team] >> b.team & 1 != 0
        a_firm, b_firm = _stands_firm(a, b, hostile), _stands_firm(b, a, hostile)
        if a_firm or b_firm or not a.state & b.state & IDLE:
            of_a, of_b = encounters[unsigned(one)], encounters[unsigned(other)]
            _heed_special(a, b, of_a, of_b, b_firm, to_x, to_y, gap)
            _heed_special(b, a, of_b, of_a, a_firm, -to_x, -to_y, gap)
        if a_firm or b_firm or a.state & b.state & IDLE:
            overlap = -gap - touch * single(RESTING_OVERLAP)
        # Two that stand firm against each other part only if they have just been put there.
        if a_firm and not (b_firm and a.state & AWAKE):
            give_a = ZERO
        if b_firm and not (a_firm and b.state & AWAKE):
            give_b = ZERO
    if not either & IDLE:
        ahead_a, ahead_b = a.aim_x * to_x + a.aim_y * to_y, -b.aim_x * to_x - b.aim_y * to_y
        agree = a.aim_x * b.aim_x + a.aim_y * b.aim_y
        stuck = min(a.stuck, b.stuck) - single(SQUEEZE_AFTER)
        if stuck > 0 and agree < 0 and not a.rank | b.rank:
            squeeze = min(stuck * single(SQUEEZE_RATE), single(MAX_SQUEEZE)) * touch
            overlap, gap = overlap - squeeze, gap + squeeze
        elif agree < 0 and a.state & b.state & IN_GROUP and not a.rank | b.rank:
            squeeze = touch * single(BRUSH_PAST)
            overlap, gap = overlap - squeeze, gap + squeeze
        if ahead_a > 0 and (agree <= 0 or ahead_a > ahead_b):
            _heed_mover(a, b, to_x, to_y, ahead_a, agree, gap, touch)
        if ahead_b > 0 and (agree <= 0 or ahead_b > ahead_a):
            _heed_mover(b, a, -to_x, -to_y, ahead_b, agree, gap, touch)
    if overlap > 0:
        push = overlap * single(STIFFNESS) / (give_a + give_b + single(1e-12))
        a.push_x, a.push_y = a.push_x - to_x * push * give_a, a.push_y - to_y * push * give_a
        b.push_x, b.push_y = b.push_x + to_x * push * give_b, b.push_y + to_y * push * give_b
        if either & AWAKE:  # those at rest only hold one another in place
            a.contact |= TOUCHING
            b.contact |= TOUCHING


@inlined
def _stands_firm(body: Record, against: Record, hostile: bool) -> bool:
    if body.state & FIXED:
        return True
    return bool(body.state & IDLE and (hostile or body.give * HEAVIER < against.give))


@inlined
def _ramp(value: float, ends: tuple[float, float]) -> float:
    """Return 0 up to the first end, 1 from the second, and a straight line between."""
    return min(max((value - single(ends[0])) * single(1 / (ends[1] - ends[0])), ZERO), ONE)


@inlined
def _closeness(gap: float) -> float:
    return min(ONE - gap * single(1 / NOTICE), ONE)


@inlined
def _heed_mover(
    body: Record,
    other: Record,
    to_x: float,
    to_y: float,
    ahead: float,
    agree: float,
    gap: float,
    touch: float,
) -> None:
    """Follow or pass a unit that is on the move. `ahead` and `agree` are cosines."""
    to_right = body.aim_x * to_y - body.aim_y * to_x
    room = gap / touch + min(body.stuck, ONE) * single(IMPATIENCE)
    if agree > 0:
        if ahead <= FOLLOWING_CONE:
            return
        allowed = _ramp(room, FOLLOWING_GAPS)
        body.throttle = min(body.throttle, allowed)
        body.swerve -= to_right * _closeness(gap) * single(FOLLOWING_SWERVE)
    else:
        keep_right = GROUPS_KEEP_RIGHT if body.state & IN_GROUP else KEEP_RIGHT
        side = -ONE if to_right > keep_right else ONE
        body.swerve += side * ahead * _closeness(gap) * single(PASSING_SWERVE)
        allowed = ONE - (ONE - _ramp(room, PASSING_GAPS)) * _ramp(ahead, PASSING_CONES)
        body.brake = min(body.brake, allowed)
        if ahead > 0.5 and gap < MAKE_WAY and not other.state & YIELDING:
            body.contact |= OPPOSED
    if allowed < 1 or gap < MARGIN:
        body.contact |= QUEUED
        if not other.state & YIELDING:
            body.queue_stuck = min(body.queue_stuck, other.stuck)


@inner
def _heed_special(
    body: Record,
    other: Record,
    own: Record,
    theirs: Record,
    is_firm: bool,
    to_x: float,
    to_y: float,
    gap: float,
) -> None:
    """Heed a unit that is idle or firm, or one that may have to give `body` the right of way."""
    if is_firm and not (body.state & FIXED and body.state & IDLE):
        _note_firm(body, own, to_x, to_y, gap)
    ahead, touch = body.aim_x * to_x + body.aim_y * to_y, body.radius + other.radius
    to_right, is_idle = body.aim_x * to_y - body.aim_y * to_x, other.state & IDLE != 0
    if ahead <= 0 or abs(to_right) * (gap + touch) > touch * (0.98 if is_idle else 1.15):
        return  # it is not in the way
    if is_idle:
        side = -1.0 if to_right > 0 else 1.0
        body.swerve += side * ahead * _closeness(gap) * (1.5 if is_firm else 0.5)
        if not is_firm:
            body.brake = min(body.brake, max(1 + ahead * gap * 12 / touch, 0.0))
    if gap >= MAKE_WAY:
        return
    if is_firm:
        body.contact |= BEHIND_FIRM * (gap < MARGIN / 2 or body.state & ON_TILES != 0)
    elif is_idle:
        body.contact |= BEHIND_IDLE | BEHIND_BLOCKED * (other.stuck > 0)
    if other.state & YIELDING:
        body.contact |= CLEARING
    if is_firm and is_idle and not other.state & YIELDING:
        return
    # An idle friend steps aside for anyone, but passes that on only if it was given a rank.
    rank = body.rank - 1 if body.rank & HOPS else 0
    if (rank > 0 or (is_idle and not other.state & ENGAGED)) and rank >= other.rank:
        haste = min((MAKE_WAY - gap) / (MAKE_WAY - MARGIN), 1.0)
        if not other.contact & OUTRANKED or (rank, haste) > (theirs.rank, float(theirs.haste)):
            side = 1.0 if to_right > 0 else -1.0
            theirs.rank, theirs.haste, theirs.away[0], theirs.away[1] = rank, haste, to_x, to_y
            theirs.aside[0], theirs.aside[1] = -body.aim_y * side, body.aim_x * side
        other.contact |= OUTRANKED
        other.queue_stuck = min(other.queue_stuck, body.stuck)


@inlined
def _note_firm(body: Record, own: Record, to_x: float, to_y: float, gap: float) -> None:
    firm = own.firm
    if not body.contact & NEAR_FIRM:
        body.contact |= NEAR_FIRM
        for slot in range(2):
            firm[slot, 0], firm[slot, 1], firm[slot, 2] = 0, 0, NOTICE
    slot = 0 if firm[0, 2] > firm[1, 2] else 1
    if gap < firm[slot, 2]:
        firm[slot, 0], firm[slot, 1], firm[slot, 2] = to_x, to_y, gap


@inlined
def firm_excess(encounter: Record, slot: int, by_x: float, by_y: float) -> float:
    """Return how far a move would go into one of the two nearest firm bodies."""
    firm = encounter.firm
    return float(by_x * firm[slot, 0] + by_y * firm[slot, 1] - max(firm[slot, 2], 0))


@inlined
def slide_along_firm(encounter: Record, by_x: float, by_y: float) -> tuple[float, float]:
    """Return a move without the part of it that goes into firm bodies."""
    for slot in range(2):
        excess = max(firm_excess(encounter, slot, by_x, by_y), 0.0)
        by_x = by_x - encounter.firm[slot, 0] * excess
        by_y = by_y - encounter.firm[slot, 1] * excess
    return by_x, by_y


@inlined
def is_before(encounter: Record, to_x: float, to_y: float) -> bool:
    """Return whether a firm body lies straight ahead, nearer than the end of a move."""
    firm, length, found = encounter.firm, math.sqrt(to_x * to_x + to_y * to_y), False
    for slot in range(2):
        along = to_x * firm[slot, 0] + to_y * firm[slot, 1]
        # One that it already overlaps came to rest as it was passing through.
        found |= along > 0.75 * length and -0.05 < firm[slot, 2] < along - 0.01
    return found
