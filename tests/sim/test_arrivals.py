"""What a game can rely on: true arrivals, solid bodies, and streams that get past each other."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import isolume as iso

SOLDIER = iso.UnitKind()
seeds = st.integers(0, 9999)


def play_out(world, ids, seconds, watch=lambda: None):
    """Run until all stand, and return where each was as it arrived and as it gave up."""
    told = {"arrived": {}, "blocked": {}}
    while world.units.moving(ids).any():
        assert world.time < seconds, f"{world.units.moving(ids).sum()} are still on their way"
        world.advance(0.25)
        watch()
        for name, places in told.items():
            event = world.events[name]
            assert not places.keys() & event.units.tolist()
            places.update(zip(event.units.tolist(), event.positions, strict=True))
    assert sorted([*told["arrived"], *told["blocked"]]) == sorted(np.ravel(ids).tolist())
    return told["arrived"], told["blocked"]


def deepest_overlap(world):
    places, radii = world.units.position[:], world.units.radius[:]
    apart = np.hypot(*(places[:, None] - places).T) + 99 * np.eye(len(places))
    return (1 - apart / (radii[:, None] + radii)).max()


def town(random):
    """Houses with streets between them, from one to three tiles wide."""
    world = iso.World(36, 36)
    for y in range(2, 32, 6):
        for x in range(2, 32, 6):
            world.map.wall[y : y + random.integers(3, 6), x : x + random.integers(3, 6)] = 2
    return world, random.permutation(np.argwhere(world.walkable()))[:, ::-1] + 0.5


@settings(max_examples=12)
@given(seeds, st.sampled_from([0.2, 0.3, 0.45]))
def test_in_a_busy_town_every_goal_is_reached(seed, radius):
    world, tiles = town(np.random.default_rng(seed))
    ids = world.units.spawn(iso.UnitKind(radius=radius), tiles[:40])
    world.units.spawn(SOLDIER, tiles[80:95])
    world.units.move_to(ids, tiles[40:80])
    arrived, blocked = play_out(world, ids, 150)
    assert not blocked
    assert abs([arrived[id] for id in ids.tolist()] - tiles[40:80]).max() < 0.2


@settings(max_examples=20)
@given(seeds, st.sampled_from(["npc", "enemy", "holding", "unpushable"]))
def test_a_unit_goes_round_those_that_stand_firm_or_says_that_it_cannot(seed, how):
    world, tiles = town(np.random.default_rng(seed))
    if how == "npc":
        for place in tiles[2:50]:
            world.add(iso.Npc(tuple(place)))
    else:
        kind = iso.UnitKind(pushable=how != "unpushable")
        standing = world.units.spawn(kind, tiles[2:50], team=int(how == "enemy"))
        (world.units.hold if how == "holding" else world.units.stop)(standing)
    has_way = world.find_path(tiles[0], tiles[1], avoid_units=True) is not None
    hero = world.units.spawn(SOLDIER, tiles[0])
    world.units.move_to(hero, tiles[1])
    arrived, _ = play_out(world, hero, 120)
    assert arrived or not has_way
    assert not arrived or abs(arrived[hero] - tiles[1]).max() < 0.2
    np.testing.assert_allclose(world.units.position[:][:48], tiles[2:50], atol=1e-3)


def test_a_goal_that_is_taken_is_not_reached():
    world = iso.World(24, 24)
    world.add(iso.Npc((12, 12)))
    hero = world.units.spawn(SOLDIER, (3, 12))
    world.units.move_to(hero, (12, 12))
    assert hero in play_out(world, hero, 15)[1]


@pytest.mark.parametrize("count", [1, 12])
def test_a_door_that_an_npc_fills_is_left_for_another(count):
    world = iso.World(40, 24)
    world.map.wall[12], world.map.wall[12, [8, 30]] = 1, 0
    world.add(iso.Npc((8.5, 12.5)))
    ids = world.units.spawn(SOLDIER, [(7 + n % 4, 16 + n // 4) for n in range(count)])
    world.units.move_to(ids, (8.5, 6.5))
    assert len(play_out(world, ids, 60)[0]) == count
    assert world.units.position[ids, 1].max() < 10


def test_a_steered_hero_slips_past_an_npc():
    world = iso.World(24, 24)
    world.add(iso.Npc((12, 12)))
    hero = world.units.spawn(SOLDIER, (9, 12))
    world.units.steer(hero, (1, 0))
    world.advance(3)
    assert world.units.position[hero, 0] > 16


def corridor(bent):
    world = iso.World(48, 24)
    world.map.wall[:, 20:28] = 2
    world.map.wall[8, 20:24] = world.map.wall[8 + 4 * bent, 23:28] = 0
    world.map.wall[8 : 9 + 4 * bent, 23] = 0
    return world


@settings(max_examples=12)
@given(
    seeds, st.booleans(), st.sampled_from([1, 5, 30]), st.sampled_from([0.3, 0.45]), st.booleans()
)
def test_two_streams_take_turns_in_a_passage(seed, bent, each, radius, own_goals):
    world, random, worst = corridor(bent), np.random.default_rng(seed), [0]
    block = np.array([(n % 6, n // 6) for n in range(each)]) + random.uniform(0, 0.05, (each, 2))
    starts = np.stack([np.add(block, (8.5, 6.5)), np.add(block, (34.5, 8.5))], axis=1)
    ids = world.units.spawn(iso.UnitKind(radius=radius), starts, [0, seed % 2 * (not own_goals)])
    for side, goal in enumerate([(41, 10), (6, 9)]):
        world.units.move_to(ids[:, side], starts[:, 1 - side] if own_goals else goal)
    _, blocked = play_out(
        world, ids.ravel(), 30 + 3 * each, lambda: worst.append(deepest_overlap(world))
    )
    assert world.units.position[ids[:, 0], 0].min() > 28 > world.units.position[ids[:, 1], 0].max()
    assert not blocked
    assert max(worst) < 0.6  # nobody went through another


def test_an_idle_friend_is_walked_out_of_a_bent_passage():
    world = corridor(True)
    _, hero = world.units.spawn(SOLDIER, [(21.5, 8.5), (15, 8.5)])
    world.units.move_to(hero, (40, 12.5))
    assert hero in play_out(world, hero, 20)[0]


@pytest.mark.parametrize("how", ["enemies", "holding"])
@pytest.mark.parametrize("speed", [2, 12])
def test_one_closed_rank_stops_a_crowd(how, speed):
    world = iso.World(64, 32, seed=1)
    world.map.wall[:, 31], world.map.wall[14:18, 31] = 2, 0
    rank = [(31.5, 14.4 + 0.8 * n) for n in range(5)]
    guards = world.units.spawn(SOLDIER, rank, team=int(how == "holding"))
    if how == "holding":
        world.units.hold(guards)
    places = world.random.uniform((36, 4), (50, 28), (600, 2))
    crowd = world.units.spawn(iso.UnitKind(speed=speed), places, team=1)
    world.units.move_to(crowd, (15, 16))
    assert len(play_out(world, crowd, 150)[1]) == 600
    assert world.units.position[crowd, 0].min() > 31.5
    np.testing.assert_allclose(world.units.position[guards], rank, atol=1e-3)


def test_a_crowd_keeps_its_volume_at_a_ford_and_flows_steadily():
    world = iso.World(120, 80, seed=1)
    world.map.fluid[:, 58:62], world.map.fluid[38:42, 58:62] = iso.Fluid.WATER, 0
    places = world.random.uniform((64, 10), (90, 70), (3000, 2))
    ids, across = world.units.spawn(iso.UnitKind(speed=2, radius=0.25), places), []
    world.units.move_to(ids, (20, 40))
    for _ in range(6):
        world.advance(10)
        x, y = world.units.position[ids].astype(int).T
        across.append((x < 58).sum())
        assert np.bincount(y * 120 + x).max() <= 8 and not len(world.events["blocked"].units)
    flow = np.diff(across)
    assert flow.min() > max(120, 0.75 * flow.max())


def test_two_armies_swap_places_with_hardly_any_overlap():
    world, block = iso.World(92, 64), np.indices((23, 23)).reshape(2, -1).T[:500] + 20.0
    starts = np.r_[block, np.add(block, (29, 0))] + np.random.default_rng(1).uniform(
        -0.15, 0.15, (1000, 2)
    )
    ids, goals = world.units.spawn(SOLDIER, starts), np.roll(starts, 500, axis=0)
    world.units.move_to(ids, goals)
    for _ in range(17):
        world.advance(1)
        places = world.units.position[ids]
        nearest = np.partition(np.hypot(*(places[:, None] - places).T), 1)[:, 1]
        assert (1 - nearest / 0.6).clip(0).mean() < 0.01
    assert np.mean(np.hypot(*(places - goals).T) < 2) >= 0.95


@settings(max_examples=20)
@given(
    seeds, st.sampled_from([10, 20, 90]), st.sampled_from([None, 0.5, 4]), st.sampled_from([2, 8])
)
@example(1228, 10, 0.5, 2)  # it overshoots, and has to turn with its nose at a wall
def test_a_vehicle_that_turns_slowly_arrives(seed, turn_rate, acceleration, speed):
    world, tiles = town(np.random.default_rng(seed))
    kind = iso.UnitKind(speed=speed, acceleration=acceleration, turn_rate=turn_rate)
    cart = world.units.spawn(kind, tiles[0])
    world.units.move_to(cart, tiles[1])
    assert abs(play_out(world, cart, 200)[0][cart] - tiles[1]).max() < 0.2


def test_jams_are_routed_round_on_a_large_map():
    world = iso.World(1100, 1100)
    world.map.fluid[:, 32:38] = iso.Fluid.WATER
    world.map.scenery.add("bridge", [(35, 15), (35, 27)])
    places = np.stack(np.divmod(np.arange(400), 20), axis=1) * 0.8 + (12, 7)
    by_the_far_one = set()
    world.units.move_to(world.units.spawn(SOLDIER, places), (58, 15))
    for _ in range(40):
        world.advance(1)
        by_the_far_one |= set(world.units.in_box((32, 26), (38, 28)).tolist())
    assert 80 < len(by_the_far_one) < 250


@pytest.mark.parametrize("x", [10, 10.4, 10.8])
@pytest.mark.parametrize("y", [10, 10.5])
def test_a_unit_backs_out_from_between_two_that_hold_their_ground(x, y):
    units = (world := iso.World(24, 24)).units
    mover, *firm = units.spawn(iso.UnitKind(), [(x, y), (x + 0.2, y - 0.57), (x + 0.2, y + 0.57)])
    units.hold(firm)
    units.move_to(mover, (16, 10))
    world.advance(8)
    assert world.events["arrived"].units.tolist() == [mover]


@pytest.mark.parametrize("turn_rate, radius", [(60, 0.6), (120, 0.3), (30, 1)])
def test_two_slow_turners_with_one_goal_do_not_circle_each_other_for_ever(turn_rate, radius):
    world, random = iso.World(144, 144), np.random.default_rng(0)
    kind = iso.UnitKind(radius=radius, speed=3, turn_rate=turn_rate, acceleration=3)
    goals, angles = np.indices((6, 6)).reshape(2, -1).T * 24 + 12.0, random.uniform(0, 6.3, 36)
    aside = np.c_[np.cos(angles), np.sin(angles)] * 5
    starts = np.r_[goals + aside, goals - aside + random.uniform(-0.3, 0.3, aside.shape)]
    world.units.move_to(ids := world.units.spawn(kind, starts), np.r_[goals, goals])
    world.advance(60)
    assert not world.units.moving(ids).any()
