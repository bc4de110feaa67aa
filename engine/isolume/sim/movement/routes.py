"""The waypoints of all units, in one shared pool."""

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import kernel
from isolume.core.table import Table
from isolume.sim.entities.columns import FOLLOWING, ROUTED


class Routes:
    """A unit's route is the span `route_start:route_end` of the pool; it is bound for `waypoint`.

    Units with one order share one span. Spans that nobody follows go when the pool is full.
    """

    _STATE = ("in_use",)

    def __init__(self, table: Table) -> None:
        self._table = table
        self.points = np.empty((0, 2))
        self._used = 0

    @property
    def in_use(self) -> Array:
        """The part of the pool that has been given out."""
        return self.points[: self._used]

    @in_use.setter
    def in_use(self, points: Array) -> None:
        self.points, self._used = points, len(points)

    def _prepare_state(self) -> None:
        self.compact()

    def compact(self) -> None:
        """Drop what nobody follows, so that equal worlds have equal pools."""
        if not self._used:  # so that saving a map with no routes does not start numba
            return
        table = self._table
        self._used = _compact(
            self.in_use, table["route_start"], table["waypoint"], table["route_end"]
        )

    def assign(self, rows: Array, points: Array, counts: Array | int, loop: bool) -> None:
        """Give each row the next of `counts` points or, if `counts` is one number, all of them."""
        first = self._store(points)
        ends = first + (counts if isinstance(counts, int) else np.cumsum(counts))
        table = self._table
        table["route_start"][rows] = table["waypoint"][rows] = ends - counts
        table["route_end"][rows] = ends
        table["loops"][rows], table["passed"][rows] = loop, 0

    def after_current(self, rows: Array, points: Array, counts: Array | int) -> tuple[Array, Array]:
        """Return the points and counts of routes that first finish each row's present one."""
        counts = np.broadcast_to(counts, len(rows)).astype(np.int64)
        shared = len(points) != counts.sum()
        starts = np.zeros_like(counts) if shared else np.cumsum(counts) - counts
        waypoint, end = self._table["waypoint"][rows], self._table["route_end"][rows]
        # One that gave up, or caught its quarry, still holds the rest of its last route.
        waypoint = np.where(np.isin(self._table["order"][rows], (FOLLOWING, ROUTED)), waypoint, end)
        totals = end - waypoint + counts
        return _joined(self.points, waypoint, end, points, starts, totals), totals

    def _store(self, points: Array) -> int:
        if self._used + len(points) > len(self.points):
            self.compact()
            # Room in proportion to the table too, so that the sweep above stays rare.
            grown = np.empty((2 * self._used + len(points) + self._table.used // 4 + 1024, 2))
            grown[: self._used] = self.in_use
            self.points = grown
        first = self._used
        self._used += len(points)
        self.points[first : self._used] = points
        return first


@kernel
def _compact(points: Array, start: Array, waypoint: Array, end: Array) -> int:
    """Move the points still in use to the front, point the spans at them, and count them."""
    users = np.zeros(len(points) + 1, np.int64)
    for row in range(len(start)):
        users[start[row]] += 1
        users[end[row]] -= 1
    moved_to = np.empty(len(points) + 1, np.int64)
    kept = depth = 0
    for index in range(len(points) + 1):
        moved_to[index] = kept
        depth += users[index]
        if depth:
            points[kept, 0], points[kept, 1] = points[index, 0], points[index, 1]
            kept += 1
    for row in range(len(start)):
        has_route = start[row] < end[row]
        start[row] = moved_to[start[row]] * has_route
        waypoint[row] = moved_to[waypoint[row]] * has_route
        end[row] = moved_to[end[row]] * has_route
    return kept


@kernel
def _joined(
    old: Array, waypoint: Array, end: Array, new: Array, starts: Array, totals: Array
) -> Array:
    joined, at = np.empty((totals.sum(), 2)), 0
    for unit in range(len(totals)):
        left = end[unit] - waypoint[unit]
        for step in range(totals[unit]):
            point = old[waypoint[unit] + step] if step < left else new[starts[unit] + step - left]
            joined[at, 0], joined[at, 1] = point[0], point[1]
            at += 1
    return joined
