import base64
import os
import random
import zlib

import pytest
import zstandard

import isolume as iso
from fuzzing import refusals
from helpers import RED, solid
from isolume.core.reading import LARGEST_FILE
from tiled_maps import (
    IMAGE,
    JSON_TILESET,
    TILESET,
    json_layer,
    layer,
    objects,
    save,
    tmj,
    tmx,
    write,
)

ROWS = [[1, 2, 3], [4, 5, 6]]
LARGEST = {"width": 4096, "height": 4096}
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))


def packed(data, compression="zlib", **given):
    text = base64.b64encode(data).decode()
    inside = f'<data encoding="base64" compression="{compression}">{text}</data>'
    return layer(ROWS, data=inside, **given)


def refusal(path):
    with pytest.raises(iso.Error) as caught:
        iso.load(path)
    (line,) = str(caught.value).splitlines()
    return line


@pytest.mark.parametrize(
    ("body", "given", "cause"),
    [
        (layer([[9]]), {}, "tile id 9 is not in tileset 't'"),
        (objects({"gid": 9}), {}, "tile id 9 is not in tileset 't'"),
        (layer([[1]]), {"tileset": ""}, "tile id 1 is in no tileset"),
        (layer([[-1]]), {}, "negative or too large"),
        (layer([[10**30]]), {}, "negative or too large"),
        (layer([["a"]]), {}, "layer 'ground' has bad data"),
        (layer(ROWS, width=4), {}, "should hold 8 tiles, and holds 6"),
        (packed(b"rubbish"), {}, "layer 'ground' has bad data"),
        (packed(zlib.compress(bytes(1 << 20))), {}, "should hold 6 tiles, and holds more"),
        (packed(zstandard.compress(bytes(1 << 20)), "zstd"), {}, "and holds more"),
        (packed(b"", "lzma"), {}, "'lzma'"),
        (layer(ROWS, width=5000), {}, "past the limit of 4096"),
        (packed(b"x", **LARGEST) * 17, LARGEST, "past the limit of 268435456"),
        (layer([[1]]) * 1025, {}, "limit of 1024"),
        ("", {"width": 5000}, "each side is 1 to 4096"),
        ("", LARGEST | {"orientation": "staggered"}, "staggered map needs a grid of"),
        ("", {"orientation": "hexagonal"}, "hexagonal maps are not supported"),
        ("", {"tilewidth": "wide"}, "tilewidth"),
        ("<group>" * 5000 + "</group>" * 5000, {}, "nested too deeply"),
        ('<properties><property name="hp" type="int" value="a"/></properties>', {}, "'hp'"),
        ('<imagelayer><image source="gone.png"/></imagelayer>', {}, "gone.png: No such file"),
        ('<imagelayer><image source="map.tmx"/></imagelayer>', {}, "no format that Pillow knows"),
        ("<layer>", {}, "cut short, or not XML"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_map_is_named_with_its_cause(tmp_path, body, given, cause):
    line = refusal(path := tmx(tmp_path, body, **given))
    assert line.startswith(f"{path}: ")
    assert cause in line


@pytest.mark.parametrize("cell", [-1, 1 << 32, 1.5, "one", None, [1]])
def test_an_array_holds_only_tile_ids(tmp_path, cell):
    assert "has bad data" in refusal(tmj(tmp_path, json_layer([[1]], data=[cell])))


def test_the_file_at_fault_is_the_one_named(tmp_path):
    path = tmx(tmp_path, tileset='<tileset firstgid="1" source="set.tsj"/>')
    assert refusal(path) == f"{tmp_path / 'set.tsj'}: No such file or directory"
    for text, cause in ('{"name": "t', "it is cut short"), ({"type": "map"}, "it is not a Tiled"):
        tileset = write(tmp_path / "set.tsj", text)
        assert refusal(path).startswith(f"{tileset}: {cause}")


def test_a_template_loop(tmp_path):
    write(tmp_path / "a.tx", '<template><object template="b.tj"/></template>')
    write(tmp_path / "b.tj", {"object": {"template": "a.tx"}})
    path = tmx(tmp_path, objects({"template": "a.tx"}))
    assert refusal(path) == f"{tmp_path / 'a.tx'}: this template leads back to itself"


def test_entities_are_refused_before_they_grow(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    path = write(tmp_path / "a.tmx", f'<!DOCTYPE map [<!ENTITY e0 "a">{entities}]><map a="&e9;"/>')
    assert "declares XML entities" in refusal(path)


def test_a_large_image_cannot_be_asked_for_without_end(tmp_path):
    frames = "".join(f'<frame tileid="{n}" duration="1"/>' for n in range(1000))
    tile = f'<tile id="0"><image source="large.png"/><animation>{frames}</animation></tile>'
    save(tmp_path / "large.png", solid(RED, 600))
    path = tmx(tmp_path, layer([[1]]), tileset=TILESET.format(tile))
    assert "images and tiles take 360360000 pixels, past the limit" in refusal(path)


def test_folders_and_huge_files_are_not_read(tmp_path):
    (tmp_path / "folder.tmx").mkdir()
    assert "it is not a file" in refusal(tmp_path / "folder.tmx")
    os.truncate(write(tmp_path / "huge.tmx", ""), LARGEST_FILE + 1)
    assert "limit of 512 MB" in refusal(tmp_path / "huge.tmx")


def rich_xml(folder):
    values = (
        '<properties><property name="upright" type="bool" value="true"/>'
        '<property name="a" type="class"><properties><property name="f" type="file" value="a"/>'
        "</properties></property></properties>"
    )
    tiles = (
        '<tileoffset x="1" y="2"/><tile id="0"><animation><frame tileid="1" duration="50"/>'
        f'</animation>{objects({"x": 1})}</tile><tile id="9" x="1" width="3">{IMAGE}{values}</tile>'
    )
    template = '<template><tileset firstgid="1" source="s.tsx"/><object gid="10"/></template>'
    chunk = '<data encoding="csv"><chunk x="-2" y="0" width="2" height="1">1,2</chunk></data>'
    layers = [
        layer(ROWS, values, chunk, tintcolor="#ff0000", offsetx=2, parallaxx=0.5),
        packed(zlib.compress(bytes(24))),
        objects({"template": "t.tx", "x": 1, "rotation": 4}, {"gid": 2, "width": 3, "height": 9}),
        objects('<object><polygon points="0,0 1,1"/></object>'),
        f'<group opacity="0.5"><imagelayer repeatx="1" offsety="1">{IMAGE}</imagelayer></group>',
    ]
    reference = '<tileset firstgid="1" source="s.tsx"/>'
    return [
        tmx(folder, *layers, tileset=reference, infinite=1, orientation="staggered"),
        write(
            folder / "s.tsx", TILESET.format(IMAGE + tiles).replace("name", 'margin="0" name', 1)
        ),
        write(folder / "t.tx", template),
    ]


def rich_json(folder):
    listed = {"name": "a", "type": "list", "value": [{"type": "int", "value": 1}]}
    values = {"properties": [listed, {"name": "upright", "type": "bool", "value": True}]}
    tiles = [
        {"id": 0, "animation": [{"tileid": 1, "duration": 50}], "objectgroup": {"objects": [{}]}},
        {"id": 9, "image": "tiles.png", "x": 1, "width": 3} | values,
    ]
    reference = {"firstgid": 1, "source": "s.tsj"}
    things = [{"template": "t.tj", "x": 1}, {"gid": 2, "width": 3}, {"polyline": [{"x": 0}]}]
    image = {"type": "imagelayer", "image": "tiles.png", "repeaty": True, "x": 0}
    layers = [
        json_layer(ROWS, x=0, **values),
        {"type": "objectgroup", "objects": things},
        {"type": "group", "layers": [image], "tintcolor": "#ff0000"},
    ]
    return [
        tmj(folder, *layers, tilesets=[reference], orientation="isometric"),
        write(folder / "s.tsj", JSON_TILESET | {"tiles": tiles, "spacing": 0}),
        write(folder / "t.tj", {"tileset": reference, "object": {"gid": 10}}),
    ]


@pytest.mark.parametrize("make", [rich_xml, rich_json])
def test_damaged_files_load_or_are_refused_in_one_line(tmp_path, make):
    files = make(tmp_path)
    targets = [*files, files[0], tmp_path / "tiles.png"]
    messages = refusals(lambda: iso.load(files[0]), targets, random.Random(1), ROUNDS)
    assert ROUNDS / 4 < len(messages) < ROUNDS
    assert [m for m in messages if "\n" in m or not m.startswith(str(tmp_path.parent))] == []
