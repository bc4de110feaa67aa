import os
import subprocess
import sys

import pytest
from PIL import Image

from tiled_maps import layer, objects, thing, tmx


def isolume(*arguments, python=(), **env):
    command = [sys.executable, *python, "-m", "isolume", *map(str, arguments)]
    env = os.environ | {"DISPLAY": "", "WAYLAND_DISPLAY": ""} | env
    return subprocess.run(command, capture_output=True, text=True, env=env)


def test_render_needs_no_display(tmp_path):
    means = []
    for hour in 12, 0:
        out = tmp_path / f"{hour}.png"
        options = f"--size 200x100 --hour {hour} --center 41,41 --zoom 0.5 --units 50".split()
        assert isolume("render", "-o", out, *options).returncode == 0
        with Image.open(out) as picture:
            assert picture.size == (200, 100)
            means.append(picture.convert("L").resize((1, 1)).getpixel((0, 0)))
    assert means[0] > 1.5 * means[1] > 0


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        ("play", {}, "isolume render"),
        ("render -o x.png", {"MESA_GL_VERSION_OVERRIDE": "2.1"}, "update the graphics driver"),
        ("render gone.tmx -o x.png", {}, "gone.tmx: No such file"),
        ("render -o x.png --size 12", {}, "1280x720"),
    ],
)
def test_an_error_is_one_line_that_says_what_to_do(arguments, env, cause):
    result = isolume(*arguments.split(), **env)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr


def test_help_imports_neither_numba_nor_opengl():
    result = isolume("--help", python=["-X", "importtime"])
    assert "render" in result.stdout
    assert "click" in result.stderr
    assert not any(name in result.stderr for name in ("numba", "moderngl", "numpy"))


def test_convert_then_check(tmp_path):
    things = objects(thing(1, "Trigger", (0, 0, 1, 1), script="boom"), thing(2, "Npc", (1, 1)))
    walls = layer([[0, 0, 0], [0, 1, 0]], name="collision")
    source, target = tmx(tmp_path, walls, things), tmp_path / "a.world"
    result = isolume("convert", source, target)
    assert (result.returncode, result.stderr) == (0, "")
    (tmp_path / "tiles.png").unlink()
    result = isolume("check", target)
    script, npc = result.stdout.splitlines()
    assert (result.returncode, npc) == (1, "map (1, 1): Npc: it stands on an impassable tile")
    assert script.startswith("map (0.5, 0.5): Trigger: no script is called 'boom'")
    assert isolume("check", tmx(tmp_path, walls)).returncode == 0


def test_progress_shows_on_a_terminal(tmp_path):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "isolume", "check", tmx(tmp_path, layer([[1] * 3] * 2))]
    subprocess.run(command, stderr=theirs, check=True)
    assert b"map.tmx: layer 1 of 1" in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)
