"""Sounds as samples: float32 [frame, left or right], at the mixer's rate."""

import os
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isolume.art import builtin
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error

RATE = 44100
SETTLING = 1024
"""Frames after which the resampler's filter has forgotten that it began in silence."""

Sound = str | os.PathLike[str] | Array


class Clip(NamedTuple):
    """A sound at the mixer's rate. Its two arrays share their memory."""

    once: Array
    """The samples to play once."""
    loop: Array
    """The samples to repeat, whose end runs smoothly into their start."""
    loop_start: int = 0
    """The frame of `loop` at which the sound begins."""


@cache
def built_in() -> dict[str, Path]:
    """Return the file of each built-in sound, by its name."""
    folder = Path(str(files("isolume.assets") / "sounds"))
    return {path.stem: path for path in sorted(folder.iterdir())}


def load(sound: Sound) -> Clip:
    """Decode a built-in sound or a file, or check an array, and bring it to the mixer's rate."""
    if builtin.is_name(sound):
        sound = checks.choice("built-in sound", sound, built_in())
    if isinstance(sound, str | os.PathLike):
        samples, rate = _decoded(Path(sound))
    else:
        samples, rate = _given(sound), RATE
    if not len(samples):
        raise Error("a sound needs at least one sample")
    return Clip(samples, samples) if rate == RATE else _resampled(samples, rate)


def read(sound: Sound) -> Array:
    """Return the samples of a sound as it is played once."""
    return load(sound).once


def _decoded(path: Path) -> tuple[Array, int]:
    """Return a file's samples at its own rate, and that rate."""
    import miniaudio  # a game with no sound loads no audio library

    try:
        rate = _rate_of(data := path.read_bytes())
        decoded = miniaudio.decode(data, miniaudio.SampleFormat.FLOAT32, 2, rate)
    except (OSError, miniaudio.MiniaudioError) as error:
        cause = getattr(error, "strerror", "it is not WAV, FLAC, MP3 or Vorbis")
        raise Error(f"cannot read the sound {path}: {cause}") from None
    return np.nan_to_num(np.frombuffer(decoded.samples, np.float32)).reshape(-1, 2), rate


def _rate_of(data: bytes) -> int:
    """Return the sample rate in a file's header, or the mixer's if no format can be told."""
    import miniaudio

    for format in "wav", "flac", "vorbis", "mp3":
        with suppress(miniaudio.MiniaudioError, ZeroDivisionError):
            return int(getattr(miniaudio, f"{format}_get_info")(data).sample_rate) or RATE
    return RATE


def _resampled(samples: Array, rate: int) -> Clip:
    """Resample a sound and then its start again, so that the join is filtered like the rest."""
    import miniaudio

    count, float32 = len(samples), miniaudio.SampleFormat.FLOAT32
    length = max(round(count * RATE / rate), 1)
    again = samples[np.arange(2 * SETTLING * count // length + 2) % count]
    # The two lengths stand for the two rates, so that one loop is a whole number of frames.
    source = b"".join([samples.data, again.data])
    converted = miniaudio.convert_frames(float32, 2, count, source, float32, 2, length)
    frames = np.frombuffer(converted, np.float32).reshape(-1, 2)
    return Clip(frames[:length], frames[SETTLING : SETTLING + length], -SETTLING % length)


def _given(sound: Array) -> Array:
    samples = checks.numbers("a sound", sound)
    if not samples.ndim or samples.shape[1:] not in ((), (1,), (2,)):
        raise Error(f"a sound has shape (samples,) or (samples, 2), got {samples.shape}")
    if samples.dtype == np.int16:
        samples = samples / 32768
    checks.within("a sound's samples run from -1 to 1, unless they are int16", samples, -1, 1)
    return np.broadcast_to(np.c_[samples], (len(samples), 2)).astype(np.float32)
