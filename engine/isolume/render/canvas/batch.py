"""Quads that wait to be drawn together."""

from itertools import pairwise

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.render.canvas.quads import OPAQUE, QUAD
from isolume.render.gpu.device import Device, Instances
from isolume.render.gpu.shaders import Shaders

Clip = tuple[int, int, int, int]
"""(left, top, right, bottom) in pixels."""
EVERYWHERE: Clip = 0, 0, 32767, 32767
_UNCLIPPED = np.array(EVERYWHERE, np.int16).view(np.int64)
WORTH_A_DRAW = 1000
"""A call that makes this many quads is drawn on its own, with only what those need."""
MAX_POINT_SIDE = 15
"""Squares and discs of up to this many pixels, and their soft edge, fit in a point."""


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

    def runs(self) -> list[slice]:
        """Split the waiting quads, so that each large `add` is a run of its own."""
        counts, end = self._places[::7], 0
        cuts = {0, self.bytes // QUAD.itemsize}
        for count in map(int, counts) if max(counts) >= WORTH_A_DRAW else ():
            end += count
            if count >= WORTH_A_DRAW:
                cuts |= {end - count, end}
        return [slice(*ends) for ends in pairwise(sorted(cuts))]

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
    """Draws the canvas's quads, in one call for each of a batch's `runs`."""

    def __init__(self, device: Device, shaders: Shaders) -> None:
        self._ctx, self._shaders = device.ctx, shaders
        self._quads, self._points = Instances(device), Instances(device, points=True)

    def draw(self, batch: Batch, target: moderngl.Framebuffer, sheet: moderngl.Texture) -> None:
        """Empty a batch into `target`, with pictures from the atlas `sheet`."""
        runs, quads = batch.runs(), batch.take()
        uniforms = {"picture_size": target.size, "sheet": 0, "sheet_scale": 1 / sheet.width}
        target.use()
        sheet.use(0)
        self._ctx.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        for run in runs:
            defines = _defines(own := quads[run])
            program = self._shaders.program("canvas.glsl", *defines)
            program.set(uniforms)
            blends = bool(defines) or own["colors"][:, 0].min() < OPAQUE
            self._ctx.enable_only(moderngl.BLEND * blends | moderngl.PROGRAM_POINT_SIZE)
            instances = self._points if "POINTS" in defines else self._quads
            instances.upload(own)
            instances.draw(program)


def _defines(quads: Array) -> list[str]:
    """Return the parts of the shader that some quads need. A software rasteriser pays for each."""
    style, colors = quads["style"], quads["colors"]
    softness, has_pictures = style[:, 2].max(), quads["texels"][:, 2].any()
    is_decorated = softness > 1 or style[:, 1].any() or (colors[:, 0] != colors[:, 1]).any()
    are_points = len(quads) >= WORTH_A_DRAW and not (has_pictures or is_decorated)
    are_points = are_points and _are_small_squares(quads["sides"])
    needs = {
        "PICTURES": has_pictures,
        "EDGES": is_decorated or (softness and not are_points),
        "DECORATED": is_decorated,
        "CLIPS": (quads["clip"].view(np.int64) != _UNCLIPPED).any(),
        "POINTS": are_points,
    }
    return [name for name in needs if needs[name]]


def _are_small_squares(sides: Array) -> bool:
    wide, slant, lean, tall = sides.T
    is_small = (wide == tall).all() and abs(wide).max() <= MAX_POINT_SIDE
    return bool(is_small and not (slant.any() or lean.any()))
