"""Kernels for the looks of sprites: tint, opacity, scale, lift, outline, effects and gear.

Beside its record, each sprite has a look of eight integers, which lib/sprite.glsl reads. All
zeros is the plain look. A world that uses no looks has none of this.
"""

import math
from typing import NamedTuple

import numpy as np

from isolume.art.library import Art
from isolume.art.sprite import Sprite
from isolume.core.arrays import Array
from isolume.core.kernels import inlined, kernel, lean, whole
from isolume.render.cells import Cells
from isolume.render.passes.sprite_layout import (
    FACTOR_SCALE,
    FLAGS,
    HAS_GEAR,
    HEADING_SCALE,
    LIFT_SCALE,
    SHAPE_Z,
    CullParams,
    put_words,
    to_fixed,
)

SPEED_SCALE, EFFECT_SCALE = 1 << 24, 1 << 16
MAX_EFFECT_COLUMNS, MAX_EFFECT = 3, 32767
GEAR_ENTRY = np.dtype([("entry", "i4"), ("gear", "i4")])
"""An entry of a list, and the clip that it shows in place of its record's own, or -1."""
GEAR_CLIP = np.dtype(
    [
        ("name", "i4"),  # a number for the name of its animation
        ("siblings", "i4", 2),  # the first clip of its sprite, and the one after the last
        ("glows", "?"),
        ("facings", "u1"),
        ("z_index", "i1", 64),
    ],
    align=True,
)


class LookColumns(NamedTuple):
    """The columns that `pack_looks` reads. Those that are not in use are empty."""

    tint: Array
    opacity: Array
    scale: Array
    lift: Array
    outline: Array
    animation_clock: Array


@inlined
def _two_factors(first: float, second: float) -> int:
    return (
        to_fixed(first - 1, FACTOR_SCALE, 16) << 16
        | to_fixed(second - 1, FACTOR_SCALE, 16) & 0xFFFF
    )


@inlined
def _byte(share: float) -> int:
    return whole(share * 255 + 0.5)


@inlined
def _effect(effects: Array, row: int, number: int) -> int:
    return to_fixed(effects[number, row], EFFECT_SCALE, 32) if number < len(effects) else 0


@lean
def pack_looks(
    columns: LookColumns,
    effects: Array,
    gear: Array,
    worn: Array,
    records: Array,
    params: CullParams,
    stale: Cells,
    changed: Array,
) -> int:
    """Bring `params.looks` up to date, list the rows that changed, and return how many.

    It looks at as many rows as `changed` has. `effects` is [column, row]. `worn` keeps a copy of
    `gear`, which may be empty.
    """
    looks, count = params.looks, 0
    for row in range(len(changed)):
        red, green, blue, outline, has_gear, differs = 1.0, 1.0, 1.0, 0, False, False
        if len(columns.tint):
            red, green, blue = columns.tint[row, 0], columns.tint[row, 1], columns.tint[row, 2]
        if len(columns.outline) and columns.outline[row, 3]:
            for channel in range(4):
                outline |= _byte(columns.outline[row, channel]) << 8 * channel
        for slot in range(gear.shape[1] if len(gear) else 0):
            has_gear |= gear[row, slot] >= 0
            differs |= gear[row, slot] != worn[row, slot]
            worn[row, slot] = gear[row, slot]
        lift = to_fixed(columns.lift[row], LIFT_SCALE, 16) if len(columns.lift) else 0
        clear = 255 - _byte(columns.opacity[row]) if len(columns.opacity) else 0
        speed = columns.animation_clock[row, 1] if len(columns.animation_clock) else 1.0
        words = (
            _two_factors(red, green),
            _two_factors(columns.scale[row] if len(columns.scale) else 1.0, blue),
            lift << 16 | HAS_GEAR * has_gear | clear,
            to_fixed(speed - 1, SPEED_SCALE, 32),
            outline,
            _effect(effects, row, 0),
            _effect(effects, row, 1),
            _effect(effects, row, 2),
        )
        if put_words(looks, row, words, differs, stale, records, params):
            changed[count], count = row, count + 1
    return count


def gear_clips(art: Art) -> Array:
    """Return a `GEAR_CLIP` record for each of a world's clips."""
    clips, names, first = np.zeros(len(art._clips), GEAR_CLIP), dict[str, int](), 0
    for sprite in art._sprites:
        own = clips[first : first + len(sprite.animations)]
        own["name"] = [names.setdefault(name, len(names)) for name in sprite.animations]
        own["siblings"], own["glows"] = (first, first + len(own)), sprite._glows
        z_index = sprite.z_index if isinstance(sprite, Sprite) else (1,)
        own["facings"], own["z_index"] = len(z_index), np.resize(z_index, 64)
        first += len(own)
    return clips


@kernel
def with_gear(
    records: Array, entries: Array, worn: Array, clips: Array, front: float, glows: bool
) -> Array:
    """Return (k, 2): the entries, each among its gear from back to front, as `GEAR_ENTRY` is.

    `worn` is [record, slot]. With `glows`, gear that gives off light is followed by its glow.
    """
    count, slots = len(entries), worn.shape[1]
    for entry in entries:
        for slot in range(slots if entry >= 0 else 0):
            count += 2 * (worn[entry & (1 << 30) - 1, slot] >= 0)
    listed, layers, count = np.empty((count, 2), np.int32), np.empty((slots + 1, 2), np.int64), 0
    for entry in entries:
        index, found = max(entry, 0) & (1 << 30) - 1, 1
        layers[0, 0], layers[0, 1] = 0, -1  # the wearer
        for slot in range(slots if entry >= 0 else 0):
            clip = whole(worn[index, slot])
            if clip < 0:
                continue
            art, own = clips[clip], records[index, FLAGS] & 0xFFFF
            # The search starts at the wearer's place in its list, where gear often has the same.
            total, start = art.siblings[1] - art.siblings[0], own - clips[own].siblings[0]
            for step in range(total):
                sibling = art.siblings[0] + (start + step) % total
                if clips[sibling].name == clips[own].name:
                    clip = sibling
                    break
            turn = ((records[index, SHAPE_Z] & 1023) / HEADING_SCALE - front) / math.tau % 1
            z_index, place = art.z_index[int(turn * art.facings + 0.51) % art.facings], found
            while place and layers[place - 1, 0] > z_index:  # an insertion sort, which is stable
                layers[place, 0], layers[place, 1] = layers[place - 1, 0], layers[place - 1, 1]
                place -= 1
            layers[place, 0], layers[place, 1], found = z_index, clip, found + 1
        for layer in range(found):
            clip = layers[layer, 1]
            listed[count, 0], listed[count, 1], count = entry, clip, count + 1
            if glows and clip >= 0 and clips[clip].glows:
                listed[count, 0], listed[count, 1], count = ~entry, clip, count + 1
    return listed[:count]
