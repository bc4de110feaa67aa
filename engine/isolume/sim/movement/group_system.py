"""Keeps the groups and marches of units that were sent together, and leads them in each tick."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions, Rows, distinct
from isolume.core.kernels import kernel, lean
from isolume.core.state import state_of
from isolume.sim.entities.columns import FLOWING, PENDING, UNPLANNED
from isolume.sim.entities.store import UnitStore
from isolume.sim.movement.group import Box, Group, GroupColumns, areas_of, measure
from isolume.sim.movement.march import March
from isolume.sim.movement.march_leader import MarchLeader
from isolume.sim.movement.obstacles import bodies_in_the_way, nodes_closed_by
from isolume.sim.movement.queue import Queue
from isolume.sim.movement.waypoints import Metric
from isolume.sim.navigation.formations import Shape, find_slots, spacing_for
from isolume.sim.navigation.grid import Grid, Locomotor, inset
from isolume.sim.navigation.pathfinder import Pathfinder
from isolume.sim.navigation.reach import areas_near
from isolume.sim.teams import Teams

FLOW_BUDGET = 12_000
"""Nodes a tick."""
REVIEW_EVERY = 12
"""Looks at a field, between looks for jams."""
MARCH_PERIOD = 0.06
"""Seconds between two updates of a march."""


class Formation(NamedTuple):
    """How units with one goal are to stand."""

    name: str = "crowd"
    facing: float | None = None
    width: float | None = None


class _Joining(NamedTuple):
    """The columns that joining a group writes."""

    position: Array
    goal: Array
    target: Array
    order: Array
    coast: Array
    plan: Array
    group: Array
    short: Array


class GroupSystem:
    """Keeps groups and marches by number. A unit's `group` column says which it belongs to."""

    _STATE = "group_states", "march_states", "next_number"

    def __init__(
        self, store: UnitStore, pathfinder: Pathfinder, teams: Teams, pixels: Metric, seconds: float
    ) -> None:
        self._store, self._table, self._grids = store, store.table, pathfinder.grids
        self._teams, self.seconds = teams, seconds
        self._leader = MarchLeader(store, pathfinder, teams, pixels)
        self.groups: dict[int, Group] = {}
        self.marches: dict[int, March] = {}
        self.next_number = 1

    @property
    def group_states(self) -> dict[int, dict[str, Any]]:
        """The groups as plain data, for a file."""
        return {number: state_of(group) for number, group in self.groups.items()}

    @group_states.setter
    def group_states(self, states: dict[int, dict[str, Any]]) -> None:
        self.groups = {number: Group.from_state(state) for number, state in states.items()}

    @property
    def march_states(self) -> dict[int, dict[str, Any]]:
        """The marches as plain data, for a file."""
        return {number: state_of(march) for number, march in self.marches.items()}

    @march_states.setter
    def march_states(self, states: dict[int, dict[str, Any]]) -> None:
        self.marches = {number: March.from_state(state) for number, state in states.items()}

    def restored(self) -> None:
        """Find the members of each group and march again, after loading."""
        rows = np.flatnonzero(self._table["group"])
        rows = rows[np.argsort(self._table["group"][rows], kind="stable")]
        numbers = self._table["group"][rows].astype(np.int64)
        for number, each in (self.groups | self.marches).items():
            each.members = rows[slice(*np.searchsorted(numbers, (number, number + 1)))]

    def place(
        self, group: Group, rows: Rows, count: int, formation: Formation, taken: Array
    ) -> None:
        """Find `count` places around a group's one slot, clear of the units that stand there."""
        table, first, goal, facing = self._table, int(rows[0]), group.slots[0], formation.facing
        shift, on_tiles = inset(table["movement_class"][first]), table["directions"][first]
        radius, _, x, y = measure(table.view(GroupColumns), rows)
        if not (radius or on_tiles):
            return
        if facing is None:
            facing = math.atan2(goal[1] + shift - y, goal[0] + shift - x)
        shape = Shape.of(formation.name, count, spacing_for(radius), formation.width)
        if on_tiles:  # in a box along the axes, with a middle file and a middle rank
            name = "box" if formation.name == "crowd" else formation.name
            shape = Shape.of(name, count, 2 * shift + 1, formation.width)
            shape = shape._replace(ranks=shape.ranks | 1, files=shape.files | 1)
            goal = np.floor(goal) + np.array([0.5, 0.5, 0])
            facing = round(facing / (math.pi / 2)) * math.pi / 2
        grid = self.grid_of(group.kind, group.team)[1]
        others = bodies_in_the_way(table, self._teams, first, firm_only=False)
        others = _others_near(
            table["position"], others, rows, goal[0], goal[1], 2 * shape.reach() + 8
        )
        taken = np.concatenate(
            [taken - (shift, shift, 0), nodes_closed_by(table, others, first, grid)]
        )
        group.slots = find_slots(grid, goal, facing, shape, radius - shift, taken)

    def add(self, each: Group | March) -> int:
        """Keep a new group or march, and return its number."""
        if isinstance(each, Group):
            self.groups[self.next_number] = each
        else:
            self.marches[self.next_number] = each
        self.next_number += 1
        return self.next_number - 1

    def join(self, rows: Rows, number: int) -> None:
        """Bring units, whose goals are set and who wait for a plan, into a group or a march."""
        table, each = self._table, self.groups.get(number) or self.marches[number]
        if isinstance(each, March):
            table["group"][rows], table["plan"][rows] = number, UNPLANNED
        elif each.period:
            _start_flowing(table.view(_Joining), rows, number, not each.reached)
            each.needs_field |= not each.flow  # or else its next look tells
        else:
            table["short"][rows] = not each.reached
            gaps = np.hypot(*(table["position"][rows] - table["goal"][rows]).T)
            rows = rows[np.argsort(gaps, kind="stable")]
            grid = self.grid_of(each.kind, each.team)[1]
            each.claim(table.view(GroupColumns), grid, rows, np.ones(len(rows), np.bool_))
            return
        # A stable sort merges runs that are in order, which the members are.
        each.members = distinct(np.sort(np.concatenate([each.members, rows]), kind="stable"))

    # Each tick

    def map_changed(self, box: Box) -> None:
        """Have groups and marches plan anew, if a change within a box may call for that."""
        for group in self.groups.values():
            group.notice(box)
        for march in self.marches.values():
            march.stale = True

    def floors_changed(self) -> None:
        """Drop every flow field, as each is of the number of floors that the map had."""
        for group in self.groups.values():
            if group.flow:
                group.rest()
                group.needs_field = True

    def tick(self, ticks: int, queue: Queue) -> bool:
        """Lead those whose turn it is. Returns whether any unit may now wait for a search."""
        budget, empty, busy = FLOW_BUDGET, [], False
        for number, group in self.groups.items():
            due = (ticks + number) % (group.period or 60) == 0
            is_growing = group.period and (group.needs_field or group.stale)
            if not (due or (is_growing and (budget > 0 or group.unplaced))):
                continue
            if self._is_empty(group, number):
                empty.append(number)
            else:
                budget, busy = budget - self._lead(group, ticks + number, budget), True
        period = max(int(MARCH_PERIOD / self.seconds), 1)
        for number, march in self.marches.items():
            if (ticks + number) % period and len(march.path):
                continue
            if self._is_empty(march, number):
                empty.append(number)
            else:
                self._leader.lead(march, period * self.seconds)
                busy = True
        for number in queue.unused(empty) if empty else ():
            del (self.groups if number in self.groups else self.marches)[number]
        self._table.version += busy
        return busy

    def _is_empty(self, each: Group | March, number: int) -> bool:
        each.members = _still_in(self._table["group"], each.members, number)
        if not len(each.members):
            each.rest()
        return not len(each.members)

    def grid_of(self, kind: int, team: int) -> tuple[Locomotor, Grid]:
        """Return the grid on which a team's units of one kind move."""
        locomotor = self._grids.for_team(self._store.kinds[kind]._locomotor, team)
        return locomotor, self._grids.grid(locomotor)

    def _lead(self, group: Group, phase: int, budget: int) -> int:
        """Grow a group's field and direct its members. Returns the work done."""
        if group.unplaced:
            group.delay -= 1
            if group.delay <= 0:
                self.place(group, group.members, group.unplaced, Formation(), np.zeros((0, 3)))
                group.unplaced = group.delay = 0
            return 0
        units = self._table.view(GroupColumns)
        locomotor, grid = self.grid_of(group.kind, group.team)
        if phase % (REVIEW_EVERY * group.period) == 0:
            group.review(units)
        if group.stale and not group.needs_field:
            self._drop_cut_off(group, locomotor)
        if not len(group.members):
            return 0
        work = group.feed(units, grid, budget, partial(self._obstacles, group, grid))
        growing = work and group.needs_field and len(group.members) > FLOW_BUDGET
        if not (growing and phase % group.period):
            for rows in group.guide(units, grid):
                self._release(rows)
        return work

    def _obstacles(self, group: Group, grid: Grid) -> Array:
        mover = int(group.members[0])
        bodies = bodies_in_the_way(self._table, self._teams, mover, firm_only=True)
        return nodes_closed_by(self._table, bodies, mover, grid)

    def _drop_cut_off(self, group: Group, locomotor: Locomotor) -> None:
        """Let go of members that have no way, or other gates, without searching the whole map."""
        table, labels, members = self._table, self._grids.labelled(locomotor)[1], group.members
        areas = areas_of(labels, table.view(GroupColumns), members, locomotor.inset)
        some_slots = group.slots[:: len(group.slots) // 256 + 1].copy()
        cut_off = ~np.isin(areas, distinct(areas_near(labels, some_slots)))
        cut_off |= np.take(self._grids.access(), table["team"][members]) != locomotor.barred
        self._release(members[cut_off])
        group.members = members[~cut_off]

    def _release(self, rows: Rows) -> None:
        self._table["group"][rows], self._table["plan"][rows] = 0, PENDING


@kernel
def _others_near(
    position: Positions, bodies: Rows, own: Rows, x: float, y: float, reach: float
) -> Rows:
    """Return those of `bodies` that are not in `own` and are within a square around (x, y)."""
    is_own, found, count = np.zeros(len(position), np.bool_), np.empty_like(bodies), 0
    for row in own:
        is_own[row] = True
    for row in bodies:
        if not is_own[row] and max(abs(position[row, 0] - x), abs(position[row, 1] - y)) < reach:
            found[count], count = row, count + 1
    return found[:count]


@lean
def _start_flowing(units: _Joining, rows: Rows, number: int, short: bool) -> None:
    for row in rows:
        units.order[row], units.plan[row], units.coast[row] = FLOWING, UNPLANNED, 0
        units.group[row], units.short[row] = number, short
        for axis in range(2):  # straight for the goal, until the field comes
            units.target[row, axis] = units.goal[row, axis] - units.position[row, axis]


@kernel
def _still_in(group: Array, rows: Rows, number: int) -> Rows:
    kept, count = np.empty_like(rows), 0
    for row in rows:
        kept[count], count = row, count + (group[row] == number)
    return kept[:count]
