"""Bodies as obstacles: for the length of a search, the nodes under them are closed."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.kernels import inlined, kernel, lean
from isolume.sim.navigation.grid import STEP_X, STEP_Y, Grid, node_at

LEEWAY = 0.05
"""Tiles by which a unit at the middle of a node may overlap a body, and the node stay open."""


@kernel
def nodes_under(open: Array, middles: Positions, reaches: Array) -> Array:
    """Return (n, 2) x and y of the open nodes that hold a middle, or whose own is within reach."""
    spans = 2 * reaches.astype(np.int64) + 3
    nodes, count = np.empty(((spans * spans).sum(), 2), np.int64), 0
    for body, span in enumerate(spans):
        x, y = middles[body, 0], middles[body, 1]
        column, row = node_at(open, x, y)
        for j in range(max(row - span // 2, 0), min(row + span // 2 + 1, open.shape[0])):
            for i in range(max(column - span // 2, 0), min(column + span // 2 + 1, open.shape[1])):
                near = math.hypot(i + 0.5 - x, j + 0.5 - y) < reaches[body] - LEEWAY
                if open[j, i] and (near or (i == column and j == row)):
                    nodes[count, 0], nodes[count, 1] = i, j
                    count += 1
    return nodes[:count]


@contextmanager
def closed(grid: Grid, nodes: Array) -> Iterator[None]:
    """Cut the links into (n, 2) nodes and past their corners. Those out of them stay.

    Meanwhile the grid's stops and areas are out of date, so only A* may search it.
    """
    saved = _close(grid.links, grid.open, nodes)
    try:
        yield
    finally:
        _reopen(grid.links, grid.open, nodes, saved)


@inlined
def _neighbour(links: Array, nodes: Array, index: int, step: int) -> tuple[int, int, bool]:
    x, y = nodes[index, 0] + STEP_X[step], nodes[index, 1] + STEP_Y[step]
    return x, y, 0 <= x < links.shape[1] and 0 <= y < links.shape[0]


@kernel
def _close(links: Array, open: Array, nodes: Array) -> Array:
    """Return the links that each node's neighbours had."""
    saved = np.zeros((len(nodes), 8), np.uint8)
    for index, step in np.ndindex(saved.shape):
        open[nodes[index, 1], nodes[index, 0]] = 0
        x, y, on_map = _neighbour(links, nodes, index, step)
        if on_map:
            back, saved[index, step] = step ^ 4, links[y, x]
            corners = 0 if step & 1 else 1 << (back + 1) | 1 << (back + 7) % 8
            links[y, x] &= ~(1 << back | corners)
    return saved


@lean
def _reopen(links: Array, open: Array, nodes: Array, saved: Array) -> None:
    for index, step in np.ndindex(saved.shape):
        open[nodes[index, 1], nodes[index, 0]] = 1
        x, y, on_map = _neighbour(links, nodes, index, step)
        if on_map:
            links[y, x] |= saved[index, step]
