"""The short sounds. Each is mono, since the mixer places it."""

import numpy as np

from isolume.core.arrays import Array
from synth.signals import (
    band,
    bell,
    brass,
    chance,
    curve,
    echoed,
    harmonics,
    layered,
    modes,
    noise,
    pad,
    phase,
    pluck,
    struck,
    swell,
    swept,
    thud,
    times,
    voice,
)


def _burst(seconds: float, low: float, high: float) -> Array:
    t = times(seconds)
    return noise(t, low, high, chance(f"{low}-{high}")) * struck(t, seconds / 5)


def _knock(pitch: float, seconds: float = 0.1) -> Array:
    wood = modes(times(seconds), np.multiply(pitch, (1, 1.62, 2.7, 4.1)), seconds / 6)
    return wood + 0.3 * _burst(seconds, pitch, 6 * pitch) * struck(times(seconds), 0.006)


def _chimes(notes: list[int], apart: float, seconds: float, length: float) -> Array:
    return layered(length, *((n * apart, bell(note, seconds)) for n, note in enumerate(notes)))


def click() -> Array:
    return _knock(950, 0.08)


def order() -> Array:
    return layered(0.45, (0, pluck(67, 0.25)), (0, 0.4 * _knock(420)), (0.07, pluck(74, 0.35)))


def step() -> Array:
    heel, toe = _burst(0.09, 200, 1400), _burst(0.1, 600, 3200)
    return layered(0.17, (0, 0.6 * thud(95, 0.09)), (0, heel), (0.05, 0.35 * toe))


def splash() -> Array:
    random, t, drop = chance("splash"), times(0.7), times(0.07)
    spray = swept(t, curve(t, 900, 3200, 2400, 1800, 1500), random) * struck(t, 0.14, 0.02)
    bubbles = [
        (start, harmonics(drop, pitch * (1 + 12 * drop), [0.5 - start / 1.4]) * struck(drop, 0.016))
        for start, pitch in random.uniform((0.03, 350), (0.6, 1500), (22, 2))
    ]
    return layered(0.7, (0, spray), (0, 0.5 * thud(120, 0.15)), *bubbles)


def swing() -> Array:
    t = times(0.28)
    return swept(t, curve(t, 350, 800, 1900, 900, 450), chance("swing")) * swell(t, 0.13, 0.15) ** 2


def hit() -> Array:
    steel = modes(times(0.34), (1870, 2740, 3980, 5310, 6770), 0.07)
    return layered(0.35, (0, thud(115, 0.18)), (0, _burst(0.09, 500, 4500)), (0.004, 0.4 * steel))


def arrow() -> Array:
    t = times(0.36)
    flight = swept(t, curve(t, 4800, 3300, 2000), chance("arrow")) * swell(t, 0.04, 0.3)
    return layered(0.4, (0, pluck(50, 0.2)), (0, 0.5 * _knock(520, 0.05)), (0.02, 0.3 * flight))


def death() -> Array:
    t, random = times(0.55), chance("death")
    pitch = curve(t, 175, 190, 150, 115, 80) * (1 + 0.04 * noise(t, 15, 70, random))
    groan = voice(t, pitch, (curve(t, 720, 640, 420), curve(t, 1220, 1050, 800), 2500))
    groan = (groan + 0.05 * noise(t, 500, 2500, random)) * swell(t, 0.03, 0.35)
    return layered(
        0.85, (0, groan), (0.5, 0.6 * thud(75, 0.3)), (0.5, 0.25 * _burst(0.25, 200, 1500))
    )


def growl() -> Array:
    t, random = times(1.0), chance("growl")
    pitch = curve(t, 58, 84, 90, 74, 52) * (1 + 0.12 * noise(t, 10, 60, random))
    throat = voice(t, pitch, (curve(t, 320, 560, 600, 350), curve(t, 750, 1050, 800), 2200))
    rattle = 1 + 0.6 * np.sin(phase(t, curve(t, 22, 31, 19)))
    return np.tanh((throat + 0.14 * noise(t, 200, 1600, random)) * rattle * 1.5) * swell(
        t, 0.14, 0.4
    )


def lever() -> Array:
    teeth = [(0.055 * n, 0.45 * _knock(1250 + 90 * n, 0.05)) for n in range(5)]
    iron = modes(times(0.36), (410, 1130, 1790, 2930), 0.06)
    return layered(0.7, *teeth, (0.32, 0.8 * thud(100, 0.2)), (0.32, 0.7 * iron))


def door() -> Array:
    t, random = times(0.75), chance("door")
    pitch = curve(t, 45, 110, 190, 150, 230, 120) * (1 + 0.05 * noise(t, 8, 50, random))
    creak = voice(t, pitch, (620, 1350, 2300, 3100)) * swell(t, 0.12, 0.15)
    parts = (
        (0, 0.4 * _knock(800)),
        (0.05, 0.5 * creak),
        (0.8, thud(70, 0.35)),
        (0.8, 0.7 * _knock(190, 0.25)),
    )
    return echoed(layered(1.5, *parts), 0.5, 0.25)


def rumble() -> Array:
    t, random = times(2.4), chance("rumble")
    ground = noise(t, 35, 130, random) + 0.4 * noise(t, 150, 600, random) * (
        1 + noise(t, 5, 22, random)
    )
    stones = [
        (start, 0.3 * _knock(pitch, 0.12))
        for start, pitch in random.uniform((0.2, 180), (2.0, 700), (20, 2))
    ]
    return layered(2.4, (0, ground * swell(t, 0.25, 1.3)), *stones)


def teleport() -> Array:
    t = times(0.8)
    pitch = 220 * 2 ** (3 * (t / 0.8) ** 1.6) * (1 + 0.03 * np.sin(2 * np.pi * 17 * t))
    rise = harmonics(t, pitch, [1, 0.3]) + harmonics(t, pitch * 1.5, [0.5])
    rise = (0.4 * rise + 0.3 * swept(t, pitch * 3, chance("teleport"))) * swell(t, 0.5, 0.2)
    sparkle = _chimes([93, 88, 98, 100], 0.05, 0.6, 0.8)
    return echoed(layered(2.0, (0, rise), (0.62, 0.35 * sparkle)), 0.9, 0.5)


def heal() -> Array:
    chimes = _chimes([74, 78, 81, 86, 90], 0.085, 1.1, 1.5)
    return echoed(layered(1.9, (0, chimes), (0, 0.9 * pad([62, 69, 74], 1.1))), 0.9, 0.5)


def coin() -> Array:
    def clink(pitch: float, seconds: float) -> Array:
        return modes(times(seconds), np.multiply(pitch, (1, 1.005, 1.73, 2.33, 3.9)), seconds / 5)

    return layered(0.55, (0, 0.7 * clink(1976, 0.16)), (0.07, clink(2637, 0.46)))


def talk() -> Array:
    t = times(0.13)
    syllables = (175, 520, 1500), (215, 700, 1150), (160, 400, 900)
    said = [
        voice(t, pitch * curve(t, 0.95, 1.04, 0.97), (curve(t, 280, first, first), second))
        for pitch, first, second in syllables
    ]
    return layered(0.4, *((0.125 * n, each * swell(t, 0.025, 0.06)) for n, each in enumerate(said)))


def horn() -> Array:
    call = (0, brass(50, 0.5)), (0.48, brass(57, 1.3)), (0.48, 0.4 * brass(45.04, 1.3))
    return echoed(layered(2.8, *call), 1.3, 0.5)


def win() -> Array:
    call = [(0, 62, 0.15), (0.17, 66, 0.15), (0.34, 69, 0.15), (0.51, 74, 0.36), (0.93, 69, 0.15)]
    call += [(1.1, note, 1.2) for note in (50, 66, 69, 74)]
    notes = [
        (start, brass(note, length) * (0.6 if length > 1 else 1)) for start, note, length in call
    ]
    drums = [(start, thud(73, 0.6)) for start in (0, 0.51, 1.1)]
    return echoed(layered(3.3, *notes, *drums, (1.1, 0.4 * bell(86, 1.8))), 1.2, 0.45)


def lose() -> Array:
    fall = [
        (0, 57, 0.5),
        (0.5, 55, 0.5),
        (1.0, 53, 0.5),
        (1.0, 46, 0.5),
        (1.5, 50, 1.4),
        (1.5, 38, 1.4),
    ]
    notes = [(start, band(brass(note, length), 40, 900)) for start, note, length in fall]
    return echoed(layered(3.9, *notes, (1.5, thud(55, 1.0)), (1.5, 0.3 * bell(62))), 1.4, 0.5)


EFFECTS = {
    click: -22, order: -20, step: -28, splash: -20, swing: -21, hit: -17, arrow: -21,
    death: -18, growl: -16, lever: -19, door: -18, rumble: -15, teleport: -18, heal: -19,
    coin: -21, talk: -21, horn: -15, win: -15, lose: -16,
}  # fmt: skip
"""How loud each is at its loudest, in dB below full scale."""
