"""The immediate-mode HUD. A widget is called in every frame, and returns what the player did."""

import weakref
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.checks import Pair
from isolume.core.errors import Error
from isolume.render.camera import Camera
from isolume.render.canvas.images import ImageSource
from isolume.render.canvas.quads import Box, Color, checked_color
from isolume.render.canvas.span import Text, checked_text
from isolume.render.renderer import Renderer
from isolume.sim.world import World
from isolume.ui import notices
from isolume.ui.boxes import Paint
from isolume.ui.floating_text import FloatingTexts
from isolume.ui.focus import BACKDROP, WidgetState
from isolume.ui.health_bars import draw_health_bars
from isolume.ui.identity import name_of
from isolume.ui.input import Input
from isolume.ui.interaction import SoundPlayer
from isolume.ui.minimap import Minimap
from isolume.ui.navigation import Layer
from isolume.ui.skin import Skin
from isolume.ui.theme import Theme
from isolume.ui.translation import translate
from isolume.ui.widgets import basic, lists, menus, pickers
from isolume.ui.widgets.context import Context, Labels, Value, labelled, listed
from isolume.ui.widgets.slots import Accepts, DragAndDrop, Drop, GridOptions, Slot, slots
from isolume.ui.widgets.text_field import FieldOptions, text_field

SCALES = 0.25, 4


class Hud:
    """Immediate-mode widgets, to call from `Game.draw` after the world. Lengths are in points.

    A widget goes in the panel, row or column that is open, or else at the top left. Text is a
    string, or a list of strings and `Span`s. A `key` identifies a widget, whatever its text.
    """

    def __init__(
        self, renderer: Renderer, input: Input | None = None, audio: SoundPlayer | None = None
    ) -> None:
        self._renderer = checks.instance("renderer", renderer, Renderer)
        self.input = Input() if input is None else checks.instance("input", input, Input)
        """The input that the widgets read."""
        if audio is not None and not hasattr(audio, "play"):
            raise Error(f"audio must be of type Audio, got {type(audio).__name__}")
        self._ui, self._toasts = Context(renderer.canvas, self.input, audio), notices.Toasts()
        self._carrying = DragAndDrop(self._ui)
        self._floating_texts = FloatingTexts(renderer)
        self._skipped = 0.0
        self._minimaps = weakref.WeakKeyDictionary[World, Minimap]()
        self.submitted = False
        """Whether the player has just ended the text field that was last called, with Enter."""
        self.theme = self._ui.skin.theme
        """The colours, fonts, sizes and pictures. Assign another `Theme` to change them."""

    @property
    def theme(self) -> Theme:
        """The colours, fonts, sizes and pictures. Assign another `Theme` to change them."""
        return self._ui.skin.theme

    @theme.setter
    def theme(self, theme: Theme) -> None:
        if checks.instance("theme", theme, Theme) != self.theme:
            self._ui.layout.skin = Skin(self._ui.canvas, theme)
        self._ui.interaction.click_sound = theme.click_sound

    @property
    def scale(self) -> float:
        """The size of the whole interface, from 0.25 to 4. It scales the canvas, not the world."""
        return self._ui.canvas._scale

    @scale.setter
    def scale(self, scale: float) -> None:
        self._ui.canvas._scale = checks.number("scale", scale, *SCALES)

    @property
    def hovered(self) -> bool:
        """Whether the cursor is on the HUD as it was last drawn, or drags a part of it."""
        return self._ui.focus.hovered

    @property
    def focused(self) -> bool:
        """Whether a menu, a dialogue, a text field or a panel with `focus` has the keys."""
        return bool(self._ui.focus.selection.groups)

    @property
    def focus(self) -> Hashable:
        """The `key`, or else the text, of the widget that the keys are on. It can be assigned."""
        return name_of(self._ui.focus.selection.selected)

    @focus.setter
    def focus(self, name: Hashable) -> None:
        self._ui.focus.request_focus(checks.hashable("focus", name))

    @property
    def dropped(self) -> Drop | None:
        """The item that the player has moved to another slot in this frame. Read it in `draw`."""
        if self.input._reader != "frame":
            raise Error("read `hud.dropped` in `draw`, where the widgets are")
        self._carrying.update()
        return self._carrying.dropped

    def panel(
        self,
        anchor: str = "top-left",
        title: Text = "",
        *,
        at: Pair | None = None,
        width: float | None = None,
        height: float | None = None,
        focus: bool = False,
        modal: bool = False,
        paper: bool = False,
    ) -> AbstractContextManager[None]:
        """Open a framed column, which is as large as the widgets in the `with` block.

        Its `anchor` meets the same anchor of the picture, or else the point `at`. Panels at the top
        or bottom stack. Past `height`, its widgets scroll under its title. With `focus`, the keys
        and the gamepad move among its widgets. With `modal`, it also dims all that came before it,
        and keeps the input from that. With `paper`, its background is parchment.
        """
        if checks.truth("modal", modal):
            self._ui.dim()
        layer = Layer.MODAL if modal else _shared(focus)
        return self._ui.panel(
            anchor, title, at, (width, height), layer, checks.truth("paper", paper)
        )

    def row(
        self,
        anchor: str = "top-left",
        *,
        at: Pair | None = None,
        width: float | None = None,
        gap: float | None = None,
        focus: bool = False,
    ) -> AbstractContextManager[None]:
        """Open a row of widgets. Outside any group it is placed like a panel, but has no frame."""
        return self._ui.group(True, anchor, at, (width, None), gap, _shared(focus))

    def column(
        self,
        anchor: str = "top-left",
        *,
        at: Pair | None = None,
        width: float | None = None,
        height: float | None = None,
        gap: float | None = None,
        focus: bool = False,
    ) -> AbstractContextManager[None]:
        """Open a column of widgets. Outside any group it is placed like a panel, with no frame."""
        return self._ui.group(False, anchor, at, (width, height), gap, _shared(focus))

    def cancelled(self) -> bool:
        """Within a panel with `focus` or `modal`, return whether the player pressed "cancel"."""
        return self._ui.cancelled()

    def cover(self, box: Box) -> None:
        """Count a box that you drew as part of the HUD. Only `draw` sees the clicks on it."""
        left, top, width, height = checks.each("a box", checks.numbers("a box", box), (4,)).tolist()
        self._ui.focus.show(BACKDROP, (left, top, width, height))

    def toast(self, text: Text, seconds: float = 3, color: Color | None = None) -> None:
        """Show a message at the top for a while. Call it once, from any hook."""
        color = None if color is None else checked_color("color", color)
        self._toasts.add(checked_text(text), checks.number("seconds", seconds, 0), color)

    def floating_text(
        self,
        text: str | ArrayLike,
        at: ArrayLike,
        color: Color = (1, 0.9, 0.4),
        *,
        seconds: float = 1,
        floor: ArrayLike = 0,
    ) -> None:
        """Make a word or a number rise from each (x, y) or (x, y, z). Call it once, from any hook.

        `text` is one for all or one for each, such as the `amounts` of a "hit" event.
        """
        color, seconds = checked_color("color", color), checks.number("seconds", seconds, 0.01, 60)
        self._floating_texts.add(text, at, floor, color, seconds)

    def finish(self, seconds: float = 0) -> None:
        """End a frame that took `seconds`. `iso.run` does this after `Game.draw`."""
        self._end_frame(seconds := checks.number("seconds", seconds, 0))
        self.input._repeat_keys(seconds)

    def _skip_frame(self, seconds: float) -> None:
        """End a frame that is not drawn, so that what appears later does not age by its time."""
        self._floating_texts.age(seconds)
        self._toasts.age(seconds)
        self._ui.time += seconds
        self._skipped += seconds
        self.input._finish("frame")

    def _end_frame(self, seconds: float) -> None:
        """End a frame. `seconds` includes the frames that were skipped before it."""
        ui, own_seconds, self._skipped = self._ui, max(seconds - self._skipped, 0), 0.0
        if ui.layout.in_group:
            raise Error("a frame of the HUD cannot end within a panel, a row or a column")
        ui.layout.paint_popups()
        self._carrying.finish()
        if self._floating_texts.showing:
            self._floating_texts.draw(ui.skin, own_seconds)
        if self._toasts.showing:
            self._toasts.draw(ui.skin, ui.layout.free_top(), own_seconds)
        if tooltip := ui.interaction.tooltip:
            notices.draw_tooltip(ui.skin, *tooltip)
        if errors := self._renderer.shader_errors:
            notices.draw_errors(ui.skin, errors)
        ui.layout.finish()
        ui.interaction.finish(seconds)
        ui.time, ui.frame, self.submitted = ui.time + own_seconds, ui.frame + 1, False
        self.input._finish("frame")

    def label(
        self,
        text: Text,
        color: Color | None = None,
        *,
        size: float | None = None,
        align: str | None = None,
        title: bool = False,
    ) -> None:
        """Show text that wraps to its panel. With no panel behind it, it has an outline."""
        basic.label(self._ui, text, color, size, align, checks.truth("title", title))

    def image(self, source: ImageSource, size: float | Pair = 48, *, frame: bool = False) -> None:
        """Show anything that `Canvas.image` takes, fitted within a square or a (width, height)."""
        basic.image(self._ui, source, size, checks.truth("frame", frame))

    def bar(
        self, share: float, text: Text = "", color: Color | None = None, *, size: Pair = (160, 18)
    ) -> None:
        """Show a progress bar. `share` runs from 0 for empty to 1 for full."""
        basic.bar(self._ui, share, text, color, size)

    def button(
        self,
        text: Text = "",
        *,
        icon: ImageSource | None = None,
        tooltip: Text = "",
        enabled: bool = True,
        key: Hashable = None,
    ) -> bool:
        """Show a button, and return whether it was clicked."""
        return basic.button(self._ui, text, icon, tooltip, enabled, key)

    def slider(
        self,
        text: Text,
        value: float,
        low: float = 0,
        high: float = 1,
        *,
        step: float = 0,
        tooltip: Text = "",
        key: Hashable = None,
    ) -> float:
        """Show a slider from `low` to `high`, and return the value after the player's input."""
        return basic.slider(self._ui, text, value, (low, high), step, tooltip, key)

    def toggle(self, text: Text, on: bool, *, tooltip: Text = "", key: Hashable = None) -> bool:
        """Show a switch, and return whether it is on after the player's input."""
        return basic.toggle(self._ui, text, checks.truth("on", on), tooltip, key)

    def text_field(
        self,
        text: str,
        *,
        placeholder: str = "",
        focus: bool = False,
        width: float = 220,
        max_length: int = 256,
        secret: bool = False,
        key: Hashable = None,
    ) -> str:
        """Show one line to edit, and return its text after the player's input.

        With `focus` it takes the keys as it appears. A `secret` text is shown as dots.
        """
        focus = checks.truth("focus", focus)
        options = FieldOptions(placeholder, focus, width, max_length, secret, key)
        text, self.submitted = text_field(self._ui, text, options)
        return text

    def tabs(
        self,
        options: Iterable[Value],
        current: Value,
        *,
        labels: Labels = None,
        key: Hashable = None,
    ) -> Value:
        """Show a bar of tabs, and return the one that is open after the player's input."""
        return pickers.tabs(self._ui, labelled(options, labels), current, key)

    def dropdown(
        self,
        text: Text,
        current: Value,
        options: Iterable[Value],
        *,
        labels: Labels = None,
        tooltip: Text = "",
        key: Hashable = None,
    ) -> Value:
        """Show a box that opens a list of options, and return the one that is chosen.

        `labels` is a dict or a function that gives the text of an option, which may be any value.
        """
        return pickers.dropdown(self._ui, text, current, labelled(options, labels), tooltip, key)

    def item_list(
        self,
        items: Sequence[Text],
        *,
        title: Text = "",
        selected: int | None = None,
        width: float | None = None,
        height: float = 240,
        key: Hashable = None,
    ) -> int | None:
        """Show a list that scrolls past `height`, and return the index of a row that is clicked.

        Only the rows in view are read, so its cost does not depend on its length.
        """
        content = lists.Table([title], lists.checked_rows("items", items), True, selected)
        return lists.table(self._ui, content, width, height, key)

    def table(
        self,
        headers: Sequence[Text],
        rows: Sequence[Sequence[lists.Cell]],
        *,
        selected: int | None = None,
        align: Sequence[str] | None = None,
        width: float | None = None,
        height: float = 240,
        key: Hashable = None,
    ) -> int | None:
        """Show rows of texts and numbers in columns. In all else it is like `item_list`."""
        if not (headers := listed("headers", headers)):
            raise Error("a table needs at least one header, which may be an empty string")
        sides = lists.alignments(align, len(headers))
        content = lists.Table(headers, lists.checked_rows("rows", rows), False, selected, sides)
        return lists.table(self._ui, content, width, height, key)

    def log(
        self,
        lines: Sequence[Text],
        *,
        title: Text = "",
        size: float | Pair = (360, 140),
        key: Hashable = None,
    ) -> None:
        """Show lines that wrap and scroll. It follows new lines, unless it is scrolled back."""
        lists.log(self._ui, lists.checked_rows("lines", lines), size, title, key)

    def slots(
        self,
        name: str,
        items: Sequence[Slot | None],
        columns: int = 8,
        *,
        rows: int | None = None,
        size: float = 48,
        selected: int | None = None,
        movable: bool = True,
        accepts: Accepts | None = None,
    ) -> int | None:
        """Show a grid of item slots, and return the index of an item that is clicked.

        With more than `rows` rows it scrolls. If items are `movable`, `dropped` says where one was
        put. `accepts(drop)` returns whether an item may be put in these slots.
        """
        options = GridOptions(columns, rows, size, selected, movable, accepts)
        return slots(self._ui, self._carrying, name, lists.checked_rows("items", items), options)

    def hotbar(
        self,
        name: str,
        items: Sequence[Slot | None],
        actions: Sequence[str] | None = None,
        *,
        size: float = 52,
        selected: int | None = None,
        movable: bool = True,
        accepts: Accepts | None = None,
    ) -> int | None:
        """Show a row of slots, and return the index of an item that is clicked or whose key is.

        `actions` has an action for each slot. By default they are those of the keys 1 to 9 and 0.
        """
        count = len(lists.checked_rows("items", items))
        digits = [f"group_{number % 10}" for number in range(1, 11)]
        actions = (digits if actions is None else listed("actions", actions))[:count]
        options = GridOptions(max(count, 1), None, size, selected, movable, accepts, actions)
        return slots(self._ui, self._carrying, name, items, options)

    def area(self, size: float | Pair, paint: Paint, *, focusable: bool = True) -> Pair | None:
        """Reserve room that you paint, and call `paint` with its box.

        While the player holds the mouse or "confirm" on it, this returns the point that is held,
        from (0, 0) at the top left to (1, 1). Otherwise it returns None.
        """
        return basic.area(self._ui, size, paint, checks.truth("focusable", focusable))

    def widget(
        self,
        size: float | Pair,
        paint: Callable[[Box, WidgetState], object],
        *,
        adjustable: bool = False,
        tooltip: Text = "",
        enabled: bool = True,
        key: Hashable = None,
    ) -> WidgetState:
        """Show a widget of your own, which `paint(box, state)` draws, and return that state.

        The mouse, the keys and the gamepad work it. An `adjustable` one keeps left and right.
        """
        adjustable = checks.truth("adjustable", adjustable)
        return basic.custom(self._ui, size, paint, adjustable, tooltip, enabled, key)

    def menu(
        self,
        title: Text,
        options: Iterable[Value],
        *,
        labels: Labels = None,
        text: Text = "",
        cancel: Value | None = None,
        disabled: Collection[Value] = (),
        anchor: str = "center",
    ) -> Value | None:
        """Show a modal menu over the dimmed picture, and return the option chosen, if any.

        The "cancel" action returns `cancel`. The options in `disabled` cannot be chosen.
        """
        return menus.menu(
            self._ui, title, labelled(options, labels), text, cancel, disabled, anchor
        )

    def dialogue(
        self,
        text: Text,
        choices: Iterable[Any] | None = None,
        *,
        labels: Labels = None,
        speaker: Text = "",
        portrait: ImageSource | None = None,
        disabled: Collection[Any] = (),
        speed: float | None = None,
        anchor: str = "bottom",
    ) -> Any:
        """Show a speech with answers to choose from, and return the one chosen, if any.

        The default answer is "Continue". With `speed`, that many characters appear each second.
        A sprite as `portrait` shows its head and shoulders.
        """
        if choices is None:
            choices, labels = ["Continue"], {"Continue": translate("Continue")}
        options = labelled(choices, labels)
        return menus.dialogue(self._ui, text, options, speaker, portrait, disabled, speed, anchor)

    def minimap(self, world: World, camera: Camera, width: float = 220) -> Pair | None:
        """Show a minimap.

        While the player holds it, move the camera there and return that (x, y).
        """
        if checks.instance("world", world, World) not in self._minimaps:
            self._minimaps[world] = Minimap(world)
        checks.instance("camera", camera, Camera)
        minimap, canvas = self._minimaps[world], self._ui.canvas
        view = minimap.view(world, camera, checks.number("width", width, 1))
        picture = minimap.picture(world, camera.floor)

        def paint(box: Box) -> None:
            view.paint(canvas, self.theme, picture, box)
            minimap.shown = view, box

        held = self.area(view.size, paint)
        minimap.is_giving_order &= bool(held)
        if not held or minimap.is_giving_order:
            return None
        x, y, z = minimap.tile_at(world, view.place_at(held)).point
        camera.center_on((x, y), z)
        return camera.center

    def health_bars(self, world: World, camera: Camera, units: ArrayLike | None = None) -> None:
        """Draw bars over those of `units` that are in view, or by default all that are hurt."""
        checks.instance("world", world, World)
        draw_health_bars(self._renderer, world, checks.instance("camera", camera, Camera), units)


def _shared(focus: bool) -> Layer | None:
    return Layer.SHARED if checks.truth("focus", focus) else None
