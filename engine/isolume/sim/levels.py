"""The worlds of one game, and going from one to another."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps.map import Nav
from isolume.maps.table import OWN
from isolume.reading import Sources
from isolume.sim.rules.spawners import carry_npcs
from isolume.sim.units.columns import NONE, TELEPORTED

if TYPE_CHECKING:
    from isolume.sim.world import World

KEPT = "heading", "speed", "sight", "health", "max_health"


class Origin(NamedTuple):
    """The Tiled map that a game was loaded from, so that it can be watched."""

    path: Path
    files: Sources
    feature_ends: dict[str, int]
    """By level: the id past those of the map's own features."""
    renames: list[tuple[str, str]]
    corners: dict[str, Array]
    """By each level's first name: the tile of Tiled's cell (0, 0), which moves as a map grows."""


class Levels(Mapping[str, "World"]):
    """Worlds by name. They share their rules, teams and `data`. Only the one played advances."""

    def __init__(self, world: "World") -> None:
        self._name_all({"main": world})
        self.current = world
        """Where the hero is. `iso.run` shows it."""
        self.origin: Origin | None = None
        self.served_files: set[Path] = set()
        """Where servers keep this game. No other game may be saved there."""

    def __getitem__(self, name: str) -> "World":
        return checks.choice("level", name, self._worlds)

    def get(self, name: str, default: Any = None) -> Any:
        return self._worlds.get(name, default)

    def __contains__(self, name: object) -> bool:
        return name in self._worlds

    def __iter__(self) -> Iterator[str]:
        return iter(self._worlds)

    def __len__(self) -> int:
        return len(self._worlds)

    def name_of(self, world: "World") -> str:
        """Return the name of a level."""
        return self._names[world]

    def _name_all(self, worlds: dict[str, "World"]) -> None:
        self._worlds, self._names = worlds, {world: name for name, world in worlds.items()}

    def rename(self, world: "World", name: str) -> None:
        """Give a level another name. The first is "main"."""
        if self._worlds.get(checks.instance("name", name, str), world) is not world:
            raise Error(f"there is already a level called {name!r}")
        if self.origin and (old := self.name_of(world)) in self.origin.feature_ends:
            self.origin.feature_ends[name] = self.origin.feature_ends.pop(old)
            self.origin.renames.append((old, name))
        self._name_all({name if each is world else old: each for old, each in self._worlds.items()})

    def put(self, names: list[str], current: str) -> None:
        """Name them all at once, in order, for a replay."""
        if len({checks.instance("name", name, str) for name in names}) != len(self):
            raise Error("each level needs a name of its own")
        self._name_all(dict(zip(names, self._worlds.values(), strict=True)))
        self.current = self[current]

    def add(self, name: str, world: "World") -> None:
        """Make a world a level of this game."""
        first = self.current
        checks.instance("a level", world, type(first))
        if checks.instance("name", name, str) in self._worlds:
            raise Error(f"there is already a level called {name!r}")
        if world.levels is self or len(world.levels) > 1:
            raise Error("that world is already a level of a game")
        if first.map.journal.tape:
            raise Error("a level cannot be added while a replay is being recorded")
        self._worlds[name], self._names[world] = world, name
        first.data.update({key: each for key, each in world.data.items() if key not in first.data})
        world.data = first.data  # while it is alone, as assigning visits every level of its game
        world.levels, world.rules = self, first.rules
        share_teams(first, world)


def share_teams(first: "World", other: "World") -> None:
    """Of two stances the friendlier holds, as all start hostile."""
    teams = first.teams
    np.minimum(teams.stances, other.teams.stances, out=teams.stances)
    teams.sharing |= other.teams.sharing
    other.teams.stances, other.teams.sharing = teams.stances, teams.sharing
    other.art.team_colors = first.art.team_colors


def transfer(source: "World", rows: Array, level: "World", places: Array) -> Array:
    """Move units to another level, if both ends allow it. Returns their ids there, or -1."""
    old, new = source.units, level.units
    arrived = np.full(len(rows), NONE)
    allowed = source.map.allows(old.table["position"][rows], Nav.NO_TELEPORT)
    allowed &= level.map.allows(places, Nav.NO_TELEPORT)
    leaving = old.table["id"][rows]
    source.triggers.leave_level(source, rows[allowed])
    allowed &= old.alive(leaving)  # a trigger's script may have taken some away
    new.adopt_columns(old)
    for kind in np.unique(old.table["kind"][rows[allowed]]):
        same = allowed & (old.table["kind"][rows] == kind)
        arrived[same] = new.spawn(old.kinds[kind], places[same], old.table["team"][rows[same]])
    rows, ids = rows[allowed], arrived[allowed]
    new_rows, old_ids = new.table.rows(ids), old.table["id"][rows]
    for name in (*KEPT, *(name for name in old.table.names if name.startswith(OWN))):
        new.table[name][new_rows] = old.table[name][rows]
    new.health[ids] = old.table["health"][rows]
    new.buildings.settle(new_rows)
    for name in "lamp", "effect":
        for number in np.setdiff1d(old.table[name][rows], NONE):
            new.attach(ids[old.table[name][rows] == number], old.attachments[number])
    new.table["jumped"][new_rows] = TELEPORTED
    level.events.about("teleported", new.table, new_rows, old_ids, level=source.name)
    if source.hero is not None and source.hero in old_ids:
        level.hero, level.hour = int(ids[old_ids == source.hero][0]), source.hour
        level.day_length = source.day_length
        level.eyes = source.eyes if level.eyes is None else level.eyes
        source.levels.current = level
    carry_npcs(source, rows, level, ids)
    old.remove(old_ids)
    return arrived
