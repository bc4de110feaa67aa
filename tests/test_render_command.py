import numpy as np
import pytest
from PIL import Image, ImageSequence

import isolume as iso
from isolume.cli import main


@pytest.fixture
def render(tmp_path):
    world, cellar = iso.World(16, 16), iso.World(60, 20)
    world.units.follow(world.units.spawn(iso.UnitKind(), (7, 8)), [(12, 8)])
    cellar.eyes = 0
    world.levels.add("cellar", cellar)
    iso.save(world, source := tmp_path / "two.world")

    def render(name, options=""):
        arguments = [source, "-o", tmp_path / name, "--size", "200x120", *options.split()]
        main.app(["render", *map(str, arguments)], standalone_mode=False)
        with Image.open(tmp_path / name) as image:
            frames = ImageSequence.Iterator(image)
            return [(np.array(each.convert("RGB")), each.info.get("duration")) for each in frames]

    return render


@pytest.mark.parametrize("ending", ["gif", "webp", "png", "apng"])
def test_an_animation_is_as_long_as_asked(render, ending):
    frames, lengths = zip(*render(f"a.{ending}", "--seconds 0.5 --fps 12"), strict=True)
    assert (len(frames), sum(lengths)) == (6, 500)
    assert (frames[0] != frames[-1]).any()


def test_after_shows_what_an_animation_shows_then(render):
    ((later, _),) = render("later.png", "--after 0.5")
    assert (render("a.png", "--seconds 1 --fps 2")[1][0] == later).all()


def test_quality_changes_the_picture(render):
    low, high = (render("a.png", f"--quality {name}")[0][0] for name in ("low", "high"))
    assert (low != high).any()


def test_a_level_with_no_hero_is_drawn_whole(render):
    shown = render("a.png", "--level cellar")[0][0].any(axis=2)
    assert shown.any(axis=0).mean() > 0.85
    assert not (shown[[0, -1]].any() or shown[:, [0, -1]].any())


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.jpg", "--seconds 1", ".gif"),
        ("a.gif", "--seconds 61", "seconds"),
        ("a.gif", "--seconds 1 --fps 0", "fps"),
        ("a.gif", "--seconds 60 --size 1920x1080", "limit"),
        ("a.gif", "--seconds 1 --flat", "--flat"),
        ("gone/a.gif", "--seconds 0.1", "cannot write"),
        ("a.png", "--after nan", "--after"),
        ("a.png", "--level attic", "attic"),
        ("a.png", "--quality best", "best"),
    ],
)
def test_refusals(render, name, options, cause):
    with pytest.raises(iso.Error, match=cause):
        render(name, options)
