"""Where a voice gets its samples: from memory or from a file, and at another speed if need be.

Each source's `read(frames)` returns the next float32 (frames, 2), or fewer at the sound's end.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from isolume.audio.clips import HEADER_SLACK, RATE, Clip, LongFile, cut_short
from isolume.core.arrays import Array
from isolume.core.errors import report

STREAM_BLOCK = 2048
SILENCE = np.zeros((0, 2), np.float32)


class ClipSource:
    """Reads a sound that is in memory."""

    rate = RATE

    def __init__(self, clip: Clip, loop: bool) -> None:
        self._samples, self._loop = clip.loop if loop else clip.once, loop
        self._position = clip.loop_start if loop else 0

    def read(self, frames: int) -> Array:
        """Return the next frames."""
        start, self._position = self._position, self._position + frames
        if self._loop:
            return self._samples[np.arange(start, start + frames) % len(self._samples)]
        return self._samples[start : start + frames]


class FileSource:
    """Decodes a file a block at a time as it plays (streaming), at the file's own rate."""

    def __init__(self, file: LongFile, loop: bool) -> None:
        self.rate, self._blocks, self._left_over = file.rate, _blocks(file, loop), SILENCE

    def read(self, frames: int) -> Array:
        """Return the next frames."""
        parts, count = [self._left_over], len(self._left_over)
        while count < frames and (block := next(self._blocks, None)) is not None:
            parts.append(block)
            count += len(block)
        samples = np.concatenate(parts)
        self._left_over = samples[frames:]
        return samples[:frames]


def _blocks(file: LongFile, loop: bool) -> Iterator[Array]:
    """Yield a file's samples. If it is damaged or removed on the way, the sound ends there."""
    import miniaudio

    float32 = miniaudio.SampleFormat.FLOAT32
    with suppress(OSError, miniaudio.MiniaudioError):
        while True:
            frames = 0
            for block in miniaudio.stream_file(str(file.path), float32, 2, file.rate, STREAM_BLOCK):
                frames += len(block) // 2
                yield np.nan_to_num(np.frombuffer(block, np.float32)).reshape(-1, 2)
            if frames / file.rate < file.seconds - HEADER_SLACK:
                return report(cut_short(file.path))  # the device's thread has nobody to raise to
            if not (loop and frames):
                return


class Resampler:
    """Reads a source at the mixer's rate and at any pitch, by cubic (Catmull-Rom) interpolation."""

    def __init__(self, sound: Clip | LongFile, loop: bool) -> None:
        self._source = (
            ClipSource(sound, loop) if isinstance(sound, Clip) else FileSource(sound, loop)
        )
        self._buffer: Array = np.zeros((1, 2), np.float32)
        """The source's frames from the one before the next to be played."""
        self._fraction = 0.0

    def read(self, frames: int, pitch: float = 1) -> Array:
        """Return the next frames. A `pitch` of 2 is an octave higher, and twice as fast."""
        step = pitch * self._source.rate / RATE
        end = self._fraction + step * frames
        if (missing := int(end) + 4 - len(self._buffer)) > 0:
            self._buffer = np.concatenate([self._buffer, self._source.read(missing)])
        buffer, fraction = self._buffer, self._fraction
        self._buffer, self._fraction = buffer[int(end) :], end % 1
        if step == 1 and not fraction:
            return buffer[1 : frames + 1]
        places = fraction + step * np.arange(frames)
        places = places[places < len(buffer) - 1]
        index, t = places.astype(int), (places % 1).astype(np.float32)[:, None]
        a, b, c, d = (buffer.take(index + n, axis=0, mode="clip") for n in range(4))
        curve: Array = c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))
        samples: Array = b + t / 2 * curve
        return samples
