"""OpenGL contexts: getting one without a window, switching between them, and freeing them."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import CDLL, c_void_p
from typing import Any

import moderngl

from isolume.core.errors import Error

ADVICE = "update the graphics driver, or on Linux install Mesa (libegl1 libgl1 libgl1-mesa-dri)"
SOFTWARE = "llvmpipe", "softpipe", "swiftshader", "software", "basic render"
_current = threading.local()
"""Its `switch` is the function that last made a context current in this thread, if known."""
_dropped: list[moderngl.Context] = []


def offscreen_context() -> moderngl.Context:
    """Return a new OpenGL 3.3 context that has no window. On Linux it uses EGL."""
    # moderngl's default on Linux needs X11, and library names that only development packages have.
    egl: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    release_dropped()
    forget_current()
    try:
        return moderngl.create_context(330, True, **(egl if sys.platform == "linux" else {}))
    except Exception as error:  # glcontext raises plain exceptions
        raise Error(f"OpenGL 3.3 is not available ({error}): {ADVICE}") from None


def is_software(ctx: moderngl.Context) -> bool:
    """Return whether a context draws on the CPU."""
    return any(name in ctx.info["GL_RENDERER"].lower() for name in SOFTWARE)


def make_current(switch: Callable[[], object], if_needed: bool = False) -> None:
    """Call the function that makes a context current.

    With `if_needed`, do so only if the engine has used another since. On Windows a switch flushes
    the driver's queue, even if it is to the same context.
    """
    release_dropped()
    if not (if_needed and getattr(_current, "switch", None) == switch):
        switch()
        _current.switch = switch


@contextmanager
def keeping_current() -> Iterator[None]:
    """Make the context that is current now current again after the block."""
    switch = getattr(_current, "switch", None)
    yield
    if switch:
        make_current(switch, if_needed=True)


def forget_current() -> None:
    """Note that some other context, or none, may now be current."""
    _current.switch = None


def drop(ctx: moderngl.Context) -> None:
    """Have a context freed before the next switch.

    WGL and CGL then leave no context current, and the garbage collector may run in any frame.
    """
    _dropped.append(ctx)


def release_dropped() -> None:
    """Free the contexts that were dropped."""
    while _dropped:
        _dropped.pop().release()
        forget_current()


def close_driver() -> None:
    """End this process's use of OpenGL. Only then is Mesa sure to have written its shader cache."""
    if sys.platform == "linux":
        egl = CDLL("libEGL.so.1")
        egl.eglGetCurrentDisplay.restype = c_void_p
        egl.eglTerminate(c_void_p(egl.eglGetCurrentDisplay()))
        egl.eglReleaseThread()
