"""Tiled's layers as image layers: everything that its picture shows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from isolume.errors import Error
from isolume.formats.tiled.cells import chunks_of, decode
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.model import Described, Layer, Object, TiledMap, rgba
from isolume.formats.tiled.tilesets import Tilesets
from isolume.jit import Array
from isolume.maps.image_layer import ImageLayer
from isolume.maps.map import Map

REPEAT_MARGIN = 4096
"""Pixels past the map's edge to which an image repeats."""


def flattened(layers: list[Layer]) -> Iterator[Layer]:
    """The layers in painting order, each with the settings of its groups worked in."""
    for layer in layers:
        if layer.type != "group":
            yield layer
        for child in flattened(layer.layers):
            tint = np.multiply(rgba(layer.tintcolor), rgba(child.tintcolor))
            yield replace(
                child,
                visible=layer.visible and child.visible,
                opacity=layer.opacity * child.opacity,
                offsetx=layer.offsetx + child.offsetx,
                offsety=layer.offsety + child.offsety,
                parallaxx=layer.parallaxx * child.parallaxx,
                parallaxy=layer.parallaxy * child.parallaxy,
                tintcolor=np.rint(np.roll(tint, 1) * 255).astype(np.uint8).tobytes().hex(),
                mode=child.mode if layer.mode == "normal" else layer.mode,
                properties=layer.properties + child.properties,
            )


def properties_of(*things: Described) -> dict[str, Any]:
    """Later things override earlier ones."""
    return {each.name: each.value for thing in things for each in thing.properties}


class Painter:
    def __init__(self, tiled: TiledMap, grid: Grid, tilesets: Tilesets, map: Map) -> None:
        self._tiled, self._grid, self._tilesets, self._map = tiled, grid, tilesets, map
        self._numbers: dict[tuple[object, ...], int] = {}
        self._floored = False
        # From where a tile's picture starts, the bottom left of its cell, to the cell's centre.
        self._to_center = np.array([grid.projection.tile_width, -grid.projection.tile_height]) / 2

    def paint_tiles(self, layer: Layer) -> tuple[Array, Array]:
        """Returns the distinct tile ids that it uses, and each tile's index among them."""
        grid, gids = self._grid, np.zeros(self._map.shape, np.uint32)
        for chunk in chunks_of(layer):
            cells = decode(layer, chunk)
            left, top = max(chunk.x, grid.left), max(chunk.y, grid.top)
            cells = cells[top - chunk.y :, left - chunk.x :]
            cells = cells[
                : max(grid.top + grid.rows - top, 0), : max(grid.left + grid.columns - left, 0)
            ]
            gids[grid.cells(left, top, cells.shape[1], cells.shape[0])] = cells
        used, which = _distinct(gids)
        numbers = np.array([gid and self._number(gid) for gid in used.tolist()], np.uint16)
        painted = self._new_layer(layer)
        painted.tile[:] = numbers[which]
        self._floored |= layer.visible and bool(used.any())
        return used, which

    def paint_objects(self, layer: Layer) -> None:
        shown = [each for each in layer.objects if each.gid and each.visible]
        if layer.draworder == "topdown":
            shown.sort(key=lambda each: self._anchor(each)[1])
        painted = None
        for each in shown:
            if painted is None or painted.opacity != self._opacity(layer) * each.opacity:
                painted = self._new_layer(layer)
                painted.opacity *= each.opacity
            size, corner = self.frame(each)
            number = self._number(each.gid, size, tuple(corner + self._to_center))
            to_foot = corner + np.array([size[0] / 2, 0])
            foot = self._grid.from_pixels(self._anchor(each) + to_foot)
            painted.place(number, foot, -to_foot, each.rotation)

    def frame(self, tile_object: Object) -> tuple[tuple[float, float], Array]:
        """A tile object's size, and the pixels from its anchor to its bottom left."""
        natural = self._tilesets.size(tile_object.gid)
        size = tile_object.width or natural[0], tile_object.height or natural[1]
        align: str = self._tilesets.find(tile_object.gid)[0].objectalignment
        if align == "unspecified":
            align = "bottom" if self._tiled.orientation == "isometric" else "bottomleft"
        across = 0 if "left" in align else 1 if "right" in align else 0.5
        up = 0 if "bottom" in align else 1 if "top" in align else 0.5
        return size, np.multiply(size, (-across, up))

    def paint_image(self, layer: Layer) -> None:
        if not layer.image:
            return
        pixels, smooth = self._tilesets.image(layer.image, layer.transparentcolor)
        repeats = np.array([layer.repeatx, layer.repeaty])
        # A small image is repeated in its own pixels first, so that the pieces stay few.
        times = np.where(repeats, -(-512 // np.array(pixels.shape[1::-1])), 1)
        pixels = np.tile(pixels, (times[1], times[0], 1))
        size, art = np.array(pixels.shape[1::-1]), self._map.art
        width, height = self._map.size
        ends = self._grid.to_pixels([(0, 0), (width, 0), (0, height), (width, height)])
        ends -= layer.offsetx, layer.offsety
        first = np.where(repeats, (ends.min(axis=0) - REPEAT_MARGIN) // size, 0)
        last = np.where(repeats, (ends.max(axis=0) + REPEAT_MARGIN) // size, 0)
        steps = np.mgrid[first[0] : last[0] + 1, first[1] : last[1] + 1].reshape(2, -1).T
        upright = properties_of(layer).get("upright", False)
        number = art.tile(
            art.sprite(pixels, smooth=smooth), tuple(self._to_center), upright=upright
        )
        painted = self._new_layer(layer)
        painted.endless = bool(repeats.any())
        painted.place(number, self._grid.from_pixels((steps + np.array([0, 1])) * size))

    def _anchor(self, each: Object) -> Array:
        return self._grid.to_pixels(self._grid.from_objects((each.x, each.y))).round(6)

    def _number(
        self, gid: int, size: tuple[float, float] | None = None, offset: tuple[float, ...] = (0, 0)
    ) -> int:
        if (gid, size, offset) not in self._numbers:
            tilesets = self._tilesets
            upright = properties_of(*tilesets.find(gid)).get("upright")
            number = tilesets.tile(gid, size or tilesets.size(gid), np.array(offset), upright)
            self._numbers[gid, size, offset] = number
        return self._numbers[gid, size, offset]

    def _opacity(self, layer: Layer) -> float:
        return layer.opacity * rgba(layer.tintcolor)[3]

    def _new_layer(self, layer: Layer) -> ImageLayer:
        if layer.mode != "normal" and layer.visible:
            raise Error(
                f"layer {layer.name!r} blends by {layer.mode!r}; only 'normal' is supported"
            )
        tiled, painted = self._tiled, self._map.add_image_layer(layer.name)
        painted.offset, painted.visible = (layer.offsetx, layer.offsety), layer.visible
        painted.tint, painted.opacity = rgba(layer.tintcolor)[:3], self._opacity(layer)
        painted.parallax, painted.order = (layer.parallaxx, layer.parallaxy), tiled.renderorder
        origin = tiled.parallaxoriginx, tiled.parallaxoriginy
        painted.parallax_center = tuple(self._grid.from_pixels(origin))
        # The first layer of tiles is the floor, whatever the height of its art.
        is_backdrop = painted.parallax != (1, 1) or (
            layer.type == "tilelayer" and not self._floored
        )
        painted.upright = properties_of(layer).get("upright", False if is_backdrop else None)
        return painted


def _distinct(gids: Array) -> tuple[Array, Array]:
    """As `np.unique` with its inverse, but by a table where that saves sorting."""
    flips, ids = gids >> 29, gids & ((1 << 28) - 1)
    if ids.max() >= 1 << 21:
        used, which = np.unique(gids, return_inverse=True)
        return used, which.reshape(gids.shape)
    keys = ids << 3 | flips * (ids > 0)
    present = np.zeros(keys.max() + 1, np.bool_)
    present[keys] = True
    used = np.flatnonzero(present)
    return used >> 3 | (used & 7) << 29, (np.cumsum(present, dtype=np.int32) - 1)[keys]
