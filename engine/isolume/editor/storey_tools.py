"""The ramp tool and the roof tool: their settings, and the edits that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import isolume as iso
from isolume.editor import storeys
from isolume.editor.edits import Edits
from isolume.editor.stencils import Stencil, Tile, values_in
from isolume.maps.layers import TALLEST
from isolume.maps.map import Map
from isolume.maps.terrain import STEP


@dataclass
class RampTool:
    """Joins two heights with a straight ramp or stair that units can walk."""

    width: int = 1
    texture: int | str = "planks"

    def build(self, edits: Edits, start: Tile, end: Tile, floors: Sequence[int]) -> None:
        """Build on the chosen floor between two landings, which are on these `floors`.

        If both are level on the chosen floor, the ramp goes down through it to the floor below.
        """
        map, end = edits.world.map, storeys.ramp_end(start, end)
        heights = [_top(map, *landing) for landing in zip((start, end), floors, strict=True)]
        if heights[0] == heights[1] and min(floors) == edits.floor > 0:
            heights[1] = _top(map, end, edits.floor - 1)
        stencil, steps = storeys.ramp(start, end, self.width, heights)
        values = _bare_tiles(edits, self.texture, iso.Nav.WALK) if edits.floor else {}
        values["height"] = np.broadcast_to(steps, stencil.mask.shape)
        edits.paint(stencil, values, "build a ramp")


@dataclass
class RoofTool:
    """Covers a rectangle with tiles that nothing can walk on."""

    shape: storeys.RoofShape = "gable"
    turned: bool = False
    texture: int | str = "shingles"
    raises_walls: bool = True
    """Whether the walls below that reach its eaves grow to meet it, and so close a gable."""

    def build(self, edits: Edits, stencil: Stencil, eaves: float) -> None:
        """Build on the chosen floor, with the lowest tiles at the height `eaves`."""
        stencil = stencil.within(0, 0, *edits.world.map.size)
        heights = eaves + storeys.roof_rise(stencil.mask.shape, self.shape, self.turned)
        values = _bare_tiles(edits, self.texture, iso.Nav.IMPASSABLE) | {"height": heights}
        edits.paint(stencil, values, "build a roof")
        if self.raises_walls:
            _raise_walls(edits, stencil, eaves)


def _top(map: Map, tile: Tile, floor: int) -> float:
    """Return the height of a tile, on the first floor down that has it."""
    x, y = np.clip(tile, 0, np.subtract(map.size, 1)).tolist()
    for number in range(floor, 0, -1):
        if map._surface.has_tiles(number, y, x):
            return float(map._surface.upper_tiles("top", number, y, x))
    return float(max(map.height[y, x], map._deck.values[y, x]))


def _bare_tiles(edits: Edits, texture: int | str, nav: iso.Nav) -> dict[str, Any]:
    ground = edits.world.art.texture(texture) if isinstance(texture, str) else texture
    return {"ground": ground, "nav": int(nav), "wall": 0, "occluder": False, "fluid": 0}


def _raise_walls(edits: Edits, stencil: Stencil, eaves: float) -> None:
    below = edits.floor - 1
    feet, walls = (values_in(edits.layer(n, below), stencil.tiles) for n in ("height", "wall"))
    reaching = (walls > 0) & (abs(feet + walls - eaves) <= STEP)
    # A wall's top is level, so it stops at the lowest corner of the sloping tile over it.
    corners = edits.world.map._surface.upper_tiles("corners", edits.floor, *np.ogrid[stencil.tiles])
    raised = np.clip(corners.min(axis=-1) - feet, walls, TALLEST)
    edits.paint(stencil._replace(mask=reaching), {"wall": raised}, floor=below)
