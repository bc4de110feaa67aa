"""Where a map's objects lie in the world."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.image_layers import ImageLayerBuilder
from isolume.formats.tiled.model import Layer, Object, TiledMap, TileGrid, numbers_of
from isolume.formats.tiled.shapes import SQUARE, Shape, axes_of, form_of, pixel_outlines, rotated
from isolume.formats.tiled.tilesets import Tilesets


class Batch(NamedTuple):
    """Objects of one form, as `form_of` gives it, with their shapes in tiles."""

    objects: list[Object]
    places: Array
    """(n, 2): the middle of each object, or the start of a line."""
    outlines: Array
    """(n, corners, 2): the outline of each object."""


class Outlines:
    """Converts a map's objects to shapes in the world's coordinates."""

    def __init__(
        self, tiled: TiledMap, grid: Grid, tilesets: Tilesets, image_layers: ImageLayerBuilder
    ) -> None:
        self._grid, self._tilesets, self._image_layers = grid, tilesets, image_layers
        self._axes = axes_of(TileGrid(tiled.orientation, tiled.tilewidth, tiled.tileheight))
        self._origin = grid.to_pixels(grid.from_objects((0, 0)))
        self._tile_points = cache(self._middle_and_corners)

    def moved(self, layer: Layer, pixels: Array) -> Array:
        """Return the world's (x, y) for pixels on a layer, with the layer's offset applied."""
        return self._grid.from_pixels(pixels + np.array([layer.offsetx, layer.offsety]))

    def anchor(self, layer: Layer, each: Object) -> Shape:
        """Return the point at an object's own x and y, as a shape."""
        return Shape.of(self.moved(layer, self._origin + np.array([[each.x, each.y]]) @ self._axes))

    def shape(self, layer: Layer, each: Object) -> Shape:
        """Return the shape of one object."""
        _, places, outlines = self._batch(layer, [each])
        return Shape(tuple(places[0].tolist()), outlines[0], bool(each.gid) or not each.polyline)

    def batches(self, layer: Layer, objects: list[Object]) -> Iterator[Batch]:
        """Yield the shapes of many objects, computed together for each form."""
        forms: dict[object, list[Object]] = {}
        for each in objects:
            forms.setdefault("tile" if each.gid else form_of(each), []).append(each)
        return (self._batch(layer, group) for group in forms.values())

    def _batch(self, layer: Layer, objects: list[Object]) -> Batch:
        if objects[0].gid:
            local = np.array([self._tile_points(o.gid, o.width, o.height) for o in objects])
            values = numbers_of(objects, "x", "y", "rotation")
            anchors = self._origin + values[:, None, :2] @ self._axes
            points = self.moved(layer, anchors + rotated(local, values[:, 2]))
            places, is_diamond = points[:, 0], self._grid.projection.diamond
            outlines = places[:, None] + SQUARE - 0.5 if is_diamond else points[:, 1:]
            return Batch(objects, places.round(6), outlines.round(6) + 0.0)
        pixels = self._origin + pixel_outlines(objects, self._axes)
        outlines = self.moved(layer, pixels).round(6) + 0.0
        middles = (outlines.min(axis=1) + outlines.max(axis=1)) / 2
        return Batch(objects, outlines[:, 0] if objects[0].polyline else middles, outlines)

    def _middle_and_corners(self, gid: int, width: float, height: float) -> Array:
        """Return a tile object's middle and four corners, in pixels from its anchor.

        Its middle is where a cell's centre would be, had the tile been painted on that cell.
        """
        size, corner = self._image_layers.frame(Object(gid=gid, width=width, height=height))
        stretch = size[0] / self._tilesets.natural_size(gid)[0]
        across = size[0] / 2 + stretch * self._tilesets.find(gid)[0].tileoffset.x
        projection = self._grid.projection
        # A small thing on a diamond stands on less than a cell.
        share = min(size[0] / projection.tile_width, 1) if projection.diamond else 1
        middle = across, -min(size[1], projection.tile_height * share) / 2
        points: Array = corner + np.array([middle, *(SQUARE * size - (0, size[1]))])
        return points
