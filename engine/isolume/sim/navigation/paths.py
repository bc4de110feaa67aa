"""A path between two points: a straight line if that is best, or else a search and smoothing."""

import math

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner, lean, whole
from isolume.sim.navigation.a_star import Query, a_star
from isolume.sim.navigation.grid import Grid, node_at, pack_node
from isolume.sim.navigation.jump_point import jump_point_search
from isolume.sim.navigation.lines import line_cost
from isolume.sim.navigation.scratch import NO_ROOM, Scratch

CLUTTERED = 0.3
"""The `Grid.clutter` above which single steps are quicker than jumps."""


@lean
def find(
    grid: Grid,
    scratch: Scratch,
    start: tuple[float, float],
    goal: tuple[float, float],
    radius: float,
    smooth: bool,
    jumps: bool,
    query: Query,
) -> tuple[int, int]:
    """Put the corners of a path, from the goal back to the start, in `scratch.points`.

    Unless `smooth`, they are all middles of nodes. `jumps` chooses jump point search over A*.
    Returns the number of points or why there are none, and the work done.
    """
    links, points, (x, y), (to_x, to_y) = grid.links, scratch.points, start, goal
    length = math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2)
    count, work, best = 0, 0, length * grid.least_cost + 1e-6
    if not smooth or line_cost(links, grid.cost, radius, x, y, to_x, to_y) > best:
        first, last = pack_node(*node_at(links, x, y)), pack_node(*node_at(links, to_x, to_y))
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
        points[index, 0], points[index, 1] = points[index - 1, 0], points[index - 1, 1]
    points[0, 0], points[0, 1], points[count + 1, 0], points[count + 1, 1] = to_x, to_y, x, y
    return _smooth(grid, points, count + 2, radius) if count else 2, work


@inlined
def _leg(grid: Grid, points: Array, radius: float, one: int, other: int) -> float:
    x, y, to_x, to_y = points[one, 0], points[one, 1], points[other, 0], points[other, 1]
    return line_cost(grid.links, grid.cost, radius, x, y, to_x, to_y)


@inner
def _smooth(grid: Grid, points: Array, count: int, radius: float) -> int:
    """Drop each point that a straight line can pass by at no greater cost (string pulling)."""
    kept = whole(0)
    so_far = _leg(grid, points, radius, kept, kept + 1)
    for ahead in range(2, count):
        onward = _leg(grid, points, radius, ahead - 1, ahead)
        direct = _leg(grid, points, radius, kept, ahead)
        if direct > so_far + onward + 1e-6 or direct == math.inf:
            kept, direct = kept + 1, onward
            points[kept, 0], points[kept, 1] = points[ahead - 1, 0], points[ahead - 1, 1]
        so_far = direct
    points[kept + 1, 0], points[kept + 1, 1] = points[count - 1, 0], points[count - 1, 1]
    for corner in range(1, kept + 1):
        for side in -1, 1:
            _slide_corner(grid, points, radius, corner, side)
    return kept + 2


@inlined
def _slide_corner(grid: Grid, points: Array, radius: float, corner: int, side: int) -> None:
    """Slide a corner along one of its legs for as long as that shortens the path."""
    by_x = points[corner + side, 0] - points[corner, 0]
    by_y = points[corner + side, 1] - points[corner, 1]
    share = 0.5
    while share * (abs(by_x) + abs(by_y)) > 0.7:
        x, y = points[corner, 0], points[corner, 1]
        before = _leg(grid, points, radius, corner, corner - side)
        to_x, to_y = x + by_x * share, y + by_y * share
        points[corner, 0], points[corner, 1] = to_x, to_y
        saved = line_cost(grid.links, grid.cost, radius, x, y, to_x, to_y)
        if not _leg(grid, points, radius, corner, corner - side) < before + saved < math.inf:
            points[corner, 0], points[corner, 1] = x, y
        share /= 2
