"""Which widget the mouse, the keyboard or the gamepad is on.

Input is matched against the last frame's boxes, since those are what the player saw.
"""

import math
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from isolume.app.hud.boxes import holds, spot
from isolume.app.input import Input
from isolume.checks import Pair
from isolume.render.overlay.canvas import Canvas
from isolume.render.overlay.quads import Box

TOOLTIP_DELAY = 0.35
REPEAT_DELAY, REPEAT_EVERY = 0.4, 0.09
WHEEL_STEP = 48
BACKDROP = "backdrop"
"""The key of whatever hides the world and does nothing itself."""


class Touch(NamedTuple):
    key: Hashable
    lit: bool = False
    """Under the cursor, or chosen with the keys."""
    down: bool = False
    clicked: bool = False
    dragged: Pair | None = None
    """While it is held: the cursor, in shares of its box."""
    nudged: int = 0
    """-1 or 1 for a step left or right."""
    dwelt: bool = False
    """Lit for long enough to show a tooltip."""


class Scroll(NamedTuple):
    title: str
    excess: float
    offset: float


class Attention:
    def __init__(self, canvas: Canvas, input: Input) -> None:
        self._canvas, self._input = canvas, input
        self._shown: dict[Hashable, Box] = {}
        self._showing: dict[Hashable, Box] = {}
        self._names = Counter[Hashable]()
        self._choices: list[Hashable] = []
        """What the keys move among."""
        self._next_choices: list[Hashable] | None = None
        self.focused = False
        self.window: Box | None = None
        """What is shown outside it is scrolled out of sight."""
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
        return self._held is not None or self._topmost() is not None

    def is_chosen(self, key: Hashable) -> bool:
        return key == self._chosen

    def key(self, *name: Hashable) -> Hashable:
        """Widgets of one name are told apart by their order."""
        self._names[name] += 1
        return *name, self._names[name]

    def show(self, key: Hashable, box: Box) -> None:
        key = key if key != BACKDROP else self.key(key)
        self._showing[key], self._windows[key] = box, self.window

    def offer(self, choices: list[Hashable]) -> None:
        """The keys go to the last group that asks for them."""
        self._next_choices = choices

    def touch(self, key: Hashable) -> Touch:
        self._begin()
        input, over, chosen = self._input, key == self._under, key == self._chosen
        if over and input.pressed("click"):
            self._held = key
        held, lit = key == self._held, chosen or (over and key not in self._choices)
        clicked = (held and over and not input.held("click")) or self.takes(key, "confirm")
        dragged = None
        if held and key in self._shown:
            (left, top, width, height), (x, y) = self._shown[key], self._cursor()
            dragged = (x - left) / max(width, 1), (y - top) / max(height, 1)
        pointed = chosen if self._keys_lead else over
        dwelt = pointed and not held and self._dwelt >= TOOLTIP_DELAY
        return Touch(key, lit, held and over, clicked, dragged, self._nudge * chosen, dwelt)

    def takes(self, key: Hashable, action: str) -> bool:
        """Whether an action was pressed on the chosen widget. Nothing else then sees it."""
        taken = key == self._chosen and self._input.pressed(action)
        if taken:
            self._input.consume(action)
        return taken

    def finish(self, seconds: float) -> None:
        self._begin()
        input, self._begun = self._input, False
        self._shown, self._showing = self._showing, {}
        self._windows = {key: self._windows[key] for key in self._shown}
        before, self.focused = self._choices, self._next_choices is not None
        self._choices, self._next_choices = self._next_choices or [], None
        self._offsets, self._next_offsets = self._next_offsets, {}
        self._names.clear()
        if self._chosen not in self._choices:
            # If it alone has gone or changed its words, this is still the same panel.
            same = len(before) > 1 and {*before} - {*self._choices} == {self._chosen}
            place = min(before.index(self._chosen), len(self._choices) - 1) if same else 0
            self._chosen = self._choices[place] if self._choices else None
        if not input.held("click"):
            self._held = None
        self._dwelt += seconds
        steering = any(map(input.held, ("up", "down", "left", "right")))
        self._repeat_in = self._repeat_in - seconds if steering else REPEAT_DELAY
        self._repeats = self._repeat_in <= 0
        if self._repeats:
            self._repeat_in = REPEAT_EVERY

    def _begin(self) -> None:
        if self._begun:
            return
        before, input = (self._under, self._chosen), self._input
        self._begun, self._under = True, self._topmost()
        self._nudge = self._step("right") - self._step("left")
        if any(input.cursor_motion) or input.pressed("click"):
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
        """The nearest choice that lies wholly that way from the chosen one; across, in its row."""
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
        """How far a group that is too tall for its room, the `box`, has been moved up."""
        self._begin()
        last = self._offsets.get(key)  # with another title and size, it was another group
        offset = last.offset if last and (last.title == title or last.excess == excess) else 0.0
        if box[0] <= self._cursor()[0] < box[0] + box[2] and self._input.scroll:
            offset, self._keys_lead = offset - self._input.scroll * WHEEL_STEP, False
        elif self._keys_lead and (chosen := self._shown.get(self._chosen)):
            below = chosen[1] + chosen[3] + WHEEL_STEP - box[1] - box[3]
            offset += max(below, 0) + min(chosen[1] - box[1] - WHEEL_STEP, 0)
        self._next_offsets[key] = Scroll(title, excess, offset := min(max(offset, 0), excess))
        return offset

    def _step(self, action: str) -> bool:
        return self._input.pressed(action) or (self._repeats and self._input.held(action))

    def _cursor(self) -> Pair:
        (x, y), ratio = self._input.cursor, self._canvas.pixel_ratio
        return x / ratio, y / ratio

    def _topmost(self) -> Hashable:
        cursor = self._cursor()
        for key, box in reversed(self._shown.items()):
            if holds(box, cursor) and holds(self._windows[key] or box, cursor):
                return key
        return None


def _slides(key: Hashable) -> bool:
    return isinstance(key, tuple) and key[0] == "slider"
