"""The properties of each tile that lighting needs, uploaded by region as they come into view."""

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.kernels import kernel
from isolume.core.layer import REGION, Changes, region_shape, with_neighbours
from isolume.maps.map import Map
from isolume.maps.terrain import FLUID_LEVEL, Relief, is_wet, tile_of
from isolume.render.gpu.device import Device
from isolume.render.view import Box

GLOW_REACH = 5
"""Tiles over which the light of lava fades."""


class LightTiles:
    """Textures with a texel for each tile: its `properties`, and the `glow` of fluids on it."""

    def __init__(self, device: Device, map: Map) -> None:
        self._device, self._map = device, map
        layers = map.light, map.wall, map.height, map.fluid, map.occluder
        others = map._wall_lag, map._deck, map._opaque_cover, map._surface.presence
        self.changes = Changes(*(layer.store for layer in layers), *others)
        self.properties = device.texture(map.size)
        self.glow: moderngl.Texture | None = None
        self._stale = np.ones(region_shape(map.shape), np.bool_)
        self._ranges = np.zeros((*self._stale.shape, 3), np.uint8)
        """For each region: its least and greatest light setting, and its brightest glow."""
        self._area: Box = (0, 0, 0, 0)
        self.even, self.glowing = True, False
        """Whether all of the area has one setting, and whether a fluid lights any of it."""
        self.setting = 127
        """The lowest setting in the area, from 0 to 254."""

    @property
    def is_sunless(self) -> bool:
        """Whether all of the area is always in night or in day, so the hour does not show."""
        return self.even and self.setting in (0, 254) and len(self._map._floors) == 1

    def update(self, area: Box) -> None:
        """Upload the stale regions within a box of regions, and set `even` and `glowing` for it."""
        if (changed := self.changes.take()) is not None:
            self._stale |= with_neighbours(changed) if self.glow else changed
        elif area == self._area:
            return
        left, top, right, bottom = self._area = area
        if not self.glow and self._glow_colors()[self._fluids_in(area)].any():
            self.glow = self._device.texture(self._map.size)
            self._device.ctx.framebuffer(self.glow).clear()
            self._stale[:] = True
        for row in np.flatnonzero(self._stale[top:bottom, left:right].any(axis=1)).tolist():
            stale = self._stale[top + row, left:right]
            for first, end in (
                np.flatnonzero(np.diff(stale, prepend=False, append=False)).reshape(-1, 2).tolist()
            ):
                self._upload(top + row, left + first, left + end)
            stale[:] = False
        ranges = self._ranges[top:bottom, left:right]
        self.setting = int(ranges[..., 0].min())
        self.even = bool(self.setting == ranges[..., 1].max())
        self.glowing = bool(ranges[..., 2].any())

    def _glow_colors(self) -> Array:
        styles = self._map._art._fluids
        return np.array(
            [np.add(s.shallow, s.highlight) / 2 * s.glow if s else (0, 0, 0) for s in styles], "f4"
        )

    def _fluids_in(self, area: Box) -> Array:
        left, top, right, bottom = area
        rows, columns = np.nonzero(self._stale[top:bottom, left:right])
        if not (self._map.fluid.store.version and len(rows)):
            return np.zeros(0, np.uint8)
        tiles = np.s_[
            (top + rows.min()) * REGION : (top + rows.max() + 1) * REGION,
            (left + columns.min()) * REGION : (left + columns.max() + 1) * REGION,
        ]
        fluids: Array = self._map.fluid.store.live[tiles]
        return fluids[fluids > 0]

    def _upload(self, row: int, first: int, end: int) -> None:
        map, left, top = self._map, first * REGION, row * REGION
        box = left, top, min(end * REGION, map.size[0]), min(top + REGION, map.size[1])
        stops = map.occluder.store.live, map._opaque_cover.values
        walls = map.wall.store.live, map._wall_lag.values
        properties = _tile_properties(
            map._surface.relief(), map.light.store.live, *walls, stops[0], box
        )
        self._device.write(self.properties, properties, left, top)
        starts = np.arange(0, properties.shape[1], REGION)
        self._ranges[row, first:end, 0] = np.minimum.reduceat(
            properties[..., 0].min(axis=0), starts
        )
        self._ranges[row, first:end, 1] = np.maximum.reduceat(
            properties[..., 0].max(axis=0), starts
        )
        if self.glow:
            glow = _glow(map._surface.relief(), self._glow_colors(), *stops, box)
            self._device.write(self.glow, glow, left, top)
            self._ranges[row, first:end, 2] = np.maximum.reduceat(glow.max(axis=(0, 2)), starts)


@kernel
def _tile_properties(
    relief: Relief, light: Array, wall: Array, lag: Array, occluder: Array, box: Box
) -> Array:
    """Return uint8 [y, x, 4] for a box of tiles, as lib/light_map.glsl reads it.

    The channels are the light setting, the height of the top in two bytes, and a byte that is
    170 if it is opaque, plus 85 if a floor is above it.
    """
    left, top, right, bottom = box
    texels = np.empty((bottom - top, right - left, 4), np.uint8)
    for y in range(top, bottom):
        for x in range(left, right):
            ground = (
                FLUID_LEVEL if is_wet(relief.height, relief.fluid, x, y) else relief.height[y, x]
            )
            height = int((max(ground + wall[y, x] + lag[y, x], relief.deck[y, x]) + 256) * 128)
            j, i = y - top, x - left
            texels[j, i, 0], texels[j, i, 1] = light[y, x] * 127 + 127.5, height >> 8
            covered = False
            for floor in range(1, len(relief.slots)):
                covered |= tile_of(relief, x, y, floor).present
            texels[j, i, 2] = height & 255
            texels[j, i, 3] = 170 * (wall[y, x] > 0 or occluder[y, x]) + 85 * covered
    return texels


@kernel
def _glow(relief: Relief, colors: Array, occluder: Array, screen: Array, box: Box) -> Array:
    """Return uint8 [y, x, 4] of the light that glowing fluids cast along clear lines in a box."""
    left, top, right, bottom = box
    rows, columns = occluder.shape
    texels = np.zeros((bottom - top, right - left, 4), np.uint8)
    for y in range(max(top - GLOW_REACH, 0), min(bottom + GLOW_REACH, rows)):
        for x in range(max(left - GLOW_REACH, 0), min(right + GLOW_REACH, columns)):
            fluid = relief.fluid[y, x]
            if not (
                fluid
                and colors[fluid, 0] + colors[fluid, 1] + colors[fluid, 2]
                and relief.height[y, x] <= 0
            ):
                continue
            inland = 0 < x < columns - 1 and 0 < y < rows - 1
            for by_x, by_y in (1, 0), (0, 1), (-1, 0), (0, -1):
                inland = inland and relief.fluid[y + by_y, x + by_x] == fluid
            reach = 0 if inland else GLOW_REACH - 1
            for j in range(max(y - reach, top), min(y + reach + 1, bottom)):
                for i in range(max(x - reach, left), min(x + reach + 1, right)):
                    share = max(1 - ((i - x) ** 2 + (j - y) ** 2) ** 0.5 / GLOW_REACH, 0.0) ** 2
                    for step in range(1, 2 * reach):
                        at_x = round(x + (i - x) * step / (2 * reach))
                        at_y = round(y + (j - y) * step / (2 * reach))
                        if (occluder[at_y, at_x] or screen[at_y, at_x]) and (
                            at_x != i or at_y != j
                        ):
                            share = 0.0
                    share *= not occluder[j, i]
                    for channel in range(3):
                        lit = int(colors[fluid, channel] * share * 255)
                        texels[j - top, i - left, channel] = max(
                            texels[j - top, i - left, channel], lit
                        )
    return texels
