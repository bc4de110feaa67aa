"""A flow field: the time from every node to a goal, found outward from it by fast marching.

It solves for straight lines at any angle, not for steps, so crowds do not line up along the grid.
It can stop after any amount of work, and grows only as far as somebody needs it.
"""

import math

import numpy as np

from isolume.core.arrays import Array, floor_zeros
from isolume.core.kernels import inlined, kernel, lean, whole
from isolume.sim.navigation.grid import (
    DIAGONAL,
    STEP_X,
    STEP_Y,
    Grid,
    Node,
    Nodes,
    Place,
    cost_at,
    ladders_from,
    neighbour,
    node_under,
    pack_node,
    place_at,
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

    def __init__(self, goals: Array, jams: Array, grid: Grid) -> None:
        """`goals` are (n, 3) places. `jams` is uint8 [floor, y, x]: added cost, in `JAM_STEP`."""
        self.jams = jams
        self.times = floor_zeros(len(jams), jams.shape[1:], np.float32)
        self.front = _seed(self.times, goals)
        """A heap of the nodes to settle next."""

    def grow(self, grid: Grid, budget: int) -> int:
        """Settle up to `budget` more nodes. Returns how much of it was used."""
        heap = np.empty((len(self.front) + 8 * budget + 8 + len(grid.ladders), 2))
        heap[: len(self.front)] = self.front
        count, work = _march(grid, self.jams, self.times, heap, len(self.front), budget)
        self.front = heap[:count].copy()
        return work


@kernel
def _seed(times: Array, goals: Array) -> Array:
    front, count = np.full((len(goals), 2), AT_GOAL), 0
    for goal in range(len(goals)):
        x, y, floor = node_under(times, place_at(goals, goal))
        if not times[floor, y, x]:
            times[floor, y, x], front[count, 1] = -AT_GOAL, pack_node(x, y, floor)
            count += 1
    return front[:count].copy()


@inlined
def _settled(nodes: Nodes, times: Array, node: Node, step: int) -> float:
    x, y, floor = node
    if not nodes.links[floor, y, x] >> step & 1:
        return math.inf
    x, y, floor = neighbour(nodes, x, y, floor, step)
    time = float(times[floor, y, x])
    return time if time > 0 else math.inf


@inlined
def _upwind(nodes: Nodes, times: Array, node: Node, step: int) -> tuple[float, int]:
    """Return the earlier of a node's two neighbours along an axis: its time, and its side."""
    ahead, behind = _settled(nodes, times, node, step), _settled(nodes, times, node, step + 4)
    return (ahead, 1) if ahead <= behind else (behind, -1)


@inlined
def _delay(jams: Array, x: int, y: int, floor: int) -> float:
    return PLUGGED_COST if jams[floor, y, x] == PLUGGED else float(jams[floor, y, x] * JAM_STEP)


@inlined
def _offer(times: Array, heap: Array, count: int, node: Node, time: float) -> int:
    """Queue a node that is not settled, if this time is better. Returns the length of the queue."""
    x, y, floor = node
    if times[floor, y, x] == 0 or time < -times[floor, y, x] - 0.01:
        times[floor, y, x] = -time
        return push(heap, count, time, pack_node(x, y, floor))
    return count


@lean
def _march(
    grid: Grid, jams: Array, times: Array, heap: Array, count: int, budget: int
) -> tuple[int, int]:
    nodes, work = grid.nodes, 0
    while count and work < budget:
        (x, y, floor), count = unpack_node(pop(heap, count)), count - 1
        if times[floor, y, x] > 0:
            continue
        own = times[floor, y, x] = -times[floor, y, x]
        work += 1
        # The tiles of a road may touch only at their corners, which the axes alone would miss.
        for step in range(0, 8, 1 if grid.mixed[floor, y, x] else 2):
            to = neighbour(nodes, x, y, floor, step)
            if not nodes.links[floor, y, x] >> step & 1 or times[to[2], to[1], to[0]] > 0:
                continue
            delay, cost = _delay(jams, *to), cost_at(nodes.cost, *to)
            if step & 1:
                for side in step - 1, (step + 1) & 7:
                    delay = max(delay, _delay(jams, *neighbour(nodes, x, y, floor, side)))
                ground = step_cost(cost, cost_at(nodes.cost, x, y, floor), step)
                time = own + ground + DIAGONAL * delay
            else:
                along_x, along_y = _upwind(nodes, times, to, 0)[0], _upwind(nodes, times, to, 2)[0]
                slowness, apart = cost + delay, abs(along_x - along_y)
                time = min(along_x, along_y) + slowness
                if apart < slowness:
                    time = (along_x + along_y + math.sqrt(2 * slowness**2 - apart**2)) / 2
            count = _offer(times, heap, count, to, time)
        for each in range(*ladders_from(grid, x, y, floor)):
            to = unpack_node(whole(grid.ladders[each].end))
            time = own + grid.ladders[each].cost + _delay(jams, *to)
            count = _offer(times, heap, count, to, time)
    return count, work


@inlined
def downhill(grid: Grid, times: Array, place: Place) -> tuple[float, float]:
    """Return the way to go from a place, which is (0, 0) if there is none."""
    nodes, (x, y, _) = grid.nodes, place
    column, row, floor = node = node_under(times, place)
    time, link = float(times[floor, row, column]), nodes.links[floor, row, column]
    along_x, side_x = _upwind(nodes, times, node, 0)
    along_y, side_y = _upwind(nodes, times, node, 2)
    fall_x, fall_y = max(time - along_x, 0.0), max(time - along_y, 0.0)
    if fall_x > 0 and fall_y > 0 and not link >> step_toward(side_x, side_y) & 1:
        fall_x, fall_y = (fall_x, 0.0) if fall_x >= fall_y else (0.0, fall_y)  # not into a corner
    way_x, way_y, steepest = side_x * fall_x, side_y * fall_y, math.sqrt(fall_x**2 + fall_y**2)
    for step in range(1, 8 if grid.mixed[floor, row, column] else 0, 2):
        slope = (time - _settled(nodes, times, node, step)) / DIAGONAL
        if slope > steepest:
            way_x, way_y = column + STEP_X[step] + 0.5 - x, row + STEP_Y[step] + 0.5 - y
            steepest = slope
    length = max(math.sqrt(way_x * way_x + way_y * way_y), 1e-9)
    return way_x / length, way_y / length


@inlined
def link_downhill(grid: Grid, jams: Array, times: Array, place: Place) -> int:
    """Return the `link` of the ladder by which the field came to a place's node, or 0."""
    x, y, floor = node_under(times, place)
    link, best = 0, float(times[floor, y, x]) * (1 + 1e-6) + 0.02 - _delay(jams, x, y, floor)
    for each in range(*ladders_from(grid, x, y, floor)):
        to_x, to_y, to_floor = unpack_node(whole(grid.ladders[each].end))
        time = float(times[to_floor, to_y, to_x])
        if time > 0 and time + grid.ladders[each].cost < best:
            link, best = whole(grid.ladders[each].link), time + grid.ladders[each].cost
    return link
