"""Point lights. One near an occluder gets a fan of rays, which is a 1D shadow map."""

import math
from dataclasses import replace
from functools import partial
from itertools import pairwise, starmap

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import in_threads, inlined, kernel, parts_of, unsigned
from isolume.maps.map import Map
from isolume.render.cells import Cells
from isolume.render.emitters import Emitters
from isolume.render.floor_tiles import FloorTiles
from isolume.render.frame import PICTURE_UNIT, SPARE_UNIT, Frame
from isolume.render.gpu.device import Device, Instances
from isolume.render.view import CELL, View

LAMP = np.dtype([("place", "f4", 4), ("color", "f4", 4), ("rays", "f4", 3), ("base", "f4", 2)])
MAX_RAYS = 256
FANS_IN_TEXTURE = 1024
FEW_OCCLUDERS = 16
"""With no more than this many tiles in reach, only the rays that point at them are cast."""
WALL_PENETRATION = 0.3
"""How many tiles a ray goes on into a wall, so that no dark line runs along its foot."""
LAMP_CEILING = 6
"""How many tiles above the ground lamps reach, as in lib/light.glsl."""
FLICKER_REACH = 0.6
"""The share of its radius within which the flicker of a lamp on the map shows."""
SQUARE = np.ones((1, 2))
CIRCLE = np.array([(1, 0.35), (0.94, 0.6), (0.8, 0.8), (0.6, 0.94), (0.35, 1)])
"""The half sizes of boxes that together cover a circle of radius 1."""
# The columns of `Lamps._shown`.
X, Y, RADIUS, Z, FLICKER, RED, GREEN, BLUE, HEIGHT, FLOOR, SEED = range(11)


class Lamps:
    """A set of lamps on the GPU. Rays are cast again only when a lamp or an occluder changes."""

    def __init__(self, device: Device, map: Map, floors: FloorTiles | None) -> None:
        self._device, self._map, self._floors = device, map, floors
        self._near_floors = np.zeros(0, np.bool_)
        self._unoccluded = Instances(device)
        self._occluded: list[tuple[Instances, moderngl.Texture]] = []
        self._rays_key: object = None
        self._origin = 0.0, 0.0
        self._is_occluded = np.zeros(0, np.bool_)
        self._pages = 0
        self._shown = np.zeros((0, SEED + 1))
        """A row for each lamp, with all that its light depends on but the map."""
        self._before = self._shown
        self._edited: Array | None = None
        self.count, self.flickers = 0, False

    def update(self, frame: Frame, lamps: Emitters, edited: Array | None) -> bool:
        """Upload the lamps in view, and return whether they are other than they were.

        Their `values` are those of `describe_lamp`. `edited` are boxes of tiles that have changed.
        """
        if not (self.count or len(lamps.places)):
            return False
        shown = (
            self._describe(lamps, frame.uniforms["hour"]) if len(lamps.places) else self._shown[:0]
        )
        old, origin = self._shown, frame.view.origin
        if edited is None and origin == self._origin and np.array_equal(shown, old):
            return False
        self._shown, self._origin = shown, origin
        self.count, self.flickers = len(shown), bool(shown[:, FLICKER].any())
        self._before, self._edited = old, edited
        if self._floors:
            self._near_floors = self._floors.are_near(shown[:, :2], shown[:, RADIUS])
        if len(shown):
            self._upload(lamps, shown)
        return True

    def changed_boxes(self, frame: Frame) -> Array:
        """Return the boxes of the plane in which the last `update` changed the lamps' light."""
        shown, changed = self._shown, _differing(self._before, self._shown)
        if self._edited is not None and len(self._edited):
            start, end = self._edited[:, :2].min(axis=0), self._edited[:, 2:].max(axis=0)
            places, radii = shown[:, :2], shown[:, RADIUS, None]
            near = ((places + radii > start) & (places - radii < end)).all(axis=1)
            changed = np.concatenate([changed, shown[near]])
        blur = frame.uniforms["light_blur"] + frame.view.tile_pixels
        boxes: Array = _boxes(frame.view, changed, 1) + np.multiply(blur, (-1, -1, 1, 1))
        return boxes

    def mark_whole(self, stale: Cells, view: View) -> None:
        """Mark all the light of the lamps that stand in marked cells, whose daylight dims them."""
        if not self.count:
            return
        cells = (self._shown[:, :2] @ view.matrix[:2, :2] - (stale.left, stale.top)) // CELL
        x, y = cells.astype(int).T
        inside = ((cells >= 0) & (cells < stale.marked.shape[::-1])).all(axis=1)
        stale.mark(_boxes(view, self._shown[inside][stale.marked[y[inside], x[inside]]], 1))

    def lit_boxes(self, view: View, of_flicker: bool, is_rough: bool) -> Array:
        """Return boxes of the plane that hold the lamps' light, or just their flicker."""
        lamps, share = self._shown, 0.93  # the rest is too faint to see
        if of_flicker:
            lamps, share = lamps.compress(lamps[:, FLICKER] > 0, axis=0), FLICKER_REACH - 0.05
        return _boxes(view, lamps, share, SQUARE if is_rough else CIRCLE)

    def reaches_floors(self, flickering: bool = False) -> bool:
        """Return whether any of the lamps, or of those that flicker, is near an upper floor."""
        near = self._near_floors
        return bool(near.any() and (not flickering or self._shown[near, FLICKER].any()))

    def _describe(self, lamps: Emitters, hour: float) -> Array:
        map, (places, values, strengths, seeds, floors) = self._map, lamps
        x, y = np.minimum(places, np.subtract(map.size, 1)).clip(0).astype(int).T
        # In daylight a flicker would not show, so it is not drawn.
        setting = map.light.store.live[y, x]
        darkness = min(max(abs(hour - 12) - 3.5, 0), 1) * (1 - abs(setting)) - setting.clip(max=0)
        if len(map._floors) > 1:
            indoors = np.isfinite(map._surface.upper_tiles("clearance", floors, y, x))
            darkness = np.where(indoors | (floors > 0), 1, darkness)
        shown = np.empty((len(places), SEED + 1))
        shown[:, :2], shown[:, RADIUS] = places, values[:, 3]
        shown[:, Z] = map._surface.height_at(places, floors)
        shown[:, FLICKER] = values[:, 5] * darkness
        shown[:, RED : BLUE + 1] = values[:, :3] * (values[:, 4] * strengths)[:, None]
        shown[:, HEIGHT], shown[:, FLOOR], shown[:, SEED] = values[:, 6], floors, seeds % 1024
        return shown

    def _upload(self, lamps: Emitters, shown: Array) -> None:
        radii, floors = np.ascontiguousarray(lamps.values[:, 3]), self._map._floors
        # Use enough rays that a wall one tile thick cannot fall between two of them.
        counts = np.minimum(np.ceil(radii) * 24, MAX_RAYS).astype(np.int64)
        versions = [(each.occluder.store.version, each._opaque_cover.version) for each in floors]
        key = lamps.places.tobytes(), radii.tobytes(), lamps.floors.tobytes(), versions
        if key != self._rays_key:
            self._rays_key = key
            self._cast_rays(lamps, radii, counts)
        records = np.empty(len(shown), LAMP)
        place, rays = records["place"], records["rays"]
        place[:, :2] = lamps.places - self._origin
        place[:, 2], place[:, 3] = shown[:, HEIGHT], radii
        records["color"] = shown.take((RED, GREEN, BLUE, FLICKER), axis=1)
        records["base"] = shown.take((Z, FLOOR), axis=1)
        rays[:, 0] = (self._is_occluded.cumsum() - 1) % FANS_IN_TEXTURE
        rays[:, 1], rays[:, 2] = counts, shown[:, SEED]
        self._unoccluded.replace(records.compress(~self._is_occluded))
        occluded = records.compress(self._is_occluded)
        for page, (instances, _) in enumerate(self._occluded[: self._pages]):
            instances.replace(occluded[page * FANS_IN_TEXTURE : (page + 1) * FANS_IN_TEXTURE])

    def _cast_rays(self, lamps: Emitters, radii: Array, counts: Array) -> None:
        """Cast each lamp's rays among the occluders of its floor. The lamps are in floor order."""
        parts = []
        starts = np.searchsorted(lamps.floors, range(len(self._map._floors) + 1)).tolist()
        for floor, own in zip(self._map._floors, starmap(slice, pairwise(starts)), strict=True):
            if own.start == own.stop:
                continue
            stops = floor.occluder.store.live, floor._opaque_cover.values
            cast = partial(_cast_part, stops, lamps.places[own], radii[own], counts[own])
            parts += in_threads(cast, parts_of(own.stop - own.start, each=10))
        self._is_occluded, fans = (np.concatenate(each) for each in zip(*parts, strict=True))
        self._pages = -(-len(fans) // FANS_IN_TEXTURE)
        while len(self._occluded) < self._pages:
            texture = self._device.texture((MAX_RAYS + 1, FANS_IN_TEXTURE), channels=2)
            self._occluded.append((Instances(self._device), texture))
        for page, (_, texture) in enumerate(self._occluded[: self._pages]):
            self._device.write(texture, fans[page * FANS_IN_TEXTURE : (page + 1) * FANS_IN_TEXTURE])

    def draw(self, frame: Frame, floor: int, *defines: str) -> None:
        """Draw the lamps into a floor's layer. The daylight must be bound to `PICTURE_UNIT`."""
        if not self.count:
            return
        if frame.has_floors and not self.reaches_floors(flickering="FLICKER" in defines):
            if floor:
                return
            frame = replace(frame, has_floors=False)  # whose shader takes a quarter of the time
        frame.blend(moderngl.ONE_MINUS_DST_COLOR, moderngl.ONE)  # so that they do not saturate
        uniforms = {"drawn_floor": floor, "shadowed_light": PICTURE_UNIT, "ray_lengths": SPARE_UNIT}
        if self._unoccluded.count:
            self._unoccluded.draw(frame.program("lamp.glsl", *defines, **uniforms))
        for instances, texture in self._occluded[: self._pages]:
            texture.use(SPARE_UNIT)
            instances.draw(frame.program("lamp.glsl", "OCCLUDED", *defines, **uniforms))


def _boxes(view: View, lamps: Array, share: float, shape: Array = SQUARE) -> Array:
    """Return the boxes of the plane, at height 0, within a share of each lamp's radius."""
    middles = lamps[:, :2] @ view.matrix[:2, :2]
    halves = np.outer(lamps[:, RADIUS] * share, np.hypot(*view.matrix[:2, :2])) * shape[:, None]
    return np.concatenate([middles - halves, middles + halves], axis=2).reshape(-1, 4)


def _differing(old: Array, new: Array) -> Array:
    """Return the rows that are in one array and not in the other, and perhaps a few more."""
    if len(old) == len(new):
        differs = (old != new).any(axis=1)
        return np.concatenate([old[differs], new[differs]])
    row = np.dtype((np.void, old.itemsize * old.shape[1]))
    return np.setxor1d(old.view(row), new.view(row)).view(old.dtype).reshape(-1, old.shape[1])


def _cast_part(
    stops: tuple[Array, Array], places: Array, radii: Array, counts: Array, part: slice
) -> tuple[Array, Array]:
    return _cast(*stops, places[part], radii[part], counts[part])


@kernel
def _cast(
    occluder: Array, screen: Array, places: Array, radii: Array, counts: Array
) -> tuple[Array, Array]:
    """Return a mask of the lamps with an occluder in reach, and a fan of rays for each of those.

    The fans are uint8 [lamp, ray, 2]: the length of a ray and of the next, in 255ths of the radius.
    """
    rows, columns = occluder.shape
    occluded = np.zeros(len(radii), np.bool_)
    fans = np.empty((len(radii), MAX_RAYS + 1, 2), np.uint8)
    count = 0
    is_stopped = np.empty(MAX_RAYS + 1, np.bool_)
    for lamp, radius in enumerate(radii):
        x, y, rays, found = places[lamp, 0], places[lamp, 1], counts[lamp], 0
        is_stopped[:] = False
        for j in range(max(int(y - radius), 0), min(int(y + radius) + 1, rows)):
            for i in range(
                unsigned(max(int(x - radius), 0)),
                unsigned(max(min(int(x + radius) + 1, columns), 0)),
            ):
                if occluder[unsigned(j), i] | (screen[unsigned(j), i] != 0):
                    found += 1
                    if found <= FEW_OCCLUDERS:
                        _mark_rays_at(is_stopped, rays, i + 0.5 - x, j + 0.5 - y)
        occluded[lamp] = found > 0
        if found:
            fans[count, : rays + 1] = 255
            for ray in range(rays + 1):
                if found > FEW_OCCLUDERS or is_stopped[ray % rays]:
                    turn = ray * 4 / rays
                    to_x = 1 - turn if turn <= 2 else turn - 3
                    to_y = (1 - abs(to_x)) * (1 if turn <= 2 else -1)
                    length = math.sqrt(to_x * to_x + to_y * to_y)
                    reach = _ray(occluder, screen, x, y, to_x / length, to_y / length, radius)
                    fans[count, ray, 0] = fans[count, max(ray - 1, 0), 1] = reach / radius * 255
            count += 1
    return occluded, fans[:count]


@inlined
def _mark_rays_at(marked: Array, rays: int, x: float, y: float) -> None:
    """Mark the rays that may meet the tile whose middle is at (x, y) from the lamp."""
    along = x / max(abs(x) + abs(y), 1e-9)
    middle = (1 - along if y >= 0 else 3 + along) * rays / 4
    # A ray's number grows by at most a quarter of `rays` for each radian.
    spread = math.asin(0.71 / math.hypot(x, y)) * rays / 4 if math.hypot(x, y) > 0.71 else rays / 2
    for ray in range(math.floor(middle - spread), math.ceil(middle + spread) + 1):
        marked[ray % rays] = True


@inlined
def _ray(
    occluder: Array, screen: Array, x: float, y: float, to_x: float, to_y: float, radius: float
) -> float:
    """Return how many tiles a ray travels before an occluder stops it, by a DDA grid traversal."""
    column, row, step_x, step_y = int(x), int(y), 1 if to_x > 0 else -1, 1 if to_y > 0 else -1
    each_x, each_y = 1 / max(abs(to_x), 1e-9), 1 / max(abs(to_y), 1e-9)
    next_x = (column + 1 - x if to_x > 0 else x - column) * each_x
    next_y = (row + 1 - y if to_y > 0 else y - row) * each_y
    while min(next_x, next_y) < radius:
        entered = min(next_x, next_y)
        if next_x < next_y:
            column, next_x = column + step_x, next_x + each_x
        else:
            row, next_y = row + step_y, next_y + each_y
        on_map = 0 <= column < occluder.shape[1] and 0 <= row < occluder.shape[0]
        if on_map and (occluder[row, column] or screen[row, column]):
            return min(entered + WALL_PENETRATION, next_x, next_y, radius)
    return radius
