"""A map's `Link`s, as edges of a grid."""

import numpy as np

from isolume.core.arrays import Array
from isolume.sim.navigation.grid import (
    HAS_LADDER,
    LADDER,
    SIZES,
    Grid,
    Locomotor,
    inset,
    movement_class_of,
    pack_node,
)
from isolume.sim.navigation.passability import PassabilityCache

NO_LADDERS = np.zeros(0, LADDER)


def add_ladders(
    grid: Grid, locomotor: Locomotor, passability: PassabilityCache
) -> tuple[Array, Array, float]:
    """Mark the nodes at the ends of the links that a locomotor fits on.

    Returns the (n, 2) x and y of those nodes, the `LADDER` records of the links that are open at
    both ends, and the least that any of them costs for each tile that it spans.
    """
    map, movement_class = passability.map, locomotor.movement_class
    links = {
        id: link
        for id, link in sorted(map._links.links.items())
        if movement_class % SIZES <= movement_class_of(0, link.radius)
    }
    points = np.reshape([(link.at, link.to) for link in links.values()], (-1, 2)).astype(float)
    floors = np.ravel([(link.floor, link.to_floor) for link in links.values()]).astype(np.uint8)
    floors = passability.node_floors(np.array([movement_class], np.uint8), points, floors)
    nodes = (points - inset(movement_class)).astype(int).clip(0, np.subtract(map.size, 1))
    index = floors[: len(nodes)].astype(int), nodes[:, 1], nodes[:, 0]
    grid.mixed[index] |= HAS_LADDER

    def other_end(values: Array) -> Array:
        return values.reshape(-1, 2, *values.shape[1:])[:, ::-1].reshape(values.shape)

    heights, span = passability.passability().top[index], abs(other_end(nodes) - nodes)
    length = np.maximum(np.hypot(*span.T) + abs(other_end(heights) - heights), 1)
    ladders = np.zeros(len(nodes), LADDER)
    ladders["start"] = pack_node.py_func(*index[::-1])  # type: ignore[attr-defined]
    ladders["end"], ladders["link"] = other_end(ladders["start"]), np.outer([*links], (1, -1)).flat
    ladders["cost"] = length / np.repeat([link.speed for link in links.values()], 2)
    usable = (open := grid.nodes.open[index] != 0) & other_end(open)
    least = (ladders["cost"] / np.maximum(span.sum(axis=1), 1e-9))[usable].min(initial=np.inf)
    return nodes, np.sort(ladders[usable], order=["start", "link"]), float(least)
