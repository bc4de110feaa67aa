"""Aiming a camera so that a whole map is in the picture."""

import numpy as np

from isolume.render.camera import MAX_ZOOM, MIN_ZOOM, Camera
from isolume.sim.world import World

HEADROOM = 3
"""Tiles above the highest ground, for what stands on it."""
FILL = 0.96
"""The share of the picture's width or height that the map fills."""


def whole_map(world: World, size: tuple[int, int]) -> Camera:
    """Return a camera that fits the whole map into a picture of `size` pixels."""
    map, matrix = world.map, world.map.projection._matrix()[:, :2]
    (width, height), (low, high) = map.size, map._surface.height_range()
    heights = low, high + HEADROOM
    corners = [(x, y, z) for x in (0, width) for y in (0, height) for z in heights] @ matrix
    zoom = np.clip(FILL * np.min(size / np.ptp(corners, axis=0)), MIN_ZOOM, MAX_ZOOM)
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    return Camera(middle @ np.linalg.inv(matrix[:2]), float(zoom))
