"""Imports one Tiled map as one world: its picture, then its ground, then what stands on it."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from isolume.art import builtin
from isolume.art.sheets.load import files_of
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.reading import Sources, beside, blaming
from isolume.formats.tiled.cells import chunks_of
from isolume.formats.tiled.classes import Level, Scenery, Terrain, Unit
from isolume.formats.tiled.elements import NO_TERRAIN, Element, ElementReader
from isolume.formats.tiled.entities import MAX_FEATURES, EntityBuilder, Picture
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.ground import Ground, Values
from isolume.formats.tiled.image_layers import ImageLayerBuilder, flattened
from isolume.formats.tiled.model import Layer, Object, rgba
from isolume.formats.tiled.outlines import Outlines
from isolume.formats.tiled.problems import Problems
from isolume.formats.tiled.project import Defaults, class_defaults
from isolume.formats.tiled.reader import Reader
from isolume.formats.tiled.shapes import Shape
from isolume.formats.tiled.storeys import Storeys, find_storeys
from isolume.formats.tiled.tilesets import Tilesets
from isolume.formats.tiled.unsupported import unsupported_features
from isolume.maps.feature import Feature
from isolume.sim.rules.registry import Rules
from isolume.sim.rules.spawners import Npc
from isolume.sim.rules.triggers import Teleport
from isolume.sim.world import World

COLLISION = "collision", "collisions"
TURNS = {0b101: 1, 0b110: 2, 0b011: 3}
"""Clockwise quarter turns, by the three flip bits with which Tiled rotates a tile."""

ResolveTeleport = Callable[["TiledLevel", dict[str, Any]], None]


class ImportContext(NamedTuple):
    """What all the maps of one import share."""

    rules: Rules
    problems: Problems
    files: Sources
    """Collects every file that is read or looked for."""
    progress: Callable[[str], None]
    with_units: bool = True
    alone: bool = False
    """Whether it is one of the rules' levels. The maps that it leads to are then left out."""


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


class TiledLevel:
    """Imports one map in two steps, `lay_out` and `populate`, so that maps can refer to others."""

    def __init__(self, path: Path, context: ImportContext) -> None:
        self.path, self._context, self._problems = path, context, context.problems
        self._tiled = tiled = Reader(context.files, context.problems).read_map(path)
        defaults: Defaults = {}
        with context.problems.recoverable(None, "its project"):
            defaults = class_defaults(path, context.rules, context.files)
        with blaming(path):
            self._layers = list(flattened(tiled.layers))
            self._grid = grid = Grid(tiled, [c for each in self._layers for c in chunks_of(each)])
            self.world = world = World(*grid.size, projection=grid.projection, rules=context.rules)
            self._tilesets = Tilesets(tiled, world.art, context.files)
            self._image_layers = ImageLayerBuilder(tiled, grid, self._tilesets, world.map)
        self.corner = np.array(grid.cell(0, 0))
        self._grounds: list[Ground] = []
        self._floor = 0
        """That of the layer that is being read."""
        self.elements = ElementReader(
            context.rules, defaults, context.problems, world.map.size, self._find
        )
        self.elements.enabled = self.elements.properties(tiled).get("isolume") is not False
        self._builder = EntityBuilder(world, self.elements, self._source, context.with_units)
        self._outlines = Outlines(tiled, grid, self._tilesets, self._image_layers)
        self._placements: list[Placement | MarkerPlacement] = []

    def lay_out(self) -> None:
        """Read the layers into the map. Features, scenery and units wait for `populate`."""
        with blaming(self.path):
            storeys = self._add_floors()
            self._read_map_properties()
            for number, layer in enumerate(self._layers, 1):
                self._floor = self._image_layers.floor = storeys.floors[number - 1]
                self._context.progress(f"{self.path.name}: layer {number} of {len(self._layers)}")
                with self._problems.fatal():
                    self._read_layer(layer)
            for floor, blocks in storeys.blocks.items():
                self._grounds[floor - 1].fill_in(blocks)
            for ground in self._grounds:
                ground.finish()
        classes = {each.class_ for layer in self._layers for each in (layer, *layer.objects)}
        for line in *unsupported_features(self._layers), *self.elements.misspellings(classes):
            self._problems.note(None, line)
        starts = (
            each
            for layer in self._layers
            for each in layer.objects
            if "start" in (each.name.lower(), each.class_.lower())
        )
        if any(starts) and (start := self._find("start")):
            with self._problems.recoverable(None, "the start"):
                self.world.map._bounds.place("its middle", start.at)
        for source in self._tilesets.unread() if self._problems.thorough else ():
            with self._problems.fatal():
                self._tilesets.image(source, "")

    def _add_floors(self) -> Storeys:
        """Give the map the floors that its layers need, and lower the layers onto them."""
        map, elements = self.world.map, self.elements
        storeys = Storeys(self._layers, [0] * len(self._layers), [0], {})
        if elements.enabled:
            storeys = find_storeys(self._layers, elements.properties, self._image_layers, map)
        self._layers = storeys.layers
        for number, height in enumerate(storeys.heights):
            floor = map.add_floor() if number else map
            self._grounds.append(Ground(map, floor, height, self._grid, self._source))
        return storeys

    @property
    def _ground(self) -> Ground:
        return self._grounds[self._floor]

    def populate(self, resolve_teleport: ResolveTeleport) -> None:
        """Add the features, scenery and units.

        `resolve_teleport` turns a teleport's `level` and `entrance` into a level's name and a
        point.
        """
        features, builder = self.world.features, self._builder
        # A feature has its object's id, so that the references among properties find it.
        features._next_id = max((each.id for each in self._placements), default=0) + 1
        if self._context.alone:  # so that the map's next version has free ids for new objects
            features._next_id = 4 * MAX_FEATURES + 1
        for number, placement in enumerate(self._placements, 1):
            if isinstance(placement, MarkerPlacement):
                builder.put_marker(*placement)
                continue
            self._context.progress(f"{self.path.name}: thing {number} of {len(self._placements)}")
            self._place(placement, resolve_teleport)
        for ground in self._grounds:
            ground.block_beside_scenery()

    def _place(self, placement: Placement, resolve_teleport: ResolveTeleport) -> None:
        """Add what one tile or object stands for, and a marker if an object has more to keep."""
        element, fields, cells, picture, id = placement
        fields = fields | {"floor": element.floor or fields.get("floor", 0)}
        features, builder = self.world.features, self._builder
        kind, is_placed = element.kind, False
        places = np.array([element.shape.at]) if cells is None else cells + 0.5
        with self._problems.recoverable(element.shape.at, element.label):
            if kind is Scenery:
                scenery = builder.add_scenery(Scenery(**fields), places, picture)
                if cells is None and (element.name or element.properties):  # it has a marker
                    self.world.map.scenery.feature[scenery] = id
            elif kind is Unit:
                builder.spawn(Unit(**fields), places)
            elif kind and not issubclass(kind, Terrain):
                if issubclass(kind, Teleport):
                    resolve_teleport(self, resolved := dict(fields))
                    fields = resolved
                if len(features) + len(places) > MAX_FEATURES:
                    raise Error(f"a map holds at most {MAX_FEATURES} features")
                for shape in [element.shape] if cells is None else map(Shape.cell, *cells.T):
                    builder.add(element, fields, shape, id)
                return
            is_placed = bool(kind)
        if not is_placed and kind:  # its marker then keeps every property
            element.properties |= placement.fields
        if cells is None and (element.name or element.properties or not is_placed):
            with self._problems.recoverable(element.shape.at, element.label):
                builder.add_marker(element, element.shape, id)

    def _source(self, name: str) -> str | Path:
        if builtin.is_name(name):
            return name
        for file in files_of(path := Path(beside(self.path, name))):
            self._context.files.add(file)
        return path

    def _read_map_properties(self) -> None:
        tiled, world = self._tiled, self.world
        if tiled.backgroundcolor and rgba(tiled.backgroundcolor)[3]:
            world.map.background = rgba(tiled.backgroundcolor)[:3]
        element = self.elements.element("the map", tiled, Shape.cell(0, 0))
        world.map.properties.update(element.described)
        level = Level(**self.elements.take(element, Level))
        world.hour, world.day_length = level.hour, level.day_length
        self._ground.paint(self._values(element, level), self._ground.cells)

    @cached_property
    def _objects(self) -> dict[int | str, tuple[Layer, Object]]:
        """The first object with each id and each name, and its layer."""
        found: dict[int | str, tuple[Layer, Object]] = {}
        for layer in self._layers:
            for each in layer.objects:
                is_start = each.class_.lower() == "start" or each.name.lower() == "start"
                for key in each.id, each.name, "start" * is_start:
                    found.setdefault(key, (layer, each))
        return found

    def _find(self, key: int | str) -> Shape | None:
        return self._outlines.shape(*self._objects[key]) if key in self._objects else None

    def _read_layer(self, layer: Layer) -> None:
        element = self.elements.element("", layer, Shape.cell(0, 0))
        if element.described:
            self.world.map.layer_properties.setdefault(layer.name, {}).update(element.described)
        if layer.type == "tilelayer":
            self._read_tiles(layer)
        elif layer.type == "objectgroup":
            self._read_objects(layer)
        elif layer.type == "imagelayer":
            self._image_layers.paint_image(layer)

    def _values(self, element: Element, terrain: Terrain) -> Values:
        with self._problems.recoverable(element.shape.at, element.label):
            return self._ground.values(terrain)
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
        ground, (used, which) = self._ground, self._image_layers.tiles_of(layer)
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
            element = self.elements.element(label, tile, first(index), layer, tileset)
            kinds[index], element.floor = element.kind, self._floor
            if element.described:
                self.world.map.tile_properties[number] = element.described
            values[index] = self._values(element, terrain := self.elements.terrain(element))
            if terrain.ground and gid >> 29 in TURNS:
                values[index]["rotation"] = ((terrain.rotation or 0) + TURNS[gid >> 29]) % 4
            fields = {}
            if element.kind and not issubclass(element.kind, Terrain):
                fields, cells = self._builder.fields(element, element.kind, False), groups()[index]
                origins = self._outlines.moved(layer, self._grid.to_pixels(cells + 0.5))
                self._placements.append(Placement(element, fields, cells, Picture(number, origins)))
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
        drawn, is_plain, first = [], set(map(id, plain)), len(self._placements)
        for each in objects:
            if (key := id(each)) in markers:
                self._placements.append(MarkerPlacement(markers[key], _feature_id(each)))
            if each.gid if key in is_plain else self._read_object(layer, each):
                drawn.append(each)
        self._image_layers.paint_objects(layer, drawn, {x.id for x in self._placements[first:]})

    def _plain(self, layer: Layer, objects: list[Object]) -> list[Object]:
        """Return the objects that are only a picture and a marker, and so can be read in bulk."""
        is_plain = self.elements.is_plain
        if layer.name.lower() in COLLISION or not is_plain(layer):
            return []
        tiles = {gid: self._tilesets.find(gid) for gid in {each.gid for each in objects} - {0}}
        gids = {gid for gid, (of, tile) in tiles.items() if is_plain(of) and not tile.objectgroup}
        return [
            each
            for each in objects
            if (each.gid in gids if each.gid else each.text is None)
            and (not (each.class_ or each.properties) or is_plain(each))
            and not (len(self._grounds) > 1 and "floor" in self.elements.properties(each))
        ]

    def _read_object(self, layer: Layer, each: Object) -> bool:
        """Read one object, and return whether its tile still has to be drawn in an image layer."""
        shape, picture = self._outlines.shape(layer, each), None
        above = [layer, self._tilesets.find(each.gid)[0]] if each.gid else [layer]
        label = f"object {each.id} {each.name!r}".removesuffix(" ''") + f" on layer {layer.name!r}"
        element = self.elements.element(label, each, shape, *above)
        element.properties.pop("upright", None)
        element.floor = self._floor_of(element)
        ground = self._grounds[element.floor]
        # On an object of the game's own class, a word such as "height" has the game's meaning.
        terrain = (
            self.elements.terrain(element) if element.kind or not element.class_ else NO_TERRAIN
        )
        if values := self._values(element, terrain):
            ground.paint(values, ground.under(shape))
            element.kind = element.kind or Terrain
        if layer.name.lower() in COLLISION:
            ground.blocked[ground.under(shape)] = True
        if each.gid:
            number, anchor = (
                self._image_layers.object_number(each),
                self._outlines.anchor(layer, each).at,
            )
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
            self._placements.append(Placement(element, fields, None, picture, _feature_id(each)))
        return bool(each.gid) and not self._is_placeholder(element, terrain, fields, layer, each)

    def _floor_of(self, element: Element) -> int:
        """Return an object's own `floor` if the map has that, or else its layer's."""
        own = element.properties.get("floor") if self.elements.enabled else None
        if str(own) in map(str, range(len(self._grounds))):
            return int(str(own))
        return self._floor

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
