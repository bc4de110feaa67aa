"""Kernels that make the masks of sight: what is opaque, which rooms are shown, who is seen."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Ids, Mask, Positions, Rows
from isolume.core.kernels import inlined, kernel, lean
from isolume.core.layer import REGION
from isolume.sim.navigation.areas import EAST, NOWHERE, SOUTH, Labels, area_at
from isolume.sim.navigation.grid import node_at
from isolume.sim.visibility.viewers import ViewerColumns

HIDDEN, EXPLORED, SHOWN = 0, 128, 255


class Opacity(NamedTuple):
    """Which tiles block sight, as [y, x] grids. Rooms are labelled from `clear` and `links`."""

    opaque: Mask
    clear: Array
    links: Array
    """The bits `EAST` and `SOUTH`, set where a clear tile has a clear neighbour on that side."""
    has_opaque: Mask
    """For each region, whether any tile in it is opaque."""


@lean
def update_opacity(occluder: Array, opaque_cover: Array, regions: Mask, out: Opacity) -> None:
    """Recompute `out` in the regions of a mask, from the occluder layer and occluding scenery."""
    rows, columns = occluder.shape
    for j, i in np.ndindex(regions.shape):
        if not regions[j, i]:
            continue
        has_opaque = False
        for y in range(j * REGION, min((j + 1) * REGION, rows)):
            for x in range(i * REGION, min((i + 1) * REGION, columns)):
                clear = not (occluder[y, x] or opaque_cover[y, x])
                east = (
                    clear and x + 1 < columns and not (occluder[y, x + 1] or opaque_cover[y, x + 1])
                )
                south = (
                    clear and y + 1 < rows and not (occluder[y + 1, x] or opaque_cover[y + 1, x])
                )
                out.opaque[y, x], out.clear[y, x] = not clear, clear
                out.links[y, x] = EAST * east + SOUTH * south
                has_opaque |= not clear
        out.has_opaque[j, i] = has_opaque


@kernel
def occupied(units: ViewerColumns, teams: int, labels: Labels) -> Mask:
    """Return a mask of the rooms in which units of `teams` stand, indexed by area label.

    A unit on an opaque tile counts as being in all the rooms beside it.
    """
    found = np.zeros(len(labels.area), np.bool_)
    for row in range(len(units.id)):
        if units.id[row] >= 0 and teams >> units.team[row] & 1:
            x, y = units.position[row, 0], units.position[row, 1]
            for by_x, by_y in (0, 0), (1, 0), (0, 1), (-1, 0), (0, -1):
                area = area_at(labels, *node_at(labels.open, x + by_x, y + by_y))
                if area != NOWHERE:
                    found[area] = True
                    if by_x == by_y:
                        break
    return found


@kernel
def room_levels(labels: Labels, shown: Mask, xs: Array, ys: Array) -> Array:
    """Return uint8 [len(ys), len(xs)]: SHOWN for a tile in a `shown` room, or else HIDDEN."""
    levels = np.empty((len(ys), len(xs)), np.uint8)
    for j, y in enumerate(ys):
        for i, x in enumerate(xs):
            area = area_at(labels, x, y)
            levels[j, i] = SHOWN if area != NOWHERE and shown[area] else HIDDEN
    return levels


@lean
def show_walls(levels: Array, opaque: Mask) -> None:
    """Raise the level of each opaque tile to the highest of the clear tiles around it, in place."""
    rows, columns = levels.shape
    for y, x in np.ndindex(rows, columns):
        if opaque[y, x]:
            for j in range(max(y - 1, 0), min(y + 2, rows)):
                for i in range(max(x - 1, 0), min(x + 2, columns)):
                    levels[y, x] = max(levels[y, x], HIDDEN if opaque[j, i] else levels[j, i])


@lean
def explore(counts: Array, touched: Mask, explored: Mask) -> None:
    """Mark as explored every tile that has a viewer, in the `touched` regions."""
    for j, i in np.ndindex(touched.shape):
        if touched[j, i]:
            for y in range(j * REGION, min((j + 1) * REGION, counts.shape[0])):
                for x in range(i * REGION, min((i + 1) * REGION, counts.shape[1])):
                    explored[y, x] |= counts[y, x] > 0


class SeenColumns(NamedTuple):
    """The columns that say whether a unit is seen."""

    id: Ids
    position: Positions
    team: Array
    footprint: Array
    seen_by: Array


@inlined
def is_seen(units: SeenColumns, row: int, counts: Array, team: int) -> bool:
    """Return whether a team sees a unit. A building that was seen once stays seen."""
    column, line = node_at(counts, units.position[row, 0], units.position[row, 1])
    kept = units.seen_by[row] >> team & 1 and units.footprint[row, 0] > 0
    return bool(counts[line, column] > 0 or kept)


@kernel
def newly_seen(units: SeenColumns, counts: Array, team: int, eyes: int) -> Rows:
    """Update the team's bit of `seen_by`, and return the rows that have come into sight.

    Units of the teams in the bit mask `eyes` are skipped.
    """
    seen_by = units.seen_by
    rows, count, bit = np.empty(len(seen_by), np.int64), 0, 1 << team
    for row in range(len(seen_by)):
        if units.id[row] >= 0 and not eyes >> units.team[row] & 1:
            seen = is_seen(units, row, counts, team)
            if seen and not seen_by[row] & bit:
                rows[count] = row
                count += 1
            seen_by[row] = seen_by[row] & ~bit | bit * seen
    return rows[:count]
