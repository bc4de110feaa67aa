"""The range of the terrain's heights around places, which bounds where their light can show."""

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.kernels import kernel
from isolume.core.layer import REGION
from isolume.maps.map import Map
from isolume.maps.terrain import Relief, bed, tile_of, tile_top

MAX_MEASURED = 400
"""For more places than this, `heights_around` gives the heights of the whole map."""


def heights_around(map: Map, places: Positions, radii: Array) -> Array:
    """Return (n, 2): the terrain's lowest and highest point within a radius of each place."""
    surface = map._surface
    if len(places) > MAX_MEASURED:
        return np.broadcast_to(surface.height_range(), (len(places), 2))
    walls = map.wall.store.live, map._wall_lag.values
    places, radii = np.ascontiguousarray(places), np.ascontiguousarray(radii, float)
    return _heights_around(surface.relief(), *walls, surface.region_bounds(), places, radii)


@kernel
def _heights_around(
    relief: Relief, wall: Array, lag: Array, bounds: Array, places: Positions, radii: Array
) -> Array:
    rows, columns = wall.shape
    found = np.zeros((len(places), 2))
    for index, radius in enumerate(radii):
        low, high, at_x, at_y = np.inf, -np.inf, places[index, 0], places[index, 1]
        for y in range(max(int(at_y - radius) - 1, 0), min(int(at_y + radius) + 2, rows)):
            for x in range(max(int(at_x - radius) - 1, 0), min(int(at_x + radius) + 2, columns)):
                lowest, highest = (
                    bounds[y // REGION, x // REGION, 0],
                    bounds[y // REGION, x // REGION, 1],
                )
                at_edge = not (0 < x < columns - 1 and 0 < y < rows - 1)
                is_covered = len(relief.slots) > 1 and tile_of(relief, x, y, 0).clearance < np.inf
                low = min(low, lowest if at_edge else bed(relief.height, relief.fluid, x, y))
                high = max(
                    high,
                    highest if is_covered else tile_top(relief, x, y, 0) + wall[y, x] + lag[y, x],
                )
        if low <= high:
            found[index, 0], found[index, 1] = low, high
    return found
