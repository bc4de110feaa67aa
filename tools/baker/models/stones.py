"""Natural rocks, and the masonry that buildings are made of."""

import numpy as np

from baker.mesh import Material, Mesh, Rng, merge, unit
from baker.models.palette import MORTAR, MOSS, STONE
from baker.raster import value_noise
from baker.shapes import box, drum, surface

GRANITE = Material(0x8A867C, 0.14, (8, 8, 16))


def mossy(model: Mesh, below: float) -> Mesh:
    """Stain the model green in patches near the ground."""
    patches = value_noise(model.points * 5) * 0.5
    return model.tinted(MOSS, np.minimum(patches + 0.55 - model.points[:, 2] / below, 0.55))


def crag(rng: Rng, size: tuple[float, float, float]) -> Mesh:
    """A ball cut back by random planes, with the edges between them slightly worn."""
    polar, around = np.meshgrid(
        np.linspace(np.pi - 1e-3, 1e-3, 130), np.linspace(0, 2 * np.pi, 150), indexing="ij"
    )
    rays = np.stack(
        [np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)], -1
    )
    planes = unit(
        np.concatenate([np.eye(3), -np.eye(3), rng.normal(size=(20, 3))])
        + rng.normal(0, 0.18, (26, 3))
    )
    nearness = np.maximum(rays @ planes.T, 0) / rng.uniform(0.72, 0.98, len(planes))
    radius = (nearness**120).sum(-1) ** (-1 / 120)
    radius += 0.008 * value_noise(rays.reshape(-1, 3) * (4, 4, 9)).reshape(radius.shape)
    # Tilted beds, each stepping out over the one below.
    beds = (rays * radius[..., None] * size) @ (0.9, -1.5, 4.2) + rng.random()
    beds += 0.3 * value_noise(rays.reshape(-1, 3) * 2.5).reshape(radius.shape)
    radius -= 0.06 * (beds % 1) ** 6
    stone = surface(rays * radius[..., None] * size, GRANITE.varied(rng, 0.08)).at(z=size[2] * 0.3)
    stone = stone.tinted(0x4C4844, (beds % 1) ** 8 * 0.6)
    lichen = value_noise(stone.points * 4.5) + 0.45 * value_noise(stone.points * 21)
    stone = stone.tinted(0xC0B494, stone.normals[:, 2] * 0.55)
    return mossy(
        stone.tinted(MOSS, np.minimum((lichen + stone.normals[:, 2] - 0.95) * 5, 0.8)), 0.25
    )


def rock(rng: Rng) -> Mesh:
    chips = crag(rng, (0.11, 0.1, 0.09)).at(0.18, -0.17) + crag(rng, (0.07, 0.07, 0.05)).at(
        0.1, 0.23
    )
    return crag(rng, (0.28, 0.28, 0.3)).at(-0.04) + chips


def boulder(rng: Rng) -> Mesh:
    return merge(
        [
            crag(rng, (0.47, 0.47, 0.74)).at(-0.07, -0.05),
            crag(rng, (0.23, 0.25, 0.3)).at(0.27, -0.2),
            crag(rng, (0.2, 0.17, 0.18)).at(0.0, 0.33),
            crag(rng, (0.09, 0.09, 0.07)).at(0.36, 0.26),
        ]
    )


def _block(rng: Rng, size: tuple[float, float, float], stone: Material) -> Mesh:
    block = box(np.subtract(size, 0.012), stone.varied(rng), 0.022)
    return block.tinted(rng.choice([0xC8B088, 0x8C9298]), rng.uniform(0, 0.4)).at(
        rng.uniform(-0.01, 0.01)
    )


def stone_wall(rng: Rng, length: float, height: float, course: float = 0.17) -> Mesh:
    """Coursed stones along y, whose outer faces lie at x = 0."""
    rows = max(round(height / course), 1)
    parts = [box((0.1, length - 0.05, height - 0.02), MORTAR).at(-0.075, 0, height / 2)]
    for row in range(rows):
        widths = rng.uniform(0.6, 1.4, max(round(length / course / 1.8), 1) + row % 2)
        widths *= length / widths.sum()
        for width, end in zip(widths, np.cumsum(widths), strict=True):
            block = _block(rng, (0.14, width, height / rows), STONE)
            parts.append(block.at(-0.07, end - (width + length) / 2, (row + 0.5) * height / rows))
    return merge(parts)


def stone_ring(rng: Rng, radius: float, height: float, count: int, stone: Material = STONE) -> Mesh:
    """One round course of `count` stones about a core of mortar."""
    size = (0.16, 2 * np.pi * radius / count, height)
    blocks = [
        _block(rng, size, stone).at(radius - 0.08, 0, height / 2).turned(z=360 * step / count)
        for step in range(count)
    ]
    return merge([drum(radius - 0.03, 0, height - 0.02, MORTAR, 32), *blocks])
