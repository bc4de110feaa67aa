"""Spatial queries on units, in batches, over a uniform grid."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.core.arrays import Array, Positions, Rows, distinct
from isolume.core.errors import Error
from isolume.core.kernels import inlined, kernel, unsigned, whole
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.maps.map import LARGEST_MAP
from isolume.maps.surface import Surface
from isolume.maps.terrain import APART
from isolume.sim.entities.buildings import Buildings
from isolume.sim.entities.cells import Cells, bucket, sort_into_cells, span

MAX_PAIRS = 1 << 26
"""The limit on what one call of `around` finds, which grows as points times units."""
CELL = 2.0
"""The side of a cell of the grid, in tiles."""
FEW = 48
"""With no more candidates than this, testing each is faster than searching the grid."""
MOST_BLOCKS = 256
"""Along a side of the grid by which `index_near` leaves units out."""


class Index(NamedTuple):
    """A spatial index of the living units. Its arrays are sorted by cell."""

    cells: Cells
    rows: Rows
    points: Positions
    team_bits: Array
    footprints: Array
    bucket_teams: Array
    """A bit for each team in each bucket, so that a search for enemies can skip friends."""
    overhang: float
    """How far the widest building reaches from its middle."""


class UnitQueries:
    """Answers questions about where units are. It takes and gives rows, with `NONE` for none."""

    def __init__(self, table: Table, buildings: Buildings) -> None:
        self.table, self._buildings = table, buildings
        self._version = -1
        self._indices: dict[int | None, Index] = {}

    def index(self, floor: int | None = None) -> Index:
        """Return the living units, of one floor or of all, sorted into cells.

        It is built again after any change to them.
        """
        if self._version != self.table.version:
            self._version, self._indices = self.table.version, {}
        if floor not in self._indices:
            rows = self.table.living_rows()
            rows = rows if floor is None else rows[self.table["floor"][rows] == floor]
            self._indices[floor] = build_index(self.table, rows)
        return self._indices[floor]

    def index_near(self, points: Positions, reach: float) -> Index:
        """Return an index that has at least the units within `reach` of any of (n, 2) points."""
        table = self.table
        rows = _rows_near(table["id"], table["position"], table["footprint"], points, float(reach))
        return build_index(table, rows)

    def in_radius(self, center: Positions, radius: float) -> Rows:
        """Return the units within `radius` of one point. This is one pass over all units."""
        rows = self.table.rows_between(center - radius, center + radius)
        if self._buildings:
            rows = np.union1d(rows, self._buildings.rows())
        inside: Rows = rows[np.hypot(*(self.nearest_points(rows, center) - center).T) <= radius]
        return inside

    def nearest_points(self, rows: Rows, point: ArrayLike) -> Positions:
        """Return the middle of each unit, or the nearest point of a building's footprint."""
        middles, half = self.table["position"][rows], self.table["footprint"][rows] / 2
        nearest: Positions = np.clip(point, middles - half, middles + half)
        return nearest

    def living(self, rows: Rows, teams: int, floor: int | None = None) -> Rows:
        """Return those of the rows that have health, whose team's bit is set and on that floor."""
        rows = rows if floor is None else rows[self.table["floor"][rows] == floor]
        wanted = teams >> self.table["team"][rows].astype(np.int64) & 1
        living: Rows = rows[(wanted > 0) & (self.table["health"][rows] > 0)]
        return living

    def around(
        self, centers: Positions, radii: Array, teams: int, floor: int | None = None
    ) -> tuple[Array, Rows]:
        """Return every pair of a point's index and a unit of `teams` within that point's radius."""
        order = in_order_of_cells(centers)
        pairs = pairs_within(self.index(floor), centers[order], radii[order], teams)
        if len(pairs) and pairs[0, 0] == NONE:
            raise Error(f"`around`, or one tick's splashes, find at most {MAX_PAIRS:,} units")
        return order[pairs[:, 0]], pairs[:, 1]

    def nearest(
        self, places: Positions, reaches: Array, teams: Array, floor: int | None = None
    ) -> Rows:
        """Return the nearest unit to each of (n, 2) points, within its reach and of its teams."""
        index, found = self.index(floor), np.full(len(reaches), NONE)
        candidates = np.flatnonzero(index.team_bits & np.bitwise_or.reduce(teams))
        if len(candidates):
            few = candidates if len(candidates) <= FEW else candidates[:0]
            order = in_order_of_cells(places)
            found[order] = nearest(index, places[order], reaches[order], teams[order], few)
        return found

    def nearest_to(self, rows: Rows, reaches: Array, teams: Array, surface: Surface) -> Rows:
        """Do as `nearest` from the places of units. On another floor, height counts too."""
        table, places = self.table, self.table["position"][rows]
        if len(surface.floors) == 1:
            return self.nearest(places, reaches, teams)
        found, least = np.full(len(rows), NONE), reaches.copy()
        own_floors = table["floor"][rows]
        heights = surface.height_at(places, own_floors)
        for floor in distinct(table["floor"][table["id"] >= 0]).tolist():
            others = self.nearest(places, least, teams, floor)
            rise = abs(surface.height_at(table["position"][others], floor) - heights)
            rise *= (own_floors != floor) & (rise > APART)
            apart = np.hypot(np.hypot(*(self.nearest_points(others, places) - places).T), rise)
            wins = (others != NONE) & ((apart < least) | (found == NONE) & (apart <= least))
            found[wins], least[wins] = others[wins], apart[wins]
        return found


def build_index(table: Table, rows: Rows, column: str = "position") -> Index:
    """Sort those of some rows that have health into cells, by their places in a column."""
    rows, points = rows[table["health"].take(rows) > 0].astype(np.int32), table[column]
    cells, places = sort_into_cells(points, rows, 1 / CELL)
    ordered, points, bits, teams = _sorted(cells, rows, places, points, table["team"])
    footprints = table["footprint"].take(ordered, axis=0)
    return Index(cells, ordered, points, bits, footprints, teams, footprints.max(initial=0) / 2)


def in_order_of_cells(points: Positions) -> Array:
    """Return the order that sorts (n, 2) points by cell. Queries in it miss the CPU cache less."""
    order = np.arange(len(points), dtype=np.int32)
    order[sort_into_cells(points.clip(0, LARGEST_MAP), order, 1 / CELL)[1]] = order.copy()
    return order.astype(np.int64)


@kernel
def _rows_near(
    ids: Array, position: Array, footprint: Array, points: Positions, reach: float
) -> Rows:
    """Return all buildings, and the units in the blocks that are within reach of any point."""
    left = top = math.inf
    right = bottom = -math.inf
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        left, top = min(left, x - reach), min(top, y - reach)
        right, bottom = max(right, x + reach), max(bottom, y + reach)
    scale = 1 / max(reach, max(right - left, bottom - top) / MOST_BLOCKS)
    near = np.zeros((int((bottom - top) * scale) + 1, int((right - left) * scale) + 1), np.bool_)
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        for j in range(int((y - reach - top) * scale), int((y + reach - top) * scale) + 1):
            for i in range(int((x - reach - left) * scale), int((x + reach - left) * scale) + 1):
                near[j, i] = True
    rows, count = np.empty(len(ids), np.int64), 0
    for row in range(unsigned(len(ids))):
        x, y = position[row, 0], position[row, 1]
        is_near = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
        j, i = unsigned((y - top) * scale * is_near), unsigned((x - left) * scale * is_near)
        is_wanted = is_near & near[j, i] | (footprint[row, 0] > 0)  # its middle may be further
        rows[unsigned(count)], count = row, count + (is_wanted & (ids[row] >= 0))
    return rows[:count]


@kernel
def _sorted(
    cells: Cells, rows: Array, places: Array, position: Array, team: Array
) -> tuple[Array, Array, Array, Array]:
    ordered, points = np.empty(len(rows), np.int64), np.empty((len(rows), 2))
    bits, teams = np.empty(len(rows), np.uint16), np.zeros(len(cells.starts), np.uint16)
    for index, row in enumerate(rows):
        place, x, y = places[index], position[row, 0], position[row, 1]
        ordered[place], points[place, 0], points[place, 1], bits[place] = row, x, y, 1 << team[row]
        teams[bucket(cells, int(x / CELL), int(y / CELL))] |= bits[place]
    return ordered, points, bits, teams


@inlined
def squared_distance(index: Index, place: int, x: float, y: float) -> float:
    """Return the squared distance from a point to a unit's centre or a building's footprint."""
    by_x, by_y = abs(index.points[place, 0] - x), abs(index.points[place, 1] - y)
    if index.overhang:
        by_x = max(by_x - index.footprints[place, 0] / 2, 0.0)
        by_y = max(by_y - index.footprints[place, 1] / 2, 0.0)
    squared: float = by_x * by_x + by_y * by_y
    return squared


@kernel
def pairs_within(index: Index, centers: Positions, radii: Array, teams: int) -> Array:
    """Return (n, 2) pairs of (centre's index, row) for the units of `teams` within each radius.

    If there are more than `MAX_PAIRS`, it returns just one, of NONE.
    """
    pairs, count = np.empty((0, 2), np.int64), 0
    for filling in range(2):  # first to count them
        pairs, count = np.empty((count, 2), np.int64), 0
        for center in range(len(centers)):
            if count > MAX_PAIRS:
                return np.full((1, 2), NONE, np.int64)
            x, y, radius = centers[center, 0], centers[center, 1], radii[center]
            far = radius + index.overhang
            top, bottom = int((y - far) / CELL), int((y + far) / CELL)
            for line in range(max(top, index.cells.top), min(bottom, index.cells.bottom) + 1):
                first, end = span(index.cells, int((x - far) / CELL), int((x + far) / CELL), line)
                for place in range(first, end):
                    if (
                        squared_distance(index, place, x, y) <= radius * radius
                        and int(index.points[place, 1] / CELL) == line
                        and index.team_bits[place] & teams
                    ):
                        if filling:
                            pairs[count, 0], pairs[count, 1] = center, index.rows[place]
                        count += 1
    return pairs


@inlined
def _closer(
    index: Index, place: int, x: float, y: float, teams: int, best: int, least: float
) -> tuple[int, float]:
    """Return the nearer (row, squared distance). The lower row wins a tie, for determinism."""
    squared = squared_distance(index, place, x, y)
    wins = squared < least or (squared == least and (best == NONE or index.rows[place] < best))
    return (
        (index.rows[place], squared) if wins and index.team_bits[place] & teams else (best, least)
    )


@kernel
def nearest(index: Index, centers: Positions, reaches: Array, teams: Array, few: Array) -> Rows:
    """Return the row of the nearest unit of `teams` within reach of each centre, or NONE.

    It searches rings of cells outward. If `few` is not empty, it holds every candidate's place in
    the index, and only those are tested.
    """
    found, cells = np.empty(len(centers), np.int64), index.cells
    for center in range(len(centers)):
        x, y, wanted = centers[center, 0], centers[center, 1], teams[center]
        best, least = whole(NONE), reaches[center] ** 2
        column, line = int(x / CELL), int(y / CELL)
        for place in few:
            best, least = _closer(index, place, x, y, wanted, best, least)
        rings = max(
            column - cells.left, cells.right - column, line - cells.top, cells.bottom - line
        )
        for ring in range(0 if len(few) else rings + 1):
            if (ring - 1) * CELL > math.sqrt(least) + index.overhang:
                break
            for j in range(max(line - ring, cells.top), min(line + ring, cells.bottom) + 1):
                step = 1 if abs(j - line) == ring else 2 * ring  # only the ring's outline
                for i in range(column - ring, column + ring + 1, step):
                    key = bucket(cells, i, j)
                    if cells.left <= i <= cells.right and index.bucket_teams[key] & wanted:
                        for other in range(cells.starts[key], cells.starts[key + 1]):
                            best, least = _closer(index, other, x, y, wanted, best, least)
        found[center] = best
    return found
