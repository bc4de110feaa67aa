"""A frame of the editor while a brush is dragged, on a small map beside a large one."""

import math
import tempfile
from pathlib import Path

import isolume as iso
from benchmarks.timing import alone, header, milliseconds, row
from isolume.app.loop import Loop
from isolume.editor.app import Editor
from isolume.editor.storage import Backup

SIDES, LAYERS, BRUSH = (64, 2048), ("ground", "height", "wall", "nav"), 5


def stroke(side: int, layer: str) -> tuple[float, float, float]:
    """Milliseconds for a whole frame, for one that is not drawn, and for a backup of the world."""
    world = iso.World(side, side)
    with tempfile.TemporaryDirectory() as folder, iso.Renderer((1280, 720)) as renderer:
        editor = Editor(world, world.rules, backup=Backup(Path(folder)))
        loop, angle = Loop(editor, renderer), 0.0
        editor.bench.take_brush(editor.bench.brushes[layer])
        editor.bench.size, values = BRUSH, editor.bench.brush.values
        paints = {"ground": ["sand", "dirt", "snow"], "nav": [1, 2, 4]}.get(layer, [0.5, 1, 1.5])

        def frame(shown: bool = True) -> None:
            nonlocal angle
            angle += 0.5
            values[layer] = paints[round(2 * angle) % 3]  # so that every frame changes tiles
            editor.input.feed_cursor((640 + 240 * math.cos(angle), 360 + 160 * math.sin(angle)))
            loop.step(1 / 60, shown)
            renderer.ctx.finish()

        milliseconds(frame, 20)
        editor.input.feed("mouse_left", 1)
        times = milliseconds(frame, 60), milliseconds(lambda: frame(False), 60)
        backup = milliseconds(editor.project.back_up, 1, 0)
        editor.project.backup.drop()
    return *times, backup


def run() -> None:
    parts = "frame", "undrawn frame", "backup"
    header("Brush", *(f"{part}, {side}² (ms)" for part in parts for side in SIDES))
    for layer in LAYERS:
        small, large = (alone(stroke, side, layer) for side in SIDES)
        row(layer, *(time for pair in zip(small, large, strict=True) for time in pair))
