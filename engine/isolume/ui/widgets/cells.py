"""One widget with many parts in rows and columns, such as a list, a grid of slots or a tab bar."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from isolume.core.checks import Pair
from isolume.render.canvas.quads import Box
from isolume.ui.boxes import contains, point_in
from isolume.ui.focus import Memory, WidgetState
from isolume.ui.navigation import Step
from isolume.ui.scrolling import BAR_WIDTH, Row, Scroller
from isolume.ui.widgets.context import Context


class Cells(Memory):
    """Which cell the keys and the mouse are on. Cells are counted along each row in turn."""

    def __init__(self) -> None:
        self.count = self.cursor = 0
        self.rows: list[Row] = []
        self.columns: list[Pair] = [(0, 0)]
        """The rows in view, and the left and width of each column, as they were last painted."""
        self.view: Box = 0, 0, 0, 0
        self.scroller = Scroller()
        self.pressed: int | None = None
        """The cell that the mouse went down on."""
        self.highlighted: int | None = None
        self.reveals_cursor = False

    def step(self, step: Step) -> bool:
        """Move the cursor, unless it is at that edge."""
        width = len(self.columns)
        row, column = self.cursor // width + step[1], self.cursor % width + step[0]
        if not (0 <= column < width and 0 <= row * width < self.count):
            return False
        target = min(row * width + column, self.count - 1)
        moved, self.cursor, self.reveals_cursor = target != self.cursor, target, True
        return moved

    def enter(self, origin: Pair) -> None:
        """Put the cursor on the cell in view that is nearest to where the focus comes from."""
        width = len(self.columns)
        cells = (row.number * width + column for row in self.rows for column in range(width))
        boxes = {cell: box for cell in cells if (box := self.part(cell))}
        if boxes:
            self.cursor = min(boxes, key=lambda cell: math.dist(point_in(boxes[cell]), origin))
            self.reveals_cursor = True

    def part(self, index: int | None = None) -> Box | None:
        """Return the box of a cell that is in view, by default the cursor's."""
        index = self.cursor if index is None else index
        number, column = divmod(index, len(self.columns))
        place = number - self.rows[0].number if self.rows else -1
        if not (0 <= place < len(self.rows) and index < self.count):
            return None
        (left, width), (_, top, height) = self.columns[column], self.rows[place]
        return left, top, width, height

    def at(self, point: Pair) -> int | None:
        """Return the cell at a point, if there is one."""
        if contains(self.view, point):
            rows = (row.number for row in self.rows if 0 <= point[1] - row.top < row.height)
            for number in rows:
                for column, (left, width) in enumerate(self.columns):
                    index = number * len(self.columns) + column
                    if 0 <= point[0] - left < width and index < self.count:
                        return index
        return None

    def update(self, ui: Context, state: WidgetState, count: int) -> int | None:
        """Apply this frame's input to `count` cells, and return any that was clicked."""
        focus, before = ui.focus, self.highlighted
        self.count, self.cursor = count, max(min(self.cursor, count - 1), 0)
        pointed = self.at(focus.cursor) if state.hovered else None
        went_down = state.hovered and focus.own_input.pressed("click")
        if went_down:
            self.pressed = pointed
        if pointed is not None and (went_down or any(ui.input.cursor_motion)):
            self.cursor = pointed
        by_keys = state.focused and count and (focus.keyboard_active or pointed is None)
        self.highlighted = self.cursor if by_keys else pointed
        if self.highlighted != before:
            focus.restart_tooltip()
        if not (state.clicked and count):
            return None
        if state.dragged is None:
            self.reveals_cursor = True
            return self.cursor
        return pointed if pointed == self.pressed else None

    def place(self, box: Box, rows: list[Row], columns: list[Pair]) -> None:
        """Note where the cells are painted, if they do not scroll."""
        self.view, self.rows, self.columns = box, rows, columns

    @contextmanager
    def scrolled(
        self,
        ui: Context,
        state: WidgetState,
        view: Box,
        height_of: Callable[[int], float],
        follow: bool = False,
    ) -> Iterator[list[Row]]:
        """Yield the rows that show in a view, to be painted. A bar goes at the view's right."""
        scroller, width = self.scroller, len(self.columns)
        scroller.begin(-(-self.count // width), height_of, view[3], follow)
        track = view[0] + view[2] - BAR_WIDTH, view[1], BAR_WIDTH, view[3]
        paint_bar = scroller.use_input(ui.focus, state.key, track)
        if self.reveals_cursor:
            scroller.reveal(self.cursor // width)
        self.view, self.rows, self.reveals_cursor = view, scroller.rows(view[1]), False
        self.scrolls = scroller.overflows
        if self.rows and self.part() is None:  # the wheel has left the cursor behind
            nearest = min(max(self.cursor // width, self.rows[0].number), self.rows[-1].number)
            self.cursor = min(nearest * width + self.cursor % width, self.count - 1)
        if not self.scrolls:
            yield self.rows
            return
        with ui.layout.clipped((view[0] - 2, view[1], view[2] + 2, view[3]), state.key):
            yield self.rows
            paint_bar(ui.skin)
