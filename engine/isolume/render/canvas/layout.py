"""From a string to lines of placed glyphs. Lengths are in ems, so one layout serves every size."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from isolume.render.canvas import bidi
from isolume.render.canvas.font import Font, is_attached

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)]) | {9: "    "}
_IDEOGRAPHS = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_NEVER_FIRST = " 、。，．：；！？）」』】ー,.!?)"
# A line may end after spaces, after a hyphen within a word, and on either side of an ideograph.
_BREAKS = re.compile(
    rf"(?<=[ \u200b])(?! )|(?<=\w[-–—/])(?=\w)"
    rf"|(?:(?<=[{_IDEOGRAPHS}])|(?=[{_IDEOGRAPHS}]))(?<![（「『【(])(?![{_NEVER_FIRST}])|$"
)


class Line(NamedTuple):
    """One line of shaped text. Lengths are in ems."""

    glyphs: list[tuple[int, int, float, float]]
    """For each glyph: the index of its face in the font, its id, and its offset right and up."""
    width: float
    right_to_left: bool


class Paragraph:
    """Text with no line breaks in it, split into runs of one direction, face and script."""

    def __init__(self, text: str, font: Font) -> None:
        self._text, self._font, self._codes = text, font, list(map(ord, text))
        self._right_to_left = False
        # A run is shaped at once: it has one direction, one face and one script.
        self._runs = [(0, len(text), 0, 0)]
        if not (text.isascii() and font._faces[0].characters.issuperset(text)):
            self._right_to_left = bidi.is_right_to_left(text)
            traits = zip(
                bidi.levels(text, self._right_to_left),
                font._choose(text),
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
        spans = list(self._spans([0.0, *itertools.accumulate(advances)], width))
        return [self._line(start, self._trimmed(start, end), advances) for start, end in spans]

    def _line(self, start: int, end: int, advances: list[float]) -> Line:
        """Shape a span of the text as one line, and add each character's advance to `advances`."""
        runs = self._runs if start < end else []
        if len(runs) > 1:
            runs = [run for run in runs if run[0] < end and start < run[1]]
            runs = [runs[index] for index in bidi.visual_order([run[2] for run in runs])]
        glyphs, pen = [], 0.0
        for first, last, level, face in runs:
            shaped = self._font._faces[face].shape(
                self._codes, max(first, start), min(last, end), level % 2 == 1
            )
            for glyph, character, advance, right, up in shaped:
                glyphs.append((face, glyph, pen + right, up))
                pen += advance
                advances[character] += advance
        return Line(glyphs, pen, self._right_to_left)

    def _spans(self, reach: list[float], width: float) -> Iterator[tuple[int, int]]:
        start = fitted = 0
        for end in (found.start() for found in _BREAKS.finditer(self._text)):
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


def lay_out(text: str, font: Font, width: float | None) -> list[Line]:
    """Return the lines of a text, broken at its line ends and wrapped to `width` ems if given."""
    if text.isprintable():
        return Paragraph(text, font).lines(width)
    paragraphs = (part.translate(_CONTROLS) for part in (text + "\n").splitlines())
    return [line for part in paragraphs for line in Paragraph(part, font).lines(width)]


def _scripts(text: str) -> list[str]:
    """Return each character's script, which is the first word of a letter's Unicode name.

    A character that is not a letter takes the script of the letter before it.
    """
    names = [
        unicodedata.name(each, "").partition(" ")[0] if each.isalpha() else "" for each in text
    ]
    first = next(filter(None, names), "")
    return list(itertools.accumulate(names, lambda last, name: name or last, initial=first))[1:]
