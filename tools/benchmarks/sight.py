"""Sight of 1,000 moving viewers beside python-tcod, and the cost of opening a door."""

import numpy as np
import tcod

import isolume as iso
from benchmarks.timing import header, milliseconds, row

SIDE, VIEWERS, RADIUS = 512, 1000, 12


def tcod_sight(clear: np.ndarray, places: np.ndarray) -> np.ndarray:
    seen = np.zeros(clear.shape, bool)
    for x, y in places.astype(int).tolist():
        left, top = max(x - RADIUS, 0), max(y - RADIUS, 0)
        window = np.s_[top : y + RADIUS + 1, left : x + RADIUS + 1]
        middle, rule = (y - top, x - left), tcod.constants.FOV_SYMMETRIC_SHADOWCAST
        seen[window] |= tcod.map.compute_fov(clear[window], middle, RADIUS, True, rule)
    return seen


def compare(name: str, opaque: np.ndarray, height: np.ndarray | int = 0) -> None:
    random, world, clear = np.random.default_rng(2), iso.World(SIDE, SIDE), ~opaque
    world.map.occluder[:], world.map.height[:] = opaque, height
    spots = random.choice(np.argwhere(clear)[:, ::-1], (2, VIEWERS)) + 0.5
    ids = world.units.spawn(iso.UnitKind(radius=0, sight=RADIUS), spots[0])

    def jump() -> None:
        spots[:] = spots[::-1]
        world.units.position[ids] = spots[0]
        world.visible()

    def walk() -> None:
        world.tick()
        world.visible()

    ours, theirs = milliseconds(jump, 30), milliseconds(lambda: tcod_sight(clear, spots[0]))
    world.units.follow(ids, spots[1, :, None])
    row(name, ours, theirs, theirs / ours, milliseconds(walk, 60))


def door(side: int) -> float:
    world = iso.World(side, side)
    y, x = np.indices(world.map.shape, sparse=True)
    world.map.wall[:] = world.map.occluder[:] = (x % 24 == 0) & (y % 24 > 2) | (y % 24 == 0)
    world.add(iso.WallDown((30, 24, 2, 1)))
    unit, world.eyes = world.units.spawn(iso.UnitKind(), (30, 20)), 0

    def toggle() -> None:
        world.flags.toggle((30, 24), 0)
        world.units.move_to(unit, (30, 30))
        world.tick()
        world._memory.levels_key(0)

    return milliseconds(toggle)


def run() -> None:
    random, (y, x) = np.random.default_rng(1), np.indices((SIDE, SIDE))
    header(
        "Map", "All on new tiles, ms", "tcod, ms", "Times faster", "All walking, with the tick, ms"
    )
    compare("2% occluders", random.random(x.shape) < 0.02)
    compare("10% occluders", random.random(x.shape) < 0.1)
    compare("rooms", ((x % 16 == 0) | (y % 16 == 0)) & (random.random(x.shape) < 0.9))
    hills = 4 + 2 * np.sin(x / 7) + 2 * np.sin(y / 9 + x / 23)
    compare("hills, with 2% occluders", random.random(x.shape) < 0.02, hills)
    print()
    header("Map", "A door, with the tick, rooms, sight and paths, ms")
    for side in 256, 4096:
        row(f"{side}²", door(side))
