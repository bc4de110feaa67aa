"""Noting the calls that change a world, so that they can be made again."""

import functools
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from isolume.errors import Error

Method = TypeVar("Method", bound=Callable[..., Any])
RUN_SCRIPTS = "_tick", "use", "emit_now"


_REPLAYING = ContextVar("replaying", default=False)


@contextmanager
def replaying() -> Iterator[None]:
    """Mark the scripts that run inside as those of a replay, which must not write files."""
    token = _REPLAYING.set(True)
    try:
        yield
    finally:
        _REPLAYING.reset(token)


def is_replaying() -> bool:
    """Return whether a replay is running the calling code."""
    return _REPLAYING.get()


class NotACall(Error):
    """A replay names something that is never recorded."""


class Call(NamedTuple):
    level: str
    owner: str
    method: str
    arguments: list[Any]
    options: dict[str, Any]
    raised: bool = False
    """Whether a script failed in it, which the game then outlived."""


class Tape:
    """What is noted for all the levels of one game."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.muted = False
        self.catch_up: Callable[[bool], None] = lambda for_scripts: None
        """Notes what has changed without a recorded call."""

    @contextmanager
    def mute(self) -> Iterator[None]:
        """What a call does inside itself, it will do again."""
        self.muted = True
        try:
            yield
        finally:
            self.muted = False


class Journal:
    def __init__(self) -> None:
        self.tape: Tape | None = None
        self.level = ""
        self.relay: Callable[[Call], Any] | None = None
        """Takes every recorded call in its place, in a world that a server owns."""
        self.scripts_run = 0
        self._owners = weakref.WeakValueDictionary[str, Any]()

    def enrol(self, owner: Any, name: str) -> None:
        """Make an object's `recorded` methods write here."""
        self._owners[name] = owner
        vars(owner)["_journal"] = self, name

    def note(self, owner: str, method: str, *arguments: Any) -> None:
        if self.tape and not self.tape.muted:
            self.tape.calls.append(Call(self.level, owner, method, list(arguments), {}))

    def repeat(self, call: Call) -> None:
        """Calls may come from a file, so only recorded methods can be named."""
        owner = self._owners.get(call.owner)
        member = getattr(type(owner), call.method, None)
        method: Any = member.fset if isinstance(member, property) else member
        if not hasattr(method, "is_recorded"):
            raise NotACall(f"{call.owner}.{call.method} is not a call that a replay can hold")
        scripts_run = self.scripts_run
        try:
            method(owner, *call.arguments, **call.options)
        except Exception:
            if not (call.raised and self.scripts_run != scripts_run):
                raise


def recorded(method: Method) -> Method:
    @functools.wraps(method)
    def noting(self: Any, /, *arguments: Any, **options: Any) -> Any:
        journal, name = self._journal
        if journal.relay:
            return journal.relay(Call("", name, method.__name__, list(arguments), options))
        if (tape := journal.tape) is None or tape.muted:
            return method(self, *arguments, **options)
        tape.catch_up(method.__name__ in RUN_SCRIPTS)
        if self._journal != (journal, name):  # an image layer that has moved, or left the map
            return noting(self, *arguments, **options)
        call = Call(journal.level, name, method.__name__, _kept(arguments), _kept(options))
        scripts_run = journal.scripts_run
        with tape.mute():
            try:
                result = method(self, *arguments, **options)
            except Exception:
                if journal.scripts_run != scripts_run:  # or it was refused, and changed nothing
                    tape.calls.append(call._replace(raised=True))
                    tape.catch_up(True)
                raise
            tape.calls.append(call)
            tape.catch_up(journal.scripts_run != scripts_run)
        return result

    vars(noting)["is_recorded"] = True
    return cast(Method, noting)


def _kept(value: Any) -> Any:
    """A copy that the caller cannot change afterwards."""
    if isinstance(value, dict):
        return {key: _kept(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_kept(item) for item in value]
    if callable(value):
        return value.__name__  # a script
    if isinstance(value, np.ndarray):
        return np.array(value)
    return np.array(value)[()] if hasattr(value, "__array__") else value
