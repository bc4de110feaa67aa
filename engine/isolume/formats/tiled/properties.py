"""Custom properties, as plain Python values."""

from collections.abc import Callable
from typing import Any

import msgspec

from isolume.core.errors import Error
from isolume.formats.tiled.model import Described
from isolume.formats.tiled.tmx import Node

_SCALARS = {"int": int, "object": int, "float": float, "bool": bool}
_CONTAINERS: dict[type, str] = {dict: "class", list: "list"}


def properties_of(*things: Described) -> dict[str, Any]:
    """Return the properties of maps, layers, tilesets, tiles or objects. Later ones override.

    An object has those of its tile and its template too. A class is a dict and a list a list, a
    file is an absolute path, a colour is "#AARRGGBB" and a reference is the object's id.
    """
    return {each.name: each.value for thing in things for each in thing.properties}


def plain_value(node: Node, absolute: Callable[[str], str]) -> Any:
    """Return a property's value as plain Python. `absolute` resolves the path of a file."""
    kind, value = node.get("type", "string"), node.get("value", "")
    if kind in _SCALARS:
        try:
            return msgspec.convert(value or 0, _SCALARS[kind], strict=False)
        except msgspec.ValidationError:
            raise Error(
                f"property {node.get('name')!r} is of type {kind}, but holds {value!r:.40}"
            ) from None
    if kind == "file":
        return absolute(value)
    if kind == "list":
        return [plain_value(item, absolute) if isinstance(item, dict) else item for item in value]
    if kind == "class" and isinstance(value, dict):  # JSON types a list's items, but no members
        return {
            name: plain_value({"type": _CONTAINERS.get(type(member)), "value": member}, absolute)
            for name, member in value.items()
        }
    if kind == "class":
        return {member["name"]: plain_value(member, absolute) for member in value}
    return value
