"""Who can stand on which tile."""

from typing import NamedTuple

import numpy as np

from isolume.jit import Array, lean
from isolume.maps.layer import REGION, Changes, region_shape
from isolume.maps.map import Map, Nav
from isolume.maps.terrain import FLUID_LEVEL, NO_DECK, PIT_LEVEL, Relief, is_wet

# A unit moves in one of these ways, and a tile holds the bit of each way that it bears.
WALKS, SWIMS, FLIES = 1, 2, 4
SLOWS = 8
"""Also among a tile's bits: it halves the speed of all but fliers."""

_SWIM, _IMPASSABLE, _SLOW = int(Nav.SWIM), int(Nav.IMPASSABLE), int(Nav.SLOW)


class Footing(NamedTuple):
    bears: Array
    floor: Array
    """The height that steps are measured between."""
    slow: Array
    """Per region: whether any of its tiles slows."""


def footing_changes(map: Map) -> Changes:
    layers = map.height, map.fluid, map.wall, map.nav
    return Changes(map.scenery.cover, map.scenery.deck, *(layer.store for layer in layers))


class Survey:
    """Keeps a map's footing up to date, region by region."""

    def __init__(self, map: Map) -> None:
        self.map = map
        slow = np.zeros(region_shape(map.shape), np.bool_)
        self._footing = Footing(np.zeros(map.shape, "u1"), np.zeros(map.shape, "f4"), slow)
        self._changes = footing_changes(map)
        self._any_slow = False

    def footing(self) -> Footing:
        if (changed := self._changes.take()) is not None:
            map = self.map
            swimmable = np.array([bool(style and style.swimmable) for style in map.art.fluids])
            wall, nav, cover = map.wall.store.live, map.nav.store.live, map.scenery.cover.values
            _survey(map.relief(), wall, nav, cover, swimmable, changed, self._footing)
            self._any_slow = bool(self._footing.slow.any())
        return self._footing

    def any_slow(self) -> bool:
        if not self.map.nav.store.version:  # a map that never had any need not be surveyed
            return False
        self.footing()
        return self._any_slow


@lean
def _survey(
    relief: Relief,
    wall: Array,
    nav: Array,
    cover: Array,
    swimmable: Array,
    changed: Array,
    footing: Footing,
) -> None:
    height, fluid, deck, _ = relief
    for region_y, region_x in np.ndindex(changed.shape):
        if not changed[region_y, region_x]:
            continue
        slow = 0
        for y in range(region_y * REGION, min((region_y + 1) * REGION, wall.shape[0])):
            for x in range(region_x * REGION, min((region_x + 1) * REGION, wall.shape[1])):
                floor, bears = height[y, x], WALKS | SWIMS | FLIES
                if deck[y, x] != NO_DECK:
                    floor = deck[y, x]
                elif is_wet(height, fluid, x, y):
                    floor, bears = FLUID_LEVEL, SWIMS | FLIES if swimmable[fluid[y, x]] else FLIES
                elif floor < PIT_LEVEL:
                    bears = FLIES
                elif nav[y, x] & _SWIM:
                    bears = SWIMS | FLIES
                if cover[y, x]:
                    bears = FLIES
                if wall[y, x] > 0 or nav[y, x] & _IMPASSABLE:
                    bears = 0
                if nav[y, x] & _SLOW:
                    bears, slow = bears | SLOWS, 1
                footing.bears[y, x], footing.floor[y, x] = bears, floor
        footing.slow[region_y, region_x] = slow
