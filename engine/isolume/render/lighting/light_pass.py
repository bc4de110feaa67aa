"""Renders the light in view into small textures that every other pass reads.

They lie under the picture, at a fraction of its size, so that their cost follows the pixels and not
the map, and have a layer for each floor. Each is kept until what it shows changes:

- `fog` has the brightness that fog of war leaves.
- `base` has the sky. `shadowed` is that with the shadows of the terrain and of scenery.
- `lamps` is `fog` with the lamps of the map, at their brightest.
- `light` is the sum of `shadowed` and `lamps`, which is the steady light on the ground.

The rest are drawn in every frame, and multiply the kept picture:

- `changes` has carried lamps and flicker, and `gain` what those do to `light`.
- `unit_shadows` has the share of the light that the shadows of units leave.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.layer import REGION
from isolume.maps.emitters import Lamp
from isolume.maps.map import Map
from isolume.render import emitters
from isolume.render.cells import Cells
from isolume.render.extract import Extract
from isolume.render.floor_tiles import FloorTiles
from isolume.render.fog import FogOfWar
from isolume.render.frame import EVEN_LIGHT, PICTURE_UNIT, SPARE_UNIT, VARIED_LIGHT, Frame
from isolume.render.gpu.device import Device
from isolume.render.gpu.shaders import Uniforms
from isolume.render.lighting.lamps import LAMP_CEILING, Lamps
from isolume.render.lighting.shadow_map import ShadowMap
from isolume.render.lighting.tiles import LightTiles
from isolume.render.passes.sprites import SpritePass
from isolume.render.passes.terrain import TerrainPass
from isolume.render.view import Box, View

TEXTURE_UNITS = {
    "light_map": 5,
    "tiles": 8,
    "gain_map": 9,
    "fog_levels": 10,
    "shadow_map": 11,
    "base_light": 12,
    "lamp_map": 14,
}
MAX_TEXELS_PER_TILE = 32
MAX_SIZE, MAX_STACK = 2048, 8192
"""The most texels along a side of one layer, and along all the layers."""
MAX_ART_HEIGHT = 8
"""The light map extends below the picture for the tallest art, by at most this many tiles."""
MAX_RIM = 256
"""It extends to each side for the widest art, by at most this many pixels."""
MAX_TRACKED_LAMPS = 100
"""With more lamps than this, the whole picture is relit, as finding where would cost more."""
NO_GAIN = 64 / 255, 64 / 255, 64 / 255, 0  # as in lib/light.glsl
HOUR_STEP = 1 / 64
NOON_AZIMUTH, ARC, MAX_ALTITUDE, MIN_ALTITUDE = (math.radians(angle) for angle in (88, 110, 54, 27))
"""At noon the sun is on the left of the unturned picture, as it is in the built-in art."""


@lru_cache(maxsize=16)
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


def daylight_uniforms(hour: float, map: Map) -> Uniforms:
    """Return the hour, in the steps by which the light follows it, and the sun at that hour."""
    hour = round(hour / HOUR_STEP) * HOUR_STEP
    return {"hour": hour, "sun": sun(hour, map.projection._front())}


class Stage:
    """One render target of the light, and the key of what it holds."""

    def __init__(self, device: Device, size: tuple[int, int], *others: "Stage") -> None:
        """A shader that draws into it draws into the `others` too, which come first."""
        self.texture = device.texture(size)
        self.target = device.ctx.framebuffer(self.texture)
        self.with_others = device.ctx.framebuffer([each.texture for each in (*others, self)])
        self.key: object = None

    def is_stale(self, key: object) -> bool:
        """Return whether it holds something other than `key`, and expect it to be drawn if so."""
        old, self.key = self.key, key
        return old != key


class Stages:
    """All the targets, at one size."""

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self.fog, self.base, self.lamps, self.light = (Stage(device, size) for _ in range(4))
        self.changes, self.gain, self.unit_shadows = (Stage(device, size) for _ in range(3))
        self.shadowed = Stage(device, size, self.base)


class LightPass:
    """Builds the light for the view, and binds it for the other passes."""

    def __init__(
        self,
        device: Device,
        map: Map,
        terrain: TerrainPass,
        sprites: SpritePass,
        floors: FloorTiles | None,
    ) -> None:
        self._device, self._map, self._tiles = device, map, LightTiles(device, map)
        self._terrain, self._sprites, self._floors = terrain, sprites, floors
        self._placed, self._carried = Lamps(device, map), Lamps(device, map)
        self._shadow_map = ShadowMap(device)
        self._quad = device.quad()
        self._even, self._stages = Stages(device, (1, 1)), Stages(device, (1, 1))
        self._no_lamps, self._no_gain, self._white = (Stage(device, (1, 1)) for _ in range(3))
        self._no_gain.target.clear(*NO_GAIN)
        self._no_lamps.target.clear(0, 0, 0, 1)
        self._white.target.clear(1, 1, 1, 1)
        self._levels = device.texture((1, 1), channels=2)
        self._bound: dict[str, moderngl.Texture] = {}
        self._placed_for: object = None
        self._corner, self._size, self._step = (0, 0), (1, 1), 1
        """Where a layer starts on the plane, its size in texels, and the pixels along a texel."""
        self._uniforms: Uniforms = {}
        self._extents: dict[int, Array] = {}
        self.relit: Cells | None = None
        self.shadowed: Cells | None = None
        """The cells of the kept box that the gain map, and the shadows of units, may change."""

    @property
    def unit_shadows(self) -> moderngl.Texture:
        """The map of the shadows of units."""
        return self._stages.unit_shadows.texture

    @property
    def key(self) -> object:
        """What the kept picture must be drawn again for, besides the mode and the hour."""
        return self._step, self._shadow_map.step

    def place(self, frame: Frame, area: Box) -> None:
        """Lay the maps under the picture for a box of regions, and set the frame's uniforms."""
        view, surface, uniforms = frame.view, self._map._surface, frame.uniforms
        key = (
            view.key,
            area,
            surface.version,
            frame.art_extent,
            frame.quality,
            frame.pixel_ratio,
            uniforms["hour"],
        )
        if self._placed_for != key:
            self._placed_for = key
            self._lay_out(frame, area)
        (x, y), (width, height), floors = self._corner, self._size, len(self._map._floors)
        scale_x, scale_y = 1 / (width * self._step), 1 / (height * self._step * floors)
        offset = (view.corner[0] - x) * scale_x, (view.corner[1] - y) * scale_y
        uniforms |= self._uniforms
        uniforms["light_placement"] = scale_x, scale_y, *offset
        self._shadow_map.set_uniforms(frame)

    def _lay_out(self, frame: Frame, area: Box) -> None:
        """Choose a grid for the maps that stays put as the camera pans."""
        view, map, (wide, tall) = frame.view, self._map, frame.art_extent
        bounds = map._surface.region_bounds()[area[1] : area[3], area[0] : area[2]]
        low, high = float(bounds.min()), float(bounds.max())
        tall = min(tall, MAX_ART_HEIGHT * view.rise)
        rim, above, below = (
            math.ceil(reach / 32) * 32
            for reach in (
                min(wide + view.tile_pixels, MAX_RIM),
                -low * view.rise,
                high * view.rise + tall + view.tile_pixels,
            )
        )
        left, top, right, bottom = view.kept_box
        feet = left - rim, top - above, right + rim, bottom + below
        width, height = feet[2] - feet[0], feet[3] - feet[1]
        coarsest = max(
            view.tile_pixels / MAX_TEXELS_PER_TILE,
            max(width, height) / MAX_SIZE,
            height * len(map._floors) / MAX_STACK,
        )
        finest = frame.quality.light_step * round(frame.pixel_ratio or 1)
        self._step = step = max(finest, 2 ** math.ceil(math.log2(coarsest)), 1)
        self._size = width // step + 2, height // step + 2
        self._corner = feet[0] // step * step, feet[1] // step * step
        if frame.casts_shadows:
            self._shadow_map.place(frame, feet, (low, high), step)
        last = np.minimum(np.multiply(area[2:], REGION), map.size) - 1
        self._uniforms = TEXTURE_UNITS | {
            "area": (area[0] * REGION, area[1] * REGION, *last.tolist()),
            "light_texel_size": float(step),
            "light_layer": 1 / len(map._floors),
            "light_blur": 3 * max(step, self._shadow_map.step) + 2,
        }

    def prepare(
        self, frame: Frame, extract: Extract, area: Box, fog: FogOfWar, edited: Array | None
    ) -> None:
        """Light a box of regions, and set the frame's mode to use that light.

        `edited` are the boxes of tiles that have changed since the last frame, if any have.
        """
        tiles, sprites, flat = self._tiles, self._sprites, frame.uniforms["flat_view"]
        tiles.update(area)
        self._update_lamps(frame, extract, fog, edited)
        lit, shadows = bool(self._placed.count), frame.casts_shadows and not flat
        casters = self._terrain.casters if shadows else []
        shadowed = bool(casters) or (shadows and len(sprites.scenery_casters.entries) > 0)
        # Light that is the same everywhere needs only one texel, and cheaper shaders.
        varies = (
            tiles.glowing
            or lit
            or self._carried.count
            or shadowed
            or fog.levels.size
            or self._floors
        )
        even = flat or (tiles.even and not varies)
        frame.mode = EVEN_LIGHT if even else VARIED_LIGHT
        has_unit_shadows = not flat and len(sprites.unit_casters.entries) > 0
        size = self._size[0], self._size[1] * len(self._map._floors)
        if (has_unit_shadows or not even) and self._stages.base.texture.size != size:
            self._stages = Stages(self._device, size)
        stages = self._even if even else self._stages
        if even:
            frame.uniforms["light_layer"] = 1.0  # all floors share the one texel
        placed = self._placed_for, frame.shaders.version
        if (
            self._floors
            and not even
            and stages.base.is_stale((placed, self._floors.changes.version))
        ):
            self._extents = self._floors.extents(area)
        self._bound = {
            "tiles": tiles.properties,
            "base_light": stages.base.texture,
            "shadow_map": self._shadow_map.texture,
            "fog_levels": self._white.texture,
            "lamp_map": self._no_lamps.texture,
            "gain_map": self._no_gain.texture,
            "light_map": self._white.texture,
        }
        frame.uniforms |= {"fog_size": (1, 1), "fog_placement": (0.0, 0.0, 0.0)}
        fog_key = self._draw_fog(frame, extract, fog) if fog.hides_any and not even else None
        terrain_key = placed, self._terrain.version, fog_key
        self.bind()
        self._shadow_map.draw(frame, terrain_key, casters)
        key = terrain_key, tiles.changes.version, stages.base.key, shadows and sprites.scenery_key
        if stages.shadowed.is_stale((key, flat)):
            self._draw_daylight(frame, stages, has_casters=bool(casters), has_scenery=shadows)
        light = stages.shadowed
        if not even and (lit or fog_key):
            light = self._draw_lamps(frame, (key, self._placed.version), lit)
        self._use("light_map", light.texture)
        changes = not even and (self._carried.count or self._placed.flickers)
        self.relit = self._draw_gain(frame) if changes else None
        self.shadowed = self._draw_unit_shadows(frame) if has_unit_shadows else None

    def _use(self, name: str, texture: moderngl.Texture) -> None:
        self._bound[name] = texture
        texture.use(TEXTURE_UNITS[name])

    @contextmanager
    def steady(self) -> Iterator[None]:
        """Leave out carried lamps and flicker, for drawing what will be relit afterward."""
        gain = self._bound["gain_map"]
        self._use("gain_map", self._no_gain.texture)
        try:
            yield
        finally:
            self._use("gain_map", gain)

    def bind(self) -> None:
        """Bind the textures of the last `prepare` to their units."""
        for name, texture in self._bound.items():
            texture.use(TEXTURE_UNITS[name])

    def _update_lamps(
        self, frame: Frame, extract: Extract, fog: FogOfWar, edited: Array | None
    ) -> None:
        headroom = max(map(abs, self._map._surface.height_range()))
        found = emitters.emitters_in_view(
            frame.view, extract, Lamp, emitters.describe_lamp, fog, headroom
        )
        self._carried.update(frame, found[1], edited)
        if self._placed.update(frame, found[0], edited):
            cells = Cells.over(frame.view.kept_box, False)
            cells.mark(self._placed.changed_boxes(frame))
            self._sprites.mark_standing(cells, math.inf)
            frame.stale.marked[cells.marked] = True

    def _layers(self, target: moderngl.Framebuffer, view: View) -> Iterator[int]:
        """Yield each floor in view, with drawing limited to its tiles in its layer of `target`."""
        target.use()
        if not self._floors or target.size == (1, 1):
            yield 0
            return
        target.scissor = 0, 0, *self._size
        yield 0
        for floor, tiles in self._extents.items():
            target.scissor = self._texels(
                view.boxes_over(np.add(tiles, (-2, -2, 2, 2)), 0, 0), floor
            )
            yield floor
        target.scissor = 0, 0, *target.size

    def _texels(self, boxes: Array, floor: int) -> Box:
        """Return the (left, top, width, height) in a floor's layer around boxes of the plane."""
        texels = (boxes - self._corner * 2) / self._step
        left, top = (texels[:, :2].min(axis=0) - 2).clip(0, self._size).astype(int).tolist()
        right, bottom = (texels[:, 2:].max(axis=0) + 2).clip(0, self._size).astype(int).tolist()
        return left, floor * self._size[1] + top, right - left, bottom - top

    def _draw_fog(self, frame: Frame, extract: Extract, fog: FogOfWar) -> object:
        """Bring the fog's stage up to date, and return its key."""
        stage, (_, rows, columns, _) = self._stages.fog, fog.levels.shape
        start = np.subtract(frame.view.origin, fog.box[:2]) / fog.stride
        frame.uniforms |= {
            "fog_size": (columns, rows),
            "fog_placement": (*start.tolist(), 1 / fog.stride),
        }
        if stage.is_stale((self._placed_for, fog.ground_version, frame.shaders.version)):
            levels = fog.levels.reshape(-1, columns, 2)
            if self._levels.size != levels.shape[1::-1]:
                self._levels = self._device.texture(levels.shape[1::-1], channels=2)
            self._device.write(self._levels, levels)
            self._use("fog_levels", self._levels)
            self._use("lamp_map", self._no_lamps.texture)
            softness = 0.6 * (extract.visibility.mode == "fog")
            frame.ctx.enable_only(moderngl.NOTHING)
            for floor in self._layers(stage.target, frame.view):
                self._quad.draw(frame.program("veil.glsl", softness=softness, drawn_floor=floor))
        self._bound |= {"fog_levels": self._levels, "lamp_map": stage.texture}
        return stage.key

    def _draw_daylight(
        self, frame: Frame, stages: Stages, has_casters: bool, has_scenery: bool
    ) -> None:
        tiles, sprites = self._tiles, self._sprites
        (tiles.glow or tiles.properties).use(SPARE_UNIT)
        frame.ctx.enable_only(moderngl.NOTHING)
        uniforms = {"glow": SPARE_UNIT, "has_shadows": has_casters}
        for floor in self._layers(stages.shadowed.with_others, frame.view):
            program = frame.program(
                "light.glsl", *["GLOW"] * tiles.glowing, drawn_floor=floor, **uniforms
            )
            self._quad.draw(program)
        if has_scenery:
            _blend(frame, moderngl.ONE, moderngl.ONE, moderngl.MIN)
            for floor in self._layers(stages.shadowed.target, frame.view):
                sprites.draw_shadows(frame, False, strength=1.0, drawn_floor=floor)
            frame.ctx.blend_equation = moderngl.FUNC_ADD, moderngl.FUNC_ADD

    def _draw_lamps(self, frame: Frame, key: object, lit: bool) -> Stage:
        """Add the lamps and the fog to the daylight, and return the stage that has the sum."""
        stages, fog = self._stages, self._bound["lamp_map"]
        lamps = stages.lamps.texture if lit else fog
        if stages.light.is_stale(key):
            stages.shadowed.texture.use(PICTURE_UNIT)
            if lit:
                stages.lamps.target.use()
                if fog is stages.fog.texture:
                    frame.ctx.copy_framebuffer(stages.lamps.target, stages.fog.target)
                else:
                    stages.lamps.target.clear(0, 0, 0, 1)
                # Screen blending, so that lamps which overlap do not saturate.
                _blend(frame, moderngl.ONE_MINUS_DST_COLOR, moderngl.ONE)
                for floor in self._layers(stages.lamps.target, frame.view):
                    self._placed.draw(frame, floor)
            self._use("lamp_map", lamps)
            stages.light.target.use()
            frame.ctx.enable_only(moderngl.NOTHING)
            self._quad.draw(frame.program("light_sum.glsl", shadowed_light=PICTURE_UNIT))
        self._use("lamp_map", lamps)
        return stages.light

    def _draw_gain(self, frame: Frame) -> Cells:
        """Draw the gain map, and return the cells that it may change."""
        stages, placed, carried = self._stages, self._placed, self._carried
        stages.changes.target.use()
        stages.changes.target.clear()
        stages.shadowed.texture.use(PICTURE_UNIT)
        _blend(frame, moderngl.ONE_MINUS_DST_COLOR, moderngl.ONE)
        for floor in self._layers(stages.changes.target, frame.view):
            carried.draw(frame, floor, "CARRIED")
            if placed.flickers:
                placed.draw(frame, floor, "FLICKER")
        gain, feet = (
            stages.gain.target,
            [placed.feet(frame.view, flickering=True), carried.feet(frame.view)],
        )
        gain.scissor = 0, 0, *gain.size
        gain.use()
        gain.clear(*NO_GAIN)
        stages.changes.texture.use(PICTURE_UNIT)
        frame.ctx.enable_only(moderngl.NOTHING)
        for floor in 0, *self._extents:
            gain.scissor = self._texels(np.concatenate(feet), floor)
            self._quad.draw(frame.program("gain.glsl", changes=PICTURE_UNIT))
        self._use("gain_map", stages.gain.texture)
        everywhere = placed.count * placed.flickers + carried.count > MAX_TRACKED_LAMPS
        cells = Cells.over(frame.view.kept_box, everywhere)
        if not everywhere:
            cells.mark(np.concatenate([placed.flicker_boxes(frame), carried.lit_boxes(frame)]))
            self._sprites.mark_standing(cells, LAMP_CEILING * frame.view.rise)
        return cells

    def _draw_unit_shadows(self, frame: Frame) -> Cells:
        """Draw the shadows of units into their map, and return the cells that they may fall on."""
        target, sprites = self._stages.unit_shadows.target, self._sprites
        target.use()
        target.clear(1, 1, 1, 1)
        _blend(frame, moderngl.ONE, moderngl.ONE, moderngl.MIN)
        for floor in self._layers(target, frame.view):
            sprites.draw_shadows(frame, True, strength=float(sprites.crowd_fade), drawn_floor=floor)
        frame.ctx.blend_equation = moderngl.FUNC_ADD, moderngl.FUNC_ADD
        return sprites.shadowed_cells(frame.view, self._map)


def _blend(frame: Frame, source: int, target: int, equation: int = moderngl.FUNC_ADD) -> None:
    frame.ctx.enable_only(moderngl.BLEND)
    frame.ctx.blend_func, frame.ctx.blend_equation = (source, target), (equation, equation)
