"""What a frame costs as the map and the units off screen grow, and how soon a large map shows."""

import itertools
import os
import resource
import time

import numpy as np

import isolume as iso
from benchmarks import scenes
from benchmarks.frames import ground_lists, ground_world
from benchmarks.scenes import SIZE, Scene
from benchmarks.timing import alone, header, milliseconds, row


def frame_cost(side: int, away: int, zoom: float) -> tuple[float, int]:
    """A panning frame with the tick left out, and the bytes that a scene at rest uploads."""
    scene, random = Scene("", side, 2000, 1), np.random.default_rng(0)
    world = ground_world(scene)
    kind = iso.UnitKind(sprite=world.art.sprite(scenes.unit_picture()), radius=0)
    places = np.concatenate([scene.points, random.uniform(0, 40, (away, 5, 2))])
    world.units.follow(world.units.spawn(kind, places[:, 0]), places[:, 1:], loop=True)
    renderer, camera, frames, times = (
        iso.Renderer(SIZE),
        iso.Camera(zoom=zoom),
        itertools.count(),
        [],
    )

    def frame() -> None:
        world.tick()
        start, camera.center = time.perf_counter(), scene.center(next(frames))
        renderer.draw(world, camera)
        renderer.ctx.finish()
        times.append(time.perf_counter() - start)

    milliseconds(frame)
    whole = float(np.median(times[3:])) * 1000
    renderer.draw(world, camera)
    idle = renderer.stats.uploaded_bytes
    return whole, idle


def _megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def start_isolume() -> tuple[float, ...]:
    scene, renderer = Scene("", 1024, 0, 1), iso.Renderer(SIZE)
    renderer.draw(ground_world(Scene("", 16, 0, 1)), iso.Camera())
    assert scene.ground.size  # made before the clock starts
    start, before = time.perf_counter(), _megabytes()
    renderer.draw(ground_world(scene), iso.Camera(scene.center(0)))
    renderer.ctx.finish()
    return (time.perf_counter() - start) * 1000, _megabytes(), _megabytes() - before


def start_arcade() -> tuple[float, ...]:
    os.environ["ARCADE_HEADLESS"] = "True"
    import arcade

    scene, window = Scene("", 1024, 0, 1), arcade.Window(*SIZE, antialiasing=False)
    ground_lists(Scene("", 16, 0, 1))[0][0].draw()
    assert scene.ground.size
    start, before = time.perf_counter(), _megabytes()
    chunks, middles = ground_lists(scene)
    center = scene.center(0) @ scenes.TO_PLANE * (1, -1)
    arcade.Camera2D(position=tuple(center)).use()
    for index in np.flatnonzero((abs(middles - center) < np.divide(SIZE, 2) + 512).all(axis=1)):
        chunks[index].draw(pixelated=True)
    window.ctx.finish()
    return (time.perf_counter() - start) * 1000, _megabytes(), _megabytes() - before


def run() -> None:
    header(
        "Map",
        "Units off screen",
        "Zoom",
        "Frame, ms",
        "Bytes uploaded at rest",
    )
    for side, away, zoom in (
        (256, 0, 1),
        (4096, 0, 1),
        (256, 1_000_000, 1),
        (1024, 0, 1 / 32),
        (4096, 0, 1 / 128),
    ):
        row(
            f"{side}²",
            away,
            "1" if zoom == 1 else f"1/{1 / zoom:.0f}",
            *alone(frame_cost, side, away, zoom),
        )
    print()
    header("A 1024² map", "On screen after, ms", "The process, MB", "The map's part, MB")
    for name, start in ("Isolume", start_isolume), ("arcade", start_arcade):
        row(name, *alone(start))
