"""A crowd that shares one order, and so one search.

Its members go down a flow field toward the places around their goal. Each claims a place once it
can see it. The first to come get the furthest, so nobody has to push through those who have come.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask, Rows, floor_zeros
from isolume.core.kernels import extremes, in_threads, inlined, kernel, lean, parts_of, whole
from isolume.core.layer import REGION
from isolume.core.state import from_state
from isolume.sim.movement.progress import SETTLE
from isolume.sim.navigation.areas import Labels
from isolume.sim.navigation.flow_field import (
    AT_GOAL,
    JAM_STEP,
    PLUGGED,
    PLUGGED_COST,
    FlowField,
    downhill,
    link_downhill,
)
from isolume.sim.navigation.grid import Grid, Place, inset, node_under, place_at, set_place
from isolume.sim.navigation.lines import line_cost
from isolume.sim.navigation.reach import area_near

FIRST_NODE_BUDGET = 1024
MAX_CLAIMS = 1024
MAX_REFUSALS = 32
JAMS_FROM = 100
"""Fewer units than this do not mind their own jams."""
JAM_COST = 3
"""Of a tile that is full of units who cannot move."""
Box = tuple[int, int, int, int]
"""(left, top, right, bottom) in tiles."""


class GroupColumns(NamedTuple):
    """The columns that groups read and write."""

    position: Array
    radius: Array
    movement_class: Array
    target: Array
    coast: Array
    goal: Array
    pace: Array
    speed: Array
    stuck: Array
    detour: Array
    sealed_off: Array
    node_floor: Array
    goal_floor: Array
    link: Array
    climbing: Array


class Group:
    """Units on one grid that go to places around one goal."""

    _STATE = (
        *("kind", "team", "slots", "reached", "period", "claimed", "unplaced", "delay"),
        *("flow", "old_flow", "jammed", "node_budget", "needs_field", "stale"),
    )

    def __init__(self, kind: int, team: int, slots: Array, reached: bool, period: int) -> None:
        self.kind, self.team = kind, team
        """Those of a member, which say what grid it moves on."""
        self.slots = slots
        """Its (n, 3) places, on that grid. The first `claimed` are taken."""
        self.claimed, self.reached = 0, reached
        self.unplaced = self.delay = 0
        """How many places are yet to be found around its one slot, and after how many ticks."""
        self.period = period
        """Ticks between looks at the field. With 0 there is none: each member finds its own way."""
        self.flow: FlowField | None = None
        self.old_flow: FlowField | None = None
        """It guides the members that a new field has yet to reach."""
        self.jammed: Box | None = None
        """All of the field's jams are within this."""
        self.node_budget = FIRST_NODE_BUDGET
        self.needs_field = True
        """Whether the field has yet to come to some member."""
        self.stale = False
        self.members: Rows = np.zeros(0, np.int64)

    @staticmethod
    def from_state(state: dict[str, Any]) -> "Group":
        """Return the group that `state_of` described. Loading validates it afterwards."""
        group = from_state(Group, state)
        for name in "flow", "old_flow":
            setattr(group, name, state[name] and from_state(FlowField, state[name]))
        return group

    def rest(self) -> None:
        """Drop the field, as the group has no members until a queued order brings some."""
        self.flow = self.old_flow = self.jammed = None
        self.needs_field = self.stale = False

    def notice(self, box: Box) -> None:
        """Take note that the map has changed within a box."""
        if self.flow:
            left, top, right, bottom = box
            part = self.flow.times[:, max(top, 0) : bottom, max(left, 0) : right]
            self.stale |= part.size > 256 * REGION**2 or bool(part.any())

    def review(self, units: GroupColumns) -> None:
        """Plan anew while members are held up, so that they spread out or find another gap."""
        if self.flow:
            held_up, detours = _count_hindered(units, self.members)
            crowded = len(self.members) >= JAMS_FROM and held_up > len(self.members) / 10
            self.stale |= crowded or bool(detours or self.jammed)

    def feed(
        self, units: GroupColumns, grid: Grid, budget: int, obstacles: Callable[[], Array]
    ) -> int:
        """Grow the field if a member needs that, and return the work done.

        `obstacles` returns the nodes under bodies that stand firm.
        """
        if self.stale and not self.needs_field:  # not in mid-search, or edits could starve it
            jams = self._jams(units, grid, obstacles)
            self.old_flow, self.flow = self.flow, FlowField(self.slots, jams, grid)
            self.stale, self.needs_field = False, True
        if not self.needs_field or budget <= 0:
            return 0
        self.flow = self.flow or FlowField(self.slots, _no_jams(grid), grid)
        work = self.flow.grow(grid, min(self.node_budget, budget))
        self.node_budget = min(self.node_budget * 4, 1 << 30)
        return work

    def _jams(self, units: GroupColumns, grid: Grid, obstacles: Callable[[], Array]) -> Array:
        """Return the jams for a new field. Only the part of the map that has any is touched."""
        jams = _no_jams(grid)
        before = self.flow.jams if self.flow else jams
        crowd = self.members if len(self.members) >= JAMS_FROM else self.members[:0]
        left, top, right, bottom = _mark_jams(
            units, crowd, before, self.jammed or (0, 0, 0, 0), jams
        )
        self.jammed = (left, top, right, bottom) if left < right else None
        if units.detour[self.members].any():
            x, y, floor = obstacles().T
            jams[floor, y, x] = PLUGGED
        return jams

    def guide(self, units: GroupColumns, grid: Grid) -> tuple[Rows, Rows]:
        """Point the members downhill. Returns those that claimed a place, and those with no way."""
        if not self.flow:
            return self.members[:0], self.members[:0]
        flow, old = self.flow, self.old_flow or self.flow
        fields, parts = (flow.times, flow.jams, old.times, old.jams), parts_of(len(self.members))
        times = np.concatenate(
            in_threads(lambda part: _read_field(units, self.members[part], grid, *fields), parts)
        )
        unreached = times <= 0
        self.needs_field = bool(len(self.flow.front) and unreached.any())
        self.old_flow = self.old_flow if self.needs_field else None
        close = np.flatnonzero(
            ~unreached
            & (
                times
                < 2.5 * math.sqrt(len(self.slots)) * max(2 * units.radius[self.members[0]], 0.7)
                + 10
            )
        )
        if len(close) > MAX_CLAIMS:
            close = close[times[close] <= np.partition(times[close], MAX_CLAIMS)[MAX_CLAIMS]]
        close = close[np.argsort(times[close], kind="stable")[:MAX_CLAIMS]]
        claimed = self.claim(units, grid, self.members[close], times[close] <= AT_GOAL)
        return claimed, self.members[:0] if self.needs_field else self.members[unreached]

    def claim(self, units: GroupColumns, grid: Grid, rows: Rows, regardless: Mask) -> Rows:
        """Give rows places that they can see, or any if `regardless`. Returns who got one."""
        if not len(rows):
            return rows
        if not self.claimed:
            entry = units.position[rows[:16]].mean(axis=0) - inset(units.movement_class[rows[0]])
            self.slots = _furthest_first(self.slots, *entry)
        got = _claim(units, rows, regardless, grid, self.slots, self.claimed)
        self.claimed = (self.claimed + int(got.sum())) % len(self.slots)
        taken: Rows = rows[got]
        return taken


def _no_jams(grid: Grid) -> Array:
    return floor_zeros(len(grid.mixed), grid.mixed.shape[1:], np.uint8)


@inlined
def _place_of(units: GroupColumns, row: int) -> Place:
    shift, floor = inset(units.movement_class[row]), whole(units.node_floor[row])
    return units.position[row, 0] - shift, units.position[row, 1] - shift, floor


@lean
def _count_hindered(units: GroupColumns, rows: Rows) -> tuple[int, int]:
    """Return how many are held up, and how many have met a firm body."""
    held_up = detours = 0
    for row in rows:
        held_up += units.pace[row] < 0.6 * units.speed[row]
        detours += units.detour[row]
    return held_up, detours


@kernel
def _mark_jams(units: GroupColumns, rows: Rows, before: Array, box: Box, jams: Array) -> Box:
    """Fill `jams`, and return the box of those that it has.

    Each is the mean of what it was and what it is, so that a crowd does not swing between two ways.
    """
    floors, height, width = jams.shape
    left, top, right, bottom = box if box[2] else (width, height, 0, 0)
    for row in rows:
        x, y, _ = node_under(jams, _place_of(units, row))
        left, right = min(left, max(x - 1, 0)), max(right, min(x + 2, width))
        top, bottom = min(top, max(y - 1, 0)), max(bottom, min(y + 2, height))
    cover = np.zeros((floors, max(bottom - top, 0), max(right - left, 0)), np.float32)
    for row in rows:
        x, y, floor = node_under(jams, _place_of(units, row))
        held_up = max(1 - units.pace[row] / max(units.speed[row], 1e-6), 0.0)
        for j in range(max(y - 1, top), min(y + 2, bottom)):
            for i in range(max(x - 1, left), min(x + 2, right)):
                cover[floor, j - top, i - left] += held_up * (2 * units.radius[row]) ** 2 / 9
    low_x, low_y, high_x, high_y = right, bottom, left, top
    for floor, j, i in np.ndindex(cover.shape):
        x, y = left + i, top + j
        was = before[floor, y, x] * (before[floor, y, x] != PLUGGED)
        jam = int((was + min(float(cover[floor, j, i]), 1.0) * JAM_COST / JAM_STEP) / 2)
        if jam:
            jams[floor, y, x] = jam
            low_x, low_y = min(low_x, x), min(low_y, y)
            high_x, high_y = max(high_x, x + 1), max(high_y, y + 1)
    return low_x, low_y, high_x, high_y


@kernel
def _read_field(
    units: GroupColumns,
    rows: Rows,
    grid: Grid,
    field: Array,
    jams: Array,
    old_field: Array,
    old_jams: Array,
) -> Array:
    """Give each row its direction, and return its time.

    One that is stuck gets `AT_GOAL`, so that it claims a place and looks for a way of its own.
    """
    times, has_ladders = np.empty(len(rows), np.float32), len(grid.ladders) > 0
    for index, row in enumerate(rows):
        if has_ladders and units.climbing[row]:
            times[index] = PLUGGED_COST
            continue
        place = _place_of(units, row)
        x, y, floor = node_under(field, place)
        times[index] = AT_GOAL if units.stuck[row] > 2 * SETTLE else field[floor, y, x]
        is_new = field[floor, y, x] > 0
        guide = field if is_new else old_field
        units.sealed_off[row] = guide[floor, y, x] > PLUGGED_COST
        if guide[floor, y, x] > 0:
            way_x, way_y = downhill(grid, guide, place)
            if (way_x or way_y) and (way_x, way_y) != (units.target[row, 0], units.target[row, 1]):
                units.target[row, 0], units.target[row, 1] = way_x, way_y
                units.coast[row] *= units.radius[row] > 0  # a body coasts for one tick at most
            if has_ladders:
                units.link[row] = link_downhill(grid, jams if is_new else old_jams, guide, place)
    return times


@kernel
def _furthest_first(slots: Array, x: float, y: float) -> Array:
    """Sort places by their distance from a point, to a tenth of a tile, by counting."""
    keys = np.empty(len(slots), np.int32)
    for slot in range(len(slots)):
        keys[slot] = 10 * math.sqrt((slots[slot, 0] - x) ** 2 + (slots[slot, 1] - y) ** 2)
    nearest, furthest = extremes(keys)
    starts = np.zeros(furthest - nearest + 2, np.int64)
    for key in keys:
        starts[furthest - key + 1] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    ordered = np.empty_like(slots)
    for slot, key in enumerate(keys):
        set_place(ordered, starts[furthest - key], place_at(slots, slot))
        starts[furthest - key] += 1
    return ordered


@kernel
def _claim(
    units: GroupColumns, rows: Rows, regardless: Mask, grid: Grid, slots: Array, claimed: int
) -> Mask:
    """Let each take the nearest of the next rank or two of places."""
    got, refusals, choice = np.zeros(len(rows), np.bool_), 0, int(1.5 * math.sqrt(len(slots))) + 1
    for index, row in enumerate(rows):
        x, y, _ = place = _place_of(units, row)
        best, least, shift = claimed, math.inf, inset(units.movement_class[row])
        for slot in range(claimed, min(claimed + choice, len(slots))):
            squared = (slots[slot, 0] - x) ** 2 + (slots[slot, 1] - y) ** 2
            if squared < least:
                best, least = slot, squared
        goal, radius = place_at(slots, best), units.radius[row] - shift
        if regardless[index] or line_cost(grid.nodes, radius, place, goal) < math.inf:
            set_place(slots, best, place_at(slots, claimed))
            set_place(slots, claimed, goal)
            units.goal[row, 0], units.goal[row, 1] = goal[0] + shift, goal[1] + shift
            units.goal_floor[row] = goal[2]
            got[index], claimed = True, (claimed + 1) % len(slots)
        else:
            refusals += 1
            if refusals > MAX_REFUSALS:
                break
    return got


def areas_of(labels: Labels, units: GroupColumns, rows: Rows, shift: float) -> Array:
    """Return the connected area that each unit is in, or is nearest to."""
    areas = np.empty(len(rows), np.int32)
    parts = parts_of(len(rows))
    in_threads(lambda part: _find_areas(labels, units, rows[part], shift, areas[part]), parts)
    return areas


@lean
def _find_areas(
    labels: Labels, units: GroupColumns, rows: Rows, shift: float, areas: Array
) -> None:
    for index, row in enumerate(rows):
        x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
        areas[index] = area_near(labels, (x, y, whole(units.node_floor[row])))


@lean
def measure(units: GroupColumns, rows: Rows) -> tuple[float, float, float, float]:
    """Return the greatest radius and speed of some units, and the x and y of their middle."""
    radius = speed = x = y = 0.0
    for row in rows:
        radius, speed = max(radius, units.radius[row]), max(speed, units.speed[row])
        x, y = x + units.position[row, 0], y + units.position[row, 1]
    return radius, speed, x / len(rows), y / len(rows)
