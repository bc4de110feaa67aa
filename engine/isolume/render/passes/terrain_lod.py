"""The ground's level of detail: many tiles' textures baked into one small picture."""

import numpy as np

from isolume.art.library import Art
from isolume.core.arrays import Array
from isolume.core.kernels import kernel
from isolume.render.gpu.pixels import packed, shrunk
from isolume.render.view import Box

MAX_DENSITY = 8
"""Texels along a tile in the most detailed baked texture."""


class GroundBaker:
    """Bakes the ground of a chunk into one texture, from small copies of its textures."""

    def __init__(self, art: Art) -> None:
        self._art = art
        self._thumbnails: dict[int, list[Array]] = {}
        """For each density: every texture at that many texels per tile, in its four rotations."""
        self._pools: dict[int, tuple[Array, Array, Array]] = {}

    def bake(self, ground: Array, rotation: Array, tiles: Box, level: int) -> Array:
        """Return [y, x, RGBA] for a box of tiles, at `MAX_DENSITY / 2**level` texels a tile."""
        density, merged = max(MAX_DENSITY >> level, 1), max((1 << level) // MAX_DENSITY, 1)
        texels = _bake(ground, rotation, tiles, density, *self._pool(density))
        pixels = texels.view(np.uint8).reshape(*texels.shape, 4)
        if merged > 1:
            pixels = shrunk(pixels, -(-texels.shape[1] // merged), -(-texels.shape[0] // merged))
        return pixels

    def _pool(self, density: int) -> tuple[Array, Array, Array]:
        thumbnails, textures = self._thumbnails.setdefault(density, []), self._art._textures
        if len(thumbnails) < len(textures):
            for texture in textures[len(thumbnails) :]:
                side = texture.span * density
                small = packed(shrunk(texture.pixels, side, side))
                thumbnails.append(np.array([np.rot90(small, -turns) for turns in range(4)]).ravel())
            starts = np.cumsum([0, *map(len, thumbnails)])
            spans = np.array([texture.span for texture in textures])
            self._pools[density] = np.concatenate(thumbnails), starts, spans
        return self._pools[density]


@kernel
def _bake(
    ground: Array,
    rotation: Array,
    tiles: Box,
    density: int,
    pool: Array,
    starts: Array,
    spans: Array,
) -> Array:
    left, top, right, bottom = tiles
    texels = np.empty(((bottom - top) * density, (right - left) * density), np.uint32)
    for y in range(top, bottom):
        for x in range(left, right):
            texture = max(ground[y, x], 0)
            span = spans[texture]
            side = span * density
            first = starts[texture] + rotation[y, x] * side * side
            first += (y % span * side + x % span) * density
            for v in range(density):
                for u in range(density):
                    texel = pool[first + v * side + u]
                    texels[(y - top) * density + v, (x - left) * density + u] = texel
    return texels
