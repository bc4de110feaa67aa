"""Tell PyInstaller where the engine is, since it cannot follow an editable install."""

from pathlib import Path
from typing import Any

import isolume


def pre_find_module_path(api: Any) -> None:
    """Make PyInstaller search the folder that the engine was imported from."""
    api.search_dirs = [str(Path(isolume.__file__).parents[1])]
