"""Playing a game in a window."""

import itertools
import time
from pathlib import Path

from isolume.app.desktop import DesktopWindow
from isolume.app.game import Game
from isolume.app.loop import Loop, Playable, as_game
from isolume.app.splash import Splash
from isolume.app.window import LARGEST_WINDOW
from isolume.audio.audio import Audio
from isolume.core import checks
from isolume.core.errors import Error, report
from isolume.formats.watch import Watcher
from isolume.render.quality import Quality
from isolume.render.renderer import Renderer
from isolume.render.warm_up import warm_up_shaders
from isolume.sim.compiling import compiling, warm_up

WATCH_EVERY = 0.1
HIDDEN_POLL_SECONDS = 0.1


def run(
    game: Playable,
    *,
    size: tuple[int, int] = (1280, 720),
    fullscreen: bool = False,
    fps: float | None = None,
    vsync: bool = True,
    watch: bool = False,
    quality: str | Quality | None = None,
) -> None:
    """Play a world, or a `Game` or its class, until the window closes.

    `fps` caps the frame rate. With `watch`, shaders, and a Tiled map with its tilesets and images,
    are loaded again whenever they are saved. `quality` is as for `Renderer.quality`.
    """
    playing = as_game(game)
    period = 0.0 if fps is None else 1 / checks.number("fps", fps, 2, 10_000)
    window = DesktopWindow(playing.title, checks.size("size", size, LARGEST_WINDOW), vsync)
    audio = Audio()
    try:
        window.fullscreen = fullscreen
        context = window._ctx, window._make_current
        with Renderer(
            window._surface()[0], shaders=playing.shaders, quality=quality, context=context
        ) as renderer:
            with compiling(Splash(window).show, draws=True):
                loop = Loop(playing, renderer, audio=audio, window=window)
                warm_up()
                warm_up_shaders(renderer, playing.world)
            _play(loop, window, period, watch)
            loop.save_settings()
    finally:
        audio.close()
        window._close()


def _play(loop: Loop, window: DesktopWindow, period: float, watch: bool) -> None:
    game, renderer, input = loop.game, loop.game.renderer, loop.game.input
    window._listen(input)
    watcher = Watcher()
    loop.step(0)  # loads the art, which should not count as time played
    last = due = watched = time.perf_counter()
    while game.running:
        window._poll(input, HIDDEN_POLL_SECONDS if window._hidden else 0)
        if window._take_close_request() and game.may_quit():
            break
        if input.pressed("fullscreen"):
            window.fullscreen = not window.fullscreen
            if "fullscreen" in game._player_settings:
                game._player_settings["fullscreen"] = window.fullscreen
        wants_screenshot, shown, now = (
            input.pressed("screenshot"),
            not window._hidden,
            time.perf_counter(),
        )
        if watch and now - watched > WATCH_EVERY:
            watched = now
            renderer.reload_shaders()
            game.world = watcher.latest(game.world)
        loop.step(now - last, shown)
        last = now
        if shown:
            if wants_screenshot:
                _screenshot(game)
            window._show(renderer.framebuffer)
        due = max(due + period, now)
        time.sleep(max(due - time.perf_counter(), 0))


def _screenshot(game: Game) -> None:
    names = (Path(f"screenshot-{number:03}.png") for number in itertools.count(1))
    path = next(name for name in names if not name.exists())
    try:
        game.renderer.save(path)
    except Error as error:  # a read-only folder is no reason to end the game
        report(error)
    else:
        print(f"saved {path.resolve()}", flush=True)
