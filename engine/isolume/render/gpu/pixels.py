"""Kernels that prepare [y, x, RGBA] bytes for the atlas. Resize only premultiplied pixels."""

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import kernel

# What lies in the one-texel gutter around a picture, where filtering reaches.
CLEAR, CLAMP, WRAP = range(3)


@kernel
def drawn_box(pixels: Array) -> tuple[int, int, int, int]:
    """Return (left, top, right, bottom) of the visible texels."""
    top, left = pixels.shape[:2]
    right = bottom = 0
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            if pixels[y, x, 3]:
                left, top = min(left, x), min(top, y)
                right, bottom = max(right, x + 1), y + 1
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


@kernel
def blit(pages: Array, left: int, top: int, texels: Array, gutter: int) -> None:
    """Copy `texels` to (left, top), and fill the gutter. Both hold one uint32 per texel."""
    height, width = texels.shape
    for y in range(-1, height + 1):
        for x in range(-1, width + 1):
            if 0 <= x < width and 0 <= y < height:
                pages[top + y, left + x] = texels[y, x]
            elif gutter == WRAP:
                pages[top + y, left + x] = texels[y % height, x % width]
            elif gutter == CLAMP:
                pages[top + y, left + x] = texels[
                    min(max(y, 0), height - 1), min(max(x, 0), width - 1)
                ]


def gives_light(glow: Array) -> Mask:
    """Return a [y, x] mask of the texels of a glow map that are neither black nor transparent."""
    lights: Mask = (packed(glow) & 0x00FCFCFC != 0) & (glow[..., 3] > 0)
    return lights


def packed(pixels: Array) -> Array:
    """Return a view of [y, x, RGBA] bytes as one uint32 per texel."""
    return pixels.view(np.uint32)[..., 0]
