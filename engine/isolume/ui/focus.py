"""Which widget the mouse, the keyboard or the gamepad is on.

Input is matched against the last frame's boxes, since those are what the player saw.
"""

from collections import OrderedDict
from collections.abc import Hashable, Iterator
from typing import NamedTuple, TypeVar

from isolume.core.checks import Pair
from isolume.render.canvas.canvas import Canvas
from isolume.render.canvas.quads import Box
from isolume.ui.boxes import contains, point_in
from isolume.ui.controls import MOUSE_BUTTONS, WHEEL_WAYS
from isolume.ui.identity import Identities, Texts, is_named
from isolume.ui.input import HudInput, Input, Owner
from isolume.ui.keystrokes import ENTER_KEYS, TYPING_KEYS
from isolume.ui.navigation import FocusGroup, Layer, Selection, Step, kind_of

TOOLTIP_DELAY = 0.35
REPEAT_DELAY, REPEAT_EVERY = 0.4, 0.09
MAX_MEMORIES = 512
BACKDROP = "backdrop"
"""The kind of any box that blocks clicks on the world and does nothing itself."""
REGION = "region"
"""The kind of a scrolling group's box, which takes the wheel and no clicks."""
DIRECTIONS = "up", "down", "left", "right"
SCROLLS = "scroll_up", "scroll_down"


class WidgetState(NamedTuple):
    """What the player is doing to one widget in this frame."""

    key: Hashable
    """What identifies the widget to the HUD."""
    highlighted: bool = False
    """Whether it is under the cursor, or selected with the keys."""
    down: bool = False
    """Whether the mouse is pressing it."""
    clicked: bool = False
    """Whether it was clicked, or confirmed with the keys."""
    dragged: Pair | None = None
    """While the mouse holds it, the cursor, from (0, 0) to (1, 1) over its box."""
    nudged: int = 0
    """-1 or 1 for a step left or right that did not lead to another widget."""
    wants_tooltip: bool = False
    """Whether it has been highlighted for long enough to show a tooltip."""
    focused: bool = False
    """Whether the keys and the gamepad are on it."""
    hovered: bool = False
    """Whether the cursor is on it."""


class Memory:
    """What a widget keeps between frames. One with parts says how the keys move among them."""

    actions: tuple[str, ...] = ()
    """The actions that it uses while it has the focus."""
    takes_text = False
    scrolls = False
    is_adjustable = False
    """Whether it keeps left and right for itself, as a slider does."""
    is_long = False
    """Whether left and right always leave it, as up and down could take very long."""

    def step(self, step: Step) -> bool:
        """Use a press of a direction, and return True. With False, the focus moves on."""
        return self.is_adjustable and bool(step[0])

    def enter(self, origin: Pair) -> None:
        """Take the focus, which comes from a point."""

    def part(self, index: int | None = None) -> Box | None:
        """Return the box of one of its parts, or by default of the one that the keys are on."""
        return None


AnyMemory = TypeVar("AnyMemory", bound=Memory)


class Shown(NamedTuple):
    """Where a widget was painted."""

    box: Box
    clip: Box | None
    region: Hashable
    """The key of the scrolling group that it is in, if any."""


class Focus:
    """Decides which presses belong to the HUD, and which widget gets each of them."""

    def __init__(self, canvas: Canvas, input: Input) -> None:
        self._canvas, self._input, self.own_input = canvas, input, HudInput(input)
        self.own_input.claim(self._owner_of)
        self.shown: dict[Hashable, Shown] = {}
        """All that the last frame painted, from the bottom up."""
        self._next_shown: dict[Hashable, Shown] = {}
        self._identities, self.selection = Identities(), Selection()
        self._next_groups: list[FocusGroup] = []
        self._memories = OrderedDict[Hashable, Memory]()
        self._claims: dict[str, Owner] = {}
        """The owner of each control that the HUD uses, as it was last drawn."""
        self._next_claims: list[tuple[Hashable, str, Owner]] = []
        self.clip_box: Box | None = None
        self.region: Hashable = None
        """The clip box and the key of the scrolling group that is being painted, if any."""
        self.under_cursor: Hashable = None
        self.held: Hashable = None
        """The widget that the mouse went down on, until it comes up."""
        self.keyboard_active = False
        """Whether the selection was last moved by the keys, and not by the mouse."""
        self.request: Hashable = None
        """The name of a widget that the game wants to have the focus."""
        self._request_is_old = False
        self.captures_all = self._captured = False
        """Set in a frame to take every press of the next, as when a control is being chosen."""
        self._begun = self._repeats = False
        self._nudge, self._hover_time, self._repeat_in = 0, 0.0, REPEAT_DELAY

    @property
    def hovered(self) -> bool:
        """Whether the cursor is on a box of the last frame, or the mouse is holding a widget."""
        return self.held is not None or self._topmost() is not None

    @property
    def is_modal(self) -> bool:
        """Whether a menu, a dialogue or a popup has the keys."""
        return any(
            each.layer is not Layer.SHARED and not each.answered for each in self.selection.groups
        )

    @property
    def is_typing(self) -> bool:
        """Whether a text field has the focus."""
        return self.memory_of(self.selection.selected).takes_text

    @property
    def cursor(self) -> Pair:
        """The mouse's cursor, in points."""
        (x, y), ratio = self._input.cursor, self._canvas.pixel_ratio
        return x / ratio, y / ratio

    def key(self, *name: Hashable) -> Hashable:
        """Return a key for a name. Things with the same name are told apart by their order."""
        return self._identities.unique(*name)

    def show(self, key: Hashable, box: Box) -> None:
        """Record a widget's box in this frame, for the next frame's hit tests."""
        key = key if key != BACKDROP else self.key(key)
        self._next_shown[key] = Shown(box, self.clip_box, self.region)

    def memory(self, key: Hashable, kind: type[AnyMemory]) -> AnyMemory:
        """Return what a widget keeps. That of the widgets not seen for longest is forgotten."""
        if not isinstance(memory := self._memories.get(key), kind):
            memory = self._memories[key] = kind()
            if len(self._memories) > MAX_MEMORIES:
                self._memories.popitem(last=False)
        self._memories.move_to_end(key)
        return memory

    def memory_of(self, key: Hashable) -> Memory:
        """Return what a widget keeps, or an empty memory."""
        return self._memories.get(key, _NO_MEMORY)

    def focus_group(self, group: FocusGroup) -> None:
        """Let the keyboard and the gamepad reach a group of widgets in the next frame."""
        self._next_groups.append(group)

    def mark_answered(self, group: FocusGroup) -> None:
        """Note that the player has answered a menu or a dialogue."""
        group.answered = True
        self._identities.mark_answered(group.choices)

    def claim(self, key: Hashable, action: str, owner: Owner = "hud") -> None:
        """Take an action's controls in the next frame, if the keys can then reach this widget."""
        self._next_claims.append((key, action, owner))

    def cancelled(self, group: FocusGroup) -> bool:
        """Let a group use the "cancel" action, and return whether that was pressed for it."""
        group.cancellable = True
        mine = any(each.key == group.key and each.cancellable for each in self.selection.groups)
        return mine and self.take("cancel")

    def take(self, action: str) -> bool:
        """Return whether an action was pressed for the HUD. Nothing else then sees the press."""
        if taken := self.own_input.pressed(action):
            self._input.consume(action)
        return taken

    def widget_state(self, kind: str, texts: Texts, name: Hashable) -> tuple[WidgetState, bool]:
        """Return what the player does to a widget, and whether the keys are on it."""
        self.begin()
        key, last_key = self._identities.identify(kind, texts, name)
        if key != last_key and last_key in self._memories:
            self._memories.setdefault(key, self._memories.pop(last_key))
        over, held = last_key == self.under_cursor, last_key == self.held
        chosen = last_key == self.selection.selected
        if not (over or held or chosen):
            return WidgetState(key), False
        highlighted = chosen or (
            over and (last_key not in self.selection.group_of or self.is_typing)
        )
        let_go = held and over and not self.own_input.held("click")
        if let_go:
            self.held = None
        clicked = let_go or (chosen and self.take("confirm"))
        dragged = None
        if held and last_key in self.shown:
            (left, top, width, height), (x, y) = self.shown[last_key].box, self.cursor
            dragged = (x - left) / max(width, 1), (y - top) / max(height, 1)
        pointed = chosen if self.keyboard_active else over
        wants_tooltip = pointed and not held and self._hover_time >= TOOLTIP_DELAY
        nudged = self._nudge * chosen
        return WidgetState(
            key, highlighted, held and over, clicked, dragged, nudged, wants_tooltip, chosen, over
        ), chosen

    def request_focus(self, name: Hashable) -> None:
        """Give the focus to the widget of this name, at the end of this frame or of the next."""
        self.request, self._request_is_old = name, False

    def restart_tooltip(self) -> None:
        """Make the tooltip wait again, as the cursor has gone to another part of its widget."""
        self._hover_time = 0

    def select_following(self, by: int) -> None:
        """Move the focus on by a number of widgets, in the order of their calls."""
        if self.selection.selected is not None:
            self.selection.selected, self.keyboard_active = self.selection.following(by), True

    def scroll_notches(self, key: Hashable) -> float:
        """Return how far the wheel and the scroll actions move something. Up is positive."""
        notches = self.own_input.scroll
        if notches and key == self._wheel_target():
            self.keyboard_active = False
            return notches
        if key == self._scroll_target() and (notches := self._way(*reversed(SCROLLS))):
            self.keyboard_active = False
            return notches
        return 0

    def begin(self) -> None:
        """Act on this frame's presses. Only the first call in a frame does anything."""
        if self._begun:
            return
        selection, before = self.selection, (self.under_cursor, self.selection.selected)
        self._begun, self._nudge, self.under_cursor = True, 0, self._topmost()
        if clicked := self.own_input.pressed("click"):
            self.held = self.under_cursor
        if any(self._input.cursor_motion) or clicked:
            self.keyboard_active = False
            # A mouse that is only brushed neither starts nor stops the typing.
            is_text = self.is_typing or self.memory_of(self.under_cursor).takes_text
            if self.under_cursor in selection.group_of and (clicked or not is_text):
                selection.selected = self.under_cursor
        if selection.selected is not None:
            down, right = self._way("up", "down"), self._way("left", "right")
            if down or right:
                self._move((0, down) if down else (right, 0))
        if before != (self.under_cursor, selection.selected):
            self._hover_time = 0

    def finish(self, seconds: float) -> None:
        """End a frame that took `seconds`. Input is now matched against what it has shown."""
        self.begin()
        own, self._begun = self.own_input, False
        self.shown, self._next_shown = self._next_shown, {}
        renamed = self._identities.finish()
        self.under_cursor, self.held = (renamed.get(k, k) for k in (self.under_cursor, self.held))
        groups, self._next_groups = self._next_groups, []
        if not groups:  # so a player who sets off just as a menu goes can walk
            for action in DIRECTIONS:
                own.give_back(action)
        if self.selection.update(groups, renamed):
            own.drop_keys()
        self._grant_request()
        self._claim_controls()
        if not own.held("click"):
            self.held = None
        self._hover_time += seconds
        steering = groups and any(map(own.held, DIRECTIONS + SCROLLS))
        self._repeat_in = self._repeat_in - seconds if steering else REPEAT_DELAY
        self._repeats = self._repeat_in <= 0
        if self._repeats:
            self._repeat_in = REPEAT_EVERY

    def _grant_request(self) -> None:
        """Select the widget that the game has named. It may appear a frame after the request."""
        if self.request is None:
            return
        found = next((key for key in self.selection.group_of if is_named(key, self.request)), None)
        if found is not None:
            self.selection.selected, self.keyboard_active = found, True
        self._request_is_old = found is None and not self._request_is_old
        if not self._request_is_old:
            self.request = None

    def _claim_controls(self) -> None:
        selection, actions = self.selection, dict[str, Owner]()
        if selection.groups:
            actions |= dict.fromkeys(DIRECTIONS + SCROLLS * bool(self._scroll_target()), "hud")
        if selection.selected is not None:
            used = "confirm", *self.memory_of(selection.selected).actions
            actions |= dict.fromkeys(used, "hud")
        for group in selection.groups:
            if group.cancellable:
                actions["cancel"] = "widget" if group.layer is Layer.POPUP else "hud"
        actions |= {
            action: owner
            for key, action, owner in self._next_claims
            if key is None or key in selection.group_of
        }
        bindings, self._next_claims = self._input.bindings, []
        self._claims = {each: owner for name, owner in actions.items() for each in bindings[name]}
        self._captured, self.captures_all = self.captures_all, False
        if is_typing := self.is_typing:
            self._claims |= {key: "draw" if key in ENTER_KEYS else "nobody" for key in TYPING_KEYS}
        self.own_input.set_typing(is_typing)

    def _owner_of(self, control: str) -> Owner:
        """Return who gets a press of this control, by the HUD as it was last drawn."""
        if self._captured:
            return "nobody"
        if control in self._claims:
            return self._claims[control]
        if control in WHEEL_WAYS:
            return "hud" if self.hovered or self._wheel_target() is not None else "game"
        is_click = control in MOUSE_BUTTONS or control in self._input.bindings["click"]
        return "hud" if is_click and self.hovered else "game"

    def _move(self, step: Step) -> None:
        """Move within the selected widget, or else to its neighbour."""
        selection, self.keyboard_active = self.selection, True
        memory, self._nudge = self.memory_of(selection.selected), step[0]
        if memory.step(step) or (shown := self.shown.get(selection.selected)) is None:
            return
        here = memory.part() or shown.box
        boxes = {key: each.box for key, each in self.shown.items()}
        target = selection.target(here, step, boxes, memory.is_adjustable, memory.is_long)
        if target is not None and target != selection.selected:
            selection.selected, self._nudge = target, 0
            self.memory_of(target).enter(point_in(here))

    def _way(self, backward: str, forward: str) -> int:
        """Return -1, 0 or 1 for presses of two opposite actions, which repeat while held."""
        own = self.own_input
        back, forth = (
            own.pressed(a) or (self._repeats and own.held(a)) for a in (backward, forward)
        )
        return forth - back

    def _all_under_cursor(self) -> Iterator[tuple[Hashable, Shown]]:
        """Yield all that is shown at the cursor, from the top down."""
        cursor = self.cursor
        for key, shown in reversed(self.shown.items()):
            if contains(shown.box, cursor) and contains(shown.clip or shown.box, cursor):
                yield key, shown

    def _topmost(self) -> Hashable:
        return next((key for key, _ in self._all_under_cursor() if kind_of(key) != REGION), None)

    def _wheel_target(self) -> Hashable:
        """Return the key of the innermost thing at the cursor that scrolls, if uncovered."""
        for key, shown in self._all_under_cursor():
            if self.memory_of(key).scrolls:
                return key
            if shown.region is None:
                break
        return None

    def _scroll_target(self) -> Hashable:
        """Return the key of what the scroll actions move: that with the focus, or else the last."""
        if not self.selection.groups:
            return None
        selected = self.selection.selected
        around = self.shown[selected].region if selected in self.shown else None
        regions = (key for key in reversed(self.shown) if kind_of(key) == REGION)
        wanted = (selected, around, *regions)
        return next((key for key in wanted if self.memory_of(key).scrolls), None)


_NO_MEMORY = Memory()
