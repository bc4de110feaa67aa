"""The light that changes in every frame: the shadows of units, and the flicker of lamps.

Both only darken, as the kept picture has lamps at their brightest. So they multiply the picture
where they fall, and nothing under them is drawn again.
"""

import moderngl
import numpy as np

from isolume.render.cells import Cells
from isolume.render.frame import SPARE_UNIT, Frame
from isolume.render.gpu.device import Device, Instances

BOX = np.dtype([("box", "f4", 4)])


class DimmingPass:
    """Multiplies cells of the picture by the dimming map."""

    def __init__(self, device: Device) -> None:
        self._boxes = Instances(device)
        self._cells: Cells | None = None

    def prepare(self, cells: Cells | None) -> None:
        """Take the cells of the kept box that are dimmed in this frame, if any are."""
        self._cells = cells
        if cells:
            self._boxes.replace(cells.rectangles().astype(np.float32).view(BOX)[:, 0])

    def draw(self, frame: Frame, depth: moderngl.Texture, has_flat_art: bool) -> None:
        """Dim what has been drawn so far. `depth` is that of the kept picture."""
        if cells := self._cells:
            frame.ctx.enable_only(moderngl.BLEND)
            frame.ctx.blend_func = moderngl.ZERO, moderngl.SRC_COLOR
            depth.use(SPARE_UNIT)
            corner = cells.left - frame.view.corner[0], cells.top - frame.view.corner[1]
            uniforms = {
                "kept_depth": SPARE_UNIT,
                "kept_corner": corner,
                "has_flat_art": has_flat_art,
            }
            self._boxes.draw(frame.program("dimming.glsl", **uniforms))
