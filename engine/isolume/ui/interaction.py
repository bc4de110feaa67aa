"""What the player does to the HUD's widgets in one frame."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Protocol

from isolume.core import checks
from isolume.render.canvas.quads import Box
from isolume.render.canvas.span import Text, checked_text
from isolume.ui.focus import Focus, WidgetState
from isolume.ui.identity import Texts
from isolume.ui.navigation import FocusGroup


class SoundPlayer(Protocol):
    """The part of `Audio` that widgets use."""

    def play(self, sound: str, /) -> object:
        """Play a sound by its name or its path."""


class Interaction:
    """Tells each widget what the player does to it, plays its click, and notes its tooltip."""

    def __init__(self, focus: Focus, audio: SoundPlayer | None) -> None:
        self._focus, self._audio = focus, audio
        self.click_sound: str | None = None
        self.tooltip: tuple[Text, Box] | None = None
        """The tooltip to draw at the end of this frame, and the box of its widget."""
        self.group: FocusGroup | None = None
        """The open group that takes the keys, if there is one."""

    @contextmanager
    def key_group(self, group: FocusGroup) -> Iterator[None]:
        """Let the keyboard and the gamepad move among the widgets in the `with` block."""
        outer, self.group = self.group, group
        try:
            yield
            self._focus.focus_group(group)
        finally:
            self.group = outer

    def finish(self, seconds: float) -> None:
        """End a frame that took `seconds`."""
        self.tooltip = None
        self._focus.finish(seconds)

    def widget_state(
        self, kind: str, texts: Texts, key: Hashable = None, enabled: bool = True
    ) -> WidgetState:
        """Return what the player does to a widget, which is known by its texts or by `key`."""
        key, enabled = checks.hashable("a key", key), checks.truth("enabled", enabled)
        state, chosen = self._focus.widget_state(kind, texts, key)
        # A widget that is disabled while selected stays selected, or the next press would
        # go to another widget.
        if self.group and (enabled or chosen):
            self.group.choices.append(state.key)
        if not enabled:
            return WidgetState(state.key, wants_tooltip=state.wants_tooltip)
        sound = self.click_sound
        if state.clicked and sound and self._audio and kind not in ("slider", "field", "log"):
            self._audio.play(sound)
        return state

    def show(self, state: WidgetState, box: Box, tooltip: Text = "") -> None:
        """Record where a widget was painted, and queue its tooltip if that is due."""
        self._focus.show(state.key, box)
        self.offer_tooltip(state, box, tooltip)

    def offer_tooltip(self, state: WidgetState, box: Box, tooltip: Text | None) -> None:
        """Check a tooltip, and queue it for a box if the player has rested on its widget."""
        if tooltip is not None and (text := checked_text(tooltip)) and state.wants_tooltip:
            self.tooltip = text, box
