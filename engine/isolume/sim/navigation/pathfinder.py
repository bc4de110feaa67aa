"""One path at a time, for a game's own use."""

import sys

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.kernels import lean
from isolume.sim.navigation.areas import NOWHERE, Labels, area_at
from isolume.sim.navigation.grid import Grids, inset, node_at
from isolume.sim.navigation.jump_point import NO_ROOM, Scratch, find
from isolume.sim.navigation.passability import PassabilityCache


class Pathfinder:
    """A map's grids, and the scratch space that its searches share."""

    def __init__(self, survey: PassabilityCache) -> None:
        self.survey, self.grids = survey, Grids(survey)
        self.scratch = Scratch.create(survey.map.shape)

    def path(
        self,
        start: checks.Pair,
        goal: checks.Pair,
        movement_class: int,
        radius: float,
        smooth: bool,
    ) -> Array | None:
        shift, grid = inset(movement_class), self.grids.grid(movement_class)
        x, y, to_x, to_y = (value - shift for value in (*start, *goal))
        if not _connected(self.grids.labels(movement_class), x, y, to_x, to_y):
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
