"""Picking: finding what is drawn under a pixel."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from isolume.core.arrays import Array
from isolume.render.extract import Extract
from isolume.render.passes.sprite_lists import FLIER_DEPTH_BIAS
from isolume.render.passes.sprite_store import SpriteStore
from isolume.render.view import View

Kind = Literal["tile", "wall", "scenery", "unit", "body"]
KINDS: tuple[Kind, ...] = ("tile", "wall", "unit", "scenery", "unit", "tile")
"""The kind for each code of lib/output.glsl, counting from 1. The fifth is a building."""
FEATURE = 6
"""The code for a piece of an image layer that is a feature's art."""


@dataclass(frozen=True)
class Hit:
    """What `Renderer.pick` found under a pixel."""

    kind: Kind
    """One of "tile", "wall", "scenery", "unit" or "body"."""
    id: int | None
    """The id of the unit, scenery or body, or None for a tile or wall.

    What is remembered under fog keeps its id, though it may be gone."""
    tile: tuple[int, int]
    """The (x, y) of the tile or wall, or of the tile on which the unit or scenery stands."""
    point: tuple[float, float, float]
    """The (x, y, z) of the point that the pixel shows, in tiles."""
    floor: int = 0
    """The floor of the tile or wall, or that on which the unit or scenery stands."""
    feature: int | None = None
    """The id of the feature whose art it is, such as a Tiled object's, or None."""


def decode(
    texel: Array, pixel: tuple[int, int], view: View, extract: Extract, sprites: SpriteStore
) -> Hit | None:
    """Return the hit that a texel of the picking target describes, or None if it is empty.

    The shaders write (kind + 8 × floor, a tile's x and y or a record's index in two, near).
    """
    code, first, second, near = texel.tolist()
    if not code:
        return None
    floor, kind = int(code) // 8, KINDS[int(code) % 8 - 1]
    table, found, ids = None, None, "id"
    if kind in ("unit", "scenery"):
        segment, index = sprites.locate(int(second) << 12 | int(first))
        table = extract.units if kind == "unit" else extract.map.scenery._table
        if segment is sprites.bodies:
            kind, table = "body", extract.bodies
        elif segment is sprites.remembered:
            table, ids = extract.remembered.table, "unit"
        elif kind == "unit" and table["altitude"][index, 0] > 0:
            near -= FLIER_DEPTH_BIAS * abs(view.matrix[:2, 2]).sum()
    x, y = view.ground_at(np.array([pixel[0] + 0.5, near])).tolist()
    point = x, y, (near - pixel[1] - 0.5) / view.rise
    if kind == "wall" and (index := _wall_unit(extract, int(first), int(second), floor)) >= 0:
        kind, table = "unit", extract.units
    feature = 0
    if int(code) % 8 == FEATURE:
        feature = int(second) << 12 | int(first)
        first, second = _place_of(extract, feature)
    if table is not None:
        feature = int(table["feature"][index]) if kind == "scenery" else 0
        found, floor = int(table[ids][index]), int(table["floor"][index])
        first, second = table["position"][index]
    column, row = np.clip((first, second), 0, np.subtract(extract.map.size, 1))
    return Hit(kind, found, (int(column), int(row)), point, floor, feature or None)


def _place_of(extract: Extract, feature: int) -> tuple[float, float]:
    """Return the (x, y) of the piece of an image layer that is a feature's art."""
    tables = [layer._pieces for layer in extract.map.image_layers]
    x, y = np.concatenate([x["position"][x["feature"] == feature] for x in tables])[0]
    return x, y


def _wall_unit(extract: Extract, x: int, y: int, floor: int) -> int:
    """Return the row of the unit that a wall is, if it is one and is in sight, or else -1."""
    rows, eyes = extract._store.buildings.walls.get((x, y, floor), ()), extract.eyes
    row = min(rows, default=-1)
    is_hidden = row >= 0 and eyes is not None and not extract.visibility.sees(eyes, (x, y), floor)
    return -1 if is_hidden else row
