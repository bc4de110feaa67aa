"""One path at a time, for a game's own use."""

import sys

from isolume import checks
from isolume.jit import Array, lean
from isolume.sim.areas import NOWHERE, Labels, area_at
from isolume.sim.paths.footing import Survey
from isolume.sim.paths.grid import Grids, inset, node_at
from isolume.sim.paths.search import NO_ROOM, Scratch, find


class Finder:
    """A map's grids, and the scratch space that its searches share."""

    def __init__(self, survey: Survey) -> None:
        self.survey, self.grids = survey, Grids(survey)
        self.scratch = Scratch.create(survey.map.shape)

    def path(
        self, start: checks.Pair, goal: checks.Pair, gait: int, radius: float, smooth: bool
    ) -> Array | None:
        shift, grid = inset(gait), self.grids.grid(gait)
        x, y, to_x, to_y = (value - shift for value in (*start, *goal))
        if not _connected(self.grids.labels(gait), x, y, to_x, to_y):
            return None
        while True:
            count, _ = find(
                grid, self.scratch, x, y, to_x, to_y, radius - shift, smooth, sys.maxsize
            )
            if count != NO_ROOM:
                return self.scratch.points[count - 1 :: -1] + shift
            self.scratch = self.scratch.grown()


@lean
def _connected(labels: Labels, x: float, y: float, to_x: float, to_y: float) -> bool:
    area = area_at(labels, *node_at(labels.open, x, y))
    return area != NOWHERE and area == area_at(labels, *node_at(labels.open, to_x, to_y))
