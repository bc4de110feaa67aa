"""Labels, pictures, bars, buttons, sliders, toggles and a game's own widgets."""

from collections.abc import Callable, Hashable

from isolume.core import checks
from isolume.core.checks import Pair
from isolume.core.errors import Error
from isolume.render.canvas.canvas import WHITE
from isolume.render.canvas.images import ImageSource
from isolume.render.canvas.quads import Box, Color, checked_color
from isolume.render.canvas.span import Text, plain_text
from isolume.render.canvas.text import TextOptions
from isolume.ui.boxes import Item, Paint, anchored_box, inset, point_in
from isolume.ui.colors import faded, readable
from isolume.ui.focus import Memory, WidgetState
from isolume.ui.navigation import Step
from isolume.ui.skin import KNOB
from isolume.ui.widgets.context import Context, clamped, sides

TRACK = 160
"""The width of a bar or a slider, unless it is stretched."""
SLIDER_STEPS = 20


class Adjustable(Memory):
    """A widget that uses left and right itself, as a slider does."""

    is_adjustable = True


class Pointer(Memory):
    """The point of an area that the keys move while "confirm" is held."""

    point: Pair = (0.5, 0.5)
    is_held = False

    def step(self, step: Step) -> bool:
        """Move the point, if it is held."""
        if self.is_held:
            x, y = (
                clamped(at + by / SLIDER_STEPS) for at, by in zip(self.point, step, strict=True)
            )
            self.point = x, y
        return self.is_held


def label(
    ui: Context,
    text: Text,
    color: Color | None = None,
    size: float | None = None,
    align: str | None = None,
    title: bool = False,
    reveal: int | None = None,
) -> None:
    """Add text that wraps to its group."""
    skin = ui.skin
    face = skin.title if title else skin.body
    size = face["size"] if size is None else size
    style: TextOptions = {"font": face["font"], "size": size, "align": align}
    ink = skin.ink(ui.on_paper, title) if color is None else checked_color("color", color)
    if ui.on_paper is None:
        style["outline"], style["outline_color"] = 1.5, readable(ink, skin.theme.well, least=2)

    def paint(box: Box) -> None:
        # A hair wider than was measured, so that rounding cannot wrap it differently.
        style["width"] = box[2] + 0.25
        skin.text(text, box[:2], ink, reveal, **style)

    def wrapped(width: float) -> Pair:
        style["width"] = width
        return ui.canvas.measure(text, **style)

    ui.layout.add_item(Item(wrapped(ui.layout.text_room()), paint, wrapped=wrapped))


def image(ui: Context, source: ImageSource, size: float | Pair, frame: bool) -> None:
    """Add a picture, fitted within a size."""

    def paint(box: Box) -> None:
        if frame:
            ui.skin.portrait(box, source)
        else:
            ui.canvas.image(source, box, fit=True)

    ui.layout.add(sides(size), paint, stretches=False)


def bar(ui: Context, share: float, text: Text, color: Color | None, size: Pair) -> None:
    """Add a progress bar."""
    skin, share = ui.skin, clamped(checks.number("share", share))
    fill = skin.theme.bar if color is None else checked_color("color", color)

    def paint(box: Box) -> None:
        skin.bar(box, share, fill)
        skin.text(text, point_in(box), skin.well_ink, anchor="center", **skin.small)

    ui.layout.add(sides(size), paint)


def button(
    ui: Context,
    text: Text,
    icon: ImageSource | None = None,
    tooltip: Text = "",
    enabled: bool = True,
    key: Hashable = None,
    menu: str | None = None,
) -> bool:
    """Add a button, and return whether it was clicked. `menu` is the title of its menu, if any."""
    skin, gap = ui.skin, ui.skin.theme.gap
    side = 0 if icon is None else ui.canvas.measure(text, **skin.caption)[1] + 5
    (width, height), wrap = ui.layout.fit_text(text, skin.caption, 36 + (side and side + gap))
    words = plain_text(text)
    kind, texts = ("button", (words,)) if menu is None else ("option", (menu, words))
    state = ui.interaction.widget_state(kind, texts, key, enabled)
    height += 15
    content = width + (side and side + gap)

    def paint(box: Box) -> None:
        ui.interaction.show(state, box, tooltip)
        face = skin.button(box, state, bool(enabled), plain=not text)
        x, y = point_in(face)
        if icon is not None:
            place = (x - content / 2, y - side / 2, side, side) if text else inset(face, 5)
            ui.canvas.image(icon, place, fit=True, tint=WHITE if enabled else (0.45,) * 3)
        at, ink = (x + content / 2 - width / 2, y), skin.button_ink(enabled)
        if wrap is None:
            skin.text(text, (at[0] - width / 2, y), ink, anchor="left", **skin.caption)
        else:
            skin.text(text, at, ink, anchor="center", width=wrap, **skin.caption)

    square = round(height * 1.45)
    ui.layout.add((content + 36, height) if text else (square, square), paint, bool(text))
    return state.clicked


def slider(
    ui: Context, text: Text, value: float, limits: Pair, step: float, tooltip: Text, key: Hashable
) -> float:
    """Add a slider between two limits, and return its value after the player's input."""
    skin, step = ui.skin, checks.number("step", step, 0)
    low, high = checks.number("low", limits[0]), checks.number("high", limits[1])
    if (span := high - low) <= 0:
        raise Error(f"a slider's high must be above its low, got {low:g} to {high:g}")
    share = (checks.number("value", value) - low) / span
    figures = max(56, 11 * len(f"{max(abs(low), abs(high)):.0f}") + 16)
    caption, wrap = ui.layout.fit_text(text, skin.body, figures)
    state = ui.interaction.widget_state("slider", (plain_text(text),), key)
    ui.focus.memory(state.key, Adjustable)
    ink, caption_ink = skin.ink(ui.on_paper), skin.ink(ui.on_paper, state.highlighted)
    if state.dragged or state.nudged:
        share += state.nudged * (step / span or 1 / SLIDER_STEPS)
        moved = clamped(state.dragged[0] if state.dragged else share) * span
        value = min(low + (round(moved / step) * step if step else moved), high)
    shown = f"{value:.0%}" if (low, high) == (0, 1) else f"{round(value, 2):.12g}"

    def paint(box: Box) -> None:
        track = box[0], box[1] + caption[1], box[2], box[3] - caption[1]
        ui.interaction.show(state, track, tooltip)
        skin.text(text, box[:2], caption_ink, width=wrap, **skin.body)
        skin.text(shown, point_in(box, 1, 0), faded(ink, 0.75), anchor="top-right", **skin.body)
        skin.slider(track, clamped((value - low) / span), state)

    width = max(min(TRACK, ui.layout.widest()), caption[0] + figures)
    ui.layout.add((width, caption[1] + 2 * KNOB + 4), paint)
    return value


def toggle(ui: Context, text: Text, on: bool, tooltip: Text, key: Hashable) -> bool:
    """Add a switch, and return whether it is on after the player's input."""
    skin, switch = ui.skin, (38, 2 * KNOB + 4)
    beside = 2 * skin.theme.gap + switch[0]
    (width, height), wrap = ui.layout.fit_text(text, skin.body, beside)
    state = ui.interaction.widget_state("toggle", (plain_text(text),), key)
    ink = skin.ink(ui.on_paper, state.highlighted)
    on = state.nudged > 0 if state.nudged else on != state.clicked

    def paint(box: Box) -> None:
        ui.interaction.show(state, box, tooltip)
        skin.text(text, point_in(box, 0), ink, anchor="left", width=wrap, **skin.body)
        skin.toggle(anchored_box(switch, point_in(box, 1), (1, 0.5)), on, state)

    ui.layout.add((width + beside, max(height, switch[1]) + 2), paint)
    return on


def area(ui: Context, size: float | Pair, paint: Paint, focusable: bool) -> Pair | None:
    """Add a box that the game paints, and return where the mouse or the keys hold it."""
    _check_painter(paint, "a box")
    size = sides(size)
    state, _ = ui.focus.widget_state("area", (str(size),), None)
    if ui.interaction.group and focusable:
        ui.interaction.group.choices.append(state.key)
    pointer = ui.focus.memory(state.key, Pointer)
    pointer.is_held = state.focused and (state.clicked or ui.focus.own_input.held("confirm"))
    pointer.is_held &= state.dragged is None

    def show(box: Box) -> None:
        ui.interaction.show(state, box)
        paint(box)
        if state.focused and ui.focus.keyboard_active:
            ui.skin.focus_ring(box)
            ui.skin.gem(point_in(box, *pointer.point), 14, ui.skin.theme.accent)

    ui.layout.add(size, show, stretches=False)
    if pointer.is_held:
        return pointer.point
    return state.dragged and (clamped(state.dragged[0]), clamped(state.dragged[1]))


def custom(
    ui: Context,
    size: float | Pair,
    paint: Callable[[Box, WidgetState], object],
    adjustable: bool,
    tooltip: Text,
    enabled: bool,
    key: Hashable,
) -> WidgetState:
    """Add a widget that the game paints, and return what the player does to it."""
    _check_painter(paint, "a box and a state")
    size = sides(size)
    state = ui.interaction.widget_state("own", (str(size),), key, enabled)
    ui.focus.memory(state.key, Adjustable if adjustable else _Plain)

    def show(box: Box) -> None:
        ui.interaction.show(state, box, tooltip)
        paint(box, state)

    ui.layout.add(size, show, stretches=False)
    return state


class _Plain(Memory):
    """A widget with no parts, from which every direction leads away."""


def _check_painter(paint: object, takes: str) -> None:
    if not callable(paint):
        raise Error(f"paint must be a function that takes {takes}, got {type(paint).__name__}")
