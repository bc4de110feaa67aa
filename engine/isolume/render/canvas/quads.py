"""Shapes as the records that shaders/canvas.glsl draws.

Arguments are in points and records are in pixels. `ratio` is the pixels for each point.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error

QUAD = np.dtype(
    [
        ("corner", "f4", 2),
        ("sides", "f4", 4),  # from the corner to the one across, then to the one below
        ("style", "f4", 4),  # radius, border, the width of the soft edge, the filter's sharpness
        ("texels", "u2", 4),  # no width means no picture
        ("colors", "u4", 3),  # top, bottom, border
        ("clip", "i2", 4),  # left, top, right, bottom
    ]
)
MAX_COORDINATE = 1e9
OPAQUE = 0xFF000000
"""A packed colour that is at least this has an alpha of 1."""

Color = Sequence[float]
"""(red, green, blue) or (red, green, blue, alpha), from 0 to 1."""
Box = tuple[float, float, float, float]
"""(left, top, width, height)."""

ANCHORS = {
    "top-left": (0.0, 0.0),
    "top": (0.5, 0.0),
    "top-right": (1.0, 0.0),
    "left": (0.0, 0.5),
    "center": (0.5, 0.5),
    "right": (1.0, 0.5),
    "bottom-left": (0.0, 1.0),
    "bottom": (0.5, 1.0),
    "bottom-right": (1.0, 1.0),
}


def packed(name: str, color: Any, shape: tuple[int, ...] = ()) -> Array:
    """Check one colour, or one for each of `shape`, and return them as flat RGBA uint32."""
    channels = checks.numbers(name, color)
    if channels.shape[-1:] not in ((3,), (4,)):
        raise Error(f"{name} must be (red, green, blue[, alpha]), got shape {channels.shape}")
    checks.within(f"the channels of {name} run from 0 to 1", channels, 0, 1)
    result = np.full((*channels.shape[:-1], 4), 255, np.uint8)
    result[..., : channels.shape[-1]] = channels * 255.0 + 0.5
    return checks.each(name, result.view(np.uint32)[..., 0], shape).reshape(-1)


def checked_color(name: str, color: Any) -> tuple[float, ...]:
    """Check one colour, and return it as a tuple. This is quick for a tuple seen lately."""
    try:
        return _checked_color(name, color)
    except TypeError:  # a list or an array cannot be a cache's key
        return _checked_color.__wrapped__(name, color)


@lru_cache(256)
def _checked_color(name: str, color: Any) -> tuple[float, ...]:
    packed(name, color)
    return tuple(map(float, np.ravel(color)))


def lengths(name: str, value: Any, shape: tuple[int, ...] = ()) -> Array:
    """Check one length, or one for each of `shape`, and return them as a flat array."""
    array = checks.numbers(name, value)
    checks.within(f"{name} must be finite and not negative", array, 0, MAX_COORDINATE)
    return checks.each(name, array.astype(float), shape).reshape(-1)


def edges(ratio: float, box: ArrayLike) -> Array:
    """Return (left, top, right, bottom) of boxes, rounded to whole pixels to keep them sharp."""
    boxes = checks.numbers("a box", box).astype(float)
    if boxes.shape == (0,):
        boxes = boxes.reshape(0, 4)
    if boxes.shape[-1:] != (4,):
        raise Error(f"a box is (left, top, width, height), got an array of shape {boxes.shape}")
    checks.within("a box must be finite", boxes, -MAX_COORDINATE, MAX_COORDINATE)
    for axis in 0, 1:  # numpy is much quicker with columns than with pairs
        boxes[..., 2 + axis] = boxes[..., axis] + np.maximum(boxes[..., 2 + axis], 0)
    pixels: Array = np.floor(boxes * ratio + 0.5)
    return pixels


def axis_aligned(left: Array, top: Array, width: Array, height: Array) -> Array:
    """Return `QUAD` records for upright rectangles, from an array of pixels for each measure."""
    quads = np.zeros(len(left), QUAD)
    corners, sides = quads["corner"], quads["sides"]
    corners[:, 0], corners[:, 1], sides[:, 0], sides[:, 3] = left, top, width, height
    return quads


def rects(
    ratio: float,
    box: ArrayLike,
    color: ArrayLike,
    radius: ArrayLike,
    border: ArrayLike,
    border_color: ArrayLike,
    bottom_color: ArrayLike | None,
    blur: ArrayLike,
) -> bytes:
    """Return the `QUAD` records for the arguments of `Canvas.rect`."""
    boxes = edges(ratio, box)
    shape, (left, top, right, bottom) = boxes.shape[:-1], boxes.reshape(-1, 4).T
    quads = axis_aligned(left, top, right - left, bottom - top)
    borders = lengths("border", border, shape) * ratio
    borders = np.maximum(np.floor(borders + 0.5), borders > 0)
    radii = lengths("radius", radius, shape) * ratio
    _finish(quads, shape, color, radii, borders, border_color, blur, ratio)
    if bottom_color is not None:
        quads["colors"][:, 1] = packed("bottom_color", bottom_color, shape)
    # Square corners on whole pixels need no soft edge, nor the margin that goes with one.
    quads["style"][:, 2] *= (radii > 0) | (quads["style"][:, 2] > 1)
    return quads.tobytes()


def circles(
    ratio: float,
    center: ArrayLike,
    radius: ArrayLike,
    color: ArrayLike,
    border: ArrayLike,
    border_color: ArrayLike,
    blur: ArrayLike,
) -> bytes:
    """Return the `QUAD` records for the arguments of `Canvas.circle`."""
    centers = checks.points("center", center) * ratio
    shape, (x, y) = centers.shape[:-1], centers.reshape(-1, 2).T
    radii = lengths("radius", radius, shape) * ratio
    quads = axis_aligned(x - radii, y - radii, 2 * radii, 2 * radii)
    borders = lengths("border", border, shape) * ratio
    _finish(quads, shape, color, radii, borders, border_color, blur, ratio)
    return quads.tobytes()


def lines(
    ratio: float, points: ArrayLike, color: ArrayLike, width: ArrayLike, closed: bool
) -> bytes:
    """Return the `QUAD` records for the arguments of `Canvas.line`.

    Each segment is a rotated rectangle with round ends, which also make the joins.
    """
    paths = checks.points("points", points) * ratio
    if paths.ndim < 2:
        raise Error("a line needs several (x, y) points, got one")
    if closed:
        paths = np.concatenate([paths, paths[..., :1, :]], axis=-2)
    shape, segments = paths.shape[:-2], max(paths.shape[-2] - 1, 0)
    ends = paths.view(complex)[..., 0]  # numpy is much quicker with these than with pairs
    starts, steps = ends[..., :-1].ravel(), np.diff(ends).ravel()
    half = np.repeat(lengths("width", width, shape) * ratio / 2, segments)
    directions = np.where(abs(steps) < 1e-9, 1, steps)
    along = directions / abs(directions) * half
    quads = np.zeros(len(starts), QUAD)
    corners, sides = quads["corner"].view(np.complex64), quads["sides"].view(np.complex64)
    corners[:, 0], sides[:, 0], sides[:, 1] = (
        starts - along * (1 + 1j),
        steps + 2 * along,
        along * 2j,
    )
    quads["style"][:, 0], quads["style"][:, 2] = half, 1
    colors = quads["colors"]
    colors[:, 0] = colors[:, 1] = np.repeat(packed("color", color, shape), segments)
    return quads.tobytes()


def _finish(
    quads: Array,
    shape: tuple[int, ...],
    color: ArrayLike,
    radii: Array,
    borders: Array,
    border_color: ArrayLike,
    blur: ArrayLike,
    ratio: float,
) -> None:
    style, colors = quads["style"], quads["colors"]
    style[:, 0], style[:, 1] = radii, borders
    style[:, 2] = 1 + lengths("blur", blur, shape) * 2 * ratio
    colors[:, 0] = colors[:, 1] = packed("color", color, shape)
    colors[:, 2] = packed("border_color", border_color, shape)
