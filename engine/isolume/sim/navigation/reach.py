"""Whether a goal can be reached and, if not, the nearest place that can. Nothing here searches."""

import math

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner, kernel
from isolume.core.layer import REGION
from isolume.sim.navigation.areas import NOWHERE, Labels, area_at, region_number
from isolume.sim.navigation.grid import Nodes, Place, node_under, place_at, set_place
from isolume.sim.navigation.lines import nearest_open, slide

OWN_SIDE = 0.25
"""Tiles. Of places about as near to a goal, a unit takes that on its own side."""
STOREY = 2.5
"""The tiles that one floor counts for, in finding the nearest place."""


@inner
def area_near(labels: Labels, place: Place) -> int:
    """Return the area that a unit here is in or, inside a wall, that it will be put out into."""
    column, row, floor = node_under(labels.open, place)
    if not labels.open[floor, row, column]:
        place = nearest_open(labels.open, place)
        if math.isnan(place[0]):
            return NOWHERE
    return area_at(labels, *node_under(labels.open, place))


@kernel
def areas_near(labels: Labels, places: Array) -> Array:
    """Return `area_near` of each of (n, 3) places."""
    areas = np.empty(len(places), np.int32)
    for index in range(len(places)):
        areas[index] = area_near(labels, place_at(places, index))
    return areas


@inlined
def _region_has(labels: Labels, region: int, area: int) -> bool:
    found = False
    for part in range(labels.first[region], labels.first[region + 1]):
        found |= labels.area[part] == area
    return found


@inner
def _nearest_in(labels: Labels, area: int, place: Place) -> tuple[int, int, int]:
    """Look outward, ring by ring of regions, and only into those that the area touches."""
    (floors, rows, columns), (x, y, _) = labels.open.shape, place
    down, across = (rows + REGION - 1) // REGION, (columns + REGION - 1) // REGION
    found = node_under(labels.open, place)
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
                for floor in range(floors * could_win):
                    left, top, rise = i * REGION, j * REGION, (STOREY * (floor - place[2])) ** 2
                    if not _region_has(labels, region_number(labels, left, top, floor), area):
                        continue
                    for row in range(top, min(top + REGION, rows)):
                        for column in range(left, min(left + REGION, columns)):
                            distance = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2 + rise
                            if distance < best and area_at(labels, column, row, floor) == area:
                                best, found = distance, (column, row, floor)
    return found


@inner
def resting_place(
    labels: Labels, nodes: Nodes, area: int, radius: float, start: Place, goal: Place
) -> tuple[Place, bool]:
    """Return where a unit in that area stands if sent to a goal, and if that is the node asked."""
    (x, y, _), (column, row, floor) = goal, node_under(nodes.links, goal)
    reached = area_at(labels, column, row, floor) == area
    if not reached:
        back_x, back_y = start[0] - x, start[1] - y
        bias = OWN_SIDE / (math.hypot(back_x, back_y) + 1e-9)
        wanted = x + back_x * bias, y + back_y * bias, floor
        column, row, floor = _nearest_in(labels, area, wanted)
    by_x = min(max(x - column - 0.5, -0.499), 0.499)
    by_y = min(max(y - row - 0.5, -0.499), 0.499)
    if reached:
        by_x, by_y = x - column - 0.5, y - row - 0.5
    end = slide(nodes, radius, (column + 0.5, row + 0.5, floor), by_x, by_y)
    if abs(end[0] - x) + abs(end[1] - y) < 1e-9:
        return (x, y, floor), reached
    return end, reached


@kernel
def resting_places(
    labels: Labels, nodes: Nodes, areas: Array, radii: Array, starts: Array, goals: Array
) -> Array:
    """Move each of (n, 3) goals to where its unit will stand. Returns which can be reached."""
    reached = np.zeros(len(goals), np.bool_)
    for index, area in enumerate(areas):
        if area != NOWHERE:
            start, goal = place_at(starts, index), place_at(goals, index)
            end, reached[index] = resting_place(labels, nodes, area, radii[index], start, goal)
            set_place(goals, index, end)
    return reached
