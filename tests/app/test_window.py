import ast
import json
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from desktop import SCREEN, desktop
from helpers import BLUE, RED, count
from waiting import PATIENCE, eventually, next_line

GRASS = 0, 200, 0


@pytest.fixture
def state(tmp_path):
    """What window_game.py last wrote."""
    file = tmp_path / "state.json"
    return lambda key: file.exists() and json.loads(file.read_text())[key]


@pytest.mark.parametrize("scale", [1, 2])
def test_playing_in_a_real_window(tmp_path, state, scale):
    def fills(width, height, ground=GRASS):
        screen = desk.screen()
        return count(screen, ground) + count(screen, RED) == width * height

    with desktop(dpi=96 * scale) as desk:
        script = Path(__file__).with_name("window_game.py")
        game = desk.start(sys.executable, script, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        window, size = desk.window("Probe"), (320 * scale, 240 * scale)
        eventually(lambda: fills(*size))
        assert count(desk.screen(), RED) == 800 * scale**2

        desk.do("mousemove", "--window", window, 160 * scale, 100 * scale, "click", 1)
        assert eventually(lambda: state("picked")) == "unit"
        desk.do("keydown", "d")
        eventually(lambda: state("hero")[0] > 129)
        desk.do("keyup", "d")
        assert sum(state("hero")) == pytest.approx(256)

        desk.do("key", "F11")
        eventually(lambda: fills(*SCREEN))
        desk.do("key", "F11")
        eventually(lambda: fills(*size))
        desk.do("windowmove", window, 0, 40, "windowsize", window, 700, 333)
        eventually(lambda: fills(700, 333))

        desk.do("key", "F12")
        eventually((tmp_path / "screenshot-001.png").exists)
        desk.do("mousemove", "--window", window, 50, 50, "click", 4)
        eventually(lambda: state("zoom") > 1)
        with Image.open(tmp_path / "screenshot-001.png") as screenshot:
            assert screenshot.size == (700, 333)

        (tmp_path / "lib").mkdir()
        (own := tmp_path / "lib/daylight.glsl").write_text("const vec3 NOON = vec3(1);\nbroken;")
        assert f"{own}:2:" in next_line(game.stderr)
        lights = "vec3 skylight() { return vec3(.5); } vec3 sunlight() { return vec3(0); }"
        own.write_text(f"uniform vec4 sun; const vec3 NOON = vec3(1), NIGHT = NOON; {lights}")
        eventually(lambda: count(desk.screen(), (0, 100, 0)) > 200_000)

        def runs_unseen():
            frames, time = state("frames"), state("time")
            eventually(lambda: state("time") > time + 0.3)
            return state("frames") == frames

        desk.do("windowminimize", window)
        eventually(runs_unseen)
        desk.focus(window)
        eventually(lambda: not runs_unseen())
        desk.do("key", "alt+F4")
        game.communicate(timeout=PATIENCE)
        assert game.returncode == 0


ENDLESS_SETUP = """
import isolume as iso
class Endless(iso.Game):
    title = "Endless"
    def setup(self):
        while True:
            sum(range(100_000))
iso.run(Endless, size=(64, 64))
"""


def test_the_window_answers_events_during_a_long_setup():
    with desktop() as desk:
        game = desk.start(sys.executable, "-c", ENDLESS_SETUP, stderr=subprocess.PIPE, text=True)
        desk.window("Endless")
        desk.do("key", "alt+F4")
        assert (game.communicate(timeout=PATIENCE)[1], game.returncode) == ("", 0)


def test_a_window_of_one_pixel_plays_on_and_ctrl_c_ends_it_quietly():
    command = sys.executable, "-m", "isolume", "play", "--size", "64x64"

    def heed_ctrl_c():  # a shell's background jobs ignore it
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with desktop() as desk:
        game = desk.start(*command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)
        window = desk.window("Dawn")
        eventually(lambda: (desk.screen()[..., 1] > desk.screen()[..., 2] * 1.5).sum() > 200)
        desk.do("windowsize", "--sync", window, 1, 1)
        with pytest.raises(subprocess.TimeoutExpired):
            game.wait(0.5)
        game.send_signal(signal.SIGINT)
        assert (game.communicate(timeout=PATIENCE)[1], game.returncode) == ("", 130)


@pytest.mark.skipif(not shutil.which("weston"), reason="needs weston")
def test_playing_on_wayland_where_a_point_is_two_pixels(tmp_path, state):
    with desktop() as desk, tempfile.TemporaryDirectory() as sockets:
        desk.env["XDG_RUNTIME_DIR"] = sockets
        # Weston adds up the pointer's moves from where it came in, so it has to see it come in.
        desk.do("mousemove", *SCREEN)
        options = "--backend=x11-backend.so --use-pixman --scale=2 --width=420 --height=320"
        desk.start("weston", *options.split(), "--socket=probe", stderr=subprocess.DEVNULL)
        # Openbox misses a window that comes as it starts, until something else wakes it.
        eventually(lambda: desk.screen().any(), between=lambda: desk.do("set_desktop", 0))
        desk.env |= {"WAYLAND_DISPLAY": "probe", "XDG_SESSION_TYPE": "wayland"}
        script = Path(__file__).with_name("window_game.py")
        game = desk.start(sys.executable, script, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        eventually(lambda: count(desk.screen(), RED) == 3200 or game.poll())
        y, x = np.argwhere((desk.screen() == RED).all(axis=2)).mean(axis=0).astype(int)
        eventually(
            lambda: state("cursor") == pytest.approx([320, 200], abs=3),
            between=lambda: desk.do("mousemove", *SCREEN, "mousemove", x - 1, y, "mousemove", x, y),
        )
        desk.do("click", 1)
        assert eventually(lambda: state("picked")) == "unit"
        desk.do("key", "F11")
        eventually(lambda: count(desk.screen(), GRASS) > 0.98 * 840 * 640)
        game.kill()
        assert "GLFW" not in game.communicate()[1]


BESIDE_A_WINDOW = """
import isolume as iso

class Game(iso.Game):
    def setup(self):
        self.world = iso.World(4, 4)

    def update(self, seconds):
        assert (photograph() == before).all()
        self.running = self.world.time < 0.1 or self.renderer.size[0] > 900  # the screen's width

def photograph():
    offscreen.draw(iso.World(4, 4), iso.Camera((2, 2)))
    return offscreen.read()

offscreen = iso.Renderer((40, 30))
before = photograph()
iso.run(Game, size=(1000, 200))
assert (photograph() == before).all()
"""


def test_a_window_fits_its_screen_and_takes_turns_with_an_offscreen_renderer():
    with desktop() as desk:
        game = desk.start(sys.executable, "-c", BESIDE_A_WINDOW, stderr=subprocess.PIPE, text=True)
        assert (game.communicate(timeout=PATIENCE)[1], game.returncode) == ("", 0)


def test_a_game_controls_its_window_and_is_typed_into(tmp_path):
    def do(statement):
        print(statement, file=game.stdin, flush=True)
        return ast.literal_eval(next_line(game.stdout))

    def shows(width, height, red):
        screen = desk.screen()
        return (count(screen, RED), count(screen, BLUE)) == (red, width * height - red)

    settings = tmp_path / "Typist/player-settings.json"
    settings.parent.mkdir()
    settings.write_text('{"size": [400, 200]}')
    with desktop() as desk:
        desk.env |= {"XDG_DATA_HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}
        script, pipe = Path(__file__).with_name("options_game.py"), subprocess.PIPE
        game = desk.start(sys.executable, script, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        desk.focus(window := desk.window("Typist"))
        eventually(lambda: do("answer = game.renderer.size") == (400, 200))
        desk.do("type", "Wren")
        desk.do("key", "ctrl+a", "ctrl+c", "End", "space", "ctrl+v")
        eventually(lambda: do("answer = game.name, game.input.clipboard") == ("Wren Wren", "Wren"))

        do("game.form, game.renderer.pixel_ratio, window.size = False, 2, (500, 300)")
        eventually(lambda: shows(500, 300, 400))
        do("window.fullscreen, window.vsync = True, False")
        eventually(lambda: shows(*SCREEN, 400))
        do("game.renderer.pixel_ratio, window.resolution = 1, (200, 100)")
        eventually(lambda: shows(800, 400, 1600))
        desk.do("mousemove", 50 + 4 * 30, 150 + 4 * 20)
        eventually(lambda: do("answer = game.input.cursor") == (30, 20))
        do("window.fullscreen, window.resolution = False, None")
        eventually(lambda: shows(500, 300, 100))

        do("window.icon = window.cursor = np.full((5, 7, 3), 200); window.confine_cursor = True")
        assert "7, 5," in desk.run("xprop", "-id", window, "-notype", "32c", "_NET_WM_ICON")
        desk.do("mousemove", *SCREEN)
        eventually(lambda: do("answer = game.input.cursor") == (499, 299))
        do("game.running = False")
        assert (game.wait(PATIENCE), game.stderr.read()) == (0, "")
