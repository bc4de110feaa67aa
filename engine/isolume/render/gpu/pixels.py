"""Kernels that prepare [y, x, RGBA] bytes for the atlas. Resize only premultiplied pixels."""

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import kernel, lean, unsigned

# What lies in the one-texel gutter around a picture, where filtering reaches.
CLEAR, CLAMP, WRAP = range(3)
ALPHA, EVEN_BYTES = 0xFF000000, 0x00FF00FF
"""Masks for a texel that is packed in a uint32."""


@kernel
def drawn_box(texels: Array) -> tuple[int, int, int, int]:
    """Return (left, top, right, bottom) of the visible texels, which are one uint32 each."""
    top, left = texels.shape
    right = bottom = 0
    in_column = np.zeros(texels.shape[1], np.uint32)
    for y in range(texels.shape[0]):
        in_row = unsigned(0)
        for x in range(unsigned(texels.shape[1])):  # with no branch, so that it is vectorised
            in_column[x] |= texels[y, x]
            in_row = unsigned(in_row | texels[y, x])
        if in_row & ALPHA:
            top, bottom = min(top, y), y + 1
    for x in range(texels.shape[1]):
        if in_column[x] & ALPHA:
            left, right = min(left, x), x + 1
    return (left, top, right, bottom) if right else (0, 0, 1, 1)


@kernel
def premultiplied(pixels: Array) -> Array:
    """Return a copy with colour times alpha, so that filtering ignores transparent texels."""
    result = np.empty(pixels.shape, np.uint8)
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            alpha = np.int32(pixels[y, x, 3])
            for channel in range(3):
                result[y, x, channel] = (pixels[y, x, channel] * alpha + 127) // 255
            result[y, x, 3] = alpha
    return result


def next_level(pixels: Array) -> Array:
    """Return the next mip level: the picture at half the size, rounded up."""
    height, width = pixels.shape[:2]
    if height % 2 or width % 2:
        return shrunk(pixels, (width + 1) // 2, (height + 1) // 2)
    halved = np.empty((height // 2, width // 2, 4), np.uint8)
    _halve(packed(pixels), packed(halved))
    return halved


@lean
def _halve(texels: Array, halved: Array) -> None:
    """Average each 2×2 texels as `shrunk` does, but with two channels in each addition."""
    for y in range(halved.shape[0]):
        upper, lower = texels[2 * y], texels[2 * y + 1]
        for x in range(unsigned(halved.shape[1])):
            even = odd = unsigned(0x00020002)
            left, right = unsigned(2) * x, unsigned(2) * x + unsigned(1)
            for texel in upper[left], upper[right], lower[left], lower[right]:
                even = unsigned(even + (texel & EVEN_BYTES))
                odd = unsigned(odd + (texel >> 8 & EVEN_BYTES))
            halved[y, x] = even >> 2 & EVEN_BYTES | (odd >> 2 & EVEN_BYTES) << 8


@kernel
def shrunk(pixels: Array, width: int, height: int) -> Array:
    """Return the picture resized with a box filter, which averages the area under each texel."""
    result = np.empty((height, width, 4), np.uint8)
    wide, tall = pixels.shape[1] / width, pixels.shape[0] / height
    for y in range(height):
        for x in range(width):
            red = green = blue = alpha = 0.5
            for row in range(int(y * tall), min(int(np.ceil((y + 1) * tall)), pixels.shape[0])):
                share = (min(row + 1, (y + 1) * tall) - max(row, y * tall)) / (wide * tall)
                for column in range(
                    int(x * wide), min(int(np.ceil((x + 1) * wide)), pixels.shape[1])
                ):
                    weight = share * (min(column + 1, (x + 1) * wide) - max(column, x * wide))
                    red += weight * pixels[row, column, 0]
                    green += weight * pixels[row, column, 1]
                    blue += weight * pixels[row, column, 2]
                    alpha += weight * pixels[row, column, 3]
            result[y, x, 0], result[y, x, 1] = red, green
            result[y, x, 2], result[y, x, 3] = blue, alpha
    return result


@lean
def blit(pages: Array, left: int, top: int, texels: Array, gutter: int) -> None:
    """Copy `texels` to (left, top), and fill the gutter. Both hold one uint32 per texel."""
    (height, width), rim = texels.shape, int(gutter != CLEAR)
    for y in range(-rim, height + rim):
        line = texels[y % height if gutter == WRAP else min(max(y, 0), height - 1)]
        for x in range(unsigned(width)):
            pages[top + y, unsigned(left) + x] = line[x]
        if rim:
            before, after = (width - 1, 0) if gutter == WRAP else (0, width - 1)
            pages[top + y, left - 1], pages[top + y, left + width] = line[before], line[after]


def gives_light(glow: Array) -> Mask:
    """Return a [y, x] mask of the texels of a glow map that are neither black nor transparent."""
    lights: Mask = (packed(glow) & 0x00FCFCFC != 0) & (glow[..., 3] > 0)
    return lights


def packed(pixels: Array) -> Array:
    """Return a view of [y, x, RGBA] bytes as one uint32 per texel."""
    return pixels.view(np.uint32)[..., 0]
