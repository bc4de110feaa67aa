"""What OpenGL 3.3 and GLSL 3.30 forbid or leave undefined, and Mesa lets pass."""

import re
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

import moderngl
import pytest

import isolume as iso
from busy import busy_world
from helpers import SIZE
from isolume.render.gpu.device import Instances
from isolume.render.gpu.glsl import Source
from isolume.render.gpu.shaders import SAMPLER_TYPES

FOLDER = Path(str(files("isolume.shaders")))
PASSES = sorted(path.name for path in FOLDER.glob("*.glsl"))
SCRATCH_UNIT = 15
"""moderngl writes textures through the last unit, and a driver need have only 16."""


def source_of(name):
    source = Source([FOLDER])
    source.include(name)
    return source


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang-tools")
@pytest.mark.parametrize("name", PASSES)
def test_the_reference_compiler_links_it_with_no_option_each_and_all(name, tmp_path):
    source = source_of(name)
    found = set(re.findall(r"(?:#ifn?def|defined) ([A-Z_]+)", source.text()))
    options = sorted(found - {"VERTEX", "FRAGMENT"})
    for defines in [], *([option] for option in options), options:
        (tmp_path / "pass.vert").write_text(source.text("VERTEX", *defines))
        (tmp_path / "pass.frag").write_text(source.text("FRAGMENT", *defines))
        command = "glslangValidator", "-l", "pass.vert", "pass.frag"
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, (defines, result.stdout)
        assert "WARNING" not in result.stdout


@pytest.mark.parametrize("name", PASSES)
def test_no_built_in_function_is_called_where_it_is_undefined(name):
    text = source_of(name).text()
    for low, high in re.findall(r"(?:smoothstep|fade_out)\((-?[\d.]+), (-?[\d.]+),", text):
        assert float(low) < float(high)
    # Of a negative number, of a half, and of a vertex with no w.
    assert not re.search(r"\bpow\(|\bround\(|gl_Position = .*vec4\(0\.0\)", text)


def test_every_sampler_has_a_texture_of_its_type_that_is_not_being_drawn_to(monkeypatch):
    bound, checked, draw = {}, set(), Instances.draw

    def noting(use):
        def noted(texture, location=0):
            bound[location] = texture
            use(texture, location)

        return noted

    def checking(instances, program, **options):
        for name in program.gl if instances.count else ():
            if getattr(member := program.gl[name], "gl_type", None) in SAMPLER_TYPES:
                texture = bound[member.value]
                assert member.value < SCRATCH_UNIT
                assert isinstance(texture, moderngl.TextureArray) == (
                    member.gl_type == SAMPLER_TYPES[1]
                )
                assert texture not in program.gl.ctx.fbo.color_attachments, name
                checked.add(name)
        draw(instances, program, **options)

    for kind in moderngl.Texture, moderngl.TextureArray:
        monkeypatch.setattr(kind, "use", noting(kind.use))
    monkeypatch.setattr(Instances, "draw", checking)
    world = busy_world()
    with iso.Renderer(SIZE, quality="high") as renderer:
        for zoom, world.hour in (1, 12), (1, 0), (0.05, 0):
            world.advance(0.2)
            renderer.draw(world, iso.Camera(world.units.position[world.hero], zoom))
            renderer.pick((160, 120))
    assert {"atlas", "light_map", "base_light", "lamp_map", "fog_levels", "picture"} <= checked
