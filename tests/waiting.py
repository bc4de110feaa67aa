"""Waits that end. Their limit only ends a hang: a first run compiles kernels."""

import threading
import time
from concurrent.futures import Future

PATIENCE = 180
"""Seconds."""


def eventually(condition, between=lambda: time.sleep(0.05)):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        between()
    return result


def in_background(work):
    """Unlike a pool's thread, this one is not waited for if the test fails."""
    future = Future()

    def run():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def next_line(stream):
    line = in_background(stream.readline).result(PATIENCE)
    assert line, "the process ended"
    return line
