"""Compiling a game's shaders while it is played, with no stall.

Drivers keep compiled shaders on disk. So on a game's first run, a worker process draws every
variant, and the game's own first use of one only loads it. The worker leaves a list of them.
Before that, another compiles a share of the first frame's shaders.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from isolume.core import kernel_cache
from isolume.core.errors import Error
from isolume.core.workers import Job, Worker, can_start
from isolume.render.gpu import pipelines
from isolume.render.quality import Quality
from isolume.render.renderer import Renderer
from isolume.render.warm_up import Traits, compile_first_frame, traits_of_game, warm_up_shaders
from isolume.sim.world import World


def first_frame_jobs(renderer: Renderer, world: World) -> list[Job]:
    """Return what a worker can do for a world's first frame, if the driver has never drawn one."""
    traits = Traits.of(world, renderer.quality)
    if kernel_cache.find(name := f"{_key(renderer, [traits])}.drawn"):
        return []
    kernel_cache.keep(name, b"")
    if pipelines.workers:  # a built game knows its own, and they are being compiled
        return []
    return [partial(compile_first_frame, renderer._shaders.folders[0], renderer.quality, traits)]


def link_gradually(renderer: Renderer, world: World) -> Iterator[None]:
    """Link the programs that the game of a world may need, one at most in each step."""
    levels, folders = traits_of_game(world, renderer.quality), renderer._shaders.folders
    name = f"{_key(renderer, levels)}.shaders"
    if kernel_cache.read(name) is None and can_start() and kernel_cache.cache_is_writable():
        worker = Worker(is_urgent=False)
        worker.do(partial(_draw_variants, name, folders[0], renderer.quality, levels))
        worker.finish()
        while worker.is_running:
            yield
    for variant in json.loads(kernel_cache.read(name) or "[]"):
        yield
        renderer._activate()
        with suppress(Error):  # a file has been edited since, and a draw that uses it will say so
            renderer._shaders.program(*variant)


def _draw_variants(name: str, folder: Path, quality: Quality, levels: list[Traits]) -> None:
    with Renderer(shaders=folder, quality=quality) as renderer:
        with suppress(Error):  # or every start would try again
            warm_up_shaders(renderer, levels)
        variants = [*renderer._shaders._programs]
    kernel_cache.keep(name, json.dumps(variants).encode())


def _key(renderer: Renderer, levels: list[Traits]) -> str:
    """Return a hash that changes with the driver, its cache, the shaders and their variants."""
    driver = [renderer.ctx.info[f"GL_{part}"] for part in ("RENDERER", "VERSION")]
    driver.append(os.environ.get("MESA_SHADER_CACHE_DIR"))
    files = (path for each in renderer._shaders.folders for path in sorted(each.rglob("*.glsl")))
    traits = [(replace(each, models=()), [x._digest for x in each.models]) for each in levels]
    key = driver, renderer.quality, traits, [path.read_bytes() for path in files if path.is_file()]
    return kernel_cache.digest(key)
