"""What sprites and models have in common, which is all that the simulation knows of art."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from isolume.art.animation import Animation
from isolume.core import checks
from isolume.core.reading import Sources

MODEL_SUFFIXES = ".glb", ".gltf"


class Origin(NamedTuple):
    """The files that art was read from, and what reads it again with the same options."""

    sources: Sources
    load: Callable[[], "Artwork"]


class Artwork:
    """A `Sprite` or a `Model`. Either one can show a unit, scenery, gear or a projectile."""

    if TYPE_CHECKING:  # each subclass has these as fields

        @property
        def animations(self) -> Mapping[str, Animation]: ...
        @property
        def footprint(self) -> checks.Pair: ...
        @property
        def height(self) -> float | None: ...
        @property
        def deck(self) -> float | None: ...
        @property
        def team_color(self) -> bool: ...
        @property
        def _glows(self) -> bool: ...
        @property
        def _digest(self) -> str: ...

    @property
    def _default_animation(self) -> str:
        """The name of the animation that it shows by default: "idle", or else its first."""
        return "idle" if "idle" in self.animations else next(iter(self.animations))

    @property
    def _origin(self) -> Origin | None:
        """Where it came from, if it is reloaded when its files change."""
        return None

    def _same_as(self, other: "Artwork") -> bool:
        return self is other or self._digest == other._digest

    def _with(self, **changes: Any) -> Self:
        """Return a copy with other values for some fields."""
        return replace(self, **changes)  # type: ignore[type-var]

    def _worn_by(self, wearer: "Artwork | None", slot: str) -> "Artwork":
        """Return the art that shows this as the gear in a slot of `wearer`, or by itself."""
        return self


def is_model_file(source: object) -> bool:
    """Return whether a source is the path of a glTF file."""
    is_path = isinstance(source, str | os.PathLike)
    return is_path and PurePath(source).suffix.lower() in MODEL_SUFFIXES  # type: ignore[arg-type]
