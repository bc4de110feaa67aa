import json

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from helpers import count, solid
from isolume.formats.files import check_file
from isolume.formats.tiled.layers import LayerReader
from isolume.render.flat import flat_picture
from tiled_maps import (
    EXAMPLE,
    Trap,
    attributes,
    color,
    layer,
    objects,
    properties,
    rules,
    save,
    shown_gids,
    thing,
    tileset_of,
    tmx,
    write,
)

ROOM = {"width": 8, "height": 8}
H, V, D = 1 << 31, 1 << 30, 1 << 29


def blocked(world):
    return sorted(map(tuple, np.argwhere(~world.walkable())[:, ::-1].tolist()))


def test_the_map_its_layers_tiles_and_shapes_paint_the_ground_in_turn(tmp_path):
    save(tmp_path / "moss.png", solid((1, 2, 3)))
    tiles = tileset_of(
        ("", properties(height=2.0, nav="slow, no_spells")),
        ("Terrain", properties(wall=1.5)),
        ("pond", properties(fluid="water", depth=3)),
    )
    path = tmx(
        tmp_path,
        properties(light=-1.0, hour=7.0, music="dawn"),
        layer([[1, 2, 3], [4, 0, 0]], properties(height=0.5, occluder=True, mood="calm")),
        objects(thing(1, "Terrain", (1, 1, 2, 1), ground=("file", "moss.png"), light=0.5)),
        tileset=tiles,
    )
    iso.save(iso.load(path), tmp_path / "a.world")
    world = iso.load(tmp_path / "a.world")
    map = world.map
    assert map.height.tolist() == [[2, 0.5, 0.5], [0.5, 0, 0]]
    assert map.light.tolist() == [[-1, -1, -1], [-1, 0.5, 0.5]]
    assert map.occluder.tolist() == [[1, 1, 1], [1, 0, 0]]
    assert (map.nav[0, 0], map.wall[0, 1]) == (iso.Nav.SLOW | iso.Nav.NO_SPELLS, 1.5)
    assert (map.fluid[0, 2], world.hour, len(world.features)) == (iso.Fluid.WATER, 7, 0)
    assert world.art._textures[map.ground[1, 1]].pixels[0, 0].tolist() == [1, 2, 3, 255]
    assert shown_gids(world) == [[1, 0, 0], [4, 0, 0]]
    assert (map.properties["music"], map.layer_properties["ground"]["mood"]) == ("dawn", "calm")
    assert map.tile_properties[map.image_layers[0].tile[0, 0]]["height"] == 2


def test_objects_are_features_with_their_ids(tmp_path):
    line = '<polyline points="0,0 16,0 16,8"/>'
    things = objects(
        thing(4, "Teleport", (1, 1, 2, 1), to=("object", 9), once=True, sound="whoosh"),
        thing(9, "", (6.5, 6.5), "<point/>", "start"),
        thing(10, "Switch", (3.5, 3.5), target=("object", 11), flag=2, team=-1),
        thing(11, "WallUp", (6, -1, 4, 2), flag=2, height=3.0),
        thing(12, "Npc", (1, 5), line, says="Halt"),
        thing(13, "Lamp", (2, 2), color=("color", "#ffff0000"), hum=2),
        thing(14, "Unit", (4, 7), kind="hero", hero=True),
        thing(15, "Npc", (1, 7), route=("object", 12)),
    )
    world = iso.load(tmx(tmp_path, things, **ROOM))
    assert dict(world.features) == {
        4: iso.Teleport((1, 1, 2, 1), to=(6.5, 6.5), once=True, data={"sound": "whoosh"}),
        9: iso.Marker((6.5, 6.5), name="start"),
        10: iso.Switch((3, 3, 1, 1), target=(6, 0, 2, 1), flag=2),
        11: iso.WallUp((6, 0, 2, 1), flag=2, height=3),
        12: iso.Npc((1, 5), behaviour="patrol", route=((3, 5), (3, 6)), says="Halt"),
        13: iso.Lamp((2, 2), color=(1, 0, 0)),
        15: iso.Npc((1, 7), behaviour="patrol", route=((1, 5), (3, 5), (3, 6))),
        16: iso.Marker((2, 2), type="Lamp", data={"hum": 2}),
    }
    assert world.units.position[world.hero].tolist() == [4, 7]
    assert not world.map.height.any()
    assert iso.check(world) == []


def test_a_games_own_kind_on_a_tile_gives_a_feature_on_each_cell(tmp_path):
    tiles = tileset_of(("Trap", properties(blade="saw", sweep="3, 4")))
    world = iso.load(tmx(tmp_path, layer([[1, 0, 0], [0, 2, 1 | H]]), tileset=tiles), rules)
    assert list(world.features.values()) == [
        Trap(area, blade="saw", sweep=(3, 4)) for area in ((0, 0, 1, 1), (2, 1, 1, 1))
    ]
    assert shown_gids(world) == [[1, 0, 0], [0, 2, 1]]


def test_other_shapes_are_markers_in_world_coordinates(tmp_path):
    outline = (1, 1), (1, 3), (0, 3), (0, 1)
    box = '<object id="3" type="Zone" x="0" y="8" width="16" height="8" rotation="90">{}</object>'
    group = objects(box.format(properties(height=9)), offsetx=8)
    world = iso.load(tmx(tmp_path, group, **ROOM))
    assert world.features[3] == iso.Marker(
        (0.5, 2), type="Zone", outline=outline, data={"height": 9}
    )
    assert not world.map.height.any()


def test_shapes_on_a_collision_layer_block(tmp_path):
    shapes = objects(
        thing(1, "", (0, 0), '<polygon points="0,0 20,0 0,20"/>'),
        thing(2, "", (6.1, 0.1, 0.2, 0.2)),
        thing(3, "", (0.5, 6.5), '<polyline points="0,0 16,0 16,8"/>'),
        thing(4, "", (4.4, 3.4, 2.2, 2.2), "<ellipse/>"),
        name="Collision",
        visible=0,
    )
    expected = [(0, 0), (1, 0), (0, 1), (6, 0), (0, 6), (1, 6), (2, 6), (2, 7)]
    expected += [(5, 3), (4, 4), (5, 4), (6, 4), (5, 5)]
    world = iso.load(tmx(tmp_path, shapes, orientation="isometric", **ROOM | {"tilewidth": 16}))
    assert blocked(world) == sorted(expected)


@pytest.mark.parametrize("flips", [0, H, V, D, H | V, H | D, V | D, H | V | D])
def test_a_tiles_collision_shape_blocks_where_it_is_drawn(tmp_path, flips):
    pixels = solid((0, 0, 0), 24)
    pixels[:8, :16, 0] = 255
    save(tmp_path / "big.png", pixels)
    shape = '<objectgroup><object x="0" y="0" width="16" height="8"/></objectgroup>'
    tiles = f'<tileset firstgid="1"><tile id="0"><image source="big.png"/>{shape}</tile></tileset>'
    corner = [[0, 0, 0], [0, 0, 0], [1 | flips, 0, 0]]
    forms = [layer(corner)] + [objects({"gid": 1 | flips, "x": 0, "y": 24})] * (not flips & D)
    for form in forms:
        world = iso.load(tmx(tmp_path, form, tileset=tiles, height=3))
        red = np.array(flat_picture(world))[4::8, 4::8, 0] > 0
        assert red.sum() == 2
        np.testing.assert_array_equal(~world.walkable(), red)


@pytest.mark.parametrize("grid", ["", '<grid orientation="isometric" width="16" height="8"/>'])
def test_a_shape_the_size_of_an_isometric_cell_blocks_that_cell_alone(tmp_path, grid):
    save(tmp_path / "big.png", solid((0, 0, 0), 16, 24))
    box = 'x="0" y="0" width="8" height="8"' if grid else 'x="0" y="16" width="16" height="8"'
    tile = (
        f'<tile id="0"><image source="big.png"/><objectgroup><object {box}/></objectgroup></tile>'
    )
    options = {"orientation": "isometric", "tilewidth": 16, "height": 3}
    tiles, rows = f'<tileset firstgid="1">{grid}{tile}</tileset>', [[0] * 3, [0, 1, 0], [0] * 3]
    assert blocked(iso.load(tmx(tmp_path, layer(rows), tileset=tiles, **options))) == [(1, 1)]


@pytest.mark.parametrize("flips", [0, H, V | D])
def test_a_tile_with_a_footprint_is_scenery_that_looks_the_same(tmp_path, flips):
    pixels = np.random.default_rng(0).integers(1, 4, (32, 32, 4)) * 85
    pixels[..., 3] = 255
    save(tmp_path / "hut.png", pixels)
    rows, pictures = np.zeros((4, 4), int), []
    rows[2, 2] = 1 | flips
    for values in {}, {"footprint": "2,2", "occludes": True}:
        tile = f'<tile id="0">{properties(**values)}<image source="hut.png"/></tile>'
        tiles = f'<tileset firstgid="1"><tileoffset x="-8" y="0"/>{tile}</tileset>'
        options = {"orientation": "isometric", "tilewidth": 16, "width": 4, "height": 4}
        world = iso.load(tmx(tmp_path, layer(rows.tolist()), tileset=tiles, **options))
        pictures.append(np.array(flat_picture(world)))
    np.testing.assert_array_equal(*pictures)
    assert blocked(world) == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert world.map._opaque().sum() == 4


def test_a_tile_object_stands_on_the_ground(tmp_path):
    tops = []
    for height in 0.0, 2.0:
        ground = properties(height=height, ground="snow")
        path = tmx(tmp_path, ground, objects(thing(1, "", (3, 4), gid=1, upright=True)), **ROOM)
        with iso.Renderer((64, 64)) as renderer:
            renderer.draw(iso.load(path), iso.Camera((4, 3)), flat=True)
            picture = renderer.read()
        assert count(picture, color(1)) == 64
        tops.append(np.flatnonzero((picture[..., :3] == color(1)).all(axis=2).any(axis=1))[0])
    assert tops[0] - tops[1] == 16


def test_the_example_is_sound_and_its_levels_lead_to_each_other(capsys):
    assert check_file(EXAMPLE / "village.tmx", iso.Rules()) == []
    village = iso.load(EXAMPLE / "village.tmx")
    assert (list(village.levels), capsys.readouterr().err) == (["village", "crypt"], "")
    crypt, start = village.levels["crypt"], village.features[village.features.named("start")]
    village.hero = village.units.spawn(iso.UnitKind(speed=8), start.at)
    village.units.move_to(village.hero, (16, 6.5))
    village.advance(4)
    assert village.levels.current is crypt
    assert crypt.find_path((5, 11.5), (8.5, 4)) is None
    crypt.units._teleport(crypt.hero, (10.5, 9.4))
    crypt.use(crypt.hero)
    assert crypt.find_path((5, 11.5), (8.5, 4)) is not None
    crypt.units.move_to(crypt.hero, (3, 11.5))
    crypt.advance(3)
    assert village.units.position[village.hero].tolist() == [16, 8.8]


@pytest.mark.parametrize("orientation", ["orthogonal", "isometric", "staggered"])
def test_plain_objects_are_read_together_as_they_would_be_alone(tmp_path, monkeypatch, orientation):
    random = np.random.default_rng(1)
    forms = "", "<ellipse/>", "<capsule/>", "<point/>", '<polygon points="0,0 4,1 -2,3"/>'
    forms += '<polyline points="0,0 4,1 -2,3"/>', '<polyline points="1,1 5,2"/>', "<text>a</text>"
    sayings = {}, {}, {"gold": 3}, {"light": -1.0}, {"upright": True}
    things = []
    for _ in range(300):
        given = dict(zip(("x", "y", "width", "height"), random.integers(0, 30, 4), strict=True))
        given |= {"id": random.integers(400), "rotation": random.choice([0, 0, 30, -90])}
        given |= {"name": random.choice(["", "a"]), "type": random.choice(["", "", "Own", "Lamp"])}
        given["gid"] = random.choice([0, 0, 1, 2])
        inside = properties(**random.choice(sayings)) + random.choice(forms) * (not given["gid"])
        things.append(f"<object {attributes(given)}>{inside}</object>")
    size = {"width": 4, "height": 4, "tilewidth": 16}
    path = tmx(tmp_path, objects(*things, offsetx=3), orientation=orientation, **size)
    together = iso.load(path)
    monkeypatch.setattr(LayerReader, "_plain", lambda *_: [])
    alone = iso.load(path)
    assert list(together.features.items()) == list(alone.features.items())
    assert np.array_equal(together.map.light, alone.map.light)
    drawn = (each.map.image_layers[0]._pieces["position"] for each in (together, alone))
    assert np.array_equal(*drawn)


def test_a_map_gives_its_ground_a_speed_and_has_gates(tmp_path):
    speed = {"name": "speed", "type": "float", "value": 1.5}
    team = {"name": "team", "type": "int", "value": 1}
    gate = {
        "id": 1,
        "type": "Gate",
        "x": 32,
        "y": 0,
        "width": 16,
        "height": 32,
        "properties": [team],
    }
    Image.new("RGBA", (32, 16), "white").save(tmp_path / "road.png")
    size = {"tilewidth": 32, "tileheight": 16}
    tileset = {
        "firstgid": 1,
        "name": "road",
        "tilecount": 1,
        "columns": 1,
        "image": "road.png",
        "imagewidth": 32,
        "imageheight": 16,
        "tiles": [{"id": 0, "properties": [speed]}],
        **size,
    }
    layers = [
        {"type": "tilelayer", "name": "ground", "width": 4, "height": 2, "data": [1] * 4 + [0] * 4},
        {"type": "objectgroup", "name": "things", "objects": [gate]},
    ]
    level = {
        "orientation": "isometric",
        "width": 4,
        "height": 2,
        "tilesets": [tileset],
        "layers": layers,
        **size,
    }
    (tmp_path / "road.tmj").write_text(json.dumps(level))
    world = iso.load(tmp_path / "road.tmj")
    assert world.map.speed[:2].tolist() == [[1.5] * 4, [1] * 4]
    assert [bool(world.walkable(team=each)[0, 2]) for each in (0, 1)] == [False, True]


def test_the_shipped_project_is_current():
    assert (EXAMPLE / "isolume.tiled-project").read_text() == iso.tiled_project()


def test_a_project_defines_a_games_classes_and_gives_their_defaults(tmp_path):
    project = json.loads(iso.tiled_project(rules))
    types = {each["name"]: each for each in project["propertyTypes"]}
    members = {each["name"]: each for each in types["Trap"]["members"]}
    assert types[members["blade"]["propertyType"]]["values"] == ["axe", "saw"]
    assert "wolf" in types["Kind"]["values"]
    members["blade"]["value"] = "saw"
    chest = {"name": "Chest", "type": "class", "members": [{"name": "gold", "value": 5}]}
    project["propertyTypes"] += chest, chest | {"useAs": ["property"], "members": []}
    things = objects(*(thing(n, kind, (0, 0, 1, 1)) for n, kind in ((1, "Trap"), (2, "Chest"))))
    path = tmx(tmp_path / "maps", things)
    write(tmp_path / "game.tiled-project", project)
    features = iso.load(path, rules).features
    assert (features[1], features[2].data) == (Trap((0, 0, 1, 1), blade="saw"), {"gold": 5})
    write(tmp_path / "game.tiled-project", project | {"folders": ["other"]})
    assert iso.load(path, rules).features[1].blade == "axe"


def test_writing_out_every_default_changes_nothing(tmp_path):
    for each in json.loads(iso.tiled_project(rules))["propertyTypes"]:
        if (kind := rules.features.get(each["name"])) and kind not in (iso.Teleport, iso.Marker):
            values = {m["name"]: (m["type"], m["value"]) for m in each["members"]}
            pair = (thing(1, kind.__name__, (0, 0, 1, 1), **given) for given in ({}, values))
            bare, full = (iso.load(tmx(tmp_path, objects(one)), rules).features[1] for one in pair)
            assert type(full) is kind
            assert {**vars(full), "color": 0, "sprite": 0} == {
                **vars(bare),
                "color": 0,
                "sprite": 0,
            }


@pytest.mark.parametrize(("turns", "flips"), list(enumerate([0, D | H, H | V, D | V])))
def test_turning_a_swatch_turns_the_ground_as_tiled_turns_the_tile(tmp_path, turns, flips):
    pixels = solid((0, 0, 255), 32)
    pixels[:16, :16] = 255, 0, 0, 255
    save(tmp_path / "corner.png", pixels)
    tiles = tileset_of(("", properties(ground=("file", "corner.png"))))
    size = {"width": 1, "height": 1, "tilewidth": 32, "tileheight": 32}
    path = tmx(tmp_path, layer([[1 | flips]]), tileset=tiles, orientation="orthogonal", **size)
    with iso.Renderer((32, 32)) as renderer:
        renderer.draw(iso.load(path), iso.Camera((0.5, 0.5)), flat=True)
        assert (renderer.read()[8::16, 8::16] == np.rot90(pixels, -turns)[8::16, 8::16]).all()


def test_a_small_thing_lies_in_its_area_and_a_misspelt_class_is_named(tmp_path, capsys):
    things = thing(1, "Trigger", (3, 4), gid=1), thing(2, "Teleprot", (1, 1))
    world = iso.load(tmx(tmp_path, objects(*things), **ROOM))
    box, (art,) = world.features[1].box, world.map.image_layers
    art.remove(art.in_box(box[:2], box[2:]))
    assert not len(art._pieces) and "did you mean 'Teleport'" in capsys.readouterr().err


def test_a_door_opens_and_a_unit_walks_off_whatever_their_tiles_collision_shapes(tmp_path):
    shape = objects({"id": 1, "x": 0, "y": 0, "width": 16, "height": 8})
    tiles = tileset_of(("Scenery", shape), ("Npc", shape))
    opener = thing(1, "ChangeScenery", (0, 0, 1, 1), animation="")
    world = iso.load(tmx(tmp_path, layer([[1, 0, 0], [2, 0, 0]]), objects(opener), tileset=tiles))
    assert world.walkable().tolist() == [[False, False, True], [True, True, True]]
    world.flags.set((0, 0), 0)
    assert world.walkable()[0].tolist() == [True, False, True]


def test_a_start_may_have_a_class_and_a_route_may_be_numbers(tmp_path):
    things = thing(1, "Lamp", (1, 1), name="start"), thing(2, "Npc", (2, 1), route="1,1 2,0.5")
    world = iso.load(tmx(tmp_path, objects(*things)))
    assert (iso.starting_place(world), world.features[2].route) == ((1, 1), ((1, 1), (2, 0.5)))
