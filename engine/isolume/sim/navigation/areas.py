"""Connected areas of a grid, kept up to date region by region.

Each region numbers its own parts and lists which of them join across its east and south borders.
A change labels one region again, and then joins parts, of which there are far fewer than tiles.
"""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, kernel, whole
from isolume.core.layer import REGION, region_shape

EAST, SOUTH = 1, 4
"""The bits of a tile's links that areas follow."""
NOWHERE = -1


class Labels(NamedTuple):
    """What `area_at` needs to name the area of a tile."""

    open: Array
    """Per tile: 0 where it belongs to no area."""
    part: Array
    """Per tile: its part of its region."""
    first: Array
    """Per region, row by row: where its parts start in `area`. One more entry ends the last."""
    area: Array


class Areas:
    """The connected areas of one grid."""

    def __init__(self, shape: tuple[int, int]) -> None:
        regions = region_shape(shape)
        self._part = np.zeros(shape, np.uint8)
        self._counts = np.zeros((*regions, 2), np.int32)  # of parts, and of joins
        self._joins = np.zeros((*regions, 2 * REGION, 3), np.uint8)  # is south, own part, theirs
        self._stale = np.ones(regions, np.bool_)
        self._joined: tuple[Array, Array] | None = None

    def invalidate(self, regions: Array) -> None:
        """The links of these regions, and of none outside them, have changed."""
        self._stale |= regions
        self._joined = None

    def labels(self, open: Array, links: Array) -> Labels:
        """Return the labels of the grid, brought up to date."""
        if self._joined is None:
            _label(open, links, self._stale, self._part, self._counts)
            _list_joins(links, self._stale, self._part, self._counts, self._joins)
            self._stale[:] = False
            self._joined = _join(self._counts, self._joins)
        return Labels(open, self._part, *self._joined)


@inlined
def area_at(labels: Labels, x: int, y: int) -> int:
    """Return the number of the area that a tile is in, or `NOWHERE`."""
    if not labels.open[y, x]:
        return NOWHERE
    region = y // REGION * ((labels.open.shape[1] + REGION - 1) // REGION) + x // REGION
    return int(labels.area[labels.first[region] + labels.part[y, x]])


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


@kernel
def _label(open: Array, links: Array, stale: Array, part: Array, counts: Array) -> None:
    parent, numbers = np.empty(REGION * REGION, np.int32), np.empty(REGION * REGION, np.uint8)
    for region_y, region_x in np.ndindex(stale.shape):
        if not stale[region_y, region_x]:
            continue
        top, left = region_y * REGION, region_x * REGION
        rows, columns = min(REGION, links.shape[0] - top), min(REGION, links.shape[1] - left)
        for y in range(rows):
            for x in range(columns):
                tile = y * REGION + x
                joins_west = x > 0 and links[top + y, left + x - 1] & EAST != 0
                parent[tile] = parent[tile - 1] if joins_west else tile
                joins_north = y > 0 and links[top + y - 1, left + x] & SOUTH != 0
                if joins_north and parent[tile] != parent[tile - REGION]:
                    _unite(parent, tile, tile - REGION)
        count = 0
        for y in range(rows):
            for x in range(columns):
                tile = y * REGION + x
                if parent[tile] == tile:
                    numbers[tile] = count
                    count += open[top + y, left + x] != 0
                part[top + y, left + x] = numbers[tile] = numbers[parent[tile]]
        counts[region_y, region_x, 0] = count


@kernel
def _list_joins(links: Array, stale: Array, part: Array, counts: Array, joins: Array) -> None:
    last_y, last_x = stale.shape[0] - 1, stale.shape[1] - 1
    for j, i in np.ndindex(stale.shape):
        if not (stale[j, i] or stale[min(j + 1, last_y), i] or stale[j, min(i + 1, last_x)]):
            continue
        count = 0
        for south in range(2):
            before = -1
            for along in range(REGION):
                x = i * REGION + (along if south else REGION - 1)
                y = j * REGION + (REGION - 1 if south else along)
                if y < links.shape[0] and x < links.shape[1] and links[y, x] >> 2 * south & 1:
                    own, theirs = whole(part[y, x]), whole(part[y + south, x + 1 - south])
                    if own * 256 + theirs != before:
                        before = own * 256 + theirs
                        joins[j, i, count, 0] = south
                        joins[j, i, count, 1], joins[j, i, count, 2] = own, theirs
                        count += 1
        counts[j, i, 1] = count


@kernel
def _join(counts: Array, joins: Array) -> tuple[Array, Array]:
    rows, columns = counts.shape[:2]
    first = np.zeros(rows * columns + 1, np.int32)
    for j, i in np.ndindex(rows, columns):
        first[j * columns + i + 1] = first[j * columns + i] + counts[j, i, 0]
    area = np.empty(first[-1], np.int32)
    for item in range(len(area)):
        area[item] = item
    for j, i in np.ndindex(rows, columns):
        region = j * columns + i
        for index in range(counts[j, i, 1]):
            beside = region + (columns if joins[j, i, index, 0] else 1)
            own, theirs = (
                first[region] + joins[j, i, index, 1],
                first[beside] + joins[j, i, index, 2],
            )
            _unite(area, whole(own), whole(theirs))
    for item in range(len(area)):
        area[item] = area[area[item]]
    return first, area
