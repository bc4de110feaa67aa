"""Validation of input. Each check returns a clean value, or raises an `Error` that names the rule.

The `name` parameter is what the error message calls the value. Ranges include both ends.
"""

import difflib
import math
import os
import re
import reprlib
from collections.abc import Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from isolume.core.errors import Error

Item = TypeVar("Item")
Pair = tuple[float, float]
DEEPEST_DATA = 32
FEW = 16
"""Python compares up to this many numbers sooner than numpy can start."""
# The usual types come first, as a test for an abstract one takes ten times as long.
_REAL, _INTEGRAL = (float, int, Real), (int, Integral)
SURROGATE = re.compile(r"[\ud800-\udfff]")


def _refuse(name: str, wanted: str, value: Any) -> Error:
    if isinstance(value, int) and abs(value) >> 256:  # Python refuses to print a very long one
        return Error(f"{name} must be {wanted}, got a number of {value.bit_length()} bits")
    return Error(f"{name} must be {wanted}, got {' '.join(reprlib.repr(value).split())}")


def _span(low: float, high: float) -> str:
    if math.isinf(high):
        return "" if math.isinf(low) else f" of at least {low:g}"
    return f" from {low:g} to {high:g}"


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return a finite number from `low` to `high` as a float."""
    try:
        if isinstance(value, _REAL) and low <= float(value) <= high and math.isfinite(value):
            return float(value)
    except OverflowError:  # a whole number that no float holds
        pass
    raise _refuse(name, f"a number{_span(low, high)}", value)


def boolean(name: str, value: Any) -> bool:
    """Return a bool, a number or None as a bool. Text and arrays are refused."""
    if value is not None and not isinstance(value, (*_REAL, np.bool_)):
        raise _refuse(name, "True or False", value)
    return bool(value)


def truth(name: str, value: Any) -> bool:
    """Return what `if value:` would decide. An array that has no single answer is refused."""
    if isinstance(value, np.ndarray) and value.size != 1:
        raise _refuse(name, "True or False", value)
    return bool(value)


def hashable(name: str, value: Any) -> Any:
    """Return the value itself if it can be the key of a dict."""
    try:
        hash(value)
    except TypeError:
        raise _refuse(name, "a string, a number or a tuple of those", value) from None
    return value


def integer(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    """Return a whole number from `low` to `high` as an int. Floats are refused."""
    if not isinstance(value, _INTEGRAL) or not low <= int(value) <= high:
        raise _refuse(name, f"a whole number{_span(low, high)}", value)
    return int(value)


def pair(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> Pair:
    """Return two finite numbers, each from `low` to `high`, as floats."""
    try:
        first, second = value
    except (TypeError, ValueError):
        raise _refuse(name, "two numbers", value) from None
    return number(name, first, low, high), number(name, second, low, high)


def size(name: str, value: Any, largest: int) -> tuple[int, int]:
    """Return a (width, height) of whole numbers from 1 to `largest`."""
    pair(name, value)
    return integer(name, value[0], 1, largest), integer(name, value[1], 1, largest)


def color(name: str, value: Any) -> tuple[float, ...]:
    """Return (red, green, blue) as floats from 0 to 1."""
    channels = numbers(name, value)
    if channels.shape != (3,):
        raise _refuse(name, "(red, green, blue)", value)
    within(f"the channels of {name} run from 0 to 1", channels, 0, 1)
    return tuple(channels.astype(float).tolist())


def instance(name: str, value: Any, kind: type[Item]) -> Item:
    """Return the value itself if it is an instance of `kind`."""
    if not isinstance(value, kind):
        raise _refuse(name, f"of type {kind.__name__}", value)
    return value


def path(value: Any, name: str = "a file's path") -> Path:
    """Return text or a path-like object as a `Path`. The file need not exist."""
    if not isinstance(value, str | os.PathLike):
        raise Error(f"{name} is text or a Path, got {type(value).__name__}")
    if re.search(r"[\0\ud800-\udc7f\udd00-\udfff]", str(value)):  # the rest stand for bytes
        raise _refuse(name, "a name that a file can have", value)
    return Path(value)


def choice(name: str, key: Any, options: Mapping[str, Item]) -> Item:
    """Return `options[key]`. The error for an unknown key suggests the closest one."""
    if not isinstance(key, str):
        raise _refuse(f"the name of a {name}", "text", key)
    if key in options:
        return options[key]
    near = difflib.get_close_matches(key, options, 1)
    hint = f"did you mean {near[0]!r}?" if near else f"there are: {', '.join(options) or 'none'}"
    raise Error(f"no {name} is called {key!r}; {hint}")


def plain(name: str, value: Any, depth: int = 0) -> Any:
    """Return a deep copy as plain data: numbers, text, None, and lists and dicts of them.

    Plain data is what can be saved and sent. Tuples and arrays become lists.
    """
    if type(value) in (float, bool) or value is None:
        return value
    if isinstance(value, str):
        if not value.isascii() and SURROGATE.search(value):
            raise _refuse(name, "text that UTF-8 can hold", value)
        return value
    if isinstance(value, np.ndarray | np.generic):
        return plain(name, value.tolist(), depth + 1)
    if depth > DEEPEST_DATA:
        raise Error(f"{name} is nested more than {DEEPEST_DATA} deep, or holds itself")
    if isinstance(value, list | tuple):
        return [plain(name, item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {plain_key(name, key): plain(name, item, depth + 1) for key, item in value.items()}
    if isinstance(value, int) and abs(value) < 1 << 63:
        return int(value)
    if isinstance(value, float):
        return value
    raise _refuse(name, "plain data: numbers, text, None, lists and dicts", value)


def plain_key(name: str, key: Any) -> Any:
    """Return a key of plain data, which is text or a whole number."""
    if not isinstance(key, str | int | np.integer):
        raise _refuse(f"a key of {name}", "text or a whole number", key)
    return plain(name, key)


def array(name: str, value: Any) -> NDArray[Any]:
    """Return the value as an array of any type and shape. An array is not copied."""
    try:
        return np.asarray(value)
    except ValueError:
        raise _refuse(name, "an array with rows of one length", value) from None


def numbers(name: str, value: Any) -> NDArray[Any]:
    """Return the value as an array of real numbers, of any shape. An array is not copied."""
    if (given := array(name, value)).dtype.kind not in "biuf":
        raise _refuse(name, "numbers", value)
    return given


def within(rule: str, values: NDArray[Any], low: float, high: float, whole: bool = False) -> None:
    """Raise if any value is NaN or out of range, or with `whole` has a fraction.

    `rule` starts the error message, and says what is allowed.
    """
    # Compare as Python numbers, since a narrow dtype may not hold the limits.
    is_quick = values.size <= FEW and all(low <= x <= high for x in values.ravel().tolist())
    for end in () if is_quick else (values.min(), values.max()):
        if not low <= end.item() <= high:
            raise Error(f"{rule}, got {end}")
    if whole and values.dtype.kind == "f" and (broken := values != np.floor(values)).any():
        raise Error(f"{rule}, got the fraction {values[broken].flat[0]}")


def points(name: str, value: Any) -> NDArray[np.float64]:
    """Return a float64 copy of finite (x, y) points, of shape (..., 2)."""
    given = numbers(name, value)
    if given.shape == (0,):
        given = given.reshape(0, 2)
    if given.shape[-1:] != (2,):
        raise Error(f"{name} must be (x, y) points, got an array of shape {given.shape}")
    within(f"{name} must be finite", given, -1e9, 1e9)
    return np.array(given, np.float64, order="C")


def each(name: str, values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Broadcast values to `shape`, so that a caller may give one for all or one for each."""
    if isinstance(values, np.ndarray) and values.shape == shape:  # the same, ten times as fast
        (view := values.view()).flags.writeable = False
        return view
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise Error(f"{name} has shape {values.shape}, which does not fit {shape}") from None
