"""Point lights, and where they shine."""

import math
from typing import Any

import moderngl
import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import lean
from isolume.core.threads import SharedWork
from isolume.maps.map import Map
from isolume.maps.terrain import STEP
from isolume.render.cells import Cells
from isolume.render.emitters import NO_EMITTERS, Emitters
from isolume.render.floor_tiles import FloorTiles
from isolume.render.frame import PICTURE_UNIT, SPARE_UNIT, Frame
from isolume.render.gpu.device import Device, Instances
from isolume.render.lighting.lamp_rays import MAX_RAYS, Fans, start_casting
from isolume.render.view import CELL, View

LAMP = np.dtype([("place", "f4", 4), ("color", "f4", 4), ("rays", "f4", 3), ("base", "f4", 3)])
FANS_IN_TEXTURE = 1024
LAMP_CEILING = 6
"""How many tiles above the ground lamps reach, as in lib/light.glsl."""
FLICKER_REACH = 0.6
"""The share of its radius within which the flicker of a lamp on the map shows."""
SQUARE = np.ones((1, 2))
CIRCLE = np.array([(1, 0.35), (0.94, 0.6), (0.8, 0.8), (0.6, 0.94), (0.35, 1)])
"""The half sizes of boxes that together cover a circle of radius 1."""
# The columns of `Lamps._shown`, which are those of `LAMP`.
X, Y, HEIGHT, RADIUS, RED, GREEN, BLUE, FLICKER, FAN, RAYS, SEED, Z, FLOOR, IS_NEAR = range(14)
"""`IS_NEAR` is 1 if an upper floor is in reach, which takes a shader four times as slow."""


class Lamps:
    """A set of lamps on the GPU. Rays are cast again only when a lamp or an occluder changes."""

    def __init__(self, device: Device, map: Map, floors: FloorTiles | None) -> None:
        self._device, self._map, self._floors = device, map, floors
        self._unoccluded = Instances(device)
        self._occluded: list[tuple[Instances, moderngl.Texture]] = []
        self._rays_key: object = None
        self._casting: SharedWork[Any, Fans] | None = None
        self._origin, self._is_uploaded = (0.0, 0.0), True
        self._is_occluded = np.zeros(0, np.bool_)
        self._pages = 0
        self._shown = np.zeros((0, IS_NEAR + 1))
        """A row for each lamp, with all that its light depends on but the map."""
        self._before = self._shown
        self._given, self._night = NO_EMITTERS, 0.0
        self._edited: Array | None = None
        self.count, self.flickers = 0, False

    def update(self, frame: Frame, lamps: Emitters, edited: Array | None) -> bool:
        """Take the lamps in view, and return whether they are other than they were.

        Their `values` are those of `describe_lamp`. `edited` are boxes of tiles that have changed.
        Other threads may be casting their rays until `upload` is called.
        """
        if not (self.count or len(lamps.places)):
            return False
        origin, night = frame.view.origin, min(max(abs(frame.uniforms["hour"] - 12) - 3.5, 0), 1)
        is_same = edited is None and origin == self._origin
        if is_same and lamps is self._given and night == self._night:
            return False
        old, self._given, self._night = self._shown, lamps, night
        shown = self._describe(lamps) if len(lamps.places) else old[:0]
        if is_same and shown.tobytes() == old.tobytes():
            return False
        self._shown, self._origin = shown, origin
        self.count, self.flickers = len(shown), self.flickers and len(shown) > 0
        self._before, self._edited = old, edited
        self._is_uploaded = not len(shown)
        if len(shown):
            self._cast_rays()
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
        boxes: Array = _boxes(frame.view, changed, 1) + np.array([-blur, -blur, blur, blur])
        return boxes

    def mark_whole(self, stale: Cells, view: View) -> None:
        """Mark all the light of the lamps that stand in marked cells, whose daylight dims them."""
        if not self.count:
            return
        cells = (self._shown[:, :2] @ view.matrix[:2, :2] - (stale.left, stale.top)) // CELL
        x, y = cells.astype(int).T
        inside = ((cells >= 0) & (cells < stale.marked.shape[::-1])).all(axis=1)
        stale.mark(_boxes(view, self._shown[inside][stale.marked[y[inside], x[inside]]], 1))

    def mark_lit(self, feet: Cells, view: View, of_flicker: bool) -> None:
        """Mark the cells at height 0 that hold the lamps' light, or just their flicker."""
        lamps, share = self._shown, 0.93  # the rest is too faint to see
        if of_flicker:
            lamps, share = lamps.compress(lamps[:, FLICKER] > 0, axis=0), FLICKER_REACH - 0.05
        feet.mark(_boxes(view, lamps, share, CIRCLE))

    def reaches_floors(self, flickering: bool = False) -> bool:
        """Return whether any of the lamps, or of those that flicker, is near an upper floor."""
        if not self._floors:
            return False
        near = self._shown[:, IS_NEAR]
        return bool(np.count_nonzero(near * self._shown[:, FLICKER] if flickering else near))

    def _describe(self, lamps: Emitters) -> Array:
        places, floors = lamps.places, lamps.floors
        shown = np.empty((len(places), IS_NEAR + 1))
        heights = self._map._surface.height_at(places, floors)
        self.flickers = _fill(shown, lamps, heights, self._darkness(places, floors))
        if self._floors:  # no light reaches a floor from below
            tops = heights + shown[:, HEIGHT] + STEP
            shown[:, IS_NEAR] = self._floors.are_near(places, shown[:, RADIUS], tops)
        return shown

    def _darkness(self, places: Array, floors: Array) -> Array:
        """Return how dark it is at each lamp or at all, from 0 to 1. Daylight hides a flicker."""
        map, light = self._map, self._map.light.store
        if not light.version and (self._night == 1 or len(map._floors) == 1):
            return np.array([self._night], np.float32)
        x, y = np.minimum(np.maximum(places, 0), (map.size[0] - 1, map.size[1] - 1)).astype(int).T
        setting = light.live[y, x]
        darkness: Array = self._night * (1 - abs(setting)) - np.minimum(setting, 0)
        if len(map._floors) > 1:
            indoors = np.isfinite(map._surface.upper_tiles("clearance", floors, y, x))
            darkness[indoors | (floors > 0)] = 1
        return darkness.astype(np.float32)

    def _cast_rays(self) -> None:
        sources, floors = self._shown.take((X, Y, RADIUS, RAYS, FLOOR), axis=1), self._map._floors
        versions = [(each.occluder.store.version, each._opaque_cover.version) for each in floors]
        if self._rays_key != (key := (sources.tobytes(), versions)):
            self._rays_key, self._casting = key, start_casting(self._map, sources)

    def upload(self) -> None:
        """Put on the GPU what `update` has changed."""
        if self._is_uploaded:
            return
        if self._casting:
            self._upload_fans(self._casting.finish())
        self._casting, self._is_uploaded = None, True
        records, (x, y) = np.empty(self._shown.shape, np.float32), self._origin
        occluded = _pack(self._shown, self._is_occluded, float(x), float(y), records)
        lamps = records.view(LAMP)[:, 0]
        self._unoccluded.upload(lamps[occluded:])
        for page, (instances, _) in enumerate(self._occluded[: self._pages]):
            instances.upload(lamps[:occluded][page * FANS_IN_TEXTURE :][:FANS_IN_TEXTURE])

    def _upload_fans(self, parts: list[Fans]) -> None:
        joined = map(np.concatenate, zip(*parts, strict=True)) if len(parts) > 1 else parts[0]
        self._is_occluded, fans = joined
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
        frame.blend(moderngl.ONE_MINUS_DST_COLOR, moderngl.ONE)  # so that they do not saturate
        if not floor:
            self._draw(frame.on_ground(), floor, defines)
        if frame.has_floors and self.reaches_floors(flickering="FLICKER" in defines):
            self._draw(frame, floor, defines)

    def _draw(self, frame: Frame, floor: int, defines: tuple[str, ...]) -> None:
        """Draw the lamps that are near floors if the frame has floors, and otherwise the rest."""
        uniforms = {"drawn_floor": floor, "shadowed_light": PICTURE_UNIT, "ray_lengths": SPARE_UNIT}
        if self._unoccluded.count:
            self._unoccluded.draw(frame.program("lamp.glsl", *defines, **uniforms))
        for instances, texture in self._occluded[: self._pages]:
            texture.use(SPARE_UNIT)
            instances.draw(frame.program("lamp.glsl", "OCCLUDED", *defines, **uniforms))


@lean
def _fill(shown: Array, lamps: Emitters, heights: Array, darkness: Array) -> bool:
    """Write a row of `Lamps._shown` for each lamp, and return whether any flickers."""
    values, flickers = lamps.values, False
    for lamp in range(len(shown)):
        row, radius = shown[lamp], values[lamp, 3]
        row[X], row[Y], row[Z] = lamps.places[lamp, 0], lamps.places[lamp, 1], heights[lamp]
        row[HEIGHT], row[RADIUS], row[FLOOR] = values[lamp, 6], radius, lamps.floors[lamp]
        for channel in range(3):
            row[RED + channel] = values[lamp, channel] * (values[lamp, 4] * lamps.strengths[lamp])
        row[FLICKER] = values[lamp, 5] * darkness[min(lamp, len(darkness) - 1)]
        # Use enough rays that a wall one tile thick cannot fall between two of them.
        row[RAYS], row[SEED] = min(math.ceil(radius) * 24, MAX_RAYS), lamps.seeds[lamp] & 1023
        row[FAN] = row[IS_NEAR] = 0
        flickers |= row[FLICKER] != 0
    return flickers


@lean
def _pack(shown: Array, is_occluded: Mask, x: float, y: float, records: Array) -> int:
    """Write the lamps from an origin, first those that are occluded, and return how many are."""
    count = 0
    for lamp in range(len(shown)):
        record = records[count if is_occluded[lamp] else len(shown) - 1 - lamp + count]
        for column in range(IS_NEAR + 1):
            record[column] = shown[lamp, column]
        record[X], record[Y] = shown[lamp, X] - x, shown[lamp, Y] - y
        record[FAN], count = count % FANS_IN_TEXTURE, count + is_occluded[lamp]
    return count


def _boxes(view: View, lamps: Array, share: float, shape: Array = SQUARE) -> Array:
    """Return the boxes of the plane, at height 0, within a share of each lamp's radius."""
    middles = lamps[:, :2] @ view.matrix[:2, :2]
    halves = lamps[:, RADIUS, None] * (np.hypot(*view.matrix[:2, :2]) * share * shape[:, None])
    return np.concatenate([middles - halves, middles + halves], axis=2).reshape(-1, 4)


def _differing(old: Array, new: Array) -> Array:
    """Return the rows that are in one array and not in the other, and perhaps a few more."""
    if len(old) == len(new):
        differs = (old != new).any(axis=1)
        return np.concatenate([old[differs], new[differs]])
    if not len(old):
        return new
    row = np.dtype((np.void, old.itemsize * old.shape[1]))
    return np.setxor1d(old.view(row), new.view(row)).view(old.dtype).reshape(-1, old.shape[1])
