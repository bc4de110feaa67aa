"""One world on the GPU, and the order in which its passes run."""

import copy
import math

import moderngl
import numpy as np

from isolume.jit import Array
from isolume.maps.layer import REGION
from isolume.render.frame import PICK, TIME_WRAP, Frame
from isolume.render.gallery import Gallery
from isolume.render.gpu import Device
from isolume.render.image_pass import ImagePass
from isolume.render.light_pass import LightPass
from isolume.render.shaders import Shaders, Uniforms
from isolume.render.sprite_pass import SpritePass
from isolume.render.terrain_pass import TerrainPass
from isolume.render.view import Box, View, regions_in_view
from isolume.sim.world import World

GUARD = 16
"""The viewport is this much larger than the picture, since GL drops a point by its centre."""
KEY_LIGHT_TURN, KEY_LIGHT_HEIGHT = math.radians(60), math.radians(53)
"""From the upper left of the screen, as in the built-in art."""


class Scene:
    """It keeps no reference to its world, so that both go when the game drops the world."""

    def __init__(self, device: Device, shaders: Shaders, world: World) -> None:
        self._ctx, self._shaders = device.ctx, shaders
        self._map, self._clock = map, _ = world.map, world.clock
        self._gallery = gallery = Gallery(device, world.art)
        self._light = LightPass(device, map)
        self._terrain = TerrainPass(device, map, gallery)
        self._images = ImagePass(device, map, gallery)
        self._sprites, self._picked_sprites = (
            SpritePass(device, map, world.units.table, gallery) for _ in range(2)
        )
        self._culled: object = None
        self._flat = False
        self._regions: Array = np.zeros((0, 2), np.int64)
        self._lit_area: Box = (0, 0, 1, 1)

    def draw(
        self, target: moderngl.Framebuffer, view: View, background: tuple[float, ...], flat: bool
    ) -> None:
        map, self._flat = self._map, flat
        if self._culled != (view.key, map.relief_version):
            self._culled = view.key, map.relief_version
            self._regions = regions_in_view(view, map.region_bounds(), map.height_range())
            if len(self._regions):
                # One more all round, for tall things that stand outside.
                top, left = np.maximum(self._regions.min(axis=0) - 1, 0).tolist()
                most = -(-np.array(map.shape) // REGION)
                bottom, right = np.minimum(self._regions.max(axis=0) + 2, most).tolist()
                self._lit_area = left, top, right, bottom
        frame = self._frame(target, view, (0, 0, *view.size), self._regions)
        self._light.prepare(frame, self._lit_area, None if flat else self._clock.hour)
        self._run(frame, background, self._sprites)

    def pick(self, target: moderngl.Framebuffer, view: View, pixel: tuple[int, int]) -> None:
        """Draw one pixel with the same passes, writing what is there in place of its colour."""
        x, y = pixel
        left, top = view.corner[0] + x, view.corner[1] + y
        view = copy.copy(view)
        view.window = left, top, left + 1, top + 1
        regions = regions_in_view(view, self._map.region_bounds(), self._map.height_range())
        frame = self._frame(target, view, (x, y, x + 1, y + 1), regions)
        frame.mode = PICK
        self._run(frame, (0, 0, 0, 0), self._picked_sprites)

    def _frame(self, target: moderngl.Framebuffer, view: View, crop: Box, regions: Array) -> Frame:
        clock = self._clock
        epoch = clock.time // TIME_WRAP * TIME_WRAP
        uniforms = self._gallery.use() | _view_uniforms(view)
        uniforms["time"] = clock.time - epoch + clock.fraction / clock.tick_rate
        uniforms["tick_left"] = 1 - clock.fraction
        uniforms["flat_view"] = self._flat
        return Frame(self._ctx, target, self._shaders, view, crop, regions, epoch, uniforms)

    def _run(self, frame: Frame, background: tuple[float, ...], sprites: SpritePass) -> None:
        target, (width, height), (left, _, _, bottom) = frame.target, frame.view.size, frame.crop
        target.viewport = (
            -left - GUARD,
            bottom - height - GUARD,
            width + 2 * GUARD,
            height + 2 * GUARD,
        )
        target.use()
        frame.scissor(None)
        frame.state(blend=False, write_depth=True)
        self._ctx.depth_func = "<="
        red, green, blue, alpha = background
        target.clear(red * alpha, green * alpha, blue * alpha, alpha)
        self._terrain.draw(frame)
        self._images.draw(frame)
        sprites.draw(frame)


def _view_uniforms(view: View) -> Uniforms:
    projection, (width, height) = view.projection, view.size
    front = projection.front(view.turns)
    level, turn = math.cos(KEY_LIGHT_HEIGHT), front + KEY_LIGHT_TURN
    return {
        "to_picture": tuple(view.matrix.ravel().tolist()),
        "to_ground": tuple(view.to_ground.ravel().tolist()),
        "origin": view.origin,
        "origin_pixel": tuple(view.project(np.array([*view.origin, 0])).tolist()),
        "picture_middle": (width / 2, height / 2),
        "to_clip": (2 / (width + 2 * GUARD), -2 / (height + 2 * GUARD), -1 / view.depth_range),
        "zoom": view.scale,
        "tile_pixels": view.tile_pixels,
        "front": front,
        "key_light": (level * math.cos(turn), level * math.sin(turn), math.sin(KEY_LIGHT_HEIGHT)),
    }
