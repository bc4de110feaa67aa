"""One frame of a game: input, the ticks that are due, then a picture. It needs no window."""

import time
from collections.abc import Callable
from contextlib import suppress

from isolume.app.debug import Debug
from isolume.app.game import Game
from isolume.app.options import OptionsScreen
from isolume.app.settings import FILE_NAME, Settings, Target
from isolume.app.window import Window
from isolume.audio.audio import Audio
from isolume.core import checks
from isolume.core.errors import Error, report
from isolume.formats.user_folder import user_path
from isolume.render.camera import Camera
from isolume.render.renderer import Renderer
from isolume.sim.events import Event
from isolume.sim.start import starting_floor, starting_place
from isolume.sim.world import World
from isolume.ui.hud import Hud
from isolume.ui.input import Input
from isolume.ui.translation import use_language

LONGEST_FRAME = 0.5
"""In seconds. After a longer stall the game goes on from where it was, and does not catch up."""
TICK_BUDGET = 0.25
"""Real seconds that one frame may spend on ticks, so that slow ticks cannot pile up."""

Playable = World | Game | type[Game]


def as_game(playable: Playable) -> Game:
    """Return a `Game` for a world, a game or a game's class."""
    if isinstance(playable, World):
        return Game(playable)
    game = playable() if isinstance(playable, type) else playable
    if not isinstance(game, Game):
        raise Error(f"only a World or a Game can be run, got {type(game).__name__}")
    return game


class Loop:
    """Sets a game up, and calls its hooks for one frame at a time."""

    def __init__(
        self,
        game: Game,
        renderer: Renderer,
        now: Callable[[], float] = time.perf_counter,
        audio: Audio | None = None,
        window: Window | None = None,
    ) -> None:
        """Give the game its services and call its `setup`. With no `audio`, it is silent."""
        self.game, self._now = game, now
        self.debug, self._undrawn = Debug(), 0.0
        untouched = Camera((-1, -1))
        game.renderer, game.input = renderer, Input()
        game.audio = audio or Audio(device=False)
        game.hud = Hud(renderer, game.input, game.audio)
        game.camera = getattr(game, "camera", untouched)
        game.audio.world = getattr(game, "world", None)
        for name in "window", "settings", "_options_screen":  # forget those of an earlier run
            if isinstance(vars(game).get(name), Window | Settings | OptionsScreen):
                delattr(game, name)
        game._game_window = window or Window(renderer.size)
        game._player_settings = _settings_of(game)
        game._game_window._fit(renderer)
        use_language(None, game.locales)
        game._player_settings._apply("language")
        game.setup()
        game._player_settings._apply()  # the player's choices come before the game's
        game._game_window._fit(renderer)
        if not hasattr(game, "world"):
            raise Error(f"{type(game).__name__} has no world: set self.world in setup()")
        game._played_level = game.world.levels.current
        if game.camera is untouched and untouched.center == (-1, -1):
            world = game.world
            middle = world.map.size[0] / 2, world.map.size[1] / 2
            # Through a team's eyes, the middle of the map may well be black.
            start = middle if world.eyes is None else starting_place(world)
            renderer._fit(world, game.camera)
            floor = world.map.floors[0 if world.eyes is None else starting_floor(world)]
            game.camera.center_on(start, game.camera.elevation or float(floor.height_at(start)))

    def _draw(self, elapsed: float) -> None:
        game = self.game
        game.frame_time = elapsed  # with the frames that were not drawn
        if game.orders:
            game.orders._mark(game)
        self.debug.mark(game)
        game._is_drawing = True
        try:
            game.draw()
        finally:
            game._is_drawing = False
        game._sequencer.draw()
        if game.orders:
            game.orders._draw(game)
        self.debug.draw(game)
        game.hud._end_frame(elapsed)

    def _hear(self, event: Event) -> None:
        self.game._sequencer.hear(event)
        self.game.hear(event)

    def _follow_hero(self) -> None:
        """Switch to the level that a teleport has taken the hero to, if it is another."""
        game, level = self.game, self.game.world.levels.current
        if level is not game._played_level:
            game.world = level
            if level.hero is not None:
                game.camera.center_on(
                    level.units.position[level.hero], float(level.units.z[level.hero])
                )

    def step(self, elapsed: float, shown: bool = True) -> None:
        """Let `elapsed` real seconds pass, and draw unless the picture is not `shown`."""
        game, input, elapsed = self.game, self.game.input, min(elapsed, LONGEST_FRAME)
        game._game_window._fit(game.renderer)
        game.renderer._fit(game.world, game.camera)
        input._begin("update")
        game.paused ^= input.pressed("pause") and not game.world.map._journal.relay
        game.frame_time = elapsed
        self.debug.frames.append(elapsed)
        game.update(elapsed)
        if game.orders:  # after the game, which may consume a click
            game.orders._update(game, elapsed)
        deadline = self._now() + TICK_BUDGET
        for _ in range(0 if game.paused else game.world._clock.due(elapsed * game.time_scale)):
            began = self._now()
            input._begin("tick")
            game.tick()
            input._finish("tick")
            game.world._tick_for(self._hear)
            self._follow_hero()
            game._sequencer.advance()
            self.debug.ticks.append((ended := self._now()) - began)
            if game.paused or ended > deadline:
                break
        if game.paused:
            input._finish("tick")  # or the rules would act, on resuming, on keys pressed in a menu
        game._sequencer.advance(0 if game.paused else elapsed * game.time_scale)
        game.camera._advance(elapsed)
        input._begin("frame")
        self._undrawn += elapsed
        if shown:
            self._draw(self._undrawn)
            self._undrawn = 0.0
        else:
            game.renderer.marks._clear()
            game.hud._skip_frame(elapsed)
        input._repeat_keys(elapsed)
        game.audio.update()
        if not input._is_down("mouse_left"):  # so a slider is not saved at each step
            self.save_settings()

    def close(self) -> None:
        """Write what still waits to be saved."""
        self.save_settings()
        self.game._sequencer.finish()

    def save_settings(self) -> None:
        """Write the player's settings, if they have changed. A failure does not end the game."""
        try:
            if self.game._player_settings._unsaved:
                self.game._player_settings.save()
        except Error as error:
            report(error)
            self.game.hud.toast(str(error), 8)


def _settings_of(game: Game) -> Settings:
    """Read the player's settings, and tie each built-in one to its part of the engine."""
    window, input = game._game_window, game.input

    def set_monitor(index: int) -> None:
        if checks.integer("monitor", index, 0) < len(window.monitors):  # it may be unplugged today
            window.monitor = index

    targets = {
        "language": Target(lambda: None, lambda code: use_language(code, game.locales)),
        "size": Target.attribute(window, "size"),
        "monitor": Target(lambda: window.monitor, set_monitor),
        "fullscreen": Target.attribute(window, "fullscreen"),
        "vsync": Target.attribute(window, "vsync"),
        "quality": Target.attribute(game.renderer, "quality"),
        "hud_scale": Target.attribute(game.hud, "scale"),
        "volume": Target.attribute(game.audio, "volume"),
        "effects_volume": Target.attribute(game.audio, "effects_volume"),
        "music_volume": Target.attribute(game.audio, "music_volume"),
        "bindings": Target(dict, input._set_player_bindings),
    }
    path = None
    with suppress(Error):  # with no title that can name a folder, they last until the game ends
        path = user_path(game._checked_title(), FILE_NAME)
    return Settings(path, targets)
