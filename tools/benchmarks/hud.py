"""A busy HUD: a bag of 200 slots, a log and a hotbar. Only the CPU's part of a frame is timed."""

import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import isolume as iso
from benchmarks.timing import alone, header, row

SIZE, SLOTS, FRAMES = (1280, 720), 200, 600
CASES = {
    "Still": (10_000, False),
    "In play": (10_000, True),
    "In play, with a log of 1,000,000 lines": (1_000_000, True),
}


def run() -> None:
    header("A bag of 200 slots, a log of 10,000 lines and a hotbar", "Median, ms", "Mean, ms")
    for name, case in CASES.items():
        row(name, *alone(time_frames, *case))


def time_frames(lines: int, in_play: bool) -> tuple[float, float]:
    """In play, the mouse sweeps the bag, cooldowns run, and a line and a count change often."""
    os.environ["GALLIUM_NOOP"] = "1"  # the driver does all but the drawing
    renderer, random = iso.Renderer(SIZE), np.random.default_rng(1)
    hud, counts, times = iso.Hud(renderer), random.integers(1, 99, SLOTS).tolist(), []
    name = iso.Span("Wren", (1, 0.8, 0.3), weight=700)
    log = [[name, f" strikes goblin {number} for {number % 37}."] for number in range(lines)]
    with tempfile.TemporaryDirectory() as folder:
        icons = [str(Path(folder, f"{number}.png")) for number in range(SLOTS)]
        for icon in icons:
            Image.fromarray(random.integers(0, 256, (32, 32, 4), np.uint8)).save(icon)
        for frame in range(FRAMES):
            moved = frame * in_play
            hud.input.feed_cursor((200 + moved * 3 % 880, 100 + moved % 400))
            if in_play and frame % 6 == 0:
                log.append([name, f" finds {frame} gold."])
                counts[frame % SLOTS] += 1
            start = time.process_time()
            with hud.panel("top", "Bag", focus=True):
                hud.slots("bag", list(map(iso.Slot, icons, counts)), 20, size=40)
            with hud.column("bottom-left"):
                hud.log(log, size=(340, 140))
            with hud.row("bottom"):
                left = [(n * 0.1 - moved / 120) % 1 * (n % 2) for n in range(10)]
                hud.hotbar("spells", list(map(iso.Slot, icons, counts, left)))
            hud.finish(1 / 60)
            renderer.canvas.flush()
            times.append((time.process_time() - start) * 1000)
    return statistics.median(times[10:]), statistics.mean(times[10:])
