"""How soon a built game starts. It needs a display, and a minute or two to build the game."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import header, row

TIMING = """
def timed_draw(game, draw=Skirmish.draw, frames=[]):
    import time

    frames.append(time.time())  # a frame begins when the one before it has been shown
    draw(game)
    if len(frames) == 30:
        print(frames[1], frames[-1])
        game.running = False


Skirmish.draw = timed_draw
if __name__"""
ANOTHER_DRIVER = {"GALLIVM_PERF": "no_quad_lod"}
"""llvmpipe hashes this into the name of all that it caches, as it does its own version."""
RUNS = 5


def build(folder: Path) -> Path:
    command = sys.executable, "-m", "isolume"
    subprocess.run([*command, "new", folder, "--kind", "rts"], check=True, capture_output=True)
    game = folder / "game.py"
    game.write_text(game.read_text("utf-8").replace("if __name__", TIMING), "utf-8")
    subprocess.run([*command, "build", game], cwd=folder, check=True, capture_output=True)
    return folder / "dist/game/game"


def start(program: Path, environment: dict[str, str]) -> list[float]:
    began = time.time()
    done = subprocess.run([program], env=environment, check=True, capture_output=True)
    return [float(each) - began for each in done.stdout.split()]


def first_and_second(program: Path, settings: dict[str, str]) -> list[float]:
    """Return the times of two starts by a new player: of their first frames, then of their 30th."""
    kept = {name: x for name, x in os.environ.items() if name.startswith(("DISPLAY", "XAUTH"))}
    with tempfile.TemporaryDirectory() as home:
        folders = {"HOME": home, "XDG_CACHE_HOME": home}  # Mesa 22 does not go by the first
        starts = [start(program, kept | settings | folders) for _ in range(2)]
    return [seconds for pair in zip(*starts, strict=True) for seconds in pair]


def measure(program: Path) -> None:
    header(
        "Seconds until a frame is shown",
        *("The first start", "The second", "The first start, frame 30", "The second, frame 30"),
    )
    for name, settings in ("The driver of the build", {}), ("Another driver", ANOTHER_DRIVER):
        runs = [first_and_second(program, settings) for _ in range(RUNS)]
        row(name, *map(statistics.median, zip(*runs, strict=True)))


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(build(Path(folder, "skirmish")))
