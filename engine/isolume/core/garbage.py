"""Helping Python's garbage collector, which counts objects and knows nothing of their size."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

COLLECT_EVERY = 256 << 20
"""Bytes of new worlds between two collections."""
RARE_THRESHOLD = 500_000

_allocated = 0
_paused = False


def note_allocation(size: int) -> None:
    """Count the bytes of a new world, and first free the dropped worlds if many may be waiting.

    A world's parts refer to each other, so only a full collection frees it, and those are rare.
    """
    global _allocated
    if _allocated > COLLECT_EVERY:
        _allocated = 0
        gc.collect()
    _allocated += size


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the collector, whose search among a large map's objects is as slow as making them."""
    global _paused
    if not gc.isenabled():
        yield
        return
    _paused = True
    gc.disable()
    try:
        yield
    finally:
        _resume()


@contextmanager
def rare_collections() -> Iterator[None]:
    """Make collections rare, in work that makes many objects which last. Only one thread may."""
    usual = gc.get_threshold()
    gc.set_threshold(RARE_THRESHOLD)
    try:
        yield
    finally:
        if gc.get_threshold()[0] == RARE_THRESHOLD:  # or the game has chosen its own
            gc.set_threshold(*usual)


def promote_all() -> None:
    """Move every object to the oldest generation at once, after work that happens only once.

    The collector would otherwise search all that imports or a start have made, and do so twice.
    """
    if not gc.get_freeze_count():  # or this would undo the program's own `gc.freeze`
        gc.freeze()
        gc.unfreeze()


def _resume() -> None:
    global _paused
    if _paused:
        _paused = False
        gc.enable()


if hasattr(os, "register_at_fork"):  # the thread that paused it is not in the child
    os.register_at_fork(after_in_child=_resume)
