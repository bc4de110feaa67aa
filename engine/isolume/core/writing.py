"""Atomic replacement of files, and file locks between processes."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if nothing is raised."""
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".{secrets.token_hex(8)}{path.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def try_lock(path: Path, seconds: float = 0) -> sqlite3.Connection | None:
    """Lock an empty file until the result is closed. Returns None if it stays locked `seconds`.

    The lock is SQLite's, as that works on every system and ends with its process.
    """
    lock = None
    if not path.exists():  # the OS gives a clearer error than SQLite if it cannot be made
        path.touch()
    try:
        lock = sqlite3.connect(path, timeout=seconds, check_same_thread=False)
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        if lock:
            lock.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return None
        raise OSError(None, str(error)) from None
    return lock


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock on an empty file, after waiting up to five seconds for it."""
    if not (lock := try_lock(path, 5)):
        raise OSError(None, "another program is using it")
    with closing(lock):
        yield


def is_locked(path: Path) -> bool:
    """Return whether this or another process holds the lock of `try_lock` on a file."""
    if not path.exists():
        return False
    if lock := try_lock(path):
        lock.close()
    return lock is None
