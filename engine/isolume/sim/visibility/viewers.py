"""What some teams see, as a count of the viewers of each tile.

A unit's field of view is cast again only when it moves to another tile, or the map near it changes.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Ids, Mask, Positions
from isolume.core.kernels import inlined, inner, lean, whole
from isolume.core.layer import REGION, region_shape
from isolume.core.table import Table
from isolume.sim.visibility.shadowcasting import BEAMS, add_disc, cast

NOT_CAST = -1


class ViewerColumns(NamedTuple):
    """The columns that give each unit's field of view."""

    id: Ids
    position: Positions
    team: Array
    sight: Array


class FovArrays(NamedTuple):
    """The arrays of a `FieldOfView`, as kernels take them."""

    counts: Array
    """The number of units that see each tile, indexed [y, x]."""
    casts: Array
    """For each row, the (x, y, squared range) that is counted for it. The range may be NOT_CAST."""
    touched: Mask
    """A mask of the regions whose counts have changed. Its reader clears it."""
    beams: Array
    """Scratch space for `cast`."""


class FieldOfView:
    """The reference-counted field of view of the teams in one bit mask."""

    def __init__(self, shape: tuple[int, int], teams: int) -> None:
        self._teams = teams
        touched, beams = np.zeros(region_shape(shape), np.bool_), np.empty((BEAMS, 5), np.int64)
        self.field = FovArrays(
            np.zeros(shape, np.int32), np.zeros((0, 3), np.int32), touched, beams
        )
        self.version = 0
        self._table_version = -1

    def forget(self, opaque: Mask, has_opaque: Mask, regions: Mask) -> None:
        """Subtract the casts that reach some regions. Call it before `opaque` changes there."""
        _forget(self.field, opaque, has_opaque, regions)
        self._table_version = -1
        self.version += 1

    def update(self, table: Table, opaque: Mask, has_opaque: Mask) -> None:
        """Cast again for the units whose tile or range has changed, if the table has changed."""
        if self._table_version == table.version:
            return
        self._table_version, casts = table.version, self.field.casts
        if len(casts) < table.used:
            more = np.full((table.used * 3 // 2 - len(casts), 3), NOT_CAST, np.int32)
            self.field = self.field._replace(casts=np.concatenate([casts, more]))
        self.version += _update(
            table.view(ViewerColumns), self._teams, self.field, opaque, has_opaque
        )


@inlined
def _any_reached(regions: Mask, casts: Array, row: int, mark: bool) -> bool:
    """Return whether any region that a cast reaches is set. With `mark`, also set them all."""
    x, y, radius, found = casts[row, 0], casts[row, 1], int(math.sqrt(casts[row, 2])), False
    for j in range(max(y - radius, 0) // REGION, min((y + radius) // REGION + 1, len(regions))):
        for i in range(
            max(x - radius, 0) // REGION, min((x + radius) // REGION + 1, regions.shape[1])
        ):
            found |= regions[j, i]
            if mark:
                regions[j, i] = True
    return found


@inner
def _count(field: FovArrays, opaque: Mask, has_opaque: Mask, row: int, change: int) -> None:
    """Add one row's field of view to the counts, or with a `change` of -1 subtract it."""
    casts = field.casts
    x, y, squared = whole(casts[row, 0]), whole(casts[row, 1]), whole(casts[row, 2])
    _any_reached(field.touched, casts, row, True)
    if _any_reached(has_opaque, casts, row, False):
        cast(opaque, field.counts, field.beams, x, y, squared, change)
    else:
        add_disc(field.counts, x, y, squared, change)


@lean
def _forget(field: FovArrays, opaque: Mask, has_opaque: Mask, regions: Mask) -> None:
    for row in range(len(field.casts)):
        if field.casts[row, 2] != NOT_CAST and _any_reached(regions, field.casts, row, False):
            _count(field, opaque, has_opaque, row, whole(-1))
            field.casts[row, 2] = NOT_CAST


@inlined
def _wanted(
    units: ViewerColumns, teams: int, row: int, shape: tuple[int, int]
) -> tuple[int, int, int]:
    """Return the (x, y, squared range) that a row should be cast with now."""
    if units.id[row] < 0 or not teams >> units.team[row] & 1:
        return 0, 0, NOT_CAST
    x, y = int(units.position[row, 0]), int(units.position[row, 1])
    return min(x, shape[1] - 1), min(y, shape[0] - 1), int(units.sight[row] ** 2)


@inlined
def _differs(casts: Array, row: int, x: int, y: int, squared: int) -> bool:
    moved = squared != NOT_CAST and (casts[row, 0] != x or casts[row, 1] != y)
    return bool(moved or casts[row, 2] != squared)


@lean
def _update(
    units: ViewerColumns, teams: int, field: FovArrays, opaque: Mask, has_opaque: Mask
) -> bool:
    """Bring every row's cast up to date, and return whether any changed."""
    casts, stale, kept = field.casts, 0, 0
    for row in range(len(units.id)):
        x, y, squared = _wanted(units, teams, row, opaque.shape)
        tiles = 3 * max(casts[row, 2], 0)
        stale, kept = (
            (stale + tiles, kept) if _differs(casts, row, x, y, squared) else (stale, kept + tiles)
        )
    if stale > kept + opaque.size // 8:  # starting again is cheaper than taking so many back
        counts = field.counts.reshape(-1)
        for tile in range(len(counts)):
            counts[tile] = 0
        for row in range(len(units.id)):
            casts[row, 2] = NOT_CAST
    changed = stale > 0
    for row in range(len(units.id)):
        x, y, squared = _wanted(units, teams, row, opaque.shape)
        if _differs(casts, row, x, y, squared):
            if casts[row, 2] != NOT_CAST:
                _count(field, opaque, has_opaque, row, whole(-1))
            casts[row, 0], casts[row, 1], casts[row, 2], changed = x, y, squared, True
            if squared != NOT_CAST:
                _count(field, opaque, has_opaque, row, whole(1))
    return changed
