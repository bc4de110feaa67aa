"""What a unit does when it gets nowhere: cut a corner, look for another way, or give up."""

import math

from isolume.core.arrays import Array
from isolume.core.kernels import Record, inlined, inner, whole
from isolume.sim.entities.columns import (
    ARRIVED,
    BLOCKED,
    JOSTLED,
    PENDING,
    PLANNED,
    ROUTED,
    STEERED,
)
from isolume.sim.movement.bodies import (
    BEHIND_BLOCKED,
    BEHIND_FIRM,
    BEHIND_IDLE,
    CLEARING,
    NEAR_FIRM,
    ON_TILES,
    OUTRANKED,
    QUEUED,
    TOUCHING,
)
from isolume.sim.movement.waypoints import MotionColumns, Step, next_waypoint
from isolume.sim.navigation.grid import ALL_STEPS, Nodes, inset, node_at
from isolume.sim.navigation.lines import line_cost, trace_line

TETHER = 2.0
"""Tiles. A unit that is pushed less far from where it was sent goes back."""
ON_THE_SPOT = 0.15
"""Tiles from its goal at which a unit that can get no nearer has arrived."""
# Seconds of being stuck, after which a unit looks for another way, takes the place in its group
# that it has got to, gives up, or gives up among units that may yet move.
RETHINK, SETTLE, PATIENCE, PATIENCE_IN_CROWD = 0.2, 1.0, 3.0, 20.0
GRACE, MAX_STUCK = 1.0, 60.0
"""Seconds: of going to and fro before that counts as being stuck, and the most that is counted."""
FRUITLESS, MAX_REPLANS = 3, 32
"""Searches after which a unit gives up a goal that a firm body covers, and any goal."""


@inlined
def phase_of(row: int, step: Step) -> int:
    """Return a count of ticks that differs among units, to spread their rare work over time.

    It is even in the ticks in which every body is steered.
    """
    return step.ticks + 2 * row


@inlined
def end_move(units: MotionColumns, row: int, outcome: int) -> None:
    """Stop a unit. The movement system reports the outcome at the end of the tick."""
    units.order[row], units.outcome[row], units.pace[row] = JOSTLED, outcome, 0
    units.aim[row, 0] = units.aim[row, 1] = units.stuck[row] = units.stalled[row] = 0
    units.coast[row] = 0


@inlined
def _give_up(units: MotionColumns, row: int) -> None:
    """End a move as blocked. If firm bodies did that, those stuck behind it soon give up too."""
    end_move(units, row, BLOCKED)
    units.stuck[row] = PATIENCE * units.detour[row]


@inlined
def review_progress(
    units: MotionColumns,
    row: int,
    body: Record,
    headway: float,
    top: float,
    nodes: Nodes,
    points: Array,
    step: Step,
) -> bool:
    """Count how long a unit has been stuck, and act on that. Returns whether it wants a new path.

    Under a quarter of its speed counts as stuck, and so does going to and fro. A unit in a queue is
    only as stuck as the one that it waits for, so a queue of any length lasts while its head moves.
    """
    change = step.seconds * min(max(1 - 4 * headway, -3.0), 5.0)
    stuck = min(units.stuck[row], body.queue_stuck) + change
    by_x = units.position[row, 0] - units.checkpoint[row, 0]
    by_y = units.position[row, 1] - units.checkpoint[row, 1]
    has_moved = by_x * by_x + by_y * by_y > min(top * top / 16, 1.0)
    if (has_moved and not _is_circling(units, row)) or top == 0:
        units.checkpoint[row, 0] = units.position[row, 0]
        units.checkpoint[row, 1] = units.position[row, 1]
        stuck *= units.stalled[row] < GRACE  # a long wait is over
        units.stalled[row] = 0
    elif body.contact & ~NEAR_FIRM:
        stalled = min(units.stalled[row], body.queue_stuck + GRACE) + step.seconds
        units.stalled[row], stuck = min(stalled, MAX_STUCK), max(stuck, stalled - GRACE)
    units.stuck[row] = stuck = min(max(stuck, 0.0), MAX_STUCK)
    if stuck == 0 and phase_of(row, step) & 7:
        return False
    return _react(units, row, body, nodes, points, step)


@inlined
def _is_circling(units: MotionColumns, row: int) -> bool:
    """Return whether a unit that turns slowly is near its waypoint, and has come no nearer.

    Two with one goal could otherwise go round each other for ever.
    """
    if units.turn_rate[row] == math.inf or units.order[row] != ROUTED:
        return False
    x, y = units.target[row, 0], units.target[row, 1]
    now = math.sqrt((x - units.position[row, 0]) ** 2 + (y - units.position[row, 1]) ** 2)
    before = math.sqrt((x - units.checkpoint[row, 0]) ** 2 + (y - units.checkpoint[row, 1]) ** 2)
    return bool(before - ON_THE_SPOT < now < 2 * units.radius[row] + 1)


@inner
def _react(
    units: MotionColumns,
    row: int,
    body: Record,
    nodes: Nodes,
    points: Array,
    step: Step,
) -> bool:
    stuck, contact = units.stuck[row], body.contact
    units.detour[row] |= contact & (BEHIND_FIRM | BEHIND_BLOCKED) != 0 and stuck > RETHINK
    hopeless = contact & BEHIND_BLOCKED != 0 and (stuck > SETTLE or units.sealed_off[row])
    jostling = contact & (BEHIND_FIRM | BEHIND_IDLE | OUTRANKED | CLEARING) != 0
    if units.sealed_off[row] and jostling and phase_of(row, step) & 31 == 8:
        # Before a closed rank, a crowd could trade places for ever and never count as stuck.
        units.replans[row] += 1
        hopeless |= units.replans[row] > MAX_REPLANS
    if hopeless and units.order[row] != STEERED:
        units.detour[row] = True
        _give_up(units, row)
    if units.order[row] != ROUTED:
        return False
    shift = inset(units.movement_class[row])
    x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
    to_x, to_y = units.target[row, 0] - shift, units.target[row, 1] - shift
    apart, onward = math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2), units.waypoint[row] + 1
    free, here = not body.state & ON_TILES, (x, y, whole(units.node_floor[row]))
    if onward == units.route_end[row] and not units.loops[row]:
        in_group = abs(units.goal[row, 0] - units.destination[row, 0]) > 0
        in_group |= abs(units.goal[row, 1] - units.destination[row, 1]) > 0
        taken = (
            contact & BEHIND_FIRM != 0
            and units.replans[row] >= FRUITLESS
            and apart < units.radius[row] + 0.6
        )
        crowded_out = taken or (contact & (BEHIND_IDLE | BEHIND_FIRM) != 0 and stuck > SETTLE)
        if (apart < ON_THE_SPOT and stuck > 0.05) or (
            free and in_group and crowded_out and apart < TETHER
        ):
            end_move(units, row, ARRIVED)
            return False
        if taken:
            end_move(units, row, BLOCKED)
            return False
    elif free:
        radius = units.radius[row]
        looks_ahead = units.plan[row] != 0 and not units.detour[row]
        skips = apart < (0.5 if looks_ahead else 1.5) * radius + 0.01 and (
            stuck > 0.05 or contact & TOUCHING != 0
        )
        skips |= (
            not units.plan[row]
            and contact & BEHIND_FIRM != 0
            and stuck > RETHINK
            and apart < radius + 1
        )
        if looks_ahead and apart < 3 and phase_of(row, step) & 7 == 0:
            # Pushed past a corner, it need not go back to it.
            next_x, next_y = points[onward, 0] - shift, points[onward, 1] - shift
            to_corner, floor = trace_line(nodes, 0.0, here, to_x, to_y)
            by_corner, next_floor = trace_line(nodes, 0.0, (to_x, to_y, floor), next_x, next_y)
            direct = line_cost(nodes, 0.8 * (radius - shift), here, (next_x, next_y, next_floor))
            skips |= direct < min(to_corner + by_corner, 1e9)
        if skips:
            next_waypoint(units, row, points)
            units.passed[row] -= 1  # it was not really there
            return False
    in_crowd = contact & (QUEUED | BEHIND_IDLE | OUTRANKED | CLEARING) != 0 or units.yields[row]
    in_crowd |= units.stalled[row] > GRACE and not contact & BEHIND_FIRM
    if stuck > (PATIENCE_IN_CROWD if in_crowd else PATIENCE) or units.replans[row] > MAX_REPLANS:
        _give_up(units, row)
    elif units.plan[row] == PLANNED and phase_of(row, step) & 15 == 0:
        column, line = node_at(nodes.links, x, y)
        if stuck > RETHINK and (contact & BEHIND_FIRM or not in_crowd):
            if phase_of(row, step) & 31 and units.replans[row]:
                return False
            units.replans[row] += 1
        elif (
            nodes.links[here[2], line, column] == ALL_STEPS
            or trace_line(nodes, 0.0, here, to_x, to_y)[0] < math.inf
        ):
            return False  # or else it has been pushed behind a wall
        units.plan[row] = PENDING
        return True
    return False
