"""The threads that the whole engine shares."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

MAX_THREADS = 8
Part = TypeVar("Part")
Result = TypeVar("Result")


def thread_pool() -> ThreadPoolExecutor:
    """Return this process's pool. A forked process has none of its parent's threads."""
    return _pool_of(os.getpid(), "work")


def spare_threads() -> ThreadPoolExecutor:
    """Return the pool for loading in the background."""
    return _pool_of(os.getpid(), "loading")


@functools.cache
def _pool_of(process: int, name: str) -> ThreadPoolExecutor:
    """It leaves one core to the game. A thread more than that would only hold up another."""
    return ThreadPoolExecutor(min(max((os.cpu_count() or 1) - 1, 1), MAX_THREADS), name)


class SharedWork(Generic[Part, Result]):
    """Work that other threads begin on at once, while the calling thread does something else.

    Each thread takes the next part that is waiting, so the parts need not cost the same.
    """

    def __init__(self, work: Callable[[Part], Result], parts: Sequence[Part], helpers: int) -> None:
        self._work, self._waiting = work, enumerate(parts)
        self._results: dict[int, Result] = {}
        self._helpers = [thread_pool().submit(self._run) for _ in range(helpers)]

    def _run(self) -> None:
        for number, part in self._waiting:
            self._results[number] = self._work(part)

    def finish(self) -> list[Result]:
        """Do the parts that are left, wait for the others, and return all results in order."""
        try:
            self._run()
        finally:
            for helper in self._helpers:
                if not helper.cancel():  # one that has not even woken up is not waited for
                    helper.result()
        return [self._results[number] for number in range(len(self._results))]
