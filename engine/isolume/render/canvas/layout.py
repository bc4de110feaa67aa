"""From a string to lines of placed glyphs. Lengths are in ems, so one layout serves every size."""

import itertools
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from unicode_segmentation_rs import line_break_units

from isolume.core.errors import Error
from isolume.render.canvas import bidi
from isolume.render.canvas.font import Font, is_attached
from isolume.render.canvas.span import CheckedText, Span, plain_text

if TYPE_CHECKING:
    from isolume.render.canvas.typeface import Shaped, Typeface

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)]) | {9: "    "}
ICON = "\ufffc"
"""Unicode's object replacement character, which stands for a span's icon."""
ICON_WIDTH = 1.3
MAX_CHARACTERS = 250_000

Faces = list["Typeface | None"]
"""The face that draws each character. An icon has None."""


class Line(NamedTuple):
    """One line of shaped text. Lengths are in ems."""

    glyphs: list[tuple["Typeface | None", int, int, float, float]]
    """For each glyph: its face, its id, the index of its character, and its offset right and up."""
    width: float
    right_to_left: bool


class Paragraph:
    """Text with no line breaks in it, split into runs of one direction, face and script."""

    def __init__(self, text: str, font: Font, faces: Faces | None = None, offset: int = 0) -> None:
        """`faces` replaces the font's own. `offset` is the index of the first character."""
        self._text, self._codes, self._offset = text, list(map(ord, text)), offset
        self._right_to_left = False
        # A run is shaped at once: it has one direction, one face and one script.
        self._runs: list[tuple[int, int, int, Typeface | None]]
        self._runs = [(0, len(text), 0, font._faces[0])]
        if faces or not (text.isascii() and font._faces[0].characters.issuperset(text)):
            self._right_to_left = bidi.is_right_to_left(text)
            traits = zip(
                bidi.levels(text, self._right_to_left),
                faces or _faces(text, font),
                _scripts(text),
                strict=True,
            )
            self._runs, start = [], 0
            for (level, face, _), run in itertools.groupby(traits):
                self._runs.append((start, start := start + len(list(run)), level, face))

    def lines(self, width: float | None) -> list[Line]:
        """Shape the text, and wrap it greedily to `width` ems. None keeps it on one line."""
        advances = [0.0] * len(self._text)
        whole = self._line(0, len(self._text), advances)
        if width is None or whole.width <= width:
            return [whole]
        breaks = list(self._breaks([0.0, *itertools.accumulate(advances)], width))
        return [self._line(start, self._trimmed(start, end), advances) for start, end in breaks]

    def character_edges(self) -> list[tuple[float, float]]:
        """Return the x of each character's leading and trailing edge, with the text on one line.

        The letters of a ligature share its width.
        """
        edges, pen = [(0.0, 0.0)] * len(self._text), 0.0
        for first, last, level, face in self._visual_runs(0, len(self._text)):
            widths: dict[int, float] = {}
            for _, character, advance, _, _ in self._shape(first, last, level, face):
                widths[character] = widths.get(character, 0) + advance
            ends = dict(itertools.pairwise([*sorted(widths), last]))
            for start, width in widths.items():
                count = ends[start] - start
                x, step = (pen + width, -width / count) if level % 2 else (pen, width / count)
                edges[start : ends[start]] = [
                    (x + n * step, x + (n + 1) * step) for n in range(count)
                ]
                pen += width
        return edges

    def _visual_runs(self, start: int, end: int) -> list[tuple[int, int, int, "Typeface | None"]]:
        runs = self._runs if start < end else []
        if len(runs) > 1:
            runs = [run for run in runs if run[0] < end and start < run[1]]
            runs = [runs[index] for index in bidi.visual_order([run[2] for run in runs])]
        return runs

    def _shape(self, start: int, end: int, level: int, face: "Typeface | None") -> list["Shaped"]:
        if face:
            return face.shape(self._codes, start, end, level % 2 == 1)
        return [(0, index, ICON_WIDTH, 0, 0) for index in range(start, end)[:: 1 - level % 2 * 2]]

    def _line(self, start: int, end: int, advances: list[float]) -> Line:
        """Shape a part of the text as one line, and add each character's advance to `advances`."""
        glyphs, pen, offset = [], 0.0, self._offset
        for first, last, level, face in self._visual_runs(start, end):
            shaped = self._shape(max(first, start), min(last, end), level, face)
            for glyph, character, advance, right, up in shaped:
                glyphs.append((face, glyph, offset + character, pen + right, up))
                pen += advance
                advances[character] += advance
        return Line(glyphs, pen, self._right_to_left)

    def _breaks(self, reach: list[float], width: float) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each line, by Unicode's line breaking algorithm (UAX 14)."""
        start = fitted = 0
        encodable = self._text.encode(errors="replace").decode()  # with no lone surrogates
        for end in itertools.accumulate(map(len, line_break_units(encodable))):
            last = self._trimmed(fitted, end)
            if reach[last] - reach[start] > width and fitted > start:
                yield start, fitted
                start = fitted
            # A word that is longer than a line breaks between its letters.
            for index in range(max(fitted, start + 1), last):
                if reach[index + 1] - reach[start] > width and not is_attached(self._text[index]):
                    yield start, index
                    start = index
            fitted = end
        yield start, len(self._text)

    def _trimmed(self, start: int, end: int) -> int:
        return start + len(self._text[start:end].rstrip(" "))


def lay_out(text: CheckedText, font: Font, width: float | None) -> list[Line]:
    """Return the lines of a text, broken at its line ends and wrapped to `width` ems if given."""
    faces: Faces = []
    if (length := len(plain_text(text))) > MAX_CHARACTERS:
        raise Error(f"a text has at most {MAX_CHARACTERS:,} characters, got {length:,}")
    if isinstance(text, str):
        if text.isprintable():
            return Paragraph(text, font).lines(width)
        whole = _without_controls(text)
    else:
        whole = ""
        for span, characters in _pieces(text):
            icons = span.icon is not None
            faces += [None] * icons + _faces(characters[icons:], span._font_within(font))
            whole += characters
    lines, start = [], 0
    for part in whole.split("\n"):
        lines += Paragraph(part, font, faces[start : start + len(part)], start).lines(width)
        start += len(part) + 1
    return lines


def span_of_each_character(text: tuple[str | Span, ...]) -> list[Span]:
    """Return the span that each character's index in a `Line` belongs to."""
    return [span for span, characters in _pieces(text) for _ in characters]


def _pieces(text: tuple[str | Span, ...]) -> Iterator[tuple[Span, str]]:
    """Yield each span, with the characters that are laid out for it."""
    for part in text:
        span = Span(part) if isinstance(part, str) else part
        yield span, ICON * (span.icon is not None) + _without_controls(span.text)


def _without_controls(text: str) -> str:
    return "\n".join(part.translate(_CONTROLS) for part in (text + "\n").splitlines())


def _faces(text: str, font: Font) -> Faces:
    return [font._faces[number] for number in font._choose(text)]


def _scripts(text: str) -> list[str]:
    """Return each character's script, which is the first word of a letter's Unicode name.

    A character that is not a letter takes the script of the letter before it.
    """
    names = [
        unicodedata.name(each, "").partition(" ")[0] if each.isalpha() else "" for each in text
    ]
    first = next(filter(None, names), "")
    return list(itertools.accumulate(names, lambda last, name: name or last, initial=first))[1:]
