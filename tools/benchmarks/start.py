"""How soon the demo starts, the first time ever and later. It needs a display."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.timing import header, row

PLAY = """
import os, sys, time, glfw
from isolume.app.loop import Loop
from isolume.app.splash import Splash
from isolume.cli.main import main
from isolume.core.workers import Worker

began, polls, frames = float(sys.argv.pop()), [], []
workers, start = [], Worker.__init__
poll, step, end, shown = glfw.poll_events, Loop.step, Splash.end, []

def noting_poll():
    polls.append(time.time() - began)
    poll()

def noting_step(loop, *arguments):
    step(loop, *arguments)
    frames.append(time.time() - began)
    loop.game.running = loop.game.world.time < 0.5
    while "FINISH" in os.environ and not loop.game.running and any(x.is_running for x in workers):
        time.sleep(0.1)

def noting_start(worker, *arguments, **options):
    start(worker, *arguments, **options)
    workers.append(worker)

glfw.poll_events, Loop.step, Worker.__init__ = noting_poll, noting_step, noting_start
Splash.end = lambda splash: (shown.append(time.time() - began), end(splash))
try:
    main()
finally:
    longest = max(after - before for before, after in zip(polls, polls[1:]))
    print(polls[0], longest, shown[0], frames[-1])
"""


def play(environment: dict[str, str]) -> list[float]:
    command = sys.executable, "-c", PLAY, "play", str(time.time())
    done = subprocess.run(command, env=environment, check=True, capture_output=True)
    return [*map(float, done.stdout.split())]


def render(environment: dict[str, str]) -> float:
    start, picture = time.perf_counter(), f"{environment['NUMBA_CACHE_DIR']}/demo.png"
    command = sys.executable, "-m", "isolume", "render", "-o", picture
    subprocess.run(command, env=environment, check=True)
    return time.perf_counter() - start


def with_caches_in(folder: str) -> dict[str, str]:
    caches = {"NUMBA_CACHE_DIR": folder, "MESA_SHADER_CACHE_DIR": folder}
    return os.environ | caches | {"PYTHONDONTWRITEBYTECODE": ""}


def run() -> None:
    header(
        "Seconds from starting Python",
        *("A live window", "Its longest silence", "The first frame", "Half a second played"),
        "`isolume render`",
    )
    with tempfile.TemporaryDirectory() as playing, tempfile.TemporaryDirectory() as drawing:
        first, second = with_caches_in(playing), with_caches_in(drawing)
        row("The first run ever", *play(first), render(second))
        play(first | {"FINISH": "1"})  # what the workers would have done during a longer first game
        no_shaders = [first | {"MESA_SHADER_CACHE_DIR": f"{playing}/{n}"} for n in range(2)]
        row("With the kernels shipped", *play(no_shaders[0]), render(no_shaders[1]))
        runs = [(*play(first), render(second)) for _ in range(3)]
        row("With warm caches", *map(min, zip(*runs, strict=True)))
