"""Pictures as arrays of RGBA pixels, from files, Pillow images or arrays."""

import hashlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.reading import read_bytes

LARGEST_PICTURE = 32768
MAX_PIXELS = 1 << 28
"""The limit for all the frames of a sprite together, and for all the art of a map."""
PIXEL_ART_COLORS = 64
_TO_EXPORT = {
    **dict.fromkeys(
        (".ase", ".aseprite", ".atlas", ".plist", ".xml"), "export the sprite sheet with JSON data"
    ),
    **dict.fromkeys((".blend", ".dae", ".fbx", ".obj"), "export the model as glTF, in a .glb file"),
}
"""What to do with a file of art that the engine does not read."""

Source = str | os.PathLike[str] | Array | Image.Image


def check_pixels(what: str, count: int) -> None:
    """Raise if `count` is over `MAX_PIXELS`. `what` starts the message."""
    if count > MAX_PIXELS:
        raise Error(f"{what} take {count} pixels, past the limit of {MAX_PIXELS}")


@contextmanager
def opened(file: Path | io.BytesIO | Image.Image) -> Iterator[Image.Image]:
    """Yield an image that is not decoded yet, and report any error in the block as the file's."""
    try:
        data = io.BytesIO(read_bytes(file)) if isinstance(file, Path) else file
        with nullcontext(data) if isinstance(data, Image.Image) else Image.open(data) as image:
            checks.size("its width and height", image.size, LARGEST_PICTURE)
            yield image
    except Exception as error:  # Pillow's decoders raise a dozen kinds
        cause = getattr(error, "strerror", None) or error
        if isinstance(error, UnidentifiedImageError):
            cause = "it is damaged, or in no format that Pillow knows"
            cause = _TO_EXPORT.get(file.suffix.lower(), cause) if isinstance(file, Path) else cause
        name = file if isinstance(file, Path) else "in memory"
        raise Error(f"cannot read the image {name}: {cause}") from None


def to_rgba(image: Image.Image, turn: bool = True) -> Array:
    """Return uint8 (height, width, 4) from any mode. `turn` applies the EXIF orientation."""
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
    """Return a read-only uint8 (height, width, 4) copy of an image file, Pillow image or array."""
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
    """Guess whether a picture is pixel art, from how few colours it has."""
    return Image.fromarray(pixels).getcolors(PIXEL_ART_COLORS) is not None
