"""The light that changes in every frame: carried lamps, flicker, and the shadows of units.

These multiply the kept picture where they fall, so that nothing under them is drawn again.
"""

from typing import Any, NamedTuple

import moderngl
import numpy as np

from isolume.render.cells import Cells
from isolume.render.frame import PICTURE_UNIT, SPARE_UNIT, Frame
from isolume.render.gpu.device import Device, Instances

BOX = np.dtype([("box", "f4", 4)])


class StillPicture(NamedTuple):
    """What the still passes have drawn, with the steady light."""

    buffers: moderngl.Framebuffer
    corner: tuple[int, int]
    """The pixel of the picture that is at its bottom left."""
    has_flat_art: bool


class RelightPass:
    """Changes the light in some cells of the picture."""

    def __init__(self, device: Device) -> None:
        self._boxes = Instances(device)
        self._cells: Cells | None = None

    def prepare(self, cells: Cells | None) -> None:
        """Take the cells of the kept box whose light may change in this frame, if any may."""
        self._cells = cells
        if cells:
            self._boxes.replace(cells.rectangles().astype(np.float32).view(BOX)[:, 0])

    def draw_lamps(self, frame: Frame, still: StillPicture) -> None:
        """Replace the cells with those of the still picture, times the gain map."""
        if self._cells:
            frame.ctx.enable_only(moderngl.NOTHING)
            self._draw(frame, still, self._cells, still.buffers.color_attachments[0])

    def draw_shadows(self, frame: Frame, still: StillPicture, shadows: moderngl.Texture) -> None:
        """Multiply the cells by a map of shadows."""
        if self._cells:
            frame.ctx.enable_only(moderngl.BLEND)
            frame.ctx.blend_func = moderngl.ZERO, moderngl.SRC_COLOR
            self._draw(frame, still, self._cells, shadows, "SHADOWS")

    def _draw(
        self, frame: Frame, still: StillPicture, cells: Cells, source: Any, *defines: str
    ) -> None:
        source.use(PICTURE_UNIT)
        still.buffers.depth_attachment.use(SPARE_UNIT)  # type: ignore[union-attr]
        program = frame.program(
            "relight.glsl",
            *defines,
            source=PICTURE_UNIT,
            kept_depth=SPARE_UNIT,
            kept_corner=still.corner,
            cells_corner=(cells.left - frame.view.corner[0], cells.top - frame.view.corner[1]),
            has_flat_art=still.has_flat_art,
        )
        self._boxes.draw(program)
