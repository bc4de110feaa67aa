"""The demo at 1280×720: what a frame costs, and how evenly frames come."""

import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import moderngl
import numpy as np

import isolume as iso
from benchmarks.timing import alone, header, milliseconds, row
from isolume.app import runner
from isolume.demo import valley
from isolume.demo.adventure import game_for
from isolume.render.precompiling import link_gradually
from isolume.render.warm_up import traits_of_game, warm_up_shaders
from isolume.sim.compiling import load_gradually, warm_up

SIZE, WALK_SECONDS = (1280, 720), 5
PLAIN = """#version 330
#ifdef VERTEX
out vec2 uv;
void main() { uv = vec2(gl_VertexID >> 1, gl_VertexID & 1); gl_Position = vec4(uv * 2 - 1, 0, 1); }
#else
in vec2 uv; uniform sampler2D picture; out vec4 color;
void main() { color = texture(picture, uv); }
#endif
"""


def plain_pass(renderer: iso.Renderer) -> float:
    """One texture drawn over the whole picture."""
    ctx, vertex = renderer.ctx, PLAIN.replace("\n", "\n#define VERTEX\n", 1)
    quad = ctx.vertex_array(ctx.program(vertex_shader=vertex, fragment_shader=PLAIN), [])
    (texture := ctx.texture(SIZE, 4)).use(0)
    renderer.framebuffer.use()
    ctx.enable_only(moderngl.NOTHING)
    took = milliseconds(lambda: (quad.render(moderngl.TRIANGLE_STRIP, 4), ctx.finish()))
    texture.release()
    return took


def play(quality: str | None, seconds: int) -> tuple[float, ...]:
    """Walks from the village to the keep and back, with orders, the gate and a quick save."""
    test = iso.Playtest(game_for(valley.build()), SIZE, fps=20)
    renderer, world, times = test.renderer, test.game.world, []
    renderer.quality = quality
    warm_up_shaders(renderer, traits_of_game(world, renderer.quality))
    warm_up()
    plain, world.hour = plain_pass(renderer), 19
    test.run(0.1)
    for frame in range(seconds * 20):
        start = time.perf_counter()
        if frame % 200 == 0:
            world.units.move_to(world.hero, (60.5, 38.5) if frame % 400 == 0 else valley.START)
        if frame % 200 == 150:
            world.flags.toggle(valley.GATE, 0)
        (test.hold if frame == 500 else test.release)("f5")
        world.units.heal(world.hero, 100)
        test.run(0.05)
        renderer.framebuffer.use()
        renderer.ctx.finish()
        times.append((time.perf_counter() - start) * 1000)
    median, slow = np.percentile(times, [50, 99])
    return median, median / plain, slow, slow / median


def in_a_window(zoom: float) -> tuple[float, ...]:
    """The hero walks to the keep, in a real window with no vsync, once the start is over."""
    game, times, loading = game_for(valley.build()), [], {"link_gradually", "load_gradually"}
    update = game.update

    def noting_the_end(name: str, steps: Callable[..., Iterator[None]]) -> Any:
        def noted(*arguments: object) -> Iterator[None]:
            yield from steps(*arguments)
            loading.remove(name)

        return mock.patch.object(runner, name, noted)

    def walk(seconds: float) -> None:
        game.camera.zoom = zoom
        update(seconds)
        if loading:
            return
        if not times:
            game.world.hour = 19
            game.world.units.move_to(game.world.hero, (60.5, 38.5))
        times.append((time.perf_counter(), time.process_time()))
        game.running = len(times) < 10 or times[-1][0] - times[5][0] < WALK_SECONDS

    game.update = walk
    with (
        noting_the_end("link_gradually", link_gradually),
        noting_the_end("load_gradually", load_gradually),
    ):
        iso.run(game, size=SIZE, vsync=False)
    frames, cpu = np.diff(times[5:], axis=0).T * 1000
    return 1000 / frames.mean(), np.median(frames), np.percentile(frames, 99), cpu.mean()


def run() -> None:
    header(
        "Quality", "Median frame, ms", "In plain passes", "99th percentile, ms", "Times the median"
    )
    for quality, seconds in (None, 30), ("low", 10), ("high", 10):
        row(quality or "the default", *alone(play, quality, seconds))
    print()
    header(
        "In a window",
        "Frames a second",
        "Median frame, ms",
        "99th percentile, ms",
        "Mean CPU time, ms",
    )
    for name, zoom in ("walking", 1), ("zoomed out to 0.4", 0.4):
        row(name, *alone(in_a_window, zoom))
