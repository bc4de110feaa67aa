"""Processes that fill caches in the background. Nothing depends on their success.

A worker runs none of the game's code, which `multiprocessing` would import again.
"""

import atexit
import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, cast

Job = Callable[[], object]
"""A function that can be pickled, such as a `partial` of one of the engine's."""
IS_WORKER = "ISOLUME_WORKER"
"""A frozen game that has this in its environment is a worker. See freezing/rthooks."""
PROGRAM = "from isolume.core.workers import serve; serve()"
SPARE_CORES = min(max((os.cpu_count() or 1) - 1, 1), 3)
"""How many workers are started for work that the game waits for."""


def can_start() -> bool:
    """Return whether `sys.executable` is Python, or a game that PyInstaller froze with our hook."""
    is_python = not getattr(sys, "frozen", False) and os.access(sys.executable or "", os.X_OK)
    return (is_python or hasattr(sys, "_MEIPASS")) and IS_WORKER not in os.environ


class Worker:
    """A process that runs jobs in turn. It ends after `finish`, or with this process."""

    def __init__(self, is_urgent: bool = True) -> None:
        """One that is not urgent gives way to the game, on a machine with few cores."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {IS_WORKER: "1"},
            creationflags=0 if is_urgent else getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        self._jobs = SimpleQueue[bytes]()
        if not is_urgent and sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, self._process.pid, 19)
        threading.Thread(target=self._send_jobs, daemon=True).start()
        # Files are replaced whole and a lock ends with its process, so killing it is safe.
        atexit.register(self._process.wait)
        atexit.register(self._process.kill)

    def do(self, job: Job) -> None:
        """Give it a job, and return at once."""
        self._jobs.put(pickle.dumps(job))

    def finish(self) -> None:
        """Let it end once it has done its jobs."""
        self._jobs.put(b"")

    @property
    def is_running(self) -> bool:
        """Whether the process is still there."""
        return self._process.poll() is None

    def _send_jobs(self) -> None:
        with suppress(OSError), cast(IO[bytes], self._process.stdin) as pipe:
            for job in iter(self._jobs.get, b""):
                pipe.write(job)
                pipe.flush()


def serve() -> None:
    """Run the jobs that come on the standard input. One that fails does not stop the next."""
    gc.disable()  # collecting would take a tenth of numba's time
    with open(0, "rb") as jobs:
        while jobs.peek():
            job = pickle.load(jobs)
            with suppress(Exception):
                job()
    os._exit(0)  # since freeing all that the compiler made takes seconds
