"""Moving the camera as a player expects: over the map, and about the ground that is looked at."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from isolume.core.arrays import Array
from isolume.maps.terrain import SLAB
from isolume.render.camera import Camera
from isolume.render.picking import Hit
from isolume.sim.world import World

SMALLEST_MAP = 0.25
"""The player cannot zoom out so far that the map spans less than this share of the picture."""
HEIGHT_STEPS = 512


def top_floor(world: World, camera: Camera) -> int:
    """Return the highest of the map's floors that the camera shows."""
    top = len(world.map._floors) - 1
    return top if camera.floor is None else min(camera.floor, top)


def change_floor(world: World, camera: Camera, by: int) -> None:
    """Show more floors or fewer. From the top one on, the camera shows them all."""
    if by:
        floor = max(top_floor(world, camera) + by, 0)
        camera.floor = floor if floor < len(world.map._floors) - 1 else None


def ground_under(world: World, camera: Camera, pixel: ArrayLike) -> tuple[float, float, float]:
    """Return the (x, y, z) of floor 0 at a pixel, as `surface_under` finds it."""
    return surface_under(world, camera, pixel, 0).point


def surface_under(world: World, camera: Camera, pixel: ArrayLike, floor: int | None = None) -> Hit:
    """Return the tile at a pixel, even under fog, by marching a ray.

    It minds the floors up to `floor`, or by default those that the camera shows. If the ray misses
    the map, the result is on the map's nearest edge. Hidden ground is taken to be level with the
    team's nearest unit, so that its shape stays a secret.
    """
    map = world._shown_map
    low, high = map._surface.height_range()
    top, bottom = camera.to_world(pixel, high), camera.to_world(pixel, low)
    ray = np.linspace([*top, high], [*bottom, low], HEIGHT_STEPS)
    ray[:, :2] = ray[:, :2].clip(0, np.subtract(world.map.size, 1e-3))
    heights = partial(world._memory.heights, world.eyes, ray[:, :2].copy())
    ground = heights()
    meets = (ground >= ray[:, 2]) & np.r_[True, ground[:-1] < ray[:-1, 2]]  # it was just above it
    is_hidden = not meets.any() and np.isnan(ground).any()
    first, found = meets.argmax() if meets.any() else HEIGHT_STEPS - 1, 0
    thickness = SLAB + (high - low) / HEIGHT_STEPS
    for upper in map._floors[1 : 1 + (top_floor(world, camera) if floor is None else floor)]:
        depths = heights(upper.number) - ray[:, 2]
        meets = upper.exists(ray[:, :2]) & (depths >= 0) & (depths <= thickness)
        if meets[: first + 1].any():
            first, found = meets.argmax(), upper.number
    x, y, z = ray[first].tolist()
    if is_hidden and not found:
        z = _height_of_nearest_unit(world, camera.to_world(pixel, camera.elevation))
        x, y = camera.to_world(pixel, z).clip(0, np.subtract(map.size, 1e-3)).tolist()
    return Hit("tile", None, (int(x), int(y)), (x, y, z), found)


def _height_of_nearest_unit(world: World, point: Array) -> float:
    """Return the height of the ground under the viewing team's unit that is nearest to a point."""
    if not len(places := world.units.position[world.units.of_team(world.eyes or 0)]):
        return 0.0
    return float(world.map.height_at(places[np.hypot(*(places - point).T).argmin()]))


def _middle(camera: Camera) -> tuple[int, int]:
    width, height = camera._view().size
    return width // 2, height // 2


def _keep_over_map(world: World, camera: Camera) -> None:
    middle = _middle(camera)
    x, y, z = ground_under(world, camera, middle)
    camera.pan((camera.to_screen((x, y), z) - middle).round())


def pan(world: World, camera: Camera, pixels: ArrayLike) -> None:
    """Move the camera by (right, down) pixels, and keep the picture's centre over the map."""
    if np.any(pixels):
        camera.pan(pixels)
        _keep_over_map(world, camera)


def zoom(world: World, camera: Camera, pixel: ArrayLike, factor: float) -> None:
    """Multiply the zoom by `factor` about a pixel, and keep the picture's centre over the map."""
    width, height = world.map.size
    corners = camera.to_screen([(0, 0), (width, 0), (0, height), (width, height)])
    share = (np.ptp(corners, axis=0) / camera._view().size).max()
    camera.zoom_at(pixel, max(factor, min(SMALLEST_MAP / share, 1)))
    _keep_over_map(world, camera)


def turn(world: World, camera: Camera, quarters: int) -> None:
    """Turn the camera by quarter turns about the ground at the picture's centre."""
    if quarters:
        middle = _middle(camera)
        z = ground_under(world, camera, middle)[2]
        pivot = camera.to_world(middle, z)
        camera.turn(quarters)
        camera.pan(camera.to_screen(pivot, z) - middle)
