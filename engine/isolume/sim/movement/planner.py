"""Turns the goals of single units into routes, with a fixed amount of work in each tick."""

import math
import sys

import numpy as np

from isolume.core.arrays import Array, Positions, Rows
from isolume.sim.entities.columns import FOLLOWING, PENDING, PLANNED, ROUTED
from isolume.sim.entities.store import UnitStore
from isolume.sim.movement.group import Box
from isolume.sim.movement.obstacles import bodies_in_the_way, nodes_closed_by
from isolume.sim.movement.planning import PlanColumns, find_ends, plan_routes, recheck
from isolume.sim.movement.queue import Queue
from isolume.sim.movement.routes import Routes
from isolume.sim.navigation.a_star import Query
from isolume.sim.navigation.grid import Grid, inset
from isolume.sim.navigation.landmarks import NO_LANDMARKS
from isolume.sim.navigation.obstacles import closed
from isolume.sim.navigation.pathfinder import Pathfinder
from isolume.sim.navigation.paths import CLUTTERED
from isolume.sim.navigation.scratch import NO_PATH, OVER_BUDGET
from isolume.sim.teams import Teams

SEARCH_BUDGET = 12_000
"""Nodes a tick, and one more for each unit, as a node costs about what a unit does."""
LONGEST_SEARCH = 20_000
"""Nodes. A longer search is done as a flow field, which can be spread over ticks."""
DETOUR_COST = 0.1
"""Of looking at one unit for obstacles, in nodes."""


class PathPlanner:
    """Keeps the routes and the queued moves of all units."""

    _STATE = "routes", "queue", "cursor"

    def __init__(self, store: UnitStore, pathfinder: Pathfinder, teams: Teams) -> None:
        self._store, self._table, self._pathfinder = store, store.table, pathfinder
        self._teams = teams
        self.routes, self.queue = Routes(store.table), Queue(store.table)
        self.cursor = 0
        """The row with which searches go on, so that each gets its turn."""
        self.pending = True
        """False only if no unit waits for a search."""

    def follow(self, rows: Rows, points: Positions, counts: Array | int, loop: bool) -> None:
        """Set units off along routes, which are given as to `Routes.assign`."""
        table = self._table
        self.routes.assign(rows, points, counts, loop)
        table["order"][rows] = np.where(table["simple"][rows], FOLLOWING, ROUTED)
        table["target"][rows] = self.routes.points[table["waypoint"][rows]]
        self.face_target(rows)
        table.version += bool(len(rows))

    def face_target(self, rows: Rows) -> None:
        """Turn units toward their next waypoint."""
        table = self._table
        table["coast"][rows] = 0
        self.face(rows, table["target"][rows] - table["position"][rows])

    def face(self, rows: Rows, directions: Array) -> None:
        """Turn those at once that can."""
        turned = directions.any(axis=1) & np.isinf(self._table["turn_rate"][rows])
        x, y = directions[turned].T
        self._table["heading"][rows[turned]] = np.arctan2(y, x) % math.tau

    def map_changed(self, box: Box) -> None:
        """Have units look for another way, if a change within a box may call for one."""
        grids, kinds = self._pathfinder.grids, self._store.kind_index().locomotors
        stack = grids.stack(kinds)
        least_cost = 1.0
        if self._pathfinder.passability.is_weighted():
            used = {*stack.number.ravel().tolist()}
            least_cost = min(grids.grid(grids.locomotors[each]).least_cost for each in used)
        recheck(self._table.view(PlanColumns), stack, self.routes.points, box, 1 / least_cost)
        self.pending = True

    def search(self) -> tuple[Rows, Rows]:
        """Plan for units that wait. Returns those with no way, and those that need a flow field."""
        table, budget = self._table, SEARCH_BUDGET + len(self._table)
        rows = np.flatnonzero(table["plan"] == PENDING)
        self.pending = bool(len(rows))
        if not len(rows := rows[~table["climbing"][rows]]):
            return rows, rows
        rows = np.roll(rows, -int(np.searchsorted(rows, self.cursor)))[:budget]
        # Units are planned together if the same search serves them.
        keys = (table["kind"][rows].astype(np.int64) << 16) + (table["team"][rows].astype(int) << 1)
        keys += table["detour"][rows]
        failed, results = [rows[:0]], [rows[:0]]
        while len(rows) and budget > 0:
            same = keys == keys[0]
            batch, rows, keys = rows[same], rows[~same], keys[~same]
            counts, work = self._plan(batch, budget)
            batch, budget = batch[: len(counts)], budget - work
            self.cursor = int(batch[-1]) + 1
            failed.append(batch[counts < 0])
            results.append(counts[counts < 0])
        rows, too_long = np.concatenate(failed), np.concatenate(results) == OVER_BUDGET
        return rows[~too_long], rows[too_long]

    def _plan(self, rows: Rows, budget: int) -> tuple[Array, int]:
        """Route the first rows of one kind and team. Returns waypoint counts, and the work."""
        table, grids, first = self._table, self._pathfinder.grids, int(rows[0])
        kind = self._store.kinds[table["kind"][first]]
        locomotor = grids.for_team(kind._locomotor, int(table["team"][first]))
        (grid, labels), on_tiles, work = grids.labelled(locomotor), bool(kind.directions), 0
        rows = rows[: max(budget // 4, 1)]
        ends = find_ends(table.view(PlanColumns), rows, grid, labels, on_tiles)
        query = Query(kind._steps, math.inf, LONGEST_SEARCH, NO_LANDMARKS, 0.0, False)
        counts = np.full(len(rows), NO_PATH)
        if kind.radius and (on_tiles or table["detour"][first]):
            bodies = bodies_in_the_way(table, self._teams, first, firm_only=not on_tiles)
            with closed(grid, nodes_closed_by(table, bodies, first, grid)):
                counts, work = self._route(rows, ends, grid, on_tiles, False, query, budget)
                sealed_off = counts == NO_PATH
                if on_tiles:  # one that is on a taken tile must not stay there
                    starts = np.nan_to_num(ends[: len(counts), 0, ::-1]).astype(int)
                    index = np.ravel_multi_index(tuple(starts.T), grid.mixed.shape, mode="clip")
                    sealed_off &= grid.nodes.open.take(index) != 0
            table["sealed_off"][rows[: len(counts)]] = sealed_off
            work, budget = work + int(DETOUR_COST * table.used), sys.maxsize
        # Where bodies leave no way, a unit goes up to them: they may part, or leave a gap.
        again = np.flatnonzero(counts < 0)
        query = query._replace(budget=sys.maxsize) if on_tiles else query
        jumps = grid.clutter < CLUTTERED and kind.directions != 4
        more, spent = self._route(rows[again], ends[again], grid, on_tiles, jumps, query, budget)
        counts[again[: len(more)]] = more
        counts = counts[: len(counts) - len(again) + len(more)]
        table["plan"][rows[: len(counts)]] = PLANNED
        for index in np.flatnonzero(counts == OVER_BUDGET):  # a field needs a goal that it reaches
            table["goal"][rows[index]] = ends[index, 1, :2] + inset(kind._movement_class)
            table["goal_floor"][rows[index]] = ends[index, 1, 2]
        return counts, work + spent

    def _route(
        self,
        rows: Rows,
        ends: Array,
        grid: Grid,
        on_tiles: bool,
        jumps: bool,
        query: Query,
        budget: int,
    ) -> tuple[Array, int]:
        units, pathfinder = self._table.view(PlanColumns), self._pathfinder
        while True:
            points, counts, work = plan_routes(
                units,
                rows,
                ends,
                grid,
                pathfinder.scratch(grid),
                not on_tiles,
                jumps,
                query,
                budget,
            )
            if len(counts) == len(rows) or work >= budget:
                break
            pathfinder.make_room()
        self.follow(rows[: len(counts)][counts > 0], points, counts[counts > 0], False)
        return counts, work
