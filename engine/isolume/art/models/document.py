"""A decoded glTF file, from which arrays and pictures are read with every bound checked."""

import io
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from isolume.art.images import opened, to_rgba
from isolume.art.models import schema
from isolume.art.models.files import MAIN, MAX_BYTES, Files, check_limit, content_of, decode
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error

MAX_NUMBERS = 1 << 26
"""The limit on all that is read from accessors. One that is used twice counts twice."""
LARGEST_TEXTURE, MAX_TEXELS = 8192, 1 << 27
IMAGE_FORMATS = "PNG", "JPEG", "MPO", "WEBP"
COMPONENTS: dict[int, np.dtype[Any]] = {
    code: np.dtype(name)
    for code, name in {
        5120: "i1",
        5121: "u1",
        5122: "<i2",
        5123: "<u2",
        5125: "<u4",
        5126: "<f4",
    }.items()
}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
Item = TypeVar("Item")


def item(what: str, items: Sequence[Item], index: int) -> Item:
    """Return `items[index]`, or raise an error that says what is missing."""
    if index >= len(items):
        raise Error(f"it refers to {what} {index}, and has only {len(items)}")
    return items[index]


def finite(what: str, values: Array) -> Array:
    """Return the values, unless any is NaN or infinite."""
    if not np.isfinite(values).all():
        raise Error(f"{what} are not all finite numbers")
    return values


class Document:
    """The records of a glTF file, with its buffers and pictures."""

    def __init__(self, files: Files) -> None:
        check_limit("bytes", sum(map(len, files.values())), MAX_BYTES)
        self.gltf, binary = decode(files[MAIN], schema.Gltf)
        self._files, self._texels = files, 0
        self._images: dict[int, Array] = {}
        self._buffers: list[memoryview] = []
        for number, buffer in enumerate(self.gltf.buffers):
            data = binary if buffer.uri is None else memoryview(content_of(buffer.uri, files))
            if data is None or len(data) < buffer.byte_length:
                raise Error(f"buffer {number} is missing, or cut short")
            self._buffers.append(data[: buffer.byte_length])

    def view(self, index: int) -> tuple[memoryview, int]:
        """Return the bytes of a buffer view, and its stride, which is 0 if it is tightly packed."""
        view = item("buffer view", self.gltf.buffer_views, index)
        buffer = item("buffer", self._buffers, view.buffer)
        if (end := view.byte_offset + view.byte_length) > len(buffer):
            raise Error(f"buffer view {index} reaches past the end of its buffer")
        return buffer[view.byte_offset : end], view.byte_stride

    def image(self, index: int) -> Array:
        """Return a picture as uint8 [y, x, RGBA]. Each is decoded once."""
        if index not in self._images:
            source = item("image", self.gltf.images, index)
            if source.buffer_view is None:
                data = content_of(source.uri or MAIN, self._files)
            else:
                data = bytes(self.view(source.buffer_view)[0])
            try:
                with opened(io.BytesIO(data)) as image:
                    if image.format not in IMAGE_FORMATS:
                        raise Error(f"it is {image.format}, and not PNG, JPEG or WebP")
                    checks.size("its width and height", image.size, LARGEST_TEXTURE)
                    self._texels += image.width * image.height
                    check_limit("texels with the others", self._texels, MAX_TEXELS)
                    self._images[index] = to_rgba(image, turn=False)
            except Error as error:
                raise Error(str(error).replace("in memory", str(index), 1)) from None
        return self._images[index]


class Accessors:
    """Reads a document's accessors, up to `MAX_NUMBERS`, since a small file can name huge ones."""

    def __init__(self, document: Document) -> None:
        self._document, self._numbers = document, 0

    def charge(self, numbers: int) -> None:
        """Count numbers that are about to be made."""
        self._numbers += numbers
        check_limit("numbers in its meshes or its animations", self._numbers, MAX_NUMBERS)

    def count(self, index: int) -> int:
        """Return how many elements an accessor has."""
        return item("accessor", self._document.gltf.accessors, index).count

    def floats(self, index: int, *widths: int) -> Array:
        """Return an accessor as float32 (count, width). Normalised integers are scaled to 1."""
        values = self._read(index, widths)
        if values.dtype.kind != "f" and self._document.gltf.accessors[index].normalized:
            return np.maximum(values / np.iinfo(values.dtype).max, -1, dtype=np.float32)
        return values.astype(np.float32, copy=False)

    def indices(self, index: int, width: int, end: int) -> Array:
        """Return an accessor of whole numbers as (count, width). Each must be below `end`."""
        values = self._read(index, (width,))
        if values.dtype.kind != "u" or int(values.max()) >= end:
            raise Error(f"accessor {index} must hold indices below {end}")
        return values.astype(np.int32)

    def _read(self, index: int, widths: tuple[int, ...]) -> Array:
        accessor = item("accessor", self._document.gltf.accessors, index)
        if (width := WIDTHS.get(accessor.type)) not in widths:
            raise Error(f"accessor {index} is a {accessor.type}, which does not suit its use")
        shape, dtype = (accessor.count, width), COMPONENTS[accessor.component_type]
        self.charge(accessor.count * width)
        if accessor.buffer_view is None:
            values = np.zeros(shape, dtype)
        else:
            values = self._array(index, accessor.buffer_view, accessor.byte_offset, shape, dtype)
        if sparse := accessor.sparse:
            at, new, count = sparse.indices, sparse.values, min(sparse.count, accessor.count)
            kind = COMPONENTS[at.component_type]
            rows = self._array(index, at.buffer_view, at.byte_offset, (count, 1), kind)[:, 0]
            if count < sparse.count or int(rows.max()) >= accessor.count:
                raise Error(f"accessor {index} has a sparse index that is out of range")
            values = values.copy()
            values[rows] = self._array(
                index, new.buffer_view, new.byte_offset, (count, width), dtype
            )
        return values

    def _array(
        self, index: int, view: int, offset: int, shape: tuple[int, int], dtype: np.dtype[Any]
    ) -> Array:
        data, stride = self._document.view(view)
        size = shape[1] * dtype.itemsize
        if 0 < stride < size or offset + (shape[0] - 1) * (stride or size) + size > len(data):
            raise Error(f"accessor {index} does not fit in its buffer view")
        return np.ndarray(shape, dtype, data, offset, (stride or size, dtype.itemsize))
