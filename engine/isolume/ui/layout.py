"""Where the HUD's widgets go in one frame."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from isolume.core import checks
from isolume.core.checks import Pair
from isolume.render.canvas.canvas import Canvas
from isolume.render.canvas.quads import ANCHORS, Box
from isolume.ui.boxes import Group, Item, Paint, anchored_box, inset, point_in
from isolume.ui.focus import Focus
from isolume.ui.skin import Face
from isolume.ui.theme import Theme


class Layout:
    """The stack of open rows and columns, and the space that panels have taken in this frame."""

    def __init__(self, canvas: Canvas, focus: Focus, theme: Theme) -> None:
        self._canvas, self._focus, self.theme = canvas, focus, theme
        self._groups: list[Group] = []
        self._stacked = defaultdict[Pair, float](float)
        """The height that panels have taken at each anchor."""

    @property
    def in_group(self) -> bool:
        """Whether a panel, a row or a column is open."""
        return bool(self._groups)

    def free_top(self) -> float:
        """Return the y just below the panels at the top centre of the picture."""
        return self.theme.margin + self._stacked[ANCHORS["top"]]

    def finish(self) -> None:
        """End the frame, so that the next panels start from the picture's edges again."""
        self._stacked.clear()

    def text_room(self) -> float:
        """Return the width to wrap a label to at first. A row may narrow it when it ends."""
        return self._groups[-1].inside if self._groups else self.room()

    def room(self) -> float:
        """Return the width in points that is left for the next widget in the open group."""
        if self._groups:
            return self._groups[-1].room_left()
        return max(self._canvas.size[0] - 2 * self.theme.margin, 0)

    def widest(self) -> float:
        """Return how wide the next widget can be before its panel runs off the picture."""
        width = self._canvas.size[0] - 2 * self.theme.margin
        width -= sum(2 * group.padding for group in self._groups)
        rows = [group for group in self._groups if group.horizontal]
        beside = sum(item.size[0] + row.gap for row in rows for item in row.items)
        # At the end of a full row, text would otherwise wrap after each letter.
        return max(width - beside, width / 4, 0)

    def fit_text(self, text: str, face: Face, beside: float = 0) -> tuple[Pair, float | None]:
        """Return the size of a widget's text, and the width to wrap it to if it is too long.

        `beside` is the width of the rest of the widget.
        """
        size, room = self._canvas.measure(text, **face), max(self.widest() - beside, face["size"])
        if size[0] <= room:
            return size, None
        return self._canvas.measure(text, width=room, **face), room

    @contextmanager
    def group(
        self,
        horizontal: bool,
        anchor: str,
        at: Pair | None,
        width: float | None,
        gap: float | None,
        padding: float = 0,
        background: Paint | None = None,
        name: str = "",
    ) -> Iterator[None]:
        """Open a row or a column for the `with` block, and place it when the block ends.

        `name` tells one scrolling group from the next at the same anchor.
        """
        side = checks.choice("anchor", anchor, ANCHORS)
        gap = self.theme.gap if gap is None else checks.number("gap", gap, 0)
        width = None if width is None else checks.number("width", width, 0)
        self._groups.append(Group(horizontal, gap, self.room(), width, padding, background))
        try:
            yield
        finally:
            group = self._groups.pop()
        self.place(group.as_item(), side, at, name)

    def add(self, size: Pair, paint: Paint, stretches: bool = True) -> None:
        """Add a widget to the open group, or else paint it at the top left of the picture."""
        self.place(Item(size, paint, stretches), ANCHORS["top-left"], None)

    def place(self, item: Item, anchor: Pair, at: Pair | None, name: str = "") -> None:
        """Add an item to the open group. With none open, paint it now, at `at` or by its anchor.

        Items with the same anchor stack, and one that is too tall for the picture scrolls.
        """
        if self._groups:
            return self._groups[-1].items.append(item)
        (width, height), margin, taken = self._canvas.size, self.theme.margin, 0.0
        if at is None:
            x, y = point_in(inset((0, 0, width, height), margin), *anchor)
            taken = self._stacked[anchor] * (anchor[1] != 0.5)
            at = x, y + taken * (1 - 2 * anchor[1])
            self._stacked[anchor] += item.size[1] + self.theme.gap * 1.5
        box = anchored_box(item.size, checks.pair("at", at), anchor)
        if (excess := box[3] + 2 * margin + taken - height) <= 0:
            item.paint(box)
        else:
            self._paint_scrolled(item, box, anchor, name, taken, excess)

    def _paint_scrolled(
        self, item: Item, box: Box, anchor: Pair, name: str, taken: float, excess: float
    ) -> None:
        """Paint an item that is `excess` too tall, beside other panels that are `taken` high."""
        (width, height), margin, focus = self._canvas.size, self.theme.margin, self._focus
        top = taken * (anchor[1] == 0)
        room = box[0], top, box[2], max(height - taken, 0)
        offset = focus.scrolled(focus.key("scroll", anchor), name, room, excess)
        # On the side where it meets other panels, the margin is already theirs.
        start, overlap = (margin, margin) if top else (0, margin * bool(taken))
        focus.clip_box = 0, top + start, width, max(room[3] - overlap, 0)
        with self._canvas.clip(focus.clip_box):
            item.paint((box[0], round(top + margin - offset), box[2], box[3]))
        focus.clip_box = None
