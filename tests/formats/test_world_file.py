from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from busy import SOLDIER, SPRITE, busy_world, rules
from isolume.core.reading import blaming
from isolume.formats.world.document import build, describe

# What a world works out again, or is only tied to. Anything else has to come back from a file.
NOT_STATE = {
    "World": "levels _paths _pathfinder art features flags _systems",
    "Map": "_write_watchers layers _wall_lag _on_write",
    "Floor": "layers _wall_lag _on_write",
    "Bounds": "lists",
    "Surface": """_changes _edits _height_range _level _bounds floors presence _layout
        _earlier_versions _slots _slots_used _tiles""",
    "Art": "_texture_numbers _first_clips",
    "Sprite": "_digest _pixels_above_pivot",
    "Texture": "digest",
    "Store": "version versions written before_write check _unfilled",
    "Table": "reserves _writes _defaults version _unseen_writes _on_write _views _free_buffer",
    "Scenery": "_now _on_add",
    "Features": "_cache _observers",
    "Scripts": "rules",
    "TimerQueue": "_heap",
    "TriggerSystem": "_index",
    "SpawnSystem": "_grids",
    "Flags": "_version _lagging",
    "UnitStore": "_kind_index _emitter_index _wounded before_removal",
    "UnitQueries": "_indices _version",
    "AnimationSystem": "_next_due",
    "Remains": "_emitter_index",
    "Column": "_assign",
    "MovementSystem": """_passability _grids _grid_stack _changes _unchecked _crowds _quiet_at
        _still_since""",
    "Dispatcher": "_passability has_tasks",
    "Grouper": "_grids _passability",
    "Buildings": "settled",
    "FloorSystem": "_passability _in_the_air _placed_at _moved_at wants_paths",
    "Projectiles": "_solids",
    "LinkVersions": "version versions",
    "PathPlanner": "_pathfinder pending",
    "GroupSystem": "_grids _leader",
    "Group": "members",
    "March": "members",
    "Routes": "points",
    "VisibilitySystem": """_solids ground _discovered _cast_in _viewers _rooms _ticked _watchers
        _sharing _slots""",
    "MemorySystem": "_copies _hid_nothing",
    "BuildingMemory": "_ticked _unseen _names _column_count",
    "MapMemory": "layers _tables refreshed _versions _outdated _ticked",  # tests/sim/test_memory.py
    "EmitterMemory": "_key version",
}


def assert_same(one, other, path, seen):
    if id(one) in seen:
        return
    if isinstance(one, np.ndarray):
        np.testing.assert_array_equal(one, other, path, strict=type(one) is np.ndarray)
    elif isinstance(one, dict):
        assert one.keys() == other.keys(), path
        for key in one:
            assert_same(one[key], other[key], f"{path}[{key!r}]", seen)
    elif isinstance(one, list | tuple):
        for index, pair in enumerate(zip(one, other, strict=True)):
            assert_same(*pair, f"{path}[{index}]", seen)
    elif isinstance(one, np.random.Generator):
        assert one.bit_generator.state == other.bit_generator.state
    elif hasattr(one, "__dict__"):
        seen.add(id(one))
        kind = type(one).__name__
        for name in vars(one).keys() - {
            "_journal",
            "_registered",
            *NOT_STATE.get(kind, "").split(),
        }:
            ours, theirs = getattr(one, name), getattr(other, name)
            if name == "_arrays":
                ours, theirs = one.dump()["columns"], other.dump()["columns"]
            elif name == "_placed":
                ours, theirs = (
                    [list(group.values()) for group in each.values()] for each in (ours, theirs)
                )
            assert_same(ours, theirs, f"{path}.{name}", seen)
    else:
        assert one == other or one != one, path


@pytest.mark.parametrize("ticks", [0, 2, 200, 700])
def test_every_field_comes_back_and_the_future_is_the_same(tmp_path, ticks):
    world = busy_world()
    world.advance(ticks / 60 + 0.001)
    world.map.wall[30:34, 20] = 1  # an edit that no tick has seen yet
    iso.save(world, path := tmp_path / "é game #1?.world")
    loaded = iso.load(path, rules)
    for name in world.levels:
        assert_same(world.levels[name], loaded.levels[name], name, set())
    for each in world, loaded:
        each.units.spawn(SOLDIER, (3, 30))
        each.map.scenery.add(SPRITE, (3, 31))
        each.advance(6)
    assert iso.fingerprint(loaded) == iso.fingerprint(world)
    assert len(loaded.units.of_kind(SOLDIER)) == len(world.units.of_kind(SOLDIER)) > 30
    world.tick()
    assert iso.fingerprint(loaded) != iso.fingerprint(world)


def test_a_field_that_is_not_saved_is_noticed():
    world = busy_world()
    loaded = build(describe(world), rules)
    world._spawners.mood, loaded._spawners.mood = 1, 0
    with pytest.raises(AssertionError, match="mood"):
        assert_same(world, loaded, "", set())


def test_a_few_bytes_cannot_ask_for_all_of_memory():
    document = describe(iso.World(8, 8))
    level = msgspec.msgpack.decode(document["game", "main"])
    level[level.index("size") + 1] = ["tuple", 4096, 4096]
    level[level.index("image_layers") + 1] = ["list", *range(1000)]
    document["game", "main"] = msgspec.msgpack.encode(level)
    with pytest.raises(iso.Error, match="more than the limit"):
        build(document, rules)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda world: world._spawners.owed.update({5: ""}),
        lambda world: world._spawners.listening.update({1: 5}),
        lambda world: vars(world._scripts.timers[0]).update(every=10**400),
        lambda world: vars(world.features).update(_next_id=1 << 40),
    ],
)
def test_state_that_would_fail_in_play_is_refused(spoil):
    spoil(world := busy_world())
    with pytest.raises(iso.Error):
        build(describe(world), rules)


def test_features_outlive_a_change_to_their_class_and_keep_what_their_data_was_given():
    def game_with(**fields):
        hints = {name: type(value) for name, value in fields.items()}
        kind = type("Chest", (iso.Marker,), fields | {"__annotations__": hints})
        (own := iso.Rules()).feature(kind)
        return own, kind

    old_rules, old_chest = game_with(gold=0)
    world = iso.World(8, 8, rules=old_rules)
    id = world.add(old_chest((1, 2), gold=5, outline=[(0, 0), (1, 1)]))
    world.features[id].data["seen"] = np.arange(2)
    for own, chest in (old_rules, old_chest), game_with(gold=0, locked=True):
        expected = chest((1, 2), gold=5, outline=[(0, 0), (1, 1)], data={"seen": [0, 1]})
        assert build(describe(world), own).features[id] == expected
    with pytest.raises(iso.Error, match=r"Chest\.gold"):
        build(describe(world), game_with(gold="")[0])
    world.features[id].data["seen"] = b"bytes"
    with pytest.raises(iso.Error, match="plain data"):
        describe(world)


def test_what_cannot_be_saved_or_opened_says_why(tmp_path):
    iso.save(world := busy_world(), path := tmp_path / "a.world")
    with pytest.raises(iso.Error, match="holds a Flood"):
        iso.load(path)
    with pytest.raises(iso.Error, match="No such file"):
        iso.save(world, tmp_path / "nowhere" / "a.world")
    world.data["call"] = print
    with pytest.raises(iso.Error, match="plain data"):
        iso.save(world, path)
    assert [each.name for each in tmp_path.iterdir()] == ["a.world"]


@pytest.fixture(scope="module")
def document():
    (world := busy_world()).advance(1)
    return describe(world)


@given(seed=st.integers(0, 10**6))
def test_damaged_state_is_refused_or_plays(document, seed):
    random = np.random.default_rng(seed)
    paths = [path for path in document if len(path) in (2, 4)]
    data = bytearray(document[path := paths[random.integers(len(paths))]])
    data[random.integers(len(data))] = random.choice([0, 0x7F, 0xFF, random.integers(256)])
    try:
        with blaming(Path("fuzz")):
            world = build(document | {path: bytes(data)}, rules)
    except iso.Error:
        return
    world._scripts.timers = []
    try:
        world.advance(0.1)
    except iso.Error as error:
        assert "is called" in str(error)  # a script or a kind was renamed


def test_saved_games_go_to_the_users_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    iso.save(iso.World(2, 2), iso.user_file("My Game", "slot 1.world"))
    assert (tmp_path / "My Game" / "slot 1.world").exists()
    with pytest.raises(iso.Error, match="cannot be the name"):
        iso.user_file("My Game", "../x")


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, np.float64])
@pytest.mark.parametrize("shape", [(), (2,)])
def test_a_column_of_any_type_lives_through_generations_of_saves(tmp_path, dtype, shape):
    world = iso.World(8, 8)
    world.units.add_column("own", dtype, 1, shape)
    world.units.spawn(iso.UnitKind(), (2, 2))
    first = iso.fingerprint(world)
    for _ in range(2):
        iso.save(world, tmp_path / "a.world")
        world = iso.load(tmp_path / "a.world")
        assert iso.fingerprint(world) == first


def test_a_save_made_by_a_script_holds_its_whole_tick(tmp_path):
    @(own := iso.Rules()).script
    def checkpoint(world, event):
        world.data[event.units[0]] = world.data.get(event.units[0], 0) + 1
        iso.save(world, tmp_path / f"{event.name}.world")

    world = iso.World(8, 8, rules=own)
    world.add(iso.Switch((2, 2, 1, 1), once=True, script="checkpoint"))
    world.when("died", checkpoint, repeat=True)
    lever_puller, victim = world.units.spawn(iso.UnitKind(), [(2.5, 2.5), (6, 6)])
    world.use(lever_puller)
    assert iso.load(tmp_path / "trigger.world", own).flags.get((2, 2), 0)
    world.units.damage(victim, 100)
    world.tick()
    assert iso.fingerprint(iso.load(tmp_path / "died.world", own)) == iso.fingerprint(world)


def test_what_could_not_be_opened_again_is_refused_and_a_dropped_field_is_passed_over(tmp_path):
    class Torch(iso.Lamp):
        fuel: int = 3

    world, own = iso.World(8, 8), iso.Rules()
    world.units.attach(world.units.spawn(iso.UnitKind(), (2, 2)), Torch())
    with pytest.raises(iso.Error, match="Torch cannot be saved until"):
        iso.save(world, path := tmp_path / "a.world")
    with pytest.raises(iso.Error, match="no subclasses"):
        type("Monster", (iso.UnitKind,), {})
    world = iso.World(8, 8)
    world.add(world.rules.feature(Torch)((1, 1), radius=2))
    iso.save(world, path)
    own.feature(type("Torch", (iso.Lamp,), {}))
    assert iso.load(path, own).features[1].radius == 2


def test_a_save_opens_on_the_level_that_the_hero_went_to(tmp_path):
    world = iso.World(8, 8)
    world.levels.add("cellar", iso.World(8, 8))
    world.hero = world.units.spawn(iso.UnitKind(), (2, 2))
    world.teleport(world.hero, (3, 3), "cellar")
    iso.save(world, tmp_path / "a.world")
    assert iso.load(tmp_path / "a.world").name == "cellar"


def test_scenery_that_a_flag_placed_and_the_game_removed_stays_away(tmp_path):
    world = iso.World(8, 8)
    world.add(iso.PlaceScenery((2, 2, 1, 1), sprite="oak"))
    world.flags.set((2, 2), 0)
    world.map.scenery.remove(world.map.scenery.ids)
    iso.save(world, tmp_path / "a.world")
    world = iso.load(tmp_path / "a.world")
    assert not len(world.map.scenery)
    for _ in range(2):
        world.flags.toggle((2, 2), 0)
    assert len(world.map.scenery) == 1


def test_two_names_for_one_list_or_dict_come_back_as_one():
    world, quest, doubled = iso.World(4, 4), {"step": 0}, [1]
    for _ in range(30):
        doubled = [doubled, doubled]
    world.map.properties["quest"] = quest
    world.data.update(all=[(quest,)], active=quest, own=world.map.properties, doubled=doubled)
    loaded = build(describe(world), rules)
    data = loaded.data
    assert data["all"][0][0] is data["active"] is loaded.map.properties["quest"]
    assert data["own"] is loaded.map.properties and data["doubled"][0] is data["doubled"][1]
    assert iso.fingerprint(loaded) == iso.fingerprint(world)
    quest["loop"] = [quest]
    with pytest.raises(iso.Error, match="holds itself"):
        describe(world)


@pytest.mark.parametrize("value", ["\ud800", 10**5000, {0.5: 1}], ids=["text", "number", "key"])
def test_data_that_a_file_cannot_hold_is_refused_by_name(value):
    (world := iso.World(4, 4)).data["odd"] = value
    with pytest.raises(iso.Error, match=r"world\.data must be"):
        describe(world)
