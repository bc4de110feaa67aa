"""Compressing blobs, and a whole document as one string of bytes."""

import msgspec
import zstandard

from isolume.errors import Error
from isolume.formats.world.document import Document

MOST_BYTES = 1 << 33
"""In all the parts of a world, decompressed."""


def compress(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(1, write_checksum=True).compress(data)


class Inflater:
    """Refuses, before it makes room for them, more bytes in all than its limit."""

    def __init__(self, limit: int = MOST_BYTES) -> None:
        self._left = self._limit = limit
        self._decompressor = zstandard.ZstdDecompressor()

    def __call__(self, data: bytes) -> bytes:
        try:
            self._left -= (size := zstandard.frame_content_size(data))
            if size < 0 or self._left < 0:
                raise Error(f"it unpacks to more than the limit of {self._limit >> 20} MB")
            return self._decompressor.decompress(data)
        except zstandard.ZstdError as error:
            raise Error(f"it is damaged: {error}") from None


def to_bytes(document: Document) -> bytes:
    return compress(msgspec.msgpack.encode(list(document.items())))


def from_bytes(data: bytes, limit: int = MOST_BYTES) -> Document:
    try:
        return dict(
            msgspec.msgpack.decode(Inflater(limit)(data), type=list[tuple[tuple[str, ...], bytes]])
        )
    except msgspec.DecodeError as error:
        raise Error(f"it is damaged: {error}") from None
