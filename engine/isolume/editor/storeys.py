"""The shapes of ramps and roofs, and which tiles a floor has."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

import isolume as iso
from isolume.core.arrays import Array, Mask
from isolume.core.checks import Pair
from isolume.core.layer import runs_of
from isolume.editor import stencils
from isolume.editor.stencils import Stencil, Tile, values_in
from isolume.maps.floor import Floor
from isolume.maps.map import Map
from isolume.maps.terrain import STEP

STOREY = 2.0
"""How far a new floor is above the one below. It is the height of a new wall."""
PITCH = 0.5
"""How much a roof rises in each tile. Tiles that differ by more would not join."""
RoofShape = Literal["flat", "gable", "hip"]


def laid(map: Map, floor: int, tiles: tuple[slice, slice]) -> Mask:
    """Return where a box of an upper floor has ground or an image tile."""
    found: Mask = values_in(map.floors[floor].ground, tiles) != iso.NO_GROUND
    for layer in map.image_layers:
        if layer.floor == floor:
            found |= values_in(layer.tile, tiles) != 0
    return found


def usual_height(map: Map, floor: int, near: Pair) -> float:
    """Return the height that most of a floor's tiles have, or one storey over the floor below.

    For floor 0 it is the height of the ground `near` a place.
    """
    if not floor:
        return float(map.height[map._bounds.tile_index("", np.clip(near, 0, map.size))])
    upper = map.floors[floor]
    parts = [upper.height[tiles][laid(map, floor, tiles)] for tiles in runs_of(upper._used)]
    heights, counts = np.unique(np.concatenate([[], *parts]), return_counts=True)
    if not len(heights):
        return usual_height(map, floor - 1, near) + STOREY
    return float(heights[counts.argmax()])


def room_over(below: Floor, start: Tile) -> Stencil:
    """Return the tiles of the room at `start` with its walls, which the next floor up can cover."""
    closed = (below.live("wall") > 0) | below._opaque()  # a door is an occluder
    room = stencils.flood(closed, closed, start)
    left, top, right, bottom = room.box
    if min(left, top) == 0 or right == closed.shape[1] or bottom == closed.shape[0]:
        raise iso.Error("a floor is filled only over a room: no walls below close this in")
    rows, columns = room.mask.shape
    grown = np.zeros((rows + 2, columns + 2), np.bool_)
    for y, x in np.ndindex(3, 3):
        grown[y : y + rows, x : x + columns] |= room.mask
    return Stencil(left - 1, top - 1, grown)


def ramp_tiles(start: Tile, end: Tile, width: int) -> Stencil:
    """Return the tiles of a straight ramp from `start` toward `end`, with both of its landings."""
    across = 1 - _axis(start, end)
    first, last = list(start), list(end)
    first[across] = start[across] - (width - 1) // 2
    last[across] = first[across] + width - 1
    return stencils.rectangle((first[0], first[1]), (last[0], last[1]))


def ramp_end(start: Tile, end: Tile) -> Tile:
    """Return the tile at which a ramp ends, which is in line with its start."""
    return (start[0], end[1]) if _axis(start, end) else (end[0], start[1])


def ramp(start: Tile, end: Tile, width: int, heights: Sequence[float]) -> tuple[Stencil, Array]:
    """Return the tiles between two landings, and heights that join theirs in even steps."""
    axis, rise = _axis(start, end), abs(heights[1] - heights[0])
    length, needed = abs(end[axis] - start[axis]), math.ceil(rise / STEP)
    if length < max(needed, 2):
        raise iso.Error(
            f"a ramp that climbs {rise:.3g} needs its ends at least {max(needed, 2)} tiles apart"
        )
    whole = ramp_tiles(start, end, width)
    steps = np.linspace(heights[0], heights[1], length + 1)[1:-1]
    steps = steps if start[axis] < end[axis] else steps[::-1]
    if axis:
        return Stencil(whole.left, whole.top + 1, whole.mask[1:-1]), steps[:, None]
    return Stencil(whole.left + 1, whole.top, whole.mask[:, 1:-1]), steps[None]


def _axis(start: Tile, end: Tile) -> int:
    """Return 0 if a drag is mostly along x, and 1 if along y."""
    return int(abs(end[1] - start[1]) > abs(end[0] - start[0]))


def roof_rise(size: tuple[int, ...], shape: RoofShape, turned: bool = False) -> Array:
    """Return [y, x]: how far each tile of a roof of (rows, columns) is above its eaves.

    A gable roof's ridge runs along its longer side, unless it is `turned`.

    >>> roof_rise((3, 4), "hip").tolist()
    [[0.0, 0.0, 0.0, 0.0], [0.0, 0.5, 0.5, 0.0], [0.0, 0.0, 0.0, 0.0]]
    """
    y, x = np.indices(size)
    from_y, from_x = np.minimum(y, y[::-1]), np.minimum(x, x[:, ::-1])
    from_eaves = {
        "flat": np.zeros(size),
        "gable": from_y if (size[1] >= size[0]) != turned else from_x,
        "hip": np.minimum(from_y, from_x),
    }
    rise: Array = PITCH * from_eaves[shape]
    return rise


def ladder(map: Map, link: iso.Link) -> iso.Link:
    """Return a link that leads down over the nearest edge of its floor, or from the ground up.

    Where there is no such edge, it leads straight down or up, as a lift does.
    """
    beside = np.add(link.at, [(1, 0), (0, 1), (-1, 0), (0, -1)])
    beside = beside[((beside >= 0) & (beside < map.size)).all(axis=1)]
    other = link.floor - 1 if link.floor else min(1, len(map.floors) - 1)
    upper = map.floors[max(link.floor, other)]
    edges = beside[upper.exists(beside) != upper.exists(link.at)]
    to = edges[0] if len(edges) else link.at
    while link.floor and not map.floors[other].exists(to):
        other -= 1
    return replace(link, to=(to[0], to[1]), to_floor=other)
