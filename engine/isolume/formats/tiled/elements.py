"""Reads the class and properties of a map, layer, tile or object as the engine's fields."""

import difflib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from isolume.art import builtin
from isolume.core.errors import Error
from isolume.formats.tiled.classes import Scenery, Terrain, classes_of
from isolume.formats.tiled.members import MODEL_OPTIONS, ROUTE, members_of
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
"""Returns the shape of the object with an id or a name, or None."""


@dataclass
class Element:
    """A map, layer, tile or object, with its class and properties resolved."""

    label: str
    """How error messages name it."""
    name: str
    class_: str
    kind: type[Feature] | None
    """The feature type for its class, or None if neither the engine nor the game has one."""
    shape: Shape
    properties: dict[str, Any]
    """Its own properties, without those that the engine has used."""
    inherited: dict[str, Any]
    """The properties of its layer and its tileset."""
    floor: int = 0
    model_options: str = "{}"
    """As JSON, the options with which to load its `sprite`, if that is a model."""

    @property
    def described(self) -> dict[str, Any]:
        """Its class and its remaining properties, as the game is given them."""
        return ({"class": self.class_} if self.class_ else {}) | self.properties


class ElementReader:
    """Makes elements, and converts their properties to checked fields."""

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
        """Return the properties of a map, layer, tile or object, over its class's defaults."""
        return self._defaults.get(thing.class_, {}) | properties_of(thing)

    def is_plain(self, thing: Described) -> bool:
        """Return whether its class and its properties all mean nothing to the engine."""
        return thing.class_ not in self._classes and _CLASSLESS_PROPERTIES.isdisjoint(
            self.properties(thing)
        )

    def misspellings(self, classes: set[str]) -> Iterator[str]:
        """Yield a warning for each unknown class whose name is close to a known one."""
        known = {name.lower(): name for name in self._classes}
        for name in sorted(classes - self._classes.keys()) if self.enabled else ():
            if near := difflib.get_close_matches(name.lower(), known, 1, 0.85):
                yield f"class {name!r} is unknown; did you mean {known[near[0]]!r}?"

    def element(self, label: str, thing: Described, shape: Shape, *above: Described) -> Element:
        """Return the element for `thing`. It inherits from `above`, its layer and its tileset."""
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
        """Return the fields of `kind` that an element's properties give, and remove those.

        A property with a bad value is reported as a problem, and stays on the element.
        """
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

    def take_model_options(self, element: Element) -> None:
        """Move the properties that are options of `Model.load` to the element's `model_options`."""
        options = {}
        for key, value in (element.inherited | element.properties).items():
            if key in MODEL_OPTIONS and value != "":
                with self._problems.recoverable(
                    element.shape.at, f"{element.label}: property {key!r}"
                ):
                    options[key] = MODEL_OPTIONS[key](value)
                    element.properties.pop(key, None)
        element.model_options = json.dumps(options)

    def terrain(self, element: Element) -> Terrain:
        """Take an element's terrain properties, and return them.

        If its class has a field of the same name, such as a lamp's height, the property is left for
        that field.
        """
        if element.kind not in (None, Terrain):
            taken = members_of(element.kind).keys()
            rest = {key: element.properties.pop(key) for key in element.properties.keys() - taken}
            above = {key: value for key, value in element.inherited.items() if key not in taken}
            terrain = self.terrain(Element(element.label, "", "", None, element.shape, rest, above))
            element.properties |= dict(sorted(rest.items()))
            return terrain
        fields = self.take(element, Terrain)
        return Terrain(**fields) if fields else NO_TERRAIN

    def find(self, reference: int | str) -> Shape:
        """Return the shape of the object with an id or a name."""
        if not (shape := self._find(reference)) and str(reference).isdecimal():
            shape = self._find(reference := int(reference))
        if not shape:
            raise Error(f"there is no object {reference!r}")
        return shape

    def place(self, reference: int | str, hint: Any) -> Any:
        """Return the point, area or route, as `hint` asks, of the object with an id or a name."""
        shape = self.find(reference)
        if hint == ROUTE:
            return shape.outline.tolist()
        return shape.area(self._size) if hint == Area else shape.at


NO_TERRAIN = Terrain()


def _checked(key: str, value: Any) -> Any:
    """Return a value, after checking that a script's or a texture's name is valid."""
    if key == "script" and isinstance(value, str) and value and not value.isidentifier():
        raise Error(f"{value!r:.80} is not the name of a function")
    if key in TEXTURES and builtin.is_name(value):
        builtin.texture(value)
    return value
