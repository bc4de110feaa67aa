"""The class that a game extends."""

import copy
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from isolume.app.options import Actions, OptionsScreen, Pages
from isolume.app.sequences import Sequence, Sequencer
from isolume.app.settings import Settings
from isolume.app.tweens import Easing, Tween
from isolume.app.window import Window
from isolume.audio.audio import Audio
from isolume.core import checks
from isolume.core.arrays import Ids, Mask
from isolume.core.errors import Error
from isolume.formats.saves import Save, forget_previews, list_saves, preview
from isolume.formats.user_folder import user_file, user_folder
from isolume.formats.world.renames import Renames
from isolume.render.camera import Camera
from isolume.render.picking import Hit
from isolume.render.renderer import Renderer
from isolume.sim.entities.kind import UnitKind
from isolume.sim.events import Event
from isolume.sim.rules.registry import Rules
from isolume.sim.world import World
from isolume.ui import camera_control
from isolume.ui.hud import Hud
from isolume.ui.input import Input
from isolume.ui.translation import Folder

PAN_SPEED = 900
"""The speed at which the keys move the camera, in points a second."""
WHEEL_ZOOM = 2 ** (1 / 4)


class OrderControls(Protocol):
    """What a game and its loop see of `MouseOrders`, which is built on `Game` and describes it."""

    team: int
    formation: str
    edge_scroll: bool
    selected: Ids
    groups: dict[int, Ids]
    pending: str | UnitKind | None

    def order(self, game: "Game", hit: Hit, queue: bool) -> None:
        """Give the selected units the order for a click on `hit`."""

    def selectable(self, world: World, ids: Ids) -> Mask:
        """Return whether the player may command each unit."""

    def _update(self, game: "Game", seconds: float) -> None: ...

    def _mark(self, game: "Game") -> None: ...

    def _draw(self, game: "Game") -> None: ...


class Game:
    """Override the hooks `setup`, `update`, `tick`, `hear`, `draw` and `may_quit` to make a game.

    With none of them overridden, it shows its world and lets the player move the camera.
    """

    title = "Isolume"
    """The window's title, and the name of the folder for saved games."""
    version = 1
    """Raise it for a release whose older saved games need `migrate_names` or `migrate_world`."""
    shaders: str | None = None
    """A folder of shaders that override the built-in ones."""
    locales: Folder = None
    """A folder of gettext catalogues, such as `de/LC_MESSAGES/messages.mo`."""
    orders: OrderControls | None = None
    """Assign a `MouseOrders`, and the player can select units and give them orders."""
    paused = False
    """While it is set, no ticks run."""
    time_scale = 1.0
    """Seconds of play for each real second, from 0 to 1000."""
    frame_time = 0.0
    """Real seconds since the last frame."""
    running = True
    """Set it to False to end the game."""

    # `iso.run` provides these before `setup`, which gives the game a world if it has none yet.
    world: World
    """The world that is ticked and drawn."""
    camera: Camera
    """The camera that the world is drawn through."""
    input: Input
    """The state of the keyboard, the mouse and the gamepad."""
    renderer: Renderer
    """The renderer that draws the picture."""
    hud: Hud
    """The widgets, for `draw` to call."""
    audio: Audio
    """The player of sounds and music."""
    _is_drawing = False
    _game_window: Window
    _player_settings: Settings
    _own_saves: Mapping[str, Path] = MappingProxyType({})

    def __init__(self, world: World | None = None, camera: Camera | None = None) -> None:
        if world is not None:
            self.world = world
        if camera is not None:
            self.camera = camera

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "time_scale":
            checks.number(name, value, 0, 1000)
        elif name in ("paused", "running"):
            value = checks.truth(name, value)
        elif name == "orders" and value is not None and not hasattr(value, "_update"):
            raise Error(f"orders must be a MouseOrders or None, got {type(value).__name__}")
        elif name == "world":
            checks.instance(name, value, World).levels._version = self.version
            self._played_level: World = value.levels.current
            if hasattr(self, "audio"):
                self.audio.world = value
        elif name == "camera":
            checks.instance(name, value, Camera)
            if hasattr(self, "audio"):
                self.audio.camera = value
        super().__setattr__(name, value)
        if name in ("world", "camera") and {"world", "camera", "renderer"} <= vars(self).keys():
            self.renderer._fit(self.world, self.camera)  # so that it knows the ground at once

    # A game that has attributes of its own by these names keeps them.
    @cached_property
    def window(self) -> Window:
        """The window, whose size, cursor and more can be assigned from `setup` on."""
        return self._game_window

    @cached_property
    def settings(self) -> Settings:
        """The player's choices, which are kept between runs. It is there from `setup` on."""
        return self._player_settings

    @cached_property
    def sequences(self) -> list[Sequence]:
        """The sequences that are running, but for those in the background."""
        return self._sequencer.running

    @cached_property
    def _sequencer(self) -> Sequencer:
        return Sequencer(self)

    def setup(self) -> None:
        """Prepare the game. This is called once, before the first frame."""

    def update(self, seconds: float) -> None:
        """Handle input and the camera. It is called each frame, even paused, with the real time."""
        pixels = PAN_SPEED * self.renderer.pixel_ratio * seconds
        camera_control.pan(
            self.world, self.camera, [pixels * part for part in self.input.direction()]
        )
        self.control_camera(seconds)

    def tick(self) -> None:
        """Apply the game's rules. This is called before each fixed tick of the world."""

    def hear(self, event: Event) -> None:
        """Handle an event of the tick that has just run.

        Units that died in it can still be read.
        """

    def draw(self) -> None:
        """Draw a frame.

        An override calls this, then draws over it with `hud` and `renderer.canvas`.
        """
        self.renderer.draw(self.world, self.camera)

    def may_quit(self) -> bool:
        """Return whether the game may end, when the player tries to close the window."""
        return True

    def options_screen(self, actions: Actions | None = None, pages: Pages | None = None) -> bool:
        """Show the options for display, sound and controls, from `draw`. Return True on closing.

        `actions` are those that can be bound anew, or a dict from each to its text. By default they
        are those of movement and the game's own. `pages` maps more tabs to functions that draw.
        """
        return self._options_screen.draw(actions, {} if pages is None else pages)

    @cached_property
    def _options_screen(self) -> OptionsScreen:
        return OptionsScreen(self)

    def play_sequence(
        self, function: Callable[..., Awaitable[Any]], *arguments: Any, background: bool = False
    ) -> Sequence:
        """Start `async def function(sequence, *arguments)`, such as a cutscene or an attack.

        `save` waits until it has ended, unless it is in the `background`. `load` cancels it.
        """
        return self._sequencer.start(function, arguments, background)

    def tween(
        self, target: Any, key: Any, to: ArrayLike, seconds: float, ease: Easing = "in_out"
    ) -> None:
        """Move a number, colour or position to another, over seconds of play.

        `key` is the name of an attribute of `target`, a key of a dict, or ids for a column. `ease`
        is "linear", "in", "out", "in_out", "back", "elastic", "bounce", or a function.
        """
        self._sequencer.tween(Tween(target, key, to, seconds, ease))

    def save(self, slot: str = "quick", summary: Any = None) -> None:
        """Save the world and its levels in the player's own data folder for this `title`.

        `summary` is any plain data that `saves` should list with it, such as the hero's name.
        While a sequence is running, the file is written when that ends.
        """
        path, summary = self._slot_file(slot), checks.plain("a summary", summary)

        def write() -> None:
            from isolume.formats import files  # which would slow down the start

            self.world.levels._version = checks.plain("version", self.version)
            files.save_with(self.world, path, preview(self._world_picture(), summary))
            forget_previews()
            self._own_saves = {**self._own_saves, slot: path}

        self._sequencer.save(slot, write)

    def saves(self) -> list[Save]:
        """Return the saved games, newest first, without loading them. Each frame may call it."""
        return list_saves(user_folder(self._checked_title()))

    def _world_picture(self) -> Image.Image | None:
        """Return the world as the player sees it, without the HUD."""
        if "renderer" not in vars(self) or not self.renderer._finalizer.alive:
            return None
        renderer = self.renderer
        # Within `draw` the picture is at hand, and must not be drawn over.
        if not (self._is_drawing and (picture := renderer.canvas._picture_beneath())):
            marks = copy.copy(renderer.marks)
            renderer.draw(self.world, self.camera)
            renderer.marks, picture = marks, renderer.canvas._picture_beneath()
        return picture

    def load(self, slot: str = "quick", rules: Rules | None = None) -> None:
        """Make a saved game the `world`. By default it has the rules of the present one.

        It gets the kinds, the art and the levels that the rules have now. The file is only read.
        """
        from isolume.formats import files
        from isolume.formats.patching.update import Migration, updated

        if not self.has_saved(slot):
            raise Error(f"there is no saved game called {slot!r}")
        if rules is None and hasattr(self, "world"):
            rules = self.world.rules
        path = self._saved_game(slot)
        migration = Migration(self.version, self.migrate_names, self.migrate_world)
        world = updated(files.read(path), rules, path, migration)
        if self._sequencer.running and hasattr(self, "renderer"):
            self.renderer.fade = 0
        self._sequencer.clear()
        self.world = world

    def migrate_names(self, rename: Renames, version: int) -> None:
        """Say what has been renamed or dropped since an older `version`, whose save is loading."""

    def migrate_world(self, world: World, version: int) -> None:
        """Change a save from an older `version`, once it has the new kinds, art and levels."""

    def has_saved(self, slot: str = "quick") -> bool:
        """Return whether there is a saved game to `load`."""
        return self._saved_game(slot).exists()

    def _saved_game(self, slot: str) -> Path:
        """Return the file to read. A playtest also finds what this object saved before it began."""
        path = self._slot_file(slot)
        return path if path.exists() else self._own_saves.get(slot, path)

    def _slot_file(self, slot: str) -> Path:
        return user_file(self._checked_title(), f"{checks.instance('slot', slot, str)}.world")

    def _checked_title(self) -> str:
        # With the default title, one game would save over another's.
        if checks.instance("title", self.title, str) == Game.title:
            raise Error("give the game a title: it names the folder of its saved games")
        return self.title

    def ground_at(self, pixel: ArrayLike) -> Hit:
        """Return the tile at a pixel, behind any scenery, unit or fog. Use it to place things.

        It minds hills and the floors that are shown. Off the map, it gives the nearest edge.
        """
        pixel = checks.pair("pixel", pixel, -1e9, 1e9)
        return camera_control.surface_under(self.world, self.camera, pixel)

    def control_camera(self, seconds: float) -> None:
        """Zoom about the cursor, drag the map, turn and choose a floor, by the default actions."""
        input, world, camera = self.input, self.world, self.camera
        if input.scroll and not input._wheel_is_bound():
            camera_control.zoom(world, camera, input.cursor, WHEEL_ZOOM**input.scroll)
        if closer := input.strength("zoom_in") - input.strength("zoom_out"):
            camera_control.zoom(
                world, camera, np.floor_divide(self.renderer.size, 2), 4 ** (closer * seconds)
            )
        # The cursor's motion in a frame comes before a press or a release in that frame.
        if (input.held("drag") or input.released("drag")) and not input.pressed("drag"):
            camera_control.pan(world, camera, [-part for part in input.cursor_motion])
        camera_control.turn(world, camera, input.pressed("turn_right") - input.pressed("turn_left"))
        floors = input.pressed("floor_up") - input.pressed("floor_down")
        camera_control.change_floor(world, camera, floors)
