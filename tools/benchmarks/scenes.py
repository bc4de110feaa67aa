"""The scenes on which whole frames are timed. Every engine gets the same art and routes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

import isolume as iso

SIZE = 1920, 1080
UNIT_SIZE = 32, 48
GROUNDS = "grass", "meadow", "dirt", "sand"
TO_PLANE = np.array([[32, 16], [-32, 16]])
PAN = 3
"""Pixels a frame."""


@dataclass(frozen=True)
class Scene:
    name: str
    side: int
    units: int
    zoom: float

    @cached_property
    def ground(self) -> np.ndarray:
        """A random texture on every tile, so that no engine can merge neighbours."""
        return np.random.default_rng(1).integers(len(GROUNDS), size=(self.side, self.side))

    @cached_property
    def points(self) -> np.ndarray:
        """[unit]: a start and four waypoints, all on the map and in view."""
        random, found = np.random.default_rng(2), np.zeros((0, 2))
        while len(found) < self.units * 5:
            pixels = random.uniform(-0.45, 0.45, (self.units * 5, 2)) * SIZE / self.zoom
            places = pixels @ np.linalg.inv(TO_PLANE) + self.side / 2
            found = np.concatenate(
                [found, places[((places > 0) & (places < self.side)).all(axis=1)]]
            )
        return found[: self.units * 5].reshape(-1, 5, 2)

    def center(self, frame: int) -> np.ndarray:
        return self.side / 2 + np.array([1, -1]) * frame * PAN / self.zoom / 64


SCENES = (
    Scene("village", 256, 2_000, 1),
    Scene("battle", 256, 20_000, 1 / 4),
    Scene("horde", 256, 100_000, 1 / 8),
    Scene("continent", 1024, 100_000, 1 / 32),
)


def unit_picture() -> Image.Image:
    """A soldier who fills his 32x48, with no soft shadow, which a depth test could not draw."""
    pixels = np.array(iso.World(1, 1).art.sprite("soldier").cells[1, 0])
    pixels[pixels[..., 3] < 128] = 0
    picture = Image.fromarray(pixels)
    return picture.crop(picture.getbbox()).resize(UNIT_SIZE, Image.Resampling.BOX)


def ground_squares() -> list[Image.Image]:
    art = iso.World(1, 1).art
    numbers = [art.texture(name) for name in GROUNDS]
    return [Image.fromarray(art._textures[number].pixels[:64, :64]) for number in numbers]


def ground_diamonds() -> list[Image.Image]:
    to_square = 1, 2, -32, -1, 2, 32
    return [s.transform((64, 32), Image.Transform.AFFINE, to_square) for s in ground_squares()]
