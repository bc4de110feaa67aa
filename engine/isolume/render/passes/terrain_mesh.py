"""Terrain, walls and fluids as quads, one instance each."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, kernel
from isolume.maps.terrain import (
    FLUID_LEVEL,
    PIT_LEVEL,
    SLAB,
    Relief,
)
from isolume.render.passes.terrain_cells import NOTHING, CellGrid, Layers, Square, sample_cells

QUAD = np.dtype(
    [
        ("area", "i2", 4),  # x, y, then a top's size or the direction in which a face runs
        ("heights", "f4", 4),  # of corners (0, 0) (1, 0) (0, 1) (1, 1); a face has its top first
        ("slopes_x", "i1", 4),  # at each corner, in 1/SLOPE_SCALE
        ("slopes_y", "i1", 4),
        ("material", "i2", 2),  # texture or fluid, then kind + 4 × rotation
    ]
)
GROUND, CLIFF, WALL_TOP, WALL_FACE = range(4)  # as in lib/quad.glsl
EDGE_NEIGHBOURS = 0b010_101_010
# For each side of a cell: (x, y) to its neighbour, (x, y) where it starts, and its two corners.
SIDES = ((0, 1, 0, 1, 2, 3), (1, 0, 1, 1, 3, 1), (0, -1, 1, 0, 1, 0), (-1, 0, 0, 0, 0, 2))


class Mesh(NamedTuple):
    """A chunk's `QUAD` records, grouped by the draw call that they belong to."""

    tops: Array
    """The quads of the ground."""
    raised: Array
    """The quads of cliffs and walls."""
    casters: Array
    """The quads that cast shadows: faces, and the tiles of an upper floor."""
    borders: Array
    """The quads that blend a neighbour's texture over a tile."""
    fluids: Array


def build_mesh(
    layers: Layers, relief: Relief, square: Square, blends: Array | None, plain_cliff: int
) -> Mesh:
    """Return the quads of a square.

    `blends` says whether each texture blends into its neighbours. It is None when the ground will
    be drawn from a baked texture, and then level cells merge even if their textures differ. The
    edge of an upper floor has its ground's texture where its cliff's is `plain_cliff`.
    """
    baked, floor, (rows, columns) = blends is None, square.floor, layers.height.shape
    cells = sample_cells(layers, relief, square, plain_cliff)
    corners, slopes, ground, rotation = cells.corners, cells.slopes, cells.ground, cells.rotation
    wall, wall_texture, fluid = cells.wall, cells.wall_texture, cells.fluid
    level, unturned = np.zeros_like(slopes), np.zeros_like(rotation)
    looks, turns = (np.minimum(ground, 0), unturned) if baked else (ground, rotation)
    tops = _tops(cells, corners, slopes, looks, turns, GROUND)
    rest = [_faces(cells, CLIFF, SLAB if floor else np.inf)]
    if wall.any():
        rest += [_tops(cells, cells.wall_tops, level, cells.top_texture, unturned, WALL_TOP)]
        rest += [_faces(cells, WALL_FACE, np.inf)]
    fluids = np.zeros(0, QUAD)
    if fluid.max() > 0:
        is_open = ((ground < 0) & (floor == 0)).astype(np.int16)  # in place of a rotation
        fluids = _tops(cells, corners, level, fluid, is_open, GROUND)
        fluids = fluids if floor else np.concatenate([fluids, _fluid_sides(cells)])
    others = np.concatenate(rest)
    x, y = others["area"][:, :2].T
    rim = (
        (others["material"][:, 1] == CLIFF)
        & (others["heights"][:, 0] <= 0)
        & ((x % columns == 0) | (y % rows == 0))
    )
    casters = others[(others["material"][:, 1] & 1 == 1) & ~rim]
    if floor:  # with the tiles that have only ready-drawn art
        present = np.where(wall_texture == NOTHING, wall_texture, np.int16(0))
        casters = np.concatenate([casters, _tops(cells, corners, level, present, unturned, GROUND)])
    return Mesh(
        tops, others, casters, tops[:0] if blends is None else _borders(cells, blends), fluids
    )


@kernel
def _tops(
    cells: CellGrid, corners: Array, slopes: Array, texture: Array, rotation: Array, kind: int
) -> Array:
    """Return a quad for each cell that has a texture. Level cells merge by greedy meshing."""
    rows, columns = texture.shape
    looks = np.full((rows, columns), -1, np.int64)  # equal where cells can merge
    done = texture < 0
    for j in range(1, rows - 1):
        for i in range(1, columns - 1):
            level = not done[j, i]
            for index in range(4):
                level &= corners[j, i, index] == corners[j, i, 0]
                level &= (slopes[j, i, 0, index] == 0) & (slopes[j, i, 1, index] == 0)
            if level:
                looks[j, i] = texture[j, i] * 4 + rotation[j, i]
    quads, count = np.empty(rows * columns, QUAD), 0
    for j in range(1, rows - 1):
        for i in range(1, columns - 1):
            if done[j, i]:
                continue
            look, z, right, bottom = looks[j, i], corners[j, i, 0], i + 1, j + 1
            while look >= 0 and looks[j, right] == look and corners[j, right, 0] == z:
                right += 1
            grows = look >= 0
            while grows:
                for column in range(i, right):
                    grows &= (looks[bottom, column] == look) & (corners[bottom, column, 0] == z)
                bottom += grows
            for row in range(j, bottom):
                for column in range(i, right):
                    done[row, column], looks[row, column] = True, -1
            quad, x, y = quads[count], cells.edges_x[i], cells.edges_y[j]
            quad.area[0], quad.area[2] = x, cells.edges_x[right] - x
            quad.area[1], quad.area[3] = y, cells.edges_y[bottom] - y
            quad.material[0], quad.material[1] = texture[j, i], kind + 4 * rotation[j, i]
            _shape_top(quads, count, corners, slopes, i, j)
            count += 1
    return quads[:count]


@inlined
def _blends_into(cells: CellGrid, blends: Array, i: int, j: int, near: int) -> int:
    """Return the texture of a neighbour if it blends into this cell, or else `NOTHING`.

    `near` counts the 3×3 cells around it row by row, from 0 to 8.
    """
    to_x, to_y = near % 3 - 1, near // 3 - 1
    texture, own = cells.ground[j + to_y, i + to_x], (to_x > 0) + 2 * (to_y > 0)
    theirs = own ^ (to_x != 0) ^ 2 * (to_y != 0)
    joined = abs(cells.corners[j, i, own] - cells.corners[j + to_y, i + to_x, theirs]) < 0.01
    blending = texture >= 0 and blends[texture] and cells.wall[j + to_y, i + to_x] == 0
    return int(texture) if blending and joined and texture != cells.ground[j, i] else NOTHING


@kernel
def _borders(cells: CellGrid, blends: Array) -> Array:
    """Return a quad over each cell for each other texture around it, with a mask of where it is."""
    rows, columns = cells.wall.shape
    quads, count = np.empty(8 * rows * columns, QUAD), 0
    for j in range(1, rows - 1):
        for i in range(1, columns - 1):
            own, done = cells.ground[j, i], 0
            for near in range(9 if own >= 0 and blends[own] and cells.wall[j, i] == 0 else 0):
                texture, neighbours = _blends_into(cells, blends, i, j, near), 0
                if texture == NOTHING or done >> near & 1:
                    continue
                for other in range(near, 9):
                    neighbours |= (_blends_into(cells, blends, i, j, other) == texture) << other
                done |= neighbours
                if not neighbours & EDGE_NEIGHBOURS:  # a corner alone is too faint to show
                    continue
                quad, turns = quads[count], cells.rotation[j + near // 3 - 1, i + near % 3 - 1]
                quad.area[0], quad.area[1], quad.area[2] = cells.edges_x[i], cells.edges_y[j], 1
                quad.area[3] = 1
                quad.material[0] = texture
                quad.material[1] = 4 * turns | neighbours << 4 | (texture > own) << 13
                _shape_top(quads, count, cells.corners, cells.slopes, i, j)
                count += 1
    return quads[:count]


@inlined
def _shape_top(quads: Array, count: int, corners: Array, slopes: Array, i: int, j: int) -> None:
    quad = quads[count]
    for index in range(4):
        quad.heights[index] = corners[j, i, index]
        quad.slopes_x[index], quad.slopes_y[index] = slopes[j, i, 0, index], slopes[j, i, 1, index]


@inlined
def _place_face(
    quads: Array, count: int, cells: CellGrid, i: int, j: int, side: int, material: int, kind: int
) -> int:
    """Finish the face whose heights are already in `quads[count]`, if it has any area."""
    quad = quads[count]
    if quad.heights[0] <= quad.heights[2] and quad.heights[1] <= quad.heights[3]:
        return count
    out_x, out_y, start_x, start_y, _, _ = SIDES[side]
    x, y = cells.edges_x[i + start_x], cells.edges_y[j + start_y]
    quad.area[0], quad.area[2] = x, cells.edges_x[i + start_x + out_y] - x
    quad.area[1], quad.area[3] = y, cells.edges_y[j + start_y - out_x] - y
    quad.material[0], quad.material[1] = material, kind
    return count + 1


@kernel
def _faces(cells: CellGrid, kind: int, thickness: float) -> Array:
    """Return the faces of cliffs, or of walls, that the neighbouring cell does not cover.

    A cliff goes down by at most `thickness`.
    """
    rows, columns = cells.wall.shape
    corners, ground, wall = cells.corners, cells.ground, cells.wall
    textures = cells.cliff if kind == CLIFF else cells.wall_texture
    quads, count = np.zeros(4 * rows * columns, QUAD), 0
    for j in range(1, rows - 1):
        for i in range(1, columns - 1):
            if ground[j, i] < 0 if kind == CLIFF else wall[j, i] == 0:
                continue
            for side in range(4):
                out_x, out_y = SIDES[side][:2]
                for end in range(2):
                    index = SIDES[side][4 + end]
                    own = corners[j, i, index]
                    theirs = j + out_y, i + out_x, index ^ (1 if out_x else 2)
                    other = corners[theirs]
                    if kind == CLIFF:
                        if ground[j + out_y, i + out_x] < 0:  # the map's edge sinks into the dark
                            other = min(own, 0) + PIT_LEVEL - 0.25
                        high, low = own, max(min(own, other), own - thickness)
                    else:
                        beside, high = wall[j + out_y, i + out_x], cells.wall_tops[j, i, index]
                        low = min(max(cells.wall_tops[theirs], own), high) if beside else own
                    quads[count].heights[end], quads[count].heights[2 + end] = high, low
                count = _place_face(quads, count, cells, i, j, side, textures[j, i], kind)
    return quads[:count]


@kernel
def _fluid_sides(cells: CellGrid) -> Array:
    """Return the sides of a fluid, where it ends above dry ground or at the map's edge.

    A fluid with no ground under it has no sides, so that a sea can run out into the background.
    """
    rows, columns = cells.wall.shape
    quads, count = np.zeros(4 * rows * columns, QUAD), 0
    for j in range(1, rows - 1):
        for i in range(1, columns - 1):
            for side in range(4 if cells.fluid[j, i] > 0 and cells.ground[j, i] >= 0 else 0):
                if cells.fluid[j + SIDES[side][1], i + SIDES[side][0]] < 0:
                    for end in range(2):
                        low = min(cells.corners[j, i, SIDES[side][4 + end]], FLUID_LEVEL)
                        quads[count].heights[end], quads[count].heights[2 + end] = FLUID_LEVEL, low
                    count = _place_face(quads, count, cells, i, j, side, cells.fluid[j, i], CLIFF)
    return quads[:count]
