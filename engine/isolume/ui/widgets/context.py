"""What all widgets share, and the groups that they go in."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, TypeVar

import numpy as np

from isolume.core import checks
from isolume.core.checks import Pair
from isolume.core.errors import Error
from isolume.render.canvas.canvas import Canvas
from isolume.render.canvas.quads import Box
from isolume.render.canvas.span import Span, Text, checked_text
from isolume.ui.boxes import Item, Paint
from isolume.ui.colors import faded
from isolume.ui.focus import BACKDROP, Focus
from isolume.ui.input import Input
from isolume.ui.interaction import Interaction, SoundPlayer
from isolume.ui.layout import Frame, Layout
from isolume.ui.navigation import FocusGroup, Layer
from isolume.ui.skin import Skin
from isolume.ui.theme import Theme

POPUP_OUTSIDE = "outside a popup"

Value = TypeVar("Value")
Labels = Mapping[Any, Text] | Callable[[Any], Text] | None
"""The text that is shown for an option, if that is not the option itself."""
Options = tuple[list[Value], list[Text]]
"""Some options, and the text of each."""


class Context:
    """The canvas, the input, the focus and the layout of one HUD."""

    def __init__(self, canvas: Canvas, input: Input, audio: SoundPlayer | None) -> None:
        self.canvas, self.input, self.focus = canvas, input, Focus(canvas, input)
        self.layout = Layout(canvas, self.focus, Skin(canvas, Theme()))
        self.interaction = Interaction(self.focus, audio)
        self.on_paper: bool | None = None
        """Whether the panel that is open is of paper. It is None outside any panel."""
        self.time, self.frame = 0.0, 0
        """The seconds and the frames for which the HUD has been drawn."""

    @property
    def skin(self) -> Skin:
        """What paints the widgets, in the HUD's theme."""
        return self.layout.skin

    def focus_group(self, name: Hashable, layer: Layer) -> AbstractContextManager[None]:
        """Let the keys move among the widgets in the `with` block."""
        return self.interaction.key_group(FocusGroup(self.focus.key(name, layer), layer))

    @contextmanager
    def group(
        self,
        horizontal: bool,
        anchor: str = "top-left",
        at: Pair | None = None,
        size: tuple[float | None, float | None] = (None, None),
        gap: float | None = None,
        layer: Layer | None = None,
        frame: Frame = Frame(),  # noqa: B008
    ) -> Iterator[None]:
        """Open a row or a column. With a `layer`, the keys can reach its widgets."""
        with ExitStack() as stack:
            if layer is not None:
                stack.enter_context(self.focus_group(str(anchor), layer))
            stack.enter_context(self.layout.group(horizontal, anchor, at, size, gap, frame))
            yield

    @contextmanager
    def panel(
        self,
        anchor: str,
        title: Text = "",
        at: Pair | None = None,
        size: tuple[float | None, float | None] = (None, None),
        layer: Layer | None = None,
        paper: bool = False,
    ) -> Iterator[None]:
        """Open a framed column, under a title that does not scroll."""
        skin, title = self.skin, checked_text(title)

        def heading() -> Item:
            (wide, tall), wrap = self.layout.fit_text(title, skin.title)
            return Item((wide, tall + 12), lambda box: skin.heading(box, title, paper, wrap))

        frame = Frame(
            skin.theme.padding, self._background(paper), title, heading if title else None
        )
        outer, self.on_paper = self.on_paper, paper
        try:
            with self.group(False, anchor, at, size, None, layer, frame):
                yield
        finally:
            self.on_paper = outer

    @contextmanager
    def popup(self, owner: list[Box], width: float = 0, framed: bool = False) -> Iterator[None]:
        """Open a column over all else, next to the box that is put in `owner` when it is painted.

        It takes the keys, and a click outside it reaches nothing.
        """
        panel = self._background(False)

        def background(box: Box) -> None:
            self.focus.show(POPUP_OUTSIDE, (0, 0, *self.canvas.size))
            if framed:
                panel(box)
            else:
                self.skin.shadow(box, 6)

        frame = Frame(self.skin.theme.padding * framed, background)
        with self.focus_group("", Layer.POPUP), self.layout.popup(lambda: owner[0], frame, width):
            yield

    def popup_dismissed(self) -> bool:
        """Return whether the player has cancelled the open popup, or has clicked outside it."""
        return self.cancelled() or self.focus.held == POPUP_OUTSIDE

    def cancelled(self) -> bool:
        """Return whether "cancel" was pressed for the group with the focus that is open."""
        if self.interaction.group is None:
            raise Error("`cancelled` is called within a panel that has `focus` or `modal`")
        return self.focus.cancelled(self.interaction.group)

    def dim(self) -> None:
        """Darken and cover all that has been drawn."""
        everything = 0, 0, *self.canvas.size
        self.canvas.rect(everything, faded(self.skin.theme.well, 0.55))
        self.focus.show(BACKDROP, everything)

    def _background(self, paper: bool) -> Paint:
        skin = self.skin

        def background(box: Box) -> None:
            self.focus.show(BACKDROP, box)
            skin.panel(box, paper)

        return background


def clamped(share: float) -> float:
    """Return a share that is limited to the range from 0 to 1."""
    return min(max(share, 0), 1)


def sides(size: float | Pair) -> Pair:
    """Check the side of a square, or a (width, height), and return a (width, height)."""
    return checks.pair("size", size if np.iterable(size) else (size, size), 0, 1e5)


def listed(name: str, items: Iterable[Value]) -> list[Value]:
    """Return items as a list. A string is refused, as it would be taken letter by letter."""
    if isinstance(items, str) or not np.iterable(items):
        raise Error(f"{name} must be a list of strings, got {type(items).__name__}")
    return list(items)


def index_among(value: Value, values: list[Value]) -> int | None:
    """Return the index of an option in a list, or None if it is not there."""
    try:
        return values.index(value) if value in values else None
    except ValueError:  # numpy's, as `==` gives an array
        raise Error("an option cannot be an array: use a tuple, or its index") from None


def labelled(options: Iterable[Value], labels: Labels) -> Options[Value]:
    """Check some options, and return them with the text of each."""
    values = listed("options", options)
    texts: list[Any] = values
    if isinstance(labels, Mapping):
        texts = [labels.get(value, value) for value in values]
    elif callable(labels):
        texts = [labels(value) for value in values]
    elif labels is not None:
        raise Error(f"labels must be a dict or a function, got {type(labels).__name__}")
    for text in texts:
        if not isinstance(text, str | Span | list | tuple):
            raise Error(f"an option must be text, or have a text in `labels`, got {text!r}")
    return values, list(map(checked_text, texts))
