"""State as bytes: MessagePack, with a tag on whatever is more than plain data.

Only the classes listed here, and the features that the rules know, can come out of it.
"""

import hashlib
import math
from dataclasses import fields
from typing import Any

import msgspec
import numpy as np

from isolume.art import builtin
from isolume.art.animation import Animation
from isolume.art.artwork import Artwork
from isolume.art.fluid import FluidStyle
from isolume.art.library import Texture, Tile
from isolume.art.particles import Particles
from isolume.art.sprite import Sprite, built_in_name, built_in_sprite
from isolume.core import checks
from isolume.core.errors import Error
from isolume.core.table import Table
from isolume.maps.actions import Placed
from isolume.maps.feature import Feature
from isolume.maps.projection import Projection
from isolume.sim.entities.kind import UnitKind
from isolume.sim.entities.weapon import Weapon
from isolume.sim.events import Event
from isolume.sim.rules.registry import Rules
from isolume.sim.rules.timers import Timer
from isolume.sim.rules.waits import Wait

RECORDS = {
    kind.__name__: kind
    for kind in (Animation, Event, FluidStyle, Particles, Projection, Timer, UnitKind, Wait, Weapon)
}
TUPLES = {kind.__name__: kind for kind in (Placed, Tile)}
PLAIN_IN_FORMAT_1 = "Flow", "Group"
"""The tags that format 1 put on what is now a plain dict."""


class Codec:
    """Serialises state.

    Pictures are large and shared, so they are kept in `art`, by their hashes.
    """

    def __init__(self, rules: Rules, art: dict[str, bytes] | None = None) -> None:
        self._rules, self.art = rules, {} if art is None else art
        self._names: dict[object, str] = {}
        self._pictures: dict[str, Any] = {}

    def encode(self, value: Any) -> bytes:
        """Return a value as bytes, and add the pictures in it to `art`."""
        return msgspec.msgpack.encode(self._pack(value))

    def decode(self, data: bytes) -> Any:
        """Return the value that `encode` wrote. The bytes may come from an untrusted file."""
        try:
            return self._unpack(msgspec.msgpack.decode(data))
        except msgspec.DecodeError as error:
            raise Error(f"it is damaged: {error}") from None

    def _pack(self, value: Any) -> Any:
        """Return a value as MessagePack types. Every list in the result starts with a type tag."""
        name = type(value).__name__
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            return [
                "array",
                value.dtype.str,
                value.shape,
                np.ascontiguousarray(value).reshape(-1).view("u1").data,
            ]
        if isinstance(value, int) and abs(value) >> 63:
            return ["long", hex(value)]
        if value is None or isinstance(value, int | float | str | bytes):
            return value
        if isinstance(value, dict):
            return ["dict", *(self._pack(part) for item in value.items() for part in item)]
        if isinstance(value, list | tuple):
            tag = name if name in TUPLES else "list" if isinstance(value, list) else "tuple"
            return [tag, *map(self._pack, value)]
        if isinstance(value, Table):
            return self._pack(value.dump())
        if isinstance(value, Artwork | Texture):
            return ["art", self._art_name(value)]
        if isinstance(value, Feature):
            if self._rules.features.get(name) is not type(value):
                raise Error(f"a {name} cannot be saved until it is registered with @rules.feature")
            return ["feature", name, self._pack(_fields(value))]
        if RECORDS.get(name) is type(value):
            return ["record", name, self._pack(_fields(value))]
        return self._pack(msgspec.to_builtins(value))  # a feature's field, which its type restores

    def _art_name(self, picture: Artwork | Texture) -> str:
        if picture not in self._names:
            if isinstance(picture, Sprite) and (name := built_in_name(picture)):
                parts: dict[str, Any] = {"built_in": name, "animations": list(picture.animations)}
            else:
                parts = _fields(picture)
            if isinstance(picture, Texture):
                parts["pixels"] = builtin.texture_name(picture.pixels) or picture.pixels
            data = self.encode(parts)
            self._names[picture] = name = hashlib.sha256(data).hexdigest()[:32]
            self.art[name] = data
        return self._names[picture]

    def _unpack(self, packed: Any) -> Any:
        if not isinstance(packed, list):
            return packed
        tag, *rest = packed
        if tag == "array":
            code, shape, data = rest
            if (dtype := np.dtype(checks.instance("a dtype", code, str))).kind not in "biuf":
                raise Error(f"it holds an array of {dtype}")
            array = np.frombuffer(data, dtype, math.prod(shape)).reshape(shape)
            # Converting from bytes makes sure that every bool is 0 or 1.
            return (array.view("u1") if dtype.kind == "b" else array).astype(
                dtype.newbyteorder("=")
            )
        if tag == "long":
            return int(rest[0], 16)
        if tag == "art":
            return self._picture(rest[0])
        parts = [self._unpack(part) for part in rest]
        if tag in ("list", "tuple"):
            return parts if tag == "list" else tuple(parts)
        if tag == "dict":
            return dict(zip(parts[::2], parts[1::2], strict=True))
        if tag == "feature":
            return feature_kind(parts[0], self._rules)(**parts[1])
        if tag == "record":
            return RECORDS[parts[0]](**parts[1])
        if tag in PLAIN_IN_FORMAT_1:
            return parts[0]
        return TUPLES[tag](*parts)

    def _picture(self, name: str) -> Artwork | Texture:
        if name not in self._pictures:
            parts = self.decode(self.art[name])
            if "built_in" in parts:
                self._pictures[name] = built_in_sprite(parts["built_in"])
            elif "_files" in parts:
                from isolume.art.models.model import Model  # which most games never import

                self._pictures[name] = Model(**parts)
            else:
                self._pictures[name] = (
                    Sprite(**parts)._checked() if "cells" in parts else Texture(**parts)
                )
        picture: Artwork | Texture = self._pictures[name]
        return picture


def feature_kind(name: str, rules: Rules) -> type[Feature]:
    """Return the class of feature with this name, or raise if the rules do not have it."""
    if name not in (kinds := rules.features):
        raise Error(f"it holds a {name}, which needs its game's rules, as `rules=` or --game")
    return kinds[name]


def _fields(record: Any) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(record)}
