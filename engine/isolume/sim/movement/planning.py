"""Kernels that find each unit's own way to its goal, and notice when that way has changed."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions, Rows
from isolume.core.kernels import inlined, inner, kernel, lean, unsigned, whole
from isolume.sim.entities.columns import JOSTLED, PENDING, PLANNED, STOPPING, WAITING
from isolume.sim.navigation.a_star import Query
from isolume.sim.navigation.areas import NOWHERE, Labels
from isolume.sim.navigation.grid import (
    Grid,
    Nodes,
    Place,
    Stack,
    inset,
    ladders_from,
    neighbour,
    node_at,
    node_under,
    nodes_of,
    pack_node,
    place_at,
    set_place,
)
from isolume.sim.navigation.lines import floor_after, nearest_open, trace_line
from isolume.sim.navigation.paths import find
from isolume.sim.navigation.reach import area_near, resting_place
from isolume.sim.navigation.scratch import NO_PATH, NO_ROOM, SECTION, Scratch


class PlanColumns(NamedTuple):
    """The columns that planning reads and writes."""

    id: Array
    position: Array
    radius: Array
    kind: Array
    team: Array
    movement_class: Array
    order: Array
    coast: Array
    goal: Array
    plan: Array
    short: Array
    replans: Array
    waypoint: Array
    route_end: Array
    node_floor: Array
    goal_floor: Array
    route_floor: Array
    link: Array


@kernel
def find_ends(units: PlanColumns, rows: Rows, grid: Grid, labels: Labels, on_tiles: bool) -> Array:
    """Return (n, 2, 3): where each row's path starts and ends on its grid, or NaN if it has none.

    A row whose goal cannot be reached is marked as `short`, and goes as near as it can.
    """
    ends, nodes = np.full((len(rows), 2, 3), np.nan), grid.nodes
    for index, row in enumerate(rows):
        shift, floor = inset(units.movement_class[row]), whole(units.node_floor[row])
        start = units.position[row, 0] - shift, units.position[row, 1] - shift, floor
        area = area_near(labels, start)
        if area == NOWHERE:
            continue
        column, line, _ = node_under(nodes.links, start)
        if not nodes.open[floor, line, column]:  # it is about to be put out of a wall
            start = nearest_open(nodes.open, start)
        to_x, to_y = units.goal[row, 0] - shift, units.goal[row, 1] - shift
        if on_tiles:
            to_column, to_line = node_at(nodes.links, to_x, to_y)
            to_x, to_y = to_column + 0.5, to_line + 0.5
        goal, radius = (to_x, to_y, whole(units.goal_floor[row])), units.radius[row] - shift
        end, reached = resting_place(labels, nodes, area, radius, start, goal)
        if on_tiles:  # it may have been moved to the nearest place that can be reached
            end = int(end[0]) + 0.5, int(end[1]) + 0.5, end[2]
        units.short[row] |= not reached
        set_place(ends[index], 0, start)
        set_place(ends[index], 1, end)
    return ends


@inner
def _clear_of_bodies(nodes: Nodes, place: Place, other_end: Place, backs_out: bool) -> Place:
    """Return a place or, if a body has closed its node, the middle of the nearest open one.

    Of those that are equally near, it is the one toward the other end of the path. A unit that
    `backs_out` from between bodies takes one on the far side.
    """
    (column, line, floor), found, least = node_under(nodes.links, place), place, math.inf
    for step in range(0 if nodes.open[floor, line, column] else 8):
        x, y, to_floor = neighbour(nodes, column, line, floor, step)
        far = math.hypot(x + 0.5 - place[0], y + 0.5 - place[1])
        far += (-1.0 if backs_out else 1e-3) * math.hypot(
            x + 0.5 - other_end[0], y + 0.5 - other_end[1]
        )
        if nodes.links[floor, line, column] >> step & 1 and far < least:
            found, least = (x + 0.5, y + 0.5, to_floor), far
    return found


@inlined
def _first_ladder(grid: Grid, points: Array, count: int) -> tuple[int, int]:
    """Return the index of the point at which a path takes a ladder, and its `link`, or (0, 0)."""
    index = count - 1
    while index and points[index - 1, SECTION] == points[index, SECTION]:
        index -= 1
    link, least = 0, math.inf
    if index:
        end = pack_node(*node_under(grid.mixed, place_at(points, index - 1)))
        for each in range(*ladders_from(grid, *node_under(grid.mixed, place_at(points, index)))):
            if grid.ladders[each].end == end and grid.ladders[each].cost < least:
                link, least = whole(grid.ladders[each].link), float(grid.ladders[each].cost)
    return index, link


@kernel
def plan_routes(
    units: PlanColumns,
    rows: Rows,
    ends: Array,
    grid: Grid,
    scratch: Scratch,
    smooth: bool,
    jumps: bool,
    query: Query,
    budget: int,
) -> tuple[Positions, Array, int]:
    """Search for as many rows of one grid as the budget allows, or until there is `NO_ROOM`.

    Returns their waypoints, how many each row has (or why it has none), and the work done. A route
    ends at the first ladder, and the unit plans again at the ladder's other end.
    """
    points, counts = np.empty((2 * len(rows) + 64, 2)), np.empty(len(rows), np.int64)
    done = used = work = 0
    while done < len(counts) and work < budget:
        row, shift = rows[done], inset(units.movement_class[rows[done]])
        count, spent, before = whole(NO_PATH), 1, used
        if not math.isnan(ends[done, 0, 0]):
            given_start, given_goal = place_at(ends[done], 0), place_at(ends[done], 1)
            backs_out = smooth and units.replans[row] > 0 and units.replans[row] % 3 == 0
            start = _clear_of_bodies(grid.nodes, given_start, given_goal, backs_out)
            goal = _clear_of_bodies(grid.nodes, given_goal, given_start, False)
            radius = units.radius[row] - shift
            count, spent = find(grid, scratch, start, goal, radius, smooth, jumps, query)
            if count == NO_ROOM:
                break
            if count > 0:
                path = scratch.points
                if used + count + 1 > len(points):
                    points = np.concatenate((points, np.empty((len(points) + count, 2))))
                last, link = _first_ladder(grid, path, count)
                # A unit between two tiles first goes to the middle of its own.
                off_line = not (smooth or _is_on_first_leg(path, count, start[0], start[1]))
                first = start != given_start or off_line or last == count - 1
                for index in range(count - 2 + first, last - 1, -1):
                    points[used, 0] = path[index, 0] + shift
                    points[used, 1] = path[index, 1] + shift
                    used += 1
                if goal != given_goal and not link:
                    points[used, 0], points[used, 1] = given_goal[0] + shift, given_goal[1] + shift
                    used += 1
                units.link[row] = link
                units.route_floor[row] = whole(path[last, 2]) if link else given_goal[2]
        counts[done] = used - before if count > 0 else count
        done, work = done + 1, work + spent + 1 + 20 * units.short[row]
    return points[:used], counts[:done], work


@inlined
def _is_on_first_leg(points: Positions, count: int, x: float, y: float) -> bool:
    if count < 2:
        return False
    by_x = points[count - 2, 0] - points[count - 1, 0]
    by_y = points[count - 2, 1] - points[count - 1, 1]
    return bool(abs((x - points[count - 1, 0]) * by_y - (y - points[count - 1, 1]) * by_x) < 1e-6)


@lean
def recheck(
    units: PlanColumns, stack: Stack, points: Array, box: tuple[int, int, int, int], speedup: float
) -> None:
    """Act on a change to the map within a box. `speedup` is the most that any ground gives.

    Bodies there wake, and units whose way is shut stop for another. Those for which a quicker way
    could lead through the box look for it as they go.
    """
    left, top, right, bottom = box
    for row in range(unsigned(len(units.id))):
        x, y = units.position[row, 0], units.position[row, 1]
        if units.order[row] <= STOPPING:
            if left <= x <= right and top <= y <= bottom and units.radius[row] > 0 <= units.id[row]:
                units.order[row] = JOSTLED
        elif units.plan[row] == PLANNED:
            nodes = nodes_of(stack, stack.number[units.kind[row], units.team[row]])
            shift, floor = inset(units.movement_class[row]), whole(units.node_floor[row])
            from_x, from_y, to_box, remaining = x, y, _distance_to(box, x, y), 0.0
            for waypoint in range(units.waypoint[row], units.route_end[row]):
                to_x, to_y = points[waypoint, 0], points[waypoint, 1]
                start = (x - shift, y - shift, floor)
                crosses = min(x, to_x) <= right and max(x, to_x) >= left
                if crosses and min(y, to_y) <= bottom and max(y, to_y) >= top:
                    cost, floor = trace_line(nodes, 0.0, start, to_x - shift, to_y - shift)
                    remaining += cost
                else:
                    floor = floor_after(nodes, start, to_x - shift, to_y - shift)
                    remaining += math.hypot(to_x - x, to_y - y)
                x, y = to_x, to_y
            best = max(to_box + _distance_to(box, x, y), math.hypot(x - from_x, y - from_y))
            if remaining == math.inf or floor != units.route_floor[row]:
                units.order[row], units.plan[row], units.coast[row] = WAITING, PENDING, 0
            elif best / speedup + 1 < remaining or units.link[row]:
                units.plan[row] = PENDING


@inlined
def _distance_to(box: tuple[int, int, int, int], x: float, y: float) -> float:
    return math.hypot(max(box[0] - x, x - box[2], 0.0), max(box[1] - y, y - box[3], 0.0))
