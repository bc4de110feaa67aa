"""Moving a feature's places: its own position, and the points and areas in its fields."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

from msgspec import inspect

from isolume.core.checks import Pair
from isolume.maps.actions import Box
from isolume.maps.feature import Area, Feature, Marker, Point, field_types
from isolume.maps.links import Link
from isolume.sim.rules.triggers import Teleport

POINT, AREA = inspect.type_info(Point), inspect.type_info(Area)
OWN_PLACES = "at", "area"
NOWHERE = 0, 0, 0, 0
_info = cache(inspect.type_info)

Place = tuple[float, ...]
"""A point, or an area."""


def typed_fields(kind: Any) -> dict[str, tuple[inspect.Type, tuple[type, ...]]]:
    """Return `field_types` for a class of feature, with each hint as msgspec's type info."""
    return {name: (_info(hint), objects) for name, (hint, objects) in field_types(kind).items()}


def relocated(thing: Feature, level: str, by: Pair, move: Callable[[str, Place], Place]) -> Feature:
    """Return a copy with each of its places on `level` replaced by `move(field, place)`.

    `level` is the level that the feature is on. A marker's outline is moved by `by`.
    """
    leads_away = isinstance(thing, Teleport) and thing.level not in ("", level)
    changes = {
        name: _mapped(info, getattr(thing, name), partial(move, name))
        for name, (info, _) in typed_fields(type(thing)).items()
        if not (leads_away and name == "to")
    }
    if isinstance(thing, Marker):
        changes["outline"] = [(x + by[0], y + by[1]) for x, y in thing.outline]
    return replace(thing, **changes)


def shifted(thing: Feature, level: str, by: Pair, along: Box = NOWHERE) -> Feature:
    """Return a copy moved by (x, y). The places that it points to move too if inside `along`.

    Both ends of a link are its own.
    """
    own = (*OWN_PLACES, "to") if isinstance(thing, Link) else OWN_PLACES

    def move(name: str, place: Place) -> Place:
        x, y, *size = place
        goes = name in own or (along[0] <= x < along[2] and along[1] <= y < along[3])
        return (x + by[0], y + by[1], *size) if goes else place

    return relocated(thing, level, by, move)


def cropped(place: Place, by: Pair, size: Pair) -> Place | None:
    """Return a place moved by (x, y) and cropped to a map of `size`, or None if nothing is left."""
    x, y = place[0] + by[0], place[1] + by[1]
    if len(place) == 2:
        return (x, y) if 0 <= x <= size[0] and 0 <= y <= size[1] else None
    wide, deep = place[2] + min(x, 0), place[3] + min(y, 0)
    left = x < size[0] and y < size[1] and wide > 0 and deep > 0
    return (max(x, 0), max(y, 0), wide, deep) if left else None


def _mapped(info: inspect.Type, value: Any, move: Callable[[Place], Place]) -> Any:
    """Return a value with `move` applied to every point and area that its type says it holds."""
    if not isinstance(value, tuple | list | dict):
        return value
    if info in (POINT, AREA):
        return move(tuple(value))
    if isinstance(info, inspect.UnionType):  # which has at most one dict and one sequence
        for each in info.types:
            if isinstance(each, inspect.DictType) == isinstance(value, dict):
                value = _mapped(each, value, move)
        return value
    if isinstance(info, inspect.TupleType):
        return tuple(_mapped(*each, move) for each in zip(info.item_types, value, strict=True))
    if isinstance(info, inspect.ListType | inspect.VarTupleType):
        return [_mapped(info.item_type, each, move) for each in value]
    if isinstance(info, inspect.DictType):
        return {key: _mapped(info.value_type, each, move) for key, each in dict(value).items()}
    return value
