"""Where the maps of the light lie under the picture."""

import math
from collections.abc import Iterator, Sequence

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.render.cells import Cells
from isolume.render.frame import Frame
from isolume.render.gpu.device import Device, odd
from isolume.render.view import Box

MAX_TEXELS_PER_TILE = 32
MAX_SIZE, MAX_STACK = 2048, 8192
"""The most texels along a side of one layer, and along all the layers."""
MAX_ART_HEIGHT = 8
"""The maps extend below the picture for the tallest art, by at most this many tiles."""
MAX_RIM = 256
"""They extend to each side for the widest art, by at most this many pixels."""


class LightGrid:
    """A grid of texels at height 0, which stays put as the camera pans.

    It has a fraction of the picture's size, so the cost of light follows the pixels and not the
    map. Each floor has a layer, and the layers are stacked in one texture.
    """

    def __init__(self, device: Device, floors: int) -> None:
        self._device, self._floors = device, floors
        self.box: Box = (0, 0, 0, 0)
        """The part of the plane that a layer covers."""
        self.corner, self.size, self.step = (0, 0), (1, 1), 1
        """Where its first texel starts, its size in texels, and the pixels along a texel."""
        self.heights = 0.0, 0.0
        """The lowest and the highest ground in view."""
        self.stale = Cells.over(self.box, True)
        """The cells of `box` whose steady light is out of date."""
        self.upper_boxes: dict[int, Box] = {}
        """For each upper floor in view, the box of the plane that its tiles are in."""

    @property
    def texture_size(self) -> tuple[int, int]:
        """The size of a map with all its layers."""
        return self.size[0], self.size[1] * self._floors

    def place(self, frame: Frame, heights: tuple[float, float]) -> None:
        """Cover the feet of all that can show in the kept box, on ground between two heights."""
        view, (wide, tall), (low, high) = frame.view, frame.art_extent, heights
        tall = min(tall, MAX_ART_HEIGHT * view.rise)
        rim, above, below = (
            math.ceil(reach / 32) * 32
            for reach in (
                min(wide + view.tile_pixels, MAX_RIM),
                -low * view.rise,
                high * view.rise + tall + view.tile_pixels,
            )
        )
        left, top, right, bottom = view.kept_box
        box = left - rim, top - above, right + rim, bottom + below
        width, height = box[2] - box[0], box[3] - box[1]
        coarsest = max(
            view.tile_pixels / MAX_TEXELS_PER_TILE,
            max(width, height) / MAX_SIZE,
            height * self._floors / MAX_STACK,
        )
        finest = frame.quality.light_step * round(frame.pixel_ratio or 1)
        self.step = step = max(finest, 2 ** math.ceil(math.log2(coarsest)), 1)
        self.size = odd(width // step + 2), odd(height // step + 2)
        self.corner, self.heights = (box[0] // step * step, box[1] // step * step), heights
        if self.box != box:
            self.box, self.stale = box, self.stale.moved_to(box)

    def placement(self, frame: Frame) -> tuple[float, float, float, float]:
        """Return the scale and offset from the picture's pixels to the maps' coordinates."""
        (x, y), (width, height), corner = self.corner, self.texture_size, frame.view.corner
        scale_x, scale_y = 1 / (width * self.step), 1 / (height * self.step)
        return scale_x, scale_y, (corner[0] - x) * scale_x, (corner[1] - y) * scale_y

    def target(self) -> moderngl.Framebuffer:
        """Return a new map."""
        return self._device.ctx.framebuffer(self._device.texture(self.texture_size))

    def layers(
        self, target: moderngl.Framebuffer, boxes: Sequence[Box], has_upper: bool = True
    ) -> Iterator[tuple[int, Box]]:
        """Yield each floor with each box of the plane, and limit drawing to that part of a map."""
        target.use()
        floors = {0: self.box, **self.upper_boxes} if has_upper else {0: self.box}
        for floor, used in floors.items():
            for box in boxes:
                left, top = max(box[0], used[0]), max(box[1], used[1])
                right, bottom = min(box[2], used[2]), min(box[3], used[3])
                if left < right and top < bottom:
                    target.scissor = self._texels((left, top, right, bottom), floor)
                    yield floor, (left, top, right, bottom)
        target.scissor = 0, 0, *target.size

    def _texels(self, box: Box, floor: int) -> Box:
        """Return the (left, top, width, height) in a floor's layer around a box of the plane."""
        (x, y), (width, height), step = self.corner, self.size, self.step
        left, right = max((box[0] - x) // step - 1, 0), min((box[2] - x) // step + 4, width)
        top, bottom = max((box[1] - y) // step - 1, 0), min((box[3] - y) // step + 4, height)
        return left, floor * height + top, max(right - left, 0), max(bottom - top, 0)

    def set_upper_tiles(self, frame: Frame, tiles: dict[int, Array]) -> None:
        """Take the (n, 4) boxes of tiles that each upper floor has in view."""
        self.upper_boxes = {}
        for floor, each in tiles.items():
            boxes = frame.view.boxes_over(np.add(each, (-2, -2, 2, 2)), 0, 0)
            corners = np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]
            left, top, right, bottom = corners.astype(int).tolist()
            self.upper_boxes[floor] = left, top, right, bottom
