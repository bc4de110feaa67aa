import numpy as np
import pytest

import isolume as iso
from isolume.formats.world.document import build, describe


@pytest.mark.parametrize("goal", [(60, 10), (14, 60), (2, 12)])
def test_a_homing_shot_keeps_its_speed_whichever_way_its_quarry_runs(goal):
    world = iso.World(64, 64)
    runner = world.units.spawn(iso.UnitKind(speed=5), (24, 10), team=1)
    world.units.move_to(runner, goal)
    world.projectiles.launch((10, 10), at=runner, speed=3)
    for _ in range(60):
        world.tick()
        assert np.hypot(*world.projectiles._table["motion"][0]) * 60 == pytest.approx(3)


def test_a_faster_shot_catches_up_at_the_right_time_even_after_loading():
    world = iso.World(64, 64)
    runner = world.units.spawn(iso.UnitKind(speed=5), (14, 10), team=1)
    world.units.move_to(runner, (60, 10))
    world.projectiles.launch((10, 10), at=runner, speed=6, arc=1)
    world.advance(3.5)
    loaded = build(describe(world), world.rules)
    for each in world, loaded:
        assert "hit" not in each.events
        each.advance(0.2)
        assert each.events["hit"].units == [runner]
    assert iso.fingerprint(loaded) == iso.fingerprint(world)


def test_a_shot_that_is_outrun_lands_ten_seconds_late():
    world = iso.World(64, 64)
    runner = world.units.spawn(iso.UnitKind(speed=30), (16, 10), team=1)
    world.units.follow(runner, [(60, 10), (60, 60), (4, 60), (4, 4), (60, 4)], loop=True)
    world.projectiles.launch((16, 16), at=runner, speed=3)
    world.advance(11.9)
    assert len(world.projectiles) == 1
    world.advance(0.2)
    assert len(world.events["landed"].units) == 1 and not len(world.projectiles)


@pytest.mark.parametrize("arc", [0, 2])
@pytest.mark.parametrize("slope", [0.4, -0.4])
def test_a_homing_shot_follows_its_quarry_up_and_down_a_slope(slope, arc):
    world = iso.World(64, 16)
    world.map.height[:] = np.clip((np.arange(64) - 22) * slope, -4, 4) * (np.arange(64) > 22) + 4
    unit = world.units.spawn(iso.UnitKind(speed=4), (22, 10), team=1)
    world.units.move_to(unit, (40, 10))
    world.projectiles.launch((10, 10), at=unit, speed=12, arc=arc, height=3)
    world.advance(3)
    assert world.events["hit"].units == [unit]


@pytest.mark.parametrize("speed", [1, 12, 15 * 2**0.5, 10_000])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("made_of", ["wall", "cliff", "scenery"])
def test_no_shot_passes_a_diagonal_barrier_or_hits_through_it(made_of, mirrored, speed):
    world, random = iso.World(12, 12), np.random.default_rng(0)
    y, x = np.indices((12, 12))
    side = x - y if mirrored else x + y - 11
    if made_of == "scenery":
        places = np.argwhere(side == 0)[:, ::-1] + 0.5
        world.map.scenery.add("barrel", places, footprint=(1, 1), occludes=True)
    else:
        (world.map.wall if made_of == "wall" else world.map.height)[side == 0] = 3
    near, far = (np.argwhere(mask)[:, ::-1] + 0.5 for mask in (side < 0, side > 0))
    corners = np.argwhere(side == 1)[:, ::-1] + (0.05, 0.95 if mirrored else 0.05)
    world.units.spawn(iso.UnitKind(radius=0), corners, team=1)
    starts = random.choice(near, 600)
    starts[300:] += random.uniform(-0.5, 0.5, (300, 2))
    world.projectiles.launch(starts, random.choice(far, 600), speed=speed)
    world.advance(17 / speed + 0.1)
    x, y = world.events["landed"].positions.astype(int).T
    assert len(x) == 600 and (side[y, x] <= 0).all()


def test_a_shot_passes_beside_a_corner_and_over_a_low_diagonal_wall():
    world = iso.World(12, 12)
    world.map.wall[5, 6] = world.map.wall[6, 5] = 0.3
    world.map.wall[2, 3] = 3
    world.projectiles.launch([(4, 4), (1, 1.05)], [(8, 8), (4, 4.05)])
    world.advance(1)
    np.testing.assert_allclose(world.events["landed"].positions, [(4, 4.05), (8, 8)])


@pytest.mark.parametrize("size", [12, 2000])
def test_each_shot_finds_its_unit_however_far_apart_the_shots_are(size):
    world, random = iso.World(size, 64), np.random.default_rng(size)
    places = np.c_[random.uniform(3, size - 3, 20), np.arange(20) * 3 + 2.5]
    ids = world.units.spawn(iso.UnitKind(), places, 1)
    starts = places + np.c_[random.choice([-2.5, 2.5], 20), np.zeros(20)]
    world.projectiles.launch(starts, 2 * places - starts, sprite="arrow")
    world.advance(1)
    assert sorted(world.events["hit"].units) == ids.tolist()
