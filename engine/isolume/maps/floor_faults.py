"""The mistakes in how a map's floors lie over one another."""

from collections.abc import Iterator

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.checks import Pair
from isolume.core.layer import REGION
from isolume.maps.floor import Floor
from isolume.maps.layers import NO_GROUND
from isolume.maps.map import Map
from isolume.maps.terrain import NO_DECK, STEP

ROUNDING = 1e-3


def floor_faults(map: Map) -> Iterator[tuple[Pair, int, str]]:
    """Yield the first place, the floor and the message of each kind of mistake, floor by floor."""
    for upper in map.floors[1:]:
        painted = upper._used | (upper.wall.store.versions > 0)
        regions = np.argwhere(painted) * REGION
        y, x = (regions[:, None] + np.indices((REGION, REGION)).reshape(2, -1).T).reshape(-1, 2).T
        y, x = (axis[(y < map.shape[0]) & (x < map.shape[1])] for axis in (y, x))
        present, top = _tiles(upper, y, x)
        laid = present | (upper.ground.store.read(live=True)[y, x] != NO_GROUND)
        faults = {
            f"floor {upper.number} has walls where it has no tiles": ~laid
            & (upper.wall.store.live[y, x] > 0)
        }
        for lower in map.floors[: upper.number]:
            is_under, lower_top = _tiles(lower, y, x)
            both, names = laid & is_under, (upper.number, lower.number)
            cuts = both & (top < lower_top - ROUNDING)
            faults["floor {} cuts through floor {}, and lies under it".format(*names)] = cuts
            pierced = both & ~cuts & (lower_top + lower.wall.store.live[y, x] > top + STEP)
            faults["floor {} is pierced by the walls of floor {}".format(*names)] = pierced & (
                upper.wall.store.live[y, x] == 0
            )
        for message, where in faults.items():
            if count := int(where.sum()):
                first = where.argmax()
                yield (
                    (x[first] + 0.5, y[first] + 0.5),
                    upper.number,
                    f"{message}, on {count} tile{'s' * (count > 1)}",
                )


def _tiles(floor: Floor, y: Array, x: Array) -> tuple[Mask, Array]:
    """Return whether a floor has some tiles, and their heights."""
    deck = floor._deck.read()[y, x]
    top = np.where(deck != NO_DECK, deck, floor.height.store.live[y, x])
    return floor._surface.has_tiles(floor.number, y, x), top
