"""Starts and ends the moves of units: orders, queued steps, and fights that interrupt them."""

import math
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, Rows, distinct
from isolume.core.kernels import in_threads, lean, parts_of
from isolume.core.schema import NONE
from isolume.sim.clock import Clock
from isolume.sim.entities.columns import (
    ARRIVED,
    BLOCKED,
    CHASE,
    COMBAT_COLUMNS,
    ESCORT,
    FIGHT,
    GUARD,
    JOSTLED,
    NEVER,
    NO_TASK,
    PATROL,
    PENDING,
    STEERED,
    STOPPING,
    UNPLANNED,
    WAITING,
    WANDER,
)
from isolume.sim.entities.store import UnitStore
from isolume.sim.events import EventQueue
from isolume.sim.movement.group_system import Formation
from isolume.sim.movement.grouping import Grouper
from isolume.sim.movement.planner import PathPlanner
from isolume.sim.movement.queue import ATTACK, ATTACK_MOVE, HOLD, MOVE, Steps
from isolume.sim.navigation.passability import PassabilityCache
from isolume.sim.teams import Teams

MAX_REPEATS, REPEAT_SECONDS = 8, 2.0
"""How often an attack-move is tried again before it ends as blocked. The tries within so many
seconds count as one, as units in a jam can block one another in every tick."""
NEARLY_THERE = 1.0
"""Tiles. An attack-move that is blocked this near its goal has found that taken, and ends."""


class Dispatcher:
    """Turns orders into goals for the planner and the groups, and reports how each move ends."""

    def __init__(
        self,
        store: UnitStore,
        planner: PathPlanner,
        grouper: Grouper,
        passability: PassabilityCache,
        teams: Teams,
        clock: Clock,
        events: EventQueue,
    ) -> None:
        self._store, self._table, self._map = store, store.table, store.map
        self._passability, self._teams, self._events = passability, teams, events
        self._clock = clock
        self.planner, self.grouper, self._groups = planner, grouper, grouper.groups
        self.has_tasks = True
        """False only if no unit wanders or chases."""
        store.before_removal.append(self.halt)

    def halt(self, rows: Rows, keep_task: bool = False) -> None:
        """End the present move of these rows and, unless `keep_task`, all of their orders."""
        table = self._table
        if self._store.kind_index().has_weapons:
            table.allocate(*COMBAT_COLUMNS)
            table["foe"][rows], table["foe_is_ordered"][rows] = NONE, False
            table.write("think_at", rows, 0)
            if keep_task:
                self.resume(rows[table["task"][rows] == FIGHT])
        table.write("fights", rows, False)
        table.write("barred", rows, False)
        if keep_task:
            rows = rows[table["task"][rows] != ESCORT]
        else:
            self.planner.queue.clear(rows)
        self._stop(rows, keep_task)
        table.version += 1
        if keep_task:
            self._go_on(rows[table["task"][rows] == PATROL])
            self.planner.queue.clear(rows[table["task"][rows] != PATROL])

    def _stop(self, rows: Rows, keep_task: bool) -> None:
        units = self._table.view(_OrderColumns)
        in_threads(lambda part: _halt(units, rows[part], keep_task), parts_of(len(rows)))

    def drop_all_orders(self) -> None:
        """Stop every unit, and forget all routes and groups."""
        table, planner = self._table, self.planner
        self.halt(np.arange(table.used))
        table["motion"][:] = planner.queue.steps["goal"][:] = 0
        planner.routes.in_use = np.zeros((0, 2))
        self._groups.groups.clear()
        self._groups.marches.clear()

    def assign(self, rows: Rows, task: int, **columns: Any) -> None:
        """Give units a task in place of all their orders, with the columns that it reads."""
        self.halt(rows)
        for name, values in (columns | {"task": task, "wake": 0}).items():
            self._table[name][rows] = values
        self.has_tasks = True

    def send(
        self, rows: Rows, goals: Array, formation: Formation, queue: bool, action: int = MOVE
    ) -> Mask:
        """Send units to one (x, y, floor), or to (n, 3). Returns whether each can reach its goal.

        No row may be given twice.
        """
        facing = math.nan if formation.facing is None else formation.facing
        if goals.ndim == 1 and len(rows) > 1:
            reached, numbers = self.grouper.form(rows, goals, formation)
        else:
            reached = self.grouper.can_reach(rows, goals.reshape(-1, 3))
            numbers = np.zeros(len(rows), np.int32)
        if not queue:
            self.halt(rows)
            self._start(rows, goals.reshape(-1, 3), numbers, np.array([facing], np.float32))
            self._table.write("fights", rows, action == ATTACK_MOVE)
            self._note_barred(rows[~reached])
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
        table.write("barred", starting := rows[idle & (table["task"][rows] != FIGHT)], False)
        self._go_on(starting)

    def interrupt(self, rows: Rows) -> None:
        """Stop units for a fight. Moves go back into their queues, and idle units get posts."""
        table = self._table
        tasks, groups = table["task"][rows], table["group"][rows]
        on_a_move = (self._is_bound_for_a_goal(rows) | (groups != 0)) & (tasks != WANDER)
        self._put_back(rows[on_a_move & (tasks != GUARD)])
        if not on_a_move.all():
            self._post(rows[~on_a_move & (tasks == NO_TASK)])
        self._begin_fight(rows)

    def _post(self, rows: Rows) -> None:
        """Make units the guards of where they stand."""
        table = self._table
        table["home"][rows] = table["position"][rows]
        table["home_floor"][rows] = table["floor"][rows]
        table["task"][rows], table["reach"][rows] = GUARD, 0

    def send_guards(self, rows: Rows, places: Array) -> None:
        """Have idle units or guards go to (n, 3) places, fight there, and return to their posts."""
        table = self._table
        self._post(rows[table["task"][rows] == NO_TASK])
        table["reach"][rows] = np.hypot(*(places[:, :2] - table["home"][rows]).T)
        self._start_alone(rows, places)

    def _send_home(self, rows: Rows) -> None:
        table = self._table
        self._start_alone(rows, np.column_stack([table["home"][rows], table["home_floor"][rows]]))

    def _start_alone(self, rows: Rows, goals: Array) -> None:
        self._start(rows, goals, np.zeros(0, np.int32), np.full(1, np.nan, np.float32))

    def _put_back(self, rows: Rows) -> None:
        """Put the present move of each unit at the front of its queue, as an attack-move."""
        table = self._table
        # One that has its own place in a group goes on to that, unless it was to fall short.
        goals, has_place = self._destinations(rows), table["group"][rows] == 0
        has_place = has_place & ~table["short"][rows] | np.isnan(goals[:, 0])
        goals[has_place, :2] = table["goal"][rows[has_place]]
        steps = Steps(goals, table["group"][rows], table["facing"][rows], ATTACK_MOVE)
        self.planner.queue.prepend(rows, steps)

    def _begin_fight(self, rows: Rows) -> None:
        table = self._table
        table.write("paused_task", rows, table["task"][rows])
        self._stop(rows, keep_task=True)
        table["task"][rows], table["wake"][rows] = FIGHT, 0
        table.version += 1

    def resume(self, rows: Rows) -> None:
        """End the fights of units, and have them go on with what they were doing."""
        table = self._table
        self._stop(rows, keep_task=True)
        table["task"][rows] = tasks = table["paused_task"][rows]
        table["wake"][rows], table["foe_is_ordered"][rows] = 0, False
        self._send_home(rows[tasks == GUARD])
        self._go_on(rows[table["next_step"][rows] != NONE])
        self.has_tasks, table.version = True, table.version + 1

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
            self._groups.join(rows[numbers == number] if len(groups) > 1 else rows, number)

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
        self.take_opened_ways(rows[moves])
        if attacks.any():
            table.allocate(*COMBAT_COLUMNS)
            self._begin_fight(attackers := rows[attacks])
            # A blow that was begun at another must not fall on this one, which may be far away.
            turned = attackers[table["foe"][attackers] != steps.foes[attacks]]
            turned = turned[table["blow_at"][turned] != NEVER]
            table["blow_at"][turned], table["ready_at"][turned] = NEVER, -1
            table["foe"][attackers] = steps.foes[attacks]
            table.write("think_at", attackers, 0)
            table["foe_is_ordered"][attackers], table["holding"][attackers] = True, False
            theirs = table["team"][table.lookup(steps.foes[attacks])]
            hostile = self._teams._enemies()[table["team"][attackers]] >> theirs & 1
            table["force_fire"][attackers] = hostile == 0
        if holds.any():
            table["holding"][holders := rows[holds]] = True
            self._go_on(holders[table["next_step"][holders] != NONE])

    def take_opened_ways(self, rows: Rows) -> None:
        """Send on those of the rows that were going to fall short, and no longer have to."""
        table = self._table
        if not len(rows := rows[table["short"][rows] | table["barred"][rows]]):
            return
        rows = rows[self._is_bound_for_a_goal(rows) & ~np.isnan(table["destination"][rows, 0])]
        was_barred = table["barred"][rows]
        self._note_barred(rows)
        is_let_in = was_barred & ~table["barred"][rows]
        rows = rows[is_let_in | self.grouper.can_reach(rows, self._destinations(rows))]
        self._start_again(rows, self._destinations(rows), table["facing"][rows])

    def _note_barred(self, rows: Rows) -> None:
        """Note which attack-moves are shut out, by more than a house that stands on the goal."""
        table = self._table
        if len(rows := rows[table["fights"][rows] & ~np.isnan(table["destination"][rows, 0])]):
            table.write(
                "barred", rows, ~self.grouper.can_get_beside(rows, self._destinations(rows))
            )

    def leave_walls(self) -> None:
        """End the attacks of units on walls that no longer bar their way."""
        table = self._table
        rows = np.flatnonzero(table["barred"] & (table["task"] == FIGHT))
        foes = table.lookup(table["foe"][rows])
        is_wall = np.array(self._store.kind_index().is_wall, bool)[table["kind"][foes]]
        if len(rows := rows[is_wall & (foes != NONE) & (table["next_step"][rows] != NONE)]):
            rows = rows[self.grouper.can_get_beside(rows, self.planner.queue.peek(rows).goals)]
            table["foe"][rows] = NONE
            table.write("think_at", rows, 0)

    def restart(self, rows: Rows) -> None:
        """Start the present moves of units again, after a change of their size or way of moving."""
        table = self._table
        rows = rows[(table["task"][rows] != ESCORT) & (table["order"][rows] != STEERED)]
        is_sent = self._is_bound_for_a_goal(rows) | (table["group"][rows] != 0)
        sent = rows[is_sent & ~np.isnan(table["destination"][rows, 0])]
        destinations, facings = self._destinations(sent), table["facing"][sent]
        self._stop(rows, keep_task=True)
        table["wake"][rows] = 0
        self._start_again(sent, destinations, facings)

    def _start_again(self, rows: Rows, destinations: Array, facings: Array) -> None:
        """Set units off to (n, 3) places, in a new group where several have the same."""
        goals, which, counts = np.unique(
            destinations, axis=0, return_inverse=True, return_counts=True
        )
        numbers = np.zeros(len(rows), np.int32)
        for index in np.flatnonzero(counts > 1):
            part = which.ravel() == index
            numbers[part] = self.grouper.form(rows[part], goals[index], Formation())[1]
        self._start(rows, destinations, numbers, facings)

    def _is_bound_for_a_goal(self, rows: Rows) -> Mask:
        """Return whether each unit is on its way, or on an attack-move that waits for a breach."""
        table = self._table
        waits = table["fights"][rows] & table["short"][rows] & (table["task"][rows] == NO_TASK)
        is_bound: Mask = (table["order"][rows] >= WAITING) | waits
        return is_bound

    def _destinations(self, rows: Rows) -> Array:
        table = self._table
        return np.column_stack([table["destination"][rows], table["destination_floor"][rows]])

    def finish(self, rows: Rows) -> None:
        """Report the moves that have ended, and start those that were queued."""
        table = self._table
        table["detour"][rows] = table["sealed_off"][rows] = table["replans"][rows] = 0
        if self._groups.marches:
            rows = self._keep_marching(rows)
        if self._store.kind_index().has_weapons:
            self._try_again(rows)
        planned = table["plan"][rows] != UNPLANNED
        arrived = (table["outcome"][rows] == ARRIVED) & ~(table["short"][rows] & planned)
        # A chaser that comes to where its quarry was has not arrived.
        chasing = (table["task"][rows] == CHASE) & planned
        table["wake"][rows[chasing & arrived]] = 0
        # A unit with a `turn_rate` keeps its `facing` until `steer` has turned it that way.
        turning = rows[~np.isnan(table["facing"][rows]) & np.isinf(table["turn_rate"][rows])]
        table["heading"][turning], table["facing"][turning] = table["facing"][turning], np.nan
        table["outcome"][rows], table["plan"][rows], table["group"][rows] = 0, UNPLANNED, 0
        table["loops"][rows] = False
        table["link"][rows] *= table["climbing"][rows]
        tasks = table["task"][rows]
        if len(guards := rows[tasks == GUARD]):
            is_away, table["reach"][guards] = table["reach"][guards] > 0, 0
            table["task"][guards[~is_away]] = NO_TASK
            self._send_home(guards[is_away])
        queued = (table["next_step"][rows] != NONE) & (tasks != FIGHT)
        told = ~queued & ~chasing & (tasks != WANDER) & (tasks < GUARD)
        self._events.about("arrived", table, rows[told & arrived])
        self._events.about("blocked", table, rows[told & ~arrived])
        table.write("barred", rows[queued], False)
        self._note_barred(rows[told & table["short"][rows]])
        self._go_on(rows[queued])

    def _try_again(self, rows: Rows) -> None:
        """Repeat attack-moves that bodies have blocked, as friends who fight in a gap move on."""
        table = self._table
        rows = rows[table["fights"][rows] & (table["outcome"][rows] == BLOCKED)]
        rows = rows[(table["task"][rows] == NO_TASK) & (table["tries"][rows] < MAX_REPEATS)]
        left = np.hypot(*(table["goal"][rows] - table["position"][rows]).T) - table["radius"][rows]
        rows = rows[left > NEARLY_THERE]
        if len(rows):
            ticks, rate = self._clock.ticks, self._clock.tick_rate
            counted = rows[(table["tries"][rows] == 0) | (table["wake"][rows] <= ticks)]
            table["tries"][counted] += 1
            table["wake"][counted] = ticks + int(REPEAT_SECONDS * rate)
            self._put_back(rows)

    def _keep_marching(self, rows: Rows) -> Rows:
        """Go on with those that only made for their place in a march, and return the others."""
        table = self._table
        marching = np.isin(table["group"][rows], list(self._groups.marches))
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
    tries: Array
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
        units.short[row] = units.stalled[row] = units.tries[row] = 0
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
        units.order[row], units.plan[row] = WAITING, PENDING
        units.coast[row] = units.group[row] = 0
        units.short[row] = units.anchored[row] = units.holding[row] = units.stuck[row] = 0
