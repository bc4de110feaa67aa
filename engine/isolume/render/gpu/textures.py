"""A game's own pictures, arrays and layers as textures, uploaded again only where they change."""

import os
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
from PIL import Image

from isolume.art.images import read_pixels
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.layer import REGION, Changes, Layer, Store
from isolume.core.reading import FileCache
from isolume.core.sparse import SparseLayer
from isolume.render.gpu.device import Device, LruCache

SPARE = 16
_FILES = FileCache[Array](read_pixels, lambda path: [path], 64 << 20, lambda pixels: pixels.nbytes)


def is_whole_layer(value: object) -> bool:
    """Return whether something is a layer of a floor itself, and not a part or a copy of one."""
    return isinstance(value, SparseLayer) or (isinstance(value, Layer) and value.is_whole)


class LayerTexture:
    """A layer as one float for each tile. Row y of the layer is row y of the texture."""

    def __init__(self, device: Device, store: Store) -> None:
        self._device, self._store, self._changes = device, store, Changes(store)
        self._texture = device.texture(store.values.shape[::-1], "f4", 1)

    def current(self) -> moderngl.Texture:
        """Return the texture, after uploading the changed span of each row of regions."""
        if (changed := self._changes.take()) is not None:
            for y in np.flatnonzero(changed.any(axis=1)).tolist():
                left, right = (np.flatnonzero(changed[y])[[0, -1]] + (0, 1)) * REGION
                values = self._store.read(
                    np.s_[y * REGION : (y + 1) * REGION, left:right], live=True
                )
                self._device.write(self._texture, values.astype("f4"), int(left), y * REGION)
        return self._texture


class ArrayTexture:
    """The texture for one uniform, which holds the array that the uniform was last given."""

    def __init__(self, device: Device) -> None:
        self._device, self._texels = device, np.zeros(0)
        self._texture: moderngl.Texture | None = None

    def upload(self, texels: Array) -> moderngl.Texture:
        """Return a texture of [y, x, channel] bytes or floats, uploading only if they changed."""
        old = self._texels
        if self._texture is None or (old.shape, old.dtype) != (texels.shape, texels.dtype):
            kind = "f1" if texels.dtype == np.uint8 else "f4"
            self._texture = self._device.texture(texels.shape[1::-1], kind, texels.shape[2])
            self._texture.repeat_x = self._texture.repeat_y = True
            self._texture.filter = moderngl.LINEAR, moderngl.LINEAR
        elif texels is old or np.array_equal(texels, old):
            return self._texture
        self._texels = texels.copy() if texels.flags.writeable else texels
        self._device.write(self._texture, texels)
        return self._texture


class Textures:
    """Makes a texture of whatever a game gives for a `sampler2D`, and keeps those lately used."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._layers = LruCache[LayerTexture](SPARE)
        self._arrays = LruCache[ArrayTexture](4 * SPARE)

    def of_layer(self, store: Store) -> moderngl.Texture:
        """Return a layer's texture."""
        return self._layers.take([store], lambda _: LayerTexture(self._device, store))[0].current()

    def of(self, owner: object, name: str, source: Any) -> moderngl.Texture:
        """Return a texture for the uniform `name` of a pass. Row 0 of a picture is at v = 0."""
        if isinstance(source, moderngl.Texture):
            return source
        if is_whole_layer(source):
            return self.of_layer(source.store)
        (texture,) = self._arrays.take([(owner, name)], lambda _: ArrayTexture(self._device))
        return texture.upload(_texels(name, source, self._device.ctx.info["GL_MAX_TEXTURE_SIZE"]))


def _texels(name: str, source: Any, largest: int) -> Array:
    if isinstance(source, str | os.PathLike):
        source = _FILES.get(Path(source))
    texels = checks.numbers(
        name, read_pixels(source) if isinstance(source, Image.Image) else source
    )
    texels = texels[..., None] if texels.ndim == 2 else texels
    if texels.ndim != 3 or not 1 <= texels.shape[2] <= 4:
        raise Error(f"{name} is a texture: give a picture, a layer or an array of [y, x, 1 to 4]")
    checks.size(f"the height and width of {name}", texels.shape[:2], largest)
    return texels if texels.dtype == np.uint8 else texels.astype("f4", copy=False)
