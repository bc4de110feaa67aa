"""Interest management: the work on a level's updates that is shared, and what each player gets."""

from typing import Any, cast

import numpy as np

from isolume.core.arrays import Array, Mask, Positions
from isolume.core.layer import REGION, with_neighbours
from isolume.core.schema import OWN
from isolume.formats.world.packing import compress
from isolume.net.events import EventBatch, public_events
from isolume.net.map_replicator import MapReplicator, initial_state, level_layout
from isolume.net.protocol import Snapshot, TableDelta, Update, Welcome, as_matrix, encode, pack
from isolume.net.tables import OWNER, TableReplicator, padded, seen_tables
from isolume.sim.events import Event
from isolume.sim.rules.spawners import Npc
from isolume.sim.world import World

FLAG_BYTE = np.dtype([("x", "<u2"), ("y", "<u2"), ("byte", "u1"), ("watched", "u1")])


class LevelReplicator:
    """The part of a level's updates that is computed once and shared by all its players."""

    def __init__(self, level: World) -> None:
        self.level, self.layout = level, level_layout(level)
        self.events: list[Event] = []
        self.tables = [TableReplicator(table) for table in seen_tables(level)]
        self.event_batch, self.changes = EventBatch([]), b""
        self._map, self._tick = MapReplicator(level), level._clock.ticks
        self._initial_state: tuple[bytes, bytes] | None = None
        self._places: dict[str, tuple[Array, Array]] = {}
        self._sights: dict[tuple[str, int], tuple[Array, Array]] = {}

    def refresh(self) -> None:
        """Pack the level's events, map changes and tables for the next update."""
        level = self.level
        ticks, self._tick = level._clock.ticks - self._tick, level._clock.ticks
        self.event_batch, self.events = EventBatch(public_events(self.events, level.features)), []
        self.changes = self._map.take()
        if self.changes:
            self._initial_state = None
        sources = level.units._table["source"]
        speakers = np.where(np.isin(sources, list(level.features.of(Npc))), sources, 0)
        self.tables[0].refresh(ticks, source=speakers)
        for sender in self.tables[1:]:
            sender.refresh(ticks)
        self._places.clear()
        self._sights.clear()

    def initial_state(self) -> tuple[bytes, bytes]:
        """Return the level's terrain and map changes for a joining player. They are cached."""
        self._initial_state = self._initial_state or initial_state(self.level)
        return self._initial_state

    def places(self, name: str, points: Positions, floors: Array) -> tuple[Array, Array]:
        """Return the flat index of the tile and of the region under each of (n, 2) points.

        The result is cached under `name` until the next `refresh`.
        """
        if name not in self._places:
            map = self.level.map
            x, y = (points[:, n].astype(np.intp).clip(0, map.size[n] - 1) for n in range(2))
            regions = y // REGION * map._flags._values.shape[1] + x // REGION
            self._places[name] = (
                (floors.astype(np.intp) * map.size[1] + y) * map.size[0] + x,
                regions,
            )
        return self._places[name]

    def sight(self, name: str, team: int, tiles: Array, teams: Array | None) -> tuple[Mask, Mask]:
        """Return for each thing whether the team shares its sight, and whether it sees its tile."""
        if (name, team) not in self._sights:
            seen = self.level._visibility.counts(team).take(tiles) > 0
            sharing = self.level.teams._sharing[team]
            own = np.zeros_like(seen) if teams is None else sharing.take(teams)
            self._sights[name, team] = own, seen
        return self._sights[name, team]


class ClientInterest:
    """What one player has been shown during one visit to a level."""

    def __init__(
        self, replicator: LevelReplicator, player: int, team: int, visit: int, reach: int
    ) -> None:
        self.replicator, self.team, self.visit = replicator, team, visit
        self.acknowledged = 0, 0
        self._player, self._reach, self._welcomed = player, reach, False
        self._flags = np.zeros_like(replicator.level.flags._values)
        self.near = np.zeros(self._flags.shape, np.bool_)
        """[y, x]: the regions around the player's units, or where they last were."""
        self._unit_regions: set[int] = set()
        self._known = {sender.table.noun: np.zeros(0, np.bool_) for sender in replicator.tables}
        self._held = self._remembered = np.zeros(0, np.int64)
        """Rows of buildings: those on the player's side, and those remembered out of sight."""
        replicator.level.watch(team)

    def at(
        self, name: str, points: Positions, floors: Array, teams: Array | None
    ) -> tuple[Mask, Mask, Mask]:
        """Return whether each thing is near, on the player's side, and on a tile in sight."""
        tiles, regions = self.replicator.places(name, points, floors)
        return self.near.take(regions), *self.replicator.sight(name, self.team, tiles, teams)

    def knows(self, ids: Any) -> Mask:
        """Return whether each id is a living unit that the last update showed."""
        table = self.replicator.level.units._table
        known = np.append(padded(self._known["unit"], table.used), False)
        shown: Mask = known[table.lookup(ids)]
        return shown

    def update(self, hero: int, refusals: list[str]) -> bytes:
        """Return this player's next `Update`, encoded. The first one carries a `Welcome`."""
        replicator, level, was_near, tables = self.replicator, self.replicator.level, self.near, {}
        mine = level.units._table[OWN + OWNER] == self._player
        self._follow(mine)
        for sender in replicator.tables:
            if sender.table.used:
                tables[sender.table.noun] = self._rows(sender, mine)
        snapshot = Snapshot(
            tables, self._flag_bytes(was_near), *replicator.event_batch.pack_for(self._player, self)
        )
        update = Update(
            level._clock.ticks,
            level.hour,
            hero,
            replicator.changes,
            compress(encode(snapshot)),
            refusals,
        )
        update.acknowledged = self.acknowledged
        if not self._welcomed:
            self._welcomed, (terrain, update.changes) = True, replicator.initial_state()
            explored = compress(
                np.packbits(cast(Mask, level._visibility.explored_by(self.team))).tobytes()
            )
            update.welcome = Welcome(
                self._player, self.team, self.visit, level.name, terrain, explored
            )
        return encode(update)

    def _rows(self, sender: TableReplicator, mine: Mask) -> TableDelta:
        """Return the changes to one table that this player may see, and note what is now known."""
        table, noun = sender.table, sender.table.noun
        teams = table["team"] if noun in ("unit", "projectile") else None
        near, own, seen = self.at(noun, table["position"], table["floor"], teams)
        shown, known = near & (own | seen), padded(self._known[noun], table.used)
        if noun != "unit":
            self._known[noun] = shown = shown & (table["id"] >= 0)
            return sender.rows(shown, known, known & ~shown)
        shown = (shown | mine) & (table["id"] >= 0)
        return self._unit_rows(sender, shown, known, own, seen, mine)

    def _unit_rows(
        self, sender: TableReplicator, shown: Mask, known: Mask, own: Mask, seen: Mask, mine: Mask
    ) -> TableDelta:
        """Add buildings to the `shown` units. They are sent from any distance, and remembered."""
        level = self.replicator.level
        built = level._unit_store.buildings.rows()
        shown[built] |= own[built] | seen[built]
        unseen = built[~shown[built] & level._visibility.remembers(self.team, built)]
        shown[unseen] = True
        gone, self._known["unit"] = known & ~shown, shown.copy()
        remembered = unseen[known[unseen] & ~sender.replaced[unseen]]
        remembered = np.setdiff1d(remembered, self._held)  # the old owner is told of its loss
        self._held = built[own[built] | mine[built]]
        # Send nothing about a remembered building, and all of it when it is seen again.
        shown[remembered] = known[self._remembered] = False
        self._remembered = remembered
        return sender.rows(shown, known, gone)

    def _follow(self, mine: Mask) -> None:
        """Update `near` to the regions within reach of the player's units."""
        table = self.replicator.level.units._table
        regions = self.replicator.places("unit", table["position"], table["floor"])[1]
        unit_regions = set(regions.compress(mine & (table["id"] >= 0)).tolist())
        if unit_regions and unit_regions != self._unit_regions:
            self._unit_regions, self.near = unit_regions, np.zeros_like(self.near)
            self.near.flat[list(unit_regions)] = True
            for _ in range(min(-(-self._reach // REGION), max(self.near.shape))):
                self.near = with_neighbours(self.near)
        elif (
            not self._unit_regions
        ):  # a player who has never had a unit here spectates the whole map
            self.near = np.ones_like(self.near)

    def _flag_bytes(self, was_near: Mask) -> bytes:
        """Return the packed flags of the nearby regions that have changed since they were sent."""
        values = self.replicator.level.flags._values
        y, x = np.nonzero(self.near & (values != self._flags))
        if not len(x):
            return b""
        records = np.empty(len(x), FLAG_BYTE)
        records["x"], records["y"], records["watched"] = x, y, was_near[y, x]
        records["byte"] = self._flags[y, x] = values[y, x]
        return pack(as_matrix(records))
