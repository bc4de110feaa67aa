"""Straight moves on a grid: what they cost, and where they end when something is in the way."""

import math

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner
from isolume.sim.navigation.grid import (
    ALL_STEPS,
    Nodes,
    Place,
    cost_at,
    neighbour,
    node_at,
    seams_at,
    step_toward,
)

SKIN = 1e-4
"""The gap kept to a wall, so that rounding never lands a unit inside it."""
SUBSTEP = 0.25
FURTHEST_RESCUE = 24


@inlined
def line_cost(nodes: Nodes, radius: float, start: Place, end: Place) -> float:
    """Return the cost of a line, or infinity if it is blocked or ends on another floor."""
    cost, floor = trace_line(nodes, radius, start, end[0], end[1])
    return cost if floor == end[2] else math.inf


@inner
def trace_line(
    nodes: Nodes, radius: float, start: Place, to_x: float, to_y: float
) -> tuple[float, int]:
    """Return length times the ground's cost, and the floor at the line's end.

    The cost is infinite if a unit of that radius cannot pass.
    """
    (x, y, floor), links = start, nodes.links
    (last_column, last_row), by_x, by_y = node_at(links, to_x, to_y), to_x - x, to_y - y
    squared = by_x * by_x + by_y * by_y
    sign_x, sign_y = 1 if by_x > 0 else -1, 1 if by_y > 0 else -1
    total = done = _open_stretch(nodes, (x, y, floor), by_x, by_y)
    column, row = node_at(links, x + by_x * done, y + by_y * done)
    while True:
        link = links[floor, row, column]
        for corner in range(0 if link == ALL_STEPS else 4):
            if not link >> (2 * corner + 1) & 1:
                from_x = column + (corner == 0 or corner == 3) - x
                from_y = row + (corner < 2) - y
                # An end may be as near to a corner as it likes, if the rest is further away.
                aside = from_x * by_y - from_y * by_x
                passes = 0 < from_x * by_x + from_y * by_y < squared
                if passes and aside * aside < (radius * radius - SKIN) * squared + 1e-9:
                    return math.inf, floor
        exit_x = (column + (sign_x > 0) - x) / by_x if column != last_column else math.inf
        exit_y = (row + (sign_y > 0) - y) / by_y if row != last_row else math.inf
        leaves = min(exit_x, exit_y, 1.0)
        total, done = total + (leaves - done) * cost_at(nodes.cost, column, row, floor), leaves
        if column == last_column and row == last_row:
            return float(total * math.sqrt(squared)), floor
        along_x = column != last_column and not exit_y < exit_x
        along_y = row != last_row and not (along_x and exit_x < exit_y)
        step = step_toward(sign_x * along_x, sign_y * along_y)
        if not link >> step & 1:
            return math.inf, floor
        floor = neighbour(nodes, column, row, floor, step)[2]
        column, row = column + sign_x * along_x, row + sign_y * along_y


@inlined
def _open_stretch(nodes: Nodes, start: Place, by_x: float, by_y: float) -> float:
    """Return the share of a line, from its start, that surely lies on open and even ground.

    It looks at one node in each tile of length. One with all its links vouches for its neighbours.
    """
    (x, y, floor), length, passed = start, max(abs(by_x), abs(by_y)), 0
    if len(nodes.cost) or length < 4:
        return 0.0
    step_x, step_y = by_x / length, by_y / length
    while passed + 1 < length:
        column, row = node_at(nodes.links, x + step_x * passed, y + step_y * passed)
        if nodes.links[floor, row, column] != ALL_STEPS or seams_at(nodes, column, row, floor):
            break
        passed += 1
    return max(passed - 1, 0) / length


@inlined
def floor_after(nodes: Nodes, start: Place, to_x: float, to_y: float) -> int:
    """Return the floor at the end of a straight move, whatever is in its way."""
    return _cross_seams(nodes, start, to_x, to_y) if len(nodes.seams) else 0


@inner
def _cross_seams(nodes: Nodes, start: Place, to_x: float, to_y: float) -> int:
    (x, y, floor), links = start, nodes.links
    (column, row), (last_column, last_row) = node_at(links, x, y), node_at(links, to_x, to_y)
    while column != last_column or row != last_row:
        exit_x = (column + (to_x > x) - x) / (to_x - x) if column != last_column else math.inf
        exit_y = (row + (to_y > y) - y) / (to_y - y) if row != last_row else math.inf
        step = 4 * (to_x < x) if exit_x <= exit_y else 2 + 4 * (to_y < y)
        column, row, floor = neighbour(nodes, column, row, floor, step)
    return floor


@inner
def slide(nodes: Nodes, radius: float, start: Place, by_x: float, by_y: float) -> Place:
    """Return where a unit ends if it moves by (by_x, by_y), sliding along whatever blocks it."""
    (x, y, floor), links, radius = start, nodes.links, min(max(radius, SKIN), 0.5 - SKIN)
    # Short steps, so that no speed carries a unit through a wall.
    substeps = int(max(abs(by_x), abs(by_y)) / SUBSTEP) + 1
    for _ in range(substeps):
        before, (column, row) = (x, y, floor), node_at(links, x, y)
        x, y = x + by_x / substeps, y + by_y / substeps
        if links[floor, row, column] != ALL_STEPS:
            x, y = _kept_clear(links[floor, row, column], radius, column, row, x, y)
        if len(nodes.seams) and nodes.seams[floor, row, column]:
            floor = _cross_seams(nodes, before, x, y)
    return x, y, floor


@inlined
def _kept_clear(
    link: int, radius: float, column: int, row: int, x: float, y: float
) -> tuple[float, float]:
    side_x, side_y = (1 if x > column + 0.5 else -1), (1 if y > row + 0.5 else -1)
    edge_x, edge_y = column + (side_x > 0), row + (side_y > 0)
    gap_x, gap_y = (edge_x - x) * side_x, (edge_y - y) * side_y
    if link >> step_toward(side_x, side_y) & 1 or min(gap_x, gap_y) >= radius:
        return x, y
    open_x, open_y = link >> step_toward(side_x, 0) & 1, link >> step_toward(0, side_y) & 1
    if not (open_x and open_y):
        gap_x = gap_x if open_x else max(gap_x, radius)
        gap_y = gap_y if open_y else max(gap_y, radius)
    elif gap_x > 0 and gap_y > 0:  # a corner, which is rounded off
        push = max(radius / math.sqrt(gap_x * gap_x + gap_y * gap_y), 1.0)
        gap_x, gap_y = gap_x * push, gap_y * push
    elif gap_x > gap_y:  # already past it on one side
        gap_x = max(gap_x, radius)
    else:
        gap_y = max(gap_y, radius)
    return edge_x - gap_x * side_x, edge_y - gap_y * side_y


@inner
def nearest_open(open: Array, place: Place) -> Place:
    """Return the middle of the nearest open node, or NaN if there is none close by.

    It is on the same floor or, if that has none, on the next one down that has.
    """
    x, y, _ = place
    (column, row), best, found = node_at(open, x, y), math.inf, (math.nan, math.nan, place[2])
    for floor in range(place[2], -1, -1):
        for ring in range(FURTHEST_RESCUE):
            if best < (ring - 0.5) ** 2:
                break
            for j in range(max(row - ring, 0), min(row + ring + 1, open.shape[1])):
                stride = 1 if abs(j - row) == ring else 2 * ring
                for i in range(column - ring, column + ring + 1, stride):
                    distance = (i + 0.5 - x) ** 2 + (j + 0.5 - y) ** 2
                    if 0 <= i < open.shape[2] and open[floor, j, i] and distance < best:
                        best, found = distance, (i + 0.5, j + 0.5, floor)
        if best < math.inf:
            break
    return found
