"""Where the HUD's widgets go in one frame."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from isolume.core import checks
from isolume.core.checks import Pair
from isolume.core.errors import Error
from isolume.render.canvas.canvas import Canvas
from isolume.render.canvas.quads import ANCHORS, Box
from isolume.render.canvas.span import Text
from isolume.ui.boxes import Group, Item, Paint, anchored_box, inset, next_to, overlap, point_in
from isolume.ui.focus import REGION, Focus, Memory
from isolume.ui.scrolling import BAR_WIDTH, WHEEL_STEP, Scroller
from isolume.ui.skin import Face, Skin

DEEPEST = 64
SHORTEST_VIEW = 40
"""A panel's title scrolls too, if it would leave less room than this for the rest."""


class Frame(NamedTuple):
    """What a panel has round its widgets."""

    padding: float = 0
    background: Paint | None = None
    name: Text = ""
    """It tells one scrolling group from the next at the same anchor."""
    title: Callable[[], Item] | None = None


class ScrolledGroup(Memory):
    """How far a group that is too tall is scrolled."""

    def __init__(self) -> None:
        self.scroller, self.height = Scroller(), 0.0
        self.name: Text = ""


class Layout:
    """The stack of open rows and columns, and the space that panels have taken in this frame."""

    def __init__(self, canvas: Canvas, focus: Focus, skin: Skin) -> None:
        self._canvas, self._focus, self.skin = canvas, focus, skin
        self._groups: list[Group] = []
        self._stacked = defaultdict[Pair, float](float)
        """The height that panels have taken at each anchor."""
        self._popups: list[Callable[[], object]] = []

    @property
    def in_group(self) -> bool:
        """Whether a panel, a row or a column is open."""
        return bool(self._groups)

    def free_top(self) -> float:
        """Return the y just below the panels at the top centre of the picture."""
        return self.skin.theme.margin + self._stacked[ANCHORS["top"]]

    def paint_popups(self) -> None:
        """Paint the popups, which lie over all the panels."""
        popups, self._popups = self._popups, []
        for paint in popups:
            paint()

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
        return max(self._canvas.size[0] - 2 * self.skin.theme.margin, 0)

    def widest(self) -> float:
        """Return how wide the next widget can be before its panel runs off the picture."""
        width = self._canvas.size[0] - 2 * self.skin.theme.margin
        width -= sum(2 * group.padding for group in self._groups)
        rows = [group for group in self._groups if group.horizontal]
        beside = sum(item.size[0] + row.gap for row in rows for item in row.items)
        # At the end of a full row, text would otherwise wrap after each letter.
        return max(width - beside, width / 4, 0)

    def fit_text(self, text: Text, face: Face, beside: float = 0) -> tuple[Pair, float | None]:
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
        anchor: str = "top-left",
        at: Pair | None = None,
        size: tuple[float | None, float | None] = (None, None),
        gap: float | None = None,
        frame: Frame = Frame(),  # noqa: B008
    ) -> Iterator[None]:
        """Open a row or a column for the `with` block, and place it when the block ends.

        `size` is its least width and its greatest height. What is taller scrolls.
        """
        if len(self._groups) >= DEEPEST:
            raise Error(f"panels, rows and columns are nested more than {DEEPEST} deep")
        side = checks.choice("anchor", anchor, ANCHORS)
        gap = self.skin.theme.gap if gap is None else checks.number("gap", gap, 0)
        width, height = (
            None if value is None else checks.number(name, value, 0)
            for name, value in zip(("width", "height"), size, strict=True)
        )
        self._groups.append(Group(horizontal, gap, self.room(), width, frame.padding))
        try:
            title = frame.title and frame.title()
            yield
        finally:
            group = self._groups.pop()
        if not self._groups:
            margin = self.skin.theme.margin  # of which the far one gives way, if it is large
            free = self._canvas.size[1] - margin - min(margin, 16) - self._taken(side, at)
            height = max(min(free if height is None else height, free), 0)
        self.place(self._framed(group, title, frame, height, side), side, at)

    @contextmanager
    def popup(self, owner: Callable[[], Box], frame: Frame, width: float = 0) -> Iterator[None]:
        """Open a column that is painted last, below the box that `owner` then returns."""
        outer, self._groups = self._groups, []
        group = Group(False, self.skin.theme.gap, self.room(), width or None, frame.padding)
        self._groups = [group]
        try:
            yield
        finally:
            self._groups = outer
        item, room = self._framed(group, None, frame, None, (0, 0)), (0, 0, *self._canvas.size)
        self._popups.append(
            lambda: item.paint(next_to(inset(owner(), -2), item.size, room, below=True))
        )

    def add(self, size: Pair, paint: Paint, stretches: bool = True) -> None:
        """Add a widget to the open group, or else paint it at the top left of the picture."""
        self.add_item(Item(size, paint, stretches))

    def add_item(self, item: Item) -> None:
        """Add an item to the open group, or else to a column of its own at the top left."""
        if self._groups:
            return self._groups[-1].items.append(item)
        with self.group(False):
            self._groups[-1].items.append(item)

    def place(self, item: Item, anchor: Pair, at: Pair | None) -> None:
        """Add an item to the open group. With none open, paint it now, at `at` or by its anchor.

        Items with the same anchor stack.
        """
        if self._groups:
            return self._groups[-1].items.append(item)
        if at is None:
            x, y = point_in(inset((0, 0, *self._canvas.size), self.skin.theme.margin), *anchor)
            at = x, y + self._taken(anchor, at) * (1 - 2 * anchor[1])
            self._stacked[anchor] += item.size[1] + self.skin.theme.gap * 1.5
        item.paint(anchored_box(item.size, checks.pair("at", at), anchor))

    @contextmanager
    def clipped(self, box: Box, region: Hashable) -> Iterator[None]:
        """Keep what is painted in the `with` block, and clicks on it, within a scrolling box."""
        focus = self._focus
        outer = focus.clip_box, focus.region
        focus.clip_box, focus.region = overlap(box, focus.clip_box or box), region
        try:
            with self._canvas.clip(box):
                yield
        finally:
            focus.clip_box, focus.region = outer

    def _taken(self, anchor: Pair, at: Pair | None) -> float:
        return self._stacked[anchor] if at is None and anchor[1] != 0.5 else 0

    def _framed(
        self, group: Group, title: Item | None, frame: Frame, tallest: float | None, anchor: Pair
    ) -> Item:
        """Return a closed group as one item: its frame, its fixed title and then its widgets."""
        padding = frame.padding
        above = title.size[1] + group.gap * bool(group.items) if title else 0
        if title and tallest is not None and tallest - 2 * padding - above < SHORTEST_VIEW:
            group.items.insert(0, title)
            title, above = None, 0
        content = group.as_item()
        width = max(content.size[0], title.size[0] if title else 0) + 2 * padding
        height = content.size[1] + above + 2 * padding
        scrolls = tallest is not None and height > tallest
        # The bar lies in the padding or in the picture's margin, if there is one.
        beside = BAR_WIDTH + 4 if scrolls and self._groups and padding < BAR_WIDTH + 4 else 0

        def paint(box: Box) -> None:
            if frame.background:
                frame.background(box)
            x, y, wide, tall = inset(box, padding)
            if title:
                title.paint((x, y, wide, title.size[1]))
            view = x, y + above, wide - beside, max(tall - above, 0)
            if scrolls:
                self._paint_scrolled(content, view, self._focus.key(REGION, anchor), frame.name)
            else:
                content.paint(view)

        return Item((width + beside, min(height, tallest or 0) if scrolls else height), paint)

    def _paint_scrolled(self, content: Item, view: Box, key: Hashable, name: Text) -> None:
        focus, height = self._focus, content.size[1]
        focus.begin()
        memory = focus.memory(key, ScrolledGroup)
        if memory.name != name and memory.height != height:  # then it was another group
            memory.scroller = Scroller()
        memory.name, memory.height, memory.scrolls, scroller = name, height, True, memory.scroller
        scroller.begin(1, lambda row: height, view[3], follow=False)
        focus.show(key, (view[0], view[1], view[2] + BAR_WIDTH + 2, view[3]))
        paint_bar = scroller.use_input(
            focus, key, (view[0] + view[2] + 1, view[1], BAR_WIDTH, view[3])
        )
        selected = focus.selection.selected
        if focus.keyboard_active and (shown := focus.shown.get(selected)) and shown.region == key:
            _, top, _, tall = focus.memory_of(selected).part() or shown.box
            margin = min(WHEEL_STEP, (view[3] - tall) / 2)
            below = top + tall + margin - view[1] - view[3]
            scroller.move(max(below, 0) + min(top - margin - view[1], 0))
        glow = 6
        with self.clipped((view[0] - glow, view[1], view[2] + 2 * glow, view[3]), key):
            content.paint((view[0], view[1] - round(scroller.position[1]), view[2], height))
        outer, focus.region = focus.region, key
        paint_bar(self.skin)
        focus.region = outer
