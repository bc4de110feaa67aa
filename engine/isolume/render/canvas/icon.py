"""One frame of a sprite, as an image."""

import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from isolume.art.artwork import Artwork
from isolume.art.library import TEAM_COLORS, load_artwork
from isolume.art.sprite import Sprite
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.maps.projection import Projection
from isolume.render.canvas.quads import Color
from isolume.render.gpu.pixels import premultiplied

if TYPE_CHECKING:
    from isolume.art.models.model import Model
    from isolume.render.models.baker import Baker

SOLID = 160
"""Baked shadows are fainter than this, and so do not count toward a figure's extent."""
PORTRAIT_SHARE = 0.56
"""The share of a figure's height that a portrait shows."""
FIRST_TEAM = tuple(channel / 255 for channel in bytes.fromhex(TEAM_COLORS)[:3])


@dataclass(frozen=True)
class Icon:
    """A frame of a sprite or a model, cut down to what is drawn in it."""

    sprite: Artwork | str | os.PathLike[str]
    """A sprite or a model, a built-in sprite's name, or a path to load."""
    animation: str | None = None
    """The name of one of the sprite's animations."""
    _: KW_ONLY
    seconds: float = 0
    """How far into the animation the frame is."""
    facing: int = 0
    """The facing, counted clockwise from the one that looks at the viewer. A model has 8."""
    team_color: Color = FIRST_TEAM
    """What the sprite's team colour becomes."""
    portrait: bool = False
    """Whether to show only the head and shoulders, as a square."""

    def _icon_frame(self, baker: "Callable[[], Baker] | None" = None) -> "IconFrame":
        """Resolve it to one frame. That of a model needs a renderer's baker."""
        art, facing = load_artwork(self.sprite), checks.integer("facing", self.facing)
        name = art._default_animation if self.animation is None else self.animation
        seconds = checks.number("seconds", self.seconds, 0)
        checks.choice("animation", name, art.animations)
        if baker and not isinstance(art, Sprite):
            art = baker().icon(
                cast("Model", art), name, facing, seconds > 0, Projection()._matrix()
            )
        sprite = Sprite.load(art)
        animation = sprite.animations[name]
        frames, shown = animation.frames, int(seconds * animation.fps)
        return IconFrame(
            sprite,
            facing % sprite._shape[0],
            tuple(frames),
            frames[shown % len(frames) if animation.loop else min(shown, len(frames) - 1)],
            checks.color("team_color", self.team_color),
            checks.truth("portrait", self.portrait),
        )


@dataclass(frozen=True)
class IconFrame:
    """An icon resolved to one frame of a loaded sprite. It is the cache key for its pixels."""

    sprite: Sprite
    facing: int
    frames: tuple[int, ...]
    frame: int
    team_color: tuple[float, ...]
    portrait: bool

    def pixels(self) -> Array:
        """Return the frame as premultiplied [y, x, RGBA] bytes.

        Every frame of an animation is cropped to the same box, so that it does not jump.
        """
        cells = self.sprite._sheets["cells"][self.facing]
        alpha = cells[sorted(set(self.frames)), :, :, 3].max(axis=0)
        rows, columns = np.nonzero(alpha >= min(SOLID, alpha.max()))
        left, top, right, bottom = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        if self.portrait:
            side = max(round((bottom - top) * PORTRAIT_SHARE), 1)
            left = max(round(np.median(columns[rows < top + side]) - side / 2), 0)
            right, bottom = left + side, top + side
        pixels = premultiplied(cells[self.frame, top:bottom, left:right])
        if self.sprite.team_color:  # as in lib/sprite_light.glsl
            red, green, blue = np.moveaxis(pixels[..., :3].astype(float), 2, 0)
            magenta = np.maximum(np.minimum(red, blue) - green, 0)[..., None]
            shifted = pixels[..., :3] + magenta * np.subtract(self.team_color, (1, 0, 1))
            pixels[..., :3] = np.clip(shifted + 0.5, 0, 255)
        return pixels
