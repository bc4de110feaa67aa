"""Draws image layers in Tiled's painting order, then the depth of their upright art."""

import math
from itertools import groupby

import numpy as np

from isolume.core.layer import regions_under
from isolume.maps.image_layer import ImageLayer
from isolume.maps.map import Map
from isolume.render.frame import Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device, Instances, LruCache
from isolume.render.passes.image_tiles import TileTable, gather
from isolume.render.view import View

PAGE = 512
"""The side of a page on screen, in pixels, give or take a factor of √2."""


class Page:
    """A square of the plane, with every tile that reaches into it.

    Wide art overlaps across any border between regions, so no order of regions paints as Tiled
    does. Pages are clipped to their squares, so their order does not matter.
    """

    def __init__(self, device: Device, level: int, y: int, x: int) -> None:
        self.side = side = PAGE * 2.0**level
        self.box = x * side, y * side, (x + 1) * side, (y + 1) * side
        self.instances = {"COLOR": Instances(device), "DEPTH": Instances(device)}
        self.settings: object = None
        self.versions: list[int] = []
        self.regions: tuple[slice, slice] = np.s_[:, :]


class ImagePass:
    """Draws image layers from cached pages, each rebuilt only when the cells under it change."""

    def __init__(self, device: Device, map: Map, assets: GpuAssets) -> None:
        self._device, self._map, self._assets = device, map, assets
        self._pages: dict[int, LruCache[Page]] = {}
        self._table: TileTable | None = None
        self._plane = View(map.projection, 0, 1.0, (0, 0, 0), (1, 1))

    def draw(self, frame: Frame) -> None:
        """Draw the colour of the visible layers, and then the depth of their upright tiles."""
        shown = [layer for layer in self._map.image_layers if layer.visible]
        if not shown:
            return
        # Layers that move together share their pages.
        groups = groupby(shown, lambda layer: _parallax_shift(layer, frame))
        runs = [
            (shift, self._pages_of(n, list(run), shift, frame.view))
            for n, (shift, run) in enumerate(groups)
        ]
        scale, (corner_x, corner_y) = frame.view.scale, frame.view.corner
        for stage in "COLOR", "DEPTH":
            color = stage == "COLOR"
            frame.state(blend=color, write_depth=not color, write_color=color, cull=False)
            for shift, pages in runs:
                x, y = shift[0] - corner_x, shift[1] - corner_y
                if pages := [page for page in pages if page.instances[stage].count]:
                    program = frame.program("image.glsl", stage)
                    program.set({"parallax_shift": shift})
                for page in pages:
                    left, top, right, bottom = (round(side * scale) for side in page.box)
                    frame.scissor((left + x, top + y, right + x, bottom + y))
                    page.instances[stage].draw(program)
        frame.scissor(None)

    def _pages_of(
        self, run: int, layers: list[ImageLayer], shift: tuple[int, int], view: View
    ) -> list[Page]:
        map, level = self._map, round(-math.log2(view.scale))
        window = np.subtract(view.window, shift * 2) + np.array([-1, -1, 1, 1])
        left, top, right, bottom = window / (view.scale * PAGE * 2.0**level)
        keys = [
            (level, y, x)
            for y in range(math.floor(top), math.ceil(bottom))
            for x in range(math.floor(left), math.ceil(right))
        ]
        cache = self._pages.setdefault(run, LruCache(spare=128))
        pages = cache.take(keys, lambda key: Page(self._device, *key))
        if self._table is None or len(self._table.clip) != len(map._art._tiles):
            self._table = TileTable(map._art, self._assets.reach)
        stores = [map.height.store, map.fluid.store, map._deck]
        stores += [layer.tile.store for layer in layers]
        versions = [store.version for store in stores]
        looks = [
            (x, x.offset, x.tint, x.opacity, x.upright, x.order, x._pieces.version) for x in layers
        ]
        settings = looks, map.image_layers[0], self._table.furthest, map._surface.height_range()
        for page in pages:
            if page.settings != settings or any(
                now != then and store.versions[page.regions].max(initial=0) > then
                for store, now, then in zip(stores, versions, page.versions, strict=True)
            ):
                self._rebuild(page, layers, self._table)
            page.settings, page.versions = settings, versions
        return pages

    def _rebuild(self, page: Page, layers: list[ImageLayer], table: TileTable) -> None:
        (left, top, right, bottom), slack = page.box, page.side / PAGE * 2  # scissors are rounded
        area = left - slack, top - slack, right + slack, bottom + slack
        found = [
            gather(self._map, layer, table, self._plane, area, PAGE / page.side) for layer in layers
        ]
        tiles = np.concatenate([records for records, _ in found])
        page.instances["COLOR"].replace(tiles)
        page.instances["DEPTH"].replace(tiles[tiles["art"][:, 1] != 0])
        searched = np.array([cells for _, cells in found])
        page.regions = regions_under(*searched[:, :2].min(axis=0), *searched[:, 2:].max(axis=0))


def _parallax_shift(layer: ImageLayer, frame: Frame) -> tuple[int, int]:
    if layer.parallax == (1, 1) or frame.uniforms["flat_view"]:
        return 0, 0
    view = frame.view
    away = np.divide(view.size, 2) - view.project(np.array([*layer.parallax_center, 0]))[:2]
    return round(away[0] * (1 - layer.parallax[0])), round(away[1] * (1 - layer.parallax[1]))
