"""The immediate-mode HUD. A widget is called in every frame, and returns what the player did."""

import weakref
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from numpy.typing import ArrayLike

from isolume.art.builtin import is_name
from isolume.art.sprite import Sprite
from isolume.core import checks
from isolume.core.checks import Pair
from isolume.core.errors import Error
from isolume.render.camera import Camera
from isolume.render.canvas import quads
from isolume.render.canvas.canvas import WHITE
from isolume.render.canvas.icon import Icon
from isolume.render.canvas.images import ImageSource
from isolume.render.canvas.quads import Box, Color
from isolume.render.canvas.text import TextOptions
from isolume.render.renderer import Renderer
from isolume.sim.world import World
from isolume.ui import notices
from isolume.ui.boxes import Item, Paint, anchored_box, inset, point_in
from isolume.ui.contrast import readable
from isolume.ui.focus import BACKDROP, Focus, WidgetState
from isolume.ui.health_bars import draw_health_bars
from isolume.ui.identity import Texts
from isolume.ui.input import Input
from isolume.ui.interaction import Interaction, SoundPlayer
from isolume.ui.layout import Layout
from isolume.ui.minimap import Minimap, MinimapView
from isolume.ui.skin import KNOB, Skin, faded
from isolume.ui.theme import Theme

TRACK = 160
"""The width of a bar or a slider, unless it is stretched."""
MENU_WIDTH, DIALOGUE_WIDTH, PORTRAIT = 280, 700, 104
SLIDER_STEPS = 20


class Hud:
    """Immediate-mode widgets, to call from `Game.draw` after the world. Lengths are in points.

    A widget goes in the panel, row or column that is open, or else at the top left.
    """

    def __init__(
        self, renderer: Renderer, input: Input | None = None, audio: SoundPlayer | None = None
    ) -> None:
        self._renderer = checks.instance("renderer", renderer, Renderer)
        self.input, self._canvas = input or Input(), renderer.canvas
        """The input that the widgets read."""
        self._focus, self._toasts = Focus(self._canvas, self.input), notices.Toasts()
        self._layout = Layout(self._canvas, self._focus, Theme())
        self._interaction = Interaction(self._focus, audio)
        self._minimaps = weakref.WeakKeyDictionary[World, Minimap]()
        self._on_paper: bool | None = None
        """Whether the panel that is open is of paper. It is None outside any panel."""
        self.theme = self._layout.theme
        """The colours, fonts and sizes. Assign another `Theme` to change them."""

    @property
    def theme(self) -> Theme:
        """The colours, fonts and sizes. Assign another `Theme` to change them."""
        return self._layout.theme

    @theme.setter
    def theme(self, theme: Theme) -> None:
        self._layout.theme = checks.instance("theme", theme, Theme)
        self._interaction.click_sound = theme.click_sound
        self._made_skin: Skin | None = None

    @property
    def hovered(self) -> bool:
        """Whether the cursor is on the HUD as it was last drawn, or drags a part of it."""
        return self._focus.hovered

    @property
    def focused(self) -> bool:
        """Whether a menu, a dialogue or a panel with `focus` is open, to be worked with keys."""
        return self._focus.focused

    @contextmanager
    def panel(
        self,
        anchor: str = "top-left",
        title: str = "",
        *,
        at: Pair | None = None,
        width: float | None = None,
        focus: bool = False,
        paper: bool = False,
    ) -> Iterator[None]:
        """Open a framed column, which is as large as the widgets in the `with` block.

        Its `anchor` meets the same anchor of the picture, or else the point `at`. Panels at the top
        or bottom stack. With `focus`, the keys and the gamepad move among its widgets. With
        `paper`, its background is parchment.
        """
        skin, theme = self._skin, self.theme

        def background(box: Box) -> None:
            self.cover(box)
            skin.panel(box, theme.paper if paper else theme.panel)

        keys = self._interaction.key_group() if focus else nullcontext()
        group = self._layout.group(False, anchor, at, width, None, theme.padding, background, title)
        outer, self._on_paper = self._on_paper, bool(paper)
        try:
            with keys, group:
                if title:
                    (wide, tall), wrap = self._layout.fit_text(title, skin.title)
                    self._layout.add(
                        (wide, tall + 12), lambda box: skin.heading(box, title, paper, wrap)
                    )
                yield
        finally:
            self._on_paper = outer

    def row(
        self,
        anchor: str = "top-left",
        *,
        at: Pair | None = None,
        width: float | None = None,
        gap: float | None = None,
    ) -> AbstractContextManager[None]:
        """Open a row of widgets. Outside any group it is placed like a panel, but has no frame."""
        return self._layout.group(True, anchor, at, width, gap)

    def column(
        self,
        anchor: str = "top-left",
        *,
        at: Pair | None = None,
        width: float | None = None,
        gap: float | None = None,
    ) -> AbstractContextManager[None]:
        """Open a column of widgets. Outside any group it is placed like a panel, with no frame."""
        return self._layout.group(False, anchor, at, width, gap)

    def cover(self, box: Box) -> None:
        """Count a box that you drew as part of the HUD. Only `draw` sees the clicks on it."""
        left, top, width, height = checks.each("a box", checks.numbers("a box", box), (4,)).tolist()
        self._focus.show(BACKDROP, (left, top, width, height))

    def toast(self, text: str, seconds: float = 3, color: Color | None = None) -> None:
        """Show a message at the top for a while. Call it once, from any hook."""
        if color is not None:
            quads.packed("color", color)
        seconds = checks.number("seconds", seconds, 0)
        self._toasts.add(checks.instance("text", text, str), seconds, color)

    def finish(self, seconds: float = 0) -> None:
        """End a frame that took `seconds`. `iso.run` does this after `Game.draw`."""
        if self._layout.in_group:
            raise Error("a frame of the HUD cannot end within a panel, a row or a column")
        seconds = checks.number("seconds", seconds, 0)
        if self._toasts.showing:
            self._toasts.draw(self._skin, self._layout.free_top(), seconds)
        if tooltip := self._interaction.tooltip:
            notices.draw_tooltip(self._skin, *tooltip)
        if errors := self._renderer.shader_errors:
            notices.draw_errors(self._skin, errors)
        self._layout.finish()
        self._interaction.finish(seconds)
        self.input._finish("frame")

    def label(
        self,
        text: str,
        color: Color | None = None,
        *,
        size: float | None = None,
        align: str | None = None,
        title: bool = False,
    ) -> None:
        """Show text that wraps to its panel. With no panel behind it, it has an outline."""
        skin, theme = self._skin, self.theme
        face = skin.title if title else skin.body
        size = face["size"] if size is None else size
        style: TextOptions = {"font": face["font"], "size": size, "align": align}
        ink = skin.ink(self._on_paper, title) if color is None else _checked(color)
        if self._on_paper is None:
            style["outline"], style["outline_color"] = 1.5, readable(ink, theme.well, least=2)

        def paint(box: Box) -> None:
            # A hair wider than was measured, so that rounding cannot wrap it differently.
            style["width"] = box[2] + 0.25
            skin.text(text, box[:2], ink, **style)

        def wrapped(width: float) -> Pair:
            style["width"] = width
            return self._canvas.measure(text, **style)

        room = self._layout.text_room()
        self._layout.place(Item(wrapped(room), paint, wrapped=wrapped), (0, 0), None)

    def image(self, source: ImageSource, size: float | Pair = 48, *, frame: bool = False) -> None:
        """Show anything that `Canvas.image` takes, fitted within a square or a (width, height)."""

        def paint(box: Box) -> None:
            if frame:
                self._skin.portrait(box, source)
            else:
                self._canvas.image(source, box, fit=True)

        self._layout.add(_sides(size), paint, stretches=False)

    def bar(
        self,
        share: float,
        text: str = "",
        color: Color | None = None,
        *,
        size: Pair = (TRACK, 18),
    ) -> None:
        """Show a progress bar. `share` runs from 0 for empty to 1 for full."""
        skin, share = self._skin, _clamped(checks.number("share", share))
        fill = self.theme.bar if color is None else _checked(color)

        def paint(box: Box) -> None:
            skin.bar(box, share, fill)
            ink = readable(skin.theme.well, skin.theme.text, skin.theme.ink)
            skin.text(text, point_in(box), ink, anchor="center", **skin.small)

        self._layout.add(_sides(size), paint)

    def button(
        self,
        text: str = "",
        *,
        icon: ImageSource | None = None,
        tooltip: str = "",
        enabled: bool = True,
        key: Hashable = None,
    ) -> bool:
        """Show a button, and return whether it was clicked.

        A `key` identifies it, whatever its text and its place.
        """
        return self._button("button", (text,), icon, tooltip, enabled, key).clicked

    def slider(
        self,
        text: str,
        value: float,
        low: float = 0,
        high: float = 1,
        *,
        step: float = 0,
        tooltip: str = "",
        key: Hashable = None,
    ) -> float:
        """Show a slider from `low` to `high`, and return the value after the player's input."""
        skin, low, step = self._skin, checks.number("low", low), checks.number("step", step, 0)
        if (span := checks.number("high", high) - low) <= 0:
            raise Error(f"a slider's high must be above its low, got {low:g} to {high:g}")
        share = (checks.number("value", value) - low) / span
        figures = max(56, 11 * len(f"{max(abs(low), abs(high)):.0f}") + 16)
        caption, wrap = self._layout.fit_text(text, skin.body, figures)
        state = self._interaction.widget_state("slider", (text,), key)
        ink, caption_ink = skin.ink(self._on_paper), skin.ink(self._on_paper, state.highlighted)
        if state.dragged or state.nudged:
            share += state.nudged * (step / span or 1 / SLIDER_STEPS)
            moved = _clamped(state.dragged[0] if state.dragged else share) * span
            value = min(low + (round(moved / step) * step if step else moved), high)
        shown = f"{value:.0%}" if (low, high) == (0, 1) else f"{round(value, 2):.12g}"

        def paint(box: Box) -> None:
            track = box[0], box[1] + caption[1], box[2], box[3] - caption[1]
            self._interaction.show(state, track, tooltip)
            skin.text(text, box[:2], caption_ink, width=wrap, **skin.body)
            skin.text(shown, point_in(box, 1, 0), faded(ink, 0.75), anchor="top-right", **skin.body)
            skin.slider(track, _clamped((value - low) / span), state)

        width = max(min(TRACK, self._layout.widest()), caption[0] + figures)
        self._layout.add((width, caption[1] + 2 * KNOB + 4), paint)
        return value

    def toggle(self, text: str, on: bool, *, tooltip: str = "", key: Hashable = None) -> bool:
        """Show a switch, and return whether it is on after the player's input."""
        skin, switch = self._skin, (38, 2 * KNOB + 4)
        (width, height), wrap = self._layout.fit_text(
            text, skin.body, 2 * self.theme.gap + switch[0]
        )
        state = self._interaction.widget_state("toggle", (text,), key)
        ink = skin.ink(self._on_paper, state.highlighted)
        on = state.nudged > 0 if state.nudged else bool(on) != state.clicked

        def paint(box: Box) -> None:
            self._interaction.show(state, box, tooltip)
            skin.text(text, point_in(box, 0), ink, anchor="left", width=wrap, **skin.body)
            skin.toggle(anchored_box(switch, point_in(box, 1), (1, 0.5)), on, state)

        self._layout.add(
            (width + 2 * self.theme.gap + switch[0], max(height, switch[1]) + 2), paint
        )
        return on

    def area(self, size: float | Pair, paint: Paint) -> Pair | None:
        """Reserve room for a widget of your own, and call `paint` with its box.

        While the player holds the mouse on it, this returns the cursor, from (0, 0) at the top left
        to (1, 1). Otherwise it returns None.
        """
        if not callable(paint):
            raise Error(f"paint must be a function that takes a box, got {type(paint).__name__}")
        sides = _sides(size)
        state = self._interaction.widget_state("area", (str(sides),))

        def show(box: Box) -> None:
            self._interaction.show(state, box)
            paint(box)

        self._layout.add(sides, show, stretches=False)
        return state.dragged and (_clamped(state.dragged[0]), _clamped(state.dragged[1]))

    def menu(
        self,
        title: str,
        options: Iterable[str],
        *,
        text: str = "",
        cancel: str | None = None,
        anchor: str = "center",
    ) -> str | None:
        """Show a modal menu over the dimmed picture, and return the option chosen, if any.

        The "cancel" action returns `cancel`.
        """
        everything, picked = (0, 0, *self._canvas.size), None
        self._canvas.rect(everything, faded(self.theme.well, 0.55))
        self.cover(everything)
        with self.panel(anchor, title, width=MENU_WIDTH, focus=True):
            if text:
                self.label(text, align="center")
            for option in _options(options):
                state = self._button("option", (title, option))
                if state.clicked:
                    picked = option
                elif state.cancelled:
                    picked = cancel
        self._focus.mark_menu(picked is not None, cancel is not None)
        return picked

    def dialogue(
        self,
        text: str,
        choices: Iterable[str] = ("Continue",),
        *,
        speaker: str = "",
        portrait: ImageSource | None = None,
        anchor: str = "bottom",
    ) -> str | None:
        """Show a speech with answers to choose from, and return the one chosen, if any.

        A sprite as `portrait` shows its head and shoulders.
        """
        if isinstance(portrait, Sprite | str) and (
            isinstance(portrait, Sprite) or is_name(portrait)
        ):
            portrait = Icon(portrait, portrait=True)
        with self.panel(anchor, width=DIALOGUE_WIDTH, focus=True, paper=True), self.row(gap=18):
            if portrait is not None:
                self.image(portrait, min(PORTRAIT, self._layout.room() * 0.45), frame=True)
            with self.column(gap=2):
                if speaker:
                    self.label(speaker, title=True)
                self.label(text)
                self._layout.add(
                    (0, 10), lambda box: self._skin.rule(box, faded(self.theme.ink, 0.4))
                )
                picked = [each for each in _options(choices) if self._choice(each, text)]
        self._focus.mark_menu(bool(picked))
        return next(iter(picked), None)

    def minimap(self, world: World, camera: Camera, width: float = 220) -> Pair | None:
        """Show a minimap.

        While the mouse holds it, move the camera there and return that (x, y).
        """
        if checks.instance("world", world, World) not in self._minimaps:
            self._minimaps[world] = Minimap(world)
        view = MinimapView(world, camera, self._renderer.size, checks.number("width", width, 1))
        picture = self._minimaps[world].picture(world)
        held = self.area(view.size, lambda box: view.paint(self._canvas, self.theme, picture, box))
        if not held:
            return None
        camera._set_ground(world.map)
        camera.center_on(view.place_at(held).clip(0, world.map.size))
        return camera.center

    def health_bars(self, world: World, camera: Camera, units: ArrayLike | None = None) -> None:
        """Draw bars over those of `units` that are in view, or by default all that are hurt."""
        draw_health_bars(self._renderer, world, camera, units)

    @property
    def _skin(self) -> Skin:
        self._made_skin = self._made_skin or Skin(self._canvas, self.theme)
        return self._made_skin

    def _choice(self, text: str, question: str) -> bool:
        state, indent = self._interaction.widget_state("choice", (question, text)), 26
        room = max(self._layout.room() - indent, 0)
        width, height = self._canvas.measure(text, width=room, **self._skin.body)

        def paint(box: Box) -> None:
            self._interaction.show(state, box)
            self._skin.choice(box, text, state, indent)

        self._layout.add((width + indent, height + 4), paint)
        return state.clicked

    def _button(
        self,
        kind: str,
        texts: Texts,
        icon: ImageSource | None = None,
        tooltip: str = "",
        enabled: bool = True,
        key: Hashable = None,
    ) -> WidgetState:
        """Add a button that shows the last of `texts`. The others help to identify it."""
        skin, theme, text = self._skin, self.theme, texts[-1]
        side = 0 if icon is None else self._canvas.measure(text, **skin.caption)[1] + 5
        (width, height), wrap = self._layout.fit_text(
            text, skin.caption, 36 + (side and side + theme.gap)
        )
        state = self._interaction.widget_state(kind, texts, key, enabled)
        height += 15
        content = width + (side and side + theme.gap)

        def paint(box: Box) -> None:
            self._interaction.show(state, box, tooltip)
            face = skin.button(box, state, enabled, plain=not text)
            x, y = point_in(face)
            if icon is not None:
                place = (x - content / 2, y - side / 2, side, side) if text else inset(face, 5)
                self._canvas.image(icon, place, fit=True, tint=WHITE if enabled else (0.45,) * 3)
            at, ink = (x + content / 2 - width / 2, y), skin.button_ink(enabled)
            if wrap is None:
                skin.text(text, (at[0] - width / 2, y), ink, anchor="left", **skin.caption)
            else:
                skin.text(text, at, ink, anchor="center", width=wrap, **skin.caption)

        square = round(height * 1.45)
        self._layout.add((content + 36, height) if text else (square, square), paint, bool(text))
        return state


def _clamped(share: float) -> float:
    return min(max(share, 0), 1)


def _sides(size: float | Pair) -> Pair:
    both = checks.each("size", checks.numbers("size", size), (2,))
    return checks.pair("size", both.tolist(), 0, 1e5)


def _checked(color: Color) -> Color:
    quads.packed("color", color)
    return tuple(map(float, color))


def _options(options: Iterable[str]) -> list[str]:
    if isinstance(options, str) or not isinstance(options, Iterable):
        raise Error(f"options must be a list of strings, got {type(options).__name__}")
    return [checks.instance("an option", option, str) for option in options]
