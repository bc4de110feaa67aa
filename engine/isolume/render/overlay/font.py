"""Fonts, as a game names them."""

import os
import unicodedata
from functools import cache
from pathlib import Path

from isolume import checks
from isolume.errors import Error

FontPath = str | os.PathLike[str]


class Font:
    """A TTF or OTF file, then those to try for the characters that it lacks.

    Noto Sans comes after them all, so `Font()` is the default font. `weight` runs from 100 (thin)
    to 900 (black), and applies to variable fonts.
    """

    def __init__(self, *paths: FontPath, weight: float = 400) -> None:
        from isolume.render.overlay import typeface  # a game with no text loads no text library

        weight = checks.number("weight", weight, 1, 1000)
        for path in paths:
            if not isinstance(path, str | os.PathLike):
                raise Error(f"a font is the path of a TTF or OTF file, got {type(path).__name__}")
        self.faces = tuple(
            typeface.load(Path(path), weight) for path in (*paths, typeface.packaged("Noto Sans"))
        )

    def __eq__(self, other: object) -> bool:
        """So that one made anew in every frame finds its text in the caches."""
        return isinstance(other, Font) and self.faces == other.faces

    def __hash__(self) -> int:
        return hash(self.faces)

    def choose(self, text: str) -> list[int]:
        """For each character, which of the faces draws it."""
        chosen: list[int] = []
        for character in text:
            if chosen and is_attached(character):
                chosen.append(chosen[-1])
            else:
                having = (n for n, face in enumerate(self.faces) if character in face.characters)
                chosen.append(next(having, 0))
        return chosen


@cache
def default_font() -> Font:
    return Font()


def is_attached(character: str) -> bool:
    """Accents and joiners belong to the character before them."""
    return unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")
