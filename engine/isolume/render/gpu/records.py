"""Records that live on the GPU by index, of which only those that change are uploaded."""

from itertools import pairwise

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.render.gpu.device import Device, Instances, odd
from isolume.render.gpu.shaders import Shaders

LINE = 2048
"""Records along a line of the texture, as in scatter.glsl and lib/sprite.glsl."""
UPDATE = np.dtype([("index", "i4"), ("first", "i4", 4), ("second", "i4", 4)])
FEW = 8
"""So many records are written one by one."""
SCATTER_COST = 16
"""Scattering a record costs about as much as uploading this many in a block."""


class RecordTexture:
    """An array of records of eight integers, and a copy of it in a texture."""

    def __init__(self, device: Device, shaders: Shaders, count: int) -> None:
        self._device, self._shaders, lines = device, shaders, odd(-(-count // LINE))
        self.records = np.zeros((lines * LINE, 8), np.int32)
        self.texture = device.texture((2 * LINE, odd(lines)), "i4")
        self._target = device.ctx.framebuffer(self.texture)
        self._updates = Instances(device, points=True)

    def upload(self, parts: list[Array], base: int) -> None:
        """Upload the records at some indices, which count from `base` and come in ascending parts.

        This may change the bound framebuffer.
        """
        ends, count = [base + int(part[i]) for part in parts for i in (0, -1)], sum(map(len, parts))
        first, end = min(ends), max(ends) + 1
        if end - first <= SCATTER_COST * count:
            self.upload_span(first, end)
        elif count <= FEW:
            for index in np.concatenate(parts).tolist():
                self.upload_span(base + index, base + index + 1)
        else:
            self._scatter(np.concatenate(parts) + base)

    def upload_span(self, first: int, end: int) -> None:
        """Upload the records from `first` up to `end`: whole lines, and the parts at either end."""
        cuts = first, min(first + -first % LINE, end), max(end - end % LINE, first), end
        for start, stop in pairwise(sorted({*cuts})):
            texels = self.records[start:stop].reshape(-1, 2 * min(stop - start, LINE), 4)
            self._device.write(self.texture, texels, 2 * (start % LINE), start // LINE)

    def _scatter(self, indices: Array) -> None:
        """Upload the records as one list, and let the GPU draw each to its place."""
        updates = np.empty((len(indices), 9), np.int32)
        updates[:, 0], updates[:, 1:] = indices, self.records.take(indices, axis=0)
        self._updates.upload(updates.view(UPDATE)[:, 0])
        program = self._shaders.program("scatter.glsl")
        self._target.use()
        self._device.ctx.enable_only(moderngl.NOTHING)
        for part in range(2):
            program.set({"part": part, "size": self.texture.size})
            self._updates.draw(program)
