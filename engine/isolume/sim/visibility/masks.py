"""Kernels that make the masks of sight: what is explored, and who is seen."""

from typing import Any, NamedTuple

import numpy as np

from isolume.core.arrays import Array, Ids, Mask, Positions
from isolume.core.kernels import inlined, lean, unsigned
from isolume.core.layer import REGION
from isolume.core.schema import NONE
from isolume.core.table import ROW_MASK
from isolume.sim.navigation.grid import node_at

HIDDEN, EXPLORED, SHOWN = 0, 128, 255


@lean
def show_walls(levels: Array, opaque: Mask, tiles: Array) -> None:
    """Raise the level of each opaque tile to the highest of the clear tiles around it, in place.

    `tiles` are the flat indices of the opaque ones.
    """
    rows, columns = levels.shape
    for tile in tiles:
        y, x = tile // columns, tile % columns
        level = levels[y, x]
        for j in range(unsigned(max(y - 1, 0)), unsigned(min(y + 2, rows))):
            for i in range(unsigned(max(x - 1, 0)), unsigned(min(x + 2, columns))):
                if levels[j, i] > level and not opaque[j, i]:
                    level = levels[j, i]
        levels[y, x] = level


@lean
def add_shown(
    counts: Array, explored: Mask, obstacles: Array, regions: Mask, tiles: Mask, grown: Mask
) -> None:
    """Add to `tiles` what is seen or explored in some regions of one floor, and the walls beside.

    `explored` may be empty. It marks in `grown` the regions that gain a tile.
    """
    (rows, columns), has_explored = tiles.shape, explored.size > 0
    for region_y, region_x in np.ndindex(regions.shape):
        if regions[region_y, region_x]:
            for y in range(region_y * REGION, min((region_y + 1) * REGION, rows)):
                for x in range(region_x * REGION, min((region_x + 1) * REGION, columns)):
                    is_shown = counts[y, x] > 0 or (has_explored and explored[y, x])
                    if obstacles[y, x] and not tiles[y, x]:
                        for j in range(max(y - 1, 0), min(y + 2, rows)):
                            for i in range(max(x - 1, 0), min(x + 2, columns)):
                                is_known = counts[j, i] > 0 or (has_explored and explored[j, i])
                                is_shown |= is_known and not obstacles[j, i]
                    if is_shown and not tiles[y, x]:
                        tiles[y, x] = grown[region_y, region_x] = True


@lean
def explore(counts: Array, regions: Mask, slots: Array, explored: Mask) -> bool:
    """Mark as explored every tile of some regions that has a viewer.

    It leaves in `regions` just those that had a new tile, and returns whether any did.
    """
    found = False
    for j, i in np.ndindex(regions.shape):
        if not regions[j, i]:
            continue
        left, right, grew = i * REGION, min((i + 1) * REGION, counts.shape[2]), False
        for floor in range(len(slots)):
            if floor and not slots[floor, j, i]:
                continue
            for y in range(j * REGION, min((j + 1) * REGION, counts.shape[1])):
                seen, known, new = counts[floor, y], explored[floor, y], np.int32(0)
                for x in range(unsigned(left), unsigned(right)):
                    new |= np.int32(seen[x] * np.int32(not known[x]))
                for x in range(unsigned(left), unsigned(right if new else left)):
                    known[x], grew = known[x] | (seen[x] > 0), True
        regions[j, i], found = grew, found | grew
    return found


class SeenColumns(NamedTuple):
    """The columns that say whether a unit is seen."""

    id: Ids
    position: Positions
    floor: Array
    team: Array
    footprint: Array
    seen_by: Array


@inlined
def is_seen(units: SeenColumns, row: int, counts: Array, team: int) -> bool:
    """Return whether a team sees a unit. A building that was seen once stays seen."""
    column, line = node_at(counts, units.position[row, 0], units.position[row, 1])
    kept = units.seen_by[row] >> team & 1 and units.footprint[row, 0] > 0
    return bool(counts[units.floor[row], line, column] > 0 or kept)


@inlined
def is_hidden(units: Any, row: int, other: int, blind_to: Array) -> bool:
    """Return whether fog hides one unit from the team of another, `row`."""
    team = units.team[row]
    return bool(blind_to[team] >> units.team[other] & ~units.seen_by[other] >> team & 1)


@inlined
def went_unseen(units: Any, row: int, id: int, blind_to: Array) -> bool:
    """Return whether a unit that has died or been removed did so out of sight of `row`'s team.

    Its columns tell that until its row is used again. The bit in a building's `seen_by` stays set
    until the team sees that it is gone.
    """
    other, team = id & ROW_MASK, units.team[row]
    if other >= len(units.id) or (units.id[other] != id and units.id[other] != ~id):
        return False
    is_watched = blind_to[team] >> units.team[other] & 1
    is_marked = units.seen_by[other] >> team & 1
    return bool(is_watched and is_marked == (units.footprint[other, 0] > 0))


@lean
def changes_in_sight(
    units: SeenColumns, tiles: Array, counts: Array, team: int, eyes: int, rows: Array
) -> int:
    """List the rows for which `is_seen` no longer agrees with the team's bit of `seen_by`.

    It returns how many there are. `tiles` is as in `FovArrays`. Units of the teams in the bit mask
    `eyes` are skipped.
    """
    count, viewers = 0, counts.flat
    for row in range(unsigned(len(units.id))):
        if not eyes >> units.team[row] & 1 and tiles[row] != NONE:
            was_seen = units.seen_by[row] >> team & 1 != 0
            is_in_sight = viewers[unsigned(tiles[row])] > 0
            if is_in_sight != was_seen and is_seen(units, row, counts, team) != was_seen:
                rows[count], count = row, count + 1
    return count
