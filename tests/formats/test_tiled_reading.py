import base64
import gzip
import json
import zlib

import numpy as np
import pytest
import zstandard
from PIL import Image

import isolume as iso
from isolume.formats.tiled.grid import Grid
from isolume.formats.tiled.image_layers import flattened
from isolume.formats.tiled.problems import Problems
from isolume.formats.tiled.properties import properties_of
from isolume.formats.tiled.reader import Reader
from tiled_maps import (
    IMAGE,
    JSON_TILESET,
    TILESET,
    csv,
    json_layer,
    layer,
    objects,
    save_tiles,
    shown_gids,
    tmj,
    tmx,
    write,
)

ROWS = [[1, 2, 0], [8, 0, 5]]
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}


def read(path):
    return Reader(set(), Problems(thorough=False)).read_map(path)


@pytest.mark.parametrize("compression", PACKERS)
def test_base64_with_every_compression(tmp_path, compression):
    text = base64.b64encode(PACKERS[compression](np.array(ROWS, "<u4").tobytes())).decode()
    data = f'<data encoding="base64" compression="{compression}">\n  {text}\n </data>'
    in_json = json_layer(ROWS, data=text, encoding="base64", compression=compression)
    for path in tmx(tmp_path, layer(ROWS, data=data)), tmj(tmp_path, in_json):
        assert shown_gids(iso.load(path)) == ROWS


def test_csv_arrays_and_an_element_for_each_cell(tmp_path):
    cells = "".join(f'\n <tile gid="{n}"/>' if n else "<tile/>" for n in np.ravel(ROWS))
    assert shown_gids(iso.load(tmx(tmp_path, layer(ROWS, data=f"<data>{cells}\n</data>")))) == ROWS
    assert shown_gids(iso.load(tmx(tmp_path, layer(ROWS)))) == ROWS
    assert shown_gids(iso.load(tmj(tmp_path, json_layer(ROWS)))) == ROWS


def test_an_infinite_map_starts_at_its_first_chunk_and_may_have_empty_layers(tmp_path):
    chunks = [(-2, -1, [[1, 2]]), (2, 0, [[3, 4]])]
    inside = "".join(
        f'<chunk x="{x}" y="{y}" width="2" height="1">{csv(rows)}</chunk>' for x, y, rows in chunks
    )
    layers = [layer(ROWS, data=f'<data encoding="csv">{each}</data>') for each in (inside, "\n")]
    in_json = [{"x": x, "y": y, "width": 2, "height": 1, "data": rows[0]} for x, y, rows in chunks]
    json_layers = [{"type": "tilelayer", "chunks": each} for each in (in_json, [])]
    for path in tmx(tmp_path, *layers, infinite=1), tmj(tmp_path, *json_layers, infinite=True):
        world = iso.load(path)
        assert shown_gids(world) == [[1, 2, 0, 0, 0, 0], [0, 0, 0, 0, 3, 4]]
        assert not np.any(shown_gids(world, 1))


def test_a_gid_belongs_to_the_last_tileset_that_starts_at_or_before_it(tmp_path):
    stale = '<tile id="4"><animation><frame tileid="0" duration="9"/></animation></tile>'
    write(tmp_path / "sets/b.tsj", JSON_TILESET | {"image": "../tiles.png"})
    sets = TILESET.format(IMAGE + stale) + '<tileset firstgid="5" source="sets/b.tsj"/>'
    sets += '<tileset firstgid="100000000" source="sets/b.tsj"/>'
    hexagonal_bit = 1 << 28
    rows = [[4, 5, 6], [100000002, 2 | hexagonal_bit, 1 << 31]]
    world = iso.load(tmx(tmp_path, layer(rows), tileset=sets))
    assert shown_gids(world) == [[4, 1, 2], [3, 2, 0]]


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("parity", ["odd", "even"])
@pytest.mark.parametrize("size", [(5, 6), (4, 3), (1, 2)])
def test_staggered_cells_that_share_an_edge_are_neighbours(tmp_path, axis, parity, size):
    shape = {"width": size[0], "height": size[1], "tilewidth": 16}
    path = tmx(tmp_path, orientation="staggered", staggeraxis=axis, staggerindex=parity, **shape)
    cells = np.indices(size).reshape(2, -1).T
    along = int(axis == "y")
    shifted = cells[:, along] % 2 == (parity == "odd")
    halves = cells * 2
    halves[:, along] = cells[:, along]
    halves[:, 1 - along] += shifted
    grid = Grid(read(path), [])
    tiles = np.stack(grid.cell(*cells.T), axis=1)
    share_an_edge = (abs(halves[:, None] - halves) == 1).all(axis=2)
    assert np.array_equal(abs(tiles[:, None] - tiles).sum(axis=2) == 1, share_an_edge)
    np.testing.assert_allclose(grid.from_objects((halves + 1) * (8, 4)), tiles + 0.5, atol=1e-9)
    walkable = np.argwhere(iso.load(path).map.nav == iso.Nav.WALK)[:, ::-1]
    assert sorted(walkable.tolist()) == sorted(tiles.tolist())


def test_every_type_of_property_is_a_plain_value(tmp_path):
    xml = """<properties>
        <property name="word" value="12"/><property name="lines">a\nb</property>
        <property name="count" type="int" value="-3"/><property name="unset" type="int"/>
        <property name="rate" type="float" value="2"/>
        <property name="yes" type="bool" value="true"/>
        <property name="no" type="bool" value="false"/>
        <property name="glow" type="color" value="#80ff0000"/>
        <property name="song" type="file" value="..\\é a.ogg"/>
        <property name="none" type="file" value=""/>
        <property name="target" type="object" value="7"/>
        <property name="blank" type="class" propertytype="Loot"/>
        <property name="loot" type="class"><properties>
            <property name="gem" type="class"><properties>
                <property name="worth" type="float" value="1.5"/></properties></property>
        </properties></property>
        <property name="stops" type="list"><item type="int" value="1"/><item value="b"/></property>
        <property name="shop" type="class"><properties><property name="stock" type="list">
            <item type="int" value="1"/><item value="b"/></property></properties></property>
    </properties>"""
    stops = [{"type": "int", "value": 1}, {"type": "string", "value": "b"}]
    table = {  # type, as JSON has it, as it arrives
        "word": ("string", "12", "12"),
        "lines": ("string", "a\nb", "a\nb"),
        "count": ("int", -3, -3),
        "unset": ("int", 0, 0),
        "rate": ("float", 2, 2.0),
        "yes": ("bool", True, True),
        "no": ("bool", False, False),
        "glow": ("color", "#80ff0000", "#80ff0000"),
        "song": ("file", "../é a.ogg", str(tmp_path.parent / "é a.ogg")),
        "none": ("file", "", ""),
        "target": ("object", 7, 7),
        "blank": ("class", {}, {}),
        "loot": ("class", {"gem": {"worth": 1.5}}, {"gem": {"worth": 1.5}}),
        "stops": ("list", stops, [1, "b"]),
        "shop": ("class", {"stock": stops}, {"stock": [1, "b"]}),
    }
    expected = {name: row[2] for name, row in table.items()}
    listed = [{"name": name, "type": row[0], "value": row[1]} for name, row in table.items()]
    old = {
        "properties": {name: row[1] for name, row in table.items()},
        "propertytypes": {name: row[0] for name, row in table.items()},
    }
    found = [read(tmx(tmp_path, xml)), read(tmj(tmp_path, properties=listed))]
    for each in *found, read(tmj(tmp_path, **old)):
        assert repr(properties_of(each)) == repr(expected)


def with_properties(**values):
    each = "".join(f'<property name="{name}" value="{value}"/>' for name, value in values.items())
    return f"<properties>{each}</properties>"


@pytest.mark.parametrize("class_key", ["type", "class"])
def test_an_object_inherits_from_its_template_and_its_tile(tmp_path, class_key):
    tile = (
        f'<tile id="1" {class_key}="chest">{with_properties(a="tile", b="tile", c="tile")}</tile>'
    )
    write(tmp_path / "set.tsx", TILESET.format(IMAGE + tile))
    write(
        tmp_path / "kit/chest.tx",
        '<template><tileset firstgid="1" source="../set.tsx"/>'
        f'<object name="box" gid="{2 | 1 << 31}" width="5">{with_properties(b="kit", c="kit")}'
        "</object></template>",
    )
    things = objects(
        f'<object template="kit/chest.tx" x="3">{with_properties(c="own")}</object>',
        {"template": "kit/chest.tx", "name": "mimic", class_key: "monster"},
    )
    for tileset in '<tileset firstgid="20" source="set.tsx"/>', "":
        tiled = read(tmx(tmp_path, things, tileset=tileset))
        first, second = tiled.layers[0].objects
        assert properties_of(first) == {"a": "tile", "b": "kit", "c": "own"}
        assert properties_of(second) == {"a": "tile", "b": "kit", "c": "kit"}
        assert (first.name, first.class_, first.x, first.width) == ("box", "chest", 3, 5)
        assert (second.name, second.class_, second.x) == ("mimic", "monster", 0)
        assert first.gid == tiled.tilesets[0].firstgid + 1 | 1 << 31


def test_a_templates_file_is_found_from_the_template_and_its_shape_can_be_replaced(tmp_path):
    file = {"name": "song", "type": "file", "value": "a.ogg"}
    write(tmp_path / "kit/pond.tj", {"object": {"ellipse": True, "properties": [file]}})
    corner = '<object template="kit/pond.tj"><polygon points="0,0 1.5,0 0,-2"/></object>'
    round_, cornered = (
        read(tmx(tmp_path, objects({"template": "kit/pond.tj"}, corner))).layers[0].objects
    )
    assert properties_of(round_) == {"song": str(tmp_path / "kit/a.ogg")}
    assert (round_.ellipse, cornered.ellipse) == (True, False)
    assert [(point.x, point.y) for point in cornered.polygon] == [(0, 0), (1.5, 0), (0, -2)]


def test_an_empty_name_class_size_or_tile_does_not_override_a_templates(tmp_path):
    pond = {"id": 9, "x": 7, "name": "pond", "type": "water", "width": 4, "height": 2}
    write(tmp_path / "pond.tj", {"object": pond | {"ellipse": True, "rotation": 90}})
    blank = {"name": "", "class": "", "gid": 0, "width": 0, "height": 5, "point": False}
    things = {"type": "objectgroup", "objects": [blank | {"template": "pond.tj", "rotation": 0}]}
    (each,) = read(tmj(tmp_path, things)).layers[0].objects
    assert (each.name, each.class_, each.width, each.height) == ("pond", "water", 4, 2)
    assert (each.id, each.x, each.rotation, each.ellipse) == (0, 0, 0, True)


def test_old_json_keeps_its_tiles_in_tables(tmp_path):
    old = {
        "firstgid": 1,
        "tiles": {"0": {"type": "door"}},
        "tileproperties": {"0": {"key": "k.png"}, "2": {"hp": 3}},
        "tilepropertytypes": {"0": {"key": "file"}, "2": {"hp": "int"}},
    }
    tiles = read(tmj(tmp_path, tilesets=[JSON_TILESET | old])).tilesets[0].tiles
    assert [(tile.id, tile.class_, properties_of(tile)) for tile in tiles] == [
        (0, "door", {"key": str(tmp_path / "k.png")}),
        (2, "", {"hp": 3}),
    ]


def test_groups_pass_on_their_settings(tmp_path):
    inner = layer(ROWS, with_properties(b=2), offsetx=1, opacity=0.5, parallaxx=0.5)
    settings = 'offsetx="2" opacity="0.5" parallaxx="0.5" tintcolor="#ff0000" visible="0"'
    path = tmx(tmp_path, f"<group {settings}>{with_properties(a=1, b=1)}{inner}</group>")
    (own,), (painted,) = flattened(read(path).layers), iso.load(path).map.image_layers
    assert properties_of(own) == {"a": "1", "b": "2"}
    assert (painted.offset, painted.opacity, painted.parallax) == ((3, 0), 0.25, (0.25, 1))
    assert (painted.tint, painted.visible) == ((1, 0, 0), False)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("suffix", "encoding", "declared"),
    [
        (".tmx", "utf-8-sig", "UTF-8"),
        (".TMX", "utf-16", "UTF-16"),
        (".tmx", "cp1252", "windows-1252"),
        (".tmj", "utf-8-sig", None),
        (".json", "utf-16", None),
    ],
)
def test_files_as_people_save_them(tmp_path, monkeypatch, suffix, encoding, declared, newline):
    save_tiles(tmp_path / "mes décors")
    if declared:
        start = f'<?xml version="1.0" encoding="{declared}"?>\n<!DOCTYPE map SYSTEM "map.dtd">\n'
        text = start + tmx(tmp_path, layer(ROWS, name="rivière")).read_text("utf-8")
    else:
        text = tmj(tmp_path, json_layer(ROWS, name="NAME")).read_text().replace("NAME", "rivière")
    text = text.replace("tiles.png", "..\\\\mes décors\\\\tiles.png").replace("\n", newline)
    (tmp_path / "a b").mkdir()
    (tmp_path / f"a b/é{suffix}").write_bytes(text.encode(encoding))
    monkeypatch.chdir(tmp_path / "mes décors")
    world = iso.load(f"../a b/é{suffix}")
    assert (shown_gids(world), world.map.image_layers[0].name) == (ROWS, "rivière")


def test_what_is_not_drawn_is_named(tmp_path, capsys):
    sign = '<object id="4"><text>Keep out</text></object>'
    layers = layer(ROWS, mode="multiply"), objects(sign, sign), objects(sign, visible=0)
    path = tmx(tmp_path, *layers, backgroundcolor="#102030")
    assert shown_gids(iso.load(path)) == ROWS
    assert capsys.readouterr().err.splitlines() == [
        f"isolume: {path}: layer 'ground' blends by 'multiply', and is drawn as 'normal'",
        f"isolume: {path}: text is not drawn: object 4 and 1 more of layer 'things'",
    ]


def test_a_map_finds_its_files_as_windows_and_macos_do(tmp_path):
    (folder := tmp_path / "Art").mkdir()
    Image.new("RGB", (64, 32), (255, 0, 0)).save(folder / "Caf\u00e9.PNG")
    tileset = {"firstgid": 1, "tilewidth": 64, "tileheight": 32, "image": "art\\cafe\u0301.png"}
    tiles = {"type": "tilelayer", "name": "a", "width": 2, "height": 1, "data": [1.0, 0.0]}
    chest = {"type": "objectgroup", "name": "b", "objects": [{"id": 1, "type": "Chest"}]}
    level = {"orientation": "isometric", "width": 2, "height": 1, "tilewidth": 64, "tileheight": 32}
    level |= {"tilesets": [tileset], "layers": [tiles, chest]}
    types = [{"type": "class", "name": "Chest", "members": [{"name": "loot", "value": "gold"}]}]
    (tmp_path / "a.tmj").write_text(json.dumps(level))
    (tmp_path / "a.TILED-PROJECT").write_text(
        json.dumps({"folders": ["."], "propertyTypes": types})
    )
    world = iso.load(tmp_path / "a.tmj")
    assert world.map.image_layers[0].tile.tolist() == [[1, 0]]
    assert world.features[1].data == {"loot": "gold"}
