"""Interest management: the work on a level's updates that is shared, and what each player gets."""

from typing import Any, NamedTuple, cast

import numpy as np

from isolume.core.arrays import Array, Mask, Positions, Rows
from isolume.core.layer import REGION, with_neighbours
from isolume.core.schema import OWN
from isolume.core.table import ROW_MASK, Table
from isolume.formats.world.packing import compress
from isolume.net.audience import Audience, TeamAudience
from isolume.net.events import EventBatch, public_events
from isolume.net.map_replicator import level_layout
from isolume.net.protocol import Snapshot, TableDelta, Update, Welcome, encode, pack
from isolume.net.tables import OWNER, Selection, TableReplicator, padded, seen_tables
from isolume.net.waypoints import WaypointReplicator
from isolume.sim.events import Event
from isolume.sim.rules.spawners import Npc
from isolume.sim.world import World

FLAG_BYTE = np.dtype([("x", "<u2"), ("y", "<u2"), ("byte", "u1"), ("watched", "u1")])


class InSight(NamedTuple):
    """The rows of a table that a team knows of."""

    mask: Mask
    rows: Rows
    regions: Array
    """The flat index of the region of each of `rows`."""
    is_building: Mask
    """For each of `rows`. A building is shown from any distance."""


class LevelReplicator:
    """The part of a level's updates that is computed once and shared by all its players."""

    def __init__(self, level: World) -> None:
        self.level, self.layout = level, level_layout(level)
        self.events: list[Event] = []
        self.tables = [TableReplicator(table) for table in seen_tables(level)]
        self.event_batch, self._tick = EventBatch([]), level._clock.ticks
        self.audiences: dict[int | None, Audience] = {}
        """By team under fog. Otherwise there is one, under None."""
        self.flags = b""
        """The flags' bytes at the last `refresh`. It stays the same object while they are equal."""
        self.remembered: dict[int, TableReplicator] = {}
        """For each team, the buildings that it remembers."""
        self._places: dict[str, tuple[Array, Array]] = {}
        self._sights: dict[tuple[str, int], tuple[Array, Array]] = {}
        self._in_sight: dict[tuple[str, int], InSight] = {}
        self.waypoints = WaypointReplicator(level)
        self._owned, self._owners = np.zeros(0, np.int64), np.zeros(0, np.int64)

    def audience(self, team: int) -> Audience:
        """Return the audience that a team's players are in, and make it if there is none."""
        level = self.level
        if (key := team if level.sight_mode == "fog" else None) not in self.audiences:
            self.audiences[key] = Audience(level) if key is None else TeamAudience(level, team)
        return self.audiences[key]

    def refresh(self, teams: set[int]) -> None:
        """Pack the level's events and tables for the next update, which these teams will get."""
        level = self.level
        ticks, self._tick = level._clock.ticks - self._tick, level._clock.ticks
        self.event_batch, self.events = EventBatch(public_events(self.events, level.features)), []
        if self.flags != (flags := level.flags._values.tobytes()):
            self.flags = flags
        self.audiences = {k: v for k, v in self.audiences.items() if k is None or k in teams}
        for audience in self.audiences.values():
            audience.refresh()
        self.tables[0].refresh(ticks, source=self._speakers(level.units._table))
        for sender in self.tables[1:]:
            sender.refresh(ticks)
        for team in teams:
            if (table := level._memory.buildings(team).table).used:
                if team not in self.remembered:
                    self.remembered[team] = TableReplicator(table)
                self.remembered[team].refresh(id=table["unit"], source=self._speakers(table))
        self._places.clear()
        self._sights.clear()
        self._in_sight.clear()
        units = level.units._table
        owned = np.flatnonzero((units[OWN + OWNER] != 0) & (units["id"] >= 0))
        self.waypoints.refresh(owned)
        self._owned = owned[np.argsort(units[OWN + OWNER][owned], kind="stable")]
        self._owners = units[OWN + OWNER][self._owned]

    def units_of(self, player: int) -> Rows:
        """Return the rows of a player's units, in ascending order."""
        first, end = self._owners.searchsorted((player, player + 1))
        return self._owned[first:end]

    def _speakers(self, table: Table) -> Array:
        """Return the column `source` with NPCs alone, as clients do not know of spawners."""
        return np.where(
            np.isin(table["source"], list(self.level.features.of(Npc))), table["source"], 0
        )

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

    def in_sight(self, table: Table, team: int) -> InSight:
        """Return the rows that a team knows of. They are cached until the next `refresh`."""
        if (noun := table.noun, team) not in self._in_sight:
            tiles, regions = self.places(noun, table["position"], table["floor"])
            own, seen = self.sight(noun, team, tiles, table["team"] if noun == "unit" else None)
            rows = np.flatnonzero(known := (own | seen) & (table["id"] >= 0))
            built = table["footprint"][rows, 0] > 0 if noun == "unit" else np.zeros(len(rows), bool)
            self._in_sight[noun, team] = InSight(known, rows, regions[rows], built)
        return self._in_sight[noun, team]


class ClientInterest:
    """What one player has been shown during one visit to a level."""

    def __init__(
        self, replicator: LevelReplicator, player: int, team: int, visit: int, reach: int
    ) -> None:
        self.replicator, self.team, self.visit = replicator, team, visit
        self.acknowledged = 0, 0
        self._player, self._reach, self._welcomed = player, reach, False
        self._flags = np.zeros_like(replicator.level.flags._values)
        self._flags_told: tuple[object, object] = None, None
        """The level's flags and `near` when the player was last up to date, to skip the check."""
        self.near = np.zeros(self._flags.shape, np.bool_)
        """[y, x]: the regions around the player's units, or where they last were."""
        self._unit_regions: set[int] = set()
        self._mine = np.zeros(0, np.int64)
        """The rows of the player's units at the last update."""
        self._known = {sender.table.noun: np.zeros(0, np.bool_) for sender in replicator.tables}
        self._known_rows = dict.fromkeys(self._known, self._mine)
        """The same as ascending rows, so that an update costs what it shows."""
        self._remembered = np.zeros(0, np.int64)
        """The rows of the buildings that the player has as they are remembered."""
        self._unseen = np.zeros(0, np.bool_)
        """The same, by the rows of the team's memory."""
        replicator.level.watch(team)
        self._audience = replicator.audience(team)

    def at(
        self, name: str, points: Positions, floors: Array, teams: Array | None
    ) -> tuple[Mask, Mask, Mask]:
        """Return whether each thing is near, on the player's side, and on a tile in sight."""
        tiles, regions = self.replicator.places(name, points, floors)
        return self.near.take(regions), *self.replicator.sight(name, self.team, tiles, teams)

    def is_told_of(self, x: int, y: int, flag: int) -> bool:
        """Return whether a region is near and, under fog, the state of its flag can be seen."""
        region = np.s_[y : y + 1, x : x + 1]
        bits = self._audience.flags_in_sight()[region] * self.near[region]
        return any(byte >> flag & 1 for byte in bits.ravel().tolist())

    def remembered_place(self, ids: Any) -> tuple[Positions, int] | None:
        """Return the place and floor of a building among ids that the team only remembers.

        In the mode "rooms", which keeps few secrets, it has to be one that has fallen.
        """
        level = self.replicator.level
        table, unseen, _ = level._memory.buildings(self.team)
        rows = np.flatnonzero(unseen & np.isin(table["unit"], ids))
        if level.sight_mode == "rooms":
            rows = rows[level.units._table.lookup(table["unit"][rows]) < 0]
        return (table["position"][rows[0]], int(table["floor"][rows[0]])) if len(rows) else None

    def knows(self, ids: Any) -> Mask:
        """Return whether each id is a living unit that the last update showed."""
        table = self.replicator.level.units._table
        known = np.append(padded(self._known["unit"], table.used), False)
        shown: Mask = known[table.lookup(ids)]
        return shown

    def snapshot(self) -> Snapshot:
        """Return the rows, flags and events for this player's next update."""
        replicator, was_near, tables = self.replicator, self.near, {}
        mine = replicator.units_of(self._player)
        self._follow(mine)
        for sender in replicator.tables:
            if sender.table.used and (rows := self._rows(sender, mine)):
                tables[sender.table.noun] = rows
        events = replicator.event_batch.pack_for(self._player, self)
        waypoints, self._mine = replicator.waypoints.pack_for(mine, self._mine), mine
        return Snapshot(tables, self._flag_bytes(was_near), *events, waypoints)

    def update(self, snapshot: Snapshot, hero: int, refusals: list[str]) -> bytes:
        """Return this player's next `Update`, encoded. The first one carries a `Welcome`."""
        level = self.replicator.level
        update = Update(
            level._clock.ticks,
            level.hour,
            hero,
            self._audience.changes,
            compress(encode(snapshot)),
            refusals,
        )
        update.acknowledged = self.acknowledged
        if not self._welcomed:
            self._welcomed, (terrain, update.changes) = True, self._audience.initial_state()
            explored = compress(
                np.packbits(cast(Mask, level._visibility.explored_by(self.team))).tobytes()
            )
            update.welcome = Welcome(
                self._player, self.team, self.visit, level.name, terrain, explored
            )
        return encode(update)

    def _rows(self, sender: TableReplicator, mine: Rows) -> TableDelta | None:
        """Return the changes to one table that this player may see, and note what is now known."""
        table, noun, renumber = sender.table, sender.table.noun, self._audience.renumber
        seen = self.replicator.in_sight(table, self.team)
        shown = seen.rows[self.near.take(seen.regions) | seen.is_building]
        self._known[noun] = known = padded(self._known[noun], table.used)
        if noun == "unit":
            known[self._remembered] = False  # one that is seen again is sent whole
            if len(unseen := mine[~seen.mask[mine]]):  # they may be on another team
                shown = np.union1d(shown, unseen)
        parts, before = [sender.select(shown, known)], self._known_rows[noun]
        known[before], known[shown] = False, True
        if noun == "unit" and self.team in self.replicator.remembered:
            parts += self._remembered_buildings(known)
            known[self._remembered], shown = True, np.union1d(shown, self._remembered)
        self._known_rows[noun] = shown
        return sender.delta(before[~known[before]], renumber, *parts)

    def _remembered_buildings(self, shown: Mask) -> list[Selection]:
        """Return the changes to the remembered buildings that are not among those `shown`."""
        table, unseen, self._remembered = self.replicator.level._memory.buildings(self.team)
        known, self._unseen = self._unseen, unseen & ~shown[table["unit"] & ROW_MASK]
        sender = self.replicator.remembered[self.team]
        part = sender.select(np.flatnonzero(self._unseen), padded(known, table.used))
        return [part] * bool(len(part.attributes) + len(part.poses))

    def _follow(self, mine: Rows) -> None:
        """Update `near` to the regions within reach of the player's units."""
        table = self.replicator.level.units._table
        regions = self.replicator.places("unit", table["position"], table["floor"])[1]
        unit_regions = set(regions.take(mine).tolist())
        if unit_regions and unit_regions != self._unit_regions:
            self._unit_regions, self.near = unit_regions, np.zeros_like(self.near)
            self.near.flat[list(unit_regions)] = True
            for _ in range(min(-(-self._reach // REGION), max(self.near.shape))):
                self.near = with_neighbours(self.near)
        elif not self._unit_regions:  # one who has never had a unit here watches the whole map
            self.near = np.ones_like(self.near)

    def _flag_bytes(self, was_near: Mask) -> bytes:
        """Return the packed flags of the nearby regions that have changed since they were sent."""
        flags, (told, near) = self.replicator.flags, self._flags_told
        if flags is told and self.near is near:
            return b""
        if not (news := (self.replicator.level.flags._values ^ self._flags) * self.near).any():
            self._flags_told = flags, self.near
            return b""
        if not (news := news & self._audience.flags_in_sight()).any():
            return b""
        self._flags ^= news
        y, x = np.nonzero(news)
        records = np.empty(len(x), FLAG_BYTE)
        records["x"], records["y"], records["watched"] = x, y, was_near[y, x]
        records["byte"] = self._flags[y, x]
        return pack(records)
