"""Crowds that cross over and under a bridge, and the memory that upper floors take."""

import resource
from pathlib import Path

import numpy as np

import isolume as iso
from benchmarks.timing import alone, header, milliseconds, row

SIDE, COUNT = 400, 10_000
RAMP = np.arange(0.5, 2.5, 0.5)


def block(left: float, top: float) -> np.ndarray:
    return np.indices((100, 100)).reshape(2, -1).T * 0.9 + (left, top)


def crossing(radius: float, bridged: bool) -> float:
    """The tick of one crowd that goes east and one that goes south, a hundred tiles wide."""
    world, kind = iso.World(SIDE, SIDE), iso.UnitKind(radius=radius)
    if bridged:
        upper, deck = world.map.add_floor(), np.s_[150:250, 136:264]
        upper.ground[deck], upper.height[deck] = 0, np.r_[RAMP, [2.5] * 120, RAMP[::-1]]
    # On flat ground the second crowd is beside the first, or the two would jam each other.
    over, under = block(155, 155), block(155 if bridged else 30, 155)
    world.units.move_to(world.units.spawn(kind, over, floor=int(bridged)), (350, 200))
    world.units.move_to(world.units.spawn(kind, under), (under[:, 0].mean(), 350))
    world.advance(4)
    return milliseconds(lambda: world.advance(0.2), 15) / 12


def megabytes(side: int, floors: int) -> float:
    """What a process holds on Linux, with a unit that walks and sees on each floor."""
    world = iso.World(side, side)
    for number in range(floors):
        floor = world.map.add_floor() if number else world.map
        floor.ground[100:132, 100:132], floor.height[100:132, 100:132] = 0, 2 * number
        world.units.move_to(
            world.units.spawn(iso.UnitKind(), (105, 105), floor=number), (125, 125), floor=number
        )
    world.watch(0)
    world.advance(1)
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def run() -> None:
    header(
        f"{COUNT:,} over and {COUNT:,} under", "Flat ground, ms", "A bridge, ms", "Times as long"
    )
    for name, radius in ("With bodies", 0.3), ("With no bodies", 0):
        flat, bridged = crossing(radius, False), crossing(radius, True)
        row(name, flat, bridged, bridged / flat)
    print()
    header("Map", "One floor, MB", "With 7 more, of 32×32 tiles each, MB")
    for side in 512, 4096:
        row(f"{side}²", alone(megabytes, side, 1), alone(megabytes, side, 8))
