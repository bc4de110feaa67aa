"""A flow field: the time from every node to a goal, found outward from it by fast marching.

It solves for straight lines at any angle, not for steps, so crowds do not line up along the grid.
It can stop after any amount of work, and grows only as far as somebody needs it.
"""

import math

import numpy as np

from isolume.core.arrays import Array, distinct
from isolume.core.kernels import inlined, lean
from isolume.sim.navigation.grid import STEP_X, STEP_Y, Grid, node_at, step_toward
from isolume.sim.navigation.heap import pop, push
from isolume.sim.navigation.jump_point import COLUMN_MASK, ROW_SHIFT

JAM_STEP = 1 / 32
AT_GOAL = 1.0
"""Times start from here. 0 is a node not yet met, and a negative time is not yet final."""


class FlowField:
    _STATE = "times", "front", "jams"

    def __init__(self, goals: Array, jams: Array) -> None:
        """`goals` are points on the grid. `jams` is uint8 [y, x]: added cost, in `JAM_STEP`."""
        self.jams, shape = jams, jams.shape
        x, y = np.clip(goals, 0, np.subtract(shape[::-1], 1)).astype(np.int64).T
        self.times = np.zeros(shape, np.float32)
        self.times[y, x] = -AT_GOAL
        nodes = distinct(y << ROW_SHIFT | x)
        self.front = np.stack([np.full(len(nodes), AT_GOAL), nodes], axis=1)
        """A heap of the nodes to settle next."""

    def grow(self, grid: Grid, budget: int) -> int:
        """Settle up to `budget` more nodes. Returns how much of it was used."""
        heap = np.empty((len(self.front) + 3 * budget + 4, 2))
        heap[: len(self.front)] = self.front
        count, work = _march(grid, self.jams, self.times, heap, len(self.front), budget)
        self.front = heap[:count].copy()
        return work


@inlined
def _settled(links: Array, times: Array, x: int, y: int, step: int) -> float:
    if not links[y, x] >> step & 1:
        return math.inf
    time = float(times[y + STEP_Y[step], x + STEP_X[step]])
    return time if time > 0 else math.inf


@inlined
def _upwind(links: Array, times: Array, x: int, y: int, step: int) -> tuple[float, int]:
    """The earlier of a node's two neighbours along an axis: its time, and on which side it is."""
    ahead, behind = _settled(links, times, x, y, step), _settled(links, times, x, y, step + 4)
    return (ahead, 1) if ahead <= behind else (behind, -1)


@lean
def _march(
    grid: Grid, jams: Array, times: Array, heap: Array, count: int, budget: int
) -> tuple[int, int]:
    links, cost, work = grid.links, grid.cost, 0
    while count and work < budget:
        node, count = pop(heap, count), count - 1
        from_x, from_y = node & COLUMN_MASK, node >> ROW_SHIFT
        if times[from_y, from_x] > 0:
            continue
        times[from_y, from_x], work = -times[from_y, from_x], work + 1
        for step in range(0, 8, 2):
            x, y = from_x + STEP_X[step], from_y + STEP_Y[step]
            if not links[from_y, from_x] >> step & 1 or times[y, x] > 0:
                continue
            along_x, along_y = _upwind(links, times, x, y, 0)[0], _upwind(links, times, x, y, 2)[0]
            slowness, apart = cost[y, x] + jams[y, x] * JAM_STEP, abs(along_x - along_y)
            time = min(along_x, along_y) + slowness
            if apart < slowness:
                time = (along_x + along_y + math.sqrt(2 * slowness**2 - apart**2)) / 2
            if times[y, x] == 0 or time < -times[y, x] - 0.01:
                times[y, x] = -time
                count = push(heap, count, time, y << ROW_SHIFT | x)
    return count, work


@inlined
def downhill(links: Array, times: Array, x: float, y: float) -> tuple[float, float, float]:
    """The time left from a point, and the way to go. The way has no length where there is none."""
    column, row = node_at(links, x, y)
    time = float(times[row, column])
    along_x, side_x = _upwind(links, times, column, row, 0)
    along_y, side_y = _upwind(links, times, column, row, 2)
    fall_x, fall_y = max(time - along_x, 0.0), max(time - along_y, 0.0)
    if fall_x > 0 and fall_y > 0 and not links[row, column] >> step_toward(side_x, side_y) & 1:
        fall_x, fall_y = (fall_x, 0.0) if fall_x >= fall_y else (0.0, fall_y)  # not into a corner
    length = max(math.sqrt(fall_x * fall_x + fall_y * fall_y), 1e-9)
    return time, side_x * fall_x / length, side_y * fall_y / length
