"""Finds the regions of a map that a frame draws and lights."""

import numpy as np

from isolume.core.arrays import Array
from isolume.core.layer import region_shape
from isolume.maps.map import Map
from isolume.render.frame import Frame
from isolume.render.lighting.light_pass import LightPass
from isolume.render.view import Box, joined, regions_in, swept

TALLEST_CASTER = 32
"""The shadow of what is more tiles high than this may be cut short when it is out of view."""


class Culling:
    """The regions in view. They are found again only when the kept box or the terrain moves."""

    def __init__(self, map: Map, light: LightPass) -> None:
        self._map, self._light = map, light
        self._key: tuple[object, ...] = ()
        self._windows_key: object = None
        self.regions: Array = np.zeros((0, 2), np.int64)
        self.shadow_window: Box = (0, 0, 0, 0)
        """These two are as in `Frame`."""
        self.area: Box = (0, 0, 1, 1)
        """The box of regions that is lit."""

    def update(self, frame: Frame) -> None:
        """Cull for a frame, place the light under it, and tell the frame of both."""
        sun = frame.casts_shadows and frame.uniforms["sun"]
        settings = frame.art_extent, frame.quality, frame.pixel_ratio
        if self._key != (key := (sun, frame.view.key, self._map._surface.version, settings)):
            self._key = key
            self._cull(frame)
        frame.regions, frame.shadow_window = self.regions, self.shadow_window
        self._light.set_uniforms(frame)

    def _cull(self, frame: Frame) -> None:
        view, grid, (low, high) = frame.view, self._light.grid, frame.heights
        heights = high - low, frame.art_extent[1] / view.rise
        tallest = sum(min(each, TALLEST_CASTER) for each in heights) * frame.casts_shadows
        right, down = (-each * tallest for each in view.shadow_of_a_tile(frame.uniforms["sun"]))
        toward_sun = right, down - (high - low) * view.rise * (down < 0)
        window = swept(view.window, *toward_sun)
        # The sun often moves too little to change the windows, which grow in steps.
        key = self._key[1:], window, swept(grid.box, *toward_sun)
        if self._windows_key != key:
            self.shadow_window = window
            regions = self._find(frame, window)
            left, top, right, bottom = self.area
            in_view = self._map._surface.region_bounds()[top:bottom, left:right]
            grid.place(frame, (float(in_view.min()), float(in_view.max())))
            # The light scrolls into view from its rim, so it must be right there too.
            lit = swept(grid.box, *toward_sun)
            if (both := joined(window, lit)) != window:
                regions = self._find(frame, both)
            if regions.tobytes() != self.regions.tobytes():
                self.regions = regions
            self._windows_key = *key[:2], lit
        self._light.set_area(frame, self.area)

    def _find(self, frame: Frame, window: Box) -> Array:
        """Return the regions in a box of the plane, and set `area` around them."""
        surface = self._map._surface
        regions = regions_in(frame.view, window, surface.region_bounds(), frame.heights)
        if len(regions):
            # Add a region on each side, for tall things that stand outside the view.
            (rows, columns), (y, x) = region_shape(self._map.shape), regions.T
            self.area = (
                max(int(x.min()) - 1, 0),
                max(int(y[0]) - 1, 0),
                min(int(x.max()) + 2, columns),
                min(int(y[-1]) + 2, rows),
            )
        return regions
