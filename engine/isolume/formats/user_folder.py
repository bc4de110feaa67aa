"""Where a game keeps the player's files: the real folder, or a temporary one during a test."""

import atexit
import re
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import platformdirs

from isolume.core import checks
from isolume.core.errors import Error
from isolume.core.reading import blaming

NOT_IN_NAMES = r'[<>:"/\\|?*\0]'
_sandboxes: list[Path] = []
"""The folder of each open `sandbox`. The last one is in use."""


def user_folder(game: str) -> Path:
    """Return the folder for the files of the game with this title. It may not exist yet."""
    title = re.sub(NOT_IN_NAMES, "", checks.instance("game", game, str)).strip(". ")
    if not title:
        raise Error(f"{game!r} cannot be the name of a folder")
    if _sandboxes:
        return _sandboxes[-1] / title
    return platformdirs.user_data_path(title, appauthor=False)


def user_path(game: str, name: str) -> Path:
    """Return the path of one of a game's files. Neither it nor its folder is made."""
    folder = user_folder(game)
    if not isinstance(name, str) or not name.strip(". ") or re.search(NOT_IN_NAMES, name):
        raise Error(f"{name!r} cannot be the name of a file")
    return folder / name


def user_file(game: str, name: str) -> Path:
    """Return a path for a saved game or settings in the user's data folder, and make that folder.

    While a `Playtest` is open, the folder is a temporary one.
    """
    folder = (path := user_path(game, name)).parent
    with blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return path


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
