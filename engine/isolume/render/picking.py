"""Picking: finding what is drawn under a pixel."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from isolume.core.arrays import Array
from isolume.render.extract import Extract
from isolume.render.passes.culling import FLIER_DEPTH_BIAS
from isolume.render.view import View

Kind = Literal["tile", "wall", "scenery", "unit"]
KINDS: tuple[Kind, ...] = ("tile", "wall", "unit", "scenery", "unit")
"""The kind for each code of lib/output.glsl, counting from 1. The last is a building."""


@dataclass(frozen=True)
class Hit:
    """What `Renderer.pick` found under a pixel."""

    kind: Kind
    """One of "tile", "wall", "scenery" or "unit"."""
    id: int | None
    """The id of the unit or scenery, or None for a tile or wall."""
    tile: tuple[int, int]
    """The (x, y) of the tile or wall, or of the tile on which the unit or scenery stands."""
    point: tuple[float, float, float]
    """The (x, y, z) of the point that the pixel shows, in tiles."""


def decode(texel: Array, pixel: tuple[int, int], view: View, extract: Extract) -> Hit | None:
    """Return the hit that a texel of the picking target describes, or None if it is empty.

    The shaders write (kind, a table's row or a tile's x, a tile's y, near).
    """
    code, first, second, near = texel.tolist()
    if not code:
        return None
    kind = KINDS[int(code) - 1]
    if kind == "unit" and extract.units["lift"][int(first), 0] > 0:
        near -= FLIER_DEPTH_BIAS * abs(view.matrix[:2, 2]).sum()
    x, y = view.ground_at(np.array([pixel[0] + 0.5, near])).tolist()
    point = x, y, (near - pixel[1] - 0.5) / view.rise
    found = None
    if kind in ("unit", "scenery"):
        table = extract.units if kind == "unit" else extract.map.scenery._table
        found = int(table["id"][int(first)])
        first, second = table["position"][int(first)]
    column, row = np.clip((first, second), 0, np.subtract(extract.map.size, 1))
    return Hit(kind, found, (int(column), int(row)), point)
