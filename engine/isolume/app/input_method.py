"""Turning the system's input method (IME) on for text only.

On Windows, an input method for Chinese or Japanese takes the letter keys, so that the player cannot
walk. GLFW 3.4 has no call for this. On other systems, keys arrive whether it is on or not.
"""

import ctypes
import sys
from typing import Any

import glfw

from isolume.core.checks import Pair

IACE_DEFAULT, CFS_POINT = 0x10, 0x2


class CompositionForm(ctypes.Structure):
    """Windows' COMPOSITIONFORM, which says where text that is being composed is shown."""

    _fields_ = (
        ("style", ctypes.c_uint32),
        ("position", ctypes.c_int32 * 2),
        ("area", ctypes.c_int32 * 4),
    )


def place(window: Any, caret: Pair | None) -> None:
    """Turn the input method on at a pixel of a GLFW window, or with None turn it off."""
    if sys.platform == "win32":
        place_with(ctypes.WinDLL("imm32"), glfw.get_win32_window(window), caret)


def place_with(imm32: Any, window: int, caret: Pair | None) -> None:
    """Do the work of `place`, given Windows' library and its handle of the window."""
    handle = ctypes.c_void_p(window)
    imm32.ImmAssociateContextEx(handle, None, 0 if caret is None else IACE_DEFAULT)
    imm32.ImmGetContext.restype = ctypes.c_void_p
    if caret is not None and (context := ctypes.c_void_p(imm32.ImmGetContext(handle))):
        form = CompositionForm(CFS_POINT, (round(caret[0]), round(caret[1])))
        imm32.ImmSetCompositionWindow(context, ctypes.byref(form))
        imm32.ImmReleaseContext(handle, context)
