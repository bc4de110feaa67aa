import subprocess
import sys

import numpy as np
import pytest

import isolume as iso
from desktop import desktop
from helpers import BLUE, GREEN, count, solid
from isolume.formats.watch import Watcher
from tiled_maps import color, csv, layer, objects, save, shown_gids, thing, tileset_of, tmx, write
from waiting import eventually, next_line

NPC = thing(1, "Npc", (1, 1))


def room(folder, side, gid=1, *more):
    return tmx(folder, layer([[gid] * side] * side), objects(*more), width=side, height=side)


def settled(watcher, world):
    return watcher.latest(watcher.latest(world))


@pytest.mark.parametrize("side", [12, 20, 5])
def test_a_saved_map_takes_over_the_running_game(tmp_path, side):
    world, watcher = iso.load(room(tmp_path, 12, 1, NPC, thing(2, "Npc", (2, 2)))), Watcher()
    sprite = iso.Sprite.load(solid(BLUE))
    army = world.units.spawn(iso.UnitKind(sprite=sprite), np.linspace((3, 3), (3, 10), 30))
    world.units.move_to(army, (10, 10))
    world.hero, world.eyes, world.sight_mode, world.data["gold"] = army[0], 0, "fog", 7
    world.add(iso.Lamp((3, 3)))
    world.flags.set((1, 1), 2)
    world.advance(0.5)
    assert settled(watcher, world) is world
    room(tmp_path, side, 2 | 1 << 31, NPC, thing(3, "WallUp", (0, 4, 1, 1), flag=2))
    fresh = settled(watcher, world)
    assert (shown_gids(fresh)[0][0], fresh.map.live("wall")[4, 0]) == (2, 2)
    assert (fresh.hero, fresh.time, len(fresh.units)) == (world.hero, world.time, 31)
    assert fresh.data is world.data
    assert len(fresh.features.of(iso.Lamp)) == 1
    where = np.minimum(world.units.position[army], side - 0.01)
    np.testing.assert_array_equal(fresh.units.position[army], where)
    clip = fresh.units._table["idle_clip"][fresh.units._table.rows(army[0])]
    assert fresh.art._clips[clip].sprite._same_as(sprite)
    fresh.advance(6)
    assert "reloaded" in [event.name for event in fresh._events.delivered]
    assert side != 12 or fresh.units.position[army].mean() > 8
    iso.save(fresh, tmp_path / "a.world")
    assert iso.fingerprint(iso.load(tmp_path / "a.world")) == iso.fingerprint(fresh)
    room(tmp_path, side, 3)
    again = settled(watcher, fresh)
    assert [type(each) for each in again.features.values()] == [iso.Lamp]


def test_a_broken_save_keeps_the_last_good_map_and_says_why_once(tmp_path, capsys):
    world, watcher = iso.load(path := room(tmp_path, 3)), Watcher()
    path.write_text(path.read_text().replace("tiles.png", "later.png"))
    assert settled(watcher, settled(watcher, world)) is world
    (line,) = capsys.readouterr().err.splitlines()
    assert "later.png: No such file" in line
    save(tmp_path / "later.png", solid(color(5)))
    assert shown_gids(settled(watcher, world))[0] == [5, 5, 5]


def test_a_window_follows_its_image(tmp_path):
    script = "import isolume as iso; iso.run(iso.load('map.tmx'), size=(320, 240), watch=True)"
    room(tmp_path, 10)
    with desktop() as desk:
        game = desk.start(sys.executable, "-c", script, cwd=tmp_path, stderr=subprocess.PIPE)
        with game.stderr:
            eventually(lambda: count(desk.screen(), color(1)) == 6400)
            (tmp_path / "tiles.png").write_bytes(b"half")
            eventually(lambda: b"last good map" in next_line(game.stderr))
            assert count(desk.screen(), color(1)) == 6400
            save(tmp_path / "tiles.png", solid(GREEN))
            eventually(lambda: count(desk.screen(), GREEN) == 6400)


def test_features_that_code_added_keep_their_state_under_new_ids(tmp_path):
    world = iso.load(room(tmp_path, 12, 1, NPC))
    world.add(iso.Heal((4, 4, 2, 2), on="stay", once=True, amount=-600))
    world.add(iso.Spawner((8, 8, 4, 4), density=1, cap=5, roam=0))
    world.add(iso.Npc((2, 9), name="bob"))
    hero = world.units.spawn(iso.UnitKind(), (5, 5))
    world.advance(1)
    room(tmp_path, 12, 1, NPC, *(thing(id, "Lamp", (1, 1)) for id in (2, 3, 4)))
    fresh = settled(Watcher(), world)
    fresh.advance(1)
    assert fresh.units.health[hero] == 90 and fresh.units.ids.tolist() == world.units.ids.tolist()
    assert len(fresh.spawned_by(fresh.features.named("bob"))) == 1


def test_a_renamed_level_reloads_and_a_painted_npc_stays_as_objects_are_added(tmp_path):
    def paint(*things):
        tiles = tileset_of(("Npc", ""))
        return tmx(tmp_path, layer([[1, 0], [0, 0]]), objects(*things), tileset=tiles)

    world = iso.load(paint())
    world.levels.rename(world, "town")
    (npc,) = world.units.ids
    for id in 1, 2:
        paint(*(thing(n + 1, "Lamp", (1, 1)) for n in range(id)))
        world = settled(Watcher(), world)
        assert list(world.levels) == ["town"] and world.spawned_by(id + 1).tolist() == [npc]


@pytest.mark.parametrize("more", [16, 5])
def test_the_game_moves_with_an_infinite_map_that_grows_to_the_left(tmp_path, more):
    def write_map(*lefts):
        chunks = (
            f'<chunk x="{x}" y="0" width="8" height="8">{csv([[1] * 8] * 8)}</chunk>' for x in lefts
        )
        ground = layer([[1]], data=f'<data encoding="csv">{"".join(chunks)}</data>')
        things = thing(1, "Unit", (5, 5), hero=True), thing(2, "WallUp", (2, 2, 1, 1))
        return tmx(tmp_path, ground, objects(*things), infinite=1)

    world = iso.load(write_map(0))
    lamp = world.add(iso.Lamp((3, 3)))
    world.flags.set((2, 2), 0)
    write_map(-more, 0)
    world = settled(Watcher(), world)
    assert world.units.position[world.hero].tolist() == [5 + more, 5]
    assert (world.features[lamp].at, world.map.live("wall")[2, 2 + more]) == ((3 + more, 3), 2)


@pytest.mark.parametrize("sprite", ["tree/sheet.json", "./tree"])
def test_the_pictures_of_a_sheet_or_a_folder_are_watched(tmp_path, sprite):
    frames = {"a": {"frame": {"w": 8, "h": 8}}}
    write(tmp_path / "tree/sheet.json", {"frames": frames, "meta": {"image": "1.png"}})
    save(tmp_path / "tree/1.png", solid(BLUE))
    world = iso.load(room(tmp_path, 8, 1, thing(1, "Scenery", (3, 3), sprite=sprite, deck=0.25)))
    save(tmp_path / "tree/1.png", solid(GREEN, 9, 9))
    scenery = settled(Watcher(), world).map.scenery
    sprite = scenery.sprite_of(scenery.ids[0])
    assert (tuple(sprite.cells[0, 0, 0, 0, :3]), sprite.deck) == (GREEN, 0.25)
