"""What a frame leaves for the CPU to do at the quality that a GPU gets, and what it asks of GL."""

import itertools
from collections.abc import Callable
from functools import partial

import moderngl
import numpy as np

import isolume as iso
from benchmarks.frames import marching_world
from benchmarks.movement import TICK
from benchmarks.scenes import SCENES, SIZE, Scene
from benchmarks.timing import alone, header, milliseconds, row

MILLION = Scene("a million", 1024, 1_000_000, 1 / 32)
WAR = Scene("war", 512, 100_000, 1 / 12)


def war(scene: Scene) -> iso.World:
    """Two armies march through each other at night, in fog, past walls, with a thousand torches."""
    world, random = iso.World(scene.side, scene.side), np.random.default_rng(0)
    map, units = world.map, world.units
    map.wall[:] = map.occluder[:] = random.random(map.shape) < 0.005
    places = np.indices((317, 317)).reshape(2, -1).T[: scene.units] * 1.2 + 66
    west = places[:, 0] < 256
    ids = units.spawn(iso.UnitKind(sight=8), places, ~west * 1)
    units.move_to(ids[west], (450, 450))
    units.move_to(ids[~west], (50, 50))
    units.attach(random.choice(ids[west], 1000, replace=False), iso.Lamp())
    world.hour, world.eyes, world.sight_mode = 21, 0, "fog"
    world.advance(2)
    return world


def costs(scene: Scene, make: Callable[[Scene], iso.World]) -> tuple[float | int, ...]:
    world, renderer, frames = make(scene), iso.Renderer(SIZE, quality="high"), itertools.count()

    def frame() -> None:
        world.advance(TICK)
        renderer.draw(world, iso.Camera(scene.center(next(frames)), scene.zoom))

    whole = milliseconds(lambda: (frame(), renderer.ctx.finish()), 7)
    moderngl.VertexArray.render = moderngl.Framebuffer.clear = lambda *a, **options: None
    host, tick = milliseconds(frame), milliseconds(partial(world.advance, TICK))
    return whole, host, tick, renderer.stats.draw_calls, renderer.stats.uploaded_bytes // 1000


def run() -> None:
    header(
        *("Scene", "Units", "Whole frame, ms", "Without draws, ms", "The tick's part, ms"),
        *("Draw calls", "KB uploaded"),
    )
    for scene in *SCENES, MILLION, WAR:
        row(scene.name, scene.units, *alone(costs, scene, war if scene is WAR else marching_world))
