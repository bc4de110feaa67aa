"""The window during a start, which answers events and shows a bar while kernels compile."""

import _thread
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from types import FrameType
from typing import Self

from isolume.app.desktop import DesktopWindow
from isolume.app.window import LARGEST_WINDOW
from isolume.core import checks
from isolume.core.garbage import promote_all, rare_collections
from isolume.core.kernels import KERNELS
from isolume.render.gpu.context import keeping_current
from isolume.render.renderer import Renderer
from isolume.render.warm_up import compile_usual_kernels
from isolume.sim.compiling import compile_usual_stages, compiling
from isolume.ui.theme import usual_fonts
from isolume.ui.translation import translate

PANEL, BAR_WIDTH = (640, 96), 320
BACKGROUND = 0.07, 0.05, 0.04, 1.0
DRAW_EVERY = 0.4
"""In seconds. Without a GPU, drawing takes processor time from the compiler."""
ANSWER_EVERY = 0.1
SPARE_SIGNAL = getattr(signal, "SIGURG", None) or signal.Signals["SIGBREAK"]
"""One that programs have no use for. Windows has only the second."""


class Splash:
    """Owns a game's window, and opens it early if a kernel has to be compiled in its block.

    Until `end`, the window answers events whatever the game is doing, and closing it ends the
    program.
    """

    def __init__(self, size: tuple[int, int], vsync: bool = True, title: str = "Isolume") -> None:
        self._options = title, checks.size("size", size, LARGEST_WINDOW), vsync
        self._exits, self._start = ExitStack(), ExitStack()
        self._is_over, self._drawn = False, 0.0

    def __enter__(self) -> Self:
        self._exits.enter_context(
            compiling(self._wait, compile_usual_kernels, compile_usual_stages)
        )
        self._start.enter_context(rare_collections())
        self._start.callback(promote_all)
        self._start.enter_context(_interrupted(ANSWER_EVERY, self._on_interrupt))
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()
        self._exits.close()

    def end(self) -> None:
        """Give the window over to the game. A later wait for a kernel leaves its picture there."""
        self._is_over = True
        self._start.close()

    @cached_property
    def window(self) -> DesktopWindow:
        """The window, which is opened on first use."""
        with ThreadPoolExecutor(1) as thread:  # which is awaited, as FreeType is for one at a time
            thread.submit(_prepare_ahead)
            window = DesktopWindow(*self._options)
        self._exits.callback(window._close)
        return window

    @cached_property
    def _renderer(self) -> Renderer:
        """A renderer with a context of its own, as the game's may be in the middle of a frame."""
        return self._start.enter_context(Renderer(PANEL))

    def _on_interrupt(self, frame: FrameType | None) -> None:
        callers = {each.f_globals.get("__name__") for each, _ in traceback.walk_stack(frame)}
        # GLFW forbids polling from its callbacks, and the window may be half way through a change.
        if "window" in vars(self) and not callers & {"glfw", DesktopWindow.__module__}:
            self._answer_events()

    def _answer_events(self) -> None:
        self.window._answer()
        if not self._is_over and self.window._take_close_request():
            raise SystemExit

    def _wait(self, share: float) -> None:
        with keeping_current():
            self._answer_events()
            is_due = time.perf_counter() - self._drawn > DRAW_EVERY
            if is_due and not (self._is_over or self.window._hidden):
                self._draw(share)
                self._drawn = time.perf_counter()

    def _draw(self, share: float) -> None:
        renderer, ratio = self._renderer, self.window._surface()[1]
        renderer.pixel_ratio = ratio
        renderer.resize((round(PANEL[0] * ratio), round(PANEL[1] * ratio)))
        canvas, (x, y) = renderer.canvas, (side / 2 for side in PANEL)
        renderer.framebuffer.clear(color=BACKGROUND)
        words = translate("Compiling the engine. This happens only once.")
        canvas.text(words, (x, y - 16), anchor="bottom", size=18)
        lengths = BAR_WIDTH, max(BAR_WIDTH * share, 8)
        bars = [(x - BAR_WIDTH / 2, y, length, 8) for length in lengths]
        canvas.rect(bars, [(0.25, 0.18, 0.12), (1, 0.8, 0.4)], radius=4)
        self.window._show_panel(renderer.size, renderer.framebuffer.read(components=4), BACKGROUND)


def _prepare_ahead() -> None:
    """Do some of the first frame's work in Python, which is idle while the window opens."""
    usual_fonts()
    for each in KERNELS:
        _ = each.stem


@contextmanager
def _interrupted(seconds: float, handler: Callable[[FrameType | None], None]) -> Iterator[None]:
    """Interrupt the block at this interval, between two of Python's steps, to call `handler`.

    Only the main thread may serve a window, and a signal's handler is the way to run code there.
    The signal is only simulated, so it interrupts no call of the system.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt() -> None:
        while not is_over.wait(seconds):
            _thread.interrupt_main(SPARE_SIGNAL)

    is_over, usual = threading.Event(), signal.signal(SPARE_SIGNAL, lambda _, at: handler(at))
    (thread := threading.Thread(target=interrupt, daemon=True)).start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
        signal.signal(SPARE_SIGNAL, usual or signal.SIG_DFL)
