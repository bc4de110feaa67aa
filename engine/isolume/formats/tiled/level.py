"""One Tiled map as one world: its picture, its ground, then what stands on that."""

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
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.ground import Ground, Values
from isolume.formats.tiled.model import Layer, Object, rgba
from isolume.formats.tiled.omissions import omissions
from isolume.formats.tiled.outlines import Outlines
from isolume.formats.tiled.painter import Painter, flattened
from isolume.formats.tiled.parts import NO_TERRAIN, Part, Parts
from isolume.formats.tiled.problems import Problems
from isolume.formats.tiled.project import Defaults, class_defaults
from isolume.formats.tiled.reader import Reader
from isolume.formats.tiled.shapes import Shape
from isolume.formats.tiled.things import MOST_FEATURES, Picture, Things
from isolume.formats.tiled.tilesets import Tilesets
from isolume.maps.feature import Feature
from isolume.sim.rules.registry import Rules
from isolume.sim.rules.spawners import Npc
from isolume.sim.rules.triggers import Teleport
from isolume.sim.world import World

COLLISION = "collision", "collisions"
TURNS = {0b101: 1, 0b110: 2, 0b011: 3}
"""By the flips with which Tiled turns a tile clockwise."""


class Job(NamedTuple):
    """What all the maps of one import share."""

    rules: Rules
    problems: Problems
    files: Sources
    """Takes every file that is read, or looked for."""
    progress: Callable[[str], None]
    with_units: bool = True


class Placing(NamedTuple):
    part: Part
    fields: dict[str, Any]
    cells: Array | None = None
    """(n, 2) for a tile. An object has its part's shape."""
    picture: Picture | None = None
    id: int = 0


class Marking(NamedTuple):
    """A plain object, which needs nothing from other levels."""

    marker: Feature
    id: int


class TiledLevel:
    def __init__(self, path: Path, job: Job) -> None:
        self.path, self._job, self._problems = path, job, job.problems
        self._tiled = tiled = Reader(job.files, job.problems).read_map(path)
        defaults: Defaults = {}
        with job.problems.noting(None, "its project"):
            defaults = class_defaults(path, job.rules, job.files)
        with blaming(path):
            self._layers = list(flattened(tiled.layers))
            self._grid = grid = Grid(tiled, [c for each in self._layers for c in chunks_of(each)])
            self.world = world = World(*grid.size, projection=grid.projection, rules=job.rules)
            self._tilesets = Tilesets(tiled, world.art, job.files)
            self._painter = Painter(tiled, grid, self._tilesets, world.map)
        self.corner = np.array(grid.cell(0, 0))
        self._ground = Ground(world.map, grid, self._source)
        self.parts = Parts(job.rules, defaults, job.problems, world.map.size, self._find)
        self.parts.heeded = self.parts.properties(tiled).get("isolume") is not False
        self._things = Things(world, self.parts, self._source, job.with_units)
        self._outlines = Outlines(tiled, grid, self._tilesets, self._painter)
        self._placings: list[Placing | Marking] = []

    def lay_out(self) -> None:
        """All but the things, which may need to know of other levels."""
        with blaming(self.path):
            self._read_map_properties()
            for number, layer in enumerate(self._layers, 1):
                self._job.progress(f"{self.path.name}: layer {number} of {len(self._layers)}")
                with self._problems.vital():
                    self._read_layer(layer)
            self._ground.finish()
        classes = {each.class_ for layer in self._layers for each in (layer, *layer.objects)}
        for line in *omissions(self._layers), *self.parts.misspellings(classes):
            self._problems.note(None, line)
        starts = (
            each
            for layer in self._layers
            for each in layer.objects
            if "start" in (each.name.lower(), each.class_.lower())
        )
        if any(starts) and (start := self._find("start")):
            with self._problems.noting(None, "the start"):
                self.world.map._bounds.place("its middle", start.at)
        for source in self._tilesets.unread() if self._problems.thorough else ():
            with self._problems.vital():
                self._tilesets.image(source, "")

    def furnish(self, lead: Callable[["TiledLevel", dict[str, Any]], None]) -> None:
        """`lead` turns a teleport's `level` and `entrance` into a name and a point."""
        features, things = self.world.features, self._things
        # A feature has its object's id, so that the references among properties find it.
        features._next_id = max((each.id for each in self._placings), default=0) + 1
        for number, placing in enumerate(self._placings, 1):
            if isinstance(placing, Marking):
                things.put_marker(*placing)
                continue
            part, fields, cells, picture, id = placing
            self._job.progress(f"{self.path.name}: thing {number} of {len(self._placings)}")
            kind, is_placed = part.kind, False
            places = np.array([part.shape.at]) if cells is None else cells + 0.5
            with self._problems.noting(part.shape.at, part.label):
                if kind is Scenery:
                    things.stand(Scenery(**fields), places, picture)
                elif kind is Unit:
                    things.spawn(Unit(**fields), places)
                elif kind and not issubclass(kind, Terrain):
                    if issubclass(kind, Teleport):
                        lead(self, led := dict(fields))
                        fields = led
                    if len(features) + len(places) > MOST_FEATURES:
                        raise Error(f"a map holds at most {MOST_FEATURES} features")
                    for shape in [part.shape] if cells is None else map(Shape.cell, *cells.T):
                        things.add(part, fields, shape, id)
                    continue
                is_placed = bool(kind)
            if not is_placed and kind:  # so that the game still has all of it
                part.properties |= fields
            if cells is None and (part.name or part.properties or not is_placed):
                with self._problems.noting(part.shape.at, part.label):
                    things.mark(part, part.shape, id)
        self._ground.block_beside_scenery()

    def _source(self, name: str) -> str | Path:
        if builtin.is_name(name):
            return name
        for file in files_of(path := Path(beside(self.path, name))):
            self._job.files.add(file)
        return path

    def _read_map_properties(self) -> None:
        tiled, world = self._tiled, self.world
        if tiled.backgroundcolor and rgba(tiled.backgroundcolor)[3]:
            world.map.background = rgba(tiled.backgroundcolor)[:3]
        part = self.parts.part("the map", tiled, Shape.cell(0, 0))
        world.map.properties.update(part.described)
        level = Level(**self.parts.take(part, Level))
        world.hour, world.day_length = level.hour, level.day_length
        self._ground.paint(self._values(part, level), self._ground.cells)

    @cached_property
    def _objects(self) -> dict[int | str, tuple[Layer, Object]]:
        """The first with each id and each name."""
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
        part = self.parts.part("", layer, Shape.cell(0, 0))
        if part.described:
            self.world.map.layer_properties.setdefault(layer.name, {}).update(part.described)
        if layer.type == "tilelayer":
            self._read_tiles(layer)
        elif layer.type == "objectgroup":
            self._read_objects(layer)
        elif layer.type == "imagelayer":
            self._painter.paint_image(layer)

    def _values(self, part: Part, terrain: Terrain) -> Values:
        with self._problems.noting(part.shape.at, part.label):
            return self._ground.values(terrain)
        return {}

    def _has_art(self, gid: int, where: Callable[[], Shape]) -> bool:
        """Outside a thorough check, the painter raises whatever is wrong."""
        if not self._problems.thorough:
            return True
        with self._problems.vital(where().at):
            if self._tilesets.find(gid)[0].is_lost:
                return False
            return bool(self._tilesets.sprite(gid))
        return False

    def _read_tiles(self, layer: Layer) -> None:
        ground, (used, which) = self._ground, self._painter.tiles_of(layer)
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
            numbers[index] = number = self._painter.cell_number(gid)
            tileset, tile = self._tilesets.find(gid)
            shapes[index] = ground.collision_shapes(tileset, tile, number)
            if not any(each.class_ or each.properties for each in (tile, tileset, layer)):
                continue
            label = f"tile {tile.id} of {tileset.name!r} on layer {layer.name!r}"
            part = self.parts.part(label, tile, first(index), layer, tileset)
            kinds[index] = part.kind
            if part.described:
                self.world.map.tile_properties[number] = part.described
            values[index] = self._values(part, terrain := self.parts.terrain(part))
            if terrain.ground and gid >> 29 in TURNS:
                values[index]["rotation"] = ((terrain.rotation or 0) + TURNS[gid >> 29]) % 4
            fields = {}
            if part.kind and not issubclass(part.kind, Terrain):
                fields, cells = self._things.fields(part, part.kind, False), groups()[index]
                origins = self._outlines.moved(layer, self._grid.to_pixels(cells + 0.5))
                self._placings.append(Placing(part, fields, cells, Picture(number, origins)))
            if self._is_swatch(part, terrain, fields, layer):
                numbers[index] = 0
        self._painter.paint_tiles(layer, used, numbers, which)
        ground.paint_cells(values, which)
        for kind in {kind for kind, outlines in zip(kinds, shapes, strict=True) if outlines}:
            if (blocked := self._blocked_by(kind)) is not None:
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
            markers.update(zip(map(id, batch.objects), self._things.markers(batch), strict=True))
        drawn, is_plain = [], set(map(id, plain))
        for each in objects:
            if (key := id(each)) in markers:
                self._placings.append(Marking(markers[key], _feature_id(each)))
            if each.gid if key in is_plain else self._read_object(layer, each):
                drawn.append(each)
        self._painter.paint_objects(layer, drawn)

    def _plain(self, layer: Layer, objects: list[Object]) -> list[Object]:
        """Those that are no more than a picture and a marker, and so can be read all at once."""
        is_plain = self.parts.is_plain
        if layer.name.lower() in COLLISION or not is_plain(layer):
            return []
        tiles = {gid: self._tilesets.find(gid) for gid in {each.gid for each in objects} - {0}}
        gids = {gid for gid, (of, tile) in tiles.items() if is_plain(of) and not tile.objectgroup}
        return [
            each
            for each in objects
            if (each.gid in gids if each.gid else each.text is None)
            and (not (each.class_ or each.properties) or is_plain(each))
        ]

    def _read_object(self, layer: Layer, each: Object) -> bool:
        """Returns whether its tile is still to be painted."""
        ground, shape, picture = self._ground, self._outlines.shape(layer, each), None
        above = [layer, self._tilesets.find(each.gid)[0]] if each.gid else [layer]
        label = f"object {each.id} {each.name!r}".removesuffix(" ''") + f" on layer {layer.name!r}"
        part = self.parts.part(label, each, shape, *above)
        part.properties.pop("upright", None)
        # On an object of the game's own class, a word such as "height" has the game's meaning.
        terrain = self.parts.terrain(part) if part.kind or not part.class_ else NO_TERRAIN
        if values := self._values(part, terrain):
            ground.paint(values, ground.under(shape))
            part.kind = part.kind or Terrain
        if layer.name.lower() in COLLISION:
            ground.blocked[ground.under(shape)] = True
        if each.gid:
            number, anchor = (
                self._painter.object_number(each),
                self._outlines.anchor(layer, each).at,
            )
            picture = Picture(number, np.array([anchor]))
            tile = self._tilesets.find(each.gid)
            if (blocked := self._blocked_by(part.kind)) is not None:
                for outline, closed in ground.collision_shapes(*tile, number, each.rotation):
                    blocked[ground.under(Shape.of(outline + anchor, closed))] = True
        fields = {}
        if part.kind and not issubclass(part.kind, Terrain):
            fields = self._things.fields(part, part.kind, bool(each.polygon or each.polyline))
        if each.text is not None:
            part.properties.setdefault("text", each.text.get("text", ""))
        if not each.gid or part.kind or part.name or part.described:
            self._placings.append(Placing(part, fields, None, picture, _feature_id(each)))
        return bool(each.gid) and not self._is_swatch(part, terrain, fields, layer, each)

    def _blocked_by(self, kind: type | None) -> Array | None:
        """Where a tile's collision shapes go. A unit's would stay when it had walked off."""
        if kind and issubclass(kind, Unit | Npc):
            return None
        return self._ground.blocked_by_scenery if kind is Scenery else self._ground.blocked

    def _is_swatch(
        self,
        part: Part,
        terrain: Terrain,
        fields: dict[str, Any],
        layer: Layer,
        each: Object | None = None,
    ) -> bool:
        """Whether the engine draws something else in the place of a tile's picture."""
        if part.kind is Scenery and not fields.get("sprite"):
            tinted = layer.opacity < 1 or min(rgba(layer.tintcolor)) < 1
            if (
                tinted
                or (layer.parallaxx, layer.parallaxy) != (1, 1)
                or (each and (each.rotation or each.opacity < 1))
            ):
                lost = "scenery is drawn with no parallax, rotation, tint or opacity"
                self._problems.note(part.shape.at, f"{part.label}: {lost}")
        return terrain.is_seen or bool(part.kind and issubclass(part.kind, Scenery | Unit | Npc))


def _feature_id(each: Object) -> int:
    """0 takes the next that is free."""
    return each.id if each.id <= 4 * MOST_FEATURES else 0


def _cells_by_index(which: Array) -> list[Array]:
    """The (x, y) of the tiles that hold each index."""
    order = np.argsort(which.astype(np.uint16), axis=None, kind="stable")
    cells = np.stack(np.divmod(order, which.shape[1])[::-1], axis=1)
    return np.split(cells, np.cumsum(np.bincount(which.ravel()))[:-1])
