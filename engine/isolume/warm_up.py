"""Getting kernels and shaders ready before play. The first time ever, numba has to compile them."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from isolume.sim.rehearsal import STAGES
from isolume.sim.units import steering

Progress = Callable[[float], None]


def _cached_kernels() -> Path | None:
    """Their folder, unless there is nowhere to write one."""
    kernel: Any = steering.steer
    return Path(kernel.stats.cache_path) if kernel.stats.cache_path else None


def is_first_run() -> bool:
    if (folder := _cached_kernels()) is None:
        return True
    since = Path(steering.__file__).stat().st_mtime if Path(steering.__file__).exists() else 0
    return not any(each.stat().st_mtime > since for each in folder.glob("steering.steer-*"))


def warm_up(
    own: Callable[[], None] = lambda: None, progress: Progress = lambda share: None
) -> None:
    """`own` is more to rehearse. `progress` is told of the share done, on a first run only."""
    first, helpers = is_first_run(), []
    if first and _cached_kernels() and not getattr(sys, "frozen", False):
        # numba compiles in one thread, so other processes fill its cache meanwhile.
        spare = min((os.cpu_count() or 1) - 1, 3)
        for index in range(spare):
            names = ["movement", "paths", "sight"][index::spare]
            code = f"from isolume.sim.rehearsal import STAGES\nfor name in {names}: STAGES[name]()"
            helpers.append(
                subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL)
            )
    try:
        steps = [own, STAGES["sight"], STAGES["paths"], STAGES["rules"], STAGES["movement"]]
        for done, step in enumerate(steps):
            if first:
                progress(done / len(steps))
            step()
    finally:
        for helper in helpers:
            helper.kill()  # numba replaces its files whole, so none is left half written
            helper.wait()
