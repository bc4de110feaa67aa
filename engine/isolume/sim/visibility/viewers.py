"""What some teams see, as a count of the viewers of each tile.

A unit's field of view is cast again only when it moves to another tile, or the map near it changes.
Where height cannot matter it is a disc or a shadowcast, which give the same as a viewshed, faster.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Ids, Mask, Positions, floor_zeros
from isolume.core.kernels import Record, inlined, inner, lean, unsigned, whole
from isolume.core.layer import REGION, region_shape, runs_of
from isolume.core.table import Table
from isolume.sim.entities.kind import EYE_HEIGHT
from isolume.sim.visibility.shadowcasting import BEAMS, add_disc, cast
from isolume.sim.visibility.solids import (
    HAS_OBSTACLES,
    HIGHEST,
    LOWEST,
    LOWEST_OCCLUDER,
    Solids,
)
from isolume.sim.visibility.viewshed import CAST, add_viewsheds

NOT_CAST = -1
_BETWEEN_FLOORS = 1 << 20
"""Added to the `squared` of a viewshed that waits, if it has upper floors in range."""


class ViewerColumns(NamedTuple):
    """The columns that give each unit's field of view."""

    id: Ids
    position: Positions
    floor: Array
    team: Array
    sight: Array
    eye_height: Array


class FovArrays(NamedTuple):
    """The arrays of a `FieldOfView`, as kernels take them."""

    counts: Array
    """The number of units that see each tile, indexed [floor, y, x]."""
    casts: Array
    """For each row, the `CAST` that is counted for it. Its `squared` may be NOT_CAST."""
    touched: Mask
    """A mask of the regions whose counts have changed. Its reader clears it."""
    viewers: Array
    """The number of casts that reach each region."""
    beams: Array
    """Scratch space for `cast`."""


class FieldOfView:
    """The reference-counted field of view of the teams in one bit mask."""

    def __init__(self, floors: int, shape: tuple[int, int], teams: int) -> None:
        self._teams = teams
        touched, beams = np.zeros(region_shape(shape), np.bool_), np.empty((BEAMS, 5), np.int64)
        counts, viewers = floor_zeros(floors, shape, "i4"), np.zeros(touched.shape, np.int32)
        self.field = FovArrays(counts, np.zeros(0, CAST), touched, viewers, beams)
        self.version = 0
        self._table_version = -1

    def forget(self, solids: Solids, regions: Mask) -> None:
        """Subtract the casts that reach some regions. Call it before `solids` changes there."""
        waiting = np.empty(len(self.field.casts), CAST)
        self._add_viewsheds(solids, waiting[: _forget(self.field, solids, regions, waiting)])
        self._table_version = -1
        self.version += 1

    def update(self, table: Table, solids: Solids) -> None:
        """Cast again for the units whose tile or range has changed, if the table has changed."""
        if self._table_version == table.version:
            return
        self._table_version, casts = table.version, self.field.casts
        if len(casts) < table.used:
            more = np.zeros(table.used * 3 // 2 - len(casts), CAST)
            more["squared"] = NOT_CAST
            self.field = self.field._replace(casts=np.concatenate([casts, more]))
        units, counts = table.view(ViewerColumns), self.field.counts
        rows = np.empty(table.used, np.uint32)
        count, saved = _find_stale(units, self._teams, self.field, rows)
        if not len(rows := rows[:count]):
            return
        if saved > counts[0].size // 8:  # starting afresh is cheaper than taking so many back
            rows = np.arange(table.used, dtype=np.uint32)
            counts[0], self.field.viewers[:], self.field.casts["squared"] = 0, 0, NOT_CAST
            for tiles in runs_of(np.isinf(solids.regions[..., HIGHEST])) if len(counts) > 1 else ():
                counts[1:, *tiles] = 0
        waiting = np.empty(2 * len(rows), CAST)
        count = _update(units, rows, self._teams, self.field, solids, waiting)
        self._add_viewsheds(solids, waiting[:count])
        self.version += 1

    def _add_viewsheds(self, solids: Solids, waiting: Array) -> None:
        if not len(waiting):
            return
        # By range, and then by place, so that a batch finds its tiles in the processor's cache.
        place = waiting["y"] // REGION * 4096 + waiting["x"]
        waiting = waiting.take(np.argsort(waiting["squared"].astype(np.int64) << 20 | place))
        for casts in np.split(waiting, np.flatnonzero(np.diff(waiting["squared"])) + 1):
            floors = len(solids.top) if casts["squared"][0] >= _BETWEEN_FLOORS else 1
            casts["squared"] %= _BETWEEN_FLOORS
            add_viewsheds(solids, self.field.counts, casts, floors)


@inlined
def _regions_reached(regions: Array, own: Record) -> tuple[int, int, int, int]:
    """Return the (left, top, right, bottom) of the regions that a cast reaches."""
    radius = int(math.sqrt(own.squared))
    left, top = max(own.x - radius, 0) // REGION, max(own.y - radius, 0) // REGION
    right = min((own.x + radius) // REGION + 1, regions.shape[1])
    return left, top, right, min((own.y + radius) // REGION + 1, regions.shape[0])


@inner
def _count(
    field: FovArrays, solids: Solids, row: int, change: int, waiting: Array, count: int
) -> int:
    """Add one row's field of view to the counts, or with a `change` of -1 subtract it.

    One that needs a viewshed goes into `waiting`, which holds `count`. Returns the new count.
    """
    own, low, high, has_obstacles = field.casts[row], math.inf, -math.inf, False
    left, top, right, bottom = _regions_reached(field.touched, own)
    for j in range(top, bottom):
        for i in range(left, right):
            field.touched[j, i], region = True, solids.regions[j, i]
            field.viewers[j, i] += change
            low, high = min(low, region[LOWEST]), max(high, region[HIGHEST])
            has_obstacles |= region[HAS_OBSTACLES] != 0
    x, y, squared = whole(own.x), whole(own.y), whole(own.squared)
    eye = solids.top[own.floor, y, x] + own.eye
    clears_ground = min(eye, low + EYE_HEIGHT) >= high
    if clears_ground and not has_obstacles:
        add_disc(field.counts[0], x, y, squared, change)
    elif clears_ground and max(eye, high + EYE_HEIGHT) < low + LOWEST_OCCLUDER - 0.01:
        cast(solids.obstacles[0], field.counts[0], field.beams, x, y, squared, change)
    else:
        later, count = waiting[count], count + 1
        later.x, later.y, later.floor, later.eye, later.change = x, y, own.floor, own.eye, change
        later.squared = squared + _BETWEEN_FLOORS * (high == math.inf)
    return count


@lean
def _forget(field: FovArrays, solids: Solids, regions: Mask, waiting: Array) -> int:
    count = whole(0)
    for row in range(len(field.casts)):
        if field.casts[row].squared == NOT_CAST:
            continue
        (left, top, right, bottom), reaches = _regions_reached(regions, field.casts[row]), False
        for j in range(top, bottom):
            for i in range(left, right):
                reaches |= regions[j, i]
        if reaches:
            count = _count(field, solids, row, whole(-1), waiting, count)
            field.casts[row].squared = NOT_CAST
    return count


@inlined
def _wanted(units: ViewerColumns, teams: int, row: int, counts: Array) -> tuple[int, int, int]:
    """Return the (x, y, squared range) that a row should be cast with now."""
    if units.id[row] < 0 or not teams >> units.team[row] & 1:
        return 0, 0, NOT_CAST
    x, y = int(units.position[row, 0]), int(units.position[row, 1])
    return min(x, counts.shape[2] - 1), min(y, counts.shape[1] - 1), int(units.sight[row] ** 2)


@inlined
def _differs(units: ViewerColumns, row: int, own: Record, x: int, y: int, squared: int) -> bool:
    moved = (own.x != x) | (own.y != y) | (own.floor != units.floor[row])
    moved |= own.eye != units.eye_height[row]
    return bool((own.squared != squared) | (moved & (squared != NOT_CAST)))


@lean
def _find_stale(units: ViewerColumns, teams: int, field: FovArrays, rows: Array) -> tuple[int, int]:
    """List the rows whose casts are stale.

    Returns how many there are, and about how many more tiles those cover than the others do.
    """
    count = tiles = 0
    for row in range(unsigned(len(units.id))):
        own = field.casts[row]
        differs = _differs(units, row, own, *_wanted(units, teams, row, field.counts))
        rows[unsigned(count)], count = row, count + differs
        tiles += 3 * max(own.squared, 0) * (2 * differs - 1)
    return count, tiles


@lean
def _update(
    units: ViewerColumns, rows: Array, teams: int, field: FovArrays, solids: Solids, waiting: Array
) -> int:
    """Bring the casts of rows up to date, but for the viewsheds, which it lists and counts."""
    count = whole(0)
    for row in rows:
        own, (x, y, squared) = field.casts[row], _wanted(units, teams, row, field.counts)
        if _differs(units, row, own, x, y, squared):
            if own.squared != NOT_CAST:
                count = _count(field, solids, row, whole(-1), waiting, count)
            own.x, own.y, own.squared = x, y, squared
            own.floor, own.eye = units.floor[row], units.eye_height[row]
            if squared != NOT_CAST:
                count = _count(field, solids, row, whole(1), waiting, count)
    return count
