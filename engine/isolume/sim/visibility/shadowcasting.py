"""Line of sight between the middles of tiles.

A line is stopped by any opaque tile that it touches, even at a corner, other than those at its two
ends. That rule reads the same from either end, so sight is symmetric and leaks through no gap.
"""

import math

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import inlined, inner, kernel

LONGEST = 255
BEAMS = 16 * LONGEST
"""The capacity of the stack of beams that are still to be scanned."""


@inner
def line_is_clear(opaque: Mask, x: int, y: int, to_x: int, to_y: int) -> bool:
    """Return whether one tile sees another, by walking every tile on the line (a supercover)."""
    wide, tall = abs(to_x - x), abs(to_y - y)
    step_x, step_y, lead = 1 if to_x > x else -1, 1 if to_y > y else -1, wide - tall
    while x != to_x or y != to_y:
        if lead == 0 and (opaque[y, x + step_x] or opaque[y + step_y, x]):
            return False
        along_x, along_y = lead >= 0, lead <= 0
        x, y = x + step_x * along_x, y + step_y * along_y
        lead += 2 * (wide * along_y - tall * along_x)
        if opaque[y, x] and (x != to_x or y != to_y):
            return False
    return True


@kernel
def lines_are_clear(opaque: Mask, ends: Array) -> Mask:
    """Return `line_is_clear` for each of (n, 4) rows of (x, y, to_x, to_y), in whole tiles."""
    clear = np.empty(len(ends), np.bool_)
    for index in range(len(ends)):
        x, y, to_x, to_y = ends[index, 0], ends[index, 1], ends[index, 2], ends[index, 3]
        clear[index] = line_is_clear(opaque, x, y, to_x, to_y)
    return clear


@inner
def add_disc(counts: Array, x: int, y: int, squared: int, change: int) -> None:
    """Add `change` to each tile of a disc.

    It is the fast path of `cast` where nothing is opaque.
    """
    radius = int(math.sqrt(squared))
    for row in range(max(y - radius, 0), min(y + radius + 1, counts.shape[0])):
        half = int(math.sqrt(squared - (row - y) ** 2))
        line = counts[row, max(x - half, 0) : x + half + 1]
        for column in range(len(line)):
            line[column] += change


@inner
def cast(
    opaque: Mask, counts: Array, beams: Array, x: int, y: int, squared: int, change: int
) -> None:
    """Add `change` to `counts` on each tile in sight of (x, y), by symmetric shadowcasting.

    `squared` is the square of the range in tiles, and `beams` is scratch space of shape (BEAMS, 5).
    The cost is in proportion to the area that is seen.
    """
    rows, columns = counts.shape
    walls, seen, middle = opaque.reshape(-1), counts.reshape(-1), y * columns + x
    seen[middle] += change
    room, strides = (columns - 1 - x, rows - 1 - y, x, y), (1, columns, -1, -columns)
    for side in range(4):
        out, right, left = strides[side], (side + 1) & 3, (side + 3) & 3
        tile = middle
        for _ in range(min(int(math.sqrt(squared)), room[side])):
            tile += out
            seen[tile] += change
            if walls[tile]:
                break
        tile = middle
        for _ in range(min(int(math.sqrt(squared / 2)), room[side], room[right])):
            if walls[tile + out] or walls[tile + strides[right]]:
                break
            tile += out + strides[right]
            seen[tile] += change
            if walls[tile]:
                break
        for across in right, left:
            _cast_octant(
                walls,
                seen,
                beams,
                middle,
                out,
                strides[across],
                room[side],
                room[across],
                squared,
                change,
            )


@inlined
def _cast_octant(
    walls: Array,
    seen: Array,
    beams: Array,
    middle: int,
    out: int,
    across: int,
    deepest: int,
    widest: int,
    squared: int,
    change: int,
) -> None:
    """Cast the tiles strictly between an axis and a diagonal.

    A beam is the open range of slopes from low / low_run to high / high_run. They are whole
    numbers, so a line that grazes a corner is judged exactly.
    """
    deepest = min(deepest, int(math.sqrt(max(squared - 1, 0))))
    depth, low, low_run, high, high_run, waiting = 1, 0, 1, 1, 1, 0
    while True:
        if depth > deepest or low * high_run >= high * low_run:
            if not waiting:
                return
            waiting -= 1
            depth, low, low_run = beams[waiting, 0], beams[waiting, 1], beams[waiting, 2]
            high, high_run = beams[waiting, 3], beams[waiting, 4]
            continue
        start, limit = middle + depth * out, min(int(math.sqrt(squared - depth * depth)), widest)
        for column in range(
            _floor(low * depth, low_run) + 1, min(_floor(high * depth - 1, high_run), limit) + 1
        ):
            seen[np.uint64(start + column * across)] += change
        first = _floor(low * (2 * depth - 1) + low_run, 2 * low_run)
        last = _floor(high * (2 * depth + 1) + high_run - 1, 2 * high_run)
        for column in range(first, min(last, limit) + 1):
            if walls[np.uint64(start + column * across)]:
                if (2 * column - 1) * low_run > low * (2 * depth + 1) and waiting < len(beams):
                    beams[waiting, 0], beams[waiting, 1], beams[waiting, 2] = (
                        depth + 1,
                        low,
                        low_run,
                    )
                    beams[waiting, 3], beams[waiting, 4] = 2 * column - 1, 2 * depth + 1
                    waiting += 1
                low, low_run = 2 * column + 1, 2 * depth - 1
        depth += 1


@inlined
def _floor(above: int, below: int) -> int:
    """Divide two numbers that are not negative, without the sign handling of Python's //."""
    return int(np.uint32(above) // np.uint32(below))
