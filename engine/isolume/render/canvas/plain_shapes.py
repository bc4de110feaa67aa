"""Crowds of plain shapes, filled by a kernel when the CPU would draw them anyway.

llvmpipe takes over a microsecond to set up and trace each small triangle, whatever its shader. For
thousands of shapes it is quicker to copy the picture out, fill them here, and copy it back. A test
checks that the pixels are those of shaders/canvas.glsl.
"""

import math
from typing import Any

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import (
    Record,
    in_threads,
    inlined,
    lean,
    parts_of,
    single,
    unsigned,
    whole,
)
from isolume.render.gpu.device import Device

PIXELS_PER_SHAPE = 1000
"""Copying or filling this many pixels takes about as long as llvmpipe needs to begin a shape."""
SHAPE_COST = 10
"""For `parts_of`."""


class ShapeFiller:
    """Fills `QUAD` records that have one colour, and no picture, border or blur."""

    def __init__(self, device: Device) -> None:
        self._device, self._buffer = device, np.empty(0, np.uint16)

    def fill(self, quads: Array, target: moderngl.Framebuffer) -> bool:
        """Fill them in a 16-bit picture, and return True, unless they are sparse or large."""
        boxes = np.empty((len(quads), 4), np.int32)
        left, top, right, bottom, area = _find_boxes(quads, *target.size, boxes)
        width, height = right - left, bottom - top
        if width <= 0:
            return True
        if max(width * height, area) > len(quads) * PIXELS_PER_SHAPE:
            return False
        if self._buffer.size < 4 * width * height:
            self._buffer = np.empty(4 * target.width * target.height, np.uint16)
        pixels = self._buffer[: 4 * width * height].reshape(height, width, 4)
        lowest = target.height - bottom
        target.read_into(pixels, (left, lowest, width, height), 4, dtype="nu2")
        in_threads(
            lambda rows: _fill(
                quads, boxes, pixels, left, bottom, top + rows.start, top + rows.stop
            ),
            parts_of(height, each=len(quads) * SHAPE_COST // height),
        )
        texture: Any = target.color_attachments[0]
        self._device.write(texture, pixels, left, lowest)
        return True


@lean
def _find_boxes(
    quads: Array, width: int, height: int, boxes: Array
) -> tuple[int, int, int, int, float]:
    """Write the (left, top, right, bottom) of each one's pixels. Return their union, and area."""
    left, top, right, bottom, total = width, height, 0, 0, 0.0
    for index in range(len(quads)):
        quad, box = quads[index], boxes[index]
        box[0], box[2] = _extent(quad, 0, width)
        box[1], box[3] = _extent(quad, 1, height)
        area = abs(quad.sides[0] * quad.sides[3] - quad.sides[1] * quad.sides[2])
        if box[0] >= box[2] or not area:
            box[3] = 0
        if box[1] < box[3]:
            left, top = min(left, box[0]), min(top, box[1])
            right, bottom = max(right, box[2]), max(bottom, box[3])
            total += area
    return left, top, right, bottom, total


@inlined
def _extent(quad: Record, axis: int, side: int) -> tuple[int, int]:
    along, aside = quad.sides[axis] / 2.0, quad.sides[2 + axis] / 2.0
    middle, reach = quad.corner[axis] + along + aside, abs(along) + abs(aside)
    first, end = whole(math.floor(middle - reach)), whole(math.ceil(middle + reach))
    end = min(end, quad.clip[2 + axis], side)
    return min(max(first, quad.clip[axis]), side), max(end, 0)


@lean
def _fill(
    quads: Array, boxes: Array, pixels: Array, left: int, bottom: int, first_row: int, end_row: int
) -> None:
    """Blend the quads into some rows. `pixels` starts at (left, bottom), and runs upward."""
    half, one = single(0.5), single(1)
    for index in range(len(quads)):
        quad, box = quads[index], boxes[index]
        first, end = max(box[1], first_row), min(box[3], end_row)
        if first >= end:
            continue
        sides, color = quad.sides, quad.colors[0]
        length = math.sqrt(sides[0] * sides[0] + sides[1] * sides[1])
        thickness = math.sqrt(sides[2] * sides[2] + sides[3] * sides[3])
        cos, sin = sides[0] / length, sides[1] / length
        radius = min(quad.style[0], length * half, thickness * half)
        inner_x, inner_y = length * half - radius, thickness * half - radius
        middle_x = quad.corner[0] + (sides[0] + sides[2]) * half - half
        middle_y = quad.corner[1] + (sides[1] + sides[3]) * half - half
        alpha = single(color >> 24) / single(255)
        red, green = single((color & 255) * 257), single((color >> 8 & 255) * 257)
        blue, full = single((color >> 16 & 255) * 257), single(65535)
        slope, reach = cos / sin, (thickness + one) * half / abs(sin)
        for y in range(first, end):
            down, start, stop = single(y) - middle_y, whole(box[0]), whole(box[2])
            if reach < stop - start:  # a slanted line crosses only part of each row of its box
                crossing = middle_x + down * slope
                start = max(start, whole(math.ceil(crossing - reach)))
                stop = min(stop, whole(math.ceil(crossing + reach)))
            row = pixels[unsigned(bottom - 1 - y)]
            for x in range(start, stop):
                across = single(x) - middle_x
                cover = alpha
                if radius > 0:  # square corners lie on whole pixels
                    beyond_x = abs(across * cos + down * sin) - inner_x
                    beyond_y = abs(down * cos - across * sin) - inner_y
                    cover *= _coverage(beyond_x, beyond_y, radius)
                pixel = row[unsigned(x - left)]
                pixel[0] = _mix(pixel[0], red, cover)
                pixel[1] = _mix(pixel[1], green, cover)
                pixel[2] = _mix(pixel[2], blue, cover)
                pixel[3] = _mix(pixel[3], full, cover)


@inlined
def _coverage(beyond_x: float, beyond_y: float, radius: float) -> float:
    """Return the share of a pixel that lies within `radius` of a box, from its signed distance."""
    zero = single(0)
    x, y, inside = max(beyond_x, zero), max(beyond_y, zero), min(max(beyond_x, beyond_y), zero)
    return min(max(radius - math.sqrt(x * x + y * y) - inside + single(0.5), zero), single(1))


@inlined
def _mix(old: int, new: float, share: float) -> int:
    return unsigned(single(old) + (new - single(old)) * share + single(0.5))
