"""One world on the GPU, and the order in which its passes run."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.layer import REGION
from isolume.core.pipeline import Pipeline
from isolume.maps.map import Map
from isolume.maps.terrain import FLUID_LEVEL
from isolume.render import picking
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.frame import PICK, PICTURE_UNIT, TIME_WRAP, Frame
from isolume.render.gpu.assets import GpuAssets
from isolume.render.gpu.device import Device, Instances
from isolume.render.gpu.pictures import PictureAtlas
from isolume.render.gpu.shaders import Shaders, Uniforms
from isolume.render.gpu.textures import Textures
from isolume.render.lighting.light_pass import LightPass, ShadowCasters
from isolume.render.marks import Marks
from isolume.render.passes.custom import CustomPasses
from isolume.render.passes.images import ImagePass
from isolume.render.passes.marks import MarkPass
from isolume.render.passes.overlay import OverlayPass
from isolume.render.passes.particles import ParticlePass
from isolume.render.passes.sprites import SpritePass
from isolume.render.passes.terrain import TerrainPass
from isolume.render.quality import Quality
from isolume.render.view import Box, View, regions_in_view

GUARD_BAND = 16
"""The viewport extends this many pixels past the picture, since GL clips a point by its centre."""
KEY_LIGHT_TURN, KEY_LIGHT_HEIGHT = math.radians(60), math.radians(53)
"""The light that shades terrain comes from the upper left of the screen, as in the built-in art."""
CUTAWAY_DIAMETER = 3.4
"""The width in tiles of the circle around the hero in which whatever hides him fades."""
PASSES = "solids", "terrain", "images", "overlays", "marks", "sprites", "particles"
"""The engine's passes, in order. What is opaque and near goes first, to save on shading."""
PICKABLE_PASSES = "solids", "terrain", "images", "sprites"


class RenderSettings(NamedTuple):
    """How a frame is to be drawn."""

    quality: Quality
    pixel_ratio: float
    background: tuple[float, ...]
    flat: bool
    passes: Pipeline
    run_custom: Callable[[str, Frame], None]
    """Runs the game's own pass that has this name."""


class Cutaway(NamedTuple):
    """The circle of the last picture in which things in front of the hero were left out."""

    middle: tuple[float, float]
    radius: float
    near: float
    """Only fragments that are nearer than this depth are cut away."""
    min_height: float
    """Nothing lower than this is cut away. It is in pixels above height 0."""

    def apply_to(self, frame: Frame) -> Frame:
        """Return a copy of a frame whose shaders discard what is in front of the hero."""
        cutaway = self.near, frame.crop[3] + self.min_height
        return replace(frame, uniforms=frame.uniforms | {"cutaway": cutaway}, cuts_away=True)


class Scene:
    """The passes and GPU data for one world.

    It keeps no reference to its world, so both are freed when the game drops the world.
    """

    def __init__(self, device: Device, shaders: Shaders, art: PictureAtlas, map: Map) -> None:
        self._device, self._shaders = device, shaders
        self.assets = assets = GpuAssets(device, art, map._art)
        self.fog, self._light = FogOfWar(), LightPass(device, map)
        self._terrain = TerrainPass(device, map, assets)
        self._images = ImagePass(device, map, assets)
        self.sprites, self._picked_sprites = (
            SpritePass(device, assets),
            SpritePass(device, assets),
        )
        self._marks, self._particles = MarkPass(device, assets), ParticlePass(device)
        self.custom = CustomPasses(device, textures := Textures(device))
        self._overlays = OverlayPass(device, map, self._terrain, textures)
        self._quad, self._nothing = (
            Instances(device, np.zeros(1, [("unused", "f4")])),
            Instances(device),
        )
        self._cutaway_target: moderngl.Framebuffer | None = None
        self._cutaway: Cutaway | None = None
        self._culled: object = None
        self._regions: Array = np.zeros((0, 2), np.int64)
        self._lit_area: Box = (0, 0, 1, 1)

    def draw(
        self,
        extract: Extract,
        target: moderngl.Framebuffer,
        view: View,
        settings: RenderSettings,
        marks: Marks,
    ) -> Frame:
        """Prepare every pass and run them into `target`. Return the frame, which `pick` needs."""
        self._cull(extract.map, view)
        art = self.assets.use(marks._sprites())
        frame = self._frame(extract, target, view, settings, art)
        self.fog.update(extract, self._lit_area, None if settings.flat else extract.eyes)
        self._terrain.prepare(frame)
        self.sprites.prepare(frame, extract, self.fog, marks._ghost)
        self._marks.prepare(frame, extract.map, marks)
        self._overlays.overlays = marks._overlays
        self._particles.prepare(frame, extract, self.fog, self.sprites.swimmers())
        tallest = -float(self.assets.reach[:, 1].min(initial=0)) * view.scale
        self._light.prepare(frame, extract, self._lit_area, self._casters(frame), self.fog, tallest)
        self._run(frame, self.sprites, settings)
        self._cutaway = None
        if extract.hero is not None and not settings.flat and view.tile_pixels >= 16:
            self._draw_cutaway(frame, extract, settings)
        return frame

    def pick(
        self, extract: Extract, last: Frame, target: moderngl.Framebuffer, pixel: tuple[int, int]
    ) -> picking.Hit | None:
        """Draw one pixel with the same passes, writing what is there in place of its colour."""
        (x, y), view = pixel, copy.copy(last.view)
        left, top = view.corner[0] + x, view.corner[1] + y
        view.window = left, top, left + 1, top + 1
        surface = extract.map._surface
        regions = regions_in_view(view, surface.region_bounds(), surface.height_range())
        uniforms = last.uniforms | self.assets.use()
        frame = replace(
            last,
            target=target,
            view=view,
            crop=(x, y, x + 1, y + 1),
            regions=regions,
            mode=PICK,
            uniforms=uniforms,
        )
        if len(self.fog.opacity) not in (0, extract.units.used):  # units were spawned since
            self.fog.update(extract, self._lit_area, extract.eyes)
        self._light.bind()
        self._terrain.prepare(frame)
        self._picked_sprites.prepare(frame, extract, self.fog, None)

        def hit_in(frame: Frame) -> picking.Hit | None:
            self._run(frame, self._picked_sprites, None)
            texel = np.frombuffer(target.read(components=4, dtype="f4"), np.float32)
            return picking.decode(texel, pixel, last.view, extract)

        if self._cutaway and math.dist(pixel, self._cutaway.middle) < self._cutaway.radius:
            behind = hit_in(self._cutaway.apply_to(frame))
            if behind and behind.kind == "unit":
                return behind
        return hit_in(frame)

    def _cull(self, map: Map, view: View) -> None:
        """Find the regions in view, and the box of regions to light, if either may have changed."""
        surface = map._surface
        if self._culled != (view.key, surface.version):
            self._culled = view.key, surface.version
            self._regions = regions_in_view(view, surface.region_bounds(), surface.height_range())
            if len(self._regions):
                # Add a region on each side, for tall things that stand outside the view.
                top, left = np.maximum(self._regions.min(axis=0) - 1, 0).tolist()
                most = -(-np.array(map.shape) // REGION)
                bottom, right = np.minimum(self._regions.max(axis=0) + 2, most).tolist()
                self._lit_area = left, top, right, bottom

    def _frame(
        self,
        extract: Extract,
        target: moderngl.Framebuffer,
        view: View,
        settings: RenderSettings,
        art: Uniforms,
    ) -> Frame:
        clock = extract.clock
        epoch = clock.time // TIME_WRAP * TIME_WRAP
        uniforms = art | _view_uniforms(view)
        uniforms["time"] = clock.time - epoch + clock.fraction / clock.tick_rate
        uniforms["tick_left"] = 1 - clock.fraction
        uniforms["flat_view"] = settings.flat
        return Frame(
            self._device.ctx,
            target,
            self._shaders,
            view,
            (0, 0, *view.size),
            self._regions,
            epoch,
            uniforms,
            settings.quality,
            settings.pixel_ratio,
            self._bind_textures,
        )

    def _bind_textures(self) -> None:
        self.assets.bind()
        self._light.bind()

    def _casters(self, frame: Frame) -> ShadowCasters:
        sprites = self.sprites
        if not frame.quality.shadows or frame.view.tile_pixels < 2 * frame.quality.light_step:
            return ShadowCasters([], self._nothing, self._nothing, 0, 0, 0)
        strength = sprites.crowd_fade * bool(sprites.casters.count)
        return ShadowCasters(
            self._terrain.faces(),
            sprites.solid,
            sprites.casters,
            strength,
            self._terrain.version,
            sprites.solid_key,
        )

    def _run(self, frame: Frame, sprites: SpritePass, settings: RenderSettings | None) -> None:
        """Run the passes in order. If `settings` is None, run only those that can be picked."""
        target, (width, height), (left, _, _, bottom) = frame.target, frame.view.size, frame.crop
        target.viewport = (
            -left - GUARD_BAND,
            bottom - height - GUARD_BAND,
            width + 2 * GUARD_BAND,
            height + 2 * GUARD_BAND,
        )
        target.use()
        frame.scissor(None)
        target.depth_mask = True  # or the clear would leave the depth
        frame.ctx.depth_func = "<="
        red, green, blue, alpha = settings.background if settings else (0, 0, 0, 0)
        target.clear(red * alpha, green * alpha, blue * alpha, alpha)
        passes = {
            "solids": sprites.draw_solid,
            "terrain": self._terrain.draw,
            "images": self._images.draw,
            "overlays": self._overlays.draw,
            "marks": self._marks.draw,
            "sprites": sprites.draw,
            "particles": self._particles.draw,
        }
        for name in settings.passes.names if settings else PICKABLE_PASSES:
            if name in passes:
                passes[name](frame)
            elif settings:
                settings.run_custom(name, frame)

    def _draw_cutaway(self, frame: Frame, extract: Extract, settings: RenderSettings) -> None:
        """Draw the hero's surroundings again without what is in front of him, and blend that in."""
        view, ctx = frame.view, frame.ctx
        rows = np.array([extract.hero])
        place, lift = extract.drawn_at(rows)[0], float(extract.units["lift"][rows[0], 0])
        z = max(float(extract.map.height_at(place)), FLUID_LEVEL)
        x, y, near = view.project(np.array([*place, z])).tolist()
        side = min(round(CUTAWAY_DIAMETER * view.tile_pixels), 1024)
        left, top = round(x - side / 2), round(y - (0.6 + lift) * view.rise - side / 2)
        if not (-side < left < view.size[0] and -side < top < view.size[1]):
            return
        if not self._cutaway_target or self._cutaway_target.size != (side, side):
            self._cutaway_target = ctx.framebuffer(
                self._device.texture((side, side)), ctx.depth_renderbuffer((side, side))
            )
        middle, crop = (left + side / 2, top + side / 2), (left, top, left + side, top + side)
        self._cutaway = Cutaway(
            middle, 0.4 * side, near + 0.4 * view.tile_pixels, (z + 0.3) * view.rise
        )
        inside = self._cutaway.apply_to(replace(frame, target=self._cutaway_target, crop=crop))
        self._run(inside, self.sprites, settings)
        frame.target.viewport = left, view.size[1] - top - side, side, side
        frame.target.use()
        frame.state(blend=True, write_depth=False, cull=False)
        ctx.disable(moderngl.DEPTH_TEST)
        self._cutaway_target.color_attachments[0].use(PICTURE_UNIT)  # type: ignore[union-attr]
        self._quad.draw(frame.program("porthole.glsl", picture=PICTURE_UNIT))


def _view_uniforms(view: View) -> Uniforms:
    projection, (width, height) = view.projection, view.size
    front = projection._front(view.turns)
    level, turn = math.cos(KEY_LIGHT_HEIGHT), front + KEY_LIGHT_TURN
    return {
        "to_picture": tuple(view.matrix.ravel().tolist()),
        "to_ground": tuple(view.to_ground.ravel().tolist()),
        "origin": view.origin,
        "origin_pixel": tuple(view.project(np.array([*view.origin, 0])).tolist()),
        "picture_middle": (width / 2, height / 2),
        "to_clip": (
            2 / (width + 2 * GUARD_BAND),
            -2 / (height + 2 * GUARD_BAND),
            -1 / view.depth_range,
        ),
        "zoom": view.scale,
        "tile_pixels": view.tile_pixels,
        "front": front,
        "key_light": (level * math.cos(turn), level * math.sin(turn), math.sin(KEY_LIGHT_HEIGHT)),
    }
