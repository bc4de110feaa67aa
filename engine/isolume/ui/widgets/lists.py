"""Lists, tables and logs. Only the rows in view are ever read, measured or painted."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

from isolume.core import checks
from isolume.core.checks import Pair
from isolume.core.errors import Error
from isolume.render.canvas.quads import Box
from isolume.render.canvas.span import Text, plain_text
from isolume.render.canvas.text import ALIGNMENTS
from isolume.ui.boxes import inset, point_in
from isolume.ui.colors import faded
from isolume.ui.navigation import Step
from isolume.ui.scrolling import BAR_WIDTH, WHEEL_STEP
from isolume.ui.widgets.cells import Cells
from isolume.ui.widgets.context import Context, listed, sides

EDGE, CELL_PADDING = 3, 7
ROW_PADDING = 8
Cell = Text | float


class Table(NamedTuple):
    """What a table shows. A list is a table of one column, whose rows are its cells."""

    headers: list[Text]
    rows: Sequence[Any]
    is_list: bool
    selected: int | None
    align: list[float] | None = None

    def cells(self, row: int) -> Sequence[Cell]:
        """Return the cells of one row."""
        cells: Sequence[Cell] = (self.rows[row],) if self.is_list else self.rows[row]
        if not _is_sequence(cells) or len(cells) != len(self.headers):
            raise Error(f"row {row} of a table must be a list of {len(self.headers)} cells")
        return cells


class TableMemory(Cells):
    """A table's cursor, and how wide each column has had to be. Columns only grow."""

    is_long = True

    def __init__(self) -> None:
        super().__init__()
        self.widths: list[float] = []
        self.selected: int | None = None


class LogMemory(Cells):
    """How far a log is scrolled. It has no cursor, so up and down scroll it."""

    is_long = True
    pending = 0

    def step(self, step: Step) -> bool:
        """Scroll, unless it is at that end."""
        blocked = self.scroller.at_end if step[1] > 0 else self.scroller.position == (0, 0)
        self.pending = 0 if blocked else step[1]
        return bool(self.pending)

    def enter(self, origin: Pair) -> None:
        """Stay where it is."""

    def part(self, index: int | None = None) -> Box | None:
        """Return the box of a line, or by default the whole view."""
        return self.view if index is None else super().part(index)


def checked_rows(name: str, rows: Sequence[Any]) -> Sequence[Any]:
    """Return a sequence as it is, without reading its items."""
    if not _is_sequence(rows):
        raise Error(f"{name} must be a list or another sequence, got {type(rows).__name__}")
    return rows


def _is_sequence(value: object) -> bool:
    is_indexed = hasattr(value, "__len__") and hasattr(value, "__getitem__")
    return is_indexed and not isinstance(value, str | Mapping) and getattr(value, "ndim", 1) > 0


def alignments(align: Sequence[str] | None, columns: int) -> list[float] | None:
    """Check the alignment of each column, and return it as a share from 0 for left to 1."""
    if align is None:
        return None
    if len(names := listed("align", align)) != columns:
        raise Error(f"align has {len(names)} entries, for a table of {columns} columns")
    return [checks.choice("alignment", name, ALIGNMENTS) for name in names]


def table(
    ui: Context, content: Table, width: float | None, height: float, key: Hashable
) -> int | None:
    """Add a table that is at most `height` tall, and return the row that was clicked, if any."""
    skin, count, selected = ui.skin, len(content.rows), content.selected
    height = checks.number("height", height, 0, 1e5)
    if selected is not None:
        checks.integer("selected", selected)
    name = " ".join(map(plain_text, content.headers))
    state = ui.interaction.widget_state("table", (name,), key)
    memory = ui.focus.memory(state.key, TableMemory)
    if selected != memory.selected and selected is not None and 0 <= selected < count:
        memory.cursor, memory.reveals_cursor = selected, True
    memory.selected, clicked = selected, memory.update(ui, state, count)

    row_height = skin.line_height + ROW_PADDING
    above = row_height + 2 if any(content.headers) else 0
    tall = min(max(count, 1) * row_height + above + 2 * EDGE, max(height, above + row_height))
    bar = BAR_WIDTH * (count * row_height + above + 2 * EDGE > tall)

    @cache
    def measured(row: int) -> list[tuple[Text, float, bool]]:
        """Return each cell's text, its width, and whether it is a number."""
        cells = [(_text_of(cell), isinstance(cell, Real)) for cell in content.cells(row)]
        return [(text, ui.canvas.measure(text, **skin.body)[0], number) for text, number in cells]

    if len(memory.widths) != len(content.headers):
        memory.widths = [0.0] * len(content.headers)
    first = max(min(memory.scroller.position[0], count - 1), 0)
    for row in range(first, min(first + int(tall // row_height) + 2, count)):
        memory.widths = [
            max(old, cell[1]) for old, cell in zip(memory.widths, measured(row), strict=True)
        ]
    needed = [
        max(old, ui.canvas.measure(header, **skin.caption)[0]) + 2 * CELL_PADDING
        for old, header in zip(memory.widths, content.headers, strict=True)
    ]
    wide = sum(needed) + 2 * EDGE + bar if width is None else checks.number("width", width, 0, 1e5)

    def paint(box: Box) -> None:
        ui.interaction.show(state, box)
        skin.well(box, skin.theme.radius)
        x, y, inner, room = inset(box, EDGE)
        columns = _columns(x, inner - bar, needed)
        align = content.align or [float(cell[2]) for cell in measured(first)] if count else None
        align = align or [0.0] * len(columns)
        if above:
            for header, column, side in zip(content.headers, columns, align, strict=True):
                size = ui.canvas.measure(header, **skin.caption)[0]
                _paint_cell(ui, header, size, (column[0], y, column[1], row_height), side, True)
            skin.shade((x, y + row_height, inner, 1), faded(skin.theme.trim, 0.5))
        memory.columns = [(x, inner - bar)]
        with memory.scrolled(
            ui, state, (x, y + above, inner, room - above), lambda _: row_height
        ) as rows:
            for number, top, _ in rows:
                band = x, top, inner - bar, row_height
                skin.row_highlight(band, number == selected, number == memory.highlighted)
                for (text, size, _), column, side in zip(
                    measured(number), columns, align, strict=True
                ):
                    _paint_cell(
                        ui, text, size, (column[0], top, column[1], row_height), side, False
                    )
        if state.focused and not count:
            skin.focus_ring(box)

    ui.layout.add((min(wide, ui.layout.room()), tall), paint)
    return clicked


def log(ui: Context, lines: Sequence[Text], size: float | Pair, title: Text, key: Hashable) -> None:
    """Add lines that wrap. While it is scrolled to its end, it stays there."""
    skin, count, (wide, tall) = ui.skin, len(lines), sides(size)
    state = ui.interaction.widget_state("log", (plain_text(title),), key)
    memory = ui.focus.memory(state.key, LogMemory)
    memory.count, above = count, skin.line_height + ROW_PADDING if title else 0

    def paint(box: Box) -> None:
        ui.interaction.show(state, box)
        skin.well(box, skin.theme.radius)
        x, y, inner, room = inset(box, EDGE)
        if title:
            width = ui.canvas.measure(title, **skin.caption)[0]
            _paint_cell(ui, title, width, (x, y, inner, above), 0, True)
            skin.shade((x, y + above - 1, inner, 1), faded(skin.theme.trim, 0.5))
        wrap = max(inner - BAR_WIDTH - CELL_PADDING, 1)

        @cache
        def height_of(line: int) -> float:
            return ui.canvas.measure(lines[line], width=wrap, **skin.body)[1]

        view, memory.columns = (x, y + above, inner, max(room - above, 0)), [(x, inner)]
        if memory.pending:
            memory.scroller.begin(count, height_of, view[3], follow=True)
            memory.scroller.move(memory.pending * WHEEL_STEP)
            memory.pending = 0
        with memory.scrolled(ui, state, view, height_of, follow=True) as rows:
            for number, top, _ in rows:
                at = x + CELL_PADDING, top
                ui.canvas.text(lines[number], at, skin.well_ink, width=wrap, **skin.body)
        if state.focused and ui.focus.keyboard_active:
            skin.focus_ring(box)

    ui.layout.add((min(wide, ui.layout.room()), tall), paint)


def _text_of(cell: Cell) -> Text:
    return f"{cell:.12g}" if isinstance(cell, Real | float | int) else cell


def _columns(left: float, room: float, needed: list[float]) -> list[Pair]:
    """Return each column's left and width. The first takes what is spare, and the widest shrink."""
    widths = [needed[0] + max(room - sum(needed), 0), *needed[1:]]
    for done, index in enumerate(sorted(range(len(widths)), key=widths.__getitem__)):
        widths[index] = min(widths[index], room / (len(widths) - done))
        room -= widths[index]
    return [(left + sum(widths[:index]), width) for index, width in enumerate(widths)]


def _paint_cell(ui: Context, text: Text, width: float, box: Box, side: float, header: bool) -> None:
    """Paint a cell's text, which is `width` wide. What does not fit is cut off."""
    skin, room = ui.skin, box[2] - 2 * CELL_PADDING
    face, ink = (skin.caption, skin.well_accent) if header else (skin.body, skin.well_ink)
    at = box[0] + CELL_PADDING + max(room - width, 0) * side, point_in(box)[1]
    if width <= room + 0.5:
        return ui.canvas.text(text, at, ink, anchor="left", **face)
    with ui.canvas.clip((at[0], box[1], room, box[3])):
        ui.canvas.text(text, at, ink, anchor="left", **face)
