"""What the window shows while the engine is compiled."""

from functools import cached_property

from isolume.app.desktop import DesktopWindow
from isolume.render.renderer import Renderer
from isolume.ui.input import Input
from isolume.ui.translation import translate

WIDTH = 320


class Splash:
    """A progress bar, shown on the first run while the kernels compile."""

    def __init__(self, window: DesktopWindow) -> None:
        self._window = window

    @cached_property
    def _renderer(self) -> Renderer:
        """A renderer of its own, since the game's may be in the middle of a frame."""
        return Renderer(context=(self._window._ctx, self._window._make_current))

    def show(self, share: float) -> None:
        """Draw the bar at a share from 0 to 1. If the window has been closed, exit the program."""
        window, renderer = self._window, self._renderer
        window._poll(Input())
        if window._take_close_request():
            raise SystemExit
        if window._hidden:
            return
        size, renderer.pixel_ratio = window._surface()
        renderer.resize(size)
        canvas, (x, y) = renderer.canvas, (side / 2 for side in renderer.canvas.size)
        renderer.framebuffer.clear(0.07, 0.05, 0.04, 1)
        words = translate("Compiling the engine. This happens only once.")
        canvas.text(words, (x, y - 16), anchor="bottom", size=18)
        bars = [(x - WIDTH / 2, y, length, 8) for length in (WIDTH, max(WIDTH * share, 8))]
        canvas.rect(bars, [(0.25, 0.18, 0.12), (1, 0.8, 0.4)], radius=4)
        window._show(renderer.framebuffer)
