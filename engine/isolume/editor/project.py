"""The world being edited, with its history, its file and its backup."""

from pathlib import Path

import isolume as iso
from isolume.editor.edits import Edits
from isolume.editor.storage import Backup, RecoveryFile, WorldFile
from isolume.formats.tiled.importer import TILED

NEW_SIZE = 64, 64
BACKUP_EVERY = 5.0
"""The least time between two backups, in seconds."""


class Project:
    """The world that is open, and whether its changes have been saved or backed up."""

    def __init__(self, world: iso.World, file: WorldFile, backup: Backup) -> None:
        self.backup = backup
        self._start(world, file)

    @staticmethod
    def at(path: Path, rules: iso.Rules, backup: Backup) -> "Project":
        """Return a project for the world in a file, or for a new one that will be saved there."""
        if path.exists() or path.suffix.lower() in TILED:
            return Project(*WorldFile.open(path, rules), backup)
        if not path.parent.is_dir():
            raise iso.Error(f"{path}: there is no folder {path.parent}")
        file = WorldFile(path.name, str(path.resolve()))
        return Project(iso.World(*NEW_SIZE, rules=rules), file, backup)

    @property
    def changed(self) -> bool:
        """Whether the world differs from the one that was last opened or saved."""
        return self.edits.revision is not self._saved

    @property
    def _game(self) -> iso.World:
        """The level in which play starts, whichever is being edited."""
        return self.edits.world.levels.current

    def new(self, size: tuple[int, int], projection: iso.Projection) -> None:
        """Start an empty world of (width, height) tiles, and drop the present one."""
        world = iso.World(*size, projection=projection, rules=self.edits.world.rules)
        self._start(world, WorldFile())
        self.backup.discard()

    def open(self, path: Path) -> None:
        """Open a world file or a Tiled map, and drop the present world."""
        self._start(*WorldFile.open(path, self.edits.world.rules))
        self.backup.discard()

    def recover(self, recovery: RecoveryFile) -> None:
        """Open the work that a crashed editor left, as unsaved, and take over its backup."""
        self._start(iso.load(recovery.path, self.edits.world.rules, update=False), recovery.file)
        self._saved = self._kept = object()
        self.back_up()
        self.backup.wait()
        recovery.discard()

    def save(self, path: Path, overwrite: bool = False) -> None:
        """Save all levels.

        Without `overwrite`, raise `WouldOverwrite` if other work would be lost.
        """
        self.edits.commit()
        self.file.save(self._game, path, overwrite)
        self._saved = self._kept = self.edits.revision
        self.backup.discard()

    def back_up(self) -> None:
        """Start to write a backup if there are unsaved changes, or else delete the backup."""
        self.edits.commit()
        self._kept, self._waited = self.edits.revision, 0.0
        if self.changed:
            self.backup.write(self._game, self.file)
        else:
            self.backup.discard()

    def idle(self, seconds: float) -> None:
        """End the open step, and back up if due.

        Call it in each frame with no dragging or typing.
        """
        self.edits.commit()
        self._waited += seconds
        if self._waited >= BACKUP_EVERY and self.edits.revision is not self._kept:
            self.back_up()

    def _start(self, world: iso.World, file: WorldFile) -> None:
        self.edits, self.file = Edits(world), file
        self._saved = self._kept = self.edits.revision
        self._waited = BACKUP_EVERY
