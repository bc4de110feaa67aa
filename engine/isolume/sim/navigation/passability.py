"""Who can stand on which tile."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import lean
from isolume.core.layer import REGION, Changes, region_shape
from isolume.maps.layers import Nav
from isolume.maps.map import Map
from isolume.maps.terrain import FLUID_LEVEL, NO_DECK, PIT_LEVEL, Relief, is_wet

# A unit moves in one of these ways, and a tile holds the bit of each way that it bears.
WALKS, SWIMS, FLIES = 1, 2, 4
SLOWS = 8
"""Also among a tile's bits: it halves the speed of all but fliers."""

_SWIM, _IMPASSABLE, _SLOW = int(Nav.SWIM), int(Nav.IMPASSABLE), int(Nav.SLOW)


class Passability(NamedTuple):
    passable: Array
    floor: Array
    """The height that steps are measured between."""
    slow: Array
    """Per region: whether any of its tiles slows."""


def passability_changes(map: Map) -> Changes:
    layers = map.height, map.fluid, map.wall, map.nav
    return Changes(map.scenery._cover, map._surface.deck, *(layer.store for layer in layers))


class PassabilityCache:
    """Keeps a map's passability up to date, region by region."""

    def __init__(self, map: Map) -> None:
        self.map = map
        slow = np.zeros(region_shape(map.shape), np.bool_)
        self._passability = Passability(np.zeros(map.shape, "u1"), np.zeros(map.shape, "f4"), slow)
        self._changes = passability_changes(map)
        self._any_slow = False

    def passability(self) -> Passability:
        if (changed := self._changes.take()) is not None:
            map = self.map
            swimmable = np.array([bool(style and style.swimmable) for style in map._art._fluids])
            wall, nav, cover = map.wall.store.live, map.nav.store.live, map.scenery._cover.values
            _survey(map._surface.relief(), wall, nav, cover, swimmable, changed, self._passability)
            self._any_slow = bool(self._passability.slow.any())
        return self._passability

    def any_slow(self) -> bool:
        if not self.map.nav.store.version:  # a map that never had any need not be surveyed
            return False
        self.passability()
        return self._any_slow


@lean
def _survey(
    relief: Relief,
    wall: Array,
    nav: Array,
    cover: Array,
    swimmable: Array,
    changed: Array,
    passability: Passability,
) -> None:
    height, fluid, deck, _ = relief
    for region_y, region_x in np.ndindex(changed.shape):
        if not changed[region_y, region_x]:
            continue
        slow = 0
        for y in range(region_y * REGION, min((region_y + 1) * REGION, wall.shape[0])):
            for x in range(region_x * REGION, min((region_x + 1) * REGION, wall.shape[1])):
                floor, passable = height[y, x], WALKS | SWIMS | FLIES
                if deck[y, x] != NO_DECK:
                    floor = deck[y, x]
                elif is_wet(height, fluid, x, y):
                    floor, passable = (
                        FLUID_LEVEL,
                        SWIMS | FLIES if swimmable[fluid[y, x]] else FLIES,
                    )
                elif floor < PIT_LEVEL:
                    passable = FLIES
                elif nav[y, x] & _SWIM:
                    passable = SWIMS | FLIES
                if cover[y, x]:
                    passable = FLIES
                if wall[y, x] > 0 or nav[y, x] & _IMPASSABLE:
                    passable = 0
                if nav[y, x] & _SLOW:
                    passable, slow = passable | SLOWS, 1
                passability.passable[y, x], passability.floor[y, x] = passable, floor
        passability.slow[region_y, region_x] = slow
