import numpy as np
import pytest

import isolume as iso
from storeys import bridge_world, lay, open_tiles, plain_dijkstra, random_storeys, standing_places

WALKER, SPECK = iso.UnitKind(speed=6), iso.UnitKind(speed=6, radius=0)
KINDS = {
    "walker": WALKER,
    "speck": SPECK,
    "fast": iso.UnitKind(speed=200, radius=0),
    "cart": iso.UnitKind(speed=6, radius=0.9, turn_rate=360),
    "piece": iso.UnitKind(speed=6, directions=4),
    "flier": iso.UnitKind(speed=6, flies=True),
}


@pytest.fixture
def world():
    return bridge_world()


def play(world, seconds=60):
    """Run until nobody moves. Returns the ids of each event's units, and checks every height."""
    heard, z = {}, world.units.z[:]
    for _ in range(seconds * 60):
        world.tick()
        for event in world.events:
            heard.setdefault(event.name, []).extend(event.units.tolist())
        slow, (z, before) = world.units.speed[:] < 10, (world.units.z[:], z)
        assert "fell" in heard or (abs(z - before)[slow] < 1.1).all()
        if not world.units.moving(world.units.ids).any():
            return heard
    raise AssertionError("they are still on their way")


@pytest.mark.parametrize("seed", range(12))
def test_paths_and_times_equal_those_of_a_plain_dijkstra(seed):
    world, random = random_storeys(seed), np.random.default_rng(seed)
    kind, places = iso.UnitKind(speed=1), standing_places(world)
    for number, floor in enumerate(open_tiles(world)):
        assert np.array_equal(world.walkable(kind, floor=number), floor)
    start = random.choice(places[places[:, 2] == seed % 2])
    right, options = plain_dijkstra(world, start), {"kind": kind, "floor": int(start[2])}
    times = world.travel_time(start[:2], **options)
    np.testing.assert_allclose(times, right, rtol=1e-5)
    for x, y, floor in random.choice(places[places[:, 2] > 0], 25):
        path = world.find_path(start[:2], (x, y), False, goal_floor=int(floor), **options)
        assert (path is None) == np.isinf(right[int(floor), int(y), int(x)])
        if path is not None and len(path) > 2:
            # Each point of a quickest path is a step on from the last, so reached just that later.
            along = right[tuple(path.astype(int).T[::-1])]
            onward = plain_dijkstra(world, path[1])[int(floor), int(y), int(x)] if x < 6 else None
            assert (np.diff(along) > 0).all() and path[-1].tolist() == [x, y, floor]
            assert onward is None or along[1] + onward == pytest.approx(along[-1])


@pytest.mark.parametrize("seed", range(8))
def test_edits_give_the_grid_that_a_fresh_map_has(seed, tmp_path):
    world, random = random_storeys(seed), np.random.default_rng(seed)
    kind = iso.UnitKind(radius=[0.3, 0.9][seed % 2], flies=seed % 4 == 2)
    for _ in range(6):
        world.travel_time((1, 1), kind=kind)
        floor, (y, x) = int(random.integers(1, 5)), random.integers(0, 30, 2)
        lay(world, floor, np.s_[y : y + 5, x : x + 5], random.choice([0.5, 1, 2, 4]))
        world.map.floors[1].ground[x : x + 2, y : y + 6] = iso.NO_GROUND
    iso.save(world, tmp_path / "a.world")
    fresh = iso.load(tmp_path / "a.world")
    for x, y, floor in random.choice(standing_places(world), 4):
        times = (each.travel_time((x, y), kind=kind, floor=int(floor)) for each in (world, fresh))
        np.testing.assert_array_equal(*times)


@pytest.mark.parametrize("seed", range(12))
def test_units_come_to_every_goal_that_can_be_reached(seed):
    world, random = random_storeys(seed), np.random.default_rng(seed)
    kind, places = [WALKER, SPECK, KINDS["fast"], KINDS["piece"]][seed % 4], standing_places(world)
    starts, goals = (
        random.choice(places, 8, False),
        random.choice(places[places[:, 2] > 0], 8, False),
    )
    ids = world.units.spawn(kind, starts[:, :2], floor=starts[:, 2])
    can = world.units.move_to(ids, goals[:, :2], floor=goals[:, 2])
    right = [
        plain_dijkstra(world, a)[tuple(b[::-1].astype(int))] < np.inf
        for a, b in zip(starts, goals, strict=True)
    ]
    heard = play(world)
    assert can.tolist() == right and "fell" not in heard
    assert sorted(heard.get("arrived", [])) == ids[can].tolist()
    assert np.array_equal(world.units.floor[ids[can]], goals[can, 2])


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_one_goes_over_a_bridge_and_one_under_it(world, kind):
    over, under = world.units.spawn(kind, [(20.5, 5.5), (20.5, 8.5)])
    assert world.units.move_to([over, under], (20.5, 16.5), floor=[1, 0]).all()
    assert sorted(play(world)["arrived"]) == [over, under]
    assert world.units.floor[[over, under]].tolist() == [1, 0]
    assert world.units.z[[over, under]] == pytest.approx(np.add([2.5, 0], 0.9 * kind.flies))
    world.advance(1)
    assert world.units.position[over] == pytest.approx(world.units.position[under], abs=0.2)


def test_a_tall_unit_cannot_pass_under_a_low_floor(world):
    world.map.wall[14:18, :9] = world.map.wall[14:18, 31:] = 3
    world.map.floors[1].wall[14:18, [9, 30]] = 3
    assert world.find_path((20, 5), (20, 25), kind=iso.UnitKind(headroom=2.5)) is not None
    assert world.find_path((20, 5), (20, 25), kind=iso.UnitKind(headroom=2.6)) is None


def test_a_steered_hero_walks_up_and_cannot_walk_off_the_edge(world):
    hero = world.units.spawn(WALKER, (5, 16))
    world.units.steer(hero, (1, 0))
    world.advance(2.5)
    world.units.steer(hero, (0, 1))
    world.advance(2)
    assert world.units.floor[hero] == 1 and world.units.z[hero] == 2.5
    assert world.units.position[hero] == pytest.approx((20, 17.7), abs=0.1)


@pytest.mark.parametrize("formation", ["crowd", "box"])
def test_a_group_takes_its_places_on_the_floor_of_its_goal(world, formation):
    ids = world.units.spawn(WALKER, np.mgrid[18:23, 3:8].reshape(2, -1).T + 0.5)
    world.units.move_to(ids, (20, 16), floor=1, formation=formation)
    assert sorted(play(world)["arrived"]) == ids.tolist()
    assert (world.units.z[ids] == 2.5).all()


def test_crowds_over_and_under_a_bridge_do_not_touch():
    def ends(with_others):
        world = bridge_world()
        ids = world.units.spawn(WALKER, np.mgrid[18:22, 8:12].reshape(2, -1).T + 0.5)
        if with_others:
            rank = np.mgrid[14:26:0.6, 14.4:17.8:0.6].reshape(2, -1).T
            world.units.hold(world.units.spawn(WALKER, rank, team=1, floor=1))
        world.units.move_to(ids, (20, 26))
        world.advance(2.5)
        return world.units.position[ids]

    np.testing.assert_allclose(ends(True), ends(False), atol=0.02)


def test_units_on_either_side_of_a_seam_do_touch(world):
    ids = world.units.spawn(WALKER, [(8.9, 16), (9.1, 16)], floor=[0, 1])
    world.advance(1)
    assert world.units.gap(*ids) > -0.05


def test_followers_and_chasers_come_up_the_ramp(world):
    leader, wolf = world.units.spawn(WALKER, [(4, 16), (22, 12)])
    party = world.units.spawn(WALKER, [(2, 15), (2, 17), (1, 16)])
    world.units.escort(party, leader, width=0)
    world.units.chase(wolf, leader)
    world.units.move_to(leader, (22, 16), floor=1)
    world.advance(12)
    assert world.units.floor[:].all() and world.units.gap(wolf, leader) < 0.4


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize("formation", ["crowd", "line"])
@pytest.mark.parametrize("kind", [WALKER, SPECK], ids=["walker", "speck"])
def test_a_ladder_leads_up_a_tower_and_down_again(kind, formation, count):
    world = iso.World(24, 24)
    lay(world, 1, np.s_[4:12, 12:20], 5)
    ids = world.units.spawn(kind, np.random.default_rng(0).uniform(2, 7, (count, 2)))
    assert not world.units.move_to(ids, (16, 8), floor=1).any()
    world.add(iso.Link((11.5, 8.5), to=(12.5, 8.5), to_floor=1))
    for goal, floor in ((16, 8), 1), ((5, 18), 0):
        assert world.units.move_to(ids, goal, floor=floor, formation=formation).all()
        assert sorted(play(world)["arrived"]) == ids.tolist()
        assert (world.units.z[ids] == 5 * floor).all()


def test_a_climb_takes_its_time_and_ends_in_a_fall_if_the_ladder_goes():
    world = iso.World(24, 24)
    world.map.height[:, 12:] = 6
    link = world.add(iso.Link((11.5, 8.5), to=(12.5, 8.5), speed=0.5))
    unit = world.units.spawn(WALKER, (11.5, 8.5))
    assert world.travel_time((11.5, 8.5), kind=WALKER)[8, 12] == pytest.approx(7 / 3)
    assert world.find_path((11.5, 8.5), (12.5, 8.5), kind=KINDS["cart"]) is None
    world.units.move_to(unit, (15, 8))
    world.advance(1)
    assert world.units.z[unit] == pytest.approx(3, abs=0.15)
    world.remove(link)
    world.advance(3)
    assert world.units.z[unit] == 0 and "blocked" in world.events


def test_a_unit_whose_floor_is_taken_away_falls_to_the_next(world):
    lay(world, 2, np.s_[10:20, 18:22], 5)
    ids = world.units.spawn(WALKER, [(20, 16), (20, 11), (15, 16)], floor=[2, 2, 1])
    world.tick()
    world.map.floors[2].ground[:] = iso.NO_GROUND
    world.tick()
    fell = world.events["fell"]
    assert fell.units.tolist() == ids[:2].tolist()
    assert (fell.others.tolist(), fell.floors.tolist()) == ([2, 2], [1, 0])
    assert world.units.z[ids].tolist() == [2.5, 0, 2.5]
    assert world.units._table["altitude"][:2, 0] == pytest.approx([2.5, 5], abs=0.1)
    world.advance(1)
    assert not world.units._table["altitude"].any() and "fell" not in world.events


def test_a_gate_shuts_only_its_own_floor(world):
    world.add(iso.Gate((20, 0, 1, 32), team=1))
    path = world.find_path((2, 2), (38, 2), floor=0)
    assert path[:, 2].max() == 1
    world.add(iso.Gate((20, 14, 1, 4), team=1, floor=1))
    assert world.find_path((2, 2), (38, 2)) is None


def test_triggers_spawners_and_npcs_keep_to_their_floor(world):
    upstairs = world.add(iso.Trigger((18, 10, 4, 12), floor=1))
    world.add(iso.Spawner((22, 10, 3, 12), floor=1, density=1, roam=5))
    npc = world.add(iso.Npc((14, 16), floor=1))
    over, under = world.units.spawn(SPECK, [(14.5, 16), (14.5, 16)], floor=[1, 0])
    assert (world.usable(over), world.usable(under)) == (npc, None)
    world.units.move_to([over, under], (20, 16), floor=[1, 0])
    world.advance(3)
    entered = [each for each in world.events if each.data.get("feature") == upstairs]
    assert over in entered[0].units or any(over in each.units for each in entered)
    assert not any(under in each.units for each in entered)
    assert world.units.floor[world.units.of_team(1)].tolist() == [1] * 12
    world.add(iso.Teleport((19, 15, 2, 2), on="use", to=(15, 15), to_floor=1))
    world.use(under)
    assert world.units.z[under] == 2.5


def test_queries_can_ask_for_one_floor(world):
    over, under, far = world.units.spawn(
        WALKER, [(20, 16), (20, 16), (22, 16)], [1, 0, 1], floor=[1, 0, 0]
    )
    units = world.units
    assert units.in_radius((20, 16), 1).tolist() == [over, under]
    assert units.in_radius((20, 16), 1, floor=1).tolist() == [over]
    assert units.in_box((0, 0), (21, 21), floor=0).tolist() == [under]
    assert units.around([(20, 16)], 3, floor=1)[1].tolist() == [over]
    assert units.nearest((22, 16), 5, floor=1) == over
    assert units.nearest_enemy(under) == far and units.nearest_enemy(over, 2) == -1
    assert units.gap(over, under) == pytest.approx(2.5 - 0.6)


def test_a_building_blocks_its_own_floor(world):
    assert world.can_build("well", (20.5, 16.5), floor=1) and not world.can_build(
        "well", (5, 5), floor=1
    )
    world.build("well", (20.5, 16.5), floor=1)
    world.units.spawn(iso.UnitKind(sprite="well", building=True), (22.5, 16.5), floor=1)
    assert not world.walkable(floor=1)[16, [20, 22]].any() and world.walkable()[16, [20, 22]].all()


@pytest.mark.parametrize("ticks", [1, 70, 150])
def test_a_game_on_floors_is_saved_and_replayed(ticks, tmp_path):
    world = bridge_world()
    replay = iso.Replay(world)
    lay(world, 2, np.s_[14:18, 18:24], 5)
    world.add(iso.Link((17.5, 16.5), floor=1, to=(18.5, 16.5), to_floor=2))
    world.eyes, world.sight_mode = 0, "fog"
    ids = world.units.spawn(WALKER, np.mgrid[10:15, 14:18].reshape(2, -1).T + 0.5, floor=1)
    world.units.move_to(ids[:12], (21, 16), floor=2)
    world.units.move_to(ids[12:], (35, 16), formation="box")
    world.advance(ticks / 60)
    world.map.floors[1].ground[14, 14:17] = iso.NO_GROUND
    world.map.add_floor()
    iso.save(world, tmp_path / "a.world")
    loaded = iso.load(tmp_path / "a.world")
    for each in world, loaded:
        each.advance(2)
    assert iso.fingerprint(loaded) == iso.fingerprint(world) == iso.fingerprint(replay.play())


@pytest.mark.parametrize(
    "call",
    [
        lambda world, unit: world.units.spawn(WALKER, (1, 1), floor=2),
        lambda world, unit: world.units.move_to(unit, (1, 1), floor=2),
        lambda world, unit: world.units.patrol(unit, [(1, 1), (2, 2)], floor=[0, 2]),
        lambda world, unit: world.units.floor.__setitem__(unit, 2),
        lambda world, unit: world.teleport(unit, (1, 1), floor=2),
        lambda world, unit: world.find_path((1, 1), (2, 2), goal_floor=2),
        lambda world, unit: world.travel_time((1, 1), floor=2),
        lambda world, unit: world.visible(floor=2),
        lambda world, unit: world.projectiles.launch((1, 1), (2, 2), target_floor=2),
        lambda world, unit: world.add(iso.Link((1, 1), to=(1, 1), to_floor=2)),
    ],
)
def test_a_floor_that_does_not_exist_is_named(world, call):
    with pytest.raises(iso.Error, match="no floor 2"):
        call(world, world.units.spawn(WALKER, (1, 1)))


def test_check_finds_floors_that_cut_through_each_other(world):
    assert iso.check(world) == []
    lay(world, 2, np.s_[15:17, 20:23], 2)
    world.map.wall[16, 25], world.map.floors[1].wall[2, 2] = 4, 1
    world.add(iso.Link((20, 5), to=(20, 5), to_floor=1))
    assert [str(each) for each in iso.check(world)] == [
        "main (20, 5): Link: its end at (20, 5) is where floor 1 has no tile",
        "main (2.5, 2.5, floor 1): floor 1 has walls where it has no tiles, on 1 tile",
        "main (25.5, 16.5, floor 1): floor 1 is pierced by the walls of floor 0, on 1 tile",
        "main (20.5, 15.5, floor 2): floor 2 cuts through floor 1, and lies under it, on 6 tiles",
    ]
