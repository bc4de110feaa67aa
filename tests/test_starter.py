import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import isolume as iso
from isolume.cli import main, starter


def test_a_new_game_passes_its_own_tests(tmp_path):
    main.new(folder := tmp_path / "my game")
    assert (folder / "assets/level/isolume.tiled-project").exists()
    command = [sys.executable, "-m", "pytest", "-q"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout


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
