"""Text that stays the same is drawn with a quad for each run of glyphs, not for each glyph.

A software rasteriser shades blocks of 4×4 pixels, so small quads waste half of its work. Glyphs are
merged only where no pixel is shared, and so the picture is exactly the same.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from isolume.core.arrays import Array
from isolume.core.cache import Cache
from isolume.render.canvas.quads import QUAD
from isolume.render.canvas.sheet import CanvasAtlas, Texels

PAGE_WIDTH, PAGE_HEIGHT, MAX_PAGES = 512, 128, 32
MAX_BYTES = 8_000_000
TALLEST_STRIP = 32
WIDEST_GAP, LONGEST_STEP_BACK = 2, 16
"""In pixels. A strip ends at a space, so that it is only as tall as its own word."""
FEWEST_GLYPHS = 8
STEADY_BATCHES = 2
"""A text is merged once it has been shown for this long."""
GLYPHS_PER_BATCH = 4096
BATCHES_BETWEEN_RESETS = 600

Coverages = Mapping[tuple[int, int], Array]
"""Each glyph's pixels, by its left and top in the atlas."""


class TextStrips:
    """Merges glyphs into pages of the atlas. When those are full, they are filled anew."""

    def __init__(self, sheet: CanvasAtlas, coverages: Coverages) -> None:
        self._sheet, self._coverages = sheet, coverages
        self._batch = self._budget = 0
        self._first_shown = Cache[int](8192, lambda batch: 1)
        self.forget()

    def forget(self) -> None:
        """Forget the pages, as the atlas is about to be emptied."""
        self._pages: list[Texels] = []
        self._reset()

    def merged(self, quads: bytes, batch: int) -> bytes:
        """Return quads that draw the same as a text's own. Call it from within `with_room`."""
        if batch != self._batch:
            self._batch, self._budget = batch, GLYPHS_PER_BATCH
            if self._is_full and batch > self._reset_in + BATCHES_BETWEEN_RESETS:
                self._reset()
        if merged := self._merged.get(quads):
            return merged
        count = len(quads) // QUAD.itemsize
        if count < FEWEST_GLYPHS or self._is_full or self._budget <= 0:
            return quads
        if batch - self._first_shown.get(hash(quads), lambda: batch) < STEADY_BATCHES:
            return quads
        self._budget -= count
        self._merged[quads] = merged = b"".join(self._strips(np.frombuffer(quads, QUAD)))
        self._bytes += len(quads) + len(merged)
        self._is_full |= self._bytes > MAX_BYTES
        return merged

    def _reset(self) -> None:
        self._merged: dict[bytes, bytes] = {}
        self._first_shown.clear()
        self._is_full, self._reset_in = False, self._batch
        self._bytes = self._page = self._x = self._y = self._shelf = 0

    def _strips(self, glyphs: Array) -> Iterator[bytes]:
        """Yield the quads for each run of glyphs of one colour that lie side by side."""
        start, canvas = 0, np.zeros((2 * TALLEST_STRIP, PAGE_WIDTH), np.uint8)
        corners, texels = glyphs["corner"].astype(int).tolist(), glyphs["texels"].tolist()
        colors = glyphs["colors"].tolist()
        while start < len(glyphs):
            (left, top), end, right = corners[start], start, 0
            origin, high, low = top - TALLEST_STRIP, TALLEST_STRIP, TALLEST_STRIP
            while end < len(glyphs) and colors[end] == colors[start]:
                x, y = corners[end][0] - left, corners[end][1] - origin
                u, v, width, height = texels[end]
                tall = max(low, y + height) - min(high, y)
                follows = max(right - LONGEST_STEP_BACK, 0) <= x <= right + WIDEST_GAP
                if not follows or x + width > PAGE_WIDTH:
                    break
                if tall > TALLEST_STRIP:
                    break
                place, coverage = canvas[y : y + height, x : x + width], self._coverages[u, v]
                if x < right and np.minimum(place, coverage).any():
                    break
                place |= coverage
                high, low, right = min(high, y), max(low, y + height), max(right, x + width)
                end = end + 1
            run = glyphs[start : max(end, start + 1)]
            yield self._strip(run, canvas[high:low, :right], (left, origin + high))
            canvas[high:low, :right], start = 0, start + len(run)

    def _strip(self, run: Array, coverage: Array, corner: tuple[int, int]) -> bytes:
        """Return one quad that shows `coverage`, or else those of the run itself."""
        if len(run) < 2 or not (texels := self._reserve(*coverage.shape[::-1])):
            return run.tobytes()
        self._sheet.write(texels, np.repeat(coverage[..., None], 4, axis=2))
        quad = run[:1].copy()
        quad["corner"], quad["sides"][:, ::3], quad["texels"] = corner, texels[2:], texels
        return quad.tobytes()

    def _reserve(self, width: int, height: int) -> Texels | None:
        if self._x + width > PAGE_WIDTH:
            self._x, self._y, self._shelf = 0, self._y + self._shelf, 0
        if self._y + height > PAGE_HEIGHT:
            self._page, self._x, self._y, self._shelf = self._page + 1, 0, 0, 0
        if self._page >= MAX_PAGES:
            self._is_full = True
            return None
        if self._page == len(self._pages):
            self._pages.append(self._sheet.reserve(PAGE_WIDTH, PAGE_HEIGHT))
        left, top, _, _ = self._pages[self._page]
        texels = left + self._x, top + self._y, width, height
        self._x, self._shelf = self._x + width, max(self._shelf, height)
        return texels
