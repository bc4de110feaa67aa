"""One tick of all units: tasks, then plans, then motion, then whatever comes after arriving."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from isolume.jit import Array, in_threads, lean, parts_of
from isolume.maps.table import Table
from isolume.sim.clock import Clock
from isolume.sim.paths.finder import Finder
from isolume.sim.paths.footing import footing_changes
from isolume.sim.rules.events import Events
from isolume.sim.units import crowd
from isolume.sim.units.columns import (
    ARRIVED,
    CHASE,
    JOSTLED,
    NO_TASK,
    NONE,
    PATROL,
    STEERED,
    STOPPING,
    UNPLANNED,
    WAITING,
    WANDER,
)
from isolume.sim.units.movement import Movers, follow_routes
from isolume.sim.units.pilot import Pilot
from isolume.sim.units.steering import Step, steer
from isolume.sim.units.tasks import Tasked, run_tasks

_NO_SLOW_GROUND = np.zeros((0, 0), np.uint8)


class Driver:
    """Starts and ends the moves of units, and advances them in each tick."""

    STATE = "pilot", "seed", "edited"

    def __init__(
        self, table: Table, finder: Finder, clock: Clock, events: Events, seed: int
    ) -> None:
        self._table, self._finder, self._clock, self._events = table, finder, clock, events
        self.seed = seed % (1 << 62)
        self.pilot = Pilot(table, finder, 1 / clock.tick_rate)
        self._map = map = finder.survey.map
        self._changes = footing_changes(map)
        self.edited = np.zeros(map.flags.values.shape, np.bool_)
        """The regions whose footing has changed since the last tick."""
        self._unchecked = self._tasked = True
        self._quiet_at = -1
        """The table's version when a tick last found nothing to move."""
        across = map.projection.matrix()[:2, :2]
        squares = across @ across.T
        self._metric = float(squares[0, 0]), float(2 * squares[0, 1]), float(squares[1, 1])

    def settle(self) -> None:
        """Bring `edited` up to date."""
        if (changed := self._changes.take()) is not None:
            self.edited |= changed
            self._unchecked = True

    def restored(self) -> None:
        self._changes.take()
        self.pilot.restored()

    def halt(self, rows: Array, keep_task: bool = False) -> None:
        """End the present move of these rows and, unless `keep_task`, all of their orders."""
        if not keep_task:
            self.pilot.queue.clear(rows)
            self._table["task"][rows], self._table["routine"][rows] = NO_TASK, False
        _halt(self._table.view(_Halted), rows)
        self._table.version += 1
        if keep_task:
            self._go_on(rows[self._table["task"][rows] == PATROL])
            self.pilot.queue.clear(rows[self._table["task"][rows] != PATROL])

    def assign(self, rows: Array, task: int, **columns: Any) -> None:
        self.halt(rows)
        for name, values in (columns | {"task": task, "wake": 0}).items():
            self._table[name][rows] = values
        self._tasked = True

    def send(self, rows: Array, goals: Array, formation: str | None, queue: bool) -> Array:
        """No row may be given twice. Returns whether each can reach its goal."""
        table = self._table
        reached, groups = self.pilot.prepare(rows, goals, formation)
        # What has no end cannot be waited for.
        endless = (
            (table["task"][rows] > PATROL)
            | (table["order"][rows] == STEERED)
            | table["loops"][rows]
            | table["routine"][rows]
        )
        self.halt(rows[endless] if queue else rows)
        if queue:
            self.pilot.queue.append(rows, goals, groups)
            self._go_on(rows[table["order"][rows] < WAITING])
        else:
            self.pilot.start(rows, goals, groups)
        return reached

    def _go_on(self, rows: Array) -> None:
        if len(rows):
            self.pilot.start(rows, *self.pilot.queue.pop(rows))
            self._table.version += 1

    def tick(self, gaits: set[int], blind_to: Callable[[], Array]) -> None:
        table, pilot, clock, ended = self._table, self.pilot, self._clock, 0
        self.settle()
        if self._unchecked:
            self._heed_edits(gaits)
        if self._tasked:
            tasked, ended = 0, 0
            if (table["task"] >= WANDER).any():
                stack = self._finder.grids.stack(gaits)
                tasked, ended = run_tasks(
                    table.view(Tasked), stack, blind_to(), clock.ticks, clock.tick_rate, self.seed
                )
            self._tasked, pilot.pending = bool(tasked), pilot.pending or bool(ended)
            table.version += bool(tasked)
        ended += pilot.tick(clock.ticks)
        if self._quiet_at != table.version:
            ended += self._move(gaits)
        if ended:
            self._finish(np.flatnonzero(table["outcome"]))

    def _heed_edits(self, gaits: set[int]) -> None:
        table = self._table
        if self.edited.any():
            if self._finder.survey.any_slow():
                table["coast"][:] = 0
            if table["plan"].any() or table["radius"].any() or self.pilot.groups:
                self.pilot.map_changed(self.edited, gaits)
            table.version += 1
        self.edited[:], self._unchecked = False, False

    def _move(self, gaits: set[int]) -> int:
        table, survey, points = self._table, self._finder.survey, self.pilot.routes.points
        movers, seconds = table.view(Movers), 1 / self._clock.tick_rate
        bears = survey.footing().bears if survey.any_slow() else _NO_SLOW_GROUND
        changed, ended, others = follow_routes(movers, points, bears, self._metric, seconds)
        if others:
            widest = (max(gait % 8 for gait in gaits) + 1) / 2
            members = crowd.gather(table.view(crowd.Members), self._map.shape, widest, seconds)
            step = Step(self._clock.ticks, seconds, self._metric, self._map.size)
            stack = self._finder.grids.stack(gaits)

            def steer_part(part: slice) -> tuple[int, int]:
                some = crowd.Crowd(members.rows[part], members.places[part], members.bodies)
                return steer(movers, some, stack, points, step)

            more, lost = map(
                sum, zip(*in_threads(steer_part, parts_of(len(members.rows))), strict=True)
            )
            ended, self.pilot.pending = ended + more, self.pilot.pending or bool(lost)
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
