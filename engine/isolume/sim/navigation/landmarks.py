"""Times from a few far nodes, which give A* a much better estimate (ALT).

One is made only after searches have done a good share of the work that it takes. All are dropped
when the map changes. So a map that is seldom searched, or often edited, pays little for them.
"""

from collections.abc import Callable

import numpy as np

from isolume.core.arrays import Array, FloatGrid
from isolume.sim.navigation.a_star import LANDMARK_UNIT, LANDMARKS
from isolume.sim.navigation.grid import Grid

LARGEST_MAP = 1024**2
"""In tiles. Landmarks take 32 bytes for each."""
NO_LANDMARKS = np.zeros((0, LANDMARKS), np.int32)


class Landmarks:
    """The landmarks of one state of one grid."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.times = grid, NO_LANDMARKS
        """[node, landmark]: 1 more than the time, or 0. Each area has landmarks of its own."""
        self._debt = grid.links.size

    def earn(self, work: int, near: Array, times_from: Callable[[int, int], FloatGrid]) -> None:
        """Count a search's work, and add a landmark in the area of `near` if it is paid for."""
        nodes, width = self.grid.links.size, self.grid.links.shape[1]
        self._debt -= work
        if self._debt > 0:
            return
        if not len(self.times):
            self.times = np.zeros((nodes, LANDMARKS), np.int32)
        x, y = min(int(near[0]), width - 1), min(int(near[1]), nodes // width - 1)
        if self.times[y * width + x, -1]:
            return
        count = int(np.count_nonzero(self.times[y * width + x]))
        from_here = times_from(x, y).ravel()
        area = np.flatnonzero(from_here < np.inf)
        apart = self.times[area, :count].min(axis=1) if count else from_here[area]
        y, x = divmod(int(area[apart.argmax()]), width)
        self.times[area, count] = (times_from(x, y).ravel()[area] / LANDMARK_UNIT).clip(
            0, 1 << 30
        ) + 1
        self._debt = len(area) // 2 + nodes // 32
