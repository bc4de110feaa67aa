"""All that an edit can change besides tiles, kept so that undo gives back the very same ids."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

import isolume as iso
from isolume.core.arrays import Array
from isolume.core.state import restore, state_of
from isolume.core.table import Table
from isolume.formats.world.codec import Codec
from isolume.maps.scenery import Scenery
from isolume.maps.terrain import NO_DECK


@dataclass(frozen=True)
class TableRows:
    """Some rows of a table, and how long the table was."""

    used: int
    free: Array
    rows: Array
    columns: dict[str, Array]

    @staticmethod
    def of(table: Table) -> "TableRows":
        """Return a copy of all the rows of a table's saved columns."""
        names = "id", *table.names(lambda spec: spec.saved)
        columns = {name: table[name].copy() if table.uses(name) else table[name] for name in names}
        return TableRows(table.used, table._free.copy(), np.arange(table.used), columns)

    def diff(self, other: "TableRows") -> "TableRows":
        """Return the rows that `other` lacks or has other values in. Both must be whole tables."""
        shared, differs = min(self.used, other.used), np.ones(self.used, np.bool_)
        differs[:shared] = False
        for name, column in self.columns.items():
            # As bytes, since NaN is a value here.
            pair = column[:shared], other.columns[name][:shared]
            if not any(each.flags.writeable for each in pair):  # a lazy column that is not in use
                continue
            ours, theirs = (np.ascontiguousarray(each).view("u1") for each in pair)
            differs[np.flatnonzero(ours != theirs) // max(column[:1].nbytes, 1)] = True
        rows = np.flatnonzero(differs)
        return replace(self, rows=rows, columns={n: c[rows] for n, c in self.columns.items()})

    def applied_to(self, table: Table) -> "TableRows":
        """Return a whole copy of a table, with these rows put back in it."""
        columns = {}
        for name, values in self.columns.items():
            columns[name] = np.resize(table[name], (self.used, *values.shape[1:]))
            columns[name][self.rows] = values
        return replace(self, rows=np.arange(self.used), columns=columns)

    def load(self, table: Table) -> None:
        """Replace a table's contents with these rows, which must be a whole table."""
        table.load(vars(self) | {"defaults": {}})

    @property
    def living(self) -> Array:
        """The numbers of those of its rows that are in use."""
        rows: Array = self.rows[self.columns["id"] >= 0]
        return rows


class Settings(NamedTuple):
    """The small parts of a world's state, which every snapshot holds whole."""

    floors: int
    hour: float
    hero: int
    next_feature: int
    kinds: list[iso.UnitKind]
    attachments: list[iso.Lamp | iso.Effect]
    flags: bytes
    placed: dict[Any, Any]


@dataclass(frozen=True)
class Snapshot:
    """A level's state other than its tiles: all of it, or after `diff` just what changed."""

    scenery: TableRows
    units: TableRows
    pieces: list[TableRows]
    features: dict[int, iso.Feature | None]
    settings: Settings
    systems: bytes
    """The encoded state of movement and spawners, which placing an NPC or a spawner changes."""

    @staticmethod
    def of(world: iso.World) -> "Snapshot":
        """Return a whole snapshot of a level."""
        # First, as this tidies the routes that the table of units points into.
        systems = Codec(world.rules).encode([state_of(each) for each in _systems(world)])
        settings = Settings(
            len(world.map.floors),
            world.hour,
            world._hero_id,
            world.features._next_id,
            list(world.units.kinds),
            list(world._unit_store.attachments),
            world.flags._values.tobytes(),
            _copied(world.flags._placed),
        )
        tables = TableRows.of(world.map.scenery._table), TableRows.of(world.units._table)
        pieces = [TableRows.of(layer._pieces) for layer in world.map.image_layers]
        return Snapshot(*tables, pieces, dict(world.features._by_id), settings, systems)

    def diff(self, other: "Snapshot") -> "Snapshot":
        """Return just what is needed to come back to this snapshot from `other`."""
        features = {
            id: self.features.get(id)
            for id in self.features.keys() | other.features.keys()
            if self.features.get(id) is not other.features.get(id)
        }
        tables = self.scenery.diff(other.scenery), self.units.diff(other.units)
        pieces = list(map(TableRows.diff, self.pieces, other.pieces))
        return Snapshot(*tables, pieces, features, self.settings, self.systems)

    @property
    def holds_things(self) -> bool:
        """Whether it holds any feature, or any row of a table."""
        return bool(self.features) or any(
            len(t.rows) for t in (self.scenery, self.units, *self.pieces)
        )

    @contextmanager
    def restoring(self, world: iso.World) -> Iterator[None]:
        """Restore a level as the `with` block ends. The caller restores the tiles in the block.

        The order matters, because flag actions respond to tiles by placing scenery of their own.
        """
        scenery = self.scenery.applied_to(world.map.scenery._table)
        units, settings = self.units.applied_to(world.units._table), self.settings
        while len(world.map.floors) < settings.floors:
            world.map.add_floor()
        yield
        for id, feature in self.features.items():
            world._put(id, feature)
        flags = np.frombuffer(settings.flags, np.uint8).reshape(world.flags._values.shape)
        for y, x in np.argwhere(flags != world.flags._values).tolist():
            set_flags(world, (x, y), int(flags[y, x]))
        _load_scenery(world.map.scenery, scenery)
        for rows, layer in zip(self.pieces, world.map.image_layers, strict=True):
            if len(rows.rows) or rows.used != layer._pieces.used:
                rows.applied_to(layer._pieces).load(layer._pieces)
        while len(world.map.floors) > settings.floors:
            world.map._drop_floor()
        world._movement.note_map_edits()
        units.load(world.units._table)
        world._movement.planner.routes.in_use = np.zeros((0, 2))  # as `restore` expects
        states = Codec(world.rules).decode(self.systems)
        for system, state in zip(_systems(world), states, strict=True):
            restore(system, state)
        world.hour, world._hero_id = settings.hour, settings.hero
        world.features._next_id = settings.next_feature
        world._unit_store.kinds = list(settings.kinds)
        world._unit_store.attachments = list(settings.attachments)
        world.flags._placed = _copied(settings.placed)
        world._unit_store.buildings.settle_all()
        world._movement.restored()
        world._visibility.restored()


def set_flags(world: iso.World, region: tuple[int, int], byte: int) -> None:
    """Set a region's flags as the state that the level starts in, so that scripts get no event."""
    waiting = list(world.flags._changes)
    world.flags.set_byte(region, byte)
    world.flags._changes = waiting


def _systems(world: iso.World) -> tuple[object, ...]:
    return world._movement, world._spawners


def _copied(placed: dict[Any, Any]) -> dict[Any, Any]:
    return {region: dict(pieces) for region, pieces in placed.items()}


def _load_scenery(scenery: Scenery, wanted: TableRows) -> None:
    table, present = scenery._table, TableRows.of(scenery._table)
    going, coming = present.diff(wanted).living, wanted.diff(present).living
    bares_deck = (table["deck"][going] != NO_DECK).any()
    scenery._stamp(going, -1)
    wanted.load(table)
    scenery._stamp(coming, 1)
    if bares_deck:  # another deck may have shared those tiles
        scenery._stamp(np.flatnonzero((table["deck"] != NO_DECK) & (table["id"] >= 0)), 1)
