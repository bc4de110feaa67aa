"""What a frame costs with a GPU that takes no time, beside the peers. It needs Mesa."""

from collections.abc import Callable
from functools import partial

import numpy as np

import isolume as iso
from benchmarks.frames import FRAMES, marching_world, side_by_side
from benchmarks.movement import TICK
from benchmarks.scenes import SCENES, SIZE, Scene
from benchmarks.timing import alone, header, milliseconds, no_drawing, row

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
    world, renderer = make(scene), iso.Renderer(SIZE, quality="high")
    camera, ticks, draws, uploads = iso.Camera(zoom=scene.zoom), [], [], []
    for frame in range(3 + FRAMES):
        camera.center = scene.center(frame)
        ticks.append(milliseconds(partial(world.advance, TICK), 1, 0))
        draws.append(milliseconds(partial(renderer.draw, world, camera), 1, 0))
        uploads.append(renderer.stats.uploaded_bytes / 1000)
    tick, draw, uploaded = np.mean([ticks, draws, uploads], axis=1, where=np.arange(len(ticks)) > 2)
    return tick + draw, draw, renderer.stats.draw_calls, uploaded


def run() -> None:
    with no_drawing():
        header(
            "Scene",
            "Isolume, ms",
            "Its mean, ms",
            "arcade, ms",
            "pygame-ce, ms",
            "Times the faster",
        )
        for scene in SCENES:
            ours, mean, *peers = side_by_side(scene)
            row(scene.name, ours, mean, *peers, min(peers) / ours)
        print()
        header(
            "Scene", "Units", "Mean frame, ms", "Outside the tick, ms", "Draw calls", "KB uploaded"
        )
        for scene in *SCENES, MILLION, WAR:
            row(
                scene.name,
                scene.units,
                *alone(costs, scene, war if scene is WAR else marching_world),
            )
