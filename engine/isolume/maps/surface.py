"""The surface that things stand on, kept up to date with the layers that shape it."""

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.layer import Changes, Store, region_shape, with_neighbours
from isolume.maps.terrain import NO_DECK, Relief, measure_regions, surfaces


class Surface:
    """Ground, fluids, decks and walls as one shape. Only changed regions are measured again."""

    def __init__(self, height: Store, fluid: Store, wall: Store) -> None:
        self._height, self._fluid, self._wall = height, fluid, wall
        shape = height.values.shape
        self.deck = Store(np.full(shape, NO_DECK, np.float32))
        """The height of the deck over each tile, which scenery writes."""
        self.wall_lag = Store(np.zeros(shape, np.float32))
        """How much higher each wall is drawn than it is, while a flag moves it."""
        self._changes = Changes(height, fluid, wall, self.deck, self.wall_lag)
        self._height_range = 0.0, 0.0
        self._level = np.empty(region_shape(shape), np.float32)
        self._bounds = np.empty((*region_shape(shape), 2), np.float32)

    @property
    def version(self) -> int:
        """Rises whenever the ground, a deck or a wall changes shape."""
        return self._changes.version

    def relief(self) -> Relief:
        """Return the surface as kernels read it."""
        relief = Relief(self._height.live, self._fluid.live, self.deck.values, self._level)
        if (changed := self._changes.take()) is not None:
            regions = np.argwhere(with_neighbours(changed)).copy()
            measure_regions(relief, self._wall.live, self.wall_lag.values, regions, self._bounds)
            self._height_range = float(self._bounds.min()), float(self._bounds.max())
        return relief

    def height_at(self, places: Positions) -> Array:
        """Return the height at which something stands at each (x, y)."""
        return surfaces(self.relief(), places.reshape(-1, 2)).reshape(places.shape[:-1])[()]

    def height_range(self) -> tuple[float, float]:
        """Return the lowest and the highest of `region_bounds`."""
        self.relief()
        return self._height_range

    def region_bounds(self) -> Array:
        """Return [y, x, 2]: heights that no ground or wall of a region goes below or above."""
        self.relief()
        return self._bounds
