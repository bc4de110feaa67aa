"""Sounds as samples: float32 [frame, left or right], at the mixer's rate."""

import os
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from isolume import checks
from isolume.errors import Error
from isolume.jit import Array
from isolume.maps import builtin

RATE = 44100

Sound = str | os.PathLike[str] | Array


@cache
def built_in() -> dict[str, Path]:
    folder = Path(str(files("isolume.assets") / "sounds"))
    return {path.stem: path for path in sorted(folder.iterdir())}


def read(sound: Sound) -> Array:
    if builtin.is_name(sound):
        sound = checks.choice("built-in sound", sound, built_in())
    samples = _decoded(Path(sound)) if isinstance(sound, str | os.PathLike) else _given(sound)
    if not len(samples):
        raise Error("a sound needs at least one sample")
    return samples


def _decoded(path: Path) -> Array:
    import miniaudio  # a game with no sound loads no audio library

    try:
        decoded = miniaudio.decode(path.read_bytes(), miniaudio.SampleFormat.FLOAT32, 2, RATE)
    except (OSError, miniaudio.MiniaudioError) as error:
        cause = getattr(error, "strerror", "it is not WAV, FLAC, MP3 or Vorbis")
        raise Error(f"cannot read the sound {path}: {cause}") from None
    return np.nan_to_num(np.frombuffer(decoded.samples, np.float32)).reshape(-1, 2)


def _given(sound: Array) -> Array:
    samples = checks.numbers("a sound", sound)
    if not samples.ndim or samples.shape[1:] not in ((), (1,), (2,)):
        raise Error(f"a sound has shape (samples,) or (samples, 2), got {samples.shape}")
    if samples.dtype == np.int16:
        samples = samples / 32768
    checks.within("a sound's samples run from -1 to 1, unless they are int16", samples, -1, 1)
    return np.broadcast_to(np.c_[samples], (len(samples), 2)).astype(np.float32)
