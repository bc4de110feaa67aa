"""The HUD's groups, and its frame: where widgets go, and what the player is pointing at."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from isolume.core import checks
from isolume.core.checks import Pair
from isolume.core.errors import Error
from isolume.render.canvas import quads
from isolume.render.canvas.quads import ANCHORS, Box, Color
from isolume.render.renderer import Renderer
from isolume.ui import notices
from isolume.ui.boxes import Group, Item, Paint, inset, placed, spot
from isolume.ui.focus import BACKDROP, Focus, Touch
from isolume.ui.identity import Texts
from isolume.ui.input import Input
from isolume.ui.skin import Face, Skin
from isolume.ui.theme import Theme


class SoundPlayer(Protocol):
    """The part of `Audio` that widgets use."""

    def play(self, sound: str, /) -> object:
        """Play a sound by its name or its path."""


class Panels:
    """The groups of the HUD, which lay widgets out."""

    def __init__(
        self, renderer: Renderer, input: Input | None = None, audio: SoundPlayer | None = None
    ) -> None:
        self._renderer = checks.instance("renderer", renderer, Renderer)
        self.input, self._audio, self._canvas = input or Input(), audio, renderer.canvas
        """What the widgets read the player from."""
        self._focus, self._toasts = Focus(self._canvas, self.input), notices.Toasts()
        self._groups: list[Group] = []
        self._on_paper: bool | None = None
        """Whether the panel that is open is of paper. It is None outside any panel."""
        self._choices: list[Hashable] | None = None
        self._stacked = defaultdict[Pair, float](float)
        self._tooltip: tuple[str, Box] | None = None
        self.theme = Theme()
        """Its colours, fonts and sizes. Assign another to change them."""

    @property
    def theme(self) -> Theme:
        return self._theme

    @theme.setter
    def theme(self, theme: Theme) -> None:
        self._theme = checks.instance("theme", theme, Theme)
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
        """A framed column, as large as the widgets in the `with` block.

        Its `anchor` meets the picture's, or else the point `at`. Panels at the top or bottom stack.
        With `focus`, the keys and the gamepad move among its widgets. `paper` is parchment.
        """
        skin, theme = self._skin, self.theme

        def background(box: Box) -> None:
            self.cover(box)
            skin.panel(box, theme.paper if paper else theme.panel)

        outer = self._on_paper, self._choices
        self._on_paper = bool(paper)
        self._choices = [] if focus else self._choices
        try:
            with self._group(False, anchor, at, width, None, theme.padding, background, title):
                if title:
                    (wide, tall), wrap = self._fit_text(title, skin.title)
                    self._add((wide, tall + 12), lambda box: skin.heading(box, title, paper, wrap))
                yield
            if focus:
                self._focus.offer(self._choices or [])
        finally:
            self._on_paper, self._choices = outer

    def row(
        self,
        anchor: str = "top-left",
        *,
        at: Pair | None = None,
        width: float | None = None,
        gap: float | None = None,
    ) -> AbstractContextManager[None]:
        """Widgets side by side: within another group, or placed as a panel is but with no frame."""
        return self._group(True, anchor, at, width, gap)

    def column(
        self,
        anchor: str = "top-left",
        *,
        at: Pair | None = None,
        width: float | None = None,
        gap: float | None = None,
    ) -> AbstractContextManager[None]:
        """As `row`, but one below another."""
        return self._group(False, anchor, at, width, gap)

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
        if self._groups:
            raise Error("a frame of the HUD cannot end within a panel, a row or a column")
        seconds = checks.number("seconds", seconds, 0)
        if self._toasts.showing:
            top = self.theme.margin + self._stacked[ANCHORS["top"]]
            self._toasts.draw(self._skin, top, seconds)
        if self._tooltip:
            notices.draw_tooltip(self._skin, *self._tooltip)
        if errors := self._renderer.shader_errors:
            notices.draw_errors(self._skin, errors)
        self._tooltip = None
        self._stacked.clear()
        self._focus.finish(seconds)
        self.input._finish("frame")

    @property
    def _skin(self) -> Skin:
        self._made_skin = self._made_skin or Skin(self._canvas, self.theme)
        return self._made_skin

    def _room(self) -> float:
        if self._groups:
            return self._groups[-1].room_left()
        return max(self._canvas.size[0] - 2 * self.theme.margin, 0)

    def _widest(self) -> float:
        """Return how wide the next widget can be before its panel runs off the picture."""
        width = self._canvas.size[0] - 2 * self.theme.margin
        width -= sum(2 * group.padding for group in self._groups)
        rows = [group for group in self._groups if group.across]
        beside = sum(item.size[0] + row.gap for row in rows for item in row.items)
        # At the end of a full row, text would otherwise wrap after each letter.
        return max(width - beside, width / 4, 0)

    def _fit_text(self, text: str, face: Face, beside: float = 0) -> tuple[Pair, float | None]:
        """Return the size of a widget's text, and the width to wrap it to if it is too long.

        `beside` is the width of the rest of the widget.
        """
        size, room = self._canvas.measure(text, **face), max(self._widest() - beside, face["size"])
        if size[0] <= room:
            return size, None
        return self._canvas.measure(text, width=room, **face), room

    @contextmanager
    def _group(
        self,
        across: bool,
        anchor: str,
        at: Pair | None,
        width: float | None,
        gap: float | None,
        padding: float = 0,
        background: Paint | None = None,
        name: str = "",
    ) -> Iterator[None]:
        side = checks.choice("anchor", anchor, ANCHORS)
        gap = self.theme.gap if gap is None else checks.number("gap", gap, 0)
        width = None if width is None else checks.number("width", width, 0)
        self._groups.append(Group(across, gap, self._room(), width, padding, background))
        try:
            yield
        finally:
            group = self._groups.pop()
        self._place(group.as_item(), side, at, name)

    def _add(self, size: Pair, paint: Paint, stretches: bool = True) -> None:
        self._place(Item(size, paint, stretches), ANCHORS["top-left"], None)

    def _place(self, item: Item, anchor: Pair, at: Pair | None, name: str = "") -> None:
        if self._groups:
            return self._groups[-1].items.append(item)
        (width, height), margin, taken = self._canvas.size, self.theme.margin, 0.0
        if at is None:
            x, y = spot(inset((0, 0, width, height), margin), *anchor)
            taken = self._stacked[anchor] * (anchor[1] != 0.5)
            at = x, y + taken * (1 - 2 * anchor[1])
            self._stacked[anchor] += item.size[1] + self.theme.gap * 1.5
        box, focus_state = placed(item.size, checks.pair("at", at), anchor), self._focus
        if (excess := box[3] + 2 * margin + taken - height) <= 0:
            item.paint(box)
            return None
        top = taken * (anchor[1] == 0)
        room = box[0], top, box[2], max(height - taken, 0)
        offset = focus_state.scrolled(focus_state.key("scroll", anchor), name, room, excess)
        # Its margin on that side is the last panel's.
        start, overlap = (margin, margin) if top else (0, margin * bool(taken))
        focus_state.window = 0, top + start, width, max(room[3] - overlap, 0)
        with self._canvas.clip(focus_state.window):
            item.paint((box[0], round(top + margin - offset), box[2], box[3]))
        focus_state.window = None

    def _touch(self, kind: str, texts: Texts, key: Hashable = None, enabled: bool = True) -> Touch:
        if not isinstance(key, Hashable):
            raise Error(f"a key must be a string, a number or a tuple, got {type(key).__name__}")
        touch, chosen = self._focus.touch(kind, texts, key)
        # One that is disabled while chosen stays so, or the next press would go to another.
        takes_keys = kind != "area" and (enabled or chosen)
        if self._choices is not None and takes_keys:
            self._choices.append(touch.key)
        if not enabled:
            return Touch(touch.key, dwelt=touch.dwelt)
        sound = self.theme.click_sound
        if touch.clicked and sound and self._audio and kind not in ("area", "slider"):
            self._audio.play(sound)
        return touch

    def _show(self, touch: Touch, box: Box, tooltip: str = "") -> None:
        self._focus.show(touch.key, box)
        if tooltip and touch.dwelt:
            self._tooltip = checks.instance("tooltip", tooltip, str), box
