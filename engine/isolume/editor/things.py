"""Scenery, units, tile objects and features, all seen as frozen records for one set of tools."""

from dataclasses import field
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

import isolume as iso
from isolume.core import checks
from isolume.core.arrays import Array, Ids
from isolume.core.table import ColumnSpec, Table
from isolume.editor import units
from isolume.editor.units import Unit
from isolume.maps.actions import Box
from isolume.maps.feature import Turns
from isolume.maps.scenery import UNBOUNDED

Extent = Annotated[float, Meta(ge=0, le=UNBOUNDED)]


class Scenery(iso.Spot):
    """Something that stands still. Its footprint stops walking."""

    sprite: str | iso.Artwork = "oak"
    turns: Turns = 0
    animation: str = ""
    occludes: bool = False
    footprint: tuple[Extent, Extent] | None = None
    height: Extent | None = None
    z: Annotated[float, Meta(ge=-UNBOUNDED, le=UNBOUNDED)] | None = None
    columns: dict[str, Any] = field(default_factory=dict)
    """Its looks, and the `feature` that it goes with, where they differ from a new piece's."""


class TileObject(iso.Spot):
    """Ready-drawn art that is off the grid."""

    layer: int = 0
    tile: int = 0
    offset: tuple[float, float] = (0, 0)
    degrees: Annotated[float, Meta(ge=-1e9, le=1e9)] = 0


class Ref(NamedTuple):
    """A reference to a thing: where it is stored, its id there, and for a tile object its layer."""

    home: Literal["scenery", "unit", "feature", "piece"]
    id: int
    layer: int = 0


def read(world: iso.World, ref: Ref) -> iso.Feature:
    """Return a thing as a frozen record."""
    if ref.home == "feature":
        return world.features[ref.id]
    if ref.home == "scenery":
        return _read_scenery(world, ref.id)
    if ref.home == "unit":
        return units.read(world, ref.id)
    pieces = _pieces(world, ref)
    row: dict[str, Any] = {name: pieces[name][pieces.rows(ref.id)] for name in pieces.specs}
    looks = {name: row[name] for name in ("tile", "offset", "degrees")}
    floor = world.map.image_layers[ref.layer].floor
    return TileObject(row["position"], floor=floor, layer=ref.layer, **looks)


def exists(world: iso.World, ref: Ref) -> bool:
    """Return whether a thing is still in the world."""
    if ref.home == "feature":
        return ref.id in world.features
    if ref.home == "piece":
        return bool(_pieces(world, ref).lookup(ref.id) >= 0)
    return bool((world.units.alive if ref.home == "unit" else world.map.scenery.exists)(ref.id))


def add(world: iso.World, thing: iso.Feature) -> Ref:
    """Validate a thing, add it to the world, and return a reference to it."""
    validate(world, thing)
    if isinstance(thing, TileObject):
        layer = world.map.image_layers[thing.layer]
        id = int(layer.place(thing.tile, thing.at, thing.offset, thing.degrees)[0])
        return Ref("piece", id, thing.layer)
    if isinstance(thing, Scenery):
        known = thing.animation in world.art.sprite(thing.sprite).animations
        names = "turns", "footprint", "height", "z", "occludes", "floor"
        options = {name: getattr(thing, name) for name in names}
        options["animation"] = thing.animation if known else None
        id = int(world.map.scenery.add(thing.sprite, thing.at, **options))
        for name, value in thing.columns.items():
            getattr(world.map.scenery, name)[id] = value
        return Ref("scenery", id)
    if isinstance(thing, Unit):
        id = int(world.units.spawn(world.rules._find_kind(thing.kind), thing.at, floor=thing.floor))
        units.write(world, id, thing)
        return Ref("unit", id)
    return Ref("feature", world.add(thing))


def remove(world: iso.World, ref: Ref) -> None:
    """Remove a thing from the world."""
    homes: dict[str, Any] = {"feature": world, "unit": world.units, "scenery": world.map.scenery}
    (world.map.image_layers[ref.layer] if ref.home == "piece" else homes[ref.home]).remove(ref.id)


def change(world: iso.World, ref: Ref, thing: iso.Feature) -> Ref:
    """Make a thing match a record, and return its reference.

    Scenery, and a unit whose kind changes, are made anew, so the reference may be a new one.
    """
    old = read(world, ref)
    if thing == old:
        return ref
    validate(world, thing)
    if ref.home == "feature":
        world.replace(ref.id, thing)
    elif isinstance(thing, TileObject):  # it keeps its row, which sets its drawing order
        row = (pieces := _pieces(world, ref)).rows(ref.id)
        pieces["position"][row], pieces["offset"][row] = thing.at, thing.offset
        pieces["degrees"][row], pieces.version = thing.degrees, pieces.version + 1
    elif isinstance(thing, Unit) and isinstance(old, Unit) and thing.kind == old.kind:
        units.write(world, ref.id, thing)
    else:
        new = add(world, thing)
        remove(world, ref)
        return new
    return ref


def owner(world: iso.World, ref: Ref) -> Ref | None:
    """Return what to edit when a thing is picked: an NPC for its unit, or else the thing itself.

    Scenery that a flag action placed cannot be edited, and gives None.
    """
    if ref.home == "unit":
        source = int(world.units.source[ref.id])
        return Ref("feature", source) if source in world.features.of(iso.Npc) else ref
    placed = (ref.id in pieces.values() for pieces in world.flags._placed.values())
    return None if ref.home == "scenery" and any(placed) else ref


def feature_boxes(world: iso.World, floor: int | None = None) -> tuple[Ids, Array]:
    """Return the ids of a floor's features or of all, and (n, 4) of their boxes. It is cached."""

    def make() -> tuple[Array, Array]:
        every = world.features.of(iso.Feature).items()
        features = {id: each for id, each in every if floor in (None, each.floor)}
        boxes = np.reshape([each.box for each in features.values()], (-1, 4))
        return np.array(list(features), int), boxes

    found: tuple[Array, Array] = world.features._derived((feature_boxes, floor), make)
    return found


def within(world: iso.World, box: Box, floor: int = 0) -> list[Ref]:
    """Return all the editable things that lie wholly in a box on a floor."""
    ids, boxes = feature_boxes(world, floor)
    corners, ends = boxes[:, :2], boxes[:, 2:]
    inside = ((corners >= box[:2]) & (corners < box[2:]) & (ends <= box[2:])).all(axis=1)
    within_edges = box[:2], np.nextafter(box[2:], -np.inf)
    scenery, troops = (
        each.in_box(*within_edges, floor=floor).tolist()
        for each in (world.map.scenery, world.units)
    )
    standing = [Ref("scenery", id) for id in scenery] + [Ref("unit", id) for id in troops]
    features = [Ref("feature", id) for id in ids[inside].tolist()]
    pieces = tile_objects(world, *within_edges, floor)
    return [ref for ref in standing if owner(world, ref) == ref] + features + pieces


def tile_objects(world: iso.World, corner: ArrayLike, opposite: ArrayLike, floor: int) -> list[Ref]:
    """Return the tile objects in a box on a floor. Hidden layers and backdrops are left out."""
    corner, opposite = (np.clip(each, 0, world.map.size) for each in (corner, opposite))
    return [
        Ref("piece", id, number)
        for number, layer in enumerate(world.map.image_layers)
        if layer.floor == floor and layer.visible and layer.parallax == (1, 1) and not layer.endless
        for id in layer.in_box(corner, opposite).tolist()
    ]


def with_linked_features(world: iso.World, refs: list[Ref]) -> list[Ref]:
    """Return `refs`, and then the features that make a door or a lever of any scenery in it.

    Those are the switches and `ChangeScenery` actions that cover just the scenery's tile.
    """
    standing = (read(world, ref) for ref in refs if ref.home == "scenery")
    tiles = {(*map(int, each.center), 1, 1, each.floor) for each in standing}
    linked = world.features.of(iso.ChangeScenery) | world.features.of(iso.Switch)
    found = [Ref("feature", id) for id, each in linked.items() if (*each.area, each.floor) in tiles]
    return list(dict.fromkeys(refs + found))


def validate(world: iso.World, thing: iso.Feature) -> None:
    """Raise now any error that adding a thing would raise when it was half done."""
    world.map._check_place_of(thing)
    for point in getattr(thing, "route", ()):
        world.map._bounds.place(type(thing).__name__, point)
    if isinstance(thing, Unit | Scenery):
        for title, value in thing.columns.items():
            spec = checks.choice("column", title, columns_of(world, thing))
            values = checks.each(title, checks.numbers(title, value), spec.shape)
            spec.check(values, world.map._bounds)
    if isinstance(thing, TileObject):
        checks.integer("layer", thing.layer, 0, len(world.map.image_layers) - 1)
        checks.integer("tile", thing.tile, 0, len(world.art._tiles) - 1)


def columns_of(world: iso.World, thing: Unit | Scenery) -> dict[str, ColumnSpec[Any]]:
    """Return by title the columns that a thing's `columns` may have."""
    if isinstance(thing, Unit):
        return units.other_columns(world)
    return {name: spec for name, spec in world.map.scenery._table.specs.items() if spec.writable}


def _pieces(world: iso.World, ref: Ref) -> Table:
    return world.map.image_layers[ref.layer]._pieces


def _read_scenery(world: iso.World, id: int) -> Scenery:
    table = world.map.scenery._table
    row: dict[str, Any] = {name: table[name][table.rows(id)] for name in table.specs}
    sprite = world.art.sprite(shown := world.map.scenery.sprite_of(id))
    footprint = row["footprint"][:: -1 if row["turns"] % 2 else 1]
    height = next(h for h in (sprite.height, sprite.deck, UNBOUNDED) if h is not None)
    return Scenery(
        row["position"],
        floor=row["floor"],
        sprite=shown,
        turns=row["turns"],
        animation=next(n for n in sprite.animations if world.art._clip(sprite, n) == row["clip"]),
        occludes=row["occludes"],
        footprint=None if np.allclose(footprint, sprite.footprint) else footprint,
        height=None if np.isclose(row["height"], height) else row["height"],
        z=None if np.isnan(row["z"]) else row["z"],
        columns={
            name: row[name]
            for name, spec in table.specs.items()
            if spec.writable and np.any(row[name] != spec.default)
        },
    )
