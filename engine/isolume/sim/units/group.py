"""Units that share one order, and so one search.

They go down a flow field toward the places around their goal. Each claims a place once it can see
it, and the first to come get the furthest, so that nobody has to push through those who have come.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.jit import Array, kernel
from isolume.maps.layer import REGION
from isolume.sim.paths.flow import AT_GOAL, Flow, downhill
from isolume.sim.paths.grid import Grid, inset
from isolume.sim.paths.lines import line_cost

FIRST_APPETITE = 1024
MOST_CLAIMS = 1024
MOST_REFUSALS = 32


class Marchers(NamedTuple):
    position: Array
    radius: Array
    target: Array
    goal: Array


class Group:
    STATE = "gait", "slots", "reached", "period", "claimed", "flow", "appetite", "hungry", "stale"

    def __init__(self, gait: int, slots: Array, reached: bool, period: int) -> None:
        self.gait, self.slots = gait, slots
        """On the gait's grid."""
        self.reached = reached
        self.period = period
        """Ticks between looks at the field. With 0 there is none: each member finds its own way."""
        self.claimed = 0
        self.flow: Flow | None = None
        self.appetite = FIRST_APPETITE
        self.hungry = True
        """Whether the field has yet to come to some member."""
        self.stale = False
        self.members = np.zeros(0, np.int64)

    def notice(self, box: tuple[int, int, int, int]) -> None:
        """The map has changed within (left, top, right, bottom)."""
        if self.flow:
            left, top, right, bottom = box
            part = self.flow.times[max(top, 0) : bottom, max(left, 0) : right]
            self.stale |= part.size > 256 * REGION**2 or bool(part.any())

    def feed(self, grid: Grid, budget: int) -> int:
        """Grow the field, if a member needs that. Returns the work done."""
        if self.stale and not self.hungry:  # never in mid-search, or constant edits would starve it
            self.flow, self.stale, self.hungry = None, False, True
        if not self.hungry or budget <= 0:
            return 0
        self.flow = self.flow or Flow(grid.links.shape, self.slots)
        work = self.flow.grow(grid, min(self.appetite, budget))
        self.appetite = min(self.appetite * 4, 1 << 30)
        return work

    def guide(self, units: Marchers, grid: Grid) -> tuple[Array, Array]:
        """Point the members downhill. Returns those that claimed a place, and those with no way."""
        if not self.flow:
            return self.members[:0], self.members[:0]
        times = _read_field(units, self.members, grid.links, self.flow.times, inset(self.gait))
        lost = self.members[times <= 0]
        self.hungry = bool(len(lost) and len(self.flow.front))
        close = np.flatnonzero((times > 0) & (times < 2 * np.ptp(self.slots[:, 0]) + 10))
        if len(close) > MOST_CLAIMS:
            close = close[times[close] <= np.partition(times[close], MOST_CLAIMS)[MOST_CLAIMS]]
        close = close[np.argsort(times[close], kind="stable")[:MOST_CLAIMS]]
        claimed = self.claim(units, grid, self.members[close], times[close] <= AT_GOAL)
        return claimed, lost[:0] if self.hungry else lost

    def claim(self, units: Marchers, grid: Grid, rows: Array, regardless: Array) -> Array:
        """Give rows places that they can see, or any if `regardless`. Returns who got one."""
        if not len(rows):
            return rows
        shift = inset(self.gait)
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
def _read_field(units: Marchers, rows: Array, links: Array, field: Array, shift: float) -> Array:
    times = np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        x, y = units.position[row, 0] - shift, units.position[row, 1] - shift
        times[index], way_x, way_y = downhill(links, field, x, y)
        if way_x or way_y:
            units.target[row, 0], units.target[row, 1] = way_x, way_y
    return times


@kernel
def _claim(
    units: Marchers,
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
            if refusals > MOST_REFUSALS:
                break
    return got
