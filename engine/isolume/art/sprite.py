"""Sprites: ready-drawn art in several facings, with its animations."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from isolume.art import builtin
from isolume.art.animation import Animation
from isolume.art.artwork import Artwork, is_model_file
from isolume.art.images import LARGEST_PICTURE, Source, digest_of
from isolume.art.sheets.load import files_of, read_sprite, z_indices
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.reading import FileCache


@dataclass(frozen=True, eq=False)
class Sprite(Artwork):
    """Art that stands upright. `Sprite.load` makes one, and any world can use it."""

    cells: Array = field(repr=False)
    """uint8 [facing, frame, y, x, RGBA]. Facings go clockwise from the one that looks at us."""
    pivot: checks.Pair
    """The pixel of a frame that stands on the ground."""
    animations: Mapping[str, Animation]
    """Its animations, by name."""
    smooth: bool
    """Whether it is filtered when magnified."""
    tile_width: float | None = None
    """How wide a tile is in its pixels. With None, as wide as the map's."""
    team_color: bool = False
    """Whether magenta takes the team's colour."""
    footprint: checks.Pair = (0, 0)
    """The ground that it covers, in tiles."""
    height: float | None = None
    """How tall it is, in tiles."""
    deck: float | None = None
    """The height of a top that can be walked on, if it has one."""
    normals: Array | None = field(default=None, repr=False)
    """Shaped like `cells`. Red is right, green is up and blue is toward the viewer."""
    glow: Array | None = field(default_factory=lambda: None, repr=False)  # see __getattr__
    """Shaped like `cells`: the light that it gives off."""
    glow_at_night: bool = False
    """Whether it glows only in the dark."""
    sway: float = 0
    """How far the wind bends it, from 0 to 1."""
    z_index: tuple[int, ...] = (1,)
    """As gear: its order for each facing, or for all. Below 0 it is drawn behind the wearer."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Array | None:
            """Make a built-in sprite's `cells` or `glow`, which are large, only when asked for."""
            if name not in ("cells", "glow"):
                raise AttributeError(
                    f"'Sprite' object has no attribute {name!r}", name=name, obj=self
                )
            if (pixels := self._sheets.get(name)) is not None:
                (pixels := pixels[:]).flags.writeable = False
            return vars(self).setdefault(name, pixels)

    @property
    def _sheets(self) -> Mapping[str, Array | builtin.Sheet]:
        """Those of "cells", "glow" and "normals" that it has. Index each by [facing, frame]."""
        if name := vars(self).get("_built_in_name"):
            return builtin.sheets(name)
        parts = {"cells": self.cells, "glow": self.glow, "normals": self.normals}
        return {part: each for part, each in parts.items() if each is not None}

    @property
    def _shape(self) -> tuple[int, ...]:
        """The shape of `cells`."""
        return self._sheets["cells"].shape

    @cached_property
    def _digest(self) -> str:
        """A hash of its content, by which equal sprites are found."""
        parts = {name: getattr(self, name) for name in self.__dataclass_fields__}
        parts["animations"] = [(k, x.frames, x.fps, x.loop) for k, x in self.animations.items()]
        return digest_of(*list(parts.values()))

    @cached_property
    def _pixels_above_pivot(self) -> float:
        """How far the opaque part of its first frame reaches above the pivot."""
        rows = np.flatnonzero((self.cells[0, 0, :, :, 3] >= 128).any(axis=1))
        return float(self.pivot[1] - rows[0]) if len(rows) else 0.0

    @property
    def _glows(self) -> bool:
        return "glow" in self._sheets

    def _checked(self) -> "Sprite":
        """Validate a sprite that was read from a world file, and return it."""
        cells = checks.instance("a sprite's cells", self.cells, np.ndarray)
        for each in self.cells, self.normals, self.glow:
            if each is not None and (each.dtype, each.shape) != (
                np.dtype("u1"),
                (*cells.shape[:4], 4),
            ):
                raise Error("a sprite's pictures are not RGBA frames of one size")
        checks.size("a sprite's width and height", cells.shape[2:4], LARGEST_PICTURE)
        checks.integer("a sprite's facings", len(cells), 1, 64)
        checks.integer("a sprite's animations", len(self.animations), 1)
        for animation in self.animations.values():
            checks.integer("a frame", max(animation.frames), 0, cells.shape[1] - 1)
        checks.pair("a sprite's pivot", self.pivot, -1e5, 1e5)
        checks.pair("a sprite's footprint", self.footprint, 0, 250)
        for number in self.tile_width, self.height, self.deck, self.sway:
            checks.number("a sprite's size", number or 0, 0, 4096)
        z_indices(self.z_index, len(cells))
        return self

    @staticmethod
    def load(source: Source | Artwork, **options: Any) -> "Sprite":
        """Load a sprite from a built-in name, a picture, a folder of frames or a sheet's JSON.

        The picture may be animated. `options` say how it is laid out; see docs/art.md.
        """
        if is_model_file(source) or (
            isinstance(source, Artwork) and not isinstance(source, Sprite)
        ):
            raise Error("this needs a sprite's frames, which `renderer.bake` makes from a model")
        if not isinstance(source, Artwork) and not builtin.is_name(source):
            if isinstance(source, str | os.PathLike) and not options:
                return _FILES.get(Path(source))
            return Sprite(**read_sprite(source, **options))
        if options:
            raise Error(f"a finished sprite takes no options, got {', '.join(options)}")
        return source if isinstance(source, Sprite) else built_in_sprite(str(source))


_BUILT_IN: dict[str, Sprite] = {}
_FILES = FileCache[Sprite](
    lambda path: Sprite(**read_sprite(path)), files_of, 64 << 20, lambda sprite: sprite.cells.nbytes
)
"""Sprites by path. They are cached because a game may give a path for each spawn or shot."""


def built_in_sprite(name: str) -> Sprite:
    """Return one of the engine's own sprites. Its pictures are read when they are first drawn."""
    if name not in _BUILT_IN:
        fields = builtin.sprite_fields(name) | {"_digest": name, "_built_in_name": name}
        _BUILT_IN[name] = object.__new__(Sprite)
        vars(_BUILT_IN[name]).update(fields)
    return _BUILT_IN[name]


def built_in_name(sprite: Artwork) -> str | None:
    """Return the name of a built-in sprite, or None for any other."""
    return vars(sprite).get("_built_in_name")
