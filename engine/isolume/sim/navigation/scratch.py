"""The memory that searches work in, and the reasons why one may fail."""

from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, floor_zeros
from isolume.core.kernels import inlined

NO_PATH, NO_ROOM, OVER_BUDGET = -1, -2, -3
BUCKETS = 1024
SECTION = 3
"""The column of `Scratch.points` that holds a point's section."""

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
    """For A*: one for each node, in order. All are 0 between searches."""
    entries: Array
    buckets: Array
    points: Array
    """The path that was found, from the goal back to the start. Each point has an x, a y, a floor
    and a section, whose number changes at each ladder."""

    @staticmethod
    def create(shape: tuple[int, ...], room: int = 1 << 18) -> "Scratch":
        """Return scratch space for a grid of (floors, rows, columns), with queues of `room`."""
        heap, points = np.empty((room, 2)), np.empty((room, 4))
        visits, times = (floor_zeros(shape[0], shape[1:], each) for each in (_VISIT, "f8"))
        entries, buckets = np.empty(room, _ENTRY), np.empty(BUCKETS, "i4")
        return Scratch(visits, np.zeros(1, "i4"), heap, times.ravel(), entries, buckets, points)

    def grown(self) -> "Scratch":
        """Return a larger one, for a search that ended with `NO_ROOM`."""
        return Scratch.create(self.visits.shape, 4 * len(self.heap))


@inlined
def put_node(points: Array, index: int, x: int, y: int, floor: int, section: int) -> int:
    """Write the middle of a node into a path, and return the index after it."""
    points[index, 0], points[index, 1] = x + 0.5, y + 0.5
    points[index, 2], points[index, SECTION] = floor, section
    return index + 1
