"""The shapes of groups, the places in them, and who takes which."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.kernels import inlined, kernel, lean, whole
from isolume.sim.navigation.grid import ALL_STEPS, Grid, Nodes, neighbour, place_at, set_place
from isolume.sim.navigation.lines import slide

FORMATIONS = dict.fromkeys(("crowd", "box", "line", "wedge"))
SPACING = 2.4
"""Between places in a group, in radii."""
UNREACHED = 1 << 30
OFF_FLOOR = 1000
"""What a place scores for being over or under the goal's floor, and not next to it."""
MAX_COMPARISONS = 1 << 20
"""In one pass of improving an assignment."""


class Shape(NamedTuple):
    """A formation of a given number of units. Ranks run from side to side, and files lengthwise."""

    size: int
    spacing: float
    ranks: int
    """0 for a crowd, which is round."""
    files: int
    tapers: bool
    """Whether it starts from one unit, and widens by two in each rank."""

    @staticmethod
    def of(formation: str, count: int, spacing: float, width: float | None) -> "Shape":
        """Return a formation's shape. `width` is in tiles, between its outermost files."""
        side = math.ceil(math.sqrt(count))
        if formation == "crowd":
            return Shape(count, spacing, 0, side, False)
        usual = {"box": side, "line": -(-count // max(round(side / 3), 1)), "wedge": 2 * side - 1}
        files = usual[formation] if width is None else min(round(width / spacing) + 1, count)
        if formation != "wedge":
            return Shape(count, spacing, -(-count // files), files, False)
        files = min(files - 1 | 1, usual["wedge"]) if files > 1 else 1
        tip = (files + 1) // 2
        return Shape(count, spacing, tip + max(-((tip * tip - count) // files), 0), files, True)

    def reach(self) -> float:
        """Return how far from its middle a place can be."""
        across = math.hypot(self.ranks, self.files) / 2 if self.ranks else self.files * 0.56
        return across * self.spacing


def spacing_for(radius: float) -> float:
    """Return the tiles between the places of a group whose widest body has this radius."""
    return max(radius * SPACING, 0.1) if radius else 0.7


@inlined
def _files_in(shape: Shape, rank: int) -> int:
    return min(2 * rank + 1, shape.files) if shape.tapers else shape.files


@kernel
def offsets_of(shape: Shape) -> Positions:
    """Return how far ahead of the middle and to its right each place is, on open ground."""
    offsets, at = np.empty((shape.size, 2)), 0
    for rank in range(shape.ranks):
        files = min(_files_in(shape, rank), shape.size - at)
        for file in range(files):
            offsets[at, 0] = ((shape.ranks - 1) / 2 - rank) * shape.spacing
            offsets[at, 1] = (file - (files - 1) / 2) * shape.spacing
            at += 1
    return offsets


def find_slots(
    grid: Grid, goal: Array, facing: float, shape: Shape, radius: float, taken: Array
) -> Array:
    """Return (n, 3): each unit's place, on the goal's side of walls and off the nodes `taken`."""
    size, count, floor = np.array(grid.mixed.shape[:0:-1]), shape.size, int(goal[2])
    middle, reach = np.minimum(goal[:2].astype(np.int64), size - 1), shape.reach() + 2
    while True:
        low, high = np.maximum(middle - int(reach), 0), np.minimum(middle + int(reach) + 1, size)
        detours, enclosed = _detours(grid.nodes, (*low, *high), (*middle, floor))
        inside = taken[((taken[:, :2] >= low) & (taken[:, :2] < high)).all(axis=1)].astype(np.int64)
        detours[inside[:, 2], inside[:, 1] - low[1], inside[:, 0] - low[0]] += int(reach)
        points, scores = _candidates(grid.nodes, detours, low, goal, facing, shape, radius, reach)
        enough = (scores < OFF_FLOOR).sum() if len(detours) > 1 else len(scores)
        # Along a corridor, the lattice would grow by the square of the places that it gains.
        if enough >= count or enclosed or reach > 4 * shape.reach() + 150 * shape.spacing:
            if len(scores) <= count:  # too few are shared
                return np.resize(points if len(scores) else goal, (count, 3))
            return _best(points, scores, np.partition(scores, count - 1)[count - 1], count)
        reach *= 1.6


@kernel
def _best(points: Array, scores: Array, worst: float, count: int) -> Array:
    """Return the points with the least scores. Ties go to the first, on any machine."""
    chosen, at, ties = np.empty((count, 3)), 0, count
    for score in scores:
        ties -= score < worst
    for index, score in enumerate(scores):
        if score < worst or (score == worst and ties > 0):
            set_place(chosen, at, place_at(points, index))
            at, ties = at + 1, ties - (score == worst)
    return chosen


@kernel
def _detours(nodes: Nodes, box: tuple[int, ...], start: tuple[int, ...]) -> tuple[Array, bool]:
    """Return how many more steps away each node of a box is than on open ground.

    Also returns whether no link leads out of the box.
    """
    (left, top, right, bottom), (x, y, floor) = box, start
    steps = np.full((len(nodes.links), bottom - top, right - left), UNREACHED, np.int32)
    steps[floor, y - top, x - left] = 0
    enclosed = count_steps(nodes, left, top, steps, UNREACHED)
    for each, j, i in np.ndindex(steps.shape):
        if steps[each, j, i] != UNREACHED:
            steps[each, j, i] -= max(abs(left + i - x), abs(top + j - y))
    return steps, enclosed


@kernel
def count_steps(nodes: Nodes, left: int, top: int, steps: Array, limit: int) -> bool:
    """Count steps outward from the nodes that hold 0, up to `limit`, by breadth-first search.

    `steps` is a box of all floors, from (left, top), whose other nodes hold `UNREACHED`. Returns
    whether no link that it met leads out of the box.
    """
    _, rows, columns = steps.shape
    queue, head, tail, enclosed = np.empty((steps.size, 3), np.int16), 0, 0, True
    for floor, y, x in np.ndindex(steps.shape):
        if steps[floor, y, x] == 0:
            queue[tail, 0], queue[tail, 1], queue[tail, 2], tail = x, y, floor, tail + 1
    while head < tail:
        x, y, floor = whole(queue[head, 0]), whole(queue[head, 1]), whole(queue[head, 2])
        link = nodes.links[floor, top + y, left + x]
        further, head = steps[floor, y, x] + 1, head + 1
        for step in range(8 if further <= limit else 0):
            if not link >> step & 1:
                continue
            to_x, to_y, to_floor = neighbour(nodes, left + x, top + y, floor, step)
            to_x, to_y = to_x - left, to_y - top
            if not (0 <= to_x < columns and 0 <= to_y < rows):
                enclosed = False
            elif steps[to_floor, to_y, to_x] == UNREACHED:
                steps[to_floor, to_y, to_x] = further
                queue[tail, 0], queue[tail, 1], queue[tail, 2] = to_x, to_y, to_floor
                tail += 1
    return enclosed


@inlined
def _lattice_place(shape: Shape, rank: int, file: int) -> tuple[float, float, float]:
    """Return how far ahead and to the right a place is, and how far it is from being wanted."""
    if not shape.ranks:  # hexagonal
        ahead = rank * math.sqrt(0.75) * shape.spacing
        aside = (file + (rank & 1) / 2) * shape.spacing
        return ahead, aside, math.sqrt(ahead * ahead + aside * aside)
    rank += shape.ranks // 2  # from the front
    ahead, aside = (shape.ranks - 1) / 2 - rank, file + (1 - shape.files % 2) / 2
    beyond = abs(aside) - (_files_in(shape, max(rank, 0)) - 1) / 2
    outside = max(beyond, -rank, rank - shape.ranks + 1, 0)
    # Within the shape, ranks fill from the front and from the middle.
    order = (min(rank, shape.ranks) + abs(aside) / (shape.files + outside * 2)) / shape.ranks
    return ahead * shape.spacing, aside * shape.spacing, (outside + order / 2) * shape.spacing


@kernel
def _candidates(
    nodes: Nodes,
    detours: Array,
    low: Array,
    goal: Array,
    facing: float,
    shape: Shape,
    radius: float,
    reach: float,
) -> tuple[Array, Array]:
    """Return the places of the lattice where a unit can stand, clear of walls, and their scores."""
    ranks = files = math.ceil(reach / shape.spacing * (1 if shape.ranks else 1.16))
    if shape.ranks:  # a long line needs few ranks
        spare = math.ceil(
            (reach - math.hypot(shape.ranks, shape.files) / 2 * shape.spacing) / shape.spacing
        )
        ranks, files = shape.ranks // 2 + spare, shape.files // 2 + spare
    most = (2 * ranks + 1) * (2 * files + 1) * len(detours)
    points, scores, count = np.empty((most, 3)), np.empty(most, np.float32), 0
    cos, sin = math.cos(facing), math.sin(facing)
    for rank in range(-ranks, ranks + 1):
        for file in range(-files, files + 1):
            ahead, aside, score = _lattice_place(shape, rank, file)
            x, y = goal[0] + ahead * cos - aside * sin, goal[1] + ahead * sin + aside * cos
            if score > reach or x < low[0] or y < low[1]:
                continue
            column, row = int(x) - low[0], int(y) - low[1]
            inside = column < detours.shape[2] and row < detours.shape[1]
            for floor in range(len(detours) * inside):
                place, detour = (x, y, floor), detours[floor, row, column]
                if detour >= UNREACHED:
                    continue
                if nodes.links[floor, int(y), int(x)] != ALL_STEPS:
                    place = slide(nodes, radius, place, 0.0, 0.0)
                if abs(place[0] - x) + abs(place[1] - y) <= shape.spacing / 4:
                    set_place(points, count, place)
                    off_floor = floor != goal[2] and detour > 0
                    scores[count] = score + max(detour - 2, 0) + OFF_FLOOR * off_floor
                    count += 1
    return points[:count], scores[:count]


def assign_places(points: Positions, places: Positions, files: int) -> Array:
    """Return which place each point takes, so that their paths do not cross.

    Both are (n, 2): ahead and to the right. They are sorted into ranks and files, and then pairs
    swap while that lowers the sum of squared distances.
    """

    def in_ranks(each: Positions) -> Array:
        by_rank = np.argsort(-each[:, 0], kind="stable")
        ordered: Array = by_rank[np.lexsort((each[by_rank, 1], np.arange(len(each)) // files))]
        return ordered

    by_point, by_place = in_ranks(points), in_ranks(places)
    _swap_pairs(points[by_point], places, by_place, MAX_COMPARISONS // len(points))
    taken = np.empty_like(by_place)
    taken[by_point] = by_place
    return taken


@lean
def _swap_pairs(points: Positions, places: Positions, taken: Array, window: int) -> None:
    for _ in range(8):
        swaps = 0
        for a in range(len(points)):
            for b in range(a + 1, min(a + window, len(points))):
                one, other = taken[a], taken[b]
                agree = (points[a, 0] - points[b, 0]) * (places[one, 0] - places[other, 0])
                agree += (points[a, 1] - points[b, 1]) * (places[one, 1] - places[other, 1])
                if agree < -1e-9:
                    taken[a], taken[b], swaps = other, one, swaps + 1
        if not swaps:
            break
