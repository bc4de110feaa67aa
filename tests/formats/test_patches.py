"""Old saved games in a new version of their game."""

import copy
from dataclasses import replace

import numpy as np
import pytest

import busy
import isolume as iso
from helpers import BLUE, GREEN, RED, solid
from isolume.formats.watch import Watcher
from isolume.formats.world import database
from isolume.sim.levels import Levels
from tiled_maps import csv, layer, objects, properties, shown_gids, thing, tileset_of, tmx


class Chest(iso.Trigger):
    gold: int = 0


def rules_with(*levels, **kinds):
    rules = iso.Rules()
    rules.feature(Chest)
    for name, options in kinds.items():
        rules.kind(name, **options)
    for level in levels:
        rules.level(level)
    return rules


def script(rules, name):
    def count(world, event):
        world.data[name] = world.data.get(name, 0) + 1

    count.__name__ = name
    rules.script(count)
    return rules


def sprite(color, *animations):
    named = {name: iso.Animation([0]) for name in ("idle", *animations)}
    return iso.Sprite.load(solid(color), animations=named)


@pytest.fixture
def reload(tmp_path):
    """Saves a world, loads it with other rules, and checks that the file was only read."""

    def reload(world, rules):
        iso.save(world, path := tmp_path / "save.world")
        before = path.read_bytes()
        try:
            loaded = iso.load(path, rules)
        finally:
            assert path.read_bytes() == before
        iso.save(loaded, again := tmp_path / "again.world")
        assert iso.fingerprint(iso.load(again, rules)) == iso.fingerprint(loaded)
        return loaded

    return reload


WALL = 8
TILES = tileset_of(*[("", "")] * 7, ("Terrain", properties(wall=2)))


def village(folder, *things, walls=(), gid=1, side=12):
    ground = np.full((side, side), gid)
    for x, y in walls:
        ground[y, x] = WALL
    return tmx(
        folder, layer(ground.tolist()), objects(*things), tileset=TILES, width=side, height=side
    )


@pytest.mark.parametrize("side", [12, 20])
def test_a_mended_map_keeps_a_looted_chest_a_killed_npc_and_a_built_wall(tmp_path, reload, side):
    first = [
        thing(1, "Chest", (2, 2, 1, 1), gold=50, once=True, on="use"),
        thing(2, "Npc", (4.5, 2.5), says="Hello"),
        thing(3, "Npc", (6.5, 2.5), says="Helo"),
        thing(4, "Chest", (8, 2, 1, 1), gold=5),
        thing(5, "Scenery", (2.5, 9.5), sprite="oak"),
        thing(6, "Scenery", (4.5, 9.5), sprite="oak"),
        thing(7, "Npc", (10.5, 10.5)),
    ]
    world = iso.new_game(rules_with(village(tmp_path, *first, walls=[(0, 0)])))
    world.hero, world.eyes = int(world.units.spawn(iso.UnitKind(), (2.5, 3.2))), 0
    assert world.use(world.hero) == 1
    world.replace(1, Chest((2, 2, 1, 1), gold=0, once=True, on="use"))
    world.units.damage(world.spawned_by(2), 1000)
    (talker,) = world.spawned_by(3)
    world.units.damage(talker, 30)
    world.map.wall[6, 3:6] = 1
    world.map.scenery.remove(world.map.scenery.in_box((2, 9), (3, 10)))
    barrel, lamp = world.map.scenery.add("barrel", (7.5, 7.5)), world.add(iso.Lamp((1, 1)))
    world.teleport(world.hero, (9.5, 5.5))
    world.advance(0.1)

    second = [
        thing(1, "Chest", (1, 2, 1, 1), gold=80, once=True, on="use"),
        thing(2, "Npc", (4.5, 3.5), says="Good day"),
        thing(3, "Npc", (6.5, 3.5), says="Hello"),
        thing(4, "Chest", (8, 2, 1, 1), gold=9),
        first[4],
        thing(8, "Npc", (10.5, 8.5), says="I am new"),
        thing(9, "Scenery", (6.5, 9.5), sprite="well"),
    ]
    path = village(tmp_path, *second, walls=[(9, 5), (4, 6)], gid=2, side=side)
    loaded = reload(world, rules_with(path))

    features, units, map = loaded.features, loaded.units, loaded.map
    assert (features[1].gold, features[1].area[0], features[4].gold) == (0, 1, 9)
    assert not len(loaded.spawned_by(2)) and 7 not in features and len(loaded.spawned_by(8)) == 1
    assert (features[3].says, units.health[talker]) == ("Hello", 70)
    assert units.position[talker].tolist() == [6.5, 3.5] and len(units) == 3
    assert map.wall[6, 3:6].tolist() == [1, 1, 1] and (map.wall[0, 0], map.wall[5, 9]) == (0, 2)
    assert shown_gids(loaded)[1][1] == 2 and features[lamp] == iso.Lamp((1, 1))
    assert sorted(map.scenery.sprite_of(id) for id in map.scenery.ids) == ["barrel", "well"]
    assert map.scenery.sprite_of(barrel) == "barrel"
    assert loaded.walkable()[9, [2, 4, 6]].tolist() == [True, True, False]
    assert np.hypot(*(units.position[loaded.hero] - (9.5, 5.5))) == 1
    assert loaded.explored()[3, 2] and loaded.time == world.time
    loaded.advance(0.5)


def test_what_was_used_once_stays_used_through_two_patches(tmp_path, reload):
    def version(*more):
        trap = thing(1, "Chest", (2, 2, 1, 1), once=True, on="use", gold=len(more))
        return rules_with(village(tmp_path, trap, *more))

    world = iso.new_game(version())
    hero = int(world.units.spawn(iso.UnitKind(), (2.5, 3.2)))
    world.use(hero)
    own = world.map.scenery.add("barrel", (5.5, 5.5))
    oak, well = (
        thing(n, "Scenery", (n + 0.5, 9.5), sprite=x) for n, x in [(2, "oak"), (5, "well")]
    )
    world = reload(world, version(oak))
    world.map.scenery.remove(world.map.scenery.in_box((2, 9), (3, 10)))
    world = reload(world, version(well, oak))
    assert world.usable(hero) is None and world.features[1].gold == 2
    scenery = world.map.scenery
    assert sorted(map(scenery.sprite_of, scenery.ids)) == ["barrel", "well"]
    assert scenery.sprite_of(own) == "barrel"


def test_a_level_made_in_code_keeps_its_ids_though_the_new_one_counts_otherwise(reload):
    def version(number):
        def keep():
            world = iso.World(24, 24, rules=rules)
            if number == 2:
                world.add(iso.Lamp((1, 1)))
                scout = world.units.spawn(rules.kinds["scout"], (20.5, 3.5))
                world.units.patrol(scout, [(20.5, 8.5), (20.5, 3.5)])
                world.after(0.1, "greet")
                world.data["new"] = world.data["gold"] = 5
            else:
                world.after(0.3, "greet", {"old": True})
                world.units.spawn(rules.kinds["scout"], (9.5, 20.5), team=2)
            world.add(iso.WallUp((12, 0, 1, 8), flag=1, height=number))
            world.add(iso.PlaceScenery((14, 14, 1, 1), flag=1))
            world.add(iso.PlaceScenery((14, 10, 1, 1), flag=1))
            world.units.spawn(iso.UnitKind(name="guard"), [(3.5, 3.5 * number), (5.5, 5.5)], team=1)
            world.map.ground[:4] = world.art.texture(solid([RED, GREEN][number - 1]))
            return world

        rules = script(rules_with(keep, scout={}), "greet")
        return rules

    world = iso.new_game(version(1))
    _, moved, killed = world.units.ids
    world.units.remove(killed)
    world.flags.set((1, 1), 1)
    world.map.scenery.remove(world.map.scenery.in_box((14, 14), (15, 15)))
    world.map.ground[9, 9], world.map.ground[9, 8] = (
        world.map.ground[0, 0],
        world.art.texture("sand"),
    )
    world.data["gold"] = 1
    loaded = reload(world, version(2))
    assert isinstance(loaded.features[1], iso.WallUp) and loaded.map.live("wall")[0, 12] == 2
    assert loaded.map.scenery.position[:].tolist() == [[14.5, 10.5]]
    assert loaded.units.position[moved].tolist() == [3.5, 7] and len(loaded.units) == 2
    assert loaded.map.ground[9, 9] == loaded.art.texture(solid(GREEN))
    assert loaded.map.ground[9, 8] == loaded.art.texture("sand")
    loaded.advance(0.6)
    assert loaded.data == {"gold": 1, "new": 5, "greet": 1}
    assert loaded.units.position[loaded.units.ids[loaded.units.ids != moved]][0, 1] > 4.5


def test_a_world_in_which_everything_goes_on_takes_patch_after_patch(reload):
    def version(number):
        def field():
            world, random = busy.busy_world(), np.random.default_rng(number)
            world.levels = Levels(world)
            world.map.wall[random.random(world.map.shape) < 0.05] = 1
            world.map.image_layers[0].place(1, (number, 9))
            world.map.scenery.add("oak", random.uniform(1, 39, (9, 2)))
            return world

        rules = copy.copy(busy.rules)
        rules.kinds, rules._levels = dict(rules.kinds), {}
        rules.kind("soldier", sprite=sprite(BLUE, "x" * number), radius=0.1 * number)
        rules.level(field)
        return rules

    world = iso.new_game(version(1))
    world.remove(*world.features.of(iso.Teleport))
    for number in 2, 3:
        world.advance(1.3)
        ids, scenery = world.units.ids, len(world.map.scenery)
        world = reload(world, version(number))
        assert (world.units.ids.tolist(), len(world.map.scenery)) == (ids.tolist(), scenery)
        assert sorted(world.map.image_layers[0]._pieces["position"][:2, 0]) == [number, 4]
        x, y = world.units.position[world.units.ids[world.units.radius[:] > 0]].astype(int).T
        assert not world.map.live("wall")[y, x].any()


def test_a_route_goes_round_a_new_wall_and_floors_merge_too(reload):
    def version(length):
        def field():
            world = iso.World(16, 16)
            world.map.wall[:length, 8] = 1
            world.map.add_floor().ground[14, : 2 + length] = 0
            world.map.floors[1].height[14] = 3
            return world

        return rules_with(field)

    world = iso.new_game(version(0))
    world.map.floors[1].wall[14, 0] = 1
    world.map.add_floor().ground[0, 0] = 0
    world.units.move_to(unit := world.units.spawn(iso.UnitKind(speed=9), (2.5, 2.5)), (13.5, 2.5))
    world.advance(0.2)
    loaded = reload(world, version(9))
    loaded.advance(3)
    assert loaded.units.position[unit] == pytest.approx((13.5, 2.5), abs=0.1)
    _, upper, own = loaded.map.floors
    assert (upper.wall[14, 0], upper.ground[14, 9], own.ground[0, 0]) == (1, 0, 0)


def test_the_game_moves_with_an_infinite_map(tmp_path, reload):
    def version(*lefts):
        chunk = '<chunk x="{}" y="0" width="16" height="16">' + csv([[1] * 16] * 16) + "</chunk>"
        data = f'<data encoding="csv">{"".join(map(chunk.format, lefts))}</data>'
        things = objects(thing(1, "Npc", (3.5, 3.5)), thing(2, "Scenery", (8.5, 8.5), sprite="oak"))
        return rules_with(tmx(tmp_path, layer([[1]], data=data), things, infinite=1))

    world = iso.new_game(version(0))
    world.map.wall[1, 1], lamp, npc = 1, world.add(iso.Lamp((2, 2))), world.spawned_by(1)
    world.map.scenery.add("barrel", (5.5, 5.5))
    loaded = reload(world, version(-16, 0))
    assert (loaded.map.wall[1, 17], loaded.features[lamp].at) == (1, (18, 2))
    assert loaded.units.position[npc].tolist() == [[19.5, 3.5]]
    assert loaded.map.scenery.position[:].tolist() == [[24.5, 8.5], [21.5, 5.5]]
    loaded.map.scenery.add("barrel", (1.5, 1.5))
    with pytest.raises(iso.Error, match=r"map: the scenery at \(1.5, 1.5\) is off the new map"):
        reload(loaded, version(0))


def test_a_level_is_opened_when_it_is_needed_and_saved_from_then(tmp_path, reload):
    opened = []

    def cave():
        opened.append("cave")
        return iso.World(8 + len(opened), 8)

    door = thing(1, "Teleport", (2, 2, 1, 1), level="cave", to="3,3")
    rules = rules_with(village(tmp_path, door), cave)
    world = iso.new_game(rules)
    world.hero = int(world.units.spawn(iso.UnitKind(), (5, 5)))
    world = reload(world, rules)
    assert not opened and "cave" in world.levels and list(world.levels) == ["map"]
    assert not [path for path in database.read(tmp_path / "save.world") if "cave" in path]
    assert list(iso.load(tmp_path / "save.world").levels) == ["map"]
    with pytest.raises(iso.Error, match="the level 'cave'"):
        reload(world, rules_with(tmp_path / "map.tmx"))
    world.units.follow(world.hero, [(2.5, 2.5)])
    world.advance(1.5)
    assert (world.levels.current.name, opened) == ("cave", ["cave"])
    iso.save(world, tmp_path / "save.world")
    loaded = iso.load(tmp_path / "save.world", rules)
    assert (loaded.name, loaded.map.size, loaded.hero) == ("cave", (10, 8), 0)
    assert loaded.levels["map"].data is loaded.data


def test_a_map_that_a_teleport_leads_to_has_to_be_registered(tmp_path):
    village(tmp_path, thing(1, "Marker", (3.5, 4.5), name="start")).rename(tmp_path / "cellar.tmx")
    path = village(tmp_path, thing(1, "Teleport", (2, 2, 1, 1), level="cellar.tmx"))
    with pytest.raises(iso.Error, match="register that map"):
        iso.new_game(rules_with(path))
    world = iso.new_game(rules_with(path, tmp_path / "cellar.tmx"))
    assert (list(world.levels), world.features[1].to) == (["map"], (3.5, 4.5))
    replay = iso.Replay(world)
    world.units.spawn(iso.UnitKind(), (2.5, 2.5))
    world.tick()
    assert len(replay.play().levels["cellar"].units) == 1 and replay.exact


def test_a_watched_level_reloads_as_a_patch_does(tmp_path):
    world, watcher = iso.new_game(rules_with(village(tmp_path))), Watcher()
    world.map.wall[3, 3] = 1
    assert watcher.latest(watcher.latest(world)) is world
    village(tmp_path, thing(1, "Npc", (1, 1)), gid=2)
    fresh = watcher.latest(watcher.latest(world))
    assert (shown_gids(fresh)[0][0], fresh.map.wall[3, 3], len(fresh.units)) == (2, 1, 1)
    assert watcher.latest(watcher.latest(fresh)) is fresh


def test_units_take_their_kind_s_new_values_but_for_those_set_in_play(reload):
    old = rules_with(orc={"sprite": sprite(RED), "health": 100, "speed": 2, "radius": 0})
    world = iso.World(16, 16, rules=old)
    usual, special, gone = world.units.spawn(old.kinds["orc"], [(2, 2), (4, 4), (6, 6)])
    world.units.remove(gone)
    world.units.damage(usual, 50)
    world.units.speed[special] = 9
    world.units.set_sprite(special, "goblin")
    world.units.patrol(usual, [(12, 2), (2, 2)])
    world.advance(0.5)
    art = sprite(BLUE, "cast", "walk")
    new = rules_with(orc={"sprite": art, "health": 60, "speed": 4, "radius": 0.4})
    units = (loaded := reload(world, new)).units
    assert (units.health[usual], units.max_health[usual], units.radius[usual]) == (30, 60, 0.4)
    assert units.speed[[usual, special]].tolist() == [4, 9]
    shown = [*map(loaded.art._source_of, units._table["idle_clip"][:2])]
    assert shown[0]._same_as(art) and shown[1] == "goblin"
    assert not loaded.art._has(old.kinds["orc"].sprite)
    units.play(usual, "cast")
    loaded.advance(1)
    assert units.position[usual][0] == pytest.approx(7, abs=0.2)


@pytest.mark.parametrize("before", [None, iso.Weapon(damage=1, reach=0.3, cooldown=1)])
def test_a_kind_fights_with_its_new_weapon(reload, before):
    old = rules_with(orc={"weapon": before}, dummy={})
    world = iso.World(8, 8, rules=old)
    world.units.spawn(old.kinds["orc"], (2, 2))
    dummy = world.units.spawn(old.kinds["dummy"], (2.7, 2), team=1)
    loaded = reload(world, rules_with(orc={"weapon": iso.Weapon(damage=40, cooldown=9)}, dummy={}))
    loaded.advance(2)
    assert loaded.units.health[dummy] == 60


def test_a_variant_of_a_kind_is_left_alone_even_after_a_visit_to_an_editor(tmp_path, reload):
    old, new = rules_with(orc={"speed": 2}), rules_with(orc={"speed": 4})
    world = iso.World(8, 8, rules=old)
    for kind in old.kinds["orc"], replace(old.kinds["orc"], speed=9):
        world.units.spawn(kind, (2, 2))
    assert iso.fingerprint(reload(world, old)) == iso.fingerprint(world)
    edited = iso.load(tmp_path / "save.world", new, update=False)
    assert edited.units.speed[:].tolist() == [2, 9]
    assert reload(edited, new).units.speed[:].tolist() == [4, 9]


def test_named_art_is_replaced_wherever_it_is_shown(tmp_path, reload):
    old, new = iso.Rules(), iso.Rules()
    wall, better = old.sprite("wall", sprite(RED, "open")), new.sprite("wall", sprite(BLUE))
    world = iso.World(16, 16, rules=old)
    built = world.map.scenery.add(wall, (3, 3), animation="open")
    world.units.equip(unit := world.units.spawn(iso.UnitKind(), (5, 5)), "shield", wall)
    action = world.add(iso.PlaceScenery((8, 8, 1, 1), sprite=wall))
    world.flags.set((8, 8), 0)
    loaded = reload(world, new)
    shown = [*map(loaded.map.scenery.sprite_of, loaded.map.scenery.ids)]
    shown += loaded.units.equipped(unit)["shield"], loaded.features[action].sprite
    assert [each._same_as(better) for each in shown] == [True] * 4
    for as_saved in iso.load(path := tmp_path / "save.world"), iso.load(path, new, update=False):
        assert as_saved.map.scenery.sprite_of(built)._same_as(wall)


class Coffer(iso.Trigger):
    coins: int = 0


def old_game():
    def town():
        return iso.World(16, 16)

    rules = script(script(rules_with(town, orc={}, rat={}), "pay"), "nag")
    game = type("Old", (iso.Game,), {"title": "Patched"})(world := iso.new_game(rules))
    world.units.add_column("arrows", np.int32, 3)
    world.map.add_layer("fog")[1, 1] = 0.5
    world.units.spawn(rules.kinds["orc"], (3, 3))
    world.add(iso.Npc((5, 5), kind="rat", script="nag"))
    world.add(iso.Teleport((9, 9, 1, 1), level="town", script="pay"))
    world.add(Chest((8, 8, 1, 1), gold=500, name="chest"))
    for name in "pay", "nag":
        world.after(0.1, name)
    return game


class NewGame(iso.Game):
    title, version = "Patched", 3

    def migrate_names(self, rename, version):
        if version < 2:
            rename.script("pay", "salary")
            rename.feature("Chest", "Coffer")
            rename.field("Coffer", "gold", "coins")
        rename.script("salary", "wage")
        rename.script("nag", None)
        rename.kind("orc", "ork")
        rename.kind("rat", None)
        rename.column("arrows", "bolts")
        rename.layer("fog", "mist")
        rename.level("town", "city")

    def migrate_world(self, world, version):
        world.data.setdefault("from", []).append(version)


def new_rules():
    def city():
        return iso.World(16, 16)

    rules = script(iso.Rules(), "wage")
    rules.kind("ork", speed=7), rules.feature(Coffer), rules.level(city)
    return rules


def test_a_game_s_hooks_rename_and_drop_and_run_once(play):
    play(old_game()).game.save()
    game = NewGame()
    for _ in range(2):
        game.load(rules=new_rules())
        game.save()
    world = game.world
    world.advance(0.2)
    assert (world.name, world.data) == ("city", {"from": [1], "wage": 1})
    assert (world.units.speed[:].tolist(), world.units["bolts"][:].tolist()) == ([7], [3])
    assert world.features[world.features.named("chest")].coins == 500
    assert world.map["mist"][1, 1] == 0.5 and not world.features.of(iso.Npc)
    assert [(x.level, x.script) for x in world.features.of(iso.Teleport).values()] == [
        ("city", "wage")
    ]
    with pytest.raises(iso.Error, match="version 3 of the game saved it, and this is 1"):
        old_game().load()


def test_all_that_cannot_be_resolved_is_refused_by_name(reload):
    with pytest.raises(iso.Error) as refusal:
        reload(old_game().world, new_rules())
    lost = "script 'pay'", "script 'nag'", "kind 'orc'", "kind 'rat'", "feature 'Chest'"
    assert [name for name in lost if name not in str(refusal.value)] == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: iso.new_game(iso.Rules()), "no levels"),
        (lambda: iso.new_game(rules_with("gone.tmx")), "gone.tmx"),
        (lambda: iso.new_game(rules_with(dict)), "what the level dict returns"),
        (lambda: iso.new_game(rules_with(dict), "attic"), "attic"),
        (lambda: rules_with("a/map.tmx", "b/map.tmx"), "already a level called 'map'"),
        (lambda: rules_with(lambda: 0), "a function with a name"),
    ],
)
def test_bad_levels(call, cause):
    with pytest.raises(iso.Error, match=cause):
        call()


def two_versions(build, **kinds):
    """Return a new game of `build(world, 1)`, and rules whose level is `build(world, 2)`.

    Each kind has the options of both versions.
    """

    def version(number):
        def main():
            build(world := iso.World(32, 32, rules=rules), number)
            return world

        rules = rules_with(main, **{name: both[number - 1] for name, both in kinds.items()})
        return script(rules, "wave")

    return iso.new_game(version(1)), version(2)


def nothing(world, version):
    pass


def test_a_kind_may_change_after_its_last_unit_has_gone(reload):
    world, rules = two_versions(nothing, rat=({"speed": 1}, {"speed": 2}))
    world.units.remove(world.units.spawn(world.rules.kinds["rat"], (2, 2)))
    world.units.spawn(iso.UnitKind(speed=7), (2, 2))
    assert reload(world, rules).units.speed[:].tolist() == [7]


def test_a_kind_with_no_name_changes_and_its_units_neither_double_nor_rise_again(reload):
    def build(world, version):
        world.units.spawn(iso.UnitKind(sprite="goblin", speed=version), [(9, 9), (12, version)])
        world.hero = world.units.spawn(iso.UnitKind(sprite="hero", speed=version), (version, 3))
        world.add(iso.Npc((20, 20), kind=iso.UnitKind(speed=version)))

    world, rules = two_versions(build)
    world.units.remove(0)
    world.units.position[world.hero] = 5, 5
    patched = reload(world, rules)
    assert patched.units.ids.tolist() == world.units.ids.tolist() and patched.hero == world.hero
    assert patched.units.position[:].tolist() == [[12, 2], [5, 5], [20, 20]]
    assert [patched.units.kinds[n].speed for n in patched.units.kind[:]] == [2, 2, 2]
    assert patched.units.speed[:].tolist() == [2, 2, 2]


def test_what_a_level_gives_its_units_reaches_a_save(reload):
    def build(world, version):
        units = world.units
        units.spawn(iso.UnitKind(), [(3, 3), (3, 6)])
        for x in range(version):
            npc = world.add(iso.Npc((9 + x, 9), name=str(x)))
        if version == 2:
            units.add_column("mana", np.float32)[:] = 9
            units.equip(units.ids, "hand", "rock")
            units.attach(units.ids, iso.Lamp(radius=2))
            world.when("died", "wave", units=world.spawned_by(npc))
            units.hold(units.spawn(iso.UnitKind(name="sentry"), (20, 20)))

    world, rules = two_versions(build)
    world.units.equip(1, "hand", "door")
    world.units.spawn(iso.UnitKind(), (1, 1))
    units = (patched := reload(world, rules)).units
    assert units["mana"][:].tolist() == [9, 9, 9, 0, 9, 0]
    worn = [units.equipped(id).get("hand") for id in units.ids]
    assert worn == ["rock", "door", "rock", None, "rock", None]
    assert (units._table["lamp"] >= 0).tolist() == [True, True, True, False, True, False]
    assert units._table["holding"].tolist() == [False] * 5 + [True]
    units.damage(patched.spawned_by(patched.features.named("1")), 1e6)
    patched.tick()
    assert patched.data == {"wave": 1}


def test_a_level_s_settings_reach_a_save_unless_they_were_changed_in_play(reload):
    def build(world, version):
        world.teams.set(0, 1, ["allied", "hostile"][version - 1])
        if version == 2:
            world.sight_mode, world.eyes, world.hour = "fog", 0, 22
            world.hero, world.art.team_colors[1] = world.units.spawn(iso.UnitKind(), (3, 3)), 0
            world.teams.set(0, 2, "allied")
            world.teams.set(0, 3, "allied")

    world, rules = two_versions(build)
    world.hour = 9
    world.teams.set(0, 3, "neutral")
    world = reload(world, rules)
    assert (world.sight_mode, world.eyes, world.hour, world.hero) == ("fog", 0, 9, 0)
    assert [world.teams.stance(0, n) for n in (1, 2, 3)] == ["hostile", "allied", "neutral"]
    assert not world.art.team_colors[1].any()


@pytest.mark.parametrize(
    ("before", "after", "wanted"),
    [([2, 4], [2, 4, 6], [4, 6]), ([2, 4], [2, 5], [5]), ([2, 4, 6], [1, 6], [6]), ([], [1], [3])],
)
def test_timers_keep_to_the_level_s_new_schedule(reload, before, after, wanted):
    def build(world, version):
        for seconds in (before, after)[version - 1]:
            world.after(seconds, "wave")

    world, rules = two_versions(build)
    world.advance(3)
    assert sorted(round(x.due / 60) for x in reload(world, rules)._scripts.timers) == wanted


@pytest.mark.parametrize("change", [{"radius": 0.7}, {"flies": True}, {"radius": 0}])
def test_units_keep_their_orders_when_their_size_or_way_of_moving_changes(reload, change):
    world, rules = two_versions(nothing, man=({}, change))
    units = world.units
    places = [(2, 2), (2, 6), *((2 + x, 20) for x in range(9))]
    scout, guard, *band = units.spawn(world.rules.kinds["man"], places)
    units.move_to(scout, (12, 2))
    units.move_to(scout, (12, 12), queue=True)
    units.patrol(guard, [(2, 10), (2, 6)])
    units.attack_move(band[1:], (24, 24), formation="box")
    units.escort(band[0], band[1])
    world.advance(1)
    world = reload(world, rules)
    world.advance(12)
    assert np.allclose(world.units.position[scout], 12, atol=0.1) and world.units.moving(guard)
    assert abs(world.units.position[band] - 24).max() < 5


def test_a_kind_loses_its_weapon_with_its_arrows_in_the_air(reload):
    bow = iso.Weapon(reach=9, projectile="arrow", speed=3)
    world, rules = two_versions(nothing, archer=({"weapon": bow}, {}))
    archers = world.units.spawn(world.rules.kinds["archer"], [(2, 2), (2, 4)])
    foes = world.units.spawn(iso.UnitKind(), [(9, 2), (9, 4)], team=1)
    world.units.attack(archers[0], foes[0])
    world.units.attack_move(archers[1], (2, 14))
    world.advance(1.2)
    world = reload(world, rules)
    assert len(world.projectiles)
    world.advance(5)
    assert world.units.health[foes].tolist() == [100, 100]
    assert world.units.position[archers].round().tolist() == [[2, 2], [2, 14]]
    assert world.units.quarry(archers).tolist() == [-1, -1]


def test_a_wall_that_the_player_built_takes_its_kind_s_new_height(reload):
    world, rules = two_versions(nothing, wall=({"wall": 1}, {"wall": 2, "wall_texture": "planks"}))
    world.units.spawn(world.rules.kinds["wall"], (5.5, 5.5))
    world = reload(world, rules)
    assert (world.map.wall[5, 5], world.map.wall_texture[5, 5]) == (2, world.art.texture("planks"))
    assert not world.walkable()[5, 5]


def test_a_unit_whose_floor_is_gone_falls_and_a_buried_building_moves(reload):
    def build(world, version):
        deck = world.map.add_floor()
        deck.ground[20:23, (4, 20)[version - 1] : 24], deck.height[20:23, 4:24] = 0, 2
        world.map.wall[:7, :] = version - 1

    world, rules = two_versions(build)
    world.units.spawn(iso.UnitKind(), (6, 21), floor=1)
    hut = iso.UnitKind(sprite=iso.Sprite.load(solid(RED), footprint=(2, 2)), building=True)
    world.units.spawn(hut, [(6, 7), (6, 12)])
    world = reload(world, rules)
    assert world.units.position[:].tolist() == [[6, 21], [6, 8], [6, 12]]
    assert not world.units.floor[:].any() and not world.walkable()[[8, 11], 5].any()


def test_a_patch_does_not_tell_which_buildings_have_risen_or_fallen_under_fog(reload):
    def build(world, version):
        world.sight_mode, world.eyes = "fog", 0
        world.map.scenery.add(("rock", "door")[version - 1], (version, 1))

    world, rules = two_versions(build)
    units, hall = world.units, iso.UnitKind(sprite="cottage", building=True)
    scout = units.spawn(iso.UnitKind(sight=6), (25, 25))
    fallen = units.spawn(hall, (22, 22), team=1)
    world.tick()
    units.position[scout] = 2, 9
    units.remove(fallen)
    units.spawn(hall, (28, 28), team=1)
    world = reload(world, rules)
    world.tick()
    table, unseen, _ = world._memory.buildings(0)
    assert table["unit"][unseen].tolist() == [fallen]
    assert world.art._source_of(table["idle_clip"][unseen][0]) == "cottage"


def test_tiled_objects_of_one_name_are_told_apart_by_their_ids(tmp_path, reload):
    def version(*chests):
        placed = (thing(id, "Chest", (x, 0, 1, 1), name="chest") for id, x in chests)
        return rules_with(tmx(tmp_path, layer(np.ones((2, 3), int)), objects(*placed)))

    world = iso.new_game(version((4, 0), (5, 1)))
    world.remove(4)
    assert [(id, x.area[0]) for id, x in reload(world, version((5, 2))).features.items()] == [
        (5, 2)
    ]
