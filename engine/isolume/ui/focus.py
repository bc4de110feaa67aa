"""Which widget the mouse, the keyboard or the gamepad is on.

Input is matched against the last frame's boxes, since those are what the player saw.
"""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from isolume.core.checks import Pair
from isolume.render.canvas.canvas import Canvas
from isolume.render.canvas.quads import Box
from isolume.ui.boxes import holds, spot
from isolume.ui.identity import Identities, Texts
from isolume.ui.input import MOUSE_BUTTONS, WHEEL, HudInput, Input

TOOLTIP_DELAY = 0.35
REPEAT_DELAY, REPEAT_EVERY = 0.4, 0.09
WHEEL_STEP = 48
BACKDROP = "backdrop"
"""The key of any box that blocks clicks on the world and does nothing itself."""
DIRECTIONS = "up", "down", "left", "right"


class Touch(NamedTuple):
    """What the player is doing to one widget in this frame."""

    key: Hashable
    lit: bool = False
    """Whether it is under the cursor, or selected with the keys."""
    down: bool = False
    clicked: bool = False
    dragged: Pair | None = None
    """While the mouse holds it, the cursor, from (0, 0) to (1, 1) over its box."""
    nudged: int = 0
    """-1 or 1 for a step left or right."""
    dwelt: bool = False
    """Whether it has been highlighted for long enough to show a tooltip."""
    cancelled: bool = False
    """The "cancel" action was pressed while it was chosen, in a menu that can be cancelled."""


class Scroll(NamedTuple):
    """How far a group is scrolled, and by how much it is too tall, both in points."""

    title: str
    excess: float
    offset: float


class Focus:
    """Decides which presses belong to the HUD, and which widget gets each of them."""

    def __init__(self, canvas: Canvas, input: Input) -> None:
        self._canvas, self._input, self._own = canvas, input, HudInput(input)
        self._own.claim(self._wants)
        self._shown: dict[Hashable, Box] = {}
        self._showing: dict[Hashable, Box] = {}
        self._identities = Identities()
        self._choices: list[Hashable] = []
        """The widgets that the keyboard and the gamepad move among."""
        self._next_choices: list[Hashable] | None = None
        self.focused = self._cancellable = self._next_cancellable = False
        self.window: Box | None = None
        """The clip box of the scrolling group that is being painted, if there is one."""
        self._windows: dict[Hashable, Box | None] = {}
        self._offsets: dict[Hashable, Scroll] = {}
        self._next_offsets: dict[Hashable, Scroll] = {}
        self._under: Hashable = None
        self._held: Hashable = None
        self._chosen: Hashable = None
        self._begun = False
        self._nudge, self._dwelt, self._repeat_in = 0, 0.0, REPEAT_DELAY
        self._repeats = self._keys_lead = False

    @property
    def hovered(self) -> bool:
        """Whether the cursor is on a box of the last frame, or the mouse is holding a widget."""
        return self._held is not None or self._topmost() is not None

    def key(self, *name: Hashable) -> Hashable:
        """Return a key for a name. Things with the same name are told apart by their order."""
        return self._identities.unique(*name)

    def show(self, key: Hashable, box: Box) -> None:
        """Record a widget's box in this frame, for the next frame's hit tests."""
        key = key if key != BACKDROP else self.key(key)
        self._showing[key], self._windows[key] = box, self.window

    def offer(self, choices: list[Hashable]) -> None:
        """Give the keyboard focus to a group of widgets. The last call in a frame wins."""
        self._next_choices, self._next_cancellable = choices, False

    def ask(self, answered: bool, cancellable: bool = False) -> None:
        """Note that the group which last took the keyboard focus is a menu or a dialogue."""
        self._next_cancellable = cancellable and bool(self._next_choices)
        if answered:
            self._identities.mark_answered(self._next_choices or [])

    def touch(self, kind: str, texts: Texts, name: Hashable) -> tuple[Touch, bool]:
        """Return what the player does to a widget, and whether the keys are on it."""
        self._begin()
        key, last_key = self._identities.identify(kind, texts, name)
        own, over, chosen = self._own, last_key == self._under, last_key == self._chosen
        held, lit = last_key == self._held, chosen or (over and last_key not in self._choices)
        let_go = held and over and not own.held("click")
        if let_go:
            self._held = None
        clicked = let_go or (chosen and self._take("confirm"))
        cancelled = chosen and self._cancellable and self._take("cancel")
        dragged = None
        if held and last_key in self._shown:
            (left, top, width, height), (x, y) = self._shown[last_key], self._cursor()
            dragged = (x - left) / max(width, 1), (y - top) / max(height, 1)
        pointed = chosen if self._keys_lead else over
        dwelt = pointed and not held and self._dwelt >= TOOLTIP_DELAY
        nudged = self._nudge * chosen
        return Touch(key, lit, held and over, clicked, dragged, nudged, dwelt, cancelled), chosen

    def finish(self, seconds: float) -> None:
        """End a frame that took `seconds`. Input is now matched against what it has shown."""
        self._begin()
        own, self._begun = self._own, False
        self._shown, self._showing = self._showing, {}
        self._windows = {key: self._windows[key] for key in self._shown}
        renamed = self._identities.finish()
        self._under, self._held, self._chosen, *before = (
            renamed.get(key, key) for key in (self._under, self._held, self._chosen, *self._choices)
        )
        self.focused = self._next_choices is not None
        self._choices, self._next_choices = self._next_choices or [], None
        self._cancellable, self._next_cancellable = self._next_cancellable, False
        self._offsets, self._next_offsets = self._next_offsets, {}
        if not self.focused:  # so a player who sets off just as a menu goes can walk
            for action in DIRECTIONS:
                own.give_back(action)
        if self._chosen not in self._choices:
            # If it alone has gone or changed its words, this is still the same panel.
            same = len(before) > 1 and {*before} - {*self._choices} == {self._chosen}
            place = min(before.index(self._chosen), len(self._choices) - 1) if same else 0
            self._chosen = self._choices[place] if self._choices else None
            if not same:
                own.drop_keys()
        if not own.held("click"):
            self._held = None
        self._dwelt += seconds
        steering = any(map(own.held, DIRECTIONS))
        self._repeat_in = self._repeat_in - seconds if steering else REPEAT_DELAY
        self._repeats = self._repeat_in <= 0
        if self._repeats:
            self._repeat_in = REPEAT_EVERY

    def _wants(self, control: str) -> bool:
        """Return whether a press of this control belongs to the HUD as it was last drawn."""
        actions = [*DIRECTIONS] if self.focused else []
        actions += ["confirm"] if self._choices else []
        actions += ["cancel"] if self._cancellable else []
        bindings = self._input.bindings
        if any(control in bindings[action] for action in actions):
            return True
        if control == WHEEL:
            return self.hovered or self._wheel_target() is not None
        return control in (*MOUSE_BUTTONS, *bindings["click"]) and self.hovered

    def _take(self, action: str) -> bool:
        """Return whether an action was pressed for the HUD. Nothing else then sees the press."""
        if taken := self._own.pressed(action):
            self._input.consume(action)
        return taken

    def _begin(self) -> None:
        if self._begun:
            return
        before, input = (self._under, self._chosen), self._input
        self._begun, self._under = True, self._topmost()
        self._nudge = self._step("right") - self._step("left")
        if clicked := self._own.pressed("click"):
            self._held = self._under
        if any(input.cursor_motion) or clicked:
            self._keys_lead = False
            if self._under in self._choices:
                self._chosen = self._under
        if self._choices and (step := self._step("down") - self._step("up")):
            following = self._choices[
                (self._choices.index(self._chosen) + step) % len(self._choices)
            ]
            self._chosen, self._keys_lead = self._beside(1, step) or following, True
        elif self._nudge and not _slides(self._chosen) and (beside := self._beside(0, self._nudge)):
            self._chosen, self._keys_lead, self._nudge = beside, True, 0
        if before != (self._under, self._chosen):
            self._dwelt = 0

    def _beside(self, axis: int, step: int) -> Hashable:
        """Return the nearest choice that lies wholly in a direction from the selected one.

        Along x (`axis` 0), only the choices in the same row count.
        """
        if (here := self._shown.get(self._chosen)) is None:
            return None
        best, least = None, math.inf
        for key in self._shown.keys() & self._choices:
            box = self._shown[key]
            by = [b - h for b, h in zip(spot(box), spot(here), strict=True)]
            gaps = [abs(by[n]) - (box[n + 2] + here[n + 2]) / 2 for n in range(2)]
            score = gaps[axis] * 1000 + abs(by[1 - axis]) + self._choices.index(key) / 1000
            if by[axis] * step > 0 and gaps[axis] > -1 and (axis or gaps[1] < 0) and score < least:
                best, least = key, score
        return best

    def scrolled(self, key: Hashable, title: str, box: Box, excess: float) -> float:
        """Apply the wheel and the keys to a scrolling group, and return its offset in points.

        `box` is the room that it has, and it is `excess` points too tall for that.
        """
        self._begin()
        last = self._offsets.get(key)  # with another title and size, it was another group
        offset = last.offset if last and (last.title == title or last.excess == excess) else 0.0
        self.show(key, box)
        if self._own.scroll and key == self._wheel_target():
            offset, self._keys_lead = offset - self._own.scroll * WHEEL_STEP, False
        elif self._keys_lead and (chosen := self._shown.get(self._chosen)):
            below = chosen[1] + chosen[3] + WHEEL_STEP - box[1] - box[3]
            offset += max(below, 0) + min(chosen[1] - box[1] - WHEEL_STEP, 0)
        self._next_offsets[key] = Scroll(title, excess, offset := min(max(offset, 0), excess))
        return offset

    def _step(self, action: str) -> bool:
        return self._own.pressed(action) or (self._repeats and self._own.held(action))

    def _cursor(self) -> Pair:
        (x, y), ratio = self._input.cursor, self._canvas.pixel_ratio
        return x / ratio, y / ratio

    def _under_cursor(self) -> Iterator[Hashable]:
        """Yield the keys of all that is shown at the cursor, from the top down."""
        cursor = self._cursor()
        for key, box in reversed(self._shown.items()):
            if holds(box, cursor) and holds(self._windows[key] or box, cursor):
                yield key

    def _topmost(self) -> Hashable:
        return next((key for key in self._under_cursor() if key not in self._offsets), None)

    def _wheel_target(self) -> Hashable:
        """Return the key of the scrolling group at the cursor, unless something covers it."""
        top = next((key for key in self._under_cursor() if self._windows[key] is None), None)
        return top if top in self._offsets else None


def _slides(key: Hashable) -> bool:
    return isinstance(key, tuple) and key[0] == "slider"
