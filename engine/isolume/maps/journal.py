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
        self.catch_up: Callable[[], None] = lambda: None
        """Notes the art, image layers and levels that have changed without a recorded call."""
        self.note_assignments: Callable[[bool], None] = lambda keep: None
        """Notes changes to plain data and the like or, without `keep`, passes over them."""
        self.ran_script = False
        """Whether the call that is being recorded has run any of the game's code."""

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

    def before_script(self) -> None:
        """Note what the game has assigned, which a script may read. No other call reads it."""
        self.scripts_run += 1
        if (tape := self.tape) and tape.muted and not tape.ran_script:
            tape.ran_script = True
            tape.note_assignments(True)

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
        tape.catch_up()
        if self._journal != (journal, name):  # an image layer that has moved, or left the map
            return noting(self, *arguments, **options)
        call = Call(journal.level, name, method.__name__, _kept(arguments), _kept(options))
        if call.method == "_tick":  # for those who watch the replay
            tape.note_assignments(True)
        with tape.mute():
            tape.ran_script, call_ended = False, None
            try:
                result = method(self, *arguments, **options)
                call_ended = call
            except Exception:
                if tape.ran_script:  # or it was refused, and changed nothing
                    call_ended = call._replace(raised=True)
                raise
            finally:
                if call_ended:
                    tape.calls.append(call_ended)
                    tape.catch_up()
                if tape.ran_script:
                    tape.note_assignments(False)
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
