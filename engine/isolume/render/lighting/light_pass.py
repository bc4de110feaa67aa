"""Renders the light in view into the light map, a small texture that every other pass reads.

The texture lies under the picture, at a fraction of its size, so that its cost follows the pixels
and not the map. It is built in three stages, each kept until what it shows changes: `base` has the
sky and the shadows of walls, `static` adds those of scenery, and `light` adds the shadows of units,
lamps and fog.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import moderngl
import numpy as np

from isolume.core.layer import REGION
from isolume.maps.emitters import Lamp
from isolume.maps.map import Map
from isolume.render import emitters
from isolume.render.extract import Extract
from isolume.render.fog import FogOfWar
from isolume.render.frame import EVEN_LIGHT, VARIED_LIGHT, Frame
from isolume.render.gpu.device import Device, Instances
from isolume.render.lighting.lamps import Lamps
from isolume.render.lighting.tiles import LightTiles
from isolume.render.view import Box

TEXTURE_UNITS = {
    "light_map": 5,
    "tiles": 8,
    "glow": 9,
    "fog_levels": 10,
    "base_light": 12,
    "static_light": 13,
    "fog_map": 14,
}
MAX_TEXELS_PER_TILE = 32
MAX_SIZE = 2048
MAX_ART_HEIGHT = 8
"""The light map extends below the picture for the tallest art, by at most this many tiles."""
HOUR_STEP = 1 / 64
NOON_AZIMUTH, ARC, MAX_ALTITUDE, MIN_ALTITUDE = (math.radians(angle) for angle in (88, 110, 54, 27))
"""At noon the sun is on the left of the unturned picture, as it is in the built-in art."""


class ShadowCasters(NamedTuple):
    """What casts shadows in this frame, with the keys that say when each stage is out of date."""

    faces: list[Instances]
    scenery: Instances
    units: Instances
    unit_strength: float
    faces_version: int
    scenery_key: object


def sun(hour: float, front: float) -> tuple[float, float, float, float]:
    """Return the unit vector (x, y, z) toward the sun or moon, and its strength from 0 to 1.

    The sun is up from hour 5 to hour 19. `front` is the heading that faces the viewer, in radians.
    """
    along = (hour - 12) / 7 if abs(hour - 12) < 7 else ((hour + 12) % 24 - 12) / 5
    turn, height = (
        front + NOON_AZIMUTH + ARC / 2 * along,
        MAX_ALTITUDE - (MAX_ALTITUDE - MIN_ALTITUDE) * min(1.5 * along**2, 1),
    )
    level = math.cos(height)
    return (
        level * math.cos(turn),
        level * math.sin(turn),
        math.sin(height),
        min((1 - abs(along)) * 8, 1),
    )


class Stage:
    """One cached render target of the light map."""

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self.texture = device.texture(size)
        self.target = device.ctx.framebuffer(self.texture)
        self.key: object = None

    def refresh(self, key: object, draw: Callable[[], None], start: "Stage | None" = None) -> None:
        """Call `draw` if `key` or the stage `start` has changed, on top of a copy of `start`."""
        key = key, start and start.key
        if key != self.key:
            self.key = key
            self.target.use()
            if start:
                self.texture.ctx.copy_framebuffer(self.target, start.target)
            draw()


class LightPass:
    """Builds the light map and the fog map for the view, and binds them for the other passes."""

    def __init__(self, device: Device, map: Map) -> None:
        self._device, self._tiles = device, LightTiles(device, map)
        self._lamps = Lamps(device, map), Lamps(device, map)
        self._quad = Instances(device, np.zeros(1, [("unused", "f4")]))
        self._even, self._no_fog = Stage(device, (1, 1)), Stage(device, (1, 1))
        self._no_fog.target.clear(1, 1, 1, 1)
        self._stages = [Stage(device, (1, 1)) for _ in range(4)]
        self._levels = device.texture((1, 1), channels=2)
        self._bound_levels = self._no_fog.texture
        self._frames = 0
        self._bound: dict[str, Stage] = {}

    def prepare(
        self,
        frame: Frame,
        extract: Extract,
        area: Box,
        casters: ShadowCasters,
        fog: FogOfWar,
        tallest: float,
    ) -> None:
        """Light a box of regions, and set the frame's mode and uniforms to use that light.

        `tallest` is the height of the tallest art, in pixels.
        """
        tiles, flat, map = self._tiles, frame.uniforms["flat_view"], extract.map
        tiles.update(area)
        hour = round(extract.clock.hour / HOUR_STEP) * HOUR_STEP
        last = np.minimum(np.multiply(area[2:], REGION), map.size) - 1
        frame.uniforms |= TEXTURE_UNITS | {
            "hour": hour,
            "sun": sun(hour, map.projection._front()),
            "area": (area[0] * REGION, area[1] * REGION, *last.tolist()),
        }
        headroom = max(abs(height) for height in map._surface.height_range())
        lamps = emitters.emitters_in_view(
            frame.view, extract, Lamp, emitters.describe_lamp, fog, headroom
        )
        lit = any(len(each.places) for each in lamps)
        shadowed = bool(casters.faces or casters.scenery.count or casters.unit_strength)
        has_fog = fog.levels.min(initial=1) < 1
        # Light that is the same everywhere needs only one texel, and cheaper shaders.
        even = flat or (tiles.even and not (tiles.glowing or lit or shadowed or fog.levels.size))
        frame.mode = EVEN_LIGHT if even else VARIED_LIGHT
        placement = self._place(frame, extract, area, even, tallest)
        base, static, light, fog_map = [self._even] * 3 + [self._no_fog] if even else self._stages
        fog_map = fog_map if has_fog else self._no_fog
        for name, texture in ("tiles", tiles.properties), ("glow", tiles.glow or tiles.properties):
            texture.use(TEXTURE_UNITS[name])
        key = (
            placement,
            area,
            hour,
            flat,
            tiles.changes.version,
            frame.shaders.version,
            frame.quality,
        )
        if has_fog and not even:
            frame.uniforms["fog_placement"] = _fog_placement(frame, fog)
            fog_map.refresh(
                (placement, fog.ground_version, frame.shaders.version),
                lambda: self._draw_fog(frame, extract, fog),
            )
        self._bound_levels = self._levels if fog_map is not self._no_fog else fog_map.texture
        self._bound_levels.use(TEXTURE_UNITS["fog_levels"])
        fog_map.texture.use(TEXTURE_UNITS["fog_map"])
        base.refresh(
            (key, even or (casters.faces_version, bool(casters.faces) and fog_map.key)),
            lambda: self._draw_base(frame, [] if even else casters.faces),
        )
        if not even:
            base.texture.use(TEXTURE_UNITS["base_light"])
            static.refresh(
                (casters.scenery_key, fog_map.key),
                lambda: self._draw_shadows(frame, casters.scenery, 1.0),
                base,
            )
            self._frames += 1
            if casters.unit_strength or lit or has_fog:
                light.refresh(
                    self._frames, lambda: self._draw_dynamic(frame, casters, lamps, has_fog), static
                )
            else:
                light = static
        frame.ctx.blend_equation = moderngl.FUNC_ADD, moderngl.FUNC_ADD
        self._bound = {
            "light_map": light,
            "base_light": base,
            "static_light": static,
            "fog_map": fog_map,
        }
        self.bind()

    def bind(self) -> None:
        """Bind the textures of the last `prepare` to their units."""
        self._bound_levels.use(TEXTURE_UNITS["fog_levels"])
        for name, stage in self._bound.items():
            stage.texture.use(TEXTURE_UNITS[name])

    def _place(
        self, frame: Frame, extract: Extract, area: Box, even: bool, tallest: float
    ) -> object:
        """Lay the texture under the picture, on a grid that stays put as the camera pans."""
        view, rim = frame.view, frame.view.margin // 3
        left, top = view.window[0] + view.margin - rim, view.window[1] + view.margin // 2
        bounds = extract.map._surface.region_bounds()[area[1] : area[3], area[0] : area[2]]
        above = -math.floor(float(bounds.min()) * view.rise / 64) * 64
        reach = float(bounds.max()) * view.rise + min(tallest, MAX_ART_HEIGHT * view.rise)
        below = math.ceil(reach / 64) * 64
        wide, tall = view.size[0] + 2 * rim + 64, view.size[1] + 64
        coarsest = max(
            view.tile_pixels / MAX_TEXELS_PER_TILE,
            (tall + above + below) / MAX_SIZE,
            wide / MAX_SIZE,
        )
        step = max(
            frame.quality.light_step * round(frame.pixel_ratio or 1),
            2 ** math.ceil(math.log2(coarsest)),
            1,
        )
        size = wide // step + 2, (tall + above + below) // step + 2
        x, y = left // step * step, (top - above) // step * step
        if not even and self._stages[0].texture.size != size:
            self._stages = [Stage(self._device, size) for _ in self._stages]
        scale_x, scale_y = 1 / (size[0] * step), 1 / (size[1] * step)
        offset = (view.corner[0] - x) * scale_x, (view.corner[1] - y) * scale_y
        frame.uniforms |= {
            "light_placement": (scale_x, scale_y, *offset),
            "light_texel_size": float(step),
        }
        return view.key, x, y, step

    def _draw_base(self, frame: Frame, faces: list[Instances]) -> None:
        frame.ctx.enable_only(moderngl.NOTHING)
        occlusion = 0.5 if faces else 0.0
        self._quad.draw(
            frame.program(
                "light.glsl", *["GLOW"] * self._tiles.glowing, ambient_occlusion=occlusion
            )
        )
        _blend(frame, moderngl.ONE, moderngl.ONE, moderngl.MIN)
        for instances in faces:
            instances.draw(frame.program("face_shadow.glsl"))

    def _draw_shadows(self, frame: Frame, sprites: Instances, strength: float) -> None:
        if sprites.count and strength:
            _blend(frame, moderngl.ONE, moderngl.ONE, moderngl.MIN)
            sprites.draw(frame.program("sprite_shadow.glsl", strength=strength))

    def _draw_fog(self, frame: Frame, extract: Extract, fog: FogOfWar) -> None:
        rows, columns = fog.levels.shape[:2]
        if self._levels.size != (columns, rows):
            self._levels = self._device.texture((columns, rows), channels=2)
        self._device.write(self._levels, (fog.levels * 255).astype(np.uint8))
        self._levels.use(TEXTURE_UNITS["fog_levels"])
        softness = 0.6 * fog.stride * (extract.visibility.mode == "fog")
        frame.ctx.enable_only(moderngl.NOTHING)
        self._quad.draw(frame.program("veil.glsl", softness=softness))

    def _draw_dynamic(
        self,
        frame: Frame,
        casters: ShadowCasters,
        lamps: tuple[emitters.Emitters, ...],
        has_fog: bool,
    ) -> None:
        self._draw_shadows(frame, casters.units, casters.unit_strength)
        # Screen blending, so that lamps which overlap do not saturate.
        _blend(frame, moderngl.ONE_MINUS_DST_COLOR, moderngl.ONE)
        for batch, found in zip(self._lamps, lamps, strict=True):
            if len(found.places):
                batch.update(found, frame.view.origin)
                batch.draw(frame)
        if has_fog:
            _blend(frame, moderngl.ZERO, moderngl.SRC_COLOR)
            self._quad.draw(frame.program("veil.glsl", "APPLY"))


def _fog_placement(frame: Frame, fog: FogOfWar) -> tuple[float, ...]:
    """Return the scale and offset that take a shader's (x, y) to a uv in the fog's levels."""
    scale = 1 / np.multiply(fog.levels.shape[1::-1], fog.stride)
    start = np.subtract(frame.view.origin, fog.box[:2]) * scale
    return *scale.tolist(), *start.tolist()


def _blend(frame: Frame, source: int, target: int, equation: int = moderngl.FUNC_ADD) -> None:
    frame.ctx.enable_only(moderngl.BLEND)
    frame.ctx.blend_func, frame.ctx.blend_equation = (source, target), (equation, equation)
