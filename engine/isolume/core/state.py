"""Turning the state of a system into plain data, and back.

A class names its state in `_STATE`. Every other attribute is a cache or a tie to another system.
"""

from typing import Any, TypeVar

import numpy as np

from isolume.core import checks
from isolume.core.errors import Error
from isolume.core.table import Table

System = TypeVar("System")


def state_of(system: Any) -> dict[str, Any]:
    """Return a system's state, by names with no underscore. It calls any `_prepare_state` first."""
    getattr(system, "_prepare_state", lambda: None)()
    values = {name.lstrip("_"): getattr(system, name) for name in system._STATE}
    return {
        name: state_of(value) if hasattr(value, "_STATE") else value
        for name, value in values.items()
    }


def restore(system: Any, state: dict[str, Any]) -> None:
    """Put state into a new system, whose present values say which types to expect."""
    for name in system._STATE:
        old, new = getattr(system, name), state[name.lstrip("_")]
        if isinstance(old, Table):
            old.load(new)
        elif hasattr(old, "_STATE"):
            restore(old, new)
        elif old is None or type(new) is type(old):
            setattr(system, name, like(name, new, old) if isinstance(old, np.ndarray) else new)
        else:
            raise Error(f"its {name} is not of type {type(old).__name__}")


def from_state(kind: type[System], state: dict[str, Any]) -> System:
    """Make an object from its state without calling `__init__`. It is for short-lived objects."""
    system: Any = object.__new__(kind)
    vars(system).update({name: state[name] for name in system._STATE})
    return system  # type: ignore[no-any-return]


def like(name: str, array: Any, model: Any) -> Any:
    """Return an array if it has the model's type and shape. An empty model allows any length."""
    shapes = (a.shape[not len(model) :] for a in (checks.instance(name, array, np.ndarray), model))
    if array.dtype != model.dtype or array.ndim != model.ndim or len(set(shapes)) > 1:
        raise Error(f"its {name} is {array.dtype} {array.shape}, not {model.dtype} {model.shape}")
    return array
