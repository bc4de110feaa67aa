"""The path that a formation follows, and the places that lie along it and beside it.

A place is so far along the path and so far to its right. So a formation bends with the path, and
its ranks wheel at corners. A place that a wall, a river or a tree takes is drawn in to the path.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.kernels import inlined, inner, kernel, lean
from isolume.sim.navigation.formations import UNREACHED, count_steps
from isolume.sim.navigation.grid import Grid, node_at
from isolume.sim.navigation.lines import line_cost, slide

FURTHEST_LOOK = 6
"""Tiles ahead at which a formation starts to narrow."""


class Spine(NamedTuple):
    """A path on a grid. It goes on in a straight line past either end."""

    points: Positions
    lengths: Array
    """From its start to each point."""
    bend: float
    """Tiles before and after a corner over which its direction turns."""

    @staticmethod
    def through(points: Positions, bend: float) -> "Spine":
        """Return the spine through two or more points, of which no neighbours are equal."""
        legs = np.hypot(*np.diff(points, axis=0).T)
        return Spine(points, np.concatenate([[0], np.cumsum(legs)]), bend)


@inner
def _point_at(spine: Spine, along: float) -> tuple[float, float]:
    low, high = 0, len(spine.points) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if spine.lengths[middle] <= along else (low, middle)
    share = (along - spine.lengths[low]) / max(spine.lengths[high] - spine.lengths[low], 1e-9)
    x, y = spine.points[low, 0], spine.points[low, 1]
    return x + (spine.points[high, 0] - x) * share, y + (spine.points[high, 1] - y) * share


@inner
def frame_at(spine: Spine, along: float) -> tuple[float, float, float, float]:
    """Return the x and y of a point of the spine, and its direction there."""
    from_x, from_y = _point_at(spine, along - spine.bend)
    to_x, to_y = _point_at(spine, along + spine.bend)
    length = max(math.sqrt((to_x - from_x) ** 2 + (to_y - from_y) ** 2), 1e-9)
    x, y = _point_at(spine, along)
    return x, y, (to_x - from_x) / length, (to_y - from_y) / length


@kernel
def coordinates(spine: Spine, points: Positions, first: float, last: float) -> Positions:
    """Return how far along a stretch of the spine each point is, and how far to its right."""
    found, legs = np.zeros((len(points), 2)), len(spine.points) - 1
    for index in range(len(points)):
        least = math.inf
        for leg in range(legs):
            start, length = spine.lengths[leg], spine.lengths[leg + 1] - spine.lengths[leg]
            if (start > last and leg) or (start + length < first and leg < legs - 1):
                continue
            x, y = points[index, 0] - spine.points[leg, 0], points[index, 1] - spine.points[leg, 1]
            way_x = (spine.points[leg + 1, 0] - spine.points[leg, 0]) / max(length, 1e-9)
            way_y = (spine.points[leg + 1, 1] - spine.points[leg, 1]) / max(length, 1e-9)
            ahead, aside = x * way_x + y * way_y, y * way_x - x * way_y
            nearest = min(max(ahead, 0.0) if leg else ahead, length if leg < legs - 1 else math.inf)
            squared = (ahead - nearest) ** 2 + aside * aside
            if squared < least:
                least, found[index, 0], found[index, 1] = squared, start + ahead, aside
    return found


class _Surroundings(NamedTuple):
    """The steps from a stretch of the spine to each node of a box around it."""

    steps: Array
    left: int
    top: int


@inlined
def _is_near(around: _Surroundings, x: float, y: float, aside: float) -> bool:
    """Return whether a point can be walked to from the spine without going far round."""
    column, row = math.floor(x) - around.left, math.floor(y) - around.top
    inside = 0 <= row < around.steps.shape[0] and 0 <= column < around.steps.shape[1]
    return bool(inside and around.steps[row, column] <= abs(aside) + 2)


@inner
def _room_beside(spine: Spine, around: _Surroundings, along: float, aside: float) -> float:
    """Return as much of the distance `aside` as there is room for."""
    x, y, way_x, way_y = frame_at(spine, along)
    room, side = abs(aside), math.copysign(1, aside)
    while room > 0 and not _is_near(around, x - way_y * room * side, y + way_x * room * side, room):
        room -= 0.5
    return max(room, 0.0)


@kernel
def _surroundings(spine: Spine, grid: Grid, first: float, last: float, reach: int) -> _Surroundings:
    nodes = np.empty((int(2 * (last - first)) + 2, 2), np.int64)
    for index in range(len(nodes)):
        along = min(max(first + index / 2, 0.0), spine.lengths[-1])
        nodes[index, 0], nodes[index, 1] = node_at(grid.links, *_point_at(spine, along))
    # Past its ends, the spine is only reached from the end itself.
    reach += int(max(-first, last - spine.lengths[-1], 0.0))
    left, top = max(nodes[:, 0].min() - reach, 0), max(nodes[:, 1].min() - reach, 0)
    links = grid.links[
        top : nodes[:, 1].max() + reach + 1, left : nodes[:, 0].max() + reach + 1
    ].copy()
    steps = np.full(links.shape, UNREACHED, np.int32)
    for index in range(len(nodes)):
        steps[nodes[index, 1] - top, nodes[index, 0] - left] = 0
    for end, way in (0.0, -1), (spine.lengths[-1], 1):
        x, y = _point_at(spine, end)
        for half_tiles in range(int(2 * max(way * ((first if way < 0 else last) - end), 0.0)) + 1):
            to_x, to_y = _point_at(spine, end + way * half_tiles / 2)
            column, row = math.floor(to_x) - left, math.floor(to_y) - top
            if not (0 <= row < len(links) and 0 <= column < len(links[0])):
                break
            if half_tiles and line_cost(grid.links, grid.cost, 0.0, x, y, to_x, to_y) == math.inf:
                break
            steps[row, column], x, y = 0 if half_tiles else steps[row, column], to_x, to_y
    count_steps(links, steps, reach)
    return _Surroundings(steps, left, top)


@kernel
def places_along(
    spine: Spine, grid: Grid, along: float, offsets: Array, radius: float
) -> tuple[Array, float]:
    """Return (n, 4): each place's x and y and its direction, with the formation's middle `along`.

    Also returns the most tiles by which any place is drawn in, now or shortly before.
    """
    first, last = along + offsets[:, 0].min() - 2, along + offsets[:, 0].max() + FURTHEST_LOOK
    around = _surroundings(spine, grid, first, last, int(np.abs(offsets[:, 1]).max()) + 3)
    places, squeeze = np.empty((len(offsets), 4)), 0.0
    for index in range(len(offsets)):
        ahead, aside = along + offsets[index, 0], float(offsets[index, 1])
        x, y, way_x, way_y = frame_at(spine, ahead)
        if not _is_near(around, x, y, 0.0):  # past an end, in a wall
            ahead = min(max(ahead, 0.0), spine.lengths[-1])
            x, y, way_x, way_y = frame_at(spine, ahead)
        room = abs(aside)
        for look in range(min(int(room), FURTHEST_LOOK), -1, -1):  # so that it narrows as a funnel
            room = min(
                room, _room_beside(spine, around, ahead + look, math.copysign(room, aside)) + look
            )
        squeeze = max(
            squeeze, abs(aside) - min(room, _room_beside(spine, around, ahead - 2, aside))
        )
        room = math.copysign(room, aside)
        x, y = slide(grid.links, radius, x - way_y * room, y + way_x * room, 0.0, 0.0)
        places[index, 0], places[index, 1], places[index, 2], places[index, 3] = x, y, way_x, way_y
    return places, squeeze


@lean
def widen_corners(points: Positions, grid: Grid, radius: float, half_width: float) -> None:
    """Move each corner of a path away from what it goes round, so that a formation fits past."""
    links, cost = grid.links, grid.cost
    for corner in range(1, len(points) - 1):
        x, y, out_x, out_y, before = points[corner, 0], points[corner, 1], 0.0, 0.0, 0.0
        far = half_width
        for side in corner - 1, corner + 1:
            length = max(math.hypot(x - points[side, 0], y - points[side, 1]), 1e-9)
            out_x, out_y = (
                out_x + (x - points[side, 0]) / length,
                out_y + (y - points[side, 1]) / length,
            )
            far = min(far, length / 3)  # or short legs would zigzag
            before += line_cost(links, cost, 0.0, points[side, 0], points[side, 1], x, y)
        length = max(math.hypot(out_x, out_y), 1e-9)
        out_x, out_y = out_x / length, out_y / length
        while far > 0.25 and before < math.inf:
            beyond_x, beyond_y = x + out_x * far * 2, y + out_y * far * 2
            to_x, to_y, after = x + out_x * far, y + out_y * far, 0.0
            on_map = 0 < to_x < links.shape[1] and 0 < to_y < links.shape[0]
            for side in corner - 1, corner + 1:
                after += line_cost(
                    links, cost, radius, points[side, 0], points[side, 1], to_x, to_y
                )
            has_room = line_cost(links, cost, 0.0, x, y, beyond_x, beyond_y) < math.inf
            if on_map and has_room and after <= before * 1.05 + 2 * far * grid.least_cost:
                points[corner, 0], points[corner, 1] = to_x, to_y
                break
            far *= 0.7
