"""Times from a few far nodes, which give A* a much better estimate (ALT).

One is made only after searches have done a good share of the work that it takes. All are dropped
when the map changes. So a map that is seldom searched, or often edited, pays little for them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from isolume.core.arrays import Array, FloatGrid
from isolume.sim.navigation.a_star import LANDMARKS
from isolume.sim.navigation.grid import Grid

LARGEST_MAP = 1024**2
"""In nodes. Landmarks take 32 bytes for each."""
NO_LANDMARKS = np.zeros((0, LANDMARKS), np.uint16)
_LONGEST = np.iinfo(np.uint16).max - 1


class Landmarks:
    """The landmarks of one state of one grid."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.times = grid, NO_LANDMARKS
        """[node, landmark]: 1 more than the time, or 0. Each area has landmarks of its own."""
        self.unit = 0.0
        """The time that 1 stands for."""
        self._debt = grid.mixed.size
        self._area = np.zeros(0, np.int64)
        """The nodes of the area that got the last landmark, in order."""
        self._apart: Array = np.zeros(0)
        """The time from each of those to the nearest landmark."""

    def earn(self, work: int) -> bool:
        """Count a search's work, and return whether another landmark is paid for."""
        self._debt -= work
        return self._debt <= 0

    def add(self, near: Array, times_from: Callable[..., FloatGrid]) -> None:
        """Add a landmark to the area of `near`, as far as can be from those that it has.

        `near` is (x, y, floor), and `times_from` takes the same.
        """
        nodes, shape = self.grid.mixed.size, self.grid.mixed.shape
        index = np.ravel_multi_index(tuple(near[::-1].astype(int)), shape, mode="clip")
        if len(self.times) and self.times[index, -1]:
            self._debt = nodes // 4
            return

        def times_at(index: Any) -> FloatGrid:
            return times_from(*map(int, np.unravel_index(index, shape)[::-1])).ravel()

        if index not in self._area:
            from_here = times_at(index)
            self._area = np.flatnonzero(from_here < np.inf)
            if not len(self._area):
                return
            self._apart = from_here[self._area]
            if (needed := 2 * self._apart.max() / _LONGEST + 1e-9) > 1.5 * self.unit:
                self.times, self.unit = np.zeros((nodes, LANDMARKS), np.uint16), needed
            if count := np.count_nonzero(self.times[index]):
                self._apart = self.times[self._area, :count].min(axis=1) * self.unit
        area, count = self._area, np.count_nonzero(self.times[index])
        times = times_at(area[self._apart.argmax()])[area]
        self.times[area, count] = np.minimum(times / self.unit, _LONGEST) + 1
        self._apart = np.minimum(self._apart, times) if count else times
        self._debt = len(area) // 4 + nodes // 32
