"""A tile layer's data, in any encoding, as arrays of global tile ids."""

import base64
import io
import zlib
from array import array

import msgspec
import numpy as np
import zstandard

from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.formats.tiled.model import Cells, Chunk, Layer
from isolume.maps.map import LARGEST_MAP


def chunks_of(layer: Layer) -> list[Chunk]:
    """Return a tile layer's chunks. A finite layer is one chunk, and other layers have none."""
    if layer.type != "tilelayer":
        return []
    if layer.chunks or not layer.data or (isinstance(layer.data, str) and layer.data.isspace()):
        return layer.chunks
    return [Chunk(data=layer.data, x=layer.x, y=layer.y, width=layer.width, height=layer.height)]


def decode(layer: Layer, chunk: Chunk) -> Array:
    """Return a chunk's global tile ids as uint32 [row, column], with their flip bits."""
    count = chunk.width * chunk.height
    try:
        if max(chunk.width, chunk.height) > LARGEST_MAP:
            raise Error(f"it is {chunk.width}x{chunk.height}, past the limit of {LARGEST_MAP}")
        if layer.encoding == "base64" and isinstance(chunk.data, str):
            cells = _from_base64(chunk.data, layer.compression, count)
        else:
            cells = _from_numbers(chunk.data)
        if cells.shape != (count,):
            amount = "more" if cells.size > count else cells.size
            raise Error(f"it should hold {count} tiles, and holds {amount}")
    except (Error, ValueError, TypeError, OverflowError, zlib.error, zstandard.ZstdError) as error:
        raise Error(f"layer {layer.name!r} has bad data: {error}") from None
    return cells.reshape(chunk.height, chunk.width)


def _from_base64(text: str, compression: str, count: int) -> Array:
    data, most = base64.b64decode(text), 4 * count + 4  # one more than fits, to notice an excess
    if compression == "zstd":
        data = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data)).read(most)
    elif compression:
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, most)
    return np.frombuffer(data, "<u4", len(data) // 4)


def _from_numbers(data: Cells) -> Array:
    if isinstance(data, list):
        try:
            numbers = array("I", data)  # unlike numpy, it refuses fractions
        except TypeError:  # a script may have written 12.0
            numbers = array("I", msgspec.convert(data, list[int], strict=False))
        return np.frombuffer(numbers, np.uint32)
    cells = np.fromstring(data.strip(), np.int64, sep=",")
    if cells.size and not 0 <= cells.min() <= cells.max() < 1 << 32:
        raise Error("a tile id is negative or too large")
    return cells.astype(np.uint32)
