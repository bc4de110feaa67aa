"""Path queries beside pyastar2d and python-tcod.

It makes maps of its own. To time Moving AI's maps instead, and to check every scenario's length,
set MOVINGAI to a folder of their .map and .map.scen files.
"""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyastar2d
import tcod

import isolume as iso
from benchmarks.timing import header, milliseconds, row

TIMED_QUERIES = 150
Case = tuple[str, np.ndarray, np.ndarray]
"""A name, the free tiles, and rows of (x, y, goal x, goal y, optimal length or NaN)."""


def moving_ai(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("*.map")):
        free = np.isin([list(line) for line in path.read_text().splitlines()[4:]], [".", "G"])
        yield path.stem, free, np.loadtxt(f"{path}.scen", skiprows=1, usecols=range(4, 9))


def own_maps() -> Iterator[Case]:
    random, (y, x) = np.random.default_rng(1), np.indices((512, 512))
    doors = np.kron(random.random((128, 128)) < 0.3, np.ones((4, 4), bool))
    lakes = np.kron(random.random((32, 32)) < 0.25, np.ones((16, 16), bool))
    maps = {
        "rooms": (x % 16 > 0) & (y % 16 > 0) | doors,
        "lakes": ~lakes,
        "woods": random.random(x.shape) > 0.1,
    }
    for name, free in maps.items():
        world, tiles = make_world(free), np.argwhere(free)[:, ::-1]
        ends = random.choice(tiles, (2 * TIMED_QUERIES, 2))
        ends = [pair for pair in ends if world.find_path(*pair + 0.5) is not None]
        yield name, free, np.c_[np.reshape(ends, (-1, 4)), np.full(len(ends), np.nan)]


def make_world(free: np.ndarray) -> iso.World:
    world = iso.World(*free.shape[::-1])
    world.map.wall[~free] = 1
    return world


def mean_time(query: Callable[..., object], ends: list[list[int]]) -> float:
    return milliseconds(lambda: [query(*each) for each in ends], 3, 1) / len(ends)


def compare(name: str, free: np.ndarray, scenarios: np.ndarray) -> None:
    world, (x, y) = make_world(free), scenarios[0, :2].astype(int).tolist()
    start = time.perf_counter()
    world.find_path((x, y), (x, y))
    prepare = (time.perf_counter() - start) * 1000
    pathfinder, movement_class = world._pathfinder, iso.UnitKind().movement_class
    parts = (
        *pathfinder.grids.grid(movement_class),
        *pathfinder.grids.labels(movement_class)[1:],
        pathfinder.scratch.visits,
    )
    memory = sum(part.nbytes for part in parts)

    def ours(x: int, y: int, to_x: int, to_y: int) -> np.ndarray:
        return world.find_path((x + 0.5, y + 0.5), (to_x + 0.5, to_y + 0.5), smooth=False)

    def change_a_tile() -> None:
        world.map.wall[y, x] = 1 - world.map.wall[y, x]
        ours(x, y, x, y)

    known = scenarios[~np.isnan(scenarios[:, 4])]
    for *ends, best in known:
        length = np.hypot(*np.diff(ours(*ends), axis=0).T).sum()
        assert abs(length - best) < 0.01, f"{name} {ends}: {length}, not {best}"
    timed = scenarios[:: max(len(scenarios) // TIMED_QUERIES, 1), :4].astype(int).tolist()
    weights, peer = (
        np.where(free, 1, np.inf).astype("f4"),
        tcod.path.AStar(free.astype("i1"), 2**0.5),
    )
    own = mean_time(ours, timed)
    astar = mean_time(lambda x, y, i, j: pyastar2d.astar_path(weights, (y, x), (j, i), True), timed)
    libtcod = mean_time(lambda x, y, i, j: peer.get_path(y, x, j, i), timed)
    change = milliseconds(change_a_tile, 20, 2)
    row(
        name,
        len(known),
        own,
        astar,
        astar / own,
        libtcod,
        libtcod / own,
        prepare,
        memory / 1e6,
        change,
    )


def run() -> None:
    make_world(np.ones((8, 8), bool)).find_path((1, 1), (2, 2))  # loads the kernels
    header(
        *("Map", "Optimal lengths checked", "Isolume, ms", "pyastar2d, ms", "Times faster"),
        *("tcod, ms", "Times faster", "Preparing, ms", "Memory, MB", "One changed tile, ms"),
    )
    for case in moving_ai(Path(folder)) if (folder := os.environ.get("MOVINGAI")) else own_maps():
        compare(*case)
