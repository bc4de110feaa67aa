"""The state of one frame, which every pass is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.render.cells import Cells
from isolume.render.gpu.shaders import Program, Shaders, Uniforms
from isolume.render.quality import Quality
from isolume.render.view import Box, View

TIME_WRAP = 4096
"""Shaders get time modulo this many seconds, which float32 holds to a millisecond."""
GUARD_BAND = 16
"""The viewport extends this many pixels past the picture, since GL clips a point by its centre."""
PICTURE_UNIT, SPARE_UNIT = 6, 7
"""The texture units that any pass may use for its own textures. The others stay bound."""
TRANSPARENT = 0.0, 0.0, 0.0, 0.0

# Each shader is compiled for one mode, as a software rasteriser pays for both sides of a branch.
EVEN_LIGHT, VARIED_LIGHT, PICK = "EVEN_LIGHT", "VARIED_LIGHT", "PICK"
SHADERS_WITH_MODES = {f"{name}.glsl" for name in "terrain fluid image sprite speck model".split()}
SHADERS_WITHOUT_FLOORS = {"relight.glsl", "light_sum.glsl", "porthole.glsl", "shroud.glsl"}
COVERING = {"SOLID", "BLENDED", "COLOR", "DEPTH", "terrain.glsl"}
"""The shaders and variants that draw things which can hide the hero."""


class StillPicture(NamedTuple):
    """What the still passes have drawn, with the steady light."""

    picture: moderngl.Framebuffer
    surfaces: Callable[[], moderngl.Framebuffer]
    """Returns its surface map, which says where each pixel reads the light."""
    unknown: Cells
    """The cells of the kept box for which that map is out of date."""
    crop: Box
    """The part of the frame's picture that both hold."""
    has_flat_art: bool


@dataclass
class Frame:
    """The target, view and shared uniforms of one run of the passes, and its GL state."""

    ctx: moderngl.Context
    target: moderngl.Framebuffer
    shaders: Shaders
    view: View
    crop: Box
    """The part of the picture that the target holds. It may reach past the picture's edges."""
    clip: Box
    """The part of `crop` that is being drawn."""
    regions: Array
    """(n, 2): the (y, x) of each region in view, or whose shadows may be."""
    shadow_window: Box
    """The view's window, grown toward the sun to hold all that casts a shadow into it."""
    stale: Cells
    """Where a pass marks the parts of the kept picture that it has changed."""
    stale_light: Cells
    """The same for the steady light, whose maps lie at height 0."""
    epoch: float
    """The world's time at which the shaders' time was last 0."""
    uniforms: Uniforms
    quality: Quality
    pixel_ratio: float
    background: tuple[float, ...]
    bind_textures: Callable[[], None]
    """Binds the atlas and the light map again, after a pass has used their units."""
    heights: tuple[float, float]
    """The lowest and the highest point of the map."""
    lowest: float
    """The lowest height at which anything is, or was in the last frame."""
    has_floors: bool
    art_extent: tuple[float, float]
    """How many pixels the widest art reaches to a side, and the tallest above its pivot."""
    loading_seconds: float = 0
    """How long may be spent on baking the sprites of models."""
    effect_columns: tuple[str, ...] = ()
    """The game's own columns of units that feed lib/sprite_effect.glsl."""
    mode: str = EVEN_LIGHT
    has_fog: bool = False
    """Whether fog of war hides or dims any of the ground in view."""
    samples: int = 1
    """How many samples each pixel of the kept picture is made from."""
    cuts_away: bool = False
    """Whether what stands in front of the hero is left out."""
    still: StillPicture | None = None
    """What the target holds a copy of, once the still passes have been run."""

    def but(self, **changes: Any) -> "Frame":
        """Return a copy with some fields changed, as `dataclasses.replace` does more slowly."""
        copy = object.__new__(Frame)
        copy.__dict__ = self.__dict__ | changes
        return copy

    def on_ground(self) -> "Frame":
        """Return a frame whose shaders know only floor 0, and are much cheaper for it."""
        return self.but(has_floors=False) if self.has_floors else self

    @property
    def is_complete(self) -> bool:
        """Whether all work must be done now. In a window, some is spread over several frames."""
        return math.isinf(self.loading_seconds)

    @property
    def casts_shadows(self) -> bool:
        """Whether shadows are drawn. They are not when the light map is too coarse for them."""
        quality = self.quality
        return quality.shadows and self.view.tile_pixels >= 2 * quality.light_step

    def mark_with_art(self, boxes: Array) -> None:
        """Mark boxes of the plane as stale, with the art that stands in their light."""
        wide, tall = self.art_extent
        blur = self.uniforms["light_blur"] + 8  # points are up to 16 pixels wide
        self.stale.mark(boxes, (wide + blur, tall + blur, wide + blur, wide + blur))

    def mark_relit(self, tiles: Array, high: Array | float) -> None:
        """Mark boxes of tiles as stale, with the shadows of what reaches a height there."""
        view, (wide, tall), lowest = self.view, self.art_extent, self.lowest
        feet, reach = view.boxes_over(tiles, 0, 0), self.uniforms["light_blur"] + view.tile_pixels
        shown = view.raised(feet.copy(), lowest, high)
        if self.casts_shadows:  # of the terrain there, and of the scenery that stands on it
            right, down = view.shadow_of_a_tile(self.uniforms["sun"])
            fall = min(right, 0), min(down, 0), max(right, 0), max(down, 0)
            heights = np.subtract(high, lowest)
            shown += np.multiply.outer(heights, fall)
            feet += np.multiply.outer(np.maximum(heights, tall / view.rise), fall)
            reach += wide
        self.stale_light.mark(feet, (reach,) * 4)
        self.mark_with_art(shown)

    @property
    def is_partial(self) -> bool:
        """Whether so little of the picture is being drawn that culling to `clip` pays."""
        (left, top, right, bottom), (width, height) = self.clip, self.view.size
        return 2 * (right - left) * (bottom - top) < width * height

    def program(self, name: str, *defines: str, **uniforms: Any) -> Program:
        """Return a shader's variant for this frame's mode, with all its uniforms set."""
        if self.cuts_away and COVERING & {name, *defines}:
            defines += ("CUTAWAY",)
        if self.has_floors and name not in SHADERS_WITHOUT_FLOORS:
            defines += ("FLOORS",)
        if name in SHADERS_WITH_MODES:
            defines += (self.mode,)
        program = self.shaders.program(name, *defines)
        program.set(self.uniforms | uniforms if uniforms else self.uniforms)
        return program

    def bind(self) -> None:
        """Draw into the target from now on. The viewport is the kept box, whatever the crop."""
        left, top, right, bottom = self.view.kept_crop
        self.target.viewport = (
            left - self.crop[0] - GUARD_BAND,
            self.crop[3] - bottom - GUARD_BAND,
            right - left + 2 * GUARD_BAND,
            bottom - top + 2 * GUARD_BAND,
        )
        self.scissor(None)
        self.target.use()
        self.ctx.depth_func = "<="

    def clear(self, color: tuple[float, ...]) -> None:
        """Clear the colour and the depth of the part that is being drawn."""
        red, green, blue, alpha = color
        self.target.depth_mask = True  # or the clear would leave the depth
        self.target.clear(red * alpha, green * alpha, blue * alpha, alpha)

    def state(
        self, *, blend: bool, write_depth: bool, write_color: bool = True, cull: bool = True
    ) -> None:
        """Set blending, face culling and what is written.

        Depth is always tested, and colours are premultiplied.
        """
        flags = moderngl.DEPTH_TEST | moderngl.PROGRAM_POINT_SIZE | moderngl.CULL_FACE * cull
        if not write_color or (blend and self.mode != PICK):
            flags |= moderngl.BLEND
            over = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
            self.ctx.blend_func = over if write_color else (moderngl.ZERO, moderngl.ONE)
        self.ctx.enable_only(flags)
        self.target.depth_mask = write_depth

    def blend(self, source: int, target: int, equation: int = moderngl.FUNC_ADD) -> None:
        """Blend by two factors, with no depth test. Any other `equation` must be put back."""
        self.ctx.enable_only(moderngl.BLEND)
        self.ctx.blend_func, self.ctx.blend_equation = (source, target), (equation, equation)

    def scissor(self, box: Box | None) -> bool:
        """Limit drawing to a box of the picture, and return whether any of it is being drawn.

        None removes the limit.
        """
        crop, clip = self.crop, self.clip
        left, top, right, bottom = box or clip
        left, top = max(left, clip[0]), max(top, clip[1])
        right, bottom = max(min(right, clip[2]), left), max(min(bottom, clip[3]), top)
        self.target.scissor = left - crop[0], crop[3] - bottom, right - left, bottom - top
        return right > left and bottom > top
