"""A game's own scripts, systems, features and kinds of unit, by name."""

import os
from collections import ChainMap
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

from isolume.art import builtin
from isolume.art.artwork import Artwork
from isolume.art.images import Source
from isolume.art.library import load_artwork
from isolume.core import checks
from isolume.core.errors import Error
from isolume.core.pipeline import Pipeline
from isolume.maps.actions import ChangeScenery, PlaceScenery, WallDown, WallUp
from isolume.maps.emitters import Effect, Lamp
from isolume.maps.feature import Feature, Marker
from isolume.maps.gates import Gate
from isolume.maps.links import Link
from isolume.sim.entities.kind import UnitKind
from isolume.sim.rules.spawners import Npc, Spawner
from isolume.sim.rules.triggers import Heal, Switch, Teleport, Trigger
from isolume.sim.schedule import SYSTEMS, USUAL_PLACE

Script = Callable[[Any, Any], object]
"""Called with the world and an event."""
AnyScript = TypeVar("AnyScript", bound=Script)
AnySystem = TypeVar("AnySystem", bound=Callable[[Any], object])
LevelSource = TypeVar("LevelSource", bound=str | os.PathLike[str] | Callable[[], Any])
AnyFeature = TypeVar("AnyFeature", bound=type[Feature])

BUILT_IN: tuple[type[Feature], ...] = (
    *(Lamp, Effect, Marker, Npc, Spawner),
    *(Trigger, Teleport, Heal, Switch, Gate, Link),
    *(WallUp, WallDown, PlaceScenery, ChangeScenery),
)


@cache
def _built_in_kinds() -> dict[str, UnitKind]:
    return {name: UnitKind(name=name, sprite=name) for name in builtin.actors()}


class Rules:
    """A game's scripts, systems, features, kinds, art and levels. Files hold names, never code."""

    def __init__(self) -> None:
        self.scripts: dict[str, Script] = {}
        """The registered scripts, by name."""
        self.kinds: dict[str, UnitKind] = {}
        """The registered kinds of unit, by name."""
        self.sprites: dict[str, Artwork] = {}
        """The registered sprites and models, by name."""
        self._levels: dict[str, Path | Callable[[], Any]] = {}
        self._armors: dict[str, dict[str, float]] = {}
        self._damage_script: Script | None = None
        self._systems = Pipeline("system", SYSTEMS, USUAL_PLACE)
        self._features: dict[str, type[Feature]] = {}

    def script(self, function: AnyScript) -> AnyScript:
        """Register `function(world, event)` under its own name. Use it as a decorator."""
        if not callable(function) or not getattr(function, "__name__", "").isidentifier():
            raise Error(f"a script is a function with a name, got {function!r}")
        self.scripts[function.__name__] = function
        return function

    @overload
    def system(self, function: AnySystem, /) -> AnySystem: ...

    @overload
    def system(
        self, /, *, before: str | None = None, after: str | None = None
    ) -> Callable[[AnySystem], AnySystem]: ...

    def system(
        self, function: Any = None, /, *, before: str | None = None, after: str | None = None
    ) -> Any:
        """Run `function(world)` in every tick, next to one of `systems`. Use it as a decorator.

        By default it runs before "deaths". A replay runs it again, and does not record its changes.
        """
        if function is None:
            return partial(self.system, before=before, after=after)
        self._systems.add(function, before, after)
        return function

    @property
    def systems(self) -> tuple[str, ...]:
        """The names of the systems of a tick, the engine's and the game's, in their order."""
        return self._systems.names

    def feature(self, kind: AnyFeature) -> AnyFeature:
        """Register a subclass of `Action`, `Trigger` or another feature. Use it as a decorator."""
        if not (isinstance(kind, type) and issubclass(kind, Feature)):
            raise Error(f"a kind of feature is a subclass of iso.Feature, got {kind!r}")
        if self.features.get(kind.__name__, kind).__module__ != kind.__module__:
            raise Error(f"there is already a kind of feature called {kind.__name__}")
        self._features[kind.__name__] = kind
        return kind

    def armor(self, name: str, /, **shares: float) -> None:
        """Say what share of each type of damage an armour lets through, such as `pierce=0.5`.

        Types that are not given do their whole damage.
        """
        checked = {key: checks.number(key, share, 0, 1000) for key, share in shares.items()}
        self._armors = self._armors | {checks.instance("an armour's name", name, str): checked}

    def damage(self, function: AnyScript) -> AnyScript:
        """Call `function(world, hits)` with all of a tick's blows, before they land.

        `hits` is the "hit" event to come, and the function may change its `amounts` in place. Use
        it as a decorator.
        """
        self._damage_script = self.script(function)
        return function

    def kind(self, name: str, **options: Any) -> UnitKind:
        """Make a `UnitKind` that spawners, NPCs and Tiled maps can name."""
        self.kinds[name] = UnitKind(name=name, **options)
        return self.kinds[name]

    def sprite(self, name: str, source: Source | Artwork, **options: Any) -> Artwork:
        """Load art as `art.sprite` does, under a name by which saved games get its next version."""
        self.sprites[checks.instance("name", name, str)] = load_artwork(source, **options)
        return self.sprites[name]

    def level(self, source: LevelSource) -> LevelSource:
        """Register a level for `iso.new_game`: a file, or a function that returns a `World`.

        Its name is the function's, or the file's without the ending. It is opened when it is first
        needed, and saved games get its later versions. Use it as a decorator on a function.
        """
        made = source if callable(source) else checks.path(source).absolute()
        name = made.stem if isinstance(made, Path) else getattr(made, "__name__", "")
        if not (isinstance(made, Path) or name.isidentifier()):
            raise Error(f"a level is a file or a function with a name, got {source!r}")
        if isinstance(made, Path) and self._levels.get(name, made) != made:
            raise Error(f"there is already a level called {name!r}")
        self._levels[name] = made
        return source

    @property
    def features(self) -> dict[str, type[Feature]]:
        """The kinds of feature that can be placed: the engine's, then the game's."""
        return {kind.__name__: kind for kind in BUILT_IN} | self._features

    def _find_kind(self, kind: str | UnitKind) -> UnitKind:
        """Return a kind by name. A built-in sprite's name works too, so a level needs no game."""
        if isinstance(kind, UnitKind):
            return kind
        return checks.choice("kind of unit", kind, ChainMap(self.kinds, _built_in_kinds()))

    def _script_name(self, script: str | Script) -> str:
        name = script if isinstance(script, str) else getattr(script, "__name__", repr(script))
        self._find_script(name)
        return name

    def _find_script(self, name: str) -> Script:
        if not self.scripts:
            raise Error(
                f"no script is called {name!r}: register it with @rules.script and give the world "
                "those rules, or name the game's module with --game"
            )
        return checks.choice("script", name, self.scripts)
