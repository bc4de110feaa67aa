"""Fog remembers and never tells."""

import numpy as np
import pytest

import isolume as iso
from fogged import EAST, GUARD, HALL, NORTH, WEST, Line, change, country, place_in, scout
from helpers import BLUE, SIZE, count, pixel_of, plain_world
from isolume.formats.world.codec import Codec
from isolume.formats.world.document import GAME, build, describe
from isolume.sim.visibility.memory.layers import remembered_stores
from isolume.ui import camera_control
from isolume.ui.minimap import Minimap

SEEDS = range(2)


def middle(box):
    return np.add(box[:2], box[2:]) / 2


@pytest.mark.parametrize("seed", SEEDS)
def test_worlds_that_differ_only_out_of_sight_give_the_same_pixels_and_messages(renderer, seed):
    """The east is explored and the north is not. Only one world changes there."""
    renderer.quality, worlds = "medium", [country(seed, has_floors=seed % 2) for _ in range(2)]
    secret, random = worlds[1], np.random.default_rng(seed)
    for _ in range(20):  # before any tick, so that no memory is of the other world
        change(secret, NORTH, random)
    for world in worlds:
        scout(world, EAST)
        world.units.position[world.hero] = WEST[:2]
    lines, minimaps = [*map(Line, worlds)], [*map(Minimap, worlds)]
    for step in range(12):
        place, boxes = place_in(WEST, random), (EAST, NORTH, EAST)
        for box in boxes * 2:
            change(secret, box, random)
        known = []
        for world, line, minimap in zip(worlds, lines, minimaps, strict=True):
            change(world, WEST, np.random.default_rng([seed, step]), makes_ids=False)
            world.units.position[world.hero] = place
            world.advance(0.35)
            messages = [line.send(), *([Line(world).send()] if step % 4 == 3 else [])]
            renderer.marks.overlay(world.map["owner"], [(0, 0, 0, 0), (1, 0, 0, 1)], (0, 255))
            renderer.marks.preview(world, HALL.sprite, middle(EAST))
            renderer.draw(world, iso.Camera(middle(boxes[step % 3]), 0.3))
            hits = [renderer.pick((x, y)) for x in range(60, 280, 40) for y in range(70, 190, 30)]
            hits = [hit and (hit.kind, hit.id, hit.tile) for hit in hits]
            picture = renderer.read().astype(int)
            known.append((picture, messages, hits, minimap.picture(world).tolist()))
        (one, *told), (other, *also_told) = known
        assert (abs(one - other).max(axis=2) > 6).sum() <= 5, step
        assert told == also_told, step
    assert len(set(map(iso.fingerprint, worlds))) == 2 and one.any()


def hilltop(mode):
    """The hero sees at most 6 tiles, or else a room that ends at 20."""
    world, (y, x) = iso.World(40, 40), np.indices((40, 40))
    world.map.height[:], world.sight_mode, world.hour = 3 + np.sin(x / 3 + y / 5) / 4, mode, 17
    world.hero = world.units.spawn(iso.UnitKind(sprite=GUARD.sprite, sight=6), (14, 14))
    world.units.add_column("player", np.int32, replicated=True)[world.hero] = 1
    if mode == "rooms":
        world.map.wall[20, :21] = world.map.wall[:21, 20] = 1
        world.map.occluder[:] = world.map.wall > 0
    return world


@pytest.mark.parametrize("mode", ["fog", "rooms"])
def test_ground_that_was_never_seen_shows_neither_in_the_picture_nor_in_the_camera(renderer, mode):
    renderer.quality, known = "medium", []
    for is_secret in False, True:
        world, camera = hilltop(mode), iso.Camera((16, 16), 0.3)
        if is_secret:
            world.map.height[23:27, 16:27], world.map.height[30:] = 9, 0
            world.map.wall[17:20, 23] = world.map.occluder[17:20, 23] = 1
            world.map.fluid[23:26, 8:12] = iso.Fluid.WATER
            world.map.scenery.add("oak", (23, 12))
            world.add(iso.Lamp((24, 14), radius=12))
        world.eyes = 0
        world.tick()
        renderer.draw(world, camera)
        camera.center_on((14, 14))
        camera.center_on((20, 25))
        renderer.draw(world, camera)
        clicks = [camera_control.ground_under(world, camera, (x, 100)) for x in (40, 160, 280)]
        known.append((renderer.read().astype(int), [camera.elevation, *np.ravel(clicks)]))
    (one, told), (other, also_told) = known
    assert one.any() and (abs(one - other).max(axis=2) > 6).sum() <= 5
    assert told[0] > 2.5 and told == pytest.approx(also_told, abs=0.05)


@pytest.mark.parametrize("floors", [1, 2])
def test_the_only_tiles_seen_with_no_line_to_them_are_walls_that_border_a_seen_tile(floors):
    world, random = hilltop("fog"), np.random.default_rng(0)
    for _ in range(floors - 1):
        world.map.add_floor()
    world.map.occluder[:] = walls = random.random((40, 40)) < 0.15
    clear = np.pad(world.visible() & ~walls, 1)
    borders = np.any([clear[y : y + 40, x : x + 40] for y, x in np.ndindex(3, 3)], axis=0)
    seen = world._visibility.in_sight(0, np.ones((3, 3), np.bool_))[0]
    assert np.array_equal(seen, world.visible() | walls & borders)
    assert (seen & ~world.visible()).any()


def test_a_client_learns_a_flag_only_where_it_sees_what_the_flag_switches():
    world = hilltop("fog")
    world.add(iso.Lamp((13, 13), flag=0))
    world.add(iso.WallUp((1, 1, 2, 1), flag=1))
    world.add(iso.Switch((12, 12, 1, 1), flag=2))
    line = Line(world)
    line.send()
    world.flags.set_byte((0, 0), 0b1111)
    world.tick()
    line.send()
    shown = line.replica.world
    assert shown.flags.bytes[0, 0] == 0b0101
    assert [each.data["flag"] for each in shown._events.pending if each.name == "flag"] == [0, 2]
    world.units.position[world.hero] = 3, 3
    world.flags.set((3, 3), 0, False)
    world.tick()
    line.send()
    assert shown.flags.bytes[0, 0] == 0b0111


def test_a_client_has_the_waypoints_of_its_own_units_and_no_hidden_target():
    world = plain_world(64)
    world.sight_mode, units = "fog", world.units
    units.add_column("player", np.int32, replicated=True)
    armed = iso.UnitKind(sprite=GUARD.sprite, weapon=iso.Weapon(damage=0), sight=9)
    (hero, ally), hall = units.spawn(armed, [(9, 9), (9, 12)]), units.spawn(HALL, (5, 5))
    foe, units["player"][[hero, hall]] = units.spawn(GUARD, (14, 9), team=1), 1
    world.hero, line = hero, Line(world)

    def shown(id):
        world.tick()
        line.send()
        line.replica.world._visibility.tick()
        return line.replica.world.units.waypoints(id).tolist()

    units.rally(hall, (20, 5))
    units.move_to([hero, ally], [(9, 30), (12, 30)])
    units.attack(hero, foe, queue=True)
    units.move_to(hero, (40, 40), queue=True)
    assert shown(hero) == [[9, 30, 0], [14, 9, 0], [40, 40, 0]] == units.waypoints(hero).tolist()
    assert shown(hall) == [[20, 5, 0]] and shown(ally) == []
    units.position[foe] = 60, 9
    assert shown(hero) == [[9, 30, 0], [40, 40, 0]] == units.waypoints(hero).tolist()
    units["player"][[ally, hall]] = 1, 2
    assert shown(ally) == [[12, 30, 0]] and shown(hall) == []
    units.stop(hero)
    units.remove(ally)
    assert shown(hero) == [] and not len(line.replica.world._movement.planner.queue.steps)


def test_a_shot_into_the_dark_does_not_tell_what_it_hits(renderer):
    known = []
    for has_enemy in False, True:
        world, told = hilltop("fog"), []
        world.eyes, world.hour, world.map.height[:] = 0, 22, 0
        world.units.position[world.hero] = 30, 14  # so that the ground ahead is explored
        world.tick()
        world.units.position[world.hero] = 14, 14
        world.units.spawn(iso.UnitKind(sprite=GUARD.sprite), (26, 14 + 20 * has_enemy), team=1)
        shot = {"sprite": GUARD.sprite, "speed": 20, "lamp": iso.Lamp(), "trail": (1, 1, 1)}
        world.projectiles.launch((14, 14), (34, 14), **shot, effect=iso.Effect())
        line = Line(world)
        for _ in range(12):
            world.advance(0.1)
            renderer.draw(world, iso.Camera((24, 14), 0.25))
            told.append((line.send(), renderer.read().tobytes()))
        known.append(told)
    for step, (one, other) in enumerate(zip(*known, strict=True)):
        assert one[0] == other[0] and one[1] == other[1], step


def test_the_far_end_of_a_bridge_is_not_seen_from_under_its_near_end():
    world = hilltop("fog")
    deck, world.eyes = world.map.add_floor(), 0
    deck.ground[10:13, 12:], deck.height[10:13, 12:] = 0, 6
    world.tick()
    (line := Line(world)).send()
    world.map.scenery.add(GUARD.sprite, (38, 11), floor=1)
    deck.wall[11, 36] = 1
    world.tick()
    line.send()
    for shown in world._shown_map, line.replica.world.map:
        assert shown.floors[1].ground[11, 36] >= 0  # it is drawn whole, but dimmed
        assert not len(shown.scenery.ids) and not shown.floors[1].wall[11, 36]


def standing(map, tiles):
    table = map.scenery._table
    rows = table.living_rows()
    x, y = table["position"][rows].astype(int).T
    rows = rows[tiles[y, x]]
    return [table[name][rows].tolist() for name in ("id", "position", "opened", "tint")]


def looks_of(map, store):
    """Return a layer's values, with what they stand for in place of numbers of art."""
    values, name = store.read(live=True), store.spec.refers_to
    if name not in ("textures", "fluids"):
        return values
    items = [getattr(each, "digest", repr(each)) for each in getattr(map._art, f"_{name}")]
    return np.array([*(hash(each) for each in items), 0])[values]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_team_and_its_clients_have_each_tile_as_it_was_last_seen(seed):
    world, random = country(seed, has_floors=not seed % 2), np.random.default_rng(seed)
    map, sight, everywhere = world.map, world._visibility, np.ones((4, 5), np.bool_)
    world.tick()
    stores, line = remembered_stores(map), Line(world)
    last = {name: looks_of(map, store).copy() for name, (store, _) in stores.items()}
    for step in range(50):
        box = (WEST, EAST)[random.integers(2)]
        change(world, box, random)
        world.units.position[world.hero] = place_in((WEST, EAST)[step // 9 % 2], random)
        world.tick()
        seen = sight.in_sight(0, everywhere)
        for name, (store, floor) in stores.items():
            last[name][seen[floor]] = looks_of(map, store)[seen[floor]]
        line.send()
        if step % 10 == 9:
            (late := Line(world)).send()
            loaded = build(describe(world), world.rules)
            maps = world._shown_map, loaded._shown_map, *(x.replica.world.map for x in (line, late))
            for shown in maps:
                assert standing(shown, world.explored()) == standing(maps[0], world.explored())
                assert standing(shown, world.visible()) == standing(map, world.visible())
                for name, (store, floor) in remembered_stores(shown).items():
                    tiles = world.explored(floor=floor)
                    assert (looks_of(shown, store)[tiles] == last[name][tiles]).all(), (step, name)
    assert world._shown_map is not map
    assert (line.replica.world.map.ground[:20] == iso.NO_GROUND).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_neither_looking_nor_saving_changes_what_is_remembered(seed):
    worlds = [country(seed, has_floors=seed % 2) for _ in range(3)]
    for step in range(40):
        for index, world in enumerate(worlds):
            random = np.random.default_rng([seed, step])
            for _ in range(3):
                change(world, (WEST, EAST)[random.integers(2)], random)
                world.units.position[world.hero] = place_in((WEST, EAST)[step // 5 % 2], random)
                if index == 1:
                    assert world._shown_map.size == world.map.size
            if index == 2 and step % 8 == 7:
                worlds[2] = world = build(describe(world), world.rules)
            world.tick()
    assert len(set(map(iso.fingerprint, worlds))) == 1


def scouted_hall():
    world = plain_world(64)
    world.sight_mode, world.eyes = "fog", 0
    hero, hall = world.units.spawn(GUARD, (16, 20)), world.units.spawn(HALL, (16, 16), team=1)
    world.units.add_column("player", np.int32, 0, replicated=True)
    world.hero = int(hero)
    world.tick()
    world.units.position[hero] = 60, 60
    world.tick()
    return world, hall


def test_a_fallen_building_stays_with_its_id_until_its_place_is_seen(draw, renderer):
    (world, hall), pixel = scouted_hall(), pixel_of((16, 16, 0.8), (16, 16))
    before, line = draw(world), Line(world)
    line.send()
    world.units.remove(hall)
    recruit = world.units.spawn(GUARD, (60, 60))
    world.tick()
    line.send()
    assert np.array_equal(draw(world), before) and renderer.pick(pixel).id == hall
    assert line.replica.world.units.ids.tolist() == [world.hero, hall, recruit]
    world.units.position[world.hero] = 16, 20
    assert count(draw(world), BLUE) == 0 and renderer.pick(pixel).kind == "tile"
    world.tick()
    line.send()
    assert not line.replica.world.units.alive(hall)
    assert world.units.spawn(GUARD, (1, 1)) & 0xFFFF == hall  # its row is free again


@pytest.mark.parametrize("has_fallen", [False, True])
def test_a_right_click_on_a_remembered_building_is_an_order_against_an_enemy(play, has_fallen):
    world, hall = scouted_hall()
    game = iso.Game(world, iso.Camera((16, 16)))
    game.orders = orders = iso.MouseOrders()
    player = play(game, SIZE)
    world.units.remove([hall] * has_fallen)
    orders.selected = world.units.of_team(0)
    player.click(pixel_of((16, 16, 0.8), (16, 16)), "mouse_right")
    player.run(0.2)
    assert [hostile for _, hostile, _ in orders._markers] == [True]
    assert world.units.moving(world.hero)


@pytest.mark.parametrize("order", ["attack", "chase"])
def test_a_client_s_order_against_a_remembered_building_does_not_tell_if_it_stands(order):
    told = []
    for has_fallen in False, True:
        world, hall = scouted_hall()
        soldier = world.units.spawn(iso.UnitKind(weapon=iso.Weapon(), radius=0), (60, 50))
        world.units["player"][soldier] = 1
        (line := Line(world)).send()
        world.units.remove([hall] * has_fallen)
        world.units.move_to(soldier, (60, 40))
        with line.relaying() as units:
            if order == "attack":
                units.attack(soldier, hall, queue=True)
            else:
                units.chase(soldier, hall)
        world.advance(0.1)
        line.send()
        told.append(line.replica.world.units.waypoints(soldier).tolist())
    assert told == [[[60, 40, 0], [16, 16, 0]][order == "chase" :]] * 2


def test_the_map_is_not_copied_while_all_that_changes_is_in_sight():
    world, _ = scouted_hall()
    world.map.wall[58, 58] = 1
    world.map.scenery.add("rock", (59, 59))
    world.add(iso.Lamp((61, 61)))
    assert world._shown_map is world.map
    world.tick()
    world.units.position[world.hero] = 5, 5
    world.tick()
    assert world._shown_map is world.map
    world.map.wall[58, 58] = 2
    assert (world._shown_map.wall[58, 58], world.map.wall[58, 58]) == (1, 2)
    world.sight_mode = "rooms"
    assert world._shown_map is world.map


def test_a_place_out_of_sight_is_not_heard():
    world, hall = scouted_hall()
    audio, tone = iso.Audio(iso.Camera((16, 16)), device=False), np.full(4410, 0.5, np.float32)
    audio.world = world
    audio.camera._fit(world.map.projection, SIZE)
    audio.play(tone, at=(16, 16))
    audio.play(tone, unit=hall, loop=True)
    assert not audio.mix(2000).any()
    world.units.position[world.hero] = 16, 20
    audio.update()
    assert audio.mix(2000).any()


@pytest.mark.parametrize(
    "damage",
    [
        lambda memory: memory["ground"][0]["layers"]["wall"][0].fill(99),
        lambda memory: memory["ground"][0]["layers"]["wall"][1].fill(np.nan),
        lambda memory: memory["ground"][0]["tables"]["scenery"]["old"]["id"].fill(99),
        lambda memory: memory["ground"][0]["tables"]["scenery"]["old"]["clip"].fill(9999),
        lambda memory: memory["ground"][0]["emitters"].update({1: iso.Marker()}),
        lambda memory: memory["ground"].update({7: memory["ground"][0]}),
        lambda memory: memory["buildings"][0]["columns"]["unit"].fill(99),
        lambda memory: memory["buildings"][0]["columns"]["position"].fill(99),
    ],
)
def test_a_damaged_memory_is_refused(damage):
    world, _ = scouted_hall()
    rock = world.map.scenery.add("rock", (59, 59))
    world.tick()
    world.units.position[world.hero], world.map.wall[30, 30] = (5, 5), 1
    world.map.scenery.remove(rock)
    document = describe(world)
    codec = Codec(
        world.rules, {path[1]: data for path, data in document.items() if path[0] == "art"}
    )
    level = codec.decode(document[GAME, world.name])
    build(document | {(GAME, world.name): codec.encode(level)}, world.rules)
    damage(level["state"]["memory"]["memories"])
    with pytest.raises(iso.Error):
        build(document | {(GAME, world.name): codec.encode(level)}, world.rules)
