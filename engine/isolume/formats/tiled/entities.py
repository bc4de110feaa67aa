"""The features, scenery and units that tiles and objects stand for."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from isolume.art.artwork import Artwork, is_model_file
from isolume.art.sprite import Sprite
from isolume.core.arrays import Array, Ids, Positions
from isolume.core.errors import Error
from isolume.formats.bulk import Columns, features_from
from isolume.formats.tiled.classes import Scenery, Unit
from isolume.formats.tiled.elements import Element, ElementReader
from isolume.formats.tiled.members import ROUTE, members_of, names_an_object
from isolume.formats.tiled.outlines import Batch
from isolume.formats.tiled.shapes import Shape
from isolume.formats.tiled.tilesets import stretched
from isolume.maps.feature import Feature, Marker, Spot, Zone, field_types
from isolume.sim.rules.spawners import Npc
from isolume.sim.rules.triggers import Teleport
from isolume.sim.world import World

MAX_FEATURES = 1 << 18


class Picture(NamedTuple):
    """A tile's art, and the (x, y) from which it is drawn, one for each copy."""

    number: int
    origins: Array


class EntityBuilder:
    """Adds the features, scenery and units of a map's elements to a world."""

    def __init__(
        self,
        world: World,
        elements: ElementReader,
        source: Callable[[str], str | Path],
        with_units: bool,
    ) -> None:
        self._world, self._elements, self._with_units = world, elements, with_units
        self._source, self._sprite = source, cache(self._load)
        self._own_sprite = cache(self._tile_as_sprite)

    def _load(self, name: str, model_options: str, deck: float = 0) -> Artwork:
        if deck:
            return self._sprite(name, model_options)._with(deck=deck)
        return self._world.art.sprite(self._source(name), **json.loads(model_options))

    def fields(self, element: Element, kind: type[Feature], is_line: bool) -> dict[str, Any]:
        """Return the fields of `kind` for an element.

        If the kind has a route and no property gives one, a polyline or polygon does: the element
        starts at its first point, and the other points are the route.
        """
        target = (element.inherited | element.properties).get("to")
        fields = self._elements.take(element, kind)
        if "to" in fields and "to_floor" in members_of(kind) and names_an_object(target):
            fields.setdefault("to_floor", self._elements.find(target).floor)
        if is_model_file(fields.get("sprite")):
            self._elements.take_model_options(element)
        routes = [key for key, member in members_of(kind).items() if member.hint == ROUTE]
        if is_line and routes and routes[0] not in fields and not issubclass(kind, Zone):
            first, *fields[routes[0]] = element.shape.outline.tolist()
            element.shape = element.shape._replace(at=tuple(first))
        if issubclass(kind, Npc) and fields.get("route"):
            fields.setdefault("behaviour", "patrol")
        return fields

    def add(self, element: Element, fields: dict[str, Any], shape: Shape, id: int = 0) -> None:
        """Add the feature for an element. Properties that it has no field for go to a marker."""
        kind, world = cast(type[Feature], element.kind), self._world
        if kind is Marker:
            return self.add_marker(element, shape, id)
        fields, types = fields | {"name": element.name}, field_types(cast(Any, kind))
        if issubclass(kind, Spot | Zone):
            world.map._bounds.place("its middle", shape.at)
            zone = issubclass(kind, Zone)
            fields |= {"area": shape.area(world.map.size)} if zone else {"at": shape.at}
        if issubclass(kind, Teleport) and "to" not in fields:
            raise Error("it leads nowhere: give it a 'to', or a map's file as its 'level'")
        if isinstance(name := fields.get("sprite"), str) and Artwork in types["sprite"][1]:
            fields["sprite"] = self._sprite(name, element.model_options)
        if has_data := "data" in types:
            fields["data"] = element.properties
        try:
            feature = kind(**fields)
        except TypeError as error:  # a game's own kind may have fields with no default
            raise Error(str(error)) from None
        self._put(feature, id)
        if (element.properties and not has_data) or element.name.lower() == "start":
            self.add_marker(element, shape)

    def add_marker(self, element: Element, shape: Shape, id: int = 0) -> None:
        """Add a `Marker` with an element's name, class, outline and properties."""
        at = tuple(np.clip(shape.at, 0, self._world.map.size).tolist())
        outline = shape.outline.tolist() if len(shape.outline) > 1 else ()
        self.put_marker(
            Marker(
                at,
                name=element.name,
                floor=element.floor,
                type=element.class_,
                outline=outline,
                data=element.properties,
            ),
            id,
        )

    def markers(self, batch: Batch, floor: int) -> list[Feature]:
        """Return the markers for plain objects, made in bulk. `put_marker` adds each to the map."""
        objects, places, outlines = batch
        properties = self._elements.properties
        columns: Columns = {
            "name": [each.name for each in objects],
            "floor": [floor] * len(objects),
            "at": places.clip(0, self._world.map.size).tolist(),
            "type": [each.class_ for each in objects],
            "outline": outlines.tolist() if outlines.shape[1] > 1 else [()] * len(objects),
            "data": [
                properties(each) if each.class_ or each.properties else {} for each in objects
            ],
        }
        return features_from(Marker, columns)

    def put_marker(self, marker: Feature, id: int) -> None:
        """Add a marker under `id`, or under the next free id if that is 0 or taken."""
        self._world.features._put(self._free_id(id), marker)

    def _free_id(self, wanted: int) -> int:
        features = self._world.features
        return wanted if wanted and wanted not in features else features._next_id

    def _put(self, feature: Feature, id: int) -> None:
        world, id = self._world, self._free_id(id)
        if isinstance(feature, Npc) and not self._with_units:
            world.rules._find_kind(feature.kind)
            world.map._bounds.places("Npc", [feature.at, *feature.route])
            world.features._put(id, feature)
        else:
            world._put(id, feature)

    def spawn(self, unit: Unit, places: Positions) -> None:
        """Spawn a unit at each of (n, 2) places. An import without units only checks them."""
        world, kind = self._world, self._world.rules._find_kind(unit.kind)
        route = world.map._bounds.places("its route", unit.route)
        if self._with_units:
            ids = world.units.spawn(kind, places, unit.team, floor=unit.floor)
            for id, place in zip(ids, places, strict=True) if len(route) else ():
                world.units.patrol(id, [*route, place], floor=unit.floor)
            if unit.hero:
                world.hero = int(ids[0])

    def add_scenery(
        self, scenery: Scenery, places: Positions, picture: Picture | None, model_options: str
    ) -> Ids:
        """Add scenery at (n, 2) places. If it names no sprite, it shows the tile's own picture."""
        map, footprint = self._world.map, scenery.footprint
        if scenery.sprite:
            sprite = self._sprite(scenery.sprite, model_options, scenery.deck)
        elif picture:
            footprint = footprint or (1, 1)
            sides = footprint[:: -1 if scenery.turns % 2 else 1]
            sprite, shift = self._own_sprite(picture.number, sides, scenery.deck)
            places = np.clip(picture.origins + shift, 0, map.size)
        else:
            raise Error("it has no picture: give it a 'sprite'")
        return map.scenery.add(
            sprite,
            places,
            turns=scenery.turns,
            animation=scenery.animation or None,
            footprint=footprint,
            height=scenery.height or None,
            occludes=scenery.occludes,
            floor=scenery.floor,
        )

    def _tile_as_sprite(
        self, number: int, footprint: tuple[float, float], deck: float
    ) -> tuple[Sprite, Array]:
        """Return a sprite that looks as a tile did, and the (x, y) to its footprint's centre.

        The footprint is centred under the picture and reaches down to its bottom edge.
        """
        art, projection = self._world.art, self._world.map.projection
        tile, to_pixels = cast(Any, art._tiles[number]), projection._matrix()[:2, :2]
        sprite, matrix = art._sprite_of(tile), tile.matrix
        cells = sprite.cells
        if not matrix[0, 0]:
            cells, matrix = cells.swapaxes(2, 3), matrix[::-1]
        across, down = np.diag(matrix)
        if not (across and down):
            raise Error("its picture has no size")
        cells = cells[:, :, :: int(np.sign(down)), :: int(np.sign(across))]
        wide, scale = cells.shape[3], abs(across)
        tall = int(np.clip(round(cells.shape[2] * abs(down) / scale), 1, 8 * cells.shape[2]))
        cells = np.stack([stretched(frame, wide, tall) for frame in cells[0]])[None]
        half_depth = min(np.maximum(footprint, 1) @ to_pixels[:, 1] / 2, tall * scale / 2)
        pivot = wide / 2, tall - half_depth / scale
        standing = replace(
            sprite,
            cells=cells,
            pivot=pivot,
            tile_width=projection.tile_width / scale,
            deck=deck or None,
        )
        foot = tile.center + np.array([0, tall * scale / 2 - half_depth])
        return standing, foot @ np.linalg.inv(to_pixels)
