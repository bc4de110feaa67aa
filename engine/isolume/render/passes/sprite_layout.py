"""The layout of a sprite's record, and what a record says of where its sprite and shadow are.

A record is eight integers, which lib/sprite.glsl reads. A unit's holds its velocity and where it
would have been at tick 0, so it stays true for as long as the unit goes straight on.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner, whole
from isolume.render.cells import Cells, mark_box

# The words of a record.
X, Y, Z = range(3)
START = 3
"""When its animation began, in the shaders' time."""
SHAPE_X, SHAPE_Y, SHAPE_Z = 4, 5, 6
"""A unit's velocity, or scenery's footprint and height. Their low 8, 8 and 10 bits hold the
opacity, 16 × team + floor, and the heading."""
FLAGS = 7
"""Its clip, and above that the flags."""

POSITION_SCALE, TIME_SCALE, BOX_SCALE, HEADING_SCALE = 1 << 18, 1 << 16, 128, 512 / math.pi
IS_SCENERY, IS_UNPICKABLE, OCCLUDES, IS_BUILDING, FLIES, IS_POINT = (1 << n for n in range(16, 22))
IS_BODY, IS_STILL = 1 << 22, 1 << 23

# The words of a look that culling reads. sprite_looks.py makes looks.
SCALE, LIFT, OUTLINE = 1, 2, 4
FACTOR_SCALE, LIFT_SCALE, HAS_GEAR = 2048, 1024, 1 << 8
OUTLINE_PIXELS = 4
"""The widest that an outline gets, as in sprite.glsl."""
SHADOW_HEIGHTS = -1.3, 1.9
"""The heights from a unit's foot between which its shadow shows, as in sprite_shadow.glsl."""
SHADOW_PARTS = 3
"""A shadow is marked as this many boxes, which fit it better than one when it is slanted."""

# How a row is drawn.
HIDDEN, POINT, MOVING, ANIMATED, STILL = range(5)
"""`MOVING` is a unit's quad. `ANIMATED` and `STILL` are those of scenery and buildings."""


class CullParams(NamedTuple):
    """What the kernels need to know of the view and the art."""

    matrix: tuple[float, float, float, float, float]
    """Pixels right for a tile along x and y; then down for one along x, y and z."""
    window: tuple[float, float, float, float]
    tiles: tuple[float, float, float, float]
    """A box of tiles outside which no unit can reach into the view."""
    heights: tuple[float, float]
    """The lowest and highest height at which anything can stand, in tiles."""
    shadow: tuple[float, float, float]
    """How far right and down a shadow falls for each pixel of height, and how far it is blurred."""
    epoch: float
    tolerance: int
    """How far a record's position may be from the true one, in its own units."""
    clips: Array
    """[clip]: `CLIP` records."""
    looks: Array
    """The look that goes with each record. It is empty if no looks are in use."""
    gear_reach: tuple[float, float, float, float]
    """How far any gear that is worn reaches from its pivot."""


CLIP = np.dtype(
    [
        ("reach", "f8", 4),  # (left, top, right, bottom) in pixels from its pivot, at this zoom
        ("duration", "f8"),
        ("glows", "?"),  # whether it gives off light, which is drawn as a second sprite
        ("as_point", "?"),
        ("is_still", "?"),
    ],
    align=True,
)


@inlined
def place_of(records: Array, index: int, tick: int) -> tuple[float, float, float]:
    """Return the (x, y, z) of a record at a tick."""
    ticks = 0 if records[index, FLAGS] & IS_SCENERY else tick
    x = np.int32(records[index, X] + (records[index, SHAPE_X] >> 8) * ticks)
    y = np.int32(records[index, Y] + (records[index, SHAPE_Y] >> 8) * ticks)
    z = np.int32(records[index, Z] + (records[index, SHAPE_Z] >> 10) * ticks)
    return float(x) / POSITION_SCALE, float(y) / POSITION_SCALE, float(z) / POSITION_SCALE


@inlined
def reach_of(params: CullParams, index: int, clip: int) -> tuple[float, float, float, float]:
    """Return (left, top, right, bottom) in pixels from its pivot, of a sprite with its look."""
    reach, looks = params.clips[clip].reach, params.looks
    left, top, right, bottom = reach[0], reach[1], reach[2], reach[3]
    if not len(looks):
        return left, top, right, bottom
    if looks[index, LIFT] & HAS_GEAR:
        gear = params.gear_reach
        left, top = min(left, gear[0]), min(top, gear[1])
        right, bottom = max(right, gear[2]), max(bottom, gear[3])
    scale = 1 + (looks[index, SCALE] >> 16) / FACTOR_SCALE
    down = (looks[index, LIFT] >> 16) / LIFT_SCALE * params.matrix[4]
    rim = OUTLINE_PIXELS * (looks[index, OUTLINE] != 0)
    return (
        left * scale - rim,
        top * scale + down - rim,
        right * scale + rim,
        bottom * scale + down + rim,
    )


@inlined
def box_of(
    records: Array, index: int, tick: int, params: CullParams
) -> tuple[float, float, float, float]:
    """Return the box of the plane that a sprite may cover, as it moves or sways."""
    (x, y, z), matrix = place_of(records, index, tick), params.matrix
    reach = reach_of(params, index, records[index, FLAGS] & 0xFFFF)
    across, down = x * matrix[0] + y * matrix[1], x * matrix[2] + y * matrix[3] + z * matrix[4]
    slack = 2 - 0.09 * min(reach[1], 0.0)
    if not records[index, FLAGS] & IS_SCENERY:
        speed = abs(records[index, SHAPE_X] >> 8) + abs(records[index, SHAPE_Y] >> 8)
        slack = 2 + (speed + abs(records[index, SHAPE_Z] >> 10)) / POSITION_SCALE * widest_step(
            params
        )
    return (
        across + reach[0] - slack,
        down + reach[1] - slack,
        across + reach[2] + slack,
        down + reach[3] + slack,
    )


@inner
def shadow_box(
    records: Array, index: int, tick: int, params: CullParams, start: float, end: float
) -> tuple[float, float, float, float]:
    """Return the box at height 0 around a sprite's shadow, between two shares of its length."""
    x, y, _ = place_of(records, index, tick)
    matrix, (right, down, blur) = params.matrix, params.shadow
    reach = reach_of(params, index, records[index, FLAGS] & 0xFFFF)
    at_x, at_y = x * matrix[0] + y * matrix[1], x * matrix[2] + y * matrix[3]
    wide = max(-reach[0], reach[2])
    deep = wide * (abs(matrix[2]) + abs(matrix[3])) / (abs(matrix[0]) + abs(matrix[1]))
    tall, sunk = -min(reach[1], 0.0), -max(reach[3], 0.0)
    near, far = sunk + (tall - sunk) * start, sunk + (tall - sunk) * end
    return (
        at_x - wide + min(right * near, right * far) - blur,
        at_y - deep + min(down * near, down * far) - blur,
        at_x + wide + max(right * near, right * far) + blur,
        at_y + deep + max(down * near, down * far) + blur,
    )


@inner
def mark_shadow(
    cells: Cells, records: Array, index: int, tick: int, params: CullParams, low: float, high: float
) -> None:
    """Mark where a sprite's shadow may show, on ground that is between two heights."""
    for part in range(SHADOW_PARTS):
        start, end = part / SHADOW_PARTS, (part + 1) / SHADOW_PARTS
        left, top, right, bottom = shadow_box(records, index, tick, params, start, end)
        mark_box(cells, left, top + high * params.matrix[4], right, bottom + low * params.matrix[4])


@inner
def mark_if_kept(stale: Cells, records: Array, row: int, params: CullParams) -> None:
    """Mark what scenery or a building covers in the kept picture, with its shadow."""
    if records[row, FLAGS] & IS_SCENERY:
        left, top, right, bottom = box_of(records, row, 0, params)
        mark_box(stale, left - 8, top - 8, right + 8, bottom + 8)  # a point is square
        if params.shadow[2]:
            highest = records[row, Z] / POSITION_SCALE + SHADOW_HEIGHTS[1]
            mark_shadow(stale, records, row, 0, params, params.heights[0], highest)


@inlined
def put_words(
    table: Array,
    row: int,
    words: tuple[int, ...],
    is_new: bool,
    stale: Cells,
    records: Array,
    params: CullParams,
) -> bool:
    """Write a row of the records or of the looks, and return whether it differs or `is_new`.

    If so, what the sprite covers in the kept picture is marked, both before and after.
    """
    for word in range(8):
        is_new |= table[row, word] != np.int32(words[word])
    if is_new:
        mark_if_kept(stale, records, row, params)
        for word in range(8):
            table[row, word] = words[word]
        mark_if_kept(stale, records, row, params)
    return is_new


@inlined
def widest_step(params: CullParams) -> float:
    """Return the most pixels that a step of one tile can move anything."""
    return abs(params.matrix[0]) + abs(params.matrix[1]) - params.matrix[4]


@inlined
def to_fixed(value: float, scale: float, bits: int) -> int:
    """Return a number in fixed point, clamped to a signed integer of so many bits."""
    limit = (1 << bits - 1) - 1
    return min(max(whole(np.rint(value * scale)), -limit), limit)
