"""Weapons, the orders to fight, and what comes of blows."""

from dataclasses import replace

import numpy as np
import pytest

import isolume as iso
from armies import armed, block, lost
from storeys import lay

SWORD = iso.Weapon(damage=10, reach=0.3, cooldown=1.0)
BOW = iso.Weapon(damage=10, reach=8, cooldown=1.0, projectile="arrow")
SOLDIER, ARCHER = iso.UnitKind(weapon=SWORD), iso.UnitKind(weapon=BOW)
DUMMY = iso.UnitKind(health=1e6, pushable=False)
WALL = iso.UnitKind(wall=2, health=40)


@pytest.fixture
def world():
    return iso.World(48, 32)


@pytest.mark.parametrize(("weapon", "ticks"), [({}, 15), ({"cue": 1}, 5), ({"wind_up": 0.5}, 30)])
def test_a_blow_lands_on_its_frame_and_once_for_each_cooldown(world, weapon, ticks):
    units = world.units
    soldier = units.spawn(armed(SWORD, cooldown=0.73, **weapon), (5, 5))
    dummy, struck = units.spawn(DUMMY, (5.8, 5), 1), []
    units.attack(soldier, dummy)
    for tick in range(900):
        world.tick()
        if "hit" in world.events:
            struck.append(tick)
            hit, table = world.events["hit"], units._table
            assert (hit.units, hit.others, hit.amounts) == ([dummy], [soldier], [10])
            assert int((world.time - table["clip_start"][0]) * 12 + 0.01) == weapon.get("cue", 3)
    assert struck[0] == ticks and np.diff(struck).mean() == pytest.approx(0.73 * 60, abs=0.06)
    assert lost(world, dummy) == 10 * len(struck)


@pytest.mark.parametrize(
    "kind", [SOLDIER, ARCHER, replace(SOLDIER, radius=0)], ids=["sword", "bow", "no body"]
)
@pytest.mark.parametrize("first", [0, 1])
def test_mirrored_armies_fight_to_a_draw(world, kind, first):
    west = block(18, 8, 1, 12, 1.5) if kind.radius else block(16, 8, 4, 9, 1.1)
    sides = [(west, (40, 14)), (west * (-1, 1) + (48, 0), (8, 14))]
    for team, (places, goal) in enumerate(sides[:: 1 - 2 * first]):
        ids = world.units.spawn(kind, places, team)
        world.units.attack_move(ids, np.c_[np.full(len(ids), goal[0]), places[:, 1]])
    for _ in range(40):
        world.advance(1)
        health = [world.units.health[world.units.of_team(team)].sum() for team in (0, 1)]
        assert health[0] == health[1]
    assert not len(world.units)


def test_neither_of_two_mirrored_blocks_is_favoured_as_their_ranks_jostle():
    lanes, random = 24, np.random.default_rng(1)
    world, kind = iso.World(64, 32 * lanes), replace(armed(BOW, reach=6), health=30, speed=3)
    west = np.concatenate(
        [block(20, 11 + 32 * lane, 5, 10, 1.1) + random.uniform(-1, 1, 2) for lane in range(lanes)]
    )
    west += random.uniform(-0.15, 0.15, west.shape)
    for team, places in enumerate([west, west * (-1, 1) + (64, 0)]):
        ids = world.units.spawn(kind, places, team)
        world.units.attack_move(ids, np.c_[np.full(len(ids), 32), places[:, 1] // 32 * 32 + 16])
    world.advance(15)
    left = [world.units.health[world.units.of_team(team)].sum() for team in (0, 1)]
    assert sum(left) < 0.2 * 30 * len(west) and abs(left[0] - left[1]) < 0.04 * 30 * len(west)


def test_mirrored_armies_that_take_turns_to_look_stay_mirror_images():
    world, west = iso.World(48, 320), block(14, 8, 8, 270, 1.1)
    for team, places in enumerate([west, west * (-1, 1) + (48, 0)]):
        world.units.spawn(replace(SOLDIER, radius=0, health=30), places, team)
    world.advance(3)
    ours, theirs = (world.units.health[world.units.of_team(team)] for team in (0, 1))
    assert ours.sum() < 29 * len(west) and ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("size", [24, 1000])
def test_the_furthest_seeing_unit_finds_a_target_wherever_the_two_stand(size):
    random = np.random.default_rng(size)
    for _ in range(20):
        units = (world := iso.World(size, 24)).units
        x, sight = random.uniform(0, size - 22), random.uniform(1, 20)
        units.spawn(replace(SOLDIER, sight=1), (x, 23))
        ours, theirs = (x, x + sight - 0.01)[:: random.choice([1, -1])]
        scout = units.spawn(replace(SOLDIER, sight=sight), (ours, 2))
        dummy = units.spawn(DUMMY, (theirs, 2), 1)
        world.tick()
        assert units.quarry(scout) == dummy


def test_a_crowd_soon_gives_up_a_target_that_is_walled_in_but_not_one_behind_a_gap(world):
    world.map.wall[12:19, 37:44], world.map.wall[13:18, 38:43] = 2, 0
    target = world.units.spawn(DUMMY, (40.5, 15.5), 1)
    crowd = world.units.spawn(SOLDIER, block(20, 10, 14, 14))
    world.units.attack(crowd, target)
    world.advance(20)
    assert sorted(world.events["blocked"].units) == crowd.tolist()
    world.map.wall[15, 43] = 0
    world.units.attack(crowd, target)
    world.advance(12)
    assert lost(world, target) > 0 and (world.units.quarry(crowd) == target).all()


def test_the_dead_name_their_killers_and_the_victor_goes_back_to_its_post(world):
    guard = world.units.spawn(SOLDIER, (5, 5))
    victim = world.units.spawn(iso.UnitKind(health=20), (12, 9), 1)
    world.advance(9)
    assert (world.events["died"].units, world.events["died"].others) == ([victim], [guard])
    assert world.units.position[guard] == pytest.approx((5, 5), abs=0.05)
    assert "arrived" not in world.events and not world.units.playing(guard)


def test_a_guard_is_not_lured_away_and_one_that_holds_never_moves(world):
    units = world.units
    guard, holder = units.spawn(replace(SOLDIER, sight=6), [(5, 5), (5, 8)])
    units.hold(holder)
    units.move_to(units.spawn(iso.UnitKind(speed=2.9), (8, 5), 1), (46, 5))
    furthest = 0
    for _ in range(60):
        world.advance(0.1)
        furthest = max(furthest, units.position[guard, 0])
    assert 6 < furthest < 12 and units.position[guard] == pytest.approx((5, 5), abs=0.05)
    dummy = units.spawn(DUMMY, (5, 8.85), 1)
    units.remove(guard)
    world.advance(2)
    assert units.position[holder].tolist() == [5, 8] and lost(world, dummy) == 20


def test_a_plain_move_passes_enemies_and_a_unit_with_no_weapon_never_fights(world):
    soldier, plain = world.units.spawn(SOLDIER, (2, 5)), world.units.spawn(iso.UnitKind(), (2, 7))
    dummy = world.units.spawn(DUMMY, (10, 6), 1)
    world.units.move_to(soldier, (40, 5))
    world.units.attack_move(plain, (40, 7))
    world.units.attack(plain, dummy)
    world.advance(14)
    assert len(world.events["arrived"].units) == 2 and not lost(world, dummy)


@pytest.mark.parametrize("formation", ["crowd", "box"])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_an_attack_move_fights_on_the_way_and_then_arrives(world, formation, count):
    ids = world.units.spawn(replace(SOLDIER, sight=6), block(2, 14, count, count))
    world.units.spawn(iso.UnitKind(health=30), [(16, 12), (17, 18), (30, 15)], 1)
    world.units.attack_move(ids, (42, 15), formation=formation)
    world.advance(40)
    assert len(world.units.of_team(1)) == 0
    assert sorted(world.events["arrived"].units) == sorted(ids) and "blocked" not in world.events
    assert abs(world.units.position[ids] - (42, 15)).max() < 4


def test_orders_queue_and_are_listed(world):
    units, weak = world.units, iso.UnitKind(health=10)
    soldier = units.spawn(replace(SOLDIER, sight=3, speed=6), (2, 2))
    first, second, ignored = units.spawn(weak, [(10, 10), (20, 20), (6, 3)], 1)
    units.move_to(soldier, (10, 2))
    units.attack(soldier, first, queue=True)
    units.attack_move(soldier, (30, 28), queue=True)
    units.hold(soldier, queue=True)
    assert units.waypoints(soldier)[:, :2].tolist() == [[10, 2], [10, 10], [30, 28]]
    world.advance(12)
    assert world.events["died"].units.tolist() == [first, second] and units.alive(ignored)
    units.spawn(weak, (32, 28), 1)
    world.advance(2)
    assert units.position[soldier] == pytest.approx((30, 28))


def test_a_queued_patrol_fights_and_goes_on(world):
    units = world.units
    soldier = units.spawn(replace(SOLDIER, sight=4, speed=8), (2, 20))
    units.move_to(soldier, (2, 2))
    units.patrol(soldier, [(10, 2), (26, 2)], queue=True)
    units.spawn(iso.UnitKind(health=10), (18, 5), 1)
    world.advance(7)
    xs = [world.advance(0.1) or units.position[soldier, 0] for _ in range(80)]
    assert len(units) == 1 and (min(xs), max(xs)) == pytest.approx((10, 26), abs=0.8)
    assert len(units.waypoints(soldier)) == 3


def test_a_crowd_surrounds_its_target_and_the_front_is_not_shoved(world):
    units = world.units
    ogre = units.spawn(replace(DUMMY, radius=1), (20, 15), 1)
    units.attack(ids := units.spawn(SOLDIER, block(10, 13, 6, 6)), ogre)
    world.advance(10)
    front = ids[units.gap(ids, ogre) <= 0.3]
    places = units.position[front]
    assert len(front) >= 10 and (places[:, 0] > 20.8).any()
    world.advance(3)
    assert abs(units.position[front] - places).max() < 0.01


def test_archers_do_not_all_shoot_one_that_is_doomed(world):
    world.units.hold(world.units.spawn(ARCHER, block(5, 10, 1, 12)))
    world.units.spawn(iso.UnitKind(health=20), block(11, 12, 1, 6), 1)
    world.advance(1.2)
    assert len(world.units.of_team(1)) == 0 and len(world.events["hit"].units) == 12


@pytest.mark.parametrize("watched", [False, True])
def test_only_what_is_seen_and_can_be_got_at_is_a_target(world, watched):
    units, map = world.units, world.map
    map.fluid[:, 12:14] = iso.Fluid.WATER
    map.wall[7, :10], map.occluder[7, :10] = 2, True
    soldier, archer = units.spawn(SOLDIER, (9, 11)), units.spawn(ARCHER, (3, 11))
    hidden, across = units.spawn(DUMMY, [(4, 5.5), (14.5, 11)], 1)
    if watched:
        world.watch(0)
    world.advance(4)
    assert units.position[soldier].tolist() == [9, 11] and units.quarry(archer) == across
    assert lost(world, across) > 0 and not lost(world, hidden)
    units.attack(soldier, across)
    world.advance(6)
    assert world.events["blocked"].units == [soldier]


def test_a_unit_goes_round_a_low_wall_that_an_arc_clears(world):
    units = world.units
    world.map.wall[8:15, 10] = 1.2
    soldier, dummy = units.spawn(SOLDIER, (9.6, 11.5)), units.spawn(DUMMY, (11.4, 11.5), 1)
    lobber = units.spawn(armed(BOW, arc=3), (5, 11.5))
    units.hold([lobber, units.spawn(ARCHER, (5, 10.5))])
    world.advance(1.5)
    assert world.events["hit"].others.tolist() == [lobber] and "landed" not in world.events
    world.advance(5)
    assert soldier in world.events["hit"].others and units.gap(soldier, dummy) <= 0.3


def test_an_archer_on_a_deck_shoots_those_who_cannot_get_at_him(world):
    lay(world, 1, np.s_[10:13, 10:13], 2.5)
    archer = world.units.spawn(ARCHER, (12.6, 11.5), floor=1)
    soldier = world.units.spawn(SOLDIER, (17, 11.5), 1)
    world.advance(3)
    assert lost(world, soldier) >= 20 and not lost(world, archer)
    assert world.units.position[soldier].tolist() == [17, 11.5]


def test_least_range_splash_and_a_tower(world):
    units = world.units
    catapult = units.spawn(armed(BOW, least_range=4, splash=1.5, arc=2, cooldown=9), (20, 10))
    ids = units.spawn(DUMMY, [(22, 10), (22, 11.7), (22, 12.4)], 1)
    friend = units.spawn(DUMMY, (22, 9), 0)
    units.attack(catapult, ids[0])
    tower = replace(ARCHER, sprite="tower", building=True, eye_height=3)
    units.spawn(tower, (5, 25), 1)
    passer = units.spawn(DUMMY, (12, 25))
    world.advance(2.5)
    assert units.gap(catapult, ids[0]) > 3.99
    assert lost(world, [*ids, friend]).tolist() == [10, 10, 0, 0] and lost(world, passer) >= 20


def test_armour_a_script_and_effects():
    rules = iso.Rules()
    rules.armor("plate", pierce=0.25)

    @rules.damage
    def double_from_the_west(world, hits):
        hits.amounts[hits.positions[:, 0] < 10] *= world.data["factor"]

    world = iso.World(48, 32, rules=rules)
    world.data["factor"], units = 2, world.units
    effects = {"stun": 0.5, "slow": 2, "poison": 3, "poison_damage": 0.5}
    spear = armed(SWORD, damage_type="pierce", cooldown=100, **effects)
    spears = units.spawn(spear, [(5, 5), (25, 5), (25, 25)])
    plated = units.spawn(replace(DUMMY, armor="plate"), [(5.8, 5), (25.8, 5)], 1)
    frail = units.spawn(iso.UnitKind(health=11), (25.8, 25), 1)
    world.advance(0.5)
    assert world.events["hit"].amounts.tolist() == [5, 2.5, 10]
    assert units.stun[plated].min() > 0.2 and units.slow[plated].min() > 1.7
    world.advance(4)
    assert lost(world, plated) == pytest.approx([6.5, 4])
    assert (world.events["died"].units, world.events["died"].others) == ([frail], [spears[2]])
    world.data["factor"] = np.nan
    units.spawn(SOLDIER, (6.6, 5))
    with pytest.raises(iso.Error, match="amount of damage"):
        world.advance(1)
    assert lost(world, plated[0]) == pytest.approx(16.5)


def test_a_stunned_unit_does_not_strike(world):
    soldier, dummy = world.units.spawn(SOLDIER, (5, 5)), world.units.spawn(DUMMY, (5.8, 5), 1)
    world.advance(0.1)
    world.units.stun[soldier] = 3
    world.advance(2.9)
    assert not lost(world, dummy)
    world.advance(0.5)
    assert lost(world, dummy) == 10


@pytest.mark.parametrize("kind", [SOLDIER, ARCHER], ids=["sword", "bow"])
def test_a_wall_stops_sight_and_shots_until_it_is_breached(world, kind, tmp_path):
    units = world.units
    units.spawn(WALL, np.c_[np.full(32, 20.5), np.arange(32) + 0.5], 1)
    ids, dummy = units.spawn(kind, block(10, 14, 2, 2)), units.spawn(DUMMY, (23, 15), 1)
    world.watch(0)
    assert not world.visible(0)[15, 22] and world.find_path((10, 15), (30, 15)) is None
    assert world.projectiles.trace((18, 15), (23, 15), team=1).blocked
    iso.save(world, tmp_path / "a.world")
    units.attack_move(ids, (30, 15))
    world.advance(16)
    assert lost(world, dummy) > 0 and world.find_path((10, 15), (30, 15)) is not None
    assert (world.map.wall[:, 20] > 0).sum() == len(units.of_kind(WALL)) < 32
    loaded = iso.load(tmp_path / "a.world")
    loaded.units.remove(loaded.units.of_kind(WALL))
    assert not loaded.map.wall.any() and not loaded.map.occluder.any()


def test_a_building_sends_what_it_produces_to_its_rally_point(world):
    hall = world.units.spawn(iso.UnitKind(sprite="house", building=True), (10, 10), 3)
    world.units.rally(hall, (25, 12))
    ids = world.units.produce(hall, SOLDIER, 4)
    world.advance(8)
    assert world.units.waypoints(hall).tolist() == [[25, 12, 0]]
    assert abs(world.units.position[ids] - (25, 12)).max() < 1.5 and world.units.team[ids[0]] == 3


@pytest.mark.parametrize("seed", range(3))
def test_a_battle_is_the_same_after_loading_and_in_a_replay(seed, tmp_path):
    random, world = np.random.default_rng(seed), iso.World(40, 40)
    units, replay = world.units, iso.Replay(world)
    world.map.wall[random.random((40, 40)) < 0.02] = 1.5
    lay(world, 1, np.s_[18:21, 10:24], np.r_[0.5:2.5:0.5, [2.5] * 10])
    world.watch(0)
    kinds = [SOLDIER, ARCHER, armed(BOW, splash=1, arc=2, slow=1, poison=1), WALL]
    kinds += replace(SOLDIER, radius=0), replace(SOLDIER, directions=8)
    for kind in kinds:
        units.spawn(
            replace(kind, health=30), random.uniform(2, 38, (16, 2)), random.integers(0, 3, 16)
        )

    def give_an_order(world, random):
        units = world.units
        ids, place = random.choice(units.ids, 9), random.uniform(1, 39, 2)
        queue = bool(random.integers(2))
        [
            lambda: units.attack(ids, random.choice(units.ids, 9), queue=queue),
            lambda: units.attack_move(ids, place, queue=queue, formation="line"),
            lambda: units.attack_move(ids, place, queue=queue),
            lambda: units.patrol(ids, [place, (20, 30)], queue=queue),
            lambda: units.hold(ids, queue=queue),
            lambda: world.teleport(ids[0], place),
            lambda: units.knock_back(ids, place),
            lambda: units.wander(ids),
        ][random.integers(8)]()

    def play(world, random):
        for _ in range(12):
            give_an_order(world, random)
            world.advance(random.integers(1, 25) / 60)

    play(world, random)
    iso.save(world, tmp_path / "a.world")
    loaded = iso.load(tmp_path / "a.world")
    for each in world, loaded:
        play(each, np.random.default_rng(seed))
    assert len(units) < 90
    assert iso.fingerprint(loaded) == iso.fingerprint(world) == iso.fingerprint(replay.play())


@pytest.mark.parametrize(
    "bad", [{"damage": -1}, {"cooldown": 0}, {"wind_up": 2}, {"least_range": 1}, {"projectile": 3}]
)
def test_a_bad_weapon_is_refused_by_name(bad, world):
    with pytest.raises(iso.Error, match=next(iter(bad))):
        iso.Weapon(**bad)
    for weapon, cause in ({"cue": 40}, "cue"), ({"projectile": "arow"}, "arow"):
        with pytest.raises(iso.Error, match=cause):
            world.units.spawn(armed(SWORD, **weapon), (1, 1))
    assert not len(world.units)


def test_an_attack_move_passes_a_wall_that_does_not_bar_its_way():
    units = (world := iso.World(30, 30)).units
    walls = units.spawn(WALL, [(15.5, y + 0.5) for y in range(10, 20)], team=1)
    idler, raider = units.spawn(SOLDIER, [(13, 12), (5, 15)])
    units.attack_move(raider, (25, 15))
    world.advance(12)
    assert (units.health[walls] == WALL.health).all() and units.quarry(idler) == -1
    assert units.position[raider] == pytest.approx((25, 15), abs=0.2)


def test_a_wall_stands_while_any_that_was_built_on_its_tile_does(world):
    first, second = world.units.spawn(WALL, [(5.5, 5.5)] * 2)
    world.units.remove(second)
    assert world.map.wall[5, 5] == WALL.wall
    world.units.remove(first)
    assert world.map.wall[5, 5] == 0


def test_a_body_that_is_wedged_is_not_thrown_off_the_map():
    world = iso.World(9, 1)
    unit = world.units.spawn(iso.UnitKind(radius=0.8), (2, 0.9))
    world.units.knock_back(unit, (0, 0), 9)
    world.advance(0.5)
    assert world.units.position[unit].tolist() == [2, 0.9]


@pytest.mark.parametrize("radius, room", [(0.3, 8), (0.55, 6)])
def test_attackers_go_round_a_building_to_its_free_sides(radius, room):
    units = (world := iso.World(32, 32)).units
    tower = units.spawn(iso.UnitKind(sprite="tower", building=True, health=1e6), (16, 16), 1)
    units.spawn(iso.UnitKind(sprite="house", building=True), (19.5, 17), 1)
    kind = iso.UnitKind(radius=radius, speed=2.2, weapon=iso.Weapon(cooldown=2))
    units.attack(units.spawn(kind, [(17.5, 22 + 1.2 * n) for n in range(8)]), tower)
    world.advance(16)
    world.advance(4)
    assert len(set(world.events["hit"].others)) >= room


def test_a_building_takes_the_footprint_of_its_new_art(world):
    tower = world.units.spawn(iso.UnitKind(sprite="well", building=True), (9, 9))
    world.units.set_sprite(tower, "house")
    assert world.units.footprint[tower].tolist() == list(iso.Sprite.load("house").footprint)


def test_shots_that_are_stopped_do_not_keep_others_off_their_target():
    units = (world := iso.World(32, 32)).units
    units.hold(units.spawn(replace(DUMMY, radius=0.5), (18.1, 16), 1))
    victim = units.spawn(iso.UnitKind(health=1), (20, 16), 1)
    units.attack(units.spawn(armed(BOW, reach=12, cooldown=0.2, speed=4), (11, 16)), victim)
    world.advance(2)
    assert units.alive(victim)
    units.spawn(SOLDIER, (23, 16))
    world.advance(4)
    assert not units.alive(victim)


@pytest.mark.parametrize("team", [0, 1, 2])
def test_an_archer_steps_out_from_behind_a_building_before_he_shoots(world, team):
    units = world.units
    house = units.spawn(iso.UnitKind(sprite="house", building=True), (12, 12), team)
    archer, dummy = units.spawn(ARCHER, (8.5, 12)), units.spawn(DUMMY, (15.5, 12), 1)
    units.attack(archer, dummy)
    shots = set()
    for _ in range(480):
        world.tick()
        shots |= set(world.projectiles.ids.tolist())
    assert len(shots) >= 4 and lost(world, house) == 0
    assert lost(world, dummy) == 10 * (len(shots) - len(world.projectiles))


def test_an_archer_who_holds_shoots_once_the_building_before_him_is_lower(world):
    units, pixels = world.units, np.full((8, 8, 4), 255, np.uint8)
    tall, low = (iso.Sprite.load(pixels, footprint=(1, 1), height=h) for h in (3, 0.2))
    hut = units.spawn(iso.UnitKind(sprite=tall, building=True), (12.5, 12.5))
    archer, dummy = units.spawn(ARCHER, (9.5, 12.5)), units.spawn(DUMMY, (14.5, 12.5), 1)
    units.hold(archer)
    world.advance(2)
    assert units.quarry(archer) == -1
    units.set_sprite(hut, low)
    world.advance(2)
    assert lost(world, dummy) > 0


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("how", ["allied", "neutral", "converted"])
def test_peace_ends_a_fight(world, how, ordered):
    units = world.units
    one, other = units.spawn(SOLDIER, [(5, 5), (7, 5)], [0, 1])
    if ordered:
        units.attack(one, other)
    world.advance(2)
    if how == "converted":
        units.team[other] = 0
    else:
        world.teams.set(0, 1, how)
    before = lost(world, units.ids)
    world.advance(3)
    assert before.all() and (lost(world, units.ids) == before).all()
    units.attack(one, other)  # a player may still order it
    world.advance(2)
    assert lost(world, other) > before[1]


@pytest.mark.parametrize("watched", [False, True])
def test_an_enemy_across_a_river_is_fought_only_if_the_ford_is_near(watched):
    for ford, is_fought in (13, True), (30, False):
        units = (world := iso.World(40, 32)).units
        world.map.fluid[:ford, 19:21] = iso.Fluid.WATER
        if watched:
            world.watch(0)
        foe = units.spawn(DUMMY, (23, 10), 1)
        guard, passer = units.spawn(SOLDIER, [(16, 10), (17, 20)])
        units.attack_move(passer, (17, 2))
        strayed = 0
        for _ in range(720):
            world.tick()
            strayed = max(strayed, np.hypot(*(units.position[guard] - (16, 10))))
        assert (lost(world, foe) > 0) == is_fought
        assert is_fought or (strayed < 0.7 and units.position[passer][1] < 2.5)


def test_every_arrow_at_a_building_hits_it_from_among_houses_and_walls():
    house, random = (
        iso.UnitKind(sprite="house", building=True, health=1e6),
        np.random.default_rng(1),
    )
    for _ in range(12):
        units = (world := iso.World(24, 24)).units
        hall = units.spawn(house, (14.5, 12), 1)
        units.spawn(house, (10.5, random.integers(9, 16)))
        world.map.wall[random.integers(7, 17, 3), random.integers(8, 13, 3)] = 2
        units.attack(units.spawn(ARCHER, (6, random.uniform(6, 18))), hall)
        world.advance(8)
        assert lost(world, hall) >= 30 and "landed" not in world.events


def test_a_flier_over_a_house_can_be_shot(world):
    units = world.units
    units.spawn(iso.UnitKind(sprite="house", building=True), (20.5, 20), 1)
    flier = units.spawn(iso.UnitKind(flies=True), (25, 20), 1)
    units.move_to(flier, (20.5, 20))
    world.advance(2)
    units.attack(units.spawn(ARCHER, (15, 20)), flier)
    world.advance(2)
    assert lost(world, flier) == 20


@pytest.mark.parametrize(
    ("formation", "changes"),
    [
        ("wedge", {}),
        ("box", {"radius": 0}),
        ("crowd", {"radius": 0.9}),
        ("crowd", {"directions": 4}),
    ],
)
def test_a_whole_army_goes_in_through_the_breach_that_it_makes(formation, changes):
    units = (world := iso.World(40, 40)).units
    ring = [(x, y) for x in range(20, 31) for y in range(20, 31) if {x, y} & {20, 30}]
    units.spawn(iso.UnitKind(wall=1.6), np.add(ring, 0.5), 1)
    army = units.spawn(replace(SOLDIER, **changes), block(3.5, 15.5, 3, 3, apart=2))
    units.attack_move(army, (25.5, 27.8), formation=formation)
    world.advance(45)
    assert len(units.in_box((20, 20), (31, 31), team=0)) == 9
    if "directions" in changes:
        assert len(np.unique(units.position[army].round(2), axis=0)) == 9


@pytest.mark.parametrize("directions", [4, 8])
@pytest.mark.parametrize("target", [replace(WALL, health=1e6), replace(DUMMY, directions=4)])
def test_units_on_tiles_strike_from_the_middles_of_tiles_of_their_own(world, directions, target):
    units, kind = world.units, replace(SOLDIER, directions=directions)
    foe = units.spawn(target, (12.5, 12.5), 1)
    ids = units.spawn(kind, [(5.5, 12.5), (5.5, 5.5), (18.5, 19.5)])
    units.attack(ids, foe)
    world.advance(7)
    world.advance(2)
    assert set(world.events["hit"].others) == set(ids)
    places = units.position[ids]
    assert places[0].tolist() == [11.5, 12.5] and (places % 1 == 0.5).all()
    assert len(np.unique(places, axis=0)) == 3


def test_a_vehicle_turns_to_its_target_before_it_shoots(world):
    units = world.units
    tank = units.spawn(replace(ARCHER, turn_rate=60), (20, 10))
    units.heading[tank], dummy = 0, units.spawn(DUMMY, (15, 10), 1)
    world.advance(2.5)
    assert not len(world.projectiles) and not lost(world, dummy)
    world.advance(1.5)
    assert lost(world, dummy) and units.heading[tank] == pytest.approx(np.pi, abs=1e-5)


def test_a_unit_that_cannot_back_away_from_the_edge_of_the_map_is_blocked(world):
    catapult = world.units.spawn(armed(BOW, least_range=3), (1, 1))
    world.units.attack(catapult, world.units.spawn(DUMMY, (2.5, 2.5), 1))
    world.advance(8)
    assert world.events["blocked"].units == [catapult]


def test_a_wall_on_the_foot_of_a_ramp_blocks_it_and_leaves_nothing_behind(world):
    deck, units = world.map.add_floor(), world.units
    deck.ground[10:13, 6:18], deck.height[10:13, 6:18] = 0, 0.3
    walls = units.spawn(WALL, [(10.5, y + 0.5) for y in range(32)], 1)
    world.tick()
    assert world.find_path((3, 11.5), (21, 11.5)) is None
    units.remove(walls)
    assert not world.map.wall.any() and not deck.wall[:].any()


def test_an_archer_at_the_edge_of_his_range_keeps_to_his_path_round_a_wall(world):
    world.map.wall[:12, 25] = 2
    dummy = world.units.spawn(DUMMY, (23.5, 3), 1)
    world.units.attack(world.units.spawn(ARCHER, (26.5, 11.1)), dummy)
    world.advance(4)
    assert lost(world, dummy) > 0


def sniped(world, sniper_at=(20, 16), **changes):
    """A guard that sees 6 tiles, and an archer 10 tiles away that outranges it."""
    guard = world.units.spawn(replace(SOLDIER, sight=6, health=1000, **changes), (10.5, 16.5))
    bow = replace(BOW, reach=40, speed=30)
    sniper = world.units.spawn(iso.UnitKind(weapon=bow, sight=40, health=30), sniper_at, 1)
    world.units.hold(sniper)
    return guard, sniper


@pytest.mark.parametrize("changes", [{}, {"radius": 0}, {"directions": 8}, {"turn_rate": 180}])
@pytest.mark.parametrize("watched", [False, True])
def test_a_guard_shot_from_beyond_its_sight_finds_the_shooter_and_returns(world, changes, watched):
    guard, sniper = sniped(world, **changes)
    if watched:
        world.watch(0)
    world.advance(20)
    assert not world.units.alive(sniper) and not world.units.moving(guard)
    assert np.hypot(*(world.units.position[guard] - (10.5, 16.5))) < 0.3
    assert "arrived" not in world.events and "blocked" not in world.events


def test_a_unit_that_came_by_an_attack_move_also_looks_for_a_shooter(world):
    guard = world.units.spawn(replace(SOLDIER, sight=6, health=1000), (5, 16))
    world.units.attack_move(guard, (10, 16))
    world.advance(3)
    world.units.hold(sniper := world.units.spawn(replace(ARCHER, sight=9, health=30), (18, 16), 1))
    world.advance(12)
    assert not world.units.alive(sniper)


def test_a_guard_does_not_look_for_a_shooter_that_is_dead(world):
    guard, sniper = sniped(world)
    while not len(world.projectiles):
        world.tick()
    world.units.remove(sniper)
    world.advance(1)
    assert lost(world, guard) and not world.units.moving(guard)


@pytest.mark.parametrize("why", ["fog hides it", "it is in reach"])
def test_a_hundred_attackers_take_no_step_toward_a_unit_if(world, why):
    world.watch(0)
    bow = replace(BOW, reach=30 if why == "it is in reach" else 5)
    kind = iso.UnitKind(weapon=bow, sight=30 if why == "it is in reach" else 5)
    ids, foe = world.units.spawn(kind, block(3, 3, 10, 10)), world.units.spawn(DUMMY, (28, 9), 1)
    world.tick()
    world.units.attack(ids, foe)
    world.advance(0.5)
    assert (world.units.position[ids] == block(3, 3, 10, 10)).all()


def test_a_stunned_unit_on_an_attack_move_keeps_its_target(world):
    soldier, foe = world.units.spawn(SOLDIER, (5, 5)), world.units.spawn(DUMMY, (5.8, 5), 1)
    world.units.attack_move(soldier, (20, 5))
    world.units.stun[soldier] = 5
    world.advance(0.45)
    assert world.units.quarry(soldier) == foe and world.units._table["attackers"][foe] == 1


def test_a_far_shooter_cannot_lure_a_guard_across_the_map(world):
    guard, sniper = sniped(world, (46, 16))
    furthest = 0
    for _ in range(60):
        world.advance(0.5)
        furthest = max(furthest, world.units.position[guard][0] - 10.5)
    assert 6 < furthest < 18 and not lost(world, sniper)


@pytest.mark.parametrize("why", ["it holds", "it is a hero", "a ditch is in the way"])
def test_not_every_unit_goes_to_look_for_a_shooter(world, why):
    guard, _ = sniped(world, weapon=replace(SWORD, automatic=why != "it is a hero"))
    if why == "it holds":
        world.units.hold(guard)
    world.map.nav[:, 12] = iso.Nav.IMPASSABLE * (why == "a ditch is in the way")
    world.advance(4)
    assert lost(world, guard) >= 30 and (world.units.position[guard] == (10.5, 16.5)).all()


def test_a_shot_strikes_the_same_unit_in_a_world_with_thousands_more():
    def hits(bystanders):
        world = iso.World(128, 128)
        world.units.spawn(DUMMY, block(10, 10, 5, 5, 1.7), 1)
        world.units.spawn(iso.UnitKind(sprite="house", building=True), (22, 12), 1)
        world.units.spawn(DUMMY, block(60, 60, bystanders, 50), 1)
        for y in np.arange(8, 20, 0.37):
            world.projectiles.launch((28, y), (2, 20 - y / 2), speed=200)
            world.advance(0.3)
            yield world.events["hit"].units.tolist()

    few = [*hits(0)]
    assert few == [*hits(50)] and len({id for ids in few for id in ids}) > 4


def test_an_attack_move_whose_goal_a_friend_holds_ends_as_soon_as_a_move_does(world):
    world.units.spawn(DUMMY, [(12.5, 5.5), (12.5, 20.5)])
    mover, attacker = ids = world.units.spawn(SOLDIER, [(8.5, 5.5), (8.5, 20.5)])
    world.units.move_to(mover, (12.5, 5.5))
    world.units.attack_move(attacker, (12.5, 20.5))
    world.advance(6)
    assert not world.units.moving(ids).any()


@pytest.mark.parametrize("target", ["stands", "walks away", "is a house", "is walled in"])
def test_a_hundred_attackers_of_one_unit_go_round_a_wall_together(target):
    world = iso.World(80, 60)
    units, world.map.wall[:50, 30] = world.units, 1
    kind = iso.UnitKind(sprite="house", building=True) if target == "is a house" else DUMMY
    foe = units.spawn(replace(kind, health=300), (60.5, 10.5), 1)
    if target == "is walled in":
        world.map.wall[6:15, 56:65], world.map.wall[7:14, 57:64] = 1, 0
    units.attack(ids := units.spawn(SOLDIER, block(5, 5, 10, 10)), foe)
    world.advance(3)
    assert units.moving(ids).all() and (units.quarry(ids) == foe).all()
    assert len(world._movement.groups.groups) == 1
    if target == "walks away":
        units.move_to(foe, (75, 55))
    world.advance(60)
    assert units.alive(foe) == (target == "is walled in")
    assert (units.position[ids][:, 0] > 30).all()
    assert units.alive(foe) or not units.moving(ids).any()


def test_one_attacker_finds_its_way_through_a_maze_that_needs_a_flow_field(monkeypatch):
    monkeypatch.setattr("isolume.sim.movement.planner.LONGEST_SEARCH", 3)
    world = iso.World(24, 24)
    world.map.wall[:20, 6], world.map.wall[4:, 12], world.map.wall[:20, 18] = 1, 1, 1
    foe = world.units.spawn(DUMMY, (22, 2), 1)
    world.units.attack(world.units.spawn(SOLDIER, (2, 2)), foe)
    world.advance(35)
    assert lost(world, foe)
