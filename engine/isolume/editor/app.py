"""The editor as a game: it joins the window, the panels and the workbench."""

import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np
from imgui_bundle import imgui

import isolume as iso
from isolume.core.checks import Pair
from isolume.editor.project import Project
from isolume.editor.sighting import Sighting
from isolume.editor.storage import Backup, WorldFile
from isolume.editor.trial import Trial
from isolume.editor.ui import bars, style, widgets
from isolume.editor.ui.backend import Backend
from isolume.editor.ui.dialogs import Dialogs
from isolume.editor.ui.files import Files
from isolume.editor.ui.inspector import Inspector
from isolume.editor.ui.overlays import Overlays
from isolume.editor.ui.palette import Palette
from isolume.editor.workbench import LARGEST_BRUSH, Pointer, Workbench

MESSAGE_LASTS, PAUSE_IN_TYPING = 6.0, 2.0
"""Seconds."""
AROUND_THE_MAP = 0.055, 0.06, 0.075, 1.0


class Editor(iso.Game):
    title = "Isolume editor"
    paused = True  # a trial ticks its own copy, so that a fault in it cannot end the editor

    def __init__(
        self,
        source: iso.World | Path,
        rules: iso.Rules,
        backup: Backup | None = None,
    ) -> None:
        if isinstance(source, Path):
            self.project = Project.at(source, rules, backup or Backup())
        else:
            self.project = Project(source, WorldFile(), backup or Backup())
        super().__init__(self.project.edits.world)
        self.playing: Trial | None = None
        self.pointer: Pointer | None = None
        """None while the cursor is on a panel."""
        self.shown = {"badges"}
        self.beacon: Pair | None = None
        self.message, self._message_age = ("", False), 0.0
        self.at_rest, self._idle_for = True, 0.0
        self._stroke_height = 0.0
        self._take_project()

    def run(self, size: tuple[int, int]) -> None:
        try:
            iso.run(self, size=size, fps=60)
        finally:
            if self.running:  # it crashed, or was interrupted
                self.project.back_up()
                self.project.backup.release()

    def setup(self) -> None:
        self.input.bind("pause")
        self.renderer.background = AROUND_THE_MAP
        self.backend, self.dialogs = Backend(self.renderer), Dialogs()
        style.apply()
        self.files, self.palette, self.inspector = Files(self), Palette(self), Inspector(self)
        self.attempt(lambda: self.files.offer(self.project.backup.abandoned()))

    def update(self, seconds: float) -> None:
        self.backend.begin(self.input, seconds)
        if self.playing:
            self._play(self.playing, seconds)
        else:
            self._edit(seconds)
        self._show_panels()
        if self.bench.edits is not self.project.edits:
            self._take_project()
        self.bench.catch_up()
        self.world = self.playing.world if self.playing else self.bench.world
        self.camera = self.playing.camera if self.playing else self._own_camera
        self._message_age += seconds
        if self._message_age > MESSAGE_LASTS:
            self.message, self.beacon = ("", False), None
        typed = any(name != "cursor" for name, _ in self.input.events)
        self._idle_for = 0.0 if typed else self._idle_for + seconds
        typing = imgui.is_any_item_active() and self._idle_for < PAUSE_IN_TYPING
        self.at_rest = not (imgui.is_any_mouse_down() or typing)
        if self.at_rest:
            self.attempt(lambda: self.project.rest(seconds))

    def draw(self) -> None:
        if self.playing:
            super().draw()
        else:
            # The whole map is edited, whoever's eyes it is played through.
            sight = self.world._visibility
            eyes, sight.eyes = sight.eyes, None
            try:
                super().draw()
            finally:
                sight.eyes = eyes
            Overlays(self).draw()
        self.backend.draw()

    def may_quit(self) -> bool:
        self.attempt(self.files.quit)
        return not self.running

    def attempt(self, command: Callable[[], object]) -> None:
        try:
            command()
        except Exception as error:  # a game's own features may raise anything
            self.say(_reason(error), is_error=True)

    def say(self, text: str, is_error: bool = False) -> None:
        self.message, self._message_age = (text, is_error), 0.0

    def copy(self) -> None:
        self.bench.copy()
        self.say("Copied. Ctrl+V pastes it all, and Ctrl+Shift+V the layer in hand.")

    def go_to(self, level: str, place: Pair | None = None) -> None:
        self.bench.edits.visit(level)
        self.bench.catch_up()
        map, self.beacon = self.bench.world.map, place
        self.camera.center = place or (map.size[0] / 2, map.size[1] / 2)
        self.camera.elevation = float(map.height_at(self.camera.center))
        self.say("")

    def play(self) -> None:
        start = self.pointer.point if self.pointer else self.bench.looking_at
        self.playing, self.bench.start = Trial(self.bench.world, start, self.camera), None

    def stop(self) -> None:
        self.playing = None

    def _take_project(self) -> None:
        self.bench = Workbench(self.project.edits)
        self.camera = self._own_camera = iso.Camera(iso.starting_place(self.bench.world))
        self.camera.elevation = float(self.bench.world.map.height_at(self.camera.center))
        self.playing = self.pointer = None

    def _show_panels(self) -> None:
        (width, height), top = self.renderer.canvas.size, imgui.get_frame_height()
        bars.show_menus(self)
        with widgets.panel("tools", (0, top, width, style.TOOLBAR), bar=True):
            bars.show_toolbar(self)
        top, bottom = top + style.TOOLBAR, height - style.STATUS_BAR
        if not self.playing:
            with widgets.panel("palette", (0, top, style.LEFT, bottom - top)):
                self.palette.show()
            with widgets.panel("inspector", (width - style.RIGHT, top, style.RIGHT, bottom - top)):
                self.inspector.show()
        with widgets.panel("status", (0, bottom, width, style.STATUS_BAR), bar=True):
            bars.show_status(self)
        self.dialogs.show()

    def _play(self, playing: Trial, seconds: float) -> None:
        if self.dialogs.showing:
            return
        self.control_camera(seconds)
        try:
            for line in playing.advance(seconds, self.input.direction(), self.input.pressed("use")):
                self.hud.toast(line)
        except Exception as error:  # a game's scripts may raise anything
            self.say(f"Play stopped: {_reason(error)}", is_error=True)
            self.stop()

    def _edit(self, seconds: float) -> None:
        io, bench, camera = imgui.get_io(), self.bench, self._own_camera
        bench.world.flags._move_walls(seconds)
        if io.want_capture_mouse:
            self.input.scroll = 0
        if not (io.want_text_input or io.key_ctrl or self.dialogs.showing):
            super().update(seconds)
        x, y = np.clip(camera.center, 0, bench.world.map.size).tolist()
        bench.looking_at = camera.center = x, y
        self.pointer = None
        if bench.start or (imgui.is_mouse_pos_valid() and not io.want_capture_mouse):
            self.attempt(self._point)

    def _point(self) -> None:
        io, bench, ratio = imgui.get_io(), self.bench, self.renderer.pixel_ratio
        pixel = io.mouse_pos.x * ratio, io.mouse_pos.y * ratio
        sight = Sighting(bench.world, self.camera, bench.aims_at_walls)
        point, height = sight.under(pixel)
        if bench.start and bench.reshapes:  # or the brush would climb what it builds
            point = self.camera.to_world(pixel, self._stroke_height).tolist()
        # Zoomed far out, the cursor can be a long way off the map, and a rectangle that large.
        x, y = np.clip(point, -LARGEST_BRUSH, np.add(bench.world.map.size, LARGEST_BRUSH)).tolist()
        erase = bench.start.erase if bench.start else imgui.is_mouse_clicked(1)
        self.pointer = pointer = Pointer((x, y), erase, snap=not io.key_shift)
        if bench.start and imgui.is_mouse_down(int(erase)):
            bench.drag(pointer)
        elif bench.start:
            try:
                bench.drag(pointer)
            finally:
                bench.release(pointer)
        elif imgui.is_mouse_clicked(0) or erase:
            self._stroke_height, picks = height, bench.tool in ("select", "place")
            over = sight.thing_at(pixel, self.renderer, "badges" in self.shown) if picks else None
            bench.press(pointer._replace(over=over))


def _reason(error: Exception) -> str:
    if isinstance(error, iso.Error):
        return str(error)
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"
