"""Synthesises the built-in sounds.

pip install -e ".[dev]"
python tools/make_sounds.py [FOLDER]
"""

import argparse
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from isolume.audio.clips import RATE
from isolume.core.arrays import Array
from synth.effects import EFFECTS
from synth.loops import LOOPS
from synth.signals import swell, times

LEVELS = EFFECTS | LOOPS
WINDOW = RATE // 10
"""Loudness is measured over this many frames."""
PEAK = 0.85
"""Leaves room for what compression adds."""


def synthesise(recipe: Callable[[], Array]) -> Array:
    signal = recipe()
    if recipe in EFFECTS:
        signal = signal * swell(times(len(signal) / RATE), 0.0005, len(signal) / RATE / 8)
    energy = np.cumsum(np.pad(np.square(np.c_[signal]).mean(axis=1), WINDOW))
    loudest = np.sqrt((energy[WINDOW:] - energy[:-WINDOW]).max() / WINDOW)
    return signal * min(10 ** (LEVELS[recipe] / 20) / loudest, PEAK / abs(signal).max())


def write(path: Path, signal: Array) -> None:
    """Ogg gives each file a random serial number, so one that sounds the same is left alone."""
    data = io.BytesIO()
    with soundfile.SoundFile(
        data, "w", RATE, signal.ndim, format="OGG", compression_level=0.8
    ) as file:
        for start in range(0, len(signal), RATE):  # libvorbis puts each write on the stack
            file.write(signal[start : start + RATE])
    data.seek(0)
    if not path.exists() or not np.array_equal(soundfile.read(path)[0], soundfile.read(data)[0]):
        path.write_bytes(data.getvalue())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(__file__).parents[1] / "assets/sounds"
    )
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for recipe in LEVELS:
        write(path := folder / f"{recipe.__name__}.ogg", synthesise(recipe))
        print(f"{path.name}: {path.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main()
