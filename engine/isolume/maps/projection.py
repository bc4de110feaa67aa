"""The projection from the 3D world to the screen."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
from pyrr import matrix33

from isolume.core import checks
from isolume.core.arrays import Array


@dataclass(frozen=True)
class Projection:
    """The shape of a tile on screen, in pixels at zoom 1.

    Tiles are diamonds, with x running to the lower right and y to the lower left, or rectangles
    if `diamond` is false. A tile of height is drawn as long as a tile's edge.

    >>> (np.array([1, 0, 0]) @ Projection.THREE_FOUR_FIVE._matrix())[:2].tolist()
    [32.0, 24.0]
    """

    tile_width: float = 64
    """The width of a tile in pixels, from 1 to 4096."""
    tile_height: float = 32
    """The height of a tile in pixels, from 1 to 4096."""
    diamond: bool = True
    """Whether tiles are diamonds, and not rectangles."""

    TWO_TO_ONE: ClassVar["Projection"]
    """Diamonds of 64 by 32, the default."""
    TRUE_ISOMETRIC: ClassVar["Projection"]
    """Diamonds whose edges rise at 30 degrees."""
    THREE_FOUR_FIVE: ClassVar["Projection"]
    """Diamonds of 64 by 48."""
    TOP_DOWN: ClassVar["Projection"]
    """Squares of 64 by 64."""

    def __post_init__(self) -> None:
        checks.pair("a tile's size in pixels", (self.tile_width, self.tile_height), 1, 4096)
        checks.boolean("diamond", self.diamond)

    @property
    def _rise(self) -> float:
        """Pixels up the screen for each tile of height."""
        diagonal = math.hypot(self.tile_width, self.tile_height)
        return diagonal / 2 if self.diamond else self.tile_height

    @property
    def _tile_area(self) -> float:
        """The pixels that one tile covers."""
        return self.tile_width * self.tile_height / (2 if self.diamond else 1)

    @property
    def _shortest_step(self) -> float:
        """A lower limit on the pixels that a move of one tile covers, in any direction."""
        return min(self.tile_width, self.tile_height) / 2

    def _front(self, turns: int = 0) -> float:
        """Return the heading that looks at the viewer, in radians from +x toward +y."""
        return math.pi / (4 if self.diamond else 2) - turns * math.pi / 2

    def _matrix(self, turns: int = 0) -> Array:
        """Return the matrix from rows (x, y, z) to (right, down, near), after clockwise turns.

        `near` is how far down the screen the point's foot is. It grows along every ray toward
        the viewer, so it serves as depth, and anything upright has one depth from foot to top.
        """
        return _matrix(self, turns % 4)


@lru_cache(maxsize=64)
def _matrix(projection: Projection, turns: int) -> Array:
    # A diamond is a square turned by 45 degrees; undoing the √2 keeps whole pixels exact.
    turn = np.sign(matrix33.create_from_z_rotation(projection._front(turns) - math.pi / 2).round(6))
    share = 0.5 if projection.diamond else 1.0
    scale = matrix33.create_from_scale(
        [projection.tile_width * share, projection.tile_height * share, projection._rise]
    )
    lift = np.array([[1.0, 0, 0], [0, 1, 1], [0, -1, 0]])
    matrix: Array = matrix33.multiply(matrix33.multiply(turn, scale), lift)
    matrix.flags.writeable = False
    return matrix


Projection.TWO_TO_ONE = Projection(64, 32)
Projection.TRUE_ISOMETRIC = Projection(64, 64 / math.sqrt(3))
Projection.THREE_FOUR_FIVE = Projection(64, 48)
Projection.TOP_DOWN = Projection(64, 64, diamond=False)
