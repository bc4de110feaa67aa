import heapq
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso


def length(path):
    return np.hypot(*np.diff(path, axis=0).T).sum()


def dijkstra(world, start):
    """The plain rule: a diagonal step needs both ways round it."""
    free, height = world.walkable(), np.array(world.map.height)
    cost = np.where(np.array(world.map.nav) & iso.Nav.SLOW, 2, 1)

    def step(a, b):
        on_map = 0 <= b[0] < free.shape[0] and 0 <= b[1] < free.shape[1]
        return on_map and free[b] and abs(height[a] - height[b]) <= 0.5

    best, heap = {}, [(0, start)]
    while heap:
        far, (y, x) = heapq.heappop(heap)
        if best.setdefault((y, x), far) < far or (y, x, 0) in best:
            continue
        best[y, x, 0] = True
        for j, i in itertools.product((y - 1, y, y + 1), (x - 1, x, x + 1)):
            if all(step((y, x), via) and step(via, (j, i)) for via in ((y, i), (j, x))):
                heapq.heappush(
                    heap, (far + math.hypot(j - y, i - x) * (cost[y, x] + cost[j, i]) / 2, (j, i))
                )
    return best, cost


@given(st.integers(0, 9999), st.sampled_from([0, 0.03, 0.3]), st.booleans(), st.booleans())
def test_paths_are_optimal_and_stay_so_after_edits(seed, walls, slow, cliffs):
    random, world = np.random.default_rng(seed), iso.World(70, 19)
    world.find_path((1, 1), (2, 2))
    world.map.wall[:] = random.random((19, 70)) < walls
    world.map.nav[4:13, 20:41] = iso.Nav.SLOW * slow
    world.map.height[:] = (
        (random.random((19, 70)) < 0.1) * cliffs * random.choice([0.4, 0.8], (19, 70))
    )
    world.find_path((1, 1), (2, 2))
    world.map.wall[random.integers(19, size=6), [15, 16, 31, 32, 63, 64]] = 1
    tiles = np.argwhere(world.walkable())
    start = tuple(random.choice(tiles).tolist())
    best, cost = dijkstra(world, start)
    for goal in random.choice(tiles, 15):
        ends = np.add(start[::-1], 0.5), goal[::-1] + 0.5
        path, smooth = world.find_path(*ends, smooth=False), world.find_path(*ends)
        if tuple(goal) not in best:
            assert path is smooth is None
            continue
        costs = cost[tuple(path.astype(int).T[::-1])]
        total = np.hypot(*np.diff(path, axis=0).T) @ (costs[1:] + costs[:-1]) / 2
        assert total == pytest.approx(best[tuple(goal)])
        np.testing.assert_array_equal([path[[0, -1]], smooth[[0, -1]]], [ends, ends])
        assert length(smooth) <= total + 1e-5
        points = np.concatenate([np.linspace(a, b, 200) for a, b in itertools.pairwise(smooth)])
        for nudge in (0, 0), (0.2, 0.2), (-0.2, 0.2), (0.2, -0.2), (-0.2, -0.2):
            assert world.walkable()[tuple((points + nudge).astype(int).T[::-1])].all()


def test_a_smoothed_path_goes_at_any_angle_and_hugs_corners():
    world = iso.World(64, 64)
    assert world.find_path((1, 2), (60, 33)).tolist() == [[1, 2], [60, 33]]
    world.map.wall[10:50, 30] = 2
    taut = math.hypot(25, 20) + 1 + math.hypot(20, 20)
    assert taut < length(world.find_path((5, 30), (51, 30))) < taut + 1.5


@pytest.mark.parametrize(
    ("kind", "crosses_at"),
    [
        ({}, 20),
        ({"swims": True}, 12),
        ({"flies": True}, 6),
        ({"radius": 0.9}, 30),
        ({"radius": 1.1}, None),
    ],
)
def test_each_kind_takes_the_nearest_way_that_bears_it(kind, crosses_at):
    world = iso.World(20, 40)
    world.map.wall[:, 10] = 2
    world.map.wall[[6, 12, 20, 29, 30], 10] = 0
    world.map.height[6, 10], world.map.fluid[12, 10] = -3, iso.Fluid.WATER
    path = world.find_path((3, 3), (17, 3), smooth=False, kind=iso.UnitKind(**kind))
    assert (None if path is None else int(path[:, 1].max())) == crosses_at


def test_an_unreachable_goal_is_known_without_a_search():
    world = iso.World(200, 200)
    world.map.wall[100:105, 100:105], world.map.wall[101:104, 101:104] = 2, 0
    assert world.find_path((1, 1), (102, 102)) is world.find_path((1, 1), (100, 100)) is None
    assert world._pathfinder._scratch.searches[0] == 0
    with pytest.raises(iso.Error, match="off the"):
        world.find_path((1, 1), (201, 1))
