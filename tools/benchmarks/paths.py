"""Path queries and travel times beside pyastar2d, python-tcod and scipy.

It makes maps of its own. To time Moving AI's maps instead, and to check every scenario's length,
set MOVINGAI to a folder of their .map and .map.scen files.
"""

import itertools
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyastar2d
import scipy.sparse
import tcod
from scipy.sparse.csgraph import dijkstra

import isolume as iso
from benchmarks.timing import header, milliseconds, row

TIMED_QUERIES = 150
Case = tuple[str, np.ndarray, np.ndarray]
"""A name, the free tiles, and rows of (x, y, goal x, goal y, optimal length or NaN)."""


def moving_ai(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("*.map")):
        free = np.isin([list(line) for line in path.read_text().splitlines()[4:]], [".", "G"])
        yield path.stem, free, np.loadtxt(f"{path}.scen", skiprows=1, usecols=range(4, 9))


def with_queries(name: str, free: np.ndarray) -> Case:
    random = np.random.default_rng(1)
    world, tiles = make_world(free), np.argwhere(free)[:, ::-1]
    pairs = (random.choice(tiles, 2) + 0.5 for _ in itertools.count())
    joined = (pair for pair in pairs if world.find_path(*pair) is not None)
    ends = np.reshape(list(itertools.islice(joined, TIMED_QUERIES)), (-1, 4)).astype(int)
    return name, free, np.c_[ends, np.full(len(ends), np.nan)]


def own_maps() -> Iterator[Case]:
    random, (y, x) = np.random.default_rng(1), np.indices((512, 512))
    doors = np.kron(random.random((128, 128)) < 0.3, np.ones((4, 4), bool))
    lakes = np.kron(random.random((32, 32)) < 0.25, np.ones((16, 16), bool))
    yield with_queries("rooms", (x % 16 > 0) & (y % 16 > 0) | doors)
    yield with_queries("lakes", ~lakes)
    yield with_queries("random, 10% blocked", random.random(x.shape) > 0.1)


def weighted_maps() -> Iterator[tuple[str, np.ndarray]]:
    random, (y, x) = np.random.default_rng(2), np.indices((512, 512))
    mud = np.kron(random.random((32, 32)) < 0.25, np.ones((16, 16), bool))
    yield "roads and mud", np.where((x % 64 < 2) | (y % 64 < 2), 2, np.where(mud, 0.5, 1))
    yield "every tile its own speed", random.uniform(0.5, 2, x.shape)


def make_world(free: np.ndarray) -> iso.World:
    world = iso.World(*free.shape[::-1])
    world.map.wall[~free] = 1
    return world


def mean_time(query: Callable[..., object], ends: list[list[int]]) -> float:
    return milliseconds(lambda: [query(*each) for each in ends], 3, 1) / len(ends)


def compare(
    name: str, free: np.ndarray, scenarios: np.ndarray, speed: np.ndarray | int = 1
) -> None:
    world, (x, y) = make_world(free), scenarios[0, :2].astype(int).tolist()
    world.map.speed[:] = speed
    start = time.perf_counter()
    world.find_path((x, y), (x, y))
    prepare = (time.perf_counter() - start) * 1000

    def ours(x: int, y: int, to_x: int, to_y: int) -> np.ndarray:
        return world.find_path((x + 0.5, y + 0.5), (to_x + 0.5, to_y + 0.5), smooth=False)

    def change_a_tile() -> None:
        world.map.wall[y, x] = 1 - world.map.wall[y, x]
        ours(x, y, x, y)

    def after_an_edit(*ends: int) -> None:
        world.map.wall[0, 0] = world.map.wall[0, 0]
        ours(*ends)

    known = scenarios[~np.isnan(scenarios[:, 4])]
    for *ends, best in known:
        length = np.hypot(*np.diff(ours(*ends), axis=0).T).sum()
        assert abs(length - best) < 0.01, f"{name} {ends}: {length}, not {best}"
    timed = scenarios[:: max(len(scenarios) // TIMED_QUERIES, 1), :4].astype(int).tolist()
    costs = (np.max(speed) / speed * free).astype("f4")  # the peers need costs of 1 or more
    weights, peer = np.where(free, costs, np.inf).astype("f4"), tcod.path.AStar(costs, 2**0.5)
    own, edited = mean_time(ours, timed), mean_time(after_an_edit, timed)
    astar = mean_time(lambda x, y, i, j: pyastar2d.astar_path(weights, (y, x), (j, i), True), timed)
    libtcod = mean_time(lambda x, y, i, j: peer.get_path(y, x, j, i), timed)
    change = milliseconds(change_a_tile, 20, 2)
    row(name, len(known), own, astar, astar / own, libtcod, libtcod / own, edited, prepare, change)


def compare_travel_times(name: str, speed: np.ndarray) -> None:
    world, side = iso.World(*speed.shape), len(speed)
    world.map.speed[:], middle = speed, side // 2
    costs, nodes = np.round(100 / speed).astype("i4"), np.arange(speed.size).reshape(speed.shape)
    near, far, whole = slice(-1), slice(1, None), slice(None)
    steps = [((whole, near), (whole, far), 1), ((near, whole), (far, whole), 1)]
    steps += [((near, near), (far, far), 2**0.5), ((near, far), (far, near), 2**0.5)]
    ones, others, times = map(
        np.concatenate,
        zip(
            *(
                (
                    nodes[a].ravel(),
                    nodes[b].ravel(),
                    (1 / speed[a] + 1 / speed[b]).ravel() * length / 6,
                )
                for a, b, length in steps
            ),
            strict=True,
        ),
    )
    graph = scipy.sparse.csr_array(
        (np.r_[times, times], (np.r_[ones, others], np.r_[others, ones]))
    )

    def libtcod(reach: int) -> None:
        window = costs[
            max(middle - reach, 0) : middle + reach + 1, max(middle - reach, 0) : middle + reach + 1
        ]
        found = tcod.path.maxarray(window.shape, np.int32)
        found[min(reach, middle), min(reach, middle)] = 0
        tcod.path.dijkstra2d(found, window, 70, 99, out=found)

    for limit in np.inf, 8:
        ours = partial(world.travel_time, (middle + 0.5, middle + 0.5), limit)
        theirs = partial(dijkstra, graph, indices=nodes[middle, middle], limit=limit)
        np.testing.assert_allclose(
            ours().ravel().clip(0, 7.9 if limit == 8 else None),
            theirs().clip(0, 7.9 if limit == 8 else None),
            1e-5,
        )
        own, graphs = milliseconds(ours, 9), milliseconds(theirs, 5)
        tiles = milliseconds(partial(libtcod, int(min(limit * 3 * speed.max(), side))), 5)
        row(
            name + (", within 8 s" if limit == 8 else ""),
            own,
            tiles,
            tiles / own,
            graphs,
            graphs / own,
        )


def run() -> None:
    make_world(np.ones((8, 8), bool)).find_path((1, 1), (2, 2), smooth=False)  # loads the kernels
    header(
        *("Map", "Optimal lengths checked", "Isolume, ms", "pyastar2d, ms", "Times faster"),
        *("tcod, ms", "Times faster", "With an edit before each, ms"),
        *("Preparing, ms", "One changed tile, ms"),
    )
    for case in moving_ai(Path(folder)) if (folder := os.environ.get("MOVINGAI")) else own_maps():
        compare(*case)
    cluttered = np.random.default_rng(1).random((512, 512)) > 0.4
    compare(*with_queries("random, 40% blocked", cluttered))
    for name, speed in weighted_maps():
        compare(*with_queries(name, np.ones_like(cluttered)), speed)
    print()
    header(
        "`travel_time` on 512²",
        "Isolume, ms",
        "tcod, ms",
        "Times faster",
        "scipy, ms",
        "Times faster",
    )
    for name, speed in weighted_maps():
        compare_travel_times(name, speed)
