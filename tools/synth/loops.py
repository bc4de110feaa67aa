"""The music: stereo, and all in D so that one can cross into another."""

import numpy as np

from isolume.core.arrays import Array
from synth.signals import (
    bell,
    chance,
    curve,
    echoed,
    flute,
    harmonics,
    layered,
    noise,
    pad,
    panned,
    pluck,
    struck,
    swell,
    thud,
    times,
)

Part = tuple[float, Array]


def _in_a_room(seconds: float, parts: list[Part], echo: float, wet: float) -> Array:
    left, right = layered(seconds, *parts).T
    return np.c_[echoed(left, echo, wet, "left"), echoed(right, echo, wet, "right")]


def _wind(seconds: float, low: float, high: float, strength: float) -> Part:
    t, random = times(seconds), chance("wind")
    sides = [noise(t, low, high, random) * (1 + 0.6 * noise(t, 0.06, 0.25, random)) for _ in "lr"]
    return 0, np.stack(sides, axis=1) * strength


def _tune(notes: str) -> list[tuple[float, int, float]]:
    """(beat, note, beats) from words like "69:2". Note 0 is a rest."""
    words = [word.partition(":") for word in notes.split()]
    lengths = [float(beats or 1) for _, _, beats in words]
    played = zip(np.cumsum([0, *lengths[:-1]]), words, lengths, strict=True)
    return [(beat, int(word[0]), beats) for beat, word, beats in played if int(word[0])]


def day() -> Array:
    """A lute and a flute in six-eight, with birds."""
    beat, random = 0.25, chance("day")
    d, g, a, b, e = (
        (50, 57, 62, 66),
        (43, 55, 59, 62),
        (45, 57, 61, 64),
        (47, 54, 59, 62),
        (52, 55, 59, 64),
    )
    bars = [d, d, g, d, b, g, e, a, d, b, g, d, g, a, d, a]
    seconds = 6 * beat * len(bars)
    parts = [_wind(seconds, 200, 1100, 0.012)]
    for bar, chord in enumerate(bars):
        start = bar * 6 * beat
        parts.append((start - 0.4, panned(0.22 * pad(chord[1:], 6 * beat + 0.8), 0)))
        parts.append((start, panned(0.14 * thud(73, 0.3), 0)))
        for n, string in enumerate((0, 1, 2, 3, 2, 1)):
            strength = random.uniform(0.8, 1) * (0.34 if n % 3 else 0.48)
            parts.append(
                (
                    start + n * beat + random.uniform(0, 0.01),
                    panned(strength * pluck(chord[string]), -0.35),
                )
            )
    melody = _tune(
        "69:2 74 78:2 76 74:3 69:3 71:2 74 79:2 78 78:5 0 78:2 76 74:2 71 74:2 76 74:2 71 "
        "67:2 71 76:2 74 73:3 69:2 0 69:2 74 78:2 81 83:3 78:3 79:2 78 76:2 74 78:5 0 "
        "71:2 74 79:2 78 76:2 74 73:2 76 74:6 0:6"
    )
    parts += [
        (at * beat, panned(0.15 * flute(note, beats * beat), 0.25)) for at, note, beats in melody
    ]
    t = times(0.09)
    for start, pitch, pan in random.uniform((0, 2900, -0.9), (seconds, 4200, 0.9), (7, 3)):
        chirp = harmonics(t, pitch * curve(t, 0.85, 1.2, 1), [0.02]) * swell(t, 0.02, 0.05)
        parts += [(start + 0.13 * n, panned(chirp, pan)) for n in range(random.integers(2, 5))]
    return _in_a_room(seconds, parts, 1.6, 0.45)


def night() -> Array:
    """A slow harp over strings, with crickets."""
    beat, random = 0.75, chance("night")
    bars = [(50, 57, 65), (46, 53, 62), (53, 57, 60), (48, 55, 64)]
    bars += [(50, 57, 65), (43, 58, 62), (46, 53, 62), (45, 57, 64)]
    seconds = 4 * beat * len(bars)
    parts = [_wind(seconds, 120, 600, 0.015)]
    for bar, chord in enumerate(bars):
        start = bar * 4 * beat
        parts.append((start - 0.8, panned(0.3 * pad(chord, 4 * beat + 1.6), 0)))
        parts += [
            (start + n * beat / 2, panned(0.25 * pluck(note, 4), -0.3))
            for n, note in enumerate(chord)
        ]
    melody = _tune("0:2 74 76 77:3 74 72:2 69 72 76:4 0:2 77 81 79:3 74 77:2 74:2 76:4")
    parts += [(at * beat, panned(0.1 * bell(note, 4), 0.3)) for at, note, _ in melody]
    t = times(0.14)
    for pitch, pan, count in (4300, -0.7, 31), (4750, 0.8, 23):
        chirp = harmonics(t, pitch, [1]) * np.sin(np.pi * t / 0.035) ** 2 * swell(t, 0.03, 0.03)
        starts = (np.arange(count) + random.uniform(0, 0.25, count)) * seconds / count
        parts += [(start, panned(chirp * random.uniform(0.004, 0.01), pan)) for start in starts]
    return _in_a_room(seconds, parts, 2.8, 0.7)


def dungeon() -> Array:
    """A drone, a far drum and dripping water."""
    seconds, random = 24, chance("dungeon")
    parts = [_wind(seconds, 60, 320, 0.04)]
    for bar, chord in enumerate([(38, 50, 57), (38, 51, 58), (38, 50, 53), (38, 49, 56)]):
        parts.append((6 * bar - 1.5, panned(0.45 * pad(chord, 9), 0)))
        beats = (0, 0.35), (0.42, 0.2), (3, 0.25), (3.42, 0.14)
        parts += [(6 * bar + at, panned(strength * thud(55, 0.9), 0)) for at, strength in beats]
    melody = _tune("0:2 62:2 69:3 70:3 63:4 65:2 62:4 68:2 61:2")
    parts += [
        (at, panned(0.09 * bell(note, 5), random.uniform(-0.6, 0.6))) for at, note, _ in melody
    ]
    t = times(0.08)
    for start, pitch, pan in random.uniform((0, 800, -0.9), (seconds, 1700, 0.9), (13, 3)):
        drip = harmonics(t, pitch * (1 + 10 * t), [0.1]) * struck(t, 0.014)
        parts.append((start, panned(drip, pan)))
    return _in_a_room(seconds, parts, 4, 1.1)


LOOPS = {day: -18, night: -20, dungeon: -19}
"""How loud each is at its loudest, in dB below full scale."""
