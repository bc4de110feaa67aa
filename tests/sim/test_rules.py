import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from isolume.maps.feature import MAX_IDS
from logged import GHOST, Raise, log, rules


@pytest.fixture
def world():
    return iso.World(40, 40, rules=rules)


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
    assert len(world._remains.bodies) == 1
    world.advance(6)
    assert not len(world._remains.bodies)


def test_an_animation_plays_once_and_reports_its_blow(world):
    unit = world.units.spawn(GHOST, (1, 1))
    world.units.play(unit, "attack", once=True, cue=3)  # 6 frames, 12 a second
    for event in "cue", "played":
        world.when(event, log, {"name": event}, repeat=True)
    world.advance(2)
    assert world.data["log"] == [("cue", 15, unit), ("played", 30, unit)]
    assert not world.units.playing(unit)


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
        (lambda w: w.add(Raise((1, 1, 1, 1), by=500)), "wall runs from 0 to 100"),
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
    assert world._clock.ticks == 30 + (caller != "use") and world.levels["cellar"].time > 0


def test_what_was_clicked_can_be_looked_up(world):
    scenery, npc = world.map.scenery, world.add(iso.Npc((5, 5)))
    oak, well = scenery.add("oak", (2, 2)), scenery.add("well", (9, 9))
    assert (scenery.in_box((3, 3), (2, 0)).tolist(), scenery.sprite_of(well)) == ([oak], "well")
    scenery.remove(oak)
    assert scenery.exists([oak, well]).tolist() == [False, True]
    assert world.units.source[:].tolist() == [npc]
    assert (world.features.get(npc + 1), world.levels.get("attic")) == (None, None)


def test_features_run_out_of_ids_before_a_save_would_refuse_them(world, tmp_path):
    world.features._next_id = MAX_IDS - 1
    world.add(iso.Lamp())
    with pytest.raises(iso.Error, match="at most 67,108,863 features"):
        world.add(iso.Lamp())
    iso.save(world, tmp_path / "full.world")
    assert len(iso.load(tmp_path / "full.world", rules).features) == 1


def test_scenery_is_found_by_its_sprite():
    scenery, own = iso.World(16, 16).map.scenery, np.full((4, 4, 4), 255, np.uint8)
    assert not len(scenery.of_sprite("oak"))
    oaks, door = scenery.add("oak", [(1, 1), (3, 3)]), scenery.add("door", (5, 5))
    block = scenery.add(own, (7, 7))
    scenery.show(door, "open")
    scenery.remove(oaks[0])
    assert scenery.of_sprite("oak", "door", "pine").tolist() == [oaks[1], door]
    assert scenery.of_sprite(own.copy()).tolist() == [block]
