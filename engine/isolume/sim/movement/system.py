"""One tick of all units: tasks, then plans, then motion, then whatever comes after arriving."""

from collections.abc import Callable

import numpy as np

from isolume.core.arrays import Array, Positions, Rows
from isolume.core.kernels import in_threads, parts_of
from isolume.core.layer import REGION
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import (
    BLOCKED,
    FOLLOWING,
    JOSTLED,
    PENDING,
    PLACED,
    PLANNED,
    STEERED,
    TELEPORTED,
    WAITING,
    WANDER,
)
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import EventQueue
from isolume.sim.movement.bodies import BodyColumns
from isolume.sim.movement.crowd import CrowdBuilder
from isolume.sim.movement.dispatcher import Dispatcher
from isolume.sim.movement.floors import FloorSystem
from isolume.sim.movement.group_system import GroupSystem
from isolume.sim.movement.grouping import Grouper
from isolume.sim.movement.knockback import KnockColumns, knock_back
from isolume.sim.movement.planner import PathPlanner
from isolume.sim.movement.steering import STEERING_COST, steer
from isolume.sim.movement.tasks import TaskColumns, run_tasks
from isolume.sim.movement.tiles import spread_over_tiles
from isolume.sim.movement.waypoints import MotionColumns, RouteColumns, Step, follow_routes
from isolume.sim.navigation.grid import SIZES, Stack
from isolume.sim.navigation.grid_cache import NO_GRIDS
from isolume.sim.navigation.passability import GATED, passability_changes
from isolume.sim.navigation.pathfinder import Pathfinder
from isolume.sim.teams import Teams


class MovementSystem:
    """Advances the moves of units in each tick. Its `dispatcher` starts and ends them."""

    _STATE = "planner", "groups", "seed", "edited"

    def __init__(
        self,
        store: UnitStore,
        pathfinder: Pathfinder,
        teams: Teams,
        clock: Clock,
        events: EventQueue,
        seed: int,
    ) -> None:
        self._store, self._table, self._map = store, store.table, store.map
        self._passability, self._grids = pathfinder.passability, pathfinder.grids
        self._teams, self._clock, self._events = teams, clock, events
        store.table.on_write("position", self._placed)
        store.table.on_write("floor", self._placed)
        store.table.on_write("speed", self._stop_coasting)
        store.table.on_write("team", self._changed_sides)
        across = store.map.projection._matrix()[:2, :2]
        squares = across @ across.T
        self._metric = float(squares[0, 0]), float(2 * squares[0, 1]), float(squares[1, 1])
        self.seed = seed % (1 << 62)
        self.planner = PathPlanner(store, pathfinder, teams)
        self.groups = GroupSystem(store, pathfinder, teams, self._metric, 1 / clock.tick_rate)
        grouper = Grouper(store, pathfinder, self.groups)
        self.dispatcher = Dispatcher(
            store, self.planner, grouper, pathfinder.passability, teams, clock, events
        )
        self._crowds = CrowdBuilder()
        self.floors = FloorSystem(store.table, pathfinder.passability, events)
        self._floor_count = len(store.map._floors)
        self._changes, self._access = passability_changes(store.map), self._grids.access()
        self.edited = np.zeros(store.map._flags._values.shape, np.bool_)
        """The regions whose passability has changed since the last tick."""
        self._grid_stack: Stack | None = None
        """The grids of this tick, once they are needed."""
        self._unchecked = True
        self._quiet_at = -1
        """The table's version when a tick last found nothing to move."""
        self._still_since: object = None
        """The stamp of the column `knock` when no unit was being thrown back."""

    def _prepare_state(self) -> None:
        self.note_map_edits()

    def note_map_edits(self) -> None:
        """Bring `edited` up to date."""
        if (changed := self._changes.take()) is not None:
            self.edited |= changed
            self._unchecked = True
            if self._floor_count != len(self._map._floors):
                self._floor_count = len(self._map._floors)
                self.groups.floors_changed()
        if (access := self._grids.access()) != self._access:
            self._access = access
            self._note_gates()

    def _note_gates(self) -> None:
        if self._map._gates.owners:
            self.edited |= self._passability.passability().marked & GATED != 0
            self._unchecked = True

    def restored(self) -> None:
        """Work out again what follows from the state that a file gave."""
        self._changes.take()
        self._access, self._floor_count = self._grids.access(), len(self._map._floors)
        self.groups.restored()
        self.floors.restored()

    def teleport(self, rows: Rows, places: Positions, floors: Array) -> None:
        """Move units at once. They keep their tasks, and those that are steered keep moving."""
        table = self._table
        self.dispatcher.halt(rows[table["order"][rows] != STEERED], keep_task=True)
        table["floor"][rows] = floors
        table.write("position", rows, places)
        table["home_floor"][rows] = table["node_floor"][rows]
        table["jumped"][rows], table["home"][rows] = TELEPORTED, places
        self._events.about("teleported", table, rows, table["id"][rows])

    def _placed(self, rows: Rows) -> None:
        """Take in units whose positions or floors were assigned."""
        table = self._table
        table["motion"][rows] = 0  # or drawing would slide it in from where it was not
        table["jumped"][rows] = PLACED
        if self.floors.is_needed:
            self.floors.place(rows)
        self._displaced(rows)

    def _displaced(self, rows: Rows) -> None:
        """Wake units that are not where their moves had them, and have them find their way."""
        table, planner = self._table, self.planner
        table["anchored"][rows] = False
        bodies = rows[table["radius"][rows] > 0]
        table["order"][bodies] = np.maximum(table["order"][bodies], JOSTLED)
        lost = rows[table["plan"][rows] == PLANNED]
        table["order"][lost], table["plan"][lost], planner.pending = WAITING, PENDING, True
        planner.face_target(rows[table["order"][rows] == FOLLOWING])
        self._stop_coasting(rows)

    def _stop_coasting(self, rows: Rows) -> None:
        self._table["coast"][rows] = 0

    def _changed_sides(self, rows: Rows) -> None:
        self._note_gates()

    # Each tick

    def tick(self, blind_to: Callable[[], Array]) -> None:
        """Move every unit by one tick. `blind_to` is as `VisibilitySystem.blind_to`."""
        table, planner, groups, ended = self._table, self.planner, self.groups, 0
        if not table.used:
            return
        self.note_map_edits()
        self._grid_stack = None
        if on_floors := self.floors.is_needed:
            self._changed_floors(self.floors.drop(self._stack(), self._step()))
        if self._unchecked:
            self._apply_map_edits()
        if self.dispatcher.has_tasks:
            ended += self._run_tasks(blind_to)
        if (groups.groups or groups.marches) and groups.tick(self._clock.ticks, planner.queue):
            planner.pending, ended = True, ended + len(groups.marches)
        if planner.pending:
            ended += self._search()
        if self._quiet_at != table.version:
            ended += self._move(on_floors)
        if table.uses("knock"):
            self._knock_back()
        if on_floors:
            self._changed_floors(self.floors.tick(self._stack(), self._step()))
            planner.pending |= self.floors.wants_paths
        if ended and len(rows := np.flatnonzero(table["outcome"] != 0)):
            self.dispatcher.finish(rows)
        if self._store.kind_index().has_tile_movers and self._quiet_at != table.version:
            spread_over_tiles(table, self._stack())

    def _knock_back(self) -> None:
        table = self._table
        if self._still_since != (stamp := table.stamp("knock")):
            rows = np.flatnonzero(table["knock"][:, 2] * (table["id"] >= 0))
            if not len(rows):
                self._still_since = stamp
                return
            knock_back(table.view(KnockColumns), rows, self._stack())
            self._displaced(rows[table["knock"][rows, 2] == 0])
            table.version += 1

    def _changed_floors(self, rows: Rows) -> None:
        if len(rows):
            self._store.buildings.settle(rows)
            self._grid_stack = None  # as buildings are obstacles
            self._displaced(rows)
            self._table.version += 1

    def _step(self) -> Step:
        return Step(self._clock.ticks, 1 / self._clock.tick_rate, self._metric, self._map.size)

    def _stack(self) -> Stack:
        if self._grid_stack is None:
            self._grid_stack = self._grids.stack(self._store.kind_index().locomotors)
        return self._grid_stack

    def _apply_map_edits(self) -> None:
        table = self._table
        if self.edited.any():
            if self._passability.is_weighted() or self.floors.is_needed:
                table["coast"][:] = 0
            else:  # a wall stops those that flow, but not those that follow a game's waypoints
                table["coast"][table["order"] != FOLLOWING] = 0
            if any(table[name].any() for name in ("plan", "radius", "group", "short")):
                listed = np.argwhere(self.edited) * REGION
                top, left = (listed.min(axis=0) - SIZES).tolist()
                bottom, right = (listed.max(axis=0) + REGION + SIZES).tolist()
                self.planner.map_changed((left, top, right, bottom))
                self.groups.map_changed((left, top, right, bottom))
                self.dispatcher.take_opened_ways(np.flatnonzero(table["short"]))
            if table.uses("barred"):
                self.dispatcher.leave_walls()
            table.version += 1
        self.edited[:], self._unchecked = False, False

    def _run_tasks(self, blind_to: Callable[[], Array]) -> int:
        table, clock, tasked, changed = self._table, self._clock, 0, 0
        if (table["task"] >= WANDER).any():
            tasked, changed = run_tasks(
                table.view(TaskColumns),
                self._stack(),
                self._passability.passability(),
                blind_to(),
                clock.ticks,
                clock.tick_rate,
                self.seed,
            )
        self.dispatcher.has_tasks = bool(tasked)
        self.planner.pending |= bool(changed)
        table.version += bool(tasked)
        return changed

    def _search(self) -> int:
        """Plan routes. Returns how many units had to give up."""
        table, (hopeless, too_long) = self._table, self.planner.search()
        if not len(hopeless) + len(too_long):
            return 0
        marching = np.isin(table["group"][too_long], list(self.groups.marches))
        for row in too_long[~marching].tolist():
            self.dispatcher.grouper.lead_alone(row)
        hopeless = np.concatenate([hopeless, too_long[marching]])
        table["order"][hopeless], table["outcome"][hopeless] = JOSTLED, BLOCKED
        table["aim"][hopeless] = table["coast"][hopeless] = 0
        return len(hopeless)

    def _move(self, on_floors: bool) -> int:
        table, points = self._table, self.planner.routes.points
        units, seconds = table.view(RouteColumns), 1 / self._clock.tick_rate
        stack = self._stack() if on_floors or self._passability.is_weighted() else NO_GRIDS
        awake = np.zeros(table.used, np.bool_)
        changed, ended, others = follow_routes(units, points, stack, self._metric, seconds, awake)
        if others:
            widest = self._store.kind_index().widest
            tops = self._passability.passability().top if on_floors else None
            bodies, enemies = table.view(BodyColumns), self._teams._enemies()
            crowd = self._crowds.gather(bodies, awake, self._map.shape, widest, enemies, tops)
            movers, step, stack = table.view(MotionColumns), self._step(), self._stack()

            def steer_part(part: slice) -> tuple[int, int]:
                some = crowd._replace(rows=crowd.rows[part], places=crowd.places[part])
                return steer(movers, some, stack, points, step)

            parts = parts_of(len(crowd.rows), each=STEERING_COST)
            more, lost = map(sum, zip(*in_threads(steer_part, parts), strict=True))
            ended, self.planner.pending = ended + more, self.planner.pending or bool(lost)
        if changed or others:
            table.version += 1
        else:
            self._quiet_at = table.version
        return ended
