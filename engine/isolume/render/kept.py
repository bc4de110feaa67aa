"""The kept picture: what stands still, drawn once with its depth, and then scrolled."""

from collections.abc import Callable
from dataclasses import replace

import moderngl
import numpy as np

from isolume.core.arrays import Array, paste
from isolume.render.cells import CELL, Cells
from isolume.render.frame import Frame
from isolume.render.gpu.device import Device
from isolume.render.view import Box, View

MERGE_COST = 60_000
"""Drawing one more rectangle costs about as much as filling this many pixels."""
MAX_RECTANGLES = 48


class KeptPicture:
    """A picture of `View.kept_box`, and the cells of it that are out of date.

    Passes mark what they change in `stale`. What changes everything goes into the key of `draw`.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._size = 0, 0
        self._buffers: list[moderngl.Framebuffer] = []
        """The picture, and a spare one to scroll it into."""
        self._multisampled: moderngl.Framebuffer | None = None
        self._key: object = None
        self._scale = 0.0
        self.stale = Cells.over((0, 0, 0, 0), True)

    @property
    def buffers(self) -> moderngl.Framebuffer:
        """The picture's colour and depth."""
        return self._buffers[0]

    def scroll_to(self, view: View) -> None:
        """Move to a view's `kept_box`. What comes into it is stale."""
        left, top, right, bottom = box = view.kept_box
        if self._size != (size := (right - left, bottom - top)):
            self._buffers, self._multisampled = [], None
            self._buffers = [self._device.target_with_depth(size) for _ in range(2)]
            self._size, self.stale = size, Cells.over(box, True)
        old, scale, self._scale = self.stale, self._scale, view.scale
        if (old.left, old.top) == (left, top):
            return
        self.stale, (x, y) = Cells.over(box, True), (old.left - left, old.top - top)
        if scale == view.scale and abs(x) < size[0] and abs(y) < size[1]:
            paste(old.marked, self.stale.marked, (x // CELL, y // CELL))
            kept = max(-x, 0), max(-y, 0), size[0] - max(x, 0), size[1] - max(y, 0)
            self._device.blit(self._buffers[0], kept, self._buffers[1], (max(x, 0), max(y, 0)))
            self._buffers.reverse()

    def draw(self, frame: Frame, key: object, draw_still: Callable[[Frame], None]) -> None:
        """Redraw the stale parts with `draw_still`, and copy the picture to the frame's target."""
        stale, (x, y), (width, height) = self.stale, frame.view.corner, frame.view.size
        if key != self._key:
            self._key, stale.marked[:] = key, True
        shown = x - stale.left, y - stale.top, x - stale.left + width, y - stale.top + height
        in_view = stale.marked[stale.under((x, y, x + width, y + height))]
        if in_view.all():  # and may be again in the next frame, so the margin can wait
            self._redraw(frame, [_whole_cells(shown)], draw_still, clears_all=True)
            stale.marked[:], in_view[:] = True, False
        elif in_view.any():
            self._redraw(frame, _merged(stale.rectangles()), draw_still, clears_all=False)
            stale.marked[:] = False
        self._device.blit(self._buffers[0], shown, frame.target, (0, 0))

    def _redraw(
        self, frame: Frame, boxes: list[Box], draw_still: Callable[[Frame], None], clears_all: bool
    ) -> None:
        (width, height), kept = self._size, self._buffers[0]
        x, y = self.stale.left - frame.view.corner[0], self.stale.top - frame.view.corner[1]
        target, crop = self._scratch(frame.samples) or kept, (x, y, x + width, y + height)
        for left, top, right, bottom in boxes:
            right, bottom = min(right, width), min(bottom, height)
            clip = x + left, y + top, x + right, y + bottom
            part = replace(frame, target=target, crop=crop, clip=crop if clears_all else clip)
            part.bind()
            part.clear(frame.background)  # much faster when it is of the whole target
            part.clip = clip
            part.scissor(None)
            draw_still(part)
            if target is not kept:
                self._device.blit(target, (left, top, right, bottom), kept, (left, top))

    def _scratch(self, samples: int) -> moderngl.Framebuffer | None:
        """Return the multisampled target that parts are drawn in before they are resolved."""
        if samples < 2:
            return None
        if self._multisampled is None or self._multisampled.color_attachments[0].samples != samples:
            self._multisampled = self._device.multisampled_target(self._size, samples)
        return self._multisampled


def _whole_cells(box: Box) -> Box:
    left, top, right, bottom = box
    return left - left % CELL, top - top % CELL, right + -right % CELL, bottom + -bottom % CELL


def _merged(boxes: Array) -> list[Box]:
    """Join boxes for as long as that costs less than drawing them apart."""
    if len(boxes) > MAX_RECTANGLES:
        boxes = np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)][None]
    while len(boxes) > 1:
        starts = np.minimum(boxes[:, None, :2], boxes[:, :2])
        ends = np.maximum(boxes[:, None, 2:], boxes[:, 2:])
        areas = (ends - starts).prod(axis=2)
        waste = areas - areas.diagonal() - areas.diagonal()[:, None]
        np.fill_diagonal(waste, MERGE_COST)
        one, other = np.unravel_index(waste.argmin(), waste.shape)
        if waste[one, other] >= MERGE_COST:
            break
        boxes[one] = *starts[one, other], *ends[one, other]
        boxes = np.delete(boxes, other, axis=0)
    return [(left, top, right, bottom) for left, top, right, bottom in boxes.tolist()]
