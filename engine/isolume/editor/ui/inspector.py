"""The right panel: the selected thing, the flags of a region, and what is wrong with the level."""

from functools import partial
from inspect import getdoc

from imgui_bundle import imgui

import isolume as iso
from isolume.core.layer import REGION
from isolume.editor import things
from isolume.editor.brushes import Prefab
from isolume.editor.session import Session
from isolume.editor.things import Ref, Scenery, TileObject
from isolume.editor.ui import widgets
from isolume.editor.ui.forms import Form
from isolume.editor.ui.style import ACCENT, BAD, GOOD, ICONS, TEXT, look_of
from isolume.editor.units import Unit
from isolume.maps.feature import FLAGS

MAX_LISTED = 200
MAX_AUTO_CHECK_TILES = 256 * 256
"""The most tiles of a map that is checked after every edit. A larger one would lag."""
HINTS = {
    "Paint": "Left button",
    "Erase": "Right button",
    "Move about": "W A S D, middle button",
    "Zoom, turn": "Wheel, Q, E",
    "Brush size": "[ and ]",
    "Select": "V, then click or drag",
    "Floor": "Page Up, Page Down",
    "Play": "F5, from the cursor",
}


class Inspector:
    """The right panel, with its tabs Properties, Flags and Check."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.findings: list[iso.Finding] = []
        self.region: tuple[int, int] | None = None
        """The (x, y) of the region whose flags are showing, if any are."""
        self._checked: object = None
        self._tab = "Properties"

    def show(self) -> None:
        """Show the tabs, and the contents of the open one."""
        tabs = {"Properties": self._properties, "Flags": self._flags, "Check": self._check}
        titles, self.region = list(tabs), None
        if (clicked := widgets.grid(titles, titles.index(self._tab))) is not None:
            self._tab = titles[clicked]
        imgui.begin_child(self._tab)
        tabs[self._tab]()
        imgui.end_child()

    def _properties(self) -> None:
        bench, form = self._session.bench, Form(self._session.bench, self._session.attempt)
        if len(bench.selection) == 1:
            thing = things.read(bench.world, ref := bench.selection[0])

            def change(new: iso.Feature) -> None:
                if things.exists(bench.world, ref):
                    changed = bench.edits.change(ref, new)
                    if new.floor != thing.floor:
                        bench.set_floor(new.floor)
                    bench.selection = [changed]

            _heading(thing)
            # Each thing has its own ids, or a field being typed in would write to the next one.
            # Scenery takes a new id at each change, which must not end a drag.
            with widgets.id_scope(ref.home if ref.home == "scenery" else ref):
                form.show(thing, change, _unused(thing))
        elif bench.selection:
            imgui.separator_text(f"{len(bench.selection)} things")
            self._list(bench.selection)
        elif bench.tool == "place":
            _heading(bench.held, "New")
            ends = ("to", "to_floor") if isinstance(bench.held, iso.Link) else ()
            form.show(bench.held, bench.hold, ("at", "area", "floor", *ends, *_unused(bench.held)))
            how = "Drag over its area" if isinstance(bench.held, iso.Zone) else "Click on the map"
            widgets.note(f"{how} to place it.", ACCENT)
        else:
            imgui.separator_text("Nothing is selected")
            for what, how in HINTS.items():
                widgets.label(what)
                imgui.text(how)
        if bench.selection:
            imgui.spacing()
            if widgets.button(f"{ICONS['trash']}  Delete", width=-1):
                bench.delete()

    def _list(self, refs: list[Ref]) -> None:
        bench = self._session.bench
        for ref in refs[:MAX_LISTED]:
            thing = things.read(bench.world, ref)
            title = thing.name or getattr(thing, "sprite", None)
            title = title if isinstance(title, str) else widgets.spaced(type(thing).__name__)
            x, y = map(int, thing.center)
            if imgui.selectable(f"{look_of(type(thing))[0]}  {title}  ({x}, {y})##{ref}", False)[0]:
                bench.set_floor(thing.floor)
                bench.selection, bench.marked, bench.tool = [ref], None, "select"
                self._tab = "Properties"

    def _flags(self) -> None:
        session, bench = self._session, self._session.bench
        world, place = bench.world, bench.painter.looking_at
        if bench.selection:
            place = things.read(world, bench.selection[0]).box[:2]
        row, column = world.map._bounds.tile_index("place", place)
        self.region = x, y = int(column) // REGION, int(row) // REGION
        imgui.separator_text(f"Region {x}, {y}")
        widgets.note("That of the selection, or else the one in the middle of the view.")
        ids, boxes = things.feature_boxes(world)
        corner = x * REGION, y * REGION
        here = ((boxes[:, 2:] >= corner) & (boxes[:, :2] - REGION < corner)).all(axis=1)
        features = {id: world.features[id] for id in ids[here].tolist()}
        for flag in range(FLAGS):
            with widgets.id_scope(flag):
                toggled, on = imgui.checkbox(f"Flag {flag}", world.flags.get(corner, flag))
                if toggled:
                    session.attempt(partial(bench.edits.set_flag, (x, y), flag, on))
                imgui.same_line(imgui.get_content_region_avail().x - 96)
                if widgets.button("Add action", width=96):
                    imgui.open_popup("actions")
                self._actions_menu(flag)
                imgui.indent(30)
                self._list(
                    [Ref("feature", id) for id, f in features.items() if _uses_flag(f, flag)]
                )
                imgui.unindent(30)

    def _actions_menu(self, flag: int) -> None:
        session = self._session
        if imgui.begin_popup("actions"):
            for name, kind in session.bench.world.rules.features.items():
                if issubclass(kind, iso.Action) and imgui.menu_item_simple(widgets.spaced(name)):
                    session.attempt(partial(session.bench.hold_new, kind, flag=flag))
                    self._tab = "Properties"
            imgui.end_popup()

    def _check(self) -> None:
        session, edits = self._session, self._session.bench.edits
        width, height = edits.world.map.size
        state = edits, edits.revision
        if width * height <= MAX_AUTO_CHECK_TILES:
            due = state != self._checked and session.is_idle
        else:
            due = widgets.button("Check now", state != self._checked, width=-1)
        if due:
            self._checked, self.findings = state, []
            session.attempt(lambda: self.findings.extend(iso.check(edits.world)))
        if state == self._checked and not self.findings:
            widgets.note(f"{ICONS['fine']}  Nothing is wrong with this level.", GOOD)
        for number, finding in enumerate(self.findings[:MAX_LISTED]):
            here = finding.level == edits.world.name
            text = f"Floor {finding.floor}: " * bool(finding.floor) + finding.message
            text = text if here else f"In {finding.level}: {text}"
            imgui.text_colored(imgui.ImVec4(*BAD), ICONS["warning"])
            imgui.same_line()
            corner, room = imgui.get_cursor_pos(), imgui.get_content_region_avail().x
            size = imgui.ImVec2(0, imgui.calc_text_size(text, wrap_width=room).y)
            if imgui.selectable(f"##finding {number}", False, 0, size)[0] and finding.at:
                session.go_to(finding.level, finding.at, finding.floor)
            imgui.set_cursor_pos(corner)
            widgets.note(text, TEXT)
            imgui.separator()
        if len(self.findings) > MAX_LISTED:
            widgets.note(f"and {len(self.findings) - MAX_LISTED} more")


def _heading(thing: iso.Feature, prefix: str = "") -> None:
    kind = type(thing)
    imgui.separator_text(f"{look_of(kind)[0]}  {widgets.spaced(prefix + kind.__name__)}")
    # A dataclass with no docstring is given its signature as one.
    if not (about := getdoc(kind) or "").startswith(f"{kind.__name__}("):
        widgets.note(" ".join(about.split("\n\n")[0].replace("`", "").split()))


def _unused(thing: iso.Feature) -> tuple[str, ...]:
    if isinstance(thing, Unit):
        return "name", "columns", "lamp", "effect"
    if isinstance(thing, TileObject):
        return "name", "floor", "layer", "tile"
    return ("name", "columns") if isinstance(thing, Scenery | Prefab) else ()


def _uses_flag(feature: iso.Feature, flag: int) -> bool:
    return flag in (getattr(feature, "flag", None), getattr(feature, "needs", None))
