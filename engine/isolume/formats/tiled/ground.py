"""The map's layers, as tiles and shapes paint them."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from isolume.art.fluid import Fluid
from isolume.core.arrays import Array, Mask
from isolume.formats.tiled.classes import Terrain
from isolume.formats.tiled.elements import NO_TERRAIN, TEXTURES
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.members import members_of
from isolume.formats.tiled.model import Tile, Tileset
from isolume.formats.tiled.shapes import Shape, axes_of, pixel_outlines, rotated
from isolume.maps.floor import Floor
from isolume.maps.layers import NO_GROUND, Nav
from isolume.maps.map import Map

REACH = 16
"""Tiles from its own cell to which a tile's collision shapes can block."""

Values = dict[str, float]


class Ground:
    """Collects the values that tiles and shapes give one floor's layers, until `finish`."""

    def __init__(
        self, map: Map, floor: Floor, height: float, grid: Grid, source: Callable[[str], str | Path]
    ) -> None:
        """`height` is that of the tiles that give none."""
        self._floor = floor
        self._map, self._grid, self.box = map, grid, (0, 0, *map.size)
        self._texture = cache(lambda name: map._art.texture(source(name)))
        self._layers = {"ground": np.full(map.shape, NO_GROUND, map.ground.dtype)}
        if height:
            self._layer("height")[:] = height
        self.cells = grid.cells(grid.left, grid.top, grid.columns, grid.rows)
        """An index of the tiles that Tiled has cells for."""
        self.blocked = np.ones(map.shape, np.bool_)
        self.blocked[self.cells] = False
        self.blocked_by_scenery = np.zeros(map.shape, np.bool_)

    def values(self, terrain: Terrain) -> Values:
        """Return the value that a terrain gives each layer, with textures loaded as numbers."""
        if terrain is NO_TERRAIN:
            return {}
        given = {key: getattr(terrain, key) for key in members_of(Terrain)}
        values = {key: value for key, value in given.items() if value is not None}
        values |= {key: self._texture(values[key]) for key in TEXTURES if key in values}
        if terrain.fluid:
            values["fluid"] = Fluid[terrain.fluid.upper()]
        if terrain.wall is not None:
            values.setdefault("occluder", terrain.wall > 0)
        if values.get("fluid"):
            values["wet"] = True
        return values

    def paint(self, values: Values, tiles: Any) -> None:
        """Set each layer's value on `tiles`, which is any index into a [y, x] array."""
        for key, value in values.items():
            self._layer(key)[tiles] = value

    def paint_cells(self, values: list[Values], which: Array) -> None:
        """Paint the whole map. `which` is [y, x], and holds each tile's index into `values`."""
        for key in {key for each in values for key in each}:
            painted = np.array([each.get(key, np.nan) for each in values], np.float32).take(which)
            np.copyto(self._layer(key), painted, "unsafe", where=~np.isnan(painted))

    def _layer(self, key: str) -> Array:
        if key not in self._layers:
            self._layers[key] = np.array(
                self._floor.layers.get(key, np.zeros(self._map.shape, "?"))
            )
        return self._layers[key]

    def under(self, shape: Shape) -> tuple[Array, Array]:
        """Return the (y, x) index of the tiles that a shape covers."""
        x, y = shape.tiles(self.box).T
        return y, x

    def collision_shapes(
        self, tileset: Tileset, tile: Tile, number: int, degrees: float = 0
    ) -> list[tuple[Array, bool]]:
        """Return a tile's collision outlines, in tiles from its position, and if each is closed."""
        drawn, grid = self._map._art._tiles[number], tileset.grid
        if not (drawn and tile.objectgroup):
            return []
        tall, wide = self._map._art._sprite_of(drawn).cells.shape[2:4]
        # An isometric grid's cell lies at the bottom left of the picture.
        origin = (grid.width / 2, tall - grid.height) if grid.orientation == "isometric" else (0, 0)
        shapes = []
        for each in tile.objectgroup.objects:
            pixels = pixel_outlines([each], axes_of(grid))[0] + origin - (wide / 2, tall / 2)
            pixels = rotated(pixels @ drawn.matrix + drawn.center, degrees)
            shapes.append((pixels @ self._grid.to_tiles, not each.polyline))
        return shapes

    def block_around(
        self, shapes: list[list[tuple[Array, bool]]], which: Array, blocked: Array
    ) -> None:
        """Mark in `blocked` the tiles that collision shapes cover, wherever their tiles are used.

        `which` is [y, x], and holds each tile's index into `shapes`.
        """
        blockers: dict[tuple[int, int], list[int]] = {}
        for index, outlines in enumerate(shapes):
            for outline, closed in outlines:
                reach = -REACH, -REACH, REACH + 1, REACH + 1
                for x, y in Shape.of(outline + 0.5, closed).tiles(reach).tolist():
                    blockers.setdefault((x, y), []).append(index)
        (width, height), padded = self._map.size, np.pad(which, REACH, constant_values=len(shapes))
        for (x, y), indices in blockers.items():
            blocks = np.bincount(indices, minlength=len(shapes) + 1) > 0
            blocked |= blocks[padded[REACH - y :, REACH - x :][:height, :width]]

    def fill_in(self, tiles: Mask) -> None:
        """Close the space over some tiles, on which solid blocks stand."""
        self.blocked |= tiles
        self._layer("occluder")[tiles] = True

    def finish(self) -> None:
        """Write the collected values to the map's layers."""
        if (wet := self._layers.pop("wet", None)) is not None:
            ground = self._layers["ground"]
            ground[wet & (ground == NO_GROUND)] = self._texture("dirt")  # a fluid needs a bed
        self._layer("nav")[self.blocked] |= np.uint8(Nav.IMPASSABLE)
        where: Any = ...
        if self._floor.number:
            images = (
                each.tile for each in self._map.image_layers if each.floor == self._floor.number
            )
            where = np.any(
                [self._layers["ground"] != NO_GROUND, *(each != 0 for each in images)], 0
            )
        for key, values in self._layers.items():
            self._floor[key][where] = values[where]

    def block_beside_scenery(self) -> None:
        """Block the tiles that scenery's collision shapes cover outside its footprint.

        Call this after the scenery is added. Scenery blocks its own footprint, so a flag can open
        that.
        """
        if self.blocked_by_scenery.any():
            beside = self.blocked_by_scenery & (self._floor._cover.values == 0)
            self._floor.nav[beside] |= np.uint8(Nav.IMPASSABLE)
