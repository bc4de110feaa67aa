import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import busy
import isolume as iso
from helpers import BLUE, solid
from isolume.render import shaders
from isolume.render.rehearsal import rehearse

CHECK = """
import isolume as iso
from isolume.jit import KERNELS
from isolume.render.rehearsal import rehearse
from isolume.warm_up import warm_up
import busy

renderer, world = iso.Renderer((64, 64)), busy.busy_world()
rehearse(renderer, world)
warm_up()
before = [len(each.signatures) for each in KERNELS]
for second in range(12):
    world.advance(1)
    world.units.nearest_enemy(world.units.ids)
    renderer.draw(world, iso.Camera((15, 15), 2 ** (1 - second / 2)))
    renderer.pick((30, 30))
print([kernel for kernel, count in zip(KERNELS, before) if len(kernel.signatures) > count])
"""


def test_no_kernel_is_left_to_compile_during_play(pytestconfig):
    ran = subprocess.run(
        [sys.executable, "-c", CHECK],
        cwd=pytestconfig.rootpath / "tests",
        capture_output=True,
        text=True,
    )
    assert ran.stdout == "[]\n", ran.stderr


def pixel_art_world():
    world, sprite = iso.World(60, 60), iso.Sprite.load(solid(BLUE), normals=solid(BLUE))
    world.map.ground[:] = world.art.texture(np.full((8, 8, 4), 200))
    world.map.wall[16, 10:20], world.map.fluid[35:38, 35:38] = 2, iso.Fluid.WATER
    world.map.scenery.add(sprite, (17, 17))
    world.map.add_image_layer("trees").tile[17, 15] = world.art.tile(solid(BLUE), upright=True)
    world.hero = int(world.units.spawn(iso.UnitKind(sprite=sprite), [(15, 15), (45, 45)])[0])
    return world


@pytest.mark.parametrize("make", [busy.busy_world, pixel_art_world])
def test_no_shader_is_left_to_compile_during_play(make, monkeypatch):
    world, late, link = make(), [], shaders.Program
    with iso.Renderer((96, 96)) as renderer:
        rehearse(renderer, world)
        monkeypatch.setattr(
            shaders, "Program", lambda *a: late.append((a[1].places[-1], a[2])) or link(*a)
        )
        for step in range(24):
            world.advance(0.2)
            center = (15, 15) if step % 2 else (30, 30) if world.eyes is not None else (42, 42)
            renderer.draw(world, iso.Camera(center, 2 ** (2 - step // 2 / 2)))
            renderer.pick((30, 30))
            renderer.canvas.text("Hail", (9, 9))
            renderer.canvas.circle([(9, 9)] * (step % 2), 4)
            renderer.read()
    assert not late


def test_a_read_only_install_runs_with_no_cache(tmp_path):
    package = tmp_path / "isolume"
    shutil.copytree(Path(iso.__file__).parent, package, ignore=shutil.ignore_patterns("*cache*"))
    for folder in package.glob("**/"):
        (folder / "__pycache__").touch()  # no folder can be made there, even by root
    env = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME"), os.devnull)
    del env["NUMBA_CACHE_DIR"]
    code = (
        "from isolume import warm_up; from isolume.maps.scenery import tile_span;"
        "print(warm_up.__file__, tile_span(1.0, 2.0))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.stdout == f"{package / 'warm_up.py'} (0, 2)\n", done.stderr
