"""The memory that searches work in, and the reasons why one may fail."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array

NO_PATH, NO_ROOM, OVER_BUDGET = -1, -2, -3
BUCKETS = 1024

_VISIT = np.dtype([("cost", "f8"), ("parent", "i4"), ("search", "i4")])
_ENTRY = np.dtype([("time", "f8"), ("node", "i4"), ("next", "i4")])


class Scratch(NamedTuple):
    """What all of a map's searches share. The system commits only the pages that they touch."""

    visits: Array
    """For jump point search. It is never cleared: a visit counts if it has the search's number."""
    searches: Array
    """That number, alone in an array. A node that has been expanded holds it negated."""
    heap: Array
    times: Array
    """For A*: one for each node, row by row. All are 0 between searches."""
    entries: Array
    buckets: Array
    points: Array
    """The path that was found, from the goal back to the start."""

    @staticmethod
    def create(shape: tuple[int, int], room: int = 1 << 18) -> "Scratch":
        """Return scratch space for a map, whose queues hold `room` entries."""
        heap, points = np.empty((2, room, 2))
        visits, times = np.zeros(shape, _VISIT), np.zeros(shape[0] * shape[1])
        entries, buckets = np.empty(room, _ENTRY), np.empty(BUCKETS, "i4")
        return Scratch(visits, np.zeros(1, "i4"), heap, times, entries, buckets, points)

    def grown(self) -> "Scratch":
        """Return a larger one, for a search that ended with `NO_ROOM`."""
        rows, columns = self.visits.shape
        return Scratch.create((rows, columns), 4 * len(self.heap))
