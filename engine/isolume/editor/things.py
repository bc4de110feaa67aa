"""Scenery, units and features, all seen as frozen records, so that one set of tools edits them."""

import math
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta

import isolume as iso
from isolume.checks import Pair
from isolume.jit import Array
from isolume.maps.actions import Box
from isolume.maps.feature import Team, Turns, field_types
from isolume.maps.scenery import UNBOUNDED

Extent = Annotated[float, Meta(ge=0, le=UNBOUNDED)]


class Scenery(iso.Spot):
    """Something that stands still. Its footprint stops walking."""

    sprite: str | iso.Sprite = "oak"
    turns: Turns = 0
    animation: str = ""
    occludes: bool = False
    footprint: tuple[Extent, Extent] | None = None
    height: Extent | None = None
    z: Annotated[float, Meta(ge=-UNBOUNDED, le=UNBOUNDED)] | None = None


class Unit(iso.Spot):
    """One unit, which waits for the game's orders."""

    kind: str | iso.UnitKind = "soldier"
    team: Team = 0
    facing: Annotated[float, Meta(ge=0, le=360)] = 45
    hero: bool = False


class Ref(NamedTuple):
    home: Literal["scenery", "unit", "feature"]
    id: int


def read(world: iso.World, ref: Ref) -> iso.Feature:
    if ref.home == "feature":
        return world.features[ref.id]
    if ref.home == "scenery":
        return _read_scenery(world, ref.id)
    units = world.units
    return Unit(
        units.position[ref.id],
        kind=units.kinds[units.kind[ref.id]],
        team=units.team[ref.id],
        facing=round(math.degrees(units.heading[ref.id]) % 360, 3),
        hero=world.hero == ref.id,
    )


def exists(world: iso.World, ref: Ref) -> bool:
    if ref.home == "feature":
        return ref.id in world.features
    return bool((world.units.alive if ref.home == "unit" else world.map.scenery.exists)(ref.id))


def add(world: iso.World, thing: iso.Feature) -> Ref:
    if isinstance(thing, Scenery):
        known = thing.animation in world.art.sprite(thing.sprite).animations
        options = {name: getattr(thing, name) for name in ("turns", "footprint", "height", "z")}
        options |= {"occludes": thing.occludes, "animation": thing.animation if known else None}
        return Ref("scenery", int(world.map.scenery.add(thing.sprite, thing.at, **options)))
    if isinstance(thing, Unit):
        id = int(world.units.spawn(world.rules.find_kind(thing.kind), thing.at))
        _set_unit(world, id, thing)
        return Ref("unit", id)
    return Ref("feature", world.add(thing))


def remove(world: iso.World, ref: Ref) -> None:
    home = {"feature": world, "unit": world.units, "scenery": world.map.scenery}[ref.home]
    home.remove(ref.id)  # type: ignore[attr-defined]


def change(world: iso.World, ref: Ref, thing: iso.Feature) -> Ref:
    """Scenery, and a unit of another kind, are made anew, so the reference may change."""
    old = read(world, ref)
    if thing == old:
        return ref
    if ref.home == "feature":
        world.replace(ref.id, thing)
    elif isinstance(thing, Unit) and isinstance(old, Unit) and thing.kind == old.kind:
        _set_unit(world, ref.id, thing)
    else:
        new = add(world, thing)
        remove(world, ref)
        return new
    return ref


def owner(world: iso.World, ref: Ref) -> Ref | None:
    """An NPC stands for its unit. Scenery that a flag placed is not there to be edited."""
    if ref.home == "unit":
        source = int(world.units.source[ref.id])
        return Ref("feature", source) if source in world.features.of(iso.Npc) else ref
    placed = (ref.id in pieces.values() for pieces in world.flags.placed.values())
    return None if ref.home == "scenery" and any(placed) else ref


def feature_boxes(world: iso.World) -> tuple[Array, Array]:
    """Every feature's id, and its (left, top, right, bottom)."""

    def make() -> tuple[Array, Array]:
        features = world.features.of(iso.Feature)
        boxes = np.reshape([each.box for each in features.values()], (-1, 4))
        return np.array(list(features), int), boxes

    found: tuple[Array, Array] = world.features.derived(feature_boxes, make)
    return found


def within(world: iso.World, box: Box) -> list[Ref]:
    """All that lies wholly in a box."""
    ids, boxes = feature_boxes(world)
    corners, ends = boxes[:, :2], boxes[:, 2:]
    inside = ((corners >= box[:2]) & (corners < box[2:]) & (ends <= box[2:])).all(axis=1)
    within_edges = box[:2], np.nextafter(box[2:], -np.inf)
    scenery, units = (
        each.in_box(*within_edges).tolist() for each in (world.map.scenery, world.units)
    )
    standing = [Ref("scenery", id) for id in scenery] + [Ref("unit", id) for id in units]
    features = [Ref("feature", id) for id in ids[inside].tolist()]
    return [ref for ref in standing if owner(world, ref) == ref] + features


def shifted(thing: iso.Feature, by: Pair, along: Box = (0, 0, -1, -1)) -> iso.Feature:
    """Moved, with those of the places that it points to that lie in the box `along`."""

    def move(place: tuple[float, ...], always: bool = False) -> tuple[float, ...]:
        x, y, *size = place
        goes = always or (along[0] <= x <= along[2] and along[1] <= y <= along[3])
        return (x + by[0], y + by[1], *size) if goes else place

    changes: dict[str, Any] = {}
    for name, (hint, _) in field_types(type(thing)).items():  # type: ignore[arg-type]
        value = getattr(thing, name)
        if not value or (isinstance(thing, iso.Teleport) and thing.level and name == "to"):
            continue
        if hint in (iso.Point, iso.Area, iso.Point | None, iso.Area | None):
            changes[name] = move(value, name in ("at", "area"))
        elif hint == tuple[iso.Point, ...] or (isinstance(thing, iso.Marker) and name == "outline"):
            changes[name] = tuple(move(point, name == "outline") for point in value)
    return replace(thing, **changes)


def _set_unit(world: iso.World, id: int, unit: Unit) -> None:
    units = world.units
    units.position[id] = unit.at
    units.team[id], units.heading[id] = unit.team, math.radians(unit.facing)
    if unit.hero or world.hero == id:
        world.hero = id if unit.hero else None


def _read_scenery(world: iso.World, id: int) -> Scenery:
    table = world.map.scenery.table
    row: dict[str, Any] = {name: table[name][table.rows(id)] for name in table.names}
    sprite = world.art.sprite(shown := world.map.scenery.sprite_of(id))
    footprint = row["footprint"][:: -1 if row["turns"] % 2 else 1]
    height = next(h for h in (sprite.height, sprite.deck, UNBOUNDED) if h is not None)
    return Scenery(
        row["position"],
        sprite=shown,
        turns=row["turns"],
        animation=next(n for n in sprite.animations if world.art.clip(sprite, n) == row["clip"]),
        occludes=row["occludes"],
        footprint=None if np.allclose(footprint, sprite.footprint) else footprint,
        height=None if np.isclose(row["height"], height) else row["height"],
        z=None if np.isnan(row["z"]) else row["z"],
    )
