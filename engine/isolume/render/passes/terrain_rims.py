"""The faces that close a hill or a wall where fog of war cuts through it.

What stands up and is unexplored is not drawn. The mesh has no face between two tiles of one
height, so without these the explored one would float, and show what is behind it.
"""

import numpy as np

from isolume.core.arrays import Array
from isolume.maps.map import Map
from isolume.maps.terrain import STEP
from isolume.render.fog import FogOfWar
from isolume.render.gpu.device import Device, Instances
from isolume.render.passes.terrain_mesh import CLIFF, QUAD, SIDES
from isolume.render.view import View

MIN_HEIGHT = 0.05
"""Unexplored ground that is no higher than this is drawn, in black, as in terrain.glsl."""
LIP = 0.02
"""A face rises this far past its top, which is cut off by pixels and not by samples."""
OUTWARD, STARTS = np.array(SIDES)[:, :2], np.array(SIDES)[:, 2:4]


class FogRims:
    """A face for each side at which a raised, explored tile meets a raised, unexplored one."""

    def __init__(self, device: Device, map: Map) -> None:
        self._map, self.faces = map, Instances(device)
        self._pairs = np.zeros((3, 0), np.int64)
        """The samples of the fog on both sides of each edge that may be a rim, and that side."""
        self._pairs_key: object = None
        self._fog_key: object = None
        self._rims = b""

    def update(self, view: View, fog: FogOfWar, terrain_version: int) -> None:
        """Follow the fog and the terrain."""
        if not fog.hides_any:
            self.faces.count, self._pairs_key = 0, None
            return
        if self._pairs_key != (key := (fog.box, fog.stride, view.turns, terrain_version)):
            self._pairs_key, self._pairs = key, self._raised_pairs(view, fog)
            self._fog_key, self._rims, self.faces.count = None, b"", 0
        if self._pairs.size and self._fog_key != fog.ground_version:
            self._fog_key = fog.ground_version
            own, other = fog.levels.take(2 * self._pairs[:2])
            is_rim = (own > 0) & (other == 0)
            if self._rims != is_rim.tobytes():
                self._rims = is_rim.tobytes()
                self.faces.upload(self._faces(fog, *self._pairs[::2, is_rim]))

    def _raised_pairs(self, view: View, fog: FogOfWar) -> Array:
        map, (left, top, right, bottom) = self._map, fog.box
        tiles = np.s_[top : bottom : fog.stride, left : right : fog.stride]
        tops = map.height.store.live[tiles] + map.wall.store.live[tiles]
        is_raised = np.pad(tops + map._wall_lag.values[tiles] > MIN_HEIGHT, 1)
        (rows, columns), pairs = tops.shape, []
        for side in np.flatnonzero(OUTWARD @ view.matrix[:2, 1] > 0):  # toward the viewer
            x, y = OUTWARD[side]
            beside = is_raised[1 + y :, 1 + x :][:rows, :columns]
            own = np.flatnonzero(is_raised[1:-1, 1:-1] & beside)
            pairs.append(np.array([own, own + y * columns + x, np.full(len(own), side)]))
        return np.hstack(pairs)

    def _faces(self, fog: FogOfWar, samples: Array, sides: Array) -> Array:
        map, stride = self._map, fog.stride
        tiles = np.array(np.divmod(samples, fog.levels.shape[2])[::-1]).T * stride + fog.box[:2]
        (x, y), along = tiles.T, OUTWARD[sides, ::-1] * (1, -1)
        ends = np.stack([STARTS[sides], STARTS[sides] + along], axis=1)
        ground = map._surface.height_at(tiles[:, None] + ends * 0.998 + 0.001)
        ground = np.minimum(ground, map.height.store.live[y, x, None] + STEP)  # and not on a deck
        faces = np.zeros(len(samples), QUAD)
        faces["area"] = np.hstack([tiles + STARTS[sides] * stride, along * stride])
        walls = map.wall.store.live[y, x] + map._wall_lag.values[y, x]
        faces["heights"][:, :2], faces["material"][:, 1] = ground + walls[:, None] + LIP, CLIFF
        return faces
