"""The file behind a world, and the copy that outlives a crash."""

import hashlib
import secrets
import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec

import isolume as iso
from isolume.core.reading import blaming
from isolume.core.writing import is_locked, replacing, try_lock
from isolume.formats.patching.edition import describe_save
from isolume.formats.patching.kinds import update_kinds_and_art
from isolume.formats.tiled.importer import TILED
from isolume.formats.world import database
from isolume.formats.world.document import Document


class WouldOverwrite(iso.Error):
    """Saving would lose what is in a file, so the user has to agree."""


@dataclass
class WorldFile:
    """The file that a world came from, with a hash to notice if something else changes it."""

    name: str = "untitled"
    path: str | None = None
    """The full path, or None until the world is first saved. A Tiled map is only ever read."""
    digest: str | None = None
    """The SHA-256 of the file as it was last read or written."""

    @staticmethod
    def open(path: Path, rules: iso.Rules) -> tuple[iso.World, "WorldFile"]:
        """Load a world file or a Tiled map, and return the world with the record of its file."""
        digest = _digest(path)  # first, so that a save in between counts as a change
        world = iso.load(path, rules, update=False)
        if edition := world.levels._stale_edition:
            # Or a unit that is placed now would make the older ones of its kind look like variants.
            for level in world.levels.values():
                update_kinds_and_art(level, edition)
        if path.suffix.lower() in TILED:
            return world, WorldFile(path.stem)
        return world, WorldFile(path.name, str(path.resolve()), digest)

    def save(self, world: iso.World, path: Path, overwrite: bool = False) -> None:
        """Save a world. Without `overwrite`, raise `WouldOverwrite` rather than lose other work."""
        ours, digest = str(path.resolve()) == self.path, _digest(path)
        at_risk = digest is not None and path.suffix.lower() not in TILED  # `iso.save` spares those
        if at_risk and not overwrite and not (ours and digest == self.digest):
            trouble = "has changed on disk since it was opened" if ours else "already exists"
            raise WouldOverwrite(f"{path.name} {trouble}")
        iso.save(world, path)
        self.name, self.path, self.digest = path.name, str(path.resolve()), _digest(path)


@dataclass(frozen=True)
class RecoveryFile:
    """An editor's unsaved work: a world, a note of its file, and a lock held while it runs."""

    path: Path

    @property
    def note(self) -> Path:
        """The path of the JSON file that says which file the work belongs to."""
        return self.path.with_suffix(".json")

    @property
    def file(self) -> WorldFile:
        """The file that the work belongs to, read from the note."""
        with blaming(self.note):
            return msgspec.json.decode(self.note.read_bytes(), type=WorldFile)

    @property
    def lock_file(self) -> Path:
        """The path of the file that the editor keeps locked while it runs."""
        return self.path.with_suffix(".lock")

    def discard(self) -> None:
        """Delete the world, the note and the lock."""
        for suffix in ".world", ".json", ".lock":
            self.path.with_suffix(suffix).unlink(missing_ok=True)


class Backup:
    """This editor's copy of its unsaved work, which a thread writes to the user's data folder."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or iso.user_file("isolume", "unsaved")
        self._own = RecoveryFile(self._folder / f"{secrets.token_hex(8)}.world")
        self._lock: sqlite3.Connection | None = None
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def abandoned(self) -> list[RecoveryFile]:
        """Return the work of editors that ended without saving it, newest first."""
        paths = sorted(self._folder.glob("*.world"), key=lambda path: -path.stat().st_mtime)
        return [each for each in map(RecoveryFile, paths) if not is_locked(each.lock_file)]

    def write(self, world: iso.World, file: WorldFile) -> None:
        """Take a copy now, and write it while the editor goes on."""
        self.wait()
        if self._lock is None:
            with blaming(self._folder):
                self._folder.mkdir(parents=True, exist_ok=True)
                self._lock = try_lock(self._own.lock_file)
        self._writing = self._writer.submit(
            self._write, describe_save(world), msgspec.json.encode(file)
        )

    def wait(self) -> None:
        """Wait until the copy is on disk, and raise any error from writing it."""
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def release(self) -> None:
        """Finish writing and unlock the copy, so that the next editor offers to recover it."""
        try:
            self.wait()
        finally:
            if self._lock:
                self._lock.close()
            self._lock = None

    def discard(self) -> None:
        """Delete the copy."""
        try:
            self.release()
        finally:
            self._own.discard()

    def _write(self, document: Document, note: bytes) -> None:
        with blaming(self._own.path):
            with replacing(self._own.note) as draft:
                draft.write_bytes(note)
            database.write(document, self._own.path)


def _digest(path: Path) -> str | None:
    with blaming(path):
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
