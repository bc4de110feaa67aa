"""Kernels that prepare [y, x, RGBA] bytes for the atlas. Resize only premultiplied pixels."""

import math
from collections.abc import Sequence

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import inlined, kernel, lean, unsigned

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


def premultiplied(pixels: Array) -> Array:
    """Return a copy with colour times alpha, so that filtering ignores transparent texels."""
    result = np.array(pixels, order="C")
    _premultiply(packed(result).ravel())
    return result


@lean
def _premultiply(texels: Array) -> None:
    """Multiply two channels at a time, and divide by 255 with rounding, by Blinn's shifts."""
    for index in range(unsigned(len(texels))):
        texel = texels[index]
        alpha = texel >> 24
        even = unsigned((texel & EVEN_BYTES) * alpha + 0x00800080)
        green = unsigned((texel >> 8 & 0xFF) * alpha + 0x80)
        even = unsigned(even + (even >> 8 & EVEN_BYTES)) >> 8 & EVEN_BYTES
        texels[index] = even | unsigned(green + (green >> 8)) & 0xFF00 | texel & ALPHA


def shrunk(pixels: Array, width: int, height: int) -> Array:
    """Return the picture resized with a box filter, which averages the area under each texel."""
    texels, levels = mip_chain(pixels, [pixels.shape[1::-1], (width, height)])
    return level_of(texels, levels[1]).copy()


def mip_sizes(width: int, height: int) -> list[tuple[int, int]]:
    """Return the size of each mip level. Each is half the last, rounded up, down to one texel."""
    count = (max(width, height) - 1).bit_length() + 1
    return [(-(-width >> level), -(-height >> level)) for level in range(count)]


def mip_chain(pixels: Array, sizes: Sequence[tuple[int, ...]]) -> tuple[Array, Array]:
    """Shrink a picture to each size in turn. The first is its own.

    Returns the texels of all levels in one flat array, and each level's (start, width, height).
    """
    levels, end = [], 0
    for width, height in sizes:
        levels.append((end, width, height))
        end += width * height
    texels, table = np.empty(end, np.uint32), np.array(levels, np.int64)
    level_of(texels, levels[0])[:] = pixels
    _fill_chain(texels, table)
    return texels, table


def level_of(texels: Array, level: Sequence[int] | Array) -> Array:
    """Return one level of a `mip_chain`, as a view of [y, x, RGBA] bytes."""
    start, width, height = level
    return texels[start : start + width * height].view(np.uint8).reshape(height, width, 4)


@lean
def _fill_chain(texels: Array, levels: Array) -> None:
    for level in range(1, len(levels)):
        source, target = texels[levels[level - 1, 0] :], texels[levels[level, 0] :]
        old = levels[level - 1, 1], levels[level - 1, 2]
        width, height = levels[level, 1], levels[level, 2]
        if old[0] == 2 * width and old[1] == 2 * height:
            _halve(source, target, width, height)
        else:
            _shrink(source, old[0], old[1], target, width, height)


@inlined
def _halve(source: Array, target: Array, width: int, height: int) -> None:
    """Average each 2×2 texels as `_shrink` does, but with two channels in each addition."""
    for y in range(height):
        upper, lower, line = (
            source[4 * y * width :],
            source[(4 * y + 2) * width :],
            target[y * width :],
        )
        for x in range(unsigned(width)):
            even = odd = unsigned(0x00020002)
            left, right = unsigned(2) * x, unsigned(2) * x + unsigned(1)
            for texel in upper[left], upper[right], lower[left], lower[right]:
                even = unsigned(even + (texel & EVEN_BYTES))
                odd = unsigned(odd + (texel >> 8 & EVEN_BYTES))
            line[x] = even >> 2 & EVEN_BYTES | (odd >> 2 & EVEN_BYTES) << 8


@inlined
def _shrink(source: Array, columns: int, rows: int, target: Array, width: int, height: int) -> None:
    wide, tall = columns / width, rows / height
    for y in range(height):
        top, bottom = y * tall, (y + 1) * tall
        for x in range(width):
            left, right = x * wide, (x + 1) * wide
            red = green = blue = alpha = 0.5
            for row in range(int(top), min(math.ceil(bottom), rows)):
                share = (min(row + 1, bottom) - max(row, top)) / (wide * tall)
                for column in range(int(left), min(math.ceil(right), columns)):
                    texel = source[row * columns + column]
                    if texel:
                        weight = share * (min(column + 1, right) - max(column, left))
                        red += weight * (texel & 0xFF)
                        green += weight * (texel >> 8 & 0xFF)
                        blue += weight * (texel >> 16 & 0xFF)
                        alpha += weight * (texel >> 24)
            target[y * width + x] = int(red) | int(green) << 8 | int(blue) << 16 | int(alpha) << 24


@lean
def blit(
    page: Array, page_top: int, texels: Array, levels: Array, boxes: Array, gutter: int
) -> None:
    """Copy the levels of a `mip_chain` to those of their boxes that are on a page, with gutters.

    A box starts with its left and its top, which counts on through the pages.
    """
    rim = int(gutter != CLEAR)
    for level in range(len(levels)):
        start, width, height = levels[level, 0], levels[level, 1], levels[level, 2]
        left, top = int(boxes[level, 0]), int(boxes[level, 1]) - page_top
        for y in range(-rim, height + rim if 0 <= top < len(page) else -rim):
            row = y % height if gutter == WRAP else min(max(y, 0), height - 1)
            line, into = texels[start + row * width :], page[top + y][left:]
            for x in range(unsigned(width)):
                into[x] = line[x]
            if rim:
                before, after = (width - 1, 0) if gutter == WRAP else (0, width - 1)
                page[top + y, left - 1], page[top + y, left + width] = line[before], line[after]


def gives_light(glow: Array) -> Mask:
    """Return a [y, x] mask of the texels of a glow map that are neither black nor transparent."""
    lights: Mask = (packed(glow) & 0x00FCFCFC != 0) & (glow[..., 3] > 0)
    return lights


def packed(pixels: Array) -> Array:
    """Return a view of [y, x, RGBA] bytes as one uint32 per texel."""
    return pixels.view(np.uint32)[..., 0]
