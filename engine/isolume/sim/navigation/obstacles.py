"""Bodies as obstacles: for the length of a search, the nodes under them are closed."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, kernel, lean, whole
from isolume.sim.navigation.grid import Grid, Nodes, neighbour, node_at

LEEWAY = 0.05
"""Tiles by which a unit at the middle of a node may overlap a body, and the node stay open."""


@kernel
def nodes_under(open: Array, middles: Array, reaches: Array) -> Array:
    """Return the open nodes that hold a middle, or whose own is within reach. Both are (n, 3)."""
    spans = 2 * reaches.astype(np.int64) + 3
    nodes, count = np.empty(((spans * spans).sum(), 3), np.int64), 0
    for body, span in enumerate(spans):
        x, y, floor = middles[body, 0], middles[body, 1], whole(middles[body, 2])
        column, row = node_at(open, x, y)
        for j in range(max(row - span // 2, 0), min(row + span // 2 + 1, open.shape[1])):
            for i in range(max(column - span // 2, 0), min(column + span // 2 + 1, open.shape[2])):
                near = math.hypot(i + 0.5 - x, j + 0.5 - y) < reaches[body] - LEEWAY
                if open[floor, j, i] and (near or (i == column and j == row)):
                    nodes[count, 0], nodes[count, 1], nodes[count, 2] = i, j, floor
                    count += 1
    return nodes[:count]


@contextmanager
def closed(grid: Grid, nodes: Array) -> Iterator[None]:
    """Cut the links into (n, 3) nodes and past their corners. Those out of them stay.

    Meanwhile the grid's stops and areas are out of date, so only A* may search it.
    """
    saved = _close(grid.nodes, nodes)
    try:
        yield
    finally:
        _reopen(grid.nodes, nodes, saved)


@inlined
def _beside(nodes: Nodes, node: Array, step: int) -> tuple[tuple[int, int, int], bool]:
    """Return the index of a node's neighbour, and whether a step back from it leads to the node."""
    x, y, floor = neighbour(nodes, node[0], node[1], node[2], step)
    on_map = 0 <= x < nodes.links.shape[2] and 0 <= y < nodes.links.shape[1]
    return (floor, y, x), on_map and neighbour(nodes, x, y, floor, step ^ 4)[2] == node[2]


@kernel
def _close(nodes: Nodes, closing: Array) -> Array:
    """Return the links that each node's neighbours had."""
    saved = np.zeros((len(closing), 8), np.uint8)
    for index, step in np.ndindex(saved.shape):
        nodes.open[closing[index, 2], closing[index, 1], closing[index, 0]] = 0
        beside, leads_back = _beside(nodes, closing[index], step)
        if leads_back:
            back, saved[index, step] = step ^ 4, nodes.links[beside]
            corners = 0 if step & 1 else 1 << (back + 1) | 1 << (back + 7) % 8
            nodes.links[beside] &= ~(1 << back | corners)
    return saved


@lean
def _reopen(nodes: Nodes, closing: Array, saved: Array) -> None:
    for index, step in np.ndindex(saved.shape):
        nodes.open[closing[index, 2], closing[index, 1], closing[index, 0]] = 1
        beside, leads_back = _beside(nodes, closing[index], step)
        if leads_back:
            nodes.links[beside] |= saved[index, step]
