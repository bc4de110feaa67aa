"""The worlds of one game."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from isolume.art.library import Art
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.core.reading import Sources
from isolume.maps.map import Map
from isolume.sim.rules.registry import Rules
from isolume.sim.teams import Teams


class Level(Protocol):
    """The parts of a `World` that the levels of a game share."""

    map: Map
    art: Art
    teams: Teams
    rules: Rules
    data: dict[Any, Any]
    levels: "Levels[Any]"


World = TypeVar("World", bound=Level)


class Origin(NamedTuple):
    """The Tiled map that a game was loaded from, so that it can be watched."""

    path: Path
    files: Sources
    feature_ends: dict[str, int]
    """For each level, the first id after those of the map's own features."""
    renames: list[tuple[str, str]]
    corners: dict[str, Array]
    """By each level's first name: the tile of Tiled's cell (0, 0), which moves as a map grows."""


class Levels(Mapping[str, World]):
    """Worlds by name. They share their rules, teams and `data`. Only the one played advances.

    A level from `rules.level` is opened when it is first asked for by name, and listed from then.
    """

    def __init__(self, world: World) -> None:
        self._name_all({"main": world})
        self.current = world
        """The level that the hero is on, and that `iso.run` shows."""
        self._origin: Origin | None = None
        self._sequences: list[Any] = []
        """The sequences that a `Game` is running on it, during which it cannot be saved."""
        self._served_files: set[Path] = set()
        """The files in which servers keep this game. No other game may be saved there."""
        self._open: Callable[[str], None] | None = None
        """Adds one of the levels of the rules, if the game began with those."""
        self._originals: dict[World, Any] = {}
        """For each such level: how it was before play, as a `patching.edition.Original`."""
        self._stale_edition: Any = None
        """That of its file, if it was opened without being brought up to date."""
        self._version: Any = 1
        """That of the game, for its saves."""

    def __getitem__(self, name: str) -> World:
        if isinstance(name, str) and name in self._worlds:
            return self._worlds[name]
        checks.choice("level", name, dict.fromkeys([*self._worlds, *self._unopened()]))
        assert self._open
        self._open(name)
        return self._worlds[name]

    def _unopened(self) -> list[str]:
        registered = self.current.rules._levels if self._open else ()
        return [name for name in registered if name not in self._worlds]

    def _open_all(self) -> None:
        for name in self._unopened():
            self[name]

    def get(self, name: str, default: Any = None) -> Any:
        """Return the level of this name, or `default` if there is none."""
        return self[name] if name in self else default  # noqa: SIM401

    def __contains__(self, name: object) -> bool:
        return name in self._worlds or name in self._unopened()

    def __iter__(self) -> Iterator[str]:
        return iter(self._worlds)

    def __len__(self) -> int:
        return len(self._worlds)

    def _name_of(self, world: World) -> str:
        """Return the name of a level."""
        return self._names[world]

    def _name_all(self, worlds: dict[str, World]) -> None:
        self._worlds, self._names = worlds, {world: name for name, world in worlds.items()}

    def rename(self, world: World, name: str) -> None:
        """Give a level another name. The first is "main"."""
        if self._worlds.get(checks.instance("name", name, str), world) is not world:
            raise Error(f"there is already a level called {name!r}")
        if self._origin and (old := self._name_of(world)) in self._origin.feature_ends:
            self._origin.feature_ends[name] = self._origin.feature_ends.pop(old)
            self._origin.renames.append((old, name))
        self._name_all({name if each is world else old: each for old, each in self._worlds.items()})

    def _replace(self, old: World, new: World) -> None:
        """Put a world of no game in the place of a level."""
        new.data = old.data
        new.levels, self.current = self, new if self.current is old else self.current
        share_teams(old, new)
        self._name_all({name: new if each is old else each for name, each in self._worlds.items()})

    def _put(self, names: list[str], current: str) -> None:
        """Rename all the levels at once, in order, for a replay."""
        if len({checks.instance("name", name, str) for name in names}) != len(self):
            raise Error("each level needs a name of its own")
        self._name_all(dict(zip(names, self._worlds.values(), strict=True)))
        self.current = self[current]

    def add(self, name: str, world: World) -> None:
        """Make a world a level of this game."""
        first = self.current
        checks.instance("a level", world, type(first))
        if checks.instance("name", name, str) in self._worlds:
            raise Error(f"there is already a level called {name!r}")
        if world.levels is self or len(world.levels) > 1:
            raise Error("that world is already a level of a game")
        if first.map._journal.recording:
            raise Error("a level cannot be added while a replay is being recorded")
        self._worlds[name], self._names[world] = world, name
        first.data.update({key: each for key, each in world.data.items() if key not in first.data})
        world.data = first.data  # while it is alone, as assigning visits every level of its game
        world.levels, world.rules = self, first.rules
        share_teams(first, world)


def share_teams(first: Level, other: Level) -> None:
    """Make two levels share their teams. The friendlier stance wins, as hostile is the default."""
    teams = first.teams
    np.minimum(teams._stances, other.teams._stances, out=teams._stances)
    teams._sharing |= other.teams._sharing
    other.teams._stances, other.teams._sharing = teams._stances, teams._sharing
    other.art.team_colors = first.art.team_colors
