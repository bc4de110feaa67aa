"""Where play begins on a map."""

import numpy as np

from isolume.core import checks
from isolume.maps.feature import Marker
from isolume.sim.world import World


def starting_place(world: World, *, hero: bool = True) -> checks.Pair:
    """Return the (x, y) of the hero, or the "start" marker, or open ground near the middle."""
    checks.instance("world", world, World)
    if start := _given_start(world, hero):
        return start[0]
    middle = np.divide(world.map.size, 2)
    tiles = np.argwhere(world.walkable())[:, ::-1] + 0.5
    x, y = tiles[np.square(tiles - middle).sum(axis=1).argmin()] if len(tiles) else middle
    return x, y


def starting_floor(world: World, *, hero: bool = True) -> int:
    """Return the floor that `starting_place` is on."""
    start = _given_start(checks.instance("world", world, World), hero)
    return start[1] if start else 0


def _given_start(world: World, hero: bool) -> tuple[checks.Pair, int] | None:
    """Return the place and the floor of the hero or of the "start" marker, if there is one."""
    if checks.boolean("hero", hero) and world.hero is not None:
        x, y = world.units.position[world.hero]
        return (x, y), int(world.units.floor[world.hero])
    markers = world.features.of(Marker).values()
    return next(((each.at, each.floor) for each in markers if each._is_start), None)
