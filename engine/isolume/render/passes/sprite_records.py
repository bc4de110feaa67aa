"""Kernels that keep a record on the GPU for each unit and piece of scenery in view.

A record is eight integers, which lib/sprite.glsl reads. A unit's holds its velocity and where it
would have been at tick 0, so it stays true for as long as the unit goes straight on.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner, lean, unsigned, whole
from isolume.core.layer import REGION
from isolume.maps.scenery import UNBOUNDED
from isolume.maps.terrain import FLUID_LEVEL, PIT_LEVEL, STEP, Relief, floor_at, surface, tile_of
from isolume.render.cells import Cells, mark_box
from isolume.sim.entities.columns import FOLLOWING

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
IS_BODY = 1 << 22

# The words of a look that culling reads. sprite_looks.py makes looks.
SCALE, LIFT, OUTLINE = 1, 2, 4
FACTOR_SCALE, LIFT_SCALE, HAS_GEAR = 2048, 1024, 1 << 8
OUTLINE_PIXELS = 4
"""The widest that an outline gets, as in sprite.glsl."""
MIN_WALK_SPEED = 0.008
"""An idle unit that is pushed at fewer tiles a tick than this does not show its walk."""
SHADOW_HEIGHTS = -1.3, 1.9
"""The heights from a unit's foot between which its shadow shows, as in sprite_shadow.glsl."""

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


class Slots(NamedTuple):
    """What is kept for each row of one table."""

    records: Array
    state: Array
    coast_end: Array
    """The tick until which a unit was due to go straight on, when it was last looked at."""
    least_coast: Array
    """The value of its `coast` below which it may have left level ground."""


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
def _is_point(params: CullParams, row: int, clip: int) -> bool:
    """Return whether a sprite is drawn as a point. One that stands out by its look is not."""
    looks = params.looks
    stands_out = len(looks) > 0 and (looks[row, SCALE] >> 16 > 0 or looks[row, OUTLINE] != 0)
    return params.clips[clip].as_point and not stands_out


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
        slack = 2 + (speed + abs(records[index, SHAPE_Z] >> 10)) / POSITION_SCALE * _widest(params)
    return (
        across + reach[0] - slack,
        down + reach[1] - slack,
        across + reach[2] + slack,
        down + reach[3] + slack,
    )


@inner
def mark_shadow(
    cells: Cells, records: Array, index: int, tick: int, params: CullParams, low: float, high: float
) -> None:
    """Mark where a sprite's shadow may show, on ground that is between two heights."""
    (x, y, _), matrix, (right, down, blur) = (
        place_of(records, index, tick),
        params.matrix,
        params.shadow,
    )
    reach = reach_of(params, index, records[index, FLAGS] & 0xFFFF)
    at_x, at_y = x * matrix[0] + y * matrix[1], x * matrix[2] + y * matrix[3]
    wide = max(-reach[0], reach[2])
    deep = wide * (abs(matrix[2]) + abs(matrix[3])) / (abs(matrix[0]) + abs(matrix[1]))
    tall, sunk = -min(reach[1], 0.0), -max(reach[3], 0.0)
    mark_box(
        cells,
        at_x - wide + min(right * tall, right * sunk) - blur,
        at_y - deep + min(down * tall, down * sunk) - blur + high * matrix[4],
        at_x + wide + max(right * tall, right * sunk) + blur,
        at_y + deep + max(down * tall, down * sunk) + blur + low * matrix[4],
    )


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
def _widest(params: CullParams) -> float:
    """Return the most pixels that a step of one tile can move anything."""
    return abs(params.matrix[0]) + abs(params.matrix[1]) - params.matrix[4]


@inlined
def _is_in_view(
    params: CullParams, row: int, clip: int, x: float, y: float, z: float, high: float, slack: float
) -> bool:
    """Return whether a sprite at (x, y), at any height from `z` to `high`, overlaps the window."""
    matrix, reach, (left, top, right, bottom) = (
        params.matrix,
        reach_of(params, row, clip),
        params.window,
    )
    across, down = x * matrix[0] + y * matrix[1], x * matrix[2] + y * matrix[3]
    return bool(
        (left - slack < across + reach[2])
        & (across + reach[0] < right + slack)
        & (top - slack < down + z * matrix[4] + reach[3])
        & (down + high * matrix[4] + reach[1] < bottom + slack)
    )


@inlined
def _start_of(clip_start: float, clocks: Array, row: int, duration: float, epoch: float) -> int:
    """Return the word `START`. An animation that has always played has a `clip_start` of NaN."""
    stagger = -(whole(row) * 40503 & 0xFFFF) * (TIME_SCALE // 8192)  # or a crowd moves in step
    if len(clocks):
        epoch = clocks[row, 0] + clocks[row, 1] * epoch
    elif math.isnan(clip_start):
        return stagger
    seconds = (stagger / TIME_SCALE if math.isnan(clip_start) else clip_start) - epoch
    return to_fixed(seconds if seconds > 0 else -(-seconds % duration), TIME_SCALE, 32)


@inlined
def to_fixed(value: float, scale: float, bits: int) -> int:
    """Return a number in fixed point, clamped to a signed integer of so many bits."""
    limit = (1 << bits - 1) - 1
    return min(max(whole(np.rint(value * scale)), -limit), limit)


@inlined
def _heading(radians: float) -> int:
    return whole(np.rint(radians * HEADING_SCALE)) & 1023


@inlined
def _hide(slots: Slots, row: int, stale: Cells, params: CullParams) -> None:
    """Take a row out of view."""
    mark_if_kept(stale, slots.records, row, params)
    slots.state[row], slots.records[row, FLAGS], slots.coast_end[row] = HIDDEN, 0, -1
    slots.records[row, SHAPE_X] = 0


@inner
def _put(
    records: Array, row: int, words: tuple[int, ...], stale: Cells, params: CullParams
) -> bool:
    """Give a row a record, and return whether that is other than the one that it had."""
    differs = False
    for word in range(8):
        differs |= records[row, word] != np.int32(words[word])
    if differs:
        mark_if_kept(stale, records, row, params)
        for word in range(8):
            records[row, word] = words[word]
        mark_if_kept(stale, records, row, params)
    return differs


@inlined
def _strays(start: int, shape: int, bits: int, at: int, to: int, tick: int, tolerance: int) -> bool:
    """Return whether one axis of a record no longer gives a position `at` and a shape word `to`."""
    speed, wanted = whole(shape) >> bits, to >> bits
    return bool(
        (abs(np.int32(start + speed * tick - at)) > tolerance)
        | (abs(speed - wanted) > tolerance * (wanted != 0))
        | ((shape ^ to) & (1 << bits) - 1 != 0)
    )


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
    to_column = min(max(int(x + by_x * ticks) // REGION, 0), last_column)
    to_row = min(max(int(y + by_y * ticks) // REGION, 0), last_row)
    level, all_level = relief.level[row, column], True
    if math.isnan(level):
        return 0.0
    for j in range(min(row, to_row), max(row, to_row) + 1):
        for i in range(min(column, to_column), max(column, to_column) + 1):
            all_level &= relief.level[j, i] == level
    if all_level:
        return float(ticks)
    inside_x, inside_y = x - column * REGION, y - row * REGION
    along_x = (REGION - inside_x if by_x > 0 else inside_x) / (abs(by_x) + 1e-9)
    return min(along_x, (REGION - inside_y if by_y > 0 else inside_y) / (abs(by_y) + 1e-9))


@lean
def find_due(coast: Array, slots: Slots, tick: int, flags: Array, rows: Array) -> int:
    """List in `rows` all but the units that still coast as they did, and return how many.

    `flags` is scratch space of a byte for each row, rounded up to eight, which are tested at once.
    """
    ends, least, now, count = slots.coast_end, slots.least_coast, np.int32(tick), 0
    is_due = flags.view(np.uint8)
    for row in range(unsigned(len(coast))):
        is_due[row] = (np.int32(coast[row] + now) != ends[row]) | (coast[row] < least[row])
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
    left, top, right, bottom = params.tiles
    records, tolerance, count = slots.records, params.tolerance, 0
    regrouped, any_moving = 0, False
    for row in rows:
        x, y = units.position[row, 0], units.position[row, 1]
        # An early out, but not for projectiles, which may fly into view.
        shown = flags != 0 or (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
        if not shown and slots.state[row] == HIDDEN:
            continue
        by_x, by_y, altitude = units.motion[row, 0], units.motion[row, 1], units.altitude[row, 0]
        moving, automatic = (by_x != 0) | (by_y != 0), units.clip[row] < 0
        clip = unsigned(units.clip[row])
        if automatic:
            walking = moving and (
                units.order[row] >= FOLLOWING or abs(by_x) + abs(by_y) > MIN_WALK_SPEED
            )
            clip = unsigned(units.walk_clip[row] if walking else units.idle_clip[row])
        alpha, floor = int(opacity[row] * 255) if len(opacity) else 255, whole(units.floor[row])
        slack, ground, z = 2 + (abs(by_x) + abs(by_y)) * _widest(params), 0.0, 0.0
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
        at_x, at_y, at_z = (
            to_fixed(x, POSITION_SCALE, 32),
            to_fixed(y, POSITION_SCALE, 32),
            to_fixed(z, POSITION_SCALE, 32),
        )
        side, heading = units.team[row] << 4 | floor, _heading(units.heading[row])
        flag_word = whole(clip) | (flags or FLIES * (altitude > 0)) | IS_POINT * is_point
        state = POINT if is_point else MOVING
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
            differs = _put(records, row, words, stale, params)
        else:
            to_x = to_fixed(by_x, POSITION_SCALE, 24) << 8 | alpha
            to_y = to_fixed(by_y, POSITION_SCALE, 24) << 8 | side
            to_z = to_fixed(climb, POSITION_SCALE, 22) << 10 | heading
            differs = (
                _strays(records[row, X], records[row, SHAPE_X], 8, at_x, to_x, tick, tolerance)
                or _strays(records[row, Y], records[row, SHAPE_Y], 8, at_y, to_y, tick, tolerance)
                or _strays(records[row, Z], records[row, SHAPE_Z], 10, at_z, to_z, tick, tolerance)
                or (records[row, START] != start)
                or (records[row, FLAGS] != flag_word)
            )
            if differs:
                if records[row, FLAGS] & IS_SCENERY:
                    mark_if_kept(stale, records, row, params)
                records[row, X], records[row, SHAPE_X] = at_x - (to_x >> 8) * tick, to_x
                records[row, Y], records[row, SHAPE_Y] = at_y - (to_y >> 8) * tick, to_y
                records[row, Z], records[row, SHAPE_Z] = at_z - (to_z >> 10) * tick, to_z
                records[row, START], records[row, FLAGS] = start, flag_word
            any_moving |= moving | (climb != 0)
        if differs:
            changed[count], count = row, count + 1
        regrouped |= (1 << slots.state[row]) ^ (1 << state)
        slots.state[row], slots.coast_end[row] = state, -1
        if len(coast) and coast[row] and not floor:
            slots.coast_end[row] = tick + coast[row]
            level_for = _ticks_on_level_ground(relief, x, y, by_x, by_y, coast[row])
            slots.least_coast[row] = math.ceil(max(coast[row] - level_for, 0.0))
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
            | _heading(front + scenery.turns[row] * math.pi / 2),
            clip | IS_SCENERY | OCCLUDES * scenery.occludes[row] | IS_POINT * is_point,
        )
        if _put(slots.records, row, words, stale, params):
            changed[count], count = row, count + 1
        regrouped |= (1 << slots.state[row]) ^ (1 << state)
        slots.state[row] = state
    return count, regrouped, False
