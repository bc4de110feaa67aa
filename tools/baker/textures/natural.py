"""Textures of things nobody built: turf, soil, snow and bare rock."""

import numpy as np

from baker.mesh import Array, Rng, rgb
from baker.textures.patterns import (
    GROUND_LIGHT,
    SIZE,
    WALL_LIGHT,
    X,
    Y,
    brighten,
    cells,
    dab,
    divide,
    mix,
    noise,
    ramp,
    relief,
    scatter,
    stonework,
    wash,
    wrapped,
)

# Strokes along this angle of the image stand upright once the ground is projected.
UPRIGHT = -0.75 * np.pi


def _color_at(image: Array, point: Array) -> Array:
    return image[int(point[1]) % SIZE, int(point[0]) % SIZE]


def _turf(rng: Rng, dark: int, light: int, blade: float = 1) -> Array:
    base = wash(rng, dark, light, 44)
    image = base * 0.96
    tufts = scatter(rng, 34)
    for root in tufts[np.argsort(tufts.sum(1))]:
        color = _color_at(base, root)
        dab(image, root, (3.4, 2.6), UPRIGHT, color * [0.82, 0.87, 0.9])
        lift = rng.uniform(-0.04, 0.13) + 0.1 * (rng.random() < 0.1)
        for fan in (-0.36, 0.0, 0.36):
            angle, length = UPRIGHT + fan + rng.normal(0, 0.12), rng.uniform(3, 5.5) * blade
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
    """Longer and drier than grass, with flowers in loose drifts."""
    image = _turf(rng, 0x638C3C, 0x8CA549, blade=1.35)
    # Drifts are small and many: a big one would be a landmark that shows the repeat.
    drifts = noise(rng, 34)
    for centre in scatter(rng, 24):
        drift = drifts[int(centre[1]), int(centre[0])]
        if abs(drift) < rng.uniform(0.7, 1.9):
            continue
        petal, size = rgb(0xF0EED0 if drift > 0 else 0xEED458), rng.uniform(1.2, 1.8)
        dab(image, centre + 1.3, (size * 1.3, size), UPRIGHT, rgb(0x527C36))
        dab(image, centre, (size * 1.25, size * 0.9), UPRIGHT, petal)
    return image


def heath(rng: Rng) -> Array:
    """Dry upland grass, with heather and stones."""
    image = _turf(rng, 0x7C8C42, 0xA8A456, blade=1.2)
    drifts = noise(rng, 30)
    for centre in scatter(rng, 40):
        if drifts[int(centre[1]) % SIZE, int(centre[0]) % SIZE] > rng.uniform(0.7, 1.8):
            dab(image, centre, (2.6, 1.3), UPRIGHT, rgb(0x9C7488) * rng.uniform(0.85, 1.15))
    return _strew_pebbles(rng, image, 5, 0xA8A294, 2.6)


def moss(rng: Rng) -> Array:
    """The dark floor of a wood, with fallen leaves."""
    image = _turf(rng, 0x46682F, 0x5F7E38, blade=0.7)
    drifts = noise(rng, 36)
    for centre in scatter(rng, 40):
        if drifts[int(centre[1]) % SIZE, int(centre[0]) % SIZE] > rng.uniform(-0.4, 2.2):
            leaf = mix(rgb(0x6E5630), 0xA8803C, np.array(rng.random()))
            dab(image, centre, (2.4, 1.3), rng.uniform(0, np.pi), leaf)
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


def _crags(rng: Rng) -> tuple[Array, Array]:
    """Height and number of the foremost of many overlapping flat-faced blocks."""
    x, y = X + 0.7 * noise(rng, 14), Y + 0.7 * noise(rng, 14)
    blocks = []
    for per_side, size in ((5, 21), (7, 10)):
        for centre in scatter(rng, per_side):
            reach = size * rng.uniform(0.7, 1.25, 2) * (0.9, 1.5)
            dx, dy = wrapped(x - centre[0]), wrapped(y - centre[1])
            # Two faces meet in an upright edge, and steeper ones cut the block off all round.
            ridge = dx + rng.normal(0, 0.15) * dy + rng.normal(0, size / 4)
            faces = [rng.normal(0, 0.08) * dy - rng.uniform(0.08, 0.35) * abs(ridge)]
            for angle in np.arange(6) * np.pi / 3 + np.pi / 2 + rng.normal(0, 0.2, 6):
                outward = dx / reach[0] * np.cos(angle) + dy / reach[1] * np.sin(angle)
                faces.append((0.72 - outward) * size * rng.uniform(1.1, 1.9))
            blocks.append(np.min(faces, 0) + rng.uniform(0, 9))
    return np.max(blocks, 0), np.argmax(blocks, 0)


def cliff(rng: Rng) -> Array:
    """Jutting blocks with mossy ledges, crossed by the beds that they have split from."""
    height, block = _crags(rng)
    shift = rng.uniform(-1, 1, block.max() + 1)[block]
    level = Y + 2.5 * noise(rng, 110) + 0.6 * noise(rng, 16) + 5 * shift
    bed, _, inset = divide(level, rng.uniform(0.4, 1.6, 15))
    seams = ramp(inset, 1.8, 0) * ramp(noise(rng, 30, (2, 1)), -0.2, 0.9)
    height = np.maximum(height, -9) - 1.1 * seams + 0.13 * noise(rng, 7, (1.6, 1))
    overhang = np.max(
        [np.roll(height, (drop, drop // 2), (0, 1)) - height - 0.7 * drop for drop in range(1, 12)],
        0,
    )
    cracks = (block != np.roll(block, 1, 0)) | (block != np.roll(block, 1, 1))
    ochre = 0.5 + 0.25 * shift + rng.uniform(-0.2, 0.2, bed.max() + 1)[bed]
    tone = 0.27 * np.tanh(1.3 * relief(height, WALL_LIGHT)) - 0.2 * ramp(overhang, 0, 3)
    tone += 0.016 * (height - height.mean()) - 0.13 * seams - 0.2 * cracks + 0.018 * noise(rng, 3)
    image = brighten(mix(rgb(0x8E8A7C), 0xB09C74, ochre), tone)
    ledges = ramp(relief(height, (0, -1)), 0.35, 0.8)
    return mix(image, 0x78903F, 0.85 * ledges * ramp(noise(rng, 36) + 0.5 * noise(rng, 4), 0, 0.9))
