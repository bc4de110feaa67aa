"""What every file reader needs: bounded reads, relative paths, and errors that name the file."""

import json
import os
import re
import stat
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from isolume.core.cache import Cache
from isolume.core.errors import Error

LARGEST_FILE = 1 << 29
DEEPEST_PATH = 64
FILE_CLOCK_STEP = 2 * 10**9
"""Nanoseconds. The coarsest file systems cannot tell two writes apart within this time."""
Item = TypeVar("Item")


class FileError(Error):
    """An error that already names its file."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.splitlines()))


class Sources(dict[Path, tuple[int, int] | None]):
    """The files that something was read from, each with its (mtime, size) from before the read."""

    def add(self, path: Path) -> None:
        """Record a file's current modification time and size, or None if it is missing."""
        try:
            status = path.stat()
            self[path] = status.st_mtime_ns, status.st_size
        except (OSError, ValueError):
            self[path] = None

    def now(self) -> "Sources":
        """Return the same files with their current times and sizes, to compare with these."""
        again = Sources()
        for path in self:
            again.add(path)
        return again


class FileCache(Generic[Item]):
    """Keeps what `read` made of a path, until any of the files that `files_of` lists changes."""

    def __init__(
        self,
        read: Callable[[Path], Item],
        files_of: Callable[[Path], list[Path]],
        budget: int,
        cost: Callable[[Item], int],
    ) -> None:
        self._read, self._files_of = read, files_of
        self._entries = Cache[tuple[Item, Sources]](budget, lambda entry: cost(entry[0]))

    def get(self, path: Path) -> Item:
        """Return what the file holds now."""
        key = path.absolute()
        if (entry := self._entries.peek(key)) and entry[1] != entry[1].now():
            self._entries.discard(key)
        return self._entries.get(key, self._load, path)[0]

    def _load(self, path: Path) -> tuple[Item, Sources]:
        sources, settled = Sources(), time.time_ns() - FILE_CLOCK_STEP
        for file in self._files_of(path.absolute()):
            sources.add(file)
        if any(status and status[0] > settled for status in sources.values()):
            sources[path.absolute()] = None  # another write could leave the same time
        return self._read(path), sources


@contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """Turn errors raised in the block into a `FileError` whose message starts with `path`."""
    try:
        yield
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    except MemoryError:
        raise FileError(f"{path}: there is not enough memory for it") from None
    except RecursionError:
        raise FileError(f"{path}: it is nested too deeply") from None
    except KeyError as error:
        raise FileError(f"{path}: it lacks {error}") from None
    except (Error, ValueError, LookupError, OverflowError) as error:
        raise FileError(f"{path}: {error}") from None
    except (TypeError, AttributeError) as error:
        raise FileError(f"{path}: it is not laid out as its format says ({error})") from None


def read_bytes(path: Path) -> bytes:
    """Return the contents of a regular file of at most `LARGEST_FILE` bytes."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # a pipe or a device might never end
        raise Error("it is not a file")
    if status.st_size > LARGEST_FILE:
        raise Error(f"it is larger than the limit of {LARGEST_FILE >> 20} MB")
    return path.read_bytes()


def read_json(path: Path) -> Any:
    """Parse a JSON file in UTF-8, UTF-16 or UTF-32. A syntax error gives its line number."""
    data = read_bytes(path)
    try:
        data = data.decode(json.detect_encoding(data)).encode()
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        cause = re.sub(
            r"(?<=\()byte (\d+)",
            lambda byte: "line " + str(data.count(b"\n", 0, int(byte[1])) + 1),
            str(error).removeprefix("JSON is malformed: "),
        )
        raise Error(f"it is cut short, or not JSON: {cause}") from None


def beside(file: Path, written: str) -> str:
    """Resolve a path that is written in `file`, perhaps with backslashes, to an absolute path.

    An empty path or a URL is returned unchanged.
    """
    if not written or "://" in written:
        return written
    return os.path.normpath(file.absolute().parent / written.replace("\\", "/"))


def file_beside(file: Path, written: str) -> Path:
    """Return the file to open for a path that is written in `file`."""
    return as_on_disk(Path(beside(file, written)))


def as_on_disk(path: Path) -> Path:
    """Return the file that a path means where it was written, or the path if there is none.

    Windows and macOS ignore the case of names, and macOS also how accents are encoded.
    """
    if os.path.lexists(path) or path == path.parent or len(path.parts) > DEEPEST_PATH:
        return path
    with suppress(OSError, ValueError):
        entries, name = as_on_disk(path.parent).iterdir(), _folded(path.name)
        return min((each for each in entries if _folded(each.name) == name), default=path)
    return path


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
