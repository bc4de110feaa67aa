"""Quads that wait to be drawn together."""

import moderngl
import numpy as np

from isolume.render.canvas.quads import QUAD
from isolume.render.gpu.device import Device, Instances
from isolume.render.gpu.shaders import Shaders

Clip = tuple[int, int, int, int]
"""(left, top, right, bottom) in pixels."""
EVERYWHERE: Clip = 0, 0, 32767, 32767


class Batch:
    """Collects the canvas's quads, and draws them all in one call."""

    def __init__(self, device: Device, shaders: Shaders) -> None:
        self._ctx, self._shaders, self._instances = device.ctx, shaders, Instances(device)
        self.clip = EVERYWHERE
        self.clear()

    def clear(self) -> None:
        """Discard the waiting quads."""
        self._parts: list[bytes] = []
        self._places: list[tuple[float, ...]] = []
        self.bytes = 0

    def add(self, quads: bytes, x: float = 0, y: float = 0) -> None:
        """Queue `QUAD` records, to be moved by (x, y) pixels and cut to the current `clip`.

        Moving and clipping wait for `draw`, which does them for all quads at once.
        """
        self._parts.append(quads)
        self._places.append((len(quads) // QUAD.itemsize, x, y, *self.clip))
        self.bytes += len(quads)

    def draw(self, target: moderngl.Framebuffer, sheet: moderngl.Texture) -> None:
        """Draw the waiting quads into `target` from the atlas `sheet`, and clear the batch."""
        quads, places = np.frombuffer(bytearray().join(self._parts), QUAD), np.array(self._places)
        self.clear()
        counts = places[:, 0].astype(int)
        if places[:, 1:3].any():
            quads["corner"] += np.repeat(places[:, 1:3].astype(np.float32), counts, axis=0)
        quads["clip"] = np.repeat(places[:, 3:].astype(np.int16), counts, axis=0)
        # A software rasteriser pays for all of a shader, so it gets only the parts in use.
        needs = {
            "PICTURES": quads["texels"][:, 2].any(),
            "EDGES": quads["style"][:, 1].any() or quads["style"][:, 2].any(),
            "CLIPS": (places[:, 3:] != EVERYWHERE).any(),
        }
        program = self._shaders.program("canvas.glsl", *(name for name in needs if needs[name]))
        program.set({"picture_size": target.size, "sheet": 0, "sheet_scale": 1 / sheet.width})
        target.use()
        sheet.use(0)
        self._ctx.enable_only(moderngl.BLEND)
        self._ctx.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        self._instances.upload(quads)
        self._instances.draw(program)
