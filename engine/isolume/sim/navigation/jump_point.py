"""Shortest paths by jump point search.

Of all equally short paths it follows only the one that takes its diagonal steps first, so it can
jump along a straight line to the next place where that path could turn. A jump reads 64 nodes at
a time from `Grid.stops`. Where costs are mixed it takes single steps, as plain A* does.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner, lean, whole
from isolume.sim.navigation.grid import (
    STEP_X,
    STEP_Y,
    Grid,
    forced_turns,
    line_and_place,
    node_at,
    step_toward,
)
from isolume.sim.navigation.heap import pop, push
from isolume.sim.navigation.lines import line_cost

VISIT = np.dtype([("cost", "f8"), ("parent", "i4"), ("search", "i4")])
DIAGONAL = math.sqrt(2)
LONGEST_DIAGONAL = 32
"""A jump ends here at the latest, or on open ground it would sweep the whole map."""
ROW_SHIFT = 12
"""A node's number is its y, shifted by this, plus its x."""
COLUMN_MASK = (1 << ROW_SHIFT) - 1
NO_PATH, NO_ROOM, OVER_BUDGET = -1, -2, -3


class Scratch(NamedTuple):
    """What searches work in. It is never cleared: a visit counts only if it has this number."""

    visits: Array
    searches: Array
    """One number. A node that has been expanded holds it negated."""
    heap: Array
    points: Array

    @staticmethod
    def create(shape: tuple[int, int]) -> "Scratch":
        return Scratch(np.zeros(shape, VISIT), np.zeros(1, "i4"), *np.empty((2, 1 << 18, 2)))

    def grown(self) -> "Scratch":
        return Scratch(self.visits, self.searches, *np.empty((2, 4 * len(self.heap), 2)))


@inlined
def _straight(grid: Grid, x: int, y: int, step: int, goal_x: int, goal_y: int) -> int:
    """How far it is to the next jump point, or 0 if there is none."""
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
        return 255
    step = step_toward(x - (parent & COLUMN_MASK), y - (parent >> ROW_SHIFT))
    if step & 1:
        return 1 << step | 1 << (step - 1) | 1 << ((step + 1) & 7)
    return 1 << step | forced_turns(grid.links, x, y, step)


@inner
def _search(grid: Grid, scratch: Scratch, start: int, goal: int, budget: int) -> tuple[int, int]:
    """Leaves the way back from the goal in the visits. Returns 0 or why not, and the work done."""
    visits, heap = scratch.visits, scratch.heap
    scratch.searches[0] += 1
    search, goal_x, goal_y = scratch.searches[0], goal & COLUMN_MASK, goal >> ROW_SHIFT
    first = visits[start >> ROW_SHIFT, start & COLUMN_MASK]
    first.cost, first.parent, first.search = 0.0, -1, search
    count, work = push(heap, whole(0), 0.0, start), 0
    while count:
        node, count = pop(heap, count), count - 1
        x, y = node & COLUMN_MASK, node >> ROW_SHIFT
        here = visits[y, x]
        if node == goal:
            return 0, work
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
            cost = here.cost + length * (grid.cost[y, x] + grid.cost[to_y, to_x]) / 2
            there = visits[to_y, to_x]
            if there.search != -search and (there.search != search or cost < there.cost - 1e-9):
                there.cost, there.parent, there.search = cost, node, search
                wide, tall = abs(goal_x - to_x), abs(goal_y - to_y)
                # A hair more than is left, so that of equal paths the furthest along goes on.
                left = (max(wide, tall) + (DIAGONAL - 1) * min(wide, tall)) * (1 + 1e-9)
                count = push(heap, count, cost + left, to_y << ROW_SHIFT | to_x)
    return NO_PATH, work


@lean
def find(
    grid: Grid,
    scratch: Scratch,
    x: float,
    y: float,
    to_x: float,
    to_y: float,
    radius: float,
    smooth: bool,
    budget: int,
) -> tuple[int, int]:
    """Puts the path, from the goal back to the start, in `scratch.points`.

    Returns the number of points or why there are none, and the work done.
    """
    links, points = grid.links, scratch.points
    points[0, 0], points[0, 1], points[1, 0], points[1, 1] = to_x, to_y, x, y
    length = math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2)
    work = 1 + int(length) // 16
    if smooth and line_cost(links, grid.cost, radius, x, y, to_x, to_y) <= length + 1e-6:
        return 2, work
    (column, row), (last_column, last_row) = node_at(links, x, y), node_at(links, to_x, to_y)
    start, node = row << ROW_SHIFT | column, last_row << ROW_SHIFT | last_column
    outcome, searched = _search(grid, scratch, start, node, budget)
    if outcome:
        return outcome, work + searched
    # When smoothing, the middles of the end nodes stay in, as the ends may not see past them.
    count, column, row = int(smooth), last_column, last_row
    while True:
        if count + 2 > len(points):
            return NO_ROOM, work + searched
        points[count, 0], points[count, 1], count = column + 0.5, row + 0.5, count + 1
        if row << ROW_SHIFT | column == start:
            break
        if row << ROW_SHIFT | column == node:
            node = whole(scratch.visits[row, column].parent)
        back_x, back_y = (node & COLUMN_MASK) - column, (node >> ROW_SHIFT) - row
        column += back_x if smooth else np.sign(back_x)
        row += back_y if smooth else np.sign(back_y)
    count += smooth or count == 1
    points[0, 0], points[0, 1], points[count - 1, 0], points[count - 1, 1] = to_x, to_y, x, y
    return _pull_taut(grid, points, count, radius) if smooth else count, work + searched + count


@inlined
def _leg(grid: Grid, points: Array, radius: float, one: int, other: int) -> float:
    x, y, to_x, to_y = points[one, 0], points[one, 1], points[other, 0], points[other, 1]
    return line_cost(grid.links, grid.cost, radius, x, y, to_x, to_y)


@inner
def _pull_taut(grid: Grid, points: Array, count: int, radius: float) -> int:
    """Drop each point that a straight line can pass by at no greater cost."""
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
            _slip(grid, points, radius, corner, side)
    return kept + 2


@inlined
def _slip(grid: Grid, points: Array, radius: float, corner: int, side: int) -> None:
    """Slide a corner along one of its legs for as long as that shortens the path."""
    by_x, by_y = (
        points[corner + side, 0] - points[corner, 0],
        points[corner + side, 1] - points[corner, 1],
    )
    share = 0.5
    while share * (abs(by_x) + abs(by_y)) > 0.7:
        x, y, before = (
            points[corner, 0],
            points[corner, 1],
            _leg(grid, points, radius, corner, corner - side),
        )
        to_x, to_y = x + by_x * share, y + by_y * share
        points[corner, 0], points[corner, 1] = to_x, to_y
        saved = line_cost(grid.links, grid.cost, radius, x, y, to_x, to_y)
        if not _leg(grid, points, radius, corner, corner - side) < before + saved < math.inf:
            points[corner, 0], points[corner, 1] = x, y
        share /= 2
