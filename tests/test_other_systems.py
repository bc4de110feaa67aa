"""`isolume doctor`, and what differs on Windows and macOS, as far as Linux can show it."""

import runpy
import subprocess
import sys

import pytest

import isolume as iso
from isolume.app import desktop
from isolume.audio import device
from isolume.cli import doctor
from isolume.cli.progress import progress_line
from isolume.core.errors import report
from isolume.render.gpu.glsl import Source
from isolume.ui import controls
from waiting import in_background


def test_the_doctor_finds_this_machine_well(tmp_path):
    lines = []
    assert doctor.examine(lines.append, tmp_path / "picture.png"), lines
    titles = "System Python Packages Cache Driver Limits Shaders Picture".split()
    assert [line.partition(":")[0] for line in lines] == titles
    assert (tmp_path / "picture.png").exists()


def test_the_doctor_names_a_shader_that_fails_and_a_colour_that_is_wrong(monkeypatch):
    read, lines = iso.Renderer.read, []
    monkeypatch.setattr(iso.Renderer, "read", lambda self: read(self)[..., [2, 1, 0, 3]])
    monkeypatch.setattr(Source, "sample_variants", lambda self: [("main ;",)])
    assert not doctor.examine(lines.append)
    text = "\n".join(lines)
    assert "Shaders: WRONG" in text and "terrain.glsl" in text and "a unit is (2" in text


def test_a_windowed_program_needs_no_stderr(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(device.os, "dup", None)
    with progress_line() as show, device._silenced_stderr():
        assert show("working") is report(iso.Error("a warning")) is None


def test_check_writes_any_name_to_a_narrow_pipe(tmp_path, monkeypatch):
    world = iso.World(4, 4)
    world.add(iso.Trigger((1, 1, 1, 1), name="門", script="gone"))
    iso.save(world, tmp_path / "a.world")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = sys.executable, "-m", "isolume", "check", tmp_path / "a.world"
    done = subprocess.run(command, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (1, b"") and rb"\u9580" in done.stdout


def test_macos_has_command_for_control_and_no_f11(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    mac = runpy.run_path(controls.__file__)
    (chord,) = mac["DEFAULT_BINDINGS"]["fullscreen"]
    assert mac["label_of"](mac["checked_binding"](chord), {}) == "Ctrl+Cmd+F"
    assert mac["DEFAULT_BINDINGS"]["assign"] == ("left_super", "right_super")


def test_on_macos_a_window_is_refused_to_any_thread_but_the_main_one(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")  # where GLFW would end the process
    with pytest.raises(iso.Error, match="only the main thread"):
        in_background(lambda: desktop.DesktopWindow("a", (8, 8), True)).result()
