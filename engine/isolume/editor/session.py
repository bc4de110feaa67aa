"""The state of a running editor, which its panels share. It needs no window."""

import traceback
from collections.abc import Callable

import isolume as iso
from isolume.core.checks import Pair
from isolume.editor.play_mode import PlayMode
from isolume.editor.project import Project
from isolume.editor.workbench import Pointer, Workbench

MESSAGE_SECONDS = 6.0


class Session:
    """The open project, the tools, the camera, the status message and any play mode."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.playing: PlayMode | None = None
        self.pointer: Pointer | None = None
        """Where the cursor is on the map. It is None while the cursor is on a panel."""
        self.shown = {"badges"}
        """The overlays that are switched on in the View menu."""
        self.highlight: Pair | None = None
        """A place that is ringed for as long as a message would show."""
        self.message, self._message_age = ("", False), 0.0
        """The text in the status bar, and whether it is an error."""
        self.is_idle = True
        """Whether the user is neither dragging nor typing."""
        self._take_project()

    @property
    def shown_camera(self) -> iso.Camera:
        """The camera of play mode, or else the editor's own."""
        return self.playing.camera if self.playing else self.camera

    def update(self, seconds: float) -> None:
        """Follow a change of project or level, and clear a message that has shown long enough."""
        if self.bench.edits is not self.project.edits:
            self._take_project()
        self.bench.sync_level()
        self.camera.floor = self.bench.floor
        self._message_age += seconds
        if self._message_age > MESSAGE_SECONDS:
            self.message, self.highlight = ("", False), None

    def attempt(self, command: Callable[[], object]) -> None:
        """Run a command, and show any error that it raises in the status bar."""
        try:
            command()
        except Exception as error:  # a game's own features may raise anything
            self.say(describe_error(error), is_error=True)

    def say(self, text: str, is_error: bool = False) -> None:
        """Show a message in the status bar for a few seconds."""
        self.message, self._message_age = (text, is_error), 0.0

    def copy(self) -> None:
        """Copy the selection, and tell the user how to paste it."""
        self.bench.copy()
        self.say("Copied. Ctrl+V pastes it all, and Ctrl+Shift+V the layer in hand.")

    def go_to(self, level: str, place: Pair | None = None, floor: int = 0) -> None:
        """Edit a floor of a level, with the camera on a place or else on the map's centre."""
        self.bench.edits.visit(level)
        self.bench.set_floor(floor)
        map, self.highlight = self.bench.world.map, place
        self.camera.center = place or (map.size[0] / 2, map.size[1] / 2)
        self.camera.elevation = float(map.floors[self.bench.floor].height_at(self.camera.center))
        self.say("")

    def play(self) -> None:
        """Start play mode, with the hero at the cursor or else at the centre of the view."""
        start = self.pointer.point if self.pointer else self.bench.painter.looking_at
        self.playing = PlayMode(self.bench.world, start, self.camera, self.bench.floor)
        self.bench.start = None

    def stop(self) -> None:
        """Leave play mode, and drop its copy of the world."""
        self.playing = None

    def _take_project(self) -> None:
        self.bench = Workbench(self.project.edits)
        self.camera = iso.Camera(iso.starting_place(self.bench.world))
        self.bench.set_floor(iso.starting_floor(self.bench.world))
        floor = self.bench.world.map.floors[self.bench.floor]
        self.camera.elevation = float(floor.height_at(self.camera.center))
        self.playing = self.pointer = None


def describe_error(error: Exception) -> str:
    """Return an error as one line. Unless it is an `iso.Error`, print its traceback too."""
    if isinstance(error, iso.Error):
        return str(error)
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"
