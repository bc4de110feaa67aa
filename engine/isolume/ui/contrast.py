"""Choosing a colour that can be seen against another, in any theme."""

from functools import lru_cache

from isolume.render.canvas.canvas import BLACK, WHITE
from isolume.render.canvas.quads import Color

TEXT_CONTRAST, SHAPE_CONTRAST = 4.0, 1.5
"""The least contrast ratios for text, and for a filled shape."""


def contrast(color: Color, other: Color) -> float:
    """Return the contrast ratio as WCAG defines it: from 1 for equal colours to 21."""
    darker, lighter = sorted((_luminance(color), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


@lru_cache(256)
def stands_out_on(color: Color, background: Color) -> bool:
    """Return whether text of a colour can be read on a background."""
    return contrast(color, background) >= TEXT_CONTRAST


@lru_cache(256)
def readable(background: Color, *colors: Color, least: float = TEXT_CONTRAST) -> Color:
    """Return the first of `colors` that stands out from the background, or else white or black."""
    for color in colors:
        if contrast(color, background) >= least:
            return color
    return max(WHITE, BLACK, key=lambda color: contrast(color, background))


def _luminance(color: Color) -> float:
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in color[:3]
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
