import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from isolume.sim.movement import group_system

SOLDIER, GHOST = iso.UnitKind(), iso.UnitKind(radius=0)
CART = iso.UnitKind(speed=6, thrust=8, weight=2, turn_rate=90)
each_kind = pytest.mark.parametrize(
    "kind", [SOLDIER, GHOST, CART], ids=["soldier", "ghost", "cart"]
)


def track(world, unit, seconds=90):
    places = [world.units.position[unit]]
    while world.units.moving(unit).any():
        world.tick()
        places.append(world.units.position[unit])
        assert len(places) < seconds * 60, "it never arrived"
    return np.array(places)


def test_a_unit_speeds_up_and_brakes_to_rest_on_its_last_waypoint():
    world = iso.World(64, 64)
    unit = world.units.spawn(iso.UnitKind(speed=6, thrust=8, weight=2), (2, 2))
    world.units.follow(unit, [(x, 2) for x in (10, 29, 29.5, 30)])
    places = track(world, unit)
    speeds = np.r_[0, np.diff(places[:, 0]) * 60, 0]
    assert places[-1].tolist() == [30, 2]
    assert speeds.min() == 0
    assert speeds.max() == pytest.approx(6)
    assert abs(np.diff(speeds)).max() * 60 < 2 * 4 and np.diff(speeds).max() * 60 < 4.01
    assert world.time == pytest.approx(28 / 6 + 6 / 4, abs=0.05)


@given(
    st.floats(-4, 4),
    st.floats(-4, 4),
    st.sampled_from([None, 0.5, 20]),
    st.sampled_from([20, 90, 720]),
)
def test_no_waypoint_is_orbited(x, y, acceleration, turn_rate):
    world = iso.World(200, 200)
    kind = iso.UnitKind(speed=8, acceleration=acceleration, turn_rate=turn_rate)
    unit = world.units.spawn(kind, (100, 100))
    world.units.steer(unit, (1, 0))
    world.advance(3)
    goal, headings = world.units.position[unit] + (x, y), [world.units.heading[unit]]
    world.units.follow(unit, goal)
    while world.units.moving(unit) and len(headings) < 6000:
        world.tick()
        headings.append(world.units.heading[unit])
    turns = abs(np.diff(np.unwrap(headings)))
    np.testing.assert_allclose(world.units.position[unit], goal, atol=1e-6)
    assert turns.max() <= np.radians(turn_rate) / 60 + 1e-5
    assert turns.sum() < 2 * np.pi


@each_kind
def test_a_unit_finds_its_way_and_another_when_a_door_shuts(kind):
    world = iso.World(40, 40)
    world.map.wall[:36, 20], world.map.wall[5:7, 20] = 2, 0
    world.add(iso.WallUp((20, 5, 1, 2)))
    unit = world.units.spawn(kind, (5, 6))
    assert world.units.move_to(unit, (35, 6))
    world.advance(1)
    assert world.units.route(unit).tolist() == [[35, 6]]
    world.flags.set((20, 5), 0)
    places = track(world, unit)
    assert world.walkable()[tuple(places.astype(int).T[::-1])].all()
    assert places[-1].tolist() == [35, 6]
    assert world.events["arrived"].units == [unit]


@each_kind
@pytest.mark.parametrize("count", [1, 12])
def test_with_no_way_units_say_so_and_go_as_near_as_they_can(kind, count):
    world = iso.World(40, 40)
    world.map.fluid[:, 20:23] = iso.Fluid.WATER
    ids = world.units.spawn(kind, [(3, 5 + 2 * n) for n in range(count)])
    assert not world.units.move_to(ids, (30, 30)).any()
    world.advance(30)
    assert sorted(world.events["blocked"].units) == sorted(ids)
    assert np.hypot(*(world.units.position[ids] - (19.7, 30)).T).max() < 0.4 + 0.25 * count


@pytest.mark.parametrize("count", [1, 20])
def test_queued_goals_and_patrols_are_taken_in_turn(count):
    world = iso.World(40, 40)
    ids, corners = (
        world.units.spawn(SOLDIER, np.full((count, 2), 5.0)),
        np.array([(30, 5), (30, 30), (5, 30)]),
    )

    def visits(seconds):
        seen = []
        for _ in range(seconds * 4):
            world.advance(0.25)
            near = np.flatnonzero(
                np.hypot(*(corners - world.units.position[ids].mean(axis=0)).T) < 8
            )
            seen += [n for n in near.tolist() if seen[-1:] != [n]]
        return seen

    for corner in corners:
        world.units.move_to(ids, corner, queue=True)
    assert visits(40) == [0, 1, 2]
    assert not world._movement.groups.groups
    world.units.patrol(ids, corners[:2])
    assert visits(50)[:5] == [2, 0, 1, 0, 1]
    world.units.stop(ids)
    assert not world.units.moving(ids).any() and not len(world._movement.planner.queue.steps)


def test_wanderers_stay_near_home_and_out_of_walls():
    world = iso.World(20, 20)
    world.map.wall[:, 11] = 1
    unit, places = world.units.spawn(GHOST, (10, 10)), []
    world.units.wander(unit, radius=3, pause=0.2)
    for _ in range(100):
        world.advance(0.3)
        places.append(world.units.position[unit])
    assert np.hypot(*(np.array(places) - 10).T).max() <= 3
    assert np.max(places, axis=0)[0] < 11 and np.ptp(places, axis=0).min() > 2


@each_kind
def test_a_chaser_closes_to_its_range_round_a_wall_until_its_quarry_is_gone(kind):
    world = iso.World(40, 40)
    world.map.wall[:20, 20] = 1
    hunter, hare = (
        world.units.spawn(kind, (5, 5)),
        world.units.spawn(iso.UnitKind(speed=1), (30, 5)),
    )
    world.units.follow(hare, (30, 15))
    world.units.chase(hunter, hare, reach=5)
    world.advance(20)
    gap = np.hypot(*(world.units.position[hunter] - world.units.position[hare])) - 0.3 - kind.radius
    assert (0 if kind is CART else 4.5) < gap < 5.1
    assert hunter in world.events["arrived"].units
    world.units.remove(hare)
    world.units.spawn(GHOST, (1, 39))
    world.advance(1)
    assert not world.units.moving(hunter)


@pytest.mark.parametrize("kind", [SOLDIER, GHOST])
def test_slow_ground_halves_speed(kind):
    world = iso.World(40, 4)
    unit = world.units.spawn(kind, (1, 2))
    world.units.follow(unit, (39, 2))
    world.advance(1)
    world.map.nav[:, 7:] = iso.Nav.SLOW
    world.advance(3)
    assert world.units.position[unit, 0] == pytest.approx(10, abs=0.06)


def test_a_long_search_is_spread_over_ticks():
    world, random = iso.World(1100, 1100), np.random.default_rng(0)
    world.map.wall[random.random(world.map.shape) < 0.1] = world.map.wall[:1090, 550] = 1
    world.map.wall[:9, 540:549] = world.map.wall[:9, 551:560] = 0
    unit = world.units.spawn(iso.UnitKind(speed=30), (545, 5))
    assert world.units.move_to(unit, (555, 5))
    world.advance(0.2)
    (group,) = world._movement.groups.groups.values()
    assert 0 < (group.flow.times > 0).sum() <= 12 * group_system.FLOW_BUDGET
    assert track(world, unit, 120)[-1].tolist() == [555, 5]


def test_a_shot_from_a_tower_follows_its_quarry_and_a_house_stops_another():
    world = iso.World(40, 40)
    for at in (10, 10), (10, 30):
        world.build("tower", at)
    runner, sheltered = world.units.spawn(SOLDIER, [(18, 8), (15, 30)], team=1)
    world.units.follow(runner, (18, 20))
    world.projectiles.launch((10, 10), at=runner, height=3, speed=6)
    world.projectiles.launch((5, 30), at=sheltered)
    world.advance(2)
    assert world.events["hit"].units.tolist() == [runner]
    np.testing.assert_allclose(world.events["landed"].positions, [(9, 30)], atol=0.26)
    np.testing.assert_allclose(world.units.velocity(runner), (0, 3), atol=1e-4)
    assert world.units.nearest([(10, 10), (10, 30), (0, 0)], 12, team=1).tolist() == [
        runner,
        sheltered,
        -1,
    ]


def test_projectiles_hit_enemies_stop_at_walls_and_arc_over_them():
    world = iso.World(40, 40)
    world.map.wall[20:, 10] = 2
    world.units.spawn(SOLDIER, (8, 5))
    near, _, hidden = world.units.spawn(SOLDIER, [(15, 5), (17, 5), (20, 30)], team=1)
    world.projectiles.launch([(2, 5), (2, 30)], [(30, 5), (20, 30)], owner=[7, 8], speed=3000)
    world.projectiles.launch((2, 30), (20, 30), owner=9, arc=4)
    world.projectiles.launch((2, 10), (-50, 10), owner=10)
    world.advance(2)
    hit, landed = world.events["hit"], world.events["landed"]
    assert (hit.units.tolist(), hit.others.tolist()) == ([near, hidden], [7, 9])
    assert landed.others.tolist() == [8, 10]
    np.testing.assert_allclose(landed.positions, [(10, 30), (0, 10)], atol=0.26)
    assert not len(world.projectiles)
