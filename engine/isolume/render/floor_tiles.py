"""The tiles of upper floors on the GPU, for lib/floors.glsl. They cost only the regions in use.

The texture is a list of pages, each of a region's 256 tiles. It starts with a directory, which has
the page of each (floor, y, x) region. A tile is its ground's height, its wall's top, its light
setting plus 4 times its kind, and its opacity. The kind is 1 if it is there, plus 2 if it is
opaque, plus 4 if a floor is above it.
"""

import numpy as np

from isolume.core.arrays import Array, Mask, distinct
from isolume.core.layer import REGION, Changes, tiles_of
from isolume.maps.map import Map
from isolume.render.gpu.device import Device, odd
from isolume.render.gpu.shaders import Uniforms
from isolume.render.view import Box

PAGES_IN_A_LINE = 16
TEXTURE_UNIT = 13
MAX_PAIRS = 100_000
"""`are_near` compares at most this many places with regions."""
NO_FLOOR = 1e3
"""A height that is above every floor."""


class FloorTiles:
    """Mirrors the map's pool of upper tiles, slot for slot."""

    def __init__(self, device: Device, map: Map) -> None:
        self._device, self._map = device, map
        upper = map._floors[1:]
        layers = (floor[name].store for floor in upper for name in ("light", "occluder"))
        self.changes = Changes(map._surface.presence, *layers, *(x._wall_lag for x in upper))
        self._pages = np.zeros((0, REGION, REGION, 4), np.float32)
        self._first_page = -(-map._surface.relief().slots.size // (4 * REGION**2))
        """The page of slot 0."""
        self._extents = np.zeros((0, 5), np.int64)
        """[slot]: the box of its tiles, and its floor, which is 0 if it has none."""
        self._lowest = np.zeros(0)
        """[slot]: the height of its lowest tile."""

    def update(self, opacity: Array, faded: Array) -> Uniforms:
        """Upload what has changed. `opacity` is [slot, y, x], and is new in the slots `faded`."""
        relief, first = self._map._surface.relief(), self._first_page
        changed, stale = self.changes.take(), (faded + first).tolist()
        if len(self._extents) < len(opacity):
            lines = odd(-(-(first + len(opacity)) // PAGES_IN_A_LINE))
            self._pages = np.zeros((lines * PAGES_IN_A_LINE, REGION, REGION, 4), np.float32)
            self._texture = self._device.texture((PAGES_IN_A_LINE * REGION**2, odd(lines)), "f4")
            self._extents = np.zeros((len(opacity), 5), np.int64)
            self._lowest = np.full(len(opacity), NO_FLOOR)
            changed, stale = np.ones(relief.level.shape, np.bool_), [*range(len(self._pages))]
        if changed is not None:
            directory = self._pages.reshape(-1)[: relief.slots.size]
            if (directory != relief.slots.ravel() + first).any():
                directory[:] = relief.slots.ravel() + first
                stale += range(first)
            for floor, y, x in np.argwhere((relief.slots[1:] > 0) & changed).tolist():
                stale.append(first + (slot := relief.slots[floor + 1, y, x]))
                self._fill(slot, relief.tiles[slot], floor + 1, x, y)
        if stale:
            self._pages[first : first + len(opacity), ..., 3] = opacity
            texels = self._pages.reshape(-1, PAGES_IN_A_LINE * REGION**2, 4)
            for line in {int(page) // PAGES_IN_A_LINE for page in stale}:
                self._device.write(self._texture, texels[line : line + 1], top=line)
        self.bind()
        return {
            "floor_tiles": TEXTURE_UNIT,
            "floor_regions": relief.slots.shape[::-1],
            "lowest_floor": float(self._lowest.min(initial=NO_FLOOR)),
        }

    def bind(self) -> None:
        """Put the texture on its unit."""
        self._texture.use(TEXTURE_UNIT)

    def _fill(self, slot: int, tiles: Array, number: int, x: int, y: int) -> None:
        floor, where = self._map._floors[number], tiles_of(x, y)
        wall = floor.wall.store.live[where] + floor._wall_lag.values[where]
        on_map = np.s_[: len(wall), : wall.shape[1]]
        tiles, page = tiles[on_map], self._pages[self._first_page + slot][on_map]
        relief = self._map._surface.relief()
        above = relief.tiles["present"][relief.slots[number + 1 :, y, x]]
        covered = above.sum(axis=0)[on_map] > 0
        kind = tiles["present"] * (
            1 + 2 * ((wall > 0) | floor.occluder.store.live[where]) + 4 * covered
        )
        page[..., 0], page[..., 1] = tiles["top"], tiles["top"] + wall
        page[..., 2] = floor.light.store.live[where] + 4 * kind
        rows, columns = np.nonzero(tiles["present"])
        self._extents[slot] = 0
        self._lowest[slot] = tiles["top"][rows, columns].min(initial=NO_FLOOR)
        if len(rows):
            box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            self._extents[slot] = *np.add(box, (x * REGION, y * REGION) * 2), number

    def are_near(self, places: Array, radii: Array, heights: Array | float = NO_FLOOR) -> Mask:
        """Return whether an upper tile may be within a radius of each of (n, 2) places.

        Only tiles that are no higher than their `heights` count.
        """
        reach, used = radii[:, None] + 1, self._extents[:, 4] > 0
        if len(self._extents) * len(places) > MAX_PAIRS:
            return np.ones(len(places), np.bool_)
        boxes = self._extents[used, None, :4]
        overlaps = (places + reach > boxes[..., :2]) & (places - reach < boxes[..., 2:])
        is_low = self._lowest[used, None] <= heights
        near: Mask = (overlaps[..., 0] & overlaps[..., 1] & is_low).any(axis=0)
        return near

    def extents(self, area: Box) -> dict[int, Array]:
        """Return the (n, 4) boxes of tiles that each upper floor has in a box of regions."""
        boxes, floors = self._extents[:, :4], self._extents[:, 4]
        corners = boxes[:, :2] // REGION
        inside = ((corners >= area[:2]) & (corners < area[2:])).all(axis=1) & (floors > 0)
        return {
            each: boxes[inside & (floors == each)] for each in distinct(floors[inside]).tolist()
        }
