"""A line on the terminal that says how far long work has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SHOWN_EVERY = 0.1
_ERASE = "\r\x1b[K"


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Yield a function that rewrites one line of stderr, and erase the line at the end.

    The cursor stays at the start of the line. Nothing is written unless stderr is a terminal.
    """
    last, on_terminal = 0.0, sys.stderr is not None and sys.stderr.isatty()

    def show(text: str) -> None:
        nonlocal last
        if on_terminal and (not text or time.monotonic() - last > SHOWN_EVERY):
            print(f"{_ERASE}{text}", end="\r", file=sys.stderr, flush=True)
            last = time.monotonic() if text else 0.0

    try:
        yield show
    finally:
        show("")


@contextmanager
def compiling_line(is_brief: bool = True) -> Iterator[None]:
    """Show a line of progress whenever the block, which draws, waits for a kernel to compile.

    A brief block does not wait for kernels to be optimised.
    """
    from isolume.render.warm_up import compile_usual_kernels
    from isolume.sim.compiling import compiling

    def show_share(share: float) -> None:
        show(f"compiling, once: {share:.0%}")

    with (
        progress_line() as show,
        compiling(show_share, compile_usual_kernels, hurry=is_brief),
    ):
        yield
