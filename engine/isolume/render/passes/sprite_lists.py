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
OVERLAP_CELL = 32
"""The side in pixels of the cells by which `with_something_behind` finds overlaps."""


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
    steps = ((depths - np.floor(low)) * scale).astype(np.uint16)
    places = np.zeros(steps.max() + 2, np.uint32)
    for step in steps:
        places[step + 1] += 1
    for step in range(1, len(places)):
        places[step] += places[step - 1]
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
    records: Array, entries: Array, params: CullParams, box: Box, near: float, height: float
) -> Array:
    """Return the (n, 4) boxes of the scenery in a box that reaches past a depth and a height."""
    found, count, matrix = np.empty((len(entries), 4)), 0, params.matrix
    for entry in entries:
        left, top, right, bottom = box_of(records, entry, 0, params)
        x, y, z = place_of(records, entry, 0)
        # What is drawn below its box lies on the ground, where it is nearer still.
        foot = x * matrix[2] + y * matrix[3]
        front = max(foot + _span(records, entry, params) / 2, bottom - z * matrix[4])
        overlaps = left < box[2] and box[0] < right and top < box[3] and box[1] < bottom
        if overlaps and front > near and top < front + height * matrix[4]:
            found[count, 0], found[count, 1], found[count, 2], found[count, 3] = (
                left,
                top,
                right,
                bottom,
            )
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


@kernel
def mark_standing(
    cells: Cells, records: Array, entries: Array, params: CullParams, height: float
) -> None:
    """Mark the scenery that stands in marked cells, up to `height` pixels above its foot.

    Only the columns over those cells are marked, unless the height is infinite.
    """
    ground, matrix = cells.marked.copy(), params.matrix
    for entry in entries:
        (left, top, right, bottom), (x, y, z) = (
            box_of(records, entry, 0, params),
            place_of(records, entry, 0),
        )
        deep = _span(records, entry, params)
        foot, tile = x * matrix[2] + y * matrix[3] + z * matrix[4], abs(matrix[2]) + abs(matrix[3])
        back, front = foot - deep / 2, max(foot + deep / 2, bottom) + tile
        first_x, first_y, end_x, end_y = cells_under(cells, left, back, right, front)
        is_below_grid = front > cells.top + CELL * len(ground)  # where nothing can be marked
        for i in range(first_x, end_x):
            if is_below_grid or ground[first_y:end_y, i].any():
                middle = cells.left + (i + 0.5) * CELL
                start, end = (left, right) if math.isinf(height) else (middle, middle)
                mark_box(cells, start, max(top, back - height), end, bottom)


@inlined
def _overlap_cells(
    records: Array, entry: int, tick: int, params: CullParams, shape: tuple[int, ...]
) -> tuple[int, int, int, int]:
    left, top, right, bottom = box_of(records, entry, tick, params)
    x, y = params.window[0], params.window[1]
    return (
        int(max((left - x) / OVERLAP_CELL, 0)),
        int(max((top - y) / OVERLAP_CELL, 0)),
        int(min((right - x) / OVERLAP_CELL + 1, shape[1])),
        int(min((bottom - y) / OVERLAP_CELL + 1, shape[0])),
    )


@kernel
def with_something_behind(
    records: Array, still: Array, moving: Array, tick: int, params: CullParams, fluid: Array
) -> Mask:
    """Return which of the `still` sprites may have one of the `moving`, or a fluid, behind them."""
    left, top, right, bottom = params.window
    shape = int((bottom - top) / OVERLAP_CELL) + 1, int((right - left) / OVERLAP_CELL) + 1
    furthest, near_x, near_y = np.full(shape, np.inf), abs(params.matrix[2]), abs(params.matrix[3])
    for entry in moving:
        first_x, first_y, end_x, end_y = _overlap_cells(records, entry, tick, params, shape)
        depth = _depth(records, entry, tick, params)
        for y in range(first_y, end_y):
            for x in range(first_x, end_x):
                furthest[y, x] = min(furthest[y, x], depth)
    found = np.zeros(len(still), np.bool_)
    for number, entry in enumerate(still):
        first_x, first_y, end_x, end_y = _overlap_cells(records, entry, tick, params, shape)
        front = (
            _depth(records, entry, tick, params)
            + _span(records, entry, params)
            + (near_x + near_y) / 2
        )
        for y in range(first_y, end_y):
            for x in range(first_x, end_x):
                found[number] |= furthest[y, x] < front
        if fluid.size and not found[number]:
            found[number] = _covers_fluid(box_of(records, entry, tick, params), params, fluid)
    return found


@inlined
def _covers_fluid(box: tuple[float, float, float, float], params: CullParams, fluid: Array) -> bool:
    """Return whether a fluid's surface shows at any of a grid of points over a box of the plane."""
    right_x, right_y, down_x, down_y, down_z = params.matrix
    determinant = right_x * down_y - right_y * down_x
    columns = min(int((box[2] - box[0]) * 2 / (abs(right_x) + abs(right_y))) + 1, 32)
    rows = min(int((box[3] - box[1]) * 2 / (abs(down_x) + abs(down_y))) + 1, 32)
    for j in range(rows + 1):
        for i in range(columns + 1):
            right = box[0] + (box[2] - box[0]) * i / columns
            down = box[1] + (box[3] - box[1]) * j / rows + 0.25 * down_z
            x, y = (
                (right * down_y - down * right_y) / determinant,
                (down * right_x - right * down_x) / determinant,
            )
            if 0 <= x < fluid.shape[1] and 0 <= y < fluid.shape[0] and fluid[int(y), int(x)]:
                return True
    return False
