"""Asking the player for a new control for an action."""

import math
from collections.abc import Mapping

from isolume.render.canvas.span import Text
from isolume.ui.controls import MODIFIERS, PAD_MODIFIERS, is_on_gamepad, label_of
from isolume.ui.navigation import Layer
from isolume.ui.translation import translate
from isolume.ui.widgets import basic
from isolume.ui.widgets.context import Context

PATIENCE = 6
"""The seconds to wait for a press. Waiting is how a gamepad cancels."""
EITHER_SIDE = {key: name for name, keys in MODIFIERS.items() if name != "command" for key in keys}


class Rebinding:
    """Takes the next press, or chord, for the action that the player has picked."""

    def __init__(self, ui: Context) -> None:
        self._ui = ui
        self._action: str | None = None
        self._held: list[str] = []
        """The modifiers that have gone down since it began to listen."""
        self._started_at, self._started_in, self._shown_in = 0.0, 0, 0

    def describe(self, action: str) -> tuple[str, str]:
        """Return an action's controls on the keyboard and the mouse, and those on the gamepad."""
        input = self._ui.input
        keys, pad = (
            ", ".join(
                label_of(binding, input._key_labels)
                for binding in input.bindings[action]
                if is_on_gamepad(binding) == on_gamepad
            )
            for on_gamepad in (False, True)
        )
        return keys, pad

    def start(self, action: str) -> None:
        """Listen from the next frame on."""
        self._action, self._held, self._started_at = action, [], self._ui.time
        self._started_in = self._shown_in = self._ui.frame

    def draw(self, labels: Mapping[str, Text]) -> dict[str, list[str]]:
        """Show the prompt, if it is listening. Return the actions whose controls are to change."""
        ui, action = self._ui, self._action
        left = PATIENCE - (ui.time - self._started_at)
        if action is None or action not in labels or left <= 0 or self._shown_in < ui.frame - 1:
            self._action = None
            return {}
        self._shown_in = ui.frame
        if ui.frame > self._started_in and (binding := self._pressed()):
            self._action = None
            return (
                {} if binding == "escape" else _rebound(ui.input.bindings, labels, action, binding)
            )
        ui.focus.captures_all = True
        ui.dim()
        with ui.panel("center", labels[action], size=(320, None), layer=Layer.MODAL):
            basic.label(
                ui, translate("Press a key or a button, or turn the wheel."), align="center"
            )
            text = f"{translate('Esc cancels.')}  {math.ceil(left)}"
            basic.label(ui, text, size=ui.skin.small["size"], align="center")
        return {}

    def _pressed(self) -> str | None:
        """Return what the player has pressed. A modifier counts by itself when it is let go."""
        for control, down in self._ui.input.events:
            if control in EITHER_SIDE or control in PAD_MODIFIERS:
                if down:
                    self._held.append(control)
                elif control in self._held:
                    return _chord([each for each in self._held if each != control], control)
            elif down is True:
                return _chord(self._held, control)
        return None


def _chord(held: list[str], last: str) -> str:
    return "+".join([*sorted({EITHER_SIDE.get(each, each) for each in held}), last])


def _rebound(
    bindings: Mapping[str, tuple[str, ...]], listed: Mapping[str, Text], action: str, binding: str
) -> dict[str, list[str]]:
    """Replace an action's first control on a device. A listed action that had the new one swaps."""
    if binding in bindings[action]:
        return {}
    old = [each for each in bindings[action] if is_on_gamepad(each) == is_on_gamepad(binding)][:1]
    changes = {action: [binding, *(each for each in bindings[action] if each not in old)]}
    for other in listed:
        if binding in bindings[other]:
            kept = [each for each in bindings[other] if each != binding]
            changes[other] = list(dict.fromkeys([*old, *kept]))
    return changes
