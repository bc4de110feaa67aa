"""Each command from the shell, with warm caches, on maps a hundred times apart in size."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.scenes import ground_diamonds
from benchmarks.timing import header, milliseconds, row

SIDES = 100, 1000
COMMANDS = (
    "--help",
    "new game",
    "render -o a.png",
    "check map.tmx",
    "convert map.tmx map.world",
    "render map.tmx -o a.png",
    "render map.world -o a.png",
    "render map.world -o a.png --zoom 0.02",
    "render map.world -o a.png --units 10000",
)


def write_map(folder: Path, side: int) -> None:
    Image.fromarray(np.hstack(ground_diamonds())).save(folder / "tiles.png")
    cells = np.random.default_rng(0).integers(1, 5, side * side).tolist()
    size, tile = f'width="{side}" height="{side}"', 'tilewidth="64" tileheight="32"'
    (folder / "map.tmx").write_text(
        f'<map orientation="isometric" {size} {tile}>'
        f'<tileset firstgid="1" name="" {tile}><image source="tiles.png"/></tileset>'
        f'<layer {size}><data encoding="csv">{",".join(map(str, cells))}</data></layer></map>'
    )


def call(command: str, folder: Path) -> None:
    shutil.rmtree(folder / "game", ignore_errors=True)
    if command.startswith("convert"):
        (folder / "map.world").unlink(missing_ok=True)
    words = [sys.executable, "-m", "isolume", *command.split()]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)


def run() -> None:
    header("Seconds", *(f"A {side}² map" for side in SIDES))
    with tempfile.TemporaryDirectory() as top:
        folders = [Path(top, str(side)) for side in SIDES]
        for side, folder in zip(SIDES, folders, strict=True):
            folder.mkdir()
            write_map(folder, side)
        for command in COMMANDS:
            used = folders if "map" in command else folders[:1]
            times = [milliseconds(partial(call, command, folder), 3, 1) / 1000 for folder in used]
            row(f"`isolume {command}`", *[*times, ""][: len(SIDES)])
