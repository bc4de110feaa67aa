"""The outlines of objects, and the tiles that they cover."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.formats.tiled.model import Object, TileGrid, numbers_of

ROUND_CORNERS = 32
_ANGLES = (np.arange(ROUND_CORNERS) + 0.5) * 2 * math.pi / ROUND_CORNERS
_CIRCLE = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)] / math.cos(_ANGLES[0])
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)


class Shape(NamedTuple):
    """A point, line or closed outline, in the world's coordinates."""

    at: checks.Pair
    """Its middle, or where a line begins."""
    outline: Array
    closed: bool = True
    floor: int = 0
    """That of an object which a property refers to."""

    @staticmethod
    def of(outline: Array, closed: bool = True) -> "Shape":
        """Return the shape with these (n, 2) corners, rounded to a millionth of a tile."""
        outline = outline.round(6) + 0.0
        x, y = ((outline.min(axis=0) + outline.max(axis=0)) / 2 if closed else outline[0]).tolist()
        return Shape((x, y), outline, closed)

    @staticmethod
    def cell(x: int, y: int) -> "Shape":
        """Return the square of one tile."""
        return Shape((x + 0.5, y + 0.5), SQUARE + np.array([x, y]))

    def area(self, size: tuple[int, int]) -> tuple[float, ...]:
        """Return its bounding box as (x, y, width, height), clipped to a map of `size`.

        Along an axis on which it has no extent, it takes that of the tile that it is on.
        """
        low, high = self.outline.min(axis=0), self.outline.max(axis=0)
        low, high = np.where(low == high, [low // 1, low // 1 + 1], [low, high]).clip(0, size)
        return *low.tolist(), *(high - low).tolist()

    def tiles(self, box: tuple[int, int, int, int]) -> Array:
        """Return the (x, y) of the tiles in `box` that it covers, with shape (n, 2).

        A line covers the tiles that it crosses, and a closed shape those whose centres are inside
        it. A shape that covers no centre has the tile under its middle.
        """
        outline = self.outline
        found = _covered(outline, self.at, box) if self.closed else _crossed(outline, box)
        found = found if len(found) else np.floor([self.at]).astype(np.int64)
        inside: Array = found[((found >= box[:2]) & (found < box[2:])).all(axis=1)]
        return inside


def rotated(points: Array, degrees: ArrayLike) -> Array:
    """Rotate points clockwise on the screen, about (0, 0). Points [n, k, 2] take n angles."""
    if not np.count_nonzero(degrees):
        return points
    radians = np.radians(degrees)[..., None, None]
    result: Array = points * np.cos(radians) + points[..., ::-1] * (-1, 1) * np.sin(radians)
    return result


def axes_of(grid: TileGrid) -> Array:
    """Return the 2×2 matrix from object coordinates to pixels. Isometric ones follow the axes."""
    if grid.orientation != "isometric" or not grid.height:
        return np.eye(2)
    across = grid.width / grid.height / 2
    return np.array([[across, 0.5], [-across, 0.5]])


def form_of(shape: Object) -> tuple[str, int]:
    """Return an object's kind of shape and its number of points, which batches are grouped by."""
    if line := shape.polygon or shape.polyline:
        return "polyline" if shape.polyline else "polygon", len(line)
    if shape.point or not (shape.width or shape.height):
        return "point", 0
    return "ellipse" if shape.ellipse else "capsule" if shape.capsule else "rectangle", 0


def pixel_outlines(shapes: list[Object], axes: Array) -> Array:
    """Return the outlines of objects of one form, in pixels, as [shape, corner, 2].

    They count from the origin of the objects' coordinates.
    """
    values = numbers_of(shapes, "x", "y", "width", "height", "rotation")[:, None]
    (kind, own_points), size = form_of(shapes[0]), values[..., 2:4]
    if own_points:
        lines = (shape.polygon or shape.polyline or () for shape in shapes)
        points = np.array([[(point.x, point.y) for point in line] for line in lines])
    elif kind in ("ellipse", "capsule"):
        radii = (size if kind == "ellipse" else size.min(axis=2, keepdims=True)) / 2
        points = size / 2 + np.sign(_CIRCLE) * (size / 2 - radii) + _CIRCLE * radii
    else:
        points = (SQUARE[:1] if kind == "point" else SQUARE) * size
    # Tiled turns a shape on the screen.
    outlines: Array = values[..., :2] @ axes + rotated(points @ axes, values[:, 0, 4])
    return outlines


def _covered(outline: Array, middle: checks.Pair, box: tuple[int, int, int, int]) -> Array:
    """Return the tiles whose centres are inside an outline, by the even-odd rule.

    The outline is shrunk a little, so that a centre exactly on its edge is outside.
    """
    outline = outline + (middle - outline) * 1e-7
    left, top = np.clip(np.floor(outline.min(axis=0)), box[:2], box[2:]).astype(int)
    right, bottom = np.clip(np.ceil(outline.max(axis=0)), box[:2], box[2:]).astype(int)
    crossings, y = np.zeros((bottom - top, right - left + 1), np.bool_), np.arange(top, bottom)
    for (from_x, from_y), (to_x, to_y) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        if len(rows := np.flatnonzero((from_y < y + 0.5) != (to_y < y + 0.5))):
            x = from_x + (y[rows] + 0.5 - from_y) * (to_x - from_x) / (to_y - from_y)
            crossings[rows, np.ceil(x - 0.5).clip(left, right).astype(int) - left] ^= True
    inside = np.logical_xor.accumulate(crossings, axis=1)
    tiles: Array = np.argwhere(inside)[:, ::-1] + (left, top)
    return tiles


def _crossed(line: Array, box: tuple[int, int, int, int]) -> Array:
    """Return the tiles that a polyline crosses, by cutting each segment at the grid's lines."""
    points = [np.zeros((0, 2))]
    for start, step in zip(line[:-1], np.diff(line, axis=0), strict=True):
        meetings = [
            (np.arange(box[axis], box[axis + 2] + 1) - start[axis]) / step[axis]
            for axis in np.flatnonzero(step)
        ]
        shares = np.unique(np.concatenate([[0, 1], *meetings]).clip(0, 1).round(9))
        points.append(start + (shares[:-1] + np.diff(shares) / 2)[:, None] * step)
    return np.floor(np.concatenate(points)).astype(np.int64)
