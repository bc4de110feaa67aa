"""Rows and columns. Widgets are painted when their outermost group ends and so has a size."""

from collections.abc import Callable
from dataclasses import dataclass, field

from isolume.core.checks import Pair
from isolume.render.canvas.quads import Box

Paint = Callable[[Box], object]


@dataclass
class Item:
    """A widget or a closed group that waits to be placed: its size in points, and its painter."""

    size: Pair
    paint: Paint
    stretches: bool = True
    """Whether it grows to the width of its column, or takes a share of a row's spare width."""
    wrapped: Callable[[float], Pair] | None = None
    """For text, a function that returns its size when it is wrapped to a width."""


@dataclass
class Group:
    """An open row or column, which collects items and then lays them out. Lengths are in points."""

    horizontal: bool
    gap: float
    room: float
    """The greatest width that it may have."""
    width: float | None = None
    padding: float = 0
    background: Paint | None = None
    items: list[Item] = field(default_factory=list)

    def room_left(self) -> float:
        """Return the width left for the next item. A text counts as at most half of a row."""
        widths = (min(i.size[0], self.inside / 2) if i.wrapped else i.size[0] for i in self.items)
        return max(self.inside - self.horizontal * sum(width + self.gap for width in widths), 0)

    @property
    def inside(self) -> float:
        """The width that its items may fill, within the padding."""
        return max(min(self.width or self.room, self.room) - 2 * self.padding, 0)

    def _wrap(self) -> None:
        """Share a row's free width among its texts. The narrowest keep the width that they need."""
        texts = sorted((item for item in self.items if item.wrapped), key=lambda item: item.size)
        left = self.inside - self._content()[0] + sum(item.size[0] for item in texts)
        for number, item in enumerate(texts):
            if item.wrapped and item.size[0] > (share := left / (len(texts) - number)):
                item.size = item.wrapped(max(share, 0))
            left -= item.size[0]

    def as_item(self) -> Item:
        """Close the group, and return it as one item for the group around it."""
        if self.horizontal:
            self._wrap()
        width, height = (side + 2 * self.padding for side in self._content())
        return Item((max(width, min(self.width or 0, self.room)), height), self._paint)

    def _content(self) -> Pair:
        widths, heights = ([item.size[axis] for item in self.items] or [0] for axis in (0, 1))
        gaps = self.gap * (len(widths) - 1)
        return (
            (sum(widths) + gaps, max(heights))
            if self.horizontal
            else (max(widths), sum(heights) + gaps)
        )

    def _paint(self, box: Box) -> None:
        if self.background:
            self.background(box)
        x, y, width, height = inset(box, self.padding)
        spare = (width - self._content()[0]) / max(sum(item.stretches for item in self.items), 1)
        for item in self.items:
            wide, tall = item.size
            if self.horizontal:
                wide += spare * item.stretches
                item.paint((x, y + (height - tall) // 2, wide, tall))
                x += wide + self.gap
            else:
                wide = width if item.stretches else wide
                item.paint((x + (width - wide) // 2, y, wide, tall))
                y += tall + self.gap


def inset(box: Box, by: float) -> Box:
    """Return a box with each edge moved inward, or outward if `by` is negative."""
    return box[0] + by, box[1] + by, box[2] - 2 * by, box[3] - 2 * by


def point_in(box: Box, across: float = 0.5, down: float = 0.5) -> Pair:
    """Return a point of a box, from (0, 0) at its top left to (1, 1). The default is its centre."""
    return box[0] + box[2] * across, box[1] + box[3] * down


def anchored_box(size: Pair, at: Pair, anchor: Pair) -> Box:
    """Return the box of a size whose `anchor`, from (0, 0) to (1, 1), lies at the point `at`."""
    return round(at[0] - size[0] * anchor[0]), round(at[1] - size[1] * anchor[1]), *size


def contains(box: Box, point: Pair) -> bool:
    """Return whether a point is in a box. The right and bottom edges are outside it."""
    return 0 <= point[0] - box[0] < box[2] and 0 <= point[1] - box[1] < box[3]
