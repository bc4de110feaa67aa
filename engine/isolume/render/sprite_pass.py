"""Draws scenery and units.

Scenery's opaque texels go first and write depth. Its soft texels and all units are then blended
from back to front in one draw, tested against that depth.
"""

from collections.abc import Callable

import numpy as np

from isolume.jit import Array
from isolume.maps.map import Map
from isolume.maps.table import Table
from isolume.render.frame import Frame
from isolume.render.gallery import Gallery
from isolume.render.gpu import Device, Instances
from isolume.render.packing import (
    SPRITE,
    Lens,
    SceneryColumns,
    UnitColumns,
    back_to_front,
    pack_scenery,
    pack_units,
)


class Batch:
    """The rows of one table that are in view."""

    def __init__(self, device: Device, table: Table) -> None:
        self.table = table
        self.quads = self._scratch = np.empty(0, SPRITE)
        self.specks = Instances(device, points=True)
        self._key: object = None

    def refresh(self, key: object, pack: Callable[[Array], tuple[int, int]]) -> bool:
        """Pack again if the table or `key` changed. Returns whether there are new quads."""
        if self._key == (key, self.table.version) or not self.table.used:
            return False
        self._key = key, self.table.version
        if len(self._scratch) < self.table.used:
            self._scratch = np.empty(self.table.used * 3 // 2, SPRITE)
        before = len(self.quads)
        quads, specks = pack(self._scratch)
        self.quads = self._scratch[:quads]
        self.specks.upload(self._scratch[len(self._scratch) - specks :])
        return bool(quads or before)


class SpritePass:
    def __init__(self, device: Device, map: Map, units: Table, gallery: Gallery) -> None:
        self._map, self._gallery = map, gallery
        self._scenery, self._units = Batch(device, map.scenery.table), Batch(device, units)
        self._solid, self._blended = Instances(device), Instances(device)

    def draw(self, frame: Frame) -> None:
        self._refresh(frame)
        sampling = "ALIGNED" if self._gallery.aligned(frame.view.scale) else "FILTERED"
        frame.state(blend=False, write_depth=True)
        if self._solid.count:
            self._solid.draw(frame.program("sprite.glsl", "SOLID", sampling))
        for batch in self._scenery, self._units:
            if batch.specks.count:
                batch.specks.draw(frame.program("speck.glsl"))
        if self._blended.count:
            frame.state(blend=True, write_depth=False)
            self._blended.draw(frame.program("sprite.glsl", "BLENDED", sampling))

    def _refresh(self, frame: Frame) -> None:
        map, view, gallery = self._map, frame.view, self._gallery
        scenery, units, relief = self._scenery, self._units, map.relief()
        reach, heights = gallery.reach * view.scale, map.height_range()
        lens = Lens(
            view.matrix, view.window, view.origin, frame.epoch, reach, gallery.durations, heights
        )
        key = view.key, frame.epoch, map.relief_version
        front = map.projection.front()
        new_scenery = scenery.refresh(
            key,
            lambda out: pack_scenery(scenery.table.view(SceneryColumns), front, relief, lens, out),
        )
        new_units = units.refresh(
            key, lambda out: pack_units(units.table.view(UnitColumns), relief, lens, out)
        )
        if new_scenery:
            self._solid.upload(scenery.quads)
        if new_scenery or new_units:
            both = units.quads
            if len(scenery.quads):
                both = np.concatenate([scenery.quads, both])
            self._blended.upload(back_to_front(both, view.matrix) if len(both) else both)
