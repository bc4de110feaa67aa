"""The audio device: miniaudio's."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from isolume.audio.clips import RATE
from isolume.core.arrays import Array

PERIOD_MS = 30
"""Long enough for the device's thread to get its turn while a frame keeps Python busy."""
STDERR = 2


def open_device(mix: Callable[[int], Array]) -> Any:
    """A device that plays what `mix` returns until it is closed, or None if there is none."""
    import miniaudio  # a game with no sound loads no audio library

    def stream() -> Generator[Array | None, int, None]:
        frames = yield None
        while True:
            frames = yield mix(frames)

    next(blocks := stream())
    try:
        with _hushed():
            device = miniaudio.PlaybackDevice(miniaudio.SampleFormat.FLOAT32, 2, RATE, PERIOD_MS)
            device.start(blocks)
    except miniaudio.MiniaudioError:
        return None
    return device


@contextmanager
def _hushed() -> Iterator[None]:
    """ALSA prints dozens of lines about each device that it does not find."""
    saved, nowhere = os.dup(STDERR), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, STDERR)
        yield
    finally:
        os.dup2(saved, STDERR)
        os.close(saved)
        os.close(nowhere)
