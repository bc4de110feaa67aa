"""Modal dialogs. One shows at a time."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

import isolume as iso
from isolume.core.layer import REGION
from isolume.core.reading import blaming
from isolume.editor.project import NEW_SIZE
from isolume.editor.ui import widgets
from isolume.editor.ui.style import BAD, ICONS, TEXT

IMAGES = ".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp"
PROJECTIONS = {
    "2:1": iso.Projection.TWO_TO_ONE,
    "True": iso.Projection.TRUE_ISOMETRIC,
    "3-4-5": iso.Projection.THREE_FOUR_FIVE,
    "Top": iso.Projection.TOP_DOWN,
}
WIDTH = 440
SMALLEST_SCALE = 1e-6
Answers = Mapping[str, Callable[[], object] | None]
"""What each button does, by its label. Enter presses the first, and Esc the last."""


class Dialogs:
    """The open dialog. If its answer raises an `iso.Error`, it stays open and shows the error."""

    def __init__(self) -> None:
        self._open: tuple[str, Callable[[], object], Answers] | None = None
        self._error, self._fresh = "", False
        self._folder = Path.cwd()

    @property
    def showing(self) -> bool:
        """Whether a dialog is open."""
        return self._open is not None

    def ask(self, title: str, text: str, answers: Answers) -> None:
        """Open a dialog with some text, and a button for each answer."""
        self._start(title, lambda: widgets.note(text, TEXT), answers)

    def choose_file(
        self, title: str, endings: tuple[str, ...], take: Callable[[Path], object], name: str = ""
    ) -> None:
        """Open a file chooser that calls `take` with the path. With a `name`, it is for saving."""
        typed, entries = name, list[Path]()

        def enter(folder: Path) -> None:
            with blaming(folder):
                found = [each for each in folder.iterdir() if not each.name.startswith(".")]
                found = [each for each in found if each.is_dir() or each.suffix.lower() in endings]
                found.sort(key=lambda each: (not each.is_dir(), each.name.lower()))
            self._folder, entries[:] = folder.resolve(), [folder / "..", *found]

        def accept() -> None:
            path = self._folder / Path(typed.strip()).expanduser()
            with blaming(path):
                is_folder = path.is_dir()
            if is_folder:
                self._folder = path.resolve()
                self.choose_file(title, endings, take, name)
            else:
                bare = name and path.suffix.lower() not in endings
                take(path.with_name(path.name + endings[0]) if bare else path)

        def body() -> bool:
            nonlocal typed
            widgets.note(str(self._folder))
            imgui.begin_child("files", imgui.ImVec2(0, 240), imgui.ChildFlags_.frame_style)
            double_click, twice = imgui.SelectableFlags_.allow_double_click, False
            for entry in list(entries):
                label = f"{ICONS['folder' if entry.is_dir() else 'file']}  {entry.name}"
                if imgui.selectable(label, entry.name == typed, double_click)[0]:
                    if entry.is_dir():
                        self._try(lambda entry=entry: enter(entry))  # type: ignore[misc]
                    else:
                        typed, twice = entry.name, imgui.is_mouse_double_clicked(0)
            imgui.end_child()
            widgets.label("Name")
            if self._fresh:
                imgui.set_keyboard_focus_here()
            _, typed = imgui.input_text("##name", typed, imgui.InputTextFlags_.auto_select_all)
            return twice

        self._start(title, body, {"Save" if name else "Open": accept, "Cancel": None})
        self._try(lambda: enter(self._folder))

    def new_world(self, take: Callable[[Any, iso.Projection], object]) -> None:
        """Open a dialog that calls `take` with a new world's size and projection."""
        size, chosen = list(NEW_SIZE), 0

        def body() -> None:
            nonlocal chosen
            _pair("Size in tiles", size)
            widgets.label("Projection")
            clicked = widgets.grid(list(PROJECTIONS), chosen)
            chosen = chosen if clicked is None else clicked

        def create() -> None:
            take(tuple(size), list(PROJECTIONS.values())[chosen])

        self._start("New world", body, {"Create": create, "Cancel": None})

    def resize(self, now: tuple[int, int], take: Callable[[Any, Any], object]) -> None:
        """Open a dialog that calls `take` with a new size in tiles, and a shift in regions."""
        size, regions = list(now), [0, 0]

        def body() -> None:
            _pair("Size in tiles", size)
            _pair("Move by", regions)
            widgets.note(
                f"What is there moves along x and y by that many regions of {REGION} tiles. "
                "Whatever falls off the map is dropped."
            )

        answers = {"Resize": lambda: take(tuple(size), tuple(regions)), "Cancel": None}
        self._start("Resize the map", body, answers)

    def model_options(self, path: Path, take: Callable[[iso.Model], object]) -> None:
        """Open a dialog that calls `take` with a model, at the scale and with the parts chosen."""
        parts = iso.Model.load(path, scale=SMALLEST_SCALE).parts  # at 1 it may be too large
        scale, hidden, size = 1.0, set[str](), ""

        def load() -> iso.Model:
            return iso.Model.load(path, scale=scale, hide=hidden)

        def measure() -> None:
            nonlocal size
            size, self._error, model = "", "", load()
            size = "It covers {:g} by {:g} tiles, and is {:g} tall.".format(
                *model.footprint, model.height
            )

        def body() -> None:
            nonlocal scale
            widgets.label("Scale")
            changed, scale = imgui.input_double("##scale", scale, format="%g")
            imgui.begin_child("parts", imgui.ImVec2(0, 160), imgui.ChildFlags_.frame_style)
            for part in parts:
                if imgui.checkbox(part, part not in hidden)[0]:
                    hidden.symmetric_difference_update({part})
                    changed = True
            imgui.end_child()
            if changed:
                self._try(measure)
            widgets.note(size)

        self._start(path.name, body, {"Add": lambda: take(load()), "Cancel": None})
        self._try(measure)

    def show(self) -> None:
        """Show the open dialog, if there is one, and act on its answer. Call it in every frame."""
        if self._open is None:
            return
        title, body, answers = asked = self._open
        imgui.open_popup(f"{title}###dialog")
        top = imgui.get_io().display_size * imgui.ImVec2(0.5, 0.2)
        imgui.set_next_window_pos(top, 0, imgui.ImVec2(0.5, 0))
        imgui.set_next_window_size(imgui.ImVec2(WIDTH, 0))
        flags = imgui.WindowFlags_.no_resize | imgui.WindowFlags_.no_move
        if not imgui.begin_popup_modal(f"{title}###dialog", None, flags)[0]:
            return
        confirmed, labels = body(), list(answers)
        if self._error:
            widgets.note(self._error, BAD)
        imgui.spacing()
        answer = widgets.grid(labels, 0)
        if confirmed or _pressed(imgui.Key.enter) or _pressed(imgui.Key.keypad_enter):
            answer = 0
        elif _pressed(imgui.Key.escape):
            answer = len(labels) - 1
        fresh, self._fresh = self._fresh, False
        if answer is not None and not fresh:
            self._open = None
            if (act := answers[labels[answer]]) and not self._try(act):
                self._open = asked
            if self._open is None:
                imgui.close_current_popup()
        imgui.end_popup()

    def _start(self, title: str, body: Callable[[], object], answers: Answers) -> None:
        self._open, self._error, self._fresh = (title, body, answers), "", True

    def _try(self, act: Callable[[], object]) -> bool:
        try:
            act()
        except iso.Error as error:
            self._error = str(error)
            return False
        return True


def _pressed(key: imgui.Key) -> bool:
    return imgui.is_key_pressed(key, False)


def _pair(label: str, values: list[int]) -> None:
    widgets.label(label)
    _, values[:] = imgui.input_int2(f"##{label}", values)
