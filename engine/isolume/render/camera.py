"""The camera, which says what part of the map is drawn and how large."""

import math
import weakref
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.maps.feature import MAX_FLOORS
from isolume.maps.projection import Projection
from isolume.render.view import View
from isolume.sim.world import World

MIN_ZOOM, MAX_ZOOM = 1 / 512, 64.0
MAX_ELEVATION = 250
"""The limit of `elevation` in tiles, both above and below 0."""
SHAKE_RATES = (67, 101), (79, 53)
"""Radians a second of the two waves along each axis, which never fall into step."""
_view_of = lru_cache(maxsize=4)(View)
"""A game asks for the same view many times in a frame."""


class Camera:
    """An orthographic camera that looks at `center`, a point (x, y) at height `elevation`.

    At zoom 1 a tile is as wide as the map's projection says: 64 pixels by default. Pixels are
    counted from the top left, in the picture that the camera last drew.
    """

    _world: "weakref.ref[World] | None" = None
    _projection: Projection
    _size: tuple[int, int]
    _pixel_ratio: float
    _can_turn: bool
    floor: int | None = None
    _shake = 0.0, 1.0, 1.0
    """The strength of a shake in pixels, its age and its length in seconds."""
    _assigned_elevation = 0.0
    """The `elevation` that goes with an assigned `center`. `center_on` does not change it."""

    def __init__(
        self,
        center: ArrayLike = (0, 0),
        zoom: float = 1.0,
        turns: int = 0,
        elevation: float = 0,
        floor: int | None = None,
    ) -> None:
        self.center = checks.pair("center", center)
        """The (x, y) in the middle of the picture."""
        self.zoom = zoom
        """The magnification, from 1/512 to 64."""
        self.turns = turns
        """Quarter turns of the map, clockwise."""
        self.elevation = elevation
        """The height of the point looked at, in tiles."""
        self.floor = floor
        """The highest floor that is shown, or None for them all."""
        self._fit(Projection.TWO_TO_ONE, (1280, 720))

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "center":
            return self._move(value, self._assigned_elevation)
        if name == "zoom":
            value = checks.number("zoom", value, MIN_ZOOM, MAX_ZOOM)
        elif name == "turns":
            value = checks.integer("turns", value) % 4
        elif name == "floor" and value is not None:
            value = checks.integer("floor", value, 0, MAX_FLOORS - 1)
        elif name == "elevation":
            value = self._assigned_elevation = checks.number(
                "elevation", value, -MAX_ELEVATION, MAX_ELEVATION
            )
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_world": None}  # a weak reference cannot be pickled

    def __repr__(self) -> str:
        return f"Camera(center={self.center}, zoom={self.zoom}, turns={self.turns})"

    def _fit(
        self,
        projection: Projection,
        size: tuple[int, int],
        pixel_ratio: float = 1,
        can_turn: bool = True,
    ) -> None:
        """Set the projection and the picture's size. The renderer calls this when it draws."""
        vars(self).update(
            _projection=projection, _size=size, _pixel_ratio=pixel_ratio, _can_turn=can_turn
        )

    def _set_ground(self, world: World) -> None:
        """Set the world that gives the ground's height. The renderer calls this when it draws."""
        vars(self)["_world"] = weakref.ref(world)

    def _view(self) -> View:
        turns = self.turns if self._can_turn else 0
        focus = *self.center, self.elevation
        view = _view_of(self._projection, turns, self.zoom * self._pixel_ratio, focus, self._size)
        if not (pixels := self._shake_left() * self._pixel_ratio):
            return view
        waves = np.sin(np.multiply(self._shake[1], SHAKE_RATES)).sum(axis=1) / 2
        x, y = self.center + waves * pixels @ view.to_ground
        return View(self._projection, turns, view.scale, (x, y, self.elevation), self._size)

    def shake(self, strength: float = 10, seconds: float = 0.4) -> None:
        """Shake the picture by up to `strength` pixels. Of two shakes, the stronger wins."""
        strength = checks.number("strength", strength, 0, 1000)
        seconds = checks.number("seconds", seconds, 0.001, 3600)
        if strength >= self._shake_left():
            self._shake = strength, 0.0, seconds

    def _shake_left(self) -> float:
        strength, age, seconds = self._shake
        return strength * max(1 - age / seconds, 0) ** 2

    def _advance(self, seconds: float) -> None:
        """Let real time pass for a shake. A game's loop calls this in each frame."""
        if self._shake_left():
            self._shake = self._shake[0], self._shake[1] + seconds, self._shake[2]

    def to_screen(self, points: ArrayLike, z: ArrayLike = 0) -> Array:
        """Return the pixel (right, down) that shows each (x, y) at height `z`."""
        places = checks.points("points", points)
        heights = checks.each("z", checks.numbers("z", z), places.shape[:-1])
        checks.within("z must be finite", heights, -1e9, 1e9)
        return self._view().project(np.concatenate([places, heights[..., None]], axis=-1))[..., :2]

    def to_world(self, pixels: ArrayLike, z: float = 0) -> Array:
        """Return the (x, y) under each pixel, on the level plane at height `z`.

        This ignores hills. `Renderer.pick` takes them into account.
        """
        view = self._view()
        feet = checks.points("pixels", pixels) + np.array([0, checks.number("z", z) * view.rise])
        return view.ground_at(feet)

    def ground_direction(self, screen_direction: ArrayLike) -> Array:
        """Return the (x, y) direction that points (right, down) on screen, with the same length."""
        screen = checks.points("screen_direction", screen_direction)
        ground = screen @ self._view().to_ground
        lengths = np.linalg.norm([screen, ground], axis=-1, keepdims=True)
        direction: Array = ground * lengths[0] / np.maximum(lengths[1], 1e-30)
        return direction

    def pan(self, pixels: ArrayLike) -> None:
        """Move the camera by (right, down) pixels."""
        x, y = self.center + checks.pair("pixels", pixels) @ self._view().to_ground
        self._move((x, y), self.elevation)

    def zoom_at(self, pixel: ArrayLike, factor: float) -> None:
        """Multiply the zoom by `factor`, keeping the point under `pixel` in place."""
        from_middle = np.subtract(checks.pair("pixel", pixel), np.floor_divide(self._size, 2))
        self.pan(from_middle)
        self.zoom = min(max(self.zoom * checks.number("factor", factor, 0), MIN_ZOOM), MAX_ZOOM)
        self.pan(-from_middle)

    def turn(self, quarters: int = 1) -> None:
        """Turn the map clockwise, unless it has image layers, whose art has only one angle."""
        self.turns += checks.integer("quarters", quarters)

    def center_on(self, point: ArrayLike, z: float | None = None) -> None:
        """Put (x, y) at height `z` in the middle of the picture.

        By default `z` is the height of the ground there, in the world that the camera shows.
        """
        place = checks.pair("point", point)
        self._move(place, self._ground_height(place) if z is None else checks.number("z", z))

    def follow(
        self, point: ArrayLike, seconds: float, z: float | None = None, lag: float = 0.12
    ) -> None:
        """Ease toward (x, y) at height `z` for `seconds`, the same at any frame rate.

        By default `z` is the height of the ground there, in the world that the camera shows.
        """
        seconds, lag = checks.number("seconds", seconds, 0), checks.number("lag", lag, 0)
        left = math.exp(-seconds / lag) if lag else 0.0
        x, y = checks.pair("point", point)
        height = self._ground_height((x, y)) if z is None else checks.number("z", z)
        center = x + (self.center[0] - x) * left, y + (self.center[1] - y) * left
        self._move(center, height + (self.elevation - height) * left)
        if z is not None:
            self._assigned_elevation = self.elevation

    @property
    def _focus(self) -> tuple[float, ...]:
        """The (x, y, z) in the middle of the picture."""
        return *self.center, self.elevation

    @_focus.setter
    def _focus(self, point: tuple[float, ...]) -> None:
        self._move(point[:2], point[2])

    def _ground_height(self, point: checks.Pair) -> float:
        """Return the ground's height. Over hidden ground it stays level, and tells nothing."""
        if (world := self._world() if self._world else None) is None:
            return 0.0
        height = float(world._memory.heights(world.eyes, np.array([point]))[0])
        return (
            self.elevation
            if math.isnan(height)
            else min(max(height, -MAX_ELEVATION), MAX_ELEVATION)
        )

    def _move(self, center: ArrayLike, elevation: float) -> None:
        vars(self).update(
            center=checks.pair("center", center, -1e6, 1e6),
            elevation=checks.number("elevation", elevation, -MAX_ELEVATION, MAX_ELEVATION),
        )
