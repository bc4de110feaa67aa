"""Finds the parts of the kept picture that edits to the map have changed."""

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.layer import REGION, Changes
from isolume.maps.map import Map
from isolume.render.frame import Frame
from isolume.render.lighting.tiles import GLOW_REACH

PAINT = "ground", "rotation", "cliff", "wall_texture"
SHAPE = "height", "wall", "fluid", "occluder", "light"
"""The layers that change only their own tiles' colours, and those that change the light too."""


class MapEdits:
    """Watches the layers of every floor."""

    def __init__(self, map: Map) -> None:
        self._map, floors = map, map._floors
        self._paint = Changes(*(floor[name].store for floor in floors for name in PAINT))
        self._shape = Changes(
            *(floor[name].store for floor in floors for name in SHAPE),
            *(
                each
                for floor in floors
                for each in (floor._wall_lag, floor._deck, floor._opaque_cover)
            ),
            map._surface.presence,
        )
        self._bounds = map._surface.region_bounds().copy()
        """The heights of each region as it was last drawn."""

    def mark(self, frame: Frame) -> Array | None:
        """Mark what has been edited, and return the boxes of tiles whose light may have changed."""
        if (painted := self._paint.take()) is not None:
            tiles, low, high = self._around(painted, reach=1)
            frame.stale.mark(frame.view.boxes_over(tiles, low, high), (4,) * 4)
        if (shaped := self._shape.take()) is None:
            return None
        tiles, _, high = self._around(shaped, reach=GLOW_REACH)
        self._bounds = self._map._surface.region_bounds().copy()
        frame.mark_relit(tiles, high)
        return tiles

    def _around(self, regions: Mask, reach: int) -> tuple[Array, ...]:
        """Return the tiles within reach of the marked regions, and their heights."""
        y, x = np.nonzero(regions)
        margins = -reach, -reach, REGION + reach, REGION + reach
        tiles = np.array([x, y, x, y]).T * REGION + margins
        both = np.hstack([self._map._surface.region_bounds()[y, x], self._bounds[y, x]])
        return tiles, both.min(axis=1, initial=0), both.max(axis=1, initial=0)
