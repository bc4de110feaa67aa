"""Whether there is room to build."""

import math
from typing import TYPE_CHECKING

import numpy as np

from isolume.jit import Array, kernel
from isolume.maps.scenery import tile_span
from isolume.maps.terrain import NO_DECK, STEP
from isolume.sim.paths.footing import WALKS, Footing

if TYPE_CHECKING:
    from isolume.sim.world import World


def whole_tiles(footprint: Array) -> Array:
    sides: Array = np.maximum(np.round(footprint), 1)
    return sides


def snapped(points: Array, footprint: Array) -> Array:
    """The nearest centres at which a footprint covers whole tiles."""
    half = whole_tiles(footprint) / 2
    centers: Array = np.floor(points - half + 0.5) + half
    return centers


def has_room(world: "World", centers: Array, footprint: Array) -> Array:
    """Whether each footprint lies on level, walkable ground with no unit on it."""
    footing, deck = world.finder.survey.footing(), world.map.scenery.deck.values
    free = _bears(footing, deck, centers, *footprint.tolist())
    half = whole_tiles(footprint) / 2
    which, ids = world.units.around(centers, math.hypot(*half))
    free[which[(abs(world.units.position[ids] - centers[which]) < half).all(axis=1)]] = False
    return free


@kernel
def _bears(footing: Footing, deck: Array, centers: Array, wide: float, deep: float) -> Array:
    free = np.empty(len(centers), np.bool_)
    for index in range(len(centers)):
        left, right = tile_span(centers[index, 0], wide)
        top, bottom = tile_span(centers[index, 1], deep)
        fits = min(left, top) >= 0 and right <= deck.shape[1] and bottom <= deck.shape[0]
        low, high = math.inf, -math.inf
        for y in range(top, bottom if fits else top):
            for x in range(left, right):
                fits &= footing.bears[y, x] & WALKS != 0 and deck[y, x] == NO_DECK
                low, high = min(low, footing.floor[y, x]), max(high, footing.floor[y, x])
        free[index] = fits and high - low <= STEP
    return free
