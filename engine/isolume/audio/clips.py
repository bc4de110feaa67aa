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
from isolume.core.reading import blaming

RATE = 44100
SETTLING = 1024
"""Frames after which the resampler's filter has forgotten that it began in silence."""
LONGEST_CLIP, LONGEST_MUSIC = 30, 5
"""In seconds. A longer file is streamed. Decoding music at once would stall the frame."""
HEADER_SLACK = 0.1
"""The seconds by which a whole file may be shorter than its header says, from MP3's padding."""
UNKNOWN_RIFF_SIZE, LARGEST_OGG_PAGE = 0x7FFF0000, 65307
"""A program that writes a WAV to a pipe gives it at least the first as its size."""

Sound = str | os.PathLike[str] | Array


class Clip(NamedTuple):
    """A sound at the mixer's rate. Its two arrays share their memory."""

    once: Array
    """The samples to play once."""
    loop: Array
    """The samples to repeat, whose end runs smoothly into their start."""
    loop_start: int = 0
    """The frame of `loop` at which the sound begins."""

    @property
    def seconds(self) -> float:
        """Its length."""
        return len(self.once) / RATE


class LongFile(NamedTuple):
    """A file that is too long to decode at once, with its own sample rate."""

    path: Path
    rate: int
    seconds: float


@cache
def built_in() -> dict[str, Path]:
    """Return the file of each built-in sound, by its name."""
    folder = Path(str(files("isolume.assets") / "sounds"))
    return {path.stem: path for path in sorted(folder.iterdir())}


def load(sound: Sound, is_music: bool = False) -> Clip | LongFile:
    """Decode a built-in sound or a file, or check an array, and bring it to the mixer's rate.

    Of a long file only the header is read.
    """
    if builtin.is_name(sound):
        sound = checks.choice("built-in sound", sound, built_in())
    if isinstance(sound, str | os.PathLike):
        rate, seconds = _header(path := checks.path(sound).absolute())
        if seconds and _lacks_its_end(path):
            raise cut_short(path)
        if seconds > (LONGEST_MUSIC if is_music else LONGEST_CLIP):
            return LongFile(path, rate, seconds)
        samples = _decoded(Path(sound), rate)
        if len(samples) / rate < seconds - HEADER_SLACK:
            raise cut_short(path)
    else:
        samples, rate = _given(sound), RATE
    if not len(samples):
        raise Error("a sound needs at least one sample")
    return Clip(samples, samples) if rate == RATE else _resampled(samples, rate)


def cut_short(path: Path) -> Error:
    """Return the error for a file that has lost its end."""
    return Error(f"the sound {path} is cut short or damaged: copy or export it again")


def _lacks_its_end(path: Path) -> bool:
    """Return whether a WAV or Ogg file stops early. Their decoders take that for the true end."""
    with blaming(path), path.open("rb") as file:
        head, size = file.read(8), file.seek(0, os.SEEK_END)
        if head.startswith(b"RIFF"):  # some writers count a few bytes too many
            return size + 64 < int.from_bytes(head[4:], "little") < UNKNOWN_RIFF_SIZE
        if not head.startswith(b"OggS"):
            return False
        file.seek(max(size - LARGEST_OGG_PAGE, 0))
        _, mark, page = file.read().rpartition(b"OggS\0")
        lengths = page[22 : 22 + sum(page[21:22])]  # of its segments
        return bool(mark) and len(page) < 22 + len(lengths) + sum(lengths)


def _decoded(path: Path, rate: int) -> Array:
    import miniaudio

    try:
        decoded = miniaudio.decode(path.read_bytes(), miniaudio.SampleFormat.FLOAT32, 2, rate)
    except (OSError, miniaudio.MiniaudioError) as error:
        cause = getattr(error, "strerror", "it is not WAV, FLAC, MP3 or Vorbis")
        raise Error(f"cannot read the sound {path}: {cause}") from None
    samples: Array = np.nan_to_num(np.frombuffer(decoded.samples, np.float32)).reshape(-1, 2)
    return samples


def _header(path: Path) -> tuple[int, float]:
    """Return a file's sample rate and seconds, or the mixer's rate and 0 if they cannot be told."""
    import miniaudio  # a game with no sound loads no audio library

    for format in "wav", "flac", "vorbis", "mp3":
        with suppress(OSError, miniaudio.MiniaudioError, ZeroDivisionError):
            info = getattr(miniaudio, f"{format}_get_file_info")(str(path))
            return int(info.sample_rate) or RATE, float(info.duration)
    return RATE, 0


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
