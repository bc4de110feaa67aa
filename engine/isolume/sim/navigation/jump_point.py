"""Shortest paths by jump point search.

Of all equally short paths it follows only the one that takes its diagonal steps first, so it can
jump along a straight line to the next place where that path could turn. A jump reads 64 nodes at
a time from `Grid.stops`. Where costs or floors are mixed it takes single steps, as A* does.
"""

import numpy as np

from isolume.core.kernels import inlined, inner, trailing_zeros, whole
from isolume.sim.navigation.grid import (
    ALL_STEPS,
    DIAGONAL,
    STEP_X,
    STEP_Y,
    Grid,
    Node,
    cost_at,
    forced_turns,
    ladders_from,
    line_and_place,
    neighbour,
    octile,
    pack_node,
    step_toward,
    unpack_node,
)
from isolume.sim.navigation.heap import pop, push
from isolume.sim.navigation.scratch import NO_PATH, NO_ROOM, OVER_BUDGET, Scratch, put_node

LONGEST_DIAGONAL = 32
"""A jump ends here at the latest, or on open ground it would sweep the whole map."""
_BY_LADDER = 1 << 30
"""Added to the parent of a node that was reached by a ladder."""


@inlined
def _straight(grid: Grid, x: int, y: int, floor: int, step: int, goal: Node) -> int:
    """Return how far it is to the next jump point on a floor, or 0 if there is none."""
    links = grid.nodes.links
    if not links[floor, y, x] >> step & 1:
        return 0
    line, place = line_and_place(grid, x, y, step)
    word = (place + 1) >> 6
    bits = grid.stops[floor, step >> 1, line, word] >> np.uint64((place + 1) & 63)
    distance = 1
    while not bits:
        word += 1
        bits, distance = grid.stops[floor, step >> 1, line, word], word * 64 - place
    distance += whole(trailing_zeros(bits))
    goal_line, goal_place = line_and_place(grid, goal[0], goal[1], step)
    if goal_line == line and 0 < goal_place - place <= distance and goal[2] == floor:
        return goal_place - place
    x, y = x + STEP_X[step] * distance, y + STEP_Y[step] * distance
    return distance if grid.mixed[floor, y, x] or forced_turns(links, x, y, floor, step) else 0


@inlined
def _diagonal(grid: Grid, x: int, y: int, floor: int, step: int, goal: Node) -> int:
    for distance in range(1, LONGEST_DIAGONAL + 1):
        if not grid.nodes.links[floor, y, x] >> step & 1:
            return 0
        x, y = x + STEP_X[step], y + STEP_Y[step]
        if grid.mixed[floor, y, x] or (x == goal[0] and y == goal[1]):
            return distance
        for side in 1, 7:
            if _straight(grid, x, y, floor, (step + side) & 7, goal):
                return distance
    return LONGEST_DIAGONAL


@inlined
def _onward_steps(grid: Grid, x: int, y: int, floor: int, parent: int) -> int:
    if parent < 0 or grid.mixed[floor, y, x]:
        return ALL_STEPS
    from_x, from_y, _ = unpack_node(parent)
    step = step_toward(x - from_x, y - from_y)
    if step & 1:
        return 1 << step | 1 << (step - 1) | 1 << ((step + 1) & 7)
    return 1 << step | forced_turns(grid.nodes.links, x, y, floor, step)


@inlined
def _reach(
    grid: Grid, scratch: Scratch, count: int, to: Node, cost: float, parent: int, goal: Node
) -> int:
    """Queue a node if this is the best way to it so far. Returns the length of the queue."""
    there, search = scratch.visits[to[2], to[1], to[0]], scratch.searches[0]
    if there.search == -search or (there.search == search and cost >= there.cost - 1e-9):
        return count
    there.cost, there.parent, there.search = cost, parent, search
    # A hair more than is left, so that of equal paths the furthest along goes on.
    left = octile(goal[0] - to[0], goal[1] - to[1]) * grid.least_cost * (1 + 1e-9)
    return push(scratch.heap, count, cost + left, pack_node(*to))


@inner
def jump_point_search(
    grid: Grid, scratch: Scratch, start: int, end: int, budget: int
) -> tuple[int, int]:
    """Put the middle of each jump point of the path in `scratch.points`, goal first.

    Returns the number of points or why there are none, and the work done.
    """
    nodes, heap, goal = grid.nodes, scratch.heap, unpack_node(end)
    scratch.searches[0] += 1
    search, work = scratch.searches[0], 0
    count = _reach(grid, scratch, whole(0), unpack_node(start), 0.0, whole(-1), goal)
    while count:
        node, count = pop(heap, count), count - 1
        x, y, floor = unpack_node(node)
        here = scratch.visits[floor, y, x]
        if node == end:
            return _trace(scratch, end), work
        if here.search != search:
            continue
        here.search, work = -search, work + 1
        if work > budget or count + 8 + len(grid.ladders) > len(heap):
            return OVER_BUDGET if work > budget else NO_ROOM, work
        steps = _onward_steps(grid, x, y, floor, whole(here.parent)) & nodes.links[floor, y, x]
        while steps:
            step = whole(trailing_zeros(steps))
            steps &= steps - 1
            to_floor = neighbour(nodes, x, y, floor, step)[2]
            if to_floor != floor:
                distance = 1
            elif step & 1:
                distance = _diagonal(grid, x, y, floor, step, goal)
            else:
                distance = _straight(grid, x, y, floor, step, goal)
            if distance:
                to = x + STEP_X[step] * distance, y + STEP_Y[step] * distance, to_floor
                ends = float(cost_at(nodes.cost, x, y, floor)) + cost_at(nodes.cost, *to)
                cost = here.cost + distance * (DIAGONAL if step & 1 else 1.0) * ends / 2
                count = _reach(grid, scratch, count, to, cost, node, goal)
        for each in range(*ladders_from(grid, x, y, floor)):
            to, cost = unpack_node(whole(grid.ladders[each].end)), grid.ladders[each].cost
            count = _reach(grid, scratch, count, to, here.cost + cost, node | _BY_LADDER, goal)
    return NO_PATH, work


@inlined
def _trace(scratch: Scratch, node: int) -> int:
    count, section = whole(0), whole(0)
    while node >= 0:
        if count == len(scratch.points):
            return NO_ROOM
        x, y, floor = unpack_node(node & ~_BY_LADDER)
        section += node & _BY_LADDER != 0
        count = put_node(scratch.points, count, x, y, floor, section)
        node = whole(scratch.visits[floor, y, x].parent)
    return count
