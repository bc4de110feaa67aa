"""Units that move from tile to tile pass through each other, so two may stop on one tile."""

from collections import deque

import numpy as np

from isolume.core.table import Table
from isolume.sim.entities.columns import JOSTLED, WAITING
from isolume.sim.navigation.grid import SIZES, STEP_X, STEP_Y, Stack
from isolume.sim.navigation.passability import is_flier

_STEPS = 0, 2, 4, 6, 1, 3, 5, 7
"""The straight steps first."""
MAX_LOOKED_AT = 400
"""Tiles. A unit with no free one among so many stays where it is."""


def spread_over_tiles(table: Table, stack: Stack) -> None:
    """Send each unit that has just stopped on a taken tile one step toward a free one."""
    rows = np.flatnonzero((table["directions"] != 0) & (table["order"] < WAITING))
    rows = rows[(table["radius"][rows] > 0) & (table["id"][rows] >= 0)]
    is_awake = table["order"][rows] == JOSTLED
    if not is_awake.any():
        return
    classes, (floors, height, width) = table["movement_class"][rows], stack.links.shape[1:]
    shifts, positions = (classes % SIZES / 2)[:, None], table["position"][rows]
    places = np.where(table["anchored"][rows, None], table["target"][rows], positions) - shifts
    nodes = places.astype(np.int64).clip(0, (width - 1, height - 1))
    index = is_flier(classes), table["node_floor"][rows], nodes[:, 1], nodes[:, 0]
    tiles = np.ravel_multi_index(index, (2, floors, height, width))
    # On each tile, one that is at rest stays, or else the one nearest to the middle.
    off_middle = np.hypot(*(positions - shifts - nodes - 0.5).T)
    order = np.lexsort((off_middle, is_awake, tiles))
    extras = order[1:][tiles[order[1:]] == tiles[order[:-1]]]
    extras = extras[is_awake[extras] & (off_middle[extras] < 0.45)]
    taken = set(tiles.tolist()) if len(extras) else set()
    for each in extras.tolist():
        row = rows[each]
        grid, steps = stack.number[table["kind"][row], table["team"][row]], table["directions"][row]
        if (step := _step_to_a_free_tile(stack, grid, int(tiles[each]), steps, taken)) is not None:
            middle = nodes[each] + (STEP_X[step], STEP_Y[step]) + 0.5 + shifts[each]
            table["target"][row], table["anchored"][row] = middle, True


def _step_to_a_free_tile(
    stack: Stack, grid: int, start: int, directions: int, taken: set[int]
) -> int | None:
    """Take the nearest free tile of the same floor, and return the first step toward it."""
    links, seams, width = stack.links[grid].ravel(), stack.seams[grid].ravel(), stack.links.shape[3]
    queue, first_steps = deque([start]), {start: -1}
    while queue and len(first_steps) < MAX_LOOKED_AT:
        tile = queue.popleft()
        node = tile % len(links)  # fliers have tiles of their own
        for step in _STEPS[:directions]:
            beside = tile + STEP_Y[step] * width + STEP_X[step]
            is_seam = len(seams) and seams[node] >> 4 * step & 15
            if links[node] >> step & 1 and not is_seam and beside not in first_steps:
                first_steps[beside] = step if tile == start else first_steps[tile]
                if beside not in taken:
                    taken.add(beside)
                    return first_steps[beside]
                queue.append(beside)
    return None
