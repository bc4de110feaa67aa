"""The kept picture: what stands still, drawn once with its depth, and then scrolled."""

from collections.abc import Callable

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.render.cells import Cells
from isolume.render.frame import Frame
from isolume.render.gpu.device import Device
from isolume.render.view import CELL, Box, View


class ScrollingTarget:
    """A render target that lies on a box of the plane, and keeps what it holds as the box moves."""

    def __init__(
        self, device: Device, make: Callable[[tuple[int, int]], moderngl.Framebuffer]
    ) -> None:
        """`make` returns a framebuffer of a size."""
        self._device, self._make = device, make
        self._size = 0, 0
        self._buffers: list[moderngl.Framebuffer] = []
        """The target, and a spare one to scroll it into. They are made when first needed."""
        self.stale = Cells.over((0, 0, 0, 0), True)
        """The cells that are out of date."""

    @property
    def target(self) -> moderngl.Framebuffer:
        """The framebuffer that holds the box now."""
        if not self._buffers:
            self._buffers = [self._make(self._size) for _ in range(2)]
        return self._buffers[0]

    def scroll_to(self, box: Box) -> None:
        """Move to a box of the plane. What comes into it is stale."""
        left, top, right, bottom = box
        x, y = self.stale.left - left, self.stale.top - top
        if self._size != (size := (right - left, bottom - top)):
            self._size, self._buffers, self.stale = size, [], Cells.over(box, True)
        elif x or y:
            self.stale = self.stale.moved_to(box)
            if not self.stale.marked.all():
                kept = max(-x, 0), max(-y, 0), size[0] - max(x, 0), size[1] - max(y, 0)
                self._device.blit(self._buffers[0], kept, self._buffers[1], (max(x, 0), max(y, 0)))
                self._buffers.reverse()


class KeptPicture:
    """A picture of `View.kept_box`, and the cells of it that are out of date.

    Passes mark what they change in `stale`. What changes everything goes into the key of `draw`.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self.picture = ScrollingTarget(device, device.target_with_depth)
        self.surfaces = ScrollingTarget(device, device.target_for_bytes)
        """Where each pixel of the picture reads its light. Relighting fills in what it needs."""
        self._multisampled: moderngl.Framebuffer | None = None
        self._key: object = None
        self._scale = 0.0
        self._recolored: list[Array] = []
        self._box: Box = (0, 0, 0, 0)

    @property
    def stale(self) -> Cells:
        """The cells that must be drawn again."""
        return self.picture.stale

    def scroll_to(self, view: View) -> None:
        """Move to a view's `kept_box`. What comes into it is stale."""
        if (self._scale, self._box) != (view.scale, view.kept_box):
            for each in self.picture, self.surfaces:
                if self._scale != view.scale:  # which spares it the copy
                    each.stale.marked[:] = True
                each.scroll_to(view.kept_box)
            self._scale, self._box = view.scale, view.kept_box

    def recolor(self, box: Array) -> None:
        """Have a box of the plane drawn again for its colours alone, which keeps its surfaces."""
        self._recolored.append(box)

    def draw(self, frame: Frame, key: object, draw_still: Callable[[Frame], None]) -> None:
        """Redraw the stale parts with `draw_still`, bind the frame, and copy the picture to it."""
        stale, (x, y), (width, height) = self.stale, frame.view.corner, frame.view.size
        if key != self._key:
            self._key, stale.marked[:] = key, True
        reshaped = stale.marked.copy() if self._recolored else stale.marked
        while self._recolored:
            stale.mark(self._recolored.pop())
        shown = x - stale.left, y - stale.top, x - stale.left + width, y - stale.top + height
        in_view = stale.under((x, y, x + width, y + height))
        if count := np.count_nonzero(marked := stale.marked[in_view]):
            if count == marked.size:  # and may be again in the next frame, so the margin can wait
                self.surfaces.stale.marked[in_view] |= reshaped[in_view]
                self._redraw(frame, [_whole_cells(shown)], draw_still, clears_all=True)
                stale.marked[:], marked[:] = True, False
            else:
                self.surfaces.stale.marked[:] |= reshaped
                self._redraw(frame, stale.few_boxes(), draw_still, clears_all=False)
                stale.marked[:] = False
        frame.bind()
        self._device.blit_to_bound(self.picture.target, shown, frame.target, (0, 0))

    def _redraw(
        self, frame: Frame, boxes: list[Box], draw_still: Callable[[Frame], None], clears_all: bool
    ) -> None:
        kept, crop = self.picture.target, frame.view.kept_crop
        target, (width, height), (x, y) = self._scratch(frame.samples) or kept, kept.size, crop[:2]
        for left, top, right, bottom in boxes:
            right, bottom = min(right, width), min(bottom, height)
            clip = x + left, y + top, x + right, y + bottom
            part = frame.but(target=target, crop=crop, clip=crop if clears_all else clip)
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
        size, old = self.picture.target.size, self._multisampled
        if old is None or (old.size, old.color_attachments[0].samples) != (size, samples):
            self._multisampled = None  # so that its memory is free for the new one
            self._multisampled = self._device.multisampled_target(size, samples)
        return self._multisampled


def _whole_cells(box: Box) -> Box:
    left, top, right, bottom = box
    return left - left % CELL, top - top % CELL, right + -right % CELL, bottom + -bottom % CELL
