"""One font file: HarfBuzz chooses and places its glyphs, and FreeType draws them."""

import io
from functools import cache, lru_cache
from pathlib import Path

import fontpkg
import freetype
import numpy as np
import uharfbuzz as hb

from isolume.core.arrays import Array
from isolume.core.errors import Error

# Light hinting sharpens horizontal strokes, and leaves the widths as HarfBuzz knows them.
LOAD = freetype.FT_LOAD_TARGET_LIGHT | freetype.FT_LOAD_NO_BITMAP
FIXED = 64
"""FreeType counts in 64ths of a pixel."""

Shaped = tuple[int, int, float, float, float]
"""A glyph, the index of its first character, then in ems: its advance, right and up."""


class Typeface:
    """One font file at one weight. `ascent` and `line_height` are in ems."""

    def __init__(self, path: Path, weight: float) -> None:
        self._path = path
        try:
            data = path.read_bytes()
            self._rasteriser = freetype.Face(io.BytesIO(data))
        except (OSError, freetype.FT_Exception) as error:
            cause = getattr(error, "strerror", "it is not a TTF or OTF file")
            raise Error(f"cannot read the font {path}: {cause}") from None
        face = hb.Face(data)
        if not self._rasteriser.is_scalable or not face.glyph_count:
            raise Error(f"cannot read the font {path}: it has no TrueType or OpenType outlines")
        self._shaper, self._em = hb.Font(face), face.upem
        if face.axis_infos:
            self._shaper.set_variations({"wght": weight})
            self._rasteriser.set_var_design_coords(
                [
                    min(max(weight, axis.min_value), axis.max_value)
                    if axis.tag == "wght"
                    else axis.default_value
                    for axis in face.axis_infos
                ]
            )
        self._size = 0.0
        self.characters = frozenset(map(chr, face.unicodes))
        extents = self._shaper.get_font_extents("ltr")
        self.ascent: float = (extents.ascender + extents.line_gap / 2) / self._em
        self.line_height: float = (
            self.ascent + (extents.line_gap / 2 - extents.descender) / self._em
        )

    def shape(self, codes: list[int], start: int, end: int, right_to_left: bool) -> list[Shaped]:
        """Shape the code points `codes[start:end]`, and return their glyphs from left to right."""
        buffer, em = hb.Buffer(), self._em
        buffer.add_codepoints(codes[start:end])
        buffer.direction = "rtl" if right_to_left else "ltr"
        buffer.guess_segment_properties()
        hb.shape(self._shaper, buffer)
        return [
            (
                glyph.codepoint,
                start + glyph.cluster,
                at.x_advance / em,
                at.x_offset / em,
                at.y_offset / em,
            )
            for glyph, at in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
        ]

    def draw(self, glyph: int, size: float, shift: float, outline: float) -> tuple[Array, int, int]:
        """Rasterise a glyph, and return its coverage [y, x] and its left and top from the pen.

        All lengths are in pixels. `shift` is the pen's subpixel offset to the right.
        """
        try:
            if size != self._size:
                self._rasteriser.set_char_size(0, round(size * FIXED))
                self._size = size
            self._rasteriser.load_glyph(glyph, LOAD)
            shape = self._rasteriser.glyph.get_glyph()
            if outline:
                pen = freetype.Stroker()
                round_ends = freetype.FT_STROKER_LINECAP_ROUND, freetype.FT_STROKER_LINEJOIN_ROUND
                pen.set(round(outline * FIXED), *round_ends, 0)
                shape.stroke(pen, True)
            origin = freetype.Vector(round(shift * FIXED), 0)
            drawn = shape.to_bitmap(freetype.FT_RENDER_MODE_NORMAL, origin, True)
        except freetype.FT_Exception as error:
            raise Error(f"cannot draw glyph {glyph} of the font {self._path}: {error}") from None
        bitmap = drawn.bitmap
        rows = np.array(bitmap.buffer, np.uint8).reshape(bitmap.rows, bitmap.pitch)
        return rows[:, : bitmap.width], drawn.left, -drawn.top


@lru_cache(32)
def load(path: Path, weight: float) -> Typeface:
    """Return the typeface in a file at a weight, from a cache of the last 32."""
    return Typeface(path, weight)


@cache
def packaged(family: str) -> Path:
    """Return the path of a font family that is installed as a Python package."""
    return Path(fontpkg.path(family))
