import gc
import os
from pathlib import Path

import numpy as np
import pytest

import isolume as iso
from helpers import BLUE, RED, at, plain_world
from isolume.render.gpu import screen
from isolume.testing import Pictures


def showcase(**options):
    world = iso.World(16, 16, **options)
    map, (y, x) = world.map, np.indices((16, 16))
    map.height[:] = (1.6 - np.hypot(x - 3, y - 12) * 0.4).clip(0)
    map.height[2:5, 9:12], map.height[11:13, 8:10] = 1, -2
    map.fluid[:, 13:15], map.fluid[7:9, 9:11] = iso.Fluid.WATER, iso.Fluid.LAVA
    map.wall[2, 2:7] = map.wall[2:6, 2] = 1.5
    map.light[3:6, 3:7] = -1
    map.scenery.add("house", (6.5, 9))
    map.scenery.add("oak", (11.5, 11.5))
    world.units.spawn(
        iso.UnitKind(), [(5, 5), (6, 10.6), (8.4, 7.5), (3, 12), (10, 3)], team=range(5)
    )
    world.add(iso.Lamp((8.5, 10.5), radius=4))
    return world


@pytest.mark.parametrize(
    ("name", "turns", "hour"),
    [
        ("TWO_TO_ONE", 0, 12),
        ("TRUE_ISOMETRIC", 1, 17.5),
        ("THREE_FOUR_FIVE", 2, 0),
        ("TOP_DOWN", 0, 12),
    ],
)
def test_showcase(draw, renderer, pictures, name, turns, hour):
    renderer.quality = iso.Quality(built_in_normals=True)  # "high", but softpipe has no MSAA
    world = showcase(projection=getattr(iso.Projection, name))
    world.hour = hour
    picture = draw(world, (8, 8), 0.25 if name == "TOP_DOWN" else 0.4, turns)
    # The references are llvmpipe's. Elsewhere the soft edge of a long shadow lies a little apart.
    is_llvmpipe = "llvmpipe" in renderer.ctx.info["GL_RENDERER"]
    pictures.check(picture, name.lower(), share=0.002 if is_llvmpipe else 0.008)


def test_a_wrong_picture_fails_and_leaves_its_difference(tmp_path):
    pixels = np.zeros((20, 20, 4), np.uint8)
    with pytest.raises(pytest.fail.Exception, match="--renew-pictures"):
        Pictures(tmp_path, "p", renew=False).check(pixels)
    Pictures(tmp_path, "p", renew=True).check(pixels)
    pixels[:2] = 50
    with pytest.raises(pytest.fail.Exception, match=r"10\.00% of pixels differ"):
        Pictures(tmp_path, "p", renew=False).check(pixels)
    assert sorted(p.name for p in tmp_path.iterdir()) == ["p.actual.png", "p.diff.png", "p.png"]


def test_two_renderers_take_turns_and_outlive_each_other():
    first, second, camera = iso.Renderer((8, 6)), iso.Renderer((1, 1)), iso.Camera((16, 16))
    first.draw(red := plain_world(color=RED), camera)
    second.draw(plain_world(color=BLUE), camera)
    assert first.read().shape == (6, 8, 4)
    assert (at(first.read(), (0, 0)), at(second.read(), (0, 0))) == (RED, BLUE)
    del second
    gc.collect()
    first.draw(red, camera)
    assert at(first.read(), (0, 0)) == RED
    first.close()
    with pytest.raises(iso.Error, match="closed"):
        first.read()


def test_a_dropped_world_leaves_the_gpu(renderer, draw):
    renderer._scenes.clear()  # other tests' worlds may still be alive
    for _ in range(3):
        draw(plain_world())
    gc.collect()
    assert len(renderer._scenes) == 1


def test_a_game_may_release_its_own_gl_objects(draw, renderer):
    renderer.ctx.texture((4, 4), 4).release()
    assert at(draw(plain_world(color=RED)), (160, 120)) == RED


def test_each_thread_of_llvmpipe_and_no_other_is_given_a_core(renderer, monkeypatch):
    given = {}
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5, 2})
    monkeypatch.setattr(os, "sched_setaffinity", given.__setitem__)
    screen._spread_rasteriser()
    names = {Path(f"/proc/self/task/{id}/comm").read_text(): cores for id, cores in given.items()}
    assert (names["llvmpipe-0\n"], names["llvmpipe-1\n"]) == ({2}, {5})
    assert all(name.startswith("llvmpipe-") for name in names)
