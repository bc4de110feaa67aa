"""Who can stand on which tile, and how fast its ground is."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import lean
from isolume.core.layer import REGION, Changes, region_shape
from isolume.maps.layers import Nav
from isolume.maps.map import Map
from isolume.maps.terrain import FLUID_LEVEL, NO_DECK, PIT_LEVEL, Relief, is_wet

# A unit moves in one of these ways, and a tile holds the bit of each way that it bears.
WALKS, SWIMS, FLIES = 1, 2, 4
SLOWS = 8
"""Also among a tile's bits: it halves the speed of all but fliers."""
# Bits of `Passability.marked`.
WEIGHTED, GATED = 1, 2

_SWIM, _IMPASSABLE, _SLOW = int(Nav.SWIM), int(Nav.IMPASSABLE), int(Nav.SLOW)


class Passability(NamedTuple):
    """What the map's layers mean for movement. All but `marked` have a value for each tile."""

    passable: Array
    floor: Array
    """The height that steps are measured between."""
    speed: Array
    gates: Array
    marked: Array
    """For each region: whether it has ground that is faster or slower, and whether it has gates."""


def passability_changes(map: Map) -> Changes:
    """Return a new reader of the changes to all that passability depends on."""
    layers = (layer.store for layer in (map.height, map.fluid, map.wall, map.nav, map.speed))
    return Changes(map._cover, map._deck, map._gate_teams, *layers)


class PassabilityCache:
    """Keeps a map's passability up to date, region by region."""

    def __init__(self, map: Map) -> None:
        self.map = map
        passable, floor = np.zeros(map.shape, "u1"), np.zeros(map.shape, "f4")
        speed, gates = map.speed.store.live, map._gate_teams.values
        marked = np.zeros(region_shape(map.shape), "u1")
        self._passability = Passability(passable, floor, speed, gates, marked)
        self._changes = passability_changes(map)
        self._is_weighted = False

    def passability(self) -> Passability:
        """Return it, brought up to date."""
        if (changed := self._changes.take()) is not None:
            map = self.map
            self._passability = result = self._passability._replace(speed=map.speed.store.live)
            swimmable = np.array([bool(style and style.swimmable) for style in map._art._fluids])
            wall, nav, cover = map.wall.store.live, map.nav.store.live, map._cover.values
            _classify(map._surface.relief(), wall, nav, cover, swimmable, changed, result)
            self._is_weighted = bool((result.marked & WEIGHTED).any())
        return self._passability

    def is_weighted(self) -> bool:
        """Return whether any ground is faster or slower than usual."""
        if self.map.nav.store.version or self.map.speed.store.version:  # or there never was any
            self.passability()
        return self._is_weighted


@lean
def _classify(
    relief: Relief,
    wall: Array,
    nav: Array,
    cover: Array,
    swimmable: Mask,
    changed: Mask,
    passability: Passability,
) -> None:
    height, fluid, deck = relief[:3]
    for region_y, region_x in np.ndindex(changed.shape):
        if not changed[region_y, region_x]:
            continue
        weighted = gated = False
        for y in range(region_y * REGION, min((region_y + 1) * REGION, wall.shape[0])):
            for x in range(region_x * REGION, min((region_x + 1) * REGION, wall.shape[1])):
                floor, passable = height[y, x], WALKS | SWIMS | FLIES
                if deck[y, x] != NO_DECK:
                    floor = deck[y, x]
                elif is_wet(height, fluid, x, y):
                    floor = FLUID_LEVEL
                    passable = SWIMS | FLIES if swimmable[fluid[y, x]] else FLIES
                elif floor < PIT_LEVEL:
                    passable = FLIES
                elif nav[y, x] & _SWIM:
                    passable = SWIMS | FLIES
                if cover[y, x]:
                    passable = FLIES
                if wall[y, x] > 0 or nav[y, x] & _IMPASSABLE:
                    passable = 0
                if nav[y, x] & _SLOW:
                    passable, weighted = passable | SLOWS, True
                weighted |= passability.speed[y, x] != 1
                gated |= passability.gates[y, x] != 0
                passability.passable[y, x], passability.floor[y, x] = passable, floor
        passability.marked[region_y, region_x] = WEIGHTED * weighted | GATED * gated
