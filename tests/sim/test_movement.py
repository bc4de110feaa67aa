import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso

WALKER = iso.UnitKind(speed=3, radius=0)


def along(route, distance):
    lengths = np.r_[0, np.hypot(*np.diff(route, axis=0).T).cumsum()]
    return [np.interp(distance, lengths, axis) for axis in np.transpose(route)]


@pytest.mark.parametrize("fps", [7, 30, 60, 144, 1000])
@pytest.mark.parametrize("side", [64, 4096])
def test_distance_is_right_at_any_frame_rate(fps, side):
    world = iso.World(side, side)
    route = side - np.random.default_rng(0).uniform(0, 8, (12, 2))
    unit = world.units.spawn(WALKER, route[0])
    world.units.follow(unit, route[1:])
    for _ in range(8 * fps):
        world.advance(1 / fps)
    assert world.time == 8
    np.testing.assert_allclose(world.units.position[unit], along(route, 24), atol=1e-5, rtol=0)


@given(st.integers(0, 999), st.floats(0.1, 500), st.sampled_from([0.001, 0.05, 3]))
def test_distance_left_over_carries_through_any_number_of_waypoints(seed, speed, stride):
    routes = (
        50 + np.random.default_rng(seed).uniform(-stride, stride, (3, 60, 2)).cumsum(axis=1) / 2
    )
    world = iso.World(100, 100)
    ids = world.units.spawn(iso.UnitKind(speed=speed, radius=0), routes[:, 0])
    world.units.follow(ids, routes)
    world.advance(0.5)
    expected = [along(route, speed / 2) for route in routes]
    np.testing.assert_allclose(world.units.position[ids], expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("projection", [iso.Projection.TWO_TO_ONE, iso.Projection.THREE_FOUR_FIVE])
def test_speed_in_pixels_is_the_same_in_every_direction_on_screen(projection):
    world = iso.World(64, 64, projection=projection)
    ids = world.units.spawn(iso.UnitKind(speed=100, speed_in="pixels", radius=0), [(32, 32)] * 3)
    world.units.follow(ids, [[(64, 0)], [(64, 64)], [(0, 32)]])
    world.advance(2)
    moved = (world.units.position[ids] - 32) @ projection._matrix()[:2, :2]
    np.testing.assert_allclose(np.hypot(*moved.T), 200, rtol=1e-6)


@pytest.fixture
def walker():
    world = iso.World(32, 32)
    return world, world.units, world.units.spawn(WALKER, (1, 1))


def test_a_unit_ends_exactly_on_its_last_waypoint(walker):
    world, units, unit = walker
    units.follow(unit, [(2, 1), (2, 3.3)])
    assert units.moving(unit)
    world.advance(2)
    assert units.position[unit].tolist() == [2, 3.3]
    assert units.heading[unit] == pytest.approx(np.pi / 2)
    assert not units.moving(unit)


def test_queued_waypoints_come_after_the_present_ones(walker):
    world, units, unit = walker
    units.follow(unit, (4, 1))
    world.advance(0.5)
    units.follow(unit, (4, 20), queue=True)
    world.advance(1.5)
    np.testing.assert_allclose(units.position[unit], (4, 4), atol=1e-5)


def test_a_loop_repeats_and_one_of_no_length_ends(walker):
    world, units, unit = walker
    units.follow(unit, [(3, 1), (1, 1)], loop=True)
    world.advance(3)
    np.testing.assert_allclose(units.position[unit], (2, 1), atol=1e-5)
    units.follow(unit, [(2, 1)] * 3, loop=True)
    world.advance(0.1)
    assert not units.moving(unit)


def test_changes_in_mid_stride_take_effect_at_once(walker):
    world, units, unit = walker
    units.follow(unit, (30, 1))
    world.advance(1)
    units.speed[unit] *= 2
    world.advance(1)
    np.testing.assert_allclose(units.position[unit], (10, 1), atol=1e-5)
    units.position[unit] = 30, 20
    world.advance(1)
    units.stop(unit)
    world.advance(1)
    np.testing.assert_allclose(units.position[unit], (30, 14), atol=1e-5)


def test_routes_outlive_many_orders_to_others(walker):
    world, units, unit = walker
    other = units.spawn(WALKER, (9, 9))
    units.follow(other, np.ones((700, 2)))
    units.follow(unit, [(4, 1), (4, 4), (7, 4)])
    for _ in range(150):
        units.follow(other, np.full((700, 2), 20))
        world.tick()
    np.testing.assert_allclose(units.position[unit], (5.5, 4), atol=1e-5)
    assert len(units._movement.planner.routes.points) < 5000


def test_a_steered_unit_slides_along_a_wall():
    world = iso.World(32, 32)
    world.map.wall[:, 5] = 1
    hero = world.units.spawn(iso.UnitKind(speed=4, radius=0.3), (4, 4))
    world.units.steer(hero, (0.6, 0.8))
    world.advance(2)
    np.testing.assert_allclose(world.units.position[hero], (4.7, 4 + 0.8 * 8))


@given(st.integers(0, 999), st.floats(1, 3000), st.sampled_from([0, 0.1, 0.3, 0.49]))
def test_no_speed_steers_a_unit_into_a_wall(seed, speed, radius):
    random, world = np.random.default_rng(seed), iso.World(12, 12)
    world.map.wall[:] = (random.random((12, 12)) < 0.3) | np.eye(12, dtype=bool)
    starts = np.argwhere(np.tril(world.walkable()))[:, ::-1] + 0.5
    ids = world.units.spawn(iso.UnitKind(speed=speed, radius=radius), starts)
    for _ in range(30):
        world.units.steer(ids, random.normal(size=starts.shape))
        world.advance(0.05)
        x, y = world.units.position[ids].astype(int).T
        assert world.walkable()[y, x].all()
        assert (y > x).all(), "nobody squeezes between two walls that touch at a corner"


def test_the_clock_runs_only_when_given_a_day_length():
    world = iso.World(1, 1)
    world.advance(1)
    assert world.hour == 12
    world.day_length = 2
    world.advance(1.5)
    assert world.hour == pytest.approx(6)


def test_a_world_runs_without_opengl():
    code = (
        "import sys, isolume as iso; w = iso.World(8, 8); w.units.spawn(iso.UnitKind(), (1, 1));"
        "w.advance(1); iso.load; assert not {'moderngl', 'glfw'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
