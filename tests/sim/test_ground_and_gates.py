import heapq
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from isolume.sim.navigation.a_star import LANDMARKS

SOLDIER, GHOST = iso.UnitKind(), iso.UnitKind(radius=0)


def plain_times(free, speed, start, diagonals=True):
    """Dijkstra as in a textbook. A diagonal step needs both ways round it."""
    times, heap = np.full(free.shape, np.inf), [(0.0, start)]
    while heap:
        time, (y, x) = heapq.heappop(heap)
        if times[y, x] <= time:
            continue
        times[y, x] = time
        for j, i in itertools.product((y - 1, y, y + 1), (x - 1, x, x + 1)):
            on_map = 0 <= j < free.shape[0] and 0 <= i < free.shape[1]
            if (
                on_map
                and free[j, i]
                and free[y, i]
                and free[j, x]
                and (diagonals or j == y or i == x)
            ):
                step = math.hypot(j - y, i - x) * (1 / speed[y, x] + 1 / speed[j, i]) / 2
                heapq.heappush(heap, (time + step, (j, i)))
    return times


def time_of_steps(path, speed):
    costs = 1 / speed[tuple(path.astype(int).T[::-1])]
    return np.hypot(*np.diff(path, axis=0).T) @ (costs[1:] + costs[:-1]) / 2


def time_of_lines(path, speed):
    shares = (np.arange(2000)[:, None] + 0.5) / 2000
    return sum(
        math.dist(a, b) * (1 / speed[tuple((a + (b - a) * shares).astype(int).T[::-1])]).mean()
        for a, b in itertools.pairwise(path)
    )


def seconds_to_arrive(world, ids):
    start = world.time
    while world.units.moving(ids).any():
        assert world.time < start + 120, "they never arrived"
        world.tick()
    return world.time - start


@given(st.integers(0, 9999), st.sampled_from([1, 8]), st.sampled_from([None, 4]), st.booleans())
def test_times_and_paths_over_weighted_ground_are_the_least(seed, patch, directions, avoids):
    random, world = np.random.default_rng(seed), iso.World(40, 24)
    world.map.wall[:] = random.random((24, 40)) < random.choice([0.01, 0.2])
    world.find_path((1, 1), (2, 2))
    world.map.speed[:] = np.kron(random.uniform(0.1, 4, (24, 40)), np.ones((patch, patch)))[
        :24, :40
    ]
    world.map.nav[3:9, 5:30] = iso.Nav.SLOW
    kind = iso.UnitKind(
        speed=2, ground_sensitivity=random.choice([1, 0.5, 2]), directions=directions
    )
    speed = (np.array(world.map.speed, float) ** kind.ground_sensitivity).clip(0.1, 4) * 2
    speed[3:9, 5:30] /= 2
    free = world.walkable()
    tiles = random.permutation(np.argwhere(free))
    world.units.spawn(SOLDIER, tiles[:30, ::-1] + 0.5)
    free[tuple(tiles[1:30].T)] = not avoids
    start, options = tiles[0, ::-1] + 0.5, {"kind": kind, "avoid_units": avoids}
    right = plain_times(free, speed, tuple(tiles[0]), directions is None)
    np.testing.assert_allclose(world.travel_time(start, **options), right, rtol=1e-6)
    near = world.travel_time(start, limit=3, **options)
    np.testing.assert_allclose(near, np.where(right <= 3, right, np.inf), rtol=1e-6)
    for y, x in tiles[25:37]:
        path = world.find_path(start, (x + 0.5, y + 0.5), smooth=False, **options)
        assert (path is None) == np.isinf(right[y, x])
        if path is not None:
            assert time_of_steps(path, speed) == pytest.approx(right[y, x])
            smooth = world.find_path(start, (x + 0.5, y + 0.5), **options)
            assert time_of_lines(smooth, speed) < right[y, x] * 1.01


def test_landmarks_change_no_path():
    random, world = np.random.default_rng(3), iso.World(60, 60)
    world.map.wall[:] = random.random((60, 60)) < 0.25
    ends = random.choice(np.argwhere(world.walkable())[:, ::-1], (150, 2)) + 0.5
    first, second = ([world.find_path(*pair, smooth=False) for pair in ends] for _ in range(2))
    (landmarks,) = world._pathfinder._landmarks.values()
    assert landmarks.times.any(axis=0).sum() == LANDMARKS
    assert all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def test_a_move_range_ends_just_at_its_limit():
    world = iso.World(30, 30)
    times = world.travel_time((15.5, 15.5), limit=2, kind=iso.UnitKind(speed=3, directions=4))
    y, x = np.indices((30, 30))
    np.testing.assert_array_equal(np.isfinite(times), abs(x - 15) + abs(y - 15) <= 6)


@pytest.mark.parametrize("kind", [SOLDIER, GHOST])
@pytest.mark.parametrize("count", [1, 12])
def test_units_go_out_of_their_way_for_a_road(kind, count):
    world = iso.World(70, 30)
    world.map.speed[18:21] = 3
    ids = world.units.spawn(kind, [(4.5 + n % 3, 10.5 + n // 3) for n in range(count)])
    world.units.move_to(ids, (64.5, 12.5))
    assert seconds_to_arrive(world, ids) < 14  # straight across takes 20


def test_a_crowd_follows_a_road_whose_tiles_meet_only_at_corners():
    world = iso.World(60, 60)
    world.map.speed[:] = 0.25
    along = np.arange(25)
    world.map.speed[5 + along, 5 + along] = world.map.speed[29 - along, 30 + along] = 2
    ids = world.units.spawn(GHOST, np.full((10, 2), 5.5))
    world.units.move_to(ids, (54.5, 5.5))
    assert seconds_to_arrive(world, ids) < 25  # straight across takes 65


def test_each_kind_answers_to_the_ground_in_its_own_way():
    world = iso.World(40, 8)
    world.map.speed[:] = 0.5
    kinds = [{}, {"ground_sensitivity": 0}, {"ground_sensitivity": 2}, {"flies": True}]
    ids = [world.units.spawn(iso.UnitKind(**each), (1, 1 + 2 * n)) for n, each in enumerate(kinds)]
    world.units.steer(ids, (1, 0))
    world.advance(2)
    np.testing.assert_allclose(world.units.position[ids][:, 0] - 1, [3, 6, 1.5, 6], atol=0.06)


@pytest.mark.parametrize("directions", [4, 8])
def test_a_unit_on_tiles_goes_from_middle_to_middle_and_round_others(directions):
    world, kind = iso.World(20, 20), iso.UnitKind(directions=directions)
    others = world.units.spawn(kind, [(8.5, y + 0.5) for y in range(2, 12)])
    unit, before = world.units.spawn(kind, (3.5, 4.5)), world.units.position[others]
    world.units.move_to(unit, (14.2, 7.9))
    while world.units.moving(unit):
        world.tick()
        x, y = abs(world.units.position[unit] % 1 - 0.5)
        assert min(x, y, abs(x - y) if directions == 8 else 1) < 1e-6
        assert world.units.gap(others, unit).min() > 0.1 and world.time < 20
    assert world.units.position[unit].tolist() == [14.5, 7.5]
    np.testing.assert_array_equal(world.units.position[others], before)


def test_a_group_on_tiles_ends_with_one_on_each():
    world, kind = iso.World(30, 20), iso.UnitKind(directions=8)
    ids = world.units.spawn(kind, [(2.5 + n % 3, 8.5 + n // 3) for n in range(9)])
    world.units.move_to(ids, (22.5, 9.5))
    world.advance(40)
    places = world.units.position[ids]
    assert not world.units.moving(ids).any() and (places % 1 == 0.5).all()
    assert len(np.unique(places, axis=0)) == 9 and abs(places - (22.5, 9.5)).max() <= 2


def walled_town():
    world = iso.World(64, 32)
    world.map.wall[:, 32], world.map.wall[15:18, 32] = 2, 0
    return world, world.add(iso.Gate((32, 15, 1, 3), team=0))


def test_a_gate_is_open_only_to_its_team_and_their_allies():
    world, gate = walled_town()
    world.teams.set(0, 2, "allied")
    world.teams.set(0, 3, "neutral")

    def passes():
        return [world.find_path((5, 16), (50, 16), team=team) is not None for team in range(4)]

    assert passes() == [True, False, True, False]
    assert np.isinf(world.travel_time((5, 16), team=1)[:, 32:]).all()
    assert world.walkable()[16, 32] and not world.walkable(team=1)[16, 32]
    world.replace(gate, iso.Gate((32, 15, 1, 3), team=1))
    assert passes() == [False, True, False, False]
    world.remove(world.add(iso.Gate((30, 10, 5, 10), team=2)))
    assert passes() == [False, True, False, False]
    world.remove(gate)
    assert passes() == [True] * 4


@pytest.mark.parametrize("kind", [SOLDIER, GHOST, iso.UnitKind(flies=True)])
@pytest.mark.parametrize("formation", ["crowd", "box"])
def test_a_gate_sorts_a_mixed_crowd(kind, formation):
    world, teams = walled_town()[0], np.arange(24) % 2
    world.teams.set(0, 1, "neutral")  # enemies at the gate would bar it
    ids = world.units.spawn(kind, [(10 + n % 4, 13 + n // 4) for n in range(24)], teams)
    steered = world.units.spawn(kind, (31, 15.5), team=1)
    world.units.steer(steered, (1, 0))
    world.advance(1)
    assert world.units.position[steered, 0] < 32
    world.units.remove(steered)
    reached = world.units.move_to(ids, (50, 16), formation=formation)
    np.testing.assert_array_equal(reached, teams == 0)
    world.advance(60)
    assert world.units.position[ids[1::2], 0].max() < 32
    assert sorted(world.events["blocked"].units) == ids[1::2].tolist()
    assert sorted(world.events["arrived"].units) == ids[::2].tolist()


@pytest.mark.parametrize(
    ("count", "formation"), [(1, "crowd"), (4, "crowd"), (20, "crowd"), (20, "box")]
)
@pytest.mark.parametrize("opening", ["alliance", "defection", "breach"])
def test_a_way_that_opens_is_taken(count, formation, opening):
    world = walled_town()[0]
    ids = world.units.spawn(SOLDIER, [(5 + n % 4, 14 + n // 4) for n in range(count)], team=1)
    assert not world.units.move_to(ids, (50, 16), formation=formation).any()
    world.advance(3)
    if opening == "alliance":
        world.teams.set(0, 1, "allied")
    elif opening == "defection":
        world.units.team[ids] = 0
    else:
        world.map.wall[3:6, 32] = 0
    world.advance(45)
    assert sorted(world.events["arrived"].units) == ids.tolist()
    assert abs(world.units.position[ids] - (50, 16)).max() < 3


def test_a_short_cut_that_opens_is_taken():
    world = iso.World(64, 100)
    world.map.wall[:98, 32] = 2
    unit = world.units.spawn(SOLDIER, (10, 5))
    world.units.move_to(unit, (50, 5))
    world.advance(1)
    world.map.wall[5, 32] = 0
    assert seconds_to_arrive(world, unit) < 15


def test_gates_and_ground_are_saved(tmp_path):
    world = walled_town()[0]
    world.map.speed[16] = 2
    iso.save(world, tmp_path / "town.world")
    loaded = iso.load(tmp_path / "town.world")
    for team in 0, 1:
        right = world.travel_time((5, 5), team=team)
        np.testing.assert_array_equal(loaded.travel_time((5, 5), team=team), right)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda world: world.map.speed.fill(0), "speed"),
        (lambda world: world.map.speed.fill(4.5), "speed"),
        (lambda world: world.map.speed.fill(np.nan), "speed|finite|NaN"),
        (lambda world: iso.Gate((1, 1, 0, 1)), "area"),
        (lambda world: iso.Gate((1, 1, 1, 1), team=16), "team"),
        (lambda world: world.add(iso.Gate((99, 1, 1, 1))), "off the"),
        (lambda world: world.travel_time((1, 1), limit=-1), "limit"),
        (lambda world: world.travel_time((1, 1), limit=np.nan), "limit"),
        (lambda world: world.travel_time((1, 1), kind=iso.UnitKind(speed_in="pixels")), "pixels"),
        (lambda world: world.find_path((1, 1), (2, 2), team=-1), "team"),
        (lambda world: world.walkable(team=99), "team"),
        (lambda world: iso.UnitKind(directions=6), "directions"),
        (lambda world: iso.UnitKind(ground_sensitivity=-1), "ground_sensitivity"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(iso.Error, match=cause):
        call(iso.World(8, 8))


@pytest.mark.parametrize("wall", [(25, 19), (24, 20)])
@pytest.mark.parametrize("radius", [0, 0.3, 0.5])
def test_a_unit_on_tiles_comes_to_the_very_tile_beside_a_wall_or_a_unit(wall, radius):
    world, kind = iso.World(40, 40), iso.UnitKind(directions=4, radius=radius)
    world.map.wall[wall] = 1
    unit, _, _ = world.units.spawn(kind, [(10.5, 10.5), (21.5, 25.5), (20.5, 26.5)])
    world.units.move_to(unit, (20, 25))
    world.advance(15)
    assert world.units.position[unit].tolist() == [20.5, 25.5]
    assert world.events["arrived"].units == [unit]


@pytest.mark.parametrize("directions", [4, 8])
@pytest.mark.parametrize("formation", ["crowd", "box", "line", "wedge"])
def test_units_on_tiles_swap_places_and_go_as_a_group(directions, formation):
    world, kind = iso.World(60, 60), iso.UnitKind(directions=directions)
    ids = world.units.spawn(kind, [(10.5 + n % 4 * 2, 10.5 + n // 4) for n in range(12)])
    world.units.move_to(ids[[0, 3]], world.units.position[ids[[3, 0]]])
    world.advance(10)
    assert len(world.events["arrived"].units) == 2
    world.units.move_to(ids, (40, 40), formation=formation)
    world.advance(60)
    assert (
        len(world.events["arrived"].units)
        == len(np.unique(world.units.position[ids], axis=0))
        == 12
    )


def test_a_rank_stops_a_unit_on_tiles_on_a_tile_of_its_own():
    world, kind = iso.World(20, 3), iso.UnitKind(directions=8)
    world.units.spawn(kind, [(10.5, y + 0.5) for y in range(3)], team=1)
    unit = world.units.spawn(kind, (2.5, 1.5))
    world.units.move_to(unit, (18, 1))
    world.advance(15)
    assert world.events["blocked"].units.tolist() == [unit]
    assert world.units.position[unit].tolist() == [9.5, 1.5]


@pytest.mark.parametrize("directions", [4, 8])
def test_a_unit_on_tiles_stops_beside_a_goal_that_is_taken(directions):
    world = iso.World(20, 20)
    unit, _ = world.units.spawn(iso.UnitKind(directions=directions), [(2.5, 4.5), (10.5, 10.5)])
    world.units.move_to(unit, (10, 10))
    world.advance(15)
    assert world.events["blocked"].units.tolist() == [unit]
    assert abs(world.units.position[unit] - 10.5).max() == 1
