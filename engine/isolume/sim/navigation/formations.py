"""Places for a group to stand around its goal."""

import math
from collections.abc import Callable

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import kernel
from isolume.sim.navigation.grid import STEP_X, STEP_Y, Grid
from isolume.sim.navigation.lines import slide

FORMATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "crowd": lambda ahead, aside: np.sqrt(ahead**2 + aside**2),
    "box": lambda ahead, aside: np.maximum(abs(ahead), abs(aside)),
    "line": lambda ahead, aside: np.maximum(abs(ahead) * 3, abs(aside) / 3),
    "wedge": lambda ahead, aside: np.maximum(ahead + abs(aside), -2 * ahead) * 0.6,
}
"""How far out in the shape a place is. A group takes the places that are least so."""
UNREACHED = 1 << 30


def find_slots(
    grid: Grid,
    goal: Array,
    facing: float,
    count: int,
    radius: float,
    spacing: float,
    formation: str,
    taken: Array,
) -> Array:
    """`count` points of a lattice, on the goal's side of any wall and not on the nodes `taken`."""
    size = np.array(grid.links.shape[::-1])
    middle = np.minimum(goal.astype(np.int64), size - 1)
    reach = math.sqrt(count) * spacing * {"crowd": 0.62, "line": 1.8}.get(formation, 0.95) + 2
    while True:
        low, high = np.maximum(middle - int(reach), 0), np.minimum(middle + int(reach) + 1, size)
        window = np.ascontiguousarray(grid.links[low[1] : high[1], low[0] : high[0]])
        detours, enclosed = _detours(window, *(middle - low))
        x, y = (taken[((taken >= low) & (taken < high)).all(axis=1)] - low).astype(np.int64).T
        detours[y, x] += int(reach)
        ahead, aside = _lattice(reach, spacing, count, formation)
        cos, sin = math.cos(facing), math.sin(facing)
        x, y = goal[0] + ahead * cos - aside * sin, goal[1] + ahead * sin + aside * cos
        points = np.stack([x, y], axis=2).reshape(-1, 2)
        scores = (
            FORMATIONS[formation](ahead, aside) + FORMATIONS["crowd"](ahead, aside) * 1e-3
        ).ravel()
        scores += _fit(grid.links, detours, low, radius, spacing / 4, points)
        usable = int(np.count_nonzero(scores < UNREACHED))
        # Along a corridor, the lattice would grow by the square of the places that it gains.
        if usable >= count or enclosed or reach > (3 * math.sqrt(count) + 150) * spacing:
            best = points.take(_least(scores, min(usable, count)), axis=0) if usable else goal
            return best if usable >= count else np.resize(best, (count, 2))  # too few are shared
        reach *= 1.6


def _least(scores: Array, count: int) -> Array:
    """Their indices, without a sort. Ties go to the first, on any machine."""
    worst = np.partition(scores, count - 1)[count - 1]
    better = np.flatnonzero(scores < worst)
    return np.concatenate([better, np.flatnonzero(scores == worst)[: count - len(better)]])


def _lattice(reach: float, spacing: float, count: int, formation: str) -> tuple[Array, Array]:
    """Two arrays that broadcast to [rank, file]."""
    ranks = math.ceil(reach / spacing * 1.16)
    aside = np.arange(-ranks, ranks + 1.0)
    ahead = aside[:, None]
    if formation == "crowd":
        return ahead * spacing * math.sqrt(0.75), (aside + ahead % 2 / 2) * spacing
    between = 0.5 * (formation == "box" and math.ceil(count**0.5) % 2 == 0)  # it has no middle
    return (ahead + between) * spacing, (aside + between) * spacing


@kernel
def _detours(links: Array, from_x: int, from_y: int) -> tuple[Array, bool]:
    """How many more steps each node is away than on open ground, and whether none lead outside."""
    rows, columns = links.shape
    steps, queue = np.full((rows, columns), UNREACHED, np.int64), np.empty(rows * columns, np.int64)
    steps[from_y, from_x], queue[0] = 0, from_y * columns + from_x
    head, tail, enclosed = 0, 1, True
    while head < tail:
        y, x = divmod(queue[head], columns)
        head += 1
        for step in range(8):
            to_x, to_y = x + STEP_X[step], y + STEP_Y[step]
            if not links[y, x] >> step & 1:
                continue
            if not (0 <= to_x < columns and 0 <= to_y < rows):
                enclosed = False
            elif steps[to_y, to_x] == UNREACHED:
                steps[to_y, to_x], queue[tail] = steps[y, x] + 1, to_y * columns + to_x
                tail += 1
        steps[y, x] -= max(abs(x - from_x), abs(y - from_y))
    return steps, enclosed


@kernel
def _fit(
    links: Array, detours: Array, low: Array, radius: float, leeway: float, points: Array
) -> Array:
    """Nudge each point clear of walls, and return what its detour adds to its score."""
    penalties = np.full(len(points), math.inf)
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        column, row = math.floor(x) - low[0], math.floor(y) - low[1]
        if 0 <= column < detours.shape[1] and 0 <= row < detours.shape[0]:
            points[index, 0], points[index, 1] = slide(links, radius, x, y, 0.0, 0.0)
            if abs(points[index, 0] - x) + abs(points[index, 1] - y) <= leeway:
                penalties[index] = max(detours[row, column] - 2, 0) + 2 * (
                    detours[row, column] >= UNREACHED
                )
    return penalties
