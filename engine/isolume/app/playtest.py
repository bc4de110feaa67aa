"""Playing a game from a script: offscreen, on a fixed clock, through the player's own input."""

from contextlib import ExitStack
from typing import Self

from numpy.typing import ArrayLike

from isolume.app.loop import LONGEST_FRAME, Loop, Playable, as_game
from isolume.core import checks
from isolume.core.arrays import Array
from isolume.formats.user_folder import sandbox
from isolume.render.quality import Quality
from isolume.render.renderer import Renderer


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
            self._loop.step(0)
            self._resources = resources.pop_all()
        self.game = game
        """The game that is being played."""
        self.renderer = renderer
        """The offscreen renderer that draws it."""

    def run(self, seconds: float, *, draw: bool = True) -> None:
        """Let time pass. With `draw`, the first and last frames are drawn, so the HUD works."""
        frames = max(round(checks.number("seconds", seconds, 0) / self._frame), 1)
        for frame in range(frames):
            if self.game.running:
                self._loop.step(seconds / frames, shown=draw and frame in (0, frames - 1))

    def hold(self, *controls: str) -> None:
        """Put controls down, until `release`. No time passes."""
        for control in controls:
            self.game.input.feed(control, 1)

    def release(self, *controls: str) -> None:
        """Let controls go. No time passes."""
        for control in controls:
            self.game.input.feed(control, 0)

    def press(self, *controls: str) -> None:
        """Hold controls down for one frame, and release them for another."""
        for change in self.hold, self.release:
            change(*controls)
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

    def pixel_of(self, place: ArrayLike, above: float = 0) -> Array:
        """Return the pixel that shows an (x, y) of the world, `above` tiles over the ground."""
        return self.game.camera.to_screen(place, self.game.world.map.height_at(place) + above)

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
