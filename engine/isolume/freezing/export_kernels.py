"""A program that compiles every kernel for any processor of this kind, into the folder it is given.

The engine uses those that it finds in its package, in `kernels`.
"""

import os
import platform
import sys
from pathlib import Path

# numpy needs x86-64-v2 too, which processors have had since 2011.
X86 = {"NUMBA_CPU_NAME": "x86-64-v2", "NUMBA_CPU_FEATURES": "+sse4.2"}
ARM = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "+neon"}


def use_baseline_processor() -> None:
    """Have kernels suit any processor of this kind. Call it before any of them is imported."""
    os.environ |= X86 if platform.machine().lower() in ("x86_64", "amd64") else ARM
    os.environ["NUMBA_BOUNDSCHECK"] = "0"


def export_kernels(folder: Path) -> None:
    """Compile the kernels of the simulation and of the renderer, and copy their files."""
    use_baseline_processor()
    from isolume.core import kernel_cache
    from isolume.core.kernels import KERNELS
    from isolume.render.renderer import Renderer
    from isolume.render.warm_up import (
        EVERYTHING,
        compile_usual_kernels,
        skip_draws,
        warm_up_shaders,
    )
    from isolume.sim import compiling
    from isolume.sim.warm_up import STAGES

    skip_draws()
    jobs = compile_usual_kernels, compiling.compile_usual_stages
    with compiling.compiling(lambda share: None, *jobs, hurry=False):
        compiling.warm_up()
        for quality in "low", "high":
            with Renderer((8, 8), quality=quality) as renderer:
                warm_up_shaders(renderer, EVERYTHING)
    files = kernel_cache.list_kernels()
    names = [name for each in KERNELS for name in files.get(each.stem, ())]
    folder.mkdir(parents=True, exist_ok=True)
    for name in *names, *map(compiling.marker_of, STAGES):
        if not (path := kernel_cache.find(name)):
            sys.exit(f"{name} could not be written in {kernel_cache.cache_folder()}")
        (folder / name).write_bytes(path.read_bytes())


if __name__ == "__main__":
    export_kernels(Path(sys.argv[1]))
