"""Strings as quads.

Glyphs are rasterised into the canvas's atlas at the size that they are shown.
"""

import math
import struct
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.cache import Cache
from isolume.core.errors import Error
from isolume.render.canvas import quads
from isolume.render.canvas.font import Font, default_font
from isolume.render.canvas.layout import Line, lay_out
from isolume.render.canvas.quads import ANCHORS, QUAD, Color
from isolume.render.canvas.sheet import CanvasAtlas

if TYPE_CHECKING:
    from isolume.render.canvas.typeface import Typeface

ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
MAX_TEXT_SIZE = 1024
PHASES = 4
"""Small glyphs are rasterised at this many subpixel offsets, which keeps their spacing even."""
SMALL_TEXT = 40
CORNER = struct.Struct("2f")
"""The first field of a quad."""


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

    @staticmethod
    def of(ratio: float, options: TextOptions) -> "Style":
        """Check the options, and scale them by `ratio` pixels for each point."""
        for name in options:
            checks.choice("text option", name, TextOptions.__annotations__)
        font = checks.instance("font", options.get("font") or default_font(), Font)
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
        )


class Glyph(NamedTuple):
    """A glyph in the atlas, with its offset from the pen in pixels."""

    left: int
    top: int
    rest: bytes
    """The bytes of its `QUAD` record after the corner. They are empty for a space."""


class TextRenderer:
    """Turns strings into quads, and caches their styles, layouts and glyphs."""

    def __init__(self, sheet: CanvasAtlas) -> None:
        self._sheet = sheet
        self._styles = Cache[Style](512, lambda style: 1)
        self._layouts = Cache[list[Line]](
            200_000, lambda lines: sum([4 + len(line.glyphs) for line in lines])
        )
        self._strings = Cache[bytes](16_000_000, lambda data: 200 + len(data))
        self._glyphs: dict[tuple[object, ...], Glyph] = {}
        """It needs no limit of its own, as it is cleared whenever the atlas fills."""

    def forget(self) -> None:
        """Forget where glyphs are in the atlas, which is about to be emptied."""
        self._strings.clear()
        self._glyphs.clear()

    def style(self, ratio: float, options: TextOptions) -> Style:
        """Return the checked style for these options, at `ratio` pixels for each point."""
        return self._styles.get((ratio, *options.items()), Style.of, ratio, options)

    def measure(self, text: str, style: Style) -> tuple[int, int]:
        """Return the width and height of a text, in pixels."""
        return _extent(self._lines(text, style), style)

    def plain(self, text: str, style: Style) -> bytes:
        """Return a string's `QUAD` records around its anchor, with no colour. `paint` adds that."""
        return self._strings.get((text, style), self._typeset, text, style)

    def painted(self, text: str, style: Style, color: Color) -> bytes:
        """Return a string's `QUAD` records around its anchor, in a colour."""
        return self._strings.get((text, style, color), self._paint_one, text, style, color)

    def _paint_one(self, text: str, style: Style, color: Color) -> bytes:
        records = np.frombuffer(bytearray(self.plain(text, style)), QUAD)
        paint(records, quads.packed("color", color), style)
        return records.tobytes()

    def _lines(self, text: str, style: Style) -> list[Line]:
        if not isinstance(text, str):
            raise Error(f"text must be a string, got {type(text).__name__}")
        key = text, style.font, None if style.width is None else style.width / style.size
        return self._layouts.get(key, lay_out, *key)

    def _typeset(self, text: str, style: Style) -> bytes:
        """Place each glyph. This is plain Python, as numpy is slower on a label's few glyphs."""
        lines, size, faces = self._lines(text, style), style.size, style.font._faces
        width, height = _extent(lines, style)
        room = width if style.width is None else style.width
        phases = PHASES if size < SMALL_TEXT else 1
        lead = (style.line_height - faces[0].line_height * size) / 2
        top = round(faces[0].ascent * size + lead) - round(height * style.anchor[1])
        parts, glyphs = [], self._glyphs
        # All outlines go first, so that none covers the letter beside it.
        for outline in (style.outline, 0) if style.outline else (0,):
            for number, line in enumerate(lines):
                align = line.right_to_left if style.align is None else style.align
                start = round((room - line.width * size) * align - room * style.anchor[0])
                baseline = top + number * style.line_height
                for which, glyph, right, up in line.glyphs:
                    x, phase = divmod(round(right * size * phases), phases)
                    key = faces[which], glyph, size, phase / phases, outline
                    left, down, rest = glyphs.get(key) or glyphs.setdefault(key, self._draw(*key))
                    if rest:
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
        record = quads.axis_aligned(np.zeros((1, 2)), np.array([width, height]))
        record["texels"], record["colors"][:, 2] = texels, outline > 0
        return Glyph(left, top, record.tobytes()[CORNER.size :])


def _extent(lines: list[Line], style: Style) -> tuple[int, int]:
    width = math.ceil(max([line.width for line in lines]) * style.size)
    return width, len(lines) * style.line_height


def paint(records: Array, colors: Array, style: Style) -> None:
    """Colour the quads from `plain` in place. Their unused border colour marks the outlines."""
    if style.outline:
        alpha = (colors >> 24) * (style.outline_color >> 24) // 255  # it fades with its text
        outlines = alpha << 24 | style.outline_color & 0xFFFFFF
        colors = np.where(records["colors"][:, 2], outlines, colors)
    records["colors"][:, 0] = records["colors"][:, 1] = colors
