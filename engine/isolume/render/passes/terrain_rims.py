"""The faces that close a hill or a wall where fog of war cuts through it.

What stands up and is unexplored is not drawn. The mesh has no face between two tiles of one
height, so without these the explored one would float, and show what is behind it.
"""

import numpy as np

from isolume.core.arrays import Array, Mask
from isolume.core.kernels import kernel, unsigned
from isolume.maps.map import Map
from isolume.maps.terrain import STEP, Relief, surface
from isolume.render.fog import FogOfWar
from isolume.render.gpu.device import Device, Instances
from isolume.render.passes.terrain_mesh import CLIFF, QUAD, SIDES
from isolume.render.view import View

MIN_HEIGHT = 0.05
"""Unexplored ground that is no higher than this is drawn, in black, as in terrain.glsl."""
OUTWARD = np.array(SIDES)[:, :2]


class FogRims:
    """A face for each side at which a raised, explored tile meets a raised, unexplored one."""

    def __init__(self, device: Device, map: Map) -> None:
        self._map, self.faces = map, Instances(device)
        self._walls, self._is_raised = np.zeros((0, 0), np.float32), np.zeros((0, 0), np.bool_)
        """[y, x], for each sample of the fog."""
        self._raised = np.zeros(0, np.int64)
        """The flat indices of the raised samples."""
        self._terrain_key: object = None
        self._fog_key: object = None

    def update(self, view: View, fog: FogOfWar, terrain_version: int) -> None:
        """Follow the fog and the terrain."""
        map, (left, top, right, bottom) = self._map, fog.box
        if self._terrain_key != (key := fog.hides_any and (fog.box, fog.stride, terrain_version)):
            self._terrain_key, self._fog_key = key, None
            tiles = np.s_[top : bottom * fog.hides_any : fog.stride, left : right : fog.stride]
            self._walls = map.wall.store.live[tiles] + map._wall_lag.values[tiles]
            self._is_raised = map.height.store.live[tiles] + self._walls > MIN_HEIGHT
            self._raised = np.flatnonzero(self._is_raised)
            self.faces.replace(np.zeros(0, QUAD))
        if len(self._raised) and self._fog_key != (fog.ground_version, view.turns):
            self._fog_key = fog.ground_version, view.turns
            (facing,) = (OUTWARD @ view.matrix[:2, 1] > 0).nonzero()
            samples, grid = (self._raised, self._is_raised, self._walls), (left, top, fog.stride)
            self.faces.replace(_faces(fog.levels[0], *samples, grid, facing, map._surface.relief()))


@kernel
def _faces(
    levels: Array,
    raised: Array,
    is_raised: Mask,
    walls: Array,
    grid: tuple[int, int, int],
    sides: Array,
    relief: Relief,
) -> Array:
    """Return the rims' faces on some sides. `grid` is the first sample's tile, and the stride."""
    (rows, columns), (left, top, stride), explored = is_raised.shape, grid, levels.reshape(-1)
    quads, count = np.empty(len(raised) * len(sides), QUAD), 0
    for sample in raised:
        if not explored[unsigned(2 * sample)]:
            continue
        j, i = sample // columns, sample % columns
        for side in sides:
            out_x, out_y, start_x, start_y, _, _ = SIDES[side]
            to_i, to_j = i + out_x, j + out_y
            is_inside = 0 <= to_i < columns and 0 <= to_j < rows
            if not is_inside or levels[to_j, to_i, 0] or not is_raised[to_j, to_i]:
                continue
            quad, x, y, count = quads[count], left + i * stride, top + j * stride, count + 1
            quad.area[0], quad.area[2] = x + start_x * stride, out_y * stride
            quad.area[1], quad.area[3] = y + start_y * stride, -out_x * stride
            quad.material[0], quad.material[1] = 0, CLIFF
            for end in range(2):
                across, down = start_x + end * out_y, start_y - end * out_x
                z = surface(relief, x + across * 0.998 + 0.001, y + down * 0.998 + 0.001, 0)
                z = min(z, relief.height[y, x] + STEP)  # and not that of a deck
                quad.heights[end], quad.heights[2 + end] = z + walls[j, i], -MIN_HEIGHT
            for corner in range(4):
                quad.slopes_x[corner] = quad.slopes_y[corner] = 0
    return quads[:count]
