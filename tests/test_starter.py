import inspect
import runpy
import subprocess
import sys
import tomllib
import types
from pathlib import Path

import pytest

import isolume as iso
from isolume.cli import making, starter
from isolume.testing import Pictures


def test_a_new_game_passes_its_own_tests(tmp_path):
    making.new.callback(folder := tmp_path / "my game", "village")
    assert (folder / "assets/level/isolume.tiled-project").exists()
    command = [sys.executable, "-m", "pytest", "-q"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout


@pytest.mark.parametrize("kind", ["rpg", "rts", "tactics"])
def test_each_kind_of_game_passes_its_own_tests(tmp_path, monkeypatch, play, kind):
    """They run in this process, which saves starting the engine for each."""
    making.new.callback(tmp_path, kind)
    game = types.ModuleType("game")
    vars(game).update(runpy.run_path(str(tmp_path / "game.py")))
    monkeypatch.setitem(sys.modules, "game", game)
    tests = runpy.run_path(str(tmp_path / "test_game.py"))
    tests = [test for name, test in tests.items() if name.startswith("test_")]
    fixtures = {"play": play, "pictures": Pictures(tmp_path / "pictures", "opening", renew=False)}
    assert len(tests) == 3
    for test in tests:
        test(*(fixtures[name] for name in inspect.signature(test).parameters))


def test_an_unknown_kind_is_refused_with_the_choices(tmp_path):
    with pytest.raises(iso.Error, match="tactics"):
        starter.write_game(tmp_path, "racing")
    assert not list(tmp_path.iterdir())


def test_the_package_has_every_file_of_the_templates():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    patterns = project["tool"]["setuptools"]["package-data"]["isolume.cli"]
    packaged = {path for each in patterns for path in starter.TEMPLATES.parent.glob(each)}
    assert packaged == {each for each in starter.TEMPLATES.rglob("*.*") if each.suffix != ".pyc"}


@pytest.mark.parametrize("name", ["test_game.py", "assets", "pictures/opening.png"])
def test_nothing_is_written_if_a_file_is_in_the_way(tmp_path, name):
    (mine := tmp_path / name).parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(iso.Error, match=f"{mine.name} is in the way"):
        starter.write_game(tmp_path)
    assert (set(tmp_path.rglob("*")), mine.read_text()) == (before, "mine")


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    def read_bytes(path):
        if path.suffix == ".tmx":
            raise OSError(5, "Input/output error")
        return b""

    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    with pytest.raises(iso.Error, match="Input/output"):
        starter.write_game(tmp_path / "games/mine")
    assert not list(tmp_path.iterdir())


def test_with_no_opengl_it_says_how_to_get_the_picture(tmp_path, monkeypatch):
    monkeypatch.setenv("MESA_GL_VERSION_OVERRIDE", "2.1")
    command = [sys.executable, "-m", "isolume", "new", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--renew-pictures: OpenGL 3.3 is not available" in result.stderr
    assert (tmp_path / "game.py").exists()


def test_each_new_game_has_a_title_of_its_own(tmp_path):
    starter.write_game(folder := tmp_path / 'Ann\'s "farm"')
    assert runpy.run_path(str(folder / "game.py"))["Village"].title == folder.name


CLASHING = """
import numpy as np
import isolume as iso

class TestShop:
    def test_opens(self, pictures, play):
        assert "user" in iso.user_file("game", "slot").parent.parent.name
        pictures.check(np.zeros((2, 2, 4), np.uint8))
        pictures.check(np.zeros((2, 2, 4), np.uint8), "menus/shop")

def test_opens(pictures):
    pictures.check(np.zeros((2, 2, 4), np.uint8))
"""


def test_tests_share_neither_pictures_nor_the_players_saves(tmp_path):
    for name in "test_a.py", "test_b.py":
        (tmp_path / name).write_text(CLASHING)
    command = [sys.executable, "-m", "pytest", "-q", "--renew-pictures"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, 2 passed" in said and "give this one a name" in said
    assert len(list(tmp_path.rglob("*.png"))) == 3
