"""Forms the groups and marches of units that are sent together, and leads them in each tick."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, Positions, Rows, distinct
from isolume.core.kernels import kernel, lean, whole
from isolume.core.schema import NONE
from isolume.core.state import state_of
from isolume.sim.entities.columns import FLOWING, PENDING, UNPLANNED
from isolume.sim.entities.store import UnitStore
from isolume.sim.movement.group import Box, Group, GroupColumns
from isolume.sim.movement.march import March
from isolume.sim.movement.march_leader import MarchLeader
from isolume.sim.movement.obstacles import bodies_in_the_way, nodes_closed_by, places_on_grid
from isolume.sim.movement.queue import Queue
from isolume.sim.movement.waypoints import Metric
from isolume.sim.navigation.areas import NOWHERE, Labels
from isolume.sim.navigation.formations import Shape, find_slots, spacing_for
from isolume.sim.navigation.grid import SIZES, Grid, Locomotor, inset
from isolume.sim.navigation.pathfinder import Pathfinder
from isolume.sim.navigation.reach import area_near, areas_near, resting_places
from isolume.sim.teams import Teams

FLOW_BUDGET = 12_000
"""Nodes a tick."""
REVIEW_EVERY = 12
"""Looks at a field, between looks for jams."""
SHARES_A_FIELD = 8
"""Fewer units than this are quicker with a search each."""
PLACED_LATER = 10_000
"""A crowd of this many gets its places a few ticks after its order, to spread the work."""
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
        self._teams, self._seconds, self._passability = teams, seconds, pathfinder.passability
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

    # Giving orders

    def _by_grid(self, rows: Rows) -> Iterator[tuple[Locomotor, Array]]:
        """Yield each grid of some units, largest bodies first, and an index of the units on it."""
        table, stack = self._table, self._grids.stack(self._store.kind_index().locomotors)
        numbers = _grid_numbers(
            stack.number, table["kind"], table["team"], table["directions"], rows
        )
        grids = {each: self._grids.locomotors[each // 2] for each in distinct(numbers).tolist()}
        for each in sorted(grids, key=lambda n: (-(grids[n][0] % SIZES), grids[n], n % 2)):
            yield (
                grids[each],
                np.flatnonzero(numbers == each) if len(grids) > 1 else np.arange(len(rows)),
            )

    def _on_grid(self, goals: Array, locomotor: Locomotor) -> Array:
        """Return a copy of (n, 3) places on the map, as places on a grid."""
        places, classes = goals.copy(), np.array([locomotor.movement_class], np.uint8)
        if len(self._store.map._floors) > 1:
            places[:, 2] = self._passability.node_floors(classes, goals, goals[:, 2].astype("u1"))
        places[:, :2] -= locomotor.inset
        return places

    def can_reach(self, rows: Rows, goals: Array) -> Mask:
        """Return whether each unit can get to its own (x, y, floor)."""
        reached, table = np.zeros(len(rows), np.bool_), self._table
        for locomotor, which in self._by_grid(rows):
            (grid, labels), shift = self._grids.labelled(locomotor), locomotor.inset
            starts, ends = (
                places_on_grid(table, rows[which], shift),
                self._on_grid(goals[which], locomotor),
            )
            radii = (table["radius"][rows[which]] - shift).astype(np.float64)
            areas = areas_near(labels, starts)
            reached[which] = resting_places(labels, grid.nodes, areas, radii, starts, ends)
        return reached

    def form(self, rows: Rows, goal: Array, formation: Formation) -> tuple[Mask, Array]:
        """Make groups for units with one goal. Returns whether each can reach it, and its group."""
        table, taken = self._table, np.zeros((0, 3))
        reached, numbers = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.int32)
        marching = np.zeros(len(rows), np.bool_)
        for locomotor, which in self._by_grid(rows):
            (grid, labels), shift = self._grids.labelled(locomotor), locomotor.inset
            areas = _areas_of(labels, table.view(GroupColumns), rows, which, shift)
            order = np.argsort(areas, kind="stable") if (areas != areas[0]).any() else slice(None)
            areas, which = areas[order], which[order]
            bounds = np.flatnonzero(np.diff(areas, prepend=-2, append=-2))
            firsts, ends = (
                rows[which[bounds[:-1]]],
                self._on_grid(goal[None], locomotor).repeat(len(bounds) - 1, 0),
            )
            radii, starts = (
                (table["radius"][firsts] - shift).astype(np.float64),
                places_on_grid(table, firsts, shift),
            )
            can = resting_places(labels, grid.nodes, areas[bounds[:-1]], radii, starts, ends)
            reached[which] = np.repeat(can, np.diff(bounds))
            alone = (np.diff(bounds) == 1) & ~can
            for index in np.flatnonzero(~alone & (areas[bounds[:-1]] != NOWHERE)):
                part = which[bounds[index] : bounds[index + 1]]
                if formation.name == "crowd" or table["directions"][firsts[index]]:
                    others = taken if len(part) < len(rows) else None
                    group = self._group(
                        rows[part], ends[index], bool(can[index]), formation, others
                    )
                    numbers[part], taken = (
                        self._add(group),
                        np.r_[taken, group.slots + np.array([shift, shift, 0])],
                    )
                elif can[index]:
                    marching[part] = True
                else:
                    numbers[part] = self._march(len(part), goal, formation)
        if marching.any():  # of every kind, so that they keep together
            numbers[marching] = self._march(int(marching.sum()), goal, formation)
        return reached, numbers

    def escort(self, rows: Rows, leader: int, formation: Formation) -> None:
        """Have units that have no other order follow a leader."""
        self.join(rows, self._march(len(rows), np.zeros(3), formation, leader))

    def _march(self, count: int, goal: Array, formation: Formation, leader: int = NONE) -> int:
        name, facing, width = formation
        return self._add(March(name, width, facing, goal.copy(), count, leader))

    def _group(
        self, rows: Rows, goal: Array, reached: bool, formation: Formation, taken: Array | None
    ) -> Group:
        """Return a group. `taken` is the places of the order's other groups, if it has any."""
        table, first = self._table, int(rows[0])
        shares = len(rows) >= SHARES_A_FIELD and not table["directions"][first]
        period = self._period(first, _measure(table.view(GroupColumns), rows)[1]) if shares else 0
        group = Group(
            int(table["kind"][first]), int(table["team"][first]), goal[None].copy(), reached, period
        )
        if taken is None and period and len(rows) >= PLACED_LATER:
            group.unplaced, group.delay = len(rows), 3
        else:
            self._place(
                group, rows, len(rows), formation, np.zeros((0, 3)) if taken is None else taken
            )
        return group

    def _place(
        self, group: Group, rows: Rows, count: int, formation: Formation, taken: Array
    ) -> None:
        """Find `count` places around a group's one slot, clear of the units that stand there."""
        table, first, goal, facing = self._table, int(rows[0]), group.slots[0], formation.facing
        shift, on_tiles = inset(table["movement_class"][first]), table["directions"][first]
        radius, _, x, y = _measure(table.view(GroupColumns), rows)
        if not (radius or on_tiles):
            return
        if facing is None:
            facing = math.atan2(goal[1] + shift - y, goal[0] + shift - x)
        shape = Shape.of(formation.name, count, spacing_for(radius), formation.width)
        if on_tiles:  # in a box along the axes, with a middle file and a middle rank
            name = "box" if formation.name == "crowd" else formation.name
            shape = Shape.of(name, count, 2 * shift + 1, formation.width)
            shape = shape._replace(ranks=shape.ranks | 1, files=shape.files | 1)
            goal, facing = (
                np.floor(goal) + np.array([0.5, 0.5, 0]),
                round(facing / (math.pi / 2)) * math.pi / 2,
            )
        grid = self._grid_of(group.kind, group.team)[1]
        others = bodies_in_the_way(table, self._teams, first, firm_only=False)
        others = _others_near(
            table["position"], others, rows, goal[0], goal[1], 2 * shape.reach() + 8
        )
        taken = np.concatenate(
            [taken - (shift, shift, 0), nodes_closed_by(table, others, first, grid)]
        )
        group.slots = find_slots(grid, goal, facing, shape, radius - shift, taken)

    def _period(self, row: int, speed: float) -> int:
        """Return the ticks between looks at a field, so nobody crosses half a tile unguided."""
        if self._table["in_pixels"][row]:
            projection = self._store.map.projection
            speed /= min(projection.tile_width, projection.tile_height) / 2
        grid = self._grid_of(int(self._table["kind"][row]), int(self._table["team"][row]))[1]
        stride = speed * self._seconds / min(grid.least_cost, 1) + 1e-9
        return 0 if stride > 0.5 else min(int(0.25 / stride) or 1, 6)

    def _add(self, each: Group | March) -> int:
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
            each.needs_field = True
        else:
            table["short"][rows] = not each.reached
            gaps = np.hypot(*(table["position"][rows] - table["goal"][rows]).T)
            rows, grid = (
                rows[np.argsort(gaps, kind="stable")],
                self._grid_of(each.kind, each.team)[1],
            )
            each.claim(table.view(GroupColumns), grid, rows, np.ones(len(rows), np.bool_))
            return
        each.members = distinct(np.concatenate([each.members, rows]))

    def lead_alone(self, row: int) -> None:
        """Give a flow field of its own to a unit whose search takes too long for one tick."""
        table = self._table
        x, y = table["goal"][row] - inset(table["movement_class"][row])
        slots = np.array([[x, y, table["goal_floor"][row]]])
        period = self._period(row, float(table["speed"][row])) or 1
        group = Group(
            int(table["kind"][row]), int(table["team"][row]), slots, not table["short"][row], period
        )
        self.join(np.array([row]), self._add(group))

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
            if not (due or (group.period and (group.needs_field or group.stale))):
                continue
            if self._is_empty(group, number):
                empty.append(number)
            else:
                budget, busy = budget - self._lead(group, ticks + number, budget), True
        period = max(int(MARCH_PERIOD / self._seconds), 1)
        for number, march in self.marches.items():
            if (ticks + number) % period and len(march.path):
                continue
            if self._is_empty(march, number):
                empty.append(number)
            else:
                self._leader.lead(march, period * self._seconds)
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

    def _grid_of(self, kind: int, team: int) -> tuple[Locomotor, Grid]:
        locomotor = self._grids.for_team(self._store.kinds[kind]._locomotor, team)
        return locomotor, self._grids.grid(locomotor)

    def _lead(self, group: Group, phase: int, budget: int) -> int:
        """Grow a group's field and direct its members. Returns the work done."""
        if group.unplaced:
            group.delay -= 1
            if group.delay <= 0:
                self._place(group, group.members, group.unplaced, Formation(), np.zeros((0, 3)))
                group.unplaced = group.delay = 0
            return 0
        units, (locomotor, grid) = (
            self._table.view(GroupColumns),
            self._grid_of(group.kind, group.team),
        )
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
        everyone, shift = np.arange(len(members)), locomotor.inset
        areas = _areas_of(labels, table.view(GroupColumns), members, everyone, shift)
        some_slots = group.slots[:: len(group.slots) // 256 + 1].copy()
        cut_off = ~np.isin(areas, distinct(areas_near(labels, some_slots)))
        cut_off |= np.take(self._grids.access(), table["team"][members]) != locomotor.barred
        self._release(members[cut_off])
        group.members = members[~cut_off]

    def _release(self, rows: Rows) -> None:
        self._table["group"][rows], self._table["plan"][rows] = 0, PENDING


@kernel
def _grid_numbers(number: Array, kind: Array, team: Array, directions: Array, rows: Rows) -> Array:
    """Return twice the number of each row's grid, and 1 more if it moves on tiles."""
    numbers = np.empty(len(rows), np.int32)
    for index, row in enumerate(rows):
        numbers[index] = 2 * number[kind[row], team[row]] + (directions[row] != 0)
    return numbers


@kernel
def _areas_of(labels: Labels, units: GroupColumns, rows: Rows, which: Array, shift: float) -> Array:
    areas = np.empty(len(which), np.int32)
    for index, each in enumerate(which):
        row = rows[each]
        x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
        areas[index] = area_near(labels, (x, y, whole(units.node_floor[row])))
    return areas


@lean
def _measure(units: GroupColumns, rows: Rows) -> tuple[float, float, float, float]:
    """Return the greatest radius and speed of some units, and the x and y of their middle."""
    radius = speed = x = y = 0.0
    for row in rows:
        radius, speed = max(radius, units.radius[row]), max(speed, units.speed[row])
        x, y = x + units.position[row, 0], y + units.position[row, 1]
    return radius, speed, x / len(rows), y / len(rows)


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
