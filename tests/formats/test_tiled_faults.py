"""Maps with something wrong in them: what still opens, and what a check says."""

import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import isolume as iso
from fuzzing import refusals
from isolume.formats.files import check_file
from isolume.formats.tiled.classes import classes_of
from isolume.formats.tiled.members import members_of
from tiled_maps import (
    EXAMPLE,
    layer,
    objects,
    properties,
    rules,
    shown_gids,
    thing,
    tileset_of,
    tmx,
)


def ordinary_map(folder, *more):
    things = objects(
        thing(1, "Trigger", (0, 0, 1, 1), on=True, script=("file", "door.lua")),
        thing(2, "Npc", (1, 1), kind="Bob"),
        thing(3, "Teleport", (2, 0, 1, 1), level="2.tmx"),
        thing(4, "Lamp", (2, 1), radious=3),
    )
    tiles = tileset_of(("", properties(height="tall", light=255, ground="gravel", upright="yes")))
    return tmx(folder, *more, layer([[0, 1, 1], [1, 1, 2]]), things, tileset=tiles)


def test_a_map_whose_names_only_happen_to_be_ours_opens(tmp_path, capsys):
    world = iso.load(ordinary_map(tmp_path))
    assert shown_gids(world) == [[0, 1, 1], [1, 1, 2]]
    assert world.features[2].data["kind"] == "Bob"
    assert world.features[1].data["on"] is True
    assert len(capsys.readouterr().err.splitlines()) == 8
    world = iso.load(ordinary_map(tmp_path, properties(isolume=False)))
    assert {type(each) for each in world.features.values()} == {iso.Marker}
    assert capsys.readouterr().err == ""


@given(seed=st.integers(0, 10**6))
def test_no_value_of_any_property_keeps_a_map_from_opening(tmp_path_factory, seed):
    pick, kinds = random.Random(seed).choice, classes_of(rules)
    odd = [True, 0, -1, 1, 300, 0.5, 1e30, "", "x", "1", "1,2", "[", "a.png", "a.tmx", "water"]

    def described():
        kind = pick([*kinds, "", ""])
        names = list(members_of(kinds.get(kind) or kinds[pick(["Level", "Scenery"])])) or ["x"]
        return kind, {pick(names): pick(odd) for _ in range(3)}

    (kind, values), shapes = described(), ["", "<ellipse/>", '<polyline points="0,0 90,9"/>']
    things = [
        thing(id, of, (pick([1, -4]), 1, 1, 1), pick(shapes), gid=pick([0, 1]), **given)
        for id, (of, given) in enumerate(described() for _ in range(8))
    ]
    parts = layer([[1, 1, 0], [2, 0, 0]], properties(**described()[1])), objects(*things)
    tiles, own = tileset_of((kind, properties(**values))), properties(**described()[1])
    world = iso.load(tmx(tmp_path_factory.mktemp("odd"), own, *parts, tileset=tiles), rules)
    assert world.map.size == (3, 2)
    assert all(finding.message for finding in iso.check(world))


def test_a_check_lists_every_bad_property_and_missing_file(tmp_path):
    pictures = "".join(f'<tile id="{n}"><image source="{n}.png"/></tile>' for n in range(3))
    path = ordinary_map(
        tmp_path,
        f'<tileset firstgid="20">{pictures}</tileset><tileset firstgid="30" source="lost.tsx"/>',
        layer([[20, 30, 0], [0, 21, 9]]),
        objects({"template": "lost.tx"}),
        '<imagelayer><image source="sky.png"/></imagelayer>',
    )
    lines = list(map(str, check_file(path, iso.Rules())))
    expected = {
        "map:": ["lost.tsx", "lost.tx:", "sky.png", "2.png"],
        "map (0.5, 0.5)": ["0.png", "'on'", "'script'"],
        "map (1.5, 1.5)": ["1.png"],
        "map (2.5, 1.5)": ["tile id 9"],
        "map (1.5, 0.5)": ["'height'", "'light'", "'gravel'"],
        "map (1, 1)": ["'Bob'"],
        "map (2.5, 0.5)": ["no map"],
        "map (2, 1)": ["did you mean 'radius'"],
    }
    for place, causes in expected.items():
        for cause in causes:
            assert any(line.startswith(place) and cause in line for line in lines), (cause, lines)
    assert len(lines) == sum(map(len, expected.values()))


def test_a_damaged_level_is_one_line(tmp_path):
    folder = Path(shutil.copytree(EXAMPLE, tmp_path / "level"))
    (folder / "village.tmx").unlink()
    texts = [folder / name for name in ("crypt.tmx", "things.tsx", "isolume.tiled-project")]
    messages = refusals(lambda: iso.load(texts[0]), texts, random.Random(1), 60)
    assert messages
    assert not any("\n" in each or "not laid out" in each for each in messages)


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (thing(1, "", (-5, 1), name="start"), "off the 3x2 map"),
        (thing(1, "Npc", (1, 1), Says="Hello"), "did you mean 'says'"),
        (thing(1, "Unit", (1.5, 1.5), hero=True, wall=2), "the hero stands in a wall"),
        (
            thing(1, "Scenery", (1.5, 1.5), sprite="door")
            + thing(2, "ChangeScenery", (1, 1, 1, 1), animation="opne"),
            "has an animation called 'opne'",
        ),
    ],
)
def test_check_finds_what_would_do_nothing_in_play(tmp_path, faulty, cause):
    (finding,) = check_file(tmx(tmp_path, objects(faulty)), iso.Rules())
    assert cause in finding.message
