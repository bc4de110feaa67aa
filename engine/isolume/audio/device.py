"""The audio device, through miniaudio."""

import os
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from isolume.audio.clips import RATE
from isolume.core.arrays import Array

PERIOD_MS = 30
"""A block is long enough for the device's thread to get the GIL while a frame is running."""
STDERR = 2


def open_device(mix: Callable[[int], Array]) -> Any:
    """Return a device that plays what `mix` returns until closed, or None if there is none."""
    import miniaudio  # a game with no sound loads no audio library

    def stream() -> Generator[Array | None, int, None]:
        frames = yield None
        while True:
            frames = yield mix(frames)

    next(blocks := stream())
    try:
        with _silenced_stderr():
            device = miniaudio.PlaybackDevice(miniaudio.SampleFormat.FLOAT32, 2, RATE, PERIOD_MS)
            device.start(blocks)
    except miniaudio.MiniaudioError:
        return None
    return device


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """Discard stderr, where ALSA prints dozens of lines about each device that it does not find."""
    if sys.platform != "linux" or sys.stderr is None:  # a windowed program may have none
        yield
        return
    saved, nowhere = os.dup(STDERR), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, STDERR)
        yield
    finally:
        os.dup2(saved, STDERR)
        os.close(saved)
        os.close(nowhere)
