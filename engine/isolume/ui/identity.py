"""Recognising a widget from one frame to the next, also when its text changes."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

Texts = tuple[str, ...]


@dataclass
class Widget:
    """What is known about one widget in one frame."""

    key: Hashable
    kind: str
    texts: Texts | None
    """The texts that identify it, or None if the game gave it a key of its own."""
    changed: tuple[bool, ...] = ()
    """For each text, whether it differs from the one in this place in the frame before."""
    answered: bool = False
    """Its menu or dialogue has been answered, so other text in its place is a new question."""


class Identities:
    """Gives each widget a key, and finds the key that the same widget had in the last frame.

    A key is made from the widget's text. A widget with new text continues the one that was in its
    place in the order of calls, if the two texts are alike or that text changes in every frame.
    """

    def __init__(self) -> None:
        self._last: list[Widget] = []
        self._current: list[Widget] = []
        self._last_index: dict[Hashable, int] = {}
        self._next_index = 0
        self._counts = Counter[Hashable]()
        self._renamed: dict[Hashable, Hashable] = {}

    def unique(self, *name: Hashable) -> Hashable:
        """Return a key for a name. Things with the same name are told apart by their order."""
        self._counts[name] += 1
        return *name, self._counts[name]

    def identify(self, kind: str, texts: Texts, name: Hashable) -> tuple[Hashable, Hashable]:
        """Return a widget's keys in this frame and in the last. `name` is the game's, or None."""
        key = self.unique(kind, texts if name is None else None, name)
        self._current.append(widget := Widget(key, kind, texts if name is None else None))
        index = self._last_index.get(key, self._next_index)
        self._next_index = index + 1
        if index >= len(self._last):
            return key, key
        last = self._last[index]
        if last.key == key:
            widget.answered = last.answered
        elif _continues(widget, last):
            self._renamed[last.key] = key
            return key, last.key
        return key, key

    def mark_answered(self, keys: list[Hashable]) -> None:
        """Note that the player has picked one of these options."""
        for widget in self._current:
            widget.answered |= widget.key in keys

    def finish(self) -> dict[Hashable, Hashable]:
        """End the frame. Return the new key for each old key of a widget whose text changed."""
        self._last, self._current, self._next_index = self._current, [], 0
        self._last_index = {widget.key: index for index, widget in enumerate(self._last)}
        renamed, self._renamed = self._renamed, {}
        self._counts.clear()
        # If the old key is still there, then a new widget was put in front of it.
        return {old: new for old, new in renamed.items() if old not in self._last_index}


def _continues(widget: Widget, last: Widget) -> bool:
    """Return whether `widget` is `last` with other text, and note which texts have changed."""
    if not widget.texts or not last.texts or widget.kind != last.kind or last.answered:
        return False
    pairs = list(zip(last.texts, widget.texts, strict=True))
    widget.changed = tuple(old != new for old, new in pairs)
    changing = last.changed or (False,) * len(pairs)
    return all(always or _alike(*pair) for always, pair in zip(changing, pairs, strict=True))


def _alike(old: str, new: str) -> bool:
    """Return whether two texts share most of the shorter one at their ends, numbers aside."""
    old, new = (re.sub(r"-?\d[\d.,:]*", "0", text) for text in (old, new))
    shared = _common_start(old, new) + _common_start(old[::-1], new[::-1])
    return not (old and new) or 2 * shared > min(len(old), len(new))


def _common_start(old: str, new: str) -> int:
    length = min(len(old), len(new))
    return next((index for index in range(length) if old[index] != new[index]), length)


def name_of(key: Hashable) -> Hashable:
    """Return what a game calls a widget: the `key` that it gave, or else the widget's text."""
    if not isinstance(key, tuple) or len(key) != 4:
        return None
    _, texts, name, _ = key
    return texts[-1] if texts else name  # type: ignore[no-any-return]


def is_named(key: Hashable, name: Hashable) -> bool:
    """Return whether a widget's key is `name`, or goes with that name from `name_of`."""
    return name is not None and name in (key, name_of(key))
