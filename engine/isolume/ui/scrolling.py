"""Scrolling by rows, at a cost that depends only on the rows in view (virtual scrolling)."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from isolume.render.canvas.quads import Box
from isolume.ui.focus import Focus
from isolume.ui.skin import Skin

WHEEL_STEP = 48
BAR_WIDTH, SHORTEST_THUMB = 10, 24

Position = tuple[int, float]
"""The first row in view, and how many points of it are hidden."""


class Row(NamedTuple):
    """A row in view. Its top is in points from the top of the picture."""

    number: int
    top: float
    height: float


class Scroller:
    """How far some rows are scrolled. Each frame calls `begin`, moves it, and asks for `rows`."""

    def __init__(self) -> None:
        self.position: Position = (0, 0.0)
        self.end: Position = (0, 0.0)
        """The position at which the last row is at the bottom."""
        self.at_end = True
        self._grip: float | None = None
        """Where the mouse holds the bar's thumb, in points from its top."""
        self._count, self._room = 0, 0.0
        self._height_of: Callable[[int], float] = lambda row: 1

    @property
    def overflows(self) -> bool:
        """Whether there is more than fits."""
        return self.end > (0, 0.5)

    def begin(
        self, count: int, height_of: Callable[[int], float], room: float, follow: bool
    ) -> None:
        """Take this frame's rows. With `follow`, a view that was at the end stays there."""
        self._count, self._height_of, self._room = count, height_of, room
        self.end = self._moved((count - 1, height_of(count - 1)), -room) if count else (0, 0.0)
        self._go_to(self.end if follow and self.at_end else self.position)

    def move(self, points: float) -> None:
        """Scroll down by a distance, or up if it is negative."""
        if points and self._count:
            self._go_to(self._moved(self.position, points))

    def reveal(self, row: int) -> None:
        """Scroll as little as is needed to show the whole of a row."""
        if row < self._count:
            lowest = self._moved((row, self._height_of(row)), -self._room)
            self._go_to(min(max(self.position, lowest), (row, 0.0)))

    def rows(self, top: float) -> list[Row]:
        """Return the rows that show in a view whose top is at `top`."""
        (number, hidden), rows = self.position, []
        y = top - hidden
        while number < self._count and y < top + self._room:
            rows.append(Row(number, y, height := self._height_of(number)))
            number, y = number + 1, y + height
        return rows

    def use_input(self, focus: Focus, key: Hashable, track: Box) -> Callable[[Skin], None]:
        """Apply the wheel and drags of a bar in `track`. Return a function that paints that bar."""
        self.move(-focus.scroll_notches(key) * WHEEL_STEP)
        if not self.overflows:
            return lambda skin: None
        state, _ = focus.widget_state("scroll bar", (), key)
        last = self._in_rows(self.end)
        length = min(max(track[3] * (1 - last / self._count), SHORTEST_THUMB), track[3] * 0.9)
        travel = max(track[3] - length, 1)
        if state.dragged is None:
            self._grip = None
        else:
            y, top = state.dragged[1] * track[3], travel * self._in_rows(self.position) / last
            if self._grip is None:  # a press beside the thumb brings its middle there
                self._grip = y - top if 0 <= y - top <= length else length / 2
            rows = min(max((y - self._grip) / travel, 0), 1) * last
            self._go_to(
                self.end if rows == last else (int(rows), rows % 1 * self._height_of(int(rows)))
            )

        def paint(skin: Skin) -> None:
            focus.show(state.key, track)
            skin.scroll_bar(track, travel * self._in_rows(self.position) / last, length, state)

        return paint

    def _go_to(self, position: Position) -> None:
        self.position = min(position, self.end)
        self.at_end = self.position == self.end

    def _in_rows(self, position: Position) -> float:
        return position[0] + position[1] / max(self._height_of(position[0]), 1)

    def _moved(self, position: Position, points: float) -> Position:
        row, y = position[0], position[1] + points
        while y < 0 and row > 0:
            row -= 1
            y += self._height_of(row)
        while row < self._count - 1 and y >= self._height_of(row):
            y -= self._height_of(row)
            row += 1
        return row, max(y, 0.0)
