"""A picture that stretches in its middle, while its corners keep their size."""

import itertools
from dataclasses import KW_ONLY, dataclass

import numpy as np

from isolume.art.images import Source
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error

MAX_TILES = 128
"""The most repeats along each side. Beyond that they are stretched."""


@dataclass(frozen=True, eq=False)
class NineSlice:
    """A picture for a frame of any size. `Canvas.image` draws it, and a `Theme` skins widgets."""

    source: Source
    """A picture file, a Pillow image or an array."""
    border: int | tuple[int, int, int, int]
    """The pixels at each edge that do not stretch: one number, or (left, top, right, bottom)."""
    _: KW_ONLY
    scale: float = 1
    """The points that one of its pixels covers."""
    tile: bool = False
    """Whether the edges and the middle repeat, a whole number of times, instead of stretching."""

    def __post_init__(self) -> None:
        sides = checks.each("border", checks.numbers("border", self.border), (4,))
        checks.within("a border is a whole number of pixels", sides, 0, 4096, whole=True)
        object.__setattr__(self, "border", tuple(sides.astype(int).tolist()))
        checks.number("scale", self.scale, 0.01, 64)
        checks.truth("tile", self.tile)

    def _slices(self, size: tuple[int, int], edges: Array, ratio: float) -> Array:
        """Return a row for each quad: its box in pixels, then its box in the picture's texels.

        `size` is the picture's, and `edges` is the (left, top, right, bottom) to fill.
        """
        border = np.reshape(self.border, (2, 2))
        if (border.sum(axis=0) >= size).any():
            raise Error(f"a border of {self.border} leaves no middle in a picture of {size}")
        zoom = self.scale * ratio
        across, down = (self._cuts(size[n], border[:, n], edges[n::2], zoom) for n in range(2))
        pairs = np.array(list(itertools.product(across, down))).reshape(-1, 2, 4)
        return pairs.transpose(0, 2, 1).reshape(-1, 8)

    def _cuts(
        self, side: int, borders: Array, ends: Array, zoom: float
    ) -> list[tuple[float, float, int, int]]:
        """Cut one axis. Each piece has a start and a length in pixels, and then in texels."""
        (first, last), (start, end) = borders.tolist(), ends.tolist()
        middle, edge_zoom = side - first - last, min(zoom, (end - start) / max(first + last, 1))
        low, high = start + first * edge_zoom, end - last * edge_zoom
        count = min(max(round((high - low) / middle / zoom), 1), MAX_TILES) if self.tile else 1
        stops = np.floor(np.r_[start, np.linspace(low, high, count + 1), end] + 0.5)
        texels = [(0, first), *[(first, middle)] * count, (side - last, last)]
        pieces = zip(stops[:-1], np.diff(stops), texels, strict=True)
        return [(stop, length, *source) for stop, length, source in pieces if length and source[1]]
