"""Renders the steady light in view into small maps that every other pass reads.

- `base` has the sky. `shadowed` is that with the shadows of the terrain and of scenery.
- `lamps` has the lamps of the map at their brightest, and the brightness that fog of war leaves.
- `light` is the sum of `shadowed` and `lamps`, which is the steady light on the ground.

They scroll as the kept picture does, and only their stale cells are drawn again. relight.py has
the light that changes in every frame.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import moderngl
import numpy as np

from isolume.core.arrays import Array
from isolume.core.layer import REGION
from isolume.maps.emitters import Lamp
from isolume.maps.map import Map
from isolume.render import emitters
from isolume.render.cells import MERGE_COST, Cells
from isolume.render.extract import Extract
from isolume.render.floor_tiles import FloorTiles
from isolume.render.fog import FogOfWar
from isolume.render.frame import EVEN_LIGHT, PICTURE_UNIT, SPARE_UNIT, VARIED_LIGHT, Frame
from isolume.render.gpu.device import Device, odd
from isolume.render.gpu.shaders import Uniforms
from isolume.render.lighting.grid import LightGrid
from isolume.render.lighting.lamps import Lamps
from isolume.render.lighting.relight import NO_GAIN, RelightPass
from isolume.render.lighting.shadow_map import ShadowMap
from isolume.render.lighting.sprite_shadows import SpriteShadows
from isolume.render.lighting.tiles import LightTiles
from isolume.render.passes.sprites import SpritePass
from isolume.render.passes.terrain import TerrainPass
from isolume.render.view import Box

TEXTURE_UNITS = {
    "light_map": 5,
    "tiles": 8,
    "gain_map": 9,
    "fog_levels": 10,
    "shadow_map": 11,
    "base_light": 12,
    "lamp_map": 14,
}
NO_FOG = {"fog_size": (1, 1), "fog_placement": (0.0, 0.0, 0.0)}


class LightMaps:
    """The maps of the steady light, at one size."""

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self._device, self.size, self._corner = device, size, (0, 0)
        self._targets = [device.ctx.framebuffer(device.texture(size)) for _ in range(5)]
        self.base, self.shadowed, self.lamps, self.light, self._spare = self._targets
        self.daylight = device.ctx.framebuffer([_texture(self.base), _texture(self.shadowed)])
        """Draws into `base` and `shadowed` at once."""

    def scroll_to(self, grid: LightGrid) -> None:
        """Move what the maps hold to where the grid now has it."""
        x, y = (
            (old - new) // grid.step for old, new in zip(self._corner, grid.corner, strict=True)
        )
        self._corner, (width, height) = grid.corner, self.size
        if (x or y) and not grid.stale.marked.all():
            # Counted from the last row, as `blit` counts.
            kept = max(-x, 0), max(y, 0), width - max(x, 0), height - max(-y, 0)
            for target in self._targets[:-1]:
                self._device.blit(target, kept, self._spare, kept[:2])
                self._device.blit(self._spare, kept, target, (max(x, 0), max(-y, 0)))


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
        self._device, self._map, self.tiles = device, map, LightTiles(device, map)
        self._terrain, self._floors, self._sprite_shadows = terrain, floors, SpriteShadows(sprites)
        self.grid = LightGrid(device, len(map._floors))
        self._placed, self._carried = Lamps(device, map, floors), Lamps(device, map, floors)
        self._finder = emitters.EmitterFinder(Lamp, emitters.describe_lamp)
        self.relight = RelightPass(device, map, self.grid, self._sprite_shadows)
        self._shadow_map, self._quad = ShadowMap(device), device.quad()
        self._even = self._maps = LightMaps(device, (1, 1))
        self._no_lamps = _filled(device, (0, 0, 0, 1))
        self._no_gain, self._no_fog = _filled(device, NO_GAIN), _filled(device, (1, 1))
        self._fog_levels = self._no_fog
        self._bound: dict[str, moderngl.Texture] = {}
        self._area: Box = (0, 0, 1, 1)
        self._uniforms: Uniforms = {}
        self._key: object = None
        self._even_key: object = None
        self._fog_key: object = None
        self._floors_key: object = None

    @property
    def key(self) -> object:
        """What the kept picture must be drawn again for, besides the mode and the hour."""
        return self.grid.step, self._shadow_map.step

    def set_area(self, frame: Frame, area: Box) -> None:
        """Take the box of regions that lies under the grid, once that has been placed."""
        grid, self._area = self.grid, area
        if frame.casts_shadows:
            self._shadow_map.place(frame, grid.box, grid.heights, grid.step)
        (width, height), (left, top, right, bottom) = self._map.size, (x * REGION for x in area)
        self._uniforms = TEXTURE_UNITS | {
            "area": (left, top, min(right, width) - 1, min(bottom, height) - 1),
            "light_texel_size": float(grid.step),
            "light_layer": 1 / len(self._map._floors),
            "light_blur": 3 * max(grid.step, self._shadow_map.step) + 2,
        }

    def set_uniforms(self, frame: Frame) -> None:
        """Tell a frame where the maps are."""
        frame.stale_light = self.grid.stale
        frame.uniforms |= self._uniforms
        frame.uniforms["light_placement"] = self.grid.placement(frame)
        self._shadow_map.set_uniforms(frame)

    def prepare(self, frame: Frame, extract: Extract, fog: FogOfWar, edited: Array | None) -> None:
        """Bring the light up to date, and set the frame's mode to use it.

        `edited` are the boxes of tiles that have changed since the last frame, if any have.
        """
        tiles, flat = self.tiles, frame.uniforms["flat_view"]
        tiles.update(self._area)
        if self._floors and self._floors_key != (
            key := (self._area, frame.view.key[:2], self._floors.changes.version)
        ):
            self._floors_key = key
            self.grid.set_upper_tiles(frame, self._floors.extents(self._area))
        self._update_placed_lamps(frame, extract, fog, edited)
        has_shadows = frame.casts_shadows and not flat
        casters = self._terrain.casters if has_shadows else []
        varies = (
            tiles.glowing
            or self._placed.count
            or self._carried.count
            or casters
            or (has_shadows and self._sprite_shadows.has_scenery)
            or fog.levels.size
            or self._floors
        )
        self._bound = {
            "tiles": tiles.properties,
            "shadow_map": self._shadow_map.texture,
            "fog_levels": self._no_fog,
            "lamp_map": self._no_lamps,
            "gain_map": self._no_gain,
        }
        frame.uniforms |= NO_FOG
        # Light that is the same everywhere needs only one texel, and cheaper shaders.
        if flat or (tiles.even and not varies):
            self._prepare_even(frame)
        else:
            self._prepare_varied(frame, extract, fog, has_shadows)
        self.relight.draw_shadow_map(frame, has_sun=not (flat or tiles.is_sunless))
        self._carried.upload()
        self.relight.draw_changes(frame, self._placed, self._carried, self._maps.shadowed)

    def finish(self, frame: Frame) -> None:
        """Draw the gain map. It reads what `prepare` drew, so other work is best done between."""
        if gain := self.relight.draw_gain_map(frame, self._placed, self._carried):
            self._use("gain_map", gain)

    def _prepare_even(self, frame: Frame) -> None:
        maps, uniforms, self._key = self._even, frame.uniforms, None
        frame.mode, uniforms["light_layer"] = EVEN_LIGHT, 1.0  # all floors share the one texel
        self._bound |= {"base_light": _texture(maps.base), "light_map": _texture(maps.shadowed)}
        self.bind()
        self._shadow_map.draw(frame, None, [])
        key = uniforms["hour"], uniforms["flat_view"], self.tiles.setting, frame.shaders.version
        if self._even_key != key:
            self._even_key = key
            maps.daylight.use()
            self._draw_sky(frame, 0, has_shadows=False)

    def _prepare_varied(
        self, frame: Frame, extract: Extract, fog: FogOfWar, has_shadows: bool
    ) -> None:
        frame.mode, grid = VARIED_LIGHT, self.grid
        if self._maps.size != grid.texture_size:
            self._maps, self._key = LightMaps(self._device, grid.texture_size), None
        maps, casters = self._maps, self._terrain.casters if has_shadows else []
        softness = 0.6 * (extract.visibility.mode == "fog") if fog.hides_any else None
        has_lamps = bool(self._placed.count) or fog.hides_any
        if has_lamps:
            self._bound["lamp_map"] = _texture(maps.lamps)
        if fog.hides_any:
            self._upload_fog(frame, fog)
        self._bound["base_light"] = _texture(maps.base)
        self._bound["light_map"] = _texture(maps.light if has_lamps else maps.shadowed)
        self.bind()
        key = (
            (frame.view.key[:2], self.key, frame.shaders.version, self.tiles.glowing),
            (bool(casters), has_lamps, softness, fog.stride),
            has_shadows and self._sprite_shadows.mark_changes(grid.stale),
        )
        if self._key != key:
            self._key, grid.stale.marked[:] = key, True
        maps.scroll_to(grid)
        placed = grid.box, frame.view.key, frame.uniforms["sun"], self._terrain.version
        self._shadow_map.draw(frame, (key, placed, fog.hides_any and fog.ground_version), casters)
        if not np.count_nonzero(grid.stale.marked):
            return
        self._placed.mark_whole(grid.stale, frame.view)
        boxes = [
            (left + grid.box[0], top + grid.box[1], right + grid.box[0], bottom + grid.box[1])
            for left, top, right, bottom in grid.stale.few_boxes(MERGE_COST * grid.step)
        ]
        if has_lamps:
            self._draw_fog(frame, boxes, softness)
        for floor, _ in grid.layers(maps.daylight, boxes):
            self._draw_sky(frame, floor, has_shadows=bool(casters))
        for floor, box in grid.layers(maps.shadowed, boxes if has_shadows else []):
            self._sprite_shadows.draw_scenery(frame, floor, box)
        if has_lamps:
            self._draw_lamps(frame, boxes, softness)
        grid.stale.marked[:] = False

    def _use(self, name: str, texture: moderngl.Texture) -> None:
        self._bound[name] = texture
        texture.use(TEXTURE_UNITS[name])

    @contextmanager
    def steady(self) -> Iterator[None]:
        """Leave out carried lamps and flicker, for drawing what will be relit afterward."""
        gain = self._bound["gain_map"]
        self._use("gain_map", self._no_gain)
        try:
            yield
        finally:
            self._use("gain_map", gain)

    def bind(self) -> None:
        """Bind the textures of the last `prepare` to their units."""
        for name, texture in self._bound.items():
            texture.use(TEXTURE_UNITS[name])

    def update_carried_lamps(
        self, frame: Frame, extract: Extract, fog: FogOfWar, edited: Array | None
    ) -> None:
        """Take the lamps that move. Call it before `prepare`. It reads no sprite's record."""
        lamps = self._finder.carried(frame.view, extract, fog, _headroom(frame))
        self._carried.update(frame, lamps, edited)

    def _update_placed_lamps(
        self, frame: Frame, extract: Extract, fog: FogOfWar, edited: Array | None
    ) -> None:
        lamps = self._finder.placed(frame.view, extract, fog, _headroom(frame))
        if self._placed.update(frame, lamps, edited):
            self._placed.upload()
            feet = Cells.over(self.grid.box, False)
            feet.mark(self._placed.changed_boxes(frame))
            frame.stale_light.marked[feet.marked] = True
            frame.stale.marked[self.relight.lit_cells(frame, feet, math.inf).marked] = True

    def _upload_fog(self, frame: Frame, fog: FogOfWar) -> None:
        floors, rows, columns, _ = fog.levels.shape
        (x, y), (left, top, _, _), scale = frame.view.origin, fog.box, 1 / fog.stride
        frame.uniforms["fog_size"] = columns, rows
        frame.uniforms["fog_placement"] = (x - left) * scale, (y - top) * scale, scale
        if self._fog_key != fog.ground_version:
            self._fog_key, size = fog.ground_version, (odd(columns), odd(floors * rows))
            if self._fog_levels is self._no_fog or self._fog_levels.size != size:
                self._fog_levels = self._device.texture(size, channels=2)
            self._device.write(self._fog_levels, fog.levels.reshape(-1, columns, 2))
        self._bound["fog_levels"] = self._fog_levels

    def _draw_fog(self, frame: Frame, boxes: list[Box], softness: float | None) -> None:
        """Start the lamp map with the fog alone. With a `softness` of None there is no fog."""
        frame.ctx.enable_only(moderngl.NOTHING)
        for floor, _ in self.grid.layers(self._maps.lamps, boxes):
            if softness is None:
                self._maps.lamps.clear(0, 0, 0, 1)
            else:
                self._quad.draw(frame.program("veil.glsl", softness=softness, drawn_floor=floor))

    def _draw_sky(self, frame: Frame, floor: int, has_shadows: bool) -> None:
        tiles = self.tiles
        (tiles.glow or tiles.properties).use(SPARE_UNIT)
        frame.ctx.enable_only(moderngl.NOTHING)
        uniforms = {"glow": SPARE_UNIT, "has_shadows": has_shadows, "drawn_floor": floor}
        frame = frame if floor else frame.on_ground()
        self._quad.draw(frame.program("light.glsl", *["GLOW"] * tiles.glowing, **uniforms))

    def _draw_lamps(self, frame: Frame, boxes: list[Box], softness: float | None) -> None:
        """Add the lamps to the fog, and then both to the daylight."""
        maps = self._maps
        _texture(maps.shadowed).use(PICTURE_UNIT)
        for box in boxes if self._placed.count else ():
            if box is not boxes[0]:  # it may overlap an earlier box, whose lamps would count twice
                self._draw_fog(frame, [box], softness)
            for floor, _ in self.grid.layers(maps.lamps, [box]):
                self._placed.draw(frame, floor)
        frame.ctx.enable_only(moderngl.NOTHING)
        for _ in self.grid.layers(maps.light, boxes):
            self._quad.draw(frame.program("light_sum.glsl", shadowed_light=PICTURE_UNIT))


def _headroom(frame: Frame) -> float:
    return max(-frame.heights[0], frame.heights[1])


def _texture(target: moderngl.Framebuffer) -> Any:
    return target.color_attachments[0]


def _filled(device: Device, color: tuple[float, ...]) -> moderngl.Texture:
    """Return a small texture of one colour, to stand in for a map that is not needed."""
    texture = device.texture((odd(1), odd(1)), channels=len(color))
    device.write(
        texture, np.full((*texture.size, len(color)), [round(x * 255) for x in color], np.uint8)
    )
    return texture
