"""A game's questions about getting from place to place. `World` documents each of them."""

import math

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import FloatGrid, Mask, Positions
from isolume.core.errors import Error
from isolume.core.table import Table
from isolume.sim.entities.kind import UnitKind
from isolume.sim.movement.obstacles import places_on_grid
from isolume.sim.navigation.grid import SIZES, Place
from isolume.sim.navigation.passability import is_flier
from isolume.sim.navigation.pathfinder import Pathfinder, Traveller
from isolume.sim.teams import check_team

_WALKER = UnitKind()


class PathQueries:
    """Checks the arguments of those questions, and puts them to a `Pathfinder`."""

    def __init__(self, pathfinder: Pathfinder, units: Table) -> None:
        self._pathfinder, self._units, self._map = pathfinder, units, pathfinder.passability.map

    def walkable(self, kind: UnitKind, team: int, floor: int) -> Mask:
        """Return [y, x]: the tiles of a floor that bear a kind."""
        way = checks.instance("kind", kind, UnitKind)._movement_class // SIZES
        floor, barred = self._map._bounds.floor("floor", floor), self._pathfinder.grids.access()
        tiles = self._pathfinder.passability.passability()
        walkable: Mask = tiles.passable[floor] & way != 0
        if barred[check_team(team)]:
            walkable &= tiles.gates[floor] & barred[team] == 0
        if len(self._map._floors) > 1:
            y, x = np.nonzero(walkable)
            clearance = self._map._surface.upper_tiles("clearance", floor, y, x)
            walkable[y, x] = clearance > kind._locomotor.headroom
        return walkable

    def find_path(
        self,
        ends: tuple[ArrayLike, ArrayLike],
        floors: tuple[int | None, int | None],
        smooth: bool,
        kind: UnitKind | None,
        team: int,
        avoid_units: bool,
    ) -> Positions | None:
        """Return the quickest path between two places, with floors if either is given one."""
        kind = _WALKER if kind is None else checks.instance("kind", kind, UnitKind)
        start, who = self._start(ends[0], floors[0], kind, team, avoid_units)
        floor = floors[0] if floors[1] is None else self._map._bounds.floor("goal_floor", floors[1])
        goal = self._pathfinder.node_place(
            self._map._bounds.place("goal", ends[1]), int(floor or 0), who
        )
        smooth = checks.boolean("smooth", smooth) and not kind.directions
        if (path := self._pathfinder.path(start, goal, who, smooth)) is None:
            return None
        return (
            path[:, :2].copy()
            if floors == (None, None)
            else self._pathfinder.to_middle_floors(path, who)
        )

    def travel_time(
        self,
        start: ArrayLike,
        floor: int | None,
        limit: float,
        kind: UnitKind | None,
        team: int,
        avoid_units: bool,
    ) -> FloatGrid:
        """Return the seconds to each tile: of floor 0, or of all floors if `floor` is given."""
        kind = _WALKER if kind is None else checks.instance("kind", kind, UnitKind)
        if not (isinstance(limit, float) and limit == math.inf):
            limit = checks.number("limit", limit, 0)
        if kind.speed_in != "tiles":
            raise Error("travel_time needs a kind whose speed is in tiles, and not in pixels")
        first, who = self._start(start, floor, kind, team, avoid_units)
        times = self._pathfinder.travel_time(first, who, kind.speed, limit, floor is not None)
        return times[0] if floor is None else times

    def _start(
        self, start: ArrayLike, floor: int | None, kind: UnitKind, team: int, avoid_units: bool
    ) -> tuple[Place, Traveller]:
        point = self._map._bounds.place("start", start)
        floor = 0 if floor is None else self._map._bounds.floor("floor", floor)
        locomotor, bodies = self._pathfinder.grids.for_team(kind._locomotor, check_team(team)), None
        if checks.boolean("avoid_units", avoid_units):
            table = self._units
            rows = np.flatnonzero((table["id"] >= 0) & (table["footprint"][:, 0] == 0))
            rows = rows[is_flier(table["movement_class"][rows]) == kind.flies]
            elsewhere = (np.floor(table["position"][rows]) != np.floor(point)).any(axis=1)
            rows = rows[elsewhere | (table["floor"][rows] != floor)]
            bodies = places_on_grid(table, rows, 0), table["radius"][rows]
        who = Traveller(locomotor, kind.radius, kind._steps, bodies)
        return self._pathfinder.node_place(point, floor, who), who
