"""A game's own columns, kernels, systems and layers."""

import numpy as np
import pytest

import isolume as iso
from isolume.formats.world.document import build, describe
from parties import KIND


def reloaded(world):
    return build(describe(world), world.rules)


@pytest.fixture(params=["no free rows", "a free row"])
def world(request):
    world = iso.World(16, 16)
    world.units.add_column("mana", np.float32, 5, range=(0, 10))
    ids = world.units.spawn(KIND, [(1, 1), (2, 2), (3, 3), (4, 4)])
    world.units.remove(ids[1] if request.param == "a free row" else ids[:0])
    return world


def test_an_edit_reaches_queries_events_saves_and_replays(world):
    units, replay = world.units, iso.Replay(world)
    assert units.nearest((9, 9), 1) == -1
    with units.edit("position", "health", "mana") as (position, health, mana):
        assert type(mana) is np.ndarray and position.tolist() == units.position[units.ids].tolist()
        position[0], health[-1] = (9, 9), 0
        mana += 1
    first, *_, last = units.ids
    assert (units.nearest((9, 9), 1), set(units["mana"])) == (first, {6})
    world.tick()
    assert world.events["died"].units.tolist() == [last]
    assert (
        iso.fingerprint(replay.play()) == iso.fingerprint(reloaded(world)) == iso.fingerprint(world)
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda units, position, mana: mana.fill(11), "mana runs from 0 to 10"),
        (lambda units, position, mana: position.fill(np.nan), "finite"),
        (lambda units, position, mana: position.fill(99), "off the 16x16 map"),
        (lambda units, position, mana: units.spawn(KIND, np.zeros((0, 2))), "after the block"),
    ],
)
def test_an_edit_is_written_whole_or_not_at_all(world, spoil, cause):
    before = iso.fingerprint(world)
    with pytest.raises(iso.Error, match=cause), world.units.edit("position", "mana") as arrays:
        for each in arrays:
            each += 1
        spoil(world.units, *arrays)
    assert iso.fingerprint(world) == before


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["radius"], "read-only"), (["coast"], "no column"), (["mana", "mana"], "named twice")],
)
def test_only_columns_that_can_be_assigned_can_be_edited(world, names, cause):
    with pytest.raises(iso.Error, match=cause), world.units.edit(*names):
        pass


def test_units_that_an_edit_leaves_in_place_keep_their_motion(world):
    world.units.steer(world.units.ids, (1, 0))
    world.tick()
    with world.units.edit("position") as (position,):
        position[0] = 8
    assert world.units.velocity(world.units.ids)[:, 0] == pytest.approx(
        [0] + [3] * (len(position) - 1)
    )


def test_a_declaration_says_what_is_checked_saved_and_carried(world):
    units, cellar = world.units, iso.World(4, 4)
    units.add_column("cache", np.int8, 1, saved=False)[:] = 7
    world.map.add_layer("owner", np.uint8, range=(0, 2))[3, 4] = 2
    world.map.add_layer("scratch", default=0.5, saved=False)[:] = 9
    loaded = reloaded(world)
    assert set(loaded.units["cache"]) == {1} and (loaded.map["scratch"] == 0.5).all()
    assert np.argwhere(loaded.map.add_layer("owner", np.uint8, range=(0, 2))).tolist() == [[3, 4]]
    with pytest.raises(iso.Error, match="owner runs from 0 to 2"):
        loaded.map["owner"][0] = 3
    with pytest.raises(iso.Error, match="mana runs from 0 to 10"):
        loaded.units["mana"] = -1
    world.levels.add("cellar", cellar)
    arrived = world.teleport(units.ids[0], (1, 1), "cellar")
    assert cellar.units["cache"][arrived] == 7


@pytest.mark.parametrize(
    ("declare", "cause"),
    [
        (lambda world: world.map.add_layer("height"), "already has a layer"),
        (lambda world: world.map.add_layer("a", np.uint8, 300), "cannot make 'a'"),
        (lambda world: world.map.add_layer("a", default=2, range=(0, 1)), "default of a"),
        (lambda world: world.map.add_layer("a", np.uint8, range=(0, 999)), "range of a"),
        (lambda world: world.map["nothing"], "no layer is called"),
        (
            lambda world: world.units.add_column("mana", np.float32, range=(0, 1)),
            "runs from 0 to 1",
        ),
    ],
)
def test_a_bad_declaration_is_refused(world, declare, cause):
    with pytest.raises(iso.Error, match=cause):
        declare(world)


def test_a_column_or_a_layer_that_a_file_lacks_has_its_default(world, monkeypatch):
    world.units.sight, world.map.light = 3, 1
    with monkeypatch.context() as patch:
        for spec in world.units._table.specs["sight"], world.map.light.store.spec:
            patch.setattr(spec, "saved", False)
        document = describe(world)
    loaded = build(document, world.rules)
    assert not loaded.units.sight[:].any() and not loaded.map.light.any()


def test_systems_run_in_their_places_and_a_replay_runs_them_again():
    rules, seen = iso.Rules(), []

    @rules.system
    def poison(world):
        with world.units.edit("health") as (health,):
            np.maximum(health - 50, 0, out=health)
        world.map["stain"][0, 0] += 1

    @rules.system(before="movement")
    def early(world):
        seen.append(world.units.position[:, 0].tolist())

    @rules.system(after="early")
    def later(world):
        seen.append(world.replaying)

    assert " ".join(rules.systems).startswith("timers jumps status early later movement")
    assert rules.systems[-3:] == ("poison", "deaths", "events")
    replay = iso.Replay(world := iso.World(8, 8, rules=rules))
    world.map.add_layer("stain")
    world.units.steer(world.units.spawn(KIND, (1, 1)), (1, 0))
    recorded = len(replay._commands)
    world.tick()
    world.tick()
    assert seen == [[1], False, [pytest.approx(1.05)], False] and "died" in world.events
    assert [each.name for each in replay._commands[recorded:]] == ["Tick", "Tick"]
    assert iso.fingerprint(replay.play()) == iso.fingerprint(world) and seen[-1] is True


def test_a_system_that_raises_lets_the_tick_finish_and_a_bad_place_is_refused():
    rules = iso.Rules()

    @rules.system(after="timers")
    def broken(world):
        world.tick()

    world = iso.World(8, 8, rules=rules)
    world.units.damage(world.units.spawn(KIND, (1, 1)), 100)
    with pytest.raises(iso.Error, match="cannot tick"):
        world.tick()
    assert "died" in world.events
    for place, cause in [
        ({"after": "movment"}, "did you mean 'movement'"),
        ({"after": "broken"}, "by itself"),
        ({"before": "sight", "after": "sight"}, "not both"),
    ]:
        with pytest.raises(iso.Error, match=cause):
            rules.system(broken, **place)
