import json
import os

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import isolume as iso
from glb import block, everything, robot
from isolume.cli.main import app
from isolume.formats.watch import Watcher
from isolume.formats.world.codec import Codec


def armed_world(folder):
    """Its model's files are gone by the time that it is returned."""
    path = robot().write(folder / "robot.gltf", "robot.bin")
    model = iso.Model.load(path, slots={"weapon": "hand"}, team_color="paint", hide="nose")
    gear = iso.Model.load(everything().write(folder / "gear.glb"), scale=0.5)
    world = iso.World(16, 16)
    unit = world.units.spawn(iso.UnitKind(sprite=model), (8, 8))
    world.units.equip(unit, "weapon", gear)
    world.units.play(unit, "Raise")
    world.add(iso.PlaceScenery((5, 5, 1, 1), sprite=gear))
    for name in "robot.gltf", "robot.bin", "gear.glb":
        (folder / name).unlink()
    return world, unit, gear


def test_a_saved_world_holds_its_models(tmp_path, draw):
    world, unit, gear = armed_world(tmp_path)
    world.advance(0.5)
    iso.save(world, tmp_path / "a.world")
    loaded = iso.load(tmp_path / "a.world")
    assert loaded.units.kinds == world.units.kinds
    assert iso.fingerprint(loaded) == iso.fingerprint(world)
    assert loaded.units.equipped(unit)["weapon"]._same_as(gear)
    assert (draw(loaded, (8, 8), 2) == draw(world, (8, 8), 2)).all()


def test_a_replay_holds_the_models_that_came_during_it(tmp_path):
    world = iso.World(16, 16)
    replay = iso.Replay(world)
    unit = world.units.spawn(iso.UnitKind(), (8, 8))
    world.units.equip(unit, "hand", iso.Model.load(block().write(tmp_path / "a.glb")))
    world.units.set_sprite(unit, iso.Model.load(robot().write(tmp_path / "a.glb")))
    world.advance(0.1)
    replay.stop()
    replay.save(tmp_path / "a.replay")
    assert iso.fingerprint(iso.Replay.load(tmp_path / "a.replay").play()) == iso.fingerprint(world)


def test_a_model_in_a_file_is_checked_and_reads_nothing_from_the_disk(tmp_path):
    robot().write(tmp_path / "a.gltf", buffer := str(tmp_path / "a.bin"))
    model = iso.Model.load(robot().write(tmp_path / "a.glb"))
    damages = {"_files": {"": (tmp_path / "a.gltf").read_bytes()}}, {"scale": -1}, {"_wearer": 3}
    for damage, message in zip(damages, (f"{buffer}.* is missing", "scale", "wearer"), strict=True):
        vars(broken := model._with()).update(damage)
        data = (codec := Codec(iso.Rules())).encode(broken)
        with pytest.raises(iso.Error, match=message):
            codec.decode(data)


def test_a_castle_blocks_ways_and_a_path_is_loaded_once(tmp_path):
    path = block(low=(-0.5, 0, -4), high=(0.5, 3, 4)).write(tmp_path / "wall.glb")
    os.utime(path, (0, 0))
    world = iso.World(9, 8)
    id = world.map.scenery.add(str(path), (4.5, 4))
    assert world.find_path((1, 4), (8, 4)) is None
    assert world.map.scenery.sprite_of(id) is world.art.sprite(path)
    with pytest.raises(iso.Error, match="no model option is called 'facings'"):
        world.art.sprite(path, facings=8)


def test_a_model_is_reloaded_when_its_files_change(tmp_path, capsys):
    def save(file):
        file.write(tmp_path / "a.gltf", "a.bin")
        watcher.latest(world), watcher.latest(world)

    def shown():
        clips = world.units._table["idle_clip"][0], world.map.scenery._table["clip"][0]
        return [world.art._clips[clip].sprite.height for clip in clips]

    model = iso.Model.load(robot().write(tmp_path / "a.gltf", "a.bin"), scale=2)
    world, watcher, kind = iso.World(16, 16), Watcher(), iso.UnitKind(sprite=model)
    unit, _ = world.units.spawn(kind, (8, 8)), world.map.scenery.add(model, (3, 3))
    world.units.play(unit, "Raise")
    world.units.equip(unit, "hand", iso.Model.load(block().write(tmp_path / "b.glb")))
    save(block(high=(1, 2, 1)))
    assert shown() == [4, 4] and list(world.units.equipped(unit)) == ["hand"]
    world.units.remove(unit), world.units.spawn(kind, (9, 9))
    (broken := block()).json["nodes"][0]["mesh"] = 9
    save(broken)
    assert shown() == [4, 4] and "the last good model stays" in capsys.readouterr().err
    save(robot())
    assert shown() == [3, 3]
    save(block(high=(1, 1, 1)))
    assert shown() == [2, 2]
    iso.save(world, tmp_path / "a.world")
    assert iso.fingerprint(iso.load(tmp_path / "a.world")) == iso.fingerprint(world)


def test_tiled_names_a_model_and_its_options(tmp_path):
    path = robot().write(tmp_path / "keep.glb")
    given = {"sprite": path.name, "scale": "2", "hide": "nose, steel", "animations": "open = Up"}
    properties = [{"name": name, "value": value} for name, value in given.items()]
    objects = [
        {"id": n, "type": kind, "x": 96 * n, "y": 96, "point": True, "properties": properties}
        for n, kind in enumerate(("Scenery", "PlaceScenery"), 1)
    ]
    level = {"orientation": "isometric", "width": 9, "height": 9, "tilewidth": 64, "tileheight": 32}
    level |= {"tilesets": [], "layers": [{"type": "objectgroup", "name": "a", "objects": objects}]}
    (tmp_path / "a.tmj").write_text(json.dumps(level))
    world = iso.load(tmp_path / "a.tmj")
    model = world.map.scenery.sprite_of(world.map.scenery.ids[0])
    wanted = iso.Model.load(path, scale=2, hide=["nose", "steel"], animations={"open": "Up"})
    assert model._same_as(wanted) and model.footprint == (1.2, 1.2)
    assert not world.features.of(iso.Marker)
    assert next(iter(world.features.of(iso.PlaceScenery).values())).sprite._same_as(model)


def test_the_bake_command_writes_a_sheet_that_loads_as_a_sprite(tmp_path, renderer, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = robot(lit=True).write(tmp_path / "robot.glb")
    ran = CliRunner().invoke(app, ["bake", "robot.glb", "--facings", "4", "--hide", "nose"])
    assert ran.output == "Wrote robot.json, robot.png, robot_normals.png\n"
    sheet = iso.Sprite.load("robot.json", normals="robot_normals.png")
    baked = renderer.bake(iso.Model.load(path, hide="nose"), facings=4, tile_width=64)
    assert list(sheet.animations) == ["idle", "walk"] and sheet.pivot == pytest.approx(baked.pivot)
    assert sheet.animations["walk"].duration == pytest.approx(0.4)
    assert np.array_equal(sheet.cells, baked.cells) and np.array_equal(sheet.normals, baked.normals)

    Image.new("RGB", (2, 2)).save("robot.png")
    (textured := everything()).json["images"] = [{"uri": "robot.png"}]
    textured.write(path)
    ran = CliRunner().invoke(app, ["bake", "robot.glb", "--facings", "1", "--fps", "1"])
    assert "would replace" in str(ran.exception)
    with Image.open("robot.png") as texture:
        assert texture.size == (2, 2)
