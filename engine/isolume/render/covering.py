"""Which units an upper floor or a roof hides from the camera."""

from collections.abc import Callable

import numpy as np

from isolume.core.arrays import Array, Mask, Positions
from isolume.maps.map import Map
from isolume.maps.terrain import SLAB
from isolume.render.view import View

HEAD = 0.9
"""A unit is hidden if the point this far above its feet is."""
RAY_STEP = 0.4
"""How far a ray rises at a time. It then moves about half a tile along each axis."""


def covered(
    map: Map, view: View, feet: Array, top_floor: int, is_shown: Callable[[Positions, Array], Mask]
) -> Mask:
    """Return whether each of (n, 3) feet is behind an upper floor, or a wall that is under one.

    It marches all their rays toward the camera together. `is_shown` says which tiles are drawn.
    """
    toward = np.r_[np.array([0, view.rise]) @ view.to_ground, 1] * RAY_STEP
    surface, floors = map._surface, map._floors[: top_floor + 1]
    found = np.zeros(len(feet), np.bool_)
    rays = np.arange(len(feet))
    points = np.add(feet, (0, 0, HEAD))
    highest = surface.height_range()[1]
    while len(rays) and len(floors) > 1:
        points = points + toward
        going = ((points[:, :2] >= 0) & (points[:, :2] < map.size)).all(axis=1)
        going &= ~found[rays] & (points[:, 2] < highest + RAY_STEP)
        rays, points = rays[going], points[going]
        (x, y), z = points[:, :2].astype(int).T, points[:, 2]
        in_wall = z < map.height.store.live[y, x] + map.wall.store.live[y, x]
        for floor in floors[1:]:
            there = np.flatnonzero(surface.upper_tiles("present", floor.number, y, x))
            there = there[is_shown(points[there, :2], np.full(len(there), floor.number))]
            depth = surface.upper_tiles("top", floor.number, y[there], x[there]) - z[there]
            found[rays[there]] |= (depth > -RAY_STEP) & ((depth <= SLAB) | in_wall[there])
            in_wall[there] = (depth < 0) & (-depth < floor.wall.store.live[y[there], x[there]])
    return found
