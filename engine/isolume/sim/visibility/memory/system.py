"""The one door to what a team knows: its map, its fog and the buildings that it remembers."""

from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, Positions, Rows
from isolume.core.errors import Error
from isolume.core.table import Table
from isolume.maps.map import Map
from isolume.sim.entities.store import UnitStore
from isolume.sim.teams import Teams
from isolume.sim.visibility.levels import MARGIN, Box, GroundLevels
from isolume.sim.visibility.masks import HIDDEN
from isolume.sim.visibility.memory.buildings import BuildingMemory, RememberedColumns
from isolume.sim.visibility.memory.ground import MapMemory
from isolume.sim.visibility.memory.map_copy import MapCopy, map_layout
from isolume.sim.visibility.solids import SolidsCache
from isolume.sim.visibility.system import VisibilitySystem


class Remembered(NamedTuple):
    """The buildings that are shown to a team as it last saw them."""

    table: Table
    """Copies of buildings, with their ids in the column `unit`."""
    unseen: Mask
    """For each row, whether it is shown. The others are free, or in sight."""
    unit_rows: Rows
    """The rows among the units of those that are shown. Each is free, or must not be shown."""


NOTHING = Remembered(Table("unit", RememberedColumns), np.zeros(0, np.bool_), np.zeros(0, np.int64))


class MemorySystem:
    """Keeps what watched teams last saw: buildings always, and under fog the map too."""

    _STATE = ("_memories",)

    def __init__(self, store: UnitStore, teams: Teams, sight: VisibilitySystem) -> None:
        self._map, self._store, self._teams, self._sight = store.map, store, teams, sight
        self._ground: MapMemory | None = None
        self._buildings: dict[int, BuildingMemory] = {}
        self._copies: dict[int, tuple[MapCopy, GroundLevels]] = {}
        self._hid_nothing: dict[int, object] = {}
        self._loaded: dict[str, Any] = {}

    @property
    def ground(self) -> MapMemory:
        """The memory of the map, which is made on first use."""
        self._ground = self._ground or MapMemory(self._map, self._sight)
        return self._ground

    def tick(self) -> None:
        """Bring each watched team's memory up to date with what it sees."""
        if not self._sight.explored:
            return
        teams = self._sight.watchers()
        if self._sight.mode == "fog":
            self.ground.tick(teams)
        elif self._ground and self._ground.layers:
            self.forget_map()
        if self._store.buildings or self._buildings:
            rows = np.sort(self._store.buildings.rows())
            for team in teams:
                (self._buildings.get(team) or self._add_buildings(team)).tick(rows)

    def forget_map(self) -> None:
        """Make every team know the map as it is now."""
        if self._ground:
            self._ground.forget()
            self._copies.clear()

    def tables(self) -> list[Table]:
        """Return each team's copies of the buildings that it remembers."""
        return [memory.table for memory in self._buildings.values()]

    def _add_buildings(self, team: int) -> BuildingMemory:
        self._buildings[team] = memory = BuildingMemory(self._store, self._teams, self._sight, team)
        self._store.carriers.append(memory.table)
        self._store.table.reserves = self._is_remembered
        return memory

    def _is_remembered(self, rows: Rows) -> Mask:
        return np.isin(rows, np.concatenate([x.unit_rows() for x in self._buildings.values()]))

    def buildings(self, team: int | None) -> Remembered:
        """Return the buildings that a team remembers. With None, there are none."""
        if team is None or not (memory := self._buildings.get(team)) or not memory.table.used:
            return NOTHING
        return Remembered(memory.table, *memory.unseen())

    def map_of(self, team: int | None) -> Map:
        """Return the map as a team knows it. Do not write to it.

        It is the map itself until something changes out of the team's sight, and then a copy.
        """
        ground = self._ground
        if team is None or not ground or team not in ground.layers or self._sight.mode != "fog":
            return self._map
        if team not in self._copies:
            ground.note_changes()
            if not np.count_nonzero(ground.outdated(team)):
                return self._map
            if self._hid_nothing.get(team) == ground.key(team) or not ground.hides_any(team):
                self._hid_nothing[team] = ground.key(team)
                return self._map
        if team not in self._copies or self._copies[team][0].layout != map_layout(self._map):
            map = Map(*self._map.size, self._map.projection, self._map._art)
            copy = MapCopy(ground, self._sight, team, map)
            self._copies[team] = copy, GroundLevels(map, SolidsCache(map))
        self._copies[team][0].update()
        return self._copies[team][0].map

    def levels(self, team: int, box: Box, floors: int, stride: int = 1) -> Array:
        """Return how the ground is shown to a team, on the map that `map_of` last gave.

        The result is as from `GroundLevels.in_fog`, in either mode of sight.
        """
        sight = self._sight
        if sight.mode == "rooms":
            return sight.room_levels(team, box, floors, stride)
        counts, explored = sight.counts(team), sight.explored_by(team)
        return self.ground_levels(team).in_fog(counts, explored, box, floors, stride)

    def ground_levels(self, team: int) -> GroundLevels:
        """Return what finds the walls and roofs of the map that `map_of` last gave."""
        return self._copies[team][1] if team in self._copies else self._sight.ground

    def heights(self, team: int | None, points: Positions, floor: int = 0) -> Array:
        """Return a floor's height at (n, 2) points as a team knows it, or NaN where it does not."""
        map = self.map_of(team)
        heights: Array = map._floors[floor].height_at(points)
        if team is None:
            return heights
        tiles = points.clip(0, np.subtract(map.size, 1)).astype(int)
        low = np.maximum(tiles.min(axis=0) - MARGIN, 0)
        box = *low.tolist(), *np.minimum(tiles.max(axis=0) + MARGIN + 1, map.size).tolist()
        x, y = (tiles - low).T
        return np.where(self.levels(team, box, floor + 1)[floor, y, x] > HIDDEN, heights, np.nan)

    def levels_key(self, team: int) -> object:
        """Return a value that changes whenever the result of `levels` would."""
        if self._sight.mode == "rooms":
            return self._sight.rooms_key(team)
        copy = self._copies.get(team)
        return self._sight.sight_key(team), copy and copy[1].solids.changes.version

    @property
    def _memories(self) -> dict[str, Any]:
        buildings = {team: each.dump() for team, each in sorted(self._buildings.items())}
        return {"buildings": buildings, "ground": self._ground.dump() if self._ground else {}}

    @_memories.setter
    def _memories(self, memories: dict[str, Any]) -> None:
        self._loaded = memories

    def restored(self) -> None:
        """Validate and take in the state that a file gave, once the map is as it was saved."""
        loaded, self._loaded = self._loaded, {}
        if any(part.keys() - self._sight.explored.keys() for part in loaded.values()):
            raise Error("it is damaged: a team that is not watched has a memory")
        for team, dump in loaded.get("buildings", {}).items():
            self._add_buildings(team).load(dump)
        for team, dump in loaded.get("ground", {}).items():
            self.ground.load(team, dump)
