"""The names of keys, buttons and chords, and how each is shown to the player."""

import string
import sys
from collections.abc import Mapping

from isolume.core import checks
from isolume.core.errors import Error
from isolume.ui.translation import translate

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
MOUSE_BUTTONS = ["mouse_left", "mouse_right", "mouse_middle", "mouse_back", "mouse_forward"]
WHEEL_WAYS = ["wheel_up", "wheel_down"]
"""Each notch of the wheel presses one of these, and lets it go at once."""
PAD_BUTTONS = [
    *"pad_a pad_b pad_x pad_y pad_left_bumper pad_right_bumper pad_back pad_start".split(),
    *"pad_guide pad_left_thumb pad_right_thumb pad_up pad_right pad_down pad_left".split(),
]
PAD_STICKS = [
    f"{stick}_stick_{way}" for stick in ("left", "right") for way in ("left", "right", "up", "down")
]
PAD_TRIGGERS = ["left_trigger", "right_trigger"]
PAD_CONTROLS = dict.fromkeys(PAD_BUTTONS + PAD_STICKS + PAD_TRIGGERS)
CONTROLS = dict.fromkeys(KEYS + MOUSE_BUTTONS + WHEEL_WAYS) | PAD_CONTROLS
IS_MAC = sys.platform == "darwin"
MODIFIERS = {
    name: (f"left_{name}", f"right_{name}") for name in ("shift", "control", "alt", "super")
}
MODIFIERS["command"] = MODIFIERS["super" if IS_MAC else "control"]
"""The names that, in a chord, stand for the key on either side."""
PAD_MODIFIERS = [*PAD_TRIGGERS, "pad_left_bumper", "pad_right_bumper"]

DEFAULT_BINDINGS = {
    "up": ("w", "up", "pad_up", "left_stick_up"),
    "down": ("s", "down", "pad_down", "left_stick_down"),
    "left": ("a", "left", "pad_left", "left_stick_left"),
    "right": ("d", "right", "pad_right", "left_stick_right"),
    "order": ("mouse_right", "pad_x"),
    "use": ("f", "pad_y"),
    "attack_move": ("r",),
    "patrol": ("t",),
    "stop": ("x",),
    "hold": ("h",),
    "add": ("left_shift", "right_shift"),
    "assign": MODIFIERS["command"],
    **{f"group_{digit}": (digit,) for digit in string.digits},
    "debug": ("f3",),
    "drag": ("mouse_middle",),
    "zoom_in": ("equal", "kp_add", "right_stick_up"),
    "zoom_out": ("minus", "kp_subtract", "right_stick_down"),
    "turn_left": ("q", "pad_left_bumper"),
    "turn_right": ("e", "pad_right_bumper"),
    "floor_up": ("page_up",),
    "floor_down": ("page_down",),
    "click": ("mouse_left",),
    "confirm": ("enter", "space", "kp_enter", "pad_a"),
    "cancel": ("escape", "pad_b"),
    "grab": ("g", "pad_x"),
    "previous_tab": ("q", "pad_left_bumper"),
    "next_tab": ("e", "pad_right_bumper"),
    "scroll_up": ("page_up", "right_stick_up"),
    "scroll_down": ("page_down", "right_stick_down"),
    "pause": ("p", "pause", "pad_start"),
    "fullscreen": ("control+command+f",) if IS_MAC else ("f11",),  # macOS takes F11
    "screenshot": ("f12",),
}


def checked_binding(binding: str) -> str:
    """Return a control's name, or a chord such as "control+s", after checking each part."""
    *held, last = binding.split("+") if isinstance(binding, str) else [binding]
    for name in held:
        checks.choice("control", name, CONTROLS | MODIFIERS)
        if name in WHEEL_WAYS or name == last:
            raise Error(f"{name} cannot be held down in the chord {binding!r}")
    checks.choice("control", last, CONTROLS)
    return binding


def last_control(binding: str) -> str:
    """Return the control whose press completes a chord. For a plain control, that is itself."""
    return binding.rpartition("+")[2]


def is_on_gamepad(binding: str) -> bool:
    """Return whether a control or a chord is pressed on a gamepad."""
    return last_control(binding) in PAD_CONTROLS


def label_of(binding: str, printed: Mapping[str, str]) -> str:
    """Return a binding as the player reads it. `printed` is what their layout has on each key."""
    words = _words()

    def label(name: str) -> str:
        if name.startswith("kp_"):
            return f"{translate('Keypad')} {label(name[3:])}"
        side, _, modifier = name.partition("_")
        if modifier in MODIFIERS:
            return f"{words[side]} {words[modifier]}"
        return words.get(name) or (printed.get(name) or _SIGNS.get(name, name)).upper()

    return "+".join(map(label, binding.split("+")))


_SIGNS = dict(
    zip(
        "minus equal comma period slash backslash semicolon apostrophe grave_accent left_bracket "
        "right_bracket add subtract".split(),
        "-=,./\\;'`[]+-",
        strict=True,
    )
)


def _words() -> dict[str, str]:
    ways = {
        "up": translate("Up"),
        "down": translate("Down"),
        "left": translate("Left"),
        "right": translate("Right"),
    }
    pads = {
        "pad": translate("D-pad"),
        "left_stick": translate("Left stick"),
        "right_stick": translate("Right stick"),
    }
    control, super_key = translate("Ctrl"), "Cmd" if IS_MAC else translate("Super")
    return {
        **ways,
        **{f"{pad}_{way}": f"{pads[pad]} {ways[way]}" for pad in pads for way in ways},
        **{f"pad_{letter}": letter.upper() for letter in "abxy"},
        "shift": translate("Shift"),
        "control": control,
        "alt": translate("Alt"),
        "super": super_key,
        "command": super_key if IS_MAC else control,
        "space": translate("Space"),
        "enter": translate("Enter"),
        "escape": translate("Esc"),
        "tab": translate("Tab"),
        "backspace": translate("Backspace"),
        "delete": translate("Delete"),
        "insert": translate("Insert"),
        "home": translate("Home"),
        "end": translate("End"),
        "page_up": translate("Page Up"),
        "page_down": translate("Page Down"),
        "pause": translate("Pause"),
        "mouse_left": translate("Left click"),
        "mouse_right": translate("Right click"),
        "mouse_middle": translate("Middle click"),
        "mouse_back": translate("Mouse back"),
        "mouse_forward": translate("Mouse forward"),
        "wheel_up": translate("Wheel up"),
        "wheel_down": translate("Wheel down"),
        "pad_back": translate("Select"),
        "pad_start": translate("Start"),
        "pad_guide": translate("Guide"),
        "pad_left_bumper": "LB",
        "pad_right_bumper": "RB",
        "pad_left_thumb": "L3",
        "pad_right_thumb": "R3",
        "left_trigger": "LT",
        "right_trigger": "RT",
    }
