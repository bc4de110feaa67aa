"""Measuring, and printing what was measured."""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock


def milliseconds(work: Callable[[], object], repeats: int = 15, warm_up: int = 3) -> float:
    """The median."""
    times = []
    for _ in range(warm_up + repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_up:]) * 1000


def alone(function: Callable[..., Any], *arguments: object) -> Any:
    """Call in a fresh process, so that engines share neither a GL context nor a heap."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def no_drawing(is_wanted: bool = True) -> AbstractContextManager[object]:
    """In the processes that are started meanwhile, Mesa does all but the drawing."""
    return mock.patch.dict(os.environ, {"GALLIUM_NOOP": "1"} if is_wanted else {})


def header(*titles: str) -> None:
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(_text, cells)) + " |", flush=True)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
