"""The menus and their shortcuts, the toolbar and the status bar."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from imgui_bundle import imgui

import isolume as iso
from isolume.editor import tints
from isolume.editor.session import Session
from isolume.editor.ui import widgets
from isolume.editor.ui.dialogs import Dialogs
from isolume.editor.ui.files import Files
from isolume.editor.ui.style import ACCENT, BAD, FAINT, ICONS
from isolume.editor.workbench import LARGEST_BRUSH, Tool

TOOLS: dict[Tool, str] = {
    "select": "V",
    "brush": "B",
    "line": "L",
    "rectangle": "R",
    "fill": "G",
    "eyedropper": "I",
    "place": "P",
}
_KEYS = {
    "[": "left_bracket",
    "]": "right_bracket",
    "Esc": "escape",
    "Del": "delete",
    "PgUp": "page_up",
    "PgDn": "page_down",
}


class Command(NamedTuple):
    """An item of a menu, with its shortcut written like "Ctrl+Shift+S"."""

    title: str
    keys: str
    run: Callable[[], object]
    enabled: bool = True
    checked: bool = False


def commands(session: Session, files: Files, dialogs: Dialogs) -> dict[str, list[Command]]:
    """Return the commands by the title of their menu. Those under "" have only a shortcut."""
    bench, edits = session.bench, session.bench.edits
    undo, redo = (steps[-1].label if steps else "" for steps in (edits.done, edits.undone))
    top = len(bench.world.map.floors) - 1

    def resize() -> None:
        dialogs.resize(bench.world.map.size, edits.resize)

    def grow(by: int) -> None:
        bench.size = min(max(bench.size + by, 1), LARGEST_BRUSH)

    def toggle(title: str, name: str) -> Command:
        flip = partial(session.shown.symmetric_difference_update, {name})
        return Command(title, "", flip, checked=name in session.shown)

    return {
        "File": [
            Command("New…", "Ctrl+N", files.new),
            Command("Open…", "Ctrl+O", files.open),
            Command("Import a Tiled map…", "", files.import_tiled),
            Command("Save", "Ctrl+S", files.save),
            Command("Save as…", "Ctrl+Shift+S", files.save_as),
            Command("Quit", "Ctrl+Q", files.quit),
        ],
        "Edit": [
            Command(f"Undo {undo}", "Ctrl+Z", partial(bench.step, False), bool(undo)),
            Command(f"Redo {redo}", "Ctrl+Y", partial(bench.step, True), bool(redo)),
            Command("Copy", "Ctrl+C", session.copy),
            Command("Paste", "Ctrl+V", bench.start_pasting),
            Command("Paste the layer in hand", "Ctrl+Shift+V", partial(bench.start_pasting, False)),
            Command("Turn", "T", bench.turn),
            Command("Delete", "Del", bench.delete, bool(bench.selection)),
            Command("Resize the map…", "", resize),
        ],
        "View": [
            toggle("Badges", "badges"),
            toggle("Regions", "regions"),
            *(toggle(f"{bench.brushes[name].title} overlay", name) for name in tints.TINTS),
        ],
        "Floor": [
            Command("Go up", "PgUp", partial(bench.set_floor, bench.floor + 1), bench.floor < top),
            Command("Go down", "PgDn", partial(bench.set_floor, bench.floor - 1), bench.floor > 0),
            Command("Add a floor", "Shift+PgUp", bench.add_floor),
            Command("Floor brush", "F", partial(bench.set_brush, bench.painter.floor_brush)),
            Command("Ramp", "U", partial(bench.set_tool, "ramp")),
            Command("Roof", "O", partial(bench.set_tool, "roof")),
        ],
        "Level": [
            Command(name, "", partial(session.go_to, name), checked=name == bench.world.name)
            for name in bench.world.levels
            if len(bench.world.levels) > 1
        ],
        "": [
            Command("", "F5", session.play),
            Command("", "Ctrl+Shift+Z", partial(bench.step, True)),
            Command("", "Esc", bench.cancel),
            Command("", "[", partial(grow, -1)),
            Command("", "]", partial(grow, 1)),
            *(Command("", key, partial(bench.set_tool, tool)) for tool, key in TOOLS.items()),
            *(
                Command("", str(number), partial(bench.set_brush, brush))
                for number, brush in enumerate(list(bench.brushes.values())[:9], 1)
            ),
        ],
    }


def _pressed(keys: str) -> bool:
    *modifiers, last = keys.split("+")
    io, key = imgui.get_io(), _KEYS.get(last, f"_{last}" if last.isdigit() else last.lower())
    held = io.key_ctrl == ("Ctrl" in modifiers) and io.key_shift == ("Shift" in modifiers)
    return held and imgui.is_key_pressed(imgui.Key[key], last in "ZY[]")


def _shown(keys: str) -> str:
    """Return a shortcut as the user reads it. On macOS, ImGui takes Command for Ctrl."""
    return keys.replace("Ctrl", "Cmd") if imgui.get_io().config_mac_osx_behaviors else keys


def show_menus(session: Session, files: Files, dialogs: Dialogs) -> None:
    """Show the menu bar, and run any command that was clicked or whose shortcut was pressed."""
    menus = commands(session, files, dialogs)
    project, typing = session.project, imgui.get_io().want_text_input
    listening = [each for menu in menus.values() for each in menu if each.keys and each.enabled]
    if dialogs.showing:
        listening = []
    elif session.playing:
        listening = [Command("", keys, session.stop) for keys in ("F5", "Esc")]
    elif typing:
        listening = [each for each in listening if each.keys == "Ctrl+S"]
    chosen = [each for each in listening if _pressed(each.keys)]
    if imgui.begin_main_menu_bar():
        for title, menu in menus.items():
            if title and menu and imgui.begin_menu(title, not session.playing):
                chosen += [
                    each
                    for each in menu
                    if imgui.menu_item_simple(
                        each.title, _shown(each.keys), each.checked, each.enabled
                    )
                ]
                imgui.end_menu()
        name = project.file.name + "  •  unsaved" * project.changed
        imgui.same_line((imgui.get_window_width() - imgui.calc_text_size(name).x) / 2)
        imgui.text_colored(imgui.ImVec4(*(ACCENT if project.changed else FAINT)), name)
        imgui.end_main_menu_bar()
    for command in chosen:
        session.attempt(command.run)


def show_toolbar(session: Session) -> None:
    """Show the tools, undo and redo, the hour and the Play button."""
    bench, edits, width = session.bench, session.bench.edits, imgui.get_window_width()
    if session.playing:
        imgui.text("Playing a copy.   W A S D walks, F uses, and F5 or Esc goes back.")
    else:
        for tool, key in TOOLS.items():
            title = tool.capitalize()
            label = f"{ICONS[tool]}  {title}" if width > 1200 else ICONS[tool]
            if widgets.button(f"{label}##{tool}", bench.tool == tool, f"{title} ({key})"):
                bench.set_tool(tool)
            imgui.same_line()
        imgui.same_line(0, 24)
        for name, keys, steps in ("undo", "Ctrl+Z", edits.done), ("redo", "Ctrl+Y", edits.undone):
            tip = f"{name.capitalize()} {steps[-1].label} ({keys})" if steps else ""
            if widgets.button(ICONS[name], tip=tip, enabled=bool(steps)):
                bench.step(name == "redo")
            imgui.same_line()
        hour = bench.world.hour
        imgui.same_line(width - 330)
        imgui.text_colored(imgui.ImVec4(*ACCENT), ICONS["sun" if 6 <= hour < 18 else "moon"])
        imgui.same_line()
        imgui.set_next_item_width(190)
        clock, flags = f"{int(hour):02}:{int(hour % 1 * 60):02}", imgui.SliderFlags_.no_input
        moved, hour = imgui.slider_float("##hour", hour, 0, 23.99, clock, flags)
        if moved:
            edits.set_hour(hour)
    imgui.same_line(width - 92)
    label = f"{ICONS['stop']}  Stop" if session.playing else f"{ICONS['play']}  Play"
    if widgets.button(label, True, "F5 plays from the cursor", 80):
        session.attempt(session.stop if session.playing else session.play)


def show_status(session: Session) -> None:
    """Show the current message, and the values of the tile under the cursor."""
    map, (text, is_error) = session.bench.world.map, session.message
    summary = f"{map.size[0]} × {map.size[1]}     {session.shown_camera.zoom:.0%}"
    x, y = session.pointer.tile if session.pointer and not session.playing else (-1, -1)
    if 0 <= x < map.size[0] and 0 <= y < map.size[1]:
        floor = map.floors[session.bench.floor]
        parts = [f"floor {floor.number}"] * (len(map.floors) > 1) + [f"{x}, {y}"]
        if floor.exists((x, y)):
            parts += [f"height {floor.height[y, x]:.3g}"]
            parts += [
                f"{name} {floor[name][y, x]:.3g}"
                for name in ("wall", "light", "speed")
                if floor[name][y, x] != floor[name].store.fill
            ]
            parts += ["occluder"] * bool(floor.occluder[y, x])
            parts += [str(flag.name).lower() for flag in iso.Nav(int(floor.nav[y, x]))]
        summary = "     ".join([*parts, "|", summary])
    if session.bench.place_request:
        text, is_error = "Click or drag on the map. Esc cancels.", False
    imgui.text_colored(imgui.ImVec4(*(BAD if is_error else ACCENT)), text)
    room = imgui.get_window_width() - imgui.calc_text_size(summary).x - 12
    if imgui.calc_text_size(text).x + 24 < room:
        imgui.same_line(room)
        imgui.text_disabled(summary)
