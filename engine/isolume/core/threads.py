"""The threads that the whole engine shares."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 8


def thread_pool() -> ThreadPoolExecutor:
    """Return this process's pool. A forked process has none of its parent's threads."""
    return _pool_of(os.getpid())


@functools.cache
def _pool_of(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS)
