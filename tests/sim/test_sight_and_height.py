import numpy as np
import pytest

import isolume as iso
from storeys import bridge_world, deepest_dip, lay, random_storeys, standing_places, tops

SCOUT = iso.UnitKind(radius=0, sight=14)


def hills(seed):
    random, world = np.random.default_rng(seed), iso.World(36, 33)
    y, x = np.indices(world.map.shape)
    world.map.height[:] = sum(
        np.sin(x * a + y * b + c) for a, b, c in random.normal(0, 0.3, (4, 3))
    )
    world.map.height[:] += 4
    world.map.occluder[:] = random.random(x.shape) < 0.02
    return world


def any_map(seed):
    return (random_storeys if seed % 2 else hills)(seed)


def eyes_at(world, places, eye=1):
    return np.c_[places[:, :2], tops(world)[tuple(places.astype(int).T[::-1])] + eye]


def shoot(world, start, target, **options):
    world.projectiles.launch(start, at=target, **options)
    world.advance(3)
    return target in world.events["hit"].units


@pytest.mark.parametrize("seed", range(6))
def test_sight_equals_a_plain_ray_march(seed):
    world, random = any_map(seed), np.random.default_rng(seed)
    starts, ends = (
        eyes_at(world, random.choice(standing_places(world), 120))
        + random.uniform(-0.45, 0.45, (120, 3))
        for _ in range(2)
    )
    ends[:60, :2] = np.clip(starts[:60, :2] + random.uniform(-5, 5, (60, 2)), 0.1, 32.9)
    ends[:60, 2] = (
        np.nanmax(tops(world)[:, ends[:60, 1].astype(int), ends[:60, 0].astype(int)], 0) + 1
    )
    clear = world.line_of_sight(starts, ends)
    sure, possible = np.array(
        [deepest_dip(world, *ray) for ray in zip(starts, ends, strict=True)]
    ).T
    assert not clear[sure > 0.01].any() and 10 < clear.sum() < 110
    assert (~clear[possible < -0.01]).sum() <= 1  # the march may step over a corner
    assert np.array_equal(clear, world.line_of_sight(ends, starts))


@pytest.mark.parametrize("seed", range(8))
def test_a_field_of_view_holds_just_the_tiles_in_line_of_sight(seed):
    world, random = any_map(seed), np.random.default_rng(seed)
    tiles = np.argwhere(~np.isnan(tops(world)))[:, ::-1] + (0.5, 0.5, 0)
    ids = world.units.spawn(SCOUT, np.ones((11, 2)))
    world.units.sight[ids], world.units.eye_height[ids] = (
        random.choice([0, 5.5, 9], 11),
        random.choice([0.25, 1, 3], 11),
    )
    for _ in range(3):
        places = random.choice(standing_places(world), 11)
        world.units.position[ids[:7]], world.units.floor[ids[:7]] = places[:7, :2], places[:7, 2]
        world.visible()
        world.map.height[random.integers(30), 10:14] += 0.25
        world.map.occluder[random.integers(30), 20] = True
        tiles = np.argwhere(~np.isnan(tops(world)))[:, ::-1] + (0.5, 0.5, 0)
        right = np.zeros(tops(world).shape, int)
        for unit in ids:
            place = np.r_[np.floor(world.units.position[unit]) + 0.5, world.units.floor[unit]]
            near = tiles[np.hypot(*(tiles - place).T[:2]) <= world.units.sight[unit]]
            eye = np.nan_to_num(eyes_at(world, place[None], world.units.eye_height[unit]))
            right[tuple(near.astype(int).T[::-1])] += world._visibility.line_of_sight(
                eye[0], eyes_at(world, near)
            )
        assert np.array_equal(np.sign(world._visibility.counts(0)), np.sign(right))


def test_a_ridge_hides_and_a_tower_sees_over_a_wall():
    world = iso.World(32, 32)
    world.map.height[:, 4], world.map.wall[:, 12], world.map.occluder[:, 12] = 1.2, 2, True
    lay(world, 1, np.s_[15:18, 9:11], 4)
    scout = world.units.spawn(SCOUT, (10.5, 16.5))
    assert world.visible()[16].nonzero()[0].tolist() == list(range(4, 13))
    world.units.floor[scout] = 1
    assert (
        world.visible()[16, 18]
        and not world.sees(0, (10.5, 16.5))
        and world.sees(0, (9.5, 16.5), floor=1)
    )


def test_a_hill_that_is_raised_after_the_first_shot_stops_the_next():
    world = iso.World(48, 8)
    assert not world.projectiles.trace((2, 4), (44, 4), height=0.5).blocked.any()
    world.map.height[:, 24] = 3
    assert world.projectiles.trace((2, 4), (44, 4), height=0.5).blocked.all()


def test_a_tall_kind_sees_over_what_a_short_one_does_not():
    world = iso.World(32, 32)
    world.map.occluder[:, 12] = True
    world.units.spawn(SCOUT, (9, 5))
    world.units.spawn(iso.UnitKind(eye_height=2.5), (9, 5), team=1)
    assert (world.sees(0, (16, 5)), world.sees(1, (16, 5))) == (False, True)


def test_a_deck_stops_sight_and_shots_between_floors():
    world = bridge_world()
    over, under, beside = world.units.spawn(
        SCOUT, [(20.5, 14.5), (20.5, 16.5), (20.5, 8.5)], [0, 1, 1], floor=[1, 0, 0]
    )
    assert world.sees(0, world.units.position[[under, beside]]).tolist() == [False, True]
    start = world.units.position[over]
    assert [shoot(world, start, each, floor=1) for each in (under, beside)] == [False, True]
    assert not shoot(world, (20.5, 10), over, team=0) and shoot(world, (20.5, 5), over, team=1)


@pytest.mark.parametrize("seed", range(6))
def test_a_flat_shot_hits_what_is_in_sight_and_as_its_trace_says(seed):
    world, random = any_map(seed), np.random.default_rng(seed)
    for floor in world.map.floors:
        floor.wall[~floor.occluder] = 0
    places = standing_places(world)
    places = places[
        ~np.array([each.occluder for each in world.map.floors])[tuple(places.astype(int).T[::-1])]
    ]
    target = world.units.spawn(SCOUT, places[0, :2], team=1, floor=int(places[0, 2]))
    agree = []
    for start, end in random.choice(places, (40, 2)):
        world.teleport(target, end[:2], floor=int(end[2]))
        seen = world.line_of_sight(*eyes_at(world, np.array([start, end])))
        for arc in 2, 0:
            options = {"at": target, "floor": int(start[2]), "arc": arc, "speed": 120}
            trace = world.projectiles.trace(start[:2], **options)
            world.projectiles.launch(start[:2], **options)
            world.advance(0.5)
            hit = world.events["hit"].units.tolist()
            assert hit == trace.units[trace.units >= 0].tolist()
            assert hit or np.array_equal(world.events["landed"].positions, trace.points[:, :2])
        assert hit or not seen
        agree.append(bool(hit) == seen)
    assert np.mean(agree) >= 0.9  # a body is wider and lower than its eyes


def test_an_occluder_with_no_wall_stops_shots_up_to_its_least_height():
    world = iso.World(32, 32)
    world.map.occluder[:, 12] = True
    traces = (world.projectiles.trace((8, 5), (16, 5), arc=arc) for arc in (0, 0.8, 1.2))
    assert [each.blocked[0] for each in traces] == [True, True, False]
    assert world.projectiles.trace((8, 5), (16, 5)).points[0] == pytest.approx(
        (12, 5, 0.6), abs=1e-4
    )


@pytest.mark.parametrize("how", ["wall", "scenery", "friend", "enemy"])
def test_what_does_not_occlude_is_seen_through_and_stops_arcing_shots(how):
    world, house = (
        iso.World(32, 32),
        iso.Sprite.load(np.full((8, 8, 4), 255, "u1"), footprint=(2, 2), height=4),
    )
    if how == "wall":
        world.map.wall[4:6, 11:13] = 4
    elif how == "scenery":
        world.build(house, (12, 5), occludes=False)
    else:
        world.units.spawn(
            iso.UnitKind(sprite=house, building=True), (12, 5), team=int(how == "enemy")
        )
    low, high = (world.projectiles.trace((6, 5), (18, 5), arc=arc) for arc in (3, 4))
    assert world.line_of_sight((6, 5), (18, 5))
    assert low.points[0, 0] < 12 and high.points[0, 0] == 18
    assert (low.units[0] >= 0, low.blocked[0]) == (how == "enemy", how != "enemy")
    assert how in ("wall", "enemy") or world.projectiles.trace((12, 5), (18, 5)).points[0, 0] == 18


@pytest.mark.parametrize("mode", ["rooms", "fog"])
def test_a_roof_shows_from_the_street_and_tells_nothing_of_the_room_under_it(mode):
    world = iso.World(24, 24)
    world.map.wall[8:15, 8:15] = 2
    world.map.wall[9:14, 9:14] = 0
    world.map.occluder[:] = world.map.wall > 0
    lay(world, 1, np.s_[8:15, 8:15], 2)
    world.map.floors[1].nav[8:15, 8:15] = iso.Nav.IMPASSABLE
    world.units.spawn(SCOUT, (4, 11))
    world.sight_mode = mode
    ground, roof = world._memory.levels(0, (0, 0, 24, 24), 2)
    assert roof[8:15, 8:15].min() == 255 and not ground[9:14, 9:14].any()
