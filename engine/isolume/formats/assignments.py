"""What a game changes by plain assignment, and so without a command that a replay could record."""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import zstandard

from isolume.core import plain
from isolume.core.errors import Error
from isolume.formats.world.budget import Budget
from isolume.formats.world.codec import Codec
from isolume.formats.world.document import fill_plain_data, plain_roots
from isolume.sim.world import World

ASSIGN = "Assign"
"""The name of the command that holds a patch."""
Levels = dict[str, World]
"""A game's levels, by the names that they had when the recording began."""


class Part(NamedTuple):
    """One kind of assigned state: how to find it, store it and put it back."""

    read: Callable[[Levels], Any]
    write: Callable[[Levels, Any], None]
    copy: Callable[[Any], Any] = lambda state: state


def _write_random(levels: Levels, states: dict[str, Any]) -> None:
    for name, state in states.items():
        levels[name]._random_state = state


def _write_looks(levels: Levels, looks: dict[str, Any]) -> None:
    for name, each in looks.items():
        levels[name].map._set_looks(*each)


PARTS = {
    "data": Part(plain_roots, lambda levels, flat: fill_plain_data(levels, *flat), plain.flatten),
    "random": Part(lambda levels: {k: v._random_state for k, v in levels.items()}, _write_random),
    "looks": Part(lambda levels: {k: v.map._looks() for k, v in levels.items()}, _write_looks),
}


class Assignments:
    """Turns changes to assigned state into patches, or applies such patches in the same order.

    A patch is the whole of a part, compressed with its last recorded value as the dictionary. So
    its size follows what changed, wherever in the data that is.
    """

    def __init__(self, levels: Levels, codec: Codec) -> None:
        self._levels, self._codec = levels, codec
        self._recorded = dict.fromkeys(PARTS, b"")
        self._seen = dict.fromkeys(PARTS, b"")

    def changed(self) -> list[str]:
        """Return the names of the parts that may have changed since the last call."""
        before = self._seen
        try:  # only compared, and many times faster than making a plain copy
            self._seen = {name: pickle.dumps(x.read(self._levels)) for name, x in PARTS.items()}
        except Exception:  # whatever stops pickle is not plain data, and `patch` will say so
            return list(PARTS)
        return [name for name in PARTS if self._seen[name] != before[name]]

    def patch(self, name: str) -> bytes:
        """Return what `apply` needs to bring a part to its present value."""
        part = PARTS[name]
        try:
            data = self._codec.encode(part.copy(part.read(self._levels)))
        except Error:
            self._seen[name] = b""
            raise
        before, self._recorded[name] = self._recorded[name], data
        # The tables must be large enough to find every part of the dictionary.
        bits = min(max((len(before) + len(data)).bit_length(), 10), 27)
        tuning = zstandard.ZstdCompressionParameters.from_level(
            1, window_log=bits, hash_log=min(bits, 24), chain_log=min(bits, 24), strategy=3
        )
        compressor = zstandard.ZstdCompressor(dict_data=_raw(before), compression_params=tuning)
        return bytes(memoryview(compressor.compress(data)))  # a copy, without the spare room

    def apply(self, part: str, patch: bytes) -> None:
        """Assign what a patch holds."""
        try:
            Budget().spend(zstandard.frame_content_size(patch))
            data = zstandard.ZstdDecompressor(_raw(self._recorded[part])).decompress(patch)
        except zstandard.ZstdError as error:
            raise Error(f"it is damaged: {error}") from None
        self._recorded[part] = data
        PARTS[part].write(self._levels, self._codec.decode(data))


def _raw(data: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(data, zstandard.DICT_TYPE_RAWCONTENT)
