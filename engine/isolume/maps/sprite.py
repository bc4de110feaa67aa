"""Descriptions of ready-drawn art: pictures, and the sprites that animate them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array

LARGEST_PICTURE = 32768
PIXEL_ART_COLORS = 64

Source = str | os.PathLike[str] | Array | Image.Image


def read_pixels(source: Source) -> Array:
    """A read-only uint8 (height, width, 4) copy of an image file, Pillow image or array."""
    if isinstance(source, str | os.PathLike):
        try:
            with Image.open(source) as image:
                pixels = np.array(image.convert("RGBA"))
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            cause = getattr(error, "strerror", None) or error
            raise Error(f"cannot read the image {Path(source)}: {cause}") from None
    elif isinstance(source, Image.Image):
        pixels = np.array(source.convert("RGBA"))
    else:
        given = checks.numbers("an image", source)
        if given.ndim != 3 or given.shape[2] not in (3, 4) or given.dtype.kind not in "iu":
            raise Error(
                "an image is whole numbers of shape (height, width, 3 or 4), "
                f"got {given.dtype} of shape {given.shape}"
            )
        checks.within("an image's channels run from 0 to 255", given, 0, 255)
        pixels = np.full((*given.shape[:2], 4), 255, np.uint8)
        pixels[..., : given.shape[2]] = given
    checks.size("an image's width and height", pixels.shape[:2], LARGEST_PICTURE)
    pixels.flags.writeable = False
    return pixels


def is_pixel_art(pixels: Array) -> bool:
    """Pixel art has few colours; painted art has many."""
    return Image.fromarray(pixels).getcolors(PIXEL_ART_COLORS) is not None


@dataclass(frozen=True)
class Animation:
    """Columns of a sprite's sheet, shown in turn. Without `loop`, the last one stays."""

    frames: Sequence[int]
    fps: float = 10
    loop: bool = True

    def __post_init__(self) -> None:
        frames = checks.numbers("an animation's frames", self.frames)
        checks.integer("the number of frames", len(frames) if frames.ndim == 1 else 0, 1, 4096)
        checks.within("frames are counted from 0", frames, 0, LARGEST_PICTURE, whole=True)
        checks.number("fps", self.fps, 0.001, 1000)
        object.__setattr__(self, "frames", tuple(map(int, frames)))

    @staticmethod
    def timed(frames: Sequence[int], milliseconds: Sequence[int], loop: bool = True) -> "Animation":
        """Frames that each have a time of their own, as equal steps that repeat them."""
        times = np.maximum(milliseconds, 1)
        step = max(int(np.gcd.reduce(times)), -(-int(times.sum()) // 1024))
        counts = np.maximum(np.rint(times / step), 1).astype(int)
        return Animation(
            np.repeat(frames, counts).tolist(), counts.sum() * 1000 / times.sum(), loop
        )

    @property
    def duration(self) -> float:
        return len(self.frames) / self.fps


@dataclass(frozen=True, eq=False)
class Sprite:
    """Art that stands upright. `Art.sprite` makes one, and any world can use it."""

    cells: Array = field(repr=False)
    """uint8 [facing, frame, y, x, RGBA]."""
    pivot: checks.Pair
    animations: Mapping[str, Animation]
    smooth: bool
    tile_width: float | None = None
    team_color: bool = False
    footprint: checks.Pair = (0, 0)
    height: float | None = None
    deck: float | None = None
    normals: Array | None = field(default=None, repr=False)
    """Shaped like `cells`. Red is right, green is up and blue is toward the viewer."""
    glow: Array | None = field(default=None, repr=False)
    """Shaped like `cells`: the light that it gives off."""
    glow_at_night: bool = False
    sway: float = 0
    """How far the wind bends it, from 0 to 1."""


def cut_sprite(
    pixels: Array,
    *,
    frame_size: tuple[int, int] | None = None,
    facings: int = 1,
    animations: Mapping[str, Animation] | None = None,
    pivot: checks.Pair | None = None,
    smooth: bool | None = None,
    tile_width: float | None = None,
    team_color: bool = False,
    footprint: checks.Pair = (0, 0),
    height: float | None = None,
    deck: float | None = None,
    normals: Source | None = None,
    glow: Source | None = None,
    glow_at_night: bool = False,
    sway: float = 0,
) -> Sprite:
    """Cut a grid sheet, read row by row, into facings that each have the same frames."""
    sheet_height, sheet_width = pixels.shape[:2]
    facings = checks.integer("facings", facings, 1, 64)
    if frame_size is None:
        frame_size = sheet_width, max(sheet_height // facings, 1)
    wide, tall = checks.size("frame_size", frame_size, LARGEST_PICTURE)
    rows, columns = sheet_height // tall, sheet_width // wide
    if sheet_width % wide or sheet_height % tall or rows * columns % facings:
        raise Error(
            f"a {sheet_width}x{sheet_height} sheet does not divide into "
            f"{facings} facings of {wide}x{tall} frames"
        )

    def cut(sheet: Array) -> Array:
        if sheet.shape != pixels.shape:
            raise Error("normals and glow must be the size of the sheet")
        grid = sheet.reshape(rows, tall, columns, wide, 4).swapaxes(1, 2)
        return grid.reshape(facings, -1, tall, wide, 4)

    cells = cut(pixels)
    animations = dict(animations or {"idle": Animation(range(cells.shape[1]))})
    for name, animation in animations.items():
        last = max(checks.instance(f"animation {name!r}", animation, Animation).frames)
        if last >= cells.shape[1]:
            raise Error(f"animation {name!r} uses frame {last}, of only {cells.shape[1]} frames")
    return Sprite(
        cells,
        (wide // 2, tall) if pivot is None else checks.pair("pivot", pivot, -1e5, 1e5),
        animations,
        smooth=not is_pixel_art(pixels) if smooth is None else smooth,
        tile_width=_optional("tile_width", tile_width, 1, 4096),
        team_color=team_color,
        footprint=checks.pair("footprint", footprint, 0, 250),
        height=_optional("height", height, 0, 250),
        deck=_optional("deck", deck, 0, 250),
        normals=None if normals is None else cut(read_pixels(normals)),
        glow=None if glow is None else cut(read_pixels(glow)),
        glow_at_night=checks.instance("glow_at_night", glow_at_night, bool),
        sway=checks.number("sway", sway, 0, 1),
    )


def _optional(name: str, value: Any, low: float, high: float) -> float | None:
    return None if value is None else checks.number(name, value, low, high)
