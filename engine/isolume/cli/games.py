"""Finding a game's rules and its class in the module that `--game` names."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from isolume.core.errors import Error
from isolume.sim.rules.registry import Rules

DEMO_RULES = "isolume.demo.rules"


def import_game(name: str) -> ModuleType:
    """Import a game by the path of its file, or by its module name from the working folder."""
    folder, module = (
        (Path(name).parent, Path(name).stem) if name.endswith(".py") else (Path(), name)
    )
    sys.path.insert(0, str(folder.resolve()))
    try:
        return importlib.import_module(module)
    except (ModuleNotFoundError, ValueError, TypeError) as error:
        if module.strip(".") == module != "" and not f"{module}.".startswith(
            f"{getattr(error, 'name', None)}."
        ):
            raise  # the fault is inside the game, so its author wants the traceback
        raise Error(f"--game: there is no module {name!r} here or installed") from None


def rules_of(name: str | None) -> Rules:
    """Return the one `Rules` in a game's module.

    With no name it returns the demo's, so that the demo's saved games and levels open as they are.
    """
    module = import_game(name) if name else importlib.import_module(DEMO_RULES)
    found: list[Any] = [value for value in vars(module).values() if isinstance(value, Rules)]
    if len(set(found)) != 1:
        raise Error(f"--game: {name} should hold one iso.Rules, and holds {len(set(found))}")
    rules: Rules = found[0]
    return rules
