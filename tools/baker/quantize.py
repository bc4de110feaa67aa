"""Cuts an image down to a palette, which makes its file smaller and quicker to open."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from baker.mesh import Array

Pixels = NDArray[np.uint8]

SHADOW_STEP = 8  # ten levels of shadow leave the rest of the palette for colour


def _spread(colors: Array, weights: Array) -> Array:
    """Weighted squared distance of the colours from their mean, for each channel."""
    return weights @ (colors - np.average(colors, 0, weights)) ** 2


def _snap(pixels: Pixels, count: int) -> Pixels:
    """Replace RGBA pixels by the nearest of `count` colours chosen from among them."""
    packed, inverse, uses = np.unique(
        pixels.view(np.uint32).ravel(), return_inverse=True, return_counts=True
    )
    originals = packed.view(np.uint8).reshape(-1, 4)
    if len(originals) <= count:
        return pixels
    colors = originals.astype(float)
    colors[:, :3] *= colors[:, 3:] / 255  # an error in a faint pixel matters less
    weights = uses**0.7  # rare colours, such as eyes, are worth more than their area

    groups = [np.arange(len(colors))]
    spreads = [_spread(colors, weights)]
    while len(groups) < count:
        widest = int(np.argmax(np.sum(spreads, 1)))
        members, channel = groups.pop(widest), spreads.pop(widest).argmax()
        low = colors[members, channel] < np.average(colors[members, channel], 0, weights[members])
        for half in (members[low], members[~low]):
            groups.append(half)
            spreads.append(_spread(colors[half], weights[half]))

    # A real colour stands for each group, because an average might break the team paint's rule.
    chosen = np.empty(count, int)
    for index, members in enumerate(groups):
        middle = np.average(colors[members], 0, weights[members])
        chosen[index] = members[((colors[members] - middle) ** 2).sum(1).argmin()]
    nearest = ((colors[chosen] ** 2).sum(1) - 2 * colors @ colors[chosen].T).argmin(1)
    return originals[chosen[nearest]][inverse]


def quantize_sprite(sheet: Pixels) -> Pixels:
    """At most 256 colours. Solid, edge, shadow and team pixels each stay what they are."""
    red, green, blue, alpha = np.moveaxis(sheet, -1, 0)
    team, solid = np.minimum(red, blue) > green, alpha == 255
    shadow = ~solid & (sheet[..., :3].max(-1) == 0)
    edge = ~solid & ~shadow
    result = sheet.copy()
    result[shadow, 3] = np.rint(alpha[shadow] / SHADOW_STEP) * SHADOW_STEP
    counts = (140, 56, 30, 10) if team.any() else (200, 0, 40, 0)
    for kind, count in zip(
        (solid & ~team, solid & team, edge & ~team, edge & team), counts, strict=True
    ):
        result[kind] = _snap(sheet[kind], count)
    return result


def quantize_glow(sheet: Pixels) -> Pixels:
    """From RGB to RGBA of at most 256 colours. Black stays black."""
    result, lit = np.insert(sheet, 3, 255, axis=-1), sheet.any(-1)
    result[lit] = _snap(result[lit], 255)
    return result


def quantize_normals(sheet: Pixels) -> Pixels:
    """From RGB to RGBA of at most 256 colours. Normals that face the viewer stay as they are."""
    result, turned = np.insert(sheet, 3, 255, axis=-1), (sheet != (128, 128, 255)).any(-1)
    result[turned] = _snap(result[turned] & np.uint8(248) | np.uint8([4, 4, 4, 7]), 127)
    return result


def indexed(pixels: Pixels) -> Image.Image:
    """The same RGBA pixels, of at most 256 colours, through a palette."""
    colors, indices = np.unique(pixels.view(np.uint32), return_inverse=True)
    image = Image.fromarray(indices.astype(np.uint8).reshape(pixels.shape[:2]))
    image.putpalette(colors.tobytes(), "RGBA")
    return image
