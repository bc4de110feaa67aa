"""The messages, their limits, and packed arrays. Everything is MessagePack, decoded by its type."""

import logging
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.maps.feature import Team

PROTOCOL = 2
UPDATES_A_SECOND = 20
LARGEST_ORDER = 1 << 17
LARGEST_UPDATE = 1 << 28
LARGEST_UNPACKED = 1 << 30
REFUSED, RECONNECT = 1008, 1012
"""WebSocket close codes. After the first, a client does not try again."""

SILENT_LOGGER = logging.Logger("isolume.websockets", logging.CRITICAL + 1)
"""A logger that silences websockets. The engine reports those failures itself, in one line."""

Shape = TypeVar("Shape")
Count = Annotated[int, Meta(ge=0, le=1 << 48)]
Id = Annotated[int, Meta(ge=-1, le=(1 << 63) - 1)]
Word = Annotated[str, Meta(max_length=64)]
Secret = Annotated[str, Meta(max_length=256)]


class Greeting(Struct):
    """The part of a client's first message that is the same in every version of the protocol."""

    protocol: int


class Hello(Greeting):
    """A client's first message, which identifies the player."""

    token: Secret
    key: Secret
    name: Word
    player: Count = 0
    """The player's number when it reconnects, and otherwise 0."""


class Request(Struct, array_like=True):
    """An order, or another command that a player may give, by its name and its fields."""

    visit: Count
    """The `Welcome.visit` that it is for. A stale one is dropped, as ids differ between levels."""
    name: Word
    fields: dict[Word, Any]
    stamp: Count = 0
    """The prediction's sequence number, if the request steers the hero."""


class TableDelta(Struct, array_like=True):
    """What changed in a table, as packed arrays."""

    gone: bytes = b""
    attributes: bytes = b""
    poses: bytes = b""
    lazy: list[Word] = []
    """The lazy columns that `attributes` ends with."""


class Snapshot(Struct, array_like=True):
    """The part of an update that is made for one player."""

    tables: dict[str, TableDelta]
    flags: bytes
    events: dict[int, bytes]
    """The encoded name and data of each event, by its number in this update."""
    involved: bytes
    waypoints: bytes = b""
    """All the goals of each of the player's units whose goals have changed."""


class Welcome(Struct, array_like=True):
    """Starts a visit to a level: on joining, on reconnecting and after a teleport."""

    player: Count
    team: Team
    visit: Count
    level: str
    terrain: bytes
    explored: bytes


class Update(Struct, array_like=True):
    """The server's only message, which is sent about `UPDATES_A_SECOND` times a second."""

    tick: Count
    hour: Annotated[float, Meta(ge=0, le=24)]
    hero: Id
    changes: bytes
    """The compressed changes to the map, which are the same for everyone on a team."""
    snapshot: bytes
    refusals: list[str] = []
    acknowledged: tuple[Count, Count] = (0, 0)
    """The stamp of the last steering of the hero, and the tick at which it was obeyed."""
    welcome: Welcome | None = None


def encode(message: Any) -> bytes:
    """Return a message as MessagePack."""
    return msgspec.msgpack.encode(message)


def decode(data: bytes | str, shape: type[Shape]) -> Shape:
    """Decode MessagePack as the type `shape`, or raise an `Error` if it does not fit."""
    if isinstance(data, str):
        raise Error("a message is malformed: it is text")
    try:
        return msgspec.msgpack.decode(data, type=shape)
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise Error(f"a message is malformed: {error}") from None


def pack(records: Array) -> bytes:
    """Return records as byte planes (a byte shuffle), which compress far better."""
    if not len(records):
        return b""
    return np.frombuffer(records.tobytes(), np.uint8).reshape(len(records), -1).T.tobytes()


def unpack(data: bytes, record: np.dtype[Any]) -> Array:
    """Undo `pack`, and return a read-only array of `record`."""
    if len(data) % record.itemsize:
        raise Error("an array is cut short")
    planes = np.frombuffer(data, np.uint8).reshape(record.itemsize, -1)
    return np.frombuffer(planes.T.tobytes(), record)


def printable(text: str, most_bytes: int = 120) -> str:
    """Return untrusted text made safe for a terminal, and short enough for a close frame."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[:most_bytes])
    return line.encode()[:most_bytes].decode(errors="ignore")
