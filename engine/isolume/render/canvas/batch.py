"""Quads that wait to be drawn together."""

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.render.canvas.quads import QUAD
from isolume.render.gpu.device import Device, Instances
from isolume.render.gpu.shaders import Shaders

Clip = tuple[int, int, int, int]
"""(left, top, right, bottom) in pixels."""
EVERYWHERE: Clip = 0, 0, 32767, 32767


class Batch:
    """Collects quads, each with its offset and its clip box."""

    def __init__(self) -> None:
        self.clip = EVERYWHERE
        self.clear()

    def clear(self) -> None:
        """Discard the waiting quads."""
        self._parts: list[bytes] = []
        self._places: list[float] = []
        self.bytes = 0

    def add(self, quads: bytes, x: float = 0, y: float = 0) -> None:
        """Queue `QUAD` records, to be moved by (x, y) pixels and cut to the current `clip`.

        Moving and clipping wait for `take`, which does them for all quads at once.
        """
        self._parts.append(quads)
        self._places += (len(quads) // QUAD.itemsize, x, y, *self.clip)
        self.bytes += len(quads)

    def take(self) -> Array:
        """Return all the quads, moved and with their clip boxes, and clear the batch."""
        quads = np.frombuffer(bytearray().join(self._parts), QUAD)
        places = np.array(self._places, np.float32).reshape(-1, 7)
        self.clear()
        counts = places[:, 0].astype(int)
        if places[:, 1:3].any():
            quads["corner"] += np.repeat(places[:, 1:3], counts, axis=0)
        clips = places[:, 3:].astype(np.int16, order="C").view(np.int64)
        quads["clip"].view(np.int64)[:] = np.repeat(clips, counts, axis=0)
        return quads


class QuadRenderer:
    """Draws the canvas's quads in one call."""

    def __init__(self, device: Device, shaders: Shaders) -> None:
        self._ctx, self._shaders, self._instances = device.ctx, shaders, Instances(device)

    def draw(self, quads: Array, target: moderngl.Framebuffer, sheet: moderngl.Texture) -> None:
        """Draw `QUAD` records into `target`, with pictures from the atlas `sheet`."""
        # A software rasteriser pays for all of a shader, so it gets only the parts in use.
        style, colors = quads["style"], quads["colors"]
        softness = style[:, 2].max(initial=0)
        is_decorated = softness > 1 or style[:, 1].any() or (colors[:, 0] != colors[:, 1]).any()
        needs = {
            "PICTURES": quads["texels"][:, 2].any(),
            "EDGES": is_decorated or softness,
            "DECORATED": is_decorated,
            "CLIPS": (quads["clip"] != EVERYWHERE).any(),
        }
        program = self._shaders.program("canvas.glsl", *(name for name in needs if needs[name]))
        program.set({"picture_size": target.size, "sheet": 0, "sheet_scale": 1 / sheet.width})
        target.use()
        sheet.use(0)
        self._ctx.enable_only(moderngl.BLEND)
        self._ctx.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        self._instances.upload(quads)
        self._instances.draw(program)
