"""The path that a formation follows, and the places that lie along it and beside it.

A place is so far along the path and so far to its right. So a formation bends with the path, and
its ranks wheel at corners. A place that a wall, a river or a tree takes is drawn in to the path.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.kernels import extremes, inlined, inner, kernel, lean
from isolume.sim.navigation.formations import UNREACHED, count_steps
from isolume.sim.navigation.grid import Grid, Nodes, Place, node_under, place_at, set_place
from isolume.sim.navigation.lines import floor_after, line_cost, slide, trace_line

FURTHEST_LOOK = 6
"""Tiles ahead at which a formation starts to narrow."""


class Spine(NamedTuple):
    """A path on a grid. It goes on in a straight line past either end."""

    points: Array
    """(n, 3): x, y and floor."""
    lengths: Array
    """From its start to each point."""
    bend: float
    """Tiles before and after a corner over which its direction turns."""


def spine_through(points: Array, bend: float) -> Spine:
    """Return the spine through two or more points, of which no neighbours are equal."""
    lengths, legs = np.zeros(len(points)), points[1:] - points[:-1]
    np.hypot(legs[:, 0], legs[:, 1]).cumsum(out=lengths[1:])
    return Spine(points, lengths, bend)


@inner
def _point_at(spine: Spine, along: float) -> tuple[float, float, int]:
    """Return the x and y of a point of the spine, and the number of its leg."""
    low, high = 0, len(spine.points) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if spine.lengths[middle] <= along else (low, middle)
    share = (along - spine.lengths[low]) / max(spine.lengths[high] - spine.lengths[low], 1e-9)
    x, y = spine.points[low, 0], spine.points[low, 1]
    return x + (spine.points[high, 0] - x) * share, y + (spine.points[high, 1] - y) * share, low


@inner
def _place_on(spine: Spine, nodes: Nodes, along: float) -> Place:
    x, y, leg = _point_at(spine, along)
    return x, y, floor_after(nodes, place_at(spine.points, leg), x, y)


@inner
def _frame_at(spine: Spine, nodes: Nodes, along: float) -> tuple[Place, float, float]:
    """Return a place on the spine, and the spine's direction there."""
    from_x, from_y, _ = _point_at(spine, along - spine.bend)
    to_x, to_y, _ = _point_at(spine, along + spine.bend)
    length = max(math.sqrt((to_x - from_x) ** 2 + (to_y - from_y) ** 2), 1e-9)
    return _place_on(spine, nodes, along), (to_x - from_x) / length, (to_y - from_y) / length


@inlined
def _beside(nodes: Nodes, place: Place, way_x: float, way_y: float, aside: float) -> Place:
    x, y = place[0] - way_y * aside, place[1] + way_x * aside
    return x, y, floor_after(nodes, place, x, y)


@lean
def floor_at_end(nodes: Nodes, start: Array, end: Array) -> int:
    """Return the floor on which a straight move from one (x, y, floor) to another ends."""
    return floor_after(nodes, (start[0], start[1], int(start[2])), end[0], end[1])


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
def _is_near(around: _Surroundings, place: Place, aside: float) -> bool:
    """Return whether a place can be walked to from the spine without going far round."""
    column, row = math.floor(place[0]) - around.left, math.floor(place[1]) - around.top
    inside = 0 <= row < around.steps.shape[1] and 0 <= column < around.steps.shape[2]
    return bool(inside and around.steps[place[2], row, column] <= abs(aside) + 2)


@inner
def _room_beside(
    spine: Spine, nodes: Nodes, around: _Surroundings, along: float, aside: float
) -> float:
    """Return as much of the distance `aside` as there is room for."""
    place, way_x, way_y = _frame_at(spine, nodes, along)
    room, side = abs(aside), math.copysign(1, aside)
    while room > 0 and not _is_near(around, _beside(nodes, place, way_x, way_y, room * side), room):
        room -= 0.5
    return max(room, 0.0)


@kernel
def _surroundings(
    spine: Spine, nodes: Nodes, first: float, last: float, reach: int
) -> _Surroundings:
    floors, rows, columns = nodes.links.shape
    passed = np.empty((int(2 * (last - first)) + 2, 3), np.int64)
    for index in range(len(passed)):
        place = _place_on(spine, nodes, min(max(first + index / 2, 0.0), spine.lengths[-1]))
        passed[index, 0], passed[index, 1], passed[index, 2] = node_under(nodes.links, place)
    # Past its ends, the spine is only reached from the end itself.
    reach += int(max(-first, last - spine.lengths[-1], 0.0))
    (west, east), (north, south) = extremes(passed[:, 0]), extremes(passed[:, 1])
    left, top = max(west - reach, 0), max(north - reach, 0)
    wide, tall = min(east + reach + 1, columns) - left, min(south + reach + 1, rows) - top
    steps = np.full((floors, tall, wide), UNREACHED, np.int32)
    for index in range(len(passed)):
        steps[passed[index, 2], passed[index, 1] - top, passed[index, 0] - left] = 0
    for end, way in (0.0, -1), (spine.lengths[-1], 1):
        place = _place_on(spine, nodes, end)
        for half_tiles in range(int(2 * max(way * ((first if way < 0 else last) - end), 0.0)) + 1):
            ahead = _place_on(spine, nodes, end + way * half_tiles / 2)
            column, row = math.floor(ahead[0]) - left, math.floor(ahead[1]) - top
            if not (0 <= row < tall and 0 <= column < wide):
                break
            if half_tiles:
                if line_cost(nodes, 0.0, place, ahead) == math.inf:
                    break
                steps[ahead[2], row, column] = 0
            place = ahead
    count_steps(nodes, left, top, steps, reach)
    return _Surroundings(steps, left, top)


@kernel
def places_along(
    spine: Spine, nodes: Nodes, along: float, offsets: Array, radius: float
) -> tuple[Array, float]:
    """Return (n, 5): each place's x, y, floor and direction, with the formation's middle `along`.

    Also returns the most tiles by which any place is drawn in, now or shortly before.
    """
    (back, front), (left, right) = extremes(offsets[:, 0]), extremes(offsets[:, 1])
    first, last = along + back - 2, along + front + FURTHEST_LOOK
    around = _surroundings(spine, nodes, first, last, int(max(-left, right)) + 3)
    places, squeeze = np.empty((len(offsets), 5)), 0.0
    for index in range(len(offsets)):
        ahead, aside = along + offsets[index, 0], float(offsets[index, 1])
        place, way_x, way_y = _frame_at(spine, nodes, ahead)
        if not _is_near(around, place, 0.0):  # past an end, in a wall
            ahead = min(max(ahead, 0.0), spine.lengths[-1])
            place, way_x, way_y = _frame_at(spine, nodes, ahead)
        room = abs(aside)
        for look in range(min(int(room), FURTHEST_LOOK), -1, -1):  # so that it narrows as a funnel
            later = _room_beside(spine, nodes, around, ahead + look, math.copysign(room, aside))
            room = min(room, later + look)
        earlier = _room_beside(spine, nodes, around, ahead - 2, aside)
        squeeze = max(squeeze, abs(aside) - min(room, earlier))
        place = _beside(nodes, place, way_x, way_y, math.copysign(room, aside))
        set_place(places, index, slide(nodes, radius, place, 0.0, 0.0))
        places[index, 3], places[index, 4] = way_x, way_y
    return places, squeeze


@lean
def widen_corners(points: Array, grid: Grid, radius: float, half_width: float) -> None:
    """Move each corner of a path away from what it goes round, so that a formation fits past."""
    nodes = grid.nodes
    for corner in range(1, len(points) - 1):
        x, y, _ = place = place_at(points, corner)
        out_x, out_y, before, far = 0.0, 0.0, 0.0, half_width
        for side in corner - 1, corner + 1:
            length = max(math.hypot(x - points[side, 0], y - points[side, 1]), 1e-9)
            out_x += (x - points[side, 0]) / length
            out_y += (y - points[side, 1]) / length
            far = min(far, length / 3)  # or short legs would zigzag
            before += line_cost(nodes, 0.0, place_at(points, side), place)
        length = max(math.hypot(out_x, out_y), 1e-9)
        out_x, out_y = out_x / length, out_y / length
        while far > 0.25 and before < math.inf:
            to_x, to_y, after = x + out_x * far, y + out_y * far, 0.0
            moved = to_x, to_y, floor_after(nodes, place, to_x, to_y)
            on_map = 0 < to_x < nodes.links.shape[2] and 0 < to_y < nodes.links.shape[1]
            for side in corner - 1, corner + 1:
                after += line_cost(nodes, radius, place_at(points, side), moved)
            beyond = trace_line(nodes, 0.0, place, x + out_x * far * 2, y + out_y * far * 2)[0]
            if on_map and beyond < math.inf and after <= before * 1.05 + 2 * far * grid.least_cost:
                set_place(points, corner, moved)
                break
            far *= 0.7
