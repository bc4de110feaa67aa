"""What the player has chosen, kept from one run of a game to the next."""

import copy
import itertools
import json
import shutil
from collections.abc import Callable, Iterator, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

from isolume.core import checks
from isolume.core.errors import Error, report
from isolume.core.reading import blaming
from isolume.core.writing import replacing

FILE_NAME = "player-settings.json"
MAX_BYTES = 1_000_000


class Target(NamedTuple):
    """The part of the engine that a built-in setting controls. `set` checks the value."""

    get: Callable[[], Any]
    set: Callable[[Any], None]

    @staticmethod
    def attribute(owner: object, name: str) -> "Target":
        """Return the target that is an attribute of an object."""
        return Target(lambda: getattr(owner, name), lambda value: setattr(owner, name, value))


class Settings(MutableMapping[str, Any]):
    """A dict of the player's choices, which is saved by itself. Values are plain data.

    The built-in names in docs/window.md take effect at once, and any other is the game's own.
    Deleting a built-in one brings back what the game had.
    """

    def __init__(self, path: Path | None, targets: dict[str, Target]) -> None:
        """Read the file, if there is one. Nothing takes effect until `_apply`."""
        self._path, self._targets = path, targets
        self._games_own: dict[str, Any] = {}
        """The value that each built-in setting had before the player's choice replaced it."""
        self._is_damaged = self._unsaved = False
        self._values = self._read(path) if path else {}

    def __getitem__(self, name: str) -> Any:
        return copy.deepcopy(self._values[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __setitem__(self, name: str, value: Any) -> None:
        checks.plain("the name of a setting", checks.instance("the name of a setting", name, str))
        value = json.loads(json.dumps(checks.plain(name, value)))  # as it will be read back
        if name not in self._values or self._values[name] != value:
            if (size := len(_encoded(self._values | {name: value}))) > MAX_BYTES:
                raise Error(f"with {name}, the settings take {size} bytes, past {MAX_BYTES}")
            self._unsaved = True
        self._set_target(name, value)
        self._values[name] = value

    def __delitem__(self, name: str) -> None:
        del self._values[name]
        self._unsaved = True
        if name in self._games_own:
            self._targets[name].set(self._games_own.pop(name))

    def save(self) -> None:
        """Write them now. The engine does this after each change, once the mouse is let go."""
        self._unsaved = False
        if path := self._path:
            with blaming(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                if self._is_damaged and path.exists():
                    names = (path.with_suffix(f".damaged-{n}.json") for n in itertools.count(1))
                    shutil.copyfile(path, next(name for name in names if not name.exists()))
                self._is_damaged = False
                with replacing(path) as draft:
                    draft.write_bytes(_encoded(self._values))

    def _apply(self, *names: str) -> None:
        """Give these built-in settings, or all of them, to the engine. A bad one is left out."""
        for name in [name for name in names or self._targets if name in self._values]:
            try:
                self._set_target(name, self._values[name])
            except Error as error:
                del self._values[name]
                self._note_damage(f"its {name} is not used: {error}")

    def _set_target(self, name: str, value: Any) -> None:
        if target := self._targets.get(name):
            before = target.get()
            target.set(value)
            self._games_own.setdefault(name, before)

    def _read(self, path: Path) -> dict[str, Any]:
        try:
            if not path.exists():
                return {}
            if not path.is_file() or path.stat().st_size > MAX_BYTES:
                raise Error(f"it is not a file of at most {MAX_BYTES} bytes")
            values = checks.instance("its content", json.loads(path.read_bytes()), dict)
            return dict(checks.plain("its content", values))
        except (OSError, ValueError, RecursionError, Error) as error:
            self._note_damage(f"the default settings are used: {error}")
            return {}

    def _note_damage(self, message: str) -> None:
        """Report a fault in the file. That stays as it is, and the next save keeps a copy of it."""
        self._is_damaged = True
        report(Error(f"{self._path}: {message}"))


def _encoded(values: dict[str, Any]) -> bytes:
    return json.dumps(values, indent=2, ensure_ascii=False).encode()
