import os
import runpy
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock
from zipfile import ZipFile

import platformdirs
import pytest

import isolume as iso
from isolume.app import runner
from isolume.cli import build
from isolume.freezing import export_shaders, first_start
from isolume.render import warm_up
from isolume.render.gpu import pipelines
from waiting import eventually

RUN = build._run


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
    """A game to build. The slow programs are replaced, and what they were given is noted."""

    def run(what, *arguments, **options):
        if what.startswith("running"):
            arguments[-1].mkdir()
        elif what == "PyInstaller":
            calls.append(words := [*map(str, arguments)])
            (work,) = (Path(x.partition("=")[2]) for x in words if x.startswith("--workpath"))
            (work / "game").mkdir(parents=True)
            (work / "game/PYZ-00.toc").write_text(
                repr(("", [("numba.core", "", ""), ("os", "", "")]))
            )
            (work.parent / "dist/game/_internal/isolume").mkdir(parents=True)
        else:
            calls.append(arguments)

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


def test_a_build_ships_the_shaders_or_says_why_not(game, tmp_path, monkeypatch, capsys):
    def build_and_look(**options):
        program = build.build(path, tmp_path / "dist", [], print, **options)
        return (program.parent / "_internal/isolume/compiled_shaders").exists()

    (path, _), run = game, build._run
    assert build_and_look() and not build_and_look(run=False)

    def run_a_broken_game(what, *arguments, **options):
        if what.startswith("running"):
            RUN(what, "-c", "import time; time.sleep(60)" if is_stuck else "1 / 0", **options)
        run(what, *arguments)

    monkeypatch.setattr(build, "_run", run_a_broken_game)
    for is_stuck, cause in (False, "ZeroDivisionError"), (True, "took more than"):
        monkeypatch.setattr(build, "LONGEST_RUN", 0.1 if is_stuck else 60)
        assert not build_and_look() and cause in capsys.readouterr().err


GAME = """
import isolume as iso

class Game(iso.Game):
    def setup(self):
        self.world = iso.World(8, 8)
        self.world.units.spawn(iso.UnitKind(), (4, 4))
        iso.user_file("Built", "scores").touch()

    def draw(self):
        super().draw()
        self.hud.label("Hail")

if __name__ == "__main__":
    try:
        iso.run(Game, size=(96, 96), vsync=False)
    except Exception:
        pass
    raise AssertionError
"""


@pytest.fixture
def run_file(tmp_path, monkeypatch):
    def run(program):
        (tmp_path / "game.py").write_text(program)
        return export_shaders._run_file(tmp_path / "game.py")

    monkeypatch.setattr(iso, "run", lambda *a, **options: runner.run(*a, **options))
    for owner, name in (runner, "run"), (sys, "argv"):
        monkeypatch.setattr(owner, name, getattr(owner, name))
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(warm_up, "warm_up_shaders", lambda *_: None)  # which is slow
    return run


def test_a_build_records_a_start_for_a_gpu_and_for_software(run_file):
    recordings = run_file(GAME)
    samples = {key: {x.samples for x in each.first_frame} for key, each in recordings.items()}
    assert samples == {True: {0}, False: {0, 4}}
    for first_frame, soon_after in recordings.values():
        assert "sheet" in first_frame[-1].sources[1]  # the HUD
        assert any("#define PICK" in each.sources[0] for each in soon_after)
    with pytest.raises(SystemExit, match=r"without calling iso\.run"):
        run_file("")


DRAW = """
import pathlib, pickle, sys
import isolume as iso
from isolume.render.gpu import pipelines

world = iso.World(8, 8)
world.units.spawn(iso.UnitKind(), (4, 4))
with pipelines.recording() as seen, iso.Renderer((64, 64), quality="low") as renderer:
    renderer.draw(world, iso.Camera((4, 4)))
    renderer.canvas.text("Hail", (9, 9))
    renderer.read()
pathlib.Path(sys.argv[1]).write_bytes(pickle.dumps({True: ([*seen], []), False: ([*seen], [])}))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Mesa's cache")
def test_workers_compile_the_very_code_that_the_recorded_draws_need(tmp_path, monkeypatch):
    def cached(name):
        return {path.name for path in (tmp_path / name).rglob("??/*")}

    monkeypatch.setenv("MESA_DISK_CACHE_MULTI_FILE", "1")
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", str(tmp_path / "drawn"))
    subprocess.run([sys.executable, "-c", DRAW, tmp_path / "recording"], check=True)
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", str(tmp_path / "replayed"))
    monkeypatch.setattr(pipelines, "workers", [])
    monkeypatch.setattr(pipelines, "SPARE_CORES", 2)
    pipelines.compile_in_workers(tmp_path / "recording")
    eventually(lambda: not any(each.is_running for each in pipelines.workers))
    assert cached("replayed") >= cached("drawn") != set()


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a built game, and returns Mesa's folder and whether workers were started."""

    def start(**environment):
        started.clear()
        with mock.patch.dict(os.environ, environment, clear=True):
            first_start.prepare_shaders()
            return os.environ.get("MESA_SHADER_CACHE_DIR"), bool(started)

    started = []
    (shipped := tmp_path / "build/isolume-1").mkdir(parents=True)
    with ZipFile(shipped / first_start.archive_name(), "w") as archive:
        archive.writestr("mesa_shader_cache/ab/cd", "code")
    monkeypatch.setattr(first_start, "SHIPPED", shipped.parent)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(pipelines, "compile_in_workers", started.append)
    return start


def test_a_first_start_fills_a_folder_of_its_own_once(start, tmp_path):
    folder = tmp_path / "cache/shaders/isolume-1"
    assert start() == (str(folder), True)
    assert (folder / "mesa_shader_cache/ab/cd").read_text() == "code"
    assert start() == start(MESA_SHADER_CACHE_DIR=str(folder)) == (str(folder), False)
    assert [*folder.parent.iterdir()] == [folder]
    (own := tmp_path / "own/mesa_shader_cache").mkdir(parents=True)
    assert start(MESA_SHADER_CACHE_DIR=str(own.parent)) == (str(own.parent / folder.name), True)
    assert not [*own.iterdir()]


@pytest.mark.parametrize("case", ["another processor", "a launcher", "damage", "no cache"])
def test_mesa_keeps_its_usual_cache_where_the_build_s_is_of_no_use(
    start, tmp_path, monkeypatch, case
):
    if case == "damage":
        next(tmp_path.rglob("*.zip")).write_text("PK")
    elif case == "no cache":
        (tmp_path / "cache").touch()
    elif case == "another processor":
        monkeypatch.setattr(first_start, "archive_name", lambda: "mesa-0.zip")
    settings = {"MESA_DISK_CACHE_SINGLE_FILE": "1"} if case == "a launcher" else {}
    assert start(**settings) == (None, case in ("another processor", "a launcher"))
    assert start(**settings) == (None, False)
    assert not [*tmp_path.glob("cache/shaders/*/*")]


def test_a_pipeline_compiles_on_a_driver_that_drops_more_of_its_inputs():
    with iso.Renderer((8, 8)) as renderer:
        with pipelines.recording() as seen:
            renderer.canvas.text("a", (0, 0))
            renderer.read()
        bare = "#version 330 core\nvoid main() {}"
        (pipeline,) = seen
        pipeline._replace(sources=(bare, bare)).compile(renderer.ctx)
        assert pipeline.textures and pipeline.inputs and renderer.ctx.error == "GL_NO_ERROR"


NAMED = """
from isolume.freezing.export_shaders import _name_process, offscreen_context
_name_process("skirmish")
print(offscreen_context().info["GL_VENDOR"])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Mesa")
def test_a_build_compiles_with_the_settings_that_mesa_has_for_its_program(tmp_path):
    (tmp_path / ".drirc").write_text(
        '<driconf><device><application name="" executable="skirmish">'
        '<option name="force_gl_vendor" value="Named"/></application></device></driconf>'
    )
    environment = os.environ | {"HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", NAMED], env=environment) == b"Named\n"
