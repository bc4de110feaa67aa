"""`isolume doctor`: what a bug report needs to say of a machine, and whether it draws right."""

import importlib.metadata
import os
import platform
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np

import isolume as iso
from isolume.core import kernel_cache
from isolume.render.gpu.glsl import Source
from isolume.render.gpu.shaders import Program

PACKAGES = "isolume numba llvmlite numpy moderngl glcontext glfw pillow".split()
LIMITS = "TEXTURE_SIZE ARRAY_TEXTURE_LAYERS TEXTURE_IMAGE_UNITS VERTEX_ATTRIBS SAMPLES".split()
RED, GREEN, BLUE, YELLOW = (200, 40, 40), (40, 200, 40), (40, 40, 200), (255, 255, 0)
TOLERANCE = 12


def examine(say: Callable[[str], None], picture: Path | None = None) -> bool:
    """Give `say` each line of the report, and return whether all is well."""
    versions = (f"{name} {importlib.metadata.version(name)}" for name in PACKAGES)
    kernels = sum(map(len, kernel_cache.list_kernels().values()))
    access = "" if kernel_cache.cache_is_writable() else ", which cannot be written"
    say(f"System: {platform.platform()}, {os.cpu_count()} cores")
    say(f"Python: {platform.python_version()}")
    say(f"Packages: {', '.join(versions)}")
    say(f"Cache: {kernels} kernels in {kernel_cache.cache_folder()}{access}")
    try:
        renderer = iso.Renderer((320, 240), quality="high")
    except iso.Error as error:
        say(f"Driver: {error}")
        return False
    with renderer:
        info = renderer.ctx.info
        say(f"Driver: {info['GL_RENDERER']}, by {info['GL_VENDOR']}, OpenGL {info['GL_VERSION']}")
        limits = (f"{name.lower()} {info['GL_MAX_' + name]}" for name in LIMITS)
        say(f"Limits: {', '.join(limits)}")
        is_well = _report(say, "Shaders", "all compile", _shader_faults(renderer))
        is_well &= _report(say, "Picture", "right", _picture_faults(renderer))
        if picture:
            renderer.save(picture)
    return is_well


def _report(say: Callable[[str], None], title: str, good: str, faults: Iterator[str]) -> bool:
    found: list[str] = []
    try:
        found.extend(faults)
    except iso.Error as error:
        found.append(str(error))
    say(f"{title}: {'WRONG' if found else good}")
    for fault in dict.fromkeys(found):
        say(f"  {fault}")
    return not found


def _shader_faults(renderer: iso.Renderer) -> Iterator[str]:
    folder = Path(str(files("isolume.shaders")))
    for path in sorted(folder.glob("*.glsl")):
        (source := Source([folder])).include(path.name)
        for defines in source.sample_variants():
            try:
                Program(renderer.ctx, source, defines).gl.release()
            except iso.Error as error:
                yield f"{error} (with {', '.join(defines) or 'no options'})"


def _picture_faults(renderer: iso.Renderer) -> Iterator[str]:
    """Draw plain colours, whose places are known, and yield what is not as it should be."""

    def solid(color: tuple[int, ...], height: int = 8) -> np.ndarray:
        return np.full((height, 16, 4), (*color, 255), np.uint8)

    world, camera = iso.World(12, 12), iso.Camera((5.5, 5.5), 0.8)
    world.map.ground[:] = world.art.texture(solid(GREEN, 16))
    world.map.wall_texture[:], world.map.wall[6:8, 3:6] = world.art.texture(solid(RED, 16)), 2
    kind = iso.UnitKind(sprite=iso.Sprite.load(solid(BLUE, 24)))
    unit = int(world.units.spawn(kind, (8.5, 6.5)))
    world.map.scenery.add(kind.sprite, (3.5, 5.5))
    world.add(iso.Lamp((8, 9), radius=2))

    def pixel(x: float, y: float, z: float = 0) -> tuple[int, int]:
        right, down = camera.to_screen((x, y), z).astype(int).tolist()
        return right, down

    def colors(*pixels: tuple[int, int]) -> np.ndarray:
        return np.asarray(renderer.read()[*np.transpose(pixels)[::-1], :3], int)

    world.hour = 0
    renderer.draw(world, camera)
    lit, dark = colors(pixel(8, 9), pixel(7, 3)).sum(axis=1)
    if not (lit > 1.3 * dark and dark < 0.7 * sum(GREEN)):
        yield f"at night the ground has a brightness of {dark}, and under a lamp of {lit}"
    world.hour = 12
    renderer.draw(world, camera)
    renderer.canvas.rect((8, 8, 16, 16), (1, 1, 0))
    expected = {
        "the ground": (pixel(9, 9), GREEN),
        "the top of a wall": (pixel(4.5, 7, 2), RED),
        "a unit": (pixel(8.5, 6.5, 0.3), BLUE),
        "the HUD": ((16, 16), YELLOW),
    }
    for name, (place, color) in expected.items():
        if abs((found := colors(place)[0]) - color).max() > TOLERANCE:
            yield f"{name} is {tuple(found.tolist())}, and not {color}"
    if colors(pixel(3.5, 5.5, 0.3))[0].argmax() != 0:
        yield "a wall does not hide what is behind it"
    if not (hit := renderer.pick(expected["a unit"][0])) or (hit.kind, hit.id) != ("unit", unit):
        yield f"picking a unit gave {hit}"
    if (error := renderer.ctx.error) != "GL_NO_ERROR":
        yield f"OpenGL reports {error}"
