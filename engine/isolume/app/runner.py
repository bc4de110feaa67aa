"""Playing a game in a window."""

import itertools
import time
from contextlib import closing
from pathlib import Path

from isolume.app.desktop import DesktopWindow
from isolume.app.game import Game
from isolume.app.loop import Loop, Playable, as_game
from isolume.app.splash import Splash
from isolume.audio.audio import Audio
from isolume.core import checks
from isolume.core.errors import Error, report
from isolume.render.precompiling import first_frame_jobs, link_gradually
from isolume.render.quality import Quality
from isolume.render.renderer import Renderer
from isolume.sim.compiling import load_gradually, warming_up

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

    `fps` caps the frame rate. With `watch`, shaders, models, and a Tiled map with its images,
    are loaded again whenever they are saved. `quality` is as for `Renderer.quality`.
    """
    playing, watch = as_game(game), checks.truth("watch", watch)
    title = checks.plain("title", checks.instance("title", playing.title, str))
    with Splash(size, checks.truth("vsync", vsync), title) as splash:
        run_in(splash, playing, fullscreen, fps, watch, quality)


def run_in(
    splash: Splash,
    game: Game,
    fullscreen: bool,
    fps: float | None,
    watch: bool,
    quality: str | Quality | None,
) -> None:
    """Do the work of `run`, in a window that may have opened while the game was being made."""
    period = 0.0 if fps is None else 1 / checks.number("fps", fps, 2, 10_000)
    window = splash.window
    window._set_title(game.title)
    window.fullscreen = fullscreen
    size, context = window._surface()[0], (window._ctx, window._make_current)
    with (
        closing(Audio()) as audio,
        Renderer(size, shaders=game.shaders, quality=quality, context=context) as renderer,
    ):
        loop = Loop(game, renderer, audio=audio, window=window)
        with warming_up(game.world, first_frame_jobs(renderer, game.world)):
            loop.step(0)  # loads the art, which should not count as time played
        splash.end()
        window._listen(game.input)
        if not window._hidden:
            window._show(renderer.framebuffer)
        _play(loop, window, period, watch)
        loop.close()


def _play(loop: Loop, window: DesktopWindow, period: float, watch: bool) -> None:
    game, renderer, input = loop.game, loop.game.renderer, loop.game.input
    loading = itertools.zip_longest(load_gradually(), link_gradually(renderer, game.world))
    if watch:
        from isolume.formats.watch import Watcher

        watcher = Watcher()
    last = due = watched = time.perf_counter()
    while game.running:
        window._poll(input, HIDDEN_POLL_SECONDS if window._hidden else 0)
        if window._take_close_request() and game.may_quit():
            break
        if input.pressed("fullscreen"):
            window.fullscreen = not window.fullscreen
            if "fullscreen" in game._player_settings:
                game._player_settings["fullscreen"] = window.fullscreen
        wants_screenshot = input.pressed("screenshot")
        shown, now = not window._hidden, time.perf_counter()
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
        next(loading, None)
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
