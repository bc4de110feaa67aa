import json
import os
import random

import numpy as np
import pytest
from PIL import Image

import isolume as iso
from fuzzing import refusals
from helpers import BLUE, RED, solid
from tiled_maps import save, write

load = iso.Sprite.load
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))


def frame(number):
    """Red tells the frame, and green in its left column that it is not mirrored."""
    pixels = solid((number, 0, 0), 4, 6)
    pixels[:, 0, 1] = 255
    return pixels


def grid(rows, margin=0, spacing=0):
    spaced = ((0, spacing), (0, spacing), (0, 0))
    sheet = np.vstack([np.hstack([np.pad(frame(n), spaced) for n in row]) for row in rows])
    sheet = sheet[: len(sheet) - spacing, : sheet.shape[1] - spacing]
    return np.pad(sheet, ((margin, margin), (margin, margin), (0, 0)))


def shown(sprite, name="idle"):
    """[facing][turn]: each frame's number, which is negative where it is mirrored."""
    corners = sprite.cells[:, list(sprite.animations[name].frames), 0, 0].astype(int)
    return (corners[..., 0] * np.where(corners[..., 1], 1, -1)).tolist()


def folder_of(folder, names):
    for number, name in enumerate(names.split(), 1):
        save(folder / f"{name}.png", frame(number))
    return folder


def packed(folder, count, names=None, each=(), **meta):
    save(folder / "sheet.png", grid([range(1, count + 1)]))
    frames = [
        {"filename": name, "frame": {"x": 4 * n, "y": 0, "w": 4, "h": 6}} | dict(each)
        for n, name in enumerate(names or [f"hero {n}.aseprite" for n in range(count)])
    ]
    return write(folder / "hero.json", {"frames": frames, "meta": {"image": "sheet.png"} | meta})


@pytest.mark.parametrize(("margin", "spacing"), [(0, 0), (2, 0), (0, 1), (1, 3), (7, 1)])
def test_a_grid_with_margin_and_spacing(margin, spacing):
    sheet = grid([[1, 2, 3], [4, 5, 6]], margin, spacing)
    sheets = [sheet]
    if margin < 4:  # the far edge without its margin, and with a gap more
        sheets += [sheet[: len(sheet) - margin, : sheet.shape[1] - margin]]
        sheets += [np.pad(sheet, ((0, spacing), (0, spacing), (0, 0)))]
    for each in sheets:
        sprite = load(each, frame_size=(4, 6), facings=2, margin=margin, spacing=spacing)
        assert (shown(sprite), sprite.pivot) == ([[1, 2, 3], [4, 5, 6]], (2, 6))


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("blocks", [[1, 2, 3, 4], [5, 6, 7, 8]]),
        ("rows", [[1, 2, 5, 6], [3, 4, 7, 8]]),
        ("columns", [[1, 3, 5, 7], [2, 4, 6, 8]]),
    ],
)
def test_where_a_grid_keeps_its_facings(layout, expected):
    sheet = grid([[1, 2], [3, 4], [5, 6], [7, 8]])
    assert shown(load(sheet, frame_size=(4, 6), facings=2, layout=layout)) == expected


@pytest.mark.parametrize(
    ("drawn", "facings", "mirror", "expected"),
    [
        (1, 1, True, [1]),
        (16, 16, False, list(range(1, 17))),
        (3, 4, True, [1, 2, 3, -2]),
        (5, 8, True, [1, 2, 3, 4, 5, -4, -3, -2]),
        (9, 16, True, [*range(1, 10), *range(-8, -1)]),
        (4, "down left right up", False, [1, 2, 4, 3]),
        (5, ["N", "NE", "east", "south-east", "S"], True, [5, -4, -3, -2, 1, 2, 3, 4]),
        (2, "se, ne", True, [1, -1, -1, -2, 2, 2, 1, 1]),
        (1, "e", True, [1, -1, 1, 1]),
    ],
)
def test_facings_in_any_order_and_mirrored(drawn, facings, mirror, expected):
    sprite = load(grid([[n + 1] for n in range(drawn)]), facings=facings, mirror=mirror)
    assert shown(sprite) == [[each] for each in expected]


def test_a_facing_is_drawn_for_the_way_that_it_names(draw):
    world = iso.World(32, 32)
    sprite = load(grid([[10], [20], [30], [40]]), facings="ne nw se sw")
    unit = world.units.spawn(iso.UnitKind(sprite=sprite, radius=0), (16, 16))
    world.units.follow(unit, [(16.001, 16)])  # +x runs to the lower right
    world.advance(0.1)
    assert draw(world, flat=True)[117, 160, :3].tolist() == [30, 0, 0]


def test_a_mirrored_frame_turns_about_its_pivot():
    sprite = load(frame(9), facings="w", mirror=True, pivot=(1, 5))
    assert sprite.pivot == (3, 5)
    assert sprite.cells[1, 0, 0, :, 1].tolist() == [0, 0, 255, 0, 0, 0]
    assert sprite.cells[3, 0, 0, :, 1].tolist() == [0, 0, 0, 255, 0, 0]


def test_normals_and_glow_follow_the_layout_and_mirrored_normals_lean_the_other_way(tmp_path):
    sheet, other = grid([[1], [2], [3]]), grid([[10], [20], [30]])
    options = {"facings": 4, "mirror": True, "normals": other, "glow": other}
    for source in sheet, packed(tmp_path, 3):
        if source is not sheet:
            options |= dict.fromkeys(["normals", "glow"], grid([[10, 20, 30]]))
        sprite = load(source, glow_at_night=True, sway=0.5, **options)
        assert sprite.normals.shape == sprite.glow.shape == sprite.cells.shape
        assert sprite.glow[:, 0, 0, 0, 0].tolist() == [10, 20, 30, 20]
        assert sprite.normals[:, 0, 0, 0, 0].tolist() == [10, 20, 30, 235]
        assert (sprite.glow_at_night, sprite.sway) == (True, 0.5)
    assert load(sheet).normals is load(sheet).glow is None


@pytest.mark.parametrize(
    ("names", "options", "expected"),
    [
        ("10 2 1", {}, {"idle": [[3, 2, 1]]}),
        ("walk10 walk9 idle", {}, {"idle": [[3]], "walk": [[2, 1]]}),
        ("Hero_Walk_1 Hero_Walk_2 Hero_Die_1", {}, {"walk": [[1, 2]], "die": [[3]]}),
        ("walk/frame1 walk/frame2 idle/idle_0", {}, {"walk": [[1, 2]], "idle": [[3]]}),
        ("walk/north/0 walk/south/0 idle/0", {}, {"walk": [[2], [1]], "idle": [[3], [3]]}),
        ("up/walk_0 up/die_0 down/walk_0 down/die_0", {}, {"walk": [[3], [1]], "die": [[4], [2]]}),
        ("s/walk_0 s/die_0 n/walk_0", {}, {"walk": [[1], [3]], "die": [[2], [2]]}),
        ("walk_2_n walk_1_n walk_1_s walk_2_s", {}, {"walk": [[3, 4], [2, 1]]}),
        ("walk10_n walk9_n walk9_s walk10_s", {}, {"walk": [[3, 4], [2, 1]]}),
        ("NWalk0 NWalk1 SWalk0 SWalk1", {}, {"walk": [[3, 4], [1, 2]]}),
        ("walk0N walk1n walk0S walk1S", {}, {"walk": [[3, 4], [1, 2]]}),
        ("orcNEWalk0 orcSWalk0", {}, {"walk": [[2], [2], [2], [1], [1], [1], [1], [2]]}),
        ("run0_up_left run1_up_left", {}, {"run_up_left": [[1, 2]]}),
        ("attack1_n_0 attack2_n_0", {}, {"attack1_n": [[1]], "attack2_n": [[2]]}),
        ("HPBar0 HPBar1", {}, {"hpbar": [[1, 2]]}),
        ("runDown0 runUp0 runRight0", {"mirror": True}, {"run": [[1], [-3], [2], [3]]}),
        ("run_0_0 run_0_1 run_1_0 run_1_1", {"facings": "n s"}, {"run": [[3, 4], [1, 2]]}),
        ("run_0 run_1 run_2 run_3", {"facings": 2}, {"run": [[1, 2], [3, 4]]}),
        ("sit_down_0 idle_0", {}, {"sit_down": [[1]], "idle": [[2]]}),
        ("sit_down_0 sit_up_0", {"facings": 1}, {"sit_down": [[1]], "sit_up": [[2]]}),
        ("orc/run_0 elf/run_0 elf/cast_0", {"prefix": "elf"}, {"run": [[2]], "cast": [[3]]}),
        ("orc/walk_0 elf/walk_0", {"prefix": "orc/"}, {"idle": [[1]]}),
    ],
)
def test_names_give_animations_and_facings(tmp_path, names, options, expected):
    folder = folder_of(tmp_path / "é frames", names)
    write(folder / "._1.png", "what macOS leaves")
    write(folder / "notes.txt", "")
    files = [f"{name}.png" for name in names.split()]
    for source in folder, packed(tmp_path, len(files), files):
        sprite = load(source, **options)
        assert {name: shown(sprite, name) for name in sprite.animations} == expected


def test_frames_of_different_sizes_stand_on_one_foot(tmp_path):
    save(tmp_path / "die0.png", solid(RED, 2, 4))
    save(tmp_path / "die1.png", solid(BLUE, 6, 1))
    sprite = load(tmp_path, fps=4, once=["die"])
    assert sprite.animations == {"die": iso.Animation([0, 1], 4, loop=False)}
    assert sprite.pivot == (3, 4)
    assert (sprite.cells[0, :, -1, :, 3] > 0).tolist() == [[0, 0, 1, 1, 0, 0], [1] * 6]


@pytest.mark.parametrize("suffix", ["gif", "webp", "png"])
def test_animated_pictures_keep_their_times(tmp_path, suffix):
    first, *rest = (Image.fromarray(frame(n)) for n in (50, 100, 150))
    options = {"save_all": True, "append_images": rest, "duration": [50, 100, 50], "lossless": True}
    first.save(path := tmp_path / f"a.{suffix}", loop=0, **options)
    sprite = load(path)
    assert shown(sprite) == [[50, 100, 100, 150]]
    assert (sprite.animations["idle"].fps, sprite.animations["idle"].loop) == (20, True)
    first.save(path, **options | ({} if suffix == "gif" else {"loop": 1}))
    assert not load(path).animations["idle"].loop


@pytest.mark.parametrize(
    ("tag", "frames", "loop"),
    [
        ({}, [2, 3, 4], True),
        ({"direction": "reverse"}, [4, 3, 2], True),
        ({"direction": "pingpong"}, [2, 3, 4, 3], True),
        ({"direction": "pingpong_reverse"}, [4, 3, 2, 3], True),
        ({"repeat": "2"}, [2, 3, 4, 2, 3, 4], False),
        ({"direction": "pingpong", "repeat": "3"}, [2, 3, 4, 3, 2, 3, 4], False),
        ({"direction": "pingpong", "repeat": "2", "to": 1}, [2], False),
        ({"repeat": "65535"}, [2, 3, 4], True),
    ],
)
def test_aseprites_tags(tmp_path, tag, frames, loop):
    tags = [{"name": "Walk", "from": 1, "to": 3} | tag, {"name": "Walk", "from": 0, "to": 0}]
    sprite = load(packed(tmp_path, 4, each={"duration": 125}, frameTags=tags))
    assert (shown(sprite, "walk"), shown(sprite, "walk_2")) == ([frames], [[1]])
    assert (sprite.animations["walk"].fps, sprite.animations["walk"].loop) == (8, loop)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_hash_form_with_trimmed_and_rotated_frames(tmp_path, encoding):
    art = np.random.default_rng(0).integers(1, 256, (3, 2, 4))
    sheet = np.zeros((3, 5, 4))
    sheet[:, :2], sheet[:2, 2:] = art, np.rot90(art, -1)
    save(tmp_path / "é art/sheet.png", sheet)
    usual = {"sourceSize": {"w": 8, "h": 4}, "pivot": {"x": 0.25, "y": 0.75}}
    usual |= {"spriteSourceSize": {"x": 5, "y": 1, "w": 2, "h": 3}}
    frames = {
        f"{x}.png": usual | {"frame": {"x": x, "y": 0, "w": 2, "h": 3}, "rotated": x > 0}
        for x in (0, 2)
    }
    document = {"frames": frames, "meta": {"image": "é art\\sheet.png"}}
    (tmp_path / "a.json").write_text(json.dumps(document, ensure_ascii=False), encoding)
    sprite, expected = load(tmp_path / "a.json"), np.zeros((1, 2, 4, 8, 4))
    expected[:, :, 1:, 5:7] = art
    assert np.array_equal(sprite.cells, expected)
    assert sprite.pivot == (2, 3)


def test_tags_find_their_frames_in_a_hash_whose_keys_were_sorted(tmp_path):
    path = packed(tmp_path, 12, frameTags=[{"name": "hop", "from": 1, "to": 3}])
    document = json.loads(path.read_text())
    document["frames"] = {each["filename"]: each for each in document["frames"]}
    path.write_text(json.dumps(document, sort_keys=True))
    assert shown(load(path), "hop") == [[2, 3, 4]]


def test_a_slip_in_the_json_is_named_by_its_line(tmp_path):
    (tmp_path / "a.json").write_text('{\n"frames": [],\n"é": 1,}\n', "utf-16")
    with pytest.raises(iso.Error, match=r"trailing comma.*line 3"):
        load(tmp_path / "a.json")


def test_a_slices_pivot_holds_until_its_next_key(tmp_path):
    keys = [{"frame": n, "bounds": {"x": n, "y": 1}, "pivot": {"x": 1, "y": 4}} for n in (0, 2)]
    hitbox = {"name": "hit", "keys": [{"frame": 0, "bounds": {"x": 0, "y": 0}}]}
    sprite = load(packed(tmp_path, 3, slices=[hitbox, {"name": "feet", "keys": keys}]))
    assert sprite.pivot == (3, 5)
    assert sprite.cells[0, :, 0, :, 1].argmax(axis=1).tolist() == [2, 2, 0]


def test_a_list_of_animations_names_its_frames(tmp_path):
    document = json.loads(packed(tmp_path, 2, ["a", "b"]).read_text())
    path = write(tmp_path / "hero.json", document | {"animations": {"hop": ["b", "a", "b"]}})
    assert shown(load(path), "hop") == [[2, 1, 2]]


@pytest.mark.parametrize(
    "mode", ["L", "LA", "La", "P", "PA", "RGB", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV", "LAB", "F"]
)
def test_any_mode(mode):
    image = Image.new("LA" if mode == "La" else "RGBA" if mode == "RGBa" else "RGB", (2, 2), "#666")
    image = image.convert("P").convert(mode) if mode == "PA" else image.convert(mode)
    np.testing.assert_allclose(load(image).cells[0, 0, 0, 0], (102, 102, 102, 255), atol=2)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a.png", np.array([[0, 0x6666, 0xFFFF]], np.uint16)),
        ("a.tif", np.array([[0, 0x6666, 0xFFFF]], ">u2")),
        ("a.pgm", np.array([[0, 0x6666, 0xFFFF]], np.int32)),
        ("a.tif", np.array([[np.nan, 0.4, 1]], np.float32)),
    ],
)
def test_deep_greys_are_scaled_and_not_clipped(tmp_path, name, values):
    Image.fromarray(values).save(tmp_path / name)
    assert load(tmp_path / name).cells[0, 0, 0].tolist() == [[n, n, n, 255] for n in (0, 102, 255)]


def test_transparent_colours_and_a_photographs_orientation(tmp_path):
    path, values = tmp_path / "a.png", np.array([[0, 1]], np.uint8)
    for image in Image.fromarray(values).convert("P"), Image.fromarray(values.astype(np.uint16)):
        image.save(path, transparency=1)
        assert load(path).cells[0, 0, 0, :, 3].tolist() == [255, 0]
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.fromarray(frame(1)).save(path, exif=exif)
    assert np.array_equal(load(path).cells[0, 0], np.rot90(frame(1), -1))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"facing": 4}, "did you mean 'facings'"),
        ({"facings": "n up"}, "once"),
        ({"facings": "n sideways"}, "point of the compass"),
        ({"facings": 2.5}, "whole number"),
        ({"frame_size": (4, 6), "margin": 1}, "does not divide"),
        ({"layout": "diagonal"}, "there are: blocks, rows, columns"),
        ({"normals": solid(RED)}, "same sizes"),
        ({"once": "die"}, "no animation is called 'die'"),
        ({"prefix": "orc"}, "no frame or tag starts with 'orc'"),
        ({"animations": [1]}, "dict"),
        ({"sway": 2}, "from 0 to 1"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(iso.Error, match=cause):
        load(frame(1), **options)


def test_bad_sources_are_named_with_their_cause(tmp_path):
    def refusal(source, **options):
        with pytest.raises(iso.Error) as caught:
            load(source, **options)
        assert str(source) in str(caught.value)
        return str(caught.value)

    assert "holds no pictures" in refusal(tmp_path)
    assert "same number of frames" in refusal(folder_of(tmp_path / "a", "s_0 s_1 n_0"))
    assert "takes no frame_size" in refusal(tmp_path / "a", frame_size=(2, 2))
    assert "do not divide into 2" in refusal(packed(tmp_path, 3), facings=2)
    assert "lies outside" in refusal(packed(tmp_path, 1, ["a", "b"]))
    assert "gone.png: No such file" in refusal(packed(tmp_path, 1, image="gone.png"))
    tag = {"name": "run", "from": 0, "to": 5}
    assert "tag 'run' runs from" in refusal(packed(tmp_path, 1, frameTags=[tag]))
    layers = [{"name": "body"}, {"name": "hat"}]
    assert "Split Layers" in refusal(packed(tmp_path, 1, ["a (body) 0"], layers=layers))
    vast = {"sourceSize": {"w": 30000, "h": 30000}}
    assert "past the limit" in refusal(packed(tmp_path, 1, each=vast))
    cut = save(tmp_path / "cut.png", np.random.default_rng(0).integers(256, size=(64, 64, 3)))
    os.truncate(cut, 999)
    assert "truncated" in refusal(cut)
    with Image.open(cut) as image, pytest.raises(iso.Error, match="truncated"):
        load(image)
    assert "65536 frames" in refusal(save(tmp_path / "b.png", solid(RED, 300)), frame_size=(1, 1))


@pytest.mark.parametrize("name", ["hero.json", "a.gif", "a.webp", "a.png", "a.tif"])
def test_damaged_files_load_or_are_refused_in_one_line(tmp_path, name):
    each = {"duration": 50, "rotated": False, "pivot": {"x": 0.5, "y": 1}}
    each |= {"sourceSize": {"w": 5, "h": 6}, "spriteSourceSize": {"x": 1, "y": 0, "w": 4, "h": 6}}
    tags = [{"name": n, "from": 0, "to": 1, "direction": "pingpong", "repeat": "2"} for n in "sw"]
    key = {"frame": 0, "bounds": {"x": 0, "y": 0}, "pivot": {"x": 1, "y": 1}}
    path = packed(tmp_path, 2, each=each, frameTags=tags, slices=[{"name": "a", "keys": [key]}])
    if name != path.name:
        first, second = (Image.fromarray(frame(n)) for n in (1, 99))
        first.save(path := tmp_path / name, save_all=True, append_images=[second], duration=50)
    messages = refusals(lambda: load(path, mirror=True), [path], random.Random(1), ROUNDS)
    assert 0 < len(messages) < ROUNDS
    assert [each for each in messages if "\n" in each or name not in each] == []


@pytest.mark.parametrize("form", ["{}/walk1", "walk_dir{}_1", "hero_{}_walk1", "walk{}_1"])
def test_a_facings_number_may_stand_anywhere(tmp_path, form):
    names = " ".join(map(form.format, (2, 3, 0, 1)))
    assert shown(load(folder_of(tmp_path, names), facings=4), "walk") == [[3], [4], [1], [2]]


def test_numbered_facings_go_by_their_numbers_and_none_may_be_missing(tmp_path):
    tags = [{"name": f"walk_{n}", "from": at, "to": at} for at, n in enumerate((2, 3, 0, 1))]
    sprite = load(packed(tmp_path, 4, frameTags=tags), facings=4)
    assert shown(sprite, "walk") == [[3], [4], [1], [2]]
    names = " ".join(f"walk_{facing}_{n}" for facing in range(3) for n in range(4))
    with pytest.raises(iso.Error, match="3 numbered facings, and not 4"):
        load(folder_of(tmp_path / "frames", names), facings=4)


@pytest.mark.parametrize("facings", ["s w n e", "down left up right"])
def test_an_animations_own_name_may_hold_a_direction(tmp_path, facings):
    names = " ".join(f"{name}_{way}_0" for name in ("walk", "pick_up") for way in facings.split())
    sprite = load(folder_of(tmp_path, names))
    assert (len(sprite.animations), shown(sprite, "pick_up")) == (2, [[5], [6], [7], [8]])


def test_an_animated_picture_in_a_folder_gives_all_its_frames(tmp_path):
    first, *rest = (Image.fromarray(frame(n)) for n in (50, 100, 150))
    first.save(tmp_path / "die.png", save_all=True, append_images=rest, duration=50, loop=1)
    save(tmp_path / "idle.png", frame(7))
    sprite = load(tmp_path)
    assert (shown(sprite, "die"), shown(sprite)) == ([[50, 100, 150]], [[7]])
    assert sprite.animations["die"] == iso.Animation([0, 1, 2], 20, loop=False)
