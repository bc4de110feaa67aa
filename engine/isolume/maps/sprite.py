"""Descriptions of ready-drawn art: pictures, and the sprites that animate them."""

import hashlib
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.reading import FileCache, read_bytes

LARGEST_PICTURE = 32768
MOST_PIXELS = 1 << 28
"""In all the frames of a sprite, or all the art of a map."""
PIXEL_ART_COLORS = 64

Source = str | os.PathLike[str] | Array | Image.Image


def check_pixels(what: str, count: int) -> None:
    if count > MOST_PIXELS:
        raise Error(f"{what} take {count} pixels, past the limit of {MOST_PIXELS}")


@contextmanager
def opened(file: Path | io.BytesIO | Image.Image) -> Iterator[Image.Image]:
    """An image that is yet to be decoded. Whatever goes wrong inside is the file's fault."""
    try:
        data = io.BytesIO(read_bytes(file)) if isinstance(file, Path) else file
        with nullcontext(data) if isinstance(data, Image.Image) else Image.open(data) as image:
            checks.size("its width and height", image.size, LARGEST_PICTURE)
            yield image
    except Exception as error:  # Pillow's decoders raise a dozen kinds
        cause = getattr(error, "strerror", None) or error
        if isinstance(error, UnidentifiedImageError):
            cause = "it is damaged, or in no format that Pillow knows"
        name = file if isinstance(file, Path) else "in memory"
        raise Error(f"cannot read the image {name}: {cause}") from None


def to_rgba(image: Image.Image, turn: bool = True) -> Array:
    """uint8 (height, width, 4), from any mode. `turn` follows a photograph's orientation."""
    if turn and image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "RGBA":  # Pillow would copy it
        return np.asarray(image)
    if not image.mode.startswith(("I", "F")):
        return np.asarray((image.convert("LA") if image.mode == "La" else image).convert("RGBA"))
    # Pillow would clip deep greys at 255. Of these modes, only 16 bits say where white is.
    grey = np.nan_to_num(np.asarray(image)).clip(0)
    whites = {"I": (255, 65535), "F": (1, 255, 65535)}.get(image.mode, (65535,))
    white = next((each for each in whites if grey.max(initial=0) <= each), grey.max(initial=1))
    pixels = np.empty((*grey.shape, 4), np.uint8)
    pixels[..., :3] = np.rint(grey * np.float32(255 / white))[..., None]
    pixels[..., 3] = (grey != image.info.get("transparency", -1)) * np.uint8(255)
    return pixels


def read_pixels(source: Source) -> Array:
    """A read-only uint8 (height, width, 4) copy of an image file, Pillow image or array."""
    if isinstance(source, str | os.PathLike | Image.Image):
        with opened(source if isinstance(source, Image.Image) else Path(source)) as image:
            pixels = to_rgba(image)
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


def digest_of(*parts: Any) -> str:
    """Return a hash of pictures and plain values. Equal numbers hash alike, whatever their type."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(np.ascontiguousarray(part).data)
            part = part.shape
        text = msgspec.json.encode(part, enc_hook=lambda value: value.item())
        hashed.update(re.sub(rb"\.0(?=[],}]|$)", b"", text) + b";")
    return hashed.hexdigest()


def is_pixel_art(pixels: Array) -> bool:
    """Pixel art has few colours; painted art has many."""
    return Image.fromarray(pixels).getcolors(PIXEL_ART_COLORS) is not None


@dataclass(frozen=True)
class Animation:
    """Columns of a sprite's sheet, shown in turn. Without `loop`, the last one stays."""

    frames: Sequence[int]
    """Columns of the sheet, counted from 0."""
    fps: float = 10
    """Frames a second."""
    loop: bool = True
    """Whether it repeats."""
    # Not compared, so that a sprite still matches its copy in a file that lacks this field.
    holds: Sequence[int] = field(default=(), compare=False, repr=False, kw_only=True)
    """Set by `timed`: how many entries of `frames` each of its own frames fills."""

    def __post_init__(self) -> None:
        frames = checks.numbers("an animation's frames", self.frames)
        checks.integer("the number of frames", len(frames) if frames.ndim == 1 else 0, 1, 4096)
        checks.within("frames are counted from 0", frames, 0, LARGEST_PICTURE, whole=True)
        object.__setattr__(self, "fps", checks.number("fps", self.fps, 0.001, 1000))
        checks.boolean("loop", self.loop)
        object.__setattr__(self, "frames", tuple(map(int, frames)))
        holds = checks.numbers("an animation's holds", self.holds).ravel()
        checks.within("a frame is held for 1 step or more", holds, 1, len(frames), whole=True)
        if len(holds) and holds.sum() != len(frames):
            raise Error(f"an animation's holds add up to {holds.sum()}, not {len(frames)} frames")
        object.__setattr__(self, "holds", tuple(map(int, holds)))

    @staticmethod
    def timed(frames: Sequence[int], milliseconds: Sequence[int], loop: bool = True) -> "Animation":
        """Frames that each have a time of their own, as equal steps that repeat them."""
        columns = checks.numbers("an animation's frames", frames)
        checks.integer("the number of frames", len(columns) if columns.ndim == 1 else 0, 1, 4096)
        given = checks.numbers("milliseconds", milliseconds)
        checks.within("a frame lasts at most 1e9 milliseconds", given, -np.inf, 1e9)
        times = np.rint(np.maximum(checks.each("milliseconds", given, columns.shape), 1))
        times = times.astype(np.int64)
        step = max(int(np.gcd.reduce(times)), -(-int(times.sum()) // 1024))
        counts = np.maximum(np.rint(times / step), 1).astype(int)
        fps = counts.sum() * 1000 / times.sum()
        return Animation(np.repeat(columns, counts).tolist(), fps, loop, holds=counts.tolist())

    def frame_starts(self) -> list[float]:
        """Return the seconds at which each frame is first shown. One from `timed` counts once."""
        steps = accumulate(self.holds[:-1], initial=0) if self.holds else range(len(self.frames))
        return [step / self.fps for step in steps]

    @property
    def duration(self) -> float:
        """Seconds for one pass."""
        return len(self.frames) / self.fps


@dataclass(frozen=True, eq=False)
class Sprite:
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
    glow: Array | None = field(default=None, repr=False)
    """Shaped like `cells`: the light that it gives off."""
    glow_at_night: bool = False
    """Whether it glows only in the dark."""
    sway: float = 0
    """How far the wind bends it, from 0 to 1."""

    @cached_property
    def digest(self) -> str:
        """Text that is the same for two sprites just when all of their content is."""
        parts = {each.name: getattr(self, each.name) for each in fields(self)}
        parts["animations"] = [(k, x.frames, x.fps, x.loop) for k, x in self.animations.items()]
        return digest_of(*parts.values())

    @property
    def at_rest(self) -> str:
        """The name of the animation that it shows by default: "idle", or else its first."""
        return "idle" if "idle" in self.animations else next(iter(self.animations))

    def same_as(self, other: "Sprite") -> bool:
        return self is other or self.digest == other.digest

    def checked(self) -> "Sprite":
        """For one that comes from a world file."""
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
        return self

    @staticmethod
    def load(source: "Source | Sprite", **options: Any) -> "Sprite":
        """From a built-in name, a picture, an animated one, a folder of frames or a sheet's JSON.

        `options` say how it is laid out; see docs/art.md.
        """
        # Both make sprites, so they import this module.
        from isolume.maps import builtin
        from isolume.maps.sheets.load import load_sprite

        if not isinstance(source, Sprite) and not builtin.is_name(source):
            if isinstance(source, str | os.PathLike) and not options:
                return _FILES.get(Path(source), load_sprite)
            return load_sprite(source, **options)
        if options:
            raise Error(f"a finished sprite takes no options, got {', '.join(options)}")
        return source if isinstance(source, Sprite) else builtin.sprite(str(source))


_FILES = FileCache[Sprite](64 << 20, lambda sprite: sprite.cells.nbytes)
"""A path may be given for each unit that is spawned, and each shot."""
