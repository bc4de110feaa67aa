"""One tick of all units: tasks, then plans, then motion, then whatever comes after arriving."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, Positions, Rows, distinct
from isolume.core.kernels import in_threads, lean, parts_of
from isolume.core.layer import REGION
from isolume.core.schema import NONE
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import (
    ARRIVED,
    BLOCKED,
    CHASE,
    COMBAT_COLUMNS,
    ESCORT,
    FIGHT,
    FLOWING,
    FOLLOWING,
    GUARD,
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
from isolume.sim.movement.bodies import BodyColumns
from isolume.sim.movement.crowd import gather
from isolume.sim.movement.floors import FloorSystem
from isolume.sim.movement.group_system import Formation, GroupSystem
from isolume.sim.movement.knockback import KnockColumns, knock_back
from isolume.sim.movement.planner import PathPlanner
from isolume.sim.movement.queue import ATTACK, ATTACK_MOVE, HOLD, MOVE, Steps
from isolume.sim.movement.steering import steer
from isolume.sim.movement.tasks import TaskColumns, run_tasks
from isolume.sim.movement.waypoints import MotionColumns, Step, follow_routes
from isolume.sim.navigation.grid import SIZES, Stack
from isolume.sim.navigation.grid_cache import NO_GRIDS
from isolume.sim.navigation.passability import GATED, passability_changes
from isolume.sim.navigation.pathfinder import Pathfinder
from isolume.sim.teams import Teams


class MovementSystem:
    """Starts and ends the moves of units, and advances them in each tick."""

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
        store.before_removal.append(self.halt)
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
        self.floors = FloorSystem(store.table, pathfinder.passability, events)
        self._floor_count = len(store.map._floors)
        self._changes, self._access = passability_changes(store.map), self._grids.access()
        self.edited = np.zeros(store.map._flags._values.shape, np.bool_)
        """The regions whose passability has changed since the last tick."""
        self._unchecked = self._tasked = True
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

    # Orders

    def halt(self, rows: Rows, keep_task: bool = False) -> None:
        """End the present move of these rows and, unless `keep_task`, all of their orders."""
        table = self._table
        if self._store.kind_index().has_weapons:
            table.allocate(*COMBAT_COLUMNS)
            table["foe"][rows], table["think_at"][rows] = NONE, 0
            table["foe_is_ordered"][rows] = False
            if keep_task:
                self.resume(rows[table["task"][rows] == FIGHT])
        table.write("fights", rows, False)
        if keep_task:
            rows = rows[table["task"][rows] != ESCORT]
        else:
            self.planner.queue.clear(rows)
        _halt(table.view(_OrderColumns), rows, keep_task)
        table.version += 1
        if keep_task:
            self._go_on(rows[table["task"][rows] == PATROL])
            self.planner.queue.clear(rows[table["task"][rows] != PATROL])

    def drop_all_orders(self) -> None:
        """Stop every unit, and forget all routes and groups."""
        table, planner = self._table, self.planner
        self.halt(np.arange(table.used))
        table["motion"][:] = planner.queue.steps["goal"][:] = 0
        planner.routes.in_use = np.zeros((0, 2))
        self.groups.groups.clear()
        self.groups.marches.clear()

    def assign(self, rows: Rows, task: int, **columns: Any) -> None:
        """Give units a task in place of all their orders, with the columns that it reads."""
        self.halt(rows)
        for name, values in (columns | {"task": task, "wake": 0}).items():
            self._table[name][rows] = values
        self._tasked = True

    def send(
        self, rows: Rows, goals: Array, formation: Formation, queue: bool, action: int = MOVE
    ) -> Mask:
        """Send units to one (x, y, floor), or to (n, 3). Returns whether each can reach its goal.

        No row may be given twice.
        """
        facing = math.nan if formation.facing is None else formation.facing
        if goals.ndim == 1 and len(rows) > 1:
            reached, numbers = self.groups.form(rows, goals, formation)
        else:
            reached = self.groups.can_reach(rows, goals.reshape(-1, 3))
            numbers = np.zeros(len(rows), np.int32)
        if not queue:
            self.halt(rows)
            self._start(rows, goals.reshape(-1, 3), numbers, np.array([facing], np.float32))
            self._table.write("fights", rows, action == ATTACK_MOVE)
        else:
            self.enqueue(rows, Steps(goals, numbers, facing, action))
        return reached

    def enqueue(self, rows: Rows, steps: Steps) -> None:
        """Add a step after all that units have been told. No row may be given twice."""
        table = self._table
        is_fighting = table["task"][rows] == FIGHT
        tasks = np.where(is_fighting, table["paused_task"][rows], table["task"][rows])
        # What has no end cannot be waited for.
        endless = (tasks > PATROL) | (table["order"][rows] == STEERED)
        self.halt(rows[endless | table["loops"][rows] | table["routine"][rows]])
        self.planner.queue.append(rows, steps)
        idle = (table["order"][rows] < WAITING) & (table["group"][rows] == 0)
        self._go_on(rows[idle & (table["task"][rows] != FIGHT)])

    def interrupt(self, rows: Rows) -> None:
        """Stop units for a fight. Moves go back into their queues, and idle units get posts."""
        table = self._table
        tasks, groups = table["task"][rows], table["group"][rows]
        on_a_move = ((table["order"][rows] >= WAITING) | (groups != 0)) & (tasks != WANDER)
        going = rows[on_a_move & (tasks != GUARD)]
        # One that has its own place in a group goes on to that, unless it was to fall short.
        goals, has_place = self._destinations(going), table["group"][going] == 0
        has_place = has_place & ~table["short"][going] | np.isnan(goals[:, 0])
        goals[has_place, :2] = table["goal"][going[has_place]]
        steps = Steps(goals, table["group"][going], table["facing"][going], ATTACK_MOVE)
        self.planner.queue.prepend(going, steps)
        guards = rows[~on_a_move & (tasks == NO_TASK)]
        table["home"][guards] = table["position"][guards]
        table["home_floor"][guards], table["task"][guards] = table["floor"][guards], GUARD
        self._begin_fight(rows)

    def _begin_fight(self, rows: Rows) -> None:
        table = self._table
        table.write("paused_task", rows, table["task"][rows])
        _halt(table.view(_OrderColumns), rows, True)
        table["task"][rows], table["wake"][rows], table["tries"][rows] = FIGHT, 0, 0
        table.version += 1

    def resume(self, rows: Rows) -> None:
        """End the fights of units, and have them go on with what they were doing."""
        table = self._table
        _halt(table.view(_OrderColumns), rows, True)
        table["task"][rows] = tasks = table["paused_task"][rows]
        table["wake"][rows], table["foe_is_ordered"][rows] = 0, False
        guards = rows[tasks == GUARD]
        posts = np.column_stack([table["home"][guards], table["home_floor"][guards]])
        self._start(guards, posts, np.zeros(0, np.int32), np.full(1, np.nan, np.float32))
        self._go_on(rows[table["next_step"][rows] != NONE])
        self._tasked, table.version = True, table.version + 1

    def _start(self, rows: Rows, goals: Array, numbers: Array, facings: Array) -> None:
        """Set units off, alone where their group's number is 0. One goal or facing serves all."""
        table, floors = self._table, goals[:, 2].astype(np.uint8)
        goals = np.ascontiguousarray(goals, np.float64)
        if len(self._map._floors) > 1 and len(rows):
            floors = self._passability.node_floors(table["movement_class"][rows], goals, floors)
        _set_goals(table.view(_OrderColumns), rows, goals, floors, facings)
        self.planner.pending = True
        groups = distinct(numbers).tolist()
        for number in filter(None, groups):
            self.groups.join(rows[numbers == number] if len(groups) > 1 else rows, number)

    def _go_on(self, rows: Rows) -> None:
        """Start the next queued step of each unit."""
        if not len(rows):
            return
        table, steps = self._table, self.planner.queue.pop(rows)
        table.write("fights", rows, steps.actions == ATTACK_MOVE)
        attacks, holds = steps.actions == ATTACK, steps.actions == HOLD
        moves = ~(attacks | holds)
        self._start(rows[moves], *(each[moves] for each in steps[:3]))
        table.version += 1
        self._take_opened_ways(rows[moves])
        if attacks.any():
            table.allocate(*COMBAT_COLUMNS)
            self._begin_fight(attackers := rows[attacks])
            table["foe"][attackers], table["think_at"][attackers] = steps.foes[attacks], 0
            table["foe_is_ordered"][attackers], table["holding"][attackers] = True, False
        if holds.any():
            table["holding"][holders := rows[holds]] = True
            self._go_on(holders[table["next_step"][holders] != NONE])

    def teleport(self, rows: Rows, places: Positions, floors: Array) -> None:
        """Move units at once. They keep their tasks, and those that are steered keep moving."""
        table = self._table
        self.halt(rows[table["order"][rows] != STEERED], keep_task=True)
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
        if on_floors := self.floors.is_needed:
            self._changed_floors(self.floors.drop(self._stack(), self._step()))
        if self._unchecked:
            self._apply_map_edits()
        if self._tasked:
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
            planner.pending = planner.pending or self._quiet_at != table.version
        if ended and len(rows := np.flatnonzero(table["outcome"] != 0)):
            self._finish(rows)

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
            self._displaced(rows)
            self._table.version += 1

    def _step(self) -> Step:
        return Step(self._clock.ticks, 1 / self._clock.tick_rate, self._metric, self._map.size)

    def _stack(self) -> Stack:
        return self._grids.stack(self._store.kind_index().locomotors)

    def _apply_map_edits(self) -> None:
        table = self._table
        if self.edited.any():
            if self._passability.is_weighted() or self.floors.is_needed:
                table["coast"][:] = 0
            else:  # a wall stops those that flow, but not those that follow a game's waypoints
                table["coast"][table["order"] == FLOWING] = 0
            if table["plan"].any() or table["radius"].any() or table["group"].any():
                listed = np.argwhere(self.edited) * REGION
                top, left = (listed.min(axis=0) - SIZES).tolist()
                bottom, right = (listed.max(axis=0) + REGION + SIZES).tolist()
                self.planner.map_changed((left, top, right, bottom))
                self.groups.map_changed((left, top, right, bottom))
                self._take_opened_ways(np.flatnonzero(table["short"]))
            table.version += 1
        self.edited[:], self._unchecked = False, False

    def _take_opened_ways(self, rows: Rows) -> None:
        """Send on those of the rows that were going to fall short, and no longer have to."""
        table = self._table
        if not len(rows := rows[table["short"][rows]]):
            return
        rows = rows[(table["order"][rows] >= WAITING) & ~np.isnan(table["destination"][rows, 0])]
        rows = rows[self.groups.can_reach(rows, self._destinations(rows))]
        goals, which, counts = np.unique(
            self._destinations(rows), axis=0, return_inverse=True, return_counts=True
        )
        numbers = np.zeros(len(rows), np.int32)
        for index in np.flatnonzero(counts > 1):
            part = which.ravel() == index
            numbers[part] = self.groups.form(rows[part], goals[index], Formation())[1]
        self._start(rows, self._destinations(rows), numbers, table["facing"][rows])

    def _destinations(self, rows: Rows) -> Array:
        table = self._table
        return np.column_stack([table["destination"][rows], table["destination_floor"][rows]])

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
        self._tasked, self.planner.pending = bool(tasked), self.planner.pending or bool(changed)
        table.version += bool(tasked)
        return changed

    def _search(self) -> int:
        """Plan routes. Returns how many units had to give up."""
        table, (hopeless, too_long) = self._table, self.planner.search()
        if not len(hopeless) + len(too_long):
            return 0
        marching = np.isin(table["group"][too_long], list(self.groups.marches))
        for row in too_long[~marching].tolist():
            self.groups.lead_alone(row)
        hopeless = np.concatenate([hopeless, too_long[marching]])
        table["order"][hopeless], table["outcome"][hopeless] = JOSTLED, BLOCKED
        table["aim"][hopeless] = table["coast"][hopeless] = 0
        return len(hopeless)

    def _move(self, on_floors: bool) -> int:
        table, points = self._table, self.planner.routes.points
        movers, seconds = table.view(MotionColumns), 1 / self._clock.tick_rate
        stack = self._stack() if on_floors or self._passability.is_weighted() else NO_GRIDS
        awake = np.zeros(table.used, np.bool_)
        changed, ended, others = follow_routes(movers, points, stack, self._metric, seconds, awake)
        if others:
            widest = max(math.ceil(2 * self._store.kind_index().widest - 1e-6), 1) / 2
            tops = self._passability.passability().top if on_floors else None
            bodies, enemies = table.view(BodyColumns), self._teams._enemies()
            crowd = gather(bodies, awake, self._map.shape, widest, enemies, tops)
            step, stack = self._step(), self._stack()

            def steer_part(part: slice) -> tuple[int, int]:
                some = crowd._replace(rows=crowd.rows[part], places=crowd.places[part])
                return steer(movers, some, stack, points, step)

            more, lost = map(
                sum, zip(*in_threads(steer_part, parts_of(len(crowd.rows))), strict=True)
            )
            ended, self.planner.pending = ended + more, self.planner.pending or bool(lost)
        if changed or others:
            table.version += 1
        else:
            self._quiet_at = table.version
        return ended

    def _finish(self, rows: Rows) -> None:
        """Report the moves that have ended, and start those that were queued."""
        table = self._table
        table["detour"][rows] = table["sealed_off"][rows] = table["replans"][rows] = 0
        if self.groups.marches:
            rows = self._keep_marching(rows)
        planned = table["plan"][rows] != UNPLANNED
        arrived = (table["outcome"][rows] == ARRIVED) & ~(table["short"][rows] & planned)
        # A chaser that comes to where its quarry was has not arrived.
        chasing = (table["task"][rows] == CHASE) & planned
        table["wake"][rows[chasing & arrived]] = 0
        turning = rows[~np.isnan(table["facing"][rows]) & np.isinf(table["turn_rate"][rows])]
        table["heading"][turning], table["facing"][rows] = table["facing"][turning], np.nan
        table["outcome"][rows], table["plan"][rows], table["group"][rows] = 0, UNPLANNED, 0
        table["loops"][rows] = False
        table["link"][rows] *= table["climbing"][rows]
        tasks = table["task"][rows]
        table["task"][rows[tasks == GUARD]] = NO_TASK
        queued = (table["next_step"][rows] != NONE) & (tasks != FIGHT)
        told = ~queued & ~chasing & (tasks != WANDER) & (tasks < GUARD)
        self._events.about("arrived", table, rows[told & arrived])
        self._events.about("blocked", table, rows[told & ~arrived])
        self._go_on(rows[queued])

    def _keep_marching(self, rows: Rows) -> Rows:
        """Go on with those that only made for their place in a march, and return the others."""
        table = self._table
        marching = np.isin(table["group"][rows], list(self.groups.marches))
        members = rows[marching]
        # One that cannot get to its place makes for the goal alone.
        lost = members[(table["outcome"][members] == BLOCKED) & (table["task"][members] != ESCORT)]
        table["outcome"][members], table["plan"][members] = 0, UNPLANNED
        table["short"][members] = table["anchored"][members] = False
        table["order"][members[table["task"][members] != ESCORT]] = WAITING
        self._start(lost, self._destinations(lost), np.zeros(0, np.int32), table["facing"][lost])
        others: Rows = rows[~marching]
        return others


class _OrderColumns(NamedTuple):
    """The columns that starting and ending an order write."""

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
    task: Array
    routine: Array
    holding: Array
    detour: Array
    replans: Array
    sealed_off: Array
    stalled: Array
    goal: Array
    destination: Array
    facing: Array
    short: Array
    goal_floor: Array
    destination_floor: Array
    link: Array
    climbing: Array


@lean
def _halt(units: _OrderColumns, rows: Rows, keep_task: bool) -> None:
    for row in rows:
        if units.order[row] > JOSTLED:
            units.order[row] = STOPPING if units.simple[row] else JOSTLED
        if not keep_task:
            units.task[row], units.routine[row], units.holding[row] = NO_TASK, False, False
        units.pace[row] *= not units.simple[row]
        units.coast[row] = units.stuck[row] = units.plan[row] = units.group[row] = 0
        units.route_start[row] = units.waypoint[row] = units.route_end[row] = units.passed[row] = 0
        units.aim[row, 0] = units.aim[row, 1] = units.loops[row] = units.anchored[row] = 0
        units.detour[row] = units.sealed_off[row] = units.replans[row] = 0
        units.short[row] = units.stalled[row] = 0
        units.link[row] *= units.climbing[row]
        units.facing[row] = units.destination[row, 0] = units.destination[row, 1] = math.nan


@lean
def _set_goals(
    units: _OrderColumns, rows: Rows, goals: Array, node_floors: Array, facings: Array
) -> None:
    for index, row in enumerate(rows):
        goal = goals[min(index, len(goals) - 1)]
        for axis in range(2):
            units.goal[row, axis] = units.destination[row, axis] = goal[axis]
        units.destination_floor[row] = goal[2]
        units.goal_floor[row] = node_floors[min(index, len(node_floors) - 1)]
        units.facing[row] = facings[min(index, len(facings) - 1)]
        units.order[row], units.plan[row], units.coast[row], units.group[row] = (
            WAITING,
            PENDING,
            0,
            0,
        )
        units.short[row] = units.anchored[row] = units.holding[row] = units.stuck[row] = 0
