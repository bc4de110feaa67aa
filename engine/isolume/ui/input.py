"""Named actions, bound to keys, mouse buttons and a gamepad."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

from isolume.core import checks
from isolume.ui.controls import (
    CONTROLS,
    DEFAULT_BINDINGS,
    MODIFIERS,
    MOUSE_BUTTONS,
    PAD_BUTTONS,
    PAD_CONTROLS,
    PAD_STICKS,
    PAD_TRIGGERS,
    WHEEL_WAYS,
    checked_binding,
    is_on_gamepad,
    label_of,
    last_control,
)
from isolume.ui.keystrokes import TYPING_KEYS, Keystrokes

DEAD_ZONE = 0.2

Owner = Literal["game", "hud", "widget", "draw", "nobody"]
Reader = Literal["update", "tick", "hud", "frame"]
"""The hook that is reading the input. "frame" is `Game.draw`, and all code outside the hooks."""
READERS: dict[Owner, tuple[Reader, ...]] = {
    "game": ("update", "tick", "frame"),
    "hud": ("hud", "frame"),
    "widget": ("hud",),
    "draw": ("frame",),
    "nobody": (),
}
"""Who sees the presses of each owner. `draw` sees most, for the game's own widgets. It does not
see what is typed into a text field, or the press that closes a dropdown."""


class Press(NamedTuple):
    """A control that is down."""

    owner: Owner
    bindings: tuple[str, ...]
    """What it counts as: the chords that it completed, or else itself."""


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
        self.using_gamepad = False
        """Whether the last press was on a gamepad, and not on the keyboard or the mouse."""
        self._game_bindings: dict[str, tuple[str, ...]] = {}
        """What the game has given to `bind`."""
        self._player_bindings: dict[str, tuple[str, ...]] = {}
        """What the player has chosen. It takes the place of the game's."""
        self._keystrokes, self._is_typing = Keystrokes(), False
        self._caret: checks.Pair | None = None
        self._next_caret: checks.Pair | None = None
        """Where text is being entered, in the last frame and in this one."""
        self._wheel_turned = 0.0
        """The part of a notch that has not yet pressed "wheel_up" or "wheel_down"."""
        self._key_labels: dict[str, str] = {}
        """What the player's layout prints on the keys pressed so far."""
        self._strengths: dict[str, float] = {}
        self._presses: dict[str, Press] = {}
        self._owner_of_new: Callable[[str], Owner] = lambda control: "game"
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
        if not added:
            return
        way = WHEEL_WAYS[added < 0]
        for reader in READERS[self._owner_of_new(way)]:
            self._notches[reader] += added
        self._wheel_turned = added + self._wheel_turned * (added * self._wheel_turned > 0)
        if abs(self._wheel_turned) >= 1:
            self._wheel_turned = 0.0
            self.feed(way, 1)
            self.feed(way, 0)

    @property
    def clipboard(self) -> str:
        """The text on the system's clipboard. With no window, it is a clipboard of its own."""
        return self._keystrokes.paste()

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        self._keystrokes.copy(checks.plain("clipboard", checks.instance("clipboard", text, str)))

    def bind(self, action: str, *controls: str) -> None:
        """Make an action, or replace its controls, unless the player has chosen others.

        docs/window.md lists their names. A chord, such as "control+s", joins them with a plus.
        """
        controls = tuple(map(checked_binding, controls))
        self._game_bindings[checks.instance("action", action, str)] = controls
        self.bindings[action] = self._player_bindings.get(action, controls)

    def label(self, action: str) -> str:
        """Return an action's control as the player reads it, on the device that they last used."""
        controls = sorted(
            self._controls(action), key=lambda each: is_on_gamepad(each) != self.using_gamepad
        )
        return label_of(controls[0], self._key_labels) if controls else ""

    def expect_text(self, pixel: checks.Pair) -> None:
        """Turn on the system's input method for one frame, for a text field of your own."""
        self._next_caret = checks.pair("pixel", pixel)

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
        if down != (control in self._presses):
            self.events.append((control, down))
            press = self._press(control) if down else self._presses.pop(control)
            for reader in READERS[press.owner]:
                self._changes[reader].update((binding, down) for binding in press.bindings)
        self._strengths[control] = float(strength)

    def feed_text(self, text: str) -> None:
        """Report characters that the keyboard or an input method has made."""
        self.events += [("text", each) for each in checks.instance("text", text, str)]
        if self._is_typing:
            self._keystrokes.waiting.extend(text)

    def _press(self, control: str) -> Press:
        self.using_gamepad = control in PAD_CONTROLS
        press = Press(self._owner_of_new(control), (control,))
        if press.owner == "game" and (chords := self._chords_completed_by(control)):
            press = Press(self._owner_of_new(chords[0]), chords)
        self._presses[control] = press
        if self._is_typing and control in TYPING_KEYS:
            self._keystrokes.press(control, self._key_labels.get(control, ""), self._presses)
        return press

    def _chords_completed_by(self, control: str) -> tuple[str, ...]:
        """Return the longest of the bound chords that end in a control, and whose rest is down."""
        chords = {
            binding: len(held)
            for controls in self.bindings.values()
            for binding in controls
            for *held, last in [binding.split("+")]
            if held and last == control
            if all(map(self._is_down, held))
        }
        return tuple(chord for chord in chords if chords[chord] == max(chords.values()))

    def _is_down(self, name: str) -> bool:
        """Return whether a control, or either key of a modifier, is down, whoever owns it."""
        return any(each in self._presses for each in MODIFIERS.get(name, (name,)))

    def _set_player_bindings(self, chosen: Mapping[str, Iterable[str]]) -> None:
        """Replace the player's bindings. One for an action that is not made yet waits for it."""
        before = self._player_bindings
        self._player_bindings = {
            checks.instance("action", action, str): tuple(
                map(
                    checked_binding,
                    checks.instance(f"the controls of {action}", controls, list),
                )
            )
            for action, controls in checks.instance("bindings", chosen, dict).items()
        }
        for action in (before.keys() | chosen.keys()) & self.bindings.keys():
            usual = self._game_bindings.get(action, DEFAULT_BINDINGS.get(action, ()))
            self.bindings[action] = self._player_bindings.get(action, usual)

    def _wheel_is_bound(self) -> bool:
        """Return whether the wheel now presses an action, and so must not zoom."""
        pressed = {name for name, _ in self._changes[self._reader]}
        return any(
            last_control(binding) in WHEEL_WAYS and (binding in pressed or "+" not in binding)
            for action, controls in self.bindings.items()
            if not action.startswith("zoom_")
            for binding in controls
        )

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

    def _repeat_keys(self, seconds: float) -> None:
        """Let the time of a frame pass for a key that is held in a text field."""
        self._keystrokes.repeat(seconds, self._presses)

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
            self._caret, self._next_caret = self._next_caret, None
            waiting, self._deferred = self._deferred, []
            for feed in waiting:
                feed()

    def _controls(self, action: str) -> tuple[str, ...]:
        return checks.choice("action", action, self.bindings)

    def _changed(self, action: str, down: bool, reader: Reader) -> bool:
        return any((control, down) in self._changes[reader] for control in self._controls(action))

    def _strength(self, action: str, reader: Reader) -> float:
        seen = (binding for binding in self._controls(action) if self._sees(reader, binding))
        return max((self._strengths[last_control(binding)] for binding in seen), default=0)

    def _sees(self, reader: Reader, binding: str) -> bool:
        """Return whether a control or a chord is down, or part way down, for this reader."""
        if not self._strengths.get(control := last_control(binding)):
            return False
        owner, bindings = self._presses.get(control) or Press("game", (control,))
        # A drag goes on over a panel, but a key held from walking rests while a menu is open.
        if owner == "game" and control not in MOUSE_BUTTONS:
            owner = _RESTING[self._owner_of_new(binding)]
        return binding in bindings and reader in READERS[owner]


_RESTING: dict[Owner, Owner] = {owner: owner for owner in READERS}
_RESTING |= {"hud": "draw", "widget": "nobody"}
"""The owner of a key that the game held before it was claimed, by who claims it now."""


class HudInput:
    """The HUD's side of an `Input`: the presses that the HUD owns."""

    def __init__(self, input: Input) -> None:
        self._input = input

    def claim(self, owner_of: Callable[[str], Owner]) -> None:
        """Let `owner_of` say who gets each control or chord as it goes down."""
        self._input._owner_of_new = owner_of

    def set_typing(self, is_typing: bool) -> None:
        """Say whether a text field has the focus, and so whether keystrokes are kept for it."""
        self._input._is_typing = is_typing
        if not is_typing:
            self._input._keystrokes.clear()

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

    def pressed_for_game(self, action: str) -> bool:
        """Return whether an action went down in this frame, and the HUD did not take it."""
        return self._input._changed(action, True, "update")

    def give_back(self, action: str) -> None:
        """Hand the game the controls of an action that went down in this frame, unused."""
        presses = self._input._presses
        for binding in self._input.bindings[action]:
            if (binding, True) in self._input._changes["hud"] and binding in presses:
                presses[binding] = presses[binding]._replace(owner="game")

    def drop_keys(self) -> None:
        """Ignore the keys that the HUD holds, until they are pressed again."""
        presses, clicks = self._input._presses, (*MOUSE_BUTTONS, *self._input.bindings["click"])
        for control, press in presses.items():
            if press.owner in ("hud", "widget") and control not in clicks:
                presses[control] = press._replace(owner=_RESTING[press.owner])
