"""Reading and writing a map by whole regions, and finding the tiles under things.

A region is named here by its flat index, and its tiles are a (16, 16) block.
"""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, Positions, Rows, distinct
from isolume.core.kernels import inlined, kernel
from isolume.core.layer import REGION, Store, region_shape
from isolume.maps.scenery import tile_span


def block_index(shape: tuple[int, ...], regions: Array) -> tuple[Array, Array]:
    """Return a [y, x] index that gives (n, 16, 16). Past the map's edge it repeats the edge."""
    y, x = np.divmod(regions, region_shape(shape)[1])
    ys, xs = (
        np.minimum(first[:, None] * REGION + np.arange(REGION), side - 1)
        for first, side in zip((y, x), shape, strict=True)
    )
    return ys[:, :, None], xs[:, None, :]


def read_blocks(store: Store, regions: Array) -> Array:
    """Return a copy of a store's live values in some regions."""
    blocks: Array = store.live[block_index(store.live.shape, regions)]
    blocks[store._unfilled.take(regions)] = store.fill
    return blocks


def write_blocks(store: Store, regions: Array, blocks: Array) -> Array:
    """Write the tiles that differ, with no check and no flag action. Returns their flat indices."""
    old, shape = read_blocks(store, regions), store.values.shape
    which, j, i = np.unravel_index(
        np.flatnonzero(differing(old.ravel(), blocks.ravel())), old.shape
    )
    if not len(which):
        return which
    ys, xs = block_index(shape, regions)
    changed = np.divmod(regions[distinct(which)], store.versions.shape[1])
    store.fill_in(changed)
    tiles: Array = ys[which, j, 0] * shape[1] + xs[which, 0, i]
    store.values.put(tiles, blocks[which, j, i])
    store.touch(changed)
    return tiles


def differing(one: Array, other: Array) -> Mask:
    """Return for each item along the first axis whether two arrays differ. NaN equals NaN."""
    differs = one != other
    if one.dtype.kind == "f":
        differs &= ~(np.isnan(one) & np.isnan(other))
    found = np.zeros(len(one), np.bool_)
    found[np.flatnonzero(differs) // max(differs[:1].size, 1)] = True
    return found


class Footprints(NamedTuple):
    """Where some things stand. Each covers at least one tile of the map."""

    position: Positions
    footprint: Array
    floor: Array

    @staticmethod
    def of_boxes(boxes: Array, floors: Array) -> "Footprints":
        """Return the footprints of (n, 4) boxes of tiles."""
        low, high = boxes[:, :2], boxes[:, 2:]
        return Footprints((low + high) / 2, (high - low).astype("f4"), floors.astype("u1"))

    def on(self, tiles: Mask, rows: Rows | None = None) -> Mask:
        """Return whether each, or each of `rows`, covers any tile of a [floor, y, x] mask."""
        return _on_tiles(self, np.arange(len(self.floor)) if rows is None else rows, tiles)

    def regions(self, shape: tuple[int, int]) -> Mask:
        """Return a [y, x] mask of the regions that they cover, on a map of this shape."""
        return _regions(self, shape, region_shape(shape))


@inlined
def _span(things: Footprints, row: int, axis: int, side: int) -> tuple[int, int]:
    middle = min(max(things.position[row, axis], 0.0), side - 0.5)
    first, end = tile_span(middle, float(things.footprint[row, axis]))
    return max(first, 0), min(end, side)


@kernel
def _on_tiles(things: Footprints, rows: Rows, tiles: Mask) -> Mask:
    found = np.zeros(len(rows), np.bool_)
    for index, row in enumerate(rows):
        floor = min(things.floor[row], len(tiles) - 1)
        for y in range(*_span(things, row, 1, tiles.shape[1])):
            for x in range(*_span(things, row, 0, tiles.shape[2])):
                found[index] |= tiles[floor, y, x]
    return found


@kernel
def _regions(things: Footprints, shape: tuple[int, int], regions: tuple[int, int]) -> Mask:
    found = np.zeros(regions, np.bool_)
    for row in range(len(things.floor)):
        left, right = _span(things, row, 0, shape[1])
        top, bottom = _span(things, row, 1, shape[0])
        for y in range(top // REGION, (bottom - 1) // REGION + 1):
            for x in range(left // REGION, (right - 1) // REGION + 1):
                found[y, x] = True
    return found
