"""Immediate 2D drawing over a renderer's picture."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, Unpack

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.cache import Cache
from isolume.core.errors import Error
from isolume.render.canvas import quads
from isolume.render.canvas.batch import Batch
from isolume.render.canvas.images import Images, ImageSource
from isolume.render.canvas.quads import MAX_COORDINATE, QUAD, Color
from isolume.render.canvas.sheet import CanvasAtlas
from isolume.render.canvas.text import TextOptions, TextRenderer, paint
from isolume.render.gpu.device import Device
from isolume.render.gpu.shaders import Shaders

WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)
MAX_BATCH_BYTES = 32_000_000
"""The canvas is flushed when more than this many bytes of quads are waiting."""


class Surface(Protocol):
    """What a canvas needs of its renderer."""

    size: tuple[int, int]
    pixel_ratio: float
    _picture: moderngl.Framebuffer

    def _activate(self) -> None: ...


class Canvas:
    """Draws 2D shapes, images and text over the picture, until the next `Renderer.draw` clears it.

    Each call draws over those before it. Lengths are in points from the top left: pixels divided
    by the renderer's `pixel_ratio`. Colours are (red, green, blue[, alpha]) from 0 to 1. `rect`,
    `circle` and `line` also take arrays of shapes, and then each other argument is one value for
    all or one for each.
    """

    def __init__(self, surface: Surface, device: Device, shaders: Shaders) -> None:
        self._surface, self._ctx, self._batch = surface, device.ctx, Batch(device, shaders)
        self._sheet = CanvasAtlas(device, lambda: surface._activate(), self._before_restart)
        self._text_renderer, self._images = TextRenderer(self._sheet), Images(self._sheet)
        self._shapes = Cache[bytes](1_000_000, lambda data: 200 + len(data))

    @property
    def size(self) -> checks.Pair:
        """The picture's width and height, in points."""
        width, height = self._surface.size
        return width / self.pixel_ratio, height / self.pixel_ratio

    @property
    def pixel_ratio(self) -> float:
        """The number of pixels for each point."""
        return self._surface.pixel_ratio

    def rect(
        self,
        box: ArrayLike,
        color: ArrayLike = WHITE,
        *,
        radius: ArrayLike = 0,
        border: ArrayLike = 0,
        border_color: ArrayLike = BLACK,
        bottom_color: ArrayLike | None = None,
        blur: ArrayLike = 0,
    ) -> None:
        """Draw a box (left, top, width, height), or (n, 4) boxes. The border lies inside the box.

        The colour shades to `bottom_color`. `blur` spreads the edge that far, for a shadow.
        """
        self._shape(quads.rects, box, color, radius, border, border_color, bottom_color, blur)

    def circle(
        self,
        center: ArrayLike,
        radius: ArrayLike,
        color: ArrayLike = WHITE,
        *,
        border: ArrayLike = 0,
        border_color: ArrayLike = BLACK,
        blur: ArrayLike = 0,
    ) -> None:
        """Draw a disc at (x, y), or one at each of (n, 2) centres."""
        self._shape(quads.circles, center, radius, color, border, border_color, blur)

    def line(
        self,
        points: ArrayLike,
        color: ArrayLike = WHITE,
        width: ArrayLike = 1,
        *,
        closed: bool = False,
    ) -> None:
        """Draw a line through (k, 2) points, or n lines through (n, k, 2) points."""
        self._shape(quads.lines, points, color, width, closed)

    def image(
        self,
        source: ImageSource,
        place: ArrayLike,
        *,
        fit: bool | None = None,
        tint: Color = WHITE,
        radius: float = 0,
        smooth: bool | None = None,
    ) -> None:
        """Draw a picture file, an RGB or RGBA array, a sprite or its built-in name, or an `Icon`.

        `place` is a box, or the top left, top right and bottom left corners of a parallelogram.
        With `fit`, the default for sprites, it keeps its shape in the middle of a box.
        `smooth=False` keeps pixels square.
        """
        picture = self._images.picture(source)
        fit = picture.keeps_shape if fit is None else fit
        look = place, fit, tint, radius, picture.smooth if smooth is None else smooth
        self._add(self._sheet.with_room(self._images.quad, self.pixel_ratio, picture, *look))

    def text(
        self, text: str, at: ArrayLike, color: Color = WHITE, **options: Unpack[TextOptions]
    ) -> None:
        """Draw plain text, with no markup. docs/hud.md lists the options."""
        ratio, (x, y) = self.pixel_ratio, checks.pair("at", at, -MAX_COORDINATE, MAX_COORDINATE)
        data = self._sheet.with_room(
            self._text_renderer.painted, text, self._text_renderer.style(ratio, options), color
        )
        self._add(data, math.floor(x * ratio + 0.5), math.floor(y * ratio + 0.5))

    def labels(
        self,
        texts: Iterable[object],
        points: ArrayLike,
        color: ArrayLike = WHITE,
        **options: Unpack[TextOptions],
    ) -> None:
        """Draw a string or number at each of (n, 2) points, centred unless `anchor` is given."""
        options.setdefault("anchor", "center")
        style = self._text_renderer.style(self.pixel_ratio, options)
        places = np.floor(checks.points("points", points).reshape(-1, 2) * self.pixel_ratio + 0.5)
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            texts = [texts] * len(places)
        strings = list(map(str, texts.tolist() if isinstance(texts, np.ndarray) else texts))
        if len(strings) != len(places):
            raise Error(f"there are {len(strings)} labels for {len(places)} points")
        colors = quads.packed("color", color, (len(places),))
        reach = (2 + max(map(len, strings), default=0)) * max(2 * style.size, style.line_height)
        half = np.divide(self._surface.size, 2)
        near = np.flatnonzero((abs(places - half) < half + reach + (style.width or 0)).all(axis=1))
        strings = [strings[index] for index in near.tolist()]
        plain = self._sheet.with_room(
            lambda: {
                each: self._text_renderer.plain(each, style) for each in dict.fromkeys(strings)
            }
        )
        parts = list(map(plain.__getitem__, strings))
        counts = np.fromiter(map(len, parts), int) // QUAD.itemsize
        records = np.frombuffer(bytearray().join(parts), QUAD)
        records["corner"] += np.repeat(places[near].astype(np.float32), counts, axis=0)
        paint(records, np.repeat(colors[near], counts), style)
        self._add(records.tobytes())

    def measure(self, text: str, **options: Unpack[TextOptions]) -> checks.Pair:
        """Return the size of a text in points: the width of its longest line, and its height."""
        ratio = self.pixel_ratio
        width, height = self._text_renderer.measure(text, self._text_renderer.style(ratio, options))
        return width / ratio, height / ratio

    @contextmanager
    def clip(self, box: ArrayLike) -> Iterator[None]:
        """Limit drawing to a box, for the length of a `with canvas.clip(box):` block."""
        outer = self._batch.clip
        edges = checks.each("a clip box", quads.edges(self.pixel_ratio, box), (4,))
        left, top, right, bottom = np.clip(edges, outer[:2] * 2, outer[2:] * 2).astype(int).tolist()
        self._batch.clip = left, top, right, bottom
        try:
            yield
        finally:
            self._batch.clip = outer

    def flush(self) -> None:
        """Draw what is waiting. Reading or showing the picture does this."""
        if self._batch.bytes:
            self._surface._activate()
            self._batch.draw(self._surface._picture, self._sheet.texture)
            self._images.batch += 1
            self._ctx.gc()

    def _discard(self) -> None:
        """Forget what is waiting."""
        self._images.batch += self._batch.bytes > 0
        self._batch.clear()

    def _shape(self, make: Callable[..., bytes], *arguments: Any) -> None:
        ratio = self.pixel_ratio
        self._add(self._shapes.get((make, ratio, arguments), make, ratio, *arguments))

    def _add(self, data: bytes, x: float = 0, y: float = 0) -> None:
        if data:
            self._batch.add(data, x, y)
        if self._batch.bytes > MAX_BATCH_BYTES:
            self.flush()

    def _before_restart(self) -> None:
        self.flush()
        self._text_renderer.forget()
        self._images.forget()
