"""Where play begins on a map."""

import numpy as np

from isolume.core import checks
from isolume.maps.feature import Marker
from isolume.sim.world import World


def starting_place(world: World, *, hero: bool = True) -> checks.Pair:
    """Return the (x, y) of the hero, or the "start" marker, or open ground near the middle."""
    checks.instance("world", world, World)
    if checks.boolean("hero", hero) and world.hero is not None:
        x, y = world.units.position[world.hero]
        return x, y
    for marker in world.features.of(Marker).values():
        if marker._is_start:
            return marker.at
    middle = np.divide(world.map.size, 2)
    tiles = np.argwhere(world.walkable())[:, ::-1] + 0.5
    x, y = tiles[np.square(tiles - middle).sum(axis=1).argmin()] if len(tiles) else middle
    return x, y
