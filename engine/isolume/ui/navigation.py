"""Which widget the keyboard and the gamepad are on, and where each direction takes them."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from enum import Enum

from isolume.render.canvas.quads import Box
from isolume.ui.boxes import point_in

MAX_HISTORY = 32

Step = tuple[int, int]
"""A direction as (right, down), in which one part is 1 or -1 and the other is 0."""


class Layer(Enum):
    """How a group shares the keys with the groups that were drawn before it."""

    SHARED = 0
    MODAL = 1
    """It takes the keys from them."""
    POPUP = 2
    """It takes the keys from all the others, whenever they are drawn."""


@dataclass(eq=False)
class FocusGroup:
    """The widgets of one panel that the keys move among."""

    key: Hashable
    layer: Layer = Layer.SHARED
    choices: list[Hashable] = field(default_factory=list)
    cancellable: bool = False
    """Whether it uses the "cancel" action."""
    answered: bool = False
    """Whether it is a menu or a dialogue that has been answered, and so is about to go."""

    def first(self) -> Hashable:
        """Return the widget that is selected when it opens. That is no area, if it has another."""
        return min(self.choices, key=lambda key: kind_of(key) == "area")


def kind_of(key: Hashable) -> Hashable:
    """Return the kind of widget that a key belongs to, such as "button"."""
    return key[0] if isinstance(key, tuple) else None


def top_layer(groups: list[FocusGroup]) -> list[FocusGroup]:
    """Return the groups that are not behind a modal one or a popup."""
    if popups := [group for group in groups if group.layer is Layer.POPUP]:
        return popups[-1:]
    modals = [index for index, group in enumerate(groups) if group.layer is Layer.MODAL]
    return groups[max(modals, default=0) :]


class Selection:
    """The selected widget among those of the top layer, and those to come back to."""

    def __init__(self) -> None:
        self.groups: list[FocusGroup] = []
        self.group_of: dict[Hashable, FocusGroup] = {}
        """The group of each widget that can be selected, in the order of their calls."""
        self.selected: Hashable = None
        self._history: list[Hashable] = []
        """The widget that was selected when each submenu opened."""

    def update(self, groups: list[FocusGroup], renamed: Mapping[Hashable, Hashable]) -> bool:
        """Take a new frame's groups. Return whether the selection went to another screen."""
        selected = renamed.get(self.selected, self.selected)
        last_group, last_keys = self.group_of.get(self.selected), {each.key for each in self.groups}
        # One frame with no panel may lie between a submenu and its parent.
        had_groups, self.groups = bool(self.groups), top_layer(groups)
        self._history = [renamed.get(key, key) for key in self._history if groups or had_groups]
        self.group_of = {key: group for group in self.groups for key in group.choices}
        usable = [group for group in self.groups if group.choices]
        opened = [group for group in usable if group.key not in last_keys]
        if selected in self.group_of and not opened:
            self.selected = selected
            return False
        before = [renamed.get(key, key) for key in last_group.choices] if last_group else []
        if len(before) > 1 and {*before} - self.group_of.keys() == {selected}:
            # Only the selected widget has gone or changed, so this is still the same panel.
            now = self.group_of[next(key for key in before if key != selected)].choices
            self.selected = now[min(before.index(selected), len(now) - 1)]
            return False
        earlier = [index for index, key in enumerate(self._history) if key in self.group_of]
        if earlier and selected not in self.group_of:
            self.selected, self._history = self._history[earlier[-1]], self._history[: earlier[-1]]
            return True
        if selected is not None:
            self._history = [*self._history[-MAX_HISTORY:], selected]
        same = [group for group in usable if last_group and group.key == last_group.key]
        self.selected = (opened or same or usable)[-1].first() if usable else None
        return True

    def following(self, by: int) -> Hashable:
        """Return the widget that is `by` places on in the order of calls, going round."""
        keys = list(self.group_of)
        return keys[(keys.index(self.selected) + by) % len(keys)]

    def target(
        self, here: Box, step: Step, boxes: Mapping[Hashable, Box], adjustable: bool, long: bool
    ) -> Hashable:
        """Return the widget that a direction leads to from the box `here`, or None.

        From an `adjustable` widget, up and down also lead along its row. From a `long` one, left
        and right always lead somewhere.
        """
        own, by = self.group_of[self.selected], sum(step)
        beside = self._nearest(here, (by, 0), own.choices, boxes, in_row=True)
        if step[0]:
            others = [key for key, group in self.group_of.items() if group is not own]
            target = beside or self._nearest(here, step, others, boxes)
            return target or (self.following(by) if long else None)
        if adjustable and beside == self.following(by):
            return beside
        if target := self._nearest(here, step, own.choices, boxes):
            return target
        # Past its end lies the next panel, column by column, so that every panel can be reached.
        panels = [group for group in self.groups if group.choices and group.choices[0] in boxes]
        if len(panels) < 2 or own not in panels:
            return self.following(by)
        panels.sort(key=lambda group: _column_order(group, boxes))
        choices = panels[(panels.index(own) + by) % len(panels)].choices
        return self._nearest(here, step, choices, boxes) or choices[0 if by > 0 else -1]

    def _nearest(
        self,
        here: Box,
        step: Step,
        keys: list[Hashable],
        boxes: Mapping[Hashable, Box],
        in_row: bool = False,
    ) -> Hashable:
        """Return the nearest of some widgets that lies wholly in a direction, or None."""
        axis, best, least = int(not step[0]), None, math.inf
        for key in keys:
            if key == self.selected or (box := boxes.get(key)) is None:
                continue
            by = [b - h for b, h in zip(point_in(box), point_in(here), strict=True)]
            gaps = [abs(by[n]) - (box[n + 2] + here[n + 2]) / 2 for n in range(2)]
            # Rows are never skipped, but to the side a widget that is level wins over a nearer one.
            aside = 0 if axis else 2 * max(gaps[1], 0)
            score = (gaps[axis] + aside) * 1000 + abs(by[1 - axis])
            is_ahead = by[axis] * step[axis] > 0 and gaps[axis] > -1
            if is_ahead and not (in_row and gaps[1] >= 0) and score < least:
                best, least = key, score
        return best


def _column_order(group: FocusGroup, boxes: Mapping[Hashable, Box]) -> tuple[int, float]:
    """Return which third of the HUD a panel is in, from the left, and then how far down."""
    middles = [point_in(boxes[key]) for key in group.choices if key in boxes]
    x, y = (sum(values) / len(middles) for values in zip(*middles, strict=True))
    width = max(box[0] + box[2] for box in boxes.values())
    return int(3 * x / max(width, 1)), y
