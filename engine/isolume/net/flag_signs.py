"""The places on a map at which the state of a flag can be seen."""

from collections.abc import Iterator

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.layer import REGION
from isolume.maps.actions import Action
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.feature import Feature
from isolume.maps.map import Map
from isolume.sim.rules.triggers import Trigger, awaited_flag
from isolume.sim.visibility.memory.tiles import Footprints


class FlagSigns:
    """Where each flag shows: at its actions, lamps and effects, and at triggers that are used."""

    def __init__(self, map: Map) -> None:
        found = [sign for feature in map._features.values() for sign in _signs(map, feature)]
        signs = np.reshape(found, (-1, 8)).astype(float)
        self._places = Footprints.of_boxes(signs[:, :4], signs[:, 4])
        self._x, self._y, self._flag = signs[:, 5:].T.astype(np.int64)
        self.regions = self._places.regions(map.shape)
        """A [y, x] mask of the regions in which any flag shows."""

    def shown_by(self, seen: Mask) -> Array:
        """Return uint8 [y, x]: each region's bits of the flags that show on [floor, y, x] tiles."""
        bits = np.zeros(self.regions.shape, np.uint8)
        shown = self._places.on(seen).astype(np.int64) << self._flag
        np.bitwise_or.at(bits, (self._y, self._x), shown.astype(np.uint8))
        return bits


def _signs(map: Map, feature: Feature) -> Iterator[tuple[float, ...]]:
    """Yield a box of tiles, its floor, the (x, y) of a region and the flag that shows there."""
    left, top, right, bottom = feature.box
    if isinstance(feature, Action):  # each region's flag rules its own part
        for x, y in map._flags._under(feature.box):
            low = max(left, x * REGION), max(top, y * REGION)
            high = min(right, (x + 1) * REGION), min(bottom, (y + 1) * REGION)
            yield *low, *high, feature.floor, x, y, feature.flag
    elif isinstance(feature, Lamp | Effect) or (
        isinstance(feature, Trigger) and feature.on == "use"
    ):
        for flag in (each for each in (feature.flag, awaited_flag(feature)) if each is not None):
            for x, y in map._flags._under(feature.box):
                yield *feature.box, feature.floor, x, y, flag
