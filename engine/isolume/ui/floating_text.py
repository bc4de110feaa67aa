"""Numbers and words that rise from places in the world, and fade."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.render.canvas.quads import Color
from isolume.render.renderer import Renderer
from isolume.ui.colors import faded
from isolume.ui.skin import Skin

MAX_TEXTS = 200
"""More than this could not be read, so the oldest are dropped."""
HEAD, RISE = 1.3, 44
"""Tiles above the floor at which a text starts, and the points by which it then rises."""


class _Text(NamedTuple):
    """One text, with its (x, y, z) and the time at which it began."""

    text: str
    point: Array
    color: Color
    born: float
    seconds: float


class FloatingTexts:
    """The texts that are showing. They stay over their places as the camera moves."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self._now = renderer, 0.0
        self.showing = deque[_Text](maxlen=MAX_TEXTS)
        self._map: object = None
        """The id of the map that they are on."""

    def add(
        self, texts: Any, at: ArrayLike, floor: ArrayLike, color: Color, seconds: float
    ) -> None:
        """Start a text at each place that is in view and in sight in the last picture."""
        if self._renderer._last is None:
            return
        (world, frame), size = self._renderer._last, self._renderer.size
        floors = world.map._bounds.floors("floor", floor)
        points = world.map._points_in_3d("at", at, floors, HEAD)
        floors, given = checks.each("floor", floors, (len(points),)), checks.array("text", texts)
        if given.dtype.kind != "U":
            checks.within(
                "a floating number must be finite", checks.numbers("text", given), -1e300, 1e300
            )
        given = checks.each("text", given, (len(points),))
        pixels = frame.view.project(points)[:, :2]
        rows = np.flatnonzero(((pixels >= 0) & (pixels < size)).all(axis=1))
        if world.eyes is not None:
            rows = rows[world.sees(world.eyes, points[rows, :2], floor=floors[rows])]
        self._keep_to(world.map)
        for row in rows[-MAX_TEXTS:].tolist():
            text = given[row] if given.dtype.kind == "U" else f"{round(float(given[row]), 1):.12g}"
            self.showing.append(_Text(str(text), points[row], color, self._now, seconds))

    def _keep_to(self, map: object) -> None:
        if self._map != id(map):
            self._map = id(map)
            self.showing.clear()

    def age(self, seconds: float) -> None:
        """Let the time of a frame pass that is not drawn."""
        self._now += seconds

    def draw(self, skin: Skin, seconds: float) -> None:
        """Draw them, and age them."""
        if self._renderer._last is None:
            return
        (world, frame), canvas = self._renderer._last, skin.canvas
        self._keep_to(world.map)
        alive = [each for each in self.showing if self._now - each.born < each.seconds]
        self.showing, self._now = deque(alive, MAX_TEXTS), self._now + seconds
        points = np.reshape([each.point for each in alive], (-1, 3))
        for each, (x, y, _) in zip(
            alive, frame.view.project(points) / canvas.pixel_ratio, strict=True
        ):
            left = 1 - (self._now - seconds - each.born) / each.seconds
            opacity = min(left * 3, 1)
            canvas.text(
                each.text,
                (x, y - RISE * (1 - left**3)),
                faded(each.color, opacity),
                anchor="center",
                size=skin.caption["size"] * 1.15,
                outline=1.5,
                outline_color=(0, 0, 0, opacity),
            )
