"""Fields of view on level ground, where every occluder is too tall to see over.

They hold just the tiles that `rays` would reach, from the middle of one tile to that of another.
"""

import math
from typing import Any

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, inner, unsigned, whole

LONGEST = 255
BEAMS = 16 * LONGEST
"""The capacity of the stack of beams that are still to be scanned."""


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
def move_disc(counts: Array, x: int, y: int, to_x: int, to_y: int, squared: int) -> None:
    """Take 1 from a disc and add 1 to one that is a step away, by visiting only their rims."""
    if to_x != x:
        _slide_disc(counts, min(x, to_x), y, squared, to_x - x)
    if to_y != y:
        _slide_disc(counts.T, min(y, to_y), to_x, squared, to_y - y)


@inlined
def _slide_disc(counts: Array, x: int, y: int, squared: int, sign: int) -> None:
    """Move a disc from column x to the next or, with a `sign` of -1, back."""
    radius = int(math.sqrt(squared))
    for row in range(unsigned(max(y - radius, 0)), unsigned(min(y + radius + 1, len(counts)))):
        half = int(math.sqrt(squared - (whole(row) - y) ** 2))
        if x >= half:
            counts[row, unsigned(x - half)] -= sign
        if x + half + 1 < counts.shape[1]:
            counts[row, unsigned(x + half + 1)] += sign


@inner
def cast(
    opaque: Array, counts: Array, beams: Array, x: int, y: int, squared: int, change: int
) -> None:
    """Add `change` to `counts` on each tile in sight of (x, y), by symmetric shadowcasting.

    `squared` is the square of the range in tiles, and `beams` is scratch space of shape (BEAMS, 5).
    The cost is in proportion to the area that is seen.
    """
    rows, columns = counts.shape
    walls, seen, middle = opaque.flat, counts.flat, y * columns + x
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
    walls: Any,
    seen: Any,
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
        # The beam reaches the middles of fewer tiles than it touches.
        hidden_up_to, seen_up_to = _floor(low * depth, low_run), _floor(high * depth - 1, high_run)
        first = _floor(low * (2 * depth - 1) + low_run, 2 * low_run)
        last = _floor(high * (2 * depth + 1) + high_run - 1, 2 * high_run)
        for column in range(first, min(last, limit) + 1):
            tile = unsigned(start + column * across)
            seen[tile] += change * ((column > hidden_up_to) & (column <= seen_up_to))
            if walls[tile]:
                if (2 * column - 1) * low_run > low * (2 * depth + 1) and waiting < len(beams):
                    beams[waiting, 0], beams[waiting, 1] = depth + 1, low
                    beams[waiting, 2], beams[waiting, 3] = low_run, 2 * column - 1
                    beams[waiting, 4], waiting = 2 * depth + 1, waiting + 1
                low, low_run = 2 * column + 1, 2 * depth - 1
        depth += 1


@inlined
def _floor(above: int, below: int) -> int:
    """Divide two numbers that are not negative, without the sign handling of Python's //."""
    return whole(unsigned(above) // unsigned(below))
