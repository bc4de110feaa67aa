"""Works out which tiles of an image layer stand upright, and where the foot of each is.

A tile's picture says nothing of that, so it is told from the shape of the art, from the tiles
around it, and from where units can walk.
"""

from typing import NamedTuple

import numpy as np

from isolume.art.library import Art, Tile
from isolume.core.arrays import Array, Mask
from isolume.core.kernels import kernel
from isolume.maps.image_layer import ImageLayer
from isolume.maps.layers import Nav
from isolume.maps.map import Map
from isolume.render.view import Box

MAX_SLICES = 12
"""The most cells along a side of one picture that was cut into slices."""
SAMPLES = 16
"""Art is sampled this many times along each side of a cell."""
TOP, BOTTOM, LEFT, RIGHT = range(4)
UNSET = -1


class TileShapes(NamedTuple):
    """What the art of each tile looks like, by tile number."""

    upright: Array
    """1 or 0 if the tile says whether it is upright, and otherwise `UNSET`."""
    rises: Mask
    is_block: Mask
    """Whether it is a block whose top is a whole diamond."""
    cuts: Array
    """[tile, side]: a bit for each sample along a side of its cell at which its art is cut off."""

    @staticmethod
    def of(art: Art, is_diamond: bool) -> "TileShapes":
        """Measure every tile of a world."""
        tiles = [tile for tile in art._tiles if tile]
        return TileShapes(
            np.array([0, *(UNSET if each.upright is None else each.upright for each in tiles)]),
            np.array([False, *(each.rises for each in tiles)]),
            np.array([False, *(is_diamond and _is_block(art, each) for each in tiles)]),
            np.array([(0,) * 4, *(_cuts(art, each, is_diamond) for each in tiles)]),
        )


def _is_solid(art: Art, tile: Tile, x: Array, y: Array) -> Mask:
    """Return whether a tile's art is solid at points, counted in cells from its cell's middle."""
    alpha = art._sprite_of(tile).cells[0, 0, :, :, 3]
    (a, b), (c, d) = tile.matrix.tolist()
    right, down = x * art._tile_size[0] - tile.center[0], y * art._tile_size[1] - tile.center[1]
    determinant = a * d - b * c or 1e-9
    column = np.floor((right * d - down * c) / determinant + alpha.shape[1] / 2)
    row = np.floor((down * a - right * b) / determinant + len(alpha) / 2)
    inside = (column >= 0) & (column < alpha.shape[1]) & (row >= 0) & (row < len(alpha))
    solid: Mask = inside & (alpha[(row * inside).astype(int), (column * inside).astype(int)] >= 128)
    return solid


def _is_block(art: Art, tile: Tile) -> bool:
    if not tile.rises:
        return False
    rows = np.arange(-4, 0.5, 1 / SAMPLES) + 0.01
    solid = _is_solid(art, tile, np.array([-0.44, -0.25, 0, 0.25, 0.44]), rows[:, None])
    tops = rows[solid.argmax(axis=0)]
    is_diamond = abs(tops - tops[2] - (0.44, 0.25, 0, 0.25, 0.44)).max() <= 0.13
    return bool(solid.any(axis=0).all() and is_diamond)


def _cuts(art: Art, tile: Tile, is_diamond: bool) -> tuple[int, ...]:
    if tile.rises:
        return 0, 0, 0, 0
    along, edge = (np.arange(SAMPLES) + 0.5) / SAMPLES - 0.5, np.full(SAMPLES, 0.495)
    solid = _is_solid(
        art, tile, np.array([along, along, -edge, edge]), np.array([-edge, edge, along, along])
    )
    if is_diamond:  # the tips of a diamond are not cuts, and a picture's columns stand apart
        solid[:, abs(along) < 0.15], solid[LEFT:] = False, False
    return tuple((solid @ (1 << np.arange(SAMPLES))).tolist())


def is_upright(map: Map, layer: ImageLayer, shapes: TileShapes) -> Mask:
    """Return whether each tile, by number, is upright on a layer when it stands alone."""
    usual = shapes.rises & (not _is_first(map, layer)) if layer.upright is None else layer.upright
    return np.where(shapes.upright == UNSET, usual, shapes.upright).astype(np.bool_)


def _is_first(map: Map, layer: ImageLayer) -> bool:
    return layer is next(each for each in map.image_layers if each.floor == layer.floor)


def stances(
    map: Map, layer: ImageLayer, shapes: TileShapes, x: Array, y: Array
) -> tuple[Mask, Array, Box | None]:
    """Return whether each cell's tile is upright, and how many cells down the screen its foot is.

    The last result is the box of cells that was looked at, if it was more than their own.
    """
    tile, floor = layer.tile.store.values, map._floors[layer.floor]
    upright, drops = is_upright(map, layer, shapes)[tile[y, x]], np.zeros(len(x), np.int64)
    if not len(x) or layer.upright is False or (layer.upright is None and _is_first(map, layer)):
        return upright, drops, None
    left, top = max(int(x.min()) - MAX_SLICES, 0), max(int(y.min()) - MAX_SLICES, 0)
    right, bottom = int(x.max()) + MAX_SLICES + 1, int(y.max()) + MAX_SLICES + 1
    around, own = np.s_[top:bottom, left:right], (y - top, x - left)
    tiles = np.ascontiguousarray(tile[around])
    blocked = floor.nav.store.live[around] & int(Nav.IMPASSABLE) > 0
    is_free = shapes.upright[tiles] == UNSET
    if layer.upright is None:
        blocks = shapes.is_block[tiles] & is_free & ~blocked
        # With nothing to say where units walk, a line of blocks is a wall, and an area is a floor.
        upright &= ~(blocks if floor.nav.store.version else _in_a_square(blocks))[own]
    # On rectangular cells, slices look just like ground, unless their foot blocks the way.
    needs_proof = layer.upright is None and not map.projection.diamond
    cuts = shapes.cuts * (shapes.upright != 0)[:, None]
    feet = _feet_of_slices(tiles, cuts, blocked, int(map.projection.diamond), needs_proof)[own]
    return upright | (feet >= 0), feet.clip(0), (left, top, right, bottom)


def _in_a_square(cells: Mask) -> Mask:
    """Return the cells that are part of a 2×2 square of them."""
    squares = np.pad(cells[1:, 1:] & cells[1:, :-1] & cells[:-1, 1:] & cells[:-1, :-1], 1)
    found: Mask = squares[1:, 1:] | squares[1:, :-1] | squares[:-1, 1:] | squares[:-1, :-1]
    return found


@kernel
def _feet_of_slices(
    tiles: Array, cuts: Array, blocked: Mask, skew: int, needs_proof: bool
) -> Array:
    """Return [y, x]: how many cells below a slice the foot of its picture is, or -1 for no slice.

    Tiles are slices of one picture if their art is cut off where they meet. Down the screen is
    (`skew`, 1). With `needs_proof`, a picture's foot must be blocked, and some of the rest not.
    """
    rows, columns = tiles.shape
    feet, seen = np.full(tiles.shape, -1), np.zeros(tiles.shape, np.bool_)
    members = np.empty((tiles.size, 2), np.int64)
    steps = (-skew, -1), (skew, 1), (-1, 0), (1, 0)
    for first_y, first_x in np.ndindex(rows, columns):
        if seen[first_y, first_x]:
            continue
        members[0, 0], members[0, 1], seen[first_y, first_x] = first_x, first_y, True
        count, done, left, right, foot = 1, 0, first_x, first_x, first_y
        while done < count:
            x, y, done = members[done, 0], members[done, 1], done + 1
            left, right, foot = min(left, x), max(right, x), max(foot, y)
            for side in range(4):
                to_x, to_y = x + steps[side][0], y + steps[side][1]
                is_new = 0 <= to_x < columns and 0 <= to_y < rows and not seen[to_y, to_x]
                if is_new and cuts[tiles[y, x], side] & cuts[tiles[to_y, to_x], side ^ 1]:
                    members[count, 0], members[count, 1], seen[to_y, to_x] = to_x, to_y, True
                    count += 1
        stands = overhangs = not needs_proof
        for index in range(count):
            x, y = members[index, 0], members[index, 1]
            stands = stands or (y == foot and blocked[y, x])
            overhangs = overhangs or not blocked[y, x]
        if stands and overhangs and 0 < foot - first_y < MAX_SLICES and right - left < MAX_SLICES:
            for index in range(count):
                feet[members[index, 1], members[index, 0]] = foot - members[index, 1]
    return feet
