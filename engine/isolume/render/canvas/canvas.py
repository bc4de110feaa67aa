"""Immediate 2D drawing over a renderer's picture."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Protocol, Unpack

import moderngl
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from isolume.core import checks
from isolume.core.cache import Cache
from isolume.core.errors import Error
from isolume.render.canvas import quads
from isolume.render.canvas.batch import Batch, Clip, QuadRenderer
from isolume.render.canvas.images import Images, ImageSource, Use
from isolume.render.canvas.nine_slice import NineSlice
from isolume.render.canvas.quads import MAX_COORDINATE, QUAD, Color
from isolume.render.canvas.sheet import CanvasAtlas
from isolume.render.canvas.span import Text, checked_text
from isolume.render.canvas.strips import TextStrips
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

    @property
    def _baker(self) -> Any: ...
    def _activate(self) -> None: ...


class Recording(NamedTuple):
    """The quads of several calls, kept to be drawn again, and the images that they show."""

    quads: bytes
    images: set[Use]


class Canvas:
    """Draws 2D shapes, images and text over the picture, until the next `Renderer.draw` clears it.

    Each call draws over those before it. Lengths are in points from the top left: pixels divided
    by its `pixel_ratio`. Colours are (red, green, blue[, alpha]) from 0 to 1. `rect`,
    `circle` and `line` also take arrays of shapes, and then each other argument is one value for
    all or one for each.
    """

    def __init__(self, surface: Surface, device: Device, shaders: Shaders) -> None:
        self._surface, self._ctx, self._batch = surface, device.ctx, Batch()
        self._device, self._quad_renderer = device, QuadRenderer(device, shaders)
        self._sheet = CanvasAtlas(device, lambda: surface._activate(), self._before_restart)
        self._text_renderer = TextRenderer(self._sheet)
        self._images = Images(self._sheet, lambda: surface._baker)
        self._strips = TextStrips(self._sheet, self._text_renderer.coverages)
        self._merges_glyphs = device.is_software  # a GPU would gain nothing
        self._shapes = Cache[bytes](1_000_000, lambda data: 200 + len(data))
        self._recordings = Cache[Recording](4_000_000, lambda each: 500 + len(each.quads))
        self._clips = Cache[Clip](256, lambda clip: 1)
        self._scale = 1.0
        """The scale of the whole interface, which `Hud.scale` sets."""
        self._covers_picture = False

    @property
    def size(self) -> checks.Pair:
        """The picture's width and height, in points."""
        width, height = self._surface.size
        return width / self.pixel_ratio, height / self.pixel_ratio

    @property
    def pixel_ratio(self) -> float:
        """The number of pixels for each point: the renderer's, times `hud.scale`."""
        return self._surface.pixel_ratio * self._scale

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
        self._shape(quads.lines, points, color, width, checks.truth("closed", closed))

    def image(
        self,
        source: ImageSource | NineSlice,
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
        `smooth=False` keeps pixels square. A `NineSlice` fills a box.
        """
        if isinstance(source, NineSlice):
            nine_quads = self._images.nine_quads
            return self._add(
                self._sheet.with_room(nine_quads, self.pixel_ratio, source, place, tint)
            )
        picture = self._images.picture(source)
        fit = picture.keeps_shape if fit is None else checks.truth("fit", fit)
        smooth = picture.smooth if smooth is None else checks.truth("smooth", smooth)
        look = place, fit, tint, radius, smooth
        self._add(self._sheet.with_room(self._images.quad, self.pixel_ratio, picture, *look))

    def text(
        self,
        text: Text,
        at: ArrayLike,
        color: Color = WHITE,
        *,
        reveal: int | None = None,
        **options: Unpack[TextOptions],
    ) -> None:
        """Draw a string, or a list of strings and spans. docs/hud.md lists the options.

        With `reveal`, only that many characters are drawn, where they lie in the whole text.
        """
        ratio, (x, y) = self.pixel_ratio, checks.pair("at", at, -MAX_COORDINATE, MAX_COORDINATE)
        x, y = math.floor(x * ratio + 0.5), math.floor(y * ratio + 0.5)
        text, style = checked_text(text), self._text_renderer.style(ratio, options)
        shown = math.inf if reveal is None else checks.integer("reveal", reveal, 0)
        painted = self._text_renderer.painted
        self._add(
            self._sheet.with_room(lambda: self._merged(painted(text, style, color, shown))), x, y
        )
        for source, character, left, top, side in self._text_renderer.icons(text, style):
            if character < shown:
                look = (0, 0, side, side), True, (*WHITE, (*color, 1)[3]), 0
                picture = self._images.picture(source)
                quad = self._sheet.with_room(self._images.quad, 1, picture, *look, picture.smooth)
                self._add(quad, x + round(left), y + round(top))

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
        if isinstance(texts, str) or not np.iterable(texts):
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
                each: self._merged(self._text_renderer.plain(each, style))
                for each in dict.fromkeys(strings)
            }
        )
        parts = list(map(plain.__getitem__, strings))
        counts = np.fromiter(map(len, parts), int) // QUAD.itemsize
        records = np.frombuffer(bytearray().join(parts), QUAD)
        records["corner"] += np.repeat(places[near].astype(np.float32), counts, axis=0)
        paint(records, np.repeat(colors[near], counts), style)
        self._add(records.tobytes())

    def measure(self, text: Text, **options: Unpack[TextOptions]) -> checks.Pair:
        """Return the size of a text in points: the width of its longest line, and its height."""
        ratio = self.pixel_ratio
        style = self._text_renderer.style(ratio, options)
        width, height = self._text_renderer.measure(checked_text(text), style)
        return width / ratio, height / ratio

    @contextmanager
    def clip(self, box: ArrayLike) -> Iterator[None]:
        """Limit drawing to a box, for the length of a `with canvas.clip(box):` block."""
        outer = self._batch.clip
        key = self.pixel_ratio, box, outer
        self._batch.clip = self._clips.get(key, _clip_within, *key)
        try:
            yield
        finally:
            self._batch.clip = outer

    def flush(self) -> None:
        """Draw what is waiting. Reading or showing the picture does this."""
        if self._batch.bytes:
            self._surface._activate()
            self._quad_renderer.draw(self._batch, self._surface._picture, self._sheet.texture)
            self._covers_picture = True
            self._images.batch += 1
            self._device.collect()

    def _discard(self) -> None:
        """Forget what is waiting."""
        self._images.batch += self._batch.bytes > 0
        self._batch.clear()
        self._covers_picture = False

    def _picture_beneath(self) -> Image.Image | None:
        """Return the picture without what is waiting, or None if the canvas is on it already."""
        if self._covers_picture:
            return None
        self._surface._activate()
        data = self._surface._picture.read(components=4)
        return Image.frombytes("RGB", self._surface.size, data, "raw", "RGBX", 0, -1)

    def _cached(
        self, key: object, at: checks.Pair, draw: Callable[..., object], *arguments: Any
    ) -> None:
        """Draw what `draw(*arguments)` draws round (0, 0), moved to `at`. It must not clip.

        The quads are kept under `key`, which must hold all that they depend on (a display list).
        """
        ratio = self.pixel_ratio
        key = key, ratio
        recording = self._recordings.get(key, self._sheet.with_room, self._record, draw, arguments)
        if recording.images and not self._images.keep(recording.images):
            with suppress(TypeError):  # a key that cannot be hashed was never kept
                self._recordings.discard(key)
            recording = self._recordings.get(
                key, self._sheet.with_room, self._record, draw, arguments
            )
        self._add(recording.quads, math.floor(at[0] * ratio + 0.5), math.floor(at[1] * ratio + 0.5))

    def _record(self, draw: Callable[..., object], arguments: tuple[Any, ...]) -> Recording:
        outer, uses = (self._batch, self._images.uses), set[Use]()
        self._batch, self._images.uses = Batch(), uses
        try:
            draw(*arguments)
            return Recording(self._batch.take().tobytes(), uses)
        finally:
            self._batch, self._images.uses = outer

    def _character_edges(self, text: str, **options: Unpack[TextOptions]) -> list[checks.Pair]:
        """Return the leading and trailing x of each character of one line, in points."""
        ratio = self.pixel_ratio
        edges = self._text_renderer.character_edges(text, self._text_renderer.style(ratio, options))
        return [(leading / ratio, trailing / ratio) for leading, trailing in edges]

    def _merged(self, glyphs: bytes) -> bytes:
        if self._merges_glyphs and self._images.uses is None:  # a recording outlives its strips
            return self._strips.merged(glyphs, self._images.batch)
        return glyphs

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
        self._strips.forget()
        self._recordings.clear()


def _clip_within(ratio: float, box: ArrayLike, outer: Clip) -> Clip:
    edges = checks.each("a clip box", quads.edges(ratio, box), (4,))
    left, top, right, bottom = np.clip(edges, outer[:2] * 2, outer[2:] * 2).astype(int).tolist()
    return left, top, right, bottom
