"""Straight moves on a grid: what they cost, and where they end when something is in the way."""

import math

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner
from isolume.sim.navigation.grid import ALL_STEPS, cost_at, node_at, step_toward

SKIN = 1e-4
"""The gap kept to a wall, so that rounding never lands a unit inside it."""
SUBSTEP = 0.25
FURTHEST_RESCUE = 24


@inner
def line_cost(
    links: Array, cost: Array, radius: float, x: float, y: float, to_x: float, to_y: float
) -> float:
    """Return length times the ground's cost, or infinity if a unit of that radius cannot pass."""
    (column, row), (last_column, last_row) = node_at(links, x, y), node_at(links, to_x, to_y)
    by_x, by_y = to_x - x, to_y - y
    squared = by_x * by_x + by_y * by_y
    sign_x, sign_y = 1 if by_x > 0 else -1, 1 if by_y > 0 else -1
    total = done = 0.0
    while True:
        link = links[row, column]
        for corner in range(0 if link == ALL_STEPS else 4):
            if not link >> (2 * corner + 1) & 1:
                from_x = column + (corner == 0 or corner == 3) - x
                from_y = row + (corner < 2) - y
                # An end may be as near to a corner as it likes, if the rest is further away.
                aside = from_x * by_y - from_y * by_x
                passes = 0 < from_x * by_x + from_y * by_y < squared
                if passes and aside * aside < (radius * radius - SKIN) * squared + 1e-9:
                    return math.inf
        exit_x = (column + (sign_x > 0) - x) / by_x if column != last_column else math.inf
        exit_y = (row + (sign_y > 0) - y) / by_y if row != last_row else math.inf
        leaves = min(exit_x, exit_y, 1.0)
        total, done = total + (leaves - done) * cost_at(cost, column, row), leaves
        if column == last_column and row == last_row:
            return float(total * math.sqrt(squared))
        along_x = column != last_column and not exit_y < exit_x
        along_y = row != last_row and not (along_x and exit_x < exit_y)
        if not link >> step_toward(sign_x * along_x, sign_y * along_y) & 1:
            return math.inf
        column, row = column + sign_x * along_x, row + sign_y * along_y


@inner
def slide(
    links: Array, radius: float, x: float, y: float, by_x: float, by_y: float
) -> tuple[float, float]:
    """Return where a unit ends if it moves by (by_x, by_y), sliding along whatever blocks it."""
    radius = min(max(radius, SKIN), 0.5 - SKIN)
    # Short steps, so that no speed carries a unit through a wall.
    substeps = int(max(abs(by_x), abs(by_y)) / SUBSTEP) + 1
    for _ in range(substeps):
        column, row = node_at(links, x, y)
        x, y = x + by_x / substeps, y + by_y / substeps
        if links[row, column] != ALL_STEPS:
            x, y = _kept_clear(links[row, column], radius, column, row, x, y)
    return x, y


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
def nearest_open(open: Array, x: float, y: float) -> tuple[float, float]:
    """Return the middle of the nearest open node, or NaN if there is none close by."""
    column, row = node_at(open, x, y)
    best, found_x, found_y = math.inf, math.nan, math.nan
    for ring in range(FURTHEST_RESCUE):
        if best < (ring - 0.5) ** 2:
            break
        for j in range(max(row - ring, 0), min(row + ring + 1, open.shape[0])):
            stride = 1 if abs(j - row) == ring else 2 * ring
            for i in range(column - ring, column + ring + 1, stride):
                distance = (i + 0.5 - x) ** 2 + (j + 0.5 - y) ** 2
                if 0 <= i < open.shape[1] and open[j, i] and distance < best:
                    best, found_x, found_y = distance, i + 0.5, j + 0.5
    return found_x, found_y
