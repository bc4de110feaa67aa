"""Fields of view over hills and between floors, for many viewers at once.

Each tile gets its own exact ray, from the viewer's eye to the usual eye height over that tile, as
in `rays`. The eight octants of a viewer, and of any others with the same range, cross tiles in the
same pattern. So each octant is one lane of an array, and the processor tests several lanes at once.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, lean, single
from isolume.sim.entities.kind import EYE_HEIGHT
from isolume.sim.visibility.rays import GRAZE
from isolume.sim.visibility.solids import Solids, obstacle_height

CAST = np.dtype(
    [*((name, "i4") for name in ("x", "y", "floor", "squared")), ("eye", "f4"), ("change", "i4")]
)
"""One field of view: the viewer's tile, the square of its range, its eye height, and what to add
to the count of each tile that it sees."""
MAX_VIEWERS = 16
MAX_ITEMS = 1 << 19
"""Limits on a batch: of viewers, and of the items in each of its arrays."""
_ABSENT = 1e6
_BASE, _OUT, _ACROSS, _DEEPEST, _WIDEST, _CHANGE, _ADDED = range(7)


class _Octants(NamedTuple):
    """The tiles of a batch, each array indexed [floor, tile, lane]. Heights are from the eye."""

    top: Array
    crest: Array
    """The top of what stands on it."""
    bottom: Array
    used: Array
    """[floor, tile]: whether any lane has that tile."""
    lanes: Array
    """[7, lane]: how to find each lane's tiles on the map, and what to add to their counts."""
    tiles: Array
    """[tile, lane]: the flat index on the map. One that is off the map is moved onto its edge."""
    eyes: Array
    """[lane]: the height of the viewer's eye."""


def add_viewsheds(solids: Solids, counts: Array, casts: Array, floors: int) -> None:
    """Add `CAST` records of one range to `counts`, minding the lowest `floors` floors.

    The cost of each grows with the cube of the range, or of the map's side if that is less.
    """
    side = min(math.isqrt(casts["squared"][0]), max(counts.shape[1:])) + 2
    size = max(min(MAX_ITEMS // (8 * floors * side * side), MAX_VIEWERS, len(casts)), 1)
    shape = floors, side * side, 8 * size
    octants = _Octants(
        np.empty(shape, np.float32),
        np.empty(shape, np.float32),
        np.empty(shape, np.float32),
        np.empty(shape[:2], np.bool_),
        np.empty((7, shape[2]), np.int32),
        np.empty(shape[1:], np.uint32),
        np.empty(shape[2], np.float32),
    )
    _add_batches(solids, counts, casts, octants, *np.empty((2, shape[2]), np.float32))


@lean
def _add_batches(
    solids: Solids, counts: Array, casts: Array, octants: _Octants, rise: Array, depth: Array
) -> None:
    squared, floors, size = casts[0].squared, len(octants.top), len(rise) // 8
    side = round(math.sqrt(len(octants.tiles)))
    for first in range(0, len(casts), size):
        batch = casts[first : first + size]
        _lay_out(batch, counts.shape, octants.lanes)
        _gather(solids, batch, octants, side, squared)
        for out in range(side - 1):
            for across in range(min(out, int(math.sqrt(squared - out * out))) + 1):
                for floor in range(floors):
                    if octants.used[floor, out * side + across]:
                        _aim(octants, 8 * len(batch), floor, out, across, side, rise, depth)
                        _count(octants, 8 * len(batch), floor, out, across, side, depth, counts)


@inlined
def _lay_out(batch: Array, shape: tuple[int, int, int], lanes: Array) -> None:
    _, rows, columns = shape
    for viewer in range(len(batch)):
        x, y = batch[viewer].x, batch[viewer].y
        room, strides = (columns - 1 - x, rows - 1 - y, x + 0, y + 0), (1, columns, -1, -columns)
        for octant in range(8):
            lane, out = 8 * viewer + octant, octant >> 1
            across = (out + (3 if octant & 1 else 1)) & 3
            lanes[_BASE, lane], lanes[_CHANGE, lane] = y * columns + x, batch[viewer].change
            lanes[_OUT, lane], lanes[_DEEPEST, lane] = strides[out], room[out]
            lanes[_ACROSS, lane], lanes[_WIDEST, lane] = strides[across], room[across]


@inlined
def _gather(solids: Solids, batch: Array, octants: _Octants, side: int, squared: int) -> None:
    lanes, count = octants.lanes, 8 * len(batch)
    for lane in range(count):
        cast = batch[lane >> 3]
        octants.eyes[lane] = solids.top[cast.floor, cast.y, cast.x] + cast.eye
    for floor, out in np.ndindex(len(octants.top), side - 1):
        tops, bottoms = solids.top[floor].flat, solids.bottom[floor].flat
        obstacles = solids.obstacles[floor].flat
        # One past the diagonal, whose rays touch those tiles at their corners.
        for across in range(min(out + 1, int(math.sqrt(squared - out * out))) + 1):
            tile = out * side + across
            top = octants.top[floor, tile]
            crest = octants.crest[floor, tile]
            bottom = octants.bottom[floor, tile]
            at, used = octants.tiles[tile], floor == 0
            for lane in range(count * (not floor)):
                along = min(np.int32(out), lanes[_DEEPEST, lane]) * lanes[_OUT, lane]
                aside = min(np.int32(across), lanes[_WIDEST, lane]) * lanes[_ACROSS, lane]
                at[lane] = lanes[_BASE, lane] + along + aside
            for lane in range(count):
                top[lane] = height = tops[at[lane]] - octants.eyes[lane]
                obstacle = obstacles[at[lane]]
                crest[lane] = height + single(obstacle_height(obstacle)) if obstacle else height
            for lane in range(count * (floor > 0)):
                present = bottoms[at[lane]] < tops[at[lane]]
                bottom[lane] = bottoms[at[lane]] - octants.eyes[lane] if present else _ABSENT
                used |= present
            octants.used[floor, tile] = used


@inlined
def _aim(
    octants: _Octants,
    lanes: int,
    floor: int,
    out: int,
    across: int,
    side: int,
    rise: Array,
    depth: Array,
) -> None:
    """Set `depth` to how far each lane's ray to one tile dips into any solid."""
    target = out * side + across
    for lane in range(lanes):
        rise[lane] = octants.top[floor, target, lane] + single(EYE_HEIGHT)
        depth[lane] = octants.bottom[floor, target, lane] == _ABSENT if floor else 0
    i = j = 0
    enter, per_out, per_across = single(0), single(1 / max(out, 1)), single(1 / max(across, 1))
    while i < out:
        lead = (2 * j + 1) * out - (2 * i + 1) * across  # over 0, it leaves on the far side first
        leave = single(i + 0.5) * per_out if lead >= 0 else single(j + 0.5) * per_across
        _dip(
            octants,
            octants.crest if i or j else octants.top,
            lanes,
            i * side + j,
            enter,
            leave,
            rise,
            depth,
        )
        for beside in range(2 * (lead == 0)):
            tile = (i + beside) * side + j + 1 - beside
            _dip(octants, octants.crest, lanes, tile, leave, leave, rise, depth)
        i, j, enter = i + (lead >= 0), j + (lead <= 0), leave
    _dip(octants, octants.top, lanes, target, enter, single(1), rise, depth)


@inlined
def _dip(
    octants: _Octants,
    tops: Array,
    lanes: int,
    tile: int,
    enter: float,
    leave: float,
    rise: Array,
    depth: Array,
) -> None:
    ground = tops[0, tile]
    for lane in range(lanes):
        under = ground[lane] - min(rise[lane] * enter, rise[lane] * leave)
        depth[lane] = max(depth[lane], under)
    for floor in range(1, len(tops)):
        top, bottom = tops[floor, tile], octants.bottom[floor, tile]
        for lane in range(lanes * octants.used[floor, tile]):
            first, last = rise[lane] * enter, rise[lane] * leave
            inside = min(top[lane] - min(first, last), max(first, last) - bottom[lane])
            depth[lane] = max(depth[lane], inside)


@inlined
def _count(
    octants: _Octants,
    count: int,
    floor: int,
    out: int,
    across: int,
    side: int,
    depth: Array,
    counts: Array,
) -> None:
    lanes, seen, at = octants.lanes, counts[floor].flat, octants.tiles[out * side + across]
    deepest, widest, change = lanes[_DEEPEST], lanes[_WIDEST], lanes[_CHANGE]
    added = lanes[_ADDED]
    for lane in range(count):
        on_map = (np.int32(out) <= deepest[lane]) & (np.int32(across) <= widest[lane])
        added[lane] = change[lane] & -np.int32(on_map & (depth[lane] <= single(GRAZE)))
    # Two octants share each axis and each diagonal, and all share the viewer's own tile.
    for lane in range(0, count, 8 if out == 0 else 2 if across in (0, out) else 1):
        if not floor or added[lane]:  # a write would commit a page of an upper floor
            seen[at[lane]] += added[lane]
