"""Kernels that find each unit's own way to its goal, and notice when that way has closed."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import kernel, lean, whole
from isolume.sim.entities.columns import JOSTLED, PENDING, PLANNED, STOPPING, WAITING
from isolume.sim.navigation.areas import NOWHERE, Labels
from isolume.sim.navigation.grid import Grid, Stack, inset, node_at
from isolume.sim.navigation.jump_point import OVER_BUDGET, Scratch, find
from isolume.sim.navigation.lines import line_cost, nearest_footing
from isolume.sim.navigation.reach import area_near, resting_place

LONGEST_SEARCH = 20_000
"""Nodes. A longer search is done as a flow field, which can be spread over ticks."""


class PlanColumns(NamedTuple):
    id: Array
    position: Array
    radius: Array
    movement_class: Array
    order: Array
    coast: Array
    goal: Array
    plan: Array
    short: Array
    waypoint: Array
    route_end: Array


@kernel
def plan_routes(
    units: PlanColumns, rows: Array, grid: Grid, labels: Labels, scratch: Scratch, budget: int
) -> tuple[Array, Array, int]:
    """Search for as many rows of one movement class as the budget allows.

    Returns their waypoints, how many each row has (or why it has none), and the work done.
    """
    points = np.empty((budget + 2 * LONGEST_SEARCH, 2))  # each point has cost some work
    counts = np.empty(len(rows), np.int64)
    done = used = work = 0
    while done < len(counts) and work < budget:
        row = rows[done]
        shift = inset(units.movement_class[row])
        x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
        to_x, to_y = units.goal[row, 0] - shift, units.goal[row, 1] - shift
        area, radius, count, spent = area_near(labels, x, y), units.radius[row] - shift, -1, 1
        if area != NOWHERE:
            column, line = node_at(grid.links, x, y)
            if not grid.cost[line, column]:  # it is about to be put out of a wall
                x, y = nearest_footing(grid.cost, x, y)
            to_x, to_y, reached = resting_place(
                labels, grid.links, area, radius, (x, y), to_x, to_y
            )
            units.short[row] |= not reached
            longest = whole(LONGEST_SEARCH)
            count, spent = find(grid, scratch, x, y, to_x, to_y, radius, whole(1) > 0, longest)
            spent += 0 if reached else 20
        if count == OVER_BUDGET:
            units.goal[row, 0], units.goal[row, 1] = to_x + shift, to_y + shift
        for index in range(count - 2, -1, -1):
            points[used, 0] = scratch.points[index, 0] + shift
            points[used, 1] = scratch.points[index, 1] + shift
            used += 1
        counts[done] = count - 1 if count > 0 else count
        done, work = done + 1, work + spent + 1
    return points[:used], counts[:done], work


@lean
def recheck(
    units: PlanColumns, stack: Stack, points: Array, box: tuple[int, int, int, int]
) -> None:
    """The map has changed in a box: wake the bodies there, and stop those whose way is now shut."""
    left, top, right, bottom = box
    for row in range(len(units.id)):
        x, y = units.position[row, 0], units.position[row, 1]
        if units.order[row] <= STOPPING:
            if left <= x <= right and top <= y <= bottom and units.radius[row] > 0 <= units.id[row]:
                units.order[row] = JOSTLED
        elif units.plan[row] == PLANNED:
            grid, shift = stack.number[units.movement_class[row]], inset(units.movement_class[row])
            for waypoint in range(units.waypoint[row], units.route_end[row]):
                to_x, to_y = points[waypoint, 0], points[waypoint, 1]
                if (
                    min(x, to_x) <= right
                    and max(x, to_x) >= left
                    and min(y, to_y) <= bottom
                    and max(y, to_y) >= top
                    and math.isinf(
                        line_cost(
                            stack.links[grid],
                            stack.cost[grid],
                            0.0,
                            x - shift,
                            y - shift,
                            to_x - shift,
                            to_y - shift,
                        )
                    )
                ):
                    units.order[row], units.plan[row], units.coast[row] = WAITING, PENDING, 0
                    break
                x, y = to_x, to_y
