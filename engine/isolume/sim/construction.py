"""Whether there is room to build."""

import math

import numpy as np

from isolume.core.arrays import Array, FloatGrid, Mask, Positions
from isolume.core.kernels import kernel
from isolume.maps.map import Map
from isolume.maps.scenery import tile_span
from isolume.maps.terrain import APART, NO_DECK, STEP, tile_of
from isolume.sim.entities.buildings import whole_tiles
from isolume.sim.entities.queries import UnitQueries
from isolume.sim.navigation.passability import WALKS, Passability
from isolume.sim.teams import ALL_TEAMS


def has_room(
    map: Map,
    passability: Passability,
    units: UnitQueries,
    centers: Positions,
    footprint: Array,
    floor: int,
) -> Mask:
    """Return whether each footprint lies on level, walkable ground with no unit on it."""
    free = _is_level_and_walkable(
        passability, map._floors[floor]._deck.values, floor, centers, *footprint.tolist()
    )
    half = whole_tiles(footprint) / 2
    which, rows = units.around(centers, np.full(len(centers), math.hypot(*half)), ALL_TEAMS, floor)
    free[which[(abs(units.table["position"][rows] - centers[which]) < half).all(axis=1)]] = False
    return free


@kernel
def _is_level_and_walkable(
    passability: Passability,
    deck: FloatGrid,
    floor: int,
    centers: Positions,
    wide: float,
    deep: float,
) -> Mask:
    free = np.empty(len(centers), np.bool_)
    for index in range(len(centers)):
        left, right = tile_span(centers[index, 0], wide)
        top, bottom = tile_span(centers[index, 1], deep)
        fits = min(left, top) >= 0 and right <= deck.shape[1] and bottom <= deck.shape[0]
        low, high = math.inf, -math.inf
        for y in range(top, bottom if fits else top):
            for x in range(left, right):
                fits &= passability.passable[floor, y, x] & WALKS != 0 and deck[y, x] == NO_DECK
                fits &= tile_of(passability.relief, x, y, floor).clearance > APART
                low = min(low, passability.top[floor, y, x])
                high = max(high, passability.top[floor, y, x])
        free[index] = fits and high - low <= STEP
    return free
