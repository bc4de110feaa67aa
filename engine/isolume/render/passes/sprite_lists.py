"""Kernels over lists of sprites. An entry of a list is the index of a record, as an int32."""

import math

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import inlined, kernel, lean, unsigned
from isolume.maps.scenery import UNBOUNDED
from isolume.render.cells import Cells, cells_under, mark_box
from isolume.render.passes.sprite_layout import (
    BOX_SCALE,
    FLAGS,
    FLIES,
    IS_SCENERY,
    SHAPE_X,
    SHAPE_Y,
    SHAPE_Z,
    CullParams,
    box_of,
    mark_shadow,
    place_of,
    shadow_box,
)
from isolume.render.view import CELL, Box

ENTRY = np.dtype([("entry", "i4")])
WHOLE = 1 << 30
"""Added to the entry of scenery whose opaque texels are blended too, and so write no depth."""
UNIT_DEPTH_BIAS, FLIER_DEPTH_BIAS = 0.25, 2.0  # as in lib/sprite.glsl
Area = tuple[float, float, float, float]
"""A box whose sides need not be whole pixels."""
NOWHERE = math.inf, math.inf, -math.inf, -math.inf
EVERYWHERE = 1e6
LOW_SCENERY = 1.0
"""The hero's porthole leaves scenery that is fewer tiles high than this, as in lib/sprite.glsl."""


@inlined
def _index(entry: int) -> int:
    return unsigned(max(entry, ~entry) & WHOLE - 1)


@inlined
def _depth(records: Array, index: int, tick: int, params: CullParams) -> float:
    """Return the depth at which a sprite is sorted, in pixels."""
    (x, y, _), near_x, near_y = place_of(records, index, tick), params.matrix[2], params.matrix[3]
    if not records[index, FLAGS] & IS_SCENERY:
        lead = UNIT_DEPTH_BIAS + (FLIER_DEPTH_BIAS if records[index, FLAGS] & FLIES else 0.0)
        return x * near_x + y * near_y + lead * (abs(near_x) + abs(near_y))
    # Scenery must be drawn before any unit that can stand in front of it, or on it.
    along_x = abs((records[index, SHAPE_X] >> 8) * near_x)
    along_y = abs((records[index, SHAPE_Y] >> 8) * near_y)
    has_top = records[index, SHAPE_Z] >> 10 < UNBOUNDED * BOX_SCALE
    behind = along_x + along_y if has_top else abs(along_x - along_y)
    return float(x * near_x + y * near_y - behind / BOX_SCALE / 2)


@inlined
def _span(records: Array, index: int, params: CullParams) -> float:
    """Return the depth in pixels from the back of scenery's footprint to its front."""
    along_x = (records[index, SHAPE_X] >> 8) * abs(params.matrix[2])
    return float(along_x + (records[index, SHAPE_Y] >> 8) * abs(params.matrix[3])) / BOX_SCALE


@kernel
def back_to_front(records: Array, entries: Array, tick: int, params: CullParams) -> Array:
    """Return the entries from far to near, by a stable counting sort in linear time.

    A negative entry is the complement of an index, and stands for that sprite's glow. Depth is
    counted in quarters of a pixel, or in coarser steps if there would be too many.
    """
    count, low, high = unsigned(len(entries)), np.float32(np.inf), np.float32(-np.inf)
    depths, top = np.empty(count, np.float32), params.window[1]
    for number in range(count):
        index = _index(entries[number])
        depth = depths[number] = np.float32(_depth(records, index, tick, params) - top)
        low, high = min(low, depth), max(high, depth)
    scale = np.float32(4)
    while (high - low) * scale > 65000:
        scale /= np.float32(2)
    start, steps = np.floor(low), np.empty(count, np.uint16)
    places = np.zeros(int((high - start) * scale) + 2, np.uint32)
    for number in range(count):
        steps[number] = np.uint16((depths[number] - start) * scale)
    for number in range(count):
        places[steps[number]] += 1
    total = 0
    for place in range(unsigned(len(places))):
        places[place], total = total, total + places[place]
    ordered = np.empty(count, np.int32)
    for number in range(count):
        ordered[places[steps[number]]] = entries[number]
        places[steps[number]] += 1
    return ordered


@kernel
def overlapping(records: Array, entries: Array, tick: int, params: CullParams, box: Box) -> Array:
    """Return the entries whose sprites may reach into a box of the plane."""
    found, count = np.empty(len(entries), np.int32), 0
    for entry in entries:
        left, top, right, bottom = box_of(records, _index(entry), tick, params)
        if left - 8 < box[2] and box[0] < right + 8 and top - 8 < box[3] and box[1] < bottom + 8:
            found[count], count = entry, count + 1
    return found[:count]


@kernel
def boxes_in_front(
    records: Array,
    entries: Array,
    params: CullParams,
    box: Box,
    near: float,
    height: float,
    lowest: float,
) -> Array:
    """Return the (n, 4) boxes of the scenery in a box that reaches past a depth and a height.

    What is itself fewer than `lowest` tiles high is left out.
    """
    found, count, matrix = np.empty((len(entries), 4)), 0, params.matrix
    for entry in entries:
        left, top, right, bottom = box_of(records, entry, 0, params)
        x, y, z = place_of(records, entry, 0)
        # What is drawn below its box lies on the ground, where it is nearer still.
        foot = x * matrix[2] + y * matrix[3]
        front = max(foot + _span(records, entry, params) / 2, bottom - z * matrix[4])
        overlaps = left < box[2] and box[0] < right and top < box[3] and box[1] < bottom
        back = foot + z * matrix[4] - _span(records, entry, params) / 2
        tall = min((top - back) / matrix[4], (records[entry, SHAPE_Z] >> 10) / BOX_SCALE)
        if overlaps and front > near and top < front + height * matrix[4] and tall >= lowest:
            found[count, 0], found[count, 1], found[count, 2] = left, top, right
            found[count, 3] = bottom
            count += 1
    return found[:count]


@kernel
def places_of(records: Array, entries: Array, tick: int) -> Array:
    """Return the (x, y, z) of each entry at a tick."""
    places = np.empty((len(entries), 3))
    for number, entry in enumerate(entries):
        places[number, 0], places[number, 1], places[number, 2] = place_of(records, entry, tick)
    return places


@lean
def mark_sprites(
    cells: Cells, records: Array, entries: Array, tick: int, params: CullParams
) -> None:
    """Mark the cells that sprites cover."""
    for entry in entries:
        left, top, right, bottom = box_of(records, entry, tick, params)
        mark_box(cells, left, top, right, bottom)


@lean
def mark_shadows(
    cells: Cells,
    records: Array,
    entries: Array,
    tick: int,
    params: CullParams,
    low: float,
    high: float,
) -> None:
    """Mark the cells on which shadows may fall, on ground that is between two heights."""
    for entry in entries:
        mark_shadow(cells, records, entry, tick, params, low, high)


@kernel
def casting_into(records: Array, entries: Array, params: CullParams, box: Box) -> Array:
    """Return the scenery whose shadows, at height 0, may reach into a box of the plane."""
    found, count, blur = np.empty(len(entries), np.int32), 0, params.shadow[2]
    for entry in entries:
        left, top, right, bottom = shadow_box(records, entry, 0, params, 0.0, 1.0)
        across = left - blur < box[2] and box[0] < right + blur
        if across and top - blur < box[3] and box[1] < bottom + blur:
            found[count], count = entry, count + 1
    return found[:count]


@kernel
def in_marked_cells(cells: Cells, records: Array, entries: Array, params: CullParams) -> Mask:
    """Return which pieces of scenery cover a marked cell."""
    found = np.zeros(len(entries), np.bool_)
    for number, entry in enumerate(entries):
        first_x, first_y, end_x, end_y = cells_under(cells, *box_of(records, entry, 0, params))
        for y in range(first_y, end_y):
            for x in range(first_x, end_x):
                found[number] |= cells.marked[y, x]
    return found


@lean
def mark_standing(
    feet: Cells, cells: Cells, records: Array, entries: Array, params: CullParams, height: float
) -> None:
    """Mark in `cells` the scenery that stands in `feet`, which lie at height 0.

    Only the columns over those are marked, up to `height` pixels, unless that is infinite.
    """
    matrix = params.matrix
    for entry in entries:
        left, top, right, bottom = box_of(records, entry, 0, params)
        x, y, z = place_of(records, entry, 0)
        foot, deep = x * matrix[2] + y * matrix[3], _span(records, entry, params) / 2
        front = max(foot + deep, bottom - z * matrix[4]) + abs(matrix[2]) + abs(matrix[3])
        first_x, first_y, end_x, end_y = cells_under(feet, left, foot - deep, right, front)
        for i in range(first_x, end_x):
            is_lit = False
            for j in range(first_y, end_y):
                is_lit |= feet.marked[j, i]
            if is_lit:
                middle = feet.left + (i + 0.5) * CELL
                start, end = (left, right) if math.isinf(height) else (middle, middle)
                mark_box(cells, start, max(top, foot - deep + z * matrix[4] - height), end, bottom)


@inlined
def _overlap_cells(box: Area, params: CullParams, shape: tuple[int, ...]) -> Box:
    x, y = params.window[0], params.window[1]
    return (
        int(max((box[0] - x) / CELL, 0)),
        int(max((box[1] - y) / CELL, 0)),
        int(min((box[2] - x) / CELL + 1, shape[-1])),
        int(min((box[3] - y) / CELL + 1, shape[-2])),
    )


@kernel
def exposed_parts(
    records: Array,
    still: Array,
    live: Array,
    tick: int,
    params: CullParams,
    fluid: Array,
    has_meshes: bool,
) -> Array:
    """Return the part of each `still` sprite that may have a `live` one or a fluid behind it.

    A part is a box in whole pixels from its pivot, and is all zeros if it is empty. With a unit
    behind it, it is `EVERYWHERE`, so that it need not change as the unit moves. A unit is behind
    it if it is sorted first, or with `has_meshes` if any of it may be further off.
    """
    left, top, right, bottom = params.window
    shape = 2, int((bottom - top) / CELL) + 1, int((right - left) / CELL) + 1
    furthest, matrix = np.full(shape, np.inf, np.float32), params.matrix
    for entry in live:
        box, is_unit = box_of(records, entry, tick, params), not records[entry, FLAGS] & IS_SCENERY
        first_x, first_y, end_x, end_y = _overlap_cells(box, params, shape)
        depth = _depth(records, entry, tick, params)
        for y in range(first_y, end_y):
            for x in range(first_x, end_x):
                furthest[int(is_unit), y, x] = min(furthest[int(is_unit), y, x], depth)
    parts = np.zeros((len(still), 4), np.float32)
    for number, entry in enumerate(still):
        box, has_unit = box_of(records, entry, tick, params), False
        first_x, first_y, end_x, end_y = _overlap_cells(box, params, shape)
        own = _depth(records, entry, tick, params)
        front = own + _span(records, entry, params) + (abs(matrix[2]) + abs(matrix[3])) / 2
        before_units = front if has_meshes else own + 1
        part = _fluid_behind(box, params, fluid) if fluid.size else NOWHERE
        for y in range(first_y, end_y):
            for x in range(first_x, end_x):
                has_unit |= furthest[1, y, x] < before_units
                if furthest[0, y, x] < front:
                    part = _grown(part, left + (x + 0.5) * CELL, top + (y + 0.5) * CELL, 8.0, 8.0)
        at_x, at_y, z = place_of(records, entry, tick)
        pivot = (
            at_x * matrix[0] + at_y * matrix[1],
            at_x * matrix[2] + at_y * matrix[3] + z * matrix[4],
        )
        for side in range(4 if has_unit or part[0] < part[2] else 0):
            outward = 1 if side >= 2 else -1
            edge = np.floor(part[side] - pivot[side & 1]) + outward
            parts[number, side] = outward * EVERYWHERE if has_unit else edge
    return parts


@inlined
def _grown(box: Area, x: float, y: float, wide: float, tall: float) -> Area:
    """Return a box that also holds all that is within `wide` and `tall` of a point."""
    left, top = min(box[0], x - wide), min(box[1], y - tall)
    return left, top, max(box[2], x + wide), max(box[3], y + tall)


@inlined
def _fluid_behind(box: Area, params: CullParams, fluid: Array) -> Area:
    """Return the part of a box of the plane in which a fluid shows, by trying a grid of points."""
    right_x, right_y, down_x, down_y, down_z = params.matrix
    determinant, part = right_x * down_y - right_y * down_x, NOWHERE
    columns = min(int((box[2] - box[0]) * 2 / (abs(right_x) + abs(right_y))) + 1, 32)
    rows = min(int((box[3] - box[1]) * 2 / (abs(down_x) + abs(down_y))) + 1, 32)
    wide, tall = (box[2] - box[0]) / columns, (box[3] - box[1]) / rows
    for j in range(rows + 1):
        for i in range(columns + 1):
            right, shown = box[0] + wide * i, box[1] + tall * j
            down = shown + 0.25 * down_z
            x = (right * down_y - down * right_y) / determinant
            y = (down * right_x - right * down_x) / determinant
            if 0 <= x < fluid.shape[1] and 0 <= y < fluid.shape[0] and fluid[int(y), int(x)]:
                part = _grown(part, right, shown, 2 * wide, 2 * tall)
    return part
