"""Compressing blobs, and a whole document as one string of bytes."""

import threading

import msgspec
import zstandard

from isolume.core.errors import Error
from isolume.formats.world.budget import MAX_BYTES, Budget
from isolume.formats.world.document import Document


class _Compressors(threading.local):
    """One for each thread. Making one takes longer than compressing a player's update."""

    def __init__(self) -> None:
        self.own = zstandard.ZstdCompressor(1, write_checksum=True)


_compressors = _Compressors()


def compress(data: bytes) -> bytes:
    """Return data compressed with Zstandard at level 1, with a checksum."""
    return _compressors.own.compress(data)


class Decompressor:
    """Decompresses blobs, and raises before it allocates more than `limit` bytes in total."""

    def __init__(self, limit: int = MAX_BYTES) -> None:
        self._budget = Budget(limit)
        self._decompressor = zstandard.ZstdDecompressor()

    def __call__(self, data: bytes) -> bytes:
        try:
            self._budget.spend(zstandard.frame_content_size(data))
            return self._decompressor.decompress(data)
        except zstandard.ZstdError as error:
            raise Error(f"it is damaged: {error}") from None


def to_bytes(document: Document) -> bytes:
    """Return a whole document as one compressed blob."""
    return compress(msgspec.msgpack.encode(list(document.items())))


def from_bytes(data: bytes, limit: int = MAX_BYTES) -> Document:
    """Undo `to_bytes`. It raises if the document unpacks to more than `limit` bytes."""
    try:
        return dict(
            msgspec.msgpack.decode(
                Decompressor(limit)(data), type=list[tuple[tuple[str, ...], bytes]]
            )
        )
    except msgspec.DecodeError as error:
        raise Error(f"it is damaged: {error}") from None
