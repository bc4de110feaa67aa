"""A flow field: the time from every node to a goal, found outward from it by fast marching.

It solves for straight lines at any angle, not for steps, so crowds do not line up along the grid.
It can stop after any amount of work, and grows only as far as somebody needs it.
"""

import math

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.kernels import inlined, kernel, lean
from isolume.sim.navigation.grid import (
    DIAGONAL,
    STEP_X,
    STEP_Y,
    Grid,
    cost_at,
    node_at,
    pack_node,
    step_cost,
    step_toward,
    unpack_node,
)
from isolume.sim.navigation.heap import pop, push

JAM_STEP = 1 / 32
PLUGGED = 255
"""In `jams`: a body that will not move is in the way."""
PLUGGED_COST = 20_000.0
AT_GOAL = 1.0
"""Times start from here. 0 is a node not yet met, and a negative time is not yet final."""


class FlowField:
    """The times from the nodes of one grid to the nearest of some goals."""

    _STATE = "times", "front", "jams"

    def __init__(self, goals: Positions, jams: Array, grid: Grid) -> None:
        """`goals` are points on the grid. `jams` is uint8 [y, x]: added cost, in `JAM_STEP`."""
        self.jams = jams
        self.times = np.zeros(jams.shape, np.float32)
        self.front = _seed(grid.links, self.times, goals)
        """A heap of the nodes to settle next."""

    def grow(self, grid: Grid, budget: int) -> int:
        """Settle up to `budget` more nodes. Returns how much of it was used."""
        heap = np.empty((len(self.front) + 8 * budget + 8, 2))
        heap[: len(self.front)] = self.front
        count, work = _march(grid, self.jams, self.times, heap, len(self.front), budget)
        self.front = heap[:count].copy()
        return work


@kernel
def _seed(links: Array, times: Array, goals: Positions) -> Array:
    front, count = np.full((len(goals), 2), AT_GOAL), 0
    for goal in range(len(goals)):
        x, y = node_at(links, goals[goal, 0], goals[goal, 1])
        if not times[y, x]:
            times[y, x], front[count, 1], count = -AT_GOAL, pack_node(x, y), count + 1
    return front[:count].copy()


@inlined
def _settled(links: Array, times: Array, x: int, y: int, step: int) -> float:
    if not links[y, x] >> step & 1:
        return math.inf
    time = float(times[y + STEP_Y[step], x + STEP_X[step]])
    return time if time > 0 else math.inf


@inlined
def _upwind(links: Array, times: Array, x: int, y: int, step: int) -> tuple[float, int]:
    """Return the earlier of a node's two neighbours along an axis: its time, and its side."""
    ahead, behind = _settled(links, times, x, y, step), _settled(links, times, x, y, step + 4)
    return (ahead, 1) if ahead <= behind else (behind, -1)


@inlined
def _delay(jams: Array, x: int, y: int) -> float:
    return PLUGGED_COST if jams[y, x] == PLUGGED else float(jams[y, x] * JAM_STEP)


@lean
def _march(
    grid: Grid, jams: Array, times: Array, heap: Array, count: int, budget: int
) -> tuple[int, int]:
    links, cost, work = grid.links, grid.cost, 0
    while count and work < budget:
        node, count = pop(heap, count), count - 1
        from_x, from_y = unpack_node(node)
        if times[from_y, from_x] > 0:
            continue
        times[from_y, from_x], work = -times[from_y, from_x], work + 1
        # The tiles of a road may touch only at their corners, which the axes alone would miss.
        for step in range(0, 8, 1 if grid.mixed[from_y, from_x] else 2):
            x, y = from_x + STEP_X[step], from_y + STEP_Y[step]
            if not links[from_y, from_x] >> step & 1 or times[y, x] > 0:
                continue
            if step & 1:
                delay = max(_delay(jams, x, y), _delay(jams, x, from_y), _delay(jams, from_x, y))
                ground = step_cost(cost_at(cost, x, y), cost_at(cost, from_x, from_y), step)
                time = times[from_y, from_x] + ground + DIAGONAL * delay
            else:
                along_x = _upwind(links, times, x, y, 0)[0]
                along_y = _upwind(links, times, x, y, 2)[0]
                slowness, apart = cost_at(cost, x, y) + _delay(jams, x, y), abs(along_x - along_y)
                time = min(along_x, along_y) + slowness
                if apart < slowness:
                    time = (along_x + along_y + math.sqrt(2 * slowness**2 - apart**2)) / 2
            if times[y, x] == 0 or time < -times[y, x] - 0.01:
                times[y, x] = -time
                count = push(heap, count, time, pack_node(x, y))
    return count, work


@inlined
def downhill(grid: Grid, times: Array, x: float, y: float) -> tuple[float, float]:
    """Return the way to go from a point, which is (0, 0) if there is none."""
    links = grid.links
    column, row = node_at(links, x, y)
    time = float(times[row, column])
    along_x, side_x = _upwind(links, times, column, row, 0)
    along_y, side_y = _upwind(links, times, column, row, 2)
    fall_x, fall_y = max(time - along_x, 0.0), max(time - along_y, 0.0)
    if fall_x > 0 and fall_y > 0 and not links[row, column] >> step_toward(side_x, side_y) & 1:
        fall_x, fall_y = (fall_x, 0.0) if fall_x >= fall_y else (0.0, fall_y)  # not into a corner
    way_x, way_y, steepest = side_x * fall_x, side_y * fall_y, math.sqrt(fall_x**2 + fall_y**2)
    for step in range(1, 8 if len(grid.cost) and grid.mixed[row, column] else 0, 2):
        slope = (time - _settled(links, times, column, row, step)) / DIAGONAL
        if slope > steepest:
            way_x, way_y = column + STEP_X[step] + 0.5 - x, row + STEP_Y[step] + 0.5 - y
            steepest = slope
    length = max(math.sqrt(way_x * way_x + way_y * way_y), 1e-9)
    return way_x / length, way_y / length
