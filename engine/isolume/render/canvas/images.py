"""Images as quads. Each is kept in the canvas's atlas at about the size that it is shown."""

import hashlib
import itertools
import math
import os
from collections import OrderedDict, defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.art import builtin
from isolume.art.images import Source, is_pixel_art, read_pixels
from isolume.art.sprite import Sprite
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.cache import Cache
from isolume.core.errors import Error
from isolume.render.canvas import quads
from isolume.render.canvas.icon import Icon, IconFrame
from isolume.render.canvas.quads import QUAD, Color
from isolume.render.canvas.sheet import SHELF_STEP, CanvasAtlas, Texels
from isolume.render.gpu.pixels import premultiplied, shrunk

ImageSource = Source | Sprite | Icon
SPARE_BATCHES = 4
"""An image that this many batches did not use gives its room to a new one of the same size."""


class Picture(NamedTuple):
    """An image that is ready to go into the atlas. `number` identifies its content."""

    number: int
    pixels: Array
    """Premultiplied [y, x, RGBA] bytes."""
    smooth: bool
    keeps_shape: bool = False


class Images:
    """Loads and caches the canvas's images, and makes the quads that show them."""

    def __init__(self, sheet: CanvasAtlas) -> None:
        self._sheet, self._numbers = sheet, itertools.count()
        self._pictures = Cache[Picture](64_000_000, lambda picture: 4096 + picture.pixels.nbytes)
        self._icon_frames = Cache[IconFrame](256, lambda icon_frame: 1)
        self._quads = Cache[bytes](1024, lambda data: 1)
        self._resident: dict[tuple[int, int], OrderedDict[int, tuple[Texels, int]]]
        """By size, then by picture, oldest first: its texels, and the batch that last used it."""
        self.batch = 0
        self.forget()

    def forget(self) -> None:
        """Forget where images are in the atlas, which is about to be emptied."""
        self._resident = defaultdict(OrderedDict)

    def picture(self, source: ImageSource) -> Picture:
        """Return the pixels of a source, from the cache if it has been read before."""
        if isinstance(source, Icon | Sprite) or builtin.is_name(source):
            icon_frame = self._icon_frames.get(source, _icon_frame, source)
            return self._pictures.get(icon_frame, self._cut, icon_frame)
        if isinstance(source, str | os.PathLike):
            return self._pictures.get(os.fspath(source), self._read, source)
        # An array may have changed in place, so its key is a hash of its content.
        pixels = read_pixels(source)
        key = pixels.shape, hashlib.sha1(pixels.data, usedforsecurity=False).digest()
        return self._pictures.get(key, self._new, pixels, True)

    def _cut(self, icon_frame: IconFrame) -> Picture:
        return Picture(
            next(self._numbers), icon_frame.pixels(), icon_frame.sprite.smooth, keeps_shape=True
        )

    def _read(self, path: Source) -> Picture:
        pixels = read_pixels(path)
        return self._new(pixels, not is_pixel_art(pixels))

    def _new(self, pixels: Array, smooth: bool) -> Picture:
        return Picture(next(self._numbers), premultiplied(pixels), smooth)

    def quad(self, ratio: float, picture: Picture, *look: Any) -> bytes:
        """Return the `QUAD` record that shows a picture, adding it to the atlas if needed.

        `look` is the arguments that `_placed` takes after the picture's size.
        """
        height, width = picture.pixels.shape[:2]
        key = ratio, width, height, *look
        record = np.frombuffer(bytearray(self._quads.get(key, _placed, *key)), QUAD)
        sides = record["sides"][0].tolist()
        shown = max(math.hypot(*sides[:2]), 1), max(math.hypot(*sides[2:]), 1)
        largest = self._sheet.largest - SHELF_STEP
        size = _halved(width, shown[0], largest), _halved(height, shown[1], largest)
        record["texels"] = self._texels(picture, size)
        return record.tobytes()

    def _texels(self, picture: Picture, size: tuple[int, int]) -> Texels:
        alike = self._resident[size]
        if picture.number in alike:
            texels, _ = alike.pop(picture.number)
        else:
            if alike and next(iter(alike.values()))[1] < self.batch - SPARE_BATCHES:
                texels, _ = alike.popitem(last=False)[1]
            else:
                texels = self._sheet.reserve(*size)
            whole = size == picture.pixels.shape[1::-1]
            self._sheet.write(texels, picture.pixels if whole else shrunk(picture.pixels, *size))
        alike[picture.number] = texels, self.batch
        return texels


def _icon_frame(source: Icon | Sprite | str) -> IconFrame:
    return (source if isinstance(source, Icon) else Icon(source))._icon_frame()


def _halved(side: int, shown: float, largest: int) -> int:
    while side > min(1.5 * shown, largest):
        side = (side + 1) // 2
    return side


def _placed(
    ratio: float,
    width: int,
    height: int,
    place: ArrayLike,
    fit: bool,
    tint: Color,
    radius: float,
    smooth: bool,
) -> bytes:
    record, given = np.zeros(1, QUAD), checks.numbers("an image's place", place)
    if given.shape == (4,):
        corner, far = quads.edges(ratio, given).reshape(2, 2)
        size = far - corner
        if fit:
            fitted = np.rint((size / (width, height)).min() * np.array([width, height]))
            corner, size = corner + (size - fitted) // 2, fitted
        sides = np.diag(size)
    elif given.shape == (3, 2):
        corners = checks.points("an image's corners", given) * ratio
        corner, sides = corners[0], corners[1:] - corners[0]
    else:
        raise Error(
            "an image's place is (left, top, width, height), or its top left, top right and "
            f"bottom left corners, got an array of shape {given.shape}"
        )
    sharpness = 0 if smooth else (np.hypot(*sides.T) / (width, height)).max()
    record["corner"], record["sides"] = corner, sides.ravel()
    record["style"] = checks.number("radius", radius, 0) * ratio, 0, 1, sharpness
    record["colors"][:, :2] = quads.packed("tint", tint)
    return record.tobytes()
