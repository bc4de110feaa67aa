import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso

SOLDIER = iso.UnitKind()


def block(count, left, top, depth):
    places = np.stack(np.divmod(np.arange(count), depth), axis=1) * 0.8 + (left, top)
    return places + np.random.default_rng(0).uniform(-0.05, 0.05, places.shape)


def closest(places):
    gaps = np.hypot(*(places[:, None] - places).T)
    return np.sort(gaps, axis=1)[:, 1]


def play_until_still(world, seconds):
    walkable, before = world.walkable(), None
    while not np.array_equal(before, places := world.units.position[:]):
        assert world.time < seconds, "they never stood still"
        assert walkable[tuple(places.astype(int).T[::-1])].all()
        world.advance(0.5)
        before = places
    assert not world.units.moving(world.units.ids).any()
    return places


def test_a_thousand_units_cross_a_bridge_two_tiles_wide():
    world = iso.World(100, 60)
    world.map.fluid[:, 47:53] = iso.Fluid.WATER
    world.map.scenery.add("bridge", (50, 30))
    world.units.move_to(world.units.spawn(SOLDIER, block(1000, 20, 14, 40)), (75, 30))
    places = play_until_still(world, 170)
    assert np.hypot(*(places - (75, 30)).T).max() < 13
    assert closest(places).min() > 0.5


def test_two_groups_pass_each_other_in_a_corridor():
    world = iso.World(100, 60)
    world.map.wall[:, 35:65], world.map.wall[28:32, 35:65] = 1, 0
    east, west = (
        world.units.spawn(SOLDIER, block(200, left, 24, 15), left // 50) for left in (15, 74)
    )
    world.units.move_to(east, (85, 30))
    world.units.move_to(west, (15, 30))
    play_until_still(world, 170)
    assert world.units.position[east, 0].min() > 78 and world.units.position[west, 0].max() < 22


def test_units_spawned_on_one_point_spread_out_and_come_to_rest():
    world = iso.World(60, 60)
    world.map.wall[:, 33] = 1
    world.units.spawn(SOLDIER, np.full((500, 2), 30.0))
    places = play_until_still(world, 40)
    assert closest(places).min() > 0.45 and places[:, 0].max() < 33


def test_idle_units_give_way_but_towers_and_ghosts_are_not_moved():
    world = iso.World(60, 30)
    idle = world.units.spawn(SOLDIER, block(400, 20, 7, 20))
    fixed = [
        world.units.spawn(kind, (40, 15))
        for kind in (iso.UnitKind(speed=0, radius=1.4), iso.UnitKind(radius=0))
    ]
    before, walker = (
        world.units.position[idle],
        world.units.spawn(iso.UnitKind(radius=0.9), (5, 15)),
    )
    world.units.move_to(walker, (55, 15))
    play_until_still(world, 30)
    assert world.units.position[walker].tolist() == [55, 15]
    np.testing.assert_allclose(world.units.position[fixed], [(40, 15)] * 2, atol=1e-3)
    assert 20 < (world.units.position[idle] != before).any(axis=1).sum() < 300


@pytest.mark.parametrize(("formation", "size"), [("box", (7, 7)), ("line", (2, 21))])
def test_a_group_stands_in_its_formation(formation, size):
    world = iso.World(60, 40)
    world.units.move_to(
        world.units.spawn(SOLDIER, block(64, 5, 17.2, 8)), (40, 20), formation=formation
    )
    places = play_until_still(world, 30)
    np.testing.assert_allclose(np.ptp(places, axis=0) / 0.72, size, atol=1.2)
    np.testing.assert_allclose(places.mean(axis=0), (40, 20), atol=0.5)


def test_a_group_finds_another_way_when_its_door_shuts():
    world = iso.World(60, 60)
    world.map.wall[:55, 30], world.map.wall[9:12, 30] = 1, 0
    world.units.move_to(world.units.spawn(SOLDIER, block(60, 15, 6, 10)), (50, 10))
    world.advance(5)
    world.map.wall[9:12, 30] = 1
    world.tick()
    assert play_until_still(world, 70)[:, 0].min() > 45


@given(st.integers(0, 999), st.sampled_from([3, 40, 3000]), st.sampled_from([0.1, 0.3, 0.5]))
def test_nobody_is_pushed_into_a_wall_a_pit_or_water(seed, speed, radius):
    random, world = np.random.default_rng(seed), iso.World(12, 12)
    world.map.wall[:] = random.random((12, 12)) < 0.1
    world.map.height[random.random((12, 12)) < 0.1] = -3
    world.map.fluid[random.random((12, 12)) < 0.1] = iso.Fluid.WATER
    walkable, units = world.walkable(), world.units
    ids = units.spawn(
        iso.UnitKind(speed=speed, radius=radius),
        random.choice(np.argwhere(walkable)[:, ::-1], 400) + 0.5,
    )
    units.move_to(ids[:200], (6, 6))
    units.follow(ids[200:300], random.uniform(0, 12, (3, 2)), loop=True)
    units.steer(ids[300:350], (1, 0.3))
    for _ in range(40):
        world.tick()
        assert walkable[tuple(units.position[:].astype(int).T[::-1])].all()


def test_a_crowd_that_is_held_up_takes_a_second_bridge():
    world = iso.World(70, 40)
    world.map.fluid[:, 32:38] = iso.Fluid.WATER
    world.map.scenery.add("bridge", [(35, 15), (35, 27)])
    ids, by_the_far_one = world.units.spawn(SOLDIER, block(400, 12, 7, 20)), set()
    world.units.move_to(ids, (58, 15))
    for _ in range(40):
        world.advance(1)
        by_the_far_one |= set(world.units.in_box((32, 26), (38, 28)).tolist())
    assert 80 < len(by_the_far_one) < 250


def test_the_number_of_threads_changes_nothing(monkeypatch):
    monkeypatch.setattr("isolume.core.kernels.WORTH_A_THREAD", 80)
    states = set()
    for cores in 1, 5:
        monkeypatch.setattr("isolume.core.kernels.CORES", cores)
        world = iso.World(40, 40)
        world.units.move_to(world.units.spawn(SOLDIER, block(400, 2, 2, 20)), (25, 25))
        world.advance(6)
        states.add(iso.fingerprint(world))
    assert len(states) == 1


def test_units_that_coast_on_a_field_go_the_same_way_as_if_steered_in_every_tick():
    def march(coasts):
        world = iso.World(60, 40)
        world.map.wall[:30, 30], world.map.speed[32:, :20] = 1, 2
        ids = world.units.spawn(iso.UnitKind(radius=0), np.indices((6, 6)).reshape(2, -1).T + 3.3)
        world.units.move_to(ids, (55, 5))
        table, trail, coasted = world.units._table, [], 0
        for tick in range(500):
            if tick == 100:  # under some, and in the way of the others
                world.map.wall[4:14, 10] = 1
            world.tick()
            coasted += np.count_nonzero(table["coast"])
            table["coast"][:] *= coasts
            trail.append(world.units.position[ids])
        return np.array(trail), coasted / len(ids) / 500

    (coasting, share), (steered, _) = march(True), march(False)
    assert share > 0.6
    np.testing.assert_allclose(coasting, steered, atol=1e-3)


@pytest.mark.parametrize("phase", [0, 1])
@pytest.mark.parametrize("change", ["stop", "wall", "stun", "turn back"])
def test_a_steady_walker_heeds_a_change_in_the_very_next_tick(phase, change):
    world = iso.World(32, 16)
    unit = world.units.spawn(iso.UnitKind(), (2.5, 8.5))
    world.units.move_to(unit, (30, 8.5))
    for _ in range(42 + phase):
        world.tick()
    x = world.units.position[unit][0]
    assert x == pytest.approx(2.5 + 3 * (42 + phase) / 60) and x > 4.5
    if change == "stop":
        world.units.stop(unit)
    elif change == "wall":
        world.map.wall[:, 5] = 1
        world.advance(0.2)
    elif change == "stun":
        world.units.stun[unit] = 1
    else:
        world.units.move_to(unit, (1, 8.5))
    world.tick()
    assert world.units.position[unit][0] <= (4.7 + 1e-6 if change == "wall" else x)


def test_a_crowd_does_not_shiver_as_it_files_through_a_gap():
    world, places = iso.World(64, 48), []
    world.map.wall[:23, 30] = world.map.wall[26:, 30] = 1
    ids = world.units.spawn(iso.UnitKind(), np.indices((10, 10)).reshape(2, -1).T * 0.9 + (16, 19))
    world.units.move_to(ids, (50, 24))
    for _ in range(600):
        world.tick()
        places.append(world.units.position[ids])
    assert np.linalg.norm(np.diff(places, 2, axis=0), axis=2).mean() < 0.004
