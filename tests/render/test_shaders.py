import re
import shutil
from importlib.resources import files

import pytest

import isolume as iso
from helpers import SIZE, WHITE, at, plain_world
from isolume.render.gpu.glsl import Source

DAYLIGHT = (
    "uniform vec4 sun;\nconst vec3 NOON = vec3(1.0), NIGHT = NOON;\n"
    "vec3 skylight() {{ return {}; }}\nvec3 sunlight() {{ return vec3(0.0); }}\n"
)


@pytest.fixture
def studio(tmp_path):
    (tmp_path / "lib").mkdir()
    world = plain_world(color=WHITE)
    with iso.Renderer(SIZE, shaders=tmp_path) as renderer:

        def look():
            renderer.reload_shaders()
            renderer.draw(world, iso.Camera((16, 16)))
            return at(renderer.read(), (160, 120))

        assert look() == WHITE
        yield tmp_path, look, renderer


def test_an_override_of_an_include_shows_when_it_appears_changes_and_goes(studio):
    folder, look, _ = studio
    (own := folder / "lib/daylight.glsl").write_text(DAYLIGHT.format("vec3(1, 0, 0)"))
    assert look() == (255, 0, 0)
    own.write_text(DAYLIGHT.format("vec3(0, 0, 1.)").replace("\n", "\r\n"), "utf-8-sig")
    assert look() == (0, 0, 255)
    own.unlink()
    assert look() == WHITE


@pytest.mark.parametrize("fault", ["nonsense", "vec3(1, 0, 0) +* 2"])
def test_a_broken_shader_keeps_the_last_good_one_and_names_its_line(studio, capsys, fault):
    folder, look, _ = studio
    (own := folder / "lib/daylight.glsl").write_text(DAYLIGHT.format("vec3(1, 0, 0)"))
    look()
    own.write_text(DAYLIGHT.format(fault))
    assert look() == look() == (255, 0, 0)
    assert re.fullmatch(rf"isolume: {re.escape(str(own))}:3: .*\n", capsys.readouterr().err)
    own.write_text(DAYLIGHT.format("vec3(0, 1., 0.)"))
    assert look() == (0, 255, 0)


def test_an_edit_that_breaks_only_picking_does_not_end_the_game(studio, capsys):
    folder, look, renderer = studio
    shutil.copy(files("isolume.shaders") / "terrain.glsl", own := folder / "terrain.glsl")
    own.write_text("#ifdef PICK\nnonsense\n#endif\n" + own.read_text())
    look()
    assert renderer.pick((160, 130)).tile == (16, 16)
    assert re.search(r"glsl:\d+: ", capsys.readouterr().err)


def test_a_missing_include_names_who_wanted_it(studio, capsys):
    folder, look, _ = studio
    (folder / "terrain.glsl").write_text('#include "terrain.glsl"\n#include "gone.glsl"\n')
    assert look() == WHITE
    assert "terrain.glsl:2: cannot read the shader" in capsys.readouterr().err


@pytest.mark.parametrize(
    "log", ["0:4(7): error: bad", "0(4) : error C0000: bad", "ERROR: 0:4: 'x' : bad"]
)
def test_every_drivers_log_is_traced_to_the_true_line(tmp_path, log):
    (tmp_path / "a.glsl").write_text('one\n#include "b.glsl"\nthree')
    (tmp_path / "b.glsl").write_text("only")
    source = Source([tmp_path])
    source.include("a.glsl")
    assert source.text("X").split("\n")[3] == "only"
    assert source.explain(f"Compiler failed\n\n{log}", 1).startswith(f"{tmp_path / 'b.glsl'}:1: ")


def test_a_uniform_that_does_not_fit_ends_the_game_unless_an_edit_made_it_so(studio):
    folder, look, renderer = studio
    source = '#include "lib/post.glsl"\nuniform {};\nvec4 effect(vec2 uv) {{ return vec4({}, 1); }}'
    (folder / "own.glsl").write_text(source.format("vec2 pairs[2]", "pairs[1], pairs[0].x"))
    renderer.post["own.glsl"] = {"pairs": 1}
    with pytest.raises(iso.Error, match="pairs takes 4 numbers, got 1"):
        look()
    renderer.post["own.glsl"] = {"pairs": [(1, 1), (0, 1)]}
    assert look() == (0, 255, 255)
    (folder / "own.glsl").write_text(source.format("float pairs[4]", "pairs[0], 0, 0"))
    assert look() == (255, 0, 0)
    (folder / "own.glsl").write_text(source.format("mat3 pairs", "pairs[0]"))
    look()
    assert renderer.shader_errors == ["own.glsl: the uniform pairs takes 9 numbers, got 4"]
