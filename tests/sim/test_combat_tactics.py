"""How units of many kinds close in, choose and give up, from many starts."""

from dataclasses import replace

import numpy as np
import pytest

import isolume as iso
from armies import armed, block, lost
from storeys import lay

SWORD, BOW = iso.Weapon(), iso.Weapon(reach=6, projectile="arrow")
SOLDIER, ARCHER = iso.UnitKind(weapon=SWORD), iso.UnitKind(weapon=BOW)
DUMMY = iso.UnitKind(health=1e6, pushable=False)
HOUSE = iso.UnitKind(sprite="house", building=True, health=1e6)
WALL = iso.UnitKind(wall=2, health=1e6)
LANES, LANE = 12, 24


def in_lanes(x, y=LANE / 2):
    """One place in each lane. Units in two lanes are too far apart to meet."""
    return np.c_[np.broadcast_to(x, LANES), np.arange(LANES) * LANE + y]


@pytest.fixture
def world():
    return iso.World(48, 32, tick_rate=30)


@pytest.fixture
def lanes():
    return iso.World(48, LANES * LANE, tick_rate=30)


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        (replace(SOLDIER, speed=40, radius=0), replace(DUMMY, radius=0)),
        (replace(SOLDIER, speed=900, speed_in="pixels", radius=0), replace(DUMMY, radius=0)),
        (replace(armed(BOW, least_range=5.5), speed=40), DUMMY),
        (replace(SOLDIER, directions=8), DUMMY),
        (replace(armed(SWORD, reach=0), directions=4), WALL),
    ],
    ids=["fast", "in pixels", "fast, backing away", "on tiles", "at a corner"],
)
def test_a_unit_comes_to_rest_in_range(lanes, kind, target):
    random, units = np.random.default_rng(1), lanes.units
    foes = units.spawn(target, in_lanes(20) + random.random((LANES, 2)), 1)
    units.attack(units.spawn(kind, in_lanes(14) + random.uniform(-4, 4, (LANES, 2))), foes)
    lanes.advance(7)
    assert lost(lanes, foes).min() >= 30


def test_a_vehicle_brakes_before_it_comes_into_range(lanes):
    foes = lanes.units.spawn(DUMMY, in_lanes(30), 1)
    ids = lanes.units.spawn(replace(ARCHER, acceleration=2), in_lanes(np.linspace(12, 23, LANES)))
    lanes.units.attack(ids, foes)
    lanes.advance(7)
    assert lanes.units.gap(ids, foes) == pytest.approx(5.7, abs=0.3)


def test_a_faster_unit_strikes_one_that_flees_but_a_slower_one_is_dodged(lanes):
    units = lanes.units
    foes = units.spawn(iso.UnitKind(health=1e6), in_lanes(2.8), 1)
    chasers = units.spawn(replace(SOLDIER, speed=7), in_lanes(2))
    units.speed[foes], units.speed[chasers[-1]] = np.linspace(1, 6, LANES), 1
    units.move_to(foes, in_lanes(47))
    units.attack(chasers, foes)
    lanes.advance(6)
    assert lost(lanes, foes[:-1]).min() >= 30 and not lost(lanes, foes[-1])


def test_a_guard_is_not_lured_away_by_a_target_that_it_can_keep_up_with():
    units = (lanes := iso.World(48, LANES * LANE, tick_rate=20)).units
    guards = units.spawn(replace(SOLDIER, sight=4), in_lanes(2))
    foes = units.spawn(iso.UnitKind(health=1e6), in_lanes(5), 1)
    units.speed[foes] = np.linspace(0.25, 0.8, LANES)
    units.move_to(foes, in_lanes(47))
    lanes.advance(16)
    assert lost(lanes, foes).all() and units.position[guards] == pytest.approx(in_lanes(2))


@pytest.mark.parametrize("changes", [{}, {"radius": 0.9}, {"directions": 8}])
@pytest.mark.parametrize("ordered", [False, True])
def test_nobody_presses_against_a_shore_for_a_flier_just_out_of_reach(lanes, changes, ordered):
    units, lanes.map.fluid[:, 20:] = lanes.units, iso.Fluid.WATER
    fliers = units.spawn(replace(DUMMY, flies=True), in_lanes(np.linspace(20.1, 21.2, LANES)), 1)
    ids = units.spawn(replace(SOLDIER, sight=8, **changes), in_lanes(16, 8))
    units.attack(ids, fliers) if ordered else units.attack_move(ids, in_lanes(16, 22))
    lanes.advance(12)
    is_done = np.isin(ids, lanes.events["blocked" if ordered else "arrived"].units)
    assert is_done.any() and not is_done.all() and (is_done == (lost(lanes, fliers) == 0)).all()


def test_a_catapult_finds_a_line_of_fire_that_is_not_too_near(lanes):
    random, units = np.random.default_rng(1), lanes.units
    lanes.map.wall[:, 16] = 4  # with a door in it, and a pillar between that and the target
    lanes.map.wall[LANE // 2 :: LANE, 16], lanes.map.wall[LANE // 2 :: LANE, 18] = 0, 4
    foes = units.spawn(DUMMY, in_lanes(19.5, 12.3) + random.uniform(0, 0.4, (LANES, 2)), 1)
    units.attack(units.spawn(armed(BOW, least_range=3.5), in_lanes(12, 12.5)), foes)
    lanes.advance(8)
    assert lost(lanes, foes).all()


@pytest.mark.parametrize("ordered", [False, True])
def test_a_unit_goes_on_when_a_tree_hides_its_target_on_the_way(lanes, ordered):
    random, units = np.random.default_rng(2), lanes.units
    trees = random.random(lanes.map.shape) < 0.15
    trees[:, :13] = trees[:, 19:] = False
    lanes.map.wall[trees], lanes.map.occluder[trees] = 2, True
    foes = units.spawn(DUMMY, in_lanes(20) + random.random((LANES, 2)), 1)
    ids = units.spawn(SOLDIER, in_lanes(12) + random.random((LANES, 2)))
    lanes.watch(0)
    lanes.tick()
    is_seen = lanes.sees(0, units.position[foes])
    if ordered:
        units.attack(ids, foes)
    lanes.advance(5)
    assert is_seen.sum() >= 4 and lost(lanes, foes[is_seen]).all()


def pursuit(order, kind):
    """A soldier makes for a far foe that only a scout sees."""
    units = (world := iso.World(64, 16)).units
    soldier, scout = units.spawn(SOLDIER, (3, 8)), units.spawn(DUMMY, (50, 12))
    foe = units.spawn(kind, (50, 8), 1)
    world.watch(0)
    world.tick()
    getattr(units, order)(soldier, foe)
    return world, soldier, scout, foe


@pytest.mark.parametrize("order", ["attack", "chase"])
@pytest.mark.parametrize("kind", [DUMMY, HOUSE], ids=["unit", "building"])
@pytest.mark.parametrize("wait", [1, 4, 40])
def test_a_pursuer_goes_on_as_before_when_its_target_ends_out_of_sight(order, kind, wait):
    def walk(end):
        world, soldier, scout, foe = pursuit(order, kind)
        units = world.units
        world.advance(0.5)
        units.remove(scout)
        world.advance(wait / 60)
        end(units, foe)
        world.advance(4)
        on_the_way = units.position[soldier].round(5).tolist()
        world.advance(30)
        return on_the_way, bool(units.alive(foe) or not units.moving(soldier))

    untouched = walk(lambda units, foe: None)
    assert untouched[0][0] > 10
    assert walk(lambda units, foe: units.damage(foe, 1e9)) == untouched
    assert walk(lambda units, foe: units.remove(foe)) == untouched


@pytest.mark.parametrize("order", ["attack", "chase"])
@pytest.mark.parametrize("kind", [DUMMY, HOUSE], ids=["unit", "building"])
def test_a_pursuer_stops_when_its_target_ends_in_sight_of_a_friend(order, kind):
    for end in lambda units, foe: units.damage(foe, 1e9), lambda units, foe: units.remove(foe):
        world, soldier, _, foe = pursuit(order, kind)
        world.advance(1)
        end(world.units, foe)
        world.advance(1)
        assert not world.units.moving(soldier)


def test_a_unit_that_is_told_to_hold_in_every_tick_still_strikes():
    units = (world := iso.World(16, 16)).units
    archer, foe = units.spawn(ARCHER, (4, 8)), units.spawn(DUMMY, (8, 8), 1)
    for _ in range(180):
        units.hold(archer)
        world.tick()
    assert lost(world, foe) == 30


def test_the_way_to_a_hidden_target_does_not_tell_what_became_of_it():
    def walk(change):
        units = (world := iso.World(32, 32)).units
        world.map.wall[4:14, 10], world.map.occluder[4:14, 10] = 2, True
        soldier, scout = units.spawn(SOLDIER, (6, 9)), units.spawn(DUMMY, (15, 9))
        world.watch(0)
        foe = units.spawn(DUMMY, (13, 9), 1)
        world.tick()
        units.attack(soldier, foe)
        world.advance(0.1)
        units.remove(scout)
        world.advance(0.7)
        change(world, foe)
        return [world.advance(0.25) or units.position[soldier].tolist() for _ in range(20)]

    places = walk(lambda world, foe: world.units.remove(foe))
    assert places == walk(lambda world, foe: world.teleport(foe, (31, 31)))
    assert places[-1] == [13, 9]


def test_a_guard_does_not_pace_before_an_enemy_that_only_a_friend_sees(lanes):
    units = lanes.units
    guards = units.spawn(replace(ARCHER, sight=6), in_lanes(5))
    xs = np.linspace(11.7, 13, LANES)
    units.spawn(DUMMY, in_lanes(xs), 1)
    units.spawn(DUMMY, in_lanes(xs + 2))
    lanes.watch(0)
    for _ in range(10):
        lanes.advance(0.2)
        assert not units.moving(guards).any()


def test_a_unit_goes_on_soon_after_its_kill_however_long_its_cooldown(world):
    archer = world.units.spawn(armed(BOW, cooldown=60), (5, 5))
    world.units.spawn(iso.UnitKind(health=5), (11, 5), 1)
    world.units.attack_move(archer, (12, 5))
    world.advance(4.5)
    assert len(world.units) == 1 and world.events["arrived"].units == [archer]


def test_a_shot_that_was_begun_is_not_turned_on_a_far_target(world):
    archer = world.units.spawn(ARCHER, (5, 5))
    near, far = world.units.spawn(DUMMY, [(9, 5), (45, 20)], 1)
    world.units.attack(archer, near)
    world.advance(0.1)
    world.units.attack(archer, far)
    world.advance(0.5)
    assert not len(world.projectiles)


@pytest.mark.parametrize("splash", [0, 2])
@pytest.mark.parametrize("target", [DUMMY, HOUSE], ids=["unit", "house"])
def test_shots_hurt_the_friend_that_they_were_ordered_at_and_no_other(world, splash, target):
    friend, between = world.units.spawn(target, (10, 5)), world.units.spawn(DUMMY, (8, 5))
    world.units.attack(world.units.spawn(armed(BOW, splash=splash), (5, 5)), friend)
    world.advance(3)
    assert lost(world, [friend, between]).tolist() == [30, 0]


@pytest.mark.parametrize(("kind", "x"), [(SOLDIER, 5), (armed(BOW, reach=10), 1)])
def test_a_unit_leaves_a_house_for_an_enemy_and_then_goes_back_to_it(world, kind, x):
    units = world.units
    house, raider = units.spawn(HOUSE, (13, 5), 1), units.spawn(replace(SOLDIER, sight=14), (11, 5))
    world.advance(2)
    assert units.quarry(raider) == house
    enemy = units.spawn(replace(kind, health=20), (x, 5), 1)
    world.advance(8)
    assert not units.alive(enemy) and units.quarry(raider) == house


def test_few_arrows_are_wasted_on_a_block_whose_front_shields_the_rest(world):
    units, shots = world.units, set()
    units.hold(units.spawn(armed(BOW, reach=10, speed=4), block(8, 10, 3, 16)))
    places = block(14, 13, 4, 7) + np.random.default_rng(1).uniform(0, 0.1, (28, 2))
    foes = units.spawn(iso.UnitKind(health=30), places, 1)
    for _ in range(100):
        world.advance(0.1)
        shots |= set(world.projectiles.ids.tolist())
    assert not units.alive(foes).any() and len(shots) < 1.7 * 3 * len(foes)


def test_guards_attack_a_building_on_another_floor_that_they_can_walk_to(world):
    lay(world, 1, np.s_[14:22, 12:30], np.r_[0.5:2.5:0.5, [2.5] * 14])
    well = world.units.spawn(replace(HOUSE, sprite="well"), (19, 15.5), 1, floor=1)
    world.units.spawn(SOLDIER, block(9, 15, 3, 3))
    world.advance(6)
    assert lost(world, well)


def test_a_crowd_does_not_give_up_a_target_that_it_can_hit_from_one_corner(world):
    world.map.fluid[:] = iso.Fluid.WATER
    world.map.fluid[10:20, 10:20] = world.map.fluid[22:25, 22:25] = 0
    dummy = world.units.spawn(DUMMY, (23.5, 23.5), 1)
    world.units.attack(world.units.spawn(ARCHER, block(16, 14, 3, 3, 0.62)), dummy)
    world.advance(5)
    assert lost(world, dummy) and "blocked" not in world.events


def walled_town(world, wall, gap):
    ring = [(x, y) for x in range(16, 33) for y in range(8, 25) if {x} & {16, 32} or {y} & {8, 24}]
    ring = [(x, y) for x, y in ring if x != 16 or y not in gap]
    hall = world.units.spawn(replace(HOUSE, health=200), (27, 16), 1)
    return hall, world.units.spawn(wall, np.add(ring, 0.5), 1)


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("gap", [(), (15, 16, 17)], ids=["shut", "open"])
def test_an_attack_move_onto_a_hall_breaks_no_more_walls_than_it_has_to(world, count, gap):
    hall, walls = walled_town(world, replace(WALL, health=30), gap)
    army = world.units.spawn(armed(SWORD, cooldown=0.3), block(5.5, 13.5, count, count, 1))
    world.units.attack_move(army, world.units.position[hall])
    world.advance(20)
    assert not world.units.alive(hall) and (~world.units.alive(walls)).sum() <= (0 if gap else 3)


@pytest.mark.parametrize("kind", [SOLDIER, ARCHER], ids=["sword", "bow"])
def test_an_attack_move_leaves_its_walls_when_a_way_opens(world, kind):
    hall, walls = walled_town(world, WALL, ())
    army = world.units.spawn(kind, block(5.5, 13.5, 3, 3, 1))
    world.units.attack_move(army, world.units.position[hall])
    world.advance(6)
    assert np.isin(world.units.quarry(army), walls).all()
    world.units.remove(world.units.in_box((16, 19), (17, 22), team=1))
    world.advance(16)
    assert not world.units.alive(hall) and len(world.units.in_box((17, 9), (32, 24), team=0)) == 9


@pytest.mark.parametrize("seed", range(6))
def test_an_attack_move_waits_for_friends_who_fight_in_its_breach(seed):
    units = (world := iso.World(40, 40, tick_rate=30)).units
    ring = [(x, y) for x in range(20, 31) for y in range(20, 31) if {x, y} & {20, 30}]
    units.spawn(replace(WALL, health=100), np.add(ring, 0.5), 1)
    places = block(9.5, 15.5, 3, 3, apart=2) + np.random.default_rng(seed).uniform(-1, 1, 2)
    units.attack_move(units.spawn(replace(SOLDIER, radius=0.9), places), (25.5, 27.8))
    world.advance(45)
    assert len(units.in_box((20, 20), (31, 31), team=0)) == 9


def test_an_attack_move_onto_a_house_goes_on_when_a_way_opens(world):
    world.map.wall[:, 16], house = 2, world.units.spawn(HOUSE, (30, 16))
    army = world.units.spawn(SOLDIER, block(5, 14, 3, 3))
    world.units.attack_move(army, world.units.position[house])
    world.advance(6)
    world.map.wall[14:18, 16] = 0
    world.advance(7)
    assert (world.units.position[army, 0] > 25).all()


def test_an_escort_fights_and_then_follows_its_leader_again(world):
    units = world.units
    leader, escort = units.spawn(iso.UnitKind(), (5, 5)), units.spawn(SOLDIER, block(2, 4, 2, 2))
    foe = units.spawn(iso.UnitKind(health=30), (16, 8), 1)
    units.escort(escort, leader)
    units.move_to(leader, (30, 5))
    world.advance(14)
    assert not units.alive(foe) and units.gap(escort, leader).max() < 2
