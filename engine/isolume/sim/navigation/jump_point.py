"""Shortest paths by jump point search.

Of all equally short paths it follows only the one that takes its diagonal steps first, so it can
jump along a straight line to the next place where that path could turn. A jump reads 64 nodes at
a time from `Grid.stops`. Where costs are mixed it takes single steps, as plain A* does.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from isolume.core.kernels import inlined, inner, whole
from isolume.sim.navigation.grid import (
    ALL_STEPS,
    DIAGONAL,
    STEP_X,
    STEP_Y,
    Grid,
    cost_at,
    forced_turns,
    line_and_place,
    octile,
    pack_node,
    step_toward,
    unpack_node,
)
from isolume.sim.navigation.heap import pop, push
from isolume.sim.navigation.scratch import NO_PATH, NO_ROOM, OVER_BUDGET, Scratch

LONGEST_DIAGONAL = 32
"""A jump ends here at the latest, or on open ground it would sweep the whole map."""


@inlined
def _straight(grid: Grid, x: int, y: int, step: int, goal_x: int, goal_y: int) -> int:
    """Return how far it is to the next jump point, or 0 if there is none."""
    if not grid.links[y, x] >> step & 1:
        return 0
    line, place = line_and_place(grid, x, y, step)
    word = (place + 1) >> 6
    bits = grid.stops[step >> 1, line, word] >> np.uint64((place + 1) & 63)
    distance = 1
    while not bits:
        word += 1
        bits, distance = grid.stops[step >> 1, line, word], word * 64 - place
    distance += whole(trailing_zeros(bits))
    goal_line, goal_place = line_and_place(grid, goal_x, goal_y, step)
    if goal_line == line and 0 < goal_place - place <= distance:
        return goal_place - place
    x, y = x + STEP_X[step] * distance, y + STEP_Y[step] * distance
    return distance if grid.mixed[y, x] or forced_turns(grid.links, x, y, step) else 0


@inlined
def _diagonal(grid: Grid, x: int, y: int, step: int, goal_x: int, goal_y: int) -> int:
    for distance in range(1, LONGEST_DIAGONAL + 1):
        if not grid.links[y, x] >> step & 1:
            return 0
        x, y = x + STEP_X[step], y + STEP_Y[step]
        if grid.mixed[y, x] or (x == goal_x and y == goal_y):
            return distance
        for side in 1, 7:
            if _straight(grid, x, y, (step + side) & 7, goal_x, goal_y):
                return distance
    return LONGEST_DIAGONAL


@inlined
def _onward_steps(grid: Grid, x: int, y: int, parent: int) -> int:
    if parent < 0 or grid.mixed[y, x]:
        return ALL_STEPS
    from_x, from_y = unpack_node(parent)
    step = step_toward(x - from_x, y - from_y)
    if step & 1:
        return 1 << step | 1 << (step - 1) | 1 << ((step + 1) & 7)
    return 1 << step | forced_turns(grid.links, x, y, step)


@inner
def jump_point_search(
    grid: Grid, scratch: Scratch, start: int, goal: int, budget: int
) -> tuple[int, int]:
    """Put the middle of each jump point of the path in `scratch.points`, goal first.

    Returns the number of points or why there are none, and the work done.
    """
    visits, heap = scratch.visits, scratch.heap
    scratch.searches[0] += 1
    search, (x, y), (goal_x, goal_y) = scratch.searches[0], unpack_node(start), unpack_node(goal)
    first = visits[y, x]
    first.cost, first.parent, first.search = 0.0, -1, search
    count, work = push(heap, whole(0), 0.0, start), 0
    while count:
        node, count = pop(heap, count), count - 1
        x, y = unpack_node(node)
        here = visits[y, x]
        if node == goal:
            return _trace(scratch, goal), work
        if here.search != search:
            continue
        here.search, work = -search, work + 1
        if work > budget or count + 8 > len(heap):
            return OVER_BUDGET if work > budget else NO_ROOM, work
        steps = _onward_steps(grid, x, y, whole(here.parent)) & grid.links[y, x]
        while steps:
            step = whole(trailing_zeros(steps))
            steps &= steps - 1
            if step & 1:
                distance = _diagonal(grid, x, y, step, goal_x, goal_y)
            else:
                distance = _straight(grid, x, y, step, goal_x, goal_y)
            if not distance:
                continue
            to_x, to_y = x + STEP_X[step] * distance, y + STEP_Y[step] * distance
            length = distance * (DIAGONAL if step & 1 else 1.0)
            ends = float(cost_at(grid.cost, x, y)) + cost_at(grid.cost, to_x, to_y)
            cost = here.cost + length * ends / 2
            there = visits[to_y, to_x]
            if there.search != -search and (there.search != search or cost < there.cost - 1e-9):
                there.cost, there.parent, there.search = cost, node, search
                # A hair more than is left, so that of equal paths the furthest along goes on.
                left = octile(goal_x - to_x, goal_y - to_y) * grid.least_cost * (1 + 1e-9)
                count = push(heap, count, cost + left, pack_node(to_x, to_y))
    return NO_PATH, work


@inlined
def _trace(scratch: Scratch, node: int) -> int:
    count = 0
    while node >= 0:
        if count == len(scratch.points):
            return NO_ROOM
        x, y = unpack_node(node)
        scratch.points[count, 0], scratch.points[count, 1] = x + 0.5, y + 0.5
        node, count = whole(scratch.visits[y, x].parent), count + 1
    return count
