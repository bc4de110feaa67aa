"""The surface that things stand on, kept up to date with the layers that shape it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.core.arrays import Array, Mask, Positions
from isolume.core.layer import (
    REGION,
    Changes,
    Layer,
    Store,
    Versions,
    region_shape,
    tiles_of,
    with_neighbours,
)
from isolume.maps.image_layer import ImageLayer
from isolume.maps.layers import NO_GROUND
from isolume.maps.terrain import NO_DECK, NO_TILES, Relief, floors_at, measure_regions, surfaces
from isolume.maps.upper_floors import place_tiles, shape_tiles


class FloorShape(NamedTuple):
    """What the surface needs of one floor."""

    ground: Store
    height: Store
    fluid: Store
    wall: Store
    deck: Store
    wall_lag: Store
    layers: dict[str, Layer]


class Surface:
    """Ground, fluids, decks, walls and floors as one shape. Only changes are measured again."""

    def __init__(self, shape: tuple[int, int], image_layers: list[ImageLayer]) -> None:
        self.floors: list[FloorShape] = []
        """Each floor adds itself."""
        self.dropped_floors = 0
        """How many floors undo has taken away."""
        self._image_layers, self._regions = image_layers, region_shape(shape)
        self._level = np.empty(self._regions, np.float32)
        self._bounds = np.empty((*self._regions, 2), np.float32)
        self._height_range = 0.0, 0.0
        self._layout: object = None
        self._earlier_versions = 0
        self._changes = self._edits = Changes()
        """All that shapes it, and all but the moving of walls that the rules ignore."""
        self._slots = np.zeros((1, *self._regions), "i4")
        self._tiles, self._slots_used = NO_TILES, 1
        self.presence = Versions(shape)
        """The regions in which the tiles of upper floors may have changed."""

    @property
    def version(self) -> int:
        """Rises whenever the ground, a deck, a wall or a floor changes shape."""
        return self._follow_layout().version + self._earlier_versions

    def _follow_layout(self) -> Changes:
        """Return the changes to all that shapes the surface. With a new floor, all has changed."""
        floors = self.floors
        images = [each for each in self._image_layers if each.floor] if len(floors) > 1 else []
        if self._layout != (len(floors), floors[-1].ground, images):
            self._layout = len(floors), floors[-1].ground, images
            self._earlier_versions += self._changes.version + 1
            stores = [store for floor in floors for store in floor[:5]][1:]
            self._edits = Changes(*stores, *(each.tile.store for each in images))
            self._changes = Changes(*self._edits._stores, *(floor.wall_lag for floor in floors))
            if len(floors) != len(self._slots):
                self._slots = np.zeros((len(floors), *self._regions), "i4")
                self._tiles, self._slots_used = NO_TILES, 1
        return self._changes

    def relief(self) -> Relief:
        """Return the surface as kernels read it."""
        if (changed := self._follow_layout().take()) is not None:
            ground, changed = self.floors[0], with_neighbours(changed)
            regions, walls = np.argwhere(changed).copy(), (ground.wall.live, ground.wall_lag.values)
            measure_regions(self._arrays(), *walls, regions, self._bounds)
            if len(self.floors) > 1:
                self._build_upper_floors(changed)
                shape_tiles(self._arrays(), regions)
            self._height_range = float(self._bounds.min()), float(self._bounds.max())
        return self._arrays()

    def _arrays(self) -> Relief:
        _, height, fluid, _, deck, _, _ = self.floors[0]
        return Relief(height.live, fluid.live, deck.values, self._level, self._slots, self._tiles)

    def _build_upper_floors(self, changed: Mask) -> None:
        for number, floor in enumerate(self.floors[1:], 1):
            images = [each.tile.store for each in self._image_layers if each.floor == number]
            written = sum(store.versions for store in (floor.ground, floor.deck, *images)) > 0
            for y, x in np.argwhere(changed & (written | (self._slots[number] > 0))).tolist():
                tiles = tiles_of(x, y)
                laid = floor.ground.read(tiles, live=True) != NO_GROUND
                for store in images:
                    laid |= store.values[tiles] != 0
                if not self._slots[number, y, x]:
                    if not (laid.any() or (floor.deck.read(tiles) != NO_DECK).any()):
                        continue
                    self._start_region(number, x, y)
                height, deck = floor.height.live, floor.deck.values
                place_tiles(self._arrays(), number, (x, y), laid, height, deck)
                tops = self._tiles["top"][self._slots[number, y, x], : len(laid), : laid.shape[1]]
                tops = tops + floor.wall.live[tiles] + floor.wall_lag.values[tiles]
                self._bounds[y, x, 1] = max(self._bounds[y, x, 1], tops.max() + 0.5)
        if (edited := self._edits.take()) is not None:
            self.presence.touch(with_neighbours(edited) & (self._slots[0] > 0))

    def _start_region(self, number: int, x: int, y: int) -> None:
        """Give a region of an upper floor, and the ground under it, a place in the pool."""
        floor = self.floors[number]
        for store in floor.deck, *(layer.store for layer in floor.layers.values()):
            store.fill_in((y, x))
        for each in 0, number:
            if not self._slots[each, y, x]:
                if self._slots_used == len(self._tiles):
                    empty = NO_TILES.repeat(self._slots_used, axis=0)
                    self._tiles = np.concatenate([self._tiles, empty])
                self._slots[each, y, x], self._slots_used = self._slots_used, self._slots_used + 1

    def used_regions(self, floor: int) -> Mask:
        """Return [y, x]: the regions in which a floor has, or once had, tiles."""
        return self.relief().slots[floor] > 0 if floor else np.ones(self._regions, np.bool_)

    def upper_tiles(self, field: str, floor: ArrayLike, y: ArrayLike, x: ArrayLike) -> Array:
        """Return one field of the `TILE` records at some whole (x, y). The arguments broadcast."""
        relief, (region_y, j), (region_x, i) = self.relief(), *map(_in_regions, (y, x))
        found: Array = relief.tiles[field][
            relief.slots[np.asarray(floor), region_y, region_x], j, i
        ]
        return found

    def has_tiles(self, floor: ArrayLike, y: ArrayLike, x: ArrayLike) -> Mask:
        """Return whether there is a tile at some whole (x, y). Floor 0 has one everywhere."""
        present: Mask = self.upper_tiles("present", floor, y, x) | np.equal(floor, 0)
        return present

    def height_at(self, places: Positions, floors: ArrayLike = 0) -> Array:
        """Return the height at which something stands at each (x, y), on one floor or its own."""
        heights = surfaces(self.relief(), places.reshape(-1, 2), np.ravel(floors).astype("u1"))
        return heights.reshape(places.shape[:-1])[()]

    def floors_after(self, starts: Positions, floors: Array, ends: Positions) -> Array:
        """Return the floors that short moves from (n, 2) places on some floors end on."""
        return floors_at(self.relief(), ends, self.height_at(starts, floors))

    def height_range(self) -> tuple[float, float]:
        """Return the lowest and the highest of `region_bounds`."""
        self.relief()
        return self._height_range

    def region_bounds(self) -> Array:
        """Return [y, x, 2]: heights that no ground, floor or wall of a region goes past."""
        self.relief()
        return self._bounds


def _in_regions(tiles: ArrayLike) -> tuple[Array, Array]:
    return np.divmod(tiles, REGION)
