"""Turns Tiled's layers into image layers, which show everything that Tiled draws."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.formats.tiled.cells import chunks_of, decode
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.model import (
    GID_MASK,
    Described,
    Layer,
    Object,
    TiledMap,
    numbers_of,
    rgba,
)
from isolume.formats.tiled.properties import properties_of
from isolume.formats.tiled.rounding import rounding_offset
from isolume.formats.tiled.tilesets import Tilesets
from isolume.maps.image_layer import ImageLayer
from isolume.maps.map import Map

REPEAT_MARGIN = 4096
"""Pixels past the map's edge to which an image repeats."""
MAX_REPEATS = 1 << 20
MAX_CELLS = 1 << 28
"""The limit for all of a map's tile layers together."""


def flattened(layers: list[Layer]) -> Iterator[Layer]:
    """Yield the layers in painting order, with the settings of their groups applied to each."""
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
                class_=child.class_ or layer.class_,
                properties=layer.properties + child.properties,
            )


class ImageLayerBuilder:
    """Adds an image layer to the map for each of Tiled's tile, object and image layers."""

    def __init__(self, tiled: TiledMap, grid: Grid, tilesets: Tilesets, map: Map) -> None:
        self._tiled, self._grid, self._tilesets, self._map = tiled, grid, tilesets, map
        self._numbers: dict[tuple[object, ...], int] = {}
        self.floor = 0
        """The floor that layers are added to."""
        self._has_ground: set[int] = set()
        _check_size(list(flattened(tiled.layers)), map)
        # From where a tile's picture starts, the bottom left of its cell, to the cell's centre.
        self._to_center = np.array([grid.projection.tile_width, -grid.projection.tile_height]) / 2

    def tiles_of(self, layer: Layer) -> tuple[Array, Array]:
        """Return a layer's distinct tile ids, and a [y, x] array of each tile's index into them."""
        grid, gids = self._grid, np.zeros(self._map.shape, np.uint32)
        for chunk in chunks_of(layer):
            cells = decode(layer, chunk)
            left, top = max(chunk.x, grid.left), max(chunk.y, grid.top)
            cells = cells[top - chunk.y :, left - chunk.x :]
            cells = cells[
                : max(grid.top + grid.rows - top, 0), : max(grid.left + grid.columns - left, 0)
            ]
            gids[grid.cells(left, top, cells.shape[1], cells.shape[0])] = cells
        return _distinct(gids)

    def cell_number(self, gid: int) -> int:
        """Return the number that draws this tile id in a cell of an image layer."""
        return self._number(gid, None, (0, 0))

    def paint_tiles(self, layer: Layer, used: Array, numbers: Array, which: Array) -> None:
        """Add a tile layer. `numbers` are what to draw for each of the tile ids `used`."""
        painted = self._new_layer(layer)
        tiles = numbers.take(which)
        where = tiles != 0 if self.floor else ...  # an upper floor takes memory where it is written
        painted.tile[where] = tiles[where]
        drawn = used * (numbers != 0)
        right, down = rounding_offset(self._tiled, self._grid, self._tilesets, drawn, which)
        painted.offset = layer.offsetx + right, layer.offsety + down
        if layer.visible and used.any():
            self._has_ground.add(self.floor)

    def object_number(self, each: Object) -> int:
        """Return the number that draws a tile object, at its own size, in an image layer."""
        return int(self._look(each.gid, each.width, each.height, _upright(each))[0])

    def paint_objects(self, layer: Layer, objects: list[Object], features: set[int]) -> None:
        """Add the visible tile objects, in the layer's draw order.

        Opacity belongs to an image layer, so each run of objects with one opacity gets its own.
        An object whose id is among `features` is tied to the feature of that id.
        """
        shown = [each for each in objects if each.visible]
        if not shown:
            return
        distinct: dict[tuple[int, float, float, bool | None], int] = {}
        keys = ((o.gid, o.width, o.height, _upright(o) if o.properties else None) for o in shown)
        which = [distinct.setdefault(key, len(distinct)) for key in keys]
        looks = np.array([self._look(*key) for key in distinct]).take(which, 0)
        numbers, to_foot = looks[:, 0].astype(np.uint16), looks[:, 1:]
        values = numbers_of(shown, "x", "y", "rotation", "opacity")
        anchors = self._grid.to_pixels(self._grid.from_objects(values[:, :2])).round(6)
        feet, degrees, opacity = self._grid.from_pixels(anchors + to_foot), *values.T[2:]
        order, tied = np.arange(len(shown)), np.array([o.id * (o.id in features) for o in shown])
        if layer.draworder == "topdown":
            order = np.argsort(anchors[:, 1], kind="stable")
        for run in np.split(order, np.flatnonzero(np.diff(opacity[order])) + 1):
            painted = self._new_layer(layer)
            painted.opacity *= opacity[run[0]]
            ids = painted.place(numbers[run], feet[run], -to_foot[run], degrees[run])
            painted._pieces.write("feature", painted._pieces.rows(ids), tied[run])

    def _look(self, gid: int, width: float, height: float, upright: bool | None) -> Array:
        """Return a tile object's number, and the pixels from its anchor to its bottom middle."""
        size, corner = self.frame(Object(gid=gid, width=width, height=height))
        number = self._number(gid, size, tuple(corner + self._to_center), upright)
        return np.array([number, corner[0] + size[0] / 2, corner[1]])

    def frame(self, tile_object: Object) -> tuple[tuple[float, float], Array]:
        """Return a tile object's size, and the pixels from its anchor to its bottom left."""
        natural = self._tilesets.natural_size(tile_object.gid)
        size = tile_object.width or natural[0], tile_object.height or natural[1]
        align: str = self._tilesets.find(tile_object.gid)[0].objectalignment
        if align == "unspecified":
            align = "bottom" if self._tiled.orientation == "isometric" else "bottomleft"
        across = 0 if "left" in align else 1 if "right" in align else 0.5
        up = 0 if "bottom" in align else 1 if "top" in align else 0.5
        return size, np.multiply(size, (-across, up))

    def paint_image(self, layer: Layer) -> None:
        """Add one of Tiled's image layers. A repeating image is tiled past the map's edges."""
        if not layer.image:
            return
        pixels, smooth = self._tilesets.image(layer.image, layer.transparentcolor)
        repeats = np.array([layer.repeatx, layer.repeaty])
        # A small image is repeated in its own pixels first, so that the pieces stay few.
        times = np.where(repeats, -(-512 // np.array(pixels.shape[1::-1])), 1)
        self._tilesets.count_pixels(int(times.prod()) * pixels.size // 4)
        pixels = np.tile(pixels, (times[1], times[0], 1))
        size, art = np.array(pixels.shape[1::-1]), self._map._art
        width, height = self._map.size
        ends = self._grid.to_pixels([(0, 0), (width, 0), (0, height), (width, height)])
        ends -= layer.offsetx, layer.offsety
        first = np.where(repeats, (ends.min(axis=0) - REPEAT_MARGIN) // size, 0)
        last = np.where(repeats, (ends.max(axis=0) + REPEAT_MARGIN) // size, 0)
        if np.prod(last - first + 1) > MAX_REPEATS:
            raise Error(f"layer {layer.name!r} repeats past the limit of {MAX_REPEATS} times")
        steps = np.mgrid[first[0] : last[0] + 1, first[1] : last[1] + 1].reshape(2, -1).T
        upright = bool(_upright(layer))
        number = art.tile(
            art.sprite(pixels, smooth=smooth), tuple(self._to_center), upright=upright
        )
        painted = self._new_layer(layer)
        painted.endless = bool(repeats.any())
        painted.place(number, self._grid.from_pixels((steps + np.array([0, 1])) * size))

    def _number(
        self,
        gid: int,
        size: tuple[float, float] | None,
        offset: tuple[float, ...],
        upright: bool | None = None,
    ) -> int:
        if (key := (gid, size, offset, upright)) not in self._numbers:
            tilesets = self._tilesets
            upright = _upright(*tilesets.find(gid)) if upright is None else upright
            size = size or tilesets.size(gid)
            self._numbers[key] = tilesets.tile(gid, size, np.array(offset), upright)
        return self._numbers[key]

    def _opacity(self, layer: Layer) -> float:
        return layer.opacity * rgba(layer.tintcolor)[3]

    def _new_layer(self, layer: Layer) -> ImageLayer:
        tiled, painted = self._tiled, self._map.add_image_layer(layer.name, floor=self.floor)
        painted.offset, painted.visible = (layer.offsetx, layer.offsety), layer.visible
        painted.tint, painted.opacity = rgba(layer.tintcolor)[:3], self._opacity(layer)
        painted.parallax, painted.order = (layer.parallaxx, layer.parallaxy), tiled.renderorder
        origin = tiled.parallaxoriginx, tiled.parallaxoriginy
        painted.parallax_center = tuple(self._grid.from_pixels(origin))
        # A floor's first layer of tiles is its ground, whatever the height of its art.
        is_backdrop = painted.parallax != (1, 1) or (
            layer.type == "tilelayer" and self.floor not in self._has_ground
        )
        painted.upright = _upright(layer)
        if painted.upright is None and is_backdrop:
            painted.upright = False
        return painted


def _check_size(layers: list[Layer], map: Map) -> None:
    """Raise if there are too many cells. It runs before decoding, as data may be compressed."""
    cells = sum(
        max(map.size[0] * map.size[1], sum(c.width * c.height for c in chunks_of(layer)))
        for layer in layers
        if layer.type == "tilelayer"
    )
    if cells > MAX_CELLS:
        raise Error(f"its tile layers hold {cells} cells, past the limit of {MAX_CELLS}")


def _upright(*things: Described) -> bool | None:
    value = properties_of(*things).get("upright")
    return value if isinstance(value, bool) else None


def _distinct(gids: Array) -> tuple[Array, Array]:
    """Return what `np.unique` would with its inverse, by a lookup table if the ids are small."""
    which: Array
    keys, flipped = gids, gids.max() > GID_MASK
    if flipped:
        ids = gids & GID_MASK
        keys = ids << 3 | (gids >> 29) * (ids > 0)
    if (largest := int(keys.max())) > 8 * keys.size + 1024:
        used, which = np.unique(keys, return_inverse=True)
    else:
        used = np.flatnonzero(np.bincount(keys := keys.ravel().astype(np.intp)))
        table = np.zeros(largest + 1, np.int32)
        table[used] = np.arange(len(used))
        which = table.take(keys)
    return (used >> 3 | (used & 7) << 29 if flipped else used), which.reshape(gids.shape)
