"""What a game can ask of its window. app/desktop.py carries it out on a real one."""

import os
from typing import Any

import numpy as np
from PIL import Image

from isolume.art import builtin
from isolume.art.artwork import Artwork
from isolume.art.images import read_pixels
from isolume.core import checks
from isolume.core.checks import Pair
from isolume.render.canvas.icon import Icon
from isolume.render.canvas.images import ImageSource
from isolume.render.renderer import Renderer

LARGEST_WINDOW, LARGEST_CURSOR, LARGEST_ICON = 16_000, 256, 1024
CURSOR_SHAPES = dict.fromkeys(["arrow", "hand", "text", "crosshair"])

Size = tuple[int, int]


class Window:
    """The game's window. Assign its attributes at any time. A `Playtest` has a hidden one."""

    size: Size
    """Its width and height in points when it is not fullscreen. The player can change it too."""
    fullscreen = False
    """Whether it fills its monitor, at the desktop's own resolution."""
    monitor = 0
    """The index in `monitors` of the one that it is on."""
    vsync = True
    """Whether frames wait for the monitor."""
    resolution: Size | None = None
    """A fixed size for the picture, which is then enlarged by a whole number, for pixel art."""
    icon: ImageSource | None = None
    """Its picture in the title bar and the task bar. With None it has the system's."""
    cursor: ImageSource | None = "arrow"
    """One of "arrow", "hand", "text" and "crosshair", or a picture. None hides the pointer."""
    cursor_hotspot: Pair = (0, 0)
    """The pixel of the cursor's picture that points."""
    confine_cursor = False
    """Whether the pointer is kept within the window while that has the focus."""

    def __init__(self, size: Size) -> None:
        vars(self)["size"] = size
        self._fitted: tuple[Size, float] = size, 1.0
        """The size and the pixel ratio that the renderer was last given."""
        self._pictures: dict[str, Image.Image | None] = {"icon": None, "cursor": None}

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            return super().__setattr__(name, value)
        checks.choice("setting of a window", name, _SETTINGS)
        if name in self._pictures:
            if _is_same_picture(value, getattr(self, name)):
                return
            self._pictures[name] = _picture(name, value)
        elif (value := self._checked(name, value)) == getattr(self, name):
            return
        super().__setattr__(name, value)
        self._apply(name)

    @property
    def monitors(self) -> list[str]:
        """The name of each monitor. The primary one is first."""
        return ["Offscreen"]

    @property
    def monitor_size(self) -> Size:
        """The width and height of its monitor, in points."""
        return 1920, 1080

    def _checked(self, name: str, value: Any) -> Any:
        if name == "size" or (name == "resolution" and value is not None):
            return checks.size(name, value, LARGEST_WINDOW)
        if name == "monitor":
            return checks.integer(name, value, 0, len(self.monitors) - 1)
        if name == "cursor_hotspot":
            return checks.pair(name, value, 0, LARGEST_CURSOR)
        return None if name == "resolution" else checks.boolean(name, value)

    def _apply(self, name: str) -> None:
        """Carry out a change of one attribute. With no real window there is nothing to do."""

    def _surface(self) -> tuple[Size, float]:
        """Return its size in pixels, and the pixels in one point."""
        return self.size, 1.0

    def _fit(self, renderer: Renderer) -> None:
        """Make the renderer follow the window. A `pixel_ratio` that the game has assigned stays."""
        size, ratio = (self.resolution, 1.0) if self.resolution else self._surface()
        if 0 in size:  # it is minimised
            return
        (last_size, last_ratio), self._fitted = self._fitted, (size, ratio)
        if size not in (last_size, renderer.size):
            renderer.resize(size)
        if renderer.pixel_ratio == last_ratio:
            renderer.pixel_ratio = ratio


_SETTINGS = dict.fromkeys(
    "size fullscreen monitor vsync resolution icon cursor cursor_hotspot confine_cursor".split()
)


def placement(picture: Size, window: Size) -> tuple[int, int, int, int]:
    """Return the box of a window's pixels that shows a picture of a fixed size.

    It is enlarged by the greatest whole number that fits, or else shrunk to fit.
    """
    zoom = min(window[0] / picture[0], window[1] / picture[1])
    width, height = (max(round(side * (int(zoom) or zoom)), 1) for side in picture)
    return (window[0] - width) // 2, (window[1] - height) // 2, width, height


def _is_same_picture(new: Any, old: Any) -> bool:
    """Return whether nothing has changed, so that a game can assign the cursor in every frame."""
    if isinstance(new, str | os.PathLike | Icon):
        return type(new) is type(old) and bool(new == old)
    return new is old


def _picture(name: str, source: ImageSource | None) -> Image.Image | None:
    if source is None:
        return None
    if isinstance(source, str) and builtin.is_name(source) and name == "cursor":
        checks.choice("cursor", source, CURSOR_SHAPES | dict.fromkeys(builtin.names("sprites")))
        if source in CURSOR_SHAPES:
            return None
    if isinstance(source, Artwork) or (isinstance(source, str) and builtin.is_name(source)):
        source = Icon(source)
    if isinstance(source, Icon):
        pixels = np.ascontiguousarray(source._icon_frame().pixels())
        image = Image.frombytes("RGBa", pixels.shape[1::-1], pixels.tobytes()).convert("RGBA")
    else:
        image = Image.fromarray(read_pixels(source))
    largest = LARGEST_CURSOR if name == "cursor" else LARGEST_ICON
    checks.size(f"the width and height of the {name}", image.size, largest)
    return image
