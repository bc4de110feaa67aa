"""A* and Dijkstra's algorithm over single steps, with a bucket queue.

This is for ground on which jumps gain nothing: cluttered, weighted, or with units as obstacles.
Nodes wait in a ring of buckets by their estimate, unsorted within each. A node that is reached
again sooner is expanded again, so the result is exact.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from isolume.core.arrays import Array, FloatGrid
from isolume.core.kernels import (
    inlined,
    inner,
    intrinsic,
    lean,
    single,
    trailing_zeros,
    unsigned,
    whole,
)
from isolume.sim.navigation.grid import (
    ALL_STEPS,
    STEP_X,
    STEP_Y,
    Grid,
    cost_at,
    flat_index,
    ladders_from,
    neighbour,
    octile,
    pack_node,
    seams_at,
    step_cost,
    unpack_node,
)
from isolume.sim.navigation.scratch import BUCKETS, NO_PATH, NO_ROOM, OVER_BUDGET, Scratch, put_node

LANDMARKS = 16
"""Their times are 16-bit whole numbers, which a processor compares all at once."""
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
    landmark_unit: float
    """The time that 1 stands for in `landmarks`."""
    canonical: bool
    """Whether to look at all of the best paths, so that landmarks do not change which is taken."""


class _Goal(NamedTuple):
    """The node that a search aims for."""

    x: int
    y: int
    flat: int


@intrinsic
def _largest_difference(_: Any, one: Any, other: Any) -> Any:
    """Compare two rows of landmarks as vectors. numba would unroll a loop into scalar code."""
    from numba.core import cgutils, types

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = ir.VectorType(ir.IntType(16), LANDMARKS)
        rows = (context.make_array(one)(context, builder, each).data for each in arguments)
        a, b = (builder.load(builder.bitcast(x, row.as_pointer()), align=2) for x in rows)
        apart = builder.select(
            builder.icmp_unsigned(">", a, b), builder.sub(a, b), builder.sub(b, a)
        )
        name, kind = f"llvm.vector.reduce.umax.v{LANDMARKS}i16", ir.FunctionType(row.element, [row])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [apart])

    return types.uint16(one, other), emit


@inlined
def _estimate(grid: Grid, query: Query, x: int, y: int, index: int, goal: _Goal) -> float:
    """Return a time to the goal that is never too long, even after rounding."""
    if query.steps == ALL_STEPS:
        least = octile(goal.x - x, goal.y - y) * grid.least_cost * (1 - 2e-7)
    else:
        least = (abs(goal.x - x) + abs(goal.y - y)) * grid.least_cost * (1 - 2e-7)
    if not len(query.landmarks):
        return least
    here, there = query.landmarks[unsigned(index)], query.landmarks[unsigned(goal.flat)]
    return max(least, (whole(_largest_difference(here, there)) - 1) * query.landmark_unit)


@inlined
def _enqueue(scratch: Scratch, used: int, bucket: int, wanted: int, node: int, time: float) -> int:
    """Put a node in the bucket `wanted`, if the ring reaches so far. Returns the entries used."""
    place = (bucket + min(max(wanted - bucket, 0), BUCKETS - 1)) & BUCKETS - 1
    added = scratch.entries[unsigned(used)]
    added.time, added.node, added.next = time, node, scratch.buckets[place]
    scratch.buckets[place] = used
    return used + 1


@inner
def _search(grid: Grid, scratch: Scratch, start: int, end: int, query: Query) -> tuple[int, int]:
    """Fill `scratch.times`. Returns the entries used, and the work done or why it stopped."""
    times, entries, buckets, nodes = scratch.times, scratch.entries, scratch.buckets, grid.nodes
    weighted, cost, aimed = len(nodes.cost) > 0, nodes.cost.flat, end != NO_GOAL
    width, plane = nodes.links.shape[2], nodes.links.shape[1] * nodes.links.shape[2]
    x, y, floor = unpack_node(end if aimed else start)
    goal = _Goal(x, y, flat_index(nodes.links, x, y, floor))
    # Without a goal, no step stays within a bucket, so no node is expanded twice.
    scale = (2 if aimed else 1) / grid.least_cost
    slack = 1e-3 if query.canonical else -1e-4
    x, y, floor = unpack_node(start)
    index = flat_index(nodes.links, x, y, floor)
    bucket = int(_estimate(grid, query, x, y, index, goal) * scale) if aimed else 0
    buckets[:], times[index] = -1, ZERO
    used, taken, work = _enqueue(scratch, whole(0), bucket, bucket, start, ZERO), 0, 0
    best, limit = math.inf, ZERO + min(query.limit, -ZERO - 64)
    while taken < used and bucket <= (best + slack) * scale:
        first = buckets[bucket & BUCKETS - 1]
        if first < 0:
            bucket += 1
            continue
        entry, taken = entries[unsigned(first)], taken + 1
        buckets[bucket & BUCKETS - 1], time, node = entry.next, entry.time, whole(entry.node)
        x, y, floor = unpack_node(node)
        index = floor * plane + y * width + x
        if times[unsigned(index)] < time:
            continue
        if node == end:
            best = time - ZERO
            continue
        if best < math.inf and (
            time - ZERO + _estimate(grid, query, x, y, index, goal) > best + slack
        ):
            continue
        work += 1
        if work > query.budget or used + 8 + len(grid.ladders) > len(entries):
            return used, OVER_BUDGET if work > query.budget else NO_ROOM
        links, seams = nodes.links.flat[unsigned(index)] & query.steps, seams_at(nodes, x, y, floor)
        own = cost[unsigned(index)] if weighted else single(1)
        # The processor cannot guess which steps gain, so those are picked out with no branch.
        gains = 0
        for step in range(8):
            linked = links >> step & 1
            beside = unsigned(index + (_STEP_Y[step] * width + _STEP_X[step] & -linked))
            arrival = time + step_cost(own, cost[beside] if weighted else own, step)
            gains |= (arrival < times[beside]) << step
        gains = links if seams else gains
        while gains:
            step = whole(trailing_zeros(gains))
            gains &= gains - 1
            to_x, to_y = x + _STEP_X[unsigned(step)], y + _STEP_Y[unsigned(step)]
            to_floor = floor ^ seams >> 4 * step & 15
            beside = unsigned(to_floor * plane + to_y * width + to_x)
            arrival = time + step_cost(own, cost[beside] if weighted else own, step)
            if arrival <= limit and (not seams or arrival < times[beside]):
                left = _estimate(grid, query, to_x, to_y, whole(beside), goal) if aimed else 0.0
                times[beside], wanted = arrival, int((arrival - ZERO + left) * scale)
                to = pack_node(to_x, to_y, to_floor)
                used = _enqueue(scratch, used, bucket, wanted, to, arrival)
        first, last = ladders_from(grid, x, y, floor) if len(grid.ladders) else (0, 0)
        for each in range(first, last):
            to, arrival = whole(grid.ladders[each].end), time + grid.ladders[each].cost
            to_x, to_y, to_floor = unpack_node(to)
            far = flat_index(nodes.links, to_x, to_y, to_floor)
            if arrival <= limit and arrival < times[far] and nodes.open[to_floor, to_y, to_x]:
                left = _estimate(grid, query, to_x, to_y, far, goal) if aimed else 0.0
                times[far], wanted = arrival, int((arrival - ZERO + left) * scale)
                used = _enqueue(scratch, used, bucket, wanted, to, arrival)
    return used, work


@inner
def a_star(grid: Grid, scratch: Scratch, start: int, goal: int, query: Query) -> tuple[int, int]:
    """Put the middle of each node where the path ends or turns in `scratch.points`, goal first.

    Returns the number of points or why there are none, and the work done.
    """
    used, work = _search(grid, scratch, start, goal, query)
    links, times = grid.nodes.links, scratch.times
    if work < 0 or times[flat_index(links, *unpack_node(goal))] == 0:
        count, work = work if work < 0 else NO_PATH, used
    else:
        count = _trace(grid, scratch, start, goal, query.steps)
    for index in range(used):
        times[unsigned(flat_index(links, *unpack_node(whole(scratch.entries[index].node))))] = 0
    return count, work


@inlined
def _step_into(grid: Grid, times: Array, node: int, steps: int, heading: int) -> int:
    """Return the step by which a search came to a node, or -1 if it came by a ladder.

    Of equal steps, it is that which turns least from `heading`.
    """
    nodes, (x, y, floor) = grid.nodes, unpack_node(node)
    time, own = times[flat_index(nodes.links, x, y, floor)], cost_at(nodes.cost, x, y, floor)
    for turn in 0, 1, 7, 2, 6, 3, 5, 4:
        step = (heading + turn) & 7
        from_x, from_y, from_floor = before = neighbour(nodes, x, y, floor, step ^ 4)
        on_map = 0 <= from_x < nodes.links.shape[2] and 0 <= from_y < nodes.links.shape[1]
        if on_map and (nodes.links[from_floor, from_y, from_x] & steps) >> step & 1:
            cost = step_cost(cost_at(nodes.cost, *before), own, step)
            leads_here = neighbour(nodes, from_x, from_y, from_floor, step)[2] == floor
            if leads_here and times[flat_index(nodes.links, *before)] + cost <= time:
                return step
    return -1


@inlined
def _trace(grid: Grid, scratch: Scratch, start: int, node: int, steps: int) -> int:
    """Walk back from the goal."""
    times, points, links = scratch.times, scratch.points, grid.nodes.links
    count, heading, section = whole(0), whole(-1), whole(0)
    x, y, floor = unpack_node(node)
    while node != start:
        step = _step_into(grid, times, node, steps, heading)
        if step != heading or step < 0:
            count = put_node(points, count, x, y, floor, section)
        if step >= 0:
            node = pack_node(*neighbour(grid.nodes, x, y, floor, step ^ 4))
        else:
            section, soonest = section + 1, math.inf
            for each in range(*ladders_from(grid, x, y, floor)):  # they cost the same both ways
                end = whole(grid.ladders[each].end)
                time = times[flat_index(links, *unpack_node(end))] + grid.ladders[each].cost
                node, soonest = (end, time) if time < soonest else (node, soonest)
        (x, y, floor), heading = unpack_node(node), step
    return put_node(points, count, x, y, floor, section)


@lean
def dijkstra(
    grid: Grid,
    scratch: Scratch,
    start: tuple[int, int, int],
    query: Query,
    scale: float,
    out: FloatGrid,
) -> int:
    """Write `scale` times the time to each node that is reached. Returns the work, or `NO_ROOM`.

    `out` is flat, and may leave out the upper floors.
    """
    used, work = _search(grid, scratch, pack_node(*start), whole(NO_GOAL), query)
    times = scratch.times
    in_order = used * 8 > len(times)  # most of the map, which is quicker to go through so
    for each in range(len(times) if in_order else used):
        index = each
        if not in_order:
            index = flat_index(grid.nodes.links, *unpack_node(whole(scratch.entries[each].node)))
        if times[index]:
            if index < len(out):
                out[index] = (times[index] - ZERO) * scale
            times[index] = 0
    return work
