import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from isolume.maps.feature import MOST_IDS

GHOST = iso.UnitKind(radius=0)
rules = iso.Rules()


@rules.script
def log(world, event):
    world.data.setdefault("log", []).append(
        (event.data.get("name"), world.clock.ticks, *event.units)
    )


@rules.feature
class Raise(iso.Action):
    by: float = 1

    def apply(self, patch):
        patch.wall = patch.wall / 2 + self.by


@pytest.fixture
def world():
    return iso.World(40, 40, rules=rules)


def names(world):
    return [entry[0] for entry in world.data.get("log", [])]


def flagged_map():
    world = iso.World(40, 20, rules=rules)
    world.map.wall[4, :], world.map.occluder[4, :] = 3, True
    world.map.scenery.add("door", (6.5, 8.5), occludes=True)
    for action in (
        iso.WallUp((2, 2, 20, 4), flag=2, height=1),
        iso.WallDown((4, 3, 4, 4), flag=0),
        Raise((0, 0, 9, 9), flag=1),
        Raise((3, 3, 2, 2), flag=3, by=2),
        iso.ChangeScenery((6, 8, 1, 1), flag=0),
        iso.PlaceScenery((10, 10, 1, 1), flag=1, sprite="rock", occludes=True),
    ):
        world.add(action)
    return world


def looks(world):
    table = world.map.scenery.table
    scenery = sorted(
        zip(
            *(table[name][table.living_rows()].tolist() for name in ("position", "flag_clip")),
            strict=True,
        )
    )
    return [
        each.tolist() for each in (world.map.live("wall"), world.map.opaque(), world.walkable())
    ], scenery


@given(st.lists(st.tuples(st.sampled_from([3, 17]), st.integers(0, 3)), max_size=12))
def test_any_order_of_flag_changes_gives_the_same_map(changes):
    world, direct, untouched = flagged_map(), flagged_map(), flagged_map()
    for index, (x, flag) in enumerate(changes):
        world.flags.toggle((x, 3), flag)
        world.map.wall[5, index] = direct.map.wall[5, index] = untouched.map.wall[5, index] = 0.5
    for x in range(2):
        direct.flags.set_byte((x, 0), world.flags.bytes[0, x])
    assert looks(world) == looks(direct)
    np.testing.assert_array_equal(world.map.wall, untouched.map.wall)
    for x in range(2):
        world.flags.set_byte((x, 0), 0)
    assert looks(world) == looks(untouched)


def test_a_lever_opens_a_room_on_the_same_tick(world):
    world.map.wall[20], world.map.occluder[20] = 2, True
    world.add(iso.WallDown((30, 20, 1, 1), flag=3))
    lever = world.add(iso.Switch((4, 4, 1, 1), flag=3, target=(30, 20, 1, 1)))
    far, near = world.units.spawn(GHOST, [(9, 4), (5.5, 4)])
    assert world.use(far) is None and not world.revealed()[30, 5]
    assert world.use(near) == lever
    assert world.revealed().all() and world.find_path((5, 5), (5, 30)) is not None
    world.tick()
    assert world.events["flag"].data == {"region": [1, 1], "flag": 3, "on": True}
    assert 1.9 < world.flags.wall_lag.values[20, 30] < 2
    world.advance(1)
    assert not world.flags.wall_lag.values.any()


def test_a_wall_that_rises_on_a_unit_puts_it_out(world):
    unit = world.units.spawn(iso.UnitKind(), (5.2, 5.5))
    world.advance(0.1)
    world.map.wall[5, 5] = 1
    world.tick()
    assert world.units.position[unit].tolist() == [4.5, 5.5]


@pytest.mark.parametrize("speed", [3, 9000])
@pytest.mark.parametrize("radius", [0, 0.3])
def test_no_speed_skips_a_trigger_even_at_a_corner(world, speed, radius):
    for on in "enter", "stay", "leave":
        world.add(iso.Trigger((30, 2, 0.5, 0.5), on=on, name=on, script="log"))
    world.add(iso.Trigger((15, 15, 4, 4), name="on the chord", script="log"))
    world.add(iso.Trigger((30, 2, 1, 1), name="another team", team=1, script="log"))
    unit = world.units.spawn(iso.UnitKind(speed=speed, radius=radius), (2, 2.2))
    world.units.follow(unit, [(30.2, 2.2), (30.2, 30)])
    world.advance(20)
    assert list(dict.fromkeys(names(world))) == ["enter", "stay", "leave"]
    assert names(world).count("enter") == names(world).count("leave") == 1


def test_teleports_that_point_at_each_other_do_not_loop(world):
    world.add(iso.Teleport((5, 5, 1, 1), to=(20.5, 20.5)))
    world.add(iso.Teleport((20, 20, 1, 1), to=(5.5, 5.5)))
    world.add(iso.Trigger((10, 10, 4, 4), name="between", script="log"))
    unit = world.units.spawn(GHOST, (3, 5.5))
    world.units.follow(unit, (9, 5.5))
    world.advance(3)
    assert world.units.position[unit].tolist() == [20.5, 20.5]
    assert len(world.events["teleported"].units) == 1 and not names(world)
    world.units.follow(unit, [(22, 20.5), (20.5, 20.5)])
    world.advance(3)
    assert world.units.position[unit].tolist() == [5.5, 5.5]
    world.map.nav[30, 30] = iso.Nav.NO_TELEPORT | iso.Nav.NO_SPELLS
    assert world.teleport(unit, (30, 30)) == -1
    assert world.map.allows([(30, 30), (1, 1)], iso.Nav.NO_SPELLS).tolist() == [False, True]


def test_a_teleport_to_another_level_keeps_the_units_state(world):
    world.levels.add("cellar", cellar := iso.World(8, 8))
    world.add(iso.Teleport((5, 5, 1, 1), to=(2.5, 2.5), level="cellar"))
    cellar.add(iso.Teleport((2, 2, 1, 1), to=(5.5, 5.5), level="main"))
    world.hero = hero = world.units.spawn(iso.UnitKind(health=50), (5.5, 5.5), team=3)
    world.units.add_column("gold", int)[hero] = 12
    world.units.damage(hero, 20)
    world.tick()
    cellar.advance(1)
    assert (world.levels.current, world.hero, len(world.units)) == (cellar, None, 0)
    units, hero = cellar.units, cellar.hero
    assert (units.health[hero], units.team[hero], units["gold"][hero]) == (30, 3, 12)


def test_a_shrine_heals_by_the_second_and_a_trigger_can_fire_once(world):
    world.add(iso.Heal((0, 0, 5, 5), amount=10))
    world.add(iso.Trigger((0, 0, 5, 5), on="stay", once=True, script="log"))
    ids = world.units.spawn(GHOST, [(1, 1), (2, 2), (9, 9)])
    world.units.damage(ids, [50, 5, 50])
    world.advance(2)
    np.testing.assert_allclose(world.units.health[ids], [70, 100, 50], atol=1e-3)
    assert len(names(world)) == 1


def test_timers_and_waits_call_scripts_by_name(world):
    first, second = world.units.spawn(GHOST, [(1, 1), (4, 1)])
    world.units.follow([first, second], (7.01, 1))
    world.after(0.5, "log", {"name": "once"})
    world.cancel(world.after(0.5, log, {"name": "never"}))
    world.after(1.25, log, {"name": "again"}, repeat=True)
    world.when("arrived", log, {"name": "there"}, units=first)
    world.when("bell", log, {"name": "rung"})
    world.emit("bell")
    world.emit("bell")
    world.advance(2.6)
    assert world.data["log"] == [
        ("rung", 1),
        ("once", 30),
        ("again", 75),
        ("there", 121, first),
        ("again", 150),
    ]


def test_damage_comes_in_batches_and_the_dead_are_reported_then_removed(world):
    a, b, c = world.units.spawn(GHOST, [(1, 1), (2, 2), (3, 3)], team=[0, 1, 2])
    assert world.units.damage([a, b, b, c], [99, 50, 50, 0]).tolist() == [b]
    world.units.heal([a, b], 500)
    assert not len(world.units.damage(b, 1))
    world.when("died", log)
    world.tick()
    died = world.events["died"]
    assert (died.units, died.teams, died.positions.tolist()) == ([b], [1], [[2, 2]])
    assert world.units.health[:].tolist() == [100, 100] and world.data["log"] == [(None, 1, b)]
    assert len(world.remains.bodies) == 1
    world.advance(6)
    assert not len(world.remains.bodies)


def test_an_animation_plays_once_and_reports_its_blow(world):
    unit = world.units.spawn(GHOST, (1, 1))
    world.units.play(unit, "attack", once=True, cue=3)  # 6 frames, 12 a second
    for event in "cue", "played":
        world.when(event, log, {"name": event}, repeat=True)
    world.advance(2)
    assert world.data["log"] == [("cue", 15, unit), ("played", 30, unit)]
    assert not world.units.playing(unit)


def test_a_spawner_keeps_its_density_out_of_sight_and_after_a_delay(world):
    world.map.fluid[:10] = iso.Fluid.WATER
    world.units.spawn(iso.UnitKind(sight=8), (10, 15))
    world.eyes = 0
    spawner = world.add(iso.Spawner((0, 0, 20, 20), kind=GHOST, density=0.1, delay=2, roam=0))
    world.tick()
    x, y = world.units.position[swarm := world.spawned_by(spawner)].astype(int).T
    assert len(swarm) == 20 and (y >= 10).all() and not world.visible()[y, x].any()
    world.units.damage(swarm[:5], 100)
    world.advance(1.9)
    assert len(world.spawned_by(spawner)) == 15
    world.advance(0.7)
    assert len(world.spawned_by(spawner)) == 20


@pytest.mark.parametrize(
    ("options", "wall", "count"),
    [({"density": 0}, 0, 0), ({}, 1, 0), ({"cap": 7}, 0, 7), ({"flag": 2}, 0, 0)],
)
def test_a_spawner_minds_its_limits(world, options, wall, count):
    world.map.wall[:] = wall
    world.add(iso.Spawner((0, 0, 2, 2), **{"density": 16} | options))
    world.advance(1)
    assert len(world.units) == count


def test_an_npc_patrols_and_stops_to_be_spoken_to_but_not_through_a_wall(world):
    npc = world.add(iso.Npc((5, 5), behaviour="patrol", route=[(15, 5)], says="Hello", name="Ada"))
    hero, (ada,) = world.units.spawn(GHOST, (8, 7.5)), world.spawned_by(npc)
    world.advance(1)
    world.map.occluder[6] = True
    assert world.usable(hero, 3) is None
    world.map.occluder[6] = False
    assert world.use(hero, 3) == npc
    world.advance(2)
    assert world.events["spoke"].data["says"] == "Hello" and not world.units.moving(ada)
    world.advance(3)
    assert world.units.moving(ada)
    world.remove(npc)
    assert world.units.ids == [hero]


def test_a_building_needs_free_ground_and_then_blocks_paths_and_sight(world):
    world.map.height[20:, :] = 2
    world.units.spawn(GHOST, (30, 10))
    spots = [(10, 10), (30.4, 10), (10, 20), (0.2, 10)]
    assert world.can_build("house", spots).tolist() == [True, False, False, False]
    house = world.build("house", (10.2, 10.2))
    assert np.argwhere(~world.walkable()).tolist() == [[y, x] for y in (9, 10) for x in (9, 10, 11)]
    assert (
        not world.line_of_sight((5, 10), (15, 10)) and len(world.find_path((5, 10), (15, 10))) > 2
    )
    with pytest.raises(iso.Error, match="no room"):
        world.build("house", (11, 11))
    world.map.scenery.remove(house)
    assert world.line_of_sight((5, 10), (15, 10)) and world.can_build("house", (11, 11))


@given(st.integers(0, 999), st.sampled_from([3, 60, 400]), st.floats(0, 300))
def test_queries_match_looking_at_every_unit(seed, count, reach):
    random, world = np.random.default_rng(seed), iso.World(900, 300)
    places, teams = random.random((count, 2)) ** 3 * (900, 300), random.integers(4, size=count)
    units, ids = world.units, world.units.spawn(GHOST, places, teams)
    world.teams.set(0, 1, "allied")
    world.teams.set(0, 2, "neutral")
    gaps = np.hypot(*(places[:, None] - places).T)
    enemies = np.where(
        world.teams.hostile(np.tile(teams, (count, 1)), teams[:, None]) & (gaps <= reach),
        gaps,
        np.inf,
    )
    expected = np.where(enemies.min(axis=1) < np.inf, enemies.argmin(axis=1), -1)
    np.testing.assert_array_equal(units.nearest_enemy(ids, reach), expected)
    pairs = sorted(np.transpose(units.around(places, reach, team=[1, 3])).tolist())
    assert pairs == np.argwhere((gaps <= reach) & (teams % 2 == 1)).tolist()
    np.testing.assert_array_equal(
        units.in_radius(places[0], reach), np.flatnonzero(gaps[0] <= reach)
    )
    np.testing.assert_array_equal(
        units.in_box((reach, 300), (0, 0), 2),
        np.flatnonzero((places[:, 0] <= reach) & (teams == 2)),
    )


class Unregistered(iso.Action):
    pass


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda w: iso.WallDown((1, 1, 1, 1), flag=8), r"WallDown.flag cannot be 8"),
        (lambda w: iso.Trigger((1, 1, 0, 1)), "area cannot be"),
        (lambda w: iso.Teleport((1, 1, 1, 1), on="stay"), "on cannot be 'stay'"),
        (lambda w: iso.Lamp((np.nan, 1)), "at cannot be"),
        (lambda w: w.add(iso.Lamp((41, 1))), "off the"),
        (lambda w: w.add(iso.Npc((1, 1), kind="gobln")), "did you mean 'goblin'"),
        (lambda w: w.add(iso.PlaceScenery((1, 1, 1, 1), sprite="rok")), "did you mean 'rock'"),
        (lambda w: w.add(Raise((1, 1, 1, 1), by=500)), "wall's height"),
        (lambda w: w.add(Unregistered((1, 1, 1, 1))), "register Unregistered"),
        (lambda w: w.after(1, "lgo"), "did you mean 'log'"),
        (lambda w: w.after(1, log, {"world": w}), "plain data"),
        (lambda w: w.remove(5), "no feature 5"),
        (lambda w: w.flags.set((1, 1), 8), "flag must be"),
    ],
)
def test_bad_rules_are_refused_and_change_nothing(world, call, cause):
    before = iso.fingerprint(world)
    with pytest.raises(iso.Error, match=cause):
        call(world)
    assert iso.fingerprint(world) == before


@pytest.mark.parametrize("call", [iso.World.tick, lambda world: world.advance(1)])
@pytest.mark.parametrize("caller", ["timer", "event", "enter", "use"])
def test_a_script_cannot_tick_its_own_world_but_can_another_level(call, caller):
    own = iso.Rules()

    @own.script
    def hurry(world, event):
        call(world.levels["cellar"])
        call(world)

    world = iso.World(4, 4, rules=own)
    world.levels.add("cellar", iso.World(4, 4))
    unit = world.units.spawn(GHOST, (1, 1))
    if caller == "timer":
        world.after(0, hurry)
    elif caller == "event":
        world.when("bell", hurry)
        world.emit("bell")
        world.emit("bell")
    else:
        world.add(iso.Trigger((0, 0, 2, 2), on=caller, script="hurry"))
    with pytest.raises(iso.Error, match="cannot tick or advance its own world"):
        world.use(unit) or world.tick()
    world.advance(0.5)
    assert world.clock.ticks == 30 + (caller != "use") and world.levels["cellar"].time > 0


def test_a_trigger_waits_for_its_flag_and_a_switch_for_the_one_that_it_needs(world):
    world.add(iso.Heal((0, 0, 2, 2), amount=-60, flag=1))
    lever = world.add(iso.Switch((0, 0, 2, 2), flag=1, needs=2))
    unit = world.units.spawn(GHOST, (1, 1))
    world.tick()
    assert world.use(unit) is None and world.units.health[unit] == 100
    world.flags.set((0, 0), 2)
    assert world.use(unit) == lever
    world.tick()
    assert world.units.health[unit] == 99


def test_levels_go_on_sharing_data_that_is_assigned(world):
    world.levels.add("cellar", cellar := iso.World(2, 2))
    world.data = {"gold": 1}
    cellar.data |= {"keys": 2}
    assert world.data == cellar.data == {"gold": 1, "keys": 2}


def test_what_was_clicked_can_be_looked_up(world):
    scenery, npc = world.map.scenery, world.add(iso.Npc((5, 5)))
    oak, well = scenery.add("oak", (2, 2)), scenery.add("well", (9, 9))
    assert (scenery.in_box((3, 3), (2, 0)).tolist(), scenery.sprite_of(well)) == ([oak], "well")
    scenery.remove(oak)
    assert scenery.exists([oak, well]).tolist() == [False, True]
    assert world.units.source[:].tolist() == [npc]
    assert (world.features.get(npc + 1), world.levels.get("attic")) == (None, None)


def test_features_run_out_of_ids_before_a_save_would_refuse_them(world, tmp_path):
    world.features.next_id = MOST_IDS - 1
    world.add(iso.Lamp())
    with pytest.raises(iso.Error, match="at most 67,108,863 features"):
        world.add(iso.Lamp())
    iso.save(world, tmp_path / "full.world")
    assert len(iso.load(tmp_path / "full.world", rules).features) == 1


@pytest.mark.parametrize("speed", [3, 100, 3000])
@pytest.mark.parametrize("is_refused", [False, True])
def test_a_unit_meets_what_lies_before_a_teleport_and_not_what_lies_beyond(speed, is_refused):
    world = iso.World(64, 8)
    world.add(iso.Teleport((12, 4, 1, 1), to=(50, 1)))
    world.add(iso.Heal((11, 4, 1, 1), on="enter", amount=-20))
    world.add(iso.Teleport((10, 4, 1, 1), to=(2, 2)))
    world.add(iso.Heal((9, 4, 1, 1), on="enter", amount=-1))
    world.map.nav[2, 2] = iso.Nav.NO_TELEPORT * is_refused
    unit = world.units.spawn(iso.UnitKind(speed=speed), (4.9, 4.5))
    world.units.move_to(unit, (40, 4.5))
    world.advance(4)
    ending = (*world.units.position[unit], world.units.health[unit])
    assert ending == ((50, 1, 79) if is_refused else (2, 2, 99))


def test_allies_are_allies_on_every_level(tmp_path):
    world, cellar = iso.World(8, 8), iso.World(8, 8)
    cellar.teams.set(0, 3, "neutral")
    world.levels.add("cellar", cellar)
    iso.save(world, tmp_path / "a.world")
    for each in world, iso.load(tmp_path / "a.world"):
        each.teams.set(0, 2, "allied")
        assert each.levels["cellar"].teams.stance(2, 0) == "allied"
        assert each.teams.stance(0, 3) == "neutral"


def test_an_npc_that_stands_holds_its_place_and_keeps_its_unit_as_its_words_change():
    world = iso.World(16, 16)
    (unit,) = world.spawned_by(npc := world.add(iso.Npc((8.5, 8.5))))
    world.units.steer(world.units.spawn(iso.UnitKind(), (7, 8.5)), (1, 0))
    world.advance(2)
    world.replace(npc, iso.Npc((8.5, 8.5), says="Mind where you go."))
    assert world.units.position[unit] == pytest.approx((8.5, 8.5), abs=0.01)


def test_the_clock_goes_on_in_the_level_that_the_hero_enters():
    world, inn = iso.World(8, 8), iso.World(8, 8)
    world.levels.add("inn", inn)
    world.hero, world.hour, world.day_length = world.units.spawn(iso.UnitKind(), (2, 2)), 6, 24
    world.teleport(world.hero, (3, 3), "inn")
    inn.advance(2)
    assert inn.hour == pytest.approx(8)


def test_a_unit_that_a_script_takes_away_does_not_meet_what_lies_beyond():
    world = iso.World(64, 8)

    @world.rules.script
    def trapdoor(world, event):
        world.teleport(event.units, (2, 2))

    world.add(iso.Heal((11, 4, 1, 1), on="enter", amount=-20))
    world.add(iso.Trigger((10, 4, 1, 1), script="trapdoor"))
    world.add(iso.Heal((10, 4, 1, 1), on="enter", amount=-1))
    world.units.move_to(unit := world.units.spawn(iso.UnitKind(speed=3000), (4.9, 4.5)), (40, 4.5))
    world.advance(1)
    assert (*world.units.position[unit], world.units.health[unit]) == (2, 2, 99)


def test_an_npc_can_be_spoken_to_on_the_level_that_it_is_taken_to(tmp_path):
    world, inn = iso.World(32, 32), iso.World(8, 8)
    world.levels.add("inn", inn)
    guide = world.add(iso.Npc((20, 20), behaviour="patrol", route=((30, 30),), says="Hello"))
    world.use(world.units.spawn(GHOST, (20.5, 20)))
    world.teleport(world.spawned_by(guide), (3, 3), "inn")
    world.advance(5)
    iso.save(inn, tmp_path / "a.world")
    inn = iso.load(tmp_path / "a.world").levels["inn"]
    assert inn.features[inn.use(inn.units.spawn(GHOST, (3.5, 3)))].says == "Hello"
    assert not world.features
