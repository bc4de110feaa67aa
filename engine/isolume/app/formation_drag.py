"""The line that the player drags with the right button, to set a formation's width and facing."""

import math
from typing import NamedTuple

import numpy as np

from isolume.core.arrays import Array, Positions
from isolume.core.checks import Pair
from isolume.sim.navigation.formations import Shape, offsets_of, spacing_for

DRAG = 16
"""Points that the cursor must move before a click becomes a line."""


class Deployment(NamedTuple):
    """The arguments for `move_to` that a line gives, and the places that they lead to."""

    goal: Array
    formation: str
    facing: float
    width: float
    places: Positions


class FormationDrag(NamedTuple):
    """Where the button was pressed, on screen and on the map."""

    pixel: Pair
    start: Pair
    height: float = 0
    floor: int = 0

    def is_dragged(self, cursor: Pair, pixel_ratio: float) -> bool:
        """Return whether this is a line, and no longer a click."""
        return math.dist(self.pixel, cursor) > DRAG * pixel_ratio

    def deploy(self, end: Pair, formation: str, radii: Array, map_size: Pair) -> Deployment:
        """Put the front rank on the line. Dragged from left to right, it faces up the screen."""
        formation = "box" if formation == "crowd" else formation
        x, y = np.subtract(end, self.start)
        facing, width = math.atan2(y, x) - math.pi / 2, min(math.hypot(x, y), max(map_size))
        offsets = offsets_of(
            Shape.of(formation, len(radii), spacing_for(float(radii.max())), width)
        )
        cos, sin = math.cos(facing), math.sin(facing)
        middle = np.add(self.start, end) / 2 - offsets[0, 0] * np.array([cos, sin])
        goal = middle.clip(0, map_size)
        return Deployment(
            goal, formation, facing, width, goal + offsets @ [[cos, sin], [-sin, cos]]
        )
