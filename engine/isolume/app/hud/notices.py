"""What lies over all the widgets: toasts, a tooltip and shader errors."""

from collections import OrderedDict

from isolume.app.hud.boxes import inset, placed, spot
from isolume.app.hud.skin import Skin, faded, mixed
from isolume.render.overlay.canvas import BLACK, WHITE
from isolume.render.overlay.quads import Box, Color

MOST_TOASTS, MOST_ERRORS = 4, 4
FADE_IN, FADE_OUT = 0.15, 0.5
TOOLTIP_WIDTH = 260
ERROR_RED = 0.42, 0.04, 0.04, 0.96


class Toasts:
    def __init__(self) -> None:
        self.showing = OrderedDict[str, tuple[float, float, Color | None]]()
        """For each text: its age, the seconds that it has left, and its colour."""

    def add(self, text: str, seconds: float, color: Color | None) -> None:
        """One that is showing already stays for longer."""
        self.showing[text] = self.showing.get(text, (0,))[0], seconds, color
        if len(self.showing) > MOST_TOASTS:
            self.showing.popitem(last=False)

    def draw(self, skin: Skin, top: float, seconds: float) -> None:
        theme, canvas = skin.theme, skin.canvas
        room = canvas.size[0] * 0.6
        for text, (age, left, color) in list(self.showing.items()):
            if left <= 0:
                del self.showing[text]
                continue
            self.showing[text] = age + seconds, left - seconds, color
            opacity = min((age + seconds) / FADE_IN, left / FADE_OUT, 1) if seconds else 1
            width, height = canvas.measure(text, width=room, **skin.caption)
            box = placed((width + 56, height + 14), (canvas.size[0] / 2, top), (0.5, 0))
            canvas.rect(
                box,
                faded(theme.panel, 0.95 * opacity),
                bottom_color=faded(mixed(theme.panel, BLACK, 0.5), 0.95 * opacity),
                radius=theme.radius,
                border=1,
                border_color=faded(theme.trim, opacity),
            )
            for end in 0, 1:
                skin.gem(spot(box, end), 16, theme.button, opacity)
            color = faded(color or theme.text, opacity)
            skin.words(text, spot(box), color, anchor="center", width=room, **skin.caption)
            top += (box[3] + theme.gap) * min(left / FADE_IN, 1)


def draw_tooltip(skin: Skin, text: str, owner: Box) -> None:
    """The first of several lines is a heading."""
    theme, canvas, padding = skin.theme, skin.canvas, 10
    first, _, rest = text.partition("\n")
    parts = [(first, skin.caption, theme.button), (rest, skin.small, theme.ink)]
    parts = parts if rest else [(first, skin.small, theme.ink)]
    sizes = [canvas.measure(part, width=TOOLTIP_WIDTH, **style) for part, style, _ in parts]
    width = max(size[0] for size in sizes) + 2 * padding
    height = sum(size[1] for size in sizes) + 2 * padding
    x, y = spot(owner)[0] - width / 2, owner[1] - theme.gap - height
    x = max(min(x, canvas.size[0] - width - theme.gap), theme.gap)
    box = x, y if y >= 0 else owner[1] + owner[3] + theme.gap, width, height
    skin.shadow(box, 6)
    canvas.rect(box, theme.trim, radius=2, border=1, border_color=mixed(theme.ink, BLACK, 0.5))
    skin.sheet(inset(box, 2), theme.paper)
    x, y, width, _ = inset(box, padding)
    for (part, style, color), size in zip(parts, sizes, strict=True):
        canvas.text(part, (x, y), color, width=width + 1, **style)
        y += size[1]


def draw_errors(skin: Skin, errors: list[str]) -> None:
    canvas, text, padding = skin.canvas, "\n".join(errors[:MOST_ERRORS]), 10
    room = max(canvas.size[0] - 2 * padding, 0)
    height = canvas.measure(text, width=room, **skin.body)[1]
    canvas.rect((0, 0, canvas.size[0], height + 2 * padding), ERROR_RED)
    canvas.text(text, (padding, padding), WHITE, width=room, **skin.body)
