"""Carries out orders: turns goals into routes or flow fields, a fixed amount of work each tick."""

import math
from typing import Any

import numpy as np

from isolume.core.arrays import Array, distinct
from isolume.core.layer import REGION
from isolume.core.state import state_of
from isolume.core.table import Table
from isolume.sim.entities.columns import (
    BLOCKED,
    FLOWING,
    FOLLOWING,
    JOSTLED,
    PENDING,
    PLANNED,
    ROUTED,
    UNPLANNED,
    WAITING,
)
from isolume.sim.movement.group import Group, GroupColumns
from isolume.sim.movement.planning import PlanColumns, plan_routes, recheck
from isolume.sim.movement.queue import Queue
from isolume.sim.movement.routes import Routes
from isolume.sim.navigation.areas import NOWHERE
from isolume.sim.navigation.formations import find_slots
from isolume.sim.navigation.grid import SIZES, inset
from isolume.sim.navigation.jump_point import OVER_BUDGET
from isolume.sim.navigation.pathfinder import Pathfinder
from isolume.sim.navigation.reach import areas_near, resting_places

SEARCH_BUDGET = FLOW_BUDGET = 12_000
"""Nodes a tick. Searches get one more for each unit, as a node costs about what a unit does."""
REVIEW_EVERY = 12
"""Looks at a field, between looks for jams."""
SHARES_A_FIELD = 8
"""Fewer units than this are quicker with a search each."""
SPACING = 2.4
"""Between places in a group, in radii."""


class PathPlanner:
    """Plans the routes of single units, and leads groups along flow fields."""

    _STATE = "routes", "queue", "group_states", "next_group", "cursor"

    def __init__(self, table: Table, pathfinder: Pathfinder, seconds: float) -> None:
        self._table, self._pathfinder, self._seconds = table, pathfinder, seconds
        self.routes, self.queue = Routes(table), Queue(table)
        self.groups: dict[int, Group] = {}
        self.next_group = 1
        self.cursor = 0
        """The row with which searches go on, so that each gets its turn."""
        self.pending = True
        """False only if no unit waits for a search."""

    @property
    def group_states(self) -> dict[int, dict[str, Any]]:
        """The groups as plain data, for a file."""
        return {number: state_of(group) for number, group in self.groups.items()}

    @group_states.setter
    def group_states(self, states: dict[int, dict[str, Any]]) -> None:
        self.groups = {number: Group.from_state(state) for number, state in states.items()}

    def restored(self) -> None:
        """Find the members of each group again, after loading."""
        rows = np.flatnonzero(self._table["group"])
        rows = rows[np.argsort(self._table["group"][rows], kind="stable")]
        numbers = self._table["group"][rows].astype(np.int64)
        for number, group in self.groups.items():
            group.members = rows[slice(*np.searchsorted(numbers, (number, number + 1)))]

    def prepare(self, rows: Array, goals: Array, formation: str | None) -> tuple[Array, Array]:
        """Whether each can reach its goal, and its group. A `formation` means one goal for all."""
        table, grids = self._table, self._pathfinder.grids
        reached, groups = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.int64)
        taken, movement_classes = np.zeros((0, 2)), table["movement_class"][rows]
        for movement_class in sorted(
            distinct(movement_classes).tolist(),
            key=lambda movement_class: -(movement_class % SIZES),
        ):
            which, shift, labels = (
                np.flatnonzero(movement_classes == movement_class),
                inset(movement_class),
                grids.labels(movement_class),
            )
            areas = areas_near(labels, starts := table["position"].take(rows[which], 0) - shift)
            firsts = back = np.arange(len(which))
            if formation:
                _, firsts, back = np.unique(areas, return_index=True, return_inverse=True)
            ends = goals[which[firsts]] - shift
            radii = (table["radius"][rows[which[firsts]]] - shift).astype(np.float64)
            can = resting_places(
                labels, grids.grid(movement_class).links, areas[firsts], radii, starts[firsts], ends
            )
            reached[which] = can[back]
            if not formation or len(rows) == 1:
                continue
            alone = (np.bincount(back) == 1) & ~can
            for index in np.flatnonzero(~alone & (areas[firsts] != NOWHERE)):
                part = which[back == index]
                groups[part] = self._form(
                    rows[part], movement_class, ends[index], can[index], formation, taken
                )
                taken = np.concatenate([taken, self.groups[int(groups[part[0]])].slots + shift])
        return reached, groups

    def _form(
        self,
        rows: Array,
        movement_class: int,
        goal: Array,
        reached: bool,
        formation: str,
        taken: Array,
    ) -> int:
        table, shift = self._table, inset(movement_class)
        radius, slots = float(table["radius"][rows].max()), goal[None].copy()
        if radius or formation != "crowd":
            x, y = goal + shift - [table["position"][rows, axis].mean() for axis in range(2)]
            grid, spacing = (
                self._pathfinder.grids.grid(movement_class),
                max(radius * SPACING, 0.1) if radius else 0.7,
            )
            slots = find_slots(
                grid,
                goal,
                math.atan2(y, x),
                len(rows),
                radius - shift,
                spacing,
                formation,
                taken - shift,
            )
        period = self._period(rows) if len(rows) >= SHARES_A_FIELD else 0
        return self._add(Group(movement_class, slots, bool(reached), period))

    def _period(self, rows: Array) -> int:
        """A field is read often enough that nobody crosses half a tile unguided."""
        projection = self._pathfinder.survey.map.projection
        pixels = min(projection.tile_width, projection.tile_height) / 2
        speeds = self._table["speed"][rows] / np.where(self._table["in_pixels"][rows], pixels, 1)
        stride = float(speeds.max()) * self._seconds + 1e-9
        return 0 if stride > 0.5 else min(int(0.25 / stride) or 1, 6)

    def _add(self, group: Group) -> int:
        self.groups[self.next_group] = group
        self.next_group += 1
        return self.next_group - 1

    def start(self, rows: Array, goals: Array, groups: Array) -> None:
        """Set units off toward goals, alone where their group is 0."""
        table = self._table
        table["goal"][rows], table["plan"][rows], table["short"][rows] = goals, PENDING, False
        table["anchored"][rows] = False
        table["order"][rows], table["coast"][rows], self.pending = WAITING, 0, True
        for number in distinct(groups[groups > 0]).tolist():
            group, members = self.groups[number], rows[groups == number]
            table["short"][members] = not group.reached
            if group.period:
                self._join(members, number)
            else:
                gaps = np.hypot(*(table["position"][members] - table["goal"][members]).T)
                members, grid = (
                    members[np.argsort(gaps, kind="stable")],
                    self._pathfinder.grids.grid(group.movement_class),
                )
                group.claim(
                    table.view(GroupColumns), grid, members, np.ones(len(members), np.bool_)
                )

    def _join(self, rows: Array, number: int) -> None:
        table, group = self._table, self.groups[number]
        table["order"][rows], table["plan"][rows], table["group"][rows] = FLOWING, UNPLANNED, number
        # Straight for the goal, until the field comes.
        table["target"][rows] = table["goal"].take(rows, 0) - table["position"].take(rows, 0)
        table["coast"][rows] = 0
        group.members, group.needs_field = distinct(np.r_[group.members, rows]), True

    def follow(self, rows: Array, points: Array, counts: Array | int, loop: bool) -> None:
        table = self._table
        self.routes.assign(rows, points, counts, loop)
        table["order"][rows] = np.where(table["simple"][rows], FOLLOWING, ROUTED)
        table["target"][rows] = self.routes.points[table["waypoint"][rows]]
        self.face_target(rows)

    def face_target(self, rows: Array) -> None:
        table = self._table
        table["coast"][rows] = 0
        self.face(rows, table["target"][rows] - table["position"][rows])

    def face(self, rows: Array, directions: Array) -> None:
        """Turn those at once that can."""
        turned = directions.any(axis=1) & np.isinf(self._table["turn_rate"][rows])
        x, y = directions[turned].T
        self._table["heading"][rows[turned]] = np.arctan2(y, x) % math.tau

    def map_changed(self, regions: Array, movement_classes: set[int]) -> None:
        listed = np.argwhere(regions) * REGION
        top, left = (listed.min(axis=0) - SIZES).tolist()
        bottom, right = (listed.max(axis=0) + REGION + SIZES).tolist()
        box = left, top, right, bottom
        recheck(
            self._table.view(PlanColumns),
            self._pathfinder.grids.stack(movement_classes),
            self.routes.points,
            box,
        )
        for group in self.groups.values():
            group.notice(box)
        self.pending = True

    def tick(self, ticks: int) -> int:
        """Returns how many units had to give up."""
        self._lead_groups(ticks)
        return self._search() if self.pending else 0

    def _lead_groups(self, ticks: int) -> None:
        table, budget, empty = self._table, FLOW_BUDGET, []
        for number, group in list(self.groups.items()):
            if (ticks + number) % (group.period or 60) and not (
                group.period and (group.needs_field or group.stale)
            ):
                continue
            group.members = group.members[table["group"][group.members] == number]
            if not len(group.members):
                group.flow, group.needs_field, group.stale = None, False, False
                empty.append(number)
                continue
            grid = self._pathfinder.grids.grid(group.movement_class)
            if (ticks + number) % (REVIEW_EVERY * group.period) == 0:
                group.review(table.view(GroupColumns))
            if group.stale and not group.needs_field:
                self._drop_cut_off(group)
            budget -= (work := group.feed(table.view(GroupColumns), grid, budget))
            if (
                work
                and group.needs_field
                and (ticks + number) % group.period
                and len(group.members) > FLOW_BUDGET
            ):
                continue
            for rows in group.guide(table.view(GroupColumns), grid):
                self._release(rows)
        if empty:
            for number in self.queue.unused(empty):
                del self.groups[number]

    def _drop_cut_off(self, group: Group) -> None:
        """Let go of the members that no longer have any way, without searching the whole map."""
        labels, members = self._pathfinder.grids.labels(group.movement_class), group.members
        areas = areas_near(labels, self._table["position"][members] - inset(group.movement_class))
        cut_off = ~np.isin(areas, areas_near(labels, group.slots))
        self._release(members[cut_off])
        group.members = members[~cut_off]

    def _release(self, rows: Array) -> None:
        if len(rows):
            self._table["group"][rows], self._table["plan"][rows], self.pending = 0, PENDING, True

    def _search(self) -> int:
        table, grids, budget, failed = (
            self._table,
            self._pathfinder.grids,
            SEARCH_BUDGET + len(self._table),
            0,
        )
        rows = np.flatnonzero(table["plan"] == PENDING)
        self.pending = bool(len(rows))
        rows = np.roll(rows, -int(np.searchsorted(rows, self.cursor)))[:budget]
        while len(rows) and budget > 0:
            movement_class = int(table["movement_class"][rows[0]])
            same = table["movement_class"][rows] == movement_class
            batch, rows = rows[same], rows[~same]
            points, counts, work = plan_routes(
                table.view(PlanColumns),
                batch,
                grids.grid(movement_class),
                grids.labels(movement_class),
                self._pathfinder.scratch,
                budget,
            )
            batch, budget = batch[: len(counts)], budget - work
            self.cursor = int(batch[-1]) + 1
            table["plan"][batch] = PLANNED
            self.follow(batch[counts > 0], points, counts[counts > 0], False)
            for row in batch[counts == OVER_BUDGET, None]:
                slots = table["goal"][row] - inset(movement_class)
                self._join(
                    row, self._add(Group(movement_class, slots, True, self._period(row) or 1))
                )
            hopeless = batch[(counts < 0) & (counts != OVER_BUDGET)]
            table["order"][hopeless], table["outcome"][hopeless] = JOSTLED, BLOCKED
            failed += len(hopeless)
        return failed
