"""Quads that wait to be drawn together."""

from collections.abc import Iterator
from itertools import pairwise

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.render.canvas.plain_shapes import ShapeFiller
from isolume.render.canvas.quads import QUAD
from isolume.render.gpu.device import Device, Instances
from isolume.render.gpu.shaders import Shaders

Clip = tuple[int, int, int, int]
"""(left, top, right, bottom) in pixels."""
EVERYWHERE: Clip = 0, 0, 32767, 32767
LONG_RUN = 256
"""On llvmpipe, this many quads of one kind in a row are drawn apart from the rest."""
PLAIN, GLYPH, OTHER = range(3)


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
    """Draws the canvas's quads in one call, or on llvmpipe each long run in its cheapest way."""

    def __init__(self, device: Device, shaders: Shaders) -> None:
        self._ctx, self._shaders, self._instances = device.ctx, shaders, Instances(device)
        self._filler = ShapeFiller(device) if device.is_llvmpipe else None

    def draw(self, quads: Array, target: moderngl.Framebuffer, sheet: moderngl.Texture) -> None:
        """Draw `QUAD` records into `target`, with pictures from the atlas `sheet`."""
        if self._filler is None or len(quads) < LONG_RUN:
            return self._shade(quads, target, sheet)
        for run, is_plain in _runs(quads):
            if not (is_plain and self._filler.fill(run, target)):
                self._shade(run, target, sheet)

    def _shade(self, quads: Array, target: moderngl.Framebuffer, sheet: moderngl.Texture) -> None:
        # A software rasteriser pays for all of a shader, so it gets only the parts in use.
        needs = {
            "PICTURES": quads["texels"][:, 2].any(),
            "EDGES": quads["style"][:, 1].any() or quads["style"][:, 2].any(),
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


def _runs(quads: Array) -> Iterator[tuple[Array, bool]]:
    """Yield each long run of one kind and what lies between, and whether it is a long plain one."""
    style, colors, has_picture = quads["style"], quads["colors"], quads["texels"][:, 2] > 0
    is_fancy = (style[:, 1] > 0) | (style[:, 2] > ~has_picture) | (colors[:, 0] != colors[:, 1])
    kinds = np.where(is_fancy, OTHER, np.where(has_picture, GLYPH, PLAIN))
    changes = np.flatnonzero(np.diff(kinds, prepend=-1, append=-1))
    long = np.flatnonzero(np.diff(changes) >= LONG_RUN)
    starts, ends = changes[long].tolist(), changes[long + 1].tolist()
    for start, end in pairwise(sorted({0, *starts, *ends, len(quads)})):
        yield quads[start:end], start in starts and kinds[start] == PLAIN
