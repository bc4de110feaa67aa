import subprocess
import sys

CHECK = """
import gc, numba, isolume as iso
from isolume.render.rehearsal import rehearse
from isolume.warm_up import is_first_run, warm_up
import busy

renderer = iso.Renderer((64, 64))
warm_up(lambda: rehearse(renderer))
kernels = [each for each in gc.get_objects() if isinstance(each, numba.core.dispatcher.Dispatcher)]
before = [len(each.signatures) for each in kernels]
world = busy.busy_world()
world.map.image_layers.clear()
for second in range(12):
    world.advance(1)
    world.units.nearest_enemy(world.units.ids)
    renderer.draw(world, iso.Camera((15, 15), 2 ** (1 - second / 2)))
    renderer.pick((30, 30))
late = [k for k, n in zip(kernels, before) if len(k.signatures) > n and k.stats.cache_path]
print(late, is_first_run())
"""


def test_no_kernel_is_left_to_compile_during_play(pytestconfig):
    ran = subprocess.run(
        [sys.executable, "-c", CHECK],
        cwd=pytestconfig.rootpath / "tests",
        capture_output=True,
        text=True,
    )
    assert ran.stdout == "[] False\n", ran.stderr
