"""Getting kernels ready for play. The first time ever, numba has to compile them.

numba compiles in one thread, so worker processes fill its cache too. No kernel is compiled twice:
a process that finds another at work on one turns to a different stage of `warm_up.STAGES`.
A game begins with unoptimised kernels, and the workers' last job is to optimise those.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext

from isolume.core import kernel_cache
from isolume.core.garbage import rare_collections
from isolume.core.kernels import (
    KERNELS,
    RETRY_SECONDS,
    Attempt,
    is_in_a_hurry,
    keep_trying,
    on_cache_miss,
    optimised_later,
)
from isolume.core.workers import SPARE_CORES, Job, Worker, can_start
from isolume.sim.warm_up import STAGES, USUAL_STAGES
from isolume.sim.world import World

Waiting = Callable[[float], None]
"""A callback that gets the share of the kernels that are compiled, often, while one is awaited."""
_workers: list[Worker] = []
_starting, _are_finishing = threading.Lock(), threading.Event()


class _Busy(Exception):
    """Another process is compiling the kernel of the `Attempt` that this holds."""


@contextmanager
def compiling(waiting: Waiting, first: Job, *then: Job, hurry: bool = True) -> Iterator[None]:
    """Call `waiting` while any kernel that the block needs is compiled, and start the workers.

    One of them does the job `first`, and all do `then`. With `hurry`, the block uses unoptimised
    kernels while workers run. They optimise those after `finish_with` or `warming_up`.
    """

    def start_workers(*jobs: Job) -> bool:
        with _starting:  # any thread may be the first to call a kernel
            if not _are_finishing.is_set() and _start_workers():
                _hand_out([*jobs], *then)
        return _are_workers_running()

    def on_miss(attempt: Attempt) -> None:
        start_workers(_load_compiler, first)
        with rare_collections(), ThreadPoolExecutor(1) as thread:
            job = thread.submit(keep_trying, attempt)
            while wait([job], RETRY_SECONDS).not_done:
                files = kernel_cache.list_kernels()
                with _handling_misses(keep_trying):
                    waiting(sum(each.stem in files for each in KERNELS) / len(KERNELS))
            job.result()

    _are_finishing.clear()
    with _handling_misses(on_miss), optimised_later(start_workers) if hurry else nullcontext():
        yield


def compile_usual_stages() -> None:
    """Compile what nearly every game needs. It is a job for workers that know no world yet."""
    run_stages(USUAL_STAGES)


def warm_up(world: World | None = None) -> None:
    """Compile and load all the simulation's kernels, or all that the game of a world can use."""
    names = _unready(world)
    finish_with([], names)
    run_stages(names)
    for _ in _load_cached():
        pass


@contextmanager
def warming_up(world: World, spare: list[Job]) -> Iterator[None]:
    """Have what the first ticks of a world need compiled by the end of the block.

    Workers compile that while the block runs, and then the rest while the game is played. If the
    block waits for no kernel, one of them does the jobs `spare` instead.
    """
    names = _unready(world)
    first = [name for name in names if STAGES[name].at_start(world)]
    finish_with([] if first else spare, first, names)
    yield
    run_stages(first if _are_workers_running() else names)


def finish_with(for_one: list[Job], *batches: list[str]) -> None:
    """Give the workers their last jobs: some for one of them, lists of stages, and optimising."""
    if for_one or any(batches) or kernel_cache.list_unoptimised():
        _start_workers()
    _are_finishing.set()
    _hand_out(for_one, *(functools.partial(run_stages, names) for names in batches))
    for worker in _workers:
        worker.do(kernel_cache.optimise_all)
        worker.finish()


def load_gradually() -> Iterator[None]:
    """Load the kernels that are in the cache or that workers add to it, one at most in each step.

    A step takes a few milliseconds, so a game can take one in each frame.
    """
    more_may_come = True
    while more_may_come:
        more_may_come = _are_workers_running() or any(each.unoptimised for each in KERNELS)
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


def _are_workers_running() -> bool:
    return any(worker.is_running for worker in _workers)


def _start_workers() -> bool:
    """Start the workers and return True, unless they run or could not share what they compile."""
    if _are_workers_running() or not (can_start() and kernel_cache.cache_is_writable()):
        return False
    _workers[:] = [Worker() for _ in range(SPARE_CORES)]
    return True


def _hand_out(for_one: list[Job], *for_all: Job) -> None:
    for worker in _workers:
        for job in (*for_one, *for_all) if worker is _workers[0] else for_all:
            worker.do(functools.partial(_do_in_a_hurry, job) if is_in_a_hurry() else job)


def _load_compiler() -> None:
    """Do this while the game does, and not later with a kernel claimed that the game awaits."""
    from isolume.core import kernel_compiler

    kernel_compiler.load()


def _do_in_a_hurry(job: Job) -> None:
    with optimised_later(lambda: True):
        job()
