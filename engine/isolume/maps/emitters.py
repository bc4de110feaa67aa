"""Features that are purely visual: lamps and particle effects."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from isolume.art.particles import Particles, Style
from isolume.core.arrays import Array
from isolume.maps.feature import Color, Flag, Length, Share, Spot

LONGEST_LAMP = 32


class Lamp(Spot):
    """A point light. With a `flag`, it shines only while its region has that flag set."""

    color: Color = (1, 0.6, 0.28)
    """(red, green, blue) from 0 to 1."""
    radius: Annotated[float, Meta(ge=0.5, le=LONGEST_LAMP)] = 6
    """How far it reaches, from 0.5 to 32 tiles."""
    brightness: Annotated[float, Meta(ge=0, le=4)] = 1
    """How bright it is, from 0 to 4."""
    flicker: Share = 0.2
    """How much it flickers, from 0 for a steady light to 1."""
    height: Length = 1.2
    """Tiles above the ground."""
    flag: Flag | None = None
    """The flag that it waits for, if any."""


class Effect(Spot):
    """A particle emitter. With a `flag`, it shows only while its region has that flag set."""

    style: Style | Particles = "fire"
    """One of "fire", "smoke", "sparks", "magic", "rain", "snow", "mist", or a `Particles`."""
    size: Annotated[float, Meta(ge=0.05, le=32)] = 1
    """Scales it, from 0.05 to 32."""
    height: Length = 0
    """Tiles above the ground."""
    color: Color | None = None
    """A colour that replaces the style's own."""
    flag: Flag | None = None
    """The flag that it waits for, if any."""

    @property
    def _particles(self) -> Particles:
        return self.style if isinstance(self.style, Particles) else Particles.named(self.style)


class EmitterIndex:
    """A hash index into a list of lamps and effects. Columns hold indices into that list."""

    def __init__(self) -> None:
        self._emitters: list[Any] = []
        self._indices: dict[str, set[int]] = {}
        """The indices by `repr`, since a game's subclass may have fields that cannot be hashed."""

    def number(
        self, emitters: list[Any], emitter: Lamp | Effect, in_use: Callable[[], Array]
    ) -> int:
        """Return the index of a lamp or an effect in `emitters`, after adding it if it is new.

        A new one reuses an index that `in_use` does not give, so a lamp that fades does not grow
        the list.
        """
        if emitters is not self._emitters:  # loading and undoing replace the list
            self._emitters, self._indices = emitters, {}
            for number, each in enumerate(emitters):
                self._indices.setdefault(repr(each), set()).add(number)
        key = repr(emitter)
        if equal := [each for each in self._indices.get(key, ()) if emitters[each] == emitter]:
            return min(equal)
        used = np.bincount(in_use() + 1, minlength=len(emitters) + 2)[1:]  # -1 is none
        number = int(used.argmin())
        if number < len(emitters):
            old_key = repr(emitters[number])
            if others := self._indices.pop(old_key, set()) - {number}:
                self._indices[old_key] = others
        emitters[number : number + 1] = [emitter]
        self._indices.setdefault(key, set()).add(number)
        return number
