"""Fonts, as a game names them."""

import os
import unicodedata
from functools import cache
from itertools import pairwise

from isolume.core import checks
from isolume.core.errors import Error

FontPath = str | os.PathLike[str]


class Font:
    """A TTF or OTF file, then those to try for the characters that it lacks.

    Noto Sans comes after them all, so `Font()` is the default font. `weight` runs from 100 (thin)
    to 900 (black), and applies to variable fonts.
    """

    def __init__(self, *paths: FontPath, weight: float = 400) -> None:
        from isolume.render.canvas import typeface  # a game with no text loads no text library

        weight = checks.number("weight", weight, 1, 1000)
        for path in paths:
            if not isinstance(path, str | os.PathLike):
                raise Error(f"a font is the path of a TTF or OTF file, got {type(path).__name__}")
        self._paths = paths
        self._faces = tuple(
            typeface.load(checks.path(path), weight)
            for path in (*paths, typeface.packaged("Noto Sans"))
        )

    def __eq__(self, other: object) -> bool:
        """Compare by faces, so that a font made again each frame finds its text in the caches."""
        return isinstance(other, Font) and self._faces == other._faces

    def __hash__(self) -> int:
        return hash(self._faces)

    def _choose(self, text: str) -> list[int]:
        """Return the index of the face that draws each character."""
        starts = [n for n, character in enumerate(text) if not (n and is_attached(character))]
        clusters = (text[start:end] for start, end in pairwise([*starts, len(text)]))
        return [number for each in clusters for number in [self._face_for(each)] * len(each)]

    def _face_for(self, cluster: str) -> int:
        """Return the first face that has a letter with its accents, or else the bare letter."""
        drawn = "".join(each for each in cluster if unicodedata.category(each) != "Cf")
        for wanted in (drawn, unicodedata.normalize("NFC", drawn)), (cluster[0],):
            for number, face in enumerate(self._faces):
                if any(all(each in face.characters for each in form) for form in wanted):
                    return number
        return 0


@cache
def default_font() -> Font:
    """Return the shared instance of the default font, Noto Sans."""
    return Font()


def is_attached(character: str) -> bool:
    """Return whether a character, such as an accent or joiner, belongs to the one before it."""
    return unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")
