"""The export options of Aseprite and TexturePacker."""

import json
import random

import numpy as np
import pytest

import isolume as iso
from fuzzing import refusals
from helpers import solid
from isolume.art.sheets.load import files_of
from tiled_maps import save, write

load = iso.Sprite.load
USUAL = "imp {frame}.aseprite"


def box(x, y, w, h):
    return {"x": x, "y": y, "w": w, "h": h}


def strip(path, reds):
    """Save a row of 4x4 frames, each told by its red. Returns their entries."""
    save(path, np.hstack([solid((red, 0, 0), 4) for red in reds]))
    return [{"frame": box(4 * n, 0, 4, 4)} for n in range(len(reds))]


def sheet(folder, frames, tags=None, **meta):
    """`frames` are (name, red) pairs, and `tags` maps names to their first and last frame."""
    entries = strip(folder / "art.png", [red for _, red in frames])
    entries = [each | {"filename": name} for each, (name, _) in zip(entries, frames, strict=True)]
    listed = [{"name": name, "from": a, "to": b} for name, (a, b) in (tags or {}).items()]
    meta = {"image": "art.png", "frameTags": listed} | meta
    return write(folder / "imp.json", {"frames": entries, "meta": meta})


def numbered(numbers, form=USUAL):
    return [(form.format(frame=n), n) for n in numbers]


def played(sprite):
    reds = sprite.cells[0, ..., 0].max(axis=(1, 2))
    return {name: reds[list(each.frames)].tolist() for name, each in sprite.animations.items()}


def edited(path, **parts):
    return write(path, json.loads(path.read_text()) | parts)


@pytest.mark.parametrize(
    ("frames", "expected", "warning"),
    [
        (numbered(range(7)), {"idle": [0, 1, 2, 3], "leap": [4, 5, 6]}, ""),
        (numbered(range(4)), {"idle": [0, 1, 2, 3]}, "no exported frames are left out: 'leap'"),
        (numbered(range(3)), {"leap": [0, 1, 2]}, "left out: 'idle'"),
        (numbered(range(4, 7)), {"leap": [4, 5, 6]}, "left out: 'idle'"),
        (numbered(range(3), "imp #leap {frame}.ase"), {"leap": [0, 1, 2]}, "left out: 'idle'"),
        (numbered(range(2), "leap{frame}"), {"leap": [0, 1]}, "not exported: 'leap'"),
        (numbered(range(6)), {"idle": [0, 1, 2, 3], "leap": [4, 5]}, "not exported: 'leap'"),
        (numbered([1, 3, 4, 5, 6]), {"idle": [1, 3], "leap": [4, 5, 6]}, "not exported: 'idle'"),
        (numbered([1, 4, 5, 7], "{frame}"), {"idle": [1, 4], "leap": [5, 7]}, "'idle', 'leap'"),
        (numbered([0, *range(2, 8)]), {"idle": [0, 2, 3], "leap": [4, 5, 6]}, "'imp 7.aseprite'"),
    ],
)
def test_tags_of_a_partial_export(tmp_path, capsys, frames, expected, warning):
    assert played(load(sheet(tmp_path, frames, {"idle": (0, 3), "leap": (4, 6)}))) == expected
    said = capsys.readouterr().err
    assert warning in said if warning else not said


@pytest.mark.parametrize(
    ("frames", "tags", "cause"),
    [
        (numbered(range(2)), {"idle": (0, 1), "leap": (2, 3)}, "could be 'idle' or 'leap'"),
        (numbered(range(2)), {"idle": (0, 2), "leap": (3, 5)}, "could be any range"),
        (numbered([1, 3], "{frame}"), {"idle": (0, 3)}, "from 0 or from 1"),
        ([("a 0.ase", 1), ("b 0.ase", 2)], {"idle": (0, 0)}, "several files or layers"),
        ([("a (x) 0.ase", 1), ("a (y) 0.ase", 2)], {"idle": (0, 0)}, "Split Layers"),
        (numbered(range(4)), {"idle": (3, 0)}, "from frame 3 back to 0"),
    ],
)
def test_an_ambiguous_sheet_is_refused(tmp_path, frames, tags, cause):
    with pytest.raises(iso.Error, match=cause):
        load(sheet(tmp_path, frames, tags))


def test_old_aseprite_moves_its_own_tags_past_empty_frames(tmp_path):
    tags = {"gone": (0, -1), "idle": (0, 1), "leap": (2, 2)}
    path = sheet(tmp_path, numbered([1, 2, 4]), tags, version="1.2.25-x64")
    assert played(load(path)) == {"idle": [1, 2], "leap": [4]}


def test_another_tools_tags_count_frames_whatever_their_names(tmp_path):
    path = sheet(tmp_path, numbered([0, 10, 20], "{frame}.png"), {"idle": (0, 0), "leap": (1, 2)})
    assert played(load(path)) == {"idle": [0], "leap": [10, 20]}


def test_a_tags_name_may_end_in_a_number(tmp_path):
    path = sheet(tmp_path, numbered(range(4), "{frame}"), {"0": (0, 1), "1": (2, 3)})
    assert played(load(path)) == {"0": [0, 1], "1": [2, 3]}
    path = sheet(tmp_path, [("imp #hit 2.ase", 1)], {"hit 1": (0, 0), "hit 2": (1, 1)})
    assert played(load(path)) == {"hit_2": [1]}


def test_nested_tags_keep_the_frames_that_are_named_after_the_inner_one(tmp_path):
    frames = [("hop_0", 1), ("land_0", 2), ("hop_2", 3), ("_3", 4)]
    path = sheet(tmp_path, frames, {"hop": (0, 2), "land": (1, 1)})
    assert played(load(path)) == {"hop": [1, 2, 3], "land": [2]}


def test_several_files_whose_frames_are_named_after_their_tags(tmp_path):
    frames = [("elf_run_0", 1), ("elf_run_1", 2), ("orc_run_0", 3)]
    path = sheet(tmp_path, frames, {"elf_run": (0, 1), "orc_run": (0, 0)})
    assert played(load(path)) == {"elf_run": [1, 2], "orc_run": [3]}


@pytest.mark.parametrize("form", ["imp #{tag} {frame}.ase", "{tag}_{frame}", "imp/{tag}{frame}"])
def test_split_tags_with_overlaps_gaps_and_empty_frames(tmp_path, form):
    rng = random.Random(0)
    for _ in range(60):
        names = rng.sample(["idle", "run", "run_fast", "die"], rng.randint(1, 4))
        tags = {name: (first := rng.randrange(9), first + rng.randrange(4)) for name in names}
        empty = rng.sample(range(12), rng.choice([0, 0, 3]))
        expected = {t: [n for n in range(a, b + 1) if n not in empty] for t, (a, b) in tags.items()}
        frames = [
            (form.format(tag=tag, frame=n - tags[tag][0]), n)
            for tag, numbers in expected.items()
            for n in numbers
        ]
        if frames:
            assert played(load(sheet(tmp_path, frames, tags))) == {
                tag: numbers for tag, numbers in expected.items() if numbers
            }, (frames, tags)


def test_ignore_empty_never_gives_a_tag_the_wrong_frames(tmp_path):
    rng, loaded = random.Random(0), 0
    for _ in range(100):
        a, b, c, d = sorted(rng.sample(range(12), 4))
        tags = {"idle": (a, b), "leap": (c, d)}
        kept = sorted(rng.sample(range(12), rng.randint(9, 12)))
        expected = {t: [n for n in kept if a <= n <= b] for t, (a, b) in tags.items()}
        try:
            sprite = load(sheet(tmp_path, numbered(kept), tags))
        except iso.Error:
            continue
        loaded += 1
        assert played(sprite) == {tag: numbers for tag, numbers in expected.items() if numbers}
    assert loaded > 90


@pytest.mark.parametrize("frames", [numbered([2, 3]), numbered([0, 1], "imp #leap {frame}.ase")])
def test_a_slices_keys_follow_the_timeline(tmp_path, frames):
    keys = [{"frame": n, "bounds": box(0, 0, 1, 1), "pivot": {"x": n, "y": 4}} for n in (0, 2)]
    path = sheet(tmp_path, frames, {"leap": (2, 3)}, slices=[{"name": "a", "keys": keys}])
    assert load(path).pivot == (2, 4)


def test_a_hash_whose_keys_repeat_keeps_every_frame(tmp_path):
    entries = strip(tmp_path / "imp.png", [1, 2, 3])
    pairs = zip(["walk", "walk", "idle"], entries, strict=True)
    text = ", ".join(f'"{name}": {json.dumps(entry)}' for name, entry in pairs)
    path = write(tmp_path / "imp.json", f'{{"frames": {{{text}}}}}')
    assert played(load(path)) == {"idle": [3], "walk": [1, 2]}


def test_frames_in_no_animation_are_named_once(tmp_path, capsys):
    path = sheet(tmp_path, [("orc_run_1", 1), ("orc_run_2", 2), ("tree", 3)])
    edited(path, animations={"orc_run": ["orc_run_1", "orc_run_2"]})
    assert played(load(path, glow=path)) == {"orc_run": [1, 2]}
    line = f"isolume: {path}: frames in no tag or animation are left out: 'tree'\n"
    assert capsys.readouterr().err == line
    load(path, prefix="orc")
    assert capsys.readouterr().err == ""


def test_inner_padding_is_removed(tmp_path):
    art = np.random.default_rng(0).integers(1, 256, (3, 2, 4))
    save(tmp_path / "imp.png", np.pad(art, ((2, 2), (2, 2), (0, 0))))
    entry = {"frame": box(0, 0, 6, 7), "spriteSourceSize": box(1, 0, 2, 3)}
    entry |= {"sourceSize": {"w": 4, "h": 3}}
    sprite = load(write(tmp_path / "imp.json", {"frames": [entry]}))
    assert np.array_equal(sprite.cells[0, 0], np.pad(art, ((0, 0), (1, 1), (0, 0))))
    assert sprite.pivot == (2, 3)


@pytest.mark.parametrize(
    ("extras", "expected"),
    [
        ([{"pivot": {"x": 0.5, "y": 1}}] * 2, [(-2, -4), (-2, -4)]),
        ([{"anchor": {"x": 1, "y": 1}}, {"anchor": {"x": 0.5, "y": 1.5}}], [(-4, -4), (-2, -6)]),
        ([{}, {}], [(-3, -4), (-1, -6)]),
        ([{"duration": 100}] * 2, [(-2, -4), (-2, -4)]),
    ],
    ids=["feet", "kept position", "no pivot", "split grid"],
)
def test_cropped_frames_stand_on_their_pivots(tmp_path, extras, expected):
    entries = strip(tmp_path / "imp.png", [1, 2])
    for entry, corner, extra in zip(entries, [(20, 30), (22, 28)], extras, strict=True):
        entry |= {"spriteSourceSize": box(*corner, 4, 4), "sourceSize": {"w": 4, "h": 4}} | extra
    sprite = load(write(tmp_path / "imp.json", {"frames": entries}))
    corners = [np.argwhere(cell[..., 3])[0, ::-1] - sprite.pivot for cell in sprite.cells[0]]
    assert list(map(tuple, corners)) == expected


def test_a_polygon_outline_leaves_out_its_neighbours(tmp_path):
    (entry,) = strip(tmp_path / "imp.png", [9])
    entry |= {"verticesUV": [[0, 0], [4, 0], [0, 4]], "triangles": [[0, 1, 2]]}
    alpha = load(write(tmp_path / "imp.json", {"frames": [entry]})).cells[0, 0, ..., 3]
    assert alpha.diagonal().tolist() == [255, 255, 255, 0]
    with pytest.raises(iso.Error, match="vertex that is not listed"):
        load(write(tmp_path / "imp.json", {"frames": [entry | {"triangles": [[0, 1, 3]]}]}))


@pytest.mark.parametrize(
    "image",
    [
        "D:\\art\\art.png",
        "/home/a/art.png",
        "old/art.png",
        "Art.PNG",
        "art.png?v=2",
        "x://y/art.png",
    ],
)
def test_the_picture_is_found_beside_the_json(tmp_path, capsys, image):
    path = sheet(tmp_path, numbered([0, 1], "{frame}"), image=image)
    assert played(load(path)) == {"idle": [0, 1]}
    assert files_of(path)[1].samefile(tmp_path / "art.png")
    assert capsys.readouterr().err == ""


def test_a_picture_that_was_renamed_with_its_json(tmp_path, capsys):
    path = sheet(tmp_path, numbered([0, 1], "{frame}"))
    (tmp_path / "art.png").rename(tmp_path / "imp.png")
    assert played(load(path)) == {"idle": [0, 1]}
    assert "'art.png' is missing, so 'imp.png' is used" in capsys.readouterr().err


def pages(folder):
    """Two pages, between which the frames of a walk are shared out."""
    for page, reds in enumerate([[1, 3], [2]]):
        entries = strip(folder / f"p{page}.png", reds)
        named = [e | {"filename": f"walk_{red}.png"} for e, red in zip(entries, reds, strict=True)]
        yield {"image": f"p{page}.png", "frames": named}


def test_the_pages_of_an_export_for_phaser(tmp_path):
    first, second = pages(tmp_path)
    assert played(load(write(tmp_path / "a.json", {"textures": [first]}))) == {"walk": [1, 3]}
    path = write(tmp_path / "a.json", {"textures": [first, second]})
    assert played(load(path)) == {"walk": [1, 2, 3]}
    assert load(path, glow=path).glow[0, :, 0, 0, 0].tolist() == [1, 2, 3]
    with pytest.raises(iso.Error, match="2 pages, so its normals and glow need a JSON"):
        load(path, glow=tmp_path / "p0.png")


def test_pages_in_files_of_their_own(tmp_path, capsys):
    paths = [tmp_path / "p0.json", tmp_path / "p1.json"]
    for path, other, page in zip(paths, paths[::-1], pages(tmp_path), strict=True):
        meta = {"image": page["image"], "related_multi_packs": [other.name]}
        write(path, {"frames": page["frames"], "meta": meta})
    edited(paths[0], animations={"hop": ["walk_2.png", "walk_3.png", "walk_1.png"]})
    assert [played(load(path)) for path in paths] == [{"hop": [2, 3, 1]}] * 2
    assert set(files_of(paths[1])) == set(tmp_path.iterdir())
    paths[0].unlink()
    assert played(load(paths[1])) == {"walk": [2]}
    assert "the page 'p0.json' is missing" in capsys.readouterr().err


def test_a_dot_in_a_name_whose_extension_was_trimmed(tmp_path):
    path = sheet(tmp_path, [("imp.walk1", 1), ("imp.walk2", 2), ("imp.die1", 3)])
    assert played(load(path)) == {"die": [3], "walk": [1, 2]}


def test_json_of_another_kind_is_refused(tmp_path):
    with pytest.raises(iso.Error, match="neither 'frames' nor 'textures'"):
        load(write(tmp_path / "a.json", {"layers": []}))


def test_a_damaged_atlas_loads_or_is_refused_in_one_line(tmp_path):
    first, second = pages(tmp_path)
    first["frames"][0] |= {"verticesUV": [[0, 0], [4, 0], [0, 4]], "triangles": [[0, 1, 2]]}
    other = write(tmp_path / "b.json", {"textures": [second]})
    meta = {"related_multi_packs": ["b.json"], "frameTags": [{"name": "walk", "from": 1, "to": 3}]}
    path = write(tmp_path / "a.json", {"textures": [first], "meta": meta})
    messages = refusals(lambda: load(path), [path, other], random.Random(1), 300)
    assert 0 < len(messages) < 300
    assert [each for each in messages if "\n" in each or ".json" not in each] == []
