"""Oscillators, envelopes and filters. Filters work on whole spectra, so a loop stays seamless."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from isolume.audio.clips import RATE
from isolume.core.arrays import Array

HIGHEST = 14_000
"""No partial is made above this many hertz."""


def chance(name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(name.encode()))


def times(seconds: float) -> Array:
    return np.arange(round(seconds * RATE)) / RATE


def hertz(note: float) -> float:
    """Of a MIDI note: 69 is the A at 440."""
    return 440 * 2 ** ((note - 69) / 12)


def curve(t: Array, *values: float) -> Array:
    """Through evenly spaced values."""
    return np.interp(t, np.linspace(0, t[-1], len(values)), values)


def struck(t: Array, decay: float, attack: float = 0.002) -> Array:
    return np.minimum(t / attack, 1) * np.exp(-t / decay) * np.minimum((t[-1] - t) / 0.02, 1)


def swell(t: Array, attack: float, release: float) -> Array:
    return np.sin(np.pi / 2 * np.minimum(np.minimum(t / attack, (t[-1] - t) / release), 1)) ** 2


def phase(t: Array, pitch: ArrayLike) -> Array:
    return 2 * np.pi * np.cumsum(np.broadcast_to(pitch, t.shape)) / RATE


def harmonics(t: Array, pitch: ArrayLike, strengths: Sequence[ArrayLike]) -> Array:
    angle, top = phase(t, pitch), np.max(pitch)
    return sum(np.sin(angle * n) * each for n, each in enumerate(strengths, 1) if n * top < HIGHEST)


def modes(t: Array, pitches: Sequence[float], decay: float) -> Array:
    """Something hard that is struck: its higher modes are fainter and die sooner."""
    return sum(
        np.sin(2 * np.pi * pitch * t) * struck(t, decay / n**0.6, 0.0006) / n
        for n, pitch in enumerate(pitches, 1)
    )


def band(signal: Array, low: float, high: float) -> Array:
    pitch = np.maximum(np.fft.rfftfreq(len(signal), 1 / RATE), 1e-3)
    gain = ((1 + (low / pitch) ** 4) * (1 + (pitch / high) ** 4)) ** -0.5
    return np.fft.irfft(np.fft.rfft(signal) * gain, len(signal))


def noise(t: Array, low: float, high: float, random: np.random.Generator) -> Array:
    """About as strong as a sine wave."""
    signal = band(random.normal(size=len(t)), low, high)
    return signal / signal.std() * 0.5


def swept(t: Array, center: Array, random: np.random.Generator) -> Array:
    """Noise in a band that moves."""
    pitches = np.geomspace(center.min(), center.max(), 9)
    return sum(
        noise(t, pitch / 1.2, pitch * 1.2, random) * np.exp(-((np.log2(center / pitch) * 2) ** 2))
        for pitch in pitches
    )


def voice(t: Array, pitch: Array, formants: Sequence[ArrayLike]) -> Array:
    """A buzz shaped by the resonances of a mouth."""

    def strength(n: int) -> Array:
        return sum(1 / (1 + ((n * pitch - each) / 110) ** 2) for each in formants) / n**0.7

    return harmonics(t, pitch, [strength(n) for n in range(1, 48)])


def pluck(note: float, seconds: float = 2.2) -> Array:
    t = times(seconds)
    strengths = [
        np.sin(n * 0.6) / n**1.4 * struck(t, seconds / 4 / n**0.7, 0.004) for n in range(1, 13)
    ]
    return harmonics(t, hertz(note), strengths)


def bell(note: float, seconds: float = 2.0) -> Array:
    return modes(times(seconds), np.multiply(hertz(note), (1, 2, 3.01, 4.2)), seconds / 5)


def flute(note: float, seconds: float) -> Array:
    t = times(seconds + 0.12)
    pitch = hertz(note) * (1 + 0.005 * np.sin(2 * np.pi * 5 * t) * np.minimum(t / 0.5, 1))
    breath = noise(t, hertz(note), 3 * hertz(note), chance("breath")) * 0.04
    return (harmonics(t, pitch, [1, 0.22, 0.1, 0.03]) + breath) * swell(t, 0.06, 0.16)


def brass(note: float, seconds: float) -> Array:
    """It scoops up to its pitch, and brightens as it grows loud."""
    t = times(seconds + 0.08)
    loud = swell(t, min(0.09, seconds / 3), min(0.35, seconds / 2))
    pitch = hertz(note) * (1 - 0.04 * np.exp(-t / 0.04) + 0.003 * np.sin(2 * np.pi * 5.5 * t))
    return harmonics(t, pitch, [loud ** (1 + n / 3) * np.exp(-n / 3.2) for n in range(16)])


def pad(notes: Sequence[float], seconds: float) -> Array:
    t, strengths = times(seconds), [1 / n**2 for n in range(1, 7)]
    strings = [hertz(note + detune) for note in notes for detune in (-0.05, 0.04)]
    chord = sum(harmonics(t, pitch, strengths) for pitch in strings) / len(strings)
    return chord * swell(t, seconds / 3, seconds / 3)


def thud(pitch: float, seconds: float) -> Array:
    t = times(seconds)
    return harmonics(t, pitch * (1 + 1.2 * np.exp(-t / 0.018)), [1, 0.4, 0.2]) * struck(
        t, seconds / 5
    )


def layered(seconds: float, *parts: tuple[float, Array]) -> Array:
    """Signals that each start at a time. What runs past the end comes in at the start."""
    track = np.zeros((len(times(seconds)), *parts[0][1].shape[1:]))
    for start, signal in parts:
        track[(round(start * RATE) + np.arange(len(signal))) % len(track)] += signal
    return track


def panned(signal: Array, pan: float) -> Array:
    return signal[:, None] * np.sqrt([1 - pan, 1 + pan])


def echoed(signal: Array, seconds: float, wet: float, room: str = "hall") -> Array:
    """Reverberation that falls by 60 dB in `seconds`. It wraps round as `layered` does."""
    t = np.arange(len(signal)) / RATE
    response = noise(t, 120, 4500, chance(room)) * 1000 ** (-t / seconds) * np.minimum(t / 0.02, 1)
    response *= wet / np.linalg.norm(response)
    return signal + np.fft.irfft(np.fft.rfft(signal) * np.fft.rfft(response), len(signal)) / 2
