import gc
import itertools
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial

import moderngl
import numpy as np
import pytest

import busy
import isolume as iso
from glb import block
from helpers import BLUE, solid
from isolume.core import kernel_cache
from isolume.core.garbage import promote_all
from isolume.core.kernel_loader import describe, fingerprint
from isolume.core.kernels import Kernel, on_cache_miss
from isolume.core.workers import Worker
from isolume.render import precompiling
from isolume.render.gpu import pipelines, shaders
from isolume.render.warm_up import Traits, skip_draws, warm_up_shaders
from isolume.sim import compiling
from isolume.sim.warm_up import Stage
from monkey import Monkey, call, small_game
from waiting import PATIENCE, eventually

CHECK = """
import isolume as iso
from isolume.core.kernels import KERNELS
from isolume.render.warm_up import Traits, warm_up_shaders
from isolume.sim.compiling import warm_up
import busy

renderer, world = iso.Renderer((64, 64)), busy.busy_world()
warm_up_shaders(renderer, [Traits.of(world, renderer.quality)])
warm_up()
before = [len(each.signatures) for each in KERNELS]
for second in range(12):
    world.advance(1)
    world.units.nearest_enemy(world.units.ids)
    renderer.draw(world, iso.Camera((15, 15), 2 ** (1 - second / 2)))
    renderer.pick((30, 30))
print([kernel.__name__ for kernel, count in zip(KERNELS, before) if len(kernel.signatures) > count])
"""


def test_no_kernel_is_left_to_compile_during_play(pytestconfig):
    ran = subprocess.run(
        [sys.executable, "-c", CHECK],
        cwd=pytestconfig.rootpath / "tests",
        capture_output=True,
        text=True,
    )
    assert ran.stdout == "[]\n", ran.stderr


def as_numpy_gives_it(value, style):
    """The same value, with another layout or type."""
    if type(value) is int and style != "F":
        return np.int64(value) if value not in range(100) else np.uint8(value)
    if type(value) is float and style == "narrow":
        return np.float32(value)
    if not isinstance(value, np.ndarray) or not value.ndim:
        return value
    if style == "F":
        return np.asfortranarray(value)
    if style == "narrow":
        return value.astype({"f": "f4", "i": "i4"}.get(value.dtype.kind, value.dtype))
    (strided := value.repeat(2, axis=-1)[..., ::2]).flags.writeable = False
    return strided


def test_the_stages_cover_every_call_with_any_layout_and_type_of_arguments(monkeypatch):
    def note(kernel, *arguments, run=Kernel.__call__):
        called[kernel.__name__, fingerprint(*arguments)] = arguments
        return run(kernel, *arguments)

    def signatures():
        return {(name, repr(describe(given))) for (name, _), given in called.items()}

    called, seeds = {}, range(*map(int, os.environ.get("STRESS_SEEDS", "2:3").split(":")))
    monkeypatch.setattr(Kernel, "__call__", note)
    for stage in compiling.STAGES.values():
        stage.run()
    staged = signatures()
    for seed, style in itertools.product(seeds, ("F", "narrow", "strided")):
        world, monkey = small_game(seed), Monkey(seed)
        change = partial(as_numpy_gives_it, style=style)
        ids = world.units.spawn(iso.UnitKind(), [(0, 0)] * 2)
        world.units.move_to(ids, (1, 1), floor=[0, len(world.map.floors) - 1])
        for path, given, options in (each for _ in range(2) for each in monkey.calls(world)):
            with suppress(iso.Error):  # an earlier call may have removed its units
                call(world, path, map(change, given), {x: change(options[x]) for x in options})
            world.tick()
    assert not {name for name, _ in signatures() - staged}


class IdleWorker(list):
    """Notes the stages that it is given."""

    is_running = True

    def do(self, job):
        self.append(getattr(job, "args", [job])[0])

    def finish(self):
        self.append("finish")


def test_a_start_waits_only_for_what_its_world_needs_and_workers_take_that_first(monkeypatch):
    def start(world):
        with compiling.warming_up(world, []):
            assert [worker.pop(), worker.pop()] == ["finish", kernel_cache.optimise_all]
        waited, later = map(set, worker[-2:])
        assert set(ran.pop()) == waited <= later
        return waited, later

    ran, worker, world = [], IdleWorker(), iso.World(8, 8)
    monkeypatch.setattr(compiling, "_is_ready", lambda stage: False)
    monkeypatch.setattr(compiling, "_workers", [worker])
    monkeypatch.setattr(compiling, "run_stages", ran.append)
    assert not start(world)[0]
    world.units.spawn(iso.UnitKind(), (1, 1))
    with_units, later = start(world)
    assert "movement" in with_units and not {"groups", "sight"} & with_units
    assert compiling.STAGES.keys() - later == {
        "floors",
        "travel between floors",
        "combat",
        "return fire",
        "splash",
    }
    world.map.add_floor()
    assert start(world)[0] - with_units == {"floors"}
    world.units.spawn(world.units.kinds[0], np.ones((7, 2)))
    assert start(world)[0] - with_units == {"floors", "groups", "formations"}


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
    monkeypatch.setattr(compiling, "_workers", [IdleWorker()])
    served, shares = threading.Event(), []
    with compiling.compiling(lambda share: (shares.append(share), served.set()), int, int):
        on_cache_miss.get()(lambda: served.wait(PATIENCE))
    assert 0 <= shares[0] <= 1


def test_a_worker_does_its_jobs_in_turn_even_after_one_fails(tmp_path):
    worker, path = Worker(), tmp_path / "done"
    for job in (
        partial(int, "x"),
        partial(path.write_text, "1"),
        partial(path.write_text, "2" * 99999),
    ):
        worker.do(job)
    worker.finish()
    eventually(lambda: not worker.is_running)
    assert path.read_text() == "2" * 99999


SHIPPED = """
from isolume.core.kernels import KERNELS
from isolume.render.warm_up import *

def uncalled():
    ours = (each for each in KERNELS if each.__module__.startswith("isolume.render"))
    return [each.__name__ for each in ours if not each.signatures]

compile_usual_kernels()
assert "_cast" not in uncalled()
warm_up_shaders(Renderer(quality="high"), EVERYTHING)
assert not uncalled(), uncalled()
"""


def test_a_worker_s_first_job_reaches_the_lamps_and_a_build_every_kernel_of_the_renderer():
    subprocess.run([sys.executable, "-c", SHIPPED], check=True)


def test_a_worker_compiles_a_game_s_shaders_once_and_the_game_then_links_them(
    tmp_path, monkeypatch
):
    def start_worker(is_urgent):
        workers.append(Worker())
        workers[-1].do(skip_draws)  # which are slow
        return workers[-1]

    def link_all(world):
        with iso.Renderer((8, 8), shaders=tmp_path, quality="low") as renderer:
            for _ in precompiling.link_gradually(renderer, world):
                time.sleep(0.001)
            return {name for variant in renderer._shaders._programs for name in variant}

    workers, world = [], iso.World(8, 8)
    world.eyes = 0
    world.units.spawn(
        iso.UnitKind(sprite=iso.Model.load(block().write(tmp_path / "a.glb"))), (1, 1)
    )
    (tmp_path / "unused.glsl").write_text(str(tmp_path) + str(time.time()))  # so that it is new
    monkeypatch.setattr(precompiling, "Worker", start_worker)
    for _ in "the first run", "the second":
        assert {"sprite.glsl", "model.glsl", "LOOKS", "GEAR", "PICK"} <= link_all(world)
    assert len(workers) == 1


def test_a_worker_compiles_a_first_frame_from_its_end_and_only_once(tmp_path, monkeypatch):
    (tmp_path / "unused.glsl").write_text(str(tmp_path) + str(time.time()))  # so that it is new
    world, compiled = iso.World(12, 12), []
    world.units.spawn(iso.UnitKind(), (4, 4))
    world.map.wall[3, 3] = 1
    with iso.Renderer((64, 64), shaders=tmp_path) as renderer, pipelines.recording() as needed:
        (job,) = precompiling.first_frame_jobs(renderer, world)
        assert not precompiling.first_frame_jobs(renderer, world)
        renderer.draw(world, iso.Camera((4, 4)))
    monkeypatch.setattr(moderngl.VertexArray, "render", moderngl.VertexArray.render)
    monkeypatch.setattr(pipelines.Pipeline, "compile", lambda each, ctx: compiled.append(each))
    job()
    shared = [each for each in needed if each in compiled]
    assert len(shared) > 1 and shared[::-1] == [each for each in compiled if each in needed]
    assert not any("#define CUTAWAY" in each.sources[0] for each in compiled)


def pixel_art_world():
    world, sprite = iso.World(60, 60), iso.Sprite.load(solid(BLUE), normals=solid(BLUE))
    world.map.ground[:] = world.art.texture(np.full((8, 8, 4), 200))
    world.map.wall[16, 10:20], world.map.fluid[35:38, 35:38] = 2, iso.Fluid.WATER
    world.map.scenery.add(sprite, [(17, 17), (14, 13)])
    world.map.add_image_layer("trees").tile[17, 15] = world.art.tile(solid(BLUE), upright=True)
    world.hero = int(world.units.spawn(iso.UnitKind(sprite=sprite), [(15, 15), (45, 45)])[0])
    return world


@pytest.mark.parametrize("make", [busy.busy_world, pixel_art_world])
def test_no_shader_is_left_to_compile_during_play(make, monkeypatch):
    world, late, link = make(), [], shaders.Program
    with iso.Renderer((96, 96)) as renderer:
        warm_up_shaders(renderer, [Traits.of(world, renderer.quality)])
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


def test_no_module_imports_numba_before_a_kernel_is_missing():
    program = "import sys, isolume.app.runner; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_what_a_start_has_made_is_not_searched_for_garbage_but_can_still_be_freed():
    (cycle := []).append(cycle)
    promote_all()
    assert any(each is cycle for each in gc.get_objects(2)) and not gc.get_freeze_count()
    gc.freeze()
    try:
        promote_all()
        assert gc.get_freeze_count()
    finally:
        gc.unfreeze()
