import os
import shutil
import subprocess
import sys
from pathlib import Path

import isolume as iso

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


def test_a_read_only_install_runs_with_no_cache(tmp_path):
    package = tmp_path / "isolume"
    shutil.copytree(Path(iso.__file__).parent, package, ignore=shutil.ignore_patterns("*cache*"))
    for folder in package.glob("**/"):
        (folder / "__pycache__").touch()  # no folder can be made there, even by root
    env = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME"), os.devnull)
    del env["NUMBA_CACHE_DIR"]
    code = (
        "from isolume import warm_up; from isolume.maps.scenery import tile_span;"
        "print(warm_up.__file__, warm_up.is_first_run(), tile_span(1.0, 2.0))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.stdout == f"{package / 'warm_up.py'} True (0, 2)\n", done.stderr
