"""Taking units from one level to another."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Ids, Positions, Rows
from isolume.core.errors import Error
from isolume.core.schema import NONE
from isolume.maps.layers import Nav
from isolume.sim.entities.columns import GEAR_SLOTS, TELEPORTED
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import EventQueue
from isolume.sim.rules.spawn_system import SpawnSystem
from isolume.sim.rules.spawners import Npc
from isolume.sim.rules.trigger_system import TriggerSystem


class Endpoint(NamedTuple):
    """The parts of a level that take part when units leave it or arrive."""

    name: str
    store: UnitStore
    events: EventQueue
    triggers: TriggerSystem
    spawners: SpawnSystem


def transfer(
    source: Endpoint, rows: Rows, target: Endpoint, places: Positions, floors: Array
) -> Ids:
    """Move units to another level if both ends allow it, and return their ids there, or -1.

    They keep the columns that are declared `carried`, their gear, their attachments and their NPC's
    words.
    """
    old, new, arrived = source.store, target.store, np.full(len(rows), NONE)
    allowed = old.map._allows(
        old.table["position"][rows], old.table["floor"][rows], Nav.NO_TELEPORT
    )
    allowed &= new.map._allows(places, floors, Nav.NO_TELEPORT)
    leaving = old.table["id"][rows]
    worn = (old.table["gear"][rows] != NONE).any(axis=0)
    if len({*new.slots, *compress(old.slots, worn)}) > GEAR_SLOTS:
        raise Error(f"{target.name!r} has no room for the slots of their gear")
    source.triggers.leave_level(rows[allowed])
    allowed &= old.table.lookup(leaving) >= 0  # a trigger's script may have taken some away
    rows, places = rows[allowed], places[allowed]
    new_rows = copy_units(old, rows, new, places, floors[allowed])
    target.events.about("teleported", new.table, new_rows, leaving[allowed], level=source.name)
    sources = old.table["source"][rows]
    for id, row in zip(sources[sources > 0].tolist(), new_rows[sources > 0].tolist(), strict=True):
        if isinstance(npc := old.map._features.get(id), Npc):
            source.spawners.release(id)
            target.spawners.adopt(npc, row)
    old.remove(rows)
    arrived[allowed] = new.table["id"][new_rows]
    return arrived


def copy_units(
    old: UnitStore, rows: Rows, new: UnitStore, places: Positions, floors: Array
) -> Rows:
    """Add units like those of another level at (n, 2) places, with no orders."""
    for spec in old.table.specs.values():
        if spec.is_own:
            new.declare(spec)
    new_rows, kinds = np.empty_like(rows), old.table["kind"][rows]
    for kind in np.unique(kinds):
        same = kinds == kind
        new_rows[same] = new.spawn(
            old.kinds[kind], places[same], old.table["team"][rows[same]], floors[same]
        )
    for name in old.table.names(lambda spec: spec.carried):
        values = old.table[name][rows]
        if old.table.specs[name].refers_to == "clips":
            values = new.map._art._adopted_clips(values, old.map._art)
        new.table.write(name, new_rows, values)
    if new.buildings:  # one may have other art than its kind's, and so another footprint
        new.table["position"][new_rows] = places
        new.buildings.settle(new_rows)
    for slot, clips in zip(old.slots, old.table["gear"][rows].T, strict=False):
        new.equip(new_rows, slot, new.map._art._adopted_clips(clips, old.map._art))
    for numbers in old.table["lamp"][rows], old.table["effect"][rows]:
        for number in np.setdiff1d(numbers, NONE):
            new.attach(new.table, new_rows[numbers == number], old.attachments[number])
    new.table["jumped"][new_rows] = TELEPORTED
    return new_rows
