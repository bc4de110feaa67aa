"""The window during a start, which answers events and shows a bar while kernels compile."""

import time
from contextlib import ExitStack
from functools import cached_property
from typing import Self

from isolume.app.desktop import DesktopWindow
from isolume.app.window import LARGEST_WINDOW
from isolume.core import checks
from isolume.render.renderer import Renderer
from isolume.sim.compiling import compiling
from isolume.ui.translation import translate

WIDTH = 320
DRAW_EVERY = 0.4
"""In seconds. Without a GPU, drawing takes processor time from the compiler."""


class Splash:
    """Owns a game's window, and opens it early if a kernel has to be compiled in its block."""

    def __init__(self, size: tuple[int, int], vsync: bool = True, title: str = "Isolume") -> None:
        self._options = title, checks.size("size", size, LARGEST_WINDOW), vsync
        self.is_over = False
        """Once it is set, a wait for a kernel leaves the game's picture in the window."""
        self._exits, self._drawn = ExitStack(), 0.0

    def __enter__(self) -> Self:
        self._exits.enter_context(compiling(self._wait))
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()

    @cached_property
    def window(self) -> DesktopWindow:
        """The window, which is opened on first use."""
        window = DesktopWindow(*self._options)
        self._exits.callback(window._close)
        return window

    @cached_property
    def _renderer(self) -> Renderer:
        """A renderer of its own, since the game's may be in the middle of a frame."""
        return Renderer(context=(self.window._ctx, self.window._make_current))

    def answer_events(self) -> None:
        """Keep the window alive. Closing it during the start ends the program."""
        self.window._answer()
        if not self.is_over and self.window._take_close_request():
            raise SystemExit

    def _wait(self, share: float) -> None:
        self.answer_events()
        is_due = time.perf_counter() - self._drawn > DRAW_EVERY
        if is_due and not (self.is_over or self.window._hidden):
            self._draw(share)
            self._drawn = time.perf_counter()

    def _draw(self, share: float) -> None:
        window, renderer = self.window, self._renderer
        size, renderer.pixel_ratio = window._surface()
        if size != renderer.size:
            renderer.resize(size)
        canvas, (x, y) = renderer.canvas, (side / 2 for side in renderer.canvas.size)
        renderer.framebuffer.clear(0.07, 0.05, 0.04, 1)
        words = translate("Compiling the engine. This happens only once.")
        canvas.text(words, (x, y - 16), anchor="bottom", size=18)
        bars = [(x - WIDTH / 2, y, length, 8) for length in (WIDTH, max(WIDTH * share, 8))]
        canvas.rect(bars, [(0.25, 0.18, 0.12), (1, 0.8, 0.4)], radius=4)
        window._show(renderer.framebuffer)
