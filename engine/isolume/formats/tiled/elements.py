"""A map, tile or object with its class and its properties, read as one of the engine's records."""

import difflib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from isolume.art import builtin
from isolume.core.errors import Error
from isolume.formats.tiled.classes import Scenery, Terrain, classes_of
from isolume.formats.tiled.members import ROUTE, members_of
from isolume.formats.tiled.model import Described
from isolume.formats.tiled.problems import Problems
from isolume.formats.tiled.project import Defaults
from isolume.formats.tiled.properties import properties_of
from isolume.formats.tiled.shapes import Shape
from isolume.maps.feature import Area, Feature
from isolume.sim.rules.registry import Rules

TEXTURES = "ground", "cliff", "wall_texture"
_CLASSLESS_PROPERTIES = {*members_of(Terrain), "footprint", "upright"}
Find = Callable[[int | str], Shape | None]
"""The shape of the object with an id or a name."""


@dataclass
class Element:
    label: str
    name: str
    class_: str
    kind: type[Feature] | None
    """None unless its class is one of the engine's or the game's."""
    shape: Shape
    properties: dict[str, Any]
    """Its own, less those that the engine has taken."""
    inherited: dict[str, Any]
    """Those of its layer and its tileset."""

    @property
    def described(self) -> dict[str, Any]:
        return ({"class": self.class_} if self.class_ else {}) | self.properties


class ElementReader:
    def __init__(
        self,
        rules: Rules,
        defaults: Defaults,
        problems: Problems,
        size: tuple[int, int],
        find: Find,
    ) -> None:
        self._classes, self._defaults = classes_of(rules), defaults
        self._problems, self._size = problems, size
        self._find = find
        self.enabled = True
        """Whether classes and properties mean anything to the engine."""

    def properties(self, thing: Described) -> dict[str, Any]:
        return self._defaults.get(thing.class_, {}) | properties_of(thing)

    def is_plain(self, thing: Described) -> bool:
        """Whether its class and its properties are all the game's own."""
        return thing.class_ not in self._classes and _CLASSLESS_PROPERTIES.isdisjoint(
            self.properties(thing)
        )

    def misspellings(self, classes: set[str]) -> Iterator[str]:
        known = {name.lower(): name for name in self._classes}
        for name in sorted(classes - self._classes.keys()) if self.enabled else ():
            if near := difflib.get_close_matches(name.lower(), known, 1, 0.85):
                yield f"class {name!r} is unknown; did you mean {known[near[0]]!r}?"

    def element(self, label: str, thing: Described, shape: Shape, *above: Described) -> Element:
        """`above` are its layer and its tileset, which give what it does not."""
        inherited = {key: value for each in above for key, value in self.properties(each).items()}
        own, ours = self.properties(thing), [e.class_ for e in above if e.class_ in self._classes]
        class_ = thing.class_ or (ours[-1] if ours else "")
        kind = self._classes.get(class_)
        element = Element(
            label, thing.name, class_, kind if self.enabled else None, shape, own, inherited
        )
        if not class_ and above and getattr(thing, "gid", True) and "footprint" in inherited | own:
            alone = {"footprint": (inherited | own)["footprint"]}
            if self.take(replace(element, properties=alone, inherited={}), Scenery):
                element.kind = Scenery
        return element

    def take(self, element: Element, kind: type[Feature]) -> dict[str, Any]:
        """The fields that its properties give. One that does not fit is noted, and left."""
        members, fields = members_of(kind), {}
        for key, value in (element.inherited | element.properties).items() if self.enabled else ():
            if key in members:
                with self._problems.recoverable(
                    element.shape.at, f"{element.label}: property {key!r}"
                ):
                    if not members[key].is_unset(value):
                        fields[key] = _checked(key, members[key].read(value, self.place))
                    element.properties.pop(key, None)
            elif kind is element.kind and (
                near := difflib.get_close_matches(key.lower(), members, 1, 0.85)
            ):
                message = f"{element.label}: property {key!r} is unknown; did you mean {near[0]!r}?"
                self._problems.note(element.shape.at, message)
        return fields

    def terrain(self, element: Element) -> Terrain:
        """Where its class has a field of the same name, such as a lamp's height, that has it."""
        if element.kind not in (None, Terrain):
            taken = members_of(element.kind).keys()
            rest = {key: element.properties.pop(key) for key in element.properties.keys() - taken}
            above = {key: value for key, value in element.inherited.items() if key not in taken}
            terrain = self.terrain(Element(element.label, "", "", None, element.shape, rest, above))
            element.properties |= dict(sorted(rest.items()))
            return terrain
        fields = self.take(element, Terrain)
        return Terrain(**fields) if fields else NO_TERRAIN

    def place(self, reference: int | str, hint: Any) -> Any:
        if not (shape := self._find(reference)) and str(reference).isdecimal():
            shape = self._find(reference := int(reference))
        if not shape:
            raise Error(f"there is no object {reference!r}")
        if hint == ROUTE:
            return shape.outline.tolist()
        return shape.area(self._size) if hint == Area else shape.at


NO_TERRAIN = Terrain()


def _checked(key: str, value: Any) -> Any:
    """Names that the type of their field would let through."""
    if key == "script" and isinstance(value, str) and value and not value.isidentifier():
        raise Error(f"{value!r:.80} is not the name of a function")
    if key in TEXTURES and builtin.is_name(value):
        builtin.texture(value)
    return value
