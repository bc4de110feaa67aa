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
from isolume.core.schema import NONE
from isolume.core.table import Table
from isolume.sim.entities.kind import EYE_HEIGHT
from isolume.sim.visibility.shadowcasting import BEAMS, add_disc, cast, move_disc
from isolume.sim.visibility.solids import (
    HAS_OBSTACLES,
    HIGHEST,
    LOWEST,
    LOWEST_OCCLUDER,
    Solids,
)
from isolume.sim.visibility.viewshed import CAST, add_viewsheds

NOT_CAST = -1
FEW = 16
"""For no more viewers than this, starting afresh cannot pay."""
DISC, SHADOWCAST, VIEWSHED, VIEWSHED_OF_FLOORS = range(4)
"""The ways to find a field of view, from the fastest."""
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
    """The number of fields of view that hold each tile, indexed [floor, y, x]."""
    casts: Array
    """For each row, the `CAST` that is counted for it. Its `squared` may be NOT_CAST."""
    shared: Array
    """A hash table of `CAST`s that are counted once for as many rows as their `change` says."""
    tiles: Array
    """For each row, of any team, its tile as a flat index into `counts`, or NONE if it is free."""
    touched: Mask
    """A mask of the regions whose counts have changed. Its reader clears it."""
    viewers: Array
    """The number of casts that reach each region."""
    beams: Array
    """Scratch space for `cast`."""


class FieldOfView:
    """The reference-counted field of view of the teams in one bit mask."""

    def __init__(self, floors: int, shape: tuple[int, int], teams: int) -> None:
        self.teams = teams
        touched, beams = np.zeros(region_shape(shape), np.bool_), np.empty((BEAMS, 5), np.int64)
        counts, viewers = floor_zeros(floors, shape, "i4"), np.zeros(touched.shape, np.int32)
        casts, tiles = np.zeros(0, CAST), np.zeros(0, np.int32)
        self.field = FovArrays(counts, casts, casts, tiles, touched, viewers, beams)
        self.scratch = np.zeros(0, np.uint32)
        """Room to list every row."""
        self.version = 0
        self._table_version = -1
        self._stamp: object = None
        """While this stays the same, only units that come to another tile are stale."""

    def forget(self, solids: Solids, regions: Mask) -> None:
        """Subtract the casts that reach some regions. Call it before `solids` changes there."""
        waiting = np.empty(len(self.field.casts), CAST)
        self._add_viewsheds(solids, waiting[: _forget(self.field, solids, regions, waiting)])
        self._table_version, self._stamp = -1, None
        self.version += 1

    def update(self, table: Table, solids: Solids) -> None:
        """Cast again for the units whose tile or range has changed, if the table has changed."""
        if self._table_version == table.version:
            return
        self._table_version = table.version
        if len(self.field.casts) < table.used:
            self._start_afresh(solids, table.used * 3 // 2)
        units, rows = table.view(ViewerColumns), self.scratch
        count = _find_moved(units, self.field, rows)
        before, self._stamp = self._stamp, table.stamp("team", "sight", "eye_height")
        if before != self._stamp or count > max(table.used // 4, FEW):
            count, saved = _find_stale(units, self.teams, self.field, rows)
            if count and saved > self.field.counts[0].size // 8:  # cheaper than taking so many back
                rows, count = np.arange(table.used, dtype=np.uint32), table.used
                self._start_afresh(solids, len(self.scratch))
        if not count:
            return
        waiting = np.empty(2 * count, CAST)
        changed, count = _update(units, rows[:count], self.teams, self.field, solids, waiting)
        self._add_viewsheds(solids, waiting[:count])
        self.version += changed

    def _start_afresh(self, solids: Solids, room: int) -> None:
        """Drop every cast, and make room for this many rows."""
        field, casts = self.field, np.zeros(room, CAST)
        if field.viewers.any():
            field.counts[0] = field.viewers[:] = 0
            has_floors = np.isinf(solids.regions[..., HIGHEST])
            for tiles in runs_of(has_floors) if len(field.counts) > 1 else ():
                field.counts[1:, *tiles] = 0
        casts["squared"], self.version = NOT_CAST, self.version + 1
        self.field = field._replace(casts=casts, shared=np.zeros(room, CAST))
        if len(self.scratch) != room:
            self.field = self.field._replace(tiles=np.empty(room, np.int32))
            self.scratch = np.empty(room, np.uint32)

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
def _survey(field: FovArrays, solids: Solids, own: Record, change: int) -> int:
    """Count a cast in the regions that it reaches, and return the way to find its field of view."""
    low, high, has_obstacles = math.inf, -math.inf, False
    left, top, right, bottom = _regions_reached(field.touched, own)
    for j in range(unsigned(top), unsigned(bottom)):
        for i in range(unsigned(left), unsigned(right)):
            field.touched[j, i] = True
            field.viewers[j, i] += change
            low = min(low, solids.regions[j, i, LOWEST])
            high = max(high, solids.regions[j, i, HIGHEST])
            has_obstacles |= solids.regions[j, i, HAS_OBSTACLES] != 0
    # Where all is level, the eye is over the ground without a look at its tile.
    eye = (solids.top[own.floor, own.y, own.x] if low < high else low) + own.eye
    if min(eye, low + EYE_HEIGHT) >= high:
        if not has_obstacles:
            return DISC
        if max(eye, high + EYE_HEIGHT) < low + LOWEST_OCCLUDER - 0.01:
            return SHADOWCAST
    return VIEWSHED_OF_FLOORS if high == math.inf else VIEWSHED


@inlined
def _is_shared(shared: Array, own: Record, change: int) -> bool:
    """Add a row to those with one cast, or take it away. Returns whether any other has it too.

    So an army pays for sight only on tiles that it enters or leaves as a whole. A cast whose slot
    is taken by another is counted for each of its rows.
    """
    slot = shared[unsigned(own.y * 7919 + own.x + own.squared * 104729) % unsigned(len(shared))]
    if not slot.change and change > 0:
        slot.x, slot.y, slot.floor, slot.change = own.x, own.y, own.floor, 1
        slot.squared, slot.eye = own.squared, own.eye
        return False
    is_same = (slot.x, slot.y, slot.floor, slot.squared) == (own.x, own.y, own.floor, own.squared)
    if not (slot.change and is_same and slot.eye == own.eye):
        return False
    slot.change += change
    return bool(slot.change)


@inner
def _count(
    field: FovArrays, solids: Solids, own: Record, way: int, change: int, waiting: Array, count: int
) -> int:
    """Add one cast's field of view to the counts, or with a `change` of -1 subtract it.

    One that needs a viewshed goes into `waiting`, which holds `count`. Returns the new count.
    """
    x, y, squared = whole(own.x), whole(own.y), whole(own.squared)
    if way != DISC and _is_shared(field.shared, own, change):
        return count
    if way == DISC:
        add_disc(field.counts[0], x, y, squared, change)
    elif way == SHADOWCAST:
        cast(solids.obstacles[0], field.counts[0], field.beams, x, y, squared, change)
    else:
        later, count = waiting[count], count + 1
        later.x, later.y, later.floor, later.eye, later.change = x, y, own.floor, own.eye, change
        later.squared = squared + _BETWEEN_FLOORS * (way == VIEWSHED_OF_FLOORS)
    return count


@lean
def _forget(field: FovArrays, solids: Solids, regions: Mask, waiting: Array) -> int:
    count = whole(0)
    for row in range(len(field.casts)):
        own = field.casts[row]
        if own.squared == NOT_CAST:
            continue
        (left, top, right, bottom), reaches = _regions_reached(regions, own), False
        for j in range(top, bottom):
            for i in range(left, right):
                reaches |= regions[j, i]
        if reaches:
            count = _count(field, solids, own, _survey(field, solids, own, -1), -1, waiting, count)
            own.squared = NOT_CAST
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
def _find_moved(units: ViewerColumns, field: FovArrays, rows: Array) -> int:
    """Bring `tiles` up to date. List the rows for which it changes, and return how many."""
    (_, height, width), count = field.counts.shape, 0
    for row in range(unsigned(len(units.id))):
        x = min(whole(units.position[row, 0]), width - 1)
        y = min(whole(units.position[row, 1]), height - 1)
        tile = (units.floor[row] * height + y) * width + x
        tile = tile if units.id[row] >= 0 else NONE
        if tile != field.tiles[row]:
            field.tiles[row], rows[unsigned(count)], count = tile, row, count + 1
    return count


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
) -> tuple[bool, int]:
    """Bring the casts of rows up to date, but for the viewsheds, which it lists in `waiting`.

    Returns whether any cast has changed, and how many wait.
    """
    changed, count = False, whole(0)
    for row in rows:
        own, (x, y, squared) = field.casts[row], _wanted(units, teams, row, field.counts)
        if not _differs(units, row, own, x, y, squared):
            continue
        changed, old = True, (whole(own.x), whole(own.y), whole(own.squared))
        old_way = NONE if own.squared == NOT_CAST else _survey(field, solids, own, -1)
        if old_way > DISC:
            count = _count(field, solids, own, old_way, -1, waiting, count)
        own.x, own.y, own.squared = x, y, squared
        own.floor, own.eye = units.floor[row], units.eye_height[row]
        way = NONE if squared == NOT_CAST else _survey(field, solids, own, 1)
        is_a_step = squared == old[2] and max(abs(x - old[0]), abs(y - old[1])) <= 1
        if way == old_way == DISC and is_a_step:
            move_disc(field.counts[0], old[0], old[1], x, y, squared)
            continue
        if old_way == DISC:
            add_disc(field.counts[0], *old, -1)
        if way != NONE:
            count = _count(field, solids, own, way, 1, waiting, count)
    return changed, count
