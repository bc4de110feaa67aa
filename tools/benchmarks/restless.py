"""Scenes that defeat the keeping of the picture or of the units."""

import numpy as np

import isolume as iso
from benchmarks.frames import time_isolume
from benchmarks.scenes import SCENES
from benchmarks.timing import alone, header, no_drawing, row


def zoom(world: iso.World, camera: iso.Camera, frame: int) -> None:
    camera.zoom *= 1 + 0.002 * frame


def hurry(world: iso.World, camera: iso.Camera, frame: int) -> None:
    world.day_length = 5


def turn(world: iso.World, camera: iso.Camera, frame: int) -> None:
    ids = world.units.ids
    angles = np.arange(len(ids)) + 0.3 * frame
    ahead = world.units.position[ids] + np.c_[np.cos(angles), np.sin(angles)]
    world.units.follow(ids, ahead.clip(0, world.map.size)[:, None])


def edit(world: iso.World, camera: iso.Camera, frame: int) -> None:
    x, y = (camera.center + np.random.default_rng(frame).uniform(-12, 12, (8, 2)) / camera.zoom).T
    world.map.ground[y.astype(int), x.astype(int)] = frame % 4


DISTURBANCES = {
    "zooming all the time": zoom,
    "a day of five seconds": hurry,
    "every unit turning in every tick": turn,
    "eight edits in every frame": edit,
}


def run() -> None:
    village, _, horde, _ = SCENES
    header(
        "Mean frame, ms", "village", "horde", "village, with no drawing", "horde, with no drawing"
    )
    for name, disturb in DISTURBANCES.items():
        drawn = [alone(time_isolume, scene, disturb)[1] for scene in (village, horde)]
        with no_drawing():
            row(
                name,
                *drawn,
                *(alone(time_isolume, scene, disturb)[1] for scene in (village, horde)),
            )
