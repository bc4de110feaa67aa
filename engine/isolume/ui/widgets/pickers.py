"""Choosing one of several options: tabs and dropdowns."""

from collections.abc import Hashable

from isolume.core.errors import Error
from isolume.render.canvas.quads import Box
from isolume.render.canvas.span import Text, checked_text, plain_text
from isolume.ui.boxes import point_in
from isolume.ui.focus import Memory
from isolume.ui.scrolling import Row
from isolume.ui.widgets import lists
from isolume.ui.widgets.cells import Cells
from isolume.ui.widgets.context import Context, Options, Value, index_among

TAB_GAP, TAB_PADDING = 3, 14
ARROW = 26
SHORTEST_DROPDOWN, TALLEST_LIST = 150, 260
MAX_MEASURED = 32
"""A dropdown is as wide as the widest of this many of its options."""


class Tabs(Cells):
    """A tab bar, whose cursor is the tab that is open."""

    def enter(self, origin: tuple[float, float]) -> None:
        """Stay on the open tab."""


class Dropdown(Memory):
    """Whether a dropdown's list is open."""

    open_in: int | None = None
    """The last frame in which it was open."""
    opened_in = 0


def tabs(ui: Context, options: Options[Value], current: Value, key: Hashable) -> Value:
    """Add a bar of tabs, and return the one that is open after the player's input."""
    skin, (values, labels) = ui.skin, options
    index = _index_of(current, values, "tab")
    state = ui.interaction.widget_state("tabs", (" ".join(map(plain_text, labels)),), key)
    memory = ui.focus.memory(state.key, Tabs)
    stepped, memory.reveals_cursor = memory.reveals_cursor and state.nudged, False
    if (clicked := memory.update(ui, state, len(values))) is not None and state.dragged:
        index = clicked
    elif stepped:
        index = min(max(index + state.nudged, 0), len(values) - 1)
    if state.key in ui.focus.selection.group_of:
        index += ui.focus.take("next_tab") - ui.focus.take("previous_tab")
    for action in "previous_tab", "next_tab":
        ui.focus.claim(state.key, action)
    memory.cursor = index = index % len(values)
    sizes = [ui.canvas.measure(label, **skin.caption) for label in labels]
    widths = [width + 2 * TAB_PADDING for width, _ in sizes]
    gaps = TAB_GAP * (len(widths) - 1)

    def paint(box: Box) -> None:
        ui.interaction.show(state, box)
        (x, y, width, height), columns = box, list[tuple[float, float]]()
        for number, label in enumerate(labels):
            wide = round(widths[number] + (width - gaps - sum(widths)) / len(widths))
            is_open = number == index
            tab = (x, y + 3 * (number != index), wide, height - 3 * (number != index))
            skin.tab(tab, is_open, number == memory.highlighted and state.hovered)
            ink = skin.tab_ink(is_open)
            with ui.canvas.clip(tab):
                skin.text(label, point_in(tab), ink, anchor="center", **skin.caption)
            columns.append((x, wide))
            x += wide + TAB_GAP
        memory.place(box, [Row(0, y, height)], columns)
        skin.shade((box[0], y + height - 2, width, 2), skin.theme.trim)
        if state.focused and (part := memory.part(index)):
            skin.focus_ring(part)

    height = max(height for _, height in sizes) + 12
    ui.layout.add((min(sum(widths) + gaps, ui.layout.room()), height), paint)
    return values[index]


def dropdown(
    ui: Context, text: Text, current: Value, options: Options[Value], tooltip: Text, key: Hashable
) -> Value:
    """Add a box that opens a list, and return the option chosen after the player's input."""
    skin, (values, labels) = ui.skin, options
    index = _index_of(current, values, "option")
    widest = max(ui.canvas.measure(each, **skin.body)[0] for each in labels[:MAX_MEASURED])
    wide = min(
        max(widest + ARROW + 2 * lists.CELL_PADDING + 8, SHORTEST_DROPDOWN), ui.layout.room()
    )
    beside = wide + 2 * skin.theme.gap * bool(checked_text(text))
    (width, height), wrap = ui.layout.fit_text(text, skin.body, beside)
    state = ui.interaction.widget_state("dropdown", (plain_text(text),), key)
    memory, place = ui.focus.memory(state.key, Dropdown), list[Box]()
    if state.clicked:
        memory.opened_in = ui.frame
    if state.clicked or memory.open_in == ui.frame - 1:
        memory.open_in = ui.frame
        with ui.popup(place):
            content = lists.Table([""], labels, True, index)
            tallest = min(TALLEST_LIST, ui.canvas.size[1] / 2)
            picked = lists.table(ui, content, wide, tallest, (state.key, memory.opened_in))
            if picked is not None or ui.popup_dismissed():
                index, memory.open_in = index if picked is None else picked, None
    ink = skin.ink(ui.on_paper, state.highlighted)

    def paint(box: Box) -> None:
        size = wide if text else box[2]
        field = box[0] + box[2] - size, round(point_in(box)[1] - tall / 2), size, tall
        place.append(field)
        ui.interaction.show(state, box, tooltip)
        skin.text(text, point_in(box, 0), ink, anchor="left", width=wrap, **skin.body)
        skin.well(field, skin.theme.radius)
        with ui.canvas.clip((*field[:2], size - ARROW, tall)):
            at = field[0] + lists.CELL_PADDING + lists.EDGE, point_in(field)[1]
            ui.canvas.text(labels[index], at, skin.well_ink, anchor="left", **skin.body)
        skin.chevron((field[0] + size - ARROW, field[1], ARROW, tall), skin.well_accent)
        if state.highlighted:
            skin.focus_ring(field)

    tall = skin.line_height + 10
    ui.layout.add((width + beside, max(height, tall)), paint)
    return values[index]


def _index_of(current: Value, values: list[Value], what: str) -> int:
    if (index := index_among(current, values)) is None:
        shown = ", ".join(map(repr, values[:12])) or "none"
        raise Error(f"the current {what}, {current!r}, is not among those given: {shown}")
    return index
