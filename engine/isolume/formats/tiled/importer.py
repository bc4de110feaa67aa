"""A Tiled map as a world, with the maps that its teleports lead to as its levels."""

import itertools
from pathlib import Path
from typing import Any

from isolume.core.errors import Error
from isolume.core.garbage import collector_paused
from isolume.core.reading import FileError, blaming, file_beside
from isolume.formats.tiled.level import ImportContext, TiledLevel
from isolume.sim.levels import Origin
from isolume.sim.world import World

TILED = ".tmx", ".tmj", ".json"
MAX_LEVELS = 256


@collector_paused()
def import_tiled(path: Path, context: ImportContext) -> World:
    """Return the world for a Tiled map, with every map that its teleports reach as a level."""
    return _Importer(context).run(path)


class _Importer:
    """Opens the maps of one game, breadth first, by following their teleports."""

    def __init__(self, context: ImportContext) -> None:
        self._context = context
        self._names: dict[Path, str] = {}
        self._levels: dict[str, TiledLevel] = {}
        self._waiting: list[str] = []
        self._load_error: FileError | None = None

    def run(self, path: Path) -> World:
        """Import the map at `path` and all that it leads to, and return its world."""
        world = self._levels[first := self._open(path)].world
        world.levels.rename(world, first)
        while self._waiting and (self._waiting[0] == first or not self._context.alone):
            self._context.problems.level = name = self._waiting.pop(0)
            with blaming((level := self._levels[name]).path):
                level.populate(self._resolve_teleport)
            if self._load_error and not self._context.problems.thorough:
                raise self._load_error
            if name != first:
                world.levels.add(name, level.world)
        ends = {name: level.world.features._next_id for name, level in self._levels.items()}
        corners = {name: level.corner for name, level in self._levels.items()}
        world.levels._origin = Origin(path.absolute(), self._context.files, ends, [], corners)
        return world

    def _open(self, path: Path) -> str:
        """Lay out a map if it is new, and return its level's name.

        That is the name of its file, with a number added if another level has it.
        """
        with blaming(path):
            key = path.resolve()
        if key not in self._names:
            if len(self._levels) >= MAX_LEVELS:
                raise Error(f"a game holds at most {MAX_LEVELS} maps")
            numbered = (f"{path.stem} {n}".removesuffix(" 1") for n in itertools.count(1))
            name = next(n for n in numbered if n not in self._levels)
            problems = self._context.problems
            before, problems.level = problems.level, name
            try:
                (level := TiledLevel(path, self._context)).lay_out()
            finally:
                problems.level = before
            self._names[key], self._levels[name] = name, level
            self._waiting.append(name)
        return self._names[key]

    def _resolve_teleport(self, here: TiledLevel, fields: dict[str, Any]) -> None:
        """Replace a teleport's map file and `entrance` with a level's name and a point."""
        there, entrance = here, fields.pop("entrance", None)
        if is_map := (written := fields.get("level", "")).lower().endswith(TILED):
            self._context.files.add(path := file_beside(here.path, written))
            if not path.is_file():
                raise Error(f"there is no map {path}")
            if self._context.alone and path.stem not in self._context.rules._levels:
                self._load_error = FileError(
                    f"{here.path}: it leads to {path.name}; register that map with rules.level too"
                )
                raise self._load_error
            try:
                fields["level"] = self._open(path)
            except FileError as error:
                self._load_error = error
                raise
            there = self._levels[fields["level"]]
        if entrance or (is_map and "to" not in fields):
            try:
                shape = there.elements.find(entrance or "start")
            except Error as error:
                raise Error(f"{error} in {there.path.name} to arrive at") from None
            fields["to"] = shape.at
            fields.setdefault("to_floor", shape.floor)
