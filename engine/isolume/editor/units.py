"""A unit as a frozen record, with all that a copy of it has to keep."""

import math
from dataclasses import field
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

import isolume as iso
from isolume.core.arrays import Array
from isolume.core.table import ColumnSpec
from isolume.maps.feature import Team
from isolume.sim.entities.kind import MAX_HEALTH

WITH_A_FIELD = "position", "floor", "heading", "team", "health"


class Unit(iso.Spot):
    """One unit, which waits for the game's orders."""

    kind: str | iso.UnitKind = "soldier"
    team: Team = 0
    facing: Annotated[float, Meta(ge=0, le=360)] = 45
    hero: bool = False
    health: Annotated[float, Meta(ge=0, le=MAX_HEALTH)] | None = None
    columns: dict[str, Any] = field(default_factory=dict)
    """The values of other columns, the game's own too, that differ from a new unit's."""
    lamp: iso.Lamp | None = None
    effect: iso.Effect | None = None


def read(world: iso.World, id: int) -> Unit:
    """Return a unit as a frozen record."""
    units, table = world.units, world.units._table
    row, kind = table.rows(id), units.kinds[units.kind[id]]
    now: dict[str, Any] = {name: table[name][row] for name in table.specs}
    attachments = world._unit_store.attachments
    carried: dict[str, Any] = {n: attachments[now[n]] for n in ("lamp", "effect") if now[n] >= 0}
    return Unit(
        units.position[id],
        floor=units.floor[id],
        kind=kind,
        team=units.team[id],
        facing=round(math.degrees(units.heading[id]) % 360, 3),
        hero=world.hero == id,
        health=None if now["health"] == now["max_health"] else now["health"],
        columns={
            title: now[spec.name]
            for title, spec in other_columns(world).items()
            if not np.array_equal(now[spec.name], usual_value(spec, kind), equal_nan=True)
        },
        **carried,
    )


def write(world: iso.World, id: int, unit: Unit) -> None:
    """Make a unit match a record in everything but its kind."""
    units = world.units
    units.position[id], units.floor[id] = unit.at, unit.floor
    units.team[id], units.heading[id] = unit.team, math.radians(unit.facing)
    if unit.hero or world.hero == id:
        world.hero = id if unit.hero else None
    write_attributes(world, id, unit)


def write_attributes(world: iso.World, id: int, unit: Unit) -> None:
    """Give a unit a record's health, other columns, lamp and effect."""
    units = world.units
    kind = units.kinds[units.kind[id]]
    for title, spec in other_columns(world).items():
        column = units[title] if spec.is_own else getattr(units, title)
        column[id] = unit.columns.get(title, usual_value(spec, kind))
    units.health[id] = units.max_health[id] if unit.health is None else unit.health
    units.detach(id)
    glows: list[Any] = [unit.lamp, unit.effect]
    for glow in filter(None, glows):
        units.attach(id, glow)


def other_columns(world: iso.World) -> dict[str, ColumnSpec[Any]]:
    """Return the writable, saved columns by title, except those that `Unit` has fields for."""
    specs = sorted(world._unit_store.table.specs.values(), key=lambda x: (not x.is_own, x.lazy))
    return {x.title: x for x in specs if x.writable and x.saved and x.name not in WITH_A_FIELD}


def usual_value(spec: ColumnSpec[Any], kind: iso.UnitKind | None) -> Array:
    """Return what a new unit of a kind, or new scenery, has in a column."""
    value = getattr(kind, spec.from_kind) if spec.from_kind else spec.default
    return np.full(spec.shape, value, spec.dtype)
