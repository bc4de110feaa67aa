"""Converts between the fields of a feature and the members of a Tiled class."""

import dataclasses
import functools
import json
import operator
import re
import types
import typing
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol, TypeGuard

import msgspec

from isolume.core.errors import Error
from isolume.formats.tiled.classes import Terrain
from isolume.formats.tiled.model import rgba
from isolume.maps.feature import Area, Color, Marker, Point, Spot, Zone, field_types
from isolume.maps.layers import Nav
from isolume.sim.rules.triggers import Teleport

ROUTE = tuple[Point, ...]
NO_NUMBER = -1
"""Stands for None in a whole number that cannot be negative, such as a flag or a team."""
_SCALARS: dict[Any, str] = {bool: "bool", int: "int", float: "float", str: "string"}


class Places(Protocol):
    """Resolves a property that refers to another object."""

    def __call__(self, reference: int | str, hint: Any, /) -> Any:
        """Return the point, area or route, as `hint` asks, of the object with an id or a name."""


class Member(NamedTuple):
    """One field of a feature, as a member of a Tiled class."""

    hint: Any
    """The field's type, with None removed from its options."""
    optional: bool
    default: Any

    @property
    def choices(self) -> list[str]:
        """The names that it can take, or an empty list if it is not an enumeration."""
        if self.hint is Nav:
            return [str(flag.name).lower() for flag in Nav]
        values = typing.get_args(self.hint) if typing.get_origin(self.hint) is Literal else ()
        return list(values) if all(isinstance(value, str) for value in values) else []

    @property
    def tiled_type(self) -> str:
        """The name of the property type that Tiled stores it as."""
        if self.hint in (Point, Area, ROUTE):
            return "object"
        bare = getattr(self.hint, "__origin__", self.hint)
        return "color" if self.hint == Color else _SCALARS.get(bare, "string")

    @property
    def tiled_default(self) -> Any:
        """Its default as Tiled stores it. Each type has a value that stands for None."""
        kind, value = self.tiled_type, self.default
        if value is None or kind == "object":
            return {"int": NO_NUMBER, "object": 0, "float": 0, "bool": False}.get(kind, "")
        if kind == "color":
            return "#ff" + bytes(round(channel * 255) for channel in value).hex()
        if kind == "string" and not isinstance(value, str):
            return json.dumps(value, default=lambda each: getattr(each, "name", ""))
        return value

    def read(self, value: Any, places: Places) -> Any:
        """Convert a property's value to the field's type. Old maps hold every value as text."""
        kind, given = self.tiled_type, value
        try:
            if kind == "object" and names_an_object(value):
                value = places(value, self.hint)
            elif kind == "color" and isinstance(value, str) and "," not in value:
                value = rgba(value)[:3]
            elif self.hint is Nav:
                return _nav(value)
            elif isinstance(value, str) and self.hint == ROUTE:
                numbers = [float(each) for each in re.findall(r"[^][,;()\s]+", value)]
                value = [numbers[first : first + 2] for first in range(0, len(numbers), 2)]
            elif isinstance(value, str) and self._is_compound:
                value = json.loads(value if value.startswith(("[", "{")) else f"[{value}]")
            return msgspec.convert(value, self.hint, strict=False)
        except (ValueError, KeyError, TypeError) as error:
            wanted = f"it takes {', '.join(self.choices)}" if self.choices else error
            raise Error(f"it cannot be {given!r:.60}: {wanted}") from None

    def is_unset(self, value: Any) -> bool:
        """Return whether a value is the one that stands for None, which Tiled does not have."""
        if self.tiled_type == "object":
            return not value
        if self.optional and self.tiled_type == "int":
            return bool(value == NO_NUMBER)
        return value == "" and (self.optional or self.hint is not str)

    @property
    def _is_compound(self) -> bool:
        return typing.get_origin(self.hint) in (tuple, list, dict)


def names_an_object(value: Any) -> TypeGuard[int | str]:
    """Return whether a property for a place holds an object's id or name, and not coordinates."""
    return isinstance(value, int) or (isinstance(value, str) and "," not in value)


def members_of(kind: type) -> dict[str, Member]:
    """Return the fields of a kind that properties set. An object's name and shape set the rest."""
    return _members(kind)


@functools.cache
def _members(kind: type) -> dict[str, Member]:
    given = {"name", "data", *["floor"] * issubclass(kind, Terrain)}
    for base, names in (Spot, {"at"}), (Zone, {"area"}), (Marker, {"type", "outline"}):
        given |= names if issubclass(kind, base) else set()
    members = {}
    for field in dataclasses.fields(kind):
        hint = field_types(kind)[field.name][0]
        is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
        options = typing.get_args(hint) if is_union else (hint,)
        rest = [option for option in options if option not in (None, type(None))]
        default = None if field.default is dataclasses.MISSING else field.default
        if rest and field.name not in given:
            hint = functools.reduce(operator.or_, rest)
            members[field.name] = Member(hint, len(rest) < len(options), default)
    if issubclass(kind, Teleport):  # Tiled's references do not reach into another map
        members["entrance"] = Member(str, True, None)
    return members


def _nav(value: Any) -> Nav:
    if isinstance(value, int) and not isinstance(value, bool) and 0 <= value <= sum(Nav):
        return Nav(value)
    return functools.reduce(operator.or_, (Nav[n.strip().upper()] for n in str(value).split(",")))


def _names(value: Any) -> list[str]:
    """Return the names in a list, or in text that has commas between them."""
    names = value if isinstance(value, list) else str(value).split(",")
    return [name for each in names if (name := str(each).strip())]


def _renames(value: Any) -> dict[str, str]:
    """Return the members of a class, or the pairs in text such as "walk = Run, idle = Stand"."""
    if isinstance(value, dict):
        return value
    pairs = [each.partition("=") for each in _names(value)]
    if not all(sign for _, sign, _ in pairs):
        raise Error(f"it cannot be {value!r:.60}: write it as in 'walk = Run, idle = Stand'")
    return {name.strip(): to.strip() for name, _, to in pairs}


MODEL_OPTIONS: dict[str, Callable[[Any], Any]] = {
    "scale": lambda value: Member(float, False, 1).read(value, lambda *_: None),
    "hide": _names,
    "once": _names,
    "team_color": lambda value: value if isinstance(value, bool) else _names(value),
    "animations": _renames,
    "slots": _renames,
}
"""How a property gives each option of `Model.load` that `Scenery` has no field for."""
