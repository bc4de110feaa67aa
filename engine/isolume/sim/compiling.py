"""Getting kernels ready for play. The first time ever, numba has to compile them.

numba compiles in one thread, so worker processes fill its cache too. No kernel is compiled twice:
a process that finds another at work on one turns to a different stage of `warm_up.STAGES`.
"""

import atexit
import functools
import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from isolume.core import kernel_cache
from isolume.core.kernels import KERNELS, RETRY_SECONDS, Attempt, keep_trying, on_cache_miss
from isolume.sim.warm_up import STAGES
from isolume.sim.world import World

Waiting = Callable[[float], None]
"""A callback that gets the share of the kernels that are compiled, often, while one is awaited."""
MAX_WORKERS = 3
WORKER = "import gc; gc.disable(); from isolume.sim.compiling import run_stages"
RENDERER_JOB = """
import contextlib, moderngl
from isolume import Renderer
from isolume.render import warm_up
moderngl.VertexArray.render = lambda *_, **__: None
with contextlib.suppress(Exception):
    {}
"""
"""Compiles kernels of the renderer. It skips the draw calls, which cost as much again with no
GPU. If it cannot get a context, the worker goes on to its other jobs."""
DRAWN_FIRST = "warm_up.draw_terrain_and_sprites(Renderer((64, 64)))"
DRAWN_LAST = "warm_up.warm_up_shaders(Renderer((8, 8)), warm_up.world_with_everything(False))"
_workers: list[subprocess.Popen[bytes]] = []


class _Busy(Exception):
    """Another process is compiling the kernel of the `Attempt` that this holds."""


@contextmanager
def compiling(waiting: Waiting) -> Iterator[None]:
    """Call `waiting` while any kernel that the block needs is compiled, and start the workers.

    It is for a program that draws, so a worker starts on terrain and sprites while that builds its
    world. The worker ends with what a game may come to draw later.
    """

    def on_miss(attempt: Attempt) -> None:
        _start_workers(*map(RENDERER_JOB.format, (DRAWN_FIRST, DRAWN_LAST)))
        with _rare_collections(), ThreadPoolExecutor(1) as thread:
            job = thread.submit(keep_trying, attempt)
            while wait([job], RETRY_SECONDS).not_done:
                files = kernel_cache.list_kernels()
                with _handling_misses(keep_trying):
                    waiting(sum(each.stem in files for each in KERNELS) / len(KERNELS))
            job.result()

    with _handling_misses(on_miss):
        yield


def warm_up(world: World | None = None) -> None:
    """Compile and load all the simulation's kernels, or all that the game of a world can use."""
    if names := _unready(world):
        _start_workers()
        run_stages(names)
    for _ in _load_cached():
        pass


def warm_up_for_start(world: World) -> None:
    """Compile what the first ticks of a world need. Workers compile the rest as it is played."""
    if names := _unready(world):
        _start_workers()
        run_stages([name for name in names if STAGES[name].at_start(world) or not _workers])


def load_gradually() -> Iterator[None]:
    """Load the kernels that are in the cache or that workers add to it, one at most in each step.

    A step takes a few milliseconds, so a game can take one in each frame.
    """
    more_may_come = True
    while more_may_come:
        more_may_come = any(worker.poll() is None for worker in _workers)
        yield from _load_cached()


def run_stages(names: list[str]) -> None:
    """Compile the kernels of some stages, but for those that other processes have begun."""
    compile_or_wait = on_cache_miss.get()

    def compile_or_leave(attempt: Attempt) -> None:
        def attempt_once() -> bool:
            if not attempt():
                raise _Busy(attempt)
            return True

        compile_or_wait(attempt_once)

    while names := [name for name in names if not _is_ready(name)]:
        awaited: list[Attempt] = []
        for name in names[:]:
            try:
                with _rare_collections(), _handling_misses(compile_or_leave):
                    STAGES[name].run()
            except _Busy as busy:
                awaited += busy.args
            else:
                names.remove(name)
                kernel_cache.keep(marker_of(name), b"")
        if awaited:
            compile_or_wait(awaited[0])


def _unready(world: World | None) -> list[str]:
    """Return the stages that have not been compiled, of those that a world's game can use."""
    used = (name for name, stage in STAGES.items() if world is None or stage.is_used(world))
    return [name for name in used if not _is_ready(name)]


def _is_ready(stage: str) -> bool:
    return kernel_cache.find(marker_of(stage)) is not None


@functools.cache
def marker_of(stage: str) -> str:
    """Return the name of the empty file which says that all of a stage's kernels are cached."""
    ours = (each for each in KERNELS if each.__module__.startswith(("isolume.sim", "isolume.maps")))
    key = sorted(each.stem for each in ours), STAGES[stage].run.__code__.co_code
    return f"{stage}-{kernel_cache.digest(key)}.ready"


def _load_cached() -> Iterator[None]:
    files = kernel_cache.list_kernels()
    for each in KERNELS:
        yield from each.load_cached(files)
        yield


@contextmanager
def _handling_misses(handler: Callable[[Attempt], None]) -> Iterator[None]:
    token = on_cache_miss.set(handler)
    try:
        yield
    finally:
        on_cache_miss.reset(token)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Make garbage collection rare. It would take a tenth of numba's time to compile."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _start_workers(first: str = "", last: str = "") -> None:
    """Start processes on the stages that any game may use, unless they could not share the work.

    One of them also runs the code `first` and `last`.
    """
    if _workers or getattr(sys, "frozen", False) or not kernel_cache.cache_is_writable():
        return
    names = [name for name, stage in STAGES.items() if stage.only_if is None]
    names = [name for name in names if not _is_ready(name)]
    for index in range(min(max((os.cpu_count() or 1) - 1, 1), MAX_WORKERS, len(names))):
        jobs = first * (not index), f"run_stages({names})", last * (not index)
        worker = subprocess.Popen(
            [sys.executable, "-P", "-c", "\n".join([WORKER, *jobs])],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _workers.append(worker)
        # Files are replaced whole and a lock ends with its process, so killing it is safe.
        atexit.register(worker.wait)
        atexit.register(worker.kill)
