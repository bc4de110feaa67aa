"""Where a game keeps the player's files: the real folder, or a temporary one during a test."""

import atexit
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import platformdirs

_sandboxes: list[Path] = []
"""The folder of each open `sandbox`. The last one is in use."""


def user_folder(title: str) -> Path:
    """Return the folder for the files of the game with this title. It may not exist yet."""
    if _sandboxes:
        return _sandboxes[-1] / title
    return platformdirs.user_data_path(title, appauthor=False)


def sandbox(folder: Path | None = None) -> ExitStack:
    """Keep the player's files in `folder` until the result is closed. Any order of closing works.

    By default this is the folder of the sandbox that is open, or else a temporary folder. Later
    sandboxes get the same temporary folder, so that one can load what another has saved.
    """
    folder = folder or (_sandboxes[-1] if _sandboxes else Path(_temporary_folder().name))
    _sandboxes.append(folder)
    # Not a generator, which would end the sandbox as soon as it was garbage collected.
    stack = ExitStack()
    stack.callback(_sandboxes.remove, folder)
    return stack


def discard_temporary_folder() -> None:
    """Delete the temporary folder unless a sandbox is open, so that the next one starts empty."""
    if not _sandboxes and _temporary_folder.cache_info().currsize:
        _temporary_folder().cleanup()
        _temporary_folder.cache_clear()


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="isolume-user-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return folder
