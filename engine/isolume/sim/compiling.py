"""Getting kernels ready before play. The first time ever, numba has to compile them."""

import atexit
import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from isolume.core.kernel_cache import cache_is_writable
from isolume.core.kernels import KERNELS
from isolume.sim.warm_up import STAGES

Progress = Callable[[float], None]
"""A callback that gets the share of the kernels that are ready, after each one is compiled."""
WORKER_SETUP = "import gc; gc.disable(); from isolume.sim.warm_up import STAGES"
RENDERER_JOB = (
    "from isolume import Renderer, World; from isolume.render.warm_up import warm_up_shaders\n"
    "warm_up_shaders(Renderer((8, 8)), World(8, 8))"
)
_workers: list[subprocess.Popen[bytes]] = []


class _Listener(event.Listener):  # type: ignore[misc]
    """Listens to numba's compiler, to start the worker processes and to report progress."""

    def __init__(self, progress: Progress, draws: bool) -> None:
        self._progress, self._draws, self._reporting = progress, draws, False

    def on_start(self, event: Any) -> None:
        """Start the workers when a kernel has to be compiled, if they can cache their results."""
        if event.data["dispatcher"] in KERNELS and cache_is_writable():
            _start_workers(self._draws)

    def on_end(self, event: Any) -> None:
        """Report the share of the kernels that are ready."""
        if event.data["dispatcher"] in KERNELS and not self._reporting:
            self._reporting = True  # the callback may itself call a kernel
            self._progress(sum(bool(each.signatures) for each in KERNELS) / len(KERNELS))
            self._reporting = False


@contextmanager
def compiling(progress: Progress = lambda share: None, draws: bool = False) -> Iterator[None]:
    """Start worker processes on the other kernels if any kernel has to be compiled in the block.

    With `draws`, the workers also compile the renderer's kernels.
    """
    with _rare_collections(), event.install_listener("numba:compile", _Listener(progress, draws)):
        yield


def warm_up() -> None:
    """Load or compile all the simulation's kernels. Workers take the stages in reverse order."""
    with compiling():
        for stage in STAGES.values():
            stage()


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Make garbage collection rare. It would take a tenth of numba's time to compile."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _start_workers(draws: bool) -> None:
    """numba compiles in one thread, so other processes fill its cache meanwhile."""
    spare = 0 if _workers or getattr(sys, "frozen", False) else min((os.cpu_count() or 1) - 1, 3)
    jobs = [RENDERER_JOB] * draws + [f"STAGES[{name!r}]()" for name in reversed(STAGES)]
    for index in range(spare):
        code = "\n".join([WORKER_SETUP, *jobs[index::spare]])
        worker = subprocess.Popen([sys.executable, "-P", "-c", code], stderr=subprocess.DEVNULL)
        _workers.append(worker)
        # numba replaces its files whole, so none is left half written.
        atexit.register(worker.wait)
        atexit.register(worker.kill)
