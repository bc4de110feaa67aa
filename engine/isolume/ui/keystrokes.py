"""What the player types while a text field has the focus, in order and with key repeat."""

from collections import deque
from collections.abc import Callable, Container
from typing import NamedTuple

from isolume.ui.controls import IS_MAC, KEYS, MODIFIERS

REPEAT_DELAY, REPEAT_EVERY = 0.4, 1 / 30
MAX_WAITING = 100_000
ENTER_KEYS = "enter", "kp_enter"
TYPING_KEYS = frozenset(KEYS) - {"escape", "up", "down", "pause", *(f"f{n}" for n in range(1, 13))}
"""The keys that a text field takes from the game."""
REPEATED_KEYS = "backspace", "delete", "left", "right"
"""The system repeats characters itself."""


class Keystroke(NamedTuple):
    """A press of a key, with the modifiers that were down."""

    key: str
    shift: bool = False
    command: bool = False
    """Ctrl, or Command on macOS."""
    by_word: bool = False
    """Ctrl, or Option on macOS."""


class Keystrokes:
    """A queue of characters and keystrokes for the text field, and the clipboard."""

    def __init__(self) -> None:
        self.waiting = deque[str | Keystroke](maxlen=MAX_WAITING)
        self._repeated: Keystroke | None = None
        self._held_for: float | None = None
        # A window puts the system's clipboard in the place of this one.
        clipboard = [""]
        self.paste: Callable[[], str] = lambda: clipboard[0]
        self.copy: Callable[[str], None] = lambda text: clipboard.__setitem__(0, text)

    def press(self, key: str, printed: str, down: Container[str]) -> None:
        """Queue a key. A shortcut goes by the Latin letter that is `printed` on it, if any."""
        held = {name: any(each in down for each in sides) for name, sides in MODIFIERS.items()}
        if printed.isascii() and printed and (printed.isalpha() or len(key) == 1):
            key = printed.lower()
        command = held["command"] and not held["alt"]  # Windows reports AltGr as Ctrl and Alt
        stroke = Keystroke(key, held["shift"], command, held["alt"] if IS_MAC else command)
        self.waiting.append(stroke)
        self._repeated, self._held_for = stroke if key in REPEATED_KEYS else None, None

    def repeat(self, seconds: float, down: Container[str]) -> None:
        """Let time pass, and queue the last key again if it has been held for long enough."""
        if not self._repeated or self._repeated.key not in down:
            self._repeated = None
        elif self._held_for is None:  # this frame's time came before the press
            self._held_for = 0.0
        else:
            self._held_for += seconds
            while self._held_for >= REPEAT_DELAY:
                self._held_for -= REPEAT_EVERY
                self.waiting.append(self._repeated)

    def clear(self) -> None:
        """Forget what has been typed, as no field is there to take it."""
        self.waiting.clear()
        self._repeated = None
