"""A chunk of terrain sampled as a grid of cells, from which terrain_mesh.py makes quads."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import kernel
from isolume.maps.terrain import (
    FLUID_LEVEL,
    SLAB,
    STEP,
    Relief,
    bed,
    is_wet,
    join,
    tile_of,
    tile_top,
)

SLOPE_SCALE = 127
NOTHING = -1
RIMS = 1, 1, 3, 3, 1, 1, 1, 1
"""For each of `Layers`, how many tiles around a chunk are read."""


class Layers(NamedTuple):
    """A floor's layers that meshing reads, each indexed [y, x]."""

    ground: Array
    rotation: Array
    height: Array
    fluid: Array
    cliff: Array
    wall: Array
    wall_texture: Array
    wall_lag: Array


class Square(NamedTuple):
    """`side` × `side` tiles of a floor, of which one in every `stride` is sampled."""

    floor: int
    left: int
    top: int
    side: int
    stride: int


class CellGrid(NamedTuple):
    """A chunk as a grid of cells, each `stride` tiles wide, with a rim of one more cell."""

    edges_x: Array
    """Cell i lies between edges i and i + 1. Off the map, the two are equal."""
    edges_y: Array
    corners: Array
    """[y, x, corner]: the ground's height."""
    slopes: Array
    """[y, x, axis, corner]."""
    ground: Array
    rotation: Array
    cliff: Array
    wall: Array
    wall_tops: Array
    """[y, x, corner]: the height of the top of its wall."""
    wall_texture: Array
    top_texture: Array
    """The texture of the top of its wall."""
    fluid: Array


def sample_cells(layers: Layers, relief: Relief, square: Square, plain_cliff: int) -> CellGrid:
    """Return the cells of a square. See `build_mesh` for `plain_cliff`."""
    (floor, left, top, side, stride), (rows, columns) = square, layers.height.shape
    edges = [
        np.arange(start - stride, min(start + side, end) + 2 * stride, stride).clip(0, end)
        for start, end in ((left, columns), (top, rows))
    ]
    shape = len(edges[1]) - 1, len(edges[0]) - 1
    ground, rotation, cliff, *textures, fluid = np.full((6, *shape), NOTHING, np.int16)
    corners, wall_tops = np.zeros((2, *shape, 4), np.float32)
    slopes, wall = np.zeros((*shape, 2, 4), np.int8), np.zeros(shape, np.float32)
    cells = CellGrid._make(
        [*edges, corners, slopes, ground, rotation, cliff, wall, wall_tops, *textures, fluid]
    )
    if floor:
        _sample_upper(layers, relief, square, cells)
        cliff[:] = np.where(cliff == plain_cliff, ground, cliff)
    else:
        _sample(layers, left, top, stride, cells)
    if wall.any():
        wall_tops[:] = corners + wall[..., None]
        np.copyto(cells.top_texture, cells.wall_texture, where=wall > 0)
        if len(relief.slots) > 1 and stride == 1:
            _fit_walls(relief, floor, cells)
    return cells


@kernel
def _sample_upper(layers: Layers, relief: Relief, square: Square, cells: CellGrid) -> None:
    """Fill `cells` from the tiles that an upper floor has."""
    for j, i in np.ndindex(cells.wall.shape):
        x, y = cells.edges_x[i], cells.edges_y[j]
        if x == cells.edges_x[i + 1] or y == cells.edges_y[j + 1]:
            continue
        x, y = (x + cells.edges_x[i + 1]) // 2, (y + cells.edges_y[j + 1]) // 2
        tile = tile_of(relief, x, y, square.floor)
        if not tile.present:
            continue
        cells.ground[j, i], cells.rotation[j, i] = layers.ground[y, x], layers.rotation[y, x]
        cells.cliff[j, i], cells.wall_texture[j, i] = layers.cliff[y, x], layers.wall_texture[y, x]
        cells.wall[j, i] = max(layers.wall[y, x] + layers.wall_lag[y, x], 0)
        cells.fluid[j, i] = layers.fluid[y, x] or NOTHING
        corners = tile.corners
        for index in range(4):
            cells.corners[j, i, index] = corners[index]
            # Its own slope, and not its neighbours', so that the ridges of a roof are sharp.
            rise_x = corners[index | 1] - corners[index & 2]
            rise_y = corners[index | 2] - corners[index & 1]
            cells.slopes[j, i, 0, index] = min(max(rise_x, -1), 1) * SLOPE_SCALE
            cells.slopes[j, i, 1, index] = min(max(rise_y, -1), 1) * SLOPE_SCALE


@kernel
def _fit_walls(relief: Relief, floor: int, cells: CellGrid) -> None:
    """Shape the top of each wall that ends within a floor to that floor's underside.

    That top shows only when the floor fades. It is a cut through the wall, with a cliff's texture.
    """
    for j, i in np.ndindex(cells.wall.shape):
        for other in range(1, len(relief.slots) if cells.wall[j, i] else 0):
            x, y = int(cells.edges_x[i]), int(cells.edges_y[j])
            above = tile_of(relief, x, y, other)
            top = tile_top(relief, x, y, floor) + cells.wall[j, i]
            if other != floor and above.present and -SLAB - 0.01 < top - above.top < 0.01:
                cells.top_texture[j, i] = max(cells.cliff[j, i], 0)
                for index in range(4):
                    cells.wall_tops[j, i, index] = max(
                        above.corners[index] - SLAB, cells.corners[j, i, index]
                    )


@kernel
def _sample(layers: Layers, left: int, top: int, stride: int, cells: CellGrid) -> None:
    """Fill `cells` from the layers, with the height and slope at each cell's corners."""
    height, fluid = layers.height, layers.fluid
    rows, columns = cells.wall.shape
    first_x, first_y = left - stride + stride // 2, top - stride + stride // 2
    beds = np.empty((rows + 2, columns + 2))
    for j in range(rows + 2):
        for i in range(columns + 2):
            beds[j, i] = bed(height, fluid, first_x + (i - 1) * stride, first_y + (j - 1) * stride)
    for j in range(rows):
        for i in range(columns):
            x0, x1, y0 = cells.edges_x[i], cells.edges_x[i + 1], cells.edges_y[j]
            y1 = cells.edges_y[j + 1]
            if x0 == x1 or y0 == y1:
                continue
            x, y = min(first_x + i * stride, x1 - 1), min(first_y + j * stride, y1 - 1)
            cells.ground[j, i], cells.rotation[j, i] = layers.ground[y, x], layers.rotation[y, x]
            cells.cliff[j, i] = layers.cliff[y, x]
            for wall_y in range(y0, y1):  # the tallest, so that thin walls show from afar
                for wall_x in range(x0, x1):
                    wall = layers.wall[wall_y, wall_x] + layers.wall_lag[wall_y, wall_x]
                    if wall > cells.wall[j, i] + 1e-4:
                        cells.wall[j, i] = wall
                        cells.wall_texture[j, i] = layers.wall_texture[wall_y, wall_x]
            own = beds[j + 1, i + 1]
            if is_wet(height, fluid, x, y):
                cells.fluid[j, i] = fluid[y, x]
            for index in range(4):
                to_x, to_y = 2 * (index & 1) - 1, (index & 2) - 1
                along_x, along_y = beds[j + 1, i + 1 + to_x], beds[j + 1 + to_y, i + 1]
                across = beds[j + 1 + to_y, i + 1 + to_x]
                z, rise_x, rise_y = join(own, along_x, along_y, across, STEP * stride)
                cells.corners[j, i, index] = z
                cells.slopes[j, i, 0, index] = rise_x * to_x / stride * SLOPE_SCALE
                cells.slopes[j, i, 1, index] = rise_y * to_y / stride * SLOPE_SCALE
                if z < FLUID_LEVEL < own:  # a bank that dips under: the fluid beside it flows in
                    for other in range(1, 4):
                        near_x = min(max(x + (other & 1) * to_x * stride, 0), height.shape[1] - 1)
                        near_y = min(max(y + (other >> 1) * to_y * stride, 0), height.shape[0] - 1)
                        if cells.fluid[j, i] < 0 and is_wet(height, fluid, near_x, near_y):
                            cells.fluid[j, i] = fluid[near_y, near_x]
