"""The world being edited, with its history, its file and its backup."""

from pathlib import Path

import isolume as iso
from isolume.editor.edits import Edits
from isolume.editor.storage import Backup, Rescue, WorldFile
from isolume.formats.tiled.importer import TILED

NEW_SIZE = 64, 64
BACKUP_EVERY = 5.0
"""Seconds."""


class Project:
    def __init__(self, world: iso.World, file: WorldFile, backup: Backup) -> None:
        self.backup = backup
        self._start(world, file)

    @staticmethod
    def at(path: Path, rules: iso.Rules, backup: Backup) -> "Project":
        """The world in a file, or a new one that will be saved there."""
        if path.exists() or path.suffix.lower() in TILED:
            return Project(*WorldFile.open(path, rules), backup)
        if not path.parent.is_dir():
            raise iso.Error(f"{path}: there is no folder {path.parent}")
        file = WorldFile(path.name, str(path.resolve()))
        return Project(iso.World(*NEW_SIZE, rules=rules), file, backup)

    @property
    def changed(self) -> bool:
        return self.edits.mark is not self._saved

    @property
    def _game(self) -> iso.World:
        """The level in which play starts, whichever is being edited."""
        return self.edits.world.levels.current

    def new(self, size: tuple[int, int], projection: iso.Projection) -> None:
        world = iso.World(*size, projection=projection, rules=self.edits.world.rules)
        self._start(world, WorldFile())
        self.backup.drop()

    def open(self, path: Path) -> None:
        self._start(*WorldFile.open(path, self.edits.world.rules))
        self.backup.drop()

    def recover(self, rescue: Rescue) -> None:
        self._start(iso.load(rescue.path, self.edits.world.rules), rescue.file)
        self._saved = self._kept = object()
        self.back_up()
        self.backup.wait()
        rescue.discard()

    def save(self, path: Path, overwrite: bool = False) -> None:
        self.edits.commit()
        self.file.save(self._game, path, overwrite)
        self._saved = self._kept = self.edits.mark
        self.backup.drop()

    def back_up(self) -> None:
        self.edits.commit()
        self._kept, self._waited = self.edits.mark, 0.0
        if self.changed:
            self.backup.keep(self._game, self.file)
        else:
            self.backup.drop()

    def rest(self, seconds: float) -> None:
        """Call this in every frame in which nothing is being dragged or typed."""
        self.edits.commit()
        self._waited += seconds
        if self._waited >= BACKUP_EVERY and self.edits.mark is not self._kept:
            self.back_up()

    def _start(self, world: iso.World, file: WorldFile) -> None:
        self.edits, self.file = Edits(world), file
        self._saved = self._kept = self.edits.mark
        self._waited = BACKUP_EVERY
