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
        """Close the group, and return what is within its padding as one item."""
        if self.horizontal:
            self._wrap()
        width, height = self._content()
        return Item((max(width, self.inside if self.width else 0), height), self._paint)

    def _content(self) -> Pair:
        widths, heights = ([item.size[axis] for item in self.items] or [0] for axis in (0, 1))
        gaps = self.gap * (len(widths) - 1)
        return (
            (sum(widths) + gaps, max(heights))
            if self.horizontal
            else (max(widths), sum(heights) + gaps)
        )

    def _paint(self, box: Box) -> None:
        x, y, width, height = box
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


def next_to(owner: Box, size: Pair, room: Box, *, below: bool) -> Box:
    """Return a box in `room`: above or below `owner` as asked, or else opposite, or else beside."""
    (left, top, wide, tall), (width, height) = owner, size
    right, bottom = room[0] + room[2], room[1] + room[3]
    tops = [y for y in (top - height, top + tall) if room[1] <= y <= bottom - height]
    if tops:
        x, y = left + (wide - width) / 2, tops[-below]
    else:
        x = left + wide if right - left - wide >= left - room[0] else left - width
        y = top + (tall - height) / 2
    x, y = max(min(x, right - width), room[0]), max(min(y, bottom - height), room[1])
    return round(x), round(y), width, height


def overlap(box: Box, other: Box) -> Box:
    """Return the part of a box that lies within another."""
    left, top = max(box[0], other[0]), max(box[1], other[1])
    right, bottom = (min(box[n] + box[n + 2], other[n] + other[n + 2]) for n in range(2))
    return left, top, max(right - left, 0), max(bottom - top, 0)
