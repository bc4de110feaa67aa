"""The two rules of sight: ground is shown by connected rooms, and units by line of sight."""

import itertools
import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array, Mask, Positions, Rows, floor_zeros
from isolume.core.errors import Error
from isolume.core.kernels import in_threads, parts_of
from isolume.core.layer import Versions, with_neighbours
from isolume.core.table import Table
from isolume.maps.feature import TEAMS
from isolume.maps.layers import TALLEST
from isolume.maps.map import Map
from isolume.maps.terrain import floors_at
from isolume.sim.entities.kind import EYE_HEIGHT
from isolume.sim.events import EventQueue
from isolume.sim.navigation.areas import Labels
from isolume.sim.teams import Teams, check_team
from isolume.sim.visibility.levels import Box, GroundLevels
from isolume.sim.visibility.masks import SeenColumns, changes_in_sight, explore
from isolume.sim.visibility.rays import GRAZE, trace_sight
from isolume.sim.visibility.solids import Solids, SolidsCache
from isolume.sim.visibility.viewers import FieldOfView, ViewerColumns

Mode = Literal["rooms", "fog"]
Watchers = tuple[FieldOfView, list[int]]
VIEWERS_TO_A_TICK = 4
"""How many units a team's sight is updated for, in the time that one unit is moved."""
RAY_COST = 3
"""Of one line of sight, as `parts_of` counts."""


class VisibilitySystem:
    """Computes what teams see. It is lazy, and recomputes only what has changed."""

    _STATE = "mode", "eyes", "explored"

    def __init__(
        self, map: Map, solids: SolidsCache, units: Table, teams: Teams, events: EventQueue
    ) -> None:
        self._map, self._units, self._teams, self._events = map, units, teams, events
        self.mode: Mode = "rooms"
        self.eyes: int | None = None
        self.explored: dict[int, Mask] = {}
        """A [floor, y, x] mask of the explored tiles, for each team that is watched."""
        self._solids, self.ground = solids, GroundLevels(map, solids)
        self._discovered: dict[int, Versions] = {}
        solids.before_change = self._forget
        self._viewers: dict[int, FieldOfView] = {}
        self._cast_in: Solids | None = None
        self._rooms: dict[int, tuple[object, tuple[Labels, Mask]]] = {}
        self._watchers: list[Watchers] = []
        """It is emptied when it has to be made again."""
        self._sharing, self._slots = b"", np.zeros(0)
        self._ticked: object = None

    def watch(self, team: int) -> None:
        """From now on, remember what a team explores and report what comes into its sight."""
        if (team := check_team(team)) not in self.explored:
            self.explored[team] = floor_zeros(len(self._map._floors), self._map.shape, np.bool_)
            # All that it sees now counts as new.
            self._viewers.pop(self._teams._shared_sight(team), None)
            self._watchers = []

    def _prepare_state(self) -> None:
        """Give what is explored the map's present number of floors."""
        floors = len(self._map._floors)
        for team, old in self.explored.items():
            if len(old) != floors:
                self.explored[team] = floor_zeros(floors, self._map.shape, np.bool_)
                self.explored[team][np.nonzero(old[:floors])] = True

    def restored(self) -> None:
        """Cast all sight again, as the table of units may now have fewer rows."""
        self._viewers, self._watchers = {}, []

    def explored_by(self, team: int) -> Mask | None:
        """Return [floor, y, x]: what a team has explored, if it is watched."""
        self._prepare_state()
        return self.explored.get(team)

    def discoveries(self, team: int) -> Versions:
        """Return the regions' versions, which rise as a team explores new tiles there."""
        if team not in self._discovered:
            self._discovered[team] = Versions(self._map.shape)
        return self._discovered[team]

    def watchers(self) -> list[int]:
        """Return the teams that are watched, in order."""
        return sorted(self.explored)

    def blind_to(self) -> Array:
        """Return for each team a bit mask of the teams whose units it knows only while in sight."""
        bits = np.zeros(TEAMS, np.int64)
        for team in self.explored:
            bits[team] = ~self._teams._shared_sight(team)
        return bits

    def remembers(self, team: int, rows: Rows) -> Mask:
        """Return whether each unit is a building that the team has seen."""
        table = self._units
        kept: Mask = (table["footprint"][rows, 0] > 0) & (table["seen_by"][rows] >> team & 1 > 0)
        return kept

    def tick(self) -> None:
        """Add to what watched teams have explored, and raise their "sighted" events."""
        if not self.explored:
            return
        table, solids = self._units, self._solids.for_sight()
        sharing = self._teams._sharing.tobytes()
        if self._sharing != sharing or self._cast_in is not solids or not self._watchers:
            self._sharing, self._watchers = sharing, self._group_watchers(solids)
        if self._ticked == (now := self._inputs()):
            return
        self._ticked, each = now, self._watchers
        parts = parts_of(len(each), len(each), len(table) // VIEWERS_TO_A_TICK)
        changes = in_threads(lambda part: self._look(each[part], solids), parts)
        seen_by = table["seen_by"]
        for team, rows in sorted(itertools.chain(*changes)):
            seen_by[rows] = bits = seen_by[rows] ^ 1 << team
            self._events.about("sighted", table, rows[bits >> team & 1 > 0], team=team)

    def _inputs(self) -> object:
        return self._units.version, self._solids.sight_version, self._teams._sharing.tobytes()

    def seen_by_now(self, team: int) -> Array:
        """Return the column `seen_by`, with a team's bit as the next `tick` would set it."""
        table, viewers = self._units, self._field_of_view(team)
        if team in self.explored and self._watchers and self._ticked == self._inputs():
            return table["seen_by"]
        field, bits, rows = viewers.field, table["seen_by"].copy(), viewers.scratch
        units = table.view(SeenColumns)
        count = changes_in_sight(units, field.tiles, field.counts, team, viewers.teams, rows)
        bits[rows[:count]] ^= 1 << team
        return bits

    def _group_watchers(self, solids: Solids) -> list[Watchers]:
        """Return each field of view that is in use, with the watched teams that share it."""
        self._prepare_state()
        self._slots, self._ticked = self._map._surface.relief().slots, None
        teams = dict[FieldOfView, list[int]]()
        for team in self.watchers():
            teams.setdefault(viewers := self._viewers_of(team, solids), []).append(team)
            # What an ally has seen all along may be new to it.
            viewers.field.touched[viewers.field.viewers > 0] = True
        return [*teams.items()]

    def _look(self, watchers: list[Watchers], solids: Solids) -> list[tuple[int, Rows]]:
        """Explore, and return for some teams the rows that have come into sight or left it."""
        table, changes = self._units, []
        for viewers, teams in watchers:
            viewers.update(table, solids)
            field, units, found = viewers.field, table.view(SeenColumns), viewers.scratch
            for team in teams:
                new = field.touched if team == teams[-1] else field.touched.copy()
                if explore(field.counts, new, self._slots, self.explored[team]):
                    self.discoveries(team).touch(new)
                    new[:] = False
                if count := changes_in_sight(
                    units, field.tiles, field.counts, team, viewers.teams, found
                ):
                    changes.append((team, found[:count].astype(np.int64)))
        return changes

    def _forget(self, solids: Solids, regions: Mask) -> None:
        for viewers in self._viewers.values() if solids is self._cast_in else ():
            viewers.forget(solids, regions)

    def counts(self, team: int) -> Array:
        """Return [floor, y, x]: over 0 on each tile that a team sees, and 0 on the others."""
        return self._field_of_view(team).field.counts

    def _field_of_view(self, team: int) -> FieldOfView:
        viewers = self._viewers_of(team, solids := self._solids.for_sight())
        viewers.update(self._units, solids)
        return viewers

    def _viewers_of(self, team: int, solids: Solids) -> FieldOfView:
        """Return a team's field of view, which may be out of date."""
        eyes = self._teams._shared_sight(team)
        if self._cast_in is not solids:  # a floor has been added or dropped
            self._cast_in, self._viewers = solids, {}
        if eyes not in self._viewers:
            in_use = {self._teams._shared_sight(each) for each in range(len(self._teams._sharing))}
            self._viewers = {key: old for key, old in self._viewers.items() if key in in_use}
            self._viewers[eyes] = FieldOfView(len(solids.top), self._map.shape, eyes)
            self._watchers = []
        return self._viewers[eyes]

    def sees(self, team: int, points: ArrayLike, floors: ArrayLike = 0) -> Mask:
        """Return whether a team sees the tile under each of (..., 2) points."""
        seen: Mask = self.counts(team)[self._map._bounds.node_index("points", points, floors)] > 0
        return seen

    def seen_by_others(self, team: int, points: Positions, floor: int) -> Mask:
        """Return whether any watched team that does not share its sight with `team` sees each."""
        seen = np.zeros(len(points), np.bool_)
        for other in self.explored:
            if not self._teams._sharing[other, team]:
                seen |= self.sees(other, points, floor)
        return seen

    def line_of_sight(self, points: ArrayLike, others: ArrayLike) -> Mask:
        """Return whether the ray between each pair of (x, y, z) or (x, y) is clear."""
        starts, ends = self._ends("points", points), self._ends("others", others)
        shape = max(starts.shape[:-1], ends.shape[:-1], key=lambda x: (len(x), math.prod(x)))
        starts, ends = (
            (
                x
                if x.shape[:-1] == shape
                else checks.each("points", x, (*shape, x.shape[-1])).copy()
            ).reshape(-1, x.shape[-1])
            for x in (starts, ends)
        )
        solids, clear = self._solids.for_sight(), np.empty(len(starts), np.bool_)
        in_threads(
            lambda x: trace_sight(solids, starts[x], ends[x], clear[x]),
            parts_of(len(clear), each=RAY_COST),
        )
        return clear.reshape(shape)[()]

    def _ends(self, name: str, points: ArrayLike) -> Array:
        given = checks.numbers(name, points)
        if given.shape[-1:] != (3,):
            return self._map._bounds.places(name, given)
        self._map._bounds.places(name, given[..., :2])
        if not (abs(given[..., 2]) <= 10 * TALLEST).all():
            raise Error(f"{name}: z runs from {-10 * TALLEST} to {10 * TALLEST}")
        # A point on a slope is raised onto its tile, whose flat top would otherwise bury it.
        flat, surface = given.astype(np.float64, "C").reshape(-1, 3), self._map._surface
        places, z = flat[:, :2].copy(), flat[:, 2].copy()
        floors = floors_at(surface.relief(), places, z)
        top = self._solids.for_sight().top[self._map._bounds.node_index(name, places, floors)]
        flat[:, 2] = np.where(z > surface.height_at(places, floors) - GRAZE, np.maximum(z, top), z)
        return flat.reshape(given.shape)

    def eye_points(self, points: ArrayLike, floor: int) -> Array:
        """Return (n, 3): the usual eye height, over the middle of the tile at each point."""
        _, y, x = index = self._map._bounds.node_index("points", points, floor)
        return np.column_stack([x + 0.5, y + 0.5, self._solids.for_sight().top[index] + EYE_HEIGHT])

    def _shown_rooms(self, team: int) -> tuple[Labels, Array]:
        solids = self._solids.for_sight()
        eyes = self._teams._shared_sight(team)
        rooms = self.ground.rooms
        key = self._units.version, rooms.changes.version, eyes
        if self._rooms.get(team, (None,))[0] != key:
            self._rooms[team] = key, rooms.shown(solids, self._units.view(ViewerColumns), eyes)
        return self._rooms[team][1]

    def rooms_key(self, team: int) -> object:
        """Return a value that changes whenever the result of `room_levels` would."""
        shown = np.flatnonzero(self._shown_rooms(team)[1])
        return team, self.ground.rooms.changes.version, shown.tobytes()

    def room_levels(self, team: int, box: Box, floors: int, stride: int = 1) -> Array:
        """Return what `GroundLevels.in_rooms` does for the rooms that are shown to a team."""
        return self.ground.in_rooms(*self._shown_rooms(team), box, floors, stride)

    def sight_key(self, team: int) -> object:
        """Return a value that changes whenever what a team sees may."""
        viewers = self._field_of_view(team)
        return team, viewers, viewers.version

    def regions_in_reach(self, team: int) -> Mask:
        """Return a [y, x] mask of regions outside which `in_sight` has no tile."""
        near = with_neighbours(self._field_of_view(team).field.viewers > 0)
        near |= self._map._surface.relief().slots[0] > 0
        return near

    def in_sight(self, team: int, regions: Mask) -> Mask:
        """Return [floor, y, x]: what a team sees now in some regions, with its walls and roofs."""
        counts = self.counts(team)
        tiles = floor_zeros(len(counts), self._map.shape, np.bool_)
        if regions.any():
            self.ground.mark_shown(tiles, regions & self.regions_in_reach(team), counts, None)
        return tiles
