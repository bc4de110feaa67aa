"""A quicker update for the records of a crowd, most of which only walks or stands.

Such a unit's record keeps its clip, height and state, and only its motion may change. That takes
half of the work of `update_units`, which is left the other rows. As a kernel of its own, it is not
compiled for the first frame of a game that has no crowd.
"""

from collections.abc import Callable

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, lean, unsigned, whole
from isolume.core.layer import REGION
from isolume.maps.terrain import Relief
from isolume.render.passes.sprite_layout import (
    FLAGS,
    HIDDEN,
    IS_POINT,
    POSITION_SCALE,
    SHAPE_X,
    SHAPE_Y,
    SHAPE_Z,
    START,
    CullParams,
    Z,
)
from isolume.render.passes.sprite_records import (
    Slots,
    UnitColumns,
    automatic_clip,
    heading_bits,
    is_near,
    note_coast,
    put_motion,
    stagger_of,
)

Sift = Callable[[Slots, Array, Array, Array], tuple[int, int, bool]]


@inlined
def _fixed(tiles: float) -> int:
    return whole(np.rint(tiles * POSITION_SCALE))


@lean
def update_motion(
    units: UnitColumns,
    coast: Array,
    opacity: Array,
    relief: Relief,
    params: CullParams,
    tick: int,
    slots: Slots,
    rows: Array,
    changed: Array,
    others: Array,
) -> tuple[int, int, bool]:
    """Update the rows that were in view on level ground, still are, and look as they did.

    It lists in `changed` those whose records change, and in `others` the rows that it leaves. It
    returns the lengths of both, and whether any of its own rows moves. Which clips and looks are
    drawn as points must be as in the last update.
    """
    (left, top, right, bottom), matrix, records = params.window, params.matrix, slots.records
    count, other_count, any_moving = 0, 0, False
    for row in rows:
        alpha = int(opacity[row] * 255) if len(opacity) else 255
        if slots.state[row] == HIDDEN:
            slots.is_fogged[row] = not alpha
            if alpha and is_near(params, units.position[row, 0], units.position[row, 1]):
                others[unsigned(other_count)], other_count = row, other_count + 1
            continue
        record, x, y = records[row], units.position[row, 0], units.position[row, 1]
        by_x, by_y = units.motion[row, 0], units.motion[row, 1]
        speed = abs(by_x) + abs(by_y)
        line, column = unsigned(y) // REGION, unsigned(x) // REGION
        is_plain = (
            (record[SHAPE_X] & 255 == alpha)
            & (record[SHAPE_Y] & 255 == whole(units.team[row]) << 4)
            & (speed < 1)
            & (record[FLAGS] & ~IS_POINT == automatic_clip(units, row))
            & (record[START] == stagger_of(row))
            & (record[SHAPE_Z] >> 10 == 0)
            & (units.id[row] >= 0)
            & (units.clip[row] < 0)
            & (units.floor[row] == 0)
            & (units.altitude[row, 0] == 0)
            & (units.altitude[row, 1] == 0)
            & (line < relief.level.shape[0])
            & (column < relief.level.shape[1])
        ) and (alpha > 0 and (speed > 0 or units.footprint[row, 0] == 0))
        if is_plain:
            z = float(relief.level[line, column])  # NaN where it is uneven
            across = x * matrix[0] + y * matrix[1]
            down = x * matrix[2] + y * matrix[3] + z * matrix[4]
            is_in_view = (left < across) & (across < right) & (top < down) & (down < bottom)
            is_plain = is_in_view & (record[Z] == np.rint(z * POSITION_SCALE))
        if not is_plain:
            others[unsigned(other_count)], other_count = row, other_count + 1
            continue
        at, by = (_fixed(x), _fixed(y)), (_fixed(by_x), _fixed(by_y))
        heading, low_bits = heading_bits(units.heading[row]), (alpha, whole(record[SHAPE_Y]) & 255)
        ticks = tick, whole(coast[row]) if len(coast) else 0
        if put_motion(
            record, at, by, low_bits, ticks, params.tolerance, record[SHAPE_Z] != heading
        ):
            record[SHAPE_Z] = heading
            changed[unsigned(count)], count = row, count + 1
        if speed * ticks[1] < 1:  # a level region is so for a tile around
            slots.coast[row], slots.least_coast[row] = ticks[1], 0
        else:
            note_coast(slots, row, ticks[1], relief, (x, y), (by_x, by_y))
        any_moving |= speed > 0
    return count, other_count, any_moving
