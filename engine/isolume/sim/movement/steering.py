"""One tick for the units that have a body or inertia, or that are steered."""

import math

from isolume.core.arrays import Array
from isolume.core.kernels import Record, inlined, inner, lean, whole
from isolume.sim.entities.columns import (
    ARRIVED,
    BLOCKED,
    FLOWING,
    JOSTLED,
    RESTING,
    ROUTED,
    STEERED,
    STOPPING,
    WAITING,
)
from isolume.sim.movement.avoidance import firm_excess, is_before, slide_along_firm
from isolume.sim.movement.bodies import (
    BEHIND_FIRM,
    NEAR_FIRM,
    ON_TILES,
    OUTRANKED,
    QUEUED,
    TOUCHING,
    body_of,
)
from isolume.sim.movement.crowd import Crowd
from isolume.sim.movement.progress import SETTLE, TETHER, end_move, phase_of, review_progress
from isolume.sim.movement.right_of_way import DEADLOCK, make_way, settle_right_of_way
from isolume.sim.movement.vehicles import (
    BESIDE_WALL,
    IN_THE_OPEN,
    turn_and_accelerate,
    turn_on_the_spot,
)
from isolume.sim.movement.waypoints import (
    LONGEST_COAST,
    MAX_LEGS,
    MotionColumns,
    Step,
    length_of,
    moves_in_tile,
    next_waypoint,
    put,
)
from isolume.sim.navigation.grid import (
    ALL_STEPS,
    DIAGONAL_STEPS,
    Nodes,
    Place,
    Stack,
    inset,
    node_at,
    nodes_of,
)
from isolume.sim.navigation.lines import SUBSTEP, floor_after, nearest_open, slide

STEERING_COST = 3
"""Of one unit, as `parts_of` counts."""
STILL = 0.06
"""Tiles a second. An idle unit that is pushed more gently stands its ground, so crowds settle."""
FASTEST_PUSH = 6.0
FASTEST_RETURN = 0.6
"""Tiles a second at which an idle unit goes back to its place."""
SHORT_STRIDE = 0.055
"""Tiles a tick. Two bodies that come head on at this speed cannot touch within two ticks of being
`OPPOSED`, so one that goes no faster is steered only in every other tick."""


@lean
def steer(
    units: MotionColumns, crowd: Crowd, stack: Stack, points: Array, step: Step
) -> tuple[int, int]:
    """Move a crowd's units. Returns how many ended their move, and how many want a new path."""
    ended, lost, floored = 0, 0, stack.seams.size > 0
    for index, row in enumerate(crowd.rows):
        body, order = body_of(crowd.bodies, crowd.places, index), units.order[row]
        if not (crowd.awake[row] or (order <= STOPPING and body.contact)):
            continue  # nothing disturbs its rest, or it has coasted
        grid = stack.number[units.kind[row], units.team[row]] if len(stack.links) > 1 else 0
        shift = inset(units.movement_class[row])
        floor = whole(units.node_floor[row]) if floored else 0
        from_x, from_y = units.position[row, 0] - shift, units.position[row, 1] - shift
        column, line = node_at(stack.links, from_x, from_y)
        link, radius = stack.links[grid, floor, line, column], units.radius[row] - shift
        solid = units.radius[row] > 0 or order != ROUTED or units.plan[row] != 0
        buried = not link and not stack.open[grid, floor, line, column]
        if buried and solid and (units.radius[row] > 0 or order > WAITING):
            ended += _rescue(units, row, stack.open[grid], (from_x, from_y, floor), shift)
            continue
        top = float(units.speed[row])
        if stack.cost.size:
            top /= stack.cost[grid, floor, line, column]
        encounter, yields, left = crowd.encounters[crowd.places[index]], False, -1.0
        if (
            body.contact & OUTRANKED
            or units.contest[row]
            or units.precedence[row]
            or body.stuck > DEADLOCK
            or not link & DIAGONAL_STEPS
        ):
            yields = settle_right_of_way(units, row, body, encounter, link, step)
        if yields:
            by_x, by_y = make_way(units, row, body, encounter, link, from_x, from_y, top, step)
        elif order <= WAITING and units.pace[row] == 0:
            by_x, by_y = _drift(units, row, column + 0.5 + shift, line + 0.5 + shift, top, step)
        else:
            by_x, by_y, left = _drive(units, row, body, encounter, link, points, top, step)
        bounded = body.contact & NEAR_FIRM != 0 and not body.state & ON_TILES
        if left >= 0 and bounded:  # it may go to its waypoint, but no further in this tick
            by_x = units.target[row, 0] - shift - from_x
            by_y = units.target[row, 1] - shift - from_y
            if slide_along_firm(encounter, by_x, by_y) == (by_x, by_y):
                by_x = by_y = left = 0.0
            else:
                left = -1.0
        if left >= 0:  # it reaches its waypoint in this tick
            start, nodes = (from_x, from_y, floor), nodes_of(stack, grid)
            from_x, from_y, floor = _pass(units, row, nodes, solid, points, start, left, step)
        is_clear = link == ALL_STEPS and not (floored and stack.seams[grid, floor, line, column])
        repeats = is_clear and left < 0 and not yields and _is_steady(units, row, body, top, step)
        if body.contact & TOUCHING and not units.outcome[row]:
            push = math.sqrt(body.push_x**2 + body.push_y**2) + 1e-12
            share = min(FASTEST_PUSH * step.seconds / push, 1.0)
            by_x, by_y = by_x + body.push_x * share, by_y + body.push_y * share
        if repeats and body.contact:  # undamped, two ticks of it overshoot, and a crowd shivers
            by_x, by_y = (by_x + units.motion[row, 0]) / 2, (by_y + units.motion[row, 1]) / 2
        if bounded:
            by_x, by_y = slide_along_firm(encounter, by_x, by_y)
        start, x, y = (from_x, from_y, floor), from_x + by_x, from_y + by_y
        if not solid:
            x, y = min(max(x, 0.0), step.size[0]), min(max(y, 0.0), step.size[1])
            floor = floor_after(nodes_of(stack, grid), start, x, y)
        elif left >= 0 or not is_clear or max(abs(by_x), abs(by_y)) >= SUBSTEP:
            x, y, floor = slide(nodes_of(stack, grid), radius, start, by_x, by_y)
        elif order == FLOWING and units.simple[row] and not (yields or units.stuck[row]):
            _coast(units, row, moves_in_tile(from_x, from_y, by_x, by_y))
        elif repeats and max(abs(by_x), abs(by_y)) < SUBSTEP / 2:
            units.coast[row] = 1
        for slot in range(2 * bounded):
            if firm_excess(encounter, slot, x - from_x, y - from_y) > 1e-6:  # it is wedged
                x, y, floor = slide(nodes_of(stack, grid), radius, start, 0.0, 0.0)
        by_x, by_y = x + shift - units.position[row, 0], y + shift - units.position[row, 1]
        if order < WAITING:
            units.stuck[row] = max(units.stuck[row] - step.seconds, 0.0)
            busy = units.pace[row] != 0 or units.contest[row] != 0 or units.stuck[row] != 0
            if units.turn_rate[row] < math.inf and not math.isnan(units.facing[row]):
                busy |= turn_on_the_spot(units, row, step)
            slow = by_x**2 + by_y**2 < (STILL * step.seconds * (not units.directions[row])) ** 2
            if not busy and (slow or not (by_x or by_y)):
                units.order[row], units.motion[row, 0], units.motion[row, 1] = RESTING, 0, 0
                continue
            units.order[row] = JOSTLED
        put(units, row, x + shift, y + shift)
        if floored:
            units.node_floor[row] = floor
        if order > WAITING and not units.outcome[row]:
            headway = 0.1 if yields else _headway(units, row, body, by_x, by_y, step)
            if headway < 0.25 or body.contact or units.stuck[row]:
                nodes = nodes_of(stack, grid)
                top /= length_of(1.0, 0.0, units.in_pixels[row], step.pixels)
                lost += review_progress(units, row, body, headway, top, nodes, points, step)
        ended += units.outcome[row] != 0
    return ended, lost


@inlined
def _is_steady(units: MotionColumns, row: int, body: Record, top: float, step: Step) -> bool:
    """Return whether a body may repeat this tick's motion, as it only walks with a crowd or alone.

    All do so in the same ticks, so that most of a crowd need not even be sorted then.
    """
    order, stride = units.order[row], top * step.seconds
    if step.ticks & 1 or body.contact & ~(TOUCHING | QUEUED) or body.stuck or body.rank:
        return False
    if body.radius == 0 or units.directions[row] or units.in_pixels[row] or stride > SHORT_STRIDE:
        return False
    to_x = units.target[row, 0] - units.position[row, 0]
    to_y = units.target[row, 1] - units.position[row, 1]
    has_room = order == FLOWING or (order == ROUTED and abs(to_x) + abs(to_y) > 2 * SUBSTEP)
    return bool(has_room and min(units.acceleration[row], units.turn_rate[row]) == math.inf)


@inlined
def _coast(units: MotionColumns, row: int, ticks: float) -> None:
    """Let a unit repeat its motion. With no body, only a new tile or a new order can change it."""
    units.coast[row] = max(min(ticks, LONGEST_COAST), 0)
    if units.aim[row, 0] or units.aim[row, 1]:
        units.heading[row] = math.atan2(units.aim[row, 1], units.aim[row, 0]) % math.tau


@inner
def _rescue(units: MotionColumns, row: int, open: Array, place: Place, shift: float) -> bool:
    """Put out a unit on which a wall has risen. Returns whether its move has to end."""
    x, y, floor = nearest_open(open, place)
    units.motion[row, 0] = units.motion[row, 1] = 0
    if not math.isnan(x):
        units.position[row, 0], units.position[row, 1] = x + shift, y + shift
        units.node_floor[row] = floor
        return False
    moving = units.order[row] >= WAITING
    end_move(units, row, BLOCKED * moving)
    units.order[row] = RESTING
    return bool(moving)


@inlined
def _drift(
    units: MotionColumns, row: int, middle_x: float, middle_y: float, top: float, step: Step
) -> tuple[float, float]:
    """Return the move of an idle unit: back to its place, or to the middle of its tile."""
    to_x, to_y, speed = units.target[row, 0], units.target[row, 1], min(top / 5, FASTEST_RETURN)
    if units.directions[row]:
        speed = top
        to_x, to_y = (to_x, to_y) if units.anchored[row] else (middle_x, middle_y)
    elif not units.anchored[row]:
        return 0.0, 0.0
    to_x, to_y = to_x - units.position[row, 0], to_y - units.position[row, 1]
    away = math.sqrt(to_x * to_x + to_y * to_y) + 1e-12
    units.anchored[row] &= away < TETHER
    share = min(speed * step.seconds / away, 1.0) * (away < TETHER)
    return to_x * share, to_y * share


@inlined
def _drive(
    units: MotionColumns,
    row: int,
    body: Record,
    encounter: Record,
    link: int,
    points: Array,
    top: float,
    step: Step,
) -> tuple[float, float, float]:
    """Return the move of a unit's own effort, and the stride left if that reaches its waypoint."""
    order, in_pixels = units.order[row], units.in_pixels[row]
    to_x, to_y = units.target[row, 0], units.target[row, 1]
    if order == ROUTED:
        to_x, to_y = to_x - units.position[row, 0], to_y - units.position[row, 1]
    tiles = math.sqrt(to_x * to_x + to_y * to_y)
    distance = length_of(to_x, to_y, True, step.pixels) if in_pixels else tiles
    distance = distance if order == ROUTED else math.inf
    if distance == 0:
        return 0.0, 0.0, units.pace[row] * step.seconds
    forward, sideways = 1.0, 0.0
    if order <= WAITING or tiles == 0:
        top, to_x, to_y = 0.0, math.cos(units.heading[row]), math.sin(units.heading[row])
        units.aim[row, 0] = units.aim[row, 1] = 0
    else:
        if body.state & ON_TILES:
            stops = body.contact & BEHIND_FIRM != 0 and is_before(encounter, to_x, to_y)
            # If others came to rest all round it, it slips between them onto its new path.
            goal_x = units.goal[row, 0] - units.position[row, 0]
            goal_y = units.goal[row, 1] - units.position[row, 1]
            has_way = units.replans[row] > 0 and not units.sealed_off[row]
            stops &= body.stuck < SETTLE or not has_way or max(abs(goal_x), abs(goal_y)) < 1
            body.throttle = min(body.throttle, body.brake) * (not stops)
        elif order == STEERED:  # it does not queue, and swerves only to slip past what stands firm
            body.throttle = max(body.brake, 0.25)
            sideways = min(max(body.swerve, -0.7), 0.7) if body.contact & BEHIND_FIRM else 0.0
        else:
            forward, sideways = body.brake, min(max(body.swerve, -1.5), 1.5)
            sideways *= min(tiles, 1.0)
            if link != ALL_STEPS and body.stuck > 0.1 and sideways != 0:  # not into a wall
                side = round(math.atan2(to_x * sideways, -to_y * sideways) / (math.pi / 4)) & 7
                sideways *= link >> side & 1
        top *= body.throttle * (1.0 if order == ROUTED else min(tiles, 1.0))
        to_x, to_y = to_x * (1 / tiles), to_y * (1 / tiles)
        turned = to_x * units.aim[row, 0] + to_y * units.aim[row, 1] < 0.999
        # A slow turn is caught up with in runs of rows, so that the processor can guess when.
        if units.turn_rate[row] == math.inf and (turned or phase_of(row >> 6, step) & 15 == 0):
            units.heading[row] = math.atan2(to_y, to_x) % math.tau
        units.aim[row, 0], units.aim[row, 1] = to_x, to_y
    share, on_course = 1.0, True
    if sideways != 0 or forward != 1:
        length = math.sqrt(forward * forward + sideways * sideways)
        if length > 1e-6:
            forward, sideways = forward / length, sideways / length
            to_x, to_y = to_x * forward - to_y * sideways, to_y * forward + to_x * sideways
        share = min(length, 1.0)
    if min(units.acceleration[row], units.turn_rate[row]) < math.inf:
        leeway = BESIDE_WALL if link != ALL_STEPS else IN_THE_OPEN
        leeway = leeway if units.plan[row] or order > STEERED else math.inf
        top, on_course = turn_and_accelerate(
            units, row, points, to_x, to_y, distance, top, leeway, step
        )
        if not on_course:
            to_x, to_y = math.cos(units.heading[row]), math.sin(units.heading[row])
    units.pace[row], stride = top, top * step.seconds * share
    if on_course and stride >= distance:
        return 0.0, 0.0, stride - distance
    if in_pixels:
        stride /= length_of(to_x, to_y, True, step.pixels)
    return to_x * stride, to_y * stride, -1.0


@inlined
def _headway(
    units: MotionColumns, row: int, body: Record, by_x: float, by_y: float, step: Step
) -> float:
    """Return how far a move took a unit on its way, as a share of what it would have alone."""
    way_x, way_y, effort = units.aim[row, 0], units.aim[row, 1], units.pace[row] * step.seconds
    if effort == 0:
        return float(body.throttle)
    if units.turn_rate[row] < math.inf:  # it may have to drive away in order to turn
        way_x, way_y = math.cos(units.heading[row]), math.sin(units.heading[row])
        is_turning = way_x * units.aim[row, 0] + way_y * units.aim[row, 1] < 0.999
        if is_turning and not body.contact:  # that is progress, even with its nose at a wall
            return 1.0
    gained = by_x * way_x + by_y * way_y
    if units.in_pixels[row]:
        gained *= length_of(way_x, way_y, True, step.pixels)
    return float(body.throttle * gained / effort)


@inner
def _pass(
    units: MotionColumns,
    row: int,
    nodes: Nodes,
    solid: bool,
    points: Array,
    start: Place,
    left: float,
    step: Step,
) -> Place:
    """Go to the waypoint and on for `left` more, leg by leg, so that no corner is cut."""
    shift = inset(units.movement_class[row])
    radius, share, (x, y, floor) = units.radius[row] - shift, 1.0, start
    for _ in range(MAX_LEGS):
        to_x, to_y = units.target[row, 0] - shift, units.target[row, 1] - shift
        if share < 1:
            to_x, to_y = x + (to_x - x) * share, y + (to_y - y) * share
        if solid:
            x, y, floor = slide(nodes, radius, (x, y, floor), to_x - x, to_y - y)
        else:
            x, y, floor = to_x, to_y, floor_after(nodes, (x, y, floor), to_x, to_y)
        missed = abs(x - to_x) + abs(y - to_y)
        x, y = (to_x, to_y) if missed < 1e-9 else (x, y)
        if share < 1 or missed > 2 * radius + 0.01:
            break
        if not next_waypoint(units, row, points):
            end_move(units, row, ARRIVED)
            units.anchored[row] = units.plan[row] != 0
            break
        if units.turn_rate[row] < math.inf:
            break
        to_x, to_y = units.target[row, 0] - shift - x, units.target[row, 1] - shift - y
        distance = length_of(to_x, to_y, units.in_pixels[row], step.pixels)
        if distance > 0:
            units.heading[row] = math.atan2(to_y, to_x) % math.tau
        share, left = left / distance if left < distance else 1.0, left - distance
    return x, y, floor
