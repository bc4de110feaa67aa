"""A* and Dijkstra's algorithm over single steps, with a bucket queue.

This is for ground on which jumps gain nothing: cluttered, weighted, or with units as obstacles.
Nodes wait in a ring of buckets by their estimate, unsorted within each. A node that is reached
again sooner is expanded again, so the result is exact.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from isolume.core.arrays import Array, FloatGrid
from isolume.core.kernels import inlined, inner, lean, unsigned, whole
from isolume.sim.navigation.grid import (
    ALL_STEPS,
    STEP_X,
    STEP_Y,
    Grid,
    cost_at,
    octile,
    pack_node,
    step_cost,
    unpack_node,
)
from isolume.sim.navigation.scratch import BUCKETS, NO_PATH, NO_ROOM, OVER_BUDGET, Scratch

LANDMARKS = 8
LANDMARK_UNIT = 1 / 1024
"""Their times are whole numbers of this, which a processor compares several at once."""
NO_GOAL = -1
ZERO = -float(1 << 26)
"""A time of 0 as `Scratch.times` keeps it. All are negative, so zeroed memory means unreached."""
_STEP_X, _STEP_Y = np.array(STEP_X), np.array(STEP_Y)


class Query(NamedTuple):
    """How to search."""

    steps: int
    """A bit for each step that may be taken."""
    limit: float
    """Nodes that take longer than this are left unreached."""
    budget: int
    """The most nodes to expand."""
    landmarks: Array
    """[node, landmark]: times from a few far nodes, for a better estimate (ALT). May be empty."""
    canonical: bool
    """Whether to look at all of the best paths, so that landmarks do not change which is taken."""


@inlined
def _estimate(grid: Grid, query: Query, x: int, y: int, goal_x: int, goal_y: int) -> float:
    """Return a time to the goal that is never too long, even after rounding."""
    if query.steps == ALL_STEPS:
        least = octile(goal_x - x, goal_y - y) * grid.least_cost * (1 - 2e-7)
    else:
        least = (abs(goal_x - x) + abs(goal_y - y)) * grid.least_cost
    if not len(query.landmarks):
        return least
    width, bound = grid.links.shape[1], np.int32(0)
    here = query.landmarks[unsigned(y * width + x)]
    there = query.landmarks[unsigned(goal_y * width + goal_x)]
    for landmark in range(LANDMARKS):
        bound = max(bound, np.int32(abs(np.int32(here[landmark] - there[landmark]))))
    return max(least, float(bound - 1) * LANDMARK_UNIT)


@inner
def _search(grid: Grid, scratch: Scratch, start: int, goal: int, query: Query) -> tuple[int, int]:
    """Fill `scratch.times`. Returns the entries used, and the work done or why it stopped."""
    times, entries, buckets, cost = scratch.times, scratch.entries, scratch.buckets, grid.cost.flat
    weighted = len(grid.cost) > 0
    width, aimed = grid.links.shape[1], goal != NO_GOAL
    (x, y), (goal_x, goal_y) = unpack_node(start), unpack_node(goal if aimed else start)
    # Without a goal, no step stays within a bucket, so no node is expanded twice.
    scale = (2 if aimed else 1) / grid.least_cost
    slack = 1e-3 if query.canonical else -1e-4
    bucket = int(_estimate(grid, query, x, y, goal_x, goal_y) * scale) if aimed else 0
    buckets[:] = -1
    times[y * width + x] = entries[0].time = ZERO
    entries[0].node, entries[0].next, buckets[bucket % BUCKETS] = start, -1, 0
    used, taken, work, best, limit = 1, 0, 0, math.inf, ZERO + min(query.limit, -ZERO - 64)
    while taken < used and bucket <= (best + slack) * scale:
        first = buckets[bucket & BUCKETS - 1]
        if first < 0:
            bucket += 1
            continue
        entry, taken = entries[unsigned(first)], taken + 1
        buckets[bucket & BUCKETS - 1], time = entry.next, entry.time
        x, y = unpack_node(whole(entry.node))
        node = y * width + x
        if times[unsigned(node)] < time:
            continue
        if entry.node == goal:
            best = time - ZERO
            continue
        if best < math.inf and (
            time - ZERO + _estimate(grid, query, x, y, goal_x, goal_y) > best + slack
        ):
            continue
        work += 1
        if work > query.budget or used + 8 > len(entries):
            return used, OVER_BUDGET if work > query.budget else NO_ROOM
        links, own = grid.links[unsigned(y), unsigned(x)] & query.steps, cost_at(grid.cost, x, y)
        # The processor cannot guess which steps gain, so those are picked out with no branch.
        gains = 0
        for step in range(8):
            linked = links >> step & 1
            beside = unsigned(node + (_STEP_Y[step] * width + _STEP_X[step] & -linked))
            arrival = time + step_cost(own, cost[beside] if weighted else own, step)
            gains |= (arrival < times[beside]) << step
        while gains:
            step = unsigned(trailing_zeros(gains))
            gains &= gains - 1
            to_x, to_y = x + _STEP_X[step], y + _STEP_Y[step]
            arrival = time + step_cost(
                own, cost_at(grid.cost, unsigned(to_x), unsigned(to_y)), step
            )
            if arrival > limit:
                continue
            left = _estimate(grid, query, to_x, to_y, goal_x, goal_y) if aimed else 0.0
            ahead = min(max(int((arrival - ZERO + left) * scale) - bucket, 0), BUCKETS - 1)
            place, added = (bucket + ahead) & BUCKETS - 1, entries[unsigned(used)]
            times[unsigned(to_y * width + to_x)] = added.time = arrival
            added.node, added.next = pack_node(to_x, to_y), buckets[place]
            buckets[place], used = used, used + 1
    return used, work


@inner
def a_star(grid: Grid, scratch: Scratch, start: int, goal: int, query: Query) -> tuple[int, int]:
    """Put the middle of each node where the path ends or turns in `scratch.points`, goal first.

    Returns the number of points or why there are none, and the work done.
    """
    used, work = _search(grid, scratch, start, goal, query)
    (x, y), width = unpack_node(goal), grid.links.shape[1]
    if work < 0 or scratch.times[y * width + x] == 0:
        count, work = work if work < 0 else NO_PATH, used
    else:
        count = _trace(grid, scratch, start, x, y, query.steps)
    for index in range(used):
        x, y = unpack_node(whole(scratch.entries[index].node))
        scratch.times[unsigned(y * width + x)] = 0
    return count, work


@inlined
def _trace(grid: Grid, scratch: Scratch, start: int, x: int, y: int, steps: int) -> int:
    """Walk back from the goal. Of equal steps, take that which turns least."""
    times, points, (rows, columns) = scratch.times, scratch.points, grid.links.shape
    count, heading = 0, -1
    while pack_node(x, y) != start:
        step, from_x, from_y = heading, x, y
        for turn in 0, 1, 7, 2, 6, 3, 5, 4:
            step = (heading + turn) & 7
            from_x, from_y = x - _STEP_X[step], y - _STEP_Y[step]
            on_map = 0 <= from_x < columns and 0 <= from_y < rows
            if on_map and (grid.links[from_y, from_x] & steps) >> step & 1:
                own, before = cost_at(grid.cost, x, y), cost_at(grid.cost, from_x, from_y)
                arrival = times[from_y * columns + from_x] + step_cost(before, own, step)
                if arrival <= times[y * columns + x]:
                    break
        if step != heading:
            points[count, 0], points[count, 1], count = x + 0.5, y + 0.5, count + 1
        x, y, heading = from_x, from_y, step
    points[count, 0], points[count, 1] = x + 0.5, y + 0.5
    return count + 1


@lean
def dijkstra(
    grid: Grid, scratch: Scratch, x: int, y: int, query: Query, scale: float, out: FloatGrid
) -> int:
    """Write `scale` times the time to each node that is reached. Returns the work, or `NO_ROOM`."""
    used, work = _search(grid, scratch, pack_node(x, y), whole(NO_GOAL), query)
    times, width = scratch.times, grid.links.shape[1]
    if used * 8 > len(times):  # most of the map, which is quicker to go through in order
        for y, x in np.ndindex(grid.links.shape):
            time, times[y * width + x] = times[y * width + x], 0
            out[y, x] = (time - ZERO) * scale if time else out[y, x]
        return work
    for index in range(used):
        x, y = unpack_node(whole(scratch.entries[index].node))
        time, times[y * width + x] = times[y * width + x], 0
        out[y, x] = (time - ZERO) * scale if time else out[y, x]
    return work
