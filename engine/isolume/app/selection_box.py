"""The box that the player drags with the mouse to select units."""

import math

import numpy as np

from isolume.core.arrays import Array, Ids
from isolume.core.checks import Pair
from isolume.render.renderer import Renderer
from isolume.render.view import View
from isolume.sim.world import World

DRAG = 5
"""Points that the cursor must move before a click becomes a box."""
SCROLL = 40
"""Points that the map must move under a still cursor. A following camera moves it a little."""


class SelectionBox:
    """A box between the cursor and a corner that stays on the ground as the camera moves."""

    def __init__(self, view: View, pixel: Pair, height: float) -> None:
        """Start at a pixel of a view, where the ground has this height."""
        self.pressed_at = pixel
        self._corner = np.r_[view.ground_at(np.add(pixel, (0, height * view.rise))), height]

    def corners(self, view: View, cursor: Pair) -> Array:
        """Return the pixels of the top left and the bottom right corner."""
        return np.sort([view.project(self._corner)[:2], cursor], axis=0)

    def is_dragged(self, view: View, cursor: Pair, pixel_ratio: float) -> bool:
        """Return whether this is a box, and no longer a click."""
        moved, size = math.dist(self.pressed_at, cursor), math.dist(*self.corners(view, cursor))
        return moved > DRAG * pixel_ratio or size > SCROLL * pixel_ratio

    def units(self, world: World, renderer: Renderer, view: View, cursor: Pair) -> Ids:
        """Return the ids of the units in the box that no floor hides, in view or out of it."""
        low, high = self.corners(view, cursor)
        ids, places = world.units.ids, world.units.position[world.units.ids]
        feet = view.project(np.c_[places, world.units.z[ids]])[:, :2]
        inside = ((feet >= low) & (feet <= high)).all(axis=1)
        out_of_view = ((feet < 0) | (feet >= view.size)).any(axis=1)
        found = np.union1d(renderer.units_in(low, high), ids[inside & out_of_view])
        return renderer._uncovered(found)
