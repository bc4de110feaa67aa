"""The state of one frame, which every pass is given."""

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

# Each shader is compiled for one mode, as a software rasteriser pays for both sides of a branch.
EVEN_LIGHT, VARIED_LIGHT, PICK = "EVEN_LIGHT", "VARIED_LIGHT", "PICK"
CUTAWAY_VARIANTS = {"RAISED", "SOLID", "BLENDED", "COLOR", "DEPTH"}
"""The shader variants that draw things which can hide the hero."""


@dataclass
class Frame:
    """The target, view and shared uniforms of one run of the passes, and its GL state."""

    ctx: moderngl.Context
    target: moderngl.Framebuffer
    shaders: Shaders
    view: View
    crop: Box
    """The part of the picture that the target holds."""
    regions: Array
    """(n, 2): the (y, x) of each region in view."""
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
        """Return a shader's variant for this frame's mode, with all its uniforms set."""
        cutaway = ["CUTAWAY"] * bool(self.cuts_away and CUTAWAY_VARIANTS & {*defines})
        program = self.shaders.program(name, *defines, *cutaway, self.mode)
        program.set(self.uniforms | uniforms if uniforms else self.uniforms)
        return program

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

    def scissor(self, box: Box | None) -> None:
        """Limit drawing to a box of the picture. None removes the limit."""
        crop = self.crop
        left, top, right, bottom = box or crop
        left, top = max(left, crop[0]), max(top, crop[1])
        right, bottom = max(min(right, crop[2]), left), max(min(bottom, crop[3]), top)
        self.target.scissor = left - crop[0], crop[3] - bottom, right - left, bottom - top
