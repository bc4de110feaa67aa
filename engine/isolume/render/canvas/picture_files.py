"""Noticing that a picture file which is being shown has changed."""

import os
from contextlib import suppress

CHECKS_PER_BATCH = 16
MAX_FILES = 4096

Stamp = tuple[int, int, int]


class FileStamps:
    """Asks the system about a few files in each batch, in turn, so that many icons cost little."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[Stamp | None, int]] = {}
        """For each path: its stamp, and the batch in which that was read."""
        self._shown: set[str] = set()
        self._batch = self._checks = self._interval = 0

    def stamp(self, path: str, batch: int) -> Stamp | None:
        """Return what tells this version of a file from others. One that is gone keeps its last."""
        if batch != self._batch:
            self._interval = (len(self._shown) - 1) // CHECKS_PER_BATCH
            self._batch, self._checks, self._shown = batch, 0, set()
        self._shown.add(path)
        stamp, checked = self._files.get(path, (None, batch))
        if not stamp or (batch - checked > self._interval and self._checks < CHECKS_PER_BATCH):
            self._checks += bool(stamp)
            with suppress(OSError, ValueError):
                status = os.stat(path)  # noqa: PTH116
                stamp = status.st_mtime_ns, status.st_size, status.st_ino
            if len(self._files) > MAX_FILES:
                self._files.clear()
            self._files[path] = stamp, batch
        return stamp
