import os
import runpy
from importlib.metadata import entry_points
from pathlib import Path

import pytest

import isolume as iso
from isolume.cli import build


def test_pyinstaller_finds_a_hook_that_names_what_imports_do_not():
    (entry,) = (e for e in entry_points(group="pyinstaller40") if e.module.startswith("isolume"))
    (folder,) = entry.load()()
    hook = runpy.run_path(str(Path(folder, "hook-isolume.py")))
    sources = {target: Path(source) for source, target in hook["datas"]}
    assert (sources["isolume/shaders"] / "lib/post.glsl").exists()
    assert (sources["isolume/assets"] / "art.json").exists()
    assert sum(source.endswith(".ttf") for source, _ in hook["datas"]) >= 2
    assert any("glfw" in Path(source).name for source, _ in hook["binaries"])
    assert "isolume.app.runner" in hook["hiddenimports"]


@pytest.fixture
def game(tmp_path, monkeypatch):
    """A game to build. The two slow programs are replaced, and what they were given is noted."""

    def run(what, *arguments):
        calls.append(words := [*map(str, arguments)])
        if what == "PyInstaller":
            (work,) = (Path(x.partition("=")[2]) for x in words if x.startswith("--workpath"))
            (work / "game").mkdir(parents=True)
            (work / "game/PYZ-00.toc").write_text(
                repr(("", [("numba.core", "", ""), ("os", "", "")]))
            )
            (work.parent / "dist/game").mkdir(parents=True)

    calls = []
    monkeypatch.setattr(build, "_run", run)
    (tmp_path / "assets").mkdir()
    (tmp_path / "words.txt").write_text("")
    (tmp_path / "game.py").write_text("import isolume\nfrom scipy import ndimage")
    return tmp_path / "game.py", calls


def test_a_build_has_the_game_s_files_its_kernels_and_the_licences(game, tmp_path):
    path, calls = game
    for _ in "a first build", "and one that replaces it":
        program = build.build(path, tmp_path / "dist", [tmp_path / "words.txt"], print)
    options = calls[-1]
    targets = [x.rpartition(os.pathsep)[2] for x in options if x.startswith("--add-data")]
    assert targets == ["assets", ".", "isolume/kernels"]
    assert "--exclude-module=matplotlib" in options and "--exclude-module=scipy" not in options
    text = (program.parent / "LICENCES.txt").read_text("utf-8")
    assert all(x in text for x in ("PYTHON SOFTWARE FOUNDATION", "Anaconda", "MIT License"))
    assert [each.name for each in (tmp_path / "dist").iterdir()] == ["game"]


@pytest.mark.parametrize(
    ("name", "output", "data", "cause"),
    [
        ("gone.py", "dist", [], "no such Python file"),
        ("game.py", "dist", ["gone"], "there is no"),
        ("game.py", "dist", [".."], "outside the game's folder"),
        ("game.py", "assets/dist", [], "cannot be inside it"),
        ("game.py", "mine", [], "not an earlier build"),
    ],
)
def test_a_build_is_refused_before_any_work(game, tmp_path, name, output, data, cause):
    (tmp_path / "mine/game").mkdir(parents=True)
    with pytest.raises(iso.Error, match=cause):
        build.build(tmp_path / name, tmp_path / output, [tmp_path / x for x in data], print)
    assert not game[1]
