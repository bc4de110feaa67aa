"""Mixing colours, and choosing one that can be seen against another in any theme."""

from functools import lru_cache

from isolume.render.canvas.canvas import BLACK, WHITE
from isolume.render.canvas.quads import Color

TEXT_CONTRAST, SHAPE_CONTRAST = 4.0, 1.5
"""The least contrast ratios for text, and for a filled shape."""


def mixed(color: Color, other: Color, share: float) -> Color:
    """Return `color` moved toward `other` by a share from 0 to 1. It keeps its own alpha."""
    return *(own + (other[n] - own) * share for n, own in enumerate(color[:3])), *color[3:]


def brightened(color: Color, factor: float) -> Color:
    """Return a colour with its red, green and blue multiplied by `factor`, up to 1."""
    return *(min(own * factor, 1) for own in color[:3]), *color[3:]


def faded(color: Color, opacity: float) -> Color:
    """Return a colour with its alpha multiplied by `opacity`."""
    return *color[:3], opacity * (*color, 1)[3]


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
