"""Opening and saving worlds."""

import os
from pathlib import Path

import platformdirs

from isolume import checks
from isolume.errors import Error
from isolume.formats.tiled.importer import import_tiled
from isolume.formats.world import database
from isolume.formats.world.document import build, describe
from isolume.reading import blaming
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World

TILED = ".tmx", ".tmj", ".json"


def load(path: str | os.PathLike[str], rules: Rules | None = None) -> World:
    """Open a world file, or a Tiled map: .tmx, .tmj or .json. `rules` are the game's own."""
    file, rules = _path(path), Rules() if rules is None else checks.instance("rules", rules, Rules)
    if file.suffix.lower() in TILED:
        return import_tiled(file, rules)
    with blaming(file):
        return build(database.read(file), rules)


def save(world: World, path: str | os.PathLike[str]) -> None:
    """Write a world and its other levels. The file is never left half written."""
    file, document = _path(path), describe(checks.instance("world", world, World))
    with blaming(file):
        if file.suffix.lower() in TILED:
            raise Error("a world is not saved as a Tiled map; end its name in .world")
        database.write(document, file)


def user_file(game: str, name: str) -> Path:
    """A path for a saved game or settings, in the user's own data folder, which this makes."""
    for part in game, name:
        if not isinstance(part, str) or not part.strip(". ") or set(part) & set('<>:"/\\|?*\0'):
            raise Error(f"{part!r} cannot be the name of a file or folder")
    folder = platformdirs.user_data_path(game, appauthor=False)
    with blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def _path(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise Error(f"a file's path is text or a Path, got {type(path).__name__}")
    return Path(path)
