"""One tick of all units: tasks, then plans, then motion, then whatever comes after arriving."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions, Rows
from isolume.core.kernels import in_threads, lean, parts_of
from isolume.core.schema import NONE
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import (
    ARRIVED,
    CHASE,
    FOLLOWING,
    JOSTLED,
    NO_TASK,
    PATROL,
    PENDING,
    PLACED,
    PLANNED,
    STEERED,
    STOPPING,
    TELEPORTED,
    UNPLANNED,
    WAITING,
    WANDER,
)
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import EventQueue
from isolume.sim.movement import crowd
from isolume.sim.movement.planner import PathPlanner
from isolume.sim.movement.steering import Step, steer
from isolume.sim.movement.tasks import TaskColumns, run_tasks
from isolume.sim.movement.waypoints import MotionColumns, follow_routes
from isolume.sim.navigation.passability import passability_changes
from isolume.sim.navigation.pathfinder import Pathfinder

_NO_SLOW_GROUND = np.zeros((0, 0), np.uint8)


class MovementSystem:
    """Starts and ends the moves of units, and advances them in each tick."""

    _STATE = "planner", "seed", "edited"

    def __init__(
        self, store: UnitStore, pathfinder: Pathfinder, clock: Clock, events: EventQueue, seed: int
    ) -> None:
        self._store, table = store, store.table
        store.before_removal.append(self.halt)
        table.on_write("position", self._placed)
        table.on_write("speed", self._stop_coasting)
        self._table, self._pathfinder, self._clock, self._events = table, pathfinder, clock, events
        self.seed = seed % (1 << 62)
        self.planner = PathPlanner(table, pathfinder, 1 / clock.tick_rate)
        self._map = map = pathfinder.survey.map
        self._changes = passability_changes(map)
        self.edited = np.zeros(map._flags._values.shape, np.bool_)
        """The regions whose passability has changed since the last tick."""
        self._unchecked = self._tasked = True
        self._quiet_at = -1
        """The table's version when a tick last found nothing to move."""
        across = map.projection._matrix()[:2, :2]
        squares = across @ across.T
        self._metric = float(squares[0, 0]), float(2 * squares[0, 1]), float(squares[1, 1])

    def _prepare_state(self) -> None:
        self.note_map_edits()

    def note_map_edits(self) -> None:
        """Bring `edited` up to date."""
        if (changed := self._changes.take()) is not None:
            self.edited |= changed
            self._unchecked = True

    def restored(self) -> None:
        self._changes.take()
        self.planner.restored()

    def halt(self, rows: Array, keep_task: bool = False) -> None:
        """End the present move of these rows and, unless `keep_task`, all of their orders."""
        if not keep_task:
            self.planner.queue.clear(rows)
            self._table["task"][rows], self._table["routine"][rows] = NO_TASK, False
        _halt(self._table.view(_Halted), rows)
        self._table.version += 1
        if keep_task:
            self._go_on(rows[self._table["task"][rows] == PATROL])
            self.planner.queue.clear(rows[self._table["task"][rows] != PATROL])

    def drop_all_orders(self) -> None:
        """Stop every unit, and forget all routes and groups."""
        table, planner = self._table, self.planner
        self.halt(np.arange(table.used))
        table["motion"][:] = planner.queue.steps["goal"][:] = 0
        planner.routes.in_use = np.zeros((0, 2))
        planner.groups.clear()

    def assign(self, rows: Array, task: int, **columns: Any) -> None:
        self.halt(rows)
        for name, values in (columns | {"task": task, "wake": 0}).items():
            self._table[name][rows] = values
        self._tasked = True

    def send(self, rows: Array, goals: Array, formation: str | None, queue: bool) -> Array:
        """No row may be given twice. Returns whether each can reach its goal."""
        table = self._table
        reached, groups = self.planner.prepare(rows, goals, formation)
        # What has no end cannot be waited for.
        endless = (
            (table["task"][rows] > PATROL)
            | (table["order"][rows] == STEERED)
            | table["loops"][rows]
            | table["routine"][rows]
        )
        self.halt(rows[endless] if queue else rows)
        if queue:
            self.planner.queue.append(rows, goals, groups)
            self._go_on(rows[table["order"][rows] < WAITING])
        else:
            self.planner.start(rows, goals, groups)
        return reached

    def teleport(self, rows: Rows, places: Positions) -> None:
        """Move units at once. They keep their tasks, and those that are steered keep moving."""
        table = self._table
        self.halt(rows[table["order"][rows] != STEERED], keep_task=True)
        table.write("position", rows, places)
        table["jumped"][rows], table["home"][rows] = TELEPORTED, places
        self._events.about("teleported", table, rows, table["id"][rows])

    def _placed(self, rows: Rows) -> None:
        """Wake units whose positions were assigned, and have them find their way again."""
        table, planner = self._table, self.planner
        table["motion"][rows] = 0  # or drawing would slide it in from where it was not
        table["jumped"][rows], table["anchored"][rows] = PLACED, False
        bodies = rows[table["radius"][rows] > 0]
        table["order"][bodies] = np.maximum(table["order"][bodies], JOSTLED)
        lost = rows[table["plan"][rows] == PLANNED]
        table["order"][lost], table["plan"][lost], planner.pending = WAITING, PENDING, True
        planner.face_target(rows[table["order"][rows] == FOLLOWING])
        self._stop_coasting(rows)

    def _stop_coasting(self, rows: Rows) -> None:
        self._table["coast"][rows] = 0

    def _go_on(self, rows: Array) -> None:
        if len(rows):
            self.planner.start(rows, *self.planner.queue.pop(rows))
            self._table.version += 1

    def tick(self, blind_to: Callable[[], Array]) -> None:
        """Move every unit by one tick. `blind_to` is as `VisibilitySystem.blind_to`."""
        if not self._table.used:
            return
        movement_classes = self._store.kind_index().movement_classes
        table, planner, clock, ended = self._table, self.planner, self._clock, 0
        self.note_map_edits()
        if self._unchecked:
            self._apply_map_edits(movement_classes)
        if self._tasked:
            tasked, ended = 0, 0
            if (table["task"] >= WANDER).any():
                stack = self._pathfinder.grids.stack(movement_classes)
                tasked, ended = run_tasks(
                    table.view(TaskColumns),
                    stack,
                    blind_to(),
                    clock.ticks,
                    clock.tick_rate,
                    self.seed,
                )
            self._tasked, planner.pending = bool(tasked), planner.pending or bool(ended)
            table.version += bool(tasked)
        ended += planner.tick(clock.ticks)
        if self._quiet_at != table.version:
            ended += self._move(movement_classes)
        if ended:
            self._finish(np.flatnonzero(table["outcome"]))

    def _apply_map_edits(self, movement_classes: set[int]) -> None:
        table = self._table
        if self.edited.any():
            if self._pathfinder.survey.any_slow():
                table["coast"][:] = 0
            if table["plan"].any() or table["radius"].any() or self.planner.groups:
                self.planner.map_changed(self.edited, movement_classes)
            table.version += 1
        self.edited[:], self._unchecked = False, False

    def _move(self, movement_classes: set[int]) -> int:
        table, survey, points = self._table, self._pathfinder.survey, self.planner.routes.points
        movers, seconds = table.view(MotionColumns), 1 / self._clock.tick_rate
        passable = survey.passability().passable if survey.any_slow() else _NO_SLOW_GROUND
        changed, ended, others = follow_routes(movers, points, passable, self._metric, seconds)
        if others:
            widest = (max(movement_class % 8 for movement_class in movement_classes) + 1) / 2
            members = crowd.gather(table.view(crowd.BodyColumns), self._map.shape, widest, seconds)
            step = Step(self._clock.ticks, seconds, self._metric, self._map.size)
            stack = self._pathfinder.grids.stack(movement_classes)

            def steer_part(part: slice) -> tuple[int, int]:
                some = crowd.Crowd(members.rows[part], members.places[part], members.bodies)
                return steer(movers, some, stack, points, step)

            more, lost = map(
                sum, zip(*in_threads(steer_part, parts_of(len(members.rows))), strict=True)
            )
            ended, self.planner.pending = ended + more, self.planner.pending or bool(lost)
        if changed or others:
            table.version += 1
        else:
            self._quiet_at = table.version
        return ended

    def _finish(self, rows: Array) -> None:
        table = self._table
        arrived = (table["outcome"][rows] == ARRIVED) & ~(
            table["short"][rows] & (table["plan"][rows] > 0)
        )
        # A chaser that comes to where its quarry was has not arrived.
        chasing = (table["task"][rows] == CHASE) & (table["plan"][rows] != UNPLANNED)
        table["wake"][rows[chasing & arrived]] = 0
        table["outcome"][rows], table["plan"][rows], table["group"][rows] = 0, UNPLANNED, 0
        table["loops"][rows] = False
        queued = table["next_step"][rows] != NONE
        told = ~queued & ~chasing & (table["task"][rows] != WANDER)
        self._events.about("arrived", table, rows[told & arrived])
        self._events.about("blocked", table, rows[told & ~arrived])
        self._go_on(rows[queued])


class _Halted(NamedTuple):
    order: Array
    simple: Array
    coast: Array
    aim: Array
    stuck: Array
    anchored: Array
    plan: Array
    group: Array
    route_start: Array
    waypoint: Array
    route_end: Array
    loops: Array
    passed: Array
    pace: Array


@lean
def _halt(units: _Halted, rows: Array) -> None:
    for row in rows:
        if units.order[row] > JOSTLED:
            units.order[row] = STOPPING if units.simple[row] else JOSTLED
        units.pace[row] *= not units.simple[row]
        units.coast[row] = units.stuck[row] = units.plan[row] = units.group[row] = 0
        units.route_start[row] = units.waypoint[row] = units.route_end[row] = units.passed[row] = 0
        units.aim[row, 0] = units.aim[row, 1] = units.loops[row] = units.anchored[row] = 0
