"""A program that compiles every kernel, and copies them all to the folder that it is given."""

import shutil
import sys
from pathlib import Path

from isolume.core import kernel_cache
from isolume.core.kernels import KERNELS
from isolume.render.renderer import Renderer
from isolume.render.warm_up import EVERYTHING, compile_usual_kernels, warm_up_shaders
from isolume.sim import compiling
from isolume.sim.warm_up import STAGES


def export_kernels(folder: Path) -> None:
    """Compile the kernels of the simulation and of the renderer, and copy their files."""
    with compiling.compiling(lambda share: None, compile_usual_kernels):
        compiling.warm_up()
        for quality in "low", "high":
            with Renderer((8, 8), quality=quality) as renderer:
                warm_up_shaders(renderer, EVERYTHING)
    files = kernel_cache.list_kernels()
    names = [name for each in KERNELS for name in files.get(each.stem, ())]
    for name in *names, *map(compiling.marker_of, STAGES):
        shutil.copy(kernel_cache.cache_folder() / name, folder)


if __name__ == "__main__":
    export_kernels(Path(sys.argv[1]))
