"""Getting an OpenGL context without a window."""

import sys
from typing import Any

import moderngl

from isolume.core.errors import Error

ADVICE = "update the graphics driver, or on Linux install Mesa (libegl1 libgl1 libgl1-mesa-dri)"


def offscreen_context() -> moderngl.Context:
    """Return a new OpenGL 3.3 context that has no window. On Linux it uses EGL."""
    # moderngl's default on Linux needs X11, and library names that only development packages have.
    egl: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    try:
        return moderngl.create_context(330, True, **(egl if sys.platform == "linux" else {}))
    except Exception as error:  # glcontext raises plain exceptions
        raise Error(f"OpenGL 3.3 is not available ({error}): {ADVICE}") from None
