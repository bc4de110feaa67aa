"""Kernels that keep a record on the GPU for each unit and piece of scenery in view."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.checks import Pair
from isolume.core.kernels import inlined, lean, unsigned, whole
from isolume.core.layer import REGION
from isolume.maps.scenery import UNBOUNDED
from isolume.maps.terrain import FLUID_LEVEL, PIT_LEVEL, STEP, Relief, floor_at, surface, tile_of
from isolume.render.cells import Cells
from isolume.render.passes.sprite_layout import (
    ANIMATED,
    BOX_SCALE,
    FLAGS,
    FLIES,
    HEADING_SCALE,
    HIDDEN,
    IS_BUILDING,
    IS_POINT,
    IS_SCENERY,
    IS_STILL,
    MOVING,
    OCCLUDES,
    OUTLINE,
    POINT,
    POSITION_SCALE,
    SCALE,
    SHAPE_X,
    SHAPE_Y,
    SHAPE_Z,
    START,
    STILL,
    TIME_SCALE,
    CullParams,
    X,
    Y,
    Z,
    mark_if_kept,
    put_words,
    reach_of,
    to_fixed,
    widest_step,
)
from isolume.sim.entities.columns import FOLLOWING

Ints = tuple[int, int]
MIN_WALK_SPEED = 0.008
"""An idle unit that is pushed at fewer tiles a tick than this does not show its walk."""


class Slots(NamedTuple):
    """What is kept for each row of one table."""

    records: Array
    state: Array
    coast: Array
    """A unit's `coast` at the last update, or 0 if it must be looked at in the next."""
    least_coast: Array
    """The value of its `coast` below which it may have left level ground."""
    is_fogged: Array
    """Whether fog hides it, so that it need not be looked at until its opacity changes."""


class UnitColumns(NamedTuple):
    """The columns that `update_units` reads. Bodies and projectiles have them too."""

    id: Array
    position: Array
    floor: Array
    motion: Array
    heading: Array
    team: Array
    clip: Array
    clip_start: Array
    idle_clip: Array
    walk_clip: Array
    order: Array
    altitude: Array
    footprint: Array
    animation_clock: Array


class SceneryColumns(NamedTuple):
    """The columns that `update_scenery` reads."""

    id: Array
    position: Array
    floor: Array
    z: Array
    turns: Array
    clip: Array
    footprint: Array
    height: Array
    flag_clip: Array
    occludes: Array
    clip_start: Array
    animation_clock: Array


@inlined
def _is_point(params: CullParams, row: int, clip: int) -> bool:
    """Return whether a sprite is drawn as a point. One that stands out by its look is not."""
    looks = params.looks
    stands_out = len(looks) > 0 and (looks[row, SCALE] >> 16 > 0 or looks[row, OUTLINE] != 0)
    return params.clips[clip].as_point and not stands_out


@inlined
def is_near(params: CullParams, x: float, y: float) -> bool:
    """Return whether a unit at (x, y) could reach into the view."""
    left, top, right, bottom = params.tiles
    return bool((left <= x) & (x <= right) & (top <= y) & (y <= bottom))


@inlined
def _is_in_view(
    params: CullParams, row: int, clip: int, x: float, y: float, z: float, high: float, slack: float
) -> bool:
    """Return whether a sprite at (x, y), at any height from `z` to `high`, overlaps the window."""
    matrix = params.matrix
    reach = reach_of(params, row, clip)
    left, top, right, bottom = params.window
    across, down = x * matrix[0] + y * matrix[1], x * matrix[2] + y * matrix[3]
    return bool(
        (left - slack < across + reach[2])
        & (across + reach[0] < right + slack)
        & (top - slack < down + z * matrix[4] + reach[3])
        & (down + high * matrix[4] + reach[1] < bottom + slack)
    )


@inlined
def automatic_clip(units: UnitColumns, row: int) -> int:
    """Return the clip of a unit that has been told to play none: its walk, or its idle."""
    speed = abs(units.motion[row, 0]) + abs(units.motion[row, 1])
    walking = speed > 0 and (units.order[row] >= FOLLOWING or speed > MIN_WALK_SPEED)
    return unsigned(units.walk_clip[row] if walking else units.idle_clip[row])


@inlined
def stagger_of(row: int) -> int:
    """Return the word `START` of an animation that has always played, so that none are in step."""
    return -(whole(row) * 40503 & 0xFFFF) * (TIME_SCALE // 8192)


@inlined
def _start_of(clip_start: float, clocks: Array, row: int, duration: float, epoch: float) -> int:
    """Return the word `START`. An animation that has always played has a `clip_start` of NaN."""
    stagger = stagger_of(row)
    if len(clocks):
        epoch = clocks[row, 0] + clocks[row, 1] * epoch
    elif math.isnan(clip_start):
        return stagger
    seconds = (stagger / TIME_SCALE if math.isnan(clip_start) else clip_start) - epoch
    return to_fixed(seconds if seconds > 0 else -(-seconds % duration), TIME_SCALE, 32)


@inlined
def heading_bits(radians: float) -> int:
    """Return the low bits of the word `SHAPE_Z`."""
    return whole(np.rint(radians * HEADING_SCALE)) & 1023


@inlined
def _hide(slots: Slots, row: int, stale: Cells, params: CullParams) -> None:
    """Take a row out of view."""
    mark_if_kept(stale, slots.records, row, params)
    slots.state[row], slots.records[row, FLAGS], slots.coast[row] = HIDDEN, 0, 0
    slots.records[row, SHAPE_X] = 0


@inlined
def _strays(
    start: int, shape: int, bits: int, at: int, to: int, ticks: Ints, tolerance: int
) -> bool:
    """Return whether one axis of a record no longer gives a position `at` and a shape word `to`.

    `ticks` are the present one, and how many more may pass before the record is checked again.
    """
    speed, wanted = whole(shape) >> bits, to >> bits
    error = np.int32(start + speed * ticks[0] - at)
    return bool(
        (max(abs(error), abs(error + (speed - wanted) * ticks[1])) > tolerance)
        | (abs(speed - wanted) > tolerance * (wanted != 0))
        | ((shape ^ to) & (1 << bits) - 1 != 0)
    )


@inlined
def put_motion(
    record: Array, at: Ints, by: Ints, low_bits: Ints, ticks: Ints, tolerance: int, is_new: bool
) -> bool:
    """Write a unit's position and velocity along x and y if they stray or `is_new`, and say so."""
    to_x, to_y = by[0] << 8 | low_bits[0], by[1] << 8 | low_bits[1]
    if (
        is_new
        or _strays(record[X], record[SHAPE_X], 8, at[0], to_x, ticks, tolerance)
        or _strays(record[Y], record[SHAPE_Y], 8, at[1], to_y, ticks, tolerance)
    ):
        record[X], record[SHAPE_X] = at[0] - by[0] * ticks[0], to_x
        record[Y], record[SHAPE_Y] = at[1] - by[1] * ticks[0], to_y
        return True
    return False


@inlined
def _is_level(relief: Relief, x: float, y: float) -> bool:
    """Return whether the ground is flat in the region of a place, and for a tile around that."""
    rows, columns = relief.level.shape
    row, column = unsigned(max(y, 0.0)) // REGION, unsigned(max(x, 0.0)) // REGION
    return row < rows and column < columns and not math.isnan(relief.level[row, column])


@inlined
def _ticks_on_level_ground(
    relief: Relief, x: float, y: float, by_x: float, by_y: float, ticks: int
) -> float:
    """Return for how many of some ticks a unit that goes straight on surely keeps its height."""
    last_row, last_column = len(relief.level) - 1, relief.level.shape[1] - 1
    column, row = min(int(x) // REGION, last_column), min(int(y) // REGION, last_row)
    level, all_level = relief.level[row, column], True
    if math.isnan(level):
        return 0.0
    to_column = min(max(int(x + by_x * ticks) // REGION, 0), last_column)
    to_row = min(max(int(y + by_y * ticks) // REGION, 0), last_row)
    for j in range(min(row, to_row), max(row, to_row) + 1):
        for i in range(min(column, to_column), max(column, to_column) + 1):
            all_level &= relief.level[j, i] == level
    if all_level:
        return float(ticks)
    inside_x, inside_y = x - column * REGION, y - row * REGION
    along_x = (REGION - inside_x if by_x > 0 else inside_x) / (abs(by_x) + 1e-9)
    return min(along_x, (REGION - inside_y if by_y > 0 else inside_y) / (abs(by_y) + 1e-9))


@inlined
def note_coast(slots: Slots, row: int, coast: int, relief: Relief, at: Pair, by: Pair) -> None:
    """Note that a row's record holds for as long as it coasts over level ground."""
    slots.coast[row] = coast
    if coast:
        level_for = _ticks_on_level_ground(relief, at[0], at[1], by[0], by[1], coast)
        slots.least_coast[row] = math.ceil(max(coast - level_for, 0.0))


@lean
def find_due(coast: Array, slots: Slots, ticks: int, flags: Array, rows: Array) -> int:
    """List in `rows` the units that neither coasted for `ticks` nor are fogged. Return how many.

    `flags` is scratch space of a byte for each row, rounded up to eight, which are tested at once.
    """
    before, least, passed, count = slots.coast, slots.least_coast, np.uint8(ticks), 0
    is_due, is_fogged = flags.view(np.uint8), slots.is_fogged
    for row in range(unsigned(len(coast))):  # in bytes and with no branch, to be vectorised
        old, now = before[row], coast[row]
        kept = (np.uint8(old - now) == passed) & (old >= now) & (old > 0) & (now >= least[row])
        is_due[row], before[row] = not (kept | is_fogged[row]), now if kept else np.uint8(0)
    for word in range(unsigned(-(-len(coast) // 8))):
        if flags[word]:
            for row in range(unsigned(8 * word), unsigned(min(8 * word + 8, len(coast)))):
                rows[unsigned(count)], count = row, count + is_due[row]
    return count


@lean
def update_units(
    units: UnitColumns,
    coast: Array,
    opacity: Array,
    flags: int,
    relief: Relief,
    params: CullParams,
    stale: Cells,
    tick: int,
    slots: Slots,
    rows: Array,
    changed: Array,
) -> tuple[int, int, bool]:
    """Cull some rows, and bring the records of those in view up to date.

    It lists in `changed` the rows whose records change. It returns how many those are, a bit for
    each `state` that a row has taken or left, and whether any of the rows in view moves. `coast`
    and `opacity` may be empty.
    """
    records, tolerance, count = slots.records, params.tolerance, 0
    regrouped, any_moving = 0, False
    for row in rows:
        alpha = int(opacity[row] * 255) if len(opacity) else 255
        slots.is_fogged[row] = not alpha
        if not alpha and slots.state[row] == HIDDEN:
            continue
        x, y = units.position[row, 0], units.position[row, 1]
        # An early out, but not for projectiles, which may fly into view.
        shown = flags != 0 or is_near(params, x, y)
        if not shown and slots.state[row] == HIDDEN:
            continue
        by_x, by_y, altitude = units.motion[row, 0], units.motion[row, 1], units.altitude[row, 0]
        moving, automatic = (by_x != 0) | (by_y != 0), units.clip[row] < 0
        clip = automatic_clip(units, row) if automatic else unsigned(units.clip[row])
        floor = whole(units.floor[row])
        slack, ground, z = 2 + (abs(by_x) + abs(by_y)) * widest_step(params), 0.0, 0.0
        shown = shown and alpha > 0 and units.id[row] >= 0
        if shown:
            ground = surface(relief, x, y, floor)
            z = max(ground, FLUID_LEVEL) + altitude if altitude else ground
        if not (shown and _is_in_view(params, row, clip, x, y, z, z, slack)):
            if slots.state[row] != HIDDEN:
                changed[count], count, regrouped = row, count + 1, regrouped | 1 << slots.state[row]
                _hide(slots, row, stale, params)
            continue

        climb = float(units.altitude[row, 1])
        if moving and ground > PIT_LEVEL and (floor or not _is_level(relief, x, y)):
            step = ground - surface(relief, x - by_x, y - by_y, floor)
            climb += step if abs(step) <= STEP + abs(by_x) + abs(by_y) else 0.0
        if len(relief.slots) > 1 and (flags or not _is_on_a_tile(relief, x, y, floor)):
            floor = floor_at(relief, x, y, z)
        traits = params.clips[clip]
        began = math.nan if automatic else units.clip_start[row]
        start = _start_of(began, units.animation_clock, row, traits.duration, params.epoch)
        is_point = _is_point(params, row, clip)
        at_x = to_fixed(x, POSITION_SCALE, 32)
        at_y = to_fixed(y, POSITION_SCALE, 32)
        at_z = to_fixed(z, POSITION_SCALE, 32)
        side, heading = units.team[row] << 4 | floor, heading_bits(units.heading[row])
        flag_word = whole(clip) | (flags or FLIES * (altitude > 0)) | IS_POINT * is_point
        state, ahead = POINT if is_point else MOVING, whole(coast[row] if len(coast) else 0)
        if not moving and units.footprint[row, 0] and state == MOVING:
            state = STILL if traits.is_still else ANIMATED
            wide, deep = whole(units.footprint[row, 0]), whole(units.footprint[row, 1])
            box = wide * BOX_SCALE << 8 | alpha, deep * BOX_SCALE << 8 | side
            top_word = int(UNBOUNDED * BOX_SCALE) << 10 | heading
            words = (
                at_x,
                at_y,
                at_z,
                start,
                box[0],
                box[1],
                top_word,
                flag_word | IS_SCENERY | IS_BUILDING,
            )
            differs = put_words(records, row, words, False, stale, records, params)
        else:
            if records[row, FLAGS] & IS_SCENERY:
                mark_if_kept(stale, records, row, params)
            by = to_fixed(by_x, POSITION_SCALE, 24), to_fixed(by_y, POSITION_SCALE, 24)
            to_z, ticks = to_fixed(climb, POSITION_SCALE, 22) << 10 | heading, (tick, ahead)
            differs = (
                _strays(records[row, Z], records[row, SHAPE_Z], 10, at_z, to_z, ticks, tolerance)
                or (records[row, START] != start)
                or (records[row, FLAGS] != flag_word)
            )
            at, low_bits = (at_x, at_y), (alpha, whole(side))
            differs = put_motion(records[row], at, by, low_bits, ticks, tolerance, differs)
            if differs:
                records[row, Z], records[row, SHAPE_Z] = at_z - (to_z >> 10) * tick, to_z
                records[row, START], records[row, FLAGS] = start, flag_word
            any_moving |= moving | (climb != 0)
        if differs:
            changed[count], count = row, count + 1
        regrouped |= (1 << slots.state[row]) ^ (1 << state)
        slots.state[row] = state
        note_coast(slots, row, 0 if floor else ahead, relief, (x, y), (by_x, by_y))
    return count, regrouped, any_moving


@inlined
def _is_on_a_tile(relief: Relief, x: float, y: float, floor: int) -> bool:
    rows, columns = relief.height.shape
    column, row = min(max(int(x), 0), columns - 1), min(max(int(y), 0), rows - 1)
    return floor == 0 or bool(tile_of(relief, column, row, floor).present)


@lean
def update_scenery(
    scenery: SceneryColumns,
    front: float,
    relief: Relief,
    params: CullParams,
    stale: Cells,
    slots: Slots,
    rows: Array,
    changed: Array,
) -> tuple[int, int, bool]:
    """Do for scenery as `update_units` does. `front` is the heading of what is not turned."""
    count = regrouped = 0
    for row in rows:
        x, y, z = scenery.position[row, 0], scenery.position[row, 1], float(scenery.z[row])
        clip = whole(scenery.clip[row] if scenery.flag_clip[row] < 0 else scenery.flag_clip[row])
        floor, shown = whole(scenery.floor[row]), scenery.id[row] >= 0
        if shown and math.isnan(z):
            shown = _is_in_view(params, row, clip, x, y, params.heights[0], params.heights[1], 2.0)
            z = surface(relief, x, y, floor) if shown else z
        if not (shown and _is_in_view(params, row, clip, x, y, z, z, 2.0)):
            if slots.state[row] != HIDDEN:
                changed[count], count, regrouped = row, count + 1, regrouped | 1 << slots.state[row]
                _hide(slots, row, stale, params)
            continue
        traits, is_point = params.clips[clip], _is_point(params, row, clip)
        began = scenery.clip_start[row] if len(scenery.clip_start) else math.nan
        state = POINT if is_point else STILL if traits.is_still else ANIMATED
        words = (
            to_fixed(x, POSITION_SCALE, 32),
            to_fixed(y, POSITION_SCALE, 32),
            to_fixed(z, POSITION_SCALE, 32),
            _start_of(began, scenery.animation_clock, row, traits.duration, params.epoch),
            to_fixed(scenery.footprint[row, 0], BOX_SCALE, 24) << 8 | 255,
            to_fixed(scenery.footprint[row, 1], BOX_SCALE, 24) << 8
            | floor * _is_on_a_tile(relief, x, y, floor),
            to_fixed(scenery.height[row], BOX_SCALE, 22) << 10
            | heading_bits(front + scenery.turns[row] * math.pi / 2),
            clip
            | IS_SCENERY
            | OCCLUDES * scenery.occludes[row]
            | IS_POINT * is_point
            | IS_STILL * (state == STILL),
        )
        if put_words(slots.records, row, words, False, stale, slots.records, params):
            changed[count], count = row, count + 1
        regrouped |= (1 << slots.state[row]) ^ (1 << state)
        slots.state[row] = state
    return count, regrouped, False
