"""Images as quads. Each is kept in the canvas's atlas at about the size that it is shown."""

import hashlib
import itertools
import math
import os
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.art import builtin
from isolume.art.artwork import Artwork
from isolume.art.images import Source, is_pixel_art, read_pixels
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.cache import Cache
from isolume.core.errors import Error
from isolume.render.canvas import quads
from isolume.render.canvas.icon import Icon, IconFrame
from isolume.render.canvas.nine_slice import NineSlice
from isolume.render.canvas.picture_files import FileStamps, Stamp
from isolume.render.canvas.quads import QUAD, Color
from isolume.render.canvas.sheet import SHELF_STEP, CanvasAtlas, Texels
from isolume.render.gpu.pixels import premultiplied, shrunk

if TYPE_CHECKING:
    from isolume.render.models.baker import Baker

ImageSource = Source | Artwork | Icon
SPARE_BATCHES = 4
"""An image that this many batches did not use gives its room to a new one of the same size."""


class Picture(NamedTuple):
    """An image that is ready to go into the atlas. `number` identifies its content."""

    number: int
    pixels: Array
    """Premultiplied [y, x, RGBA] bytes."""
    smooth: bool
    keeps_shape: bool = False
    path: str = ""
    stamp: Stamp | None = None
    """The version of the file at `path` that was last read, if it comes from a file."""


class Use(NamedTuple):
    """Where in the atlas some quads expect to find a picture."""

    number: int
    texels: Texels
    path: str
    stamp: Stamp | None


class Images:
    """Loads and caches the canvas's images, and makes the quads that show them."""

    def __init__(self, sheet: CanvasAtlas, baker: "Callable[[], Baker]") -> None:
        self._sheet, self._baker, self._numbers = sheet, baker, itertools.count()
        self._pictures = Cache[Picture](64_000_000, lambda picture: 4096 + picture.pixels.nbytes)
        self._icon_frames = Cache[IconFrame](256, lambda icon_frame: 1)
        self._quads = Cache[bytes](1024, lambda data: 1)
        self._resident: dict[tuple[int, int], OrderedDict[int, tuple[Texels, int]]]
        """By size, then by picture, oldest first: its texels, and the batch that last used it."""
        self._stamps = FileStamps()
        self.uses: set[Use] | None = None
        """While quads are being recorded, the images that they show."""
        self.batch = 0
        self.forget()

    def forget(self) -> None:
        """Forget where images are in the atlas, which is about to be emptied."""
        self._resident = defaultdict(OrderedDict)

    def picture(self, source: ImageSource) -> Picture:
        """Return the pixels of a source, from the cache if it has been read before."""
        if isinstance(source, Icon | Artwork) or builtin.is_name(source):
            icon_frame = self._icon_frames.get(source, self._icon_frame, source)
            return self._pictures.get(icon_frame, self._cut, icon_frame)
        if isinstance(source, str | os.PathLike):
            return self._from_file(os.fspath(source))
        # An array may have changed in place, so its key is a hash of its content.
        pixels = read_pixels(source)
        key = pixels.shape, hashlib.sha1(pixels.data, usedforsecurity=False).digest()
        return self._pictures.get(key, self._new, pixels, True)

    def _icon_frame(self, source: Icon | Artwork | str) -> IconFrame:
        return (source if isinstance(source, Icon) else Icon(source))._icon_frame(self._baker)

    def _cut(self, icon_frame: IconFrame) -> Picture:
        return Picture(
            next(self._numbers), icon_frame.pixels(), icon_frame.sprite.smooth, keeps_shape=True
        )

    def _from_file(self, path: str) -> Picture:
        stamp = self._stamps.stamp(path, self.batch)
        picture = self._pictures.get(path, self._read, path, stamp)
        if picture.stamp != stamp:
            self._pictures.discard(path)
            try:
                picture = self._read(path, stamp)
            except Error:  # it is only half written, so the old picture stays for now
                picture = picture._replace(stamp=stamp)
            self._pictures.get(path, lambda: picture)
        return picture

    def _read(self, path: str, stamp: Stamp | None) -> Picture:
        pixels = read_pixels(path)
        return self._new(pixels, not is_pixel_art(pixels))._replace(path=path, stamp=stamp)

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

    def nine_quads(self, ratio: float, frame: NineSlice, box: ArrayLike, tint: Color) -> bytes:
        """Return the `QUAD` records that fill a box with a nine-slice picture."""
        picture = self.picture(frame.source)
        height, width = picture.pixels.shape[:2]
        checks.size("a nine-slice picture's size", (width, height), self._sheet.largest // 2)
        edges = checks.each("a nine-slice picture's box", quads.edges(ratio, box), (4,))
        slices = frame._slices((width, height), edges, ratio)
        slices[:, 4:6] += self._texels(picture, (width, height))[:2]
        records = quads.axis_aligned(*slices.T[:4])
        records["texels"], records["colors"][:, :2] = slices[:, 4:], quads.packed("tint", tint)
        records["style"][:, 2:] = 1, frame.scale * ratio * is_pixel_art(picture.pixels)
        return records.tobytes()

    def keep(self, uses: set[Use]) -> bool:
        """Count images as drawn in this batch. Return False if any has moved or has changed."""
        batch = self.batch
        for number, texels, path, stamp in uses:
            alike = self._resident[texels[2:]]
            found = alike.get(number)
            if (
                not found
                or found[0] != texels
                or (path and self._stamps.stamp(path, batch) != stamp)
            ):
                return False
            if found[1] != batch:
                alike[number] = texels, batch
                alike.move_to_end(number)
        if self.uses is not None:
            self.uses |= uses
        return True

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
        if self.uses is not None:
            self.uses.add(Use(picture.number, texels, picture.path, picture.stamp))
        return texels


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
