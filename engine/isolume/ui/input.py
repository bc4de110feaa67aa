"""Named actions, bound to keys, mouse buttons and a gamepad."""

import math
import string
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal

from isolume.core import checks

KEYS = [
    *string.ascii_lowercase,
    *string.digits,
    *(f"f{number}" for number in range(1, 13)),
    *(f"kp_{name}" for name in (*string.digits, "add", "subtract", "enter")),
    *(
        f"{side}_{name}"
        for side in ("left", "right")
        for name in ("shift", "control", "alt", "super")
    ),
    *"up down left right space enter escape tab backspace delete insert home end page_up".split(),
    *"page_down pause minus equal comma period slash backslash semicolon apostrophe".split(),
    *"grave_accent left_bracket right_bracket".split(),
]
"""The keys, named by their places on a US keyboard, so that WASD keeps its shape on any layout."""
MOUSE_BUTTONS = ["mouse_left", "mouse_right", "mouse_middle"]
PAD_BUTTONS = [
    *"pad_a pad_b pad_x pad_y pad_left_bumper pad_right_bumper pad_back pad_start".split(),
    *"pad_guide pad_left_thumb pad_right_thumb pad_up pad_right pad_down pad_left".split(),
]
PAD_STICKS = [
    f"{stick}_stick_{way}" for stick in ("left", "right") for way in ("left", "right", "up", "down")
]
PAD_TRIGGERS = ["left_trigger", "right_trigger"]
CONTROLS = dict.fromkeys(KEYS + MOUSE_BUTTONS + PAD_BUTTONS + PAD_STICKS + PAD_TRIGGERS)
DEAD_ZONE = 0.2
WHEEL = "wheel"
"""The name by which the HUD is asked about the mouse wheel. It cannot be bound to an action."""

Owner = Literal["game", "hud", "nobody"]
Reader = Literal["update", "tick", "hud", "frame"]
"""The hook that is reading the input. "frame" is `Game.draw`, and all code outside the hooks."""
READERS: dict[Owner, tuple[Reader, ...]] = {
    "game": ("update", "tick", "frame"),
    "hud": ("hud", "frame"),
    "nobody": ("frame",),
}
"""Who sees the presses of each owner. `draw` sees them all, for the game's own widgets."""

DEFAULT_BINDINGS = {
    "up": ("w", "up", "pad_up", "left_stick_up"),
    "down": ("s", "down", "pad_down", "left_stick_down"),
    "left": ("a", "left", "pad_left", "left_stick_left"),
    "right": ("d", "right", "pad_right", "left_stick_right"),
    "order": ("mouse_right", "pad_x"),
    "use": ("f", "pad_y"),
    "add": ("left_shift", "right_shift"),
    "assign": ("left_control", "right_control"),
    **{f"group_{digit}": (digit,) for digit in string.digits},
    "debug": ("f3",),
    "drag": ("mouse_middle",),
    "zoom_in": ("equal", "kp_add", "right_stick_up"),
    "zoom_out": ("minus", "kp_subtract", "right_stick_down"),
    "turn_left": ("q", "pad_left_bumper"),
    "turn_right": ("e", "pad_right_bumper"),
    "click": ("mouse_left",),
    "confirm": ("enter", "space", "kp_enter", "pad_a"),
    "cancel": ("escape", "pad_b"),
    "pause": ("p", "pause", "pad_start"),
    "fullscreen": ("f11",),
    "screenshot": ("f12",),
}


class Input:
    """What the player is doing. A window feeds it, and so can a test.

    Each press has one owner from when it goes down until it comes up: the HUD, if the HUD uses
    that control then, or else the game. `update` and `tick` see only the presses of the game.
    """

    def __init__(self) -> None:
        self.bindings: dict[str, tuple[str, ...]] = dict(DEFAULT_BINDINGS)
        """The names of the controls that are bound to each action."""
        self.cursor = (0.0, 0.0)
        """The cursor's (x, y), in pixels from the picture's top left."""
        self.cursor_inside = False
        """Whether the cursor is over the window."""
        self.cursor_motion = (0.0, 0.0)
        """Pixels that the cursor has moved in this frame."""
        self.window_focused = True
        """Whether the window has the keyboard focus."""
        self.events: list[tuple[str, Any]] = []
        """This frame's events in order: (control, down), ("cursor", pixel), ("text", character)."""
        self._key_labels: dict[str, str] = {}
        """What the player's layout prints on the keys pressed so far."""
        self._strengths: dict[str, float] = {}
        self._owners: dict[str, Owner] = {}
        """The owner of each control that is down."""
        self._hud_wants: Callable[[str], bool] = lambda control: False
        # Each reader sees a change once, however frames and ticks interleave.
        readers = {*READERS["game"], *READERS["hud"]}
        self._changes: dict[Reader, set[tuple[str, bool]]] = {each: set() for each in readers}
        self._notches = dict.fromkeys(readers, 0.0)
        self._reader: Reader = "frame"
        self._deferred: list[Callable[[], None]] = []
        """Mouse events that came after a click in this frame. They wait for the next frame."""

    @property
    def scroll(self) -> float:
        """Notches of the wheel since the last call of the hook that asks. Away is positive."""
        return self._notches[self._reader]

    @scroll.setter
    def scroll(self, notches: float) -> None:
        added = checks.number("scroll", notches) - self.scroll
        for reader in READERS[self._owner_of_new(WHEEL)]:
            self._notches[reader] += added

    def bind(self, action: str, *controls: str) -> None:
        """Make an action, or replace its controls. docs/window.md lists their names."""
        for control in controls:
            checks.choice("control", control, CONTROLS)
        self.bindings[checks.instance("action", action, str)] = controls

    def strength(self, action: str) -> float:
        """Return how far an action is down, from 0 to 1. Only sticks and triggers go part way."""
        return self._strength(action, self._reader)

    def held(self, action: str) -> bool:
        """Return whether an action is at least half way down."""
        return self.strength(action) >= 0.5

    def pressed(self, action: str) -> bool:
        """Return whether an action went down since the last call of the hook that asks."""
        return self._changed(action, True, self._reader)

    def released(self, action: str) -> bool:
        """Return whether an action came up since the last call of the hook that asks."""
        return self._changed(action, False, self._reader)

    def direction(
        self, left: str = "left", right: str = "right", up: str = "up", down: str = "down"
    ) -> checks.Pair:
        """Return the (right, down) on screen that four actions give, with a length of at most 1."""
        x, y = self.strength(right) - self.strength(left), self.strength(down) - self.strength(up)
        length = max(math.hypot(x, y), 1)
        return x / length, y / length

    def feed(self, control: str, strength: float) -> None:
        """Report that a control is now down (1), up (0) or part way."""
        checks.choice("control", control, CONTROLS)
        down = checks.number("strength", strength, 0, 1) >= 0.5
        if self._deferred and control in MOUSE_BUTTONS:
            return self._deferred.append(partial(self.feed, control, strength))
        if down != (control in self._owners):
            self.events.append((control, down))
            if down:
                owner = self._owners[control] = self._owner_of_new(control)
            else:
                owner = self._owners.pop(control)
            for reader in READERS[owner]:
                self._changes[reader].add((control, down))
        self._strengths[control] = float(strength)

    def feed_cursor(self, pixel: checks.Pair) -> None:
        """Report the cursor's pixel. Motion that follows a click waits for the next frame."""
        self.cursor_inside = True
        self._move_cursor(*checks.pair("pixel", pixel))

    def _move_cursor(self, x: float, y: float) -> None:
        if self._deferred or any(name in MOUSE_BUTTONS for name, _ in self.events):
            return self._deferred.append(partial(self._move_cursor, x, y))
        (moved_x, moved_y), (last_x, last_y) = self.cursor_motion, self.cursor
        self.cursor, self.cursor_motion = (x, y), (moved_x + x - last_x, moved_y + y - last_y)
        self.events.append(("cursor", (x, y)))

    def _feed_gamepad(self, buttons: Iterable[float], axes: Iterable[float]) -> None:
        """Report a standard gamepad: 15 buttons, then two sticks and two triggers, -1 to 1."""
        for name, down in zip(PAD_BUTTONS, buttons, strict=True):
            self.feed(name, down)
        *sticks, left_trigger, right_trigger = axes
        tilts = [sign * axis for axis in sticks for sign in (-1, 1)]
        tilts += [(left_trigger + 1) / 2, (right_trigger + 1) / 2]
        for name, tilt in zip(PAD_STICKS + PAD_TRIGGERS, tilts, strict=True):
            self.feed(name, min(max((tilt - DEAD_ZONE) / (1 - DEAD_ZONE), 0), 1))

    def consume(self, action: str) -> None:
        """Hide an action's press from the hooks that have not seen it yet."""
        for changes in self._changes.values():
            changes -= {(control, True) for control in self._controls(action)}

    def _begin(self, reader: Reader) -> None:
        """Make the queries answer for this reader from now on."""
        self._reader = reader

    def _finish(self, reader: Literal["frame", "tick"]) -> None:
        """Forget the changes that a frame or a tick has now seen."""
        for each in self._changes:
            if (each == "tick") == (reader == "tick"):
                self._changes[each].clear()
                self._notches[each] = 0.0
        self._reader = "update" if reader == "tick" else "frame"
        if reader == "frame":
            self.cursor_motion, self.events = (0.0, 0.0), []
            waiting, self._deferred = self._deferred, []
            for feed in waiting:
                feed()

    def _controls(self, action: str) -> tuple[str, ...]:
        return checks.choice("action", action, self.bindings)

    def _owner_of_new(self, control: str) -> Owner:
        return "hud" if self._hud_wants(control) else "game"

    def _changed(self, action: str, down: bool, reader: Reader) -> bool:
        return any((control, down) in self._changes[reader] for control in self._controls(action))

    def _strength(self, action: str, reader: Reader) -> float:
        seen = (control for control in self._controls(action) if self._sees(reader, control))
        return max((self._strengths[control] for control in seen), default=0)

    def _sees(self, reader: Reader, control: str) -> bool:
        """Return whether a control is down, or part way down, for this reader."""
        if not self._strengths.get(control):
            return False
        owner = self._owners.get(control, "game")
        # A drag goes on over a panel, but a key held from walking rests while a menu is open.
        if owner == "game" and control not in MOUSE_BUTTONS and self._hud_wants(control):
            owner = "nobody"
        return reader in READERS[owner]


class HudInput:
    """The HUD's side of an `Input`: the presses that the HUD owns."""

    def __init__(self, input: Input) -> None:
        self._input = input

    def claim(self, wants: Callable[[str], bool]) -> None:
        """Give the HUD each press of a control for which `wants` is true as it goes down."""
        self._input._hud_wants = wants

    @property
    def scroll(self) -> float:
        """Notches of the wheel over the HUD in this frame."""
        return self._input._notches["hud"]

    def pressed(self, action: str) -> bool:
        """Return whether an action went down for the HUD in this frame."""
        return self._input._changed(action, True, "hud")

    def held(self, action: str) -> bool:
        """Return whether an action went down for the HUD, and is still down."""
        return self._input._strength(action, "hud") >= 0.5

    def give_back(self, action: str) -> None:
        """Hand the game the controls of an action that went down in this frame, unused."""
        for control in self._input.bindings[action]:
            if (control, True) in self._input._changes["hud"] and control in self._input._owners:
                self._input._owners[control] = "game"

    def drop_keys(self) -> None:
        """Ignore the keys that the HUD holds, until they are pressed again."""
        owners = self._input._owners
        for control, owner in owners.items():
            if owner == "hud" and control not in (*MOUSE_BUTTONS, *self._input.bindings["click"]):
                owners[control] = "nobody"
