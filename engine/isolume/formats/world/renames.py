"""What a new version of a game calls the things that its saved games name."""

from collections import defaultdict
from typing import Any

from isolume.core import checks
from isolume.core.schema import OWN
from isolume.maps.feature import Feature, Marker

_UNKNOWN = "\0"


class Renames:
    """What `Game.migrate_names` fills in. A new name of None drops what had the old one.

    Renames add up: after "a" to "b" and then "b" to "c", both "a" and "b" become "c".
    """

    def __init__(self) -> None:
        self._names: dict[object, dict[str, str | None]] = defaultdict(dict)

    def script(self, old: str, new: str | None) -> None:
        """Rename a script, in timers, in waits and in the `script` of features."""
        self._add("script", old, new)

    def kind(self, old: str, new: str | None) -> None:
        """Rename a kind of unit. Dropping it removes its units, NPCs and spawners."""
        self._add("kind", old, new)

    def feature(self, old: str, new: str | None) -> None:
        """Rename a class of feature."""
        self._add("feature", old, new)

    def field(self, feature: str, old: str, new: str) -> None:
        """Rename a field of a class of feature, which goes by its present name."""
        what = "field", checks.instance("feature", feature, str)
        self._add(what, old, checks.instance("new", new, str))

    def column(self, old: str, new: str | None) -> None:
        """Rename one of the game's own columns of units."""
        self._add("column", old, new)

    def layer(self, old: str, new: str | None) -> None:
        """Rename one of the game's own layers."""
        self._add("layer", old, new)

    def level(self, old: str, new: str) -> None:
        """Rename a level, in the teleports that lead to it too."""
        self._add("level", old, checks.instance("new", new, str))

    def _add(self, what: object, old: str, new: str | None) -> None:
        checks.instance("old", old, str)
        if new is not None:
            checks.instance("new", new, str)
        names = self._names[what]
        names |= {first: new for first, last in names.items() if last == old}
        names.setdefault(old, new)

    def _of(self, what: object, name: str) -> str | None:
        """Return the present name of a thing, or None if it has been dropped."""
        return self._names[what].get(name, name)

    def _keys(self, what: object, values: dict[str, Any], own: bool = False) -> dict[str, Any]:
        """Return a dict with its keys renamed. With `own`, it has stored columns or layers."""
        if not self._names[what]:
            return values
        renamed = {}
        for key, value in values.items():
            before, prefix, name = key.partition(OWN) if own else ("", "", key)
            if (new := self._of(what, name) if name else name) is not None:
                renamed[before + prefix + new] = value
        return renamed


def placeholder(kind: str) -> Feature:
    """Return what stands for a feature whose class the game has lost, until that is resolved."""
    return Marker(type=_UNKNOWN + kind)


def lost_class(feature: Feature) -> str | None:
    """Return the name of the class that a `placeholder` stands for, or None for any other."""
    if isinstance(feature, Marker) and feature.type.startswith(_UNKNOWN):
        return feature.type.removeprefix(_UNKNOWN)
    return None
