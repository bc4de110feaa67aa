"""Playing a game from a script: offscreen, on a fixed clock, through the player's own input."""

import re
from collections.abc import Hashable, Iterable
from contextlib import ExitStack
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from isolume.app.loop import LONGEST_FRAME, Loop, Playable, as_game
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.errors import Error
from isolume.formats.user_folder import sandbox
from isolume.render.quality import Quality
from isolume.render.renderer import Renderer
from isolume.ui.boxes import point_in
from isolume.ui.controls import KEYS, MODIFIERS, MOUSE_BUTTONS, checked_binding
from isolume.ui.identity import is_named, name_of

_KEY_OF = {key: key for key in KEYS if len(key) == 1} | {" ": "space"}


class Playtest:
    """Plays a game from a script, with no window. Controls are named as for `Input.bind`.

    The quality is fixed, so pictures match anywhere. Until the playtest is closed, saved games and
    all other files from `user_file` are in a temporary folder, and not among the player's own.
    """

    def __init__(
        self,
        game: Playable,
        size: tuple[int, int] = (640, 360),
        *,
        fps: float = 30,
        quality: str | Quality = "medium",
    ) -> None:
        self._frame = 1 / checks.number("fps", fps, 1 / LONGEST_FRAME, 10_000)
        with ExitStack() as resources:  # which are freed at once if the game fails to start
            resources.enter_context(sandbox())
            game = as_game(game)
            renderer = Renderer(size, shaders=game.shaders, quality=quality)
            resources.callback(renderer.close)
            self._loop = Loop(game, renderer, now=lambda: 0.0)
            resources.callback(self._loop.close)
            self._loop.step(0)
            self._resources = resources.pop_all()
        self.game = game
        """The game that is being played."""
        self.renderer = renderer
        """The offscreen renderer that draws it."""

    def run(self, seconds: float, *, draw: bool = True) -> None:
        """Let time pass. With `draw`, the first and last frames are drawn, so the HUD works."""
        frames = max(round(checks.number("seconds", seconds, 0) / self._frame), 1)
        draw = checks.truth("draw", draw)
        for frame in range(frames):
            if self.game.running:
                self._loop.step(seconds / frames, shown=draw and frame in (0, frames - 1))

    def hold(self, *controls: str) -> None:
        """Put controls or chords down, until `release`. No time passes."""
        for control in _parts(controls):
            self.game.input.feed(control, 1)

    def release(self, *controls: str) -> None:
        """Let controls go. No time passes."""
        for control in _parts(controls):
            self.game.input.feed(control, 0)

    def press(self, *controls: str) -> None:
        """Hold controls down for one frame, and release them for another."""
        for change in self.hold, self.release:
            change(*controls)
            self.run(self._frame)
        if self.game.running and self.game.hud.focused and set(controls) & set(MOUSE_BUTTONS):
            self._loop.step(0)  # a menu that the click has closed must not take the next press

    def type(self, text: str) -> None:
        """Type text as on a keyboard, keys and all. A line end is Enter, and a tab is Tab."""
        for piece in filter(None, re.split("([\n\t])", checks.instance("text", text, str))):
            if piece in "\n\t":
                self.press("enter" if piece == "\n" else "tab")
                continue
            for character in piece:
                keys = [_KEY_OF[character.lower()]] if character.lower() in _KEY_OF else []
                self.hold(*keys)
                self.game.input.feed_text(character)
                self.release(*keys)
            self.run(self._frame)

    def scroll(self, notches: float) -> None:
        """Turn the wheel, and let a frame pass. Away from the player is positive."""
        self.game.input.scroll += checks.number("notches", notches)
        self.run(self._frame)

    def point(self, pixel: ArrayLike) -> None:
        """Move the cursor to a pixel."""
        self.game.input.feed_cursor(checks.pair("pixel", pixel))

    def click(self, pixel: ArrayLike, button: str = "mouse_left") -> None:
        """Point at a pixel, and press a button."""
        self.point(pixel)
        self.press(button)

    def drag(self, start: ArrayLike, end: ArrayLike, button: str = "mouse_left") -> None:
        """Hold a button from one pixel to another."""
        self.point(start)
        self.hold(button)
        self.run(self._frame)
        self.click(end, button)

    def widget(self, name: Hashable, part: int | None = None) -> tuple[float, float]:
        """Return the pixel in the middle of a widget that is shown, by its `key`, name or text.

        `part` is the index of one of its slots, rows or tabs.
        """
        focus, ratio = self.game.hud._ui.focus, self.renderer.canvas.pixel_ratio
        name = checks.hashable("a widget's name", name)
        part = None if part is None else checks.integer("part", part)
        self._loop.step(0)
        if (
            key := next((key for key in reversed(focus.shown) if is_named(key, name)), None)
        ) is None:
            names = (name_of(key) for key in focus.shown)
            shown = ", ".join(repr(each) for each in names if each and isinstance(each, str | int))
            raise Error(f"no widget called {name!r} is shown; there are: {shown or 'none'}")
        box = focus.shown[key].box if part is None else focus.memory_of(key).part(part)
        if box is None:
            raise Error(f"part {part!r} of the widget {name!r} is not in view")
        x, y = point_in(box)
        return x * ratio, y * ratio

    def pixel_of(self, place: ArrayLike, above: float = 0, *, floor: ArrayLike = 0) -> Array:
        """Return the pixel that shows an (x, y) of the world, `above` tiles over a floor."""
        height = self.game.world.map.height_at(place, floor=floor)
        return self.game.camera.to_screen(
            place, height + checks.each("above", checks.numbers("above", above), np.shape(height))
        )

    def picture(self) -> Array:
        """Draw the game as it is now, and return it as uint8 (height, width, 4)."""
        self._loop.step(0)
        return self.renderer.read()

    def close(self) -> None:
        """Free the renderer, and stop using the temporary folder for the player's files."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _parts(bindings: Iterable[str]) -> list[str]:
    """Return the controls to press for some controls and chords, with the left of each modifier."""
    names = (name for binding in bindings for name in checked_binding(binding).split("+"))
    return [MODIFIERS.get(name, (name,))[0] for name in names]
