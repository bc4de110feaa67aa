"""What OpenGL 3.3 and GLSL 3.30 forbid or leave undefined, and Mesa lets pass."""

import gc
import math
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
from isolume.render.warm_up import EVERYTHING, warm_up_shaders

FOLDER = Path(str(files("isolume.shaders")))
PASSES = sorted(path.name for path in FOLDER.glob("*.glsl"))
SCRATCH_UNIT = 15
"""moderngl writes textures through the last unit, and a driver need have only 16."""


def source_of(name):
    source = Source([FOLDER])
    source.include(name)
    return source


def link_strictly(source, defines, folder):
    """Links with the reference compiler, and returns the inputs that no vertex stage writes."""
    (folder / "pass.vert").write_text(source.text("VERTEX", *defines))
    (folder / "pass.frag").write_text(source.text("FRAGMENT", *defines))
    command = "glslangValidator", "-l", "-i", "pass.vert", "pass.frag"
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    log = [line for line in result.stdout.splitlines() if line.startswith(("ERROR", "WARNING"))]
    assert (result.returncode, log) == (0, []), defines
    # The linked trees have only the functions that are called, and then the declarations.
    vertex, fragment = (
        tree.partition("Linker Objects")[0]
        for tree in re.split(r"Shader version: .*", result.stdout)[-2:]
    )
    read = re.findall(r"'(\w+)' \([^)]*(?:smooth|flat) in ", fragment)
    assert "Function Definition: main" in vertex
    return set(read) - set(re.findall(r"'(\w+)' \([^)]*(?:smooth|flat) out ", vertex))


needs_glslang = pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang")


@needs_glslang
@pytest.mark.parametrize("name", PASSES)
def test_the_reference_compiler_links_it_with_no_option_each_and_all(name, tmp_path):
    source = source_of(name)
    for defines in source.sample_variants():
        assert not link_strictly(source, defines, tmp_path), defines


@needs_glslang
def test_the_reference_compiler_links_every_variant_that_is_drawn(tmp_path, monkeypatch):
    monkeypatch.setattr(moderngl.VertexArray, "render", lambda *_, **__: None)  # which is slow
    with iso.Renderer(SIZE, quality="high") as renderer:
        warm_up_shaders(renderer, EVERYTHING)
        variants = [each for each in renderer._shaders._programs if len(each) > 2]
    assert len(variants) > 20
    for name, *defines in variants:
        assert not link_strictly(source_of(name), defines, tmp_path), (name, defines)


@needs_glslang
def test_an_input_that_is_read_and_never_written_is_found(tmp_path):
    (tmp_path / "bad.glsl").write_text(
        '#include "lib/view.glsl"\n'
        "VARYING vec4 good; flat VARYING vec4 bad; VARYING vec4 unused;\n#ifdef VERTEX\n"
        "void main() { gl_Position = good = vec4(1); }\n#else\n"
        "out vec4 color; void main() { color = good + bad; }\n#endif"
    )
    (source := Source([tmp_path, FOLDER])).include("bad.glsl")
    assert link_strictly(source, (), tmp_path) == {"bad"}


def test_a_gl_error_is_noticed(renderer, gl_errors):
    renderer._activate()
    renderer.ctx.enable_direct(0x1234)
    assert (renderer.ctx.error, len(gl_errors())) == ("GL_INVALID_ENUM", 1)


def test_a_dropped_renderer_is_freed_only_just_before_a_switch_of_context(renderer):
    dropped, calls = iso.Renderer((8, 8)), []
    release = dropped.ctx.release
    dropped.ctx.release = lambda: (calls.append("release"), release())
    ctx, switch = renderer.ctx, renderer._make_current
    switch()
    windowed = iso.Renderer((8, 8), context=(ctx, lambda: (calls.append("switch"), switch())))
    world = iso.World(4, 4)
    for expected in ["switch"], ["release", "switch"]:
        calls.clear()
        dropped = None if "release" in expected else dropped
        gc.collect()
        assert not calls
        windowed.draw(world, iso.Camera())
        windowed.canvas.text("a", (1, 1))
        windowed.pick((4, 4)), windowed.read()
        assert calls == expected


@pytest.mark.parametrize("name", PASSES)
def test_no_built_in_function_is_called_where_it_is_undefined(name):
    text = source_of(name).text()
    for low, high in re.findall(r"(?:smoothstep|fade_in|fade_out)\((-?[\d.]+), (-?[\d.]+),", text):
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


def test_nothing_is_read_from_a_new_texture_before_it_is_written(monkeypatch):
    """Mesa clears new memory, and a GPU's driver need not."""

    def pictures():
        world = busy_world()
        with iso.Renderer(SIZE, quality="high") as renderer:
            for zoom, world.hour in (1, 9), (1.3, 0), (0.05, 0):
                renderer.draw(world, iso.Camera(world.units.position[world.hero], zoom))
                renderer.canvas.image("hero", (0, 0, 33, 33))
                yield renderer.read()

    def with_junk(make):
        def made(ctx, size, channels, data=None, dtype="f1"):
            length = math.prod(size) * channels * int(dtype[-1])
            return make(
                ctx, size, channels, b"\xff" * length if data is None else data, dtype=dtype
            )

        return made

    clean = list(pictures())
    for name in "texture", "texture_array":
        monkeypatch.setattr(moderngl.Context, name, with_junk(getattr(moderngl.Context, name)))
    assert all((one == other).all() for one, other in zip(clean, pictures(), strict=True))


def test_every_framebuffer_has_a_colour_buffer_to_read():
    """moderngl never sets the read buffer to none, as OpenGL 3.3 and macOS would require."""
    world = busy_world()
    with iso.Renderer(SIZE, quality="high") as renderer:
        renderer.draw(world, iso.Camera(world.units.position[world.hero]))
        targets = [each for each in gc.get_objects() if type(each) is moderngl.Framebuffer]
        own = [each for each in targets if each.ctx is renderer.ctx and each.glo]
        assert len(own) > 9 and all(each.color_attachments for each in own)
