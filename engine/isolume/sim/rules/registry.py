"""A game's own scripts, features and kinds of unit, by name."""

from collections import ChainMap
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from isolume import checks
from isolume.errors import Error
from isolume.maps import builtin
from isolume.maps.actions import ChangeScenery, PlaceScenery, WallDown, WallUp
from isolume.maps.feature import Feature, Marker
from isolume.maps.glow import Effect, Lamp
from isolume.sim.rules.spawners import Npc, Spawner
from isolume.sim.rules.triggers import Heal, Switch, Teleport, Trigger
from isolume.sim.units.kind import UnitKind

Script = Callable[[Any, Any], object]
"""Called with the world and an event."""
AnyScript = TypeVar("AnyScript", bound=Script)
AnyFeature = TypeVar("AnyFeature", bound=type[Feature])

BUILT_IN: tuple[type[Feature], ...] = (
    *(Lamp, Effect, Marker, Npc, Spawner),
    *(Trigger, Teleport, Heal, Switch),
    *(WallUp, WallDown, PlaceScenery, ChangeScenery),
)


@cache
def _built_in_kinds() -> dict[str, UnitKind]:
    return {name: UnitKind(name=name, sprite=name) for name in builtin.actors()}


class Rules:
    """Files hold names, never code, and this is where the names are looked up."""

    def __init__(self) -> None:
        self.scripts: dict[str, Script] = {}
        """The registered scripts, by name."""
        self.kinds: dict[str, UnitKind] = {}
        """The registered kinds of unit, by name."""
        self._features: dict[str, type[Feature]] = {}

    def script(self, function: AnyScript) -> AnyScript:
        """A decorator that registers `function(world, event)` under its own name."""
        if not callable(function) or not getattr(function, "__name__", "").isidentifier():
            raise Error(f"a script is a function with a name, got {function!r}")
        self.scripts[function.__name__] = function
        return function

    def feature(self, kind: AnyFeature) -> AnyFeature:
        """A decorator that registers a subclass of `Action`, `Trigger` or another feature."""
        if not (isinstance(kind, type) and issubclass(kind, Feature)):
            raise Error(f"a kind of feature is a subclass of iso.Feature, got {kind!r}")
        if self.features.get(kind.__name__, kind).__module__ != kind.__module__:
            raise Error(f"there is already a kind of feature called {kind.__name__}")
        self._features[kind.__name__] = kind
        return kind

    def kind(self, name: str, **options: Any) -> UnitKind:
        """Make a `UnitKind` that spawners, NPCs and Tiled maps can name."""
        self.kinds[name] = UnitKind(name=name, **options)
        return self.kinds[name]

    @property
    def features(self) -> dict[str, type[Feature]]:
        """The kinds of feature that can be placed: the engine's, then the game's."""
        return {kind.__name__: kind for kind in BUILT_IN} | self._features

    def find_kind(self, kind: str | UnitKind) -> UnitKind:
        """A built-in sprite's name serves too, so that a level works before its game does."""
        if isinstance(kind, UnitKind):
            return kind
        return checks.choice("kind of unit", kind, ChainMap(self.kinds, _built_in_kinds()))

    def script_name(self, script: str | Script) -> str:
        name = script if isinstance(script, str) else getattr(script, "__name__", repr(script))
        self.find_script(name)
        return name

    def find_script(self, name: str) -> Script:
        if not self.scripts:
            raise Error(
                f"no script is called {name!r}: register it with @rules.script and give the world "
                "those rules, or name the game's module with --game"
            )
        return checks.choice("script", name, self.scripts)
