"""Where the player looks."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume import checks
from isolume.jit import Array
from isolume.maps.projection import Projection
from isolume.render.view import View

FURTHEST, CLOSEST = 1 / 512, 64.0


class Camera:
    """Looks at `center`, a point (x, y) at height `elevation`.

    At zoom 1 a tile is as wide as the map's projection says: 64 pixels by default. Pixels are
    counted from the top left, in the picture that the camera last drew.
    """

    def __init__(
        self, center: ArrayLike = (0, 0), zoom: float = 1.0, turns: int = 0, elevation: float = 0
    ) -> None:
        self.center = checks.pair("center", center)
        """The (x, y) in the middle of the picture."""
        self.zoom = zoom
        """From 1/512 to 64."""
        self.turns = turns
        """Quarter turns of the map, clockwise."""
        self.elevation = elevation
        """The height of the point looked at, in tiles."""
        self.fit(Projection.TWO_TO_ONE, (1280, 720))

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "center":
            value = checks.pair("center", value, -1e6, 1e6)
        elif name == "zoom":
            value = checks.number("zoom", value, FURTHEST, CLOSEST)
        elif name == "turns":
            value = checks.integer("turns", value) % 4
        elif name == "elevation":
            value = checks.number("elevation", value, -250, 250)
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"Camera(center={self.center}, zoom={self.zoom}, turns={self.turns})"

    def fit(
        self,
        projection: Projection,
        size: tuple[int, int],
        pixel_ratio: float = 1,
        can_turn: bool = True,
    ) -> None:
        """Say what the camera looks through. Drawing does this."""
        self._projection, self._size, self._pixel_ratio = projection, size, pixel_ratio
        self._can_turn = can_turn

    def view(self) -> View:
        turns = self.turns if self._can_turn else 0
        focus = *self.center, self.elevation
        return View(self._projection, turns, self.zoom * self._pixel_ratio, focus, self._size)

    def to_screen(self, points: ArrayLike, z: ArrayLike = 0) -> Array:
        """The pixel of each (x, y) at height `z`."""
        places = checks.points("points", points)
        heights = checks.each("z", checks.numbers("z", z), places.shape[:-1])
        checks.within("z must be finite", heights, -1e9, 1e9)
        return self.view().project(np.concatenate([places, heights[..., None]], axis=-1))[..., :2]

    def to_world(self, pixels: ArrayLike, z: float = 0) -> Array:
        """The (x, y) under each pixel, on the plane at height `z`. `pick` minds hills."""
        view = self.view()
        feet = checks.points("pixels", pixels) + np.array([0, checks.number("z", z) * view.rise])
        return view.ground_at(feet)

    def ground_direction(self, screen_direction: ArrayLike) -> Array:
        """The (x, y) that goes (right, down) on screen, and is as long."""
        screen = checks.points("screen_direction", screen_direction)
        ground = screen @ self.view().to_ground
        lengths = np.linalg.norm([screen, ground], axis=-1, keepdims=True)
        direction: Array = ground * lengths[0] / np.maximum(lengths[1], 1e-30)
        return direction

    def pan(self, pixels: ArrayLike) -> None:
        """Look further (right, down)."""
        x, y = self.center + checks.pair("pixels", pixels) @ self.view().to_ground
        self.center = x, y

    def zoom_at(self, pixel: ArrayLike, factor: float) -> None:
        """Multiply the zoom, keeping what is under `pixel` there."""
        from_middle = np.subtract(checks.pair("pixel", pixel), np.floor_divide(self._size, 2))
        self.pan(from_middle)
        self.zoom = min(max(self.zoom * checks.number("factor", factor, 0), FURTHEST), CLOSEST)
        self.pan(-from_middle)

    def turn(self, quarters: int = 1) -> None:
        """Turn the map clockwise. One with image layers stays: its art fixes the angle."""
        self.turns += checks.integer("quarters", quarters)

    def follow(self, point: ArrayLike, seconds: float, z: float = 0, lag: float = 0.12) -> None:
        """Ease toward (x, y) at height `z` for `seconds`, the same at any frame rate."""
        seconds, lag = checks.number("seconds", seconds, 0), checks.number("lag", lag, 0)
        left = math.exp(-seconds / lag) if lag else 0.0
        x, y = checks.pair("point", point)
        self.center = x + (self.center[0] - x) * left, y + (self.center[1] - y) * left
        self.elevation = checks.number("z", z) + (self.elevation - z) * left
