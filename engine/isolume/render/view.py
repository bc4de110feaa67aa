"""One frame's matrix, and culling against it."""

import math
from functools import lru_cache

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.kernels import kernel
from isolume.core.layer import REGION
from isolume.maps.projection import Projection

Box = tuple[int, int, int, int]
"""(left, top, right, bottom). Right and bottom are exclusive."""

CELL = 16
"""The side of a cell, in pixels. What is out of date is marked and drawn again by cells."""
WINDOW_STEP = 64
"""The kept picture and the culling window move in steps of this many pixels."""
SHADOW_REACH = 5
"""The culling window is larger by this many tiles, for units whose shadows fall into view."""
ORIGIN_STEP = 64
"""`View.origin` moves in steps of this many tiles."""


class View:
    """The transform from tiles to the plane, which is the whole map drawn at this zoom, in pixels.

    The picture is a whole-pixel crop of the plane, so panning moves pixels and never resamples
    them: nothing shimmers.
    """

    def __init__(
        self,
        projection: Projection,
        turns: int,
        scale: float,
        focus: tuple[float, float, float],
        size: tuple[int, int],
    ) -> None:
        self.projection, self.turns, self.scale, self.size = projection, turns, scale, size
        self.matrix, self.to_ground = _matrices(projection, turns, scale)
        """`matrix` takes (x, y, z) to (right, down, near), and `to_ground` (right, down) to (x, y).
        """
        self.rise = projection._rise * scale
        """The pixels up the screen for each tile of height."""
        self.tile_pixels = math.sqrt(projection._tile_area) * scale
        """The side of a square that covers as many pixels as a tile."""
        (right_x, down_x, _), (right_y, down_y, _), (_, down_z, _) = self.matrix.tolist()
        x = focus[0] * right_x + focus[1] * right_y
        y = focus[0] * down_x + focus[1] * down_y + focus[2] * down_z
        left, top = math.floor(x + 0.5) - size[0] // 2, math.floor(y + 0.5) - size[1] // 2
        self.corner = left, top
        """The picture's top left, on the plane."""
        self.origin = focus[0] // ORIGIN_STEP * ORIGIN_STEP, focus[1] // ORIGIN_STEP * ORIGIN_STEP
        """Shaders count tiles from here, as float32 is too coarse in a large map's far corner."""
        left, top = left - left % WINDOW_STEP, top - top % WINDOW_STEP
        width, height = (side + -side % CELL + WINDOW_STEP for side in size)  # whole cells scroll
        right, bottom = left + width, top + height
        self.kept_box: Box = (left, top, right, bottom)
        """The part of the plane that the kept picture holds. The picture is always within it."""
        x, y = self.corner
        self.kept_crop: Box = (left - x, top - y, right - x, bottom - y)
        """The same box, in the picture's pixels."""
        margin = min(round(SHADOW_REACH * self.tile_pixels), 512)
        self.window: Box = (left - margin, top - margin // 2, right + margin, bottom + margin // 2)
        """The part of the plane in which things are prepared for drawing."""
        self.key = turns, scale, self.kept_box, self.origin
        """A cache key that is equal for views whose culling gives the same results."""

    def project(self, points: Array) -> Array:
        """Transform (..., 3) points from (x, y, z) to (right, down, near) in the picture's pixels.

        `near` is the depth: how far down the picture the point would be at height 0.
        """
        left, top = self.corner
        projected: Array = points @ self.matrix - (left, top, top)
        return projected

    def on_plane(self, box: Box) -> Box:
        """Return where a box of the picture is on the plane."""
        x, y = self.corner
        return box[0] + x, box[1] + y, box[2] + x, box[3] + y

    def ground_at(self, pixels: Array) -> Positions:
        """Return the (x, y) at height 0 under each of (..., 2) pixels of the picture."""
        ground: Positions = (pixels + self.corner) @ self.to_ground
        return ground

    def shadow_of_a_tile(self, sun: tuple[float, ...]) -> tuple[float, float]:
        """Return how many pixels right and down the shadow of a point one tile high falls."""
        (right_x, down_x, _), (right_y, down_y, _), _ = self.matrix.tolist()
        x, y = -sun[0] / sun[2], -sun[1] / sun[2]
        return x * right_x + y * right_y, x * down_x + y * down_y

    def boxes_over(self, tiles: Array, low: Array | float, high: Array | float) -> Array:
        """Return the (n, 4) boxes of the plane that show boxes of tiles, between two heights."""
        return self.raised(tiles @ _box_matrix(self.projection, self.turns) * self.scale, low, high)

    def boxes_around(self, places: Positions, radii: Array, low: Array, high: Array) -> Array:
        """Return the (n, 4) boxes of the plane that show circles of tiles, between two heights."""
        middles, halves = (
            places @ self.matrix[:2, :2],
            radii[:, None] * np.hypot(*self.matrix[:2, :2]),
        )
        return self.raised(np.concatenate([middles - halves, middles + halves], axis=1), low, high)

    def raised(self, boxes: Array, low: Array | float, high: Array | float) -> Array:
        """Stretch (n, 4) boxes of the plane from height 0 to between two heights, in place."""
        boxes[:, 1] -= high * self.rise
        boxes[:, 3] -= low * self.rise
        return boxes

    def tiles_under(self, box: tuple[float, float, float, float], shape: tuple[int, int]) -> Box:
        """Return the box of tiles that holds the ground under a box of the plane.

        The result is clipped to a map of `shape`, which is (height, width).
        """
        left, top, right, bottom = box
        (right_x, right_y), (down_x, down_y) = self.to_ground.tolist()
        corners = (left, top), (right, top), (left, bottom), (right, bottom)
        xs = [min(max(x * right_x + y * down_x, 0), shape[1]) for x, y in corners]
        ys = [min(max(x * right_y + y * down_y, 0), shape[0]) for x, y in corners]
        return math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))


@lru_cache(maxsize=16)
def _matrices(projection: Projection, turns: int, scale: float) -> tuple[Array, Array]:
    return projection._matrix(turns) * scale, _inverse(projection, turns) / scale


@lru_cache(maxsize=16)
def _inverse(projection: Projection, turns: int) -> Array:
    return np.linalg.inv(projection._matrix(turns)[:2, :2])


@lru_cache(maxsize=16)
def _box_matrix(projection: Projection, turns: int) -> Array:
    """Return what takes a box of tiles to the box around it at zoom 1."""
    axes = projection._matrix(turns)[:2, :2]
    same, opposite = axes.clip(min=0), axes.clip(max=0)
    return np.block([[same, opposite], [opposite, same]])


def swept(box: Box, right: float, down: float) -> Box:
    """Return a box grown to hold its copy that is moved by some pixels, in whole steps."""
    by_x, by_y = (math.ceil(abs(by) / WINDOW_STEP) * WINDOW_STEP for by in (right, down))
    left, top = box[0] - by_x * (right < 0), box[1] - by_y * (down < 0)
    return left, top, box[2] + by_x * (right > 0), box[3] + by_y * (down > 0)


def joined(one: Box, other: Box) -> Box:
    """Return the smallest box that holds two boxes."""
    left, top = min(one[0], other[0]), min(one[1], other[1])
    return left, top, max(one[2], other[2]), max(one[3], other[3])


def regions_in(view: View, window: Box, bounds: Array, extremes: tuple[float, float]) -> Array:
    """Return the (n, 2) (y, x) of the regions that overlap a box of the plane, row by row.

    `bounds` is [y, x, 2], the lowest and highest point of each region, and `extremes` is the same
    for the whole map. The cost follows the area in view and not the size of the map.
    """
    left, top, right, bottom = window
    feet = left, top + extremes[0] * view.rise, right, bottom + extremes[1] * view.rise
    shape = bounds.shape[0] * REGION, bounds.shape[1] * REGION
    return _overlapping(view.matrix, window, view.tiles_under(feet, shape), bounds)


@kernel
def _overlapping(matrix: Array, window: Box, tiles: Box, bounds: Array) -> Array:
    rows = range(tiles[1] // REGION, (tiles[3] + REGION - 1) // REGION)
    columns = range(tiles[0] // REGION, (tiles[2] + REGION - 1) // REGION)
    half_width = (abs(matrix[0, 0]) + abs(matrix[1, 0])) * REGION / 2
    half_height = (abs(matrix[0, 1]) + abs(matrix[1, 1])) * REGION / 2
    found, count = np.empty((len(rows) * len(columns), 2), np.int64), 0
    for y in rows:
        for x in columns:
            right = ((x + 0.5) * matrix[0, 0] + (y + 0.5) * matrix[1, 0]) * REGION
            down = ((x + 0.5) * matrix[0, 1] + (y + 0.5) * matrix[1, 1]) * REGION
            top = down - half_height + bounds[y, x, 1] * matrix[2, 1]
            bottom = down + half_height + bounds[y, x, 0] * matrix[2, 1]
            across = window[0] < right + half_width and right - half_width < window[2]
            if across and window[1] < bottom and top < window[3]:
                found[count, 0], found[count, 1] = y, x
                count += 1
    return found[:count]
