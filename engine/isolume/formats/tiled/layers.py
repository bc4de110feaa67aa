"""Reads a Tiled map's layers: their pictures, their terrain, and what is to stand on them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.formats.tiled.classes import Scenery, Terrain, Unit
from isolume.formats.tiled.elements import NO_TERRAIN, Element, ElementReader
from isolume.formats.tiled.entities import MAX_FEATURES, EntityBuilder, Picture
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.ground import Ground, Values
from isolume.formats.tiled.image_layers import ImageLayerBuilder
from isolume.formats.tiled.model import Layer, Object, rgba
from isolume.formats.tiled.outlines import Outlines
from isolume.formats.tiled.problems import Problems
from isolume.formats.tiled.shapes import Shape
from isolume.formats.tiled.tilesets import Tilesets
from isolume.maps.feature import Feature
from isolume.maps.map import Map
from isolume.sim.rules.spawners import Npc

COLLISION = "collision", "collisions"
TURNS = {0b101: 1, 0b110: 2, 0b011: 3}
"""Clockwise quarter turns, by the three flip bits with which Tiled rotates a tile."""


class Placement(NamedTuple):
    """A tile or object that waits for `TiledLevel.populate` to add it to the world."""

    element: Element
    fields: dict[str, Any]
    cells: Array | None = None
    """(n, 2): the cells that have this tile. It is None for an object, which has a shape."""
    picture: Picture | None = None
    id: int = 0


class MarkerPlacement(NamedTuple):
    """The marker for a plain object, which needs nothing from other levels."""

    marker: Feature
    id: int


@dataclass
class LayerReader:
    """Reads layers one by one, with the parts of one map's import."""

    _map: Map
    _grid: Grid
    _tilesets: Tilesets
    _image_layers: ImageLayerBuilder
    _outlines: Outlines
    _elements: ElementReader
    _builder: EntityBuilder
    _grounds: list[Ground]
    """One for each floor."""
    _problems: Problems
    _floor: int = 0
    """That of the layer that is being read."""
    placements: list[Placement | MarkerPlacement] = field(default_factory=list)

    def read(self, layer: Layer, floor: int) -> None:
        """Paint a layer on a floor, and add what stands on it to `placements`."""
        self._floor = self._image_layers.floor = floor
        element = self._elements.element("", layer, Shape.cell(0, 0))
        if element.described:
            self._map.layer_properties.setdefault(layer.name, {}).update(element.described)
        if layer.type == "tilelayer":
            self._read_tiles(layer)
        elif layer.type == "objectgroup":
            self._read_objects(layer)
        elif layer.type == "imagelayer":
            self._image_layers.paint_image(layer)

    def values(self, element: Element, terrain: Terrain) -> Values:
        """Return what an element's terrain writes to the map's layers, or nothing if it is bad."""
        with self._problems.recoverable(element.shape.at, element.label):
            return self._grounds[self._floor].values(terrain)
        return {}

    def _has_art(self, gid: int, where: Callable[[], Shape]) -> bool:
        """Return whether a tile's art can be read. Only a thorough check tests it this early."""
        if not self._problems.thorough:
            return True
        with self._problems.fatal(where().at):
            if self._tilesets.find(gid)[0].is_missing:
                return False
            return bool(self._tilesets.sprite(gid))
        return False

    def _read_tiles(self, layer: Layer) -> None:
        ground, (used, which) = self._grounds[self._floor], self._image_layers.tiles_of(layer)
        numbers = np.zeros(len(used), np.uint16)
        values: list[Values] = [{} for _ in used]
        shapes: list[list[tuple[Array, bool]]] = [[] for _ in used]
        kinds: list[type | None] = [None for _ in used]
        groups = cache(partial(_cells_by_index, which))

        def first(index: int) -> Shape:
            return Shape.cell(*groups()[index][0].tolist())

        for index, gid in enumerate(used.tolist()):
            if not (gid and self._has_art(gid, partial(first, index))):
                continue
            numbers[index] = number = self._image_layers.cell_number(gid)
            tileset, tile = self._tilesets.find(gid)
            shapes[index] = ground.collision_shapes(tileset, tile, number)
            if not any(each.class_ or each.properties for each in (tile, tileset, layer)):
                continue
            label = f"tile {tile.id} of {tileset.name!r} on layer {layer.name!r}"
            element = self._elements.element(label, tile, first(index), layer, tileset)
            kinds[index], element.floor = element.kind, self._floor
            if element.described:
                self._map.tile_properties[number] = element.described
            values[index] = self.values(element, terrain := self._elements.terrain(element))
            if terrain.ground and gid >> 29 in TURNS:
                values[index]["rotation"] = ((terrain.rotation or 0) + TURNS[gid >> 29]) % 4
            fields = {}
            if element.kind and not issubclass(element.kind, Terrain):
                fields, cells = self._builder.fields(element, element.kind, False), groups()[index]
                origins = self._outlines.moved(layer, self._grid.to_pixels(cells + 0.5))
                self.placements.append(Placement(element, fields, cells, Picture(number, origins)))
            if self._is_placeholder(element, terrain, fields, layer):
                numbers[index] = 0
        self._image_layers.paint_tiles(layer, used, numbers, which)
        ground.paint_cells(values, which)
        for kind in {kind for kind, outlines in zip(kinds, shapes, strict=True) if outlines}:
            if (blocked := self._blocked_by(kind, ground)) is not None:
                own = [each if of is kind else [] for each, of in zip(shapes, kinds, strict=True)]
                ground.block_around(own, which, blocked)
        if layer.name.lower() in COLLISION:
            ground.blocked |= (used > 0)[which]

    def _read_objects(self, layer: Layer) -> None:
        objects, anchor = layer.objects, partial(self._outlines.anchor, layer)
        if self._problems.thorough:
            objects = [o for o in objects if not o.gid or self._has_art(o.gid, partial(anchor, o))]
        plain = self._plain(layer, objects)
        marked = [o for o in plain if not o.gid or o.name or o.class_ or o.properties]
        markers: dict[int, Feature] = {}
        for batch in self._outlines.batches(layer, marked):
            markers.update(
                zip(map(id, batch.objects), self._builder.markers(batch, self._floor), strict=True)
            )
        drawn, is_plain, first = [], set(map(id, plain)), len(self.placements)
        for each in objects:
            if (key := id(each)) in markers:
                self.placements.append(MarkerPlacement(markers[key], _feature_id(each)))
            if each.gid if key in is_plain else self._read_object(layer, each):
                drawn.append(each)
        self._image_layers.paint_objects(layer, drawn, {x.id for x in self.placements[first:]})

    def _plain(self, layer: Layer, objects: list[Object]) -> list[Object]:
        """Return the objects that are only a picture and a marker, and so can be read in bulk."""
        is_plain = self._elements.is_plain
        if layer.name.lower() in COLLISION or not is_plain(layer):
            return []
        tiles = {gid: self._tilesets.find(gid) for gid in {each.gid for each in objects} - {0}}
        gids = {gid for gid, (of, tile) in tiles.items() if is_plain(of) and not tile.objectgroup}
        return [
            each
            for each in objects
            if (each.gid in gids if each.gid else each.text is None)
            and (not (each.class_ or each.properties) or is_plain(each))
            and not (len(self._grounds) > 1 and "floor" in self._elements.properties(each))
        ]

    def _read_object(self, layer: Layer, each: Object) -> bool:
        """Read one object, and return whether its tile still has to be drawn in an image layer."""
        shape, picture = self._outlines.shape(layer, each), None
        above = [layer, self._tilesets.find(each.gid)[0]] if each.gid else [layer]
        label = f"object {each.id} {each.name!r}".removesuffix(" ''") + f" on layer {layer.name!r}"
        element = self._elements.element(label, each, shape, *above)
        element.properties.pop("upright", None)
        element.floor = self.floor_of(element.properties, self._floor)
        ground = self._grounds[element.floor]
        # On an object of the game's own class, a word such as "height" has the game's meaning.
        terrain = (
            self._elements.terrain(element) if element.kind or not element.class_ else NO_TERRAIN
        )
        if values := self.values(element, terrain):
            ground.paint(values, ground.under(shape))
            element.kind = element.kind or Terrain
        if layer.name.lower() in COLLISION:
            ground.blocked[ground.under(shape)] = True
        if each.gid:
            number = self._image_layers.object_number(each)
            anchor = self._outlines.anchor(layer, each).at
            picture = Picture(number, np.array([anchor]))
            tile = self._tilesets.find(each.gid)
            if (blocked := self._blocked_by(element.kind, ground)) is not None:
                for outline, closed in ground.collision_shapes(*tile, number, each.rotation):
                    blocked[ground.under(Shape.of(outline + anchor, closed))] = True
        fields = {}
        if element.kind and not issubclass(element.kind, Terrain):
            fields = self._builder.fields(
                element, element.kind, bool(each.polygon or each.polyline)
            )
        if each.text is not None:
            element.properties.setdefault("text", each.text.get("text", ""))
        if not each.gid or element.kind or element.name or element.described:
            self.placements.append(Placement(element, fields, None, picture, _feature_id(each)))
        return bool(each.gid) and not self._is_placeholder(element, terrain, fields, layer, each)

    def floor_of(self, properties: dict[str, Any], layer_floor: int) -> int:
        """Return an object's own `floor` if the map has that, or else its layer's."""
        own = str(properties.get("floor") if self._elements.enabled else None)
        return int(own) if own in map(str, range(len(self._grounds))) else layer_floor

    def _blocked_by(self, kind: type | None, ground: Ground) -> Array | None:
        """Return the mask that a kind's collision shapes block.

        Units move, so theirs block none.
        """
        if kind and issubclass(kind, Unit | Npc):
            return None
        return ground.blocked_by_scenery if kind is Scenery else ground.blocked

    def _is_placeholder(
        self,
        element: Element,
        terrain: Terrain,
        fields: dict[str, Any],
        layer: Layer,
        each: Object | None = None,
    ) -> bool:
        """Return whether the engine draws something else in place of a tile's picture."""
        if element.kind is Scenery and not fields.get("sprite"):
            tinted = layer.opacity < 1 or min(rgba(layer.tintcolor)) < 1
            if (
                tinted
                or (layer.parallaxx, layer.parallaxy) != (1, 1)
                or (each and (each.rotation or each.opacity < 1))
            ):
                lost = "scenery is drawn with no parallax, rotation, tint or opacity"
                self._problems.note(element.shape.at, f"{element.label}: {lost}")
        return terrain.is_seen or bool(
            element.kind and issubclass(element.kind, Scenery | Unit | Npc)
        )


def _feature_id(each: Object) -> int:
    """Return the id for an object's feature, or 0 for the next free one if it is too large."""
    return each.id if each.id <= 4 * MAX_FEATURES else 0


def _cells_by_index(which: Array) -> list[Array]:
    """Return, for each index in `which`, the (n, 2) array of the (x, y) that hold it."""
    order = np.argsort(which.astype(np.uint16), axis=None, kind="stable")
    cells = np.stack(np.divmod(order, which.shape[1])[::-1], axis=1)
    return np.split(cells, np.cumsum(np.bincount(which.ravel()))[:-1])
