"""The two rules of sight: ground is shown by connected rooms, and units by line of sight."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array, Mask, Positions, Rows
from isolume.core.layer import Changes, region_shape, with_neighbours
from isolume.core.table import Table
from isolume.maps.feature import TEAMS
from isolume.maps.map import Map
from isolume.sim.events import EventQueue
from isolume.sim.navigation.areas import Areas, Labels
from isolume.sim.teams import Teams, check_team
from isolume.sim.visibility import masks
from isolume.sim.visibility.shadowcasting import lines_are_clear
from isolume.sim.visibility.viewers import FieldOfView, ViewerColumns

Mode = Literal["rooms", "fog"]
Box = tuple[int, int, int, int]


class VisibilitySystem:
    """Computes what teams see. It is lazy, and recomputes only what has changed."""

    _STATE = "mode", "eyes", "explored"

    def __init__(self, map: Map, units: Table, teams: Teams, events: EventQueue) -> None:
        self._map, self._units, self._teams, self._events = map, units, teams, events
        self.mode: Mode = "rooms"
        self.eyes: int | None = None
        self.explored: dict[int, Mask] = {}
        """A [y, x] mask of the explored tiles, for each team that is watched."""
        self._changes = Changes(map.occluder.store, map._opaque_cover)
        layers = (np.zeros(map.shape, dtype) for dtype in ("?", "u1", "u1"))
        self._opacity = masks.Opacity(*layers, np.zeros(region_shape(map.shape), "?"))  # type: ignore[call-arg]
        self._areas = Areas(map.shape)
        self._viewers: dict[int, FieldOfView] = {}
        self._rooms: dict[int, tuple[object, Array]] = {}
        self._ticked: object = None

    def watch(self, team: int) -> None:
        """From now on, remember what a team explores and report what comes into its sight."""
        if check_team(team) not in self.explored:
            self.explored[team] = np.zeros(self._map.shape, np.bool_)
            self._viewers.pop(
                self._teams._shared_sight(team), None
            )  # so that all it sees counts as new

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
        table, fields = (
            self._units,
            {team: self._field_of_view(team).field for team in self.watchers()},
        )
        sharing = self._teams._sharing.tobytes()
        now = table.version, self._changes.version, len(fields)
        if self._ticked == (sharing, now):
            return
        regrouped = not isinstance(self._ticked, tuple) or self._ticked[0] != sharing
        self._ticked = sharing, now
        for team, field in fields.items():
            masks.explore(field.counts, field.touched | regrouped, self.explored[team])
            eyes = self._teams._shared_sight(team)
            rows = masks.newly_seen(table.view(masks.SeenColumns), field.counts, team, eyes)
            self._events.about("sighted", table, rows, team=team)
        for field in fields.values():
            field.touched[:] = False

    def opaque(self) -> Mask:
        """Return a [y, x] mask of the tiles that block sight, after updating the dirty regions."""
        if (changed := self._changes.take()) is not None:
            opacity, map = self._opacity, self._map
            for viewers in self._viewers.values():
                viewers.forget(opacity.opaque, opacity.has_opaque, changed)
            changed = with_neighbours(changed)  # their links may lead into it
            masks.update_opacity(
                map.occluder.store.live, map._opaque_cover.values, changed, opacity
            )
            self._areas.invalidate(changed)
        return self._opacity.opaque

    def counts(self, team: int) -> Array:
        """Return [y, x]: how many units see each tile, of those whose sight the team shares."""
        return self._field_of_view(team).field.counts

    def _field_of_view(self, team: int) -> FieldOfView:
        opaque, eyes = self.opaque(), self._teams._shared_sight(team)
        if eyes not in self._viewers:
            in_use = {self._teams._shared_sight(each) for each in range(len(self._teams._sharing))}
            self._viewers = {key: old for key, old in self._viewers.items() if key in in_use}
            self._viewers[eyes] = FieldOfView(self._map.shape, eyes)
        self._viewers[eyes].update(self._units, opaque, self._opacity.has_opaque)
        return self._viewers[eyes]

    def sees(self, team: int, points: ArrayLike) -> Mask:
        """Return whether a team sees the tile under each of (..., 2) points."""
        seen: Mask = self.counts(team)[self._map._bounds.tile_index("points", points)] > 0
        return seen

    def seen_by_others(self, team: int, points: Positions) -> Mask:
        """Return whether any watched team that does not share its sight with `team` sees each."""
        seen = np.zeros(len(points), np.bool_)
        for other in self.explored:
            if not self._teams._sharing[other, team]:
                seen |= self.sees(other, points)
        return seen

    def line_of_sight(self, points: ArrayLike, others: ArrayLike) -> Mask:
        """Return whether the line between each pair of points' tiles is clear, at any range."""
        bounds = self._map._bounds
        y, x = bounds.tile_index("points", points)
        to_y, to_x = bounds.tile_index("others", others)
        shape = x.shape if x.size >= to_x.size and x.ndim >= to_x.ndim else to_x.shape
        ends = np.stack(
            [checks.each("points", each, shape) for each in (x, y, to_x, to_y)], axis=-1
        )
        return lines_are_clear(self.opaque(), ends.reshape(-1, 4)).reshape(shape)[()]

    def _shown_rooms(self, team: int) -> tuple[Labels, Array]:
        self.opaque()
        labels, eyes = self._areas.labels(*self._opacity[1:3]), self._teams._shared_sight(team)
        key = self._units.version, self._changes.version, eyes
        if self._rooms.get(team, (None,))[0] != key:
            self._rooms[team] = key, masks.occupied(self._units.view(ViewerColumns), eyes, labels)
        return labels, self._rooms[team][1]

    def levels_key(self, team: int) -> object:
        """Return a cache key that changes whenever the result of `levels` would."""
        if self.mode == "fog":
            viewers = self._field_of_view(team)
            return team, id(viewers), viewers.version
        return team, self._changes.version, np.flatnonzero(self._shown_rooms(team)[1]).tobytes()

    def levels(self, team: int, mode: Mode, box: Box, stride: int = 1) -> Array:
        """Return uint8 [y, x] of HIDDEN, EXPLORED or SHOWN, for every `stride`th tile of a box."""
        left, top, right, bottom = box
        tiles = np.s_[top:bottom:stride, left:right:stride]
        if mode == "rooms":
            xs, ys = np.arange(left, right, stride), np.arange(top, bottom, stride)
            levels = masks.room_levels(*self._shown_rooms(team), xs, ys)
        else:
            levels = (self.counts(team)[tiles] > 0) * np.uint8(masks.SHOWN)
            if team in self.explored:
                np.maximum(
                    levels, self.explored[team][tiles] * np.uint8(masks.EXPLORED), out=levels
                )
        masks.show_walls(levels, np.ascontiguousarray(self.opaque()[tiles]))
        return levels
