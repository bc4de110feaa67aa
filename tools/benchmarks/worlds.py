"""Opening and saving a world file with a large map and many things."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import isolume as iso
from benchmarks.timing import alone, header, milliseconds, row

SIDE = 1024
COUNTS = 100_000, 1_000_000
MIXES = {"scenery": 0.0, "units": 1.0, "half each, with orders": 0.5}
"""The share of the things that are units."""
SQUAD = 2000
FEATURES = 100_000


def build(count: int, share: float) -> iso.World:
    world, random = iso.World(SIDE, SIDE), np.random.default_rng(1)
    map, units, shape = world.map, world.units, (SIDE, SIDE)
    textures = [world.art.texture(name) for name in ("grass", "meadow", "dirt", "sand")]
    map.ground[:], map.rotation[:] = random.choice(textures, shape), random.integers(0, 4, shape)
    map.height[:] = np.add.outer(*np.sin(np.arange(SIDE) / [[31], [47]])) + 2
    places = random.uniform(1, SIDE - 1, (count, 2))
    people, things = np.split(places, [round(count * share)])
    for name, part in zip(("tuft", "flowers", "reeds"), np.array_split(things, 3), strict=True):
        map.scenery.add(name, part, turns=random.integers(0, 4, len(part)))
    ids = units.spawn(iso.UnitKind(radius=0), people, team=random.integers(0, 4, len(people)))
    if 0 < share < 1:
        routes = np.clip(people[:, None] + random.uniform(-20, 20, (len(ids), 3, 2)), 1, SIDE - 1)
        units.follow(ids, routes, loop=True)
        units.move_to(ids[:SQUAD], (SIDE / 2, SIDE / 2))
        world.advance(0.1)
    return world


def build_features(count: int) -> iso.World:
    world = iso.World(SIDE, SIDE)
    places = np.random.default_rng(1).uniform(1, SIDE - 3, (count // 4, 2)).tolist()
    for number, at in enumerate(places):
        world.add(iso.Lamp(at))
        world.add(iso.Effect(at))
        world.add(iso.Trigger((*at, 2, 2)))
        world.add(iso.Marker(at, name=f"chest {number}", data={"gold": number}))
    return world


def _once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def _save(path: Path, make: Callable[[int], iso.World], count: int) -> tuple[float, ...]:
    world = make(count)
    iso.save(iso.World(8, 8), path.with_name("small.world"))  # imports the writer
    first = _once(lambda: iso.save(world, path))
    world.map.wall[5, 5] = 1
    again = _once(lambda: iso.save(world, path))
    return first, again, path.stat().st_size / 1e6


def _open(path: Path) -> tuple[float, float]:
    """The first time includes starting numba and reading the built-in art."""
    load = iso.load
    return _once(lambda: load(path)), milliseconds(lambda: load(path), 3, 0)


def run() -> None:
    times = "First open in a process, ms", "Open, ms", "Save, ms", "Save one change, ms"
    header(f"{SIDE}² map", "Things", *times, "MB")
    cases: list[tuple[str, Callable[[int], iso.World], int]] = [
        (name, partial(build, share=share), count)
        for name, share in MIXES.items()
        for count in COUNTS
    ]
    for name, make, count in *cases, ("features", build_features, FEATURES):
        with tempfile.TemporaryDirectory() as folder:
            saving = alone(_save, path := Path(folder) / "large.world", make, count)
            row(name, count, *alone(_open, path), *saving)
