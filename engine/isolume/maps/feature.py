"""Features: the lamps, triggers, spawners and the like that are placed on a map.

A feature is a frozen record. Its annotations check it, save it, read it from Tiled and make its
panel in the editor.
"""

import bisect
import functools
import operator
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from enum import Enum
from typing import Annotated, Any, TypeVar, cast, dataclass_transform

import msgspec
from msgspec import Meta

from isolume.art.artwork import Artwork
from isolume.core import checks
from isolume.core.errors import BadIndex, Error

TEAMS = 16
FLAGS = 8
MAX_FLOORS = 16
MAX_IDS = 1 << 26
"""The limit on the ids of features."""

Coordinate = Annotated[float, Meta(ge=0, le=4096)]
Point = tuple[Coordinate, Coordinate]
"""For a feature's field: (x, y) on the map, which editors let you point at."""
Side = Annotated[float, Meta(gt=0, le=4096)]
Area = tuple[Coordinate, Coordinate, Side, Side]
"""For a feature's field: (x, y, width, height) on the map, which editors let you point at."""
Share = Annotated[float, Meta(ge=0, le=1)]
Color = tuple[Share, Share, Share]
"""For a feature's field: (red, green, blue) from 0 to 1, which editors let you pick."""
Flag = Annotated[int, Meta(ge=0, lt=FLAGS)]
Team = Annotated[int, Meta(ge=0, lt=TEAMS)]
FloorNumber = Annotated[int, Meta(ge=0, lt=MAX_FLOORS)]
Turns = Annotated[int, Meta(ge=0, le=3)]
Seconds = Annotated[float, Meta(ge=0, le=1e6)]
Length = Annotated[float, Meta(ge=0, le=100)]

Kind = TypeVar("Kind", bound="Feature")


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class _Record:
    """A base that makes each subclass a frozen dataclass with keyword-only fields."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Feature(_Record):
    """The base of all features. A subclass lists its fields as a dataclass does."""

    name: str = ""
    """What `features.named` finds it by."""
    floor: FloorNumber = 0
    """The floor that it is on."""

    def __post_init__(self) -> None:
        for name, (hint, objects) in field_types(cast(Any, type(self))).items():
            if not isinstance(value := getattr(self, name), objects):
                label = f"{type(self).__name__}.{name}"
                value = value.value if isinstance(value, Enum) else value
                try:
                    clean = msgspec.convert(value := checks.plain(label, value), hint)
                except msgspec.ValidationError as error:
                    raise Error(f"{label} cannot be {value!r}: {error}") from None
                object.__setattr__(self, name, clean)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Its bounding box in tiles: (left, top, right, bottom)."""
        raise Error(f"{type(self).__name__} has no place: derive it from iso.Spot or iso.Zone")

    @property
    def center(self) -> checks.Pair:
        """The (x, y) in the middle of its box."""
        left, top, right, bottom = self.box
        return (left + right) / 2, (top + bottom) / 2


class Spot(Feature):
    """A feature at a point."""

    at: Point = field(default=(0, 0), kw_only=False)
    """(x, y) in tiles."""

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Its point as a box of no size: (left, top, right, bottom)."""
        return *self.at, *self.at


class Zone(Feature):
    """A feature that covers an area: (x, y, width, height)."""

    area: Area = field(kw_only=False)
    """(x, y, width, height) in tiles."""

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Its area as (left, top, right, bottom)."""
        x, y, width, height = self.area
        return x, y, x + width, y + height


class Marker(Spot):
    """A named place for a game's code, such as a start, or any shape drawn in Tiled."""

    type: str = ""
    """A word for the game to sort markers by."""
    outline: tuple[tuple[float, float], ...] = ()
    """The corners of its shape, if it has one."""
    data: dict[str, Any] = field(default_factory=dict)
    """The game's own plain data."""

    @property
    def _is_start(self) -> bool:
        """Whether play begins here."""
        return "start" in (self.name.lower(), self.type.lower())


@functools.cache
def field_types(kind: type) -> dict[str, tuple[Any, tuple[type, ...]]]:
    """Return for each field the type of its plain values, and the classes that it also accepts."""
    hints, found = typing.get_type_hints(kind, include_extras=True), {}
    for each in fields(kind):
        hint = hints[each.name]
        is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
        options = typing.get_args(hint) if is_union else (hint,)
        records = (o for o in options if isinstance(o, type) and (is_dataclass(o) or o is Artwork))
        objects = tuple(o for o in records if o.__module__.startswith("isolume."))  # can be saved
        rest = [option for option in options if option not in objects] or [None]
        found[each.name] = functools.reduce(operator.or_, rest), objects
    return found


class Features(Mapping[int, Feature]):
    """A map's features by id. `World.add`, `replace` and `remove` change them."""

    def __init__(self) -> None:
        self._by_id: dict[int, Feature] = {}
        self._next_id = 1
        self._by_class: dict[type, dict[int, Any]] = {}
        self._by_name: dict[str, list[int]] = {}
        """The ids with each name, in order. Most features have no name, and are left out."""
        self._cache: dict[type, dict[object, Any]] = {}
        self._observers: list[Callable[[int, Feature | None], None]] = []

    def __getitem__(self, id: int) -> Feature:
        if checks.integer("a feature's id", id) not in self._by_id:
            raise BadIndex(f"there is no feature {id}: it was removed, or never existed")
        return self._by_id[id]

    def get(self, id: int, default: Any = None) -> Any:
        """Return the feature with this id, or `default` if there is none."""
        return self._by_id.get(id, default)

    def __contains__(self, id: object) -> bool:
        return id in self._by_id

    def __iter__(self) -> Iterator[int]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)

    def of(self, kind: type[Kind]) -> dict[int, Kind]:
        """Return the features of a class and its subclasses, as a dict in order of id."""
        checks.instance("a kind of feature", kind, type)

        def make() -> dict[int, Kind]:
            groups = (group for each, group in self._by_class.items() if issubclass(each, kind))
            return dict(sorted(item for group in groups for item in group.items()))

        found: dict[int, Kind] = self._derived(kind, make, kind)
        return found

    def _has(self, kind: type) -> bool:
        """Return whether there is any feature of a class."""
        return any(issubclass(each, kind) for each in self._by_class)

    def named(self, name: str) -> int:
        """Return the id of the first feature with this name."""
        if isinstance(name, str) and not name:
            unnamed = [id for id, feature in self._by_id.items() if not feature.name]
            if unnamed:
                return min(unnamed)
        return checks.choice("feature", name, self._by_name)[0]

    def _derived(self, key: object, make: Callable[[], Any], kind: type = Feature) -> Any:
        """Return the result of `make`, cached until a feature of the class `kind` changes."""
        kept = self._cache.setdefault(kind, {})
        if key not in kept:
            kept[key] = make()
        return kept[key]

    def _observe(self, observer: Callable[[int, Feature | None], None]) -> None:
        """Call `observer(id, feature)` after each change from now on, with None for a removal."""
        self._observers.append(observer)

    def _put(self, id: int, feature: Feature | None) -> None:
        """Add or replace a feature, or remove it with None. It checks nothing."""
        old = self._by_id.get(id)
        if feature is None:
            del self._by_id[id]
        else:
            self._by_id[id] = feature
        self._next_id = max(self._next_id, id + 1)
        self._index(id, old, feature)
        for kind, kept in self._cache.items():
            if isinstance(old, kind) or isinstance(feature, kind):
                kept.clear()
        for observer in self._observers:
            observer(id, feature)

    def _index(self, id: int, old: Feature | None, new: Feature | None) -> None:
        if old is not None:
            del self._by_class[type(old)][id]
            if not self._by_class[type(old)]:
                del self._by_class[type(old)]
        if new is not None:
            self._by_class.setdefault(type(new), {})[id] = new
        old_name, new_name = ("" if each is None else each.name for each in (old, new))
        if old_name and old_name != new_name:
            ids = self._by_name[old_name]
            del ids[bisect.bisect_left(ids, id)]
            if not ids:
                del self._by_name[old_name]
        if new_name and old_name != new_name:
            bisect.insort(self._by_name.setdefault(new_name, []), id)
