"""Commands: the named changes to a world, which a replay records and a client may not make itself.

A command is a name and its fields. Replays hold those and never a method's name, so methods can
move. A released command keeps its name and the names of its fields, or gets a migration.
"""

import functools
import inspect
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from isolume.core.errors import Error

Method = TypeVar("Method", bound=Callable[..., Any])
Result = TypeVar("Result")
TICK = "Tick"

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


class UnknownCommand(Error):
    """A replay names something that is not a command."""


class Command(NamedTuple):
    """One change to a world."""

    name: str
    fields: dict[str, Any]
    target: str = ""
    """The part of the world that it changes, as given to `Journal.register`."""
    level: str = ""
    raised: bool = False
    """Whether a script raised an exception during it, which the game then caught."""


class Handler(NamedTuple):
    """What carries a command out."""

    owner: str
    """The name of a class that its target must belong to."""
    function: Callable[..., Any]
    """Takes the target, and the fields by keyword."""


HANDLERS: dict[str, Handler] = {}


class Recording:
    """The commands of all the levels of one game, while a replay is being recorded."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.muted = False
        """Set while a command runs. Nested commands are not recorded, as playback repeats them."""
        self.catch_up: Callable[[], None] = lambda: None
        """Records the art, image layers and levels that have changed without a command."""
        self.note_assignments: Callable[[bool], None] = lambda keep: None
        """Records changes to assigned state, such as plain data. Given False, it skips them."""
        self.ran_script = False
        """Whether the command that is running has run any of the game's code."""

    def record(self, command: Command, action: Callable[[], Result]) -> Result:
        """Run a command, and keep it unless it was refused and so changed nothing."""
        if command.name == TICK:  # so that playback shows them at the right tick
            self.note_assignments(True)
        self.muted, self.ran_script, kept = True, False, None
        try:
            result = action()
            kept = command
        except Exception:
            kept = command._replace(raised=True) if self.ran_script else None
            raise
        finally:
            try:
                if kept:
                    self.commands.append(kept)
                    self.catch_up()
                if self.ran_script:
                    self.note_assignments(False)
            finally:
                self.muted = False
        return result


class Journal:
    """Routes one level's commands: it runs them, also records them, or relays them to a server."""

    def __init__(self) -> None:
        self.recording: Recording | None = None
        self.level = ""
        """This level's name in the recording."""
        self.relay: Callable[[Command], Any] | None = None
        """On a client, the function that handles every command instead of the journal."""
        self.scripts_run = 0
        self._targets = weakref.WeakValueDictionary[str, Any]()

    @property
    def is_recording(self) -> bool:
        """Whether a command that came now would be recorded."""
        return self.recording is not None and not self.recording.muted

    def register(self, target: Any, name: str) -> None:
        """Route the `@command` methods of an object through this journal, under a target name."""
        self._targets[name] = target
        vars(target)["_registered"] = self, name

    def run(self, command: Command, action: Callable[[], Result]) -> Result:
        """Carry a command out by `action`, record it if need be, or hand it to the relay."""
        if self.relay:
            return cast(Result, self.relay(command))
        if self.recording is None or self.recording.muted:
            return action()
        self.recording.catch_up()
        copy = command._replace(fields=_copied(command.fields), level=self.level)
        return self.recording.record(copy, action)

    def before_script(self) -> None:
        """Record what the game has assigned, since a script may read it. Commands never do."""
        self.scripts_run += 1
        if (recording := self.recording) and recording.muted and not recording.ran_script:
            recording.ran_script = True
            recording.note_assignments(True)

    def note(self, target: str, name: str, /, **fields: Any) -> None:
        """Record a command that stands for a change which has already been made."""
        if self.recording and not self.recording.muted:
            self.recording.commands.append(Command(name, fields, target, self.level))

    def repeat(self, command: Command) -> None:
        """Carry out a recorded command. It may come from an untrusted file."""
        handler, target = HANDLERS.get(command.name), self._targets.get(command.target)
        if handler is None or handler.owner not in (x.__name__ for x in type(target).__mro__):
            raise UnknownCommand(f"{command.name!r} is not a command for {command.target!r}")
        scripts_run = self.scripts_run
        try:
            handler.function(target, **command.fields)
        except Exception:
            if not (command.raised and self.scripts_run != scripts_run):
                raise


def command(name: str) -> Callable[[Method], Method]:
    """Declare a method to be the command of this name. Its parameters are the command's fields."""

    def declare(method: Method) -> Method:
        parameters = list(inspect.signature(method).parameters)[1:]

        @functools.wraps(method)
        def run(self: Any, /, *arguments: Any, **options: Any) -> Any:
            journal, target = self._registered
            if journal.is_recording:
                journal.recording.catch_up()  # which may give an image layer another number
                journal, target = self._registered
            elif not journal.relay:
                return method(self, *arguments, **options)
            fields = dict(zip(parameters, arguments, strict=False)) | options
            action = functools.partial(method, self, *arguments, **options)
            return journal.run(Command(name, fields, target), action)

        HANDLERS[name] = Handler(method.__qualname__.partition(".")[0], run)
        return cast(Method, run)

    return declare


def _copied(value: Any) -> Any:
    """Return a copy that the caller cannot change afterwards."""
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_copied(item) for item in value]
    if callable(value):
        return value.__name__  # a script
    if isinstance(value, np.ndarray):
        return np.array(value)
    return np.array(value)[()] if hasattr(value, "__array__") else value
