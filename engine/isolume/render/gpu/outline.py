"""Fits a tight quad around a tile's art, so that its transparent corners cost no fragments."""

import math

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import inlined, lean

DIRECTIONS = 16
"""How many normals an edge can have. They are spread evenly, so a diamond fits exactly."""
COS, SIN = (
    function(np.arange(DIRECTIONS) * math.tau / DIRECTIONS) for function in (np.cos, np.sin)
)
BOX = 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0
MAX_AREA = 0.9
"""A fitted quad is used only if it covers less than this share of the picture's box."""


def outline(pixels: Array) -> Array:
    """Return the corners of a tight quad around the visible texels of [y, x, RGBA] pixels.

    The result is four (x, y) in the order of `BOX`, as shares of the picture's size. They may lie
    outside the picture.
    """
    corners = np.array(BOX)
    _fit(pixels, np.empty(DIRECTIONS), corners)
    return corners


@lean
def _fit(pixels: Array, reach: Array, corners: Array) -> None:
    """Measure the art's extent in each direction, and keep the smallest of 256 enclosing quads."""
    height, width = pixels.shape[:2]
    for direction in range(DIRECTIONS):
        reach[direction] = -1.0
    for y in range(height):
        left, right = 0, width
        while left < right and not pixels[y, left, 3]:
            left += 1
        while left < right and not pixels[y, right - 1, 3]:
            right -= 1
        for direction in range(DIRECTIONS if left < right else 0):
            # Measured from the middle, plus the half texel that filtering reaches.
            x_end = (right + 0.5 if COS[direction] > 0 else left - 0.5) / width - 0.5
            y_end = (y + 1.5 if SIN[direction] > 0 else y - 0.5) / height - 0.5
            reach[direction] = max(
                reach[direction], x_end * COS[direction] + y_end * SIN[direction]
            )
    least, best = MAX_AREA, -1
    for choice in range(4**4):
        area = 0.0
        for side in range(4):
            one, other = _direction(choice, side), _direction(choice, side + 1)
            turn = (other - one) % DIRECTIONS
            squares = reach[one] ** 2 + reach[other] ** 2
            area += (reach[one] * reach[other] - squares * COS[turn] / 2) / SIN[turn]
        if area < least:
            least, best = area, choice
    for side in range(4 if best >= 0 else 0):
        one, other = _direction(best, side), _direction(best, side + 1)
        at, sine = (6, 2, 0, 4)[side], SIN[(other - one) % DIRECTIONS]
        corners[at] = 0.5 + (reach[one] * SIN[other] - reach[other] * SIN[one]) / sine
        corners[at + 1] = 0.5 + (reach[other] * COS[one] - reach[one] * COS[other]) / sine


@inlined
def _direction(choice: int, side: int) -> int:
    """Return the normal of a side (right, bottom, left, top), tilted by two bits of `choice`."""
    return (side % 4 * 4 + (choice >> side % 4 * 2 & 3) - 1) % DIRECTIONS
