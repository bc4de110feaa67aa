"""What a brush writes to the floor that is being edited."""

from typing import Any

import numpy as np

import isolume as iso
from isolume.core.checks import Pair
from isolume.editor import stencils, storeys
from isolume.editor.brushes import Brush, floor_brush
from isolume.editor.edits import Edits
from isolume.editor.stencils import Stencil, Tile
from isolume.maps.layers import TALLEST


class Painter:
    """Applies brushes to one level. An upper floor has tiles only where they have been laid."""

    def __init__(self, edits: Edits) -> None:
        self._edits, self.floor_brush = edits, floor_brush(edits.world)
        self.raises = False
        """Whether the height brush adds its value to what is there."""
        self.looking_at: Pair = 0, 0
        """The middle of the view, whose ground gives a new floor its height."""
        self._raised = np.zeros((0, 0), np.bool_)
        self._heights: dict[int, float] = {}

    @property
    def height(self) -> float:
        """The height at which tiles are laid on this floor, and the cursor is where it has none."""
        map, floor = self._edits.world.map, self._edits.floor
        if not floor or floor not in self._heights:
            self._heights[floor] = storeys.usual_height(map, floor, self.looking_at)
        return self._heights[floor]

    @height.setter
    def height(self, height: float) -> None:
        self._heights[self._edits.floor] = height

    def forget_dropped_floors(self) -> None:
        """Drop the heights of the floors that undo has taken away."""
        count = len(self._edits.world.map.floors)
        self._heights = {floor: z for floor, z in self._heights.items() if floor < count}

    def start_stroke(self) -> None:
        """Let each tile be raised once more."""
        self._raised = np.zeros(self._edits.world.map.shape if self.raises else (0, 0), np.bool_)

    def sample(self, brush: Brush, tile: Tile) -> None:
        """Give a brush the values of a tile, as the eyedropper does."""
        x, y = tile
        self.need_tile((x + 0.5, y + 0.5))
        if brush is self.floor_brush:
            self.height = self._edits.layer("height")[y, x].item()
        brush.values = {name: self._edits.layer(name)[y, x].item() for name in brush.values}
        self.raises = False

    def need_tile(self, point: Pair) -> None:
        """Raise unless the floor has a tile at a point."""
        if not self._edits.world.map.floors[floor := self._edits.floor].exists(point):
            raise iso.Error(f"floor {floor} has no tile there: lay one with the Floor brush")

    def flooded(self, brush: Brush, tile: Tile, erase: bool) -> Stencil:
        """Return the tiles that a fill covers. On an upper floor, it keeps to those that exist."""
        map, (x, y) = self._edits.world.map, tile
        values, walls = (self._edits.layer(name).store.read() for name in (brush.layer, "wall"))
        if not self._edits.floor:
            return stencils.flood(values, walls, tile)
        there = storeys.laid(map, self._edits.floor, np.s_[0:, 0:])
        if not there[y, x] and brush is self.floor_brush and not erase:
            room = storeys.room_over(map.floors[self._edits.floor - 1], tile)
            return room._replace(mask=room.mask & ~there[room.tiles])
        self.need_tile((x + 0.5, y + 0.5))
        return stencils.flood(values, walls, tile, there)

    def paint(self, brush: Brush, stencil: Stencil, erase: bool) -> None:
        """Paint or erase the tiles under a stencil, as a part of the present stroke."""
        world = self._edits.world
        stencil = stencil.within(0, 0, *world.map.size)
        given = dict(brush.blanks if erase else brush.values)
        if self._edits.floor:
            stencil, given = self._on_upper_floor(stencil, given, brush, erase)
        values: dict[str, Any] = {
            name: world.art.texture(value) if isinstance(value, str) else value
            for name, value in given.items()
        }
        if brush.layer == "height" and self._raised.size:
            # Each tile rises once in a stroke, however often the brush passes.
            stencil = stencil._replace(mask=stencil.mask & ~self._raised[stencil.tiles])
            self._raised[stencil.tiles] |= stencil.mask
            rise = brush.values["height"] * (-1 if erase else 1)
            heights = stencils.values_in(self._edits.layer("height"), stencil.tiles)
            values = {"height": np.clip(heights + rise, -TALLEST, TALLEST)}
        self._edits.paint(stencil, values, f"{'erase' if erase else 'paint'} {brush.title.lower()}")

    def _on_upper_floor(
        self, stencil: Stencil, values: dict[str, Any], brush: Brush, erase: bool
    ) -> tuple[Stencil, dict[str, Any]]:
        """Fit a stroke to an upper floor, where only the floor brush and images make tiles."""
        if brush is self.floor_brush:
            blanks = dict.fromkeys(self._edits.layer_names(), 0)
            return stencil, blanks | values if erase else values | {"height": self.height}
        there = storeys.laid(self._edits.world.map, self._edits.floor, stencil.tiles)
        if brush.floor is not None and not erase:
            heights = stencils.values_in(self._edits.layer("height"), stencil.tiles)
            return stencil, values | {"height": np.where(there, heights, self.height)}
        if erase and brush.layer not in ("ground", "height"):
            return stencil, values  # also what was left where there is no tile
        if erase:
            plain = self.floor_brush.values | {"height": self.height}
            values[brush.layer] = plain[brush.layer]
        return stencil._replace(mask=stencil.mask & there), values
