"""Times from a few far nodes, which give A* a much better estimate (ALT).

One is made only after searches have done a good share of the work that it takes. All are dropped
when the map changes. So a map that is seldom searched, or often edited, pays little for them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from isolume.core.arrays import Array, FloatGrid
from isolume.sim.navigation.a_star import LANDMARK_UNIT, LANDMARKS
from isolume.sim.navigation.grid import Grid

LARGEST_MAP = 1024**2
"""In nodes. Landmarks take 32 bytes for each."""
NO_LANDMARKS = np.zeros((0, LANDMARKS), np.int32)


class Landmarks:
    """The landmarks of one state of one grid."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.times = grid, NO_LANDMARKS
        """[node, landmark]: 1 more than the time, or 0. Each area has landmarks of its own."""
        self._debt = grid.mixed.size

    def earn(self, work: int, near: Array, times_from: Callable[..., FloatGrid]) -> None:
        """Count a search's work, and add a landmark in the area of `near` if it is paid for.

        `near` is (x, y, floor), and `times_from` takes the same.
        """
        nodes, shape = self.grid.mixed.size, self.grid.mixed.shape
        self._debt -= work
        if self._debt > 0:
            return
        if not len(self.times):
            self.times = np.zeros((nodes, LANDMARKS), np.int32)
        index = np.ravel_multi_index(tuple(near[::-1].astype(int)), shape, mode="clip")
        if self.times[index, -1]:
            return

        def times_at(index: Any) -> FloatGrid:
            return times_from(*map(int, np.unravel_index(index, shape)[::-1])).ravel()

        count, from_here = int(np.count_nonzero(self.times[index])), times_at(index)
        area = np.flatnonzero(from_here < np.inf)
        apart = self.times[area, :count].min(axis=1) if count else from_here[area]
        times = times_at(area[apart.argmax()])[area]
        self.times[area, count] = (times / LANDMARK_UNIT).clip(0, 1 << 30) + 1
        self._debt = len(area) // 2 + nodes // 32
