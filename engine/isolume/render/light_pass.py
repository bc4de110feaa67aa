"""Works out the light over the ground in view, into a small texture that all passes read."""

import moderngl
import numpy as np

from isolume.jit import Array
from isolume.maps.layer import REGION, Changes, region_shape
from isolume.maps.map import Map
from isolume.render.frame import EVEN_LIGHT, VARIED_LIGHT, Frame
from isolume.render.gpu import Device, Instances
from isolume.render.shaders import Uniforms
from isolume.render.view import Box

SIDE = 512
FINEST = 4
"""Texels along a tile, at most."""
LIGHT_UNIT, TILES_UNIT = 5, 6


class LightPass:
    def __init__(self, device: Device, map: Map) -> None:
        self._device, self._map = device, map
        self._changes = Changes(map.light.store, map.wall.store)
        self._tiles = device.texture(map.size)
        self._stale = np.ones(region_shape(map.shape), np.bool_)
        self._ranges = np.zeros((*self._stale.shape, 2), np.uint8)
        """Per region: its least and greatest setting."""
        self._light = device.texture((SIDE, SIDE))
        self._target = device.ctx.framebuffer(self._light)
        self._quad = Instances(device, np.zeros(1, [("unused", "f4")]))
        self._drawn: object = None
        self._area: Box = (0, 0, 0, 0)
        self._even = True

    def prepare(self, frame: Frame, area: Box, hour: float | None) -> None:
        """Light a box of regions, and set `frame` up to use it. With no hour, nothing is shaded."""
        changed = self._changes.take()
        if changed is not None or area != self._area:
            if changed is not None:
                self._stale |= changed
            self._area, self._drawn = area, None
            self._catch_up(area)
        even = self._even or hour is None
        left, top, right, bottom = (side * REGION for side in area)
        density = min(2.0 ** np.floor(np.log2(SIDE / max(right - left, bottom - top))), FINEST)
        size = (1, 1) if even else (int((right - left) * density), int((bottom - top) * density))
        if self._drawn != (hour, frame.shaders.version):
            self._drawn = hour, frame.shaders.version
            width, height = self._map.size
            tiles = left, top, min(right, width) - 1, min(bottom, height) - 1
            self._render(frame, {"area": tiles, "density": density, "hour": hour}, size)
        self._light.use(LIGHT_UNIT)
        x, y = frame.view.origin
        frame.mode = EVEN_LIGHT if even else VARIED_LIGHT
        frame.uniforms |= {
            "light_map": LIGHT_UNIT,
            "light_placement": (x - left, y - top, density / SIDE),
            "light_extent": (0.5 / SIDE, (size[0] - 0.5) / SIDE, (size[1] - 0.5) / SIDE),
        }

    def _render(self, frame: Frame, uniforms: Uniforms, size: tuple[int, int]) -> None:
        program = frame.shaders.program("light.glsl")
        program.set(frame.uniforms | uniforms | {"tiles": TILES_UNIT})
        self._tiles.use(TILES_UNIT)
        self._target.viewport = 0, 0, *size
        self._target.use()
        frame.ctx.enable_only(moderngl.NOTHING)
        self._quad.draw(program)

    def _catch_up(self, area: Box) -> None:
        left, top, right, bottom = area
        for row in np.flatnonzero(self._stale[top:bottom, left:right].any(axis=1)).tolist():
            stale = self._stale[top + row, left:right]
            for first, end in _runs(stale):
                self._upload(top + row, left + first, left + end)
            stale[:] = False
        ranges = self._ranges[top:bottom, left:right]
        self._even = bool(ranges.min() == ranges.max())

    def _upload(self, row: int, first: int, end: int) -> None:
        tiles = np.s_[row * REGION : (row + 1) * REGION, first * REGION : end * REGION]
        setting = np.rint(self._map.light.store.values[tiles] * 127 + 127).astype(np.uint8)
        texels = np.zeros((*setting.shape, 4), np.uint8)
        texels[..., 0] = setting
        texels[..., 1] = (self._map.wall.store.values[tiles] > 0) * 255
        self._device.write(self._tiles, texels, first * REGION, row * REGION)
        starts = np.arange(0, setting.shape[1], REGION)
        self._ranges[row, first:end, 0] = np.minimum.reduceat(setting.min(axis=0), starts)
        self._ranges[row, first:end, 1] = np.maximum.reduceat(setting.max(axis=0), starts)


def _runs(mask: Array) -> Array:
    """(first, end) of each stretch of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
