"""Frames of glTF models: far ones beside the built-in sprites, and near ones beside Panda3D."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

import isolume as iso
from benchmarks.figure import write_figure
from benchmarks.frames import PICTURES, ground_world
from benchmarks.movement import SPEED, TICK
from benchmarks.scenes import SIZE, TO_PLANE, Scene
from benchmarks.timing import alone, header, milliseconds, no_drawing, row
from isolume.render.renderer import LOADING_SECONDS
from isolume.render.warm_up import Traits, warm_up_shaders

FAR = (
    Scene("close", 256, 10_000, 1),
    Scene("army", 256, 10_000, 1 / 2),
    Scene("horde", 256, 100_000, 1 / 8),
)
NEAR = Scene("near", 64, 1_000, 1)
HEIGHT = 1.3
"""In tiles, as that of the built-in soldier."""
MODEL = os.environ.get("BENCHMARK_MODEL")
"""A glTF file with a walk, to time in place of the figure."""
VERTEX_SHADER = """#version 330
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TransformTable[64];
uniform mat3 p3d_NormalMatrix;
in vec4 p3d_Vertex, transform_weight;
in vec3 p3d_Normal;
in vec2 p3d_MultiTexCoord0;
in uvec4 transform_index;
out vec3 normal;
out vec2 uv;
void main() {
    mat4 skin = mat4(0.0);
    for (int n = 0; n < 4; n++)
        skin += p3d_TransformTable[transform_index[n]] * transform_weight[n];
    gl_Position = p3d_ModelViewProjectionMatrix * skin * p3d_Vertex;
    normal = p3d_NormalMatrix * mat3(skin) * p3d_Normal;
    uv = p3d_MultiTexCoord0;
}"""
FRAGMENT_SHADER = """#version 330
uniform sampler2D p3d_Texture0;
in vec3 normal;
in vec2 uv;
out vec4 color;
void main() { color = texture(p3d_Texture0, uv) * (0.7 + 0.3 * normalize(normal).y); }"""


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(MODEL) if MODEL else write_figure(Path(folder, "figure.gltf"))
        header(
            "Walking units", "Zoom", "GPU", "Models, ms", "Built-in sprites, ms", "Times as long"
        )
        for scene in FAR:
            for gpu, frames in ("llvmpipe", 4 if scene.zoom == 1 else 12), ("takes no time", 120):
                with no_drawing(gpu != "llvmpipe"):
                    models, sprites = alone(time_far, scene, path, frames)
                row(scene.units, f"{scene.zoom:g}", gpu, models, sprites, models / sprites)
        print()
        header("Live models", "GPU", "Isolume, ms", "Panda3D, ms", "Times faster")
        for gpu, scene, frames in (
            ("takes no time", NEAR, 30),
            ("llvmpipe", replace(NEAR, units=100), 3),
        ):
            with no_drawing(gpu != "llvmpipe"):
                ours, panda = (alone(each, scene, path, frames) for each in (time_live, time_panda))
            row(scene.units, gpu, ours, panda, panda / ours)
        print()
        header("Baking begins", "The frame before, ms", "The longest frame, ms", "The median, ms")
        for gpu in "takes no time", "llvmpipe":
            with no_drawing(gpu != "llvmpipe"):
                row(gpu, *alone(time_baking, path))


def mean_milliseconds(frame: Callable[[], object], frames: int) -> float:
    times = []
    for _ in range(3 + frames):
        start = time.perf_counter()
        frame()
        times.append(time.perf_counter() - start)
    return statistics.mean(times[3:]) * 1000


def load(path: Path) -> iso.Model:
    return iso.Model.load(path, scale=HEIGHT / iso.Model.load(path).height)


def player(
    scene: Scene, art: str | iso.Model, renderer: iso.Renderer, camera: iso.Camera | None = None
) -> Callable[[], None]:
    """Return what plays a frame of a scene: a tick and a draw, until the GPU has finished."""
    world, camera = ground_world(scene), camera or iso.Camera(scene.center(0), scene.zoom)
    ids = world.units.spawn(iso.UnitKind(sprite=art, speed=SPEED, radius=0), scene.points[:, 0])
    world.units.follow(ids, scene.points[:, 1:], loop=True)

    def frame() -> None:
        world.advance(TICK)
        renderer.draw(world, camera)
        renderer.ctx.finish()

    return frame


def time_far(scene: Scene, path: Path, frames: int) -> list[float]:
    """Those of models and of soldiers, by turns."""
    renderers = [iso.Renderer(SIZE) for _ in range(2)]
    players = [
        player(scene, *each) for each in zip((load(path), "soldier"), renderers, strict=True)
    ]
    rounds = [[mean_milliseconds(each, frames) for each in players] for _ in range(3)]
    _keep(renderers[0].image, scene, "models")
    return np.min(rounds, axis=0).tolist()


def time_live(scene: Scene, path: Path, frames: int) -> float:
    """Each unit walks its own route, at its own moment of the clip."""
    renderer = iso.Renderer(SIZE, quality=iso.Quality(shadows=False, model_triangles=10**9))
    took = mean_milliseconds(player(scene, load(path), renderer), frames)
    _keep(renderer.image, scene, "isolume")
    return took


def time_baking(path: Path) -> tuple[float, ...]:
    """Six live models are zoomed out from, and baked a little in each frame as in a window."""
    scene, renderer, times = replace(NEAR, units=6), iso.Renderer(SIZE), []
    frame = player(scene, load(path), renderer, camera := iso.Camera(scene.center(0)))
    frame()
    assert renderer._last
    with mock.patch.object(renderer, "pick"):  # which reads garbage where nothing is drawn
        warm_up_shaders(renderer, [Traits.of(renderer._last[0], renderer.quality)])
    renderer._loading_seconds = LOADING_SECONDS
    for number in range(40):
        camera.zoom = 1 if number < 10 else 0.4
        times.append(milliseconds(frame, 1, 0))
    return times[9], max(times[10:]), statistics.median(times[10:])


def time_panda(scene: Scene, path: Path, frames: int) -> float:
    """Actors with hardware skinning. They walk on the spot, and there is no ground."""
    from direct.actor.Actor import Actor
    from direct.showbase.ShowBase import ShowBase
    from panda3d import core

    settings = "load-display p3headlessgl", "window-type offscreen", "audio-library-name null"
    settings += (
        f"win-size {SIZE[0]} {SIZE[1]}",
        "hardware-animated-vertices 1",
        "notify-level fatal",
    )
    core.loadPrcFileData("", "\n".join(settings))
    base, model, lens = ShowBase(), load(path), core.OrthographicLens()
    lens.setFilmSize(*np.divide(SIZE, np.hypot(*TO_PLANE[:, 0]) * scene.zoom))
    base.cam.node().setLens(lens)
    base.cam.setPos(scene.side / 2 + 60, scene.side / 2 + 60, 49)
    base.cam.lookAt(scene.side / 2, scene.side / 2, 0)
    shader = core.Shader.make(core.Shader.SL_GLSL, VERTEX_SHADER, FRAGMENT_SHADER)
    skinning = core.ShaderAttrib.make(shader).setFlag(core.ShaderAttrib.F_hardware_skinning, True)
    base.render.setAttrib(skinning)
    first = Actor(core.Filename.fromOsSpecific(str(path)))
    walk = next(name for name in sorted(first.getAnimNames()) if "walk" in name.lower())
    first.postFlatten()
    actors = [Actor(other=first) for _ in range(scene.units)]
    for number, (actor, place) in enumerate(zip(actors, scene.points[:, 0], strict=True)):
        actor.reparentTo(base.render)
        actor.setPosHprScale((*place, 0), (number * 37, 0, 0), (model.scale,) * 3)
        actor.pose(walk, number % actor.getNumFrames(walk))
        actor.loop(walk, restart=False)
    clock = core.ClockObject.getGlobalClock()
    clock.setMode(core.ClockObject.MNonRealTime)
    clock.setDt(TICK)
    pixel = base.win.makeDisplayRegion(0, 1 / SIZE[0], 0, 1 / SIZE[1])
    pixel.setActive(False)

    def frame() -> None:
        base.graphicsEngine.renderFrame()
        pixel.getScreenshot()  # to wait until the GPU has finished

    def picture() -> Image.Image:
        pixels = bytes(base.win.getScreenshot().getRamImageAs("RGB"))
        return Image.frombytes("RGB", SIZE, pixels, "raw", "RGB", 0, -1)

    took = mean_milliseconds(frame, frames)
    _keep(picture, scene, "panda3d")
    return took


def _keep(picture: Callable[[], Image.Image], scene: Scene, engine: str) -> None:
    if PICTURES and "GALLIUM_NOOP" not in os.environ:
        picture().convert("RGB").save(Path(PICTURES) / f"{scene.name}-{engine}.png")
