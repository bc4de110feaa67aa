"""Listing saved games. Each file has a small preview, which is read without the world."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.formats.world import database
from isolume.formats.world.document import ART, Document

PREVIEW = "preview"
"""The name of the preview's row. It is kept among the art, whose other names are hashes."""
THUMBNAIL = 256, 256
MAX_SUMMARY_BYTES = 65_536


@dataclass(frozen=True, eq=False)
class Save:
    """A saved game, as `Game.saves` lists it."""

    slot: str
    """The name to give to `Game.load`."""
    time: datetime
    """When it was saved, in the player's time zone."""
    thumbnail: Array | None
    """The world as it was shown, as uint8 (height, width, 4), or None if the file has none."""
    summary: Any
    """What the game gave to `Game.save`, or None."""


class Preview(msgspec.Struct):
    """A preview as it is stored. `pixels` is RGBA, and is empty if there is no thumbnail."""

    time: float
    width: int
    pixels: bytes
    summary: Any


def preview(picture: Image.Image | None, summary: Any) -> Document:
    """Return the blob to save beside a world, with a `picture`, which is shrunk in place."""
    summary = checks.plain("a summary", summary)
    if (size := len(msgspec.msgpack.encode(summary))) > MAX_SUMMARY_BYTES:
        raise Error(f"a summary takes {size} bytes, past the limit of {MAX_SUMMARY_BYTES}")
    width, pixels = 0, b""
    if picture:
        picture.thumbnail(THUMBNAIL)
        width, pixels = picture.width, picture.convert("RGBA").tobytes()
    return {(ART, PREVIEW): msgspec.msgpack.encode(Preview(time.time(), width, pixels, summary))}


def list_saves(folder: Path) -> list[Save]:
    """Return the saved games in a folder, newest first. Only files that have changed are read."""
    saves = []
    for path in sorted(folder.glob("*.world")):
        with suppress(OSError):  # it has just been removed
            if path.is_file():
                status = path.stat()
                saves.append(_read(path, status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    return sorted(saves, key=lambda save: save.time, reverse=True)


def forget_previews() -> None:
    """Read every preview again. After a save, a coarse file clock may not show the change."""
    _read.cache_clear()


@lru_cache(256)
def _read(path: Path, modified: int, *stamp: int) -> Save:
    """Read a preview. A file that is old or damaged is listed too, with the file's own time."""
    slot = path.name.removesuffix(".world")
    with suppress(Error, msgspec.DecodeError, ValueError, OverflowError, OSError, RecursionError):
        if data := database.read_art(path, PREVIEW):
            found = msgspec.msgpack.decode(data, type=Preview)
            pixels = np.frombuffer(found.pixels, np.uint8)
            thumbnail = pixels.reshape(-1, found.width, 4) if found.pixels else None
            return Save(
                slot, datetime.fromtimestamp(found.time).astimezone(), thumbnail, found.summary
            )
    return Save(slot, datetime.fromtimestamp(modified / 1e9).astimezone(), None, None)
