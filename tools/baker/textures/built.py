"""Textures of paving, masonry and timber."""

import numpy as np

from baker.mesh import Array, Rng, rgb
from baker.textures.patterns import (
    GROUND_LIGHT,
    SIZE,
    WALL_LIGHT,
    Pieces,
    X,
    Y,
    brighten,
    cells,
    courses,
    mix,
    noise,
    ramp,
    stonework,
)


def _mossy(rng: Rng, image: Array, pieces: Pieces, moss: int) -> Array:
    growth = ramp(noise(rng, 30) + 0.5 * noise(rng, 4), 0.5, 1.6)
    return mix(image, moss, 0.7 * growth * ramp(pieces.inset, 4, 0.5))


def cobble(rng: Rng) -> Array:
    stones = cells(rng, 14, 14, 0.3, 1.5)
    image = stonework(rng, stones, (0x96948E, 0xB5A68C), 0x6A5E4C, GROUND_LIGHT, bevel=5)
    return _mossy(rng, image, stones, 0x66783E)


def flagstone(rng: Rng) -> Array:
    slabs = courses(rng, 6, 5, 0.25, 0.45)
    image = stonework(rng, slabs, (0xA5A29A, 0xBFB29A), 0x5A5349, GROUND_LIGHT)
    cracks = ramp(cells(rng, 4, 4, 0.45, 0.3).inset, 1, 0) * (slabs.random(rng) > 0.35)
    return _mossy(rng, brighten(image, -0.3 * cracks), slabs, 0x6C7A54)


def brick(rng: Rng) -> Array:
    blocks = courses(rng, 12, 7, 0.12, 0.35)
    return stonework(rng, blocks, (0x9F9C94, 0xBDAF96), 0x655C50, WALL_LIGHT)


def darkbrick(rng: Rng) -> Array:
    blocks = courses(rng, 12, 6, 0.2, 0.55)
    image = stonework(rng, blocks, (0x8C8C8E, 0xACA092), 0x484342, WALL_LIGHT)
    damp = ramp(noise(rng, 12, (1, 6)), 0.4, 2)
    return _mossy(rng, brighten(image, -0.1 * damp), blocks, 0x607450)


def sandstone(rng: Rng) -> Array:
    blocks = courses(rng, 14, 8, 0.15, 0.4)
    image = stonework(rng, blocks, (0xB8A688, 0xDEC69A), 0x74624C, WALL_LIGHT)
    return brighten(image, -0.1 * ramp(noise(rng, 12, (1, 6)), 0.4, 2))


def paving(rng: Rng) -> Array:
    """Worn, warm slabs for a floor indoors."""
    slabs = courses(rng, 8, 7, 0.2, 0.4)
    image = stonework(rng, slabs, (0x857460, 0xAE9470), 0x40342A, GROUND_LIGHT)
    cracks = ramp(cells(rng, 5, 5, 0.45, 0.3).inset, 1, 0) * (slabs.random(rng) > 0.4)
    return brighten(image, -0.3 * cracks - 0.1 * ramp(noise(rng, 26), 0.2, 1.6))


def stairs(rng: Rng) -> Array:
    """Steps to lay on a slope, two to a tile. Down the image is downstairs."""
    treads = courses(rng, 8, 4, 0, 0.4)
    image = stonework(rng, treads, (0xA8987E, 0xC4AE8A), 0x54483A, GROUND_LIGHT)
    down = treads.dy / (SIZE / 16)
    return brighten(image, 0.12 * ramp(down, -0.6, 0.2) - 0.55 * ramp(down, 0.25, 0.4))


def carpet(rng: Rng) -> Array:
    """Crimson, with a gold lozenge in each tile."""
    tile = SIZE / 4
    lozenge = abs(X / tile % 1 - 0.5) + abs(Y / tile % 1 - 0.5)
    image = mix(rgb(0x92281F), 0x6E1C18, ramp(lozenge, 0.47, 0.5))
    thread = np.maximum(ramp(abs(lozenge - 0.36), 0.03, 0.012), ramp(lozenge, 0.1, 0.08))
    image = mix(image, 0xC8963C, 0.75 * thread)
    return brighten(image, 0.03 * noise(rng, 2.5) + 0.05 * noise(rng, 30))


def _timber(rng: Rng, boards: Pieces, dark: int, light: int) -> Array:
    """Boards that run across the image, the grain breaking at each joint."""
    image = mix(rgb(dark), light, 0.5 + 0.45 * boards.random(rng))
    grain = 0.04 * noise(rng, 3, (14, 1)) + 0.03 * noise(rng, 8, (7, 1))
    rows = (Y + boards.index * 37).astype(int) % SIZE
    return brighten(image, np.take_along_axis(grain, rows, 0))


def planks(rng: Rng) -> Array:
    boards = courses(rng, 16, 2, 0, 0.08)
    image = brighten(_timber(rng, boards, 0x916638, 0xB08450), 0.005 * boards.dy)
    near_an_end = (abs(boards.inset - 3.5) < 1.1) & (abs(boards.dy) < 1)
    return mix(mix(image, 0x4A3C32, 0.7 * near_an_end), 0x4A311D, 0.9 * ramp(boards.inset, 1.6, 0))


def palisade(rng: Rng) -> Array:
    logs = courses(rng, 16, 1, 0.15, 0.25)
    across = logs.dy / 8
    image = brighten(_timber(rng, logs, 0x80593A, 0xA07848), -0.14 * across - 0.3 * across**2)
    image = mix(image, 0x32221A, 0.85 * ramp(abs(across), 0.75, 1.1)).transpose(1, 0, 2)
    # A rope lashing every tile, sagging round each log.
    height = (Y - 2 * (1 - across.T**2)) % (SIZE / 4) - SIZE / 8
    image = brighten(image, -0.3 * ramp(abs(height - 3), 3.5, 1))
    rope = brighten(rgb(0xB89C68), 0.1 * np.cos(height * 2 + across.T * 5) - 0.35 * across.T**2)
    return image + (rope - image) * ramp(abs(height), 3, 2)[..., None]


def _roof(rng: Rng, dark: int, light: int, joint: int) -> Array:
    """Roof tiles in rows. Down the image is down the roof."""
    tiles = courses(rng, 12, 16, 0, 0.15)
    down = tiles.dy / (SIZE / 24)
    image = mix(rgb(dark), light, 0.5 + 0.4 * tiles.random(rng) + 0.1 * noise(rng, 30))
    image = brighten(image, 0.07 * down - 0.3 * ramp(down, -0.45, -1) + 0.015 * noise(rng, 3))
    return _mossy(rng, mix(image, joint, 0.7 * ramp(tiles.inset, 1.3, 0)), tiles, 0x707040)


def shingles(rng: Rng) -> Array:
    return _roof(rng, 0xA8452C, 0xD0703E, 0x48221A)


def slate(rng: Rng) -> Array:
    return _roof(rng, 0x4C6C94, 0x7C9CBC, 0x243448)


def plaster(rng: Rng) -> Array:
    """A half-timbered wall. A storey is two tiles high, and every other bay has a window."""
    tile = SIZE / 4
    across, up = (X / tile + 0.5) % 2 - 1, (SIZE - Y) / tile % 2  # in tiles
    from_window = np.maximum(abs(across) - 0.22, abs(up - 1.2) - 0.3)
    brace = abs(1 - abs(across) - 0.5 * (1.8 - up) / 1.1) * 0.9 + 9 * (up < 0.7)
    rails = np.min([abs(up - height) for height in (0.04, 0.68, 1.78, 1.92)], axis=0)
    beams = np.min([abs(abs(across) - 0.5), brace, rails + 0.01, abs(from_window) + 0.02], axis=0)
    image = brighten(rgb(0xEEDFBC), 0.025 * noise(rng, 14) + 0.015 * noise(rng, 3))
    image = brighten(image, -0.16 * ramp(beams, 0.16, 0.05))
    glass = mix(rgb(0x34506C), 0x8CB0C8, ramp(up - across, 1, 1.7))
    glass = mix(glass, 0x3A2A1C, ramp(np.minimum(abs(across), abs(up - 1.2)), 0.035, 0.015))
    image = np.where(from_window[..., None] < 0, glass, image)
    wood = brighten(rgb(0x664226), 0.05 * noise(rng, 3, (1, 6)))
    return image + (wood - image) * ramp(beams, 0.075, 0.055)[..., None]
