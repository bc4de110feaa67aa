"""How a unit gets within reach of its foe: straight, round those in front, or by a path."""

import math

from isolume.core.kernels import Record, inlined, inner, whole
from isolume.core.schema import NONE
from isolume.maps.layers import FASTEST_GROUND
from isolume.sim.combat.attack_state import AttackColumns, Moment
from isolume.sim.combat.reach import flat_gap, line_of_fire, nearest_point, overhang
from isolume.sim.entities.columns import (
    FLOWING,
    PENDING,
    PLANNED,
    UNPLANNED,
    WAITING,
)
from isolume.sim.navigation.grid import Place, Stack, inset, nodes_of
from isolume.sim.navigation.lines import trace_line

STEER_SECONDS, RETRY_SECONDS, MAX_TRIES = 0.12, 0.5, 4
"""How often at most a unit aims anew; and how often, and how many times, it seeks a path."""
AIM_AFTER = 0.6
"""A unit aims anew after this share of the least time in which it could come within reach."""
SECOND_RANK, SIDESTEP_SECONDS = 1.0, 0.35
"""A unit that is held up within this many tiles of striking steps aside for this long."""
SECOND_RANK_AT_A_BUILDING, ROUND_SECONDS, ROUND_ANGLE = 3.0, 2.0, math.radians(100)
"""Held up within this many tiles of a building, it makes for another side, for at least so long."""
LEEWAY = 0.3
"""The most tiles that a unit goes on for, once it is in range."""


@inlined
def top_speed(units: AttackColumns, row: int, now: Moment) -> float:
    """Return the most tiles that a unit goes in a second on plain ground."""
    return float(units.speed[row] / now.pixels if units.in_pixels[row] else units.speed[row])


@inlined
def seconds_to_meet(units: AttackColumns, row: int, other: int, ahead: float, now: Moment) -> float:
    """Return the least time in which two units can walk some tiles nearer to each other."""
    ground = FASTEST_GROUND if now.stack.cost.size else 1
    closing = top_speed(units, row, now) + top_speed(units, other, now)
    return max(ahead, 0.0) / (max(closing, 1e-6) * ground)


@inlined
def seconds_between_aims(to_meet: float) -> float:
    """Return how long a unit keeps its course. The way to a far foe changes more slowly."""
    return min(max(to_meet * AIM_AFTER, STEER_SECONDS), RETRY_SECONDS)


@inner
def close_in(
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
    if at_a_building and (is_held_up or units.tries[row] > 1):  # others have the nearest side
        _go_round(units, row, other, weapon.reach + 0.5, now)
        return
    if is_too_near and _is_bound_for(units, row, other, 0.0):  # it found no line of fire on the way
        _go_round(units, row, other, (weapon.least_range + weapon.reach) / 2, now)
        return
    if (
        units.footprint[other, 0] > 1
        and not is_too_near
        and _is_bound_for(units, row, other, weapon.reach)
    ):
        return  # or it would turn back, each time that the nearest side came into view
    floor = whole(units.floor[row if is_too_near else other])
    if is_too_near:
        way_x, way_y, ahead = -way_x, -way_y, 0.5
        retreat = weapon.least_range - gap + 1
        to_x, to_y = x + way_x * retreat, y + way_y * retreat
    elif ahead <= 0 or units.floor[row] != floor:  # in range, but with no line of fire
        ahead = length
    elif weapon.shoots:  # nor may it have one where it comes into range
        in_range = x + way_x * ahead, y + way_y * ahead, floor
        ahead = ahead if line_of_fire(units, row, in_range, other, weapon, now.shots) else length
    front = ahead if is_too_near else min(ahead + overhang(units, row), length)
    ends_on = _floor_ahead(units, row, way_x * front, way_y * front, now.stack)
    to_meet = seconds_to_meet(units, row, other, gap - weapon.reach, now)
    units.wake[row] = now.ticks + int(seconds_between_aims(to_meet) * now.rate)
    if ends_on == NONE or not (is_too_near or ends_on == floor):
        _take_a_path(units, row, (to_x, to_y, floor), gap, now)
        return
    last_seen = _on_map((to_x, to_y, floor), now)
    units.goal[row, 0], units.goal[row, 1], units.goal_floor[row] = last_seen
    if is_held_up and 0 < ahead < SECOND_RANK and not is_too_near:
        side = _side_of_drift(units, row, way_x, way_y)
        way_x, way_y = -way_y * side - way_x / 4, way_x * side - way_y / 4
        units.wake[row] = now.ticks + int(SIDESTEP_SECONDS * now.rate)
    units.order[row], units.plan[row], units.coast[row] = FLOWING, UNPLANNED, 0
    units.target[row, 0], units.target[row, 1], units.group[row] = way_x, way_y, 0
    units.stuck[row] = units.stalled[row] = units.tries[row] = 0  # it waits for its turn


@inlined
def brake(
    units: AttackColumns, row: int, other: int, gap: float, weapon: Record, now: Moment
) -> None:
    """Slow a unit that goes straight for its foe or away from it, so that it stops in range."""
    if units.order[row] != FLOWING or units.group[row]:
        return
    room = min((weapon.reach - weapon.least_range) / 2, LEEWAY)
    room += max(gap - weapon.reach, weapon.least_range - gap, 0.0)
    power = units.acceleration[row] / (now.pixels if units.in_pixels[row] else 1.0)
    way_x, way_y = units.target[row, 0], units.target[row, 1]  # whose length is the throttle
    throttle = math.sqrt(way_x * way_x + way_y * way_y) + 1e-9
    fleeing = (units.motion[other, 0] * way_x + units.motion[other, 1] * way_y) / throttle
    # It takes half of the room in a tick, as the foe may take the rest.
    allowed = min(room / 2 * now.rate, math.sqrt(power * room)) + max(fleeing, 0.0) * now.rate
    change = min(allowed / max(top_speed(units, row, now), 1e-6), 1.0) / throttle
    if abs(change - 1) > 0.05:
        units.target[row, 0], units.target[row, 1] = way_x * change, way_y * change
        units.coast[row] = 0


@inlined
def _is_bound_for(units: AttackColumns, row: int, other: int, reach: float) -> bool:
    """Return whether a unit is on a path that ends beside another."""
    gap_at_goal = flat_gap(units, row, units.goal[row, 0], units.goal[row, 1], other)
    is_routed = units.order[row] >= WAITING and units.plan[row] == PLANNED
    return bool(is_routed and gap_at_goal < reach + SECOND_RANK)


@inlined
def _side_of_drift(units: AttackColumns, row: int, way_x: float, way_y: float) -> int:
    """Return 1 if a unit is already slipping to the right of its way, and -1 if to the left.

    A side that was fixed for each unit would favour one of two armies that are mirror images.
    """
    to_right = way_x * units.motion[row, 1] - way_y * units.motion[row, 0]
    return 1 if to_right > 0 else -1 if to_right < 0 else 1 - 2 * (row & 1)


@inlined
def _floor_ahead(units: AttackColumns, row: int, by_x: float, by_y: float, stack: Stack) -> int:
    """Return the floor on which a straight move would end, or `NONE` if a unit cannot make it."""
    nodes = nodes_of(stack, stack.number[units.kind[row], units.team[row]])
    shift, floor = inset(units.movement_class[row]), whole(units.node_floor[row])
    x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
    cost, floor = trace_line(nodes, 0.0, (x, y, floor), x + by_x, y + by_y)
    _, rows, columns = nodes.links.shape
    on_map = 0 <= x + by_x <= columns and 0 <= y + by_y <= rows
    return floor if cost < math.inf and on_map and not units.directions[row] else NONE


@inlined
def _take_a_path(units: AttackColumns, row: int, goal: Place, gap: float, now: Moment) -> None:
    """Ask for a path, unless the one that a unit is on still ends near enough to the goal."""
    goal = _on_map(goal, now)
    is_routed = units.order[row] >= WAITING and (units.plan[row] != UNPLANNED or units.group[row])
    off_by = abs(goal[0] - units.goal[row, 0]) + abs(goal[1] - units.goal[row, 1])
    strayed = off_by > 0.5 + 0.2 * gap
    if not is_routed:
        units.order[row], units.stuck[row], units.coast[row] = WAITING, 0, 0
        units.tries[row] = 1 if strayed else units.tries[row] + 1
        units.wake[row] = now.ticks + int(RETRY_SECONDS * now.rate)
    if strayed or not is_routed:
        _ask_for_path(units, row, goal)


@inlined
def leads_out_of_sight(units: AttackColumns, row: int, reach: float, now: Moment) -> bool:
    """Return whether a unit's path would take it so far from its goal that it would turn back."""
    furthest, first = max(float(units.sight[row]), reach), units.waypoint[row]
    for waypoint in range(first, units.route_end[row] if units.plan[row] == PLANNED else first):
        x, y = now.waypoints[waypoint, 0], now.waypoints[waypoint, 1]
        if (units.goal[row, 0] - x) ** 2 + (units.goal[row, 1] - y) ** 2 > furthest * furthest:
            return True
    return bool(units.group[row])  # the search was so long that it was given a flow field


@inlined
def presses_on(units: AttackColumns, row: int, reach: float, now: Moment) -> bool:
    """Have a unit go on to where it last saw its foe, and return whether it does.

    A tree may be all that hides the foe. What has become of it since, fog must not tell.
    """
    if units.foe[row] == NONE or units.order[row] < WAITING or units.stuck[row] > RETRY_SECONDS:
        return False
    if units.plan[row] == UNPLANNED and not units.group[row]:  # a straight move has no end
        _ask_for_path(units, row, (units.goal[row, 0], units.goal[row, 1], units.goal_floor[row]))
    return bool(units.foe_is_ordered[row] or not leads_out_of_sight(units, row, reach, now))


@inlined
def _go_round(units: AttackColumns, row: int, other: int, gap: float, now: Moment) -> None:
    """Set off for a place on another side of a foe, at about some gap from it."""
    x, y = units.position[other, 0], units.position[other, 1]
    angle = math.atan2(units.position[row, 1] - y, units.position[row, 0] - x)
    angle += ROUND_ANGLE * (1 - 2 * (row & 1))
    way_x, way_y, away = math.cos(angle), math.sin(angle), units.radius[row] + gap
    half = max(units.footprint[other, 0], units.footprint[other, 1])
    x, y = nearest_point(units, other, x + way_x * half, y + way_y * half)
    goal = x + way_x * away, y + way_y * away, whole(units.floor[other])
    _ask_for_path(units, row, _on_map(goal, now))
    units.order[row], units.detour[row], units.coast[row] = WAITING, True, 0
    units.stuck[row] = units.stalled[row] = units.tries[row] = 0
    units.wake[row] = now.ticks + int(ROUND_SECONDS * now.rate)


@inlined
def _on_map(place: Place, now: Moment) -> Place:
    _, rows, columns = now.shots.top.shape
    return min(max(place[0], 0.0), columns), min(max(place[1], 0.0), rows), place[2]


@inlined
def _ask_for_path(units: AttackColumns, row: int, goal: Place) -> None:
    units.goal[row, 0], units.goal[row, 1], units.goal_floor[row] = goal
    units.plan[row], units.replans[row], units.group[row] = PENDING, 0, 0
    units.short[row] = units.detour[row] = False
