"""A server's save file."""

import os
from concurrent.futures import Future, ThreadPoolExecutor

from isolume.core import checks
from isolume.core.errors import Error, report
from isolume.core.reading import blaming
from isolume.core.writing import try_lock
from isolume.formats import files
from isolume.formats.patching.edition import describe_save
from isolume.formats.world.document import Document
from isolume.net.faults import log_skipped
from isolume.net.players import RECORDS
from isolume.sim.world import World


class SaveFile:
    """The file in which one server keeps its game. Nothing else may save there until `close`."""

    def __init__(self, path: str | os.PathLike[str], level: World) -> None:
        self._path, self._writer = checks.path(path, "save"), ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        with blaming(self._path):
            self._path = self._path.absolute()
            if not (lock := try_lock(files.server_lock(self._path))):
                raise Error("another server keeps its game in it; stop that, or name another file")
        self._lock = lock
        try:
            self.world = self._resume(level)
            """The saved game, or the level if there was none yet."""
        except BaseException:
            lock.close()
            raise
        self.world.levels._served_files.add(self._path.resolve())

    def _resume(self, level: World) -> World:
        with blaming(self._path):
            if not self._path.exists() or not self._path.stat().st_size:
                return level
        saved = files.load(self._path, level.rules)
        if RECORDS not in saved.data:
            raise Error(f"{self._path}: it is not a server's save, so it was not overwritten")
        served: World = saved.levels.get(level.name, saved)
        return served

    def write(self) -> None:
        """Save now or, if a script is running, as its tick ends."""
        if any(level._scripts.defer(self.write) for level in self.world.levels.values()):
            return
        if self._writing:
            self._writing.result()
        files.write(self._describe(), self._path, self.world.levels)

    def write_in_background(self) -> None:
        """Save on another thread, unless a save is under way. A failure is only reported."""
        if not self._writing or self._writing.done():
            try:
                self._writing = self._writer.submit(self._try_to_write, self._describe())
            except Error as error:
                report(error)

    def close(self) -> None:
        """Wait for any save that is under way, and let others have the file."""
        self._writer.shutdown()
        self.world.levels._served_files.discard(self._path.resolve())
        self._lock.close()

    def _describe(self) -> Document:
        return describe_save(self.world, log_skipped)

    def _try_to_write(self, document: Document) -> None:
        try:
            files.write(document, self._path, self.world.levels)
        except Error as error:
            report(error)
