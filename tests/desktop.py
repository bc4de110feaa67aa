"""A real X server with a window manager, driven as a player would."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from PIL import ImageGrab

from waiting import PATIENCE, eventually, next_line

SCREEN = 900, 700


class Desktop:
    def __init__(self, display):
        self.display, self.children = display, []
        self.env = os.environ | {
            "DISPLAY": display,
            "WAYLAND_DISPLAY": "",
            "XDG_SESSION_TYPE": "x11",
        }
        # Importing imgui_bundle, as the editor's tests do, points this at its GLFW, for X11 only.
        self.env.pop("PYGLFW_LIBRARY", None)

    def start(self, *command, **options):
        self.children.append(subprocess.Popen(list(map(str, command)), env=self.env, **options))
        return self.children[-1]

    def run(self, *command, **options):
        command = list(map(str, command))
        return subprocess.run(
            command, env=self.env, capture_output=True, text=True, timeout=PATIENCE, **options
        ).stdout

    def do(self, *words):
        return self.run("xdotool", *words)

    def window(self, title):
        return eventually(lambda: self.do("search", "--onlyvisible", "--name", title).split())[0]

    def focus(self, window):
        """`windowactivate --sync` can return before the keyboard has come."""
        eventually(
            lambda: self.do("getwindowfocus").strip() == window,
            between=lambda: self.do("windowactivate", window),
        )

    def screen(self):
        return np.array(ImageGrab.grab(xdisplay=self.display))


@contextmanager
def desktop(dpi=96):
    if missing := [
        tool for tool in ("Xvfb", "openbox", "xdotool", "xrdb") if not shutil.which(tool)
    ]:
        pytest.skip(f"needs {', '.join(missing)}")
    command = f"Xvfb -displayfd 1 -noreset -screen 0 {SCREEN[0]}x{SCREEN[1]}x24".split()
    with (
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server,
        ExitStack() as stack,
    ):
        stack.callback(server.terminate)
        desk = Desktop(f":{next_line(server.stdout).strip()}")
        try:
            desk.run("xrdb", "-nocpp", "-merge", input=f"Xft.dpi: {dpi}\n")
            desk.start("openbox", stderr=subprocess.DEVNULL)
            eventually(lambda: desk.do("get_num_desktops").strip().isdigit())
            yield desk
        finally:
            for child in reversed(desk.children):
                with child:  # closes its pipes
                    child.kill()
