"""What lies over all the widgets: toasts, a tooltip and shader errors."""

from collections import OrderedDict
from typing import NamedTuple

from isolume.core.checks import Pair
from isolume.render.canvas.canvas import BLACK, WHITE, Canvas
from isolume.render.canvas.quads import Box, Color
from isolume.ui.boxes import anchored_box, inset, point_in
from isolume.ui.skin import Face, Skin, faded, mixed

MAX_TOASTS, MAX_ERRORS = 4, 4
FADE_IN, FADE_OUT = 0.15, 0.5
TOOLTIP_WIDTH = 260
ERROR_RED = 0.42, 0.04, 0.04, 0.96
SMALLEST_TEXT = 6
"""The size in points below which text is not shrunk to fit the picture."""


class Fitted(NamedTuple):
    """Paragraphs that are laid out one below another."""

    faces: list[Face]
    heights: list[float]
    wrap: float
    """The width to wrap them to."""
    size: Pair


def _fit(canvas: Canvas, parts: list[tuple[str, Face]], width: float, room: Pair) -> Fitted:
    """Wrap paragraphs to `width`. If they are too tall for `room`, widen and then shrink them."""
    widest = max(room[0], 1)
    wrap, faces = min(max(width, 1), widest), [face for _, face in parts]
    while True:
        sizes = [
            canvas.measure(text, width=wrap, **face)
            for (text, _), face in zip(parts, faces, strict=True)
        ]
        widths, heights = ([size[axis] for size in sizes] for axis in (0, 1))
        smallest = min(face["size"] for face in faces) * 0.9 < SMALLEST_TEXT
        if sum(heights) <= room[1] or (wrap == widest and smallest):
            return Fitted(faces, heights, wrap, (max(widths), sum(heights)))
        if wrap < widest:
            wrap = min(wrap * 1.5, widest)
        else:
            faces = [{"font": face["font"], "size": face["size"] * 0.9} for face in faces]


class Toasts:
    """The messages that show at the top of the picture for a while."""

    def __init__(self) -> None:
        self.showing = OrderedDict[str, tuple[float, float, Color | None]]()
        """For each text, its age in seconds, the seconds that it has left, and its colour."""

    def add(self, text: str, seconds: float, color: Color | None) -> None:
        """Add a message. If the same text is showing already, its time is renewed."""
        self.showing[text] = self.showing.get(text, (0,))[0], seconds, color
        if len(self.showing) > MAX_TOASTS:
            self.showing.popitem(last=False)

    def draw(self, skin: Skin, top: float, seconds: float) -> None:
        """Draw them from `top` down, and age them. Those with no room wait for their turn."""
        theme, canvas = skin.theme, skin.canvas
        bottom, first = canvas.size[1] - theme.gap, True
        room = canvas.size[0] - 2 * theme.margin - 56, bottom - theme.gap - 14
        for text, (age, left, color) in list(self.showing.items()):
            if left <= 0:
                del self.showing[text]
                continue
            fitted = _fit(canvas, [(text, skin.caption)], canvas.size[0] * 0.6, room)
            width, height = fitted.size[0] + 56, fitted.size[1] + 14
            if first:
                top, first = max(min(top, bottom - height), 0), False
            elif top + height > bottom:
                break
            self.showing[text] = age + seconds, left - seconds, color
            opacity = min((age + seconds) / FADE_IN, left / FADE_OUT, 1) if seconds else 1
            box = anchored_box((width, height), (canvas.size[0] / 2, top), (0.5, 0))
            canvas.rect(
                box,
                faded(theme.panel, 0.95 * opacity),
                bottom_color=faded(mixed(theme.panel, BLACK, 0.5), 0.95 * opacity),
                radius=theme.radius,
                border=1,
                border_color=faded(theme.trim, opacity),
            )
            for end in 0, 1:
                skin.gem(point_in(box, end), 16, theme.button, opacity)
            color = faded(color or theme.text, opacity)
            skin.text(
                text, point_in(box), color, anchor="center", width=fitted.wrap, **fitted.faces[0]
            )
            top += (box[3] + theme.gap) * min(left / FADE_IN, 1)


def draw_tooltip(skin: Skin, text: str, owner: Box) -> None:
    """Draw a tooltip by the box of its widget. The first of several lines is a heading."""
    theme, canvas, padding = skin.theme, skin.canvas, 10
    first, _, rest = text.partition("\n")
    parts = [(first, skin.caption), (rest, skin.small)] if rest else [(first, skin.small)]
    colors = [skin.ink(on_paper=True, stands_out=bool(rest)), theme.ink]
    picture = inset((0, 0, *canvas.size), theme.gap)
    fitted = _fit(canvas, parts, TOOLTIP_WIDTH, inset(picture, padding)[2:])
    size = fitted.size[0] + 2 * padding, fitted.size[1] + 2 * padding
    box = _next_to(inset(owner, -theme.gap), size, picture)
    skin.shadow(box, 6)
    canvas.rect(box, theme.trim, radius=2, border=1, border_color=mixed(theme.ink, BLACK, 0.5))
    skin.sheet(inset(box, 2), theme.paper)
    x, y, width, _ = inset(box, padding)
    for index, (part, _) in enumerate(parts):
        canvas.text(part, (x, y), colors[index], width=width + 1, **fitted.faces[index])
        y += fitted.heights[index]


def _next_to(owner: Box, size: Pair, room: Box) -> Box:
    """Return a box within `room`: above `owner` if it fits, or else below it, or else beside it."""
    (left, top, wide, tall), (width, height) = owner, size
    right, bottom = room[0] + room[2], room[1] + room[3]
    x, y = left + (wide - width) / 2, top - height
    if y < room[1]:
        y = top + tall
        if y + height > bottom:
            x = left + wide if right - left - wide >= left - room[0] else left - width
            y = top + (tall - height) / 2
    return max(min(x, right - width), room[0]), max(min(y, bottom - height), room[1]), width, height


def draw_errors(skin: Skin, errors: list[str]) -> None:
    """Draw the errors of broken shaders across the top of the picture."""
    canvas, text, padding = skin.canvas, "\n".join(errors[:MAX_ERRORS]), 10
    room = inset((0, 0, *canvas.size), padding)[2:]
    fitted = _fit(canvas, [(text, skin.body)], room[0], room)
    canvas.rect((0, 0, canvas.size[0], fitted.size[1] + 2 * padding), ERROR_RED)
    canvas.text(text, (padding, padding), WHITE, width=fitted.wrap, **fitted.faces[0])
