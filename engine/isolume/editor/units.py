"""A unit as a frozen record, with all that a copy of it has to keep."""

import math
from dataclasses import field
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

import isolume as iso
from isolume import checks
from isolume.maps.feature import Team
from isolume.maps.table import OWN
from isolume.sim.units.kind import MOST_HEALTH


class Unit(iso.Spot):
    """One unit, which waits for the game's orders."""

    kind: str | iso.UnitKind = "soldier"
    team: Team = 0
    facing: Annotated[float, Meta(ge=0, le=360)] = 45
    hero: bool = False
    health: Annotated[float, Meta(ge=0, le=MOST_HEALTH)] | None = None
    columns: dict[str, Any] = field(default_factory=dict)
    """The game's own, where they differ from their defaults."""
    unusual: dict[str, float] = field(default_factory=dict)
    """What differs from its kind."""
    lamp: iso.Lamp | None = None
    effect: iso.Effect | None = None


def read(world: iso.World, id: int) -> Unit:
    units, table = world.units, world.units.table
    row, kind = table.rows(id), units.kinds[units.kind[id]]
    now: dict[str, Any] = {
        name: table[name][row] for name in (*_usual(kind), "health", "lamp", "effect")
    }
    own = {name: units[name][id] for name in _own_columns(world)}
    glows: dict[str, Any] = {
        n: units.attachments[now[n]] for n in ("lamp", "effect") if now[n] >= 0
    }
    return Unit(
        units.position[id],
        kind=kind,
        team=units.team[id],
        facing=round(math.degrees(units.heading[id]) % 360, 3),
        hero=world.hero == id,
        health=None if now["health"] == now["max_health"] else now["health"],
        columns={
            name: value
            for name, value in own.items()
            if not np.array_equal(value, table.default(OWN + name), equal_nan=True)
        },
        unusual={n: now[n] for n, each in _usual(kind).items() if now[n] != type(now[n])(each)},
        **glows,
    )


def write(world: iso.World, id: int, unit: Unit) -> None:
    units = world.units
    units.position[id] = unit.at
    units.team[id], units.heading[id] = unit.team, math.radians(unit.facing)
    if unit.hero or world.hero == id:
        world.hero = id if unit.hero else None
    dress(world, id, unit)


def dress(world: iso.World, id: int, unit: Unit) -> None:
    """Give a unit all but its kind, its place and its side."""
    units = world.units
    kind = units.kinds[units.kind[id]]
    for name, usual in _usual(kind).items():
        getattr(units, name)[id] = unit.unusual.get(name, usual)
    units.health[id] = units.max_health[id] if unit.health is None else unit.health
    for name in _own_columns(world):
        units[name][id] = unit.columns.get(name, units.table.default(OWN + name))
    units.detach(id)
    glows: list[Any] = [unit.lamp, unit.effect]
    for glow in filter(None, glows):
        units.attach(id, glow)


def vet_columns(world: iso.World, unit: Unit) -> None:
    for name, value in unit.columns.items():
        checks.choice("column of the game's own", name, dict.fromkeys(_own_columns(world)))
        usual = world.units.table.default(OWN + name)
        values = checks.each(name, checks.numbers(name, value), usual.shape)
        if usual.dtype.kind in "iu":
            limits = np.iinfo(usual.dtype)
            checks.within(f"{name} is out of range", values, limits.min, limits.max, True)


def _usual(kind: iso.UnitKind) -> dict[str, float]:
    return {"speed": kind.speed, "sight": kind.sight, "max_health": kind.health}


def _own_columns(world: iso.World) -> list[str]:
    return [name.removeprefix(OWN) for name in world.units.table.names if name.startswith(OWN)]
