"""The pictures of every world that a renderer draws, in one atlas that the renderer owns."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

import numpy as np

from isolume.art.library import Texture
from isolume.art.sprite import Sprite
from isolume.core.arrays import Array
from isolume.render.gpu import pixels
from isolume.render.gpu.atlas import SHELF_STEP, Atlas
from isolume.render.gpu.device import Device

HARD_EDGED = 0.75
"""Art with at least this share of opaque texels is assumed to meet its neighbours edge to edge."""
SMALL_LEVELS = 256
"""Roughly how many texels a picture's smallest mip levels take, with their gutters."""
SPARE_TEXELS = 4 << 20
"""Unused pictures are kept up to this size, or up to the size of those in use if that is more."""


class Picture(NamedTuple):
    """One frame or texture in the atlas."""

    box: tuple[int, int, int, int]
    """(left, top, width, height) of the part that is not transparent, in the source's pixels."""
    hard_from: float
    """The share of its height from which it is hard-edged down to the bottom. It may be over 1."""
    levels: Array
    """The rows that `Atlas.add` returned for it."""

    @property
    def texels(self) -> int:
        """About how much of the atlas it takes."""
        return (self.box[3] + SHELF_STEP) * (self.box[2] + 2) * 4 // 3 + SMALL_LEVELS

    def rows(self, pivot: tuple[float, float], scale: float, smooth: bool) -> Array:
        """Return its rows of the table in lib/art.glsl. `scale` is pixels for each texel."""
        left, top, width, height = self.box
        box = [side * scale for side in (left - pivot[0], top - pivot[1], width, height)]
        head = box, (1 / scale, not smooth, self.hard_from, 0)
        return np.concatenate([head, self.levels], dtype=np.float32)


class PictureAtlas:
    """An atlas keyed by content, so worlds share pictures, and a reloaded game uploads none.

    A picture lives as long as a scene that the renderer keeps has it. Once most of the atlas
    is unused it is emptied, and each scene adds its own pictures again.
    """

    def __init__(self, device: Device, in_use: Callable[[], set[str]]) -> None:
        """Make an empty atlas. `in_use` returns the digests of the art of every kept scene."""
        self._device, self._in_use, self._largest = device, in_use, (1, 1)
        self.generation = 0
        """Rises each time the atlas is emptied, which makes every earlier `Picture` invalid."""
        self.clear()

    def clear(self) -> None:
        """Start again with an empty atlas."""
        self.atlas = Atlas(self._device, self._largest)
        self._pictures: dict[Hashable, Picture] = {}
        self._texels: dict[str, int] = {}
        """How many texels each sprite or texture takes in the atlas, by digest."""
        self.generation += 1

    def fit(self, shapes: Iterable[tuple[int, ...]]) -> None:
        """Make the atlas's pages large enough for pictures of these (height, width)."""
        sizes = [self._largest, *((shape[1], shape[0]) for shape in shapes)]
        self._largest = max(size[0] for size in sizes), max(size[1] for size in sizes)
        if not self.atlas.can_hold(self._largest):
            self.clear()

    def collect(self) -> None:
        """Empty the atlas if most of it is unused. Call it when adding art, which stalls anyway."""
        used = sum(self._texels.get(digest, 0) for digest in self._in_use())
        if sum(self._texels.values()) - used > max(used, SPARE_TEXELS):
            self.clear()

    def texture(self, texture: Texture) -> Picture:
        """Return a texture of the ground or of walls, adding it if it is new."""
        if texture.digest not in self._pictures:
            solid = np.array(texture.pixels)
            solid[..., 3], (height, width) = 255, solid.shape[:2]
            levels = self.atlas.add(solid, pixels.WRAP)
            self._keep(texture.digest, texture.digest, Picture((0, 0, width, height), 0.0, levels))
        return self._pictures[texture.digest]

    def has_frame(self, sprite: Sprite, facing: int, number: int, part: str) -> bool:
        """Return whether a frame of a sprite that is no tile is in the atlas."""
        return (sprite._digest, facing, number, part, False) in self._pictures

    def frame(self, sprite: Sprite, facing: int, number: int, part: str, is_tile: bool) -> Picture:
        """Return one frame of a sprite's "cells", "glow" or "normals", adding it if it is new."""
        key = sprite._digest, facing, number, part, is_tile
        if key not in self._pictures:
            cell = sprite._sheets[part][facing, number]
            if part != "cells":  # a glow or normal map takes the alpha of its frame
                cell = np.array(cell)
                there = pixels.gives_light(cell) if part == "glow" else True
                cell[..., 3] = sprite._sheets["cells"][facing, number][..., 3] * there
            self._keep(key, sprite._digest, self.pack(cell, is_tile))
        return self._pictures[key]

    def pack(self, cell: Array, is_tile: bool) -> Picture:
        """Trim [y, x, RGBA] bytes, and put them in the atlas. The caller keeps the result."""
        cell = np.require(cell, requirements=["C", "W"])
        left, top, right, bottom = pixels.drawn_box(pixels.packed(cell))
        # Trimmed to even texels, so that the half-size level lines up with the screen's pixels.
        # A tile's gutter repeats its edge, so it keeps a clear margin wherever it had one.
        step, margin = (4, 1) if is_tile else (2, 0)
        left, top = (max((side - margin) // step * step, 0) for side in (left, top))
        right, bottom = (-(-(side + margin) // step) * step for side in (right, bottom))
        trimmed = pixels.premultiplied(cell[top:bottom, left:right])
        levels = self.atlas.add(trimmed, pixels.CLAMP if is_tile else pixels.CLEAR)
        box = left, top, trimmed.shape[1], trimmed.shape[0]
        return Picture(box, _hard_from(trimmed) if is_tile else 0.0, levels)

    def _keep(self, key: Hashable, digest: str, picture: Picture) -> None:
        self._pictures[key] = picture
        self._texels[digest] = self._texels.get(digest, 0) + picture.texels


def _hard_from(texels: Array) -> float:
    """Return where the hard-edged part of a tile starts, below any soft art that rises from it."""
    alpha = texels[::-1, :, 3]
    opaque, drawn = (np.count_nonzero(each, axis=1) for each in (alpha == 255, alpha))
    is_hard = opaque.cumsum() >= HARD_EDGED * drawn.cumsum()
    starts = np.flatnonzero(is_hard & (opaque > 0))
    return 0.0 if is_hard[-1] else 1 - (starts[-1] + 1) / len(alpha) if len(starts) else 2.0
