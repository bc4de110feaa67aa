"""What every pass is handed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import moderngl

from isolume.core.arrays import Array
from isolume.render.gpu.shaders import Program, Shaders, Uniforms
from isolume.render.quality import Quality
from isolume.render.view import Box, View

TIME_WRAP = 4096
"""Shaders get time modulo this many seconds, which float32 holds to a millisecond."""
PICTURE_UNIT = 6
"""The texture unit for a picture that a pass reads back."""

# Each pass is compiled for one of these. A software rasteriser pays for both sides of a branch.
EVEN_LIGHT, VARIED_LIGHT, PICK = "EVEN_LIGHT", "VARIED_LIGHT", "PICK"
CUTAWAY_VARIANTS = {"RAISED", "SOLID", "BLENDED", "COLOR", "DEPTH"}
"""The variants that draw what can hide the hero."""


@dataclass
class Frame:
    ctx: moderngl.Context
    target: moderngl.Framebuffer
    shaders: Shaders
    view: View
    crop: Box
    """The part of the picture that the target holds."""
    regions: Array
    """(y, x) of the regions in view."""
    epoch: float
    """The world's time at which the shaders' time was last 0."""
    uniforms: Uniforms
    quality: Quality
    pixel_ratio: float
    bind_textures: Callable[[], None]
    """Binds the atlas and the light map again, after a pass has used their units."""
    mode: str = EVEN_LIGHT
    cuts_away: bool = False
    """Whether what stands in front of the hero is left out."""

    def program(self, name: str, *defines: str, **uniforms: Any) -> Program:
        cutaway = ["CUTAWAY"] * bool(self.cuts_away and CUTAWAY_VARIANTS & {*defines})
        program = self.shaders.program(name, *defines, *cutaway, self.mode)
        program.set(self.uniforms | uniforms if uniforms else self.uniforms)
        return program

    def state(
        self, *, blend: bool, write_depth: bool, write_color: bool = True, cull: bool = True
    ) -> None:
        """Depth is always tested, and colours are premultiplied."""
        flags = moderngl.DEPTH_TEST | moderngl.PROGRAM_POINT_SIZE | moderngl.CULL_FACE * cull
        if not write_color or (blend and self.mode != PICK):
            flags |= moderngl.BLEND
            over = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
            self.ctx.blend_func = over if write_color else (moderngl.ZERO, moderngl.ONE)
        self.ctx.enable_only(flags)
        self.target.depth_mask = write_depth

    def scissor(self, box: Box | None) -> None:
        """Draw only within a box of the picture, or with None everywhere."""
        crop = self.crop
        left, top, right, bottom = box or crop
        left, top = max(left, crop[0]), max(top, crop[1])
        right, bottom = max(min(right, crop[2]), left), max(min(bottom, crop[3]), top)
        self.target.scissor = left - crop[0], crop[3] - bottom, right - left, bottom - top
