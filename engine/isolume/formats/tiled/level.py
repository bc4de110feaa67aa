"""Imports one Tiled map as one world: its picture, then its ground, then what stands on it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from isolume.art import builtin
from isolume.art.sheets.load import files_of
from isolume.core.errors import Error
from isolume.core.reading import Sources, blaming, file_beside
from isolume.formats.tiled.cells import chunks_of
from isolume.formats.tiled.classes import Level, Scenery, Terrain, Unit
from isolume.formats.tiled.elements import ElementReader
from isolume.formats.tiled.entities import MAX_FEATURES, EntityBuilder
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.ground import Ground
from isolume.formats.tiled.image_layers import ImageLayerBuilder, flattened
from isolume.formats.tiled.layers import LayerReader, MarkerPlacement, Placement
from isolume.formats.tiled.model import Layer, Object, rgba
from isolume.formats.tiled.outlines import Outlines
from isolume.formats.tiled.problems import Problems
from isolume.formats.tiled.project import Defaults, class_defaults
from isolume.formats.tiled.reader import Reader
from isolume.formats.tiled.shapes import Shape
from isolume.formats.tiled.storeys import Storeys, find_storeys
from isolume.formats.tiled.tilesets import Tilesets
from isolume.formats.tiled.unsupported import unsupported_features
from isolume.sim.rules.registry import Rules
from isolume.sim.rules.triggers import Teleport
from isolume.sim.world import World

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
        self.elements = ElementReader(
            context.rules, defaults, context.problems, world.map.size, self._find
        )
        self.elements.enabled = self.elements.properties(tiled).get("isolume") is not False
        self._builder = EntityBuilder(world, self.elements, self._source, context.with_units)
        self._outlines = Outlines(tiled, grid, self._tilesets, self._image_layers)
        self._reader = LayerReader(
            world.map,
            grid,
            self._tilesets,
            self._image_layers,
            self._outlines,
            self.elements,
            self._builder,
            self._grounds,
            context.problems,
        )

    def lay_out(self) -> None:
        """Read the layers into the map. Features, scenery and units wait for `populate`."""
        with blaming(self.path):
            storeys = self._add_floors()
            self._read_map_properties()
            for number, layer in enumerate(self._layers, 1):
                self._context.progress(f"{self.path.name}: layer {number} of {len(self._layers)}")
                with self._problems.fatal():
                    self._reader.read(layer, storeys.floors[number - 1])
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
        self._layers, self._layer_floors = storeys.layers, storeys.floors
        for number, height in enumerate(storeys.heights):
            floor = map.add_floor() if number else map
            self._grounds.append(Ground(map, floor, height, self._grid, self._source))
        return storeys

    def populate(self, resolve_teleport: ResolveTeleport) -> None:
        """Add the features, scenery and units.

        `resolve_teleport` turns a teleport's `level` and `entrance` into a level's name and a
        point.
        """
        features, builder, placements = self.world.features, self._builder, self._reader.placements
        # A feature has its object's id, so that the references among properties find it.
        features._next_id = max((each.id for each in placements), default=0) + 1
        if self._context.alone:  # so that the map's next version has free ids for new objects
            features._next_id = 4 * MAX_FEATURES + 1
        for number, placement in enumerate(placements, 1):
            if isinstance(placement, MarkerPlacement):
                builder.put_marker(*placement)
                continue
            self._context.progress(f"{self.path.name}: thing {number} of {len(placements)}")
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
                scenery = builder.add_scenery(
                    Scenery(**fields), places, picture, element.model_options
                )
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
        for file in files_of(path := file_beside(self.path, name)):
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
        self._grounds[0].paint(self._reader.values(element, level), self._grounds[0].cells)

    @cached_property
    def _objects(self) -> dict[int | str, tuple[Layer, int, Object]]:
        """The first object with each id and each name, after its layer and that layer's floor."""
        found: dict[int | str, tuple[Layer, int, Object]] = {}
        for layer, floor in zip(self._layers, self._layer_floors, strict=True):
            for each in layer.objects:
                is_start = each.class_.lower() == "start" or each.name.lower() == "start"
                for key in each.id, each.name, "start" * is_start:
                    found.setdefault(key, (layer, floor, each))
        return found

    def _find(self, key: int | str) -> Shape | None:
        if key not in self._objects:
            return None
        layer, floor, each = self._objects[key]
        floor = self._reader.floor_of(self.elements.properties(each), floor)
        return self._outlines.shape(layer, each)._replace(floor=floor)
