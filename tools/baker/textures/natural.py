"""Textures of things nobody built: turf, soil, snow and bare rock."""

import numpy as np

from baker.mesh import Array, Rng, rgb
from baker.textures.patterns import (
    GROUND_LIGHT,
    SIZE,
    X,
    Y,
    brighten,
    buckled,
    cells,
    courses,
    dab,
    mix,
    noise,
    ramp,
    relief,
    scatter,
    stonework,
    wash,
)

# Strokes along this angle of the image stand upright once the ground is projected.
UPRIGHT = -0.75 * np.pi


def _color_at(image: Array, point: Array) -> Array:
    return image[int(point[1]) % SIZE, int(point[0]) % SIZE]


def _turf(rng: Rng, dark: int, light: int) -> Array:
    base = wash(rng, dark, light, 44)
    image = base * 0.96
    tufts = scatter(rng, 34)
    for root in tufts[np.argsort(tufts.sum(1))]:
        color = _color_at(base, root)
        dab(image, root, (3.4, 2.6), UPRIGHT, color * [0.82, 0.87, 0.9])
        lift = rng.uniform(-0.04, 0.13) + 0.1 * (rng.random() < 0.1)
        for fan in (-0.36, 0.0, 0.36):
            angle, length = UPRIGHT + fan + rng.normal(0, 0.12), rng.uniform(3, 5.5)
            middle = root + length * np.array([np.cos(angle), np.sin(angle)])
            dab(image, middle, (length, 0.85), angle, color * (1 + lift * np.array([1.3, 1, 0.8])))
    return image


def _strew_pebbles(rng: Rng, image: Array, per_side: int, color: int, largest: float) -> Array:
    light = np.array(GROUND_LIGHT)
    for centre in scatter(rng, per_side):
        size, angle = 1 + (largest - 1) * rng.random() ** 3, rng.uniform(0, np.pi)
        ground = _color_at(image, centre).copy()
        stone = (rgb(color) * 0.7 + ground * 0.3) * rng.uniform(0.85, 1.08)
        dab(image, centre - light * 1.3, (size * 1.4, size * 1.1), angle, ground * 0.76)
        dab(image, centre, (size * 1.3, size), angle, stone)
        dab(image, centre + light * size * 0.35, (size * 0.7, size * 0.5), angle, stone * 1.12)
    return image


def grass(rng: Rng) -> Array:
    return _turf(rng, 0x5E893C, 0x7C9D45)


def meadow(rng: Rng) -> Array:
    image = _turf(rng, 0x648D3D, 0x84A247)
    for patch in scatter(rng, 7):
        petal = rgb(rng.choice([0xF0ECD2, 0xF0ECD2, 0xEDD05A, 0xEDD05A, 0xA9BDEA, 0xE8A08C]))
        for centre in patch + rng.normal(0, 6, (rng.integers(1, 5), 2)):
            dab(image, centre + 1.5, (2.4, 1.8), UPRIGHT, rgb(0x4C7632))
            dab(image, centre, (2.2, 1.6), UPRIGHT, petal)
            dab(image, centre, (0.5, 0.5), 0, rgb(0xE0A830))
    return image


def dirt(rng: Rng) -> Array:
    clods = ramp(noise(rng, 22) + 0.4 * noise(rng, 7), -0.4, 0.6) + 0.12 * noise(rng, 5)
    tone = 0.17 * relief(clods, GROUND_LIGHT) + 0.014 * noise(rng, 2.5)
    return _strew_pebbles(rng, brighten(wash(rng, 0x916D47, 0xA98456), tone), 13, 0xB5A184, 3.2)


def _ripples(rng: Rng, count: int) -> Array:
    phase = (X * count + Y * count * 2) / SIZE * 2 * np.pi + 1.7 * noise(rng, 64)
    return np.sin(phase + 0.5 * np.sin(phase)) * ramp(noise(rng, 50), -1.4, 1)


def sand(rng: Rng) -> Array:
    tone = 0.1 * relief(_ripples(rng, 6), (-0.7, -0.7)) + 0.012 * noise(rng, 2.5)
    return _strew_pebbles(rng, brighten(wash(rng, 0xD3B97F, 0xE0C992), tone), 5, 0xDCCFB0, 1.9)


def snow(rng: Rng) -> Array:
    drifts = 1.5 * noise(rng, 48) + 0.6 * _ripples(rng, 4) + 0.12 * noise(rng, 9)
    image = mix(
        wash(rng, 0xE6EDF4, 0xF3F5F6),
        0xC8D6EA,
        0.7 * ramp(relief(drifts, GROUND_LIGHT), 0.15, -0.5),
    )
    return mix(image, 0xFFFFFF, ramp(noise(rng, 2.5), 1.6, 2.6))


def basalt(rng: Rng) -> Array:
    image = stonework(rng, cells(rng, 8, 8, 0.3, 0.8), (0x3E3B40, 0x514B4B), 0x211B1D, GROUND_LIGHT)
    image = mix(image, 0x484140, 0.85 * ramp(noise(rng, 36) + 0.4 * noise(rng, 5), 0.3, 1.3))
    return _strew_pebbles(rng, image, 10, 0x5A5454, 2.6)


def rock(rng: Rng) -> Array:
    slabs = cells(rng, 6, 6, 0.48, 0.8)
    image = stonework(rng, slabs, (0x8A857C, 0x9C9484), 0x5F5A52, GROUND_LIGHT)
    # Weathering closes most cracks, which is what tells bedrock from paving.
    image += (wash(rng, 0x89847B, 0x9A9385) - image) * ramp(noise(rng, 40), -0.5, 0.7)[..., None]
    ledges = sum(ramp(noise(rng, 38) + 0.2 * noise(rng, 8), -0.12, 0.12) for _ in range(2))
    image = brighten(image, 0.2 * relief(ledges, GROUND_LIGHT) + 0.016 * noise(rng, 3))
    image = mix(image, 0x7F8A58, 0.5 * ramp(noise(rng, 24) + 0.6 * noise(rng, 4), 1.4, 2.2))
    return _strew_pebbles(rng, image, 8, 0xA8A294, 2.8)


def cliff(rng: Rng) -> Array:
    beds, shards = courses(rng, 8, 1, 0.6, 0.9), cells(rng, 9, 5, 0.48, 0.4)
    # Each bed shows the vertical fractures at its own offset, so that they stop at the ledges.
    fault = (Y.astype(int), (X.astype(int) + beds.index * 71) % SIZE)
    faces, cracks = shards.random(rng)[fault], ramp(shards.inset[fault], 1.5, 0)
    rise = (beds.dy + 2.5 * faces) / 18
    image = mix(
        rgb(0x8A755E), 0xA39278, 0.5 + 0.3 * beds.random(rng) + 0.2 * noise(rng, 9, (10, 1))
    )
    tone = 0.1 * faces - 0.011 * shards.dx[fault] + 0.025 * noise(rng, 3.5, (6, 1))
    tone += 0.02 * noise(rng, 3) - 0.09 * rise - 0.3 * cracks * ramp(noise(rng, 30), -1.2, 0.5)
    # Every ledge is lit along its lip, below a dark recess.
    jut = ramp(noise(rng, 30, (1.6, 1)) + faces, -1.5, 1)
    ledges = np.roll(beds.index, 1, 0) != beds.index
    lip, shade = (
        sum(np.roll(ledges, step, 0) for step in steps) for steps in ((0, 1, 2), (-1, -2, -3))
    )
    tone += (0.2 * lip - 0.32 * shade) * jut
    image = mix(brighten(image, tone), 0x76834A, 0.6 * lip * ramp(noise(rng, 14), 0.3, 1.2))
    return buckled(image, 2.2 * noise(rng, 110))
