"""Draws image layers in Tiled's painting order, then the depth of what is off the ground."""

import math
from itertools import groupby, product

import numpy as np

from isolume.core.layer import regions_under
from isolume.maps.image_layer import ImageLayer
from isolume.maps.map import Map
from isolume.render.frame import VARIED_LIGHT, Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device, Instances, LruCache
from isolume.render.passes.image_tiles import FLAT, ON_CELL, ON_POINT, TileTable, gather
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
        self.has_upright = False
        self.animated, self.rates = np.zeros((0, 4)), np.zeros(0)
        """The box of each animated tile, at zoom 1, and the frame rates that those have."""
        self.frames: object = None


class ImagePass:
    """Draws image layers from cached pages, each rebuilt only when the cells under it change."""

    def __init__(self, device: Device, map: Map, assets: GpuAssets) -> None:
        self._device, self._map, self._assets = device, map, assets
        self._pages: dict[int, LruCache[Page]] = {}
        self._table: TileTable | None = None
        self._plane = View(map.projection, 0, 1.0, (0, 0, 0), (1, 1))
        self._runs: list[tuple[int, tuple[int, int], list[Page]]] = []
        self.key: list[object] = []
        """The floor and the shift of each run of layers. It is empty if no layer is shown."""

    def prepare(self, frame: Frame) -> None:
        """Bring the pages in view up to date, and mark what has changed in the kept picture."""
        if not (self._map.image_layers or self._runs):
            return
        shown = [layer for layer in self._map.image_layers if layer.visible]
        shown.sort(key=lambda layer: layer.floor)
        # Layers that move together share their pages.
        groups = groupby(shown, lambda layer: (layer.floor, _parallax_shift(layer, frame)))
        self._runs = [
            (floor, shift, self._pages_of(n, list(run), shift, frame))
            for n, ((floor, shift), run) in enumerate(groups)
        ]
        self.key = [run[:2] for run in self._runs]

    def draw(self, frame: Frame) -> None:
        """Draw each floor: the colour of its layers, and then their depth."""
        scale, (corner_x, corner_y) = frame.view.scale, frame.view.corner
        for floor, group in groupby(self._runs, lambda run: run[0]):
            runs = list(group) if floor <= frame.uniforms["top_floor"] else []
            for stage, (_, shift, pages) in product(("COLOR", "DEPTH"), runs):
                color, x, y = stage == "COLOR", shift[0] - corner_x, shift[1] - corner_y
                frame.state(blend=color, write_depth=not color, write_color=color, cull=False)
                for page in pages:
                    left, top, right, bottom = (round(side * scale) for side in page.box)
                    if page.instances[stage].count and frame.scissor(
                        (left + x, top + y, right + x, bottom + y)
                    ):
                        defines = [
                            stage,
                            *["UPRIGHT"]
                            * (color and page.has_upright and frame.mode == VARIED_LIGHT),
                        ]
                        program = frame.program(
                            "image.glsl", *defines, parallax_shift=shift, drawn_floor=floor
                        )
                        page.instances[stage].draw(program)
            frame.scissor(None)

    def _pages_of(
        self, run: int, layers: list[ImageLayer], shift: tuple[int, int], frame: Frame
    ) -> list[Page]:
        map, view, level = self._map, frame.view, round(-math.log2(frame.view.scale))
        window = np.subtract(view.kept_box, shift * 2) + np.array([-1, -1, 1, 1])
        left, top, right, bottom = window / (view.scale * PAGE * 2.0**level)
        keys = [
            (level, y, x)
            for y in range(math.floor(top), math.ceil(bottom))
            for x in range(math.floor(left), math.ceil(right))
        ]
        cache = self._pages.setdefault(run, LruCache(spare=128))
        pages = cache.take(keys, lambda key: Page(self._device, *key))
        if self._table is None or len(self._table.clip) != len(map._art._tiles):
            self._table = TileTable(map._art, self._assets.reach, map.projection.diamond)
        stores = [
            map.height.store,
            map.fluid.store,
            map._deck,
            map._surface.presence,
            map.floors[layers[0].floor].nav.store,
        ]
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
                differs = self._rebuild(page, layers, self._table)
                boxes = np.multiply([page.box] * differs, view.scale).reshape(-1, 4)
                frame.stale.mark(boxes + shift * 2 + (-1, -1, 1, 1))
            page.settings, page.versions = settings, versions
            if len(page.rates):
                # On both sides of a change of frame, since the shader rounds in its own way.
                frames = np.floor(frame.uniforms["time"] * page.rates + [[-0.02], [0.02]]).tobytes()
                if page.frames != frames:
                    page.frames = frames
                    frame.stale.mark(page.animated * view.scale + shift * 2 + (-2, -2, 2, 2))
        return pages

    def _rebuild(self, page: Page, layers: list[ImageLayer], table: TileTable) -> bool:
        """Gather a page's tiles, and return whether they are other than they were."""
        (left, top, right, bottom), slack = page.box, page.side / PAGE * 2  # scissors are rounded
        area = left - slack, top - slack, right + slack, bottom + slack
        found = [
            gather(self._map, layer, table, self._plane, area, PAGE / page.side) for layer in layers
        ]
        tiles = np.concatenate([records for records, _ in found])
        differs, stances = page.instances["COLOR"].replace(tiles), tiles["art"][:, 1]
        page.instances["DEPTH"].replace(tiles[stances != FLAT])
        page.has_upright = bool(np.isin(stances, (ON_CELL, ON_POINT)).any())
        rates = self._assets.frame_rates[tiles["art"][:, 0]]
        animated, page.rates = tiles[rates > 0], np.unique(rates[rates > 0])
        middles = animated["place"] @ self._plane.matrix[:, :2] + animated["center"]
        sides = abs(self._assets.reach[animated["art"][:, 0]]).reshape(-1, 2, 2).max(axis=1)
        halves = (sides[:, None] @ abs(animated["matrix"].reshape(-1, 2, 2)))[:, 0]
        page.animated = np.c_[middles - halves, middles + halves]
        searched = np.array([cells for _, cells in found])
        page.regions = regions_under(*searched[:, :2].min(axis=0), *searched[:, 2:].max(axis=0))
        return differs


def _parallax_shift(layer: ImageLayer, frame: Frame) -> tuple[int, int]:
    if layer.parallax == (1, 1) or frame.uniforms["flat_view"]:
        return 0, 0
    view = frame.view
    away = np.divide(view.size, 2) - view.project(np.array([*layer.parallax_center, 0]))[:2]
    return round(away[0] * (1 - layer.parallax[0])), round(away[1] * (1 - layer.parallax[1]))
