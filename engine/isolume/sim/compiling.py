"""Getting kernels ready for play. The first time ever, numba has to compile them.

numba compiles in one thread, so worker processes fill its cache too. No kernel is compiled twice:
a process that finds another at work on one turns to a different stage of `warm_up.STAGES`.
"""

import functools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from isolume.core import kernel_cache
from isolume.core.garbage import rare_collections
from isolume.core.kernels import KERNELS, RETRY_SECONDS, Attempt, keep_trying, on_cache_miss
from isolume.core.workers import Job, Worker, can_start
from isolume.sim.warm_up import STAGES, USUAL_STAGES
from isolume.sim.world import World

Waiting = Callable[[float], None]
"""A callback that gets the share of the kernels that are compiled, often, while one is awaited."""
MAX_WORKERS = 3
_workers: list[Worker] = []


class _Busy(Exception):
    """Another process is compiling the kernel of the `Attempt` that this holds."""


@contextmanager
def compiling(waiting: Waiting, *first_jobs: Job) -> Iterator[None]:
    """Call `waiting` while any kernel that the block needs is compiled, and start the workers.

    They share `first_jobs` among them, and then turn to the stages that nearly every game needs.
    """

    def on_miss(attempt: Attempt) -> None:
        _start_workers(*first_jobs)
        with rare_collections(), ThreadPoolExecutor(1) as thread:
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
    names = _unready(world)
    _share(names)
    run_stages(names)
    for _ in _load_cached():
        pass


@contextmanager
def warming_up(world: World) -> Iterator[None]:
    """Have what the first ticks of a world need compiled by the end of the block.

    Workers compile that while the block runs, and then the rest while the game is played.
    """
    names = _unready(world)
    first = [name for name in names if STAGES[name].at_start(world)]
    _share(first, names)
    yield
    run_stages(first if any(worker.is_running for worker in _workers) else names)


def load_gradually() -> Iterator[None]:
    """Load the kernels that are in the cache or that workers add to it, one at most in each step.

    A step takes a few milliseconds, so a game can take one in each frame.
    """
    more_may_come = True
    while more_may_come:
        more_may_come = any(worker.is_running for worker in _workers)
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
                with rare_collections(), _handling_misses(compile_or_leave):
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


def _start_workers(*first_jobs: Job) -> None:
    """Start the workers, unless that has been done or they could not share what they compile."""
    if _workers or not (can_start() and kernel_cache.cache_is_writable()):
        return
    count = min(max((os.cpu_count() or 1) - 1, 1), MAX_WORKERS)
    _workers.extend(Worker() for _ in range(count))
    for index, worker in enumerate(_workers):
        for job in first_jobs[index::count]:
            worker.do(job)
        worker.do(functools.partial(run_stages, USUAL_STAGES))


def _share(*batches: list[str]) -> None:
    """Give the workers their last jobs: some lists of stages, each of which is done in its turn."""
    if any(batches):
        _start_workers()
    for worker in _workers:
        for names in batches:
            worker.do(functools.partial(run_stages, names))
        worker.finish()
