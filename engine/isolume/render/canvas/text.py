"""Strings as quads.

Glyphs are rasterised into the canvas's atlas at the size that they are shown.
"""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.cache import Cache
from isolume.render.canvas import quads
from isolume.render.canvas.font import Font, default_font
from isolume.render.canvas.images import ImageSource
from isolume.render.canvas.layout import (
    ICON_WIDTH,
    Line,
    Paragraph,
    lay_out,
    span_of_each_character,
)
from isolume.render.canvas.quads import ANCHORS, QUAD, Color
from isolume.render.canvas.sheet import CanvasAtlas
from isolume.render.canvas.span import CheckedText, Span

if TYPE_CHECKING:
    from isolume.render.canvas.typeface import Typeface

ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
MAX_TEXT_SIZE = 1024
PHASES = 4
"""Small glyphs are rasterised at this many subpixel offsets, which keeps their spacing even."""
SMALL_TEXT = 40
CORNER = struct.Struct("2f")
"""The first field of a quad."""
BODY, OUTLINE, SHADOW, COLORED = range(4)
"""What a glyph's quad shows. This is kept in its border colour, which a glyph does not use."""
SHADOW_COLOR = 178 << 24


class TextOptions(TypedDict, total=False):
    """The keyword arguments of the canvas's calls that draw or measure text."""

    size: float
    """The height of an em, in points. 16 by default."""
    font: Font | None
    anchor: str
    """The part of the text that lies at its point: "top-left", "center", "bottom" and so on."""
    width: float | None
    """The width in points to which lines wrap."""
    align: str | None
    """"left", "center" or "right". By default as the anchor, or right for right-to-left text."""
    line_spacing: float
    outline: float
    outline_color: Color
    shadow: float
    """How far below the text a dark copy of it is drawn, in points."""


@dataclass(eq=False)
class Style:
    """Text options that have been checked, with their lengths in pixels."""

    font: Font
    size: float
    anchor: checks.Pair
    width: float | None
    align: float | None
    line_height: int
    outline: float
    outline_color: int
    shadow: int

    @staticmethod
    def of(ratio: float, options: TextOptions) -> "Style":
        """Check the options, and scale them by `ratio` pixels for each point."""
        for name in options:
            checks.choice("text option", name, TextOptions.__annotations__)
        font = options.get("font")
        font = default_font() if font is None else checks.instance("font", font, Font)
        size = checks.number("size", options.get("size", 16), 1, MAX_TEXT_SIZE / ratio) * ratio
        anchor = checks.choice("anchor", options.get("anchor", "top-left"), ANCHORS)
        width, align = options.get("width"), options.get("align")
        spacing = checks.number("line_spacing", options.get("line_spacing", 1), 0, 100)
        return Style(
            font,
            max(round(size * 4) / 4, 1),  # so that a size that changes smoothly shares glyphs
            anchor,
            None if width is None else checks.number("width", width, 0, 1e6) * ratio,
            anchor[0] or None if align is None else checks.choice("alignment", align, ALIGNMENTS),
            round(font._faces[0].line_height * size * spacing),
            checks.number("outline", options.get("outline", 0), 0, 64) * ratio,
            int(quads.packed("outline_color", options.get("outline_color", (0, 0, 0)))[0]),
            round(checks.number("shadow", options.get("shadow", 0), 0, 64) * ratio),
        )


class Glyph(NamedTuple):
    """A glyph in the atlas, with its offset from the pen in pixels."""

    left: int
    top: int
    rest: bytes
    """The bytes of its `QUAD` record after the corner. They are empty for a space."""


class PlacedIcon(NamedTuple):
    """A span's icon: the index of its character, and its square in pixels from the anchor."""

    source: ImageSource
    character: int
    left: float
    top: float
    side: float


class TextRenderer:
    """Turns strings into quads, and caches their styles, layouts and glyphs."""

    def __init__(self, sheet: CanvasAtlas) -> None:
        self._sheet = sheet
        self._styles = Cache[Style](512, lambda style: 1)
        self._layouts = Cache[list[Line]](
            200_000, lambda lines: sum([4 + len(line.glyphs) for line in lines])
        )
        self._strings = Cache[bytes](16_000_000, lambda data: 200 + len(data))
        self._icons = Cache[list[PlacedIcon]](1024, lambda icons: 1)
        self._glyphs: dict[tuple[object, ...], Glyph] = {}
        """It needs no limit of its own, as it is cleared whenever the atlas fills."""
        self.coverages: dict[tuple[int, int], Array] = {}
        """The pixels of each glyph, by its left and top in the atlas."""

    def forget(self) -> None:
        """Forget where glyphs are in the atlas, which is about to be emptied."""
        self._strings.clear()
        self._glyphs.clear()
        self.coverages.clear()

    def style(self, ratio: float, options: TextOptions) -> Style:
        """Return the checked style for these options, at `ratio` pixels for each point."""
        return self._styles.get((ratio, *options.items()), Style.of, ratio, options)

    def measure(self, text: CheckedText, style: Style) -> tuple[int, int]:
        """Return the width and height of a text, in pixels."""
        return _extent(self._lines(text, style), style)

    def character_edges(self, text: str, style: Style) -> list[checks.Pair]:
        """Return the leading and trailing x of each character of one line, in pixels."""
        edges = Paragraph(text, style.font).character_edges()
        return [(leading * style.size, trailing * style.size) for leading, trailing in edges]

    def plain(self, text: CheckedText, style: Style) -> bytes:
        """Return a text's `QUAD` records around its anchor. `paint` gives them their colour."""
        return self._strings.get((text, style), self._typeset, text, style, math.inf)

    def painted(self, text: CheckedText, style: Style, color: Color, reveal: float) -> bytes:
        """Return the `QUAD` records of the first `reveal` characters of a text, in a colour."""
        key = text, style, color, reveal
        return self._strings.get(key, self._paint_one, *key)

    def icons(self, text: CheckedText, style: Style) -> list[PlacedIcon]:
        """Return where the icons of a text's spans go."""
        if isinstance(text, str):
            return []
        return self._icons.get((text, style), self._place_icons, text, style)

    def _paint_one(self, text: CheckedText, style: Style, color: Color, reveal: float) -> bytes:
        whole = reveal == math.inf
        data = self.plain(text, style) if whole else self._typeset(text, style, reveal)
        records = np.frombuffer(bytearray(data), QUAD)
        paint(records, quads.packed("color", color), style)
        return records.tobytes()

    def _lines(self, text: CheckedText, style: Style) -> list[Line]:
        key = text, style.font, None if style.width is None else style.width / style.size
        return self._layouts.get(key, lay_out, *key)

    def _placed_lines(self, text: CheckedText, style: Style) -> Iterator[tuple[Line, int, int]]:
        """Yield each line with its left and its top, in pixels from the anchor."""
        lines = self._lines(text, style)
        width, height = _extent(lines, style)
        room, top = width if style.width is None else style.width, -round(height * style.anchor[1])
        for number, line in enumerate(lines):
            align = line.right_to_left if style.align is None else style.align
            left = round((room - line.width * style.size) * align - room * style.anchor[0])
            yield line, left, top + number * style.line_height

    def _place_icons(self, text: tuple[str | Span, ...], style: Style) -> list[PlacedIcon]:
        spans, side = span_of_each_character(text), ICON_WIDTH * style.size
        return [
            PlacedIcon(
                icon, character, left + x * style.size, top + (style.line_height - side) / 2, side
            )
            for line, left, top in self._placed_lines(text, style)
            for face, _, character, x, _ in line.glyphs
            if face is None and (icon := spans[character].icon) is not None
        ]

    def _typeset(self, text: CheckedText, style: Style, reveal: float) -> bytes:
        """Place each glyph. This is plain Python, as numpy is slower on a label's few glyphs."""
        lines, size, first = list(self._placed_lines(text, style)), style.size, style.font._faces[0]
        phases = PHASES if size < SMALL_TEXT else 1
        ascent = round(first.ascent * size + (style.line_height - first.line_height * size) / 2)
        spans = None if isinstance(text, str) else span_of_each_character(text)
        parts, glyphs = [], self._glyphs
        # All shadows and outlines go first, so that none covers the letter beside it.
        for role in [SHADOW] * bool(style.shadow) + [OUTLINE] * bool(style.outline) + [BODY]:
            outline = style.outline if role != BODY else 0
            for line, start, top in lines:
                baseline = top + ascent + style.shadow * (role == SHADOW)
                for face, glyph, character, right, up in line.glyphs:
                    if face is None or character >= reveal:
                        continue
                    x, phase = divmod(round(right * size * phases), phases)
                    key = face, glyph, size, phase / phases, outline
                    left, down, rest = glyphs.get(key) or glyphs.setdefault(key, self._draw(*key))
                    if not rest:
                        continue
                    if role != BODY:
                        rest = _with_role(rest, role)
                    elif spans and (color := spans[character].color):
                        rest = _with_role(rest, COLORED, color)
                    rise = up and round(up * size)
                    parts.append(CORNER.pack(start + x + left, baseline + down - rise) + rest)
        return b"".join(parts)

    def _draw(
        self, face: "Typeface", glyph: int, size: float, shift: float, outline: float
    ) -> Glyph:
        coverage, left, top = face.draw(glyph, size, shift, outline)
        height, width = coverage.shape
        texels = self._sheet.reserve(width or 1, height or 1)  # a space too counts toward the limit
        if not coverage.size:
            return Glyph(0, 0, b"")
        self._sheet.write(texels, np.repeat(coverage[..., None], 4, axis=2))
        self.coverages[texels[:2]] = coverage
        record = quads.axis_aligned(*np.array([(0, 0, width, height)]).T)
        record["texels"] = texels
        return Glyph(left, top, record.tobytes()[CORNER.size :])


def _extent(lines: list[Line], style: Style) -> tuple[int, int]:
    width = math.ceil(max([line.width for line in lines]) * style.size)
    return width, len(lines) * style.line_height


@lru_cache(4096)
def _with_role(rest: bytes, role: int, color: Color = (0, 0, 0)) -> bytes:
    """Return a `Glyph.rest` that is marked with a role, and has a span's own colour."""
    record = np.frombuffer(bytearray(CORNER.size) + rest, QUAD)
    record["colors"][:, 0], record["colors"][:, 2] = quads.packed("color", color), role
    return record.tobytes()[CORNER.size :]


def paint(records: Array, colors: Array, style: Style) -> None:
    """Colour the quads from `plain` in place. Outlines, shadows and spans fade with the text."""
    channels = records["colors"]
    if (roles := channels[:, 2]).any():
        own = np.array([0, style.outline_color, SHADOW_COLOR, 0], np.uint32)[roles]
        own = np.where(roles == COLORED, channels[:, 0], own)
        alpha = (colors >> 24) * (own >> 24) // 255
        colors = np.where(roles, alpha << 24 | own & 0xFFFFFF, colors)
    channels[:, 0] = channels[:, 1] = colors
