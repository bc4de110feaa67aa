"""The limits that the values of one map must keep: its size, and the lengths of its lists."""

from collections.abc import Callable, Sized

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array, Positions
from isolume.core.errors import Error


class Bounds:
    """A map's size, and the lists (of textures, clips, kinds) that columns and layers index."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        """(width, height) in tiles."""
        self.shape = size[1], size[0]
        """(height, width), which is the shape of a layer."""
        self.lists: dict[str, Callable[[], Sized]] = {}
        """A getter for each list, by the name in a `refers_to`. The list's owner adds it."""

    def places(self, name: str, points: ArrayLike) -> Positions:
        """Return a float64 copy of (..., 2) points, or raise unless all are on the map."""
        places = checks.points(name, points)
        width, height = self.size
        flat = places.reshape(-1, 2)
        if not flat.size or (flat.min() >= 0 and flat.max() <= min(width, height)):
            return places
        if flat.min() < 0 or flat[:, 0].max() > width or flat[:, 1].max() > height:
            x, y = flat[((flat < 0) | (flat > self.size)).any(axis=1)][0]
            raise Error(f"{name}: ({x:g}, {y:g}) is off the {width}x{height} map")
        return places

    def place(self, name: str, point: ArrayLike) -> checks.Pair:
        """Return one (x, y), or raise unless it is on the map."""
        x, y = checks.pair(name, point)
        if not (0 <= x <= self.size[0] and 0 <= y <= self.size[1]):
            self.places(name, point)
        return x, y

    def floors(self, name: str, floors: ArrayLike) -> Array:
        """Return floors as uint8, or raise unless the map has them all."""
        count = len(self.lists["floors"]())
        if type(floors) is int and 0 <= floors < count:
            return np.array(floors, np.uint8)
        given = checks.numbers(name, floors)
        checks.within(f"{name} is a whole number", given, -np.inf, np.inf, whole=True)
        if len(missing := given[(given < 0) | (given >= count)]):
            has = f"floors 0 to {count - 1}" if count > 1 else "only floor 0"
            raise Error(
                f"{name}: there is no floor {missing[0]:g}, as the map has {has}; "
                "map.add_floor() adds one"
            )
        return given.astype(np.uint8)

    def floor(self, name: str, floor: int) -> int:
        """Return the number of one floor, or raise unless the map has it."""
        return int(self.floors(name, checks.integer(name, floor)))

    def node_index(self, name: str, points: ArrayLike, floors: ArrayLike) -> tuple[Array, ...]:
        """Return an index [floor, y, x] of the tiles under points, on one floor or on their own."""
        y, x = self.tile_index(name, points)
        return checks.each("floor", self.floors("floor", floors), x.shape), y, x

    def tile_index(self, name: str, points: ArrayLike) -> tuple[Array, Array]:
        """Return an index [y, x] of the tiles under points, which must be on the map."""
        tiles = np.minimum(self.places(name, points).astype(np.int64), np.subtract(self.size, 1))
        return tiles[..., 1], tiles[..., 0]
