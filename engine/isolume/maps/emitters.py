"""Features that are only to be seen: lamps and particle effects."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from isolume.core.arrays import Array
from isolume.maps.feature import Color, Flag, Length, Share, Spot

LONGEST_LAMP = 32
Style = Literal["fire", "smoke", "sparks", "magic", "rain"]


class Lamp(Spot):
    """A point light. With a `flag`, it shines only while its region has that flag set."""

    color: Color = (1, 0.6, 0.28)
    """(red, green, blue) from 0 to 1."""
    radius: Annotated[float, Meta(ge=0.5, le=LONGEST_LAMP)] = 6
    """How far it reaches, from 0.5 to 32 tiles."""
    brightness: Annotated[float, Meta(ge=0, le=4)] = 1
    """From 0 to 4."""
    flicker: Share = 0.2
    """From 0, steady, to 1."""
    height: Length = 1.2
    """Tiles above the ground."""
    flag: Flag | None = None
    """The flag that it waits for, if any."""


class Effect(Spot):
    """Particles. With a `flag`, they show only while their region has that flag set."""

    style: Style = "fire"
    """One of "fire", "smoke", "sparks", "magic" or "rain"."""
    size: Annotated[float, Meta(ge=0.05, le=32)] = 1
    """Scales it, from 0.05 to 32."""
    height: Length = 0
    """Tiles above the ground."""
    color: Color | None = None
    """In place of the style's own."""
    flag: Flag | None = None
    """The flag that it waits for, if any."""


class EmitterIndex:
    """Finds lamps and effects in a list without a scan. Columns hold their places in that list."""

    def __init__(self) -> None:
        self._glows: list[Any] = []
        self._places: dict[str, set[int]] = {}
        """By `repr`, since a game's own subclass may have fields that cannot be hashed."""

    def number(self, glows: list[Any], glow: Lamp | Effect, in_use: Callable[[], Array]) -> int:
        """Return the place of a lamp or an effect in `glows`, after adding it if it is new.

        A new one takes a place that is not in use, so a lamp that fades does not grow the list.
        """
        if glows is not self._glows:  # loading and undoing replace the list
            self._glows, self._places = glows, {}
            for number, each in enumerate(glows):
                self._places.setdefault(repr(each), set()).add(number)
        key = repr(glow)
        if equal := [number for number in self._places.get(key, ()) if glows[number] == glow]:
            return min(equal)
        used = np.bincount(in_use() + 1, minlength=len(glows) + 2)[1:]  # -1 is none
        number = int(used.argmin())
        if number < len(glows):
            old_key = repr(glows[number])
            if others := self._places.pop(old_key, set()) - {number}:
                self._places[old_key] = others
        glows[number : number + 1] = [glow]
        self._places.setdefault(key, set()).add(number)
        return number
