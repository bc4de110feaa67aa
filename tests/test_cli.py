import os
import subprocess
import sys

import pytest
from PIL import Image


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
    assert means[0] > 2 * means[1] > 0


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
    assert "typer" in result.stderr
    assert not any(name in result.stderr for name in ("numba", "moderngl", "numpy"))
