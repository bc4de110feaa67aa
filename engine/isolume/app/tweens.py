"""Tweens: a number, colour or position that moves to another over some time."""

import math
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.column import Column
from isolume.core.errors import Error

Easing = str | Callable[[float], float]


def _bounce(t: float) -> float:
    return 1 - abs(math.cos(3.5 * math.pi * t**1.6)) * (1 - t) ** 2


EASINGS: dict[str, Callable[[float], float]] = {
    "linear": lambda t: t,
    "in": lambda t: t**3,
    "out": lambda t: 1 - (1 - t) ** 3,
    "in_out": lambda t: t * t * (3 - 2 * t),
    "back": lambda t: 1 + (t - 1) ** 2 * (2.7 * t - 1),
    "elastic": lambda t: 1 - math.cos(6.5 * math.pi * t) * (1 - t) ** 3,
    "bounce": _bounce,
}


class Tween:
    """Moves an attribute of an object, an item of a dict or a list, or a column's values."""

    def __init__(self, target: Any, key: Any, to: ArrayLike, seconds: float, ease: Easing) -> None:
        self._ease = ease if callable(ease) else checks.choice("easing", ease, EASINGS)
        self._seconds, self._age = checks.number("seconds", seconds, 0, 1e6), 0.0
        self._is_attribute = isinstance(key, str) and not isinstance(target, MutableMapping)
        self._target, self._key = target, key
        try:
            start = getattr(target, key) if self._is_attribute else target[key]
        except (AttributeError, LookupError, TypeError) as error:
            raise Error(f"cannot tween {key!r} of a {type(target).__name__}: {error}") from None
        self._from = checks.numbers("the value to tween", start).astype(np.float64)
        self._to = checks.each("to", checks.numbers("to", to), self._from.shape).astype(np.float64)
        checks.within("to must be finite", self._to, -1e300, 1e300)
        self._is_array = isinstance(start, np.ndarray)
        self._is_whole = isinstance(start, np.generic | np.ndarray) and start.dtype.kind != "f"
        if isinstance(target, Column):
            if isinstance(key, tuple | slice):
                raise Error("a tween takes whole values of a column: give it ids")
            self._key, shape = np.ravel(key), (np.size(key), *self._from.shape[np.ndim(key) :])
            self._from, self._to = self._from.reshape(shape), self._to.reshape(shape)
        self._assign(self._to)  # so that a bad value is refused now, and not half way
        self._assign(self._from)

    @property
    def is_done(self) -> bool:
        """Whether it has come to its end."""
        return self._age == math.inf

    def give_way_to(self, newer: "Tween") -> None:
        """Stop moving whatever a newer tween moves."""
        ours, theirs = self._target, newer._target
        if isinstance(ours, Column) and isinstance(theirs, Column):
            if (ours._table, ours._name) == (theirs._table, theirs._name):
                self._keep(~np.isin(self._key, newer._key))
        elif ours is theirs and np.array_equal(self._key, newer._key):
            self._age = math.inf

    def advance(self, seconds: float) -> None:
        """Let time pass. With infinity it goes to its end."""
        if self.is_done:
            return
        self._age += seconds
        if self._age >= self._seconds - 1e-9:
            self._age = math.inf
            self.show_end()
            return
        share = checks.number("the result of an easing", self._ease(self._age / self._seconds))
        with suppress(Error):  # an easing may overshoot what the value allows, which then waits
            self._assign(self._from + (self._to - self._from) * share)

    def show_end(self) -> None:
        """Assign the final value. The next `advance` goes on from where it was."""
        self._assign(self._to)

    def _keep(self, kept: Array) -> None:
        self._key, self._from, self._to = self._key[kept], self._from[kept], self._to[kept]
        if not len(self._key):
            self._age = math.inf

    def _assign(self, values: Array) -> None:
        target, value = self._target, np.rint(values).astype(np.int64) if self._is_whole else values
        if isinstance(target, Column):
            self._keep(alive := target._table.lookup(self._key) >= 0)
            target[self._key] = value[alive]
            return
        plain = (
            value.copy()
            if self._is_array
            else tuple(value.tolist())
            if value.ndim
            else value.item()
        )
        if self._is_attribute:
            setattr(target, self._key, plain)
        else:
            target[self._key] = plain
