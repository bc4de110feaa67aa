"""What can be painted, and what can be placed."""

import math
from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any

import numpy as np
from msgspec import inspect

import isolume as iso
from isolume.core.checks import Pair
from isolume.core.layer import REGION, LayerSpec
from isolume.editor.storeys import ladder
from isolume.editor.things import Scenery
from isolume.formats.tiled.layers import COLLISION
from isolume.maps.feature import Flag
from isolume.sim.relocation import typed_fields


@dataclass
class Brush:
    """What painting one layer writes. It may write other layers too, as a wall does its texture."""

    title: str
    layer: str
    values: dict[str, Any]
    """The value that it paints on each layer, by name. A texture may be a built-in one's name."""
    blanks: dict[str, Any]
    """The value that erasing writes to each layer."""
    hollow: bool = False
    """Whether its rectangles are outlines."""
    floor: int | None = None
    """The one floor that has its layer, if that is an image layer."""


def floor_brush(world: iso.World) -> Brush:
    """Return the brush that lays an upper floor's tiles. Erasing clears all of their layers."""
    stores = [layer.store for layer in world.map.layers.values()]
    blanks = {store.spec.name: store.fill for store in stores} | {"ground": iso.NO_GROUND}
    return Brush("Floor", "ground", {"ground": "planks"}, blanks)


def is_ready_drawn(world: iso.World) -> bool:
    """Return whether image layers take the place of the ground, as in a Tiled map."""
    return bool(world.map.image_layers and (world.map.ground == iso.NO_GROUND).any())


def brushes_for(world: iso.World) -> dict[str, Brush]:
    """Return a brush for each of a world's saved layers and image layers, by the layer's name."""

    def plain(title: str, layer: str, value: object) -> Brush:
        return Brush(title, layer, {layer: value}, {layer: 0})

    bare = iso.NO_GROUND if is_ready_drawn(world) else "grass"
    wall = {"wall": 2.0, "wall_texture": "brick", "occluder": True}
    brushes = [
        Brush(
            "Ground", "ground", {"ground": "dirt", "rotation": 0}, {"ground": bare, "rotation": 0}
        ),
        plain("Height", "height", 1.0),
        plain("Fluid", "fluid", int(iso.Fluid.WATER)),
        Brush("Walls", "wall", wall, {"wall": 0, "occluder": False}, hollow=True),
        plain("Occluders", "occluder", True),
        plain("Navigation", "nav", int(iso.Nav.IMPASSABLE)),
        plain("Light", "light", -1.0),
        plain("Rotation", "rotation", 1),
        Brush("Cliffs", "cliff", {"cliff": "rock"}, {"cliff": "cliff"}),
        Brush("Speed", "speed", {"speed": 1.5}, {"speed": 1.0}),
    ]
    painted = {name for brush in brushes for name in brush.values}
    for spec in (layer.store.spec for layer in world.map.layers.values()):
        if spec.saved and spec.name not in painted:  # it gets a brush from its declaration
            blank, value = np.asarray(spec.default).item(), _first_value(spec, world)
            title = spec.title.replace("_", " ").capitalize()
            brushes.append(Brush(title, spec.name, {spec.name: value}, {spec.name: blank}))
    for number, layer in enumerate(world.map.image_layers):
        first_tile = min(len(world.art._tiles) - 1, 1)
        brushes.append(plain(layer.name or f"Images {number}", f"image {number}", first_tile))
        brushes[-1].floor = layer.floor
        if layer.name.lower() in COLLISION:
            brushes[-1].values["nav"], brushes[-1].blanks["nav"] = int(iso.Nav.IMPASSABLE), 0
    return {brush.layer: brush for brush in brushes}


def _first_value(spec: LayerSpec, world: iso.World) -> Any:
    """Return a value for a new brush that differs from the layer's default, if any can."""
    if spec.dtype.kind == "b":
        return not spec.default
    low, high = spec.limits(world.map._bounds)
    values = [spec.dtype.type(min(max(each, low), high)).item() for each in (1, 2, 0)]
    others = (each for each in (*values, low, high) if each != spec.default)
    return next(others, values[0])


class Prefab(iso.Spot, ABC):
    """Several things that are placed as one."""

    flag: Flag = 0

    @abstractmethod
    def parts(self, world: iso.World) -> list[iso.Feature]:
        """Return the things to add to a world in its place. They go on its floor."""

    @property
    def tile(self) -> tuple[int, int, int, int]:
        """The area (x, y, 1, 1) of the tile that it stands on."""
        return int(self.at[0]), int(self.at[1]), 1, 1


class Door(Prefab):
    """Takes the place of a wall, and is open while its region has this flag set."""

    def parts(self, world: iso.World) -> list[iso.Feature]:
        """Return the door, turned to fit its wall, and the flag action that opens it."""
        x, y, *_ = self.tile
        walls = world.map.floors[self.floor].wall[
            max(y - 1, 0) : y + 2, min(x, world.map.size[0] - 1)
        ]
        door = Scenery(self.at, sprite="door", turns=int((walls > 0).sum() > 1), occludes=True)
        return [door, iso.ChangeScenery(self.tile, flag=self.flag)]

    def unlinked_lever(self, world: iso.World) -> int | None:
        """Return the id of the nearest switch of its flag with no target, if one is close."""
        levers = {
            math.dist(each.center, self.at): id
            for id, each in world.features.of(iso.Switch).items()
            if each.flag == self.flag and each.target is None
        }
        return levers[nearest] if (nearest := min(levers, default=REGION)) < REGION else None


class Lever(Prefab):
    """Toggles this flag in its own region, and in that of the nearest door with the same flag."""

    def parts(self, world: iso.World) -> list[iso.Feature]:
        """Return the lever, the flag action that animates it, and its switch."""
        doors = {
            math.dist(each.center, self.at): each.area
            for each in world.features.of(iso.ChangeScenery).values()
            if each.flag == self.flag and not each.blocks
        }
        nearest = min(doors, default=math.inf)
        return [
            Scenery(self.at, sprite="lever"),
            iso.ChangeScenery(self.tile, flag=self.flag, animation="on", blocks=True),
            iso.Switch(
                self.tile, flag=self.flag, target=doors[nearest] if nearest < REGION else None
            ),
        ]


def template(kind: type[iso.Feature]) -> iso.Feature:
    """Return a feature of a kind with its defaults, and a minimal value in each required field."""
    hints = typed_fields(kind)
    required = {
        each.name: _first_of(*hints[each.name])
        for each in fields(kind)
        if each.default is MISSING and each.default_factory is MISSING
    }
    return kind(**required)


def _first_of(info: inspect.Type, objects: tuple[type, ...]) -> Any:
    if iso.Artwork in objects or iso.Sprite in objects:
        return iso.Sprite.load("barrel")
    return objects[0]() if objects else blank(info)


def blank(info: inspect.Type) -> Any:
    """Return a minimal value that is valid for a msgspec type."""
    if isinstance(info, inspect.IntType | inspect.FloatType):
        low, high = limits(info)
        return 1 if info.gt == 0 and high >= 1 else min(max(0, low), high)
    if isinstance(info, inspect.TupleType):
        return tuple(map(blank, info.item_types))
    if isinstance(info, inspect.LiteralType):
        return info.values[0]
    if isinstance(info, inspect.EnumType):
        return next(iter(info.cls)).value
    if isinstance(info, inspect.UnionType):
        return None if info.includes_none else blank(info.types[0])
    if isinstance(info, inspect.StrType):
        return "?" * (info.min_length or 0)
    if isinstance(info, inspect.CollectionType):
        return [blank(info.item_type)] * (info.min_length or 0)
    return False if isinstance(info, inspect.BoolType) else {}


def limits(info: inspect.IntType | inspect.FloatType) -> Pair:
    """Return the least and the greatest value of a msgspec number type, at most ±1e9 by default."""
    least = 1 if isinstance(info, inspect.IntType) else 0.001
    low = info.ge if info.gt is None else info.gt + least
    high = info.le if info.lt is None else info.lt - least
    return -1e9 if low is None else low, 1e9 if high is None else high


def standing_at(world: iso.World, thing: iso.Feature, point: Pair, snap: bool) -> iso.Feature:
    """Return a copy of a spot at a point or, with `snap`, centred on the tiles there."""
    place = np.floor(point) + 0.5 if snap else np.array(point)
    if snap and isinstance(thing, Scenery):
        place = world.site(thing.sprite, point, thing.turns)[0]
    x, y = np.clip(place, 0, world.map.size).tolist()
    if isinstance(thing, iso.Link):
        return ladder(world.map, replace(thing, at=(x, y), to=(x, y)))
    return replace(thing, at=(x, y))  # type: ignore[call-arg]
