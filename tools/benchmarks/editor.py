"""A frame of the editor while a brush is dragged, on a small map beside a large one."""

import itertools
import math
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import isolume as iso
from benchmarks.timing import header, milliseconds, row
from isolume.app.loop import Loop
from isolume.editor.app import Editor
from isolume.editor.storage import Backup

SIDES, BRUSH, FRAMES = (64, 2048), 5, 150
PAINTS = {
    "ground": ["sand", "dirt", "snow"],
    "height": [0.5, 1, 1.5],
    "wall": [0.5, 1, 1.5],
    "nav": [1, 2, 4],
}


def stroke(side: int, layer: str, renderer: iso.Renderer, folder: Path) -> Callable[[], None]:
    """Each call is one more frame of it, in which tiles change."""
    world, frames = iso.World(side, side), itertools.count()
    editor = Editor(world, world.rules, backup=Backup(folder))
    loop, bench = Loop(editor, renderer), editor.session.bench
    bench.set_brush(bench.brushes[layer])
    bench.size = BRUSH

    def frame() -> None:
        number = next(frames)
        bench.brush.values[layer] = PAINTS[layer][number % 3]
        editor.input.feed_cursor((640 + 240 * math.cos(number), 360 + 160 * math.sin(number)))
        editor.input.feed("mouse_left", number > 3)
        loop.step(1 / 60)
        renderer.ctx.finish()

    milliseconds(frame)
    return frame


def run() -> None:
    header("Brush", *(f"{side}² (ms a frame)" for side in SIDES))
    with tempfile.TemporaryDirectory() as folder, iso.Renderer((1280, 720)) as renderer:
        for layer in PAINTS:
            strokes = [stroke(side, layer, renderer, Path(folder)) for side in SIDES]
            # In turns, so that both meet the same load on the machine.
            times = [[milliseconds(frame, 1, 0) for frame in strokes] for _ in range(FRAMES)]
            row(layer, *map(statistics.median, zip(*times, strict=True)))
