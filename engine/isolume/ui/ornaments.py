"""The HUD's few pictures. They are computed, so that they follow any theme."""

from functools import cache, lru_cache

import numpy as np
from PIL import Image

from isolume.art.sprite import Sprite
from isolume.core.arrays import Array
from isolume.render.canvas.quads import Color


@cache
def grain() -> Sprite:
    """Return a mottled grey texture with darker edges.

    Tinted, it looks like leather or parchment.
    """
    random, side = np.random.default_rng(1), 256
    shade = np.full((side, side), 0.96)
    for cells, strength in (6, 0.016), (24, 0.011), (80, 0.009), (side, 0.01):
        noise = Image.fromarray(random.normal(0, strength, (cells, cells)).astype(np.float32))
        shade += np.array(noise.resize((side, side), Image.Resampling.BICUBIC))
    edge = np.linspace(-1, 1, side) ** 6
    return _sprite(shade[..., None] - (edge + edge[:, None])[..., None] * (0.11, 0.14, 0.19))


@lru_cache(32)
def gem_sprite(metal: Color, stone: Color, outline: Color) -> Sprite:
    """Return a sprite of a diamond-shaped gem in a bevelled setting, lit from the upper left."""
    y, x = np.mgrid[-1:1:160j, -1:1:160j][..., None]
    reach = abs(x) + abs(y)
    facet = np.where(y < 0, np.where(x < 0, 1.55, 1.2), np.where(x < 0, 0.95, 0.65))
    colors = np.select(
        [reach < 0.42, reach < 0.52, reach < 0.86],
        [facet * 1.25 * stone[:3], outline[:3], facet * metal[:3]],
        outline[:3],
    )
    return _sprite(np.concatenate([colors, reach <= 1], axis=2))


def _sprite(colors: Array) -> Sprite:
    return Sprite.load((colors.clip(0, 1) * 255).astype(int), smooth=True)
