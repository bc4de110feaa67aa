"""Units that share one order, and so one search.

They go down a flow field toward the places around their goal. Each claims a place once it can see
it, and the first to come get the furthest, so that nobody has to push through those who have come.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import kernel
from isolume.core.layer import REGION
from isolume.core.state import from_state
from isolume.sim.navigation.flow_field import AT_GOAL, JAM_STEP, FlowField, downhill
from isolume.sim.navigation.grid import Grid, inset, node_at
from isolume.sim.navigation.lines import line_cost

FIRST_NODE_BUDGET = 1024
MAX_CLAIMS = 1024
MAX_REFUSALS = 32
JAMS_FROM = 100
LARGEST_REVIEWED = 512**2
"""Tiles in a map. On a larger one a field takes too long to be grown again and again."""
JAM_COST = 3
"""Of a tile that is full of units who cannot move."""


class GroupColumns(NamedTuple):
    position: Array
    radius: Array
    target: Array
    goal: Array
    pace: Array
    speed: Array


class Group:
    _STATE = (
        "movement_class",
        "slots",
        "reached",
        "period",
        "claimed",
        "flow",
        "node_budget",
        "needs_field",
        "stale",
    )

    def __init__(self, movement_class: int, slots: Array, reached: bool, period: int) -> None:
        self.movement_class, self.slots = movement_class, slots
        """On the movement class's grid."""
        self.reached = reached
        self.period = period
        """Ticks between looks at the field. With 0 there is none: each member finds its own way."""
        self.claimed = 0
        self.flow: FlowField | None = None
        self.node_budget = FIRST_NODE_BUDGET
        self.needs_field = True
        """Whether the field has yet to come to some member."""
        self.stale = False
        self.members = np.zeros(0, np.int64)

    @staticmethod
    def from_state(state: dict[str, Any]) -> "Group":
        """Return the group that `state_of` described. Loading validates it afterwards."""
        group = from_state(Group, state)
        group.flow = state["flow"] and from_state(FlowField, state["flow"])
        return group

    def notice(self, box: tuple[int, int, int, int]) -> None:
        """The map has changed within (left, top, right, bottom)."""
        if self.flow:
            left, top, right, bottom = box
            part = self.flow.times[max(top, 0) : bottom, max(left, 0) : right]
            self.stale |= part.size > 256 * REGION**2 or bool(part.any())

    def review(self, units: GroupColumns) -> None:
        """Plan anew while many are held up, so that they spread out or find another gap."""
        if (
            self.flow
            and len(self.members) >= JAMS_FROM
            and self.flow.times.size <= LARGEST_REVIEWED
        ):
            held_up = units.pace[self.members] < 0.6 * units.speed[self.members]
            self.stale |= bool(held_up.mean() > 0.1 or self.flow.jams.any())

    def feed(self, units: GroupColumns, grid: Grid, budget: int) -> int:
        """Grow the field, if a member needs that. Returns the work done."""
        if (
            self.stale and not self.needs_field
        ):  # never in mid-search, or constant edits would starve it
            jams = np.zeros(grid.links.shape, np.uint8)
            if self.flow and jams.size <= LARGEST_REVIEWED:
                jams = _jams(units, self.members, self.flow.jams, inset(self.movement_class))
            self.flow, self.stale, self.needs_field = FlowField(self.slots, jams), False, True
        if not self.needs_field or budget <= 0:
            return 0
        self.flow = self.flow or FlowField(self.slots, np.zeros(grid.links.shape, np.uint8))
        work = self.flow.grow(grid, min(self.node_budget, budget))
        self.node_budget = min(self.node_budget * 4, 1 << 30)
        return work

    def guide(self, units: GroupColumns, grid: Grid) -> tuple[Array, Array]:
        """Point the members downhill. Returns those that claimed a place, and those with no way."""
        if not self.flow:
            return self.members[:0], self.members[:0]
        times = _read_field(
            units, self.members, grid.links, self.flow.times, inset(self.movement_class)
        )
        lost = self.members[times <= 0]
        self.needs_field = bool(len(lost) and len(self.flow.front))
        close = np.flatnonzero((times > 0) & (times < 2 * np.ptp(self.slots[:, 0]) + 10))
        if len(close) > MAX_CLAIMS:
            close = close[times[close] <= np.partition(times[close], MAX_CLAIMS)[MAX_CLAIMS]]
        close = close[np.argsort(times[close], kind="stable")[:MAX_CLAIMS]]
        claimed = self.claim(units, grid, self.members[close], times[close] <= AT_GOAL)
        return claimed, lost[:0] if self.needs_field else lost

    def claim(self, units: GroupColumns, grid: Grid, rows: Array, regardless: Array) -> Array:
        """Give rows places that they can see, or any if `regardless`. Returns who got one."""
        if not len(rows):
            return rows
        shift = inset(self.movement_class)
        if not self.claimed:
            entry = units.position[rows[:16]].mean(axis=0) - shift
            self.slots = self.slots[np.argsort(-np.hypot(*(self.slots - entry).T), kind="stable")]
        got = _claim(
            units, rows, regardless, grid.links, grid.cost, self.slots, self.claimed, shift
        )
        self.claimed = (self.claimed + int(got.sum())) % len(self.slots)
        taken: Array = rows[got]
        return taken


@kernel
def _jams(units: GroupColumns, rows: Array, before: Array, shift: float) -> Array:
    """Half of what it was, so that a crowd does not swing to and fro between two ways."""
    cover = np.zeros(before.shape, np.float32)
    for row in rows:
        held_up = max(1 - units.pace[row] / max(units.speed[row], 1e-6), 0.0)
        x, y = node_at(before, units.position[row, 0] - shift, units.position[row, 1] - shift)
        for j in range(max(y - 1, 0), min(y + 2, before.shape[0])):
            for i in range(max(x - 1, 0), min(x + 2, before.shape[1])):
                cover[j, i] += held_up * (2 * units.radius[row]) ** 2 / 9
    jams = np.empty(before.shape, np.uint8)
    for j, i in np.ndindex(before.shape):
        jams[j, i] = (before[j, i] + min(float(cover[j, i]), 1.0) * JAM_COST / JAM_STEP) / 2
    return jams


@kernel
def _read_field(
    units: GroupColumns, rows: Array, links: Array, field: Array, shift: float
) -> Array:
    times = np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
        times[index], way_x, way_y = downhill(links, field, x, y)
        if way_x or way_y:
            units.target[row, 0], units.target[row, 1] = way_x, way_y
    return times


@kernel
def _claim(
    units: GroupColumns,
    rows: Array,
    regardless: Array,
    links: Array,
    cost: Array,
    slots: Array,
    claimed: int,
    shift: float,
) -> Array:
    """Each takes the nearest of the next rank or two of places."""
    got, refusals, choice = np.zeros(len(rows), np.bool_), 0, int(1.5 * math.sqrt(len(slots))) + 1
    for index, row in enumerate(rows):
        x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
        best, least = claimed, math.inf
        for slot in range(claimed, min(claimed + choice, len(slots))):
            squared = (slots[slot, 0] - x) ** 2 + (slots[slot, 1] - y) ** 2
            if squared < least:
                best, least = slot, squared
        to_x, to_y, radius = slots[best, 0], slots[best, 1], units.radius[row] - shift
        if (
            regardless[index]
            or line_cost(links, cost, radius, x, y, to_x, to_y) < least**0.5 + 1e-6
        ):
            slots[best, 0], slots[best, 1] = slots[claimed, 0], slots[claimed, 1]
            slots[claimed, 0], slots[claimed, 1] = to_x, to_y
            units.goal[row, 0], units.goal[row, 1] = to_x + shift, to_y + shift
            got[index], claimed = True, (claimed + 1) % len(slots)
        else:
            refusals += 1
            if refusals > MAX_REFUSALS:
                break
    return got
