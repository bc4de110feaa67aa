"""The one texture that holds the canvas's glyphs and images."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.render.gpu.device import Device

FIRST_SIDE, LARGEST_SIDE = 1024, 4096
SHELF_STEP = 8

Item = TypeVar("Item")
Texels = tuple[int, int, int, int]
"""(left, top, width, height) in the sheet."""


class _Full(Exception):
    """The atlas has no room for what `reserve` was asked for."""


class CanvasAtlas:
    """A shelf-packed texture of glyphs and images.

    When it is full it is emptied and doubled in size, up to a limit. It then fills again with only
    what is still drawn.
    """

    def __init__(
        self, device: Device, activate: Callable[[], None], before_restart: Callable[[], None]
    ) -> None:
        self._device, self._activate, self._before_restart = device, activate, before_restart
        self.largest: int = min(LARGEST_SIDE, device.ctx.info["GL_MAX_TEXTURE_SIZE"])
        self._will_retry = False
        self._start(FIRST_SIDE)

    def _start(self, side: int) -> None:
        self._activate()
        self.side, self.texture = side, self._device.texture((side, side))
        self._shelves: dict[int, tuple[int, int]] = {}
        self._bottom = 0
        self.write(self.reserve(1, 1), np.full((1, 1, 4), 255, np.uint8))  # for plain shapes

    def with_room(self, make: Callable[..., Item], *arguments: Any) -> Item:
        """Return `make(*arguments)`. If the atlas fills during the call, empty it and try again.

        Of calls within each other, the outermost tries again.
        """
        if self._will_retry:
            return make(*arguments)
        at_limit = False
        while True:
            self._will_retry = True
            try:
                return make(*arguments)
            except _Full:
                if at_limit:
                    raise Error(
                        f"that is more text than a sheet of {self.side}x{self.side} pixels "
                        "holds: make it smaller"
                    ) from None
                self._before_restart()
                self._start(min(2 * self.side, self.largest))
                at_limit = self.side == self.largest
            finally:
                self._will_retry = False

    def reserve(self, width: int, height: int) -> Texels:
        """Return a free box of the texture. Call this only from within `with_room`.

        There is no gutter, because the shader clamps its samples to each box.
        """
        shelf = -(-height // SHELF_STEP) * SHELF_STEP
        left, top = self._shelves.get(shelf, (self.side, 0))
        if left + width > self.side:
            left, top = 0, self._bottom
            if width > self.side or top + shelf > self.side:
                raise _Full
            self._bottom += shelf
        self._shelves[shelf] = left + width, top
        return left, top, width, height

    def write(self, box: Texels, pixels: Array) -> None:
        """Upload [y, x, RGBA] bytes to a box from `reserve`."""
        self._activate()
        self._device.write(self.texture, pixels, *box[:2])
