"""Opening and saving worlds."""

import os
import zlib
from pathlib import Path

from isolume.core import checks
from isolume.core.errors import Error
from isolume.core.journal import is_replaying
from isolume.core.reading import Sources, blaming
from isolume.core.writing import is_locked
from isolume.formats.patching.edition import describe_save
from isolume.formats.patching.update import as_saved, updated
from isolume.formats.tiled.importer import TILED, import_tiled
from isolume.formats.tiled.level import ImportContext
from isolume.formats.tiled.opening import Progress, open_tiled, quiet
from isolume.formats.tiled.problems import Problems
from isolume.formats.world import database
from isolume.formats.world.document import Document
from isolume.sim.findings import Finding, check
from isolume.sim.levels import Levels
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World


def load(
    path: str | os.PathLike[str],
    rules: Rules | None = None,
    *,
    update: bool = True,
    progress: Progress = quiet,
) -> World:
    """Open a world file, or a Tiled map: .tmx, .tmj or .json. `rules` are the game's own.

    A world file takes the kinds, the art and the levels that they have now, and is refused if it
    names what they lack. With `update=False`, or with no rules, it opens as it was saved.
    """
    file, update = checks.path(path), checks.boolean("update", update) and rules is not None
    rules = Rules() if rules is None else checks.instance("rules", rules, Rules)
    if file.suffix.lower() in TILED:
        return open_tiled(file, rules, progress)
    progress(f"reading {file.name}")
    document = read(file)
    return updated(document, rules, file) if update else as_saved(document, rules, file)


def read(path: Path) -> Document:
    """Return the blobs of a world file."""
    with blaming(path):
        return database.read(path)


def check_file(path: Path, rules: Rules, progress: Progress = quiet) -> list[Finding]:
    """Return the problems in a Tiled map's files and properties, then all that `check` finds."""
    if path.suffix.lower() not in TILED:
        return check(load(path, rules, update=False, progress=progress))
    job = ImportContext(rules, Problems(thorough=True), Sources(), progress)
    world = import_tiled(path, job)
    return [*job.problems, *check(world)]


def save(world: World, path: str | os.PathLike[str]) -> None:
    """Write a world and its other levels. The file is never left half written."""
    save_with(world, path, {})


def save_with(world: World, path: str | os.PathLike[str], extras: Document) -> None:
    """Save a world, and in the same file some blobs that are no part of it."""
    file, levels = checks.path(path), checks.instance("world", world, World).levels
    if is_replaying():  # a replayed checkpoint must not overwrite a newer save
        return
    if any(
        level._scripts.defer(lambda: save_with(world, file, extras)) for level in levels.values()
    ):
        return
    if any(not each.done for each in levels._sequences):
        raise Error(f"{file}: a sequence is running, and cannot be saved; Game.save waits for it")
    if world.map._journal.relay:
        raise Error(f"{file}: a client has only a part of the world; its server saves the game")
    write(describe_save(world) | extras, file, levels)


def write(document: Document, path: Path, game: Levels[World] | None = None) -> None:
    """Write a world file, unless a server keeps another game than `game` in it."""
    if is_replaying():
        return
    with blaming(path):
        if path.suffix.lower() in TILED:
            raise Error("a world is not saved as a Tiled map; end its name in .world")
        ours = game is not None and path.resolve() in game._served_files
        if not ours and is_locked(server_lock(path)):
            raise Error("a running server keeps its game in it, and would write over this one")
        database.write(document, path)


def server_lock(path: Path) -> Path:
    """Return the hidden file that a server locks for as long as it saves to `path`."""
    target = path.resolve()
    return target.with_name(f".{target.name[:50]}.{zlib.crc32(os.fsencode(target.name)):08x}.lock")
