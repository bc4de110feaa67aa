"""Kernels that turn the units and scenery in view into sprite instances."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, kernel, lean, unsigned
from isolume.maps.scenery import UNBOUNDED
from isolume.maps.terrain import FLUID_LEVEL, PIT_LEVEL, Relief, surface
from isolume.sim.entities.columns import FOLLOWING

SPRITE = np.dtype(
    [
        ("position", "f4", 3),  # x and y count from the view's origin
        ("shape", "i2", 4),  # a unit's last motion, or scenery's footprint and height; the heading
        ("start", "f4"),  # of the animation, in the shaders' time
        ("look", "u2", 2),  # clip, then team + 256 × opacity
        ("row", "u4"),
    ]
)
# As in lib/sprite.glsl.
MOTION_SCALE, BOX_SCALE, HEADING_SCALE = 1024, 128, 32768 / math.pi
SCENERY_BIT, GLOW_BIT, UNPICKABLE_BIT, OCCLUDES_BIT = 1 << 31, 1 << 30, 1 << 29, 1 << 28
BUILDING_BIT, FLIER_BIT = 1 << 27, 1 << 26
UNIT_DEPTH_BIAS, FLIER_DEPTH_BIAS = 0.25, 2.0
OPAQUE = 255 << 8

MIN_WALK_SPEED = 0.008
"""An idle unit that is pushed at fewer tiles a tick than this does not show its walk."""

Span = tuple[int, int]


class CullParams(NamedTuple):
    """What the packing kernels need to know of the view and the art."""

    matrix: tuple[float, float, float, float, float]
    """Pixels right for a tile along x and y; then down for one along x, y and z."""
    window: tuple[float, float, float, float]
    origin: tuple[float, float]
    epoch: float
    reach: Array
    """[clip, 4]: its (left, top, right, bottom) in pixels from its pivot, at this zoom."""
    durations: Array
    glows: Array
    """[clip]: whether it gives off light, which is drawn as a second sprite."""
    as_point: Array
    """[clip]: whether it is so small that it is drawn as a point."""
    tiles: tuple[float, float, float, float]
    """A box of tiles outside which no unit can reach into the view."""
    heights: tuple[float, float]
    """The lowest and highest height at which anything can stand, in tiles."""


class UnitColumns(NamedTuple):
    """The columns that `pack_units` reads. Bodies and projectiles have them too."""

    id: Array
    position: Array
    motion: Array
    heading: Array
    team: Array
    clip: Array
    clip_start: Array
    idle_clip: Array
    walk_clip: Array
    order: Array
    lift: Array
    footprint: Array


class SceneryColumns(NamedTuple):
    """The columns that `pack_scenery` reads."""

    id: Array
    position: Array
    z: Array
    turns: Array
    clip: Array
    footprint: Array
    height: Array
    flag_clip: Array
    occludes: Array


@inlined
def _is_in_view(
    params: CullParams, clip: int, x: float, y: float, low: float, high: float, slack: float
) -> bool:
    """Return whether a clip at (x, y), at any height from `low` to `high`, overlaps the window."""
    matrix, reach, (left, top, right, bottom) = params.matrix, params.reach, params.window
    across, down = x * matrix[0] + y * matrix[1], x * matrix[2] + y * matrix[3]
    if (
        (left < across < right)
        & (top < down + high * matrix[4])
        & (down + low * matrix[4] < bottom)
    ):
        return True
    return bool(
        (left - slack < across + reach[clip, 2])
        & (across + reach[clip, 0] < right + slack)
        & (top - slack < down + low * matrix[4] + reach[clip, 3])
        & (down + high * matrix[4] + reach[clip, 1] < bottom + slack)
    )


@inlined
def _animation_offset(row: int) -> float:
    """Return a start time that differs by row, so that a crowd does not animate in step."""
    return -(row * 40503 & 0xFFFF) / 8192


@inlined
def _fixed(value: float, scale: float) -> int:
    return int(min(max(value * scale, -32767.0), 32767.0))


@inlined
def _add_glow(out: Array, quads: int, glows: bool) -> int:
    if glows:
        out[quads] = out[quads - 1]
        out[quads].row |= GLOW_BIT
    return quads + glows


@lean
def pack_units(
    units: UnitColumns,
    opacity: Array,
    flags: int,
    relief: Relief,
    params: CullParams,
    rows: Span,
    out: Array,
) -> tuple[int, int]:
    """Cull a span of rows, and write a `SPRITE` record to `out` for each unit in view.

    Quads fill `out` from the front and point sprites from the back, and the result is the count of
    each. `out` needs two records for each row, as a glow is a second quad. `opacity` is empty if
    all units are shown. `flags` are bits to set in each record's `row`.
    """
    pixels_per_tile = abs(params.matrix[0]) + abs(params.matrix[1]) - params.matrix[4]
    (low, high), quads, points = params.heights, 0, 0
    left, top, right, bottom = params.tiles
    for row in range(unsigned(rows[0]), unsigned(rows[1])):
        x, y = units.position[row, 0], units.position[row, 1]
        if not flags and not ((left <= x) & (x <= right) & (top <= y) & (y <= bottom)):
            continue  # an early out, but not for projectiles, which may fly into view
        by_x, by_y = units.motion[row, 0], units.motion[row, 1]
        moving, automatic = (by_x != 0) | (by_y != 0), units.clip[row] < 0
        clip = unsigned(units.clip[row])
        if automatic:
            walking = moving and (
                units.order[row] >= FOLLOWING or abs(by_x) + abs(by_y) > MIN_WALK_SPEED
            )
            clip = unsigned(units.walk_clip[row] if walking else units.idle_clip[row])
        slack = 2 + (abs(by_x) + abs(by_y)) * pixels_per_tile
        if units.id[row] < 0 or not _is_in_view(
            params, clip, x, y, low, high + units.lift[row, 0], slack
        ):
            continue
        ground, alpha = surface(relief, x, y), int(opacity[row] * 255) if len(opacity) else 255
        z = max(ground, FLUID_LEVEL) + units.lift[row, 0] if units.lift[row, 0] else ground
        if not alpha or not _is_in_view(params, clip, x, y, z, z, slack):
            continue
        is_point = params.as_point[clip]
        sprite = out[unsigned(len(out) - 1 - points if is_point else quads)]
        points, quads = points + is_point, quads + (not is_point)
        sprite.position[0], sprite.position[1] = x - params.origin[0], y - params.origin[1]
        sprite.position[2] = z
        sprite.shape[0], sprite.shape[1] = _fixed(by_x, MOTION_SCALE), _fixed(by_y, MOTION_SCALE)
        climb = units.lift[row, 1]
        if moving and not is_point and ground > PIT_LEVEL:
            climb += ground - surface(relief, x - by_x, y - by_y)
        sprite.shape[2] = _fixed(climb, MOTION_SCALE)
        sprite.shape[3] = np.int16(np.int64(units.heading[row] * HEADING_SCALE))
        if automatic:
            sprite.start = _animation_offset(row)
        else:
            start = units.clip_start[row] - params.epoch
            sprite.start = start if start > 0 else -(-start % params.durations[clip])
        sprite.look[0], sprite.look[1], sprite.row = (
            clip,
            (alpha << 8) + units.team[row],
            row | (flags or FLIER_BIT * (units.lift[row, 0] > 0)),
        )
        if not moving and units.footprint[row, 0]:  # a building is sorted like scenery
            sprite.shape[0] = _fixed(units.footprint[row, 0], BOX_SCALE)
            sprite.shape[1] = _fixed(units.footprint[row, 1], BOX_SCALE)
            sprite.shape[2] = UNBOUNDED * BOX_SCALE
            sprite.row |= SCENERY_BIT | BUILDING_BIT
        quads = _add_glow(out, quads, not is_point and params.glows[clip])
    return quads, points


@lean
def pack_scenery(
    scenery: SceneryColumns,
    front: float,
    relief: Relief,
    params: CullParams,
    rows: Span,
    out: Array,
) -> tuple[int, int]:
    """Cull a span of rows, and write a `SPRITE` record to `out` for each piece of scenery in view.

    `out` is filled and counted as in `pack_units`. `front` is the heading of scenery that is not
    turned, in radians.
    """
    quads = points = 0
    for row in range(unsigned(rows[0]), unsigned(rows[1])):
        x, y, z = scenery.position[row, 0], scenery.position[row, 1], float(scenery.z[row])
        clip = scenery.clip[row] if scenery.flag_clip[row] < 0 else scenery.flag_clip[row]
        if scenery.id[row] < 0 or (
            math.isnan(z) and not _is_in_view(params, clip, x, y, *params.heights, 2)
        ):
            continue
        z = surface(relief, x, y) if math.isnan(z) else z
        if not _is_in_view(params, clip, x, y, z, z, 2):
            continue
        is_point = params.as_point[clip]
        sprite = out[unsigned(len(out) - 1 - points if is_point else quads)]
        points, quads = points + is_point, quads + (not is_point)
        sprite.position[0], sprite.position[1] = x - params.origin[0], y - params.origin[1]
        sprite.position[2] = z
        sprite.shape[0] = _fixed(scenery.footprint[row, 0], BOX_SCALE)
        sprite.shape[1] = _fixed(scenery.footprint[row, 1], BOX_SCALE)
        sprite.shape[2] = _fixed(scenery.height[row], BOX_SCALE)
        heading = front + scenery.turns[row] * math.pi / 2
        sprite.shape[3] = np.int16(np.int64(heading * HEADING_SCALE))
        sprite.start = _animation_offset(row)
        sprite.look[0], sprite.look[1], sprite.row = (
            clip,
            OPAQUE,
            row | SCENERY_BIT | OCCLUDES_BIT * scenery.occludes[row],
        )
        quads = _add_glow(out, quads, not is_point and params.glows[clip])
    return quads, points


def joined(parts: list[Array]) -> Array:
    """Concatenate `SPRITE` arrays as bytes, since numpy would copy them a field at a time."""
    filled = [part for part in parts if len(part)] or parts[:1]
    if len(filled) == 1:
        return filled[0]
    return np.concatenate([part.view(np.uint8) for part in filled]).view(SPRITE)


@kernel
def back_to_front(sprites: Array, matrix: Array) -> Array:
    """Return the sprites sorted from far to near, by a stable counting sort in linear time.

    Depth is counted in quarters of a pixel, or in coarser steps if there would be over 65,536.
    """
    near_x, near_y = matrix[0, 2], matrix[1, 2]
    depths, low, high = np.empty(len(sprites)), np.inf, -np.inf
    for index in range(len(sprites)):
        sprite = sprites[index]
        depth = sprite.position[0] * near_x + sprite.position[1] * near_y
        if sprite.row & SCENERY_BIT:
            # It must be drawn before any unit that can stand in front of it, or on it.
            along_x, along_y = abs(sprite.shape[0] * near_x), abs(sprite.shape[1] * near_y)
            has_top = sprite.shape[2] < UNBOUNDED * BOX_SCALE
            depth -= (along_x + along_y if has_top else abs(along_x - along_y)) / BOX_SCALE / 2
        else:
            lead = UNIT_DEPTH_BIAS + (FLIER_DEPTH_BIAS if sprite.row & FLIER_BIT else 0.0)
            depth += lead * (abs(near_x) + abs(near_y))
        depths[index], low, high = depth, min(low, depth), max(high, depth)
    steps = 4.0
    while (high - low) * steps > 65536:
        steps /= 2
    first = math.floor(low * steps)
    places = np.zeros(math.floor(high * steps) - first + 2, np.int32)
    for depth in depths:
        places[math.floor(depth * steps) - first + 1] += 1
    for step in range(1, len(places)):
        places[step] += places[step - 1]
    ordered = np.empty_like(sprites)
    for index, depth in enumerate(depths):
        step = math.floor(depth * steps) - first
        ordered[places[step]] = sprites[index]
        places[step] += 1
    return ordered
