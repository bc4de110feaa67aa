"""Pictures packed into the layers of one array texture, so that any mix of them is one draw."""

import math
from contextlib import suppress
from functools import partial

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.render.gpu.device import Device, OutOfGpuMemory
from isolume.render.gpu.outline import BOX, outline
from isolume.render.gpu.pixels import CLAMP, blit, level_of, mip_chain, mip_sizes

LEVELS, OUTLINED_LEVELS = 14, 3  # as in lib/art.glsl
SMALLEST_PAGE = 2048
SHELF_STEP = 8
_ROWS = np.r_[np.zeros((LEVELS, 4)), np.tile(BOX, OUTLINED_LEVELS).reshape(-1, 4)].astype("f4")


class Atlas:
    """A shelf-packed texture atlas, with a copy in memory from which changes are uploaded.

    Each mip level of a picture is packed on its own, with its own gutter, so neighbours never bleed
    into one another. The camera is orthographic, so the shader chooses a level once per quad, and
    the sampler needs no mipmaps.
    """

    def __init__(self, device: Device, largest: tuple[int, int] = (1, 1)) -> None:
        """Make pages that hold a picture of size `largest`, as far as the GPU allows."""
        self._device, info = device, device.ctx.info
        self._limit = info["GL_MAX_TEXTURE_SIZE"]
        self._max_pages = info["GL_MAX_ARRAY_TEXTURE_LAYERS"]
        self.width, self.height = self._page_for(largest)
        self._pages: list[Array] = []
        self._texture: moderngl.TextureArray | None = None
        self._shelves: dict[int, tuple[int, int]] = {}
        self._bottom = 0
        self._heights: dict[int, int] = {}
        """The height of each shelf, by its top."""
        self._gaps: dict[int, list[list[int]]] = {}
        """By the height of their shelves: the [top, left, right] of spans that have been freed."""
        self._dirty: dict[int, tuple[int, int, int]] = {}
        """By the top of each shelf: its height, and the (left, right) span still to upload."""

    def _page_for(self, size: tuple[int, int]) -> tuple[int, int]:
        width, height = (-(-(side + SHELF_STEP + 2) // 512) * 512 for side in size)
        return (
            min(max(width, SMALLEST_PAGE), self._limit),
            min(max(height, SMALLEST_PAGE), self._limit),
        )

    def can_hold(self, size: tuple[int, int]) -> bool:
        """Return whether its pages are large enough for a picture of this (width, height).

        Pages that are already as large as the GPU allows count as large enough.
        """
        width, height = self._page_for(size)
        return width <= self.width and height <= self.height

    def add(self, pixels: Array, gutter: int) -> Array:
        """Pack a picture's mip levels, and return the rows that describe them to shaders.

        The first `LEVELS` rows are each level's (left, top, width, height), where top counts on
        through the pages. Then come two rows for each of the first `OUTLINED_LEVELS` levels, with
        the corners of its outline. A level that is too large for this GPU is replaced by the next.
        """
        sizes = mip_sizes(pixels.shape[1], pixels.shape[0])[:LEVELS]
        texels, levels = mip_chain(pixels, sizes)
        widest, tallest = self.width - 2, self.height - 2 - SHELF_STEP
        boxes = [self._place(*size) for size in sizes if size[0] <= widest and size[1] <= tallest]
        rows: Array = _ROWS.copy()
        first = len(sizes) - len(boxes)
        rows[:LEVELS] = boxes[:1] * first + boxes + boxes[-1:] * (LEVELS - len(sizes))
        for page in {box[1] // self.height for box in boxes}:
            blit(
                self._pages[page], page * self.height, texels, levels[first:], rows[first:], gutter
            )
        for level in range(first, min(len(sizes), OUTLINED_LEVELS) if gutter == CLAMP else 0):
            if math.prod(sizes[level]) > 400:
                corners = outline(level_of(texels, levels[level]))
                rows[LEVELS + 2 * level :][:2] = corners.reshape(2, 4)
        return rows

    def remove(self, pictures: list[Array]) -> None:
        """Free the room of pictures for later ones. Each is the rows that `add` returned."""
        boxes = np.concatenate([each[:LEVELS] for each in pictures]).astype(int)
        spans = (boxes[:, [1, 0, 0]] + (-1, -1, 1) + boxes[:, 2:3] * (0, 0, 1)).tolist()
        spans += [gap for gaps in self._gaps.values() for gap in gaps]
        self._gaps, last = {}, [-1, 0, 0]
        for span in sorted(spans):
            if span[0] == last[0] and span[1] <= last[2]:
                last[2] = max(last[2], span[2])
            else:
                self._gaps.setdefault(self._heights[span[0]], []).append(last := span)

    def _place(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Reserve room for a level and its gutter, and return the level's box."""
        wide, tall = width + 2, -(-(height + 2) // SHELF_STEP) * SHELF_STEP
        left, top = (self._gaps and self._take_gap(wide, tall)) or self._take_shelf(wide, tall)
        _, start, end = self._dirty.get(top, (0, left, 0))
        self._dirty[top] = self._heights[top], min(start, left), max(end, left + wide)
        return left + 1, top + 1, width, height

    def _take_gap(self, width: int, height: int) -> tuple[int, int] | None:
        for shelf in range(height, 2 * height, SHELF_STEP):
            for gap in self._gaps.get(shelf, ()):
                top, left, right = gap
                if left + width <= right:
                    gap[1] += width
                    self._rows_from(top)[:height, left : left + width] = 0
                    return left, top
        return None

    def _take_shelf(self, width: int, height: int) -> tuple[int, int]:
        left, top = self._shelves.get(height, (self.width, 0))
        if left + width > self.width:
            left, top = 0, self._bottom
            if top % self.height + height > self.height:
                top += -top % self.height
            self._make_room(top // self.height + 1)
            self._bottom, self._heights[top] = top + height, height
        self._shelves[height] = left + width, top
        return left, top

    def _rows_from(self, top: int) -> Array:
        """Return the rest of a page from a row, which counts on through the pages."""
        return self._pages[top // self.height][top % self.height :]

    def _make_room(self, pages: int) -> None:
        if pages > self._max_pages:
            raise Error(f"the art needs more than the {self._max_pages} textures this GPU holds")
        if pages > len(self._pages):
            self._pages.append(np.zeros((self.height, self.width), np.uint32))

    def _grown(self) -> moderngl.TextureArray:
        """Return a texture with spare pages or, if the GPU has no room, with only those in use."""
        device, needed, old = self._device, max(len(self._pages), 1), self._texture
        # A power of two, since llvmpipe compiles every shader again when a size stops being one.
        size = self.width, self.height, min(1 << (needed - 1).bit_length(), self._max_pages)
        with suppress(OutOfGpuMemory):
            texture = device.allocate(partial(device.ctx.texture_array, size, 4), size)
            if old:
                device.copy_layers(old, texture)
            else:
                self._mark_all()
            return texture
        size, self._texture, old = (self.width, self.height, needed), None, None
        self._mark_all()
        with suppress(OutOfGpuMemory):
            return device.allocate(partial(device.ctx.texture_array, size, 4), size)
        megabytes = needed * self.width * self.height * 4 >> 20
        raise Error(f"the art needs a texture of {megabytes:,} MB, and this GPU has no room for it")

    def _mark_all(self) -> None:
        self._dirty = {
            top: (min(self._bottom - top, self.height), 0, self.width)
            for top in range(0, self._bottom, self.height)
        }

    def use(self, unit: int) -> None:
        """Upload what has been added, and bind the atlas to a texture unit."""
        if self._texture is None or self._texture.layers < len(self._pages):
            self._texture = self._grown()
            self._texture.repeat_x = self._texture.repeat_y = False
        for top, (height, left, right) in self._dirty.items():
            texels = np.ascontiguousarray(self._rows_from(top)[:height, left:right])
            box = left, top % self.height, top // self.height, right - left, height, 1
            self._texture.write(texels, box)
            self._device.stats.uploaded_bytes += texels.nbytes
        self._dirty.clear()
        self._texture.use(unit)
