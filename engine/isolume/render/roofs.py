"""Fades out the building over the hero, so that he can be seen."""

import numpy as np

from isolume.core.arrays import Array, Mask, Positions
from isolume.core.kernels import inlined, kernel
from isolume.core.layer import REGION
from isolume.maps.map import Map
from isolume.maps.terrain import STEP, Relief, tile_of
from isolume.render.extract import Extract
from isolume.render.frame import Frame

FADE_SECONDS = 0.3
OVERHEAD = 1.05
"""Tiles that are at most this far above the hero's stay, as do stairs that rise from them."""
SIDES = (1, 0), (0, 1), (-1, 0), (0, -1)
NO_SLOTS = np.zeros(0, np.int64)


class RoofFade:
    """The opacity of each upper tile. The building over the hero fades out, and others back in.

    If no time has passed since the last frame, as in an editor, changes show at once.
    """

    def __init__(self, map: Map) -> None:
        self._map = map
        self.opacity = np.ones((0, REGION, REGION), np.float32)
        """[slot, y, x], as in the map's pool of upper tiles."""
        self._hidden = np.zeros(self.opacity.shape, np.bool_)
        self._fading = NO_SLOTS
        self._key: object = None
        self._time = 0.0

    def update(self, frame: Frame, extract: Extract, hero: int | None) -> Array:
        """Fade for the hero in this row, mark what changes, and return the slots that do."""
        surface, relief = self._map._surface, self._map._surface.relief()
        now = extract.clock.time + extract.clock.fraction / extract.clock.tick_rate
        step, self._time = (now - self._time) / FADE_SECONDS if now > self._time else 1.0, now
        if more := len(relief.tiles) - len(self.opacity):
            self.opacity = np.concatenate([self.opacity, np.ones((more, REGION, REGION), "f4")])
        under = _under(extract, hero)
        if self._key != (under, surface.version):
            self._key = (under, surface.version)
            self._hidden = np.zeros(self.opacity.shape, np.bool_)
            if under:
                places = _mark_building(relief, *under, self._hidden)
                _show_stairs(relief, places, self._hidden)
            self._fading = np.flatnonzero((self.opacity != ~self._hidden).any(axis=(1, 2)))
        slots = self._fading
        if len(slots):
            old, target = self.opacity[slots], ~self._hidden[slots]
            self.opacity[slots] = new = np.clip(target, old - step, old + step)
            self._fading = slots[(new != target).any(axis=(1, 2))]
            _, y, x = np.nonzero(np.isin(relief.slots, slots))
            bounds = surface.region_bounds()[y, x].T
            frame.mark_with_art(frame.view.boxes_over(np.c_[x, y, x + 1, y + 1] * REGION, *bounds))
        return slots

    def is_shown(self, places: Positions, floors: Array) -> Mask:
        """Return whether the tile under each of (n, 2) places is at least half opaque."""
        x, y = np.clip(places, 0, np.subtract(self._map.size, 1)).astype(int).T
        slots = self._map._surface.relief().slots[floors, y // REGION, x // REGION]
        shown: Mask = (
            self.opacity.take(slots * REGION**2 + y % REGION * REGION + x % REGION, mode="clip")
            >= 0.5
        )
        return shown


def _under(extract: Extract, hero: int | None) -> tuple[int, int, float] | None:
    """Return the hero's tile, and the height over which tiles are overhead for him."""
    if hero is None:
        return None
    map, floor = extract.map, int(extract.units["floor"][hero])
    x, y = (
        np.clip(extract.units["position"][hero], 0, np.subtract(map.size, 1)).astype(int).tolist()
    )
    z = float(map._surface.height_at(np.array([x + 0.5, y + 0.5]), floor))
    return x, y, z + max(float(extract.units["altitude"][hero, 0]), 0) + OVERHEAD


@inlined
def _hide_column(relief: Relief, x: int, y: int, above: float, hidden: Mask) -> bool:
    """Hide the tiles at (x, y) that are over a height, and return whether any was not hidden."""
    found = False
    for floor in range(1, len(relief.slots)):
        slot, tile = relief.slots[floor, y // REGION, x // REGION], tile_of(relief, x, y, floor)
        if tile.present and tile.top > above and not hidden[slot, y % REGION, x % REGION]:
            hidden[slot, y % REGION, x % REGION] = found = True
    return found


@kernel
def _mark_building(relief: Relief, x: int, y: int, above: float, hidden: Mask) -> Array:
    """Flood-fill `hidden` from (x, y), over the tiles of any floor that are above a height.

    Returns the (n, 2) places that it filled, in that order.
    """
    rows, columns = relief.height.shape
    places, done = np.empty((hidden.size + 1, 2), np.int32), 0
    places[0, 0], places[0, 1] = x, y
    count = int(_hide_column(relief, x, y, above, hidden))
    while done < count:
        from_x, from_y, done = places[done, 0], places[done, 1], done + 1
        for by_x, by_y in SIDES:
            to_x, to_y = from_x + by_x, from_y + by_y
            on_map = 0 <= to_x < columns and 0 <= to_y < rows
            if on_map and _hide_column(relief, to_x, to_y, above, hidden):
                places[count, 0], places[count, 1] = to_x, to_y
                count += 1
    return places[:count]


@inlined
def _is_a_step_up(relief: Relief, x: int, y: int, floor: int, hidden: Mask) -> bool:
    """Return whether two steps lead straight up to a tile, and the nearer is not hidden."""
    rows, columns = relief.height.shape
    found = False
    for by_x, by_y in SIDES:
        i, j = x + by_x, y + by_y
        if 0 <= i + by_x < columns and 0 <= j + by_y < rows:
            near, far = tile_of(relief, i, j, floor), tile_of(relief, i + by_x, j + by_y, floor)
            rise = tile_of(relief, x, y, floor).top - near.top
            if near.present and far.present and 0.05 < rise <= STEP and far.top < near.top:
                slot = relief.slots[floor, j // REGION, i // REGION]
                found |= not hidden[slot, j % REGION, i % REGION]
    return found


@kernel
def _show_stairs(relief: Relief, places: Array, hidden: Mask) -> None:
    """Take stairs out of `hidden` up to their landing, so that one click leads up them.

    It does nothing if they pass over the first of `places`, which is the hero's.
    """
    left, grown = hidden.copy(), True
    while grown:
        grown = False
        for index, floor in np.ndindex(len(places), len(relief.slots)):
            x, y = int(places[index, 0]), int(places[index, 1])
            tile = relief.slots[floor, y // REGION, x // REGION], y % REGION, x % REGION
            if left[tile] and _is_a_step_up(relief, x, y, floor, left):
                if index == 0:
                    return
                left[tile], grown = False, True
    for tile in np.ndindex(hidden.shape):
        hidden[tile] = left[tile]
