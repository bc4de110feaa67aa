"""The File menu's commands, each of which asks before anything could be lost."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from isolume.editor.session import Session
from isolume.editor.storage import RecoveryFile, WouldOverwrite
from isolume.editor.ui.dialogs import Dialogs
from isolume.formats.tiled.importer import TILED

Then = Callable[[], object]


class Files:
    """The commands of the File menu. `end` is called to close the editor."""

    def __init__(self, session: Session, dialogs: Dialogs, end: Then) -> None:
        self._session, self._project, self._dialogs = session, session.project, dialogs
        self._end = end

    def new(self) -> None:
        """Ask for a size, and start an empty world."""
        self._leave(lambda: self._dialogs.new_world(self._project.new))

    def open(self, title: str = "Open", endings: tuple[str, ...] = (".world", *TILED)) -> None:
        """Ask for a file, and open it."""
        self._leave(lambda: self._dialogs.choose_file(title, endings, self._project.open))

    def import_tiled(self) -> None:
        """Ask for a Tiled map, and open it."""
        self.open("Import a Tiled map", TILED)

    def save(self, then: Then = lambda: None) -> None:
        """Save the world, asking for a name if it has none, and call `then` if that succeeds."""
        if self._project.file.path is None:
            self.save_as(then)
        else:
            self._write(Path(self._project.file.path), then)

    def save_as(self, then: Then = lambda: None) -> None:
        """Ask for a name and save the world, and call `then` if that succeeds."""
        name = f"{self._project.file.name.removesuffix('.world')}.world"
        self._dialogs.choose_file("Save as", (".world",), lambda to: self._write(to, then), name)

    def quit(self) -> None:
        """Delete the backup and close the editor, once any changes are saved or given up."""

        def end() -> None:
            self._project.backup.discard()
            self._end()

        self._leave(end)

    def offer(self, recoveries: list[RecoveryFile]) -> None:
        """Offer to recover, one by one, the work that crashed editors left."""
        if not recoveries:
            return
        recovery, *rest = recoveries

        def discard() -> None:
            recovery.discard()
            self.offer(rest)

        when = datetime.fromtimestamp(recovery.path.stat().st_mtime)
        self._dialogs.ask(
            "Unsaved work",
            f"The editor ended with changes to “{recovery.file.name}” that were not saved. "
            f"There is a copy from {when:%H:%M on %d %B}.",
            {
                "Recover": lambda: self._project.recover(recovery),
                "Discard": discard,
                "Later": lambda: self.offer(rest),
            },
        )

    def _leave(self, then: Then) -> None:
        self._project.edits.commit()
        if not self._project.changed:
            then()
            return
        self._dialogs.ask(
            "Unsaved changes",
            f"Save the changes to “{self._project.file.name}”?",
            {"Save": lambda: self.save(then), "Don't save": then, "Cancel": None},
        )

    def _write(self, path: Path, then: Then, overwrite: bool = False) -> None:
        try:
            self._project.save(path, overwrite)
        except WouldOverwrite as error:
            answers = {
                "Save as…": lambda: self.save_as(then),
                "Overwrite": lambda: self._write(path, then, overwrite=True),
                "Cancel": None,
            }
            self._dialogs.ask("Overwrite?", f"{error}.", answers)
        else:
            self._session.say(f"Saved {path.name}")
            then()
