"""The editor as a game: it joins the window, the panels and the workbench."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from imgui_bundle import imgui

import isolume as iso
from isolume.core.schema import NONE
from isolume.editor.play_mode import PlayMode
from isolume.editor.project import Project
from isolume.editor.session import Session, describe_error
from isolume.editor.storage import Backup, WorldFile
from isolume.editor.ui import bars, style, widgets
from isolume.editor.ui.backend import Backend
from isolume.editor.ui.dialogs import Dialogs
from isolume.editor.ui.files import Files
from isolume.editor.ui.inspector import Inspector
from isolume.editor.ui.overlays import Overlays
from isolume.editor.ui.palette import Palette
from isolume.editor.viewport import Viewport
from isolume.editor.workbench import LARGEST_BRUSH, Pointer
from isolume.ui.camera_control import surface_under

PAUSE_IN_TYPING = 2.0
"""Seconds without a key after which typing counts as finished."""
AROUND_THE_MAP = 0.055, 0.06, 0.075, 1.0


class Editor(iso.Game):
    """The map editor's frame: it feeds ImGui, shows the panels and gives the mouse to the tools."""

    title = "Isolume editor"
    paused = True  # play mode ticks its own copy, so that a fault in it cannot end the editor

    def __init__(
        self,
        source: iso.World | Path,
        rules: iso.Rules,
        backup: Backup | None = None,
    ) -> None:
        if isinstance(source, Path):
            project = Project.at(source, rules, backup or Backup())
        else:
            project = Project(source, WorldFile(), backup or Backup())
        self.session = Session(project)
        super().__init__(project.edits.world, self.session.camera)
        self._idle_for = self._stroke_height = 0.0

    def run(self, size: tuple[int, int]) -> None:
        """Edit in a window until it closes. After a crash, unsaved work is left as a backup."""
        try:
            iso.run(self, size=size, fps=60)
        finally:
            if self.running:  # it crashed, or was interrupted
                self.session.project.back_up()
                self.session.project.backup.release()

    def setup(self) -> None:
        """Make the panels, and offer to recover any work that a crashed editor left."""
        session = self.session
        self.input.bind("pause")
        self.renderer.background = AROUND_THE_MAP
        self.backend, self.dialogs = Backend(self.renderer), Dialogs()
        style.apply()
        self.files = Files(session, self.dialogs, self._end)
        self.palette = Palette(session, self.dialogs, self.backend)
        self.inspector = Inspector(session)
        session.attempt(lambda: self.files.offer(session.project.backup.abandoned()))

    def update(self, seconds: float) -> None:
        """Edit or play for one frame, show the panels, and back up when the user is idle."""
        session = self.session
        self.backend.begin(self.input, seconds)
        if session.playing:
            self._play(session.playing, seconds)
        else:
            with _without_fog(session.bench.world):
                self._edit(seconds)
        self._show_panels()
        session.update(seconds)
        self.world = session.playing.world if session.playing else session.bench.world
        self.camera = session.shown_camera
        typed = any(name != "cursor" for name, _ in self.input.events)
        self._idle_for = 0.0 if typed else self._idle_for + seconds
        typing = imgui.is_any_item_active() and self._idle_for < PAUSE_IN_TYPING
        session.is_idle = not (imgui.is_any_mouse_down() or typing)
        if session.is_idle:
            session.attempt(lambda: session.project.idle(seconds))

    def draw(self) -> None:
        """Draw the world, the overlays and then the panels."""
        session = self.session
        if session.playing:
            super().draw()
        else:
            world, hero = self.world, self.world._hero_id
            if session.bench.floor:  # or it would fade away over the hero
                world._hero_id = NONE
            try:
                with _without_fog(world):
                    super().draw()
            finally:
                world._hero_id = hero
            Overlays(session, self.renderer, self.backend).draw(self.inspector.region)
        self.backend.draw()

    def may_quit(self) -> bool:
        """Return whether the editor can end now. With unsaved changes, it asks first."""
        self.session.attempt(self.files.quit)
        return not self.running

    def _end(self) -> None:
        self.running = False

    def _show_panels(self) -> None:
        session = self.session
        (width, height), top = self.renderer.canvas.size, imgui.get_frame_height()
        bars.show_menus(session, self.files, self.dialogs)
        with widgets.panel("tools", (0, top, width, style.TOOLBAR), bar=True):
            bars.show_toolbar(session)
        top, bottom = top + style.TOOLBAR, height - style.STATUS_BAR
        if not session.playing:
            with widgets.panel("palette", (0, top, style.LEFT, bottom - top)):
                self.palette.show()
            with widgets.panel("inspector", (width - style.RIGHT, top, style.RIGHT, bottom - top)):
                self.inspector.show()
        with widgets.panel("status", (0, bottom, width, style.STATUS_BAR), bar=True):
            bars.show_status(session)
        self.dialogs.show()

    def _play(self, playing: PlayMode, seconds: float) -> None:
        if self.dialogs.showing:
            return
        self.control_camera(seconds)
        try:
            for line in playing.advance(seconds, self.input.direction(), self.input.pressed("use")):
                self.hud.toast(line)
        except Exception as error:  # a game's scripts may raise anything
            self.session.say(f"Play stopped: {describe_error(error)}", is_error=True)
            self.session.stop()

    def _edit(self, seconds: float) -> None:
        session = self.session
        io, bench, camera = imgui.get_io(), session.bench, session.camera
        bench.world.flags._move_walls(seconds)
        if io.want_capture_mouse:
            self.input.scroll = 0
        if not (io.want_text_input or io.key_ctrl or self.dialogs.showing):
            super().update(seconds)
        x, y = np.clip(camera.center, 0, bench.world.map.size).tolist()
        bench.painter.looking_at = camera.center = x, y
        camera.floor, session.pointer = bench.floor, None
        if bench.start or (imgui.is_mouse_pos_valid() and not io.want_capture_mouse):
            session.attempt(self._point)

    def _point(self) -> None:
        session = self.session
        io, bench, ratio = imgui.get_io(), session.bench, self.renderer.pixel_ratio
        pixel = io.mouse_pos.x * ratio, io.mouse_pos.y * ratio
        viewport = Viewport(
            bench.world, self.camera, bench.aims_at_walls, bench.floor, bench.painter.height
        )
        (point, height), floor = viewport.under(pixel), None
        if bench.tool == "ramp":  # which joins two floors
            seen = surface_under(bench.world, self.camera, pixel)
            point, floor = seen.point[:2], seen.floor
        elif bench.start and bench.reshapes:  # or the brush would climb what it builds
            point = self.camera.to_world(pixel, self._stroke_height).tolist()
        # Zoomed far out, the cursor can be a long way off the map, and a rectangle that large.
        x, y = np.clip(point, -LARGEST_BRUSH, np.add(bench.world.map.size, LARGEST_BRUSH)).tolist()
        erase = bench.start.erase if bench.start else imgui.is_mouse_clicked(1)
        session.pointer = pointer = Pointer((x, y), erase, snap=not io.key_shift, floor=floor)
        if bench.start and imgui.is_mouse_down(int(erase)):
            bench.drag(pointer)
        elif bench.start:
            try:
                bench.drag(pointer)
            finally:
                bench.release(pointer)
        elif imgui.is_mouse_clicked(0) or erase:
            self._stroke_height, picks = height, bench.tool in ("select", "place")
            over = (
                viewport.thing_at(pixel, self.renderer, "badges" in session.shown)
                if picks
                else None
            )
            bench.press(pointer._replace(over=over))


@contextmanager
def _without_fog(world: iso.World) -> Iterator[None]:
    """Show the whole map to the picture and the cursor, whoever's eyes it is played through."""
    eyes, world._visibility.eyes = world.eyes, None
    try:
        yield
    finally:
        world._visibility.eyes = eyes
