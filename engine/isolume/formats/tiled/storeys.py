"""Decides which floor each of Tiled's layers lies on, and how high that floor is.

Tiled shows height by moving a layer up the screen. Here the floor is raised instead, so that much
is taken out of the layer's offset, and the picture stays the same.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from isolume.art.library import Art, Tile
from isolume.core.arrays import Array, Mask
from isolume.core.errors import Error
from isolume.formats.tiled.image_layers import ImageLayerBuilder
from isolume.formats.tiled.model import Layer
from isolume.maps.feature import MAX_FLOORS
from isolume.maps.layers import TALLEST
from isolume.maps.map import Map

STOREY = 2.0
"""Tiles from one floor to the next, if nothing says how high it is."""
LOWEST_DECK = 1.5
"""A layer with a lesser `height` raises the ground, as nobody could pass under it."""


class Storeys(NamedTuple):
    """The floors of one map."""

    layers: list[Layer]
    """The map's layers, with their floors' heights taken out of their offsets."""
    floors: list[int]
    """That of each layer."""
    heights: list[float]
    """That of each floor, in tiles."""
    blocks: dict[int, Mask]
    """For each floor that is made of solid blocks, [y, x]: where they are."""


def find_storeys(
    layers: list[Layer],
    properties: Callable[[Layer], dict[str, Any]],
    builder: ImageLayerBuilder,
    map: Map,
) -> Storeys:
    """Return the floors that the layers' properties declare, or else that stacked blocks make."""
    rise, given = map.projection._rise, [properties(layer) for layer in layers]
    floors, heights = _declared(layers, given, rise)
    if any(floors):
        # The first layer of a floor that is moved up shows how the author drew its height.
        lifts = [0.0] * len(heights)
        for layer, floor in reversed([*zip(layers, floors, strict=True)]):
            lifts[floor] = -layer.offsety if floor and layer.offsety < 0 else lifts[floor]
        lowered = [
            replace(layer, offsety=layer.offsety + min(lifts[floor], max(-layer.offsety, 0)))
            for layer, floor in zip(layers, floors, strict=True)
        ]
        return Storeys(lowered, floors, heights, {})
    is_free = not any("floor" in each or "height" in each for each in given)
    is_raised = any(layer.type == "tilelayer" and layer.offsety < 0 for layer in layers)
    if is_free and is_raised and map.projection.diamond:
        with suppress(Error):  # damaged tiles are reported when their layer is read
            if stacked := _stacked(layers, builder, map):
                return stacked
    return Storeys(layers, floors, heights, {})


def _number(value: Any, low: float, high: float) -> float | None:
    """Return a property as a number in a range, or None. Old maps hold every value as text."""
    with suppress(TypeError, ValueError):
        if not isinstance(value, bool) and low <= float(value) <= high:
            return float(value)
    return None


def _declared(
    layers: list[Layer], given: list[dict[str, Any]], rise: float
) -> tuple[list[int], list[float]]:
    """Return each layer's floor and each floor's height, from `floor` and `height` properties."""
    numbers = [_number(each.get("floor"), 0, MAX_FLOORS - 1) for each in given]
    own_heights = [_number(each.get("height"), -TALLEST, TALLEST) for each in given]
    first = next((n for n, layer in enumerate(layers) if layer.type == "tilelayer"), 0)
    base = (own_heights[first] or 0) if layers else 0
    floors, heights = [int(each or 0) for each in numbers], {0: 0.0}
    for floor, height in zip(floors, own_heights, strict=True):
        if height is not None:
            heights.setdefault(floor, height)
    decks = [
        (height, n)
        for n, height in enumerate(own_heights)
        if height is not None and height >= base + LOWEST_DECK and numbers[n] is None
        if layers[n].type == "tilelayer" and "cliff" not in given[n]
    ]
    for height, n in sorted(decks):
        floors[n] = next((f for f, h in heights.items() if f and h == height), max(floors) + 1)
        heights[floors[n]] = height
    for floor, layer in zip(floors, layers, strict=True):
        if layer.offsety < 0:
            heights.setdefault(floor, min(-layer.offsety / rise, TALLEST))
    found = [0.0]
    for floor in range(1, max(floors, default=0) + 1):
        found.append(heights.get(floor, min(max(found[-1], base) + STOREY, TALLEST)))
    return floors, found


def _stacked(layers: list[Layer], builder: ImageLayerBuilder, map: Map) -> Storeys | None:
    """Return a floor for each level of blocks over the ground, or None if there is no stack."""
    cells, levels, is_blocks = dict[int, Mask](), dict[int, int](), dict[int, bool]()
    for n, layer in enumerate(layers):
        if layer.type == "tilelayer" and (layer.offsetx, layer.parallaxx, layer.parallaxy) == (
            0,
            1,
            1,
        ):
            used, which = builder.tiles_of(layer)
            if used.any():
                face = _usual_face(builder, map._art, used, which)
                cells[n], is_blocks[n] = (used > 0)[which], face is not None
                levels[n] = round((face or 0) - layer.offsety)
    if not any(is_blocks[n] and layers[n].offsety < 0 for n in levels):
        return None
    # The ground is the first layer, or the highest one of blocks that hides all under it.
    ground, covered = levels[min(levels)], cells[min(levels)]
    blocks: dict[int, Mask] = {}
    for n in (n for n in levels if is_blocks[n] and levels[n] > ground):
        blocks[levels[n]] = blocks.get(levels[n], False) | cells[n]
    while blocks and not (covered & ~blocks[min(blocks)]).any():
        covered = blocks.pop(ground := min(blocks))
    pixels, rise = [ground, *sorted(blocks)], map.projection._rise
    if not 1 < len(pixels) <= MAX_FLOORS or max(abs(ground), pixels[-1]) > TALLEST * rise:
        return None
    floors = [0] * len(layers)
    for n, level in levels.items():
        if level in blocks and not (cells[n] & ~blocks[level]).any():  # blocks, and things on them
            floors[n] = pixels.index(level)
    for n, layer in enumerate(layers):
        if layer.type == "objectgroup" and layer.offsety < 0:
            lifts = [-layers[m].offsety if is_blocks[m] else None for m in levels]
            floors[n] = next(
                (
                    floors[m]
                    for m, lift in zip(levels, lifts, strict=True)
                    if lift == -layer.offsety
                ),
                0,
            )
    lowered = [
        replace(x, offsety=x.offsety + pixels[f]) for x, f in zip(layers, floors, strict=True)
    ]
    solid = {pixels.index(level): mask for level, mask in blocks.items()}
    return Storeys(lowered, floors, [each / rise for each in pixels], solid)


def _usual_face(builder: ImageLayerBuilder, art: Art, used: Array, which: Array) -> float | None:
    """Return the `_top_face` of most of a layer's tiles, or None if most are not blocks."""
    counts = np.bincount(which.ravel(), minlength=len(used))[used > 0]
    tiles = (art._tiles[builder.cell_number(gid)] for gid in used[used > 0].tolist())
    faces = np.array([_top_face(art, tile) if tile else np.nan for tile in tiles])
    known = ~np.isnan(faces)
    if 2 * counts[known].sum() < counts.sum():
        return None
    values, index = np.unique(faces[known].round(), return_inverse=True)
    return float(values[np.bincount(index, counts[known]).argmax()])


def _top_face(art: Art, tile: Tile) -> float:
    """Return the pixels from a cell up to the top of a block in it, or NaN if it is no block.

    A block is as wide as its cell, and its outline is a diamond that is stretched by two sides.
    """
    opaque, (wide, tall) = art._sprite_of(tile).cells[0, 0, :, :, 3] >= 128, art._tile_size
    (across, down), columns = np.diag(tile.matrix), np.flatnonzero(opaque.any(axis=0))
    if down <= 0 or len(columns) < 4 or abs(len(columns) * abs(across) - wide) > wide / 8:
        return np.nan
    middle, side = (np.flatnonzero(opaque[:, columns[each]]) for each in (len(columns) // 2, 1))
    diamond, is_filled = (len(middle) - len(side)) * down, len(middle) > np.ptp(middle)
    if not is_filled or abs(diamond - tall) > tall / 4 or len(side) * down < tall / 5:
        return np.nan
    face = float(-tile.center[1] - (middle[0] - len(opaque) / 2) * down - tall / 2)
    whole = round(face / (tall / 4)) * tall / 4  # the tip of a diamond is often left blank
    return whole if abs(face - whole) <= 1.5 else face
