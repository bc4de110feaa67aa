"""Whether a goal can be reached and, if not, the nearest place that can. Nothing here searches."""

import math

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner, kernel
from isolume.core.layer import REGION
from isolume.sim.navigation.areas import NOWHERE, Labels, area_at
from isolume.sim.navigation.grid import node_at
from isolume.sim.navigation.lines import nearest_open, slide

OWN_SIDE = 0.25
"""Tiles. Of places about as near to a goal, a unit takes that on its own side."""


@inner
def area_near(labels: Labels, x: float, y: float) -> int:
    """Return the area that a unit here is in or, inside a wall, that it will be put out into."""
    column, row = node_at(labels.open, x, y)
    if not labels.open[row, column]:
        x, y = nearest_open(labels.open, x, y)
        if math.isnan(x):
            return NOWHERE
    return area_at(labels, *node_at(labels.open, x, y))


@kernel
def areas_near(labels: Labels, points: Array) -> Array:
    """Return `area_near` of each of (n, 2) points."""
    areas = np.empty(len(points), np.int64)
    for index in range(len(points)):
        areas[index] = area_near(labels, points[index, 0], points[index, 1])
    return areas


@inlined
def _region_has(labels: Labels, region: int, area: int) -> bool:
    found = False
    for part in range(labels.first[region], labels.first[region + 1]):
        found |= labels.area[part] == area
    return found


@inner
def _nearest_in(labels: Labels, area: int, x: float, y: float) -> tuple[int, int]:
    """Look outward, ring by ring of regions, and only into those that the area touches."""
    rows, columns = labels.open.shape
    down, across = (rows + REGION - 1) // REGION, (columns + REGION - 1) // REGION
    found = node_at(labels.open, x, y)
    middle_x, middle_y, best = found[0] // REGION, found[1] // REGION, math.inf
    for ring in range(max(down, across)):
        if best < (max(ring - 1, 0) * REGION) ** 2:
            break
        for j in range(max(middle_y - ring, 0), min(middle_y + ring + 1, down)):
            stride = 1 if abs(j - middle_y) == ring else 2 * ring
            for i in range(middle_x - ring, middle_x + ring + 1, stride):
                gap_x = max(abs((i + 0.5) * REGION - x) - REGION / 2, 0.0)
                gap_y = max(abs((j + 0.5) * REGION - y) - REGION / 2, 0.0)
                could_win = 0 <= i < across and gap_x**2 + gap_y**2 < best
                if not (could_win and _region_has(labels, j * across + i, area)):
                    continue
                for row in range(j * REGION, min((j + 1) * REGION, rows)):
                    for column in range(i * REGION, min((i + 1) * REGION, columns)):
                        distance = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2
                        if distance < best and area_at(labels, column, row) == area:
                            best, found = distance, (column, row)
    return found


@inner
def resting_place(
    labels: Labels,
    links: Array,
    area: int,
    radius: float,
    start: tuple[float, float],
    x: float,
    y: float,
) -> tuple[float, float, bool]:
    """Return where a unit in that area stands if sent to (x, y), and if that is the node asked."""
    column, row = node_at(links, x, y)
    reached = area_at(labels, column, row) == area
    if not reached:
        back_x, back_y = start[0] - x, start[1] - y
        bias = OWN_SIDE / (math.hypot(back_x, back_y) + 1e-9)
        column, row = _nearest_in(labels, area, x + back_x * bias, y + back_y * bias)
    by_x = min(max(x - column - 0.5, -0.499), 0.499)
    by_y = min(max(y - row - 0.5, -0.499), 0.499)
    if reached:
        by_x, by_y = x - column - 0.5, y - row - 0.5
    to_x, to_y = slide(links, radius, column + 0.5, row + 0.5, by_x, by_y)
    if abs(to_x - x) + abs(to_y - y) < 1e-9:
        return x, y, reached
    return to_x, to_y, reached


@kernel
def resting_places(
    labels: Labels, links: Array, areas: Array, radii: Array, starts: Array, goals: Array
) -> Array:
    """Move each goal to where its unit will stand. Returns which of them can be reached."""
    reached = np.zeros(len(goals), np.bool_)
    for index, area in enumerate(areas):
        if area != NOWHERE:
            goals[index, 0], goals[index, 1], reached[index] = resting_place(
                labels,
                links,
                area,
                radii[index],
                (starts[index, 0], starts[index, 1]),
                goals[index, 0],
                goals[index, 1],
            )
    return reached
