import subprocess
import sys
import threading

import numpy as np
import pytest

import busy
import isolume as iso
from helpers import BLUE, solid
from isolume.core.kernels import on_cache_miss
from isolume.render.gpu import shaders
from isolume.render.warm_up import warm_up_shaders
from isolume.sim import compiling
from isolume.sim.warm_up import Stage
from waiting import PATIENCE

CHECK = """
import isolume as iso
from isolume.core.kernels import KERNELS
from isolume.render.warm_up import warm_up_shaders
from isolume.sim.compiling import warm_up
import busy

renderer, world = iso.Renderer((64, 64)), busy.busy_world()
warm_up_shaders(renderer, world)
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


def test_a_start_waits_only_for_what_its_world_needs(monkeypatch):
    ran = []
    monkeypatch.setattr(compiling, "_is_ready", lambda stage: False)
    monkeypatch.setattr(compiling, "_workers", ["a worker"])
    monkeypatch.setattr(compiling, "run_stages", ran.append)
    compiling.warm_up_for_start(world := iso.World(8, 8))
    world.units.spawn(iso.UnitKind(), (1, 1))
    compiling.warm_up_for_start(world)
    compiling.warm_up(world)
    world.map.add_floor()
    compiling.warm_up_for_start(world)
    empty, with_units, later, with_floors = map(set, ran)
    assert not empty and "movement" in with_units and not {"groups", "sight"} & with_units
    assert compiling.STAGES.keys() - later == {"floors", "combat"}
    assert with_floors - with_units == {"floors"}


def test_a_stage_that_another_process_is_at_gives_way_to_the_next(monkeypatch):
    order, answers = [], iter([False, False, True])

    def contested():
        if "free" not in order:
            on_cache_miss.get()(lambda: next(answers))
        order.append("contested")

    stages = {"contested": Stage(contested), "free": Stage(lambda: order.append("free"))}
    monkeypatch.setattr(compiling, "STAGES", stages)
    monkeypatch.setattr(compiling, "_is_ready", lambda stage: False)
    monkeypatch.setattr(compiling.kernel_cache, "keep", lambda name, data: None)
    compiling.run_stages(list(stages))
    assert (order, list(answers)) == (["free", "contested"], [])


def test_a_window_is_served_while_a_kernel_compiles(monkeypatch):
    monkeypatch.setattr(compiling, "_workers", ["a worker"])
    served, shares = threading.Event(), []
    with compiling.compiling(lambda share: (shares.append(share), served.set())):
        on_cache_miss.get()(lambda: served.wait(PATIENCE))
    assert 0 <= shares[0] <= 1


def test_a_worker_s_job_reaches_the_renderer_s_kernels():
    work = f"{compiling.DRAWN_FIRST}; {compiling.DRAWN_LAST}"
    job = compiling.RENDERER_JOB.format(work).replace("suppress(Exception)", "suppress()")
    check = "from isolume.render.passes.sprite_records import *; assert find_due.signatures"
    subprocess.run([sys.executable, "-c", f"{compiling.WORKER}\n{job}\n{check}"], check=True)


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
        warm_up_shaders(renderer, world)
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
