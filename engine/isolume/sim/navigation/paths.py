"""A path between two points: a straight line if that is best, or else a search and smoothing."""

import math

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner, lean, whole
from isolume.sim.navigation.a_star import Query, a_star
from isolume.sim.navigation.grid import (
    Grid,
    Nodes,
    Place,
    node_under,
    pack_node,
    place_at,
    set_place,
)
from isolume.sim.navigation.jump_point import jump_point_search
from isolume.sim.navigation.lines import floor_after, line_cost
from isolume.sim.navigation.scratch import NO_ROOM, SECTION, Scratch

CLUTTERED = 0.3
"""The `Grid.clutter` above which single steps are quicker than jumps."""
EDGE_MARGIN = 0.02
"""Tiles kept from every corner on a map with floors, so that rounding never leads off an edge."""


@lean
def find(
    grid: Grid,
    scratch: Scratch,
    start: Place,
    goal: Place,
    radius: float,
    smooth: bool,
    jumps: bool,
    query: Query,
) -> tuple[int, int]:
    """Put the corners of a path, from the goal back to the start, in `scratch.points`.

    Unless `smooth`, they are all middles of nodes. `jumps` chooses jump point search over A*.
    Returns the number of points or why there are none, and the work done.
    """
    nodes, points = grid.nodes, scratch.points
    radius = max(radius, EDGE_MARGIN) if len(nodes.seams) else radius
    length = math.sqrt((goal[0] - start[0]) ** 2 + (goal[1] - start[1]) ** 2)
    count, work, best = 0, 0, length * grid.least_cost + 1e-6
    if not smooth or line_cost(nodes, radius, start, goal) > best:
        first = pack_node(*node_under(nodes.links, start))
        last = pack_node(*node_under(nodes.links, goal))
        if jumps:
            count, work = jump_point_search(grid, scratch, first, last, query.budget)
        else:
            count, work = a_star(grid, scratch, first, last, query)
    work += 1 + int(length) // 16 + max(count, 0)
    if count < 0 or not smooth:
        return count, work
    if count + 2 > len(points):
        return NO_ROOM, work
    # The middles of the end nodes stay in, as the ends may not see past them.
    for index in range(count, 0, -1):
        _copy(points, index - 1, index)
    set_place(points, 0, goal)
    set_place(points, count + 1, start)
    points[0, SECTION] = 0
    points[count + 1, SECTION] = points[count, SECTION]
    return _smooth(nodes, points, count + 2, radius) if count else 2, work


@inlined
def _copy(points: Array, source: int, target: int) -> None:
    for column in range(4):
        points[target, column] = points[source, column]


@inlined
def _leg(nodes: Nodes, points: Array, radius: float, one: int, other: int) -> float:
    if points[one, SECTION] != points[other, SECTION]:
        return math.inf
    return line_cost(nodes, radius, place_at(points, one), place_at(points, other))


@inner
def _smooth(nodes: Nodes, points: Array, count: int, radius: float) -> int:
    """Drop each point that a straight line can pass by at no greater cost (string pulling)."""
    kept = whole(0)
    so_far = _leg(nodes, points, radius, kept, kept + 1)
    for ahead in range(2, count):
        onward = _leg(nodes, points, radius, ahead - 1, ahead)
        direct = _leg(nodes, points, radius, kept, ahead)
        if direct > so_far + onward + 1e-6 or direct == math.inf:
            kept, direct = kept + 1, onward
            _copy(points, ahead - 1, kept)
        so_far = direct
    _copy(points, count - 1, kept + 1)
    for corner in range(1, kept + 1):
        if points[corner - 1, SECTION] == points[corner + 1, SECTION]:  # or it is a ladder's end
            for side in -1, 1:
                _slide_corner(nodes, points, radius, corner, side)
    return kept + 2


@inlined
def _slide_corner(nodes: Nodes, points: Array, radius: float, corner: int, side: int) -> None:
    """Slide a corner along one of its legs for as long as that shortens the path."""
    by_x = points[corner + side, 0] - points[corner, 0]
    by_y = points[corner + side, 1] - points[corner, 1]
    share = 0.5
    while share * (abs(by_x) + abs(by_y)) > 0.7:
        old = place_at(points, corner)
        before = _leg(nodes, points, radius, corner, corner - side)
        x, y = old[0] + by_x * share, old[1] + by_y * share
        new = x, y, floor_after(nodes, old, x, y)
        set_place(points, corner, new)
        saved = line_cost(nodes, radius, old, new)
        if not _leg(nodes, points, radius, corner, corner - side) < before + saved < math.inf:
            set_place(points, corner, old)
        share /= 2
