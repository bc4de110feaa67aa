"""What lies over all the widgets: toasts, a tooltip and shader errors."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from isolume.core.checks import Pair
from isolume.render.canvas.canvas import BLACK, WHITE, Canvas
from isolume.render.canvas.quads import Box, Color
from isolume.render.canvas.span import CheckedText, Text, first_line_and_rest
from isolume.ui.boxes import anchored_box, inset, next_to, point_in
from isolume.ui.colors import faded, mixed
from isolume.ui.skin import Face, Skin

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


def _fit(canvas: Canvas, parts: Sequence[tuple[Text, Face]], width: float, room: Pair) -> Fitted:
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
        self.showing = OrderedDict[CheckedText, tuple[float, float, Color | None]]()
        """For each text, its age in seconds, the seconds that it has left, and its colour."""

    def add(self, text: CheckedText, seconds: float, color: Color | None) -> None:
        """Add a message. If the same text is showing already, its time is renewed."""
        self.showing[text] = self.showing.get(text, (0,))[0], seconds, color
        if len(self.showing) > MAX_TOASTS:
            self.showing.popitem(last=False)

    def age(self, seconds: float) -> None:
        """Let the time of a frame pass that is not drawn."""
        for text, (age, left, color) in self.showing.items():
            self.showing[text] = age + seconds, left - seconds, color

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
            _draw_toast_frame(skin, box, opacity)
            color = faded(color or theme.text, opacity)
            skin.text(
                text, point_in(box), color, anchor="center", width=fitted.wrap, **fitted.faces[0]
            )
            top += (box[3] + theme.gap) * min(left / FADE_IN, 1)


def _draw_toast_frame(skin: Skin, box: Box, opacity: float) -> None:
    theme = skin.theme
    if skin.picture("toast", box, faded(WHITE, opacity)):
        return
    skin.canvas.rect(
        box,
        faded(theme.panel, 0.95 * opacity),
        bottom_color=faded(mixed(theme.panel, BLACK, 0.5), 0.95 * opacity),
        radius=theme.radius,
        border=1,
        border_color=faded(theme.trim, opacity),
    )
    for end in 0, 1:
        skin.gem(point_in(box, end), 16, theme.button, opacity)


def draw_tooltip(skin: Skin, text: Text, owner: Box) -> None:
    """Draw a tooltip by the box of its widget. The first of several lines is a heading."""
    theme, canvas, padding = skin.theme, skin.canvas, 10
    first, rest = first_line_and_rest(text)
    parts = [(first, skin.caption), (rest, skin.small)] if rest else [(first, skin.small)]
    colors = [skin.ink(on_paper=True, stands_out=bool(rest)), theme.ink]
    picture = inset((0, 0, *canvas.size), theme.gap)
    fitted = _fit(canvas, parts, TOOLTIP_WIDTH, inset(picture, padding)[2:])
    size = fitted.size[0] + 2 * padding, fitted.size[1] + 2 * padding
    box = next_to(inset(owner, -theme.gap), size, picture, below=False)
    if not skin.picture("tooltip", box):
        skin.shadow(box, 6)
        canvas.rect(box, theme.trim, radius=2, border=1, border_color=mixed(theme.ink, BLACK, 0.5))
        skin.sheet(inset(box, 2), theme.paper)
    x, y, width, _ = inset(box, padding)
    for index, (part, _) in enumerate(parts):
        canvas.text(part, (x, y), colors[index], width=width + 1, **fitted.faces[index])
        y += fitted.heights[index]


def draw_errors(skin: Skin, errors: list[str]) -> None:
    """Draw the errors of broken shaders across the top of the picture."""
    canvas, text, padding = skin.canvas, "\n".join(errors[:MAX_ERRORS]), 10
    room = inset((0, 0, *canvas.size), padding)[2:]
    fitted = _fit(canvas, [(text, skin.body)], room[0], room)
    canvas.rect((0, 0, canvas.size[0], fitted.size[1] + 2 * padding), ERROR_RED)
    canvas.text(text, (padding, padding), WHITE, width=fitted.wrap, **fitted.faces[0])
