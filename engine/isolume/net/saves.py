"""A server's save file."""

import os
from concurrent.futures import Future, ThreadPoolExecutor

from isolume import checks
from isolume.errors import Error, report
from isolume.formats import files
from isolume.formats.world import database
from isolume.formats.world.document import Document, describe
from isolume.net.players import RECORDS
from isolume.reading import blaming
from isolume.sim.world import World


class SaveFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._writer = checks.path(path, "save"), ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def resume(self, level: World) -> World:
        """The saved game, or the level if there is none yet."""
        with blaming(self._path):
            if not self._path.exists() or not self._path.stat().st_size:
                return level
        saved = files.load(self._path, level.rules)
        if RECORDS not in saved.data:
            raise Error(f"{self._path}: it is not a server's save, so it was not overwritten")
        served: World = saved.levels.get(level.name, saved)
        return served

    def write(self, world: World) -> None:
        if self._writing:
            self._writing.result()
        files.save(world, self._path)

    def write_behind(self, world: World) -> None:
        """Play goes on while the disk is busy, and if it is full."""
        if not self._writing or self._writing.done():
            try:
                self._writing = self._writer.submit(self._try_to_write, describe(world))
            except Error as error:
                report(error)

    def _try_to_write(self, document: Document) -> None:
        try:
            with blaming(self._path):
                database.write(document, self._path)
        except Error as error:
            report(error)
