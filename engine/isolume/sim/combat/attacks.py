"""One tick of every attack: closing in, winding up and striking.

Nobody moves or is hurt in here, so no unit gains by its place in the table.
"""

import math
from typing import NamedTuple

from isolume.core.arrays import Array
from isolume.core.kernels import Record, inlined, inner, lean, whole
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK
from isolume.sim.combat.arsenal import Arsenal
from isolume.sim.combat.reach import flat_gap, line_of_fire, nearest_point
from isolume.sim.combat.targeting import damage_to, is_doomed
from isolume.sim.entities.columns import (
    CHASE,
    FIGHT,
    FLOWING,
    JOSTLED,
    NEVER,
    NO_TASK,
    PENDING,
    STOPPING,
    UNPLANNED,
    WAITING,
)
from isolume.sim.navigation.grid import Place, Stack, inset, nodes_of
from isolume.sim.navigation.lines import trace_line
from isolume.sim.visibility.solids import Solids

FOLLOW_THROUGH = 0.6
"""Tiles by which a target may have left the reach of a blow that was begun, and still be struck."""
STEER_SECONDS, RETRY_SECONDS, MAX_TRIES = 0.12, 0.5, 4
"""How often a unit that closes in aims anew; and how often, and how many times, it seeks a path."""
FASTEST_APPROACH = 16
"""Tiles a second. A unit that closes in tests its reach often enough for this speed."""
SECOND_RANK, SIDESTEP_SECONDS = 1.0, 0.35
"""A unit that is held up within this many tiles of striking steps aside for this long."""
SECOND_RANK_AT_A_BUILDING, ROUND_SECONDS, ROUND_ANGLE = 3.0, 2.0, math.radians(100)
"""Held up within this many tiles of a building, it walks this long toward another of its sides."""
# What `advance` lists.
BLOWS, LINES, SEEKERS, GIVERS_UP = range(4)


class AttackColumns(NamedTuple):
    """The columns that attacks read and write. `stun` and `animation_clock` may be empty."""

    id: Array
    position: Array
    floor: Array
    node_floor: Array
    heading: Array
    turn_rate: Array
    radius: Array
    footprint: Array
    movement_class: Array
    directions: Array
    simple: Array
    kind: Array
    team: Array
    health: Array
    eye_height: Array
    seen_by: Array
    stun: Array
    order: Array
    coast: Array
    aim: Array
    target: Array
    stuck: Array
    stalled: Array
    plan: Array
    goal: Array
    goal_floor: Array
    short: Array
    replans: Array
    detour: Array
    group: Array
    climbing: Array
    task: Array
    wake: Array
    tries: Array
    fights: Array
    foe: Array
    foe_is_ordered: Array
    think_at: Array
    scan_turn: Array
    ready_at: Array
    blow_at: Array
    swing_end: Array
    incoming: Array
    has_cover: Array
    clip: Array
    clip_start: Array
    idle_clip: Array
    animation_clock: Array


class Moment(NamedTuple):
    """What is the same for all attacks in a tick."""

    ticks: int
    rate: float
    turn: int
    """Units whose `scan_turn` is this look for a target now."""
    stack: Stack
    shots: Solids
    blind_to: Array


@inlined
def _list(lists: Array, counts: Array, which: int, value: int) -> None:
    lists[which, counts[which]] = value
    counts[which] += 1


@inlined
def _is_alert(units: AttackColumns, row: int) -> bool:
    """Return whether a unit's orders let it pick a target."""
    task, is_still = units.task[row], units.order[row] < WAITING and not units.group[row]
    if task == FIGHT:
        return not units.foe_is_ordered[row] and units.blow_at[row] == NEVER and not is_still
    if units.foe[row] != NONE:
        return False
    return bool(is_still or units.fights[row] or (task != NO_TASK and task != CHASE))


@lean
def advance(
    units: AttackColumns, arsenal: Arsenal, now: Moment, lists: Array, counts: Array
) -> bool:
    """Take each attack that is due a step further. Returns whether any unit now wants a path.

    It fills the rows of `lists`, and their `counts`: who strikes in this tick and along which
    line, who needs a target, and who cannot get at the one that it was told to attack.
    """
    wants_path = False
    for row in range(len(units.id)):
        seeks = False
        if units.think_at[row] <= now.ticks:
            seeks = _think(units, row, arsenal, now, lists, counts)
            wants_path |= units.plan[row] == PENDING
        if units.scan_turn[row] == now.turn and not seeks:
            seeks = units.id[row] >= 0 and not units.climbing[row] and _is_alert(units, row)
        if seeks:
            _list(lists, counts, SEEKERS, row)
    return wants_path


@inlined
def _living_foe(units: AttackColumns, row: int, blind_to: Array) -> int:
    """Return the row of a unit's foe, or `NONE` if that is dead, gone or out of sight."""
    other = units.foe[row] & ROW_MASK
    if other >= len(units.id) or units.id[other] != units.foe[row] or units.health[other] <= 0:
        return NONE
    team = units.team[row]
    is_hidden = blind_to[team] >> units.team[other] & ~units.seen_by[other] >> team & 1
    return NONE if is_hidden and not units.footprint[other, 0] else other


@inner
def _think(
    units: AttackColumns, row: int, arsenal: Arsenal, now: Moment, lists: Array, counts: Array
) -> bool:
    """Act for one unit, and set when it next needs to. Returns whether it needs a new target."""
    weapon, ticks = arsenal.kinds[units.kind[row]], now.ticks
    other = _living_foe(units, row, now.blind_to) if units.id[row] >= 0 else NONE
    is_moving = units.order[row] >= WAITING
    if is_moving and units.task[row] != FIGHT:  # it struck from where it stood, and has left
        other = NONE
    is_stunned = len(units.stun) > 0 and units.stun[row] > 0
    if units.blow_at[row] != NEVER and (other == NONE or is_stunned):
        units.blow_at[row], units.ready_at[row] = NEVER, ticks  # it never fell, and costs no time
    if units.swing_end[row] <= ticks or is_moving:
        _end_swing(units, row, arsenal)
    units.think_at[row] = units.swing_end[row]
    if other == NONE:
        had_foe, units.foe[row] = units.foe[row] != NONE, NONE
        return bool(units.id[row] >= 0 and (had_foe or units.task[row] == FIGHT))

    here = units.position[row, 0], units.position[row, 1], whole(units.floor[row])
    gap, wait, seeks = flat_gap(units, row, here[0], here[1], other), 1, False
    in_range = (gap >= weapon.least_range or not weapon.least_range) and gap <= weapon.reach
    if units.blow_at[row] != NEVER or is_stunned or units.climbing[row]:
        wait = 1
    elif in_range and line_of_fire(units, row, here, other, weapon, now.shots):
        _stand(units, row, other)
        if units.ready_at[row] > ticks + 1e-6:
            wait = math.ceil(units.ready_at[row] - ticks - 1e-6)
        elif is_doomed(units, other):
            seeks, wait = not units.foe_is_ordered[row], 1 + 3 * units.foe_is_ordered[row]
        else:
            _begin_swing(units, row, other, arsenal, now)
    elif units.task[row] != FIGHT:
        seeks = True
    elif units.tries[row] > MAX_TRIES or units.footprint[row, 0]:
        seeks, units.tries[row] = not units.foe_is_ordered[row], 0
        if not seeks:
            _list(lists, counts, GIVERS_UP, row)
    else:
        _end_swing(units, row, arsenal)
        _close_in(units, row, other, gap, weapon, now)
        seconds_to_meet = max(gap - weapon.reach, 0.0) / FASTEST_APPROACH
        wait = int(min(seconds_to_meet, STEER_SECONDS) * now.rate) + 1

    if units.blow_at[row] <= ticks:
        units.blow_at[row] = NEVER
        line = line_of_fire(units, row, here, other, weapon, now.shots)
        if not weapon.shoots:  # a shot stays on its way
            units.incoming[other] -= damage_to(arsenal, units.kind[row], units.kind[other])
        if weapon.shoots or (line and gap <= weapon.reach + FOLLOW_THROUGH):
            _list(lists, counts, BLOWS, row)
            _list(lists, counts, LINES, line)
    due = ticks + wait if units.blow_at[row] == NEVER else units.blow_at[row]
    units.think_at[row] = min(due, units.swing_end[row])
    return seeks


@inlined
def _stand(units: AttackColumns, row: int, other: int) -> None:
    """Stop, and face a foe."""
    if units.order[row] >= WAITING:
        units.order[row] = STOPPING if units.simple[row] else JOSTLED
        units.plan[row], units.coast[row], units.tries[row], units.wake[row] = UNPLANNED, 0, 0, 0
        units.aim[row, 0] = units.aim[row, 1] = units.stuck[row] = units.stalled[row] = 0
    if units.turn_rate[row] == math.inf and not units.footprint[row, 0]:
        x, y = units.position[row, 0], units.position[row, 1]
        to_x, to_y = nearest_point(units, other, x, y)
        units.heading[row] = math.atan2(to_y - y, to_x - x) % math.tau


@inlined
def _begin_swing(units: AttackColumns, row: int, other: int, arsenal: Arsenal, now: Moment) -> None:
    """Start an attack, with its animation placed so that the cue shows as the blow lands."""
    weapon, ticks = arsenal.kinds[units.kind[row]], now.ticks
    swing = arsenal.swings[weapon.style, units.idle_clip[row]]
    wind_up = swing.blow * now.rate if math.isnan(weapon.wind_up) else weapon.wind_up
    units.blow_at[row] = ticks + min(math.ceil(wind_up - 1e-4), int(weapon.cooldown) - 1)
    began = units.ready_at[row] if ticks - units.ready_at[row] < 1 else ticks  # keeps the fraction
    units.ready_at[row] = began + weapon.cooldown
    units.incoming[other] += damage_to(arsenal, units.kind[row], units.kind[other])
    if swing.clip != NONE:
        seconds = units.blow_at[row] / now.rate
        if len(units.animation_clock):
            seconds = units.animation_clock[row, 0] + units.animation_clock[row, 1] * seconds
        units.clip[row], units.clip_start[row] = swing.clip, seconds - swing.blow
        recovery = math.ceil((swing.length - swing.blow) * now.rate)
        units.swing_end[row] = units.blow_at[row] + recovery


@inlined
def _end_swing(units: AttackColumns, row: int, arsenal: Arsenal) -> None:
    style = arsenal.kinds[units.kind[row]].style
    if (
        units.swing_end[row] != NEVER
        and units.clip[row] == arsenal.swings[style, units.idle_clip[row]].clip
    ):
        units.clip[row] = NONE
    units.swing_end[row] = NEVER


@inner
def _close_in(
    units: AttackColumns, row: int, other: int, gap: float, weapon: Record, now: Moment
) -> None:
    """Go straight for a foe if nothing is in the way, and ask for a path if something is."""
    if now.ticks < units.wake[row]:
        return
    x, y = units.position[row, 0], units.position[row, 1]
    to_x, to_y = nearest_point(units, other, x, y)
    length = math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2) + 1e-9
    way_x, way_y, ahead = (to_x - x) / length, (to_y - y) / length, gap - weapon.reach
    is_too_near = weapon.least_range > 0 and gap < weapon.least_range
    is_held_up = units.stuck[row] > STEER_SECONDS / 2
    at_a_building = units.footprint[other, 0] > 1 and 0 < ahead < SECOND_RANK_AT_A_BUILDING
    if at_a_building and (is_held_up or units.tries[row] > 1):
        _go_round(units, row, other, weapon, now)
        return
    floor = whole(units.floor[row if is_too_near else other])
    if is_too_near:
        way_x, way_y, ahead = -way_x, -way_y, 0.5
        retreat = weapon.least_range - gap + 1
        to_x, to_y = x + way_x * retreat, y + way_y * retreat
    elif ahead <= 0 or units.floor[row] != floor:  # in range, but with no line of fire
        ahead = length
    ends_on = _floor_ahead(units, row, way_x * ahead, way_y * ahead, now.stack)
    units.wake[row] = now.ticks + int(STEER_SECONDS * now.rate)
    if ends_on == NONE or not (is_too_near or ends_on == floor):
        _take_a_path(units, row, (to_x, to_y, floor), gap, now)
        return
    if is_held_up and 0 < ahead < SECOND_RANK and not is_too_near:
        side = 1 - 2 * (row & 1)  # it goes round those in front, always the same way
        way_x, way_y = -way_y * side - way_x / 4, way_x * side - way_y / 4
        units.wake[row] = now.ticks + int(SIDESTEP_SECONDS * now.rate)
    units.order[row], units.plan[row], units.coast[row] = FLOWING, UNPLANNED, 0
    units.target[row, 0], units.target[row, 1] = way_x, way_y
    units.stuck[row] = units.stalled[row] = units.tries[row] = 0  # it waits for its turn


@inlined
def _floor_ahead(units: AttackColumns, row: int, by_x: float, by_y: float, stack: Stack) -> int:
    """Return the floor on which a straight move would end, or `NONE` if a unit cannot make it."""
    nodes = nodes_of(stack, stack.number[units.kind[row], units.team[row]])
    shift, floor = inset(units.movement_class[row]), whole(units.node_floor[row])
    x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
    cost, floor = trace_line(nodes, 0.0, (x, y, floor), x + by_x, y + by_y)
    return floor if cost < math.inf and not units.directions[row] else NONE


@inlined
def _take_a_path(units: AttackColumns, row: int, goal: Place, gap: float, now: Moment) -> None:
    """Ask for a path, unless the one that a unit is on still ends near enough to the goal."""
    is_routed = units.order[row] >= WAITING and units.plan[row] != UNPLANNED
    off_by = abs(goal[0] - units.goal[row, 0]) + abs(goal[1] - units.goal[row, 1])
    strayed = off_by > 0.5 + 0.2 * gap
    if not is_routed:
        units.order[row], units.stuck[row], units.coast[row] = WAITING, 0, 0
        units.tries[row] = 1 if strayed else units.tries[row] + 1
        units.wake[row] = now.ticks + int(RETRY_SECONDS * now.rate)
    if strayed or not is_routed:
        _ask_for_path(units, row, goal, now)


@inlined
def _go_round(units: AttackColumns, row: int, other: int, weapon: Record, now: Moment) -> None:
    """Set off for another side of a building, as others have taken the nearest."""
    x, y = units.position[other, 0], units.position[other, 1]
    angle = math.atan2(units.position[row, 1] - y, units.position[row, 0] - x)
    angle += ROUND_ANGLE * (1 - 2 * (row & 1))
    way_x, way_y, away = math.cos(angle), math.sin(angle), units.radius[row] + weapon.reach + 0.5
    half = max(units.footprint[other, 0], units.footprint[other, 1])
    x, y = nearest_point(units, other, x + way_x * half, y + way_y * half)
    _ask_for_path(units, row, (x + way_x * away, y + way_y * away, whole(units.floor[other])), now)
    units.order[row], units.detour[row], units.coast[row] = WAITING, True, 0
    units.stuck[row] = units.stalled[row] = units.tries[row] = 0
    units.wake[row] = now.ticks + int(ROUND_SECONDS * now.rate)


@inlined
def _ask_for_path(units: AttackColumns, row: int, goal: Place, now: Moment) -> None:
    _, rows, columns = now.shots.top.shape
    units.goal[row, 0] = min(max(goal[0], 0.0), columns)
    units.goal[row, 1] = min(max(goal[1], 0.0), rows)
    units.goal_floor[row] = goal[2]
    units.plan[row], units.replans[row] = PENDING, 0
    units.short[row] = units.detour[row] = False
