"""Connected areas of a grid, kept up to date region by region.

Each region of each floor numbers its own parts, and lists which of them join across its east and
south borders. A change labels one region again, and then joins parts, of which there are far fewer
than tiles. Seams and ladders join the parts of different floors.
"""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, floor_zeros
from isolume.core.kernels import inlined, kernel, whole
from isolume.core.layer import REGION, region_shape
from isolume.sim.navigation.grid import Nodes, neighbour, seams_at, unpack_node

EAST, SOUTH = 1, 4
"""The bits of a tile's links that areas follow."""
NOWHERE = -1
_PARTS, _JOINS, _SEAMS = range(3)
"""What is counted for each region."""


class Labels(NamedTuple):
    """What `area_at` needs to name the area of a tile."""

    open: Array
    """Per tile: 0 where it belongs to no area."""
    part: Array
    """Per tile: its part of its region."""
    first: Array
    """Per region, in order: where its parts start in `area`. One more entry ends the last."""
    area: Array


class Areas:
    """The connected areas of one grid."""

    def __init__(self, floors: int, shape: tuple[int, int]) -> None:
        regions = region_shape(shape)
        self._part = floor_zeros(floors, shape, np.uint8)
        self._counts = floor_zeros(floors, (*regions, 3), np.int32)
        # For each join: whether it is to the south, the region's own part, and the other's.
        self._joins = floor_zeros(floors, (*regions, 2 * REGION, 3), np.uint8)
        self._stale = np.zeros((floors, *regions), np.bool_)
        self._joined: tuple[Array, Array] | None = None

    def invalidate(self, regions: Mask, slots: Array) -> None:
        """The links of these regions, and of no others, have changed. `slots` is a `Relief`'s."""
        self._stale[0] |= regions
        self._stale[1:] |= regions & (slots[1:] > 0)
        self._joined = None

    def labels(self, nodes: Nodes, ladders: Array) -> Labels:
        """Return the labels of the grid, brought up to date."""
        if self._joined is None:
            _label(nodes, self._stale, self._part, self._counts, self._joins)
            self._stale[:] = False
            self._joined = _join(nodes, ladders, self._part, self._counts, self._joins)
        return Labels(nodes.open, self._part, *self._joined)


@inlined
def region_number(labels: Labels, x: int, y: int, floor: int) -> int:
    """Return the place in `labels.first` of the region that holds a tile."""
    _, rows, columns = labels.open.shape
    down, across = (rows + REGION - 1) // REGION, (columns + REGION - 1) // REGION
    return whole((floor * down + y // REGION) * across + x // REGION)


@inlined
def _part_number(labels: Labels, x: int, y: int, floor: int) -> int:
    return whole(labels.first[region_number(labels, x, y, floor)] + labels.part[floor, y, x])


@inlined
def area_at(labels: Labels, x: int, y: int, floor: int) -> int:
    """Return the number of the area that a tile is in, or `NOWHERE`."""
    if not labels.open[floor, y, x]:
        return NOWHERE
    return int(labels.area[_part_number(labels, x, y, floor)])


@inlined
def _root(parent: Array, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = whole(parent[item])
    return item


@inlined
def _unite(parent: Array, one: int, other: int) -> None:
    """The lower root wins, so that a root comes before all that it holds."""
    one, other = _root(parent, one), _root(parent, other)
    parent[max(one, other)] = min(one, other)


@inlined
def _leads_on(nodes: Nodes, x: int, y: int, floor: int, south: int) -> bool:
    """Return whether a node is linked to the one east or south of it on its own floor."""
    linked = nodes.links[floor, y, x] >> 2 * south & 1
    return bool(linked and not seams_at(nodes, x, y, floor) >> 8 * south & 15)


@kernel
def _label(nodes: Nodes, stale: Array, part: Array, counts: Array, joins: Array) -> None:
    parent, numbers = np.empty(REGION * REGION, np.int32), np.empty(REGION * REGION, np.uint8)
    _, height, width = nodes.links.shape
    for floor, j, i in np.ndindex(stale.shape):
        if not stale[floor, j, i]:
            continue
        top, left, count, seams = j * REGION, i * REGION, 0, 0
        rows, columns = min(REGION, height - top), min(REGION, width - left)
        for y in range(rows):
            for x in range(columns):
                tile = y * REGION + x
                joins_west = x > 0 and _leads_on(nodes, left + x - 1, top + y, floor, 0)
                parent[tile] = parent[tile - 1] if joins_west else tile
                joins_north = y > 0 and _leads_on(nodes, left + x, top + y - 1, floor, 1)
                if joins_north and parent[tile] != parent[tile - REGION]:
                    _unite(parent, tile, tile - REGION)
                seams += seams_at(nodes, left + x, top + y, floor) != 0
        for y in range(rows):
            for x in range(columns):
                tile = y * REGION + x
                if parent[tile] == tile:
                    numbers[tile] = count
                    count += nodes.open[floor, top + y, left + x] != 0
                part[floor, top + y, left + x] = numbers[tile] = numbers[parent[tile]]
        counts[floor, j, i, _PARTS], counts[floor, j, i, _SEAMS] = count, seams
    last_y, last_x = stale.shape[1] - 1, stale.shape[2] - 1
    for floor, j, i in np.ndindex(stale.shape):
        beside = stale[floor, min(j + 1, last_y), i] or stale[floor, j, min(i + 1, last_x)]
        if stale[floor, j, i] or (beside and counts[floor, j, i, _PARTS]):
            counts[floor, j, i, _JOINS] = _list_joins(nodes, part, joins[floor, j, i], i, j, floor)


@inlined
def _list_joins(nodes: Nodes, part: Array, joins: Array, i: int, j: int, floor: int) -> int:
    count, (_, rows, columns) = 0, part.shape
    for south in range(2):
        before = -1
        for along in range(REGION):
            x = i * REGION + (along if south else REGION - 1)
            y = j * REGION + (REGION - 1 if south else along)
            if y < rows and x < columns and _leads_on(nodes, x, y, floor, south):
                own, theirs = whole(part[floor, y, x]), whole(part[floor, y + south, x + 1 - south])
                if own * 256 + theirs != before:
                    joins[count, 0], joins[count, 1], joins[count, 2] = south, own, theirs
                    before, count = own * 256 + theirs, count + 1
    return count


@kernel
def _join(
    nodes: Nodes, ladders: Array, part: Array, counts: Array, joins: Array
) -> tuple[Array, Array]:
    floors, rows, columns = counts.shape[:3]
    first = np.zeros(floors * rows * columns + 1, np.int32)
    for region, (floor, j, i) in enumerate(np.ndindex(floors, rows, columns)):
        first[region + 1] = first[region] + counts[floor, j, i, _PARTS]
    area = np.empty(first[-1], np.int32)
    for item in range(len(area)):
        area[item] = item
    labels = Labels(nodes.open, part, first, area)
    for region, (floor, j, i) in enumerate(np.ndindex(floors, rows, columns)):
        for index in range(counts[floor, j, i, _JOINS]):
            join = joins[floor, j, i, index]
            beside = region + (columns if join[0] else 1)
            _unite(area, whole(first[region] + join[1]), whole(first[beside] + join[2]))
        if counts[floor, j, i, _SEAMS]:
            _join_seams(nodes, labels, i * REGION, j * REGION, floor)
    for index in range(len(ladders)):
        start, end = whole(ladders[index].start), whole(ladders[index].end)
        _unite(
            area, _part_number(labels, *unpack_node(start)), _part_number(labels, *unpack_node(end))
        )
    for item in range(len(area)):
        area[item] = area[area[item]]
    return first, area


@inlined
def _join_seams(nodes: Nodes, labels: Labels, left: int, top: int, floor: int) -> None:
    for y in range(top, min(top + REGION, nodes.links.shape[1])):
        for x in range(left, min(left + REGION, nodes.links.shape[2])):
            for step in 0, 2:
                if nodes.seams[floor, y, x] >> 4 * step & 15:
                    other = _part_number(labels, *neighbour(nodes, x, y, floor, step))
                    _unite(labels.area, _part_number(labels, x, y, floor), other)
