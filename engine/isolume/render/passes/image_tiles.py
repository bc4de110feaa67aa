"""The instances of an image layer that reach into a box of the plane, in painting order."""

from typing import NamedTuple

import numpy as np

from isolume.art.library import Art
from isolume.core.arrays import Array
from isolume.core.kernels import kernel
from isolume.maps.image_layer import ORDERS, ImageLayer
from isolume.maps.map import Map
from isolume.maps.terrain import Relief, surface
from isolume.render.passes.image_stance import TileShapes, is_upright, stances
from isolume.render.view import Box, View

TILE = np.dtype(
    [
        ("place", "f4", 3),
        ("center", "f4", 2),
        ("matrix", "f4", 4),
        ("tint", "u1", 4),
        ("art", "u2", 2),
        ("feature", "f4"),
    ]
)
FLAT, ON_CELL, ON_POINT, RAISED = range(4)  # as in image.glsl
"""How a tile stands. `RAISED` is flat, but not at height 0, and so needs a depth."""
MIN_TILE_WIDTH = 3
"""No tile is drawn narrower than this many pixels, so their number follows the picture's size."""
Area = tuple[float, float, float, float]


class Pieces(NamedTuple):
    """The columns of an image layer's pieces, which are tiles placed off the grid."""

    id: Array
    tile: Array
    position: Array
    offset: Array


class TileTable:
    """The properties of a world's tiles, as arrays by tile number.

    Row 0 stands for no tile, and has no extent. Lengths are in pixels at zoom 1.
    """

    def __init__(self, art: Art, clip_reach: Array, is_diamond: bool) -> None:
        tiles = [tile for tile in art._tiles if tile]
        self.clip = np.array([0, *(tile.clip for tile in tiles)])
        self.matrix = np.array([np.zeros((2, 2)), *(tile.matrix for tile in tiles)])
        self.center = np.array([(0, 0), *(tile.center for tile in tiles)], float)
        self.shapes = TileShapes.of(art, is_diamond)
        boxes = np.concatenate([np.zeros((1, 4)), clip_reach[self.clip[1:]]])
        corners = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ self.matrix + self.center[:, None]
        self.reach = np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)
        self.radius = np.linalg.norm(corners, axis=2).max(axis=1)
        """How far each tile reaches from its position, at any rotation."""
        self.furthest = *self.reach[:, :2].min(axis=0), *self.reach[:, 2:].max(axis=0)

    def strides(self, scale: float, tile_width: float) -> Array:
        """Return each tile's level of detail at a zoom, as a power of two.

        When zoomed out, a tile is drawn that many times as large, once for each block of that many
        cells along each side.
        """
        cells = np.maximum((self.reach[:, 2] - self.reach[:, 0]) / tile_width, 1)
        doublings = np.ceil(np.log2(MIN_TILE_WIDTH / (tile_width * scale))) - np.floor(
            np.log2(cells)
        )
        strides: Array = 1 << doublings.clip(0).astype(int)
        return strides


def gather(
    map: Map, layer: ImageLayer, table: TileTable, plane: View, area: Area, scale: float
) -> tuple[Array, Box]:
    """Return the `TILE` records of a layer that reach into `area`, and the box of cells searched.

    `area` is in pixels of `plane`, the view at zoom 1. `scale` is roughly the zoom at which they
    will be drawn, and selects the level of detail.
    """
    strides = table.strides(scale, map.projection.tile_width)
    growth = (strides.max() - 1) * max(map.projection.tile_width, map.projection.tile_height) * 2
    left, top, right, bottom = (
        np.subtract(area, layer.offset * 2) + np.multiply(growth, (-1, -1, 1, 1))
    ).tolist()
    (low, high), reach = map._surface.height_range(), table.furthest
    feet_top, feet_bottom = top - reach[3] + low * plane.rise, bottom - reach[1] + high * plane.rise
    feet = left - reach[2], feet_top, right - reach[0], feet_bottom
    cells = plane.tiles_under(feet, map.shape)
    tile, height = layer.tile.store.values, map.floors[layer.floor].height.store.live
    x, y = _cells_reaching(
        tile, height, table.reach, strides, plane.matrix, cells, (left, top, right, bottom)
    )
    across, down = ORDERS[layer.order]
    order = np.argsort(
        (x + y) * 8192 + x if map.projection.diamond else y * down * 8192 + x * across
    )
    x, y = x[order], y[order]
    if strides.max() == 1:
        upright, drops, around = stances(map, layer, table.shapes, x, y)
    else:  # from so far, nothing can be seen to pass behind it
        upright, drops, around = is_upright(map, layer, table.shapes)[tile[y, x]], 0 * x, None
    if around:
        cells = (
            *np.minimum(cells[:2], around[:2]).tolist(),
            *np.maximum(cells[2:], around[2:]).tolist(),
        )

    def records(tiles: Array, place: Array, center: Array, matrix: Array, stance: Array) -> Array:
        found = np.zeros(len(tiles), TILE)
        found["place"], found["matrix"] = place, matrix.reshape(-1, 4)
        found["center"] = center + layer.offset
        found["tint"] = np.rint(np.multiply((*layer.tint, layer.opacity), 255))
        lying = np.where((place[:, 2] != 0) | (layer.floor > 0), RAISED, FLAT)
        found["art"] = np.stack([table.clip[tiles], np.where(stance, stance, lying)], axis=1)
        return found

    tiles = tile[y, x]
    side = strides[tiles, None]
    places = np.c_[np.c_[x, y] // side * side + side / 2, height[y, x]]
    center, matrix = table.center[tiles] * side, table.matrix[tiles] * side[:, None]
    to_foot = np.outer(drops, (map.projection.diamond, 1, 0))
    center = center - to_foot @ plane.matrix[:, :2]
    on_grid = records(tiles, places + to_foot, center, matrix, upright * ON_CELL)
    if not len(pieces := layer._pieces):
        return on_grid, cells
    box = left, top, right, bottom
    rows = _pieces_reaching(
        pieces.view(Pieces), table.radius, plane.matrix, map._surface.relief(), layer.floor, box
    )
    tiles, radians = pieces["tile"][rows], np.radians(pieces["degrees"][rows])
    cos, sin = np.cos(radians), np.sin(radians)
    turn = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    center = (table.center[tiles, None] @ turn)[:, 0] + pieces["offset"][rows]
    places = np.c_[
        pieces["position"][rows], map._surface.height_at(pieces["position"][rows], layer.floor)
    ]
    stance = is_upright(map, layer, table.shapes)[tiles] * ON_POINT
    loose = records(tiles, places, center, table.matrix[tiles] @ turn, stance)
    loose["feature"] = pieces["feature"][rows]
    return np.concatenate([on_grid, loose]), cells


@kernel
def _pieces_reaching(
    pieces: Pieces, radius: Array, matrix: Array, relief: Relief, floor: int, box: Area
) -> Array:
    found, count = np.empty(len(pieces.id), np.int64), 0
    for row in range(len(pieces.id)):
        x, y, art = pieces.position[row, 0], pieces.position[row, 1], pieces.tile[row]
        right = x * matrix[0, 0] + y * matrix[1, 0] + pieces.offset[row, 0]
        down = x * matrix[0, 1] + y * matrix[1, 1] + pieces.offset[row, 1]
        down += surface(relief, x, y, floor) * matrix[2, 1]
        away = max(box[0] - right, right - box[2], box[1] - down, down - box[3])
        if art and pieces.id[row] >= 0 and away < radius[art]:
            found[count] = row
            count += 1
    return found[:count]


@kernel
def _cells_reaching(
    tile: Array, height: Array, reach: Array, strides: Array, matrix: Array, cells: Box, box: Area
) -> tuple[Array, Array]:
    found, count = np.empty((2, (cells[2] - cells[0]) * (cells[3] - cells[1])), np.int64), 0
    for y in range(cells[1], cells[3]):
        for x in range(cells[0], cells[2]):
            art = tile[y, x]
            if (x | y) & (strides[art] - 1):
                continue
            right = (x + 0.5) * matrix[0, 0] + (y + 0.5) * matrix[1, 0]
            down = (x + 0.5) * matrix[0, 1] + (y + 0.5) * matrix[1, 1] + height[y, x] * matrix[2, 1]
            across = box[0] < right + reach[art, 2] and right + reach[art, 0] < box[2]
            if art and across and box[1] < down + reach[art, 3] and down + reach[art, 1] < box[3]:
                found[0, count], found[1, count] = x, y
                count += 1
    return found[0, :count], found[1, :count]
