"""Divides the units of one order into groups and marches, by where each can go."""

from collections.abc import Iterator

import numpy as np

from isolume.core.arrays import Array, Mask, Rows, distinct
from isolume.core.kernels import kernel
from isolume.core.schema import NONE
from isolume.sim.entities.store import UnitStore
from isolume.sim.movement.group import Group, GroupColumns, areas_of, measure
from isolume.sim.movement.group_system import Formation, GroupSystem
from isolume.sim.movement.march import March
from isolume.sim.movement.obstacles import places_on_grid
from isolume.sim.navigation.areas import NOWHERE
from isolume.sim.navigation.grid import SIZES, Locomotor, inset
from isolume.sim.navigation.pathfinder import Pathfinder
from isolume.sim.navigation.reach import areas_near, resting_places

SHARES_A_FIELD = 8
"""Fewer units than this are quicker with a search each."""
PLACED_LATER = 10_000
"""A crowd of this many gets its places a few ticks after its order, to spread the work."""
Part = Array | slice
"""An index into the rows of an order."""


class Grouper:
    """Makes the groups and marches that a `GroupSystem` then leads."""

    def __init__(self, store: UnitStore, pathfinder: Pathfinder, groups: GroupSystem) -> None:
        self._store, self._table, self.groups = store, store.table, groups
        self._grids, self._passability = pathfinder.grids, pathfinder.passability

    def _by_grid(self, rows: Rows) -> Iterator[tuple[Locomotor, Part]]:
        """Yield each grid of some units, largest bodies first, and an index of the units on it."""
        table, stack = self._table, self._grids.stack(self._store.kind_index().locomotors)
        numbers = _grid_numbers(
            stack.number, table["kind"], table["team"], table["directions"], rows
        )
        grids = {each: self._grids.locomotors[each // 2] for each in distinct(numbers).tolist()}
        for each in sorted(grids, key=lambda n: (-(grids[n][0] % SIZES), grids[n], n % 2)):
            yield grids[each], np.flatnonzero(numbers == each) if len(grids) > 1 else slice(None)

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
            starts = places_on_grid(table, rows[which], shift)
            ends = self._on_grid(goals[which], locomotor)
            radii = (table["radius"][rows[which]] - shift).astype(np.float64)
            areas = areas_near(labels, starts)
            reached[which] = resting_places(labels, grid.nodes, areas, radii, starts, ends)
        return reached

    def can_get_beside(self, rows: Rows, goals: Array) -> Mask:
        """Return whether each unit can get to its own goal, or to the side of what stands on it."""
        reached = np.zeros(len(rows), np.bool_)
        for locomotor, which in self._by_grid(rows):
            labels = self._grids.labelled(locomotor)[1]
            starts = places_on_grid(self._table, rows[which], locomotor.inset)
            ends = self._on_grid(goals[which], locomotor)
            reached[which] = areas_near(labels, starts) == areas_near(labels, ends)
        return reached

    def form(self, rows: Rows, goal: Array, formation: Formation) -> tuple[Mask, Array]:
        """Make groups for units with one goal. Returns whether each can reach it, and its group."""
        reached, numbers = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.int32)
        marching, taken = np.zeros(len(rows), np.bool_), np.zeros((0, 3))
        for locomotor, which in self._by_grid(rows):
            for part, end, can in self._by_area(rows, which, locomotor, goal):
                members, reached[part] = rows[part], can
                if len(members) == 1 and not can:
                    continue
                if formation.name == "crowd" or self._table["directions"][members[0]]:
                    others = taken if len(members) < len(rows) else None
                    group = self._group(members, end, can, formation, others)
                    numbers[part], shift = self.groups.add(group), locomotor.inset
                    taken = np.r_[taken, group.slots + np.array([shift, shift, 0])]
                elif can:
                    marching[part] = True
                else:
                    numbers[part] = self._march(len(members), goal, formation)
        if marching.any():  # of every kind, so that they keep together
            numbers[marching] = self._march(int(marching.sum()), goal, formation)
        return reached, numbers

    def _by_area(
        self, rows: Rows, which: Part, locomotor: Locomotor, goal: Array
    ) -> Iterator[tuple[Part, Array, bool]]:
        """Divide the units of one grid by their connected areas, and leave out those in none.

        For each area it yields an index of its units, the place on the grid at which they will
        end, and whether that is the goal.
        """
        table, shift, own = self._table, locomotor.inset, rows[which]
        grid, labels = self._grids.labelled(locomotor)
        areas = areas_of(labels, table.view(GroupColumns), own, shift)
        parts, firsts = [which], np.zeros(1, np.int64)
        if (areas != areas[0]).any():
            order = np.argsort(areas, kind="stable")
            starts = np.flatnonzero(np.diff(areas[order], prepend=NOWHERE - 1))
            parts = [*np.split(np.arange(len(rows))[which][order], starts[1:])]
            firsts = order[starts]
        ends = self._on_grid(goal[None], locomotor).repeat(len(firsts), 0)
        radii = (table["radius"][own[firsts]] - shift).astype(np.float64)
        places = places_on_grid(table, own[firsts], shift)
        can = resting_places(labels, grid.nodes, areas[firsts], radii, places, ends)
        for index in np.flatnonzero(areas[firsts] != NOWHERE):
            yield parts[index], ends[index], bool(can[index])

    def escort(self, rows: Rows, leader: int, formation: Formation) -> None:
        """Have units that have no other order follow a leader."""
        self.groups.join(rows, self._march(len(rows), np.zeros(3), formation, leader))

    def _march(self, count: int, goal: Array, formation: Formation, leader: int = NONE) -> int:
        name, facing, width = formation
        return self.groups.add(March(name, width, facing, goal.copy(), count, leader))

    def _group(
        self, rows: Rows, goal: Array, reached: bool, formation: Formation, taken: Array | None
    ) -> Group:
        """Return a group. `taken` is the places of the order's other groups, if it has any."""
        group = self._new_group(rows, goal, reached, period := self._shared_period(rows))
        if taken is None and period and len(rows) >= PLACED_LATER:
            group.unplaced, group.delay = len(rows), 3
        else:
            self.groups.place(
                group, rows, len(rows), formation, np.zeros((0, 3)) if taken is None else taken
            )
        return group

    def _new_group(self, rows: Rows, goal: Array, reached: bool, period: int) -> Group:
        """Return a group with one slot, on the grid of some units."""
        kind, team = (int(self._table[name][rows[0]]) for name in ("kind", "team"))
        return Group(kind, team, goal[None].copy(), reached, period)

    def _shared_period(self, rows: Rows) -> int:
        """Return the `_period` of units of one grid, or 0 if each is better off with a search."""
        table, first = self._table, int(rows[0])
        if len(rows) < SHARES_A_FIELD or table["directions"][first]:
            return 0
        return self._period(first, measure(table.view(GroupColumns), rows)[1])

    def _period(self, row: int, speed: float) -> int:
        """Return the ticks between looks at a field, so nobody crosses half a tile unguided."""
        if self._table["in_pixels"][row]:
            speed /= self._store.map.projection._shortest_step
        grid = self.groups.grid_of(int(self._table["kind"][row]), int(self._table["team"][row]))[1]
        stride = speed * self.groups.seconds / min(grid.least_cost, 1) + 1e-9
        return 0 if stride > 0.5 else min(int(0.25 / stride) or 1, 6)

    def lead_together(self, rows: Rows, goal: Array) -> None:
        """Have units that wait for paths to about one (x, y, floor) share a flow field to it."""
        for locomotor, which in self._by_grid(rows):
            for part, end, _ in self._by_area(rows, which, locomotor, goal):
                if period := self._shared_period(members := rows[part]):
                    group = self._new_group(members, end, True, period)
                    self.groups.join(members, self.groups.add(group))

    def lead_alone(self, row: int) -> None:
        """Give a flow field of its own to a unit whose search takes too long for one tick."""
        table = self._table
        x, y = table["goal"][row] - inset(table["movement_class"][row])
        rows, goal = np.array([row]), np.array([x, y, table["goal_floor"][row]])
        period = self._period(row, float(table["speed"][row])) or 1
        group = self._new_group(rows, goal, not table["short"][row], period)
        self.groups.join(rows, self.groups.add(group))


@kernel
def _grid_numbers(number: Array, kind: Array, team: Array, directions: Array, rows: Rows) -> Array:
    """Return twice the number of each row's grid, and 1 more if it moves on tiles."""
    numbers = np.empty(len(rows), np.int32)
    for index, row in enumerate(rows):
        numbers[index] = 2 * number[kind[row], team[row]] + (directions[row] != 0)
    return numbers
