"""Opening a world from a file."""

import os
from pathlib import Path

from isolume.errors import Error
from isolume.formats.tiled.importer import import_tiled
from isolume.sim.world import World


def load(path: str | os.PathLike[str]) -> World:
    """Open a Tiled map: .tmx, .tmj or .json."""
    file = Path(path)
    if file.suffix.lower() not in (".tmx", ".tmj", ".json"):
        raise Error(f"{file}: a world's file ends in .tmx, .tmj or .json")
    return import_tiled(file)
