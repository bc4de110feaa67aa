"""Kernels that find each unit's own way to its goal, and notice when that way has changed."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions, Rows
from isolume.core.kernels import inlined, inner, kernel, lean, whole
from isolume.sim.entities.columns import JOSTLED, PENDING, PLANNED, STOPPING, WAITING
from isolume.sim.navigation.a_star import Query
from isolume.sim.navigation.areas import NOWHERE, Labels
from isolume.sim.navigation.grid import STEP_X, STEP_Y, Grid, Stack, inset, node_at
from isolume.sim.navigation.lines import line_cost, nearest_open
from isolume.sim.navigation.paths import find
from isolume.sim.navigation.reach import area_near, resting_place
from isolume.sim.navigation.scratch import NO_PATH, NO_ROOM, Scratch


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
    waypoint: Array
    route_end: Array


@kernel
def find_ends(units: PlanColumns, rows: Rows, grid: Grid, labels: Labels, on_tiles: bool) -> Array:
    """Return (n, 4): where each row's path starts and ends on its grid, or NaN if it has none.

    A row whose goal cannot be reached is marked as `short`, and goes as near as it can.
    """
    ends = np.full((len(rows), 4), np.nan)
    for index, row in enumerate(rows):
        shift = inset(units.movement_class[row])
        x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
        area = area_near(labels, x, y)
        if area == NOWHERE:
            continue
        column, line = node_at(grid.links, x, y)
        if not grid.open[line, column]:  # it is about to be put out of a wall
            x, y = nearest_open(grid.open, x, y)
        to_x, to_y = units.goal[row, 0] - shift, units.goal[row, 1] - shift
        if on_tiles:
            to_column, to_line = node_at(grid.links, to_x, to_y)
            to_x, to_y = to_column + 0.5, to_line + 0.5
        radius = units.radius[row] - shift
        end_x, end_y, reached = resting_place(labels, grid.links, area, radius, (x, y), to_x, to_y)
        if on_tiles:  # it may have been moved to the nearest place that can be reached
            end_x, end_y = int(end_x) + 0.5, int(end_y) + 0.5
        units.short[row] |= not reached
        ends[index, 0], ends[index, 1], ends[index, 2], ends[index, 3] = x, y, end_x, end_y
    return ends


@inner
def _clear_of_bodies(grid: Grid, x: float, y: float) -> tuple[float, float]:
    """Return a point or, if a body has closed its node, the middle of the nearest open one."""
    column, line = node_at(grid.links, x, y)
    found_x, found_y, least = x, y, math.inf
    for step in range(0 if grid.open[line, column] else 8):
        to_x, to_y = column + STEP_X[step] + 0.5, line + STEP_Y[step] + 0.5
        far = math.hypot(to_x - x, to_y - y)
        if grid.links[line, column] >> step & 1 and far < least:
            found_x, found_y, least = to_x, to_y, far
    return found_x, found_y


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

    Returns their waypoints, how many each row has (or why it has none), and the work done.
    """
    points, counts = np.empty((2 * len(rows) + 64, 2)), np.empty(len(rows), np.int64)
    done = used = work = 0
    while done < len(counts) and work < budget:
        row, shift = rows[done], inset(units.movement_class[rows[done]])
        given_start, given_goal = (ends[done, 0], ends[done, 1]), (ends[done, 2], ends[done, 3])
        count, spent, first, last = whole(NO_PATH), 1, False, False
        if not math.isnan(given_start[0]):
            start = _clear_of_bodies(grid, *given_start)
            goal = _clear_of_bodies(grid, *given_goal)
            radius, first, last = (
                units.radius[row] - shift,
                start != given_start,
                goal != given_goal,
            )
            count, spent = find(grid, scratch, start, goal, radius, smooth, jumps, query)
            # A unit between two tiles first goes to the middle of its own.
            first |= not smooth and (
                count == 1 or not _is_on_first_leg(scratch.points, count, *start)
            )
        if count == NO_ROOM:
            break
        if used + count + 1 > len(points):
            points = np.concatenate((points, np.empty((len(points) + count, 2))))
        before = used
        for index in range(count - 2 + first if count > 0 else -1, -1, -1):
            points[used, 0] = scratch.points[index, 0] + shift
            points[used, 1] = scratch.points[index, 1] + shift
            used += 1
        if count > 0 and last:
            points[used, 0], points[used, 1], used = (
                given_goal[0] + shift,
                given_goal[1] + shift,
                used + 1,
            )
        counts[done] = used - before if count > 0 else count
        done, work = done + 1, work + spent + 1 + 20 * units.short[row]
    return points[:used], counts[:done], work


@inlined
def _is_on_first_leg(points: Positions, count: int, x: float, y: float) -> bool:
    if count < 2:
        return False
    by_x, by_y = (
        points[count - 2, 0] - points[count - 1, 0],
        points[count - 2, 1] - points[count - 1, 1],
    )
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
    for row in range(len(units.id)):
        x, y = units.position[row, 0], units.position[row, 1]
        if units.order[row] <= STOPPING:
            if left <= x <= right and top <= y <= bottom and units.radius[row] > 0 <= units.id[row]:
                units.order[row] = JOSTLED
        elif units.plan[row] == PLANNED:
            grid, shift = (
                stack.number[units.kind[row], units.team[row]],
                inset(units.movement_class[row]),
            )
            links, cost, to_box, remaining = (
                stack.links[grid],
                stack.cost[grid],
                _distance_to(box, x, y),
                0.0,
            )
            from_x, from_y = x, y
            for waypoint in range(units.waypoint[row], units.route_end[row]):
                to_x, to_y = points[waypoint, 0], points[waypoint, 1]
                crosses = min(x, to_x) <= right and max(x, to_x) >= left
                if crosses and min(y, to_y) <= bottom and max(y, to_y) >= top:
                    remaining += line_cost(
                        links, cost, 0.0, x - shift, y - shift, to_x - shift, to_y - shift
                    )
                else:
                    remaining += math.hypot(to_x - x, to_y - y)
                x, y = to_x, to_y
            best = max(to_box + _distance_to(box, x, y), math.hypot(x - from_x, y - from_y))
            if remaining == math.inf:
                units.order[row], units.plan[row], units.coast[row] = WAITING, PENDING, 0
            elif best / speedup + 1 < remaining:
                units.plan[row] = PENDING


@inlined
def _distance_to(box: tuple[int, int, int, int], x: float, y: float) -> float:
    return math.hypot(max(box[0] - x, x - box[2], 0.0), max(box[1] - y, y - box[3], 0.0))
