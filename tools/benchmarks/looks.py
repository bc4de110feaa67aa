"""What looks, gear and particles add to a frame of 100,000 units. It needs Mesa."""

import statistics
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import numpy as np

import isolume as iso
from benchmarks.frames import marching_world
from benchmarks.movement import TICK
from benchmarks.scenes import SCENES, SIZE
from benchmarks.timing import alone, header, milliseconds, no_drawing, row

HORDE = SCENES[2]


def tint(world: iso.World, count: int | None = None) -> None:
    ids = world.units.ids[:count]
    world.units.tint[ids] = world.random.random((len(ids), 3))


def sparks(world: iso.World) -> None:
    style = iso.Particles(rate=100_000, radius=100, size=0.5)
    world.add(iso.Effect(HORDE.center(0), style=style))


def nothing(world: iso.World) -> None:
    pass


CASES: dict[str, tuple[Callable[[iso.World], None], Callable[[iso.World], None]]] = {
    "No looks": (nothing, nothing),
    "A tint for each": (tint, nothing),
    "And 1,000 new tints in each frame": (tint, partial(tint, count=1000)),
    "100,000 particles": (sparks, nothing),
}


def frames(rounds: int) -> list[float]:
    """The cases take turns, so that the machine's noise falls on all alike."""
    renderers = {name: iso.Renderer(SIZE) for name in CASES}
    worlds, times = {name: marching_world(HORDE) for name in CASES}, {name: [] for name in CASES}
    for name, (prepare, _) in CASES.items():
        prepare(worlds[name])

    def frame(name: str, number: int) -> None:
        CASES[name][1](world := worlds[name])
        world.advance(TICK)
        renderers[name].draw(world, iso.Camera(HORDE.center(number), HORDE.zoom))
        renderers[name].ctx.finish()

    for number in range(rounds):
        for name in CASES:
            times[name].append(milliseconds(partial(frame, name, number), 1, 0))
    return [statistics.median(each[3:]) for each in times.values()]


def run() -> None:
    columns = []
    for setting, rounds in (no_drawing(), 100), (nullcontext(), 12):
        with setting:
            times = np.array(alone(frames, rounds))
        columns += [times.tolist(), (times / times[0]).tolist()]
    header("100,000 units", "The CPU, ms", "Times as long", "Whole frame, ms", "Times as long")
    for cells in zip(CASES, *columns, strict=True):
        row(*cells)
