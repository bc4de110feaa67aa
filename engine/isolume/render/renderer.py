"""`Renderer`, the public interface to drawing."""

import math
import os
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

import moderngl
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from isolume.art.sprite import Sprite
from isolume.core import checks
from isolume.core.arrays import Array, Ids
from isolume.core.errors import Error
from isolume.core.pipeline import Pipeline
from isolume.core.writing import replacing
from isolume.maps.projection import Projection
from isolume.render import picking
from isolume.render.camera import Camera
from isolume.render.canvas.canvas import Canvas
from isolume.render.extract import Extract
from isolume.render.frame import GUARD_BAND, Frame
from isolume.render.gpu.context import drop, make_current, offscreen_context, release_dropped
from isolume.render.gpu.device import Device, Stats
from isolume.render.gpu.shaders import Shaders, Uniforms
from isolume.render.marks import Marks
from isolume.render.passes.custom import PassContext, run_pass
from isolume.render.passes.sprite_looks import MAX_EFFECT_COLUMNS
from isolume.render.quality import Quality, choose
from isolume.render.scene import PASSES, RenderSettings
from isolume.render.scenes import SceneCache
from isolume.render.view import WINDOW_STEP
from isolume.sim.world import World

if TYPE_CHECKING:
    from isolume.art.models.model import Model
    from isolume.render.models.baker import Baker

LOADING_SECONDS = 0.003
"""How much of each frame a window spends on new sprites. Offscreen, a draw waits for them all."""
AnyPass = TypeVar("AnyPass", bound=Callable[[PassContext], object])


class Renderer:
    """Draws worlds into a picture of `size` pixels. It needs no display.

    A file in the folder `shaders` takes the place of the built-in shader of the same name.
    """

    def __init__(
        self,
        size: tuple[int, int] = (1280, 720),
        *,
        shaders: str | os.PathLike[str] | None = None,
        quality: str | Quality | None = None,
        context: tuple[moderngl.Context, Callable[[], object]] | None = None,
    ) -> None:
        """`context` is a window's OpenGL context, with the function that makes it current."""
        self.ctx = ctx = context[0] if context else offscreen_context()
        """The moderngl context that it draws with."""
        self._make_current = context[1] if context else ctx.__enter__
        self._finalizer = weakref.finalize(self, (lambda: None) if context else partial(drop, ctx))
        self._has_window = context is not None
        self._loading_seconds = LOADING_SECONDS if context else math.inf
        self._finalizer.atexit = False
        ctx.gc_mode = "context_gc"
        self.stats = Stats()
        """The last frame's `draw_calls`, `instances` and `uploaded_bytes`."""
        self.background = (0.0, 0.0, 0.0, 1.0)
        """What shows where the map does not: (red, green, blue, alpha) from 0 to 1."""
        self.pixel_ratio = 1.0
        """Multiplies the camera's zoom, for a HiDPI screen. A window sets it, until you do."""
        self.quality = quality
        self.marks = Marks()
        """Draws on the ground, under the units, in the next `draw`."""
        self.post: dict[str, Uniforms] = {}
        """Passes over the finished picture: each a file in `shaders`, with its uniforms."""
        self.fade = 0.0
        """How much `fade_color` hides the world, from 0 to 1. The HUD is drawn over it."""
        self.fade_color = (0.0, 0.0, 0.0)
        """(red, green, blue) from 0 to 1."""
        self.effect_columns: tuple[str, ...] = ()
        """The names of up to 3 of the game's own columns, which feed `lib/sprite_effect.glsl`."""
        self._device = Device(ctx, self.stats)
        self._passes = Pipeline("pass", PASSES, "marks")
        self._shaders = Shaders(ctx, shaders)
        self._scenes = SceneCache(self._device, self._shaders)
        self._last: tuple[World, Frame] | None = None
        self._pick_target = ctx.simple_framebuffer((1, 1), dtype="f4")
        self.canvas = Canvas(weakref.proxy(self), self._device, self._shaders)
        """Draws shapes, images and text over the picture."""
        self.resize(size)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "pixel_ratio":
            value = checks.number(name, value, 1 / 16, 16)
        elif name == "fade":
            value = checks.number(name, value, 0, 1)
        elif name == "fade_color":
            value = checks.color(name, value)
        elif name == "effect_columns":
            names = [value] if isinstance(value, str) else np.ravel(np.array(value, object))
            value = tuple(checks.instance("a column's name", each, str) for each in names)
            checks.integer("the number of effect_columns", len(value), 0, MAX_EFFECT_COLUMNS)
        super().__setattr__(name, value)

    @property
    def quality(self) -> Quality:
        """The `iso.Quality` in use. Assign one, "low", "medium", "high", or None for automatic."""
        return self._quality

    @quality.setter
    def quality(self, quality: str | Quality | None) -> None:
        self._quality = choose(quality, self.ctx)

    def _activate(self, starts_frame: bool = False) -> None:
        """Make its context current. In a window that is done once a frame, if nothing intrudes."""
        if not self._finalizer.alive:
            raise Error("this renderer is closed")
        make_current(self._make_current, if_needed=self._has_window and not starts_frame)

    def resize(self, size: tuple[int, int]) -> None:
        """Change the picture's size, which clears it."""
        self._activate()
        largest = min(self.ctx.info["GL_MAX_TEXTURE_SIZE"], *self.ctx.info["GL_MAX_VIEWPORT_DIMS"])
        self.size = checks.size(
            "a picture's width and height", size, largest - 2 * GUARD_BAND - WINDOW_STEP
        )
        """The picture's width and height, in pixels."""
        color = self._device.picture(self.size)
        self._target = self.ctx.framebuffer(color, self.ctx.depth_renderbuffer(self.size))
        self._picture = self.ctx.framebuffer(color)
        self.canvas._discard()
        self.framebuffer.clear()
        self._last = None

    @property
    def framebuffer(self) -> moderngl.Framebuffer:
        """The framebuffer that holds the picture, including the canvas. It has no depth buffer."""
        self._activate()
        self.canvas.flush()
        self._picture.use()  # or a clear would be cut to the scissor that a pass left
        return self._picture

    @property
    def shader_errors(self) -> list[str]:
        """An error message for each shader that failed to reload."""
        return list(dict.fromkeys(self._shaders.errors.values()))

    def _fit(self, world: World, camera: Camera) -> None:
        """Make the camera count pixels as this renderer would draw that world."""
        checks.instance("camera", camera, Camera)
        camera._fit(world.map.projection, self.size, self.pixel_ratio, not world.map.image_layers)
        camera._set_ground(world)

    def draw(self, world: World, camera: Camera, *, flat: bool = False) -> None:
        """Draw a world, replacing the picture. `flat` turns off light, filtering and parallax."""
        checks.instance("world", world, World)
        flat = checks.boolean("flat", flat)
        self._activate(starts_frame=True)
        self.stats.draw_calls = self.stats.instances = self.stats.uploaded_bytes = 0
        self.canvas._discard()
        self._last, extract = None, Extract.of(world, flat)
        scene = self._scenes.for_drawing(world, extract.map)
        self._fit(world, camera)
        own = world.map.background
        background = (*own, 1.0) if own and not flat else tuple(self.background)

        def run_custom(name: str, frame: Frame) -> None:
            run_pass(
                self._passes.own[name].function, PassContext(frame, camera, scene.custom), frame
            )

        settings = RenderSettings(
            self.quality,
            self.pixel_ratio,
            background,
            flat,
            camera.floor,
            self._loading_seconds,
            bool(self._passes.own or self.post),
            self.effect_columns,
            self._passes,
            run_custom,
        )
        frame = scene.draw(extract, self._target, camera._view(), settings, self.marks._take())
        self._last = world, frame
        if self.post != {}:
            scene.custom.draw_post(frame, self.post)
        if self.fade:
            self.canvas.rect((0, 0, *self.canvas.size), (*self.fade_color, self.fade))
        self._device.collect()
        if self._has_window:  # so that the GPU works on the world while the game makes its HUD
            self._device.gl.glFlush()

    @overload
    def add_pass(self, function: AnyPass, /) -> AnyPass: ...

    @overload
    def add_pass(
        self, /, *, before: str | None = None, after: str | None = None
    ) -> Callable[[AnyPass], AnyPass]: ...

    def add_pass(
        self, function: Any = None, /, *, before: str | None = None, after: str | None = None
    ) -> Any:
        """Make `function(frame)` draw in every picture, next to one of `passes`. It is a decorator.

        By default it draws before "marks", and so over the ground and under units. It is called a
        second time for the part around a hero, where what covers him fades.
        """
        if function is None:
            return partial(self.add_pass, before=before, after=after)
        self._passes.add(function, before, after)
        return function

    def remove_pass(self, name: str) -> None:
        """Remove a game's pass, by the name of its function."""
        self._passes.remove(name)

    @property
    def passes(self) -> tuple[str, ...]:
        """The names of the passes over a world, the engine's and the game's, in their order."""
        return self._passes.names

    def pick(self, pixel: ArrayLike) -> picking.Hit | None:
        """Return what the last picture shows at the pixel (right, down), or None.

        It draws that one pixel again and reads it back, so it waits for the GPU.
        """
        x, y = map(math.floor, checks.pair("pixel", pixel))
        if self._last is None or not (0 <= x < self.size[0] and 0 <= y < self.size[1]):
            return None
        self._activate()
        world, frame = self._last
        extract = Extract.of(world, frame.uniforms["flat_view"])
        return self._scenes[world].pick(extract, frame, self._pick_target, (x, y))

    def units_in(self, corner: ArrayLike | None = None, opposite: ArrayLike | None = None) -> Ids:
        """Return the ids of the units shown in the last picture, or in a box of its pixels."""
        if self._last is None:
            return np.zeros(0, np.int64)
        world, frame = self._last
        scene, table, view = self._scenes[world], world.units._table, frame.view
        extract = Extract.of(world)
        rows = scene.units_shown(extract, frame)
        heights = extract.heights_of(rows) + table["altitude"][rows, 0] + table["lift"][rows]
        x, y, _ = view.project(np.c_[extract.drawn_at(rows), heights]).T
        # A unit's box on screen runs from its head down to the front of its footprint.
        head = y + scene.assets.reach[:, 1].take(table["idle_clip"][rows], mode="clip") * (
            view.scale * table["scale"][rows]
        )
        wide, deep = (table["footprint"][rows] @ abs(view.matrix[:2, :2]) / 2).T
        corners = [(0, 0) if corner is None else checks.pair("corner", corner)]
        corners += [self.size if opposite is None else checks.pair("opposite", opposite)]
        (left, top), (right, bottom) = np.min(corners, axis=0), np.max(corners, axis=0)
        across = abs(x.clip(left, right) - x) <= np.maximum(wide, view.rise / 4)
        return np.compress(across & (y + deep >= top) & (head <= bottom), table["id"][rows])

    def _uncovered(self, ids: Ids) -> Ids:
        """Return those of some units that no upper floor or roof hides in the last picture."""
        if self._last is None or len(self._last[0].map._floors) == 1:
            return ids
        world, frame = self._last
        rows = world.units._table.rows(ids)
        return np.compress(~self._scenes[world].units_covered(Extract.of(world), frame, rows), ids)

    def bake(
        self,
        model: "Model",
        animations: str | Sequence[str] | None = None,
        *,
        facings: int = 8,
        fps: float = 12,
        tile_width: float = 128,
        projection: Projection = Projection.TWO_TO_ONE,
    ) -> Sprite:
        """Draw a model into a sprite with normal maps, for where only frames will do.

        By default it takes "idle", "walk" and "death", or if there are none of those, all the
        animations. `tile_width` is how many of the sprite's pixels a tile is wide.
        """
        from isolume.art.models import options
        from isolume.art.models.model import Model

        known = checks.instance("model", model, Model).animations
        if animations is None:
            animations = [name for name in ("idle", "walk", "death") if name in known] or [*known]
        if not (names := list(options.names("animations", animations))):
            raise Error("give at least one animation to bake")
        for name in names:
            checks.choice("animation", name, known)
        turns = np.arange(checks.integer("facings", facings, 1, 64)) * math.tau / facings
        matrix = checks.instance("projection", projection, Projection)._matrix()
        zoom = checks.number("tile_width", tile_width, 1, 4096) / projection.tile_width
        fps = checks.number("fps", fps, 1, 120)
        return self._baker.sprite(model, names, turns, fps, matrix * zoom)

    @property
    def _baker(self) -> "Baker":
        self._activate()
        return self._scenes.models.impostors.baker

    def image(self) -> Image.Image:
        """Return the picture as an RGBA Pillow image."""
        self._activate()
        data = self.framebuffer.read(components=4)
        return Image.frombytes("RGBa", self.size, data, "raw", "RGBa", 0, -1).convert("RGBA")

    def read(self) -> Array:
        """Return the picture as RGBA uint8 of shape (height, width, 4), top row first."""
        return np.array(self.image())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture, in the format that the path's ending names."""
        save_image(self.image(), checks.path(path))

    def reload_shaders(self) -> bool:
        """Compile the shader files saved since the last call, and return whether any changed.

        A broken one is reported on stderr, and its last good version stays in use.
        """
        self._activate()
        return self._shaders.reload()

    def close(self) -> None:
        """Free everything on the GPU now, rather than when the renderer is dropped."""
        self._scenes.clear()
        self._last = None
        self._finalizer()
        release_dropped()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def save_image(image: Image.Image, path: Path, **options: Any) -> None:
    """Write an image atomically, with no alpha if it is opaque. `options` go to Pillow."""
    opaque = image.mode == "RGBA" and image.getchannel("A").getextrema() == (255, 255)
    if path.suffix.lower() == ".png":  # the usual level takes four times as long, to save a tenth
        options = options or {"compress_level": 1}
    try:
        with replacing(path) as draft:
            (image.convert("RGB") if opaque else image).save(draft, **options)
    except (OSError, ValueError) as error:
        raise Error(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None
