"""Which widget the mouse, the keyboard or the gamepad is on.

Input is matched against the last frame's boxes, since those are what the player saw.
"""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from isolume.core.checks import Pair
from isolume.render.canvas.canvas import Canvas
from isolume.render.canvas.quads import Box
from isolume.ui.boxes import contains, point_in
from isolume.ui.identity import Identities, Texts
from isolume.ui.input import MOUSE_BUTTONS, WHEEL, HudInput, Input

TOOLTIP_DELAY = 0.35
REPEAT_DELAY, REPEAT_EVERY = 0.4, 0.09
WHEEL_STEP = 48
BACKDROP = "backdrop"
"""The key of any box that blocks clicks on the world and does nothing itself."""
DIRECTIONS = "up", "down", "left", "right"


class WidgetState(NamedTuple):
    """What the player is doing to one widget in this frame."""

    key: Hashable
    highlighted: bool = False
    """Whether it is under the cursor, or selected with the keys."""
    down: bool = False
    clicked: bool = False
    dragged: Pair | None = None
    """While the mouse holds it, the cursor, from (0, 0) to (1, 1) over its box."""
    nudged: int = 0
    """-1 or 1 for a step left or right."""
    wants_tooltip: bool = False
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
        self._canvas, self._input, self._hud_input = canvas, input, HudInput(input)
        self._hud_input.claim(self._wants)
        self._last_boxes: dict[Hashable, Box] = {}
        self._boxes: dict[Hashable, Box] = {}
        self._identities = Identities()
        self._choices: list[Hashable] = []
        """The widgets that the keyboard and the gamepad move among."""
        self._next_choices: list[Hashable] | None = None
        self.focused = self._cancellable = self._next_cancellable = False
        self.clip_box: Box | None = None
        """The clip box of the scrolling group that is being painted, if there is one."""
        self._clip_boxes: dict[Hashable, Box | None] = {}
        self._offsets: dict[Hashable, Scroll] = {}
        self._next_offsets: dict[Hashable, Scroll] = {}
        self._hovered: Hashable = None
        self._held: Hashable = None
        self._selected: Hashable = None
        self._begun = False
        self._nudge, self._hover_time, self._repeat_in = 0, 0.0, REPEAT_DELAY
        self._repeats = self._keyboard_active = False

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
        self._boxes[key], self._clip_boxes[key] = box, self.clip_box

    def focus_group(self, choices: list[Hashable]) -> None:
        """Give the keyboard focus to a group of widgets. The last call in a frame wins."""
        self._next_choices, self._next_cancellable = choices, False

    def mark_menu(self, answered: bool, cancellable: bool = False) -> None:
        """Note that the group which last took the keyboard focus is a menu or a dialogue."""
        self._next_cancellable = cancellable and bool(self._next_choices)
        if answered:
            self._identities.mark_answered(self._next_choices or [])

    def widget_state(self, kind: str, texts: Texts, name: Hashable) -> tuple[WidgetState, bool]:
        """Return what the player does to a widget, and whether the keys are on it."""
        self._begin()
        key, last_key = self._identities.identify(kind, texts, name)
        own, over, chosen = self._hud_input, last_key == self._hovered, last_key == self._selected
        held, highlighted = (
            last_key == self._held,
            chosen or (over and last_key not in self._choices),
        )
        let_go = held and over and not own.held("click")
        if let_go:
            self._held = None
        clicked = let_go or (chosen and self._take("confirm"))
        cancelled = chosen and self._cancellable and self._take("cancel")
        dragged = None
        if held and last_key in self._last_boxes:
            (left, top, width, height), (x, y) = self._last_boxes[last_key], self._cursor()
            dragged = (x - left) / max(width, 1), (y - top) / max(height, 1)
        pointed = chosen if self._keyboard_active else over
        wants_tooltip = pointed and not held and self._hover_time >= TOOLTIP_DELAY
        nudged = self._nudge * chosen
        return WidgetState(
            key, highlighted, held and over, clicked, dragged, nudged, wants_tooltip, cancelled
        ), chosen

    def finish(self, seconds: float) -> None:
        """End a frame that took `seconds`. Input is now matched against what it has shown."""
        self._begin()
        own, self._begun = self._hud_input, False
        self._last_boxes, self._boxes = self._boxes, {}
        self._clip_boxes = {key: self._clip_boxes[key] for key in self._last_boxes}
        renamed = self._identities.finish()
        self._hovered, self._held, self._selected, *before = (
            renamed.get(key, key)
            for key in (self._hovered, self._held, self._selected, *self._choices)
        )
        self.focused = self._next_choices is not None
        self._choices, self._next_choices = self._next_choices or [], None
        self._cancellable, self._next_cancellable = self._next_cancellable, False
        self._offsets, self._next_offsets = self._next_offsets, {}
        if not self.focused:  # so a player who sets off just as a menu goes can walk
            for action in DIRECTIONS:
                own.give_back(action)
        if self._selected not in self._choices:
            # If only the selected widget has gone or changed, this is still the same panel.
            same = len(before) > 1 and {*before} - {*self._choices} == {self._selected}
            place = min(before.index(self._selected), len(self._choices) - 1) if same else 0
            self._selected = self._choices[place] if self._choices else None
            if not same:
                own.drop_keys()
        if not own.held("click"):
            self._held = None
        self._hover_time += seconds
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
        if taken := self._hud_input.pressed(action):
            self._input.consume(action)
        return taken

    def _begin(self) -> None:
        if self._begun:
            return
        before, input = (self._hovered, self._selected), self._input
        self._begun, self._hovered = True, self._topmost()
        self._nudge = self._step("right") - self._step("left")
        if clicked := self._hud_input.pressed("click"):
            self._held = self._hovered
        if any(input.cursor_motion) or clicked:
            self._keyboard_active = False
            if self._hovered in self._choices:
                self._selected = self._hovered
        if self._choices and (step := self._step("down") - self._step("up")):
            following = self._choices[
                (self._choices.index(self._selected) + step) % len(self._choices)
            ]
            self._selected, self._keyboard_active = self._neighbor(1, step) or following, True
        elif (
            self._nudge
            and not _is_slider(self._selected)
            and (beside := self._neighbor(0, self._nudge))
        ):
            self._selected, self._keyboard_active, self._nudge = beside, True, 0
        if before != (self._hovered, self._selected):
            self._hover_time = 0

    def _neighbor(self, axis: int, step: int) -> Hashable:
        """Return the nearest choice that lies wholly in a direction from the selected one.

        Along x (`axis` 0), only the choices in the same row count.
        """
        if (here := self._last_boxes.get(self._selected)) is None:
            return None
        best, least = None, math.inf
        for key in self._last_boxes.keys() & self._choices:
            box = self._last_boxes[key]
            by = [b - h for b, h in zip(point_in(box), point_in(here), strict=True)]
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
        if self._hud_input.scroll and key == self._wheel_target():
            offset, self._keyboard_active = offset - self._hud_input.scroll * WHEEL_STEP, False
        elif self._keyboard_active and (chosen := self._last_boxes.get(self._selected)):
            below = chosen[1] + chosen[3] + WHEEL_STEP - box[1] - box[3]
            offset += max(below, 0) + min(chosen[1] - box[1] - WHEEL_STEP, 0)
        self._next_offsets[key] = Scroll(title, excess, offset := min(max(offset, 0), excess))
        return offset

    def _step(self, action: str) -> bool:
        return self._hud_input.pressed(action) or (self._repeats and self._hud_input.held(action))

    def _cursor(self) -> Pair:
        (x, y), ratio = self._input.cursor, self._canvas.pixel_ratio
        return x / ratio, y / ratio

    def _under_cursor(self) -> Iterator[Hashable]:
        """Yield the keys of all that is shown at the cursor, from the top down."""
        cursor = self._cursor()
        for key, box in reversed(self._last_boxes.items()):
            if contains(box, cursor) and contains(self._clip_boxes[key] or box, cursor):
                yield key

    def _topmost(self) -> Hashable:
        return next((key for key in self._under_cursor() if key not in self._offsets), None)

    def _wheel_target(self) -> Hashable:
        """Return the key of the scrolling group at the cursor, unless something covers it."""
        top = next((key for key in self._under_cursor() if self._clip_boxes[key] is None), None)
        return top if top in self._offsets else None


def _is_slider(key: Hashable) -> bool:
    return isinstance(key, tuple) and key[0] == "slider"
